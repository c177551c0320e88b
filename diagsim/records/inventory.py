"""The components that are observed, with their attributes, exposure and service dates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints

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
    today: float = 0.0  # The last date known to have passed. Later service dates are plans.
    key_values: tuple[list[str], ...] = ()  # Those of each column, if several make up the ids.

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_serving(self) -> Bools:
        """Which components are in service today."""
        if self.in_service is None or self.retired is None:
            return np.ones(len(self), bool)
        return (self.in_service <= self.today) & (self.today < self.retired)

    def hours_served(self, times: Floats, weights: Floats | None = None) -> Floats:
        """The hours in service from the first of these rising times to each, over all components.

        Each component's hours are multiplied by its weight, which by default is its exposure.
        """
        weights = self.exposure if weights is None else weights
        if self.in_service is None or self.retired is None or not len(times):
            return np.asarray((times - times[:1]) * weights.sum())
        changes = np.clip(np.append(self.in_service, self.retired), times[0], times[-1])
        order = np.argsort(changes, kind="stable")
        serving = np.maximum(np.cumsum(np.append(weights, -weights)[order]), 0)
        served = np.append(0, np.cumsum(serving[:-1] * np.diff(changes[order])))
        return np.asarray(np.interp(times, changes[order], served))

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
