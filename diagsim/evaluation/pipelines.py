"""How many units are away from each shelf, measured by simulating with ample stock.

Measuring it, where a formula could be used, lets the search see every rule of the plant:
wear-out, standby, maintenance, local repair and the queue for workbenches.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from diagsim.common.arrays import Floats, Records
from diagsim.common.workers import Workers
from diagsim.plant.batch import Batch, Recorder, batch_size, batches
from diagsim.plant.layout import UNLIMITED
from diagsim.plant.model import Model
from diagsim.scenario import limits
from diagsim.scenario.shelves import Shelf

PERIODS = 12
_SAMPLES_PER_PERIOD = 6
_TRUSTED_DEMANDS = 100  # From this many, a measurement weighs as much as the formula.


@dataclass(frozen=True)
class Pipelines:
    """The units away from each shelf. Their moments are by period, row of the grid and part."""

    mean: Floats
    variance: Floats
    fitting: Floats  # By site and part: the mean number of positions being worked on.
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
    parts = workers.map(partial(_sums, ample, seed), batches(runs, batch_size(ample)))
    away, squares, failures, maintained = (
        np.sum(sums, axis=0) / len(runs) for sums in zip(*parts, strict=True)
    )
    grid, sites = (PERIODS, -1, len(ample.parts)), len(ample.sites)
    failures, maintained = (count.reshape(grid[1:])[:sites] for count in (failures, maintained))
    expected, demands = _by_palms_theorem(ample, rates)
    doubt = _TRUSTED_DEMANDS / (_TRUSTED_DEMANDS + demands * len(runs))
    failures += doubt[:sites] * (np.maximum(demands[:sites] - maintained, 0) - failures)
    hours = failures * [part.replace_time.mean for part in ample.parts]
    hours += maintained * [p.maintenance.duration.mean if p.maintenance else 0 for p in ample.parts]
    orders = (failures + maintained) * (1 - ample.grid.local_shares)
    mean, variance = away.reshape(grid), np.maximum(squares - away**2, 0).reshape(grid)
    return Pipelines(
        mean=mean + doubt * (expected - mean),
        variance=variance + doubt * (expected - variance),
        fitting=hours / ample.horizon,
        depot_share=orders / np.maximum(orders.sum(axis=0), 1e-300),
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


def _sums(ample: Model, seed: int, runs: range) -> tuple[Floats, ...]:
    """Sum the units away and their squares by period, and the failures and the maintenance."""
    full = ample.fresh.shelves["units"]
    totals, squares = np.zeros((2, PERIODS, len(full)))
    taken = 0

    def add(states: Records, stocks: Records) -> None:
        nonlocal taken
        away = np.where(full < UNLIMITED, full - stocks, 0).astype(float)
        periods = (taken + np.arange(len(away))) // _SAMPLES_PER_PERIOD % PERIODS
        for period in range(PERIODS):
            totals[period] += away[periods == period].sum(axis=0) / _SAMPLES_PER_PERIOD
            squares[period] += (away[periods == period] ** 2).sum(axis=0) / _SAMPLES_PER_PERIOD
        taken += len(away)

    every = ample.horizon / (PERIODS * _SAMPLES_PER_PERIOD)
    shelves = Batch(ample, seed, runs, Recorder(samples=add, every=every)).finish().shelves
    return totals, squares, shelves["failures"].sum(axis=0), shelves["maintained"].sum(axis=0)
