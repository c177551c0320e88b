"""Reading a table as people save it: CSV, TSV, Excel, Parquet or a DataFrame."""

from __future__ import annotations

import csv
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from diagsim.common.errors import InputError
from diagsim.common.files import PathLike, reading
from diagsim.tables.cells import GrowingColumn, as_text, coded_column, tidy_column
from diagsim.tables.header import ROWS_SEARCHED, column_names, find_header, find_separator
from diagsim.tables.stray_rows import without_stray_rows
from diagsim.tables.table import Table

TableSource: TypeAlias = PathLike | pd.DataFrame

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Above this size Arrow parses a file. Python's parser is slower, but says what is wrong and where.
LARGE_BYTES = 2_000_000


def is_table(source: object) -> bool:
    """Whether this is a table in memory (of pandas, Polars or Arrow) rather than a path."""
    return isinstance(source, pd.DataFrame) or hasattr(source, "__arrow_c_stream__")


def read_table(
    source: TableSource, *, role: str, expected: Collection[str] = (), encoding: str | None = None
) -> Table:
    """Read every cell as text. `expected` names columns that help to find the header."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, f"the {role}")
    path = Path(source)
    with reading(path):
        if path.suffix.lower() in (".parquet", ".pq"):
            table = _read_parquet(path)
        elif path.suffix.lower() in WORKBOOKS:
            table = _read_workbook(path, expected)
        else:
            table = _read_text(path, expected, encoding)
    return without_stray_rows(table)


def _from_frame(frame: pd.DataFrame, source: str) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = [tidy_column(cells) for _, cells in frame.items()]
    return _table(source, [as_text(name) for name in frame.columns], columns, first_row=1)


def _table(
    source: str,
    header: Sequence[str],
    columns: Sequence[pd.Categorical],
    first_row: int,
    separator: str = "",
) -> Table:
    used = [len(column.categories) > 0 for column in columns]
    named = {name: columns[at] for at, name in column_names(source, header, used).items()}
    rows = pd.RangeIndex(first_row, first_row + (len(columns[0]) if columns else 0))
    return Table(source, named, rows, separator)


def _header_among(rows: Iterable[Sequence[Any]], source: str, expected: Collection[str]) -> int:
    first_rows = [[as_text(cell) for cell in row] for row in islice(rows, ROWS_SEARCHED)]
    at = find_header(first_rows, expected)
    if at is None:
        raise InputError(f"{source}: the file is empty. It needs at least a row of column names.")
    return at


def _from_rows(source: str, rows: Sequence[Sequence[Any]], at: int, separator: str = "") -> Table:
    cells = list(zip_longest(*rows[at:], fillvalue=""))
    columns = [tidy_column(np.array(column[1:], dtype=object)) for column in cells]
    return _table(source, [as_text(column[0]) for column in cells], columns, at + 2, separator)


def _read_text(path: Path, expected: Collection[str], encoding: str | None) -> Table:
    with path.open(encoding=encoding or "utf-8-sig", newline="") as file:
        lines = list(islice(iter(lambda: file.readline(10_000_000), ""), 3 * ROWS_SEARCHED))
        try:
            separator = find_separator(lines)
        except csv.Error as error:
            raise InputError(f"{path}: not a table ({error}). Save it as CSV or .xlsx.") from None
        file.seek(0)
        rows = _parse(path, file, separator, most=ROWS_SEARCHED)
        at = _header_among(rows, str(path), expected)
        if (
            not encoding
            and path.stat().st_size > LARGE_BYTES
            and (columns := _parse_large(path, separator, rows, at))
        ):
            header = [as_text(cell) for cell in rows[at]]
            return _table(str(path), header, columns, at + 2, separator)
        file.seek(0)
        rows = _parse(path, file, separator)
    width = len(rows[at])
    for number, row in enumerate(rows[at:], at + 1):
        if len(row) > width and any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{path}, row {number}: {len(row)} cells, but the header has {width}. "
                f"Put quotes around a cell that holds {separator!r}, or name the column."
            )
    return _from_rows(str(path), rows, at, separator)


def _parse(
    path: Path, lines: Iterable[str], separator: str, most: int | None = None
) -> list[list[str]]:
    rows: list[list[str]] = []
    parsed = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows.extend(islice(parsed, most))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: a quote is out of place or never closed ({error}). "
            "Close it, or double a quote that is part of the text."
        ) from None
    return rows


def _parse_large(
    path: Path, separator: str, first_rows: Sequence[Sequence[str]], header_at: int
) -> list[pd.Categorical] | None:
    """The columns of a regular file, or None where the careful parser has to take over."""
    import pyarrow as pa
    import pyarrow.csv

    names = [str(at) for at in range(len(first_rows[header_at]))]
    if any(re.search("[\r\n]", cell) for row in first_rows[: header_at + 1] for cell in row):
        return None  # Arrow skips lines, not rows.
    try:
        batches = pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(
                skip_rows=header_at + 1,
                column_names=names,
                block_size=max(1 << 20, len(names) << 13),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
            ),
            memory_pool=pa.system_memory_pool(),
        )
        columns = _from_batches(batches, len(names))
    except pa.ArrowInvalid:
        return None
    pa.default_memory_pool().release_unused()  # It keeps the blocks that it read ahead.
    # Arrow lets an unclosed quote swallow rows, and keeps quotes that follow a space.
    swallowed = re.compile(f'^".*"$|\n.*{re.escape(separator)}')
    suspect = (text for column in columns for text in column.categories.tolist())
    return None if any(map(swallowed.search, suspect)) else columns


def _from_batches(batches: Iterable[Any], width: int) -> list[pd.Categorical]:
    columns = [GrowingColumn() for _ in range(width)]
    for batch in batches:
        for column, cells in zip(columns, batch.columns, strict=True):
            coded = cells.dictionary_encode()
            texts = [as_text(value) for value in coded.dictionary.to_pylist()]
            codes = coded.indices
            codes = codes.cast("int32").fill_null(-1) if codes.null_count else codes
            column.extend(codes.to_numpy().astype(np.min_scalar_type(-len(texts) - 1)), texts)
    return [coded_column(column.codes(), column.values()) for column in columns]


def _read_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            names = pyarrow.parquet.read_schema(file).names
            names = [name for name in names if not name.startswith("__index_level_")]
            parquet = pyarrow.parquet.ParquetFile(file, read_dictionary=names)
            columns = [
                _from_batches(parquet.iter_batches(1 << 19, columns=[name]), 1)[0] for name in names
            ]
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a flat Parquet table ({error}). Export it again.") from None
    return _table(str(path), [as_text(name) for name in names], columns, first_row=1)


def _read_workbook(path: Path, expected: Collection[str]) -> Table:
    """The sheet with an expected column, or else the only one with any cells."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, warnings.catch_warnings():
            # The releases for Python 3.10 lack the option that this warning asks for.
            warnings.filterwarnings("ignore", "The default load_merged_cells")
            book = CalamineWorkbook.from_filelike(file)
            sheets = {name: _unmerged(book.get_sheet_by_name(name)) for name in book.sheet_names}
    except CalamineError as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again.") from None
    filled = {name: rows for name, rows in sheets.items() if rows} or {"": []}
    tables = {
        name: _from_rows(str(path), rows, _header_among(rows, str(path), expected))
        for name, rows in filled.items()
    }
    fitting = [name for name, table in tables.items() if table.find(*expected)] or list(tables)
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the table could be on any of the sheets {', '.join(fitting)}. "
            "Save the one that you mean as a file of its own."
        )
    return tables[fitting[0]]


def _unmerged(sheet: Any) -> list[list[Any]]:
    """The sheet's rows. A cell merged downwards holds its value for each row that it spans."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
