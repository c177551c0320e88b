"""A table's columns as the groups of a fit, and as its covariates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError, quote
from diagsim.common.options import option
from diagsim.records.keys import with_key
from diagsim.records.resolution import CALENDAR_YEAR
from diagsim.tables.categories import EMPTY
from diagsim.tables.cells import merge_spellings, natural_order
from diagsim.tables.marks import is_not_known
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, by_row, holds_dates, quantity_values, times

MOST_LEVELS = 50


@dataclass(frozen=True)
class Covariates:
    """Numbers that may lengthen or shorten a life, with a row for each of the table's."""

    names: list[str]
    values: Floats
    notes: list[str]


def groups_in(table: Table, columns: Sequence[str]) -> tuple[Ints, list[str]]:
    """Each row's group, and the groups' names in natural order. No columns make no names."""
    if not columns:
        return np.zeros(len(table), np.int64), []
    merged = {name: merge_spellings(table.columns[name]) for name in columns}
    table, column = with_key(replace(table, columns=merged), columns)
    table.refuse_errors(column)
    codes, texts = table.columns[column].codes, table.values(column)
    names = list(dict.fromkeys([*natural_order(texts), *[EMPTY] * bool((codes < 0).any())]))
    position = {name: at for at, name in enumerate(names)}
    return np.array([position.get(text, 0) for text in (*texts, EMPTY)])[codes], names


def covariates_in(table: Table, columns: Sequence[str], spelling: Spelling) -> Covariates | None:
    """Numbers stand as they are, dates as years, and each text against the column's commonest."""
    found: dict[str, Floats] = {}
    notes = []
    for column in columns:
        table.refuse_errors(column)
        numbers = quantity_values(table, column, spelling)
        known = (
            sum(not is_not_known(text) for text in table.values(column))
            if np.isnan(numbers).any()
            else len(numbers)
        )
        if 2 * np.count_nonzero(~np.isnan(numbers)) > known:
            found[column] = by_row(table, column, numbers)
        elif holds_dates(table, column, spelling):
            found[column] = 1970 + times(table, column, spelling)[0] / CALENDAR_YEAR
            notes.append(f"The effect of {quote(column)} is that of a date one year later.")
        else:
            levels, usual = _levels(table, column)
            found |= levels
            notes.append(
                f"The effects of {quote(column)} are against {quote(usual)}, its commonest value."
            )
            continue
        problem = "{} is not a number, and a covariate needs one in every row. Write one."
        table.refuse(np.isnan(found[column]), column, problem)
    return Covariates(list(found), np.column_stack(list(found.values())), notes) if found else None


def _levels(table: Table, column: str) -> tuple[dict[str, Floats], str]:
    """A column of 0 and 1 for each value but the commonest, and that value."""
    level, names = groups_in(table, [column])
    if not 1 < len(names) <= MOST_LEVELS:
        raise InputError(
            f"{table.source}, column {quote(column)}: a covariate of text needs from 2 to "
            f"{MOST_LEVELS} values, and this has {len(names):,}. Leave it out of "
            f"{option('covariates')}, or give it to {option('by')}."
        )
    usual = int(np.bincount(level).argmax())
    others = {
        f"{column}={name}": (level == at) * 1.0 for at, name in enumerate(names) if at != usual
    }
    return others, names[usual]
