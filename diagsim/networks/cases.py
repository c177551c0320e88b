"""A table as cases: each column a variable with a few states, and each cell one byte."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from diagsim.common.arrays import Ints
from diagsim.common.errors import InputError, quote, unknown
from diagsim.tables.categories import categorise
from diagsim.tables.cells import fold
from diagsim.tables.table import Table, column_key
from diagsim.tables.values import Spelling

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
        names: list[str] = []
        states, treatment, ordered, as_they_stand = [], {}, {}, set()
        for name in table.columns:
            if name in unwanted - needed:
                treatment[name] = "left out, as asked"
                continue
            found, treatment[name] = categorise(
                table, name, spelling, ranges=RANGES, required=name in needed
            )
            if found and len(found.states) > MOST_STATES:
                raise InputError(
                    f"{table.source}, column {quote(name)}: {len(found.states):,} states, "
                    "and the limit "
                    f"is {MOST_STATES}. Group them, or choose another column."
                )
            if found:
                codes[len(names)] = found.codes
                names.append(name)
                states.append(found.states)
                ordered[name] = found.ordered
                if found.as_it_stands and len(found.states) > 1:
                    as_they_stand.add(name)
        if not names:
            raise InputError(f"{table.source}: every column is an id, free text or empty.")
        labels = [
            column.codes
            for name, column in table.columns.items()
            if name not in as_they_stand and 1 < len(column.categories) <= len(table) // 5
        ]
        return cls(
            table.source,
            names,
            states,
            codes[: len(names)],
            treatment,
            table.notes,
            ordered,
            frozenset(as_they_stand),
            labels,
        )

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(states) for states in self.states], np.int64)

    def variable(self, name: str) -> int:
        """The number of the column that a user names, or an error that says why there is none."""
        keys = [column_key(known) for known in self.names]
        if name in self.names or column_key(name) in keys:
            return self.names.index(name) if name in self.names else keys.index(column_key(name))
        if name in self.treatment:
            raise InputError(f"{self.source}: the column {quote(name)} was {self.treatment[name]}.")
        raise InputError(f"{self.source}: {unknown('column', name, self.names)}")

    def state(self, variable: int, given: object) -> int:
        """The number of the state that a user names, or an error that lists the states."""
        states = self.states[variable]
        for code, state in enumerate(states):
            if fold(state) == fold(str(given).strip()):
                return code
        raise InputError(
            f"{self.source}: {quote(self.names[variable])} has no state {quote(given)}. "
            f"Its states are: {', '.join(states)}."
        )
