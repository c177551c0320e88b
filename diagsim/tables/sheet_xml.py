"""What calamine does not tell of a sheet, taken from the workbook's own XML.

That is formulas that were never calculated, and in OpenDocument also errors and merged cells.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import product
from pathlib import Path
from posixpath import join, normpath
from typing import TypeAlias
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, is_zipfile

from diagsim.tables.marks import NO_VALUE, error_cause

Position: TypeAlias = tuple[int, int]  # A row and a column, from 0.
Merge: TypeAlias = tuple[Position, Position]  # The first cell and the last.

# Parsing a sheet here is slow, so it is first searched for a sign of anything to find.
_EXCEL_STARTS = (b'"e"', b"'e'", b"<f", b":f")
_EXCEL_SIGNS = re.compile(
    rb"""t=["']e["']|(?:f>|<[\w:]*f\b[^<>]*/>)\s*<(?:/[\w:]*c>|[\w:]*v\s*/>|[\w:]*v>0?<)"""
)
_OPEN_DOCUMENT_SIGNS = re.compile(rb"-spanned=|:formula=")


@dataclass
class SheetDetails:
    """The cells that hold no value though they should, and the merges if calamine lacks them."""

    errors: dict[Position, str] = field(default_factory=dict)
    merges: list[Merge] | None = None


def sheet_details(path: Path, sheet: str) -> SheetDetails:
    if is_zipfile(path):
        with ZipFile(path) as archive:
            if "content.xml" in archive.namelist():
                return _open_document_details(archive.read("content.xml"), sheet)
            if "xl/workbook.xml" in archive.namelist():
                return SheetDetails(dict(_excel_errors(archive, sheet)))
    return SheetDetails()


def column_letters(position: int) -> str:
    """A for 0, and AA for 26."""
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    """By their names without a namespace, since those differ between editions of the formats."""
    return {_local(name): value for name, value in element.attrib.items()}


def _excel_errors(archive: ZipFile, sheet: str) -> Iterator[tuple[Position, str]]:
    book = fromstring(archive.read("xl/workbook.xml"))
    link = next(
        _attributes(e)["id"] for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet
    )
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    xml = archive.read(members[normpath(join("xl", target)).lstrip("/").lower()])
    if not (any(start in xml for start in _EXCEL_STARTS) and _EXCEL_SIGNS.search(xml)):
        return
    # A program that cannot calculate stores 0 for every formula, and asks Excel to do it.
    settings = book.find("{*}calcPr")
    is_stale = settings is not None and settings.get("fullCalcOnLoad") in ("1", "true")
    zeros: list[Position] = []
    for position, cell in _excel_cells(xml):
        value = cell.findtext("{*}v")
        if cell.get("t") == "e":
            yield position, value or NO_VALUE
        elif cell.find("{*}f") is not None and cell.find("{*}is") is None:
            if value is None or (not value and cell.get("t") != "str"):
                yield position, NO_VALUE
            elif value == "0":
                zeros.append(position)
            else:
                is_stale = False
    if is_stale:
        yield from ((position, NO_VALUE) for position in zeros)


def _excel_cells(xml: bytes) -> Iterator[tuple[Position, Element]]:
    """A row or a cell that does not give its place follows the one before it."""
    row = -1
    for _, element in iterparse(BytesIO(xml)):
        if _local(element.tag) == "row":
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = _column_number(cell.get("r", "")) - 1 if "r" in cell.attrib else column + 1
                yield (row, column), cell
            element.clear()


def _column_number(reference: str) -> int:
    """1 for A7, and 27 for AA7."""
    letters = reversed(reference.rstrip("0123456789").upper())
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters))


def _open_document_details(xml: bytes, sheet: str) -> SheetDetails:
    errors: dict[Position, str] = {}
    merges: list[Merge] = []
    if _OPEN_DOCUMENT_SIGNS.search(xml):
        for (row, column), cell in _open_document_cells(xml, sheet):
            about = _attributes(cell)
            height, width = (int(about.get(f"number-{n}-spanned", 1)) for n in ("rows", "columns"))
            if height * width > 1:
                merges.append(((row, column), (row + height - 1, column + width - 1)))
            shown = "".join(cell.itertext()).strip()
            if "formula" in about and (error_cause(shown) or "error" in cell.attrib.values()):
                errors[row, column] = shown
            elif (
                "formula" in about and not len(cell) and not any(k.endswith("value") for k in about)
            ):
                errors[row, column] = NO_VALUE
    return SheetDetails(errors, merges)


def _open_document_cells(xml: bytes, sheet: str) -> Iterator[tuple[Position, Element]]:
    """The cells with a formula or a span. Equal neighbours are stored once, with a count."""
    row, is_inside = 0, False
    for event, element in iterparse(BytesIO(xml), ("start", "end")):
        if _local(element.tag) == "table" and event == "start":
            is_inside = _attributes(element).get("name") == sheet
        elif _local(element.tag) == "table-row" and event == "end":
            rows, column = int(_attributes(element).get("number-rows-repeated", 1)), 0
            for cell in element if is_inside else ():
                about = _attributes(cell)
                columns = int(about.get("number-columns-repeated", 1))
                if about.keys() & {"formula", "number-rows-spanned", "number-columns-spanned"}:
                    for position in product(
                        range(row, row + rows), range(column, column + columns)
                    ):
                        yield position, cell
                column += columns
            row += rows * is_inside
            element.clear()
