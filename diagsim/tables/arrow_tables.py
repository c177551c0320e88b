"""Reading Parquet files and folders, and the tables of Arrow and Polars, a batch at a time."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from diagsim.common.errors import InputError, listing, quote
from diagsim.tables.assembly import from_columns
from diagsim.tables.cells import (
    GrowingColumn,
    as_text,
    coded_column,
    recode,
    stacked,
    tidy_column,
    without_unused,
)
from diagsim.tables.table import Table

_BATCH_ROWS = 1 << 19
_EMPTY_PARTITION = "__HIVE_DEFAULT_PARTITION__"

_Columns = list[tuple[str, pd.Categorical]]


def from_arrow(table: object, source: str) -> Table:
    """Read any table in memory that can hand itself over to Arrow."""
    try:
        whole = pa.table(table)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"{source}: not a table with named columns ({error}).") from None
    columns = [
        (field.name, _column(field, cells.chunks))
        for field, cells in zip(whole.schema, whole.columns, strict=True)
        if not _is_unnamed_index(field.name)
    ]
    return _zoned(_table(source, _counting_index(whole.schema, len(whole)) + columns), whole.schema)


def read_parquet(path: Path) -> Table:
    """Read one Parquet file."""
    columns, schema = _parquet_columns(path)
    return _zoned(_table(str(path), columns), schema)


def read_parquet_folder(folder: Path, suffixes: Sequence[str]) -> Table:
    """Read the files of one table in turn. A folder named like `site=north` adds that column."""
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{folder}: a Delta or Iceberg folder also holds deleted rows. Export it as Parquet."
        )
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder}: this is a folder with no Parquet files. Name a file.")
    pieces = []
    zones: dict[str, Any] = {}
    for path in files:
        table = read_parquet(path)
        pieces.append(_with_partitions(table, path, folder))
        zones |= table.zones
    for path, piece in zip(files, pieces, strict=True):
        if differing := piece.keys() ^ pieces[0].keys():
            raise InputError(
                f"{path}: its columns differ from those of {files[0]} in "
                f"{listing(map(quote, sorted(differing)))}. Keep one table in a folder."
            )
    names = list(pieces[0])
    columns = [(name, stacked([piece.pop(name) for piece in pieces])) for name in names]
    return replace(_table(str(folder), columns), zones=zones)


def _with_partitions(table: Table, path: Path, folder: Path) -> dict[str, pd.Categorical]:
    columns = dict(table.columns)
    for part in path.relative_to(folder).parent.parts:
        name, equals, value = part.partition("=")
        if equals:
            # Arrow would guess a type for the value, and make 7 of the id 007.
            cell = "" if value == _EMPTY_PARTITION else as_text(unquote(value))
            columns.setdefault(unquote(name), recode(np.zeros(len(table), np.int8), [cell]))
    return columns


def _parquet_columns(path: Path) -> tuple[_Columns, Any]:
    """The file's columns, and its schema."""
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            schema = pyarrow.parquet.read_schema(file)
            flat = [field.name for field in schema if not _storage(field.type).num_fields]
            # In nanoseconds, the default, Spark's 9999-12-31 would overflow to 1816.
            parquet = pyarrow.parquet.ParquetFile(
                file, read_dictionary=flat, coerce_int96_timestamp_unit="us"
            )
            columns = _counting_index(schema, parquet.metadata.num_rows)
            for field in schema:
                if not _is_unnamed_index(field.name):
                    batches = parquet.iter_batches(_BATCH_ROWS, columns=[field.name])
                    chunks = (batch[batch.schema.names.index(field.name)] for batch in batches)
                    columns.append((field.name, _column(field, chunks)))
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a Parquet table ({error}). Export it again.") from None
    return columns, schema


def _table(source: str, columns: _Columns) -> Table:
    return from_columns(source, [as_text(n) for n, _ in columns], [cells for _, cells in columns])


def _zoned(table: Table, schema: Any) -> Table:
    """The table with the time zones that its schema gives."""
    zones = {as_text(field.name): getattr(field.type, "tz", None) for field in schema}
    return replace(table, zones={name: zone for name, zone in zones.items() if zone})


def _is_unnamed_index(name: str) -> bool:
    return name.startswith("__index_level_")


def _counting_index(schema: Any, rows: int) -> _Columns:
    """pandas stores an index that counts, such as the ids 101 to 199, as a description only."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    ranges = {
        str(index["name"]): np.arange(index["start"], index["stop"], index["step"])
        for index in indexes
        if isinstance(index, dict) and index["name"] is not None
    }
    return [
        (name, tidy_column(numbers))
        for name, numbers in ranges.items()
        if len(numbers) == rows and name not in schema.names
    ]


def _storage(kind: Any) -> Any:
    return getattr(kind, "storage_type", kind)


def _column(field: Any, chunks: Iterable[Any]) -> pd.Categorical:
    kind = _storage(field.type)
    if kind.num_fields or pa.types.is_interval(kind):  # Lists and records cannot be hashed.
        return tidy_column([cell for chunk in chunks for cell in chunk.to_pylist()])
    column = GrowingColumn()
    for chunk in chunks:
        _append(column, getattr(chunk, "storage", chunk))
    values = column.values()
    if (frequency := _period_frequency(field)) and len(values):
        values = pd.PeriodIndex.from_ordinals(values, freq=frequency)
    finished = coded_column(column.codes(), values)
    return without_unused(finished) if pa.types.is_dictionary(kind) else finished


def _append(column: GrowingColumn, cells: Any) -> None:
    """Add a piece of an Arrow column."""
    if pa.types.is_float16(cells.type):
        cells = cells.cast(pa.float32())
    coded = cells.dictionary_encode()
    kind, codes = coded.dictionary.type, coded.indices
    is_native = pa.types.is_primitive(kind) and not (
        pa.types.is_boolean(kind) or pa.types.is_time(kind) or pa.types.is_null(kind)
    )
    values = (
        coded.dictionary.to_numpy(zero_copy_only=False)
        if is_native
        else coded.dictionary.to_pylist()
    )
    codes = codes.cast("int32").fill_null(-1) if codes.null_count else codes
    column.extend(codes.to_numpy().astype(np.min_scalar_type(-len(values) - 1)), values)


def _period_frequency(field: Any) -> str | None:
    """pandas stores a period as a count of days, months or the like, and names which."""
    # Arrow knows the type only once pandas has registered it, and else leaves it in the metadata.
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return str(field.type.freq)
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") != b"pandas.period":
        return None
    frequency: str = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return frequency.replace("A-", "Y-")  # Before version 2.2, pandas called a year A.
