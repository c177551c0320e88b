"""Finding the id that a spreadsheet took for a number or a date, and wrote back as one."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

_NUMBER = re.compile(r"\+?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d{1,3})?|\d{1,3}(,\d{3})+", re.ASCII)
_SCIENTIFIC = re.compile(r"\d[.,]?(\d*)[eE]\+\d+")
_DIGITS_KEPT = 15  # A spreadsheet turns the digits after these into zeros.
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_PIECE = rf"(\d{{1,4}}(?!\d)|{_MONTH})"
_DATE = re.compile(rf"{_PIECE}[-/. ]?{_PIECE}(?:[-/. ]{_PIECE})?(?: 0?0:00(?::00)?)?", re.I)


def fitting_ids(texts: Sequence[str], ids: Sequence[str]) -> list[list[str]]:
    """For each text, the ids that a spreadsheet could have turned into it, or made from it."""
    roundings = {len(match[1]) + 1 for match in map(_SCIENTIFIC.fullmatch, texts) if match}
    by_reading: dict[Hashable, list[str]] = defaultdict(list)
    for name in ids:
        for reading in {*_readings(name), *_losses(name, roundings)}:
            by_reading[reading].append(name)
    return [
        list(dict.fromkeys(name for key in _keys(text) for name in by_reading.get(key, ())))
        for text in texts
    ]


def _keys(text: str) -> Iterator[Hashable]:
    yield from _readings(text)
    if (number := _number(text)) is not None:
        match = _SCIENTIFIC.fullmatch(text)
        yield ("rounded", len(match[1]) + 1, number) if match else ("cut", number)
    elif len(pieces := _date_pieces(text)) == 3:
        # The spreadsheet completed the id with the current year, or with the first of the month.
        if len(pieces[0]) == 4:
            pieces = [*pieces[1:], pieces[0]]
        *day_and_month, year = map(int, pieces)
        yield "pair", *sorted(day_and_month)
        if 1 in day_and_month:
            yield "pair", *sorted([max(day_and_month), year % 100])


def _readings(text: str) -> Iterator[Hashable]:
    """What the text means as a number or a date, whatever the order of day and month."""
    if (number := _number(text)) is not None:
        yield number
    elif pieces := _date_pieces(text):
        yield "pair" if len(pieces) == 2 else "date", *sorted(int(p) % 100 for p in pieces)


def _losses(name: str, roundings: Iterable[int]) -> Iterator[Hashable]:
    """What is left of a long number once a spreadsheet has dropped digits."""
    if (number := _number(name)) is not None:
        for digits in roundings:
            yield "rounded", digits, Context(digits, ROUND_HALF_UP).plus(number)
        if number >= 10**_DIGITS_KEPT:
            yield "cut", Context(_DIGITS_KEPT, "ROUND_DOWN").plus(number)
            yield "cut", Context(_DIGITS_KEPT, ROUND_HALF_UP).plus(number)
            yield "cut", Decimal(float(number))


def _number(text: str) -> Decimal | None:
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    is_grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) or match[3]
    return Decimal(text.replace(",", "" if is_grouped else "."))


def _date_pieces(text: str) -> list[str]:
    match = _DATE.fullmatch(text)
    pieces = [piece for piece in match.groups() if piece] if match else []
    return [p if p.isdigit() else str(_MONTHS.index(p[:3].lower()) + 1) for p in pieces]
