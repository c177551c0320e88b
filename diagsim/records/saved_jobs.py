"""A folder of records that technicians saved from the troubleshooter page, as one fault log."""

from __future__ import annotations

import csv
import io
import os
from dataclasses import dataclass, replace
from pathlib import Path

from diagsim.common.errors import InputError, counted, listing, quote
from diagsim.common.files import reading
from diagsim.tables.assembly import columns_of, from_columns
from diagsim.tables.header import find_separator
from diagsim.tables.reader import PARQUET, TableSource
from diagsim.tables.table import Table

# What report/templates/troubleshooter_record.js writes, and no other table is likely to have.
_COLUMNS = {"job", "saved", "component", "replaced"}
_Row = dict[str, str]


@dataclass(frozen=True)
class _Jobs(Table):
    """Rows from many files, whose messages name the file."""

    files: tuple[Path, ...] = ()  # By the row's number, less one.

    def place(self, column: str, row: int) -> str:
        return f"{self.files[self.rows[row] - 1]}, column {quote(column)}"


def with_saved_jobs(source: TableSource) -> TableSource:
    """Return the faults in a folder of saved records, or any other source as it is."""
    if not (isinstance(source, str | os.PathLike) and (folder := Path(source)).is_dir()):
        return source
    with reading(folder):
        files = [
            file
            for file in sorted(folder.rglob("*"))
            if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
        ]
    if any(file.suffix.lower() in PARQUET for file in files):
        return source
    records = {file: _rows(file) for file in files if file.suffix.lower() == ".csv"}
    if not any(records.values()):
        raise InputError(
            f"{folder}: this folder holds neither records saved from a troubleshooter page nor "
            "Parquet files. Name such a folder, or a file."
        )
    return _faults(folder, records, [file for file in files if not records.get(file)])


def _faults(folder: Path, records: dict[Path, list[_Row]], strangers: list[Path]) -> Table:
    """Return a row for each faulty component, from the last record that was saved of each job."""
    copies: dict[str, dict[tuple[str, Path], list[_Row]]] = {}
    for file, rows in records.items():
        for row in rows:
            copies.setdefault(row["job"], {}).setdefault((row["saved"], file), []).append(row)
    by_job = [
        [(max(own)[1], row) for row in own[max(own)] if row["component"].strip()]
        for own in copies.values()
    ]
    faults = [fault for own in by_job for fault in own]
    header = list(dict.fromkeys(name for rows in records.values() for row in rows for name in row))
    cells = [[row.get(name, "") for name in header] for _, row in faults]
    table = from_columns(str(folder), header, columns_of(cells, len(header)))
    repeats, idle = sum(map(len, copies.values())) - len(copies), by_job.count([])
    names = listing((file.relative_to(folder) for file in strangers), most=3)
    notes = {
        f"read the records of {counted(len(copies), 'job')}.": True,
        f"{counted(idle, 'job')} found no faulty component.": idle,
        f"left out {counted(repeats, 'record')} of a job that was saved again.": repeats,
        f"left out what is no saved record: {names}.": names,
    }
    said = tuple(f"{folder}: {note}" for note, holds in notes.items() if holds)
    return _Jobs(**vars(replace(table, notes=said)), files=tuple(file for file, _ in faults))


def _rows(file: Path) -> list[_Row]:
    """Return a record's rows, or none if the file is something else.

    `read_table` would take ten times as long over so small a file.
    """
    with reading(file):
        text = file.read_text(encoding="utf-8-sig")
    try:
        separator = find_separator(text.splitlines()[:1])
        lines = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
        header = [name.strip().casefold() for name in next(lines, [])]
        if not _COLUMNS.issubset(header):
            return []
        rows = [dict(zip(header, cells, strict=True)) for cells in lines if "".join(cells).strip()]
    except (csv.Error, ValueError):
        raise InputError(
            f"{file}: the record is cut short, or a quote or a cell is out of place. "
            "Save it from the page again, or take it out of the folder."
        ) from None
    return [row for row in rows if row["saved"] != "saved"]  # Files may have been joined.
