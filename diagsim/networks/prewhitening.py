"""Whether a candidate goes with what a child's own past does not predict.

Taking that prediction out is called prewhitening. It leaves a series of surprises that are nearly
uncorrelated, however slow the child is, and so can be counted as separate evidence.
"""

import math
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from diagsim.common.arrays import Floats
from diagsim.common.compiled import entry_point
from diagsim.networks.paired_rows import Pair, persistence

_TIME_SCALES = 8


def moves_together(pair: Pair, level: float) -> bool:
    """Whether the child's surprises go with the candidate's, or with its state just before."""
    if len(pair.child) < _TIME_SCALES:
        return False
    order = pair.rows.order
    if order.sequence is None and order.is_cyclic(pair.rows.variables[1]):
        # The child's past predicts what a rota does to it, so its surprises would not show that.
        level /= 2
        if _holds_in_blocks(pair, pair.child * pair.candidate, level):
            return True
    surprises, filtered = _prewhitened(pair.child, pair.candidate)
    return any(
        _holds_in_blocks(pair, surprises * other, level / 2)
        or (not pair.rows.are_clustered and _coincides(pair, surprises, other, level / 2))
        for other in (filtered, np.roll(pair.candidate, 1))
    )


def _holds_in_blocks(pair: Pair, products: Floats, level: float) -> bool:
    """Whether the association is steady from one stretch of rows to the next.

    This assumes little, but needs many changes.
    """
    runs = len(pair.rows.runs[1][0])
    for blocks in pair.rows.blocks:
        sums = np.bincount(blocks, products)
        sums = sums[np.bincount(blocks) > 0]
        # The changes into and out of one run are alike, by a correlation of up to a quarter.
        likeness = max(persistence(sums - sums.mean()), min(len(sums) / runs, 1) / 4)
        if chance_of_mean(sums, pair.freedom, inflation=1 + 2 * likeness) >= level:
            return False
    return True


def _coincides(pair: Pair, surprises: Floats, other: Floats, level: float) -> bool:
    """Whether the two move together too often for series that could have met at any offset.

    This is the test that can see a handful of changes in the very same rows.
    """
    products = surprises * other
    total, groups = products.sum(), pair.rows.alike
    sizes = np.maximum(np.bincount(groups), 1)
    first, second = np.square(surprises), np.square(other)
    variance = (np.bincount(groups, first) * np.bincount(groups, second) / sizes).sum()
    if total <= 0 or variance <= 0:
        return False
    fourth = (np.bincount(groups, first**2) * np.bincount(groups, second**2) / sizes).sum()
    jump = math.sqrt(fourth / variance)
    # Columns that change in the same rows, but in either direction, disagree there as well.
    variance = max(variance, 2 * np.square(np.minimum(products, 0)).sum())
    if _chance_of_sum(total, variance, jump, pair.freedom) >= level:
        return False
    # Shifting one series shows what prewhitening missed: seasons, and bursts of surprises.
    shifted = _at_every_shift(surprises, other)
    near = len(shifted) // 16 + 1
    shifted = shifted[near:-near]
    spread = np.square(shifted).mean() + 1e-300
    variance *= max(spread / (first.mean() * second.sum()), 1)
    jump = max(jump, math.sqrt(max((shifted**4).mean() / spread - 3 * spread, 0)))
    return _chance_of_sum(total, variance, jump, pair.freedom) < level


def _prewhitened(child: Floats, candidate: Floats) -> tuple[Floats, Floats]:
    """Both series, each less its moving averages in the mix that best predicts the child."""
    # How quickly each average forgets: from the last row alone to a long stretch.
    rates = np.geomspace(1, min(16 / len(child), 0.25), _TIME_SCALES)
    gram, moments = _normal_equations(child, rates)
    weights = np.linalg.lstsq(gram, moments, rcond=1e-7)[0].astype(np.float64)
    first, second = (_less_averages(series, rates, weights) for series in (child, candidate))
    return first - first.mean(), second - second.mean()


@entry_point
def _normal_equations(series: Floats, rates: Floats) -> tuple[Floats, Floats]:
    gram, moments = np.zeros((_TIME_SCALES, _TIME_SCALES)), np.zeros(_TIME_SCALES)
    averages = np.full(_TIME_SCALES, series[0])
    for value in series:
        for one in range(_TIME_SCALES):
            average = averages[one]
            moments[one] += average * value
            for two in range(_TIME_SCALES):
                gram[one, two] += average * averages[two]
        for one in range(_TIME_SCALES):
            averages[one] += rates[one] * (value - averages[one])
    return gram, moments


@entry_point
def _less_averages(series: Floats, rates: Floats, weights: Floats) -> Floats:
    left, averages = np.empty(len(series)), np.full(_TIME_SCALES, series[0])
    for row in range(len(series)):
        value = rest = series[row]
        for scale in range(_TIME_SCALES):
            rest -= weights[scale] * averages[scale]
            averages[scale] += rates[scale] * (value - averages[scale])
        left[row] = rest
    return left


def _at_every_shift(first: Floats, second: Floats) -> Floats:
    """The sum of products, with one series rotated by each number of rows in turn."""
    from scipy.fft import irfft, prev_fast_len, rfft

    rows = prev_fast_len(len(first), real=True)
    sums = irfft(rfft(first[:rows]) * np.conj(rfft(second[:rows])), rows)
    return np.asarray(sums * math.sqrt(len(first) / rows))


def chance_of_mean(sums: Any, freedom: int, inflation: float) -> float:
    """Student's test that the sums are above 0.

    The states' numbers were chosen to correlate, so it has Scheffé's allowance for `freedom`.
    """
    if len(sums) < 4 or sums.mean() <= 0:
        return 1.0
    variance = inflation * max(sums.var(ddof=1) / len(sums), 1e-300)
    return float(fdtrc(freedom, len(sums) - 1, sums.mean() ** 2 / variance / freedom))


def _chance_of_sum(total: float, variance: float, jump: float, freedom: int) -> float:
    """The chance of so large a sum of terms of about this size, by Bennett's exponent.

    It is the normal tail for many small terms, and Poisson's for a few large ones.
    """
    ratio = total * jump / variance
    deviance = 2 * variance / jump**2 * ((1 + ratio) * math.log1p(ratio) - ratio)
    return float(chdtrc(freedom, max(deviance, 0)))
