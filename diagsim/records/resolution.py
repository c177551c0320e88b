"""How finely a log is dated, and so which period each of its rows covers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from diagsim.common.arrays import Bools, Floats

DAY = 24.0
CALENDAR_YEAR = 365.25 * DAY
_IN_MONTHS = {"year": 12, "half-year": 6, "quarter": 3, "two months": 2, "month": 1}
_IN_DAYS = {"four weeks": 28, "fortnight": 14, "week": 7}
_A_MONDAY = 4  # In days since 1970.
_EASTMOST = 10  # The earliest hour in UTC at which the next day begins anywhere.
_NOON = 12  # Programs stamp a plain date with this hour in UTC, so that no zone moves it.
_SLACK_DAYS = 4  # A total may be dated on the last working day of its month.
_MOST_ROWS = 0.9  # The share of rows that must keep to a pattern. The rest may be mistyped.
# How likely it may be that single faults keep to a pattern by chance. Totals are easier to believe.
_COINCIDENCE, _COINCIDENCE_OF_TOTALS = 0.001, 0.05


@dataclass(frozen=True)
class Resolution:
    """A calendar of equal periods, each some months or some hours long. Instants have no length."""

    name: str = "instant"
    months: int = 0
    hours: float = 0.0
    origin: float = 0.0  # Where some period starts, in months or hours since 1970.

    @property
    def length(self) -> float:
        """The hours in a period, on average."""
        return self.hours or self.months * CALENDAR_YEAR / 12

    def start_of(self, time: Any, later: Any = 0) -> Any:
        """The start of the period that holds each time, or of the one so many periods `later`."""
        if self.months:
            periods = (_month_of(time) - self.origin) // self.months + later
            return _start_of_month(self.origin + periods * self.months)
        if self.hours:
            return self.origin + ((time - self.origin) // self.hours + later) * self.hours
        return time

    def end_of(self, time: Any) -> Any:
        """The end of the period that holds each time."""
        return self.start_of(time, later=1)


INSTANTS, DAYS, YEARS = Resolution(), Resolution("day", hours=DAY), Resolution("year", months=12)


@dataclass(frozen=True)
class _Pattern:
    """A resolution that a log's distinct days might keep to."""

    resolution: Resolution
    fits: Bools  # Which of the days do.
    starts: Floats  # For those, the start of the period that they stand for.
    chance: float  # That so many days would fit, if they were drawn at random.
    dated_at_end: bool


