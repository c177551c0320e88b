"""Writing tables as an Excel workbook, in which text stays text and is never a formula."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from diagsim.common.errors import InputError
from diagsim.common.files import atomic

MOST_ROWS, MOST_COLUMNS, _LONGEST_TEXT, _LONGEST_NAME = 1_048_575, 16_384, 32_767, 31  # Excel's.
_OPTIONS = {
    "constant_memory": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
    "remove_timezone": True,
}


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write a sheet for each table."""
    with workbook(path) as append:
        for name, frame in tables.items():
            append(name, frame)


@contextmanager
def workbook(path: Path) -> Iterator[Callable[[str, pd.DataFrame], None]]:
    """Yield a function that appends rows to the sheet of a name."""
    with atomic(path) as draft, TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(draft, _OPTIONS | {"tmpdir": scratch})
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same bytes on every run.
        sheets: dict[str, Any] = {}
        filled: dict[str, int] = {}

        def append(name: str, frame: pd.DataFrame) -> None:
            first = filled.get(name, 0) + 1
            filled[name] = first + len(frame) - 1
            if filled[name] > MOST_ROWS or frame.shape[1] > MOST_COLUMNS:
                raise InputError(
                    f"{path}: an Excel sheet holds {MOST_ROWS:,} rows and {MOST_COLUMNS:,} "
                    "columns, and this table has more. Write it as .csv or .parquet."
                )
            if name not in sheets:
                sheets[name] = _new_sheet(book, name, frame)
            for row, cells in enumerate(frame.itertuples(index=False, name=None), first):
                for column, cell in enumerate(cells):
                    if _write_cell(sheets[name], row, column, cell):
                        raise InputError(
                            f"{path}: an Excel cell holds {_LONGEST_TEXT:,} characters, and row "
                            f"{row:,} has a longer text. Write it as .csv or .parquet."
                        )

        try:
            yield append
        finally:
            try:
                book.close()  # Also after a failure, since it holds a file open for each sheet.
            except FileCreateError as error:
                raise error.args[0] from None


def _new_sheet(book: Any, name: str, frame: pd.DataFrame) -> Any:
    """A sheet with the table's header, under the nearest name that Excel allows."""
    title = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", name)
    taken = {"history", *(sheet.name.casefold() for sheet in book.worksheets())}
    if len(title) > _LONGEST_NAME or title.casefold() in taken:
        title = f"{title[:12]}…{title[12:][-13:]} {len(taken)}"
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, (header, cells) in enumerate(frame.head(200).items()):
        texts = () if pd.api.types.is_numeric_dtype(cells) else map(str, cells)
        sheet.set_column(
            column, column, min(max(map(len, ["-" * 10, str(header), *texts])), 60) + 2
        )
        sheet.write_string(0, column, str(header), bold)
    return sheet


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> int:
    """Write a value as the type that it has, and return XlsxWriter's error code, or 0."""
    if not isinstance(cell, str):
        if pd.isna(cell) is True:
            return 0
        if pd.api.types.is_bool(cell):
            return int(sheet.write_boolean(row, column, bool(cell)))
        if isinstance(cell, Real) and math.isfinite(cell):
            return int(sheet.write_number(row, column, cell))
        if isinstance(cell, datetime):
            return int(sheet.write_datetime(row, column, cell))
    return int(sheet.write_string(row, column, str(cell)))
