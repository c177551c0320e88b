"""Finding the id that a spreadsheet took for a number or a date, and wrote back as one."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

from diagsim.tables.dates import MONTHS, moment_of

SCIENTIFIC = re.compile(r"\d[.,]?(\d*)[eE]\+\d+")
_NUMBER = re.compile(r"\+?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_DIGITS_KEPT = 15  # A spreadsheet turns the digits after these into zeros.
_PIECE = r"((?:19|20)\d\d|\d\d?(?!\d)|[^\W\d_]{3,9})"
_LIKE_A_DATE = re.compile(rf"{_PIECE}[-/. ]?{_PIECE}(?:[-/. ]{_PIECE})?")
_SHOWN_WITH_MONTH = re.compile(r"\d\d?(-|\. )[^\W\d_]{3}(-\d\d)?|[^\W\d_]{3}[- ]\d\d")
_SHOWN_WHOLE = re.compile(r"\d{4}([-/]\d\d?){2}.*|(\d\d?[-/.]){2}\d{4}.*|(\d\d?/){2}\d\d")


def fitting_ids(
    strangers: Sequence[str], ids: Sequence[str], used: Collection[str]
) -> dict[str, list[str]]:
    """For each text that is none of the ids, those that it could stand for.

    A spreadsheet may have changed the text, or else the id. The second holds only for an id that is
    not `used` as it stands, and that just one text fits.
    """
    fitting = dict(zip(strangers, _origins(strangers, ids), strict=True))
    left = [text for text, names in fitting.items() if not names]
    unused = [name for name in ids if name not in used] if left else []
    for name, texts in zip(unused, _origins(unused, left), strict=True):
        if len(texts) == 1:
            fitting[texts[0]].append(name)
    return fitting


def _origins(shown: Sequence[str], originals: Sequence[str]) -> list[list[str]]:
    """For each text, the originals that a spreadsheet could have turned into it."""
    roundings = {len(match[1]) + 1 for match in map(SCIENTIFIC.fullmatch, shown) if match}
    by_reading: dict[Hashable, list[str]] = defaultdict(list)
    for original in originals:
        for reading in _taken_for(original, roundings):
            by_reading[reading].append(original)
    return [
        list(dict.fromkeys(name for key in _showing(text) for name in by_reading.get(key, ())))
        for text in shown
    ]


def _taken_for(original: str, roundings: Iterable[int]) -> Iterator[Hashable]:
    """What a spreadsheet may keep of an id. A date is its numbers, in no order."""
    if (number := _number(original)) is not None:
        yield number
        for digits in roundings:
            yield digits, Context(digits, ROUND_HALF_UP).plus(number)
        if number >= 10**_DIGITS_KEPT:
            yield Context(_DIGITS_KEPT, ROUND_DOWN).plus(number)
            yield Context(_DIGITS_KEPT, ROUND_HALF_UP).plus(number)
            yield Decimal(float(number))
    elif not _SHOWN_WHOLE.fullmatch(original) and (pieces := _date_pieces(original)):
        yield _as_date(pieces)


def _showing(text: str) -> Iterator[Hashable]:
    """What a spreadsheet that shows this text may hold, in the terms of `_taken_for`."""
    if (number := _number(text)) is not None:
        if match := SCIENTIFIC.fullmatch(text):
            yield len(match[1]) + 1, number
        elif number == number.to_integral_value() or not text.endswith("0"):
            yield number  # A spreadsheet makes 1.1 of 1.10, and never the reverse.
    elif _SHOWN_WITH_MONTH.fullmatch(text) and (pieces := _date_pieces(text.replace(". ", "-"))):
        yield _as_date(pieces)
    elif _SHOWN_WHOLE.fullmatch(text) and (moment := moment_of(text)):
        year, month, day = moment.day[:3]
        yield _as_date([year, month, day])
        # It completes 3-4 with the current year, and 10-75 with the first of the month.
        yield _as_date([month, day])
        if 1 in (month, day):
            yield _as_date([year, max(month, day)])


def _number(text: str) -> Decimal | None:
    if _GROUPED.fullmatch(text):
        return Decimal(text.replace(",", ""))
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _date_pieces(text: str) -> list[int]:
    match = _LIKE_A_DATE.fullmatch(text)
    pieces = [piece.lower() for piece in match.groups() if piece] if match else []
    numbers = [int(piece) if piece.isdecimal() else MONTHS.get(piece, -1) for piece in pieces]
    return [] if -1 in numbers else numbers


def _as_date(pieces: Iterable[int]) -> Hashable:
    return "date", *sorted(piece % 100 for piece in pieces)
