"""Figure 11 of Gruber and Ben-Gal: complexity against eta for the target and eta for the rest."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from diagsim.common import progress
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import OnCases
from diagsim.networks.limits import Options, Percentage
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    from diagsim.networks.scores import Scores

_MOST_K2_PARENTS = 8


class Settings(OnCases):
    """A network's complexity against how much of the target, and of the rest, it explains."""

    family: Literal["nuclear", "extended"] = "extended"
    beta: Percentage = 2.0
    beyond_chance: bool | None = Field(
        None, description="Whether a gain must be beyond chance. Default: unless beta is 0."
    )
    step: int = Field(5, ge=1, le=50, description="Between values of eta.")
    curves: list[Percentage] = Field(
        [0, 30, 35, 40], description="Values of the rest's eta to draw."
    )


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Learn a network at each pair of etas, and K2's beside them."""
    import pandas as pd

    from diagsim.networks.learners import learn

    scores = settings.scores(scenario, context)
    target, etas = scores.cases.variable(settings.target), [*range(0, 100, settings.step), 100]
    points = list(product(etas, sorted({*etas, *settings.curves})))
    rows = []
    with progress.task(settings.label, len(points)) as advance:
        for target_eta, rest_eta in points:
            options = Options(
                family=settings.family,
                target_beta=settings.beta,
                rest_beta=settings.beta,
                target_eta=target_eta,
                rest_eta=rest_eta,
                beyond_chance=settings.beyond_chance,
            )
            network = learn(scores, options, target)
            rows.append(
                {
                    "target_eta": target_eta,
                    "rest_eta": rest_eta,
                    "complexity": network.complexity,
                    "target_explained": 100 * network.share_explained(target),
                    "is_curve": rest_eta in settings.curves,
                }
            )
            advance(1)
    k2 = _k2_curve(scores, target, context, beyond_chance=options.needs_significance)
    return Outcome({"": pd.DataFrame(rows), "_k2": pd.DataFrame(k2)})


def _k2_curve(
    scores: Scores, target: int, context: Context, *, beyond_chance: bool
) -> list[dict[str, Any]]:
    """K2 has no eta, so it is placed by what it explains.

    Columns are reversed, with the target last.
    """
    from diagsim.networks.learners import learn
    from diagsim.networks.scores import Scores

    cases = scores.cases
    order = [*(at for at in reversed(range(len(cases.names))) if at != target), target]
    names, states = [cases.names[at] for at in order], [cases.states[at] for at in order]
    reordered = Scores(
        replace(cases, names=names, states=states, codes=cases.codes[order]), context.workers.here()
    )
    last, rows = len(order) - 1, []
    for parents in range(_MOST_K2_PARENTS + 1):
        options = Options(learner="k2", max_parents=parents, beyond_chance=beyond_chance)
        network = learn(reordered, options, last)
        rest = sum(map(reordered.entropy, range(last))) or 1
        rows.append(
            {
                "max_parents": parents,
                "complexity": network.complexity,
                "target_explained": 100 * network.share_explained(last),
                "rest_explained": 100 * network.explained[:last].sum() / rest,
            }
        )
    return rows
