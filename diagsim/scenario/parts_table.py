"""Writing the table that `parts` names into the document, as if it had been typed there.

So its values are checked like any others, and a dotted key can change them.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from diagsim.common.errors import InputError, quote, unknown
from diagsim.common.time_units import HOURS_IN
from diagsim.scenario import limits
from diagsim.scenario.changes import with_value
from diagsim.scenario.document import Cell, Listing, Mapping
from diagsim.scenario.keys import PartKeys
from diagsim.scenario.plain import from_plain
from diagsim.scenario.ranges import escaped, expand
from diagsim.scenario.terms import keys_meant, unknown_key
from diagsim.tables.marks import is_not_known
from diagsim.tables.reader import read_table
from diagsim.tables.table import Table, column_key
from diagsim.tables.values import Spelling, by_row, duration_values, number_values

_NAME_COLUMNS = "part", "part number", "part no", "id", "name"
_PER_SYSTEM = "per_system"
_KEYS = {column_key(key): key for key in (*PartKeys.model_fields, _PER_SYSTEM)}
# Under these keys, a heading's unit, such as EUR or pcs, changes no number.
_UNITLESS = "cost", "failure_cost", "stock", "at", "quantity", "capacity", _PER_SYSTEM
_HEADING = re.compile(
    rf"(?i)(.+?)(?:[\s,_]*[(\[](?:in )?(.*)[)\]]|[\s,_]+(?:in[ _])?({'|'.join(HOURS_IN)}))?"
)
_MOST_CELLS = limits.VALUES // 3


class _Column(NamedTuple):
    """A column that holds one of a part's values."""

    heading: str
    keys: tuple[str, ...]  # Those that lead from the part to the value.
    unit: str
    site: str  # If it is a site's stock.


def with_parts_table(document: Mapping, path: Path) -> Mapping:
    """The document with the table's parts, and any components and sites' stock that it gives."""
    table = read_table(path, role="parts", expected=(*_NAME_COLUMNS, *_KEYS), has_options=False)
    name_column = table.find(*_NAME_COLUMNS) or table.require("part", "It holds the parts' names.")
    names, columns = table.ids(name_column), _columns(table, name_column)
    if not 0 < len(names) * (1 + len(columns)) <= _MOST_CELLS:
        raise InputError(f"{table.source}: needs a row, and at most {_MOST_CELLS:,} values.")
    line, parts = document.lines.get("parts"), from_plain({})
    assert not isinstance(line, Cell)
    for name, row in zip(names, table.rows, strict=True):
        parts[name], parts.lines[name] = from_plain({}), Cell(line, table.source, row)
    for column in columns:
        cells = [
            (name, text, Cell(line, table.source, row, column.heading))
            for name, row, text in zip(names, table.rows, _texts(table, column), strict=True)
            if text
        ]
        if column.site:
            document = _with_site_stock(document, table, column, cells)
        elif column.keys == (_PER_SYSTEM,):
            document = _with_components(document, table, column, cells)
        else:
            for name, text, cell in cells:
                _put(parts[name], column.keys, text, cell)
    return with_value(document, ("parts",), parts, line)  # type: ignore[no-any-return]


def _columns(table: Table, name_column: str) -> list[_Column]:
    """The columns that are named like keys. Others are left out, unless they seem to mean one."""
    columns: dict[object, _Column] = {}
    others = []
    for heading in (heading for heading in table.columns if heading != name_column):
        written, _, site = heading.partition("@")
        match = _HEADING.fullmatch(unicodedata.normalize("NFKC", written).strip())
        first, *rest = match[1].rstrip(".").split(".") if match else [""]
        key = _KEYS.get(column_key(first))
        if not match or not key:
            others.append((heading, first))
            continue
        if site and (key != "stock" or rest):
            raise _refusal(table, heading, "only `stock` is given by site. Rename it.")
        steps = ["_".join(step.lower().split()) for step in rest]
        if key == "modes" and rest:  # A mode's name is the user's own.
            steps[0] = rest[0].strip()
        column = _Column(heading, (key, *steps), match[2] or match[3] or "", site.strip())
        if (twin := columns.setdefault((column.keys, column.site), column)) is not column:
            raise _refusal(table, heading, f"{quote(twin.heading)} gives the same. Keep one.")
    given = {column.keys[0] for column in columns.values()}
    for heading, first in others:
        if (meant := keys_meant(first, _KEYS.values())) and given.isdisjoint(meant):
            remedy = "Rename the column, or delete it if it means something else."
            raise _refusal(table, heading, f"{unknown_key(first, _KEYS.values())} {remedy}")
    return list(columns.values())


