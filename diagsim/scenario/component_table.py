"""Reading the components from a table that the scenario names."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from diagsim.common.errors import InputError
from diagsim.scenario import limits
from diagsim.scenario.document import Place
from diagsim.scenario.keys import ComponentKeys, RecordsKeys
from diagsim.scenario.model import Component
from diagsim.scenario.problems import Problems, Report
from diagsim.scenario.ranges import escaped
from diagsim.scenario.units import is_duration

if TYPE_CHECKING:
    from diagsim.tables.table import Table

COLUMN_KEYS = ("part", "failure_rate", "life", "mttf", "probability", "utilisation")
_WIRED_KEYS = ("inputs", "outputs")
_NUMERIC_KEYS = ("mttf", "probability", "utilisation", "age", "capacity")

# Where each entry stands, the ids that it defines, its keys, and how to report a problem in it.
ComponentEntries = Iterable[tuple[Place, list[str], ComponentKeys, Report]]


class ComponentTable(NamedTuple):
    """A table with a row for each component, and those rows' ids."""

    table: Table
    ids: list[str]
    id_column: str | None  # None where several columns make up the id.


def read_component_table(
    problems: Problems, name: str, records: RecordsKeys | None
) -> ComponentTable | None:
    """Read the table that `components` names, which is also the inventory of any `records`."""
    from diagsim.records.keys import expected_names, ids_of, key_columns
    from diagsim.tables.reader import read_table

    given = records.id if records and records.id else "id"
    key = given if isinstance(given, str) else tuple(given)
    try:
        table = read_table(
            problems.input(name),
            role="components",
            expected=expected_names(key),
            encoding=records.encoding if records else None,
            has_options=records is not None,
        )
        ids, (first, *others) = ids_of(table, key), key_columns(table, key, (), "")
        if not 0 < len(ids) <= limits.COMPONENTS:
            raise InputError(f"{table.source}: needs from 1 to {limits.COMPONENTS:,} rows.")
        if records and records.by:
            table.require(records.by)
    except InputError as error:
        problems.include(error, ("components",))
        return None
    return ComponentTable(table, ids, None if others else first)


def components_in_table(
    problems: Problems,
    found: ComponentTable,
    *,
    parts: Sequence[str],
    behaviours: Sequence[str],
    by: str | None,
    ages_matter: bool,
) -> ComponentEntries:
    """Columns named like a component's keys are those keys, and the others are attributes.

    `by` names the column of parts. A column `age` is an attribute, such as old or new. If it holds
    durations and `ages_matter`, it is the key as well. So is `capacity`, with a demand. Only where
    there are `behaviours` do the columns `behaviour`, `inputs` and `outputs` count as keys. The
    names of those and of the `parts` may be in any letter case.
    """
    from diagsim.records.keys import spelled_as

    table, ids, id_column = found
    names = {key: key for key in COLUMN_KEYS} | {"part": by or "part"}
    names |= {key: key for key in ("behaviour", *_WIRED_KEYS) if behaviours}
    columns = [(column, key) for key, name in names.items() if (column := table.find(name))]
    for column, key in columns:
        if known := {"part": parts, "behaviour": behaviours}.get(key):
            table = spelled_as(table, column, known, strict=False)
    others = table.columns.keys() - {id_column, *dict(columns)}
    uses = [*columns, *((column, None) for column in table.columns if column in others)]
    if ages_matter and (age := table.find("age")) and any(map(is_duration, table.values(age))):
        uses.append((age, "age"))
    if problems.document.get("demand") and (capacity := table.find("capacity")):
        uses.append((capacity, "capacity"))
    cells: dict[tuple[str, str | None], list[Any]] = {}
    for use in uses:
        try:
            cells[use] = _cells(table, *use)
        except InputError as error:
            problems.include(error, ("components",))
    if len(cells) < len(uses):
        return

    def report(place: Place, message: str) -> None:
        column = f", column {place[1]!r}" if len(place) > 1 else ""
        problems.add(("components",), f"{table.source}, row {place[0]}{column}: {message}")

    for at, row in enumerate(table.rows):
        written = {key: own[at] for (_, key), own in cells.items() if key and own[at] != ""}
        attributes = {name: own[at] or None for (name, key), own in cells.items() if not key}
        written |= {"id": ids[at], "attributes": attributes}
        if keys := problems.validate(ComponentKeys, written, (row,), report):
            yield (row,), [ids[at]], keys, report


def _cells(table: Table, column: str, key: str | None) -> list[Any]:
    """Each row's value for a key, or for an attribute if `key` is None. An empty cell is ""."""
    from diagsim.tables.cells import merge_spellings
    from diagsim.tables.marks import NO_VALUE
    from diagsim.tables.values import Spelling, by_row, quantity_values

    if key is None:
        table.refuse_errors(column, NO_VALUE.__eq__)
        return replace(table, columns={column: merge_spellings(table.columns[column])}).texts(
            column
        )
    table.refuse_errors(column)
    texts = table.texts(column)
    if key in _WIRED_KEYS:
        return [text and _wires(text) for text in texts]
    if key not in _NUMERIC_KEYS:
        return texts
    numbers = by_row(table, column, quantity_values(table, column, Spelling())).tolist()
    return [text if math.isnan(n) else n for n, text in zip(numbers, texts, strict=True)]


def _wires(cell: str) -> list[str] | dict[str, str]:
    """The wires in a cell such as `a, b` or `coil=a; supply=b`, whose names are no ranges."""
    wires = [escaped(wire.strip()) for wire in re.split("[,;]", cell) if wire.strip()]
    pairs = [wire.partition("=") for wire in wires]
    by_port = {port.strip(): wire.strip() for port, _, wire in pairs if port and wire}
    return by_port if len(by_port) == len(wires) else wires


def table_of(components: Sequence[Component], source: str) -> Table:
    """The ids and the attributes of some components, as a table with a row for each."""
    import pandas as pd

    from diagsim.tables.cells import text_column
    from diagsim.tables.table import Table

    names = dict.fromkeys(name for component in components for name in component.attributes)
    cells = {name: [c.attributes.get(name, "") for c in components] for name in names}
    cells["id"] = [component.id for component in components]
    columns = {name: text_column(texts) for name, texts in cells.items()}
    return Table(source, columns, pd.RangeIndex(1, len(components) + 1))
