"""Telling a cell of several lines from rows that two stray quotes have joined into one.

Both are valid CSV. Ditto marks and inch marks make the second kind, and would lose rows unseen.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

_NUMBERS, _NUMBERS_AND_WORDS = re.compile(r"\d+"), re.compile(r"\d+|([^\W\d]+)")

_FormsIn = Callable[[int, re.Pattern[str]], set[str]]


def swallowing_row(rows: Sequence[Sequence[str]], width: int, separator: str) -> int | None:
    """The position of the first row in which a quoted cell holds other cells of the table."""

    @cache
    def forms_in(column: int, blurred: re.Pattern[str]) -> set[str]:
        return {_form(row[column], blurred) for row in rows if column < len(row)}

    for at, row in enumerate(rows):
        if len(row) < width and separator in row:
            return at  # Two ditto marks side by side.
        if "\n" in (whole := "".join(row)) or "\r" in whole:
            columns = (n for n, cell in enumerate(row) if "\n" in cell or "\r" in cell)
            if any(_holds_rows(row, column, width, separator, forms_in) for column in columns):
                return at
    return None


def _holds_rows(
    row: Sequence[str], column: int, width: int, separator: str, forms_in: _FormsIn
) -> bool:
    """Whether, without its quotes, the cell would make whole rows that look like the others."""
    first, *later = (line.split(separator) for line in re.split("\r\n?|\n", row[column]))
    middle, last = [cells for cells in later[:-1] if cells != [""]], later[-1]
    widths = {column + len(first), *map(len, middle), len(last) + len(row) - column - 1}
    if widths != {width}:
        return False
    if not first[0].strip() and not last[-1].strip():
        return True  # Each quote stands alone in its cell.
    # Prose has a space after a comma, so it must resemble the other rows more closely.
    blurred = _NUMBERS if f"{separator} " in row[column] else _NUMBERS_AND_WORDS
    inside = [*enumerate(first, column), *(cell for line in later for cell in enumerate(line))]
    familiar = [
        _form(text, blurred) in forms_in(at, blurred)
        for at, text in inside
        if at != column and text.strip()
    ]
    return bool(familiar) and 2 * sum(familiar) >= len(familiar)


def _form(text: str, blurred: re.Pattern[str]) -> str:
    """The text with all numbers alike, and perhaps all words, so that ids resemble one another."""
    return blurred.sub(lambda match: "a" if match.lastindex else "0", text.strip())
