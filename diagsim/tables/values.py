"""A column as numbers or as times, whether its cells have a type or are spelled out."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from diagsim.common.arrays import Bools, Floats
from diagsim.common.errors import InputError, quote, unknown
from diagsim.common.options import option
from diagsim.tables.date_columns import ORDERS, read_dates, without_placeholders
from diagsim.tables.dates import midnight_of, moment_of
from diagsim.tables.durations import duration_hours, is_time_of_day
from diagsim.tables.marks import is_not_known
from diagsim.tables.table import Table
from diagsim.tables.zones import in_utc

DATE_SPELLINGS = (*ORDERS, "serial", "hours")
_POINT = re.compile(r"[+-]?(([1-9]\d{0,2}([, ']\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"[\d. ]+,(\d{1,2}|\d{4,})")
_SWAP_MARKS = str.maketrans(",.", ".,")
_NO_GROUPING = str.maketrans("", "", ", '")
_PLAIN_SIGNS = str.maketrans("\u2212\u2019", "-'")
_CALENDAR_NAME = re.compile("(?i)date|year|month")
_MOST_STRAY_TEXTS = 0.01
_SPREADSHEET_DAY_OF_1970 = 25_569
_JULIAN_DAY_OF_1970 = 2_440_587.5
_NUMBERS_FOR_NO_DATE = (0, -1, 9999, 999_912, 999_999, 2_958_465, 99_991_231, 99_999_999)


@dataclass(frozen=True)
class Spelling:
    """Settles what a file leaves ambiguous."""

    dates: str | None = None  # One of DATE_SPELLINGS.
    decimal: Literal["point", "comma"] | None = None

    def __post_init__(self) -> None:
        if self.dates not in (None, *DATE_SPELLINGS):
            raise InputError(f"{option('dates')}: {unknown('value', self.dates, DATE_SPELLINGS)}")
        if self.decimal not in (None, "point", "comma"):
            raise InputError(
                f"{option('decimal')} must be point or comma, not {quote(self.decimal)}."
            )


def by_row(table: Table, column: str, by_value: Floats) -> Floats:
    """Spread a number for each distinct cell over the rows. An empty cell gets NaN."""
    return np.asarray(np.append(by_value, np.nan)[table.columns[column].codes])


def number_values(table: Table, column: str, spelling: Spelling) -> Floats:
    """The number in each distinct cell, or NaN. Only text is subject to a decimal mark."""
    values = table.columns[column].categories
    numbers = np.full(len(values), np.nan)
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(float)
    elif values.dtype == object:
        cells = values.tolist()
        texts = [cell if isinstance(cell, str) else "" for cell in cells]
        numbers = _spelled_numbers(table, column, texts, spelling)
        for at in np.flatnonzero(np.isnan(numbers)):
            numbers[at] = cells[at] if isinstance(cells[at], int | float) else np.nan
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _spelled_numbers(table: Table, column: str, texts: list[str], spelling: Spelling) -> Floats:
    """Read by the decimal mark that fits the most texts."""
    texts = [
        text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_SIGNS)
        for text in texts
    ]
    scale = np.ones(len(texts))
    # A spreadsheet saves money and percentages as it shows them. Two currencies cannot be compared.
    if len(symbols := set("$€£¥₹%").intersection("".join(texts))) == 1:
        symbol = symbols.pop()
        scale[["%" in text for text in texts]] = 100
        texts = [text.replace(symbol, "", 1).strip() for text in texts]
    point = _with_point(texts) / scale
    is_plain = not np.isnan(point).any() and not any(map(_GROUPED.fullmatch, texts))
    if spelling.decimal == "point" or (is_plain and not spelling.decimal):
        return point
    comma = _with_point([text.translate(_SWAP_MARKS) for text in texts]) / scale
    lead = int(np.isnan(point).sum() - np.isnan(comma).sum())
    if spelling.decimal == "comma" or lead > 0:
        return comma
    # A point groups digits only in files from where the comma is the decimal mark.
    has_comma = any("," in text for text in texts)
    if lead == 0 and table.separator != "," and (has_comma or _has_decimal_commas(table)):
        remedy = f"Give {option('decimal', 'point')} or {option('decimal', 'comma')}."
        table.refuse(
            by_row(table, column, np.abs(point - comma)) > 0,
            column,
            "{} could be thousands or a decimal. "
            + (remedy if table.has_options else "Write it like 1234, or like 1.2340."),
        )
    return point


def _has_decimal_commas(table: Table) -> bool:
    samples = (str(cell) for cells in table.columns.values() for cell in cells.categories[:20])
    return table.separator == ";" or any(map(_DECIMAL_COMMA.fullmatch, samples))


def _with_point(texts: Sequence[str]) -> Floats:
    numbers = (float(t.translate(_NO_GROUPING)) if _POINT.fullmatch(t) else np.nan for t in texts)
    return np.fromiter(numbers, float, len(texts))


def duration_values(table: Table, column: str) -> Floats:
    """The hours in each distinct cell that is a duration or a time of day, and else NaN."""
    values = table.columns[column].categories
    if values.dtype.kind == "m":
        return np.asarray(values.to_numpy() / np.timedelta64(1, "h"))
    if values.dtype != object:
        return np.full(len(values), np.nan)
    return np.fromiter(map(duration_hours, values.tolist()), float, len(values))


def quantity_values(table: Table, column: str, spelling: Spelling) -> Floats:
    """The number in each distinct cell, where a duration counts as its hours. Else NaN."""
    numbers = number_values(table, column, spelling)
    return np.fmax(numbers, duration_values(table, column)) if np.isnan(numbers).any() else numbers


def amounts(table: Table, column: str, spelling: Spelling) -> Floats:
    """A column in which every row must hold a number of 0 or more, or a duration."""
    numbers = by_row(table, column, quantity_values(table, column, spelling))
    table.refuse(np.isnan(numbers), column, "{} is not a number. Write one, or delete the row.")
    table.refuse(numbers < 0, column, "{} is negative. Write a number of 0 or more.")
    return numbers


def known_quantities(table: Table, column: str, spelling: Spelling) -> tuple[Floats, Bools]:
    """Each row's number or NaN, and which rows have other text, as a few in any long export do."""
    numbers = by_row(table, column, quantity_values(table, column, spelling))
    is_text = np.isnan(numbers) & ~table.matching(column, is_not_known)
    if is_text.sum() > _MOST_STRAY_TEXTS * len(table):
        table.refuse(is_text, column, "{} is not a number. Write one, or leave the cell empty.")
    return numbers, is_text


