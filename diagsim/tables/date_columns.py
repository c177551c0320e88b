"""What a whole column says of its dates: the order of day and month, the century, and "never"."""

import re
from array import array
from collections.abc import Collection, Sequence
from datetime import datetime, time
from itertools import pairwise

import numpy as np
import pandas as pd

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.options import option
from diagsim.tables.cells import Cell, spelled
from diagsim.tables.dates import DAY_LENGTH, EPOCH, HOUR, Day, is_in_halves, midnight_of, moment_of
from diagsim.tables.marks import is_no_date
from diagsim.tables.table import Table
from diagsim.tables.zones import in_utc

ORDERS = ("day-first", "month-first", "year-first")
_YEAR = 8766.0
# Stands in for the present where nothing else dates a column, as the wall clock may not.
_USUAL_YEAR = 2030
_ENDING = re.compile(
    r"(?i)retire|decomm|dispos|remov|scrap|abandon|expir|until|out.?of|(\b|_)(due|end|eol|to)(\b|_)"
)
_REAL = midnight_of(Day(1754, 1, 1)), midnight_of(Day(2200, 1, 1))
# The zeros and limits of spreadsheets and databases, and what people type for "for ever".
_NEVER_REAL = [(1899, 12, 29), (1899, 12, 30), (1899, 12, 31), (2079, 6, 6), (2099, 12, 31)]
_SELDOM_REAL = [
    (1800, 1, 1),
    (1900, 1, 1),
    (1901, 1, 1),
    (1904, 1, 1),
    (1969, 12, 31),
    (1970, 1, 1),
]
_SHORT_NEVER = [(1999, 12, 30), (1999, 12, 31)]  # 1899 and 9999, with two digits.


def read_dates(
    table: Table, column: str, order: str | None, near: float | None = None
) -> tuple[Floats, Bools]:
    """Each distinct cell in hours since 1970 (UTC) or NaN, and whether it means "no date".

    `order` counts if it is one of ORDERS. `near` is about the present, in hours.
    """
    values = table.columns[column].categories
    if values.dtype.kind == "M":
        moments = values.to_numpy().astype("datetime64[us]")
        return without_placeholders(moments.view(np.int64) / 3.6e9, column)
    if values.dtype != object:
        return np.full(len(values), np.nan), np.zeros(len(values), bool)
    cells = values.tolist()
    days, day_of, clocks, zones = _taken_apart(cells)
    if any(day.may_swap for day in days):
        order = order if order in ORDERS else _order_of(table, column, days, day_of)
        days = [_in_order(day, order) for day in days]
    short = {day.year for day in days if day.is_year_short and day.month and day.day}
    years = _whole_years(short, near, may_be_plans=bool(_ENDING.search(column)))
    days = [d._replace(year=years.get(d.year, 0)) if d.is_year_short else d for d in days]
    local = np.array([*map(midnight_of, days), np.nan])[day_of] + clocks
    hours, absent = without_placeholders(local, column, has_short_years=bool(short))
    absent |= np.array([*map(_is_filler, days), False])[day_of]
    for at in np.flatnonzero(day_of < 0):
        # A spreadsheet shows the date 0 as midnight.
        absent[at] = cells[at] == time() or is_no_date(spelled(cells[at]))
    return in_utc(hours, zones), absent


def local_times(table: Table, column: str, hours: Floats) -> Floats | None:
    """The rows' times, given in UTC, by the clocks of their own zones. None if they have none."""
    if zone := table.zones.get(column):
        moments = pd.DatetimeIndex(np.round(hours * 3600).astype("M8[s]"), tz="UTC")
        shown = moments.tz_convert(zone).tz_localize(None).to_numpy()
        return np.asarray((shown - np.datetime64(0, "s")) / np.timedelta64(1, "h"))
    cells = table.columns[column]
    zones = _taken_apart(cells.categories.tolist())[3]
    if not any(zones):
        return None
    utc = np.full(len(zones) + 1, np.nan)
    utc[cells.codes] = hours
    local = utc[:-1]
    for _ in range(2):  # The second round mends a time close to a change of the clocks.
        local = utc[:-1] + (local - in_utc(local, zones))
    return np.asarray(np.append(local, np.nan)[cells.codes])


