"""Telling a cell of several lines from rows that two stray quotes have joined into one.

Both are valid CSV. Ditto marks and inch marks make the second kind, and would lose rows unseen.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache


def swallowing_row(rows: Sequence[Sequence[str]], width: int, separator: str) -> int | None:
    """The position of the first row in which a quoted cell holds other cells of the table."""

    @cache
    def forms_in(column: int) -> set[str]:
        return {_form(row[column]) for row in rows if column < len(row)}

    for at, row in enumerate(rows):
        if len(row) < width and separator in row:
            return at  # Two ditto marks side by side.
        if "\n" in (whole := "".join(row)) or "\r" in whole:
            columns = (n for n, cell in enumerate(row) if "\n" in cell or "\r" in cell)
            if any(_holds_rows(row, column, width, separator, forms_in) for column in columns):
                return at
    return None


def _holds_rows(
    row: Sequence[str], column: int, width: int, separator: str, forms_in: Callable[[int], set[str]]
) -> bool:
    """Whether, without its quotes, the cell would make whole rows that look like the others."""
    first, *middle, last = (line.split(separator) for line in re.split("\r\n?|\n", row[column]))
    freed = [
        [*row[:column], *first],
        *(m for m in middle if m != [""]),
        [*last, *row[column + 1 :]],
    ]
    if any(len(cells) != width for cells in freed):
        return False
    if not first[0].strip() and not last[-1].strip() and width > 1:
        return True  # Each quote stands alone in its cell.
    inside = [
        *enumerate(first, column),
        *enumerate(last),
        *(c for m in middle for c in enumerate(m)),
    ]
    familiar = [_form(text) in forms_in(at) for at, text in inside if at != column and text.strip()]
    return bool(familiar) and 2 * sum(familiar) >= len(familiar)


def _form(text: str) -> str:
    """The text with its numbers made alike, so that one date or id resembles another."""
    return re.sub(r"\d+", "0", text.strip())
