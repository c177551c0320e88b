"""From a user's inventory and fault log to records, with a note of every choice made."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, quote
from diagsim.common.options import option
from diagsim.records.cohorts import with_newcomers_merged
from diagsim.records.faults import read_faults
from diagsim.records.inventory import RANGES, Inventory
from diagsim.records.reading import Column, Reading
from diagsim.records.records import Records
from diagsim.records.service import ServiceColumns
from diagsim.tables.categories import Categories, categorise
from diagsim.tables.cells import as_text
from diagsim.tables.reader import TableSource, read_table
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, amounts

MOST_ATTRIBUTES = 100


def read_records(
    inventory: TableSource, faults: TableSource, reading: Reading, consequence: Column | None = None
) -> Records:
    """Read both tables. `consequence` names a column of the inventory to read as numbers too."""
    table = read_table(
        inventory, role="inventory", expected=[reading.id], encoding=reading.encoding
    )
    roles = {
        "id": table.require(reading.id, f"Name the column of ids with {option('id')}."),
        "exposure": reading.column(table, reading.exposure, "exposure"),
        "in-service date": reading.column(table, reading.in_service, "in_service"),
        "retirement date": reading.column(table, reading.retired, "retired"),
        "consequence": None if consequence is None else table.require(as_text(consequence)),
    }
    ids = table.ids(str(roles["id"]))
    if not ids:
        raise InputError(f"{table.source}: there are no components. Add a row for each.")
    exposure = _exposure(table, roles["exposure"], reading.spelling)
    columns = {column: f"the {role}" for role, column in roles.items() if column}
    # An in-service date also tells the age, unless it is excluded.
    age = roles["in-service date"]
    attributes = _attributes(table, reading, columns, also=age)
    stock = Inventory(ids, attributes, exposure)
    retired = roles["retirement date"]
    service = ServiceColumns(table, age, retired, reading.spelling) if age or retired else None
    records = read_faults(stock, table.source, faults, reading, service)
    records = replace(
        records,
        notes=[*table.notes, *records.notes],
        columns={column: columns[column] for column in table.columns},
        consequence=amounts(table, roles["consequence"], reading.spelling)
        if roles["consequence"]
        else None,
    )
    return with_newcomers_merged(records, age) if age else records


def _exposure(table: Table, column: str | None, spelling: Spelling) -> Floats:
    exposure = amounts(table, column, spelling) if column else np.ones(len(table))
    if not 0 < exposure.sum() < 1e100:
        raise InputError(f"{table.source}, column {quote(column)}: all 0, or too large. Check it.")
    return exposure


def _attributes(
    table: Table, reading: Reading, columns: dict[str, str], also: str | None
) -> tuple[Categories, ...]:
    """Choose and code the attributes, and enter in `columns` what became of each."""
    excluded = {table.require(name) for name in reading.exclude}
    named = reading.attributes is not None
    wanted = {table.require(name) for name in reading.attributes or ()}
    attributes = []
    for column in table.columns:
        if column in excluded or (named and column not in wanted):
            columns.setdefault(column, "left out, as asked")
        elif named or column not in columns or column == also:
            found, done = categorise(table, column, reading.spelling, ranges=RANGES, required=named)
            if found and len(found.states) > 1000:
                raise InputError(
                    f"{table.source}, column {quote(column)}: {len(found.states):,} values, and an "
                    f"attribute may have 1,000. Leave it out of {option('attributes')}."
                )
            found = found if found and len(found.states) > 1 else None
            attributes += [found] if found else []
            role = f"{columns[column]}; " if column in columns else ""
            columns[column] = role + (f"attribute: {done}" if found else done)
    if len(attributes) > MOST_ATTRIBUTES:
        raise InputError(
            f"{table.source}: {len(attributes)} attributes, and the limit is {MOST_ATTRIBUTES}. "
            f"Choose some with {option('attributes')}."
        )
    return tuple(attributes)