def _taken_apart(cells: Sequence[Cell]) -> tuple[list[Day], Ints, Floats, list[str]]:
    """The distinct days, and for each cell its position among them or -1, its clock and zone."""
    days: dict[Day, int] = {}
    day_of, clocks = array("q", [-1]) * len(cells), array("d", [0]) * len(cells)
    zones = [""] * len(cells)
    # A million times share a few thousand days, and at most 86,400 seconds of the day.
    known_days: dict[str, int] = {}
    known_clocks: dict[str, tuple[float, str]] = {}
    for at, cell in enumerate(cells):
        if isinstance(cell, str):
            first, rest = cell[:DAY_LENGTH], cell[DAY_LENGTH:]
            if first in known_days and rest in known_clocks:
                day_of[at], (clocks[at], zones[at]) = known_days[first], known_clocks[rest]
            elif not cell.isdigit() and (moment := moment_of(cell)):
                day, clocks[at], zones[at] = moment
                day_of[at] = days.setdefault(day, len(days))
                if is_in_halves(cell):
                    known_days[first], known_clocks[rest] = day_of[at], moment[1:]
        elif isinstance(cell, datetime):
            day_of[at] = days.setdefault(Day(cell.year, cell.month, cell.day), len(days))
            clocks[at] = (cell - cell.replace(hour=0, minute=0, second=0, microsecond=0)) / HOUR
    return list(days), np.asarray(day_of), np.asarray(clocks), zones


def _is_filler(day: Day) -> bool:
    """Whether it is such as 0000-00-00, 99/99/9999, or the 1900-01-00 of a spreadsheet."""
    return day[1:3] in ((0, 0), (99, 99)) or (day.year == 1900 and 0 in day[1:3])


def _order_of(table: Table, column: str, days: Sequence[Day], day_of: Ints) -> str:
    """The order that the column's dates show, or an error if they leave it open."""

    def refuse(unclear: Bools, problem: str, other_order: str) -> None:
        remedy = f"Give {option('dates', 'day-first')} or {option('dates', other_order)}."
        table.refuse(
            np.append(np.append(unclear, False)[day_of], False)[table.columns[column].codes],
            column,
            f"{problem} cannot be told apart in {{}}. "
            + (remedy if table.has_options else "Write it like 2024-01-31."),
        )

    telling = np.array([day.may_swap and not _is_filler(day) for day in days])
    last, first, second = np.array([day[:3] for day in days]).T * telling
    # In 24-01-31 the first numbers keep close together, and the last run through a month.
    could_be_days = len(set(last[telling])) > 4 and last.max() <= 31 and second.max() <= 12
    if could_be_days and first.max() > 1 and 2 * np.ptp(first[telling]) < np.ptp(last[telling]):
        refuse(telling, "day and year", "year-first")
    if (first > 12).any() == (second > 12).any():
        refuse(first != second, "day and month", "month-first")
    return "day-first" if (first > 12).any() else "month-first"


def _in_order(day: Day, order: str) -> Day:
    if not day.may_swap or order == "month-first":
        return day
    if order == "year-first" and day.is_year_short:
        return day._replace(year=day.month, month=day.day, day=day.year)
    return day._replace(month=day.day, day=day.month)


def _whole_years(short: Collection[int], near: float | None, may_be_plans: bool) -> dict[int, int]:
    """The year that each two-digit year stands for.

    It lies in the hundred years up to just after the present. It may lie a little further ahead,
    or much further if the dates may be plans, where a wide gap parts it from the oldest years.
    """
    present = _USUAL_YEAR if near is None else EPOCH.year + int(near // _YEAR)
    ahead = sorted({0, 100, *((year - present) % 100 for year in short)})
    latest, longest_step = 2, 30 if may_be_plans else 5
    for reached, following in pairwise(ahead):
        if following - reached > longest_step or following > 40:
            latest = max(latest, reached) if following - reached >= 20 else latest
            break
    return {year: present + latest - (present + latest - year) % 100 for year in short}


def without_placeholders(
    hours: Floats, column: str, *, has_short_years: bool = False
) -> tuple[Floats, Bools]:
    """Put NaN for the dates that stand for "never" or "unknown", and say which those were.

    Some, such as 1970-01-01, can be real. They are taken as real among other dates of their time.
    """
    days = np.floor(hours / 24) * 24
    absent = (hours < _REAL[0]) | (hours >= _REAL[1]) | np.isin(days, _midnights(_NEVER_REAL))
    is_ending = bool(_ENDING.search(column))
    doubtful = _midnights(_SELDOM_REAL + (_SHORT_NEVER if is_ending and has_short_years else []))
    is_doubtful = np.isin(days, doubtful)
    others = hours[~(absent | is_doubtful | np.isnan(hours))]
    for day in np.unique(days[is_doubtful]):
        is_alone = not (np.abs(others - day) < 15 * _YEAR).any()
        if is_alone or (is_ending and not (others < day).any()):
            absent |= days == day
    return np.where(absent, np.nan, hours), absent


def _midnights(days: Sequence[tuple[int, int, int]]) -> list[float]:
    return [midnight_of(Day(*day)) for day in days]
