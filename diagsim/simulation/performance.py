"""How equipment performs, as estimates: from a tally of histories, or from the exact model."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments, ratio
from diagsim.scenario.model import Scenario
from diagsim.simulation.layout import CAUSES, CURVE_BINS

if TYPE_CHECKING:
    from diagsim.simulation.exact import ExactModel
    from diagsim.simulation.model import Model
    from diagsim.simulation.monte_carlo import Sampler
    from diagsim.simulation.tails import Tail
    from diagsim.simulation.tally import Tally

_NOTHING = Estimate.exact(0)


@dataclass(frozen=True)
class PartPerformance:
    """Counts are per history, over all systems."""

    failures: Estimate
    backorders: Estimate  # The mean number of positions that wait for a spare.
    stockouts: Estimate  # Demands that found the shelf empty.
    maintained: Estimate = _NOTHING
    maintenance_skipped: Estimate = _NOTHING


@dataclass(frozen=True)
class SitePerformance:
    availability: Estimate
    backorders: dict[str, Estimate]


@dataclass(frozen=True)
class Downtime:
    component: str
    cause: str
    hours: float  # Per system and history.


@dataclass(frozen=True, repr=False)
class Performance:
    availability: Estimate
    downtime_hours: Estimate  # Per system and history.
    parts: dict[str, PartPerformance]
    curve: list[dict[str, float]]  # `time` in hours, `availability`, `low` and `high`.
    outages: Estimate | None = None  # Per system and history.
    running_cost: Estimate | None = None
    sites: dict[str, SitePerformance] = field(default_factory=dict)
    causes: list[Downtime] = field(default_factory=list)
    tests_per_fault: Estimate | None = None
    good_units_removed: Estimate | None = None
    # The running cost without the units of a one-time buy, which the stock's cost includes.
    _cost_beyond_stock: Estimate | None = None

    def downtime_by(self, key: Literal["cause", "component"]) -> dict[str, float]:
        """Hours, most first. They add up to `downtime_hours`."""
        hours: dict[str, float] = defaultdict(float)
        for row in self.causes:
            hours[getattr(row, key)] += row.hours
        return dict(sorted(hours.items(), key=lambda item: -item[1]))


def from_tally(model: Model, tally: Tally, sampler: Sampler) -> Performance:
    """What the sampler shows to be certain or impossible has an interval of no width."""
    measures = tally.measures

    tails = sampler.tails

    def estimate(moments: Moments, *, possible: bool = True) -> Estimate:
        is_open = possible and not sampler.is_certain
        return moments.nonnegative() if is_open else Estimate.exact(moments.mean)

    def averaged(moments: Moments, tail: Tail, ceiling: float) -> Estimate:
        is_open = ceiling and not sampler.is_certain
        return tail.estimate(moments, ceiling) if is_open else Estimate.exact(moments.mean)

    def availability(moments: Moments, tail: Tail) -> Estimate:
        return averaged(moments, tail, 0.0 if sampler.is_never_down else 1.0).complement()

    def cost(moments: Moments) -> Estimate:
        """A failure that no history has shown may be the dearest of all."""
        prices = np.array([part.failure_cost + part.discard_cost for part in model.parts])
        expected = tally.runs * model.demands.reshape(-1, len(prices)).sum(axis=0)
        unseen = float((prices * np.minimum(expected, 1)).max())
        if sampler.is_certain or not (unseen or moments.most):
            return Estimate.exact(moments.mean)
        return moments.nonnegative(unseen=unseen)

    positions = np.bincount(model.fresh.positions["pool"], minlength=len(model.fresh.pools))
    positions = positions.reshape(-1, len(model.parts))
    named = [(at, part) for at, part in enumerate(model.parts) if part.name]
    is_limited = [part.stock is not None or model.is_fleet for part in model.parts]
    parts = {
        part.name: PartPerformance(
            failures=estimate(measures["failures"][at]),
            backorders=averaged(
                measures["backorders"][at],
                tails.backorders(at),
                positions[:, at].sum() * is_limited[at],
            ),
            stockouts=estimate(measures["stockouts"][at], possible=is_limited[at]),
            maintained=estimate(measures["maintained"][at], possible=bool(part.maintenance)),
            maintenance_skipped=estimate(
                measures["maintenance_skipped"][at],
                possible=bool(part.maintenance) and is_limited[at],
            ),
        )
        for at, part in named
    }
    sites = {
        site.name: SitePerformance(
            availability(measures["site_unavailability"][row], tails.sites[row]),
            {
                part.name: averaged(
                    measures["pool_backorders"][row * len(model.parts) + at],
                    tails.backorders(at, row),
                    positions[row, at],
                )
                for at, part in named
            },
        )
        for row, site in enumerate(model.sites if model.is_fleet else ())
    }
    hours, ids = tally.blame / (tally.runs * model.systems), list(model.ids)
    blamed = sorted(zip(*np.nonzero(hours > 1e-12), strict=True), key=lambda at: -hours[at])
    overall = availability(tally.unavailability, tails.unavailability)
    in_slice, troubleshoots = tails.unavailability.sliced(CURVE_BINS), "tests" in measures
    return Performance(
        availability=overall,
        downtime_hours=overall.complement().scaled(model.horizon),
        parts=parts,
        curve=_curve(
            model.horizon,
            [availability(measures["curve"][at], in_slice) for at in range(CURVE_BINS)],
        ),
        outages=estimate(measures["outages"], possible=overall.low < 1),
        running_cost=cost(measures["running_cost"]),
        _cost_beyond_stock=cost(measures["cost_beyond_stock"]),
        sites=sites,
        causes=[Downtime(ids[c], CAUSES[k], float(hours[c, k])) for c, k in blamed],
        tests_per_fault=tests_per_fault(tally) if troubleshoots else None,
        good_units_removed=estimate(measures["good_removed"]) if troubleshoots else None,
    )


def tests_per_fault(tally: Tally) -> Estimate:
    return ratio(*(tally.measures[name] for name in ("tests", "located", "tests_and_located")))


def from_exact(scenario: Scenario, model: ExactModel) -> Performance:
    curve, solutions = model.solve()
    totals = {name: np.zeros(3) for name in scenario.parts}
    for name, solution in zip(model.parts, solutions, strict=True):
        if name is not None:
            totals[name] += solution.failures, solution.backorders, solution.stockouts
    availability, horizon = Estimate.exact(curve.mean()), model.times.horizon
    return Performance(
        availability=availability,
        downtime_hours=availability.complement().scaled(horizon),
        parts={
            name: PartPerformance(*map(Estimate.exact, values)) for name, values in totals.items()
        },
        curve=_curve(horizon, list(map(Estimate.exact, curve))),
    )


def _curve(horizon: float, slices: list[Estimate]) -> list[dict[str, float]]:
    return [
        {"time": (at + 0.5) * horizon / CURVE_BINS, **estimate.columns("availability")}
        for at, estimate in enumerate(slices)
    ]
