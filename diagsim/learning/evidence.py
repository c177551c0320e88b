"""What a learner is given, and what it has to do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.records.inventory import Inventory

if TYPE_CHECKING:
    from diagsim.records.records import Records

__all__ = ["Evidence", "Inventory", "Learner"]


@dataclass(frozen=True)
class Evidence:
    """An inventory and its fault log. The log has an entry for each row, oldest first."""

    inventory: Inventory
    component: Ints  # A position in the inventory.
    count: Floats
    time: Floats | None = None
    everything_in_service: bool = False  # Predict also for those retired or not yet installed.

    @classmethod
    def of(
        cls, inventory: Inventory, component: ArrayLike, time: ArrayLike | None = None
    ) -> Evidence:
        """One fault a row."""
        rows = np.asarray(component, np.int64)
        return cls(
            inventory, rows, np.ones(len(rows)), None if time is None else np.asarray(time, float)
        )

    @classmethod
    def from_records(cls, records: Records) -> Evidence:
        """What a user's own tables show."""
        return cls(records.inventory, records.component, records.count, records.time)

    @cached_property
    def faults(self) -> Floats:
        """How many faults each component has had."""
        return totals(self.component, self.count, len(self.inventory))

    @cached_property
    def exposure(self) -> Floats:
        """Each component's exposure for the next fault: 0 once it is retired."""
        inventory = self.inventory
        if inventory.retired is None or self.everything_in_service:
            return inventory.exposure
        return inventory.exposure * (inventory.retired > inventory.today)

    @cached_property
    def past_exposure(self) -> Floats:
        """Its exposure times the share of the log's period for which it was in service."""
        return self.discounted(np.inf)[1]

    @property
    def span(self) -> float:
        """Hours from the first fault to the last."""
        return 0.0 if self.time is None or not len(self.time) else float(np.ptp(self.time))

    def first(self, rows: int) -> Evidence:
        """What was known after so many rows."""
        time = None if self.time is None else self.time[:rows]
        return replace(self, component=self.component[:rows], count=self.count[:rows], time=time)

    def discounted(self, half_life: float) -> tuple[Floats, Floats]:
        """Faults and past exposure, when the weight of the past halves every so many hours."""
        inventory, faults = self.inventory, self.faults
        if self.time is None or not self.span:
            return faults, inventory.exposure
        start, end = self.time[0], self.time[-1]
        if half_life < np.inf:
            weights = self.count * np.exp2((self.time - end) / half_life)
            faults = totals(self.component, weights, len(inventory))
        if inventory.in_service is None or inventory.retired is None:
            return faults, inventory.exposure

        def weight_before(time: Any) -> Any:
            age = np.clip(time, start, end) - end
            return age if half_life == np.inf else np.exp2(age / half_life)

        served = weight_before(inventory.retired) - weight_before(inventory.in_service)
        share = served / (weight_before(end) - weight_before(start))
        # One that failed on the log's first or last day was in service for some time, not none.
        least = (faults > 0) / max(100, len(self.time))
        return faults, inventory.exposure * np.maximum(share, least)


class Learner(Protocol):
    """A class that takes no arguments, and has this one method."""

    def fit(self, evidence: Evidence) -> ArrayLike:
        """Each component's weight as the next to fail. The weights need not add up to 1."""
