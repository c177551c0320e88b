"""What histories add up to, in memory that does not grow with their number."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.intervals import Moments
from diagsim.evaluation.reliability import unreliability_curve
from diagsim.plant.layout import ACCOUNT, CURVE_BINS, Outputs
from diagsim.plant.model import Model

# Percentiles are taken from the first histories, so that memory does not grow with the rest.
_RUNS_FOR_RANGES, _CELLS_FOR_RANGES = 20_000, 4_000_000


def unavailabilities(model: Model, outputs: Outputs) -> Floats:
    """The share of the horizon that systems were down, in each history."""
    downtime: Floats = outputs.sites["downtime"].sum(axis=1)
    return np.minimum(downtime / (model.horizon * model.systems), 1.0)


def lost_production(model: Model, outputs: Outputs) -> Floats:
    """The share of the demand that was not met, in each history."""
    lost: Floats = outputs.sites["lost_production"].sum(axis=1)
    return np.minimum(lost / (model.horizon * model.systems), 1.0)


def costs_beyond_stock(model: Model, outputs: Outputs) -> Floats:
    """Each history's running cost, less the units of a one-time buy, which its stock includes."""
    return _costs(model, outputs, [part.removal_cost for part in model.parts])


def _costs(model: Model, outputs: Outputs, unit_costs: list[float]) -> Floats:
    """The cost of each history's work, removed units and downtime."""
    prices = {
        "failures": np.add(unit_costs, [part.failure_cost for part in model.parts]),
        "maintained": np.add(unit_costs, [part.maintenance_cost for part in model.parts]),
        "good_removed": np.array(unit_costs),
        "kept": -np.array(unit_costs),
        "inspected": np.array([p.inspection.cost if p.inspection else 0 for p in model.parts]),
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
    accounts: Floats  # The plant's records, each as a row of numbers so that they can be added.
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
        down = unavailabilities(model, outputs)
        outages = outputs.sites["outages"].sum(axis=1) / model.systems
        first_outages = outputs.first_outages / hours
        if model.has_demand:
            more["lost_production"] = lost_production(model, outputs)
        if len(model.fresh.wear):
            more["inspected"] = shelves["inspected"][:, :sites].sum(axis=1)
        if len(model.fresh.wear) and outputs.mode_failures.size:
            more["mode_failures"] = outputs.mode_failures
        samples = {
            "unavailability": down,
            "outages": outages,
            "unavailability_and_outages": down + outages,
            "before_first_outage": np.minimum(first_outages, 1).mean(axis=1),
            "running_cost": _costs(model, outputs, [p.discard_cost for p in model.parts]),
            "cost_beyond_stock": costs_beyond_stock(model, outputs),
            "curve": np.multiply(outputs.curve, CURVE_BINS / hours / model.systems, order="F"),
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
        measures["unreliability"] = unreliability_curve(first_outages)
        kept = {name: samples[name] for name in keep}
        accounts = outputs.accounts.view(float).reshape(len(outputs.accounts), -1)
        return cls(measures, accounts, kept, (by_part["failures"],))

    def __add__(self, other: Tally) -> Tally:
        measures = {name: own + other.measures[name] for name, own in self.measures.items()}
        cells = self.runs * len(self.measures["failures"].mean)
        has_room = self.runs < _RUNS_FOR_RANGES and cells < _CELLS_FOR_RANGES
        failures = self.first_failures + other.first_failures * has_room
        return Tally(measures, self.accounts + other.accounts, {}, failures)

    def mean_hours(self, field: str, systems: int) -> Floats:
        """One field of every account, for one system in one history."""
        hours: Floats = self.accounts.view(ACCOUNT)[:, 0][field] / (self.runs * systems)
        return hours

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
