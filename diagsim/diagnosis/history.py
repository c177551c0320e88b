"""Reading what a user has seen and done, from results in order and from a table of occasions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from diagsim.common.errors import InputError, listing, quote, unknown
from diagsim.common.options import option
from diagsim.diagnosis.engine import Engine, History, Occasion

if TYPE_CHECKING:
    from diagsim.tables.reader import TableSource
    from diagsim.tables.table import Table

# Results by test, or as pairs in their order, or with a mapping for each occasion.
Observed: TypeAlias = Mapping[str, object] | Iterable[tuple[str, object] | Mapping[str, object]]
Step: TypeAlias = tuple[str, str]

SKIP, REPLACED = "skip", "replaced"
NEW_OCCASION = ("occasion", "new")
_LABELS = re.compile(
    r"(?i)(case|occasion|observation|run|row|id|no\.?|#|date|time|name|remark|note|comment)s?"
)


def history_of(engine: Engine, observed: Observed, earlier: Iterable[Step] = ()) -> History:
    """Check some results, and add them to `earlier` ones, whose last occasion they continue."""
    occasions: list[tuple[list[Step], list[str]]] = [([], [])]
    skipped = set()
    for name, result in (*earlier, *(checked(engine, *step) for step in _steps(observed))):
        if occasions[-1][0] and (result == REPLACED or (name, result) == NEW_OCCASION):
            occasions.append(([], []))
        if result == REPLACED:
            occasions[-1][1].append(name)
        elif result == SKIP:
            skipped.add(name)
        elif (name, result) != NEW_OCCASION:
            occasions[-1][0].append((name, result))
    return History(
        tuple(Occasion(tuple(results), tuple(replaced)) for results, replaced in occasions),
        frozenset(skipped),
    )


def _steps(observed: Observed) -> Iterator[tuple[object, object]]:
    """Yield each name with its result, whichever form they were given in."""
    entries = observed.items() if hasattr(observed, "items") else observed
    for at, entry in enumerate(entries):
        if isinstance(entry, Mapping):
            yield from [NEW_OCCASION] * (at > 0)
            yield from entry.items()
        elif isinstance(entry, str) or len(entry) != 2:
            raise InputError(
                f"{option('observed')}: {quote(entry)} is not a test with its result. "
                "Give a mapping, or pairs."
            )
        else:
            yield entry


def checked(engine: Engine, key: object, value: object) -> Step:
    """Return a step in the model's own spelling."""
    name, given = str(key), str(value).strip()
    word = given.lower()
    if (name, word) == NEW_OCCASION:
        return NEW_OCCASION
    noun, names = ("component", engine.components) if word == REPLACED else ("test", engine.tests)
    if name not in names:
        raise InputError(f"{option('observed')}: {unknown(noun, name, names)}")
    try:
        return name, word if word in (SKIP, REPLACED) else engine.outcome(name, given)
    except ValueError as error:
        raise InputError(
            f"{option('observed')}: the result of {quote(name)} {error}, not {quote(given)}."
        ) from None


def read_observations(
    engine: Engine, source: TableSource, encoding: str | None
) -> tuple[list[Step], list[str]]:
    """Return the steps in a table with a row for each occasion, and notes on what was left out."""
    from diagsim.tables.reader import read_table

    table = read_table(source, role="observations", expected=engine.tests, encoding=encoding)
    tests, labels = _tests_of_columns(engine, table)
    rows: list[list[Step]] = [[NEW_OCCASION] for _ in range(len(table))]
    for column, test in tests.items():
        outcomes = _outcomes(engine, table, column, test)
        for row, text in zip(rows, table.texts(column), strict=True):
            row += [(test, outcomes[text])] if text in outcomes else []
    steps = [step for row in rows if len(row) > 1 for step in row]
    if not steps:
        raise InputError(
            f"{table.source}: holds no result. Give a column to each test, and a row to each "
            "occasion."
        )
    left_out = f"{table.source}: left out the columns that name no test: {listing(labels)}."
    return steps, [*table.notes, *([left_out] if labels else [])]


def _tests_of_columns(engine: Engine, table: Table) -> tuple[dict[str, str], list[str]]:
    """Return the test that each column stands for, and the columns that only label the rows."""
    from diagsim.tables.mangled_ids import fitting_ids
    from diagsim.tables.table import column_key

    tests = {column: column for column in table.columns if column in engine.tests}
    others = [column for column in table.columns if column not in tests]
    unused = [test for test in engine.tests if test not in tests] if others else []
    respelled = fitting_ids(others, unused, set())
    labels = []
    for column in others:
        fitting = [test for test in unused if column_key(test) == column_key(column)]
        if len(fitting := fitting or respelled.get(column, [])) == 1:
            tests[column] = fitting[0]
        elif _LABELS.fullmatch(column) or not table.values(column):
            labels.append(column)
        else:
            raise InputError(
                f"{table.source}, header row: {unknown('test', column, engine.tests)} "
                "A column that is no test may be called `note`."
            )
    return tests, labels


def _outcomes(engine: Engine, table: Table, column: str, test: str) -> dict[str, str]:
    """Return the outcome that each text in a column stands for. One for "not run" has none."""
    from diagsim.tables.cells import fold

    outcomes = {}
    for text in table.values(column):
        with suppress(ValueError):
            outcomes[text] = engine.outcome(test, text)
            continue
        try:
            outcomes[text] = SKIP if fold(text) == SKIP else engine.outcome(test, fold(text))
        except ValueError as error:
            if fold(text) not in ("-", "n/a", "na", "nan", "null"):
                problem = f"the result {error}, not {{}}. Leave it empty if the test was not run."
                table.refuse(table.matching(column, text.__eq__), column, problem)
    return outcomes
