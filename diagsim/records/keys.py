"""The column, or the several columns, that say which component a row is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from diagsim.tables.cells import recode
from diagsim.tables.table import Table, names_in

Key: TypeAlias = str | tuple[str, ...]  # Text is one column's name, or several with commas.

_BETWEEN = "/"


def key_given(given: object) -> Key:
    """From a user's keyword. Text is kept whole, since a column's own name may have a comma."""
    return given.strip() if isinstance(given, str) else tuple(names_in(given))


def expected_names(*keys: Key) -> list[str]:
    """The names to look for in a header row."""
    whole = (key for key in keys if isinstance(key, str))
    return [*whole, *(name for key in keys for name in names_in(key))]


def named_columns(table: Table, given: str | Sequence[str]) -> list[str]:
    """The names in a list, or in text with commas, where a column's own name may have a comma."""
    if not isinstance(given, str):
        return list(given)
    pieces, names = given.split(","), []
    while pieces:
        lengths = range(len(pieces), 0, -1)
        taken = next((n for n in lengths if table.find(",".join(pieces[:n]))), 1)
        names.append(",".join(pieces[:taken]).strip())
        del pieces[:taken]
    return list(filter(None, names))


def key_columns(table: Table, key: Key, otherwise: Key, remedy: str) -> list[str]:
    """The table's columns for a key. If it lacks them and has any of `otherwise`, it is those."""
    names, others = named_columns(table, key) or [""], named_columns(table, otherwise)
    if not all(map(table.find, names)) and any(map(table.find, others)):
        names = others
    return list(dict.fromkeys(table.require(name, remedy) for name in names))


def with_key(table: Table, columns: Sequence[str]) -> tuple[Table, str]:
    """The table with one column that holds each row's whole key, and that column's name.

    Machine A and part "pump" make the id A/pump. A piece that has a slash or a quotation mark is
    quoted, so that different keys never make the same id.
    """
    if len(columns) == 1:
        return table, columns[0]
    combination = np.zeros(len(table), np.int64)
    for column in columns:
        table.refuse_errors(column)
        cells = table.columns[column]
        combination = pd.factorize(combination * (len(cells.categories) + 1) + cells.codes + 1)[0]
    first = np.unique(combination, return_index=True)[1]
    pieces = (
        np.array([*map(_quoted, table.values(name)), ""], object)[table.columns[name].codes[first]]
        for name in columns
    )
    ids = [_BETWEEN.join(key) if any(key) else "" for key in zip(*pieces, strict=True)]
    name = _BETWEEN.join(columns)
    while name in table.columns:
        name += "'"
    return replace(table, columns=table.columns | {name: recode(combination, ids)}), name


def ids_of(table: Table, key: Key) -> list[str]:
    """Each row's id, in a table that must name each component once."""
    keyed, column = with_key(table, key_columns(table, key, (), ""))
    return keyed.ids(column)


def spelled_as(table: Table, column: str, known: Sequence[str], *, strict: bool) -> Table:
    """The table with a key's column in the inventory's spelling, wherever one fits."""
    table = table.matched_to(column, known, strict=strict)
    cells, texts = table.columns[column], table.values(column)
    position = np.full(len(texts) + 1, -1)
    position[cells.codes] = table.positions(column, known)
    respelled = [known[at] if at >= 0 else text for at, text in zip(position, texts, strict=False)]
    return replace(table, columns=table.columns | {column: recode(cells.codes, respelled)})


def _quoted(piece: str) -> str:
    return '"{}"'.format(piece.replace('"', '""')) if _BETWEEN in piece or '"' in piece else piece
