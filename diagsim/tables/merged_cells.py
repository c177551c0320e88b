"""What merged cells mean among a sheet's records."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, time
from typing import Any

from diagsim.common.errors import counted, listing
from diagsim.tables.cells import as_text
from diagsim.tables.dates import is_date
from diagsim.tables.header import Header
from diagsim.tables.sheet_xml import Merge
from diagsim.tables.table import column_key


def unmerge(
    rows: list[list[Any]], merges: Iterable[Merge], header: Header, expected: Collection[str]
) -> list[str]:
    """Give each record the merged cells that it lies in, and return notes for the user.

    A row that only continues the record above it is emptied, and so is a heading across the table.
    """
    keys = [column_key(name) for name in header.names]
    named = {at for at, key in enumerate(keys) if key}
    inherited: dict[int, dict[int, Any]] = defaultdict(dict)  # By row and column.
    headings = []
    for (top, left), (bottom, right) in sorted(merges):
        if not header.end <= top < len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        spanned = {left} | {column for column in named if left <= column <= right}
        if spanned >= named and len(named) > 2:
            headings += [top + 1] if as_text(value) else []
            rows[top] = []
            continue
        _fill(rows[top], dict.fromkeys(spanned, value))
        for row in range(top + 1, min(bottom + 1, len(rows))):
            inherited[row] |= dict.fromkeys(spanned, value)
    identifying = {at for at in named if keys[at] in map(column_key, expected)}
    record, joined = 0, 0
    for row, merged in sorted(inherited.items()):
        record = record if row - 1 in inherited and not rows[row - 1] else row - 1
        own = {at: c for at, c in enumerate(rows[row]) if at not in merged and as_text(c)}
        is_same_event = identifying & merged.keys() and any(map(_is_moment, merged.values()))
        is_own_event = any(_is_moment(c) or keys[at : at + 1] == ["count"] for at, c in own.items())
        if own and (is_own_event or not is_same_event):
            _fill(rows[row], merged)
            continue
        _fill(rows[record], {at: _with_line(rows[record], at, cell) for at, cell in own.items()})
        rows[row] = []
        joined += bool(own)
    notes = [f"left out the headings in rows {listing(headings)}."] if headings else []
    if joined:
        notes.append(f"joined {counted(joined, 'row')} to the record whose id and date span them.")
    return notes


def _fill(row: list[Any], cells: dict[int, Any]) -> None:
    row.extend([""] * (max(cells, default=0) + 1 - len(row)))
    for at, cell in cells.items():
        row[at] = cell


def _with_line(row: list[Any], at: int, cell: object) -> object:
    before = as_text(row[at]) if at < len(row) else ""
    return f"{before}; {as_text(cell)}" if before and before != as_text(cell) else cell


def _is_moment(cell: object) -> bool:
    return isinstance(cell, date | time) or (isinstance(cell, str) and is_date(cell))
