"""Putting a table together from its header and its cells."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import pandas as pd

from diagsim.tables.cells import tidy_column
from diagsim.tables.header import column_names
from diagsim.tables.table import Table


def from_columns(
    source: str,
    header: Sequence[str],
    columns: Sequence[pd.Categorical],
    first_row: int = 1,
    separator: str = "",
) -> Table:
    """Name the columns, and leave out those with neither a name nor any content."""
    used = [len(column.categories) > 0 for column in columns]
    names = column_names(source, header, used)
    rows = pd.RangeIndex(first_row, first_row + (len(columns[0]) if columns else 0))
    return Table(source, {name: columns[at] for at, name in names.items()}, rows, separator)


def columns_of(rows: Sequence[Sequence[Any]], width: int) -> list[pd.Categorical]:
    """Turn rows into at least `width` columns. A short row ends in empty cells."""
    cells = zip_longest([""] * width, *rows, fillvalue="")
    return [tidy_column(column[1:]) for column in cells]
