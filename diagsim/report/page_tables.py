"""A table on a page: as much of it as can be read and printed, and all of it to save."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

import pandas as pd

from diagsim.common.errors import counted
from diagsim.common.summary import Grid, printable
from diagsim.report.names import SHORT, distinct, span
from diagsim.tables.writer import as_csv

_MOST_ROWS, _MOST_DATA_ROWS, _MOST_PIECES = 100, 12, 3
_MOST_CELLS = 1_000_000  # A larger data file is linked to, so that the page still opens at once.
_ACROSS = 96  # The narrow characters that fit across a printed page.


@dataclass(frozen=True)
class PageTable:
    """A table too wide for a page is shown in pieces, which each start with its first column."""

    title: str
    file: str
    address: str  # Of the whole table as CSV. The address itself holds any but a vast one.
    pieces: list[Grid]
    note: str  # What is not shown.

    @classmethod
    def of_grid(cls, grid: Grid, file: str) -> PageTable:
        frame = pd.DataFrame(list(map(list, grid.rows)), columns=distinct(grid.header))
        shown = Grid(grid.title, grid.header, grid.rows[:_MOST_ROWS])
        return cls._of(shown, frame, file, _holding(frame))

    @classmethod
    def of_data(cls, frame: pd.DataFrame, file: str) -> PageTable:
        first = frame.head(_MOST_DATA_ROWS).itertuples(index=False, name=None)
        shown = Grid(file, list(map(str, frame.columns)), [[*map(_cell, row)] for row in first])
        address = _holding(frame) if frame.size <= _MOST_CELLS else f"./{quote(file)}"
        return cls._of(shown, frame, file, address)

    @classmethod
    def _of(cls, shown: Grid, whole: pd.DataFrame, file: str, address: str) -> PageTable:
        groups = _column_groups(shown)[:_MOST_PIECES]
        pieces = [
            Grid("", _some(shown.header, group), [_some(row, group) for row in shown.rows])
            for group in groups
        ]
        seen = len(shown.rows), groups[-1][-1] + 1
        sizes = zip(seen, whole.shape, ("row", "column"), strict=True)
        cut = [f"{part} of {counted(size, noun)}" for part, size, noun in sizes if part < size]
        note = f"These are the first {' and '.join(cut)}." if cut else ""
        return cls(shown.title, file, address, pieces, note)


def _holding(frame: pd.DataFrame) -> str:
    """An address that holds a table. The byte order mark makes Excel read it as UTF-8."""
    return "data:text/csv;charset=utf-8," + quote(f"\ufeff{as_csv(frame)}", safe=",+:;=()")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:,.6g}"
    return str(value)


def _some(cells: Sequence[str], columns: list[int]) -> list[str]:
    return [printable(cells[at]) for at in columns]


def _column_groups(grid: Grid) -> list[list[int]]:
    widths = [
        2 + min(max(map(span, column)), SHORT)
        for column in zip(grid.header, *grid.rows, strict=True)
    ]
    groups = [[0]]
    for at in range(1, len(widths)):
        if sum(widths[own] for own in groups[-1]) + widths[at] > _ACROSS:
            groups.append([0])
        groups[-1].append(at)
    return groups
