"""Reading the components from a table that the scenario names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from diagsim.common.errors import InputError
from diagsim.scenario import limits
from diagsim.scenario.document import Place
from diagsim.scenario.keys import ComponentKeys
from diagsim.scenario.problems import Problems, Report

# Where each entry stands, the ids that it defines, its keys, and how to report a problem in it.
ComponentEntries = Iterator[tuple[Place, list[str], ComponentKeys, Report]]


def components_in_table(problems: Problems, name: str) -> ComponentEntries:
    """Columns named like a component's keys are those keys, and the others are attributes."""
    from diagsim.tables.cells import merge_spellings
    from diagsim.tables.marks import NO_VALUE
    from diagsim.tables.reader import read_table
    from diagsim.tables.values import Spelling, by_row, quantity_values

    try:
        table = read_table(
            problems.input(name), role="components", expected=["id"], has_options=False
        )
        id_column = table.require("id")
        ids = table.ids(id_column)
        if not 0 < len(ids) <= limits.COMPONENTS:
            raise InputError(f"{table.source}: needs from 1 to {limits.COMPONENTS:,} rows.")
        wanted = ("part", "mttf", "failure_rate", "probability", "utilisation", "life")
        key_of = {column: key for key in wanted if (column := table.find(key))}
        cells: dict[str, list[Any]] = {}
        for column in [column for column in table.columns if column != id_column]:
            if column in key_of:
                table.refuse_errors(column)
            else:
                table.refuse_errors(column, NO_VALUE.__eq__)
                table.columns[column] = merge_spellings(table.columns[column])
            cells[column] = table.texts(column)
            if key_of.get(column) in ("mttf", "probability", "utilisation"):
                numbers = by_row(table, column, quantity_values(table, column, Spelling())).tolist()
                cells[column] = [
                    n if n == n else t for n, t in zip(numbers, cells[column], strict=True)
                ]
    except InputError as error:
        problems.add(("components",), str(error))
        return

    def report(place: Place, message: str) -> None:
        column = f", column {place[1]!r}" if len(place) > 1 else ""
        problems.add(("components",), f"{table.source}, row {place[0]}{column}: {message}")

    others = [column for column in table.columns if column in cells and column not in key_of]
    for at, row in enumerate(table.rows):
        written = {key: cells[c][at] for c, key in key_of.items() if cells[c][at] != ""}
        attributes = {column: cells[column][at] or None for column in others}
        written |= {"id": ids[at], "attributes": attributes}
        if keys := problems.validate(ComponentKeys, written, (row,), report):
            yield (row,), [ids[at]], keys, report
