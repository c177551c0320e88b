"""Rows that people and exports add to a table, and that are not records."""

import re
from collections.abc import Callable

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.tables.table import Table, column_key

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|```|\(?\d+ rows?( \w+)?\)?", re.IGNORECASE)
_UNIT = re.compile(r"\(.*\)|\[.*\]|-")
_WORD = re.compile(r"\D{1,12}")


def without_stray_rows(table: Table) -> Table:
    """Drop empty rows, repeated headers, a row of units at the top and a total at the bottom."""
    empty = _rows_where_all(table, lambda name, text: not text)
    if empty.any():
        table = table.keep(~empty)
    if len(table.columns) > 1:
        headers = _rows_where_all(table, lambda name, text: column_key(text) == column_key(name))
        if headers.any():
            table = table.keep(~headers, "left out rows that repeat the header.")
    if len(table) > 1 and len(table.columns) > 1 and _is_units(table):
        table = _without(table, 0, "units")
    if len(table) > 1 and _is_total(table):
        table = _without(table, len(table) - 1, "a total")
    return table


def _rows_where_all(table: Table, accepts: Callable[[str, str], bool]) -> Bools:
    rows = np.ones(len(table), bool)
    for name in sorted(table.columns, key=lambda name: len(table.columns[name].categories)):
        rows &= table.matching(name, lambda text: accepts(name, text))  # noqa: B023
        if not rows.any():
            break
    return rows


def _is_units(table: Table) -> bool:
    """Whether the first row holds only brackets, dashes, and short words on top of numbers."""
    for name, column in table.columns.items():
        text = str(column[0])
        if column.codes[0] >= 0 and not _UNIT.fullmatch(text):
            below = [value[0].isdigit() for value in table.values(name)[:50] if value != text]
            is_alone = np.count_nonzero(column.codes == column.codes[0]) == 1
            if not (_WORD.fullmatch(text) and is_alone and len(below) > 2 and all(below)):
                return False
    return True


def _is_total(table: Table) -> bool:
    """Whether the last row has a label such as "Total" that no other row has."""
    for column in table.columns.values():
        code = column.codes[-1]
        if code >= 0 and _TOTAL.fullmatch(str(column[-1])):
            return bool(np.count_nonzero(column.codes == code) == 1)
    return False


def _without(table: Table, row: int, what: str) -> Table:
    return table.keep(
        np.arange(len(table)) != row, f"left out row {table.rows[row]}, which holds {what}."
    )
