"""What histories add up to, in memory that does not grow with their number."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.intervals import Moments
from diagsim.plant.layout import CURVE_BINS, Outputs
from diagsim.plant.model import Model

# Percentiles are taken from the first histories, so that memory does not grow with the rest.
_RUNS_FOR_RANGES, _CELLS_FOR_RANGES = 20_000, 4_000_000


def unavailabilities(model: Model, outputs: Outputs) -> Floats:
    """The share of the horizon that systems were down, in each history."""
    downtime: Floats = outputs.sites["downtime"].sum(axis=1)
    return np.minimum(downtime / (model.horizon * model.systems), 1.0)


def costs_beyond_stock(model: Model, outputs: Outputs) -> Floats:
    """Each history's running cost, less the units of a one-time buy, which its stock includes."""
    return _costs(model, outputs, [part.removal_cost for part in model.parts])


def _costs(model: Model, outputs: Outputs, unit_costs: list[float]) -> Floats:
    """The cost of each history's work, removed units and downtime."""
    prices = {
        "failures": np.add(unit_costs, [part.failure_cost for part in model.parts]),
        "maintained": np.add(unit_costs, [part.maintenance_cost for part in model.parts]),
        "good_removed": np.array(unit_costs),
    }
    costs: Floats = model.outage_cost * unavailabilities(model, outputs)
    for event, by_part in prices.items():
        if by_part.any():
            costs += (outputs.shelves[event] * np.tile(by_part, model.grid.shape[0])).sum(axis=1)
    return costs


@dataclass(frozen=True)
class Tally:
    """The moments of each measure over some histories."""

    measures: dict[str, Moments]
    blame: Floats  # Total hours, by component and cause.
    kept: dict[str, Floats]  # Some measures of each history in one batch. A sum has none.
    first_failures: tuple[Ints, ...]  # For each of the first batches, by history and part.

    @classmethod
    def of(
        cls, model: Model, outputs: Outputs, keep: Collection[str] = (), **more: Floats
    ) -> Tally:
        """`more` adds measures, each with a value for each history."""
        runs, sites, hours = len(outputs.sites), len(model.sites), model.horizon
        shelves = outputs.shelves.reshape(runs, -1, len(model.parts))
        by_part = {
            field: shelves[field][:, :sites].sum(axis=1)
            for field in ("failures", "stockouts", "maintained", "maintenance_skipped")
        }
        samples = {
            "unavailability": unavailabilities(model, outputs),
            "outages": outputs.sites["outages"].sum(axis=1) / model.systems,
            "running_cost": _costs(model, outputs, [p.discard_cost for p in model.parts]),
            "cost_beyond_stock": costs_beyond_stock(model, outputs),
            "curve": outputs.curve * (CURVE_BINS / hours / model.systems),
            "site_unavailability": outputs.sites["downtime"] / (hours * model.grid.systems),
            "backorders": shelves["backorder_hours"][:, :sites].sum(axis=1) / hours,
            "shelf_backorders": shelves["backorder_hours"] / hours,
            "shelf_empty": shelves["empty_hours"] / hours,
            "shelf_empty_downtime": shelves["downtime_while_empty"],
            "good_removed": outputs.shelves["good_removed"].sum(axis=1),
            **by_part,
            **more,
        }
        measures = {name: Moments.of(values) for name, values in samples.items()}
        kept = {name: samples[name] for name in keep}
        return cls(measures, outputs.blame, kept, (by_part["failures"],))

    def __add__(self, other: Tally) -> Tally:
        measures = {name: own + other.measures[name] for name, own in self.measures.items()}
        cells = self.runs * len(self.measures["failures"].mean)
        has_room = self.runs < _RUNS_FOR_RANGES and cells < _CELLS_FOR_RANGES
        failures = self.first_failures + other.first_failures * has_room
        return Tally(measures, self.blame + other.blame, {}, failures)

    def failure_ranges(self) -> list[tuple[int, int]]:
        """By part, the 5th and 95th percentiles of one history's failures."""
        counts = np.concatenate(self.first_failures)
        ends = np.quantile(counts, [0.05, 0.95], axis=0, method="inverted_cdf")
        return [(int(low), int(high)) for low, high in ends.T]

    @property
    def runs(self) -> int:
        return self.measures["unavailability"].count

    @property
    def unavailability(self) -> Moments:
        return self.measures["unavailability"]