def periods_of(dates: Floats, *, counted: bool) -> tuple[Resolution, Floats, Floats]:
    """The resolution of these dates, and the start and the end of the period of each.

    It is the longest period to which the dates keep beyond coincidence. A total that is dated in
    the first half of a month, or on a Monday, opens its period, and any other closes it. A last
    total may close early, as the year to date does. `counted` says that the rows have counts.
    """
    clock_times, uses = np.unique(dates % DAY, return_counts=True)
    usual = clock_times[uses.argmax()]
    days = np.round((dates - usual) / DAY)
    # Summer time moves the hour at which a daily record is stamped.
    on_the_hour = np.abs(dates - usual - days * DAY) <= 1
    if on_the_hour.mean() < _MOST_ROWS or (usual and len(np.unique(days)) < 4 and not counted):
        return INSTANTS, dates, dates
    days, day_of_row, rows = np.unique(
        np.where(on_the_hour, days, dates // DAY), return_inverse=True, return_counts=True
    )
    like_totals = counted or np.median(rows) >= 3
    for pattern in (*_monthly_patterns(days), *_weekly_patterns(days)):
        fits, resolution = pattern.fits, pattern.resolution
        usually_fits = rows[fits].sum() >= _MOST_ROWS * rows.sum() and fits.mean() > 0.5
        if (
            len(np.unique(pattern.starts[fits])) > max(1, _MOST_ROWS * fits.sum())
            and (usually_fits or fits[:-1].all())
            and pattern.chance < (_COINCIDENCE_OF_TOTALS if like_totals else _COINCIDENCE)
        ):
            starts = np.where(fits, pattern.starts, resolution.start_of(days * DAY))
            ends = resolution.end_of(starts)
            if pattern.dated_at_end and not fits[-1] and starts[-1] > starts[-2]:
                ends[-1] = (days[-1] + 1) * DAY
            return resolution, starts[day_of_row], ends[day_of_row]
    starts = days[day_of_row] * DAY
    return DAYS, starts, starts + DAY


def periods_by_local_clock(
    dates: Floats, local: Floats | None, *, counted: bool
) -> tuple[Resolution, Floats, Floats]:
    """`periods_of` for totals, whose periods turn at local midnight, and not at that of UTC.

    `local` is what the clocks of the rows' own zones showed, if the rows name any. Rows that are in
    UTC, or that move by an hour with summer time, may stand for a midnight further east.
    """
    shown = dates if local is None else local
    clock_times = np.unique(np.round(shown % DAY, 6))
    is_utc = np.array_equal(local, dates) if local is not None else _are_an_hour_apart(clock_times)
    is_midnight = (clock_times % 0.25 == 0) & ((clock_times == 0) | (clock_times >= _EASTMOST))
    if is_utc and is_midnight.all() and clock_times.tolist() != [_NOON]:
        midnights = np.ceil(shown / DAY) * DAY
        found = periods_of(midnights, counted=counted)
        if found[0].length > DAY and (found[1] == midnights).mean() >= _MOST_ROWS:
            return found
    return periods_of(shown, counted=counted)


def _are_an_hour_apart(clock_times: Floats) -> bool:
    return len(clock_times) == 2 and clock_times[1] - clock_times[0] in (1, DAY - 1)


def _monthly_patterns(days: Floats) -> Iterator[_Pattern]:
    def nearest_turn(days: Floats) -> tuple[Floats, Floats]:
        """The month whose first day is nearest, and the days since that one."""
        month = _month_of(days * DAY)
        month += days - _start_of_month(month) / DAY >= 15
        return month, days - _start_of_month(month) / DAY

    offset = int(np.quantile(nearest_turn(days)[1], 0.5, method="lower"))
    turn, slip = nearest_turn(days - offset)
    for name, months in _IN_MONTHS.items():
        origin = _commonest(turn % months)
        fits = (np.abs(slip) <= _SLACK_DAYS) & (turn % months == origin)
        each = (2 * np.abs(slip[fits]).max(initial=0) + 1) / (30 * months)
        # The first day sets the pattern, and is itself a sign only if it starts or ends a month.
        chance = each ** (fits.sum() - 1) * (1 / 15 if offset in (0, -1) else 1)
        starts = _start_of_month(turn - months * (offset < 0))
        yield _Pattern(Resolution(name, months, origin=origin), fits, starts, chance, offset < 0)


def _weekly_patterns(days: Floats) -> Iterator[_Pattern]:
    for name, length in _IN_DAYS.items():
        usual = _commonest(days % length)
        fits, dated_at_end = days % length == usual, usual % 7 != _A_MONDAY
        resolution = Resolution(name, hours=length * DAY, origin=(usual + dated_at_end) * DAY)
        chance = (1 / length) ** (fits.sum() - 1)
        yield _Pattern(resolution, fits, resolution.start_of(days * DAY), chance, dated_at_end)


def _commonest(whole_numbers: Floats) -> int:
    return int(np.bincount(whole_numbers.astype(int)).argmax())


def _month_of(hours: Any) -> Any:
    """In months since 1970."""
    return np.floor(hours).astype(np.int64).astype("M8[h]").astype("M8[M]").astype(float)


def _start_of_month(months: Any) -> Any:
    """In hours since 1970."""
    return np.asarray(months).astype(np.int64).astype("M8[M]").astype("M8[h]").astype(float)
