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


@dataclass(frozen=True)
class Moments:
    """The mean, spread and extremes of a quantity, or an array of them, over some samples."""

    count: int
    mean: Any
    squares: Any  # The sum of squared distances from the mean.
    least: Any
    most: Any

    @classmethod
    def of(cls, samples: ArrayLike) -> Moments:
        """Samples run along the first axis."""
        values = np.asfortranarray(samples, dtype=float)  # Each sum then runs along memory.
        mean = values.mean(axis=0)
        distances = values - mean
        squares = np.einsum("i...,i...->...", distances, distances)
        return cls(len(values), mean, squares, values.min(axis=0), values.max(axis=0))

    def __add__(self, other: Moments) -> Moments:
        count, step = self.count + other.count, other.mean - self.mean
        return Moments(
            count,
            self.mean + step * (other.count / count),
            self.squares + other.squares + step**2 * (self.count * other.count / count),
            np.minimum(self.least, other.least),
            np.maximum(self.most, other.most),
        )

    def __getitem__(self, at: Any) -> Moments:
        return Moments(self.count, self.mean[at], self.squares[at], self.least[at], self.most[at])

    @property
    def variance_of_mean(self) -> Any:
        return self.squares / max(self.count - 1, 1) / self.count

    def estimate(self, unseen_below: float = 0.0, unseen_above: float = 0.0) -> Estimate:
        """Student's interval, widened for skew by one more sample at each extreme.

        That is the extreme seen, or one as far from the mean as is known to be possible.
        """
        mean, student = float(self.mean), _student(self.count)

        def reach(seen: float, unseen: float) -> float:
            spread = math.sqrt(self.variance_of_mean + (unseen / self.count) ** 2)
            return float(max(seen, unseen) / self.count + student * spread)

        below, above = reach(mean - self.least, unseen_below), reach(self.most - mean, unseen_above)
        return Estimate(mean, mean - below, mean + above)

    def nonnegative(self, ceiling: float | None = None, unseen: float = 0.0) -> Estimate:
        """An interval for a quantity that is often 0 and sometimes large.

        It is the gamma interval of Fay and Feuer (1997), whose upper end allows for one more
        large sample. That sample is the largest seen or, the fewer samples make up the mean, the
        nearer to `ceiling`, the largest possible. Many small samples hide that a large one can
        occur, so it is at least `unseen`. A count has no ceiling, and takes 1 at least.
        """
        mean, variance = max(float(self.mean), 0.0), float(self.variance_of_mean)
        if self.count == 1:
            return Estimate(
                mean, 0.0, ceiling or _gamma_quantile(mean + 1, (mean + 1) ** 2, 1 - TAIL)
            )
        variance *= (_student(self.count) / special.ndtri(1 - TAIL)) ** 2
        effective = self.count * mean**2 / (self.squares / self.count + mean**2) if mean**2 else 0.0
        largest = max(float(self.most), 1.0 if ceiling is None else 0.0)
        if ceiling is not None:
            largest = ceiling * (largest / ceiling) ** (effective / (effective + 1))
        step = max(largest - mean, unseen) / self.count
        low = _gamma_quantile(mean, variance, TAIL)
        high = _gamma_quantile(mean + step, variance + step**2, 1 - TAIL)
        return Estimate(mean, min(low, mean), max(mean, min(high, ceiling or math.inf)))

    def bounded(self, ceiling: float, unseen: float = 0.0) -> Estimate:
        """`nonnegative`, for a quantity that may instead be mostly at its ceiling.

        Then the rare samples are the small ones, and the lower end must allow for those.
        """
        found = self.nonnegative(ceiling, unseen)
        if found.mean <= ceiling / 2:
            return found
        gaps = ceiling - self.mean, self.squares, ceiling - self.most, ceiling - self.least
        low = ceiling - Moments(self.count, *gaps).nonnegative(ceiling, unseen).high
        return Estimate(found.mean, min(found.low, low), found.high)


def mean_of(samples: ArrayLike) -> Estimate:
    """The mean of two or more independent samples."""
    return Moments.of(samples).estimate()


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
