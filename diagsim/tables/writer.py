"""Writing result tables, whole or piece by piece. The file appears only once it is complete."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from diagsim.common.files import atomic, write_text
from diagsim.tables.cells import FORMULA


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write a table for people to read: ten digits, and quotes only where they are needed."""
    if path.suffix.lower() in (".parquet", ".xlsx"):
        with streaming(path) as write:
            write(frame)
        return
    write_text(path, as_csv(frame, _separator(path)))


def as_csv(frame: pd.DataFrame, separator: str = ",") -> str:
    """The text that `write_table` writes."""
    return _inert(frame).to_csv(
        sep=separator, index=False, float_format="%.10g", lineterminator="\n"
    )


@contextmanager
def streaming(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that appends rows. It must be called at least once."""
    if path.suffix.lower() == ".xlsx":
        from diagsim.tables.workbook_writer import workbook

        with workbook(path) as append:
            yield partial(append, path.stem)
        return
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    as_parquet = path.suffix.lower() == ".parquet"
    with atomic(path) as draft, ExitStack() as open_files:
        writer: Any = None

        def write(frame: pd.DataFrame) -> None:
            nonlocal writer
            rows = pa.Table.from_pandas(
                frame if as_parquet else _inert(frame), preserve_index=False
            )
            if writer is None:
                writer = open_files.enter_context(
                    pyarrow.parquet.ParquetWriter(draft, rows.schema)
                    if as_parquet
                    else pyarrow.csv.CSVWriter(
                        str(draft), rows.schema, write_options=_csv_options(frame, path)
                    )
                )
            writer.write_table(rows)

        yield write


def _csv_options(frame: pd.DataFrame, path: Path) -> Any:
    import pyarrow.csv

    # Arrow quotes all text or none, so it quotes only if some text calls for it.
    texts = (
        str(text)
        for _, cells in frame.select_dtypes(exclude="number").items()
        for text in cells.astype("category").cat.categories
    )
    plain = not any(set(text) & set(',\t"\r\n') for text in texts)
    return pyarrow.csv.WriteOptions(
        delimiter=_separator(path), quoting_style="none" if plain else "needed"
    )


def _separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """Mark text that a spreadsheet would run as a formula. The reader removes the mark."""

    def mark(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    marked = frame.copy(deep=False)
    for name, cells in frame.select_dtypes(exclude=["number", "bool"]).items():
        marked[name] = cells.astype("category").cat.rename_categories(mark)
    return marked.rename(columns=mark)
