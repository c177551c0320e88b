"""Conditions that say what a component is, and so choose components as well as rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.common.errors import InputError, counted
from diagsim.common.options import option
from diagsim.records.conditions import Condition, checked, conditions_on
from diagsim.records.inventory import Inventory
from diagsim.records.keys import ids_of, with_key
from diagsim.records.log import Log
from diagsim.records.reading import Reading
from diagsim.tables.table import Table

_AGREEMENT = 0.9  # A few components may have moved since their rows were written.


def choosing_components(
    inventory: Table, key: Sequence[str], log: Log, reading: Reading
) -> list[Condition | str]:
    """Those of the user's conditions that leave out some of the inventory.

    A column that both tables have may mean two things, as `Status` does. It describes the
    components only if the log's rows say the same of them as the inventory does.
    """
    found = []
    for given in reading.where:
        for condition in conditions_on(inventory, [given], lenient=True):
            meets = condition.met_by(inventory, reading.spelling)
            if meets.all():
                continue
            in_log = conditions_on(log.unfiltered, [given], lenient=True)
            if not in_log or _agrees(in_log[0], log, ids_of(inventory, tuple(key)), meets):
                found.append(given)
    return found


def narrowed(
    inventory: Table, key: Sequence[str], logs: Sequence[Log], given: Sequence[Condition | str]
) -> Table:
    """The components that meet these conditions. The logs lose the rows of all others."""
    if not given:
        return inventory
    conditions, spelling = conditions_on(inventory, given), logs[0].reading.spelling
    checked(conditions, inventory)
    ids, chosen = ids_of(inventory, tuple(key)), inventory
    pieces = tuple(map(inventory.values, key)) if len(key) > 1 else ()
    for log in logs:
        log.match(Inventory(ids, (), np.ones(len(ids)), key_values=pieces), inventory.source)
    for condition in conditions:
        fails = ~condition.met_by(inventory, spelling)
        for log, what in zip(logs, ("of", "that renew"), strict=False):
            log.drop(fails[log.components()], f"{what} components {condition.failure}")
        fails = ~condition.met_by(chosen, spelling)
        note = f"left out {counted(fails.sum(), 'component')} {condition.failure}."
        chosen = chosen.without(fails, condition.failure, note)
    if not len(chosen):
        raise InputError(f"{inventory.source}: no component meets {option('where')}. Widen it.")
    return chosen


def _agrees(condition: Condition, log: Log, ids: list[str], meets: Bools) -> bool:
    """Whether the log's rows meet a condition just where their components do."""
    table, column = with_key(log.unfiltered, log.key)
    component = table.positions(column, ids)
    known = (component >= 0) & (table.columns[condition.column].codes >= 0)
    same = condition.met_by(table, log.reading.spelling)[known] == meets[component[known]]
    return bool(same.sum() > _AGREEMENT * len(same))