def dates_in_hours(texts: Sequence[str]) -> Floats:
    """Read dates that leave nothing open, as hours since 1970 (UTC). Anything else is NaN."""
    moments = [
        None if not moment or moment.day.is_year_short or moment.day.may_swap else moment
        for moment in map(moment_of, texts)
    ]
    local = [midnight_of(moment.day) + moment.clock if moment else np.nan for moment in moments]
    return in_utc(np.array(local), [moment.zone if moment else "" for moment in moments])


def times(
    table: Table,
    column: str,
    spelling: Spelling,
    *,
    on_calendar: bool = False,
    near: float | None = None,
) -> tuple[Floats, bool]:
    """Each row's time in hours, and whether the times are dates, which count from 1970 (UTC).

    A cell that is empty, or that means "never" or "unknown", is NaN. A month or a year is its first
    instant. Two-digit years are settled against `near`, which is about the present, in hours.
    Plain numbers are hours, unless the column's name, their form or `on_calendar` marks them as
    dates: years, a spreadsheet's day numbers, 20240131, or seconds since 1970.
    """
    is_named_so = bool(_CALENDAR_NAME.search(column)) or spelling.dates == "serial"
    on_calendar = (on_calendar or is_named_so) and spelling.dates != "hours"
    hours, absent = read_dates(table, column, spelling.dates, near)
    unread, has_dates = np.isnan(hours) & ~absent, not np.isnan(hours).all()
    dated = has_dates or on_calendar
    if unread.any():
        numbers = number_values(table, column, spelling)
        # A stray date among hours is the cell to report, and else a stray number among dates.
        if not on_calendar and np.sum(numbers < 1700) > np.sum(~np.isnan(hours)):
            has_dates = False
        calendar = None
        if spelling.dates != "hours":
            calendar = _numbers_as_dates(numbers, column, on_calendar or has_dates, has_dates)
        if calendar is not None and (has_dates or not np.isnan(numbers).all()):
            hours, absent, dated = np.fmax(hours, calendar[0]), absent | calendar[1], True
        elif not has_dates:
            if is_named_so and on_calendar:
                problem = (
                    "{} is not a date. Write it like 2024-01-31, "
                    f"or give {option('dates', 'hours')}."
                )
                table.refuse(~np.isnan(by_row(table, column, numbers)), column, problem)
            hours, dated = _elapsed(table, column, numbers, spelling), False
            absent &= np.isnan(hours)
    table.refuse(
        np.append(np.isnan(hours) & ~absent, False)[table.columns[column].codes],
        column,
        "{} is not a date or a number of hours. Write it like 2024-01-31.",
    )
    return by_row(table, column, hours), dated


