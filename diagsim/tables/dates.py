"""The ways in which people and databases spell one date, taken apart.

What only a whole column can settle, such as whether the day comes first, is left open.
"""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from diagsim.tables.zones import is_zone

EPOCH = datetime(1970, 1, 1)
HOUR = timedelta(hours=1)
DAY_LENGTH = len("2024-01-31T")

# In English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_FILLER = re.compile(
    r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|er|of|at|de|[年月日년월일]"
)
_CLOCK = re.compile(
    r"(?:(?<=\d)[T_:]|,? +(?:at +|- +)?|(?<=\d{4}-\d\d-\d\d)-)(?P<clock>"
    r"\d\d?(?:[:.h]\d\d(?:[:.]\d\d(?:[.,:]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?| ?[AaPp]\.?[Mm]\b\.?))"
    r"(?![\d.:])(?P<rest>.*)"
)
_ISO = re.compile(
    r"(\d{4}[-/]\d\d[-/]\d\d)[T ](\d\d:\d\d)(?::([0-5]\d(?:\.\d+)?))?(Z|[+-][01]\d(?::?\d\d)?|)"
)
_COMPACT = re.compile(r"(\d{8})[T _]?(\d\d)(\d\d)(\d\d(?:\.\d+)?)?(\D.*|)")
_YEAR_AFTER_CLOCK = re.compile(r"(.*?) (\d{4})")
_MICROSOFT_JSON = re.compile(r"\\?/Date\((-?\d{1,15})(?:[+-]\d{4})?\)\\?/")
_PART_OF_YEAR = re.compile(r"(?i)(\d{4})[ /-]?([QHW])(\d\d?)(?:-?(\d))?")
_PART_BEFORE_YEAR = re.compile(r"(?i)([QHW])(\d\d?)[ /-](\d{4})")
_SHORT_MONTH = re.compile(r"\D+[-']\d\d")  # Mar-24 is a month, but Mar 24 could be a day.
_NUMBERS_ONLY = re.compile(r"\d{4}|\d{8}|\d+([./-]) ?\d+\1 ?\d+\.?|\d{4}[/-]\d\d?|\d\d?[/-]\d{4}")


class Day(NamedTuple):
    """A day as it is written. It need not exist, as 0000-00-00 does not."""

    year: int
    month: int
    day: int
    is_year_short: bool = False  # The century is missing.
    may_swap: bool = False  # The month and the day stand in this order, and could be either.


class Moment(NamedTuple):
    """A day, the hours since its midnight, and the name or offset of the time zone, if any."""

    day: Day
    clock: float = 0.0
    zone: str = ""


def moment_of(text: str) -> Moment | None:
    """Take a date apart. A month, a quarter, a week or a year stands for its first day."""
    if len(text) > 80:
        return None
    if iso := _ISO.fullmatch(text):  # The commonest spelling takes a short cut.
        written, clock = _day_of(iso[1]), clock_hours(iso[2]) + float(iso[3] or 0) / 3600
        return Moment(written, clock, iso[4]) if written and clock <= 24 else None
    text = unicodedata.normalize("NFKC", text).strip("#'")
    if compact := _COMPACT.fullmatch(text):
        day, hour, minute, second, zone = compact.groups()
        return _moment(day, f"{hour}:{minute}:{second or '00'}", zone)
    if stamp := _MICROSOFT_JSON.fullmatch(text):
        return Moment(Day(1970, 1, 1), int(stamp[1]) / 3_600_000)
    if timed := _CLOCK.search(text):
        day, zone = text[: timed.start()], timed["rest"]
        if late := _YEAR_AFTER_CLOCK.fullmatch(zone):
            day, zone = f"{day} {late[2]}", late[1]
        if moment := _moment(day, timed["clock"], zone):
            return moment
    day, _, zone = text.rpartition(" ")
    return _moment(text, "0", "") or (_moment(day, "0", "") if is_zone(zone) else None)


def is_in_halves(text: str) -> bool:
    """Whether its first `DAY_LENGTH` characters alone give the day, and the rest the time."""
    return "." not in text and bool(_ISO.fullmatch(text))


