"""Finding the separator and the header among the first rows of a file."""

import csv
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from statistics import median_high

from diagsim.common.errors import InputError, quote
from diagsim.tables.table import column_key

ROWS_SEARCHED = 100
SEPARATORS = ",;\t|"


def find_separator(lines: Sequence[str]) -> str:
    """The separator that cuts the most rows, the header among them, into equally many cells."""

    def merit(separator: str) -> tuple[int, int]:
        rows = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), ROWS_SEARCHED)
        widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
        split = [(count, width) for width, count in widths.items() if width > 1]
        return max(split) if sum(count for count, _ in split) > widths[1] / 4 else (0, 0)

    return max(SEPARATORS, key=merit)


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int | None:
    """The position of the header, below any titles, export details or group names."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        return None
    usual = median_high([count for count in filled if count])
    wanted = set(map(column_key, expected))
    for at, row in enumerate(rows):
        if 2 * filled[at] > usual and wanted.intersection(map(column_key, row)):
            return at
    # A header may leave the corner empty. Details such as "Rows,12" end at an empty row.
    for at, row in enumerate(rows):
        if filled[at] and filled[at] + (not row[0]) >= usual and not _is_preamble(filled[at:]):
            return at
    return next(at for at, count in enumerate(filled) if count >= usual)


def _is_preamble(filled: Sequence[int]) -> bool:
    """Whether these rows are a few pairs of name and value, with a gap before a wider row."""
    gap = next((at for at, count in enumerate(filled[:12]) if not count), None)
    return gap is not None and max(filled[:gap]) <= 2 < max(filled[gap:])


def column_names(source: str, header: Sequence[str], used: Sequence[bool]) -> dict[int, str]:
    """Name each column that has a name or any content, by its position."""
    names = {
        at: " ".join(name.split()) or f"column {at + 1}"
        for at, name in enumerate([*header, *[""] * (len(used) - len(header))])
        if name or used[at]
    }
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(
                f"{source}, header row: {count} columns are called {quote(name)}. Rename one."
            )
    return names
