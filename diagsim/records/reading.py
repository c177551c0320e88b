"""The options for reading an inventory and its logs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Literal, TypeAlias

import numpy as np

from diagsim.records.conditions import Condition, conditions_given
from diagsim.records.keys import Key, key_given
from diagsim.tables.cells import as_text
from diagsim.tables.reader import TableSource
from diagsim.tables.table import Table, names_in
from diagsim.tables.values import Spelling

# A date, a month, a year or hours: as text, a number, or a date of Python's, NumPy's or pandas'.
Moment: TypeAlias = str | float | date | np.datetime64
# A column's name. In a data frame it may be a number.
Column: TypeAlias = str | int
Columns: TypeAlias = Column | Iterable[Column]  # Text may hold several names, with commas.
_COLUMNS = {"exposure", "in_service", "retired", "time", "count", "mode"}


@dataclass(frozen=True)
class Reading:
    """Which columns mean what, and which rows to keep. Each has an option of the same name."""

    id: Key = "id"
    exposure: str | None = None
    attributes: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    in_service: str | None = None
    retired: str | None = None
    component: Key = "component"
    time: str | None = None
    count: str | None = None
    mode: str | None = None
    where: Sequence[Condition | str] = ()
    replacements: TableSource | None = None
    replacements_where: Sequence[Condition | str] = ()
    since: Moment | None = None
    until: Moment | None = None
    skip_unknown: bool = False
    dates: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Reading:
        """From a user's keywords. A number stands for the name or the cell that spells it."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() & _COLUMNS:
            given[name] = as_text(given[name])
        for name in given.keys() & {"attributes", "exclude"}:
            given[name] = _texts(given[name])
        for name in given.keys() & {"id", "component"}:
            given[name] = key_given(given[name])
        for name in given.keys() & {"where", "replacements_where"}:
            given[name] = conditions_given(given[name])
        return cls(**given)

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Reading:
        """From all the arguments of a function that has keywords for the options."""
        return cls.of({option.name: arguments.get(option.name) for option in fields(cls)})

    @property
    def spelling(self) -> Spelling:
        """The options that settle ambiguous dates and numbers."""
        return Spelling(self.dates, self.decimal)

    def column(self, table: Table, given: str | None, *usual: str) -> str | None:
        """The column given, or else one with a usual name that has not been put to another use."""
        if given:
            return table.require(given)
        other_uses = map(table.find, (*self.exclude, *(self.attributes or ())))
        found = table.find(*usual)
        return None if found in other_uses else found


def _texts(given: object) -> list[str]:
    """From text with commas, from one value, or from several."""
    if isinstance(given, str):
        return names_in(given)
    return names_in(list(map(as_text, given if isinstance(given, Iterable) else [given])))
