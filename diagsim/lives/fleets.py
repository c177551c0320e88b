"""Mended units and their faults, group by group, from records or from a table of ages."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError, quote
from diagsim.common.options import option
from diagsim.lives.grouping import groups_in
from diagsim.lives.life_table import LifeTable
from diagsim.lives.power_law import Repairs
from diagsim.lives.recurrent import Fleet
from diagsim.records.spells import Spells

_UNIT_NAMES = ("component", "id", "unit", "system", "machine", "asset", "serial")


def fleets_in_records(
    spells: Spells, ids: list[str], group: Ints, names: Sequence[str]
) -> list[Fleet]:
    """From spells under minimal repair, and each component's group."""
    # A fault on a unit's first day came at some age above 0, which its logarithm needs.
    least = min(spells.time[spells.time > 0].min(initial=24), 24) / 4
    time = np.where(spells.time > 0, spells.time, least)
    unknown = np.zeros(len(ids), bool)
    unknown[spells.component[spells.age_unknown]] = True
    every = Repairs(spells.component, spells.entry, time, spells.faults, len(ids))
    return _by_group(every, ids, spells.present.age, unknown, group, names)


def unit_columns(lives: LifeTable, named: Sequence[str]) -> list[str]:
    """The columns that say which unit a row is about. With none, all rows are about one.

    Unless it is named, that is a column in which each value has one row that ends its observation.
    """
    if named:
        return list(named)
    table, ends = lives.table, ~lives.failed
    if usual := table.find(*_UNIT_NAMES):
        return [usual]
    if ends.sum() == 1:
        return []
    likely = []
    for name in lives.unused:
        cells = table.columns[name]
        if ends.any():
            fits = len(set(cells.codes[ends])) == ends.sum() == len(cells.categories)
        else:
            fits = len(cells.categories) < len(table)
        likely += [name] * bool(fits and cells.codes.min() >= 0)
    if len(likely) > 1 or (likely and not ends.any()):
        raise InputError(
            f"{table.source}: name the column that tells the units apart, such as "
            f"{quote(likely[0])}, with {option('id')}. If all rows are of one unit, add a row for "
            "the end of its observation."
        )
    return likely


def fleets_in_table(lives: LifeTable, key: Sequence[str], by: Sequence[str]) -> list[Fleet]:
    """From a row for each fault, at the unit's age. A row that is no fault ends its observation.

    A unit with no such row was watched until its last fault.
    """
    table = lives.table
    group, names = groups_in(table, by)
    lives.data(group, names, None)
    problem = "a mended unit's fault needs an age, and {} is the end of an interval. Write one age."
    table.refuse(lives.failed & (lives.after < lives.time), lives.time_column, problem)
    unit, ids = groups_in(table, list(dict.fromkeys([*by, *key])))
    ids = ids or ["the unit"]
    ends, entry = np.zeros((2, len(ids)))
    np.maximum.at(ends, unit[~lives.failed], lives.time[~lives.failed])
    np.maximum.at(entry, unit, lives.entry)
    survivors = np.flatnonzero(~lives.failed)
    repeated = np.zeros(len(table), bool)
    repeated[survivors] = lives.count[survivors] > 1
    remedy = f"Give each unit an id of its own, in the column that {option('id')} names."
    repeated[np.delete(survivors, np.unique(unit[survivors], return_index=True)[1])] = True
    table.refuse(repeated, lives.time_column, f"{{}} is a second end for one unit. {remedy}")
    late = (ends[unit] > 0) & (lives.time > ends[unit])
    table.refuse(
        late, lives.time_column, "{} is after the end of its unit's observation. Correct one."
    )
    table.refuse(
        lives.time < entry[unit], lives.time_column, "{} is before its unit's entry. Correct one."
    )
    order = np.lexsort((lives.time, unit))
    unit, time, faults = unit[order], lives.time[order], (lives.count * lives.failed)[order]
    is_first = np.diff(unit, prepend=-1) != 0
    every = Repairs(unit, np.where(is_first, entry[unit], np.roll(time, 1)), time, faults, len(ids))
    ages, of_unit = time[np.roll(is_first, -1)], group[order][is_first]
    return _by_group(every, ids, ages, np.zeros(len(ids), bool), of_unit, names)


def _by_group(
    every: Repairs, ids: list[str], ages: Floats, unknown: Bools, group: Ints, names: Sequence[str]
) -> list[Fleet]:
    def split(owners: Ints) -> list[Ints]:
        sizes = np.bincount(owners, minlength=len(names) or 1)
        return np.split(np.argsort(owners, kind="stable"), np.cumsum(sizes)[:-1])

    fleets, labels = [], list[str | None](names) or [None]
    for name, units, rows in zip(labels, split(group), split(group[every.unit]), strict=True):
        unit = np.searchsorted(units, every.unit[rows])
        repairs = Repairs(unit, every.entry[rows], every.time[rows], every.faults[rows], len(units))
        fleets.append(Fleet(name, repairs, [ids[at] for at in units], ages[units], unknown[units]))
    return fleets
