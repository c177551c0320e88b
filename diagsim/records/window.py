"""The window of observation: the time in which every fault would have been logged."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.records.resolution import CALENDAR_YEAR, DAY, INSTANTS, Resolution
from diagsim.tables.values import as_date

_LONGER = 3  # A silence must be so many times the longest gap nearby to end the window,
_CHANCE = 0.002  # and as unlikely as this for faults that come at random.
_NEARBY_GAPS, _NEARBY_HOURS = 30, 1.1 * CALENDAR_YEAR  # The year takes in any quiet season.
_FEW_DATES, _FEW_SHARE = 5, 0.02
# More than a few dates are isolated only if they are this much sparser than the rest. Logs often
# begin with scattered old entries, but a thin end may be a real fall in the rate.
_SPARSER_AT_START, _SPARSER_AT_END = 50, 200
_THIN_PERIOD = 20  # A total with this many times fewer rows than usual is a stray, and no total.


@dataclass(frozen=True)
class Window:
    """From `start` to `end`, in hours since 1970 if it is `dated`, and else in the log's hours."""

    start: float
    end: float
    resolution: Resolution = INSTANTS
    dated: bool = False
    opened_by_fault: bool = True  # Whether only its first row tells when it starts.

    @property
    def hours(self) -> float:
        return self.end - self.start

    def spell(self, time: float, *, closing: bool = False) -> str | float:
        """A time as its date, or as hours. The midnight `closing` a day belongs to that day."""
        if not self.dated:
            return float(time)
        return as_date(time - (closing and time > self.start) / 3600)


def observed_span(
    starts: Floats,
    ends: Floats,
    resolution: Resolution,
    clock: Callable[[Floats], Floats],
) -> tuple[float, float]:
    """The start and end of the rows' periods, without isolated rows at either end.

    The rows are in order. `clock` turns times into the exposure that has built up by then, so
    that a fleet with few units in service may be quiet for longer.
    """
    dates, first, rows = np.unique(starts, return_index=True, return_counts=True)
    closes = np.maximum.reduceat(ends, first)
    while True:
        ticks = clock(dates)
        late = _isolated(dates, ticks, _SPARSER_AT_END)
        early = 0 if late else _isolated(-dates[::-1], -ticks[::-1], _SPARSER_AT_START)
        if not (late or early) and resolution.length > DAY and len(dates) > 2:
            density = rows / np.maximum(clock(np.append(dates[0], closes))[1:] - ticks, 1e-9)
            late, early = _is_thin(density[::-1], rows[::-1]), _is_thin(density, rows)
        if not (late or early):
            return float(dates[0]), float(closes[-1])
        kept = slice(early, len(dates) - late)
        dates, closes, rows = dates[kept], closes[kept], rows[kept]


def is_long_silence(silence: float, gaps: Floats) -> bool:
    """Whether a time without rows is too long to be one more gap like these."""
    ratio = silence / gaps.max() if gaps.any() else 0.0
    if ratio < _LONGER:
        return False
    # The chance that one more exponential gap is so many times the longest of the others.
    log_chance = sum(-math.log1p(ratio / n) for n in range(1, min(len(gaps), 1000) + 1))
    return log_chance < math.log(_CHANCE)


def _isolated(dates: Floats, ticks: Floats, sparser: float) -> int:
    """How many of the last dates stand apart from the rest. `ticks` are the same by the clock."""
    count, gaps = len(dates), np.diff(ticks)
    most = min(max(_FEW_DATES, int(_FEW_SHARE * count)), (count - 1) // 2)
    if not most:
        return 0
    # A silence that is short beside the log, and under a month, makes no difference to a rate.
    long_enough = np.diff(dates[-most - 1 :]) > min(30 * DAY, (dates[-most - 1] - dates[most]) / 10)
    for apart in (most - np.flatnonzero(long_enough)).tolist():
        last = count - 1 - apart
        first = min(last - _NEARBY_GAPS, int(np.searchsorted(dates, dates[last] - _NEARBY_HOURS)))
        # Strays at the log's other end must not make this silence look usual.
        nearby = gaps[max(first, min(_FEW_DATES, last // 3)) : last]
        is_sparse = (ticks[-1] - ticks[last]) / apart > sparser * nearby.mean()
        if (apart <= _FEW_DATES or is_sparse) and is_long_silence(gaps[last], nearby):
            return int(apart)
    return 0


def _is_thin(density: Floats, rows: Ints) -> int:
    """1 if the first period has far fewer rows, for its exposure, than all of those after it."""
    return int(rows[0] <= _FEW_DATES and density[0] * _THIN_PERIOD <= density[1:13].min())
