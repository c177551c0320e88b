"""How long systems go without an outage, and how long their outages last."""

from __future__ import annotations

import math

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments
from diagsim.plant.layout import CURVE_BINS

# If more systems than this have no outage, the mean time to the first is only bounded from below.
_FEW_SURVIVORS = 0.001


def unreliability_curve(first_outages: Floats) -> Moments:
    """The share of a history's systems that have had an outage by the end of each slice.

    `first_outages` are shares of the horizon, by history and system. The work grows with their
    number, and not with that times the slices.
    """
    runs, systems = first_outages.shape
    slices = np.minimum(first_outages * CURVE_BINS, CURVE_BINS).astype(np.intp)
    if systems > 1:
        slices.sort(axis=1)

    def by_slice(some: np.ndarray, weights: np.ndarray | None = None) -> Floats:
        counts = np.bincount(some.ravel(), weights, CURVE_BINS + 1)[:CURVE_BINS]
        return np.asarray(np.cumsum(counts) / systems)

    mean = by_slice(slices) / runs
    # The n-th system to go down raises the square of their number by 2n - 1.
    squares = by_slice(slices, np.tile(2.0 * np.arange(systems) + 1, runs)) / systems
    least, most = by_slice(slices.max(axis=0)), by_slice(slices.min(axis=0))
    return Moments(runs, mean, np.maximum(squares - runs * mean**2, 0), least, most)


def time_to_first_outage(share: Estimate, reliability: Estimate, horizon: float) -> Estimate:
    """The mean hours to the first outage, from the `share` of the horizon that comes before it."""
    beyond = reliability.mean if reliability.mean <= _FEW_SURVIVORS else math.inf
    return Estimate(share.mean, share.low, share.high + beyond).scaled(horizon)


def per_outage(hours: Estimate, outages: Estimate, correlation: float) -> Estimate:
    """The ratio of two means, whose skewed intervals are combined on a log scale.

    Each end of each interval stands for a variance of its own, as in the method called MOVER.
    """
    if not outages.mean:
        return Estimate(math.inf, hours.low / outages.high if outages.high else math.inf, math.inf)
    ratio = hours.mean / outages.mean
    if not ratio:
        return Estimate(0.0, 0.0, hours.high / outages.low if outages.low else math.inf)

    def reach(own_end: float, other_end: float) -> float:
        if not (own_end and other_end):
            return math.inf
        own, other = abs(math.log(own_end / hours.mean)), abs(math.log(other_end / outages.mean))
        return math.sqrt(max(own**2 + other**2 - 2 * correlation * own * other, 0.0))

    below, above = reach(hours.low, outages.high), reach(hours.high, outages.low)
    return Estimate(ratio, ratio * math.exp(-below), ratio * math.exp(above))


def outage_correlation(downtime: Moments, outages: Moments, together: Moments) -> float:
    """That of a history's downtime and its outages, shrunk towards 0 if few outages were seen.

    `together` is of each history's sum of the two.
    """
    if not (spread := 2 * math.sqrt(downtime.squares * outages.squares)):
        return 0.0
    seen = outages.mean * outages.count
    correlation = (together.squares - downtime.squares - outages.squares) / spread
    return float(np.clip(correlation, -1, 1) * seen / (seen + 10))
