"""Which states of the controllable columns go with a bad target. This is association, not cause."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diagsim.networks.scores import Scores


@dataclass(frozen=True)
class Lever:
    column: str
    state: str
    given_bad: float  # The share of the bad cases that have this state.
    given_good: float

    @property
    def excess(self) -> float:
        """A difference, since a ratio would put first a state that is too rare to matter."""
        return self.given_bad - self.given_good


def rarest_state(scores: Scores, target: int) -> int:
    """Of a target with no word on what is bad: `down` if it has that state, or else its rarest."""
    states = [state.casefold() for state in scores.cases.states[target]]
    return states.index("down") if "down" in states else int(scores.table(target, [])[0].argmin())


def rank_levers(scores: Scores, target: int, bad: int, controllable: Sequence[int]) -> list[Lever]:
    """From the cases themselves, so that a column outside the network is ranked too."""
    cases, levers = scores.cases, []
    for variable in controllable if cases.sizes[target] > 1 else ():
        counts = scores.table(variable, [target])
        when_bad, when_good = counts[bad], np.delete(counts, bad, axis=0).sum(axis=0)
        levers += [
            Lever(cases.names[variable], state, float(if_bad), float(if_good))
            for state, if_bad, if_good in zip(
                cases.states[variable],
                when_bad / when_bad.sum(),
                when_good / when_good.sum(),
                strict=True,
            )
        ]
    return sorted(levers, key=lambda lever: -lever.excess)
