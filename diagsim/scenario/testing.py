"""Reading the tests, from the list and from a dependency matrix."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from diagsim.common.errors import listing, quote
from diagsim.scenario import limits
from diagsim.scenario.document import Place
from diagsim.scenario.keys import ScenarioKeys, TestKeys
from diagsim.scenario.matrix import Matrix
from diagsim.scenario.model import Fault, Test
from diagsim.scenario.outcomes import Signs, listed_outcomes, written_signs
from diagsim.scenario.problems import Problems
from diagsim.scenario.ranges import Variables


def read_tests(
    problems: Problems,
    scenario: ScenarioKeys,
    matrix: Matrix | None,
    index: Mapping[str, int],
    faults: Mapping[str, Fault],
) -> list[Test]:
    """Read the matrix's tests and the listed ones. `faults` names modes as well as components."""
    entries = list(_entries(problems, scenario.tests))
    columns: dict[str, Signs] = {}
    if matrix and index:
        outcomes = {name: listed_outcomes(problems, keys, at) for name, keys, at, _ in entries}
        columns = matrix.tests(problems, faults, outcomes)
    tests = {name: it.given_to(_test(name, TestKeys(id=name))) for name, it in columns.items()}
    listed: dict[str, Place] = {}
    faulty: set[Place] = set()  # Their repeats would only say the same again.
    for name, keys, place, variables in (entry for entry in entries if entry[2] not in faulty):
        known_problems = len(problems.found)
        if name in listed:
            problems.add((*place, "id"), f"{quote(name)} is defined twice. Rename one.")
        listed[name], test = place, _test(name, keys, variables)
        has_causes = isinstance(keys.outcomes, dict) and any(keys.outcomes.values())
        if keys.covers or keys.probe or has_causes:
            if name in columns:
                problems.add(place, f"the matrix says what {quote(name)} covers. Keep one.")
            test = replace(test, probe=_probe(problems, keys, place, index, variables))
            tests[name] = written_signs(problems, keys, place, faults, variables).given_to(test)
        elif name in columns:
            tests[name] = columns[name].given_to(test)
        elif columns:
            problems.add((*place, "id"), problems.unknown("matrix column", name, columns))
        elif not scenario.matrix:  # Otherwise the matrix's own problem has been reported.
            problems.add(place, f"{quote(keys.id)} covers nothing. Give it `covers` or a `probe`.")
        if len(problems.found) > known_problems:
            faulty.add(place)
        if len(tests) > limits.TESTS:
            _too_many(problems, place)
    return _with_costs(problems, list(tests.values()), listed)


def _entries(problems: Problems, given: Any) -> Iterator[tuple[str, TestKeys, Place, Variables]]:
    """Yield each listed test's name and keys, with the values of the repeat that it is."""
    count = 0
    for place, entry in problems.entries(given, ("tests",)):
        keys = problems.validate(TestKeys, entry, place)
        if keys is None:
            continue
        if keys.miss + keys.false_alarm >= 1:
            problems.add(place, "`miss` and `false_alarm` must add up to less than 1.")
        for variables in _repeats(problems, keys, place):
            names = problems.names(keys.id, (*place, "id"), variables, limits.TESTS)
            if not names:
                break
            if (count := count + len(names)) > limits.TESTS:
                _too_many(problems, place)
            yield from ((name, keys, place, variables) for name in names)


def _too_many(problems: Problems, place: Place) -> None:
    problems.add(place, f"more than {limits.TESTS:,} tests. List fewer.")
    problems.raise_any()


def _repeats(problems: Problems, keys: TestKeys, place: Place) -> Iterator[Variables]:
    choices = []
    for name, given in keys.each.items():
        # A bare range, such as 1..100, needs no braces.
        patterns = [
            f"{{{text}}}" if re.fullmatch(r"[^{}]*(\.\.|,)[^{}]*", text) else text
            for text in (given if isinstance(given, list) else [given])
        ]
        at = (*place, "each", name)
        choices.append(
            [v for text in patterns for v in problems.names(text, at, most=limits.TESTS)]
        )
    if math.prod(map(len, choices)) > limits.TESTS:
        problems.add((*place, "each"), f"makes more than {limits.TESTS:,} tests. List fewer.")
        return
    for values in product(*choices):
        yield dict(zip(keys.each, values, strict=True))


def _probe(
    problems: Problems, keys: TestKeys, place: Place, index: Mapping[str, int], variables: Variables
) -> int | None:
    """Return the component that a test probes, if it does."""
    if not keys.probe:
        return None
    if keys.covers:
        problems.add(place, "has both `covers` and `probe`. Keep one.")
    probed = problems.positions(keys.probe, (*place, "probe"), index, variables)
    if len(probed) > 1:
        problems.add((*place, "probe"), "names several components. Use `each` to repeat a test.")
    return next(iter(probed), None)


def _test(name: str, keys: TestKeys, variables: Variables | None = None) -> Test:
    """Return a test that covers nothing yet."""
    instruction = keys.instruction
    for variable, value in (variables or {}).items():
        instruction = instruction.replace(f"{{{variable}}}", value)
    cost = math.nan if keys.cost is None else keys.cost
    return Test(name, (), None, cost, keys.duration, instruction, keys.miss, keys.false_alarm)


def _with_costs(problems: Problems, tests: list[Test], listed: Mapping[str, Place]) -> list[Test]:
    uncosted = [test for test in tests if math.isnan(test.cost)]
    untimed = [test for test in tests if test.duration is None]
    if not uncosted:
        return tests
    key, lacking = ("cost", uncosted) if len(uncosted) < len(tests) else ("duration", untimed)
    if 0 < len(lacking) < len(tests):
        problems.add(
            listed.get(lacking[0].id, ("tests",)),
            f"no `{key}` on {listing(quote(test.id) for test in lacking)}. "
            "Give one to all tests or none, so that they can be compared.",
        )
    return [replace(test, cost=test.duration.mean if test.duration else 1.0) for test in tests]
