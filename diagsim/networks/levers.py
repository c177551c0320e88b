"""Which states of some columns go with a bad target. This is association, not cause."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diagsim.networks.scores import Scores
from diagsim.tables.categories import EMPTY

_BAD_SHARE = 0.2  # A numeric target is high, or low, in about this share of the rows.


@dataclass(frozen=True)
class Lever:
    """One state of one column, and how often it occurs with the target bad and otherwise."""

    column: str
    state: str
    code: int  # The state's number.
    given_bad: float  # The share of the bad cases that have this state.
    given_good: float
    beyond_chance: bool  # Whether the column as a whole goes with the target beyond chance.

    @property
    def excess(self) -> float:
        """A difference, since a ratio would put first a state that is too rare to matter."""
        return self.given_bad - self.given_good


@dataclass(frozen=True)
class Bad:
    """The states of a target that count as bad, and those that they are compared with."""

    target: int
    states: list[int]
    others: list[int]
    label: str


def bad_states(scores: Scores, target: int, given: object = None) -> Bad:
    """`given` is a state or, for a numeric target, `high`, `low` or a number in one of its ranges.

    With none, a numeric target is bad when high. Any other is bad when `down` or, if it has no
    such state, in its rarest one.
    """
    cases, counts = scores.cases, scores.table(target, [])[0]
    names = cases.states[target]
    ordered = cases.ordered[cases.names[target]]
    word = "high" if given is None else str(given).strip().casefold()
    if ordered > 1 and word in ("high", "low"):
        from_worst = list(range(ordered))[:: -1 if word == "high" else 1]
        shares = np.cumsum(counts[from_worst]) / counts[from_worst].sum()
        count = int(np.abs(shares[:-1] - _BAD_SHARE).argmin()) + 1
        beyond = "" if count == 1 else " or more" if word == "high" else " or less"
        label = names[from_worst[count - 1]] + beyond
        return Bad(target, from_worst[:count], from_worst[count:], label)
    if given is not None:
        state = cases.state(target, given)
    else:
        folded = [name.casefold() for name in names]
        known = counts[: len(names) - (names[-1] == EMPTY and len(names) > 2)]
        state = folded.index("down") if "down" in folded else int(known.argmin())
    return Bad(target, [state], [at for at in range(len(names)) if at != state], names[state])


def rank_levers(scores: Scores, bad: Bad, columns: Sequence[int]) -> list[Lever]:
    """From the cases themselves, so that a column outside the network is ranked too."""
    cases, levers = scores.cases, []
    for variable in columns if bad.others else ():
        counts = scores.table(variable, [bad.target])
        if_bad, if_good = (counts[own].sum(axis=0) for own in (bad.states, bad.others))
        if_bad, if_good = (if_bad / if_bad.sum()).tolist(), (if_good / if_good.sum()).tolist()
        is_real = scores.is_beyond_chance(bad.target, [], variable, len(columns))
        levers += [
            Lever(cases.names[variable], state, code, if_bad[code], if_good[code], is_real)
            for code, state in enumerate(cases.states[variable])
        ]
    return sorted(levers, key=lambda lever: -lever.excess)
