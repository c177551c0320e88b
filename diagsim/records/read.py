"""From a user's inventory and fault log to records, with a note of every choice made."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, quote, unknown
from diagsim.common.options import option
from diagsim.records.cohorts import with_newcomers_merged
from diagsim.records.conditions import conditions_on
from diagsim.records.consequence import consequence_in
from diagsim.records.faults import logs_of, records_of
from diagsim.records.from_log import components_named
from diagsim.records.inventory import RANGES, Inventory
from diagsim.records.keys import Key, expected_names, key_columns, named_columns, with_key
from diagsim.records.log import Log
from diagsim.records.reading import Column, Reading
from diagsim.records.records import Records
from diagsim.records.selection import choosing_components, narrowed
from diagsim.records.service import ServiceColumns
from diagsim.tables.categories import Categories, categorise
from diagsim.tables.cells import as_text
from diagsim.tables.reader import TableSource, read_table
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, amounts

MOST_ATTRIBUTES = 100
_NO_INVENTORY = (
    "The components are those that the log names. If others never failed, these look worse than "
    "the fleet is: an inventory would count them."
)


def read_records(
    inventory: TableSource | None,
    faults: TableSource | None,
    reading: Reading,
    consequence: Column | None = None,
    describing: Sequence[Key] = (),
) -> Records:
    """Read an inventory and its logs. One table alone is a fault log, which names the components.

    `consequence` names a column of either table to read as numbers too. `describing` names more
    columns that the inventory should take from such a log.
    """
    if faults is None:
        inventory, faults = None, inventory
    if faults is None:
        raise InputError("there is no fault log. Give one, with or without an inventory.")
    chosen_by = []
    if inventory is None:
        logs = logs_of(faults, reading)
        key = logs[0].key
        table = components_named(logs, _describing(logs[0].table, reading, describing))
        table = replace(table, notes=(_NO_INVENTORY,))
    else:
        table, key = _read_inventory(inventory, reading)
        logs = logs_of(faults, reading, table)
        chosen_by = choosing_components(table, key, logs[0], reading)
        table = narrowed(table, key, logs, chosen_by)
    records = _records(table, key, logs, reading, consequence, is_own=inventory is not None)
    records = replace(records, chosen_by=tuple(chosen_by))
    if consequence is None or records.consequence is not None:
        return records
    log, name = logs[0], as_text(consequence)
    column = log.table.find(name)
    if column is None:
        known = dict.fromkeys([*table.columns, *log.unfiltered.columns])
        sources = " and ".join(dict.fromkeys([table.source, log.table.source]))
        raise InputError(f"{sources}, header row: {unknown('column', name, known)}")
    means, note = consequence_in(log, column)
    return replace(records, consequence=means, notes=[*records.notes, note])


def read_logs_of(table: Table, faults: TableSource, reading: Reading) -> Records:
    """Read the logs of an inventory that is already read, and take no attributes from it."""
    key = key_columns(table, reading.id, (), "")
    reading = replace(reading, attributes=())
    logs = logs_of(faults, reading, table)
    if conditions := conditions_on(table, choosing_components(table, key, logs[0], reading)):
        raise InputError(
            f"{option('where')} leaves out the rows of components {conditions[0].failure}, so they "
            f"would seem never to fail. Take those components out of {table.source} instead, and "
            f"give {option('skip_unknown', True)}."
        )
    return _records(table, key, logs, reading, None, is_own=True)


def _read_inventory(source: TableSource, reading: Reading) -> tuple[Table, list[str]]:
    """The table, and the columns of its key. Without an `id`, those are named as the log's are."""
    usual = reading.component if reading.id == "id" and reading.component != "component" else ()
    expected = expected_names(reading.id, usual)
    table = read_table(source, role="inventory", expected=expected, encoding=reading.encoding)
    remedy = f"Name the column of ids with {option('id')}."
    return table, key_columns(table, reading.id, usual, remedy)


def _describing(log: Table, reading: Reading, asked: Sequence[Key]) -> list[str]:
    """The columns of a log that say what a component is, rather than what happened to it."""
    roles = (
        reading.column(log, reading.exposure, "exposure"),
        reading.column(log, reading.in_service, "in_service"),
        reading.column(log, reading.retired, "retired"),
    )
    named = (name for names in asked for name in named_columns(log, names))
    return [*filter(None, roles), *(reading.attributes or ()), *named]


def _records(
    table: Table,
    key: list[str],
    logs: list[Log],
    reading: Reading,
    consequence: Column | None,
    *,
    is_own: bool,
) -> Records:
    """`is_own` says that the inventory is the user's, and not one made from the log."""
    if not is_own:
        excluded = map(logs[0].table.require, reading.exclude)
        reading = replace(reading, exclude=[name for name in excluded if name in table.columns])
    roles = {
        "exposure": reading.column(table, reading.exposure, "exposure"),
        "in-service date": reading.column(table, reading.in_service, "in_service"),
        "retirement date": reading.column(table, reading.retired, "retired"),
        "consequence": None if consequence is None else table.find(consequence),
    }
    keyed, id_column = with_key(table, key)
    ids = keyed.ids(id_column)
    if not ids:
        raise InputError(f"{table.source}: there are no components. Add a row for each.")
    exposure = _exposure(table, roles["exposure"], reading.spelling)
    columns = dict.fromkeys(key, "the id" if len(key) == 1 else "part of the id")
    columns |= {column: f"the {role}" for role, column in roles.items() if column}
    # An in-service date also tells the age, unless it is excluded.
    age, retired = roles["in-service date"], roles["retirement date"]
    pieces = key if len(key) > 1 else []
    attributes = _attributes(table, reading, columns, also=[age, *pieces])
    stock = Inventory(ids, attributes, exposure, key_values=tuple(map(table.values, pieces)))
    service = ServiceColumns(table, age, retired, reading.spelling) if age or retired else None
    records = records_of(
        stock, table.source, logs, service, machines=() if is_own else table.texts(key[0])
    )
    records = replace(
        records,
        notes=[*table.notes, *records.notes],
        columns={column: columns[column] for column in table.columns},
        consequence=amounts(table, roles["consequence"], reading.spelling)
        if roles["consequence"]
        else None,
        table=table,
        key=tuple(key),
        log_key=tuple(logs[0].key),
    )
    return with_newcomers_merged(records, age) if age else records


def _exposure(table: Table, column: str | None, spelling: Spelling) -> Floats:
    exposure = amounts(table, column, spelling) if column else np.ones(len(table))
    if not 0 < exposure.sum() < 1e100:
        raise InputError(f"{table.source}, column {quote(column)}: all 0, or too large. Check it.")
    return exposure


def _attributes(
    table: Table, reading: Reading, columns: dict[str, str], also: Collection[str | None]
) -> tuple[Categories, ...]:
    """Choose and code the attributes, and enter in `columns` what became of each."""
    excluded = {table.require(name) for name in reading.exclude}
    named = reading.attributes is not None
    wanted = {table.require(name) for name in reading.attributes or ()}
    attributes = []
    for column in table.columns:
        if column in excluded or (named and column not in wanted):
            columns.setdefault(column, "left out, as asked")
        elif named or column not in columns or column in also:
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
