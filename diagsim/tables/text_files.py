"""Reading CSV and its relatives."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from diagsim.common.errors import InputError
from diagsim.tables.assembly import columns_of, from_columns
from diagsim.tables.header import ROWS_SEARCHED, Header, find_header, find_separator
from diagsim.tables.stray_quotes import swallowing_row
from diagsim.tables.table import Table

# Above this size Arrow parses a file. Python's parser is slower, but says what is wrong and where.
LARGE_BYTES = 2_000_000
_LONGEST_CELL = 10_000_000


def read_text(path: Path, expected: Collection[str], encoding: str) -> Table:
    with path.open(encoding=encoding, newline="") as file, _long_cells():
        first_lines = iter(lambda: file.readline(_LONGEST_CELL), "")
        try:
            separator = find_separator(list(islice(_unmarked(first_lines), 3 * ROWS_SEARCHED)))
        except csv.Error as error:
            raise InputError(f"{path}: not a table ({error}). Save it as CSV or .xlsx.") from None
        rows = _parse(path, file, separator, most=ROWS_SEARCHED)
        header = find_header(str(path), rows, expected)
        columns = None
        if path.stat().st_size > LARGE_BYTES:
            columns = _parse_large(path, encoding, separator, rows[: header.end])
        if columns is None:
            rows = _parse(path, file, separator)[header.end :]
            _check_rows(path, rows, header, separator)
            columns = columns_of(rows, len(header.names))
    return from_columns(str(path), header.names, columns, header.end + 1, separator)


@contextmanager
def _long_cells() -> Iterator[None]:
    """Lift the csv module's limit for a while: a map's export has whole outlines in a cell."""
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _unmarked(lines: Iterator[str]) -> Iterator[str]:
    """The lines, without a byte-order mark."""
    return chain((line.removeprefix("\ufeff") for line in islice(lines, 1)), lines)


def _parse(path: Path, file: TextIO, separator: str, most: int | None = None) -> list[list[str]]:
    def cut(lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def remembered() -> Iterator[str]:
        for line in _unmarked(file):
            lines_of_row.append(line)
            yield line

    file.seek(0)
    with suppress(csv.Error):
        return list(islice(cut(_unmarked(file), strict=True), most))
    file.seek(0)
    rows: list[list[str]] = []
    lines_of_row: list[str] = []
    parsed = cut(remembered(), strict=True)
    while len(rows) != most:
        lines_of_row.clear()
        try:
            rows.append(next(parsed))
        except StopIteration:
            break
        except csv.Error as error:
            # Text after a closing quote, as in `"Big" leak`, harms no other cell.
            alone = list(cut([lines_of_row[0], "\n"], strict=False))
            if len(lines_of_row) > 1 or len(alone) == 1:
                raise InputError(
                    f"{path}, row {len(rows) + 1}: a quote is out of place or never closed "
                    f"({error}). Close it, or double a quote that is part of the text."
                ) from None
            rows.append(alone[0])
    return rows


def _check_rows(path: Path, rows: Sequence[Sequence[str]], header: Header, separator: str) -> None:
    width = len(header.names)
    for number, row in enumerate(rows, header.end + 1):
        if len(row) > width and any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{path}, row {number}: {len(row)} cells, but the header has {width}. "
                f"Put quotes around a cell that holds {separator!r}, or name the column."
            )
    if (at := swallowing_row(rows, width, separator)) is not None:
        raise InputError(
            f"{path}, row {header.end + 1 + at}: a quote here joins what look like separate cells "
            "or rows into one cell. Write out what a ditto mark stands for, or delete a stray "
            "quote. If it is one cell, save the table as .xlsx."
        )


def _parse_large(
    path: Path, encoding: str, separator: str, top_rows: Sequence[Sequence[str]]
) -> list[pd.Categorical] | None:
    """The columns of a regular file, or None where the careful parser has to take over."""
    import pyarrow as pa
    import pyarrow.csv

    from diagsim.tables.text_columns import TextColumn

    names = [str(at) for at in range(len(top_rows[-1]))]
    if any(re.search("[\r\n]", cell) for row in top_rows for cell in row):
        return None  # Arrow skips lines, not rows.
    growing = [TextColumn() for _ in names]
    try:
        batches = pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(
                skip_rows=len(top_rows),
                column_names=names,
                block_size=max(1 << 20, len(names) << 13),
                encoding=encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
            ),
            memory_pool=pa.system_memory_pool(),
        )
        for batch in batches:
            for column, cells in zip(growing, batch.columns, strict=True):
                column.append(cells)
    except pa.ArrowInvalid:
        return None
    del batches
    pa.default_memory_pool().release_unused()  # It keeps the blocks that it read ahead.
    # Arrow lets a stray quote swallow rows, and keeps quotes that follow a space.
    mark = re.escape(separator) if len(names) > 1 else ""
    swallowed = re.compile(f'^ +".*"\\s*$|[\r\n].*{mark}|{mark}.*[\r\n]')
    columns = []
    while growing:
        finished, unusual = growing.pop(0).finish()
        if any(map(swallowed.search, unusual)):
            return None
        columns.append(finished)
        pa.default_memory_pool().release_unused()
    return columns
