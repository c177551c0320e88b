"""Durations and times of day, from the ways that clocks, spreadsheets and databases spell them."""

import math
import re
from datetime import time, timedelta

from diagsim.tables.cells import Cell, spelled
from diagsim.tables.dates import HOUR, clock_hours

_TIME_OF_DAY = re.compile(r"(?i)\d\d?(:\d\d){0,2} ?[ap]\.?m\.?|\d\d?(:\d\d){1,2}([.,]\d+)?")
_AMOUNT = r"(\d+(?:\.\d+)?)"
# Days, hours, minutes and seconds.
_DURATIONS = (
    re.compile(rf"(?:\+?(\d+)(?: days?,? | |\.(?=\d\d:\d\d:)))?(\d+):([0-5]\d)(?::{_AMOUNT})?"),
    re.compile(rf"P(?=.*\d)(?:{_AMOUNT}D)?(?:T(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"),
    re.compile(r"(\d+) days?"),
)


def duration_hours(cell: Cell) -> float:
    """The hours in such as 50:30, "2 days 02:30:00" or P2DT2H30M, or since midnight. Else NaN."""
    if isinstance(cell, timedelta):
        return cell / HOUR
    if isinstance(cell, time):
        return cell.hour + cell.minute / 60 + (cell.second + cell.microsecond / 1e6) / 3600
    if not isinstance(cell, str):
        return math.nan
    for spelling in _DURATIONS:
        if match := spelling.fullmatch(cell):
            amounts = zip(match.groups(), (86_400, 3600, 60, 1), strict=False)
            return sum(float(amount or 0) * seconds for amount, seconds in amounts) / 3600
    return clock_hours(cell) if _TIME_OF_DAY.fullmatch(cell) else math.nan


def is_time_of_day(cell: Cell) -> bool:
    """Whether a clock could show it. A typed duration is none, however short."""
    is_written_so = isinstance(cell, str) and _TIME_OF_DAY.fullmatch(cell)
    return isinstance(cell, time) or bool(is_written_so and duration_hours(cell) <= 24)


def as_clock(hours: float) -> str:
    """Such as 07:45 or 50:30:10."""
    return spelled(timedelta(seconds=round(hours * 3600)))
