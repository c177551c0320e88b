"""Finding the separator and the header among the first rows of a file."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise, zip_longest
from statistics import median_high

from diagsim.common.errors import InputError, quote
from diagsim.tables.cells import as_text
from diagsim.tables.table import column_key

ROWS_SEARCHED = 100
SEPARATORS = ",;\t|"
BRACKETED = re.compile(r"\(.*\)|\[.*\]")

_Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and where its records begin."""

    names: Sequence[str]  # By position. A column with no name has "".
    end: int  # How many rows lie above the first record.


def find_separator(lines: Sequence[str]) -> str:
    """The separator that cuts the most lines, the header among them, into equally many cells."""

    def merit(separator: str) -> tuple[int, int]:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths: Counter[int] = Counter()
        lines_before = 0
        for row in rows:
            # A row counts for all its lines, which a wrong separator would see as so many rows.
            if any(cell.strip() for cell in row):
                widths[len(row)] += rows.line_num - lines_before
            lines_before = rows.line_num
        split = [(count, width) for width, count in widths.items() if width > 1]
        return max(split) if sum(count for count, _ in split) > widths[1] / 4 else (0, 0)

    return max(SEPARATORS, key=merit)


def find_header(
    source: str, cells: Iterable[Sequence[object]], expected: Collection[str]
) -> Header:
    """The header, of one row or two, below any titles, export details or names of groups."""
    rows = [[as_text(cell) for cell in row] for row in islice(cells, ROWS_SEARCHED)]
    if not any(map(any, rows)):
        raise InputError(f"{source}: the file is empty. It needs at least a row of column names.")
    wanted = set(map(column_key, expected))
    at = _first_row(rows, wanted)
    names, end = list(rows[at]), at + 1
    if _is_upper_half(rows, at, wanted):
        names, end = _joined(rows[at], rows[at + 1], wanted), at + 2
    return Header(_told_apart(names, rows[at - 1]) if at else names, end)


def _first_row(rows: _Rows, wanted: set[str]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    usual = median_high([count for count in filled if count])
    for at, row in enumerate(rows):
        if wanted.intersection(map(column_key, row)):
            if at and _is_upper_half(rows, at - 1, wanted):
                return at - 1
            if 2 * filled[at] > usual or _is_upper_half(rows, at, wanted):
                return at
    # A header may leave the corner empty. Details such as "Rows,12" end at an empty row.
    for at, row in enumerate(rows):
        is_wide = filled[at] and filled[at] + (not row[0]) >= usual
        if (is_wide or _is_upper_half(rows, at, wanted)) and not _is_preamble(filled[at:]):
            return at
    return next(at for at, count in enumerate(filled) if count >= usual)


def _is_preamble(filled: Sequence[int]) -> bool:
    """Whether these rows are a few pairs of name and value, with a gap before a wider row."""
    gap = next((at for at, count in enumerate(filled[:12]) if not count), None)
    return gap is not None and max(filled[:gap]) <= 2 < max(filled[gap:])


def _is_upper_half(rows: _Rows, at: int, wanted: set[str]) -> bool:
    """Whether this row and the next each name a column that the other leaves blank."""
    if at + 2 >= len(rows):
        return False
    pairs = list(zip_longest(rows[at], rows[at + 1], fillvalue=""))
    below = [set(column) - {""} for column in zip_longest(*rows[at + 2 :], fillvalue="")]
    if any(cells and not any(pair) for pair, cells in zip_longest(pairs, below, fillvalue=())):
        return False
    for (_, lower), cells in zip(pairs, below, strict=False):
        if lower in cells or (lower[:1].isdigit() and not re.fullmatch(r"(19|20)\d\d", lower)):
            return False  # The lower row is a record.
    if any(column_key(up) in wanted and low and not BRACKETED.fullmatch(low) for up, low in pairs):
        return False  # It has an id.
    only_upper = [upper for upper, lower in pairs if upper and not lower]
    only_lower = [lower for upper, lower in pairs if lower and not upper]
    if not (only_upper and only_lower):
        return False
    if wanted.intersection(map(column_key, only_upper + only_lower)):
        return True
    has_group = any(
        left[0] and left[1] and not right[0] and right[1] for left, right in pairwise(pairs)
    )
    return has_group and sum(bool(upper) for upper, _ in pairs) > 1


def _joined(upper: Sequence[str], lower: Sequence[str], wanted: set[str]) -> list[str]:
    """One name for each column, from a row of names and groups, and the row below it."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    names = []
    for (top, bottom), (next_top, next_bottom) in pairwise([*pairs, ("", "")]):
        if top and (BRACKETED.fullmatch(bottom) or column_key(top) in wanted):
            names.append(top)
        elif bottom and ((next_bottom and not next_top) or column_key(bottom) in wanted):
            names.append(bottom)
        else:
            names.append(f"{top} {bottom}".strip())
    return _told_apart(names, upper)


def _told_apart(names: list[str], above: Sequence[str]) -> list[str]:
    """Put its group before a name that occurs twice, as in "Planned date" and "Actual date"."""
    if len(set(above) - {""}) < 2:
        return names  # A title tells no columns apart.
    groups: Iterable[str] = accumulate([*above, *[""] * len(names)], lambda left, own: own or left)
    uses = Counter(filter(None, names))
    return [
        f"{group} {name}".strip() if uses[name] > 1 and group != name else name
        for name, group in zip(names, groups, strict=False)
    ]


def column_names(source: str, header: Sequence[str], used: Sequence[bool]) -> dict[int, str]:
    """Name each column that has a name or any content, by its position."""
    names = {
        at: " ".join(name.split()) or f"column {at + 1}"
        for at, (name, is_used) in enumerate(zip_longest(header, used, fillvalue=""))
        if at < len(used) and (name or is_used)
    }
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(
                f"{source}, header row: {count} columns are called {quote(name)}. Rename one."
            )
    return names