def is_date(text: str) -> bool:
    """Whether the text spells a date. A bare number does not count."""
    return not text.isdigit() and moment_of(text) is not None


def _moment(day: str, clock: str, zone: str) -> Moment | None:
    written, hours, zone = _day_of(day), clock_hours(clock), zone.strip()
    if written is None or math.isnan(hours) or (zone and not is_zone(zone)):
        return None
    return Moment(written, hours, zone)


@lru_cache(maxsize=2048)
def clock_hours(clock: str) -> float:
    """The hours since midnight of a time such as 07:45, 7.45.10 or 7 PM, or NaN if it is none."""
    hour, minute, second, fraction = [*re.findall(r"\d+", clock), "0", "0", "0"][:4]
    hours, half = int(hour), clock.lower().rstrip("m.")[-1]
    if half in "ap" and hours <= 12:
        hours = hours % 12 + 12 * (half == "p")
    total = hours + int(minute) / 60 + float(f"{second}.{fraction}") / 3600
    return total if int(minute) < 60 and int(second) <= 60 and total <= 24 else math.nan


@lru_cache(maxsize=1 << 14)
def _day_of(text: str) -> Day | None:
    if part := _PART_OF_YEAR.fullmatch(text):
        return _first_day(int(part[1]), part[2].upper(), int(part[3]), int(part[4] or 1))
    if part := _PART_BEFORE_YEAR.fullmatch(text):
        return _first_day(int(part[3]), part[1].upper(), int(part[2]), 1)
    plain = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    if re.search(r"[^\w ,./'-]", plain):
        return None
    pieces = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFC", plain).lower())
    numbers = [piece for piece in pieces if piece.isdecimal()]
    words = [piece for piece in pieces if not (piece.isdecimal() or _FILLER.fullmatch(piece))]
    if not 1 <= len(numbers) <= 3:
        return None
    if words:
        month = MONTHS.get(words[0]) if len(words) == 1 else None
        return _with_month_name(month, numbers, text) if month else None
    has_units = len(numbers) < len(pieces) and len(numbers) > 1
    return _from_numbers(numbers) if has_units or _NUMBERS_ONLY.fullmatch(text) else None


def _first_day(year: int, kind: str, number: int, weekday: int) -> Day | None:
    if kind == "W":
        with suppress(ValueError):
            return Day(*date.fromisocalendar(year, number, weekday).timetuple()[:3])
        return None
    return Day(year, 1 + (number - 1) * (3 if kind == "Q" else 6), 1) if number else None


def _with_month_name(month: int, numbers: list[str], text: str) -> Day | None:
    match [len(number) for number in numbers]:
        case [4]:
            return Day(int(numbers[0]), month, 1)
        case [2] if _SHORT_MONTH.fullmatch(text):
            return Day(int(numbers[0]), month, 1, is_year_short=True)
        case [4, 1 | 2]:
            return Day(int(numbers[0]), month, int(numbers[1]))
        case [1 | 2, 2 | 4 as digits]:
            return Day(int(numbers[1]), month, int(numbers[0]), is_year_short=digits == 2)
    return None


def _from_numbers(numbers: list[str]) -> Day | None:
    first, second, third = [*map(int, numbers), 1, 1][:3]
    match [len(number) for number in numbers]:
        case [8]:
            return Day(first // 10_000, first // 100 % 100, first % 100)
        case [4] | [4, 1 | 2] | [4, 1 | 2, 1 | 2]:
            return Day(first, second, third)
        case [1 | 2, 4]:
            return Day(second, first, 1)
        case [1 | 2, 1 | 2, 2 | 4 as digits]:
            return Day(third, first, second, is_year_short=digits == 2, may_swap=True)
    return None


def midnight_of(day: Day) -> float:
    """The hours from 1970 to the start of a day whose year is whole, or NaN if there is none."""
    try:
        return 24.0 * (date(*day[:3]).toordinal() - EPOCH.toordinal())
    except ValueError:
        return math.nan
