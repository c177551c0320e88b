"""Rows that people and exports add to a table, and that are not records."""

import re
from collections.abc import Callable

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.tables.cells import spelled, translate
from diagsim.tables.header import BRACKETED
from diagsim.tables.marks import error_cause, is_no_date
from diagsim.tables.table import Table, column_key

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|```|\(?\d+ rows?( \w+)?\)?", re.IGNORECASE)
_SUBTOTALS = [
    "Subtotal",
    "subtotal",
    "SUBTOTAL",
    "Sub-total",
    "Sub total",
    "Sub Total",
    "Subtotal:",
]
_RULE = re.compile(r"[-=:+ ]+")
_UNITS_LABEL = re.compile(r"(?i)(units?|uom)( of measure)?:?")
_UNIT = re.compile(r"(1/)?(\D|(?<=m)[23]){1,20}")
_QUANTITY = re.compile(r"[+-]?[$€£.]?\d")


def without_stray_rows(table: Table) -> Table:
    """Drop empty rows, repeated headers, a row of units at the top, subtotals and a total."""
    empty = _rows_where_all(table, lambda name, text: not text)
    if empty.any():
        table = table.keep(~empty)
    if len(table.columns) > 1:
        first = next(iter(table.columns))
        if (table.columns[first].codes < 0).any():
            idle = _rows_where_all(
                table, lambda n, t: not t or (n != first and bool(error_cause(t)))
            )
            table = _without(table, idle, "rows that hold only formulas with no result")
        headers = _rows_where_all(table, lambda name, text: column_key(text) == column_key(name))
        table = _without(table, headers, "rows that repeat the header")
        if table.columns[first].categories.dtype == object:
            table = _without(table, np.asarray(table.columns[first].isin(_SUBTOTALS)), "subtotals")
    if len(table) > 1 and len(table.columns) > 1 and _is_units(table):
        table = _without_row(table, 0, "units")
    if len(table) > 1 and _is_total(table):
        table = _without_row(table, len(table) - 1, "a total")
    return table


def _rows_where_all(table: Table, accepts: Callable[[str, str], bool]) -> Bools:
    """Each column is asked only about the rows that those with fewer values have left."""
    rows = np.ones(len(table), bool)
    for name, column in sorted(table.columns.items(), key=lambda item: len(item[1].categories)):
        accepted = np.zeros(len(column.categories) + 1, bool)
        accepted[-1] = accepts(name, "")
        if column.categories.dtype == object:
            asked = np.arange(len(column.categories))
            if np.count_nonzero(rows) < len(asked):
                asked = np.setdiff1d(column.codes[rows], -1)
            accepted[asked] = [accepts(name, spelled(c)) for c in column.categories[asked].tolist()]
        rows &= translate(column.codes, accepted)
        if not rows.any():
            break
    return rows


def _is_units(table: Table) -> bool:
    """Whether the first row holds only brackets, dashes, and short words on top of numbers.

    A row that calls itself "Units" may also have words on top of text.
    """
    texts = {name: text for name in table.columns if (text := table.text(name, 0))}
    words = {n: t for n, t in texts.items() if not (BRACKETED.fullmatch(t) or _RULE.fullmatch(t))}
    if not all(_UNIT.fullmatch(text) and _is_alone(table, name, 0) for name, text in words.items()):
        return False
    if any(is_no_date(text) or error_cause(text) for text in words.values()):
        return False
    on_numbers = [name for name in words if _has_numbers_below(table, name)]
    if words and _UNITS_LABEL.fullmatch(next(iter(texts.values()))):
        return bool(on_numbers) or len(words) < len(texts)
    return len(on_numbers) == len(words)


def _has_numbers_below(table: Table, name: str) -> bool:
    column = table.columns[name]
    texts = [spelled(c) for at, c in enumerate(column.categories[:50]) if at != column.codes[0]]
    known = [text for text in texts if not is_no_date(text)]
    return len(table) > 3 and bool(known) and all(map(_QUANTITY.match, known))


def _is_total(table: Table) -> bool:
    """Whether the last row has a label such as "Total" that no other row has.

    The label comes first, or the row has gaps and no other words: a loss, too, can be total.
    """
    texts = {name: text for name in table.columns if (text := table.text(name, -1))}
    for at, (name, text) in enumerate(texts.items()):
        if _TOTAL.fullmatch(text) and _is_alone(table, name, -1):
            others = [other for other in texts.values() if other != text]
            has_gaps = len(texts) < len(table.columns)
            return at == 0 or (has_gaps and all(re.fullmatch(r"[\d., ]+", o) for o in others))
    return False


def _is_alone(table: Table, name: str, row: int) -> bool:
    codes = table.columns[name].codes
    return bool(np.count_nonzero(codes == codes[row]) == 1)


def _without(table: Table, rows: Bools, what: str) -> Table:
    return table.without(rows, what, f"left out {what}.")


def _without_row(table: Table, row: int, what: str) -> Table:
    return _without(
        table, np.arange(len(table)) == row, f"row {table.rows[row]}, which holds {what}"
    )
