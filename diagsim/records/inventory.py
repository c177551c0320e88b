"""The components that are observed, with their attributes, exposure and service dates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from diagsim.common.arrays import Floats, Ints

if TYPE_CHECKING:
    from diagsim.tables.categories import Categories

RANGES = 10  # An attribute with many numbers or dates is cut into this many ranges.


@dataclass(frozen=True)
class Inventory:
    """Every array has an entry for each component. Dates are in hours, as the faults' times are."""

    ids: list[str]
    attributes: tuple[Categories, ...]
    exposure: Floats
    in_service: Floats | None = None  # Given together, with -inf and inf where there is no date.
    retired: Floats | None = None
    today: float = 0.0  # The last date known to have passed. Later retirements are plans.

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def codes(self) -> Any:
        """Each component's state of each attribute, with a row for each attribute."""
        rows = [attribute.codes for attribute in self.attributes]
        return np.array(rows, np.uint32).reshape(len(rows), len(self))

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(attribute.states) for attribute in self.attributes], np.int64)

    @cached_property
    def cells(self) -> tuple[Any, Ints]:
        """The distinct columns of `codes`, and which of them each component has."""
        cell = np.zeros(len(self), np.int64)
        for codes, size in zip(self.codes, self.sizes, strict=True):
            if int(cell.max()) * int(size) > 2**61:
                cell = np.unique(cell, return_inverse=True)[1]
            cell = cell * size + codes
        _, first, cell = np.unique(cell, return_index=True, return_inverse=True)
        return np.ascontiguousarray(self.codes[:, first]), cell
