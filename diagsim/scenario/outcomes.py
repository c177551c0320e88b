"""Reading a test's outcomes, and the faults that cause each."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

from diagsim.common.errors import Place, quote
from diagsim.scenario.keys import TestKeys
from diagsim.scenario.model import FAIL, PASS, ComponentMode, Fault, Response, Test
from diagsim.scenario.problems import Problems
from diagsim.scenario.ranges import Variables
from diagsim.scenario.settings import Share

NORMAL_WORDS = (PASS, "ok", "normal")
RESERVED = ("skip", "replaced")  # What a user may give in place of an outcome.


@dataclass(frozen=True)
class Signs:
    """What a test responds to, as it was written."""

    outcomes: list[str]  # The normal one first. "fail" is added if some fault causes it.
    causes: dict[tuple[str, float], Sequence[Fault]]  # By outcome and probability.

    def given_to(self, test: Test) -> Test:
        """Return the test with these outcomes and responses."""
        caused = {outcome for outcome, _ in self.causes}
        is_renamed = len(self.outcomes) == 2 and self.outcomes[1] not in caused
        fails = (test.probe is not None or FAIL in caused) and not is_renamed
        test = replace(test, outcomes=tuple(dict.fromkeys([*self.outcomes, *[FAIL] * fails])))
        covers: Sequence[Fault] = ()
        responses = []
        for (name, probability), faults in self.causes.items():
            outcome = test.covered_outcome if name == FAIL else test.outcomes.index(name)
            others = _compact(faults)
            if (outcome, probability) == (test.covered_outcome, 1) and test.probe is None:
                modes = () if isinstance(others, array) else _modes_among(others)
                covers = _compact([f for f in others if isinstance(f, int)]) if modes else others
                others = modes
            responses += [Response(outcome, probability, others)] if others else []
        responses.sort(key=lambda each: (each.outcome, each.probability))
        return replace(test, covers=cast("Sequence[int]", covers or ()), responses=tuple(responses))


def _compact(faults: Sequence[Fault]) -> Sequence[Fault]:
    """Return faults once each. Components go in an array, since a matrix may name millions."""
    if isinstance(faults, array):
        return faults
    distinct: Any = tuple(dict.fromkeys(faults))
    try:
        return array("i", distinct)
    except TypeError:
        return tuple(distinct)


def _modes_among(faults: Sequence[Fault]) -> tuple[Fault, ...]:
    return tuple(fault for fault in faults if isinstance(fault, ComponentMode))


def listed_outcomes(problems: Problems, keys: TestKeys, place: Place) -> list[str]:
    """Return a test's outcomes with the normal one first, or none if it does not list any."""
    given, place = keys.outcomes, (*place, "outcomes")
    if not given:
        return []
    if not isinstance(given, list | dict) or not all(isinstance(n, str) and n for n in given):
        problems.add(place, "must name each, with its causes: `{normal: [], low: [pump]}`.")
        return []
    uncaused = [name for name in given if isinstance(given, list) or not given[name]]
    normal = next((name for name in uncaused if name.casefold() in NORMAL_WORDS), None)
    normal = normal or next((name for name in uncaused if name.casefold() != FAIL), None)
    outcomes = [normal or PASS, *(name for name in given if name != normal)]
    if len({name.casefold() for name in outcomes}) < len(outcomes):
        problems.add(place, "needs a different name for each, and a normal one that has no causes.")
    if taken := [name for name in outcomes if name.casefold() in RESERVED]:
        problems.add(place, f"{quote(taken[0])} means something else in diagnose. Rename it.")
    return [FAIL if name.casefold() == FAIL else name for name in outcomes]


def written_signs(
    problems: Problems,
    keys: TestKeys,
    place: Place,
    names: Mapping[str, Fault],
    variables: Variables,
) -> Signs:
    """Read `covers`, and the causes under `outcomes`."""
    lists: list[tuple[str, Any, Place]] = [(FAIL, keys.covers, (*place, "covers"))]
    if isinstance(keys.outcomes, dict):
        lists += [
            (FAIL if name.casefold() == FAIL else name, causes, (*place, "outcomes", name))
            for name, causes in keys.outcomes.items()
        ]
    causes: dict[tuple[str, float], list[Fault]] = defaultdict(list)
    outcomes = listed_outcomes(problems, keys, place) or [PASS]
    for name, given, at in (each for each in lists if each[1]):
        for (outcome, probability), patterns, own in _entries(problems, given, at, name, outcomes):
            if (faults := problems.positions(patterns, own, names, variables)) and probability:
                causes[outcome, probability] += faults
    if len(causes) > 1 or any(probability < 1 for _, probability in causes):
        _check_sums(problems, causes, names, place)
    return Signs(outcomes, dict(causes))


def _entries(
    problems: Problems, given: Any, place: Place, outcome: str, outcomes: Sequence[str]
) -> Iterator[tuple[tuple[str, float], Any, Place]]:
    """Yield an outcome with its probability, and its causes with their place.

    Causes are a list, or a mapping to a probability or, in `covers`, to an outcome.
    """
    if not isinstance(given, dict):
        yield (outcome, 1.0), given, place
        return
    for pattern, value in given.items():
        at = (*place, pattern)
        if place[-1] == "covers" and value in outcomes[1:]:
            yield (value, 1.0), pattern, at
            continue
        try:
            yield (outcome, _share().validate_python(value)), pattern, at
        except ValidationError:
            problems.add(at, f"must be a probability, such as 0.8 or 80%, not {quote(value)}.")


@cache
def _share() -> TypeAdapter[float]:
    return TypeAdapter(Share, config=ConfigDict(allow_inf_nan=False))


def _check_sums(
    problems: Problems,
    causes: Mapping[tuple[str, float], Sequence[Fault]],
    names: Mapping[str, Fault],
    place: Place,
) -> None:
    """Report a fault that is given two probabilities for an outcome, or more than 1 in all."""
    sums: dict[Fault, float] = defaultdict(float)
    mentions = Counter[tuple[str, Fault]]()
    for (outcome, probability), faults in causes.items():
        for fault in set(faults):
            sums[fault] += probability
            mentions[outcome, fault] += 1
    for (outcome, fault), count in mentions.items():
        whole = fault.component if isinstance(fault, ComponentMode) else None
        total = sums[fault] + (0 if whole is None else sums.get(whole, 0))
        if count > 1 or (outcome, whole) in mentions or total > 1 + 1e-9:
            name = next(name for name, own in names.items() if own == fault)
            problems.add(
                place,
                f"{quote(name)} is a cause more than once, by itself or through its component. "
                "Give it one outcome, or probabilities that add up to at most 1.",
            )
            return
