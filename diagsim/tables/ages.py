"""Columns of ages, in whatever unit their header or their cells name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, listing, quote
from diagsim.common.time_units import HOURS_IN
from diagsim.tables.cells import coded_column
from diagsim.tables.marks import is_no_date
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, by_row, duration_values, number_values

TIMES = ("seconds", "minutes", "hours", "days", "weeks", "months", "years")
USAGES = (
    "cycles",
    "kilocycles",
    "km",
    "kilometres",
    "kilometers",
    "miles",
    "starts",
    "revolutions",
)
_UNITS = {
    **{word: name for name in TIMES for word in HOURS_IN if HOURS_IN[word] == HOURS_IN[name]},
    **{word: name for name in USAGES for word in (name, name.removesuffix("s")) if word != "start"},
}
_WITH_UNIT = re.compile(r"(.*\d\.?)\s*([^\W\d_]+)\.?")


def unit_in(header: str) -> str | None:
    """The unit that a name such as `days`, `age_h` or `Life (km)` gives, if any."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())
    # "min" and "s" may as well mean the least and a plural, unless they are in brackets.
    plain = [w for w in words if w not in ("s", "min") or re.search(rf"[(\[]{w}[)\]]", header)]
    return next((_UNITS[word] for word in reversed(plain) if word in _UNITS), None)


def read_ages(
    table: Table, columns: Sequence[str], spelling: Spelling
) -> tuple[list[Floats], str | None]:
    """Each column's ages, with NaN for none, and their one unit, or None if nothing names it.

    Numbers keep the unit of the first column's header. Once cells or other headers name times in
    their own units, all are turned into hours.
    """
    usual = unit_in(columns[0])
    read = [_numbers_and_units(table, name, unit_in(name) or usual, spelling) for name in columns]
    named = {unit for numbers, units in read for unit in set(units[np.nan_to_num(numbers) != 0])}
    if named <= {usual or ""} or (len(named) == 1 and named <= set(USAGES)):
        unit = next(iter(named), "") or usual
        return [
            by_row(table, c, numbers) for c, (numbers, _) in zip(columns, read, strict=True)
        ], unit
    if others := named & set(USAGES):
        raise InputError(
            f"{table.source}, column {quote(columns[0])}: some ages are in "
            f"{listing(sorted(others))}, "
            "and some are not. Write all in one unit."
        )
    ages = []
    for column, (numbers, units) in zip(columns, read, strict=True):
        bare = by_row(table, column, (units == "") * np.abs(numbers)) > 0
        table.refuse(bare, column, "{} has no unit, and other ages have one. Write its unit too.")
        hours = np.array([HOURS_IN.get(unit, 1) for unit in units])
        ages.append(by_row(table, column, numbers * hours))
    return ages, "hours"


def _numbers_and_units(
    table: Table, column: str, usual: str | None, spelling: Spelling
) -> tuple[Floats, np.ndarray]:
    """The number in each distinct cell, and its unit or ""."""
    numbers = number_values(table, column, spelling)
    units = np.full(len(numbers), usual or "", object)
    if not np.isnan(numbers).any():
        return numbers, units
    texts, cells = table.values(column), table.columns[column]
    bare = cells.categories.tolist()
    for at in np.flatnonzero(np.isnan(numbers)):
        if (match := _WITH_UNIT.fullmatch(texts[at])) and match[2].lower() in _UNITS:
            bare[at], units[at] = match[1], _UNITS[match[2].lower()]
    # The numbers are read together, so that one decimal mark holds for the column.
    stripped = replace(table, columns=table.columns | {column: coded_column(cells.codes, bare)})
    filled = cells.codes >= 0
    by_rows = by_row(stripped, column, number_values(stripped, column, spelling))
    numbers[cells.codes[filled]] = by_rows[filled]
    hours = duration_values(table, column)
    is_duration = np.isnan(numbers) & ~np.isnan(hours)
    numbers[is_duration], units[is_duration] = hours[is_duration], "hours"
    unread = np.isnan(numbers) & ~np.array([is_no_date(text) for text in texts])
    problem = "{} is not an age. Write a number, or one with a unit such as `3 years`."
    table.refuse(by_row(table, column, unread * 1.0) == 1, column, problem)
    return numbers, units
