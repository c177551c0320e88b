"""From a tally of histories to estimates with intervals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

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
    curve_of,
)
from diagsim.evaluation.tally import Tally
from diagsim.plant.layout import CAUSES, CURVE_BINS
from diagsim.plant.model import Model

TESTS = "tests", "located", "tests_and_located"  # The measures behind the tests per fault.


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
        return Performance(
            runs=tally.runs,
            stopped_by=ending,
            availability=overall,
            downtime_hours=overall.complement().scaled(self.model.horizon),
            parts=dict(self._parts(tally)),
            curve=curve_of(self.model.horizon, slices),
            outages=self._count(measures["outages"], possible=overall.low < 1),
            running_cost=self._cost(measures["running_cost"]),
            cost_beyond_stock=self._cost(measures["cost_beyond_stock"]),
            sites=dict(self._sites(measures)) if self.model.is_fleet else {},
            causes=self._causes(tally),
            tests_per_fault=ratio(*(measures[name] for name in TESTS)) if has_tests else None,
            good_units_removed=self._count(measures["good_removed"]) if has_tests else None,
            sample=Sample(tail, self.model.outage_cost, list(self._empty_shelves(measures)), kept),
        )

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

    def _causes(self, tally: Tally) -> list[Downtime]:
        hours, ids = tally.blame / (tally.runs * self.model.systems), list(self.model.ids)
        blamed = sorted(zip(*np.nonzero(hours > 1e-12), strict=True), key=lambda at: -hours[at])
        return [Downtime(ids[c], CAUSES[k], float(hours[c, k])) for c, k in blamed]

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
