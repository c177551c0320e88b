"""Turning any column into a few states that a learner can use, and saying what was done."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from diagsim.common.arrays import Bools, Floats
from diagsim.tables.cells import merge_spellings, natural_order, translate
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, as_date, date_values, number_values

EMPTY, OTHER = "(empty)", "(other)"
MOST_NUMBERS = 32  # A column with more distinct numbers or dates is grouped into ranges.
MOST_TEXTS = 250
_ID_NAME = re.compile(r"(?i)((^|[\W_])(id|no|nr|num|number|key|ref|serial)|[a-z]{3}(?-i:Id|ID)|#)$")
_NOT_KNOWN = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?"}


@dataclass(frozen=True)
class Categories:
    """A column as a variable with a few states."""

    name: str
    states: tuple[str, ...]
    codes: Any  # Each row's state, in the smallest unsigned type that holds them.
    ordered: int = 0  # How many of the first states are numbers or dates, in rising order.
    as_it_stands: bool = True  # Each value is a state: none was grouped, merged or empty.


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def categorise(
    table: Table, name: str, spelling: Spelling, *, ranges: int, required: bool = False
) -> tuple[Categories | None, str]:
    """The column's states, or None for an id or free text, and a phrase that says what was done.

    A `required` column is never left out as an id or as free text.
    """
    column = merge_spellings(table.columns[name])
    merged = len(column.categories) < len(table.columns[name].categories)
    table = replace(table, columns=table.columns | {name: column}) if merged else table
    distinct = len(column.categories)
    if not distinct:
        return None, "left out: empty"
    filled = len(column) if column.codes.min() >= 0 else int(np.count_nonzero(column.codes >= 0))
    all_differ = distinct == filled >= 8
    if not required and named_like_id(name) and (all_differ or distinct > MOST_NUMBERS):
        return None, "left out: looks like an id"
    magnitudes, dated = _magnitudes(table, name, spelling)
    if magnitudes is None:
        if not required and (all_differ or distinct > max(MOST_NUMBERS, filled / 2)):
            return None, "left out: looks like an id or free text"
        labels, order, done = _as_texts(column, required)
    elif not required and not dated and all_differ and _counts_rows(magnitudes):
        return None, "left out: looks like an id"
    elif distinct > MOST_NUMBERS or (distinct > 8 and 2 * distinct > filled and not required):
        labels, order, done = _as_ranges(column, magnitudes, dated, min(ranges, filled // 4))
    else:
        known = np.argsort(magnitudes)[: np.count_nonzero(~np.isnan(magnitudes))]
        labels = table.values(name)
        order, done = [labels[at] for at in known], ""
    ordered = 0 if magnitudes is None else len(order)
    states = list(dict.fromkeys([*order, *labels, *([EMPTY] if filled < len(column) else [])]))
    categories = _coded(name, column, labels, states, ordered)
    if len(categories.states) == 1:
        return categories, "left out: the same in every row"
    remarks = [
        done or f"{len(categories.states)} values",
        *(["spellings of one value merged"] if merged else []),
        *([f"empty cells are the value {EMPTY}"] if filled < len(column) else []),
    ]
    return replace(categories, as_it_stands=not done and len(remarks) == 1), "; ".join(remarks)


def _magnitudes(table: Table, name: str, spelling: Spelling) -> tuple[Floats | None, bool]:
    """Each distinct text as a number or a date, where all but a few marks for "unknown" are."""
    texts = table.values(name)
    if not any(character.isdigit() for text in texts[:100] for character in text):
        return None, False
    allowed = sum(text.casefold() in _NOT_KNOWN for text in texts) + len(texts) // 50
    for read, dated in (number_values, False), (date_values, True):
        magnitudes = read(table, name, spelling)
        if np.isnan(magnitudes).sum() <= allowed:
            return magnitudes, dated
    return None, False


def _counts_rows(numbers: Floats) -> bool:
    return bool((numbers % 1 == 0).all() and np.ptp(numbers) < 2 * len(numbers))


def _uses(column: pd.Categorical) -> Any:
    return np.bincount(column.codes[column.codes >= 0], minlength=len(column.categories))


def _as_texts(column: pd.Categorical, keep_all: bool) -> tuple[list[str], list[str], str]:
    labels = list(column.categories)
    if len(labels) <= MOST_TEXTS or keep_all:
        return labels, natural_order(labels), ""
    commonest = np.lexsort((np.array(labels), -_uses(column)))[:MOST_TEXTS]
    kept = {labels[at] for at in commonest}
    done = f"the {MOST_TEXTS} commonest of {len(labels):,} values; the rest are {OTHER}"
    return [label if label in kept else OTHER for label in labels], natural_order(kept), done


def _as_ranges(
    column: pd.Categorical, magnitudes: Floats, dated: bool, count: int
) -> tuple[list[str], list[str], str]:
    """Cut into ranges of about equally many rows, each named after its ends."""
    known = np.argsort(magnitudes)[: np.count_nonzero(~np.isnan(magnitudes))]
    uses = _uses(column)[known]
    middles = (np.cumsum(uses) - uses / 2) / uses.sum()
    labels = np.full(len(magnitudes), OTHER, dtype=object)
    order = []
    for members in np.split(known, np.flatnonzero(np.diff((middles * count).astype(int))) + 1):
        ends = (as_date(end) if dated else f"{end:.10g}" for end in magnitudes[members[[0, -1]]])
        order.append(" to ".join(dict.fromkeys(ends)))
        labels[members] = order[-1]
    order = list(dict.fromkeys(order))
    return list(labels), order, f"{'dates' if dated else 'numbers'} in {len(order)} ranges"


def _coded(
    name: str, column: pd.Categorical, labels: list[str], states: list[str], ordered: int
) -> Categories:
    """Number the rows by state. A DataFrame's categories may be unused, and those are dropped."""
    position = {state: at for at, state in enumerate(states)}
    lookup = np.array([*(position[label] for label in labels), position.get(EMPTY, 0)])
    codes = translate(column.codes, lookup.astype(np.min_scalar_type(len(states) - 1)))
    used = _occurring(codes, len(states))
    if not used.all():
        codes = translate(codes, (np.cumsum(used) - 1).astype(codes.dtype))
    kept = tuple(state for state, is_used in zip(states, used, strict=True) if is_used)
    return Categories(name, kept, codes, int(used[:ordered].sum()))


def _occurring(codes: Any, count: int) -> Bools:
    if codes.itemsize > 1:
        return np.bincount(codes, minlength=count) > 0
    as_bytes = codes.tobytes()  # A search of bytes stops at the first hit.
    return np.array([code in as_bytes for code in range(count)])