def _refusal(table: Table, heading: str, message: str) -> InputError:
    return InputError(f"{table.source}, column {quote(heading)}: {message}")


def _texts(table: Table, column: _Column) -> Iterator[str]:
    """Each row's value as a scenario file would spell it, or "" if it has none."""
    heading = column.heading
    table.refuse_errors(heading)
    is_empty = table.matching(heading, is_not_known)
    if column.keys in (("stock",), (_PER_SYSTEM,)) and not column.site:
        # In a file, no stock means an unlimited one. In a spreadsheet, it often means none.
        remedy = "Write a number" + ", or `unlimited`" * (column.keys == ("stock",))
        table.refuse(is_empty, heading, f"{{}} does not say how many. {remedy}.")
    numbers = by_row(table, heading, number_values(table, heading, Spelling())).tolist()
    hours = by_row(table, heading, duration_values(table, heading)).tolist()
    unit = "" if column.keys[-1] in _UNITLESS else re.sub("^1 ?/", "/", column.unit)
    for text, number, duration, empty in zip(
        table.texts(heading), numbers, hours, is_empty, strict=True
    ):
        if not math.isnan(number):
            yield f"{number:.15g} {'' if '%' in text else unit}".strip()
        else:
            yield "" if empty else text if math.isnan(duration) else f"{duration:.15g}"


def _put(holder: Any, keys: tuple[str, ...], text: str, cell: Cell) -> None:
    """Set a value in a part's entry, and make the mappings on the way."""
    key, *rest = keys
    if key in holder and not (rest and isinstance(holder[key], Mapping)):
        other = quote(holder.lines[key].column)
        raise InputError(f"{cell}: the column {other} gives this value too. Fill in one of them.")
    holder.lines.setdefault(key, cell)
    if rest:
        _put(holder.setdefault(key, from_plain({})), tuple(rest), text, cell)
    else:
        holder[key] = text


_Cells = list[tuple[str, str, Cell]]  # Each one's part, its text, and where it is.


def _with_components(document: Any, table: Table, column: _Column, cells: _Cells) -> Any:
    """The document with so many components of each part, which are named after it."""
    if document.get("components"):
        raise _refusal(table, column.heading, "the scenario has `components` too. Keep one.")
    components = Listing()
    components.lines = []
    for name, text, cell in cells:
        if not (text.isascii() and text.isdigit() and len(text) < 9):
            raise InputError(f"{cell}: {quote(text)} is not a number of units. Write one.")
        if count := int(text):
            pattern = escaped(name) + f"_{{1..{count}}}" * (count > 1)
            components.append(from_plain({"id": pattern, "part": name}, cell))
            components.lines.append(cell)
    return with_value(document, ("components",), components, cells[0][2])


def _with_site_stock(document: Any, table: Table, column: _Column, cells: _Cells) -> Any:
    """The document with one site's stock. A range that holds the site is written out."""
    sites, written = Listing(), document.get("sites")
    sites.lines = []
    known: list[str] = []
    for entry, line in zip(written, written.lines, strict=True) if _is_listed(written) else ():
        names = []
        with suppress(ValueError):  # The reader of sites reports a bad range.
            names = expand(entry["name"], {}, limits.SITES)
        known += names
        entries = [entry]
        if column.site in names:
            entries = [with_value(entry, ("name",), escaped(name), line) for name in names]
            at = names.index(column.site)
            if entry.get("stock"):
                raise _refusal(table, column.heading, "the site has a `stock` too. Keep one.")
            stock = from_plain({})
            for name, text, cell in cells:
                stock[name], stock.lines[name] = text, cell
            entries[at] = with_value(entries[at], ("stock",), stock, Cell(line, table.source))
        sites += entries
        sites.lines += [line] * len(entries)
    if column.site not in known:
        raise _refusal(table, column.heading, unknown("site", column.site, known))
    return with_value(document, ("sites",), sites, document.lines["sites"])


def _is_listed(sites: Any) -> bool:
    return isinstance(sites, list) and all(
        isinstance(entry, dict) and isinstance(entry.get("name"), str) for entry in sites
    )


def without_parts_table(document: Any) -> Any:
    """The document without the components and the sites' stock that a table of parts gave."""
    if isinstance(document.lines.get("components"), Cell):
        document = with_value(document, ("components",), None, None)
    for at, site in enumerate(document["sites"]) if _is_listed(document.get("sites")) else ():
        if isinstance(site.lines.get("stock"), Cell):
            document = with_value(document, ("sites", at, "stock"), None, None)
    return document
