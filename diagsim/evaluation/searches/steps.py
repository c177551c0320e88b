"""The steps of a search for faults, and the advice of `diagnose` on which to take next."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple, Protocol

from diagsim.common.arrays import Floats
from diagsim.diagnosis.engine import Findings, History, Occasion
from diagsim.scenario.distributions import Distribution

# Each faulty component, with the name of its failure mode. None leaves the mode to chance.
Present = Mapping[int, str | None]
Diagnoser = Callable[[History], Findings]

_MOST_REMEMBERED = 500_000  # Pieces of advice times components.


class Step(NamedTuple):
    """One thing that a technician does."""

    action: Literal["test", "set", "replace"]
    subject: int  # A component to replace, and otherwise a position in the searcher's `durations`.


class Searcher(Protocol):
    """Plays both sides of a search: the faulty system, and a technician who cannot see into it."""

    durations: list[Distribution]
    costs: list[float]  # Of the same tests and settings.
    is_guided: bool  # Whether each step takes a whole diagnosis, which is far slower than a plan.

    def steps(self, beliefs: Floats, faults: Present, luck: Random) -> Iterator[Step]:
        """Yield the steps until no fault is left, given each component's believed share of faults.

        After each replacement, the technician learns whether the system is still faulty.
        """


class Advice(NamedTuple):
    """What `diagnose` says to do next. It never names a unit that has just been fitted."""

    test: str | None
    inputs: Mapping[str, str]  # The setting for that test, if it needs a new one.
    suspect: str  # What to replace if there is no test. Failing all else, it is the likeliest.


class Guide:
    """Asks an engine for advice, and remembers it, since searches often start alike."""

    def __init__(self, ids: list[str], diagnoser_for: Callable[[Floats], Diagnoser]) -> None:
        self.ids, self.diagnoser_for = ids, diagnoser_for
        self.diagnoser: tuple[bytes, Diagnoser] | None = None  # With the beliefs that it has.
        self.remembered: OrderedDict[tuple[bytes, History], Advice] = OrderedDict()

    def advice(self, beliefs: Floats, history: History) -> Advice:
        key = beliefs.tobytes()
        # The last to be used is the last to be forgotten.
        if (advice := self.remembered.pop((key, history), None)) is None:
            last = self.diagnoser  # Read once, since a cluster's threads may share a guide.
            if last is None or last[0] != key:
                last = self.diagnoser = key, self.diagnoser_for(beliefs)
            findings, new = last[1](history), replaced_in(history)
            ranked = (*findings.replace, *findings.suspects, *self.ids)
            suspect = next(name for name in ranked if name not in new)
            advice = Advice(findings.next_test, findings.next_inputs, suspect)
        self.remembered[key, history] = advice
        if len(self.remembered) * len(beliefs) > _MOST_REMEMBERED:
            self.remembered.popitem(last=False)
        return advice


def replaced_in(history: History) -> set[str]:
    return {name for occasion in history.occasions for name in occasion.replaced}


def with_results(history: History, results: Iterable[tuple[str, str]]) -> History:
    """The history with more results on its present occasion."""
    *earlier, now = history.occasions
    return History((*earlier, replace(now, results=(*now.results, *results))))


def with_occasion(history: History, replaced: tuple[str, ...] = ()) -> History:
    """The history with a new occasion, before which these components were replaced."""
    return History((*history.occasions, Occasion((), replaced)))
