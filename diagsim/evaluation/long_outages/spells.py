"""Rough upper bounds on how long delays, shortages and queues can keep a component down.

Arrays end in an axis of lags, which start at 0 and then double up to half of a history. Demands are
taken as Poisson, so that the units away from a shelf are Poisson too (Palm's theorem).
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.model import Inspection
from diagsim.scenario.survival import Distributions, hazard_from, survival

_DOUBLINGS, _STEPS_PER_DOUBLING = 36, 8
_MOST_TOGETHER = 12
MIDWAY = 1.5  # A spell that outlasts one lag, and not the next, is about this many times as long.


@dataclass(frozen=True)
class Lags:
    """The time scales of a history that is `length` hours long."""

    length: float

    @cached_property
    def grid(self) -> Floats:
        """Finer steps than the lags, up to the whole length."""
        steps = np.arange(-_DOUBLINGS * _STEPS_PER_DOUBLING, 1) / _STEPS_PER_DOUBLING
        return np.append(0, self.length * np.exp2(steps))

    @cached_property
    def hours(self) -> Floats:
        return self._at_lags(self.grid[:-1])

    @staticmethod
    def _at_lags(values: Floats) -> Floats:
        return np.append(values[0], values[1::_STEPS_PER_DOUBLING])

    def beyond(self, delays: Iterable[Distribution | None]) -> Floats:
        """The mean part of each delay that lies past each lag. None is one that never ends."""
        return np.array(list(map(cache(self._beyond), delays)))

    def _beyond(self, delay: Distribution | None) -> Floats:
        if delay is None:
            return self.length - self.hours
        return self._integrated(survival(delay, self.grid[:-1]))

    def _integrated(self, lasting: Floats) -> Floats:
        pieces = lasting * np.diff(self.grid)
        return self._at_lags(np.cumsum(pieces[::-1])[::-1])

    def unnoticed(self, inspection: Inspection | None) -> Floats:
        """`beyond`, for the wait of a hidden fault that arises just after an inspection.

        It takes that worst case since units that are inspected together also wait together.
        """
        if inspection is None or inspection.interval > self.length:
            return self._beyond(None)
        late = self.grid[:-1] - max(inspection.offset - inspection.interval, 0)
        missed = np.floor(np.maximum(late, 0) / inspection.interval)
        return self._integrated((1 - inspection.coverage) ** missed)

    def repair_rates(
        self, life: Distribution | Distributions, age: float, share: float, renewal: float
    ) -> tuple[float, float]:
        """`failure_rates`, for a unit that keeps its age when it fails."""
        span = min(max(renewal, self.hours[1]), self.length)
        repairs = np.minimum(hazard_from(life, age, np.linspace(0, span * share, 21)), 1e12)
        return float(repairs.max() / span), float(20 * np.diff(repairs).max() / span)

    def failure_rates(
        self, life: Distribution | Distributions, age: float, share: float, renewal: float
    ) -> tuple[float, float]:
        """Failures an hour, on average and at their peak. Of several lives, the worst counts.

        Units start at an `age`, operate for a `share` of the time, and are renewed within
        `renewal` hours.
        """
        if life.kind == "exponential":
            rate = share / float(np.min(life.scale))
            return rate, rate
        span = min(max(renewal, self.hours[1]), self.length)
        times, slices = self.grid * (span / self.length), np.linspace(0, span * share, 21)
        alive = survival(life, times * share)
        mean = float(np.max((1 - alive[..., -1]) / (alive[..., :-1] @ np.diff(times))))
        # Units that are new together wear out together.
        worst = -np.diff(survival(life, slices)).min()
        if age:  # The first units may fail sooner than their successors, but only once each.
            first = np.exp(-hazard_from(life, age, slices))
            mean = max(mean, float(1 - first.min()) / self.length)
            worst = max(worst, -np.diff(first).min())
        return mean, max(mean, float(20 * worst / self.length))

    def stalled(self, load: Floats, servers: int, customers: int) -> Floats:
        """The probability that a queue moves nobody on until after each lag.

        `load` is the mean number of jobs under way that will last beyond each lag. Either long jobs
        hold the servers that the usual load leaves free, or a backlog has built up, which dies away
        exponentially (Kingman's bound).
        """
        if customers <= servers or not load[0]:
            return np.zeros_like(load)
        spare = max(1 - load[0] / servers, 1 / customers)
        residual = np.trapezoid(load, self.hours) / load[0]
        backlog = special.gammainc(servers, load[0]) / spare
        backlog *= np.exp(-self.hours * servers * spare / residual)
        held = special.gammainc(max(servers - int(load[0]), 1), load)
        return np.asarray(np.minimum(held + backlog, 1))


@dataclass(frozen=True)
class Waiting:
    """By kind of place and lag: the probability of a wait that lasts beyond the lag.

    `crowded` is that times the number of positions that wait along with it.
    """

    lasting: Floats
    crowded: Floats

    def __add__(self, other: Waiting) -> Waiting:
        return Waiting(self.lasting + other.lasting, self.crowded + other.crowded)

    def at_most(self, other: Waiting) -> Waiting:
        """The tighter of two bounds on the same wait."""
        lasting = np.minimum(self.lasting, other.lasting)
        return Waiting(lasting, np.minimum(self.crowded, other.crowded))


def shortage(away: Floats, stock: Floats, share: Floats, together: Ints) -> Waiting:
    """Waiting for a shelf from which a Poisson number of units are `away` beyond each lag.

    A place makes a `share` of the shelf's demands. Where several places of a cut can wait
    `together`, each gets the root of their joint probability, so that their product bounds it.
    """
    lasting, excess = _waiting(away, stock, share, together, 1.0)
    return Waiting(lasting, lasting * np.minimum(excess, 1 + away / excess))


def stall(
    lags: Lags, stalled: Floats, demand: Floats, stock: Floats, share: Floats, together: Ints
) -> Waiting:
    """Waiting because a supply has `stalled`, and the `demand` an hour has used up the stock."""
    lasting, excess = _waiting(
        MIDWAY * lags.hours * demand[:, None], stock, share, together, stalled
    )
    tables = (
        np.maximum.accumulate(t[:, ::-1], axis=1)[:, ::-1] for t in (lasting, lasting * excess)
    )
    return Waiting(*tables)


def _waiting(
    away: Floats, stock: Floats, share: Floats, together: Ints, given: Floats | float
) -> tuple[Floats, Floats]:
    """The probability that a place waits, and the mean number that wait if any does."""
    stock, share = stock[:, None], share[:, None]
    thinning = np.maximum(1 - away / (stock + 2), 1e-300)  # Bounds how the Poisson tail falls.
    excess = np.minimum(1 / thinning, 1 + np.sqrt(away) + np.maximum(away - stock, 0))
    with np.errstate(divide="ignore"):
        log_away, log_given, log_tail = np.log(away), np.log(given), -away - np.log(thinning)

    def each_of(count: Ints | int) -> Floats:
        needed = stock + count
        log_short = np.minimum(needed * log_away - special.gammaln(needed + 1) + log_tail, 0)
        log_short[away >= needed] = 0
        root = np.exp((log_short + log_given) / count)
        return np.asarray(root * np.minimum((excess + count - 1) * share, 1))

    lasting = each_of(1)
    if together.max() > 1:
        lasting = np.maximum(lasting, each_of(np.minimum(together, _MOST_TOGETHER)[:, None]))
    return lasting, excess
