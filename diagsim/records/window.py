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
_FEW_DATES = 5
_FEW_SHARE = 0.05
# More than a few dates are isolated only if they are this much sparser than the year beside them.
# A lesser fall is taken to be real.
_SPARSER = 30
_SHORTEST_GAP = 28 * DAY
ROWS_MISSED = 15  # A time with no rows was not logged, if so many were due in it.
_STEEPEST_WEAR = 8
_THIN_PERIOD = 20  # A total with this many times fewer rows than usual is a stray, and no total.


@dataclass(frozen=True)
class Window:
    """From `start` to `end`, in hours since 1970 if it is `dated`, and else in the log's hours."""

    start: float
    end: float
    resolution: Resolution = INSTANTS
    dated: bool = False
    opened_by_fault: bool = True  # Whether only its first row tells when it starts.
    end_is_stated: bool = False  # Whether the user gave its end.
    gaps: tuple[tuple[float, float], ...] = ()  # Times within it in which no log was kept.
    earliest: float = -math.inf  # The user has ruled out all before this.

    @property
    def hours(self) -> float:
        return self.end - self.start

    def observed(self, built_up: Callable[[Floats], Floats], times: Floats) -> Floats:
        """How much of something has built up by each time, leaving out the gaps."""
        return built_up(times) - sum(built_up(np.clip(times, *gap)) for gap in self.gaps)

    def spell(self, time: float, *, closing: bool = False) -> str | float:
        """A time as its date, or as hours. The midnight `closing` a day belongs to that day."""
        if not self.dated:
            return float(time)
        return as_date(time - (closing and time > self.start) / 3600)

    def named(self, time: float) -> str:
        """A time as words for a sentence."""
        return as_date(time) if self.dated else f"hour {time:,.0f}"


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
        late = _scattered(dates, ticks, rows) or _isolated(dates, ticks)
        mirrored = -dates[::-1], -ticks[::-1]
        early = 0 if late else _scattered(*mirrored, rows[::-1]) or _isolated(*mirrored)
        if not (late or early) and resolution.length > DAY and len(dates) > 2:
            density = rows / np.maximum(clock(np.append(dates[0], closes))[1:] - ticks, 1e-9)
            late, early = _is_thin(density[::-1], rows[::-1]), _is_thin(density, rows)
        if not (late or early):
            return float(dates[0]), float(closes[-1])
        kept = slice(early, len(dates) - late)
        dates, closes, rows = dates[kept], closes[kept], rows[kept]


def unlogged(
    starts: Floats, ends: Floats, resolution: Resolution
) -> tuple[tuple[float, float], ...]:
    """The times between these rows in which the log was not kept, or the plant stood still.

    Such a time has no rows, though it has many on both sides and in the same season of other years.
    """
    dates, first, rows = np.unique(starts, return_index=True, return_counts=True)
    # Faults of one date may have one cause, so they count once. Totals are independent.
    marks = starts if resolution.length > DAY else np.unique(starts // DAY) * DAY

    def is_busy(start: float, end: float) -> bool:
        seen = max(min(end, ends[-1]) - max(start, starts[0]), 0) / (end - start)
        found = np.diff(np.searchsorted(marks, [start - DAY, end - DAY]))[0]
        return bool(found >= ROWS_MISSED * seen)

    gaps = []
    for at in np.flatnonzero(dates[1:] - ends[first[:-1]] >= _SHORTEST_GAP).tolist():
        start, end = float(ends[first[at]]), float(dates[at + 1])
        hours = end - start
        years = math.ceil(hours / CALENDAR_YEAR - 0.01) * CALENDAR_YEAR
        has_other_year = start - years >= starts[0] - DAY or end + years <= ends[-1] + DAY
        # Rows that are entered late, all on the day after a silence, belong to it.
        catches_up = resolution.length <= DAY and rows[at + 1] > ROWS_MISSED / 2 + 3 * rows.mean()
        shifts = -hours, hours, -years, years
        if has_other_year and not catches_up and all(is_busy(start + s, end + s) for s in shifts):
            gaps.append((start, end))
    return tuple(gaps)


def is_long_silence(silence: float, gaps: Floats) -> bool:
    """Whether a time without rows is too long to be one more gap like these."""
    ratio = silence / gaps.max() if gaps.any() else 0.0
    return bool(ratio >= _LONGER and chance_of_silence(ratio, len(gaps)) < _CHANCE)


def chance_of_silence(ratio: float, gaps: int) -> float:
    """The chance that one more exponential gap is so many times the longest of so many others."""
    return math.exp(sum(-math.log1p(ratio / n) for n in range(1, min(gaps, 1000) + 1)))


def builds_up(ticks: Floats) -> bool:
    """Whether a log's first dates thicken as those of new units that wear out do.

    `ticks` is the exposure up to each. The measure is the shape of a power law through them, which
    is far steeper than any wear-out where a log begins abruptly.
    """
    first = ticks[:_NEARBY_GAPS]
    if len(first) < 2 or first[0] <= 0:
        return True
    return bool(len(first) - 1 < _STEEPEST_WEAR * np.log(first[-1] / first).sum())


def _isolated(dates: Floats, ticks: Floats) -> int:
    """How many of the last dates stand apart from the rest. `ticks` are the same by the clock."""
    count, gaps = len(dates), np.diff(ticks)
    most = min(_FEW_DATES, (count - 1) // 2)
    if not most:
        return 0
    # A silence that is short beside the log, and under a month, makes no difference to a rate.
    long_enough = np.diff(dates[-most - 1 :]) > min(30 * DAY, (dates[-most - 1] - dates[most]) / 10)
    for apart in (most - np.flatnonzero(long_enough)).tolist():
        last = count - 1 - apart
        first = min(last - _NEARBY_GAPS, int(np.searchsorted(dates, dates[last] - _NEARBY_HOURS)))
        # Strays at the log's other end must not make this silence look usual.
        nearby = gaps[max(first, min(_FEW_DATES, last // 3)) : last]
        if is_long_silence(gaps[last], nearby):
            return int(apart)
    return 0


def _scattered(dates: Floats, ticks: Floats, rows: Ints) -> int:
    """How many of the last dates make a long, sparse tail, as planned or mistyped jobs do."""
    before = np.append(0, np.cumsum(rows))
    after = before[-1] - before[1:]
    last = np.flatnonzero((after > 0) & (after <= _FEW_SHARE * before[-1]))
    if not len(last):
        return 0

    def in_year_before(time: float) -> int:
        return int(np.searchsorted(dates, time - CALENDAR_YEAR))

    def pace_up_to(at: int) -> float:
        first = in_year_before(dates[at])
        return float((before[at] - before[first]) / max(ticks[at] - ticks[first], 1e-9))

    # The tail starts where a fall in the rate is likeliest.
    due, found = pace_up_to(last[0]) * (ticks[-1] - ticks[last]), after[last]
    at = int(last[np.argmax(due - found * (1 + np.log(np.maximum(due, found) / found)))])
    missed = pace_up_to(at) * (ticks[-1] - ticks[at])
    # A quiet season was as quiet a year before.
    then = before[in_year_before(dates[-1])] - before[in_year_before(dates[at])]
    is_season = dates[-1] - dates[at] < CALENDAR_YEAR and then < missed / 3
    is_tail = _FEW_DATES < after[at] < missed / _SPARSER and not is_season
    return len(dates) - 1 - at if is_tail else 0


def _is_thin(density: Floats, rows: Ints) -> int:
    """1 if the first period has far fewer rows, for its exposure, than all of those after it."""
    return int(rows[0] <= _FEW_DATES and density[0] * _THIN_PERIOD <= density[1:13].min())
