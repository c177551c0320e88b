"""95% intervals for means, from moments that can be merged batch by batch."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from diagsim.common.estimates import Estimate

TAIL = 0.025
# Spares that run out for good do so late, mostly within this last share of the horizon.
_LONG_OUTAGE = 1 / 3


@dataclass(frozen=True)
class Moments:
    """Of one quantity or of an array of them, over `count` independent samples."""

    count: int
    mean: Any
    squares: Any  # The sum of squared distances from the mean.
    least: Any
    most: Any
    risk: float = 0.0  # A known probability of a sample near the ceiling, whether seen or not.

    @classmethod
    def of(cls, samples: ArrayLike, risk: float = 0.0) -> Moments:
        """Samples run along the first axis."""
        values = np.asarray(samples, dtype=float)
        mean = values.mean(axis=0)
        distances = values - mean
        squares = np.einsum("i...,i...->...", distances, distances)
        return cls(len(values), mean, squares, values.min(axis=0), values.max(axis=0), risk)

    def __add__(self, other: Moments) -> Moments:
        count, step = self.count + other.count, other.mean - self.mean
        return Moments(
            count,
            self.mean + step * (other.count / count),
            self.squares + other.squares + step**2 * (self.count * other.count / count),
            np.minimum(self.least, other.least),
            np.maximum(self.most, other.most),
            self.risk,
        )

    def __getitem__(self, at: Any) -> Moments:
        return Moments(
            self.count, self.mean[at], self.squares[at], self.least[at], self.most[at], self.risk
        )

    @property
    def variance_of_mean(self) -> Any:
        return self.squares / max(self.count - 1, 1) / self.count

    def estimate(self) -> Estimate:
        """Student's interval, widened by one more sample at each extreme seen, for skew."""
        mean = float(self.mean)
        half = _student(self.count) * math.sqrt(self.variance_of_mean)
        below, above = (mean - self.least) / self.count, (self.most - mean) / self.count
        return Estimate(mean, float(mean - half - below), float(mean + half + above))

    def nonnegative(self, ceiling: float | None = None, unseen: float = 0.0) -> Estimate:
        """An interval for a quantity that is often 0 and sometimes large.

        It is the gamma interval of Fay and Feuer (1997), whose upper end allows for one more
        large sample. That sample is the largest seen or, the fewer samples carry the mean, the
        nearer to `ceiling`, the largest possible. Many small samples hide that a large one can
        occur, which is what `risk` is for. A count has no ceiling, and takes 1 at least.
        """
        mean, variance = max(float(self.mean), 0.0), float(self.variance_of_mean)
        if self.count == 1:
            return Estimate(
                mean, 0.0, ceiling or _gamma_quantile(mean + 1, (mean + 1) ** 2, 1 - TAIL)
            )
        variance *= (_student(self.count) / special.ndtri(1 - TAIL)) ** 2
        carriers = self.count * mean**2 / (self.squares / self.count + mean**2) if mean**2 else 0.0
        largest = max(float(self.most), 1.0 if ceiling is None else 0.0)
        if ceiling is not None:
            largest = ceiling * (largest / ceiling) ** (carriers / (carriers + 1))
            largest = max(largest, ceiling * _LONG_OUTAGE * min(self.count * self.risk, 1))
        step = max(largest - mean, unseen) / self.count
        low = _gamma_quantile(mean, variance, TAIL)
        high = _gamma_quantile(mean + step, variance + step**2, 1 - TAIL)
        return Estimate(mean, min(low, mean), max(mean, min(high, ceiling or math.inf)))


def ratio(above: Moments, below: Moments, together: Moments) -> Estimate:
    """The ratio of two means, by the delta method.

    `together` is of each sample's sum of the two.
    """
    if not below.mean:
        return Estimate.exact(0.0)
    value = float(above.mean / below.mean)
    first, second = above.variance_of_mean, below.variance_of_mean
    covariance = (together.variance_of_mean - first - second) / 2
    variance = max(first - 2 * value * covariance + value**2 * second, 0.0)
    half = (
        float(_student(above.count) * math.sqrt(variance) / below.mean)
        if above.count > 1
        else value
    )
    return Estimate(value, max(value - half, 0.0), value + half)


def proportion(successes: int, trials: int) -> Estimate:
    """Clopper and Pearson's interval."""
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, TAIL) if successes else 0.0
    high = special.betaincinv(successes + 1, failures, 1 - TAIL) if failures else 1.0
    return Estimate(successes / trials, float(low), float(high))


def _student(count: int) -> float:
    return float(special.stdtrit(max(count - 1, 1), 1 - TAIL))


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    if variance <= (mean * 1e-9) ** 2 or not mean:
        return mean
    return float(special.gammaincinv(mean**2 / variance, level) * variance / mean)
