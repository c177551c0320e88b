"""Numbers and dates, from the ways that people spell them."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, quote, unknown
from diagsim.tables.table import Table

DATE_SPELLINGS = ("day-first", "month-first", "serial", "hours")
_POINT = re.compile(r"[+-]?(([1-9]\d{0,2}([, ']\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"[\d. ]+,(\d{1,2}|\d{4,})")
_SWAP_MARKS = str.maketrans(",.", ".,")
_NO_GROUPING = str.maketrans("", "", ", '")
_TWO_FIRST = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d{1,2})[./-](\d{1,2})(.*)")
_MONTH_NAME = re.compile(
    r"(?i)(?=.*\b(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)).*\d+\D+\d{2}"
)
_SPREADSHEET_DAY_OF_1970 = 25_569


@dataclass(frozen=True)
class Spelling:
    """Settles what a file leaves ambiguous."""

    dates: str | None = None  # One of DATE_SPELLINGS.
    decimal: Literal["point", "comma"] | None = None

    def __post_init__(self) -> None:
        if self.dates not in (None, *DATE_SPELLINGS):
            raise InputError(f"--dates: {unknown('value', self.dates, DATE_SPELLINGS)}")
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"--decimal must be point or comma, not {quote(self.decimal)}.")


def by_row(table: Table, column: str, by_value: Floats) -> Floats:
    return np.asarray(np.append(by_value, np.nan)[table.columns[column].codes])


def number_values(table: Table, column: str, spelling: Spelling) -> Floats:
    """The number that each distinct text spells, or NaN."""
    texts = [unicodedata.normalize("NFKC", text) for text in table.values(column)]
    point = _with_point(texts)
    is_plain = not np.isnan(point).any() and not any(map(_GROUPED.fullmatch, texts))
    if spelling.decimal == "point" or (is_plain and not spelling.decimal):
        return point
    comma = _with_point([text.translate(_SWAP_MARKS) for text in texts])
    lead = int(np.isnan(point).sum() - np.isnan(comma).sum())
    if spelling.decimal == "comma" or lead > 0:
        return comma
    # A point groups digits only in files from where the comma is the decimal mark.
    has_comma = any("," in text for text in texts)
    if lead == 0 and table.separator != "," and (has_comma or _has_decimal_commas(table)):
        table.refuse(
            by_row(table, column, np.abs(point - comma)) > 0,
            column,
            "{} could be thousands or a decimal. Give --decimal point or --decimal comma.",
        )
    return point


def _has_decimal_commas(table: Table) -> bool:
    samples = (text for cells in table.columns.values() for text in cells.categories[:20])
    return table.separator == ";" or any(map(_DECIMAL_COMMA.fullmatch, samples))


def _with_point(texts: Sequence[str]) -> Floats:
    numbers = np.array(
        [float(t.translate(_NO_GROUPING)) if _POINT.fullmatch(t) else np.nan for t in texts]
    )
    return np.where(np.isfinite(numbers), numbers, np.nan)


def amounts(table: Table, column: str, spelling: Spelling) -> Floats:
    """A column in which every row must hold a number of 0 or more."""
    numbers = by_row(table, column, number_values(table, column, spelling))
    table.refuse(np.isnan(numbers), column, "{} is not a number. Write one, or delete the row.")
    table.refuse(numbers < 0, column, "{} is negative. Write a number of 0 or more.")
    return numbers


def date_values(table: Table, column: str, spelling: Spelling) -> Floats:
    """The date that each distinct text spells, in hours since 1970 (UTC), or NaN."""
    texts = table.values(column)
    matches = [_TWO_FIRST.fullmatch(text) for text in texts]
    day_first = any(matches) and _day_comes_first(table, column, matches, spelling)
    return dates_in_hours(
        [
            _year_first(match, day_first) if match else text
            for text, match in zip(texts, matches, strict=True)
        ]
    )


def _year_first(match: re.Match[str], day_first: bool) -> str:
    day, month = match.group(1, 3) if day_first else match.group(3, 1)
    century = "" if len(match[4]) == 4 else "20" if match[4] < "50" else "19"
    return f"{century}{match[4]}-{month}-{day}{match[5]}"


def _day_comes_first(
    table: Table, column: str, matches: Sequence[re.Match[str] | None], spelling: Spelling
) -> bool:
    if spelling.dates in ("day-first", "month-first"):
        return spelling.dates == "day-first"
    first, second = np.array([(int(m[1]), int(m[3])) if m else (0, 0) for m in matches]).T
    if (first > 12).any() == (second > 12).any():
        table.refuse(
            by_row(table, column, first != second) == 1,
            column,
            "day and month cannot be told apart in {}. "
            "Give --dates day-first or --dates month-first.",
        )
    return bool((first > 12).any())


def dates_in_hours(texts: Sequence[str]) -> Floats:
    """Read dates that start with the year or name the month. Anything else is NaN."""
    matches = map(_YEAR_FIRST.fullmatch, texts)
    iso = [f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}{m[4]}" if m else "" for m in matches]
    hours = _hours(iso, "ISO8601")
    # The general parser is slow, and makes a date of almost anything, so it gets only the rest.
    rest = [
        at
        for at in np.flatnonzero(np.isnan(hours)).tolist()
        if iso[at] or _MONTH_NAME.match(texts[at])
    ]
    rest = [at for at in rest if not iso[at] or iso[at][5:7] <= "12"]
    hours[rest] = _hours([iso[at] or texts[at] for at in rest], "mixed")
    return hours


def _hours(texts: list[str], layout: str) -> Floats:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        moments = pd.to_datetime(texts, format=layout, utc=True, errors="coerce")
    return np.array((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(hours=1), float)


def times(
    table: Table,
    column: str,
    spelling: Spelling,
    *,
    on_calendar: bool = False,
    near: float | None = None,
) -> tuple[Floats, bool]:
    """Each row's time in hours (NaN where empty), and whether the times are dates.

    Plain numbers are hours, unless the column's name, their form or `on_calendar` marks them as
    dates: years, a spreadsheet's day numbers, 20240131, or seconds since 1970.
    """
    hours = number_values(table, column, spelling)
    dated = True
    if 2 * np.isnan(hours).sum() >= len(hours):
        hours = date_values(table, column, spelling)
    else:
        low, high = np.nanmin(hours), np.nanmax(hours)
        on_calendar = on_calendar or bool(re.search("date|year", column, re.IGNORECASE))
        on_calendar = on_calendar or spelling.dates == "serial"
        if spelling.dates == "hours":
            dated = False
        elif low >= 1800_00_00 and high < 2200_00_00:
            hours = dates_in_hours([f"{t[:4]}-{t[4:6]}-{t[6:]}" for t in table.values(column)])
        elif low >= 1e8:
            hours = hours / (3600 if high < 1e11 else 3_600_000)
        elif on_calendar and low >= 1700 and high < 2200:
            hours = dates_in_hours([f"{year:.0f}-01-01" for year in hours])
        elif on_calendar and high < 110_000:
            hours = (hours - _SPREADSHEET_DAY_OF_1970) * 24
        else:
            dated = False
            # Hours counted from 0 rarely all fall where a spreadsheet's recent days do.
            if low > 30_000 and high < 55_000 and not table.find("run"):
                table.refuse(
                    table.columns[column].codes >= 0,
                    column,
                    "{} could be hours or a spreadsheet's date. "
                    "Give --dates hours or --dates serial.",
                )
    row_hours = by_row(table, column, hours)
    table.refuse(
        np.isnan(row_hours) & (table.columns[column].codes >= 0),
        column,
        "{} is not a date or a number of hours. Write it like 2024-01-31.",
    )
    return row_hours, dated


def holds_dates(table: Table, column: str, spelling: Spelling) -> bool:
    """Whether most of the column's values are dates, even if day and month are still unclear."""
    either = Spelling(spelling.dates or "day-first", spelling.decimal)
    other = Spelling(spelling.dates or "month-first", spelling.decimal)
    dated = ~np.isnan(np.fmax(*(date_values(table, column, way) for way in (either, other))))
    return bool(2 * dated.sum() > len(dated))


def as_date(hours: float) -> str:
    return str(np.datetime64(round(hours * 3600), "s").astype("datetime64[D]"))