def _numbers_as_dates(
    numbers: Floats, column: str, on_calendar: bool, among_dates: bool
) -> tuple[Floats, Bools] | None:
    """The dates that plain numbers stand for, and which mean "no date". None if they are hours."""
    absent = np.isin(numbers, _NUMBERS_FOR_NO_DATE)
    numbers = np.where(absent, np.nan, numbers)
    if np.isnan(numbers).all():
        return (numbers, absent) if on_calendar else None
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    digits = len(f"{high:.0f}")
    is_written_out = 1700 <= low / 10 ** (digits - 4) <= high / 10 ** (digits - 4) < 2200
    hours = None
    if is_written_out and (digits in (8, 12, 14) or (on_calendar and digits in (4, 6))):
        hours = _written_out(numbers, digits)
    if hours is None or (digits == 12 and np.isnan(hours).sum() > np.isnan(numbers).sum()):
        if low >= 1e8 or (on_calendar and high >= 1e8):
            # Seconds, milliseconds, microseconds or nanoseconds since 1970.
            hours = numbers / 3600 / 1000 ** int(np.searchsorted([1e11, 1e14, 1e17], high))
        elif on_calendar and 2_300_000 < low <= high < 2_600_000:
            hours = (numbers - _JULIAN_DAY_OF_1970) * 24
        elif on_calendar and high < 110_000 and (among_dates or high > 2200):
            hours = (numbers - _SPREADSHEET_DAY_OF_1970) * 24
            is_year = (numbers >= 1700) & (numbers < 2200)
            if among_dates or 2 * is_year.sum() > np.count_nonzero(~np.isnan(numbers)):
                # Here a small number is a slip, and not a day in the first years of 1900.
                hours[numbers < 10_000] = np.nan
                hours[is_year] = _written_out(numbers[is_year], 4)
        else:
            return None
    if digits == 4 and is_written_out:
        return hours, absent  # The year 1970 is as real as any other.
    hours, placeholders = without_placeholders(hours, column)
    return hours, absent | placeholders


def _written_out(numbers: Floats, digits: int) -> Floats:
    """Read 2024, 202401, 20240131 or 20240131101500. A year may have a fraction."""
    texts = [f"{number:.0f}" for number in np.floor(numbers)]
    hours = dates_in_hours([f"{text}01" for text in texts] if digits == 6 else texts)
    return hours + numbers % 1 * (8760 if digits == 4 else 24)


def _elapsed(table: Table, column: str, numbers: Floats, spelling: Spelling) -> Floats:
    """Hours from some start, given as numbers or as durations."""
    filled = table.columns[column].codes >= 0
    if np.isnan(numbers).all():
        hours = duration_values(table, column)
        cells = table.columns[column].categories[~np.isnan(hours)]
        if spelling.dates != "hours" and len(cells) and all(map(is_time_of_day, cells)):
            table.refuse(
                filled,
                column,
                "{} is a time of day with no date. "
                f"Name the column of dates with {option('time')}, or give "
                f"{option('dates', 'hours')} if these are hours since a start.",
            )
        return hours
    # Hours counted from 0 rarely all fall where a spreadsheet's recent days do.
    is_doubtful = 30_000 < np.nanmin(numbers) <= np.nanmax(numbers) < 55_000
    if is_doubtful and spelling.dates != "hours" and not table.find("run"):
        table.refuse(
            filled,
            column,
            "{} could be hours or a spreadsheet's date. "
            f"Give {option('dates', 'hours')} or {option('dates', 'serial')}.",
        )
    return np.fmax(numbers, duration_values(table, column)) if np.isnan(numbers).any() else numbers


def holds_dates(table: Table, column: str, spelling: Spelling) -> bool:
    """Whether most of the column's values are dates, even if day and month are still unclear.

    Plain numbers count only under a name such as "date".
    """
    (one_way, absent), (other_way, _) = (
        read_dates(table, column, order) for order in ("day-first", "month-first")
    )
    hours = np.fmax(one_way, other_way)
    if re.search(r"(?i)(\b|_|(?-i:(?=D)))(date|timestamp)", column) and spelling.dates != "hours":
        numbers = number_values(table, column, Spelling(decimal=spelling.decimal or "point"))
        if calendar := _numbers_as_dates(numbers, column, True, among_dates=True):
            hours, absent = np.fmax(hours, calendar[0]), absent | calendar[1]
    return bool(2 * np.count_nonzero(~np.isnan(hours)) > np.count_nonzero(~absent))


def as_date(hours: float) -> str:
    """The day of a moment in hours since 1970, such as 2024-01-31."""
    return str(np.datetime64(round(hours * 3600), "s").astype("datetime64[D]"))
