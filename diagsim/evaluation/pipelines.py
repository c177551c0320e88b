"""How many units are away from each shelf, measured by simulating with ample stock.

Measuring it, where a formula could be used, lets the search see every rule of the plant:
wear-out, standby, maintenance, hidden faults, local repair and the queue for workbenches.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from diagsim.common.arrays import Floats, Records, totals
from diagsim.common.workers import Workers
from diagsim.plant.batch import Batch, Recorder, batch_size, batches
from diagsim.plant.layout import UNLIMITED
from diagsim.plant.model import Model
from diagsim.scenario import limits
from diagsim.scenario.distributions import INSTANT
from diagsim.scenario.model import Part
from diagsim.scenario.shelves import Shelf

PERIODS = 12
_SAMPLES_PER_PERIOD = 6
# Demands that keep to a calendar could fall between a few regular samples every time.
_SAMPLES_WITH_DATES, _LEAST_DOUBT_WITH_DATES = 37, 0.02
_TRUSTED_DEMANDS = 100  # From this many, a measurement weighs as much as the formula.


@dataclass(frozen=True)
class Pipelines:
    """The units away from each shelf. Their moments are by period, row of the grid and part."""

    mean: Floats
    variance: Floats
    down: Floats  # By site and part: the probability that a position is down with ample stock.
    depot_share: Floats  # By site and part: its share of the orders that reach the depot.


def with_ample_stock(model: Model, workbenches: int | None) -> Model:
    """Give every shelf more than it needs, but a limit, so that its units are followed."""
    demands = model.demands.reshape(-1, len(model.parts)).copy()
    demands[-1] = demands.sum(axis=0)
    ample = np.minimum(3 * demands.ravel() + 100, limits.STOCK).astype(int)
    stock: dict[Shelf, int | None] = {}
    for shelf, number in model.grid.numbers.items():
        part = model.parts[number % len(model.parts)]
        is_followed = part.can_be_limited and part.reorder is None
        stock[shelf] = int(ample[number]) if is_followed or shelf.site else None
    return model.with_stock(stock, workbenches)


def measure_pipelines(
    ample: Model, rates: Floats, seed: int, runs: range, workers: Workers
) -> Pipelines:
    """Sample the shelves of a model with ample stock.

    `rates` are the units an hour that are expected to leave each site's shelves, by part.
    """
    has_dates = any(
        part.is_inspected or (part.maintenance and part.maintenance.by == "calendar")
        for part in ample.parts
    )
    samples = _SAMPLES_WITH_DATES if has_dates else _SAMPLES_PER_PERIOD
    parts = workers.map(partial(_sums, ample, seed, samples), batches(runs, batch_size(ample)))
    away, squares, removed, maintained, hours_down = (
        np.sum(sums, axis=0) / len(runs) for sums in zip(*parts, strict=True)
    )
    grid, sites = (PERIODS, -1, len(ample.parts)), len(ample.sites)
    removed, maintained = (count.reshape(grid[1:])[:sites] for count in (removed, maintained))
    expected, demands = _by_palms_theorem(ample, rates)
    doubt = _TRUSTED_DEMANDS / (_TRUSTED_DEMANDS + demands * len(runs))
    doubt = np.maximum(doubt, _LEAST_DOUBT_WITH_DATES * has_dates)
    removed += doubt[:sites] * (np.maximum(demands[:sites] - maintained, 0) - removed)
    orders = (removed + maintained) * (1 - ample.grid.local_shares)
    mean, variance = away.reshape(grid), np.maximum(squares - away**2, 0).reshape(grid)
    return Pipelines(
        mean=mean + doubt * (expected - mean),
        variance=variance + doubt * (expected - variance),
        down=_share_down(ample, hours_down, removed, doubt[-1]),
        depot_share=orders / np.maximum(orders.sum(axis=0), 1e-300),
    )


def _share_down(ample: Model, hours_down: Floats, removed: Floats, doubt: Floats) -> Floats:
    """The share of time that a position is down, from each component's hours over all sites.

    Where too few units were `removed` to show them, each is given its usual spell.
    """
    grid = ample.grid
    spells = removed * [_usual_spell(part, ample.horizon) for part in grid.parts]
    seen = totals(grid.part_of, hours_down[: ample.components], len(grid.parts))
    hours = seen + doubt * np.maximum(spells.sum(axis=0) - seen, 0)
    by_site = removed + 1e-12 * grid.systems[:, None]
    positions = grid.systems[:, None] * np.maximum(grid.components, 1)
    shares: Floats = hours * by_site / by_site.sum(axis=0) / positions / ample.horizon
    return np.minimum(shares, 1.0)


def _usual_spell(part: Part, horizon: float) -> float:
    """Roughly how long a fault lasts if a spare and a crew are at hand."""
    unseen = min(part.inspection.interval, horizon) if part.inspection else horizon
    return fmean(
        (mode.replace_time or INSTANT).mean + bool(mode.hidden) * unseen / 2
        for mode in part.every_mode
    )


def _by_palms_theorem(ample: Model, demands: Floats) -> tuple[Floats, Floats]:
    """The mean units away by period, and the demands in a history, for each row and part.

    This stands in for parts that fail too seldom to be measured.
    """
    refills = (part.turnaround or part.lead_time for part in ample.parts)
    hours = np.array([[refill.mean if refill else np.inf for refill in refills]])
    if ample.is_fleet:
        local = ample.grid.local_shares
        turnarounds = [
            [r.turnaround.mean if (r := site.local_repair.get(p.name)) else 0 for p in ample.parts]
            for site in ample.sites
        ]
        shipping = np.array([[site.shipping.mean] for site in ample.sites])
        hours = np.vstack([local * turnarounds + (1 - local) * shipping, hours])
        demands = np.vstack([demands, (demands * (1 - local)).sum(axis=0)])
    elapsed = ample.fresh.clock["warm_up"] + (np.arange(PERIODS) + 0.5) / PERIODS * ample.horizon
    is_followed = ample.fresh.shelves["units"].reshape(demands.shape) < UNLIMITED
    return is_followed * demands * np.minimum(
        hours, elapsed[:, None, None]
    ), demands * ample.horizon


def _sums(ample: Model, seed: int, samples: int, runs: range) -> tuple[Floats, ...]:
    """Sum the units away and their squares by period, the removals, and the hours down.

    There are so many `samples` in each period.
    """
    full = ample.fresh.shelves["units"]
    sums, squares = np.zeros((2, PERIODS, len(full)))
    taken = 0

    def add(states: Records, stocks: Records) -> None:
        nonlocal taken
        away = np.where(full < UNLIMITED, full - stocks, 0).astype(float)
        periods = (taken + np.arange(len(away))) // samples % PERIODS
        weights = (periods == np.arange(PERIODS)[:, None]) / samples
        sums[:] += weights @ away
        squares[:] += weights @ away**2
        taken += len(away)

    every = ample.horizon / (PERIODS * samples)
    outputs = Batch(ample, seed, runs, Recorder(samples=add, every=every)).finish()
    failures, kept, maintained = (
        outputs.shelves[count].sum(axis=0) for count in ("failures", "kept", "maintained")
    )
    return sums, squares, failures - kept, maintained, outputs.accounts["hours_down"]
