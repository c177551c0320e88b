"""Equipment as the plant's arrays, ready to start histories from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Floats, Records
from diagsim.plant.layout import BY_ORDER, BY_REPAIR, NEVER, UNLIMITED, Outset, Plant
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.model import Part, Site
from diagsim.scenario.shelves import Stock


@dataclass(frozen=True)
class Model:
    """A scenario as a `fresh` plant, in which every unit works and every shelf is full."""

    fresh: Plant
    doubts: dict[str, Records]  # The arrays of `Outset` that are not those of a plant.
    grid: ShelfGrid
    ids: dict[str, int]
    accounts: list[tuple[str, str | None]]  # Each one's component and mode.
    technicians: int
    outage_cost: float  # Of an unavailability of 1.
    demands: Floats  # On each shelf in one history, roughly.
    events: float  # In one history, roughly.

    @property
    def outset(self) -> Outset:
        arrays = self.fresh._asdict() | self.doubts
        return Outset(*(arrays[name] for name in Outset._fields))

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.grid.parts

    @property
    def sites(self) -> tuple[Site, ...]:
        return self.grid.sites

    @property
    def is_fleet(self) -> bool:
        return self.grid.is_fleet

    @property
    def horizon(self) -> float:
        return float(self.fresh.clock["horizon"][0])

    @property
    def systems(self) -> int:
        return len(self.fresh.systems)

    @property
    def components(self) -> int:
        return len(self.ids)

    @property
    def modes(self) -> list[tuple[str, str]]:
        """The name of each part and each of its failure modes."""
        return [(part.name, mode.name) for part in self.parts for mode in part.modes]

    @property
    def has_demand(self) -> bool:
        return len(self.fresh.flows) > 0

    def with_stock(self, stock: Stock, workbenches: int | None = None) -> Model:
        """The same equipment with other stock, and so the same random lives."""
        shelves, clock = copied(self.fresh.shelves), self.fresh.clock.copy()
        changed = [self.grid.numbers[shelf] for shelf in stock]
        shelves["units"][changed] = [
            UNLIMITED if units is None else units for units in stock.values()
        ]
        store, parts = shelves[-len(self.parts) :], self.parts
        refills = [BY_REPAIR if p.turnaround else BY_ORDER if p.lead_time else NEVER for p in parts]
        store["refill"] = np.where(store["units"] < UNLIMITED, refills, NEVER)
        store["stock_position"], store["reorder_at"] = store["units"], store["units"] - 1
        store["order_quantity"] = 1
        for at, part in enumerate(parts):
            if part.reorder:
                store["reorder_at"][at], store["order_quantity"][at] = part.reorder
        if workbenches:
            clock["free_benches"] = workbenches
        return replace(self, fresh=self.fresh._replace(shelves=shelves, clock=clock))

    def with_forcings(self, forcings: Records) -> Model:
        """The model for one batch of forced histories, whose times include the warm-up."""
        clock = self.fresh.clock.copy()
        clock["horizon"], clock["warm_up"] = clock["warm_up"] + clock["horizon"], 0
        fresh = self.fresh._replace(clock=clock)
        return replace(self, fresh=fresh, doubts=self.doubts | {"forcings": forcings})

    @property
    def units(self) -> int:
        """A bound on the units that can be on their way at once."""
        shelves = self.fresh.shelves
        shelved = shelves["units"][shelves["units"] < UNLIMITED].sum()
        batched = sum(sum(part.reorder) for part in self.parts if part.reorder)
        return int(shelved + batched + len(self.fresh.positions) + len(shelves))


def copied(records: Records) -> Records:
    """A copy that is made byte by byte. NumPy's goes field by field, which is far slower."""
    return records.view(np.uint8).copy().view(records.dtype)
