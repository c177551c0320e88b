"""Reading the tests, from the list and from a dependency matrix."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any

from diagsim.common.errors import InputError, listing, quote
from diagsim.scenario import limits
from diagsim.scenario.document import Place
from diagsim.scenario.keys import TestKeys
from diagsim.scenario.model import Test
from diagsim.scenario.problems import Problems
from diagsim.scenario.ranges import Variables

if TYPE_CHECKING:
    from diagsim.common.arrays import Bools
    from diagsim.tables.table import Table

# Whether a mark in the matrix means that the test covers the component.
_MEANINGS = dict.fromkeys(("1", "x", "yes", "y", "true", "✓", "✔", "●"), True)
_MEANINGS |= dict.fromkeys(("0", "no", "n", "false", "-", "."), False)
_REMARKS = re.compile(r"(?i)(remark|note|comment|description|name)s?")


def read_tests(
    problems: Problems, given: Any, matrix: str | None, index: Mapping[str, int]
) -> list[Test]:
    columns = _read_matrix(problems, matrix, index) if matrix and index else {}
    tests = {name: _test(name, TestKeys(id=name), covers, None) for name, covers in columns.items()}
    listed: dict[str, Place] = {}
    for place, entry in problems.entries(given, ("tests",)):
        keys = problems.validate(TestKeys, entry, place)
        if keys is None:
            continue
        if keys.miss + keys.false_alarm >= 1:
            problems.add(place, "`miss` and `false_alarm` must add up to less than 1.")
        for variables in _repeats(problems, keys, place):
            known_problems = len(problems.found)
            for name in problems.names(keys.id, (*place, "id"), variables, limits.TESTS):
                if name in listed:
                    problems.add((*place, "id"), f"{quote(name)} is defined twice. Rename one.")
                listed[name] = place
                if name in columns and (keys.covers or keys.probe):
                    problems.add(place, f"the matrix says what {quote(name)} covers. Keep one.")
                elif name not in columns and columns and not (keys.covers or keys.probe):
                    problems.add((*place, "id"), problems.unknown("matrix column", name, columns))
                elif name in columns or (matrix and not columns):
                    tests[name] = _test(name, keys, columns.get(name, ()), None, variables)
                else:
                    covers, probe = _coverage(problems, keys, place, index, variables)
                    tests[name] = _test(name, keys, covers, probe, variables)
                if len(problems.found) > known_problems:
                    break
            if len(problems.found) > known_problems:
                break  # Its repeats would only say the same again.
            if len(tests) > limits.TESTS:
                problems.add(place, f"more than {limits.TESTS:,} tests. List fewer.")
                problems.raise_any()
    return _with_costs(problems, list(tests.values()), listed)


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


def _coverage(
    problems: Problems, keys: TestKeys, place: Place, index: Mapping[str, int], variables: Variables
) -> tuple[Sequence[int], int | None]:
    if keys.covers and keys.probe:
        problems.add(place, "has both `covers` and `probe`. Keep one.")
    elif keys.covers:
        return array(
            "i", problems.positions(keys.covers, (*place, "covers"), index, variables)
        ), None
    elif not keys.probe:
        problems.add(place, f"{quote(keys.id)} covers nothing. Give it `covers` or a `probe`.")
    else:
        probed = problems.positions(keys.probe, (*place, "probe"), index, variables)
        if len(probed) > 1:
            problems.add(
                (*place, "probe"), "names several components. Use `each` to repeat a test."
            )
        return (), next(iter(probed), None)
    return (), None


def _test(
    name: str,
    keys: TestKeys,
    covers: Sequence[int],
    probe: int | None,
    variables: Variables | None = None,
) -> Test:
    instruction = keys.instruction
    for variable, value in (variables or {}).items():
        instruction = instruction.replace(f"{{{variable}}}", value)
    cost = math.nan if keys.cost is None else keys.cost
    return Test(name, covers, probe, cost, keys.duration, instruction, keys.miss, keys.false_alarm)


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


def _read_matrix(
    problems: Problems, name: str, index: Mapping[str, int]
) -> dict[str, Sequence[int]]:
    import numpy as np

    from diagsim.tables.reader import read_table

    try:
        table = read_table(
            problems.input(name), role="matrix", expected=["id", "component"], has_options=False
        )
        if not 1 < len(table.columns) <= limits.TESTS + 1:
            raise InputError(f"{table.source}: needs a column of ids, and one for each test.")
        id_column = table.find("id", "component") or next(iter(table.columns))
        table = table.matched_to(id_column, list(index))
        ids = table.ids(id_column)
        rows = table.positions(id_column, list(index))
        if (rows < 0).any():
            table.refuse(
                rows < 0, id_column, problems.unknown("component", ids[rows.argmin()], index)
            )
        repeated = np.bincount(rows)[rows] > 1
        table.refuse(repeated, id_column, "{} has another row too. Give each component one row.")
        if missing := sorted(set(index.values()) - set(rows.tolist())):
            names = list(index)
            absent = listing(names[at] for at in missing)
            raise InputError(f"{table.source}: no row for {absent}. Add one for each component.")
        columns: dict[str, Sequence[int]] = {}
        for test in (column for column in table.columns if column != id_column):
            marks = _marks(table, test)
            if marks is None:
                continue
            covered = rows[marks]
            if not covered.size:
                raise InputError(
                    f"{table.source}, column {quote(test)}: this test covers nothing. "
                    "Mark what it covers, or delete the column."
                )
            columns[test] = array("i", covered.astype(np.intc).tobytes())
    except InputError as error:
        problems.include(error, ("matrix",))
        return {}
    return columns


def _marks(table: Table, column: str) -> Bools | None:
    """Which rows a column of the matrix covers, or None if it holds remarks and is no test."""
    from diagsim.tables.cells import fold
    from diagsim.tables.values import Spelling, number_values

    texts = table.values(column)
    meanings = {text: _MEANINGS.get(fold(text)) for text in texts}
    if None in meanings.values():
        numbers = number_values(table, column, Spelling()).tolist()
        meanings |= {t: n == 1 for t, n in zip(texts, numbers, strict=True) if n in (0, 1)}
    if _REMARKS.fullmatch(column) and not any(meanings.values()):
        return None
    if None in meanings.values():
        unclear = table.matching(column, lambda text: text and meanings[text] is None)
        table.refuse(unclear, column, "{} is unclear. Write 1 or x, or else 0 or nothing.")
    return table.matching(column, meanings.get)
