"""A table as cases: each column a variable with a few states, and each cell one byte."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError, quote, unknown
from diagsim.tables.categories import OTHER, Categories, categorise
from diagsim.tables.cells import fold
from diagsim.tables.table import Table, column_key
from diagsim.tables.values import Spelling, number_values

RANGES = 5
MOST_STATES = 256
MOST_COLUMNS = 5000


@dataclass(frozen=True)
class Cases:
    """The columns that a network can use, as numbered variables with numbered states."""

    source: str
    names: list[str]
    states: list[tuple[str, ...]]
    codes: Any  # By variable and case.
    treatment: dict[str, str]  # What was done with each of the table's columns.
    notes: tuple[str, ...]
    ordered: dict[str, int]  # How many of a variable's first states are values in rising order.
    as_they_stand: frozenset[str]  # The columns in which each value is a state.
    # The codes of columns that were left out, but may say which rows belong to one system.
    unused_labels: list[Any]
    # For each required column of numbers, the least and the greatest in each ordered state.
    bounds: dict[str, Floats]

    @classmethod
    def of(
        cls,
        table: Table,
        spelling: Spelling,
        *,
        required: Sequence[str] = (),
        exclude: Sequence[str] = (),
    ) -> Cases:
        """`required` columns are kept even if they look like ids."""
        if not len(table):
            raise InputError(f"{table.source}: there are no rows to learn from.")
        if len(table.columns) > MOST_COLUMNS:
            raise InputError(f"{table.source}: more than {MOST_COLUMNS:,} columns. Choose fewer.")
        needed, unwanted = (
            {table.require(name) for name in names} for names in (required, exclude)
        )
        codes = np.empty((len(table.columns), len(table)), np.uint8)
        kept: list[Categories] = []
        treatment, bounds = {}, {}
        for name in table.columns:
            if name in unwanted - needed:
                treatment[name] = "left out, as asked"
                continue
            found, treatment[name] = categorise(
                table, name, spelling, ranges=RANGES, required=name in needed
            )
            if found is None:
                continue
            if len(found.states) > MOST_STATES:
                found = _commonest(found)
                treatment[name] = f"the {MOST_STATES - 1} commonest values; the rest are {OTHER}"
            if name in needed and found.ordered:
                bounds[name] = _bounds(table, found, spelling)
            codes[len(kept)] = found.codes
            kept.append(replace(found, codes=None))  # Frees this copy of them.
        if not kept:
            raise InputError(f"{table.source}: every column is an id, free text or empty.")
        as_they_stand = {own.name for own in kept if own.as_it_stands and len(own.states) > 1}
        return cls(
            source=table.source,
            names=[own.name for own in kept],
            states=[own.states for own in kept],
            codes=codes[: len(kept)],
            treatment=treatment,
            notes=table.notes,
            ordered={own.name: own.ordered for own in kept},
            as_they_stand=frozenset(as_they_stand),
            unused_labels=[
                column.codes
                for name, column in table.columns.items()
                if name not in as_they_stand and 1 < len(column.categories) <= len(table) // 5
            ],
            bounds=bounds,
        )

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(states) for states in self.states], np.int64)

    def find(self, name: str) -> str | None:
        """The variable of this name, as the table spells it."""
        if name in self.names:
            return name
        return next((own for own in self.names if column_key(own) == column_key(name)), None)

    def variable(self, name: str) -> int:
        """The number of the column that a user names, or an error that says why there is none."""
        if (found := self.find(name)) is not None:
            return self.names.index(found)
        if name in self.treatment:
            raise InputError(f"{self.source}: the column {quote(name)} was {self.treatment[name]}.")
        raise InputError(f"{self.source}: {unknown('column', name, self.names)}")

    def state(self, variable: int, given: object) -> int:
        """The state that a user names, or that holds their number. Otherwise, an error."""
        states = self.states[variable]
        for code, state in enumerate(states):
            if fold(state) == fold(str(given).strip()):
                return code
        with suppress(ValueError):
            number = float(str(given))
            for code, (least, greatest) in enumerate(self.bounds.get(self.names[variable], [])):
                if least <= number <= greatest:
                    return code
        raise InputError(
            f"{self.source}: {quote(self.names[variable])} has no state {quote(given)}. "
            f"Its states are: {', '.join(states)}."
        )


def _commonest(column: Categories) -> Categories:
    """The column with its rarer states merged into one, so that a byte holds each."""
    by_use = np.argsort(-np.bincount(column.codes), kind="stable")
    kept = np.sort(by_use[: MOST_STATES - 1])
    lookup = np.full(len(column.states), len(kept), np.uint8)
    lookup[kept] = np.arange(len(kept))
    states = (*(column.states[at] for at in kept), OTHER)
    return Categories(column.name, states, lookup[column.codes], as_it_stands=False)


def _bounds(table: Table, column: Categories, spelling: Spelling) -> Floats:
    """The least and the greatest number in each ordered state. They are NaN for dates."""
    numbers = np.append(number_values(table, column.name, spelling), np.nan)
    states = np.full(len(numbers), len(column.states))
    states[table.columns[column.name].codes] = column.codes
    bounds = np.full((2, len(column.states) + 1), np.nan)
    np.fmin.at(bounds[0], states, numbers)
    np.fmax.at(bounds[1], states, numbers)
    return bounds.T[: column.ordered]
