"""From a tally of histories to estimates with intervals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments, ratio
from diagsim.evaluation.long_outages.tails import Tail, Tails
from diagsim.evaluation.performance import (
    Downtime,
    EmptyShelf,
    Ending,
    PartPerformance,
    Performance,
    Sample,
    SitePerformance,
    blamed,
    curve_of,
)
from diagsim.evaluation.reliability import outage_correlation, per_outage, time_to_first_outage
from diagsim.evaluation.tally import Tally
from diagsim.plant.layout import CURVE_BINS
from diagsim.plant.model import Model

TESTS = "tests", "located", "tests_and_located"  # The measures behind the tests per fault.
OUTAGES = "unavailability", "outages", "unavailability_and_outages"


@dataclass(frozen=True)
class Estimator:
    """What is known of a scenario before any history is sampled, which shapes its intervals.

    What is certain, or impossible, gets an interval of no width.
    """

    model: Model
    tails: Tails
    is_certain: bool = False  # Every history is the same.
    is_never_down: bool = False

    def performance(self, tally: Tally, ending: Ending, kept: dict[str, Floats]) -> Performance:
        """Turn a tally into estimates. `kept` holds the measures kept for each history."""
        measures, tail = tally.measures, self.tails.unavailability
        overall, in_slice = self._availability(tally.unavailability, tail), tail.sliced(CURVE_BINS)
        slices = [self._availability(measures["curve"][at], in_slice) for at in range(CURVE_BINS)]
        has_tests = "tests" in measures
        hours_down = tally.mean_hours("hours_down", self.model.systems)[: self.model.components]
        outages = self._count(measures["outages"], possible=overall.low < 1)
        return Performance(
            runs=tally.runs,
            stopped_by=ending,
            availability=overall,
            downtime_hours=overall.complement().scaled(self.model.horizon),
            parts=dict(self._parts(tally)),
            curve=curve_of(self.model.horizon, slices),
            outages=outages,
            running_cost=self._cost(measures["running_cost"]),
            cost_beyond_stock=self._cost(measures["cost_beyond_stock"]),
            sites=dict(self._sites(measures)) if self.model.is_fleet else {},
            causes=self._blamed(tally, "downtime"),
            tests_per_fault=ratio(*(measures[name] for name in TESTS)) if has_tests else None,
            good_units_removed=self._count(measures["good_removed"]) if has_tests else None,
            sample=Sample(
                tail, self.model.outage_cost, list(self._empty_shelves(measures)), kept, hours_down
            ),
            production=self._availability(measures["lost_production"], self.tails.production)
            if self.model.has_demand
            else None,
            losses=self._blamed(tally, "loss"),
            **self._reliability(measures, overall, outages),
        )

    def headline(self, tally: Tally) -> Estimate:
        """What a run seeks to know precisely: the lost production or else the unavailability."""
        if self.model.has_demand:
            return self.tails.production.estimate(tally.measures["lost_production"])
        return self.tails.unavailability.estimate(tally.unavailability)

    def _reliability(
        self, measures: dict[str, Moments], availability: Estimate, outages: Estimate
    ) -> dict[str, Any]:
        """The fields of a `Performance` that tell how often outages come, and for how long."""
        horizon, is_known = self.model.horizon, self.is_certain or self.is_never_down

        def share(moments: Moments) -> Estimate:
            return Estimate.exact(moments.mean) if is_known else moments.bounded(1.0)

        curve, failed = list[Estimate](), measures["unreliability"]
        for at in range(CURVE_BINS):
            is_same = at and failed.mean[at] == failed.mean[at - 1]
            curve.append(curve[-1] if is_same else share(failed[at]).complement())
        before = share(measures["before_first_outage"])
        correlation = outage_correlation(*(measures[name] for name in OUTAGES))
        up, down = availability.scaled(horizon), availability.complement().scaled(horizon)
        return {
            "reliability": curve[-1],
            "reliability_curve": [
                {"time": (at + 1) * horizon / CURVE_BINS, **own.columns("reliability")}
                for at, own in enumerate(curve)
            ],
            "time_to_first_outage": time_to_first_outage(before, curve[-1], horizon),
            "mean_time_between_outages": per_outage(up, outages, -correlation),
            "mean_outage_hours": per_outage(down, outages, correlation) if outages.mean else None,
        }

    def _count(self, moments: Moments, *, possible: bool = True) -> Estimate:
        is_open = possible and not self.is_certain
        return moments.nonnegative() if is_open else Estimate.exact(moments.mean)

    def _average(self, moments: Moments, tail: Tail, ceiling: float) -> Estimate:
        is_open = ceiling and not self.is_certain
        return tail.estimate(moments, ceiling) if is_open else Estimate.exact(moments.mean)

    def _availability(self, moments: Moments, tail: Tail) -> Estimate:
        return self._average(moments, tail, 0.0 if self.is_never_down else 1.0).complement()

    def _cost(self, moments: Moments) -> Estimate:
        """A cost, allowing for the dearest failure or the long outage that no history has shown."""
        prices = np.array([part.failure_cost + part.discard_cost for part in self.model.parts])
        expected = moments.count * self.model.demands.reshape(-1, len(prices)).sum(axis=0)
        unseen = float((prices * np.minimum(expected, 1)).max())
        if self.model.outage_cost and not self.is_never_down:
            unseen += self.model.outage_cost * self.tails.unavailability.unseen(moments.count)
        if self.is_certain or not (unseen or moments.most):
            return Estimate.exact(moments.mean)
        return moments.nonnegative(unseen=unseen)

    def _parts(self, tally: Tally) -> Iterator[tuple[str, PartPerformance]]:
        grid, measures, ranges = self.model.grid, tally.measures, tally.failure_ranges()
        modes: dict[str, dict[str, Estimate]] = defaultdict(dict)
        for at, (name, mode) in enumerate(self.model.modes if "mode_failures" in measures else ()):
            modes[name][mode] = self._count(measures["mode_failures"][at])
        for at, part in enumerate(grid.parts):
            is_limited, is_maintained = part.stock is not None or grid.is_fleet, part.is_maintained
            most_waiting = grid.components[at] * self.model.systems * is_limited
            if part.name:
                yield (
                    part.name,
                    PartPerformance(
                        self._count(measures["failures"][at]),
                        self._average(
                            measures["backorders"][at], self.tails.backorders(at), most_waiting
                        ),
                        self._count(measures["stockouts"][at], possible=is_limited),
                        self._count(measures["maintained"][at], possible=is_maintained),
                        self._count(
                            measures["maintenance_skipped"][at],
                            possible=is_maintained and is_limited,
                        ),
                        ranges[at],
                        self._count(measures["inspected"][at])
                        if part.is_inspected and grid.components[at]
                        else Estimate.exact(0),
                        modes[part.name],
                    ),
                )

    def _sites(self, measures: dict[str, Moments]) -> Iterator[tuple[str, SitePerformance]]:
        grid = self.model.grid
        for row, site in enumerate(grid.sites):
            backorders = {
                part.name: self._average(
                    measures["shelf_backorders"][row, at],
                    self.tails.backorders(at, row),
                    grid.components[at] * site.systems,
                )
                for at, part in enumerate(grid.parts)
                if part.name
            }
            unavailability = measures["site_unavailability"][row]
            availability = self._availability(unavailability, self.tails.sites[row])
            yield site.name, SitePerformance(availability, backorders)

    def _blamed(self, tally: Tally, field: str) -> list[Downtime]:
        """The downtime or the loss of each account and cause, most first."""
        return blamed(tally.mean_hours(field, self.model.systems), self.model.accounts, 1e-12)

    def _empty_shelves(self, measures: dict[str, Moments]) -> Iterator[EmptyShelf]:
        grid = self.model.grid
        for shelf, number in grid.numbers.items():
            site, part = divmod(number, len(grid.parts))
            if site < len(grid.sites) and (grid.is_fleet or grid.parts[part].stock is not None):
                down = measures["site_unavailability"].mean[site]
                hours = measures["shelf_empty_downtime"].mean[site, part]
                both = max(hours / (self.model.horizon * grid.sites[site].systems), 0)
                only_empty = max(measures["shelf_empty"].mean[site, part] - both, 0)
                yield EmptyShelf(shelf, both / (down or 1), only_empty / (1 - down or 1))
