"""Reading a table as people keep it: in a text file, a workbook, Parquet or a data frame."""

from __future__ import annotations

import io
import os
from collections.abc import Collection
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeGuard

import pandas as pd

from diagsim.common.errors import InputError, quote
from diagsim.common.files import PathLike, reading
from diagsim.common.options import option
from diagsim.tables.assembly import from_columns
from diagsim.tables.cells import as_text, tidy_column
from diagsim.tables.stray_rows import without_stray_rows
from diagsim.tables.table import Table
from diagsim.tables.text_files import read_text


class ArrowStream(Protocol):
    """A table that can hand itself over to Arrow, as those of Polars, PyArrow and DuckDB can."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


TableSource: TypeAlias = PathLike | pd.DataFrame | ArrowStream | Table

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
_SAVE_AS_UTF8 = 'save it as UTF-8 (in Excel, as "CSV UTF-8" or .xlsx)'


def is_table(source: object) -> TypeGuard[pd.DataFrame | ArrowStream]:
    """Whether this is a table in memory (of pandas, Polars or Arrow) rather than a path."""
    return isinstance(source, pd.DataFrame) or hasattr(source, "__arrow_c_stream__")


def read_table(
    source: TableSource,
    *,
    role: str,
    expected: Collection[str] = (),
    encoding: str | None = None,
    has_options: bool = True,
) -> Table:
    """Read a table, in which a number, a date or a duration that has a type keeps it.

    `role` names a table that has no file, and `expected` names columns that help to find the
    header and the sheet. `encoding` is that of a text file. `has_options` is false for a table that
    a scenario names, so that messages do not advise an option that would not reach it.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        with reading(Path(source)):
            table = without_stray_rows(_read_file(Path(source), expected, encoding, has_options))
    elif isinstance(source, pd.DataFrame):
        table = _from_frame(source, f"the {role}")
    elif is_table(source):
        from diagsim.tables.arrow_tables import from_arrow

        table = from_arrow(source, f"the {role}")
    else:
        raise InputError(
            f"the {role}: a {type(source).__name__} is not a table. Give a path, or a table of "
            f"pandas, Polars or Arrow.{' Call its collect().' * hasattr(source, 'collect')}"
        )
    return replace(table, has_options=has_options)


def _read_file(
    path: Path, expected: Collection[str], encoding: str | None, has_options: bool
) -> Table:
    if path.is_dir() or path.suffix.lower() in PARQUET:
        from diagsim.tables.arrow_tables import read_parquet, read_parquet_folder

        return read_parquet_folder(path, PARQUET) if path.is_dir() else read_parquet(path)
    if path.suffix.lower() in WORKBOOKS:
        from diagsim.tables.workbooks import read_workbook

        return read_workbook(path, expected)
    try:
        return read_text(path, expected, _known_encoding(encoding or "utf-8"))
    except UnicodeError:
        remedy = (
            f"Give its encoding, such as {option('encoding', 'cp1252')} for Excel's plain CSV or "
            f"{option('encoding', 'utf-16')} for its Unicode text, or {_SAVE_AS_UTF8}"
            if has_options
            else f"Open it, and {_SAVE_AS_UTF8}"
        )
        raise InputError(f"{path}: this is not {encoding or 'UTF-8'} text. {remedy}.") from None


def _known_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise InputError(
            f"{option('encoding')}: unknown encoding {quote(name)}. "
            "Give one such as cp1252 or utf-16."
        ) from None
    return name


def _from_frame(frame: pd.DataFrame, source: str) -> Table:
    index = frame.index
    columns: list[tuple[object, object]] = [
        (name, index.get_level_values(level))
        for level, name in enumerate(index.names)
        if name is not None and name not in frame.columns
    ]
    columns += frame.items()
    header = [_column_name(label) for label, _ in columns]
    table = from_columns(source, header, [tidy_column(cells) for _, cells in columns])
    zones = zip(header, (_zone_of(cells) for _, cells in columns), strict=True)
    return replace(table, zones={name: zone for name, zone in zones if zone})


def _zone_of(cells: Any) -> tzinfo | str | None:
    """The time zone of a frame's column. Where each cell has its own, they are taken in UTC."""
    if cells.dtype == object:
        return "UTC" if any(getattr(cell, "tzinfo", None) for cell in cells.array[:100]) else None
    return getattr(getattr(cells.dtype, "pyarrow_dtype", cells.dtype), "tz", None)


def _column_name(label: object) -> str:
    """A DataFrame's label may be a number, or a tuple with a name for each level."""
    return " ".join(map(as_text, label if isinstance(label, tuple) else [label]))
