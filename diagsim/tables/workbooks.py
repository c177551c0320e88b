"""Reading the one sheet of a workbook that holds the table."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import python_calamine as calamine

from diagsim.common.errors import InputError, listing, quote
from diagsim.tables.assembly import columns_of, from_columns
from diagsim.tables.cells import as_text
from diagsim.tables.header import ROWS_SEARCHED, Header, column_names, find_header
from diagsim.tables.marks import NO_VALUE, error_cause
from diagsim.tables.merged_cells import unmerge
from diagsim.tables.sheet_xml import SheetDetails, column_letters, sheet_details
from diagsim.tables.table import Table, column_key

# The releases for Python 3.10 read an error as an empty cell, so `sheet_xml` looks for them too.
_KEEP_ERRORS: Any = {"preserve_errors": True} if hasattr(calamine, "CellError") else {}


@dataclass(frozen=True)
class _Sheet:
    name: str
    cells: Any
    header: Header


def read_workbook(path: Path, expected: Collection[str]) -> Table:
    """Read the visible sheet with an expected column, or else the only one with any cells."""
    try:
        sheet = _chosen(path, _visible_sheets(path, expected), expected)
        details = sheet_details(path, sheet.name)
    except calamine.PasswordError:
        raise InputError(f"{path}: it has a password. Save a copy without one.") from None
    except (calamine.CalamineError, BadZipFile, ParseError) as error:
        raise InputError(
            f"{path}: not a readable workbook ({error}). Open it, and save it as .xlsx."
        ) from None
    rows = _rows(sheet.cells, details)
    header = find_header(str(path), rows, expected)
    if NO_VALUE in header.names:
        raise InputError(f"{path}, header row: {error_cause(NO_VALUE)}")
    merges = details.merges if details.merges is not None else sheet.cells.merged_cell_ranges
    notes = unmerge(rows, merges or (), header, expected)
    columns = columns_of(rows[header.end :], len(header.names))
    table = from_columns(str(path), header.names, columns, header.end + 1)
    names = column_names(str(path), header.names, [len(c.categories) > 0 for c in columns])
    return replace(
        table,
        notes=tuple(f"{path}: {note}" for note in notes),
        letters={name: column_letters(at) for at, name in names.items()},
    )


def _visible_sheets(path: Path, expected: Collection[str]) -> list[_Sheet]:
    sheets = []
    with path.open("rb") as file, warnings.catch_warnings():
        # The releases for Python 3.10 lack the option that this warning asks for.
        warnings.filterwarnings("ignore", "The default load_merged_cells")
        book = calamine.CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            is_visible = about.visible == calamine.SheetVisibleEnum.Visible
            if is_visible and about.typ == calamine.SheetTypeEnum.WorkSheet:
                cells = book.get_sheet_by_name(about.name)
                top = cells.to_python(skip_empty_area=False, nrows=ROWS_SEARCHED)
                if any(as_text(cell) for row in top for cell in row):
                    sheets.append(_Sheet(about.name, cells, find_header(str(path), top, expected)))
    return sheets


def _chosen(path: Path, sheets: list[_Sheet], expected: Collection[str]) -> _Sheet:
    if not sheets:
        raise InputError(
            f"{path}: the file is empty, or its table is on a hidden sheet. It needs a visible "
            "sheet with at least a row of column names."
        )
    wanted = set(map(column_key, expected))
    fitting = [s for s in sheets if wanted.intersection(map(column_key, s.header.names))]
    if len(fitting or sheets) == 1:
        return (fitting or sheets)[0]
    names = listing(quote(sheet.name) for sheet in fitting or sheets)
    problem = (
        f"none of the sheets {names} has a column {' or '.join(map(quote, expected))}"
        if wanted and not fitting
        else f"the table could be on any of the sheets {names}"
    )
    raise InputError(f"{path}: {problem}. Hide the others, or save it as a file of its own.")


def _rows(cells: Any, details: SheetDetails) -> list[list[Any]]:
    """The sheet from its first cell on, with each error as the text that a spreadsheet shows."""
    rows: list[list[Any]] = cells.to_python(skip_empty_area=False, **_KEEP_ERRORS)
    if _KEEP_ERRORS:
        for row in rows:
            if calamine.CellError in map(type, row):
                row[:] = [cell.value if type(cell) is calamine.CellError else cell for cell in row]
    for (at, column), text in details.errors.items():
        rows.extend([] for _ in range(at + 1 - len(rows)))
        rows[at].extend([""] * (column + 1 - len(rows[at])))
        rows[at][column] = text
    return rows
