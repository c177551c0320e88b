"""The steps of a search for faults, and the advice of `diagnose` on which to take next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple, Protocol

from diagsim.common.arrays import Floats
from diagsim.diagnosis.engine import Engine, History, Occasion
from diagsim.scenario.distributions import Distribution

# Each faulty component, with the name of its failure mode. None leaves the mode to chance.
Present = Mapping[int, str | None]

_MOST_REMEMBERED = 500_000  # Pieces of advice times components.


class Step(NamedTuple):
    """One thing that a technician does."""

    action: Literal["test", "set", "replace"]
    subject: int  # A component to replace, and otherwise a position in the searcher's `durations`.


class Searcher(Protocol):
    """Plays both sides of a search: the faulty system, and a technician who cannot see into it."""

    durations: list[Distribution]
    is_guided: bool  # Whether each step takes a whole diagnosis, which is far slower than a plan.

    def steps(self, beliefs: Floats, faults: Present, luck: Random) -> Iterator[Step]:
        """Yield the steps until no fault is left, given each component's believed share of faults.

        After each replacement, the technician learns whether the system is still faulty.
        """


class Advice(NamedTuple):
    """What `diagnose` says to do next. It never names a unit that has just been fitted."""

    test: str | None
    inputs: Mapping[str, str]  # The setting for that test, if it needs a new one.
    is_blamed: bool  # Whether the results call for the suspect, or it is only the likeliest.
    suspect: str


class Guide:
    """Asks an engine for advice, and remembers it, since searches often start alike."""

    def __init__(self, engine_for: Callable[[Floats], Engine]) -> None:
        self.engine_for = engine_for
        self.engine: tuple[bytes, Engine] | None = None
        self.remembered: dict[tuple[bytes, History], Advice] = {}

    def advice(self, beliefs: Floats, history: History) -> Advice:
        key = beliefs.tobytes()
        # The last to be used is the last to be forgotten.
        if (advice := self.remembered.pop((key, history), None)) is None:
            if self.engine is None or self.engine[0] != key:
                self.engine = key, self.engine_for(beliefs)
            advice = _advice(self.engine[1], history)
        self.remembered[key, history] = advice
        if len(self.remembered) * len(beliefs) > _MOST_REMEMBERED:
            del self.remembered[next(iter(self.remembered))]
        return advice


def _advice(engine: Engine, history: History) -> Advice:
    findings = engine.findings(history)
    new = {name for occasion in history.occasions for name in occasion.replaced}
    ranked = (*findings.replace, *findings.suspects, *engine.components)
    suspect = next(name for name in ranked if name not in new)
    return Advice(findings.next_test, findings.next_inputs, suspect in findings.replace, suspect)


def with_results(history: History, results: Iterable[tuple[str, str]]) -> History:
    """The history with more results on its present occasion."""
    *earlier, now = history.occasions
    return History((*earlier, replace(now, results=(*now.results, *results))))


def with_occasion(history: History, replaced: tuple[str, ...] = ()) -> History:
    """The history with a new occasion, before which these components were replaced."""
    return History((*history.occasions, Occasion((), replaced)))
