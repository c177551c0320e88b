"""A network of some cases, with what it says about the target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.networks.held_out import held_out_share
from diagsim.networks.learners import learn
from diagsim.networks.levers import Bad, Lever, bad_states, rank_levers
from diagsim.networks.limits import Options
from diagsim.networks.network import Network
from diagsim.networks.scores import Scores


@dataclass(frozen=True)
class Analysis:
    """A learned network, how much of its target it explains, and what goes with a bad target."""

    network: Network
    share: float | None  # On held-out rows.
    bad: Bad | None
    levers: list[Lever]

    @property
    def parents(self) -> dict[str, list[str]]:
        """The parents of each of the table's columns, those that were left out too."""
        names = self.network.cases.names
        found = {
            names[child]: [names[parent] for parent in parents]
            for child, parents in enumerate(self.network.parents)
        }
        return {name: found.get(name, []) for name in self.network.cases.treatment}


def analyse(
    scores: Scores,
    options: Options,
    target: str | None,
    controllable: Sequence[str] = (),
    bad: object = None,
) -> Analysis:
    """With no `controllable` columns, the states that are ranked are the target's parents'."""
    cases = scores.cases
    if target is None:
        if controllable:
            raise InputError(
                f"{option('controllable')} ranks states against a target. "
                f"Name one with {option('target')}."
            )
        return Analysis(learn(scores, options, None), None, None, [])
    at = cases.variable(target)
    columns = [own for own in dict.fromkeys(map(cases.variable, controllable)) if own != at]
    states = bad_states(scores, at, bad)
    network = learn(scores, options, at)
    columns = columns or network.parents[at]
    levers = rank_levers(scores, states, columns)
    return Analysis(network, held_out_share(network, at), states if columns else None, levers)
