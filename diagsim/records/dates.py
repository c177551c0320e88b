"""The dates in records: which column holds a log's, and the limits that a user puts on them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, listing, quote
from diagsim.common.options import option
from diagsim.records.periods import YEAR_ALONE, period_named
from diagsim.records.reading import Reading
from diagsim.records.resolution import YEARS
from diagsim.tables.table import Table
from diagsim.tables.values import holds_dates, times

_ROWS_SAMPLED = 200


@dataclass(frozen=True)
class Limits:
    """`since` and `until` in hours, each None if it is not given."""

    since: float | None
    until: float | None

    @classmethod
    def of(cls, reading: Reading, *, dated: bool) -> Limits:
        """A day, a month or a year counts whole: `until` is its end."""
        since = until = None
        if reading.since is not None:
            since = period_named(option("since"), str(reading.since), dated=dated)[0]
        if reading.until is not None:
            until = period_named(option("until"), str(reading.until), dated=dated)[1]
        if since is not None and until is not None and since >= until:
            raise InputError(
                f"{option('since')} {reading.since} is not before "
                f"{option('until')} {reading.until}. Correct one."
            )
        return cls(since, until)


NO_LIMITS = Limits(None, None)


def holds_years(table: Table, column: str, dates: Floats) -> bool:
    """Whether a column of dates gives only their years. `dates` are its rows' values."""
    known = dates[~np.isnan(dates)]
    if not len(known) or (YEARS.start_of(known) != known).any():
        return False
    texts = table.keep(~np.isnan(dates)).values(column)
    return all(map(YEAR_ALONE.fullmatch, texts))


def time_column(table: Table, reading: Reading, taken: Collection[str | None]) -> tuple[str, str]:
    """The column of a log's times, or "" if there is none, and a note if that took a choice.

    It is the one given, the one with a usual name, or the only one with dates that is not `taken`.
    """
    named = reading.column(table, reading.time, "time", "date")
    # Beside a column of dates, `time` is the clock's or the job's.
    if named and (reading.time or not table.find("date") or named == table.find("date")):
        return named, ""
    sample = table.keep(np.arange(0, len(table), len(table) // _ROWS_SAMPLED + 1))
    dated = [
        name
        for name in table.columns
        if name not in taken and holds_dates(sample, name, reading.spelling)
    ]
    if named:
        date = str(table.find("date"))
        use_date = named not in dated and date in dated
        return (date, f"the times are those in {quote(date)}.") if use_date else (named, "")
    # Beside other details, a year may be the equipment's.
    is_tally = len(table.columns) == 2 or reading.column(table, reading.count, "count")
    if not dated and is_tally and (year := table.find("year")) and year not in taken:
        dated = [year]
    if len(dated) > 1:
        return "", (
            f"{listing(map(quote, dated))} all hold dates. For faults a year, name the one that "
            f"dates the faults with {option('time')}."
        )
    if not dated:
        return "", ""
    try:
        times(table, dated[0], reading.spelling)
    except InputError as problem:
        # The user did not ask for this column, and the shares can be learned without it.
        return "", f"no times are used, so there are no faults a year. {problem}"
    return dated[0], f"the times are those in {quote(dated[0])}, the only column of dates."
