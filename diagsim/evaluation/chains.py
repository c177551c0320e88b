"""The transient Markov chain of one pool of spares, where all of its times are exponential."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import expm

from diagsim.common.arrays import Floats
from diagsim.plant.layout import CURVE_BINS

MOST_STATES = 2500
_BOOLE = np.array([7, 32, 12, 32, 7]) * 2 / 45


@dataclass(frozen=True)
class Times:
    """Points at which to integrate over the horizon. They are closest at the start, where a chain
    moves fastest, and their spacing doubles from there, so one matrix exponential serves all."""

    warm_up: float
    horizon: float
    fastest_rate: float
    steps_per_bin: int = 16

    @cached_property
    def steps(self) -> Floats:
        widest = self.horizon / (CURVE_BINS * self.steps_per_bin)
        halvings = max(math.ceil(math.log2(max(8 * widest * self.fastest_rate, 1))), 1)
        first_bin = np.repeat(np.append(-halvings, np.arange(-halvings, 0)), self.steps_per_bin)
        return widest * np.exp2(
            np.append(first_bin, np.zeros((CURVE_BINS - 1) * self.steps_per_bin))
        )

    @cached_property
    def bin_weights(self) -> Floats:
        """Times this, values at the points give their mean over each slice of the horizon."""
        weights = np.zeros((CURVE_BINS, len(self.steps) + 1))
        for first in range(0, len(self.steps), 4):
            at = max(CURVE_BINS - 1 - (len(self.steps) - 1 - first) // self.steps_per_bin, 0)
            weights[at, first : first + 5] += _BOOLE * self.steps[first]
        return weights * (CURVE_BINS / self.horizon)

    @cached_property
    def weights(self) -> Floats:
        weights: Floats = self.bin_weights.mean(axis=0)
        return weights


@dataclass(frozen=True)
class Pool:
    """Positions that are alike and share a shelf. Its rates are per hour."""

    positions: int
    stock: int | None
    failure_rate: float
    replace_rate: float  # Infinite if replacement takes no time.
    refill_rate: float  # 0 if the shelf is never refilled.
    benches: int

    @property
    def states(self) -> int:
        waiting = 1 if self.stock is None else self.stock + self.positions + 1
        return waiting * (1 if math.isinf(self.replace_rate) else self.positions + 1)


@dataclass(frozen=True)
class Solution:
    """What one pool does over the horizon."""

    down: Floats  # By time: the probability that 0, 1, 2... positions are down.
    failures: float  # These are for the whole horizon.
    stockouts: float
    backorders: float


def solve(pool: Pool, times: Times) -> Solution:
    """Solve a pool's chain. A state is how many units are away, and how many are being fitted."""
    timed, limited = not math.isinf(pool.replace_rate), pool.stock is not None
    stock = pool.stock if pool.stock is not None else 1
    away, fitting = np.divmod(np.arange(pool.states), pool.positions + 1 if timed else 1)
    possible = np.maximum(away - stock, 0) + fitting <= pool.positions
    away, fitting = away[possible], fitting[possible]
    waiting = np.maximum(away - stock, 0)
    failing = (pool.positions - waiting - fitting) * pool.failure_rate
    moves = (
        (failing, away + limited, fitting + timed * (away < stock)),
        (
            np.minimum(away, pool.benches) * pool.refill_rate,
            away - 1,
            fitting + timed * (waiting > 0),
        ),
        (fitting * (pool.replace_rate if timed else 0.0), away, fitting - 1),
    )
    generator, width = np.zeros((len(away), len(away))), pool.positions + 2
    for rates, next_away, next_fitting in moves:
        sources = np.flatnonzero(rates)
        targets = np.searchsorted(
            away * width + fitting, (next_away * width + next_fitting)[sources]
        )
        generator[sources, targets] += rates[sources]
        generator[sources, sources] -= rates[sources]
    probabilities = _transient(generator, times)
    mean = times.weights @ probabilities
    return Solution(
        down=probabilities @ ((waiting + fitting)[:, None] == np.arange(pool.positions + 1)),
        failures=float(mean @ failing * times.horizon),
        stockouts=float(mean @ (failing * (away >= stock)) * times.horizon),
        backorders=float(mean @ waiting),
    )


def _transient(generator: Floats, times: Times) -> Floats:
    """The probability of each state at each of the times, from a start with nothing down."""
    probabilities = np.zeros((len(times.steps) + 1, len(generator)))
    probabilities[0] = (
        expm(generator * times.warm_up)[0] if times.warm_up else np.eye(len(generator))[0]
    )
    step = times.steps[0]
    transition = expm(generator * step)
    for at, wanted in enumerate(times.steps.tolist()):
        if wanted > step:
            step, transition = wanted, transition @ transition
            transition /= transition.sum(axis=1, keepdims=True)
        probabilities[at + 1] = probabilities[at] @ transition
    probabilities = np.maximum(probabilities, 0)
    return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))
