"""Turning any column into a few states that a learner can use, and saying what was done."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from diagsim.common.arrays import Floats
from diagsim.tables.cells import merge_spellings, natural_order, occurring, translate
from diagsim.tables.date_columns import read_dates
from diagsim.tables.dates import is_date, moment_of
from diagsim.tables.durations import as_clock, is_time_of_day
from diagsim.tables.marks import NO_VALUE, error_cause, is_broken, is_no_date
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, as_date, duration_values, number_values

EMPTY, OTHER = "(empty)", "(other)"
MOST_NUMBERS = 32  # A column with more distinct numbers or dates is grouped into ranges.
MOST_TEXTS = 250
_ID_NAME = re.compile(r"(?i)((^|[\W_])(id|no|nr|num|number|key|ref|serial)|[a-z]{3}(?-i:Id|ID)|#)$")


@dataclass(frozen=True)
class Categories:
    """A column as a variable with a few states."""

    name: str
    states: tuple[str, ...]
    codes: Any  # Each row's state, in the smallest unsigned type that holds them.
    ordered: int = 0  # How many of the first states are numbers, times or dates, in rising order.
    as_it_stands: bool = True  # Each value is a state: none was grouped, merged or empty.


@dataclass(frozen=True)
class _Scale:
    """The order of a column's values."""

    magnitudes: Floats  # For each distinct cell, or NaN where it has none.
    kind: str  # What the values are, in the plural.
    label: Callable[[float], str]

    def rising(self) -> Any:
        """The positions of the cells that have a magnitude, from the least."""
        return np.argsort(self.magnitudes)[: np.count_nonzero(~np.isnan(self.magnitudes))]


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
    errors = _errors_in(table, name, required)
    scale = _scale(table, name, spelling)
    if scale is None:
        if not required and (all_differ or distinct > max(MOST_NUMBERS, filled / 2)):
            return None, "left out: looks like an id or free text"
        labels, order, done = _as_texts(table.values(name), column, required)
    elif not required and scale.kind == "numbers" and all_differ and _counts_rows(scale.magnitudes):
        return None, "left out: looks like an id"
    elif distinct > MOST_NUMBERS or (distinct > 8 and 2 * distinct > filled and not required):
        labels, order, done = _as_ranges(column, scale, min(ranges, filled // 4))
    else:
        labels = table.values(name)
        order, done = [labels[at] for at in scale.rising()], ""
    ordered = 0 if scale is None else len(order)
    states = list(dict.fromkeys([*order, *labels, *([EMPTY] if filled < len(column) else [])]))
    categories = _coded(name, column, labels, states, ordered)
    if len(categories.states) == 1:
        return categories, "left out: the same in every row"
    remarks = [
        done or f"{len(categories.states)} values",
        *(["spellings of one value merged"] if merged else []),
        *([f"empty cells are the value {EMPTY}"] if filled < len(column) else []),
        *errors,
    ]
    return replace(categories, as_it_stands=not done and len(remarks) == 1), "; ".join(remarks)


def _scale(table: Table, name: str, spelling: Spelling) -> _Scale | None:
    """The column's values in an order, where all but a few marks for "unknown" have one."""
    cells = table.columns[name].categories
    allowed, dated = len(cells) // 50, []
    if cells.dtype == object:
        texts = table.values(name)
        if not any(character.isdigit() for text in texts[:100] for character in text):
            return None
        allowed += sum(bool(is_no_date(t) or error_cause(t)) for t in texts if not t[0].isdigit())
        # A sample saves slow attempts, and a question about the one date among a column's notes.
        dated = [
            is_date(text) for text in texts[:100] if not (is_no_date(text) or error_cause(text))
        ]
    if not (dated and all(dated)):
        numbers = number_values(table, name, spelling)
        if np.isnan(numbers).sum() <= min(allowed, len(cells) - 1):
            return _Scale(numbers, "numbers", "{:.10g}".format)
        hours = np.fmax(numbers, duration_values(table, name))
        if np.isnan(hours).sum() <= min(allowed, len(cells) - 1):
            is_clock = all(map(is_time_of_day, cells[~np.isnan(hours)]))
            return _Scale(hours, "times of day" if is_clock else "durations", as_clock)
    if 2 * sum(dated) < len(dated):
        return None
    hours, absent = read_dates(table, name, spelling.dates)
    if absent.all():
        # A database with no type for times of day stores them on its day zero.
        clocks = np.array([m.clock if m else np.nan for m in map(moment_of, table.values(name))])
        return _Scale(clocks, "times of day", as_clock) if (clocks > 0).sum() > 1 else None
    if np.isnan(hours).all() or (np.isnan(hours) & ~absent).sum() > allowed:
        return None
    is_brief = np.nanmax(hours) - np.nanmin(hours) < 24 * MOST_NUMBERS and np.nanmax(hours % 24) > 0
    return _Scale(hours, "dates", _as_moment if is_brief else as_date)


def _as_moment(hours: float) -> str:
    return f"{as_date(hours)} {as_clock(hours % 24)}"


def _errors_in(table: Table, name: str, required: bool) -> list[str]:
    """Refuse a column that formulas have spoilt, or else give a remark on its errors."""
    table.refuse_errors(name, is_broken if required else NO_VALUE.__eq__)
    rows = table.errors(name)
    if rows is None:
        return []
    first = int(rows.argmax())
    return [f"errors such as {table.text(name, first)} in row {table.rows[first]} count as unknown"]


def _counts_rows(numbers: Floats) -> bool:
    return bool((numbers % 1 == 0).all() and np.ptp(numbers) < 2 * len(numbers))


def _uses(column: pd.Categorical) -> Any:
    return np.bincount(column.codes[column.codes >= 0], minlength=len(column.categories))


def _as_texts(
    labels: list[str], column: pd.Categorical, keep_all: bool
) -> tuple[list[str], list[str], str]:
    if len(labels) <= MOST_TEXTS or keep_all:
        return labels, natural_order(labels), ""
    commonest = np.lexsort((np.array(labels), -_uses(column)))[:MOST_TEXTS]
    kept = {labels[at] for at in commonest}
    done = f"the {MOST_TEXTS} commonest of {len(labels):,} values; the rest are {OTHER}"
    return [label if label in kept else OTHER for label in labels], natural_order(kept), done


def _as_ranges(
    column: pd.Categorical, scale: _Scale, count: int
) -> tuple[list[str], list[str], str]:
    """Cut into ranges of about equally many rows, each named after its ends."""
    magnitudes, known = scale.magnitudes, scale.rising()
    uses = _uses(column)[known]
    middles = (np.cumsum(uses) - uses / 2) / uses.sum()
    labels = np.full(len(magnitudes), OTHER, dtype=object)
    order = []
    for members in np.split(known, np.flatnonzero(np.diff((middles * count).astype(int))) + 1):
        ends = map(scale.label, magnitudes[members[[0, -1]]].tolist())
        order.append(" to ".join(dict.fromkeys(ends)))
        labels[members] = order[-1]
    order = list(dict.fromkeys(order))
    return list(labels), order, f"{scale.kind} in {len(order)} ranges"


def _coded(
    name: str, column: pd.Categorical, labels: list[str], states: list[str], ordered: int
) -> Categories:
    """Number the rows by state, and drop the states that no row has."""
    position = {state: at for at, state in enumerate(states)}
    lookup = np.array([*(position[label] for label in labels), position.get(EMPTY, 0)])
    codes = translate(column.codes, lookup.astype(np.min_scalar_type(len(states) - 1)))
    used = occurring(codes, len(states))
    if not used.all():
        codes = translate(codes, (np.cumsum(used) - 1).astype(codes.dtype))
    kept = tuple(state for state, is_used in zip(states, used, strict=True) if is_used)
    return Categories(name, kept, codes, int(used[:ordered].sum()))
