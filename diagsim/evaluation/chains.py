"""The transient Markov chain of one pool of spares, where all of its times are exponential."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import expm
from scipy.special import pdtrc

from diagsim.common.arrays import Floats, Ints
from diagsim.evaluation.times import Times

MOST_STATES = 2500
_NEGLIGIBLE = 1e-18  # The chain leaves out states that are less likely than this.


@dataclass(frozen=True)
class Pool:
    """Positions that are alike and share a shelf. Its rates are per hour."""

    positions: int
    stock: int | None
    failure_rate: float
    replace_rate: float  # Infinite if replacement takes no time.
    refill_rate: float  # 0 if the shelf is never refilled.
    benches: int
    shock_rate: float = 0.0  # Of a common cause that fails all of them, besides their own rate.

    @cached_property
    def most_away(self) -> int:
        """No more units than this are as good as ever away."""
        if self.stock is None:
            return 0
        most = self.stock + self.positions
        if self.shock_rate or not self.refill_rate or self.benches < most:
            return most
        return _out_of_reach(self.positions * self.failure_rate / self.refill_rate, most)

    @cached_property
    def most_fitting(self) -> int:
        """The same for the positions that are being fitted with a spare."""
        if math.isinf(self.replace_rate):
            return 0
        starts = self.positions * self.failure_rate + self.most_away * self.refill_rate
        reach = _out_of_reach(starts / self.replace_rate, self.positions)
        return self.positions if self.shock_rate else reach

    @property
    def states(self) -> int:
        return (self.most_away + 1) * (self.most_fitting + 1)


def _out_of_reach(load: float, most: int) -> int:
    """A queue with no limit on its servers is no longer than a Poisson count with its load."""
    return int(np.count_nonzero(pdtrc(np.arange(most), load) > _NEGLIGIBLE))


@dataclass(frozen=True)
class Solution:
    """What one pool does over the horizon."""

    down: Floats  # The probability that 0, 1, 2... positions are down, with a column for each time.
    rising: Floats  # How fast failures alone change each of those.
    failures: float  # These are for the whole horizon.
    stockouts: float
    backorders: float


def solve(pool: Pool, times: Times) -> Solution:
    """Solve a pool's chain. A state is how many units are away, and how many are being fitted."""
    timed, limited = not math.isinf(pool.replace_rate), pool.stock is not None
    stock = pool.stock if pool.stock is not None else pool.positions
    away, fitting = np.divmod(np.arange(pool.states), pool.most_fitting + 1)
    possible = np.maximum(away - stock, 0) + fitting <= pool.positions
    away, fitting = away[possible], fitting[possible]
    waiting, on_shelf = np.maximum(away - stock, 0), np.maximum(stock - away, 0)
    working, width = pool.positions - waiting - fitting, pool.positions + 2

    def generator(rates: Floats, next_away: Ints, next_fitting: Ints) -> Floats:
        is_kept = (next_away <= pool.most_away) & (next_fitting <= pool.most_fitting)
        sources, moves = np.flatnonzero(rates * is_kept), np.zeros((len(away), len(away)))
        following = (next_away * width + next_fitting)[sources]
        moves[sources, np.searchsorted(away * width + fitting, following)] += rates[sources]
        moves[sources, sources] -= rates[sources]
        return moves

    # Each kind of failure: its rate, and how many units it fails.
    kinds = (working * pool.failure_rate, 1), ((working > 0) * pool.shock_rate, working)
    failing = sum(
        generator(rates, away + limited * units, fitting + timed * np.minimum(units, on_shelf))
        for rates, units in kinds
    )
    refills = np.minimum(away, pool.benches) * pool.refill_rate
    refilling = generator(refills, away - 1, fitting + timed * (waiting > 0))
    replacing = generator(fitting * (pool.replace_rate if timed else 0.0), away, fitting - 1)
    counts = ((waiting + fitting)[:, None] == np.arange(pool.positions + 1)).astype(float)
    failures = sum(rates * units for rates, units in kinds)
    stockouts = sum(rates * np.maximum(units - on_shelf, 0) for rates, units in kinds)
    measures = np.column_stack([counts, failing @ counts, failures, stockouts, waiting])
    moves = failing + refilling + replacing
    start = expm(moves * times.warm_up)[0] if times.warm_up else np.eye(1, len(away))[0]
    found = times.from_steps(transient(moves, start, times.steps) @ measures)
    down, rising = np.split(found[:-3], 2)
    means = found[-3:] @ times.weights * [times.horizon, times.horizon, 1]
    return Solution(np.maximum(down, 0), rising, *np.maximum(means, 0).tolist())


def transient(generator: Floats, start: Floats, steps: Floats) -> Floats:
    """The probability of each state at the start, and after each step. Steps only ever double."""
    probabilities = np.zeros((len(steps) + 1, len(generator)))
    probabilities[0], step = start, steps[0]
    transition = expm(generator * step)
    for at, wanted in enumerate(steps.tolist()):
        if wanted > step:
            step, transition = wanted, transition @ transition
            transition /= transition.sum(axis=1, keepdims=True)
        probabilities[at + 1] = probabilities[at] @ transition
    probabilities = np.maximum(probabilities, 0)
    return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))
