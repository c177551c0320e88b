"""The options for reading an inventory and a fault log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from diagsim.tables.table import Table, names_in
from diagsim.tables.values import Spelling


@dataclass(frozen=True)
class Reading:
    """Which columns mean what, and which rows to keep. Each has an option of the same name."""

    id: str = "id"
    exposure: str | None = None
    attributes: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    in_service: str | None = None
    retired: str | None = None
    component: str = "component"
    time: str | None = None
    count: str | None = None
    where: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    since: str | None = None
    skip_unknown: bool = False
    dates: str | None = None
    decimal: Literal["point", "comma"] | None = None

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.dates, self.decimal)

    def column(self, table: Table, given: str | None, *usual: str) -> str | None:
        """The column given, or else one with a usual name that has not been put to another use."""
        if given:
            return table.require(given)
        other_uses = map(table.find, names_in(self.exclude) + names_in(self.attributes or ()))
        found = table.find(*usual)
        return None if found in other_uses else found
