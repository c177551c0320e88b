"""The likelihood of the power-law process, for units that are mended and keep their age.

A unit has had ``(age / scale) ** shape`` faults by a given age, on average. This is also known as
the Crow-AMSAA model. Ages are divided by the greatest here, so that no power overflows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from diagsim.common.arrays import Floats, Ints, totals

LEAST_SHAPE, GREATEST_SHAPE = 0.02, 30.0
_BLOCKS = 8
_CLUMPED = 0.1  # Faults count as clumped if chance would make them so uneven this seldom.
_DIFFERING = 1.645


@dataclass(frozen=True)
class Repairs:
    """The spells for which some units were watched, by unit and then by time.

    Each runs from the age `entry` to the age `time`, and ends with so many `faults`.
    """

    unit: Ints  # From 0 to `units`.
    entry: Floats
    time: Floats
    faults: Floats
    units: int

    @cached_property
    def oldest(self) -> float:
        """The greatest age, which is the unit of time in what follows."""
        return float(self.time.max(initial=0)) or 1.0

    @cached_property
    def total(self) -> float:
        return float(self.faults.sum())

    @cached_property
    def counts(self) -> Floats:
        """Each unit's faults."""
        return totals(self.unit, self.faults, self.units)

    @cached_property
    def log_ages(self) -> Floats:
        """Each unit's sum of the logarithms of its faults' ages."""
        own = self.faults > 0
        logs = self.faults[own] * np.log(self.time[own] / self.oldest)
        return totals(self.unit[own], logs, self.units)

    @cached_property
    def stretches(self) -> tuple[Ints, Floats, Floats]:
        """The unit, first age and last age of each run of spells that follow without a break."""
        begins = np.ones(len(self.unit), bool)
        begins[1:] = (np.diff(self.unit) != 0) | (self.entry[1:] != self.time[:-1])
        ends = np.roll(begins, -1)
        return self.unit[begins], self.entry[begins] / self.oldest, self.time[ends] / self.oldest

    def exposure(self, shape: float) -> Floats:
        """Each unit's expected faults at this shape, if the scale were the greatest age."""
        unit, first, last = self.stretches
        return totals(unit, last**shape - first**shape, self.units)

    def pooled(self, shape: float) -> float:
        """The log-likelihood at this shape and the best scale, which all units share."""
        faults, mass = self.total, self.exposure(shape).sum() / shape
        level = faults * (np.log(faults / mass / self.oldest) - 1)
        return float(level + (shape - 1) * self.log_ages.sum())

    def within_units(self, shape: float) -> float:
        """The log-likelihood given each unit's count, to which their scales make no difference."""
        mass = np.maximum(self.exposure(shape) / shape, 1e-300)
        return float((shape - 1) * self.log_ages.sum() - self.counts @ np.log(mass))

    def differences(self, shape: float) -> float:
        """The variance of the units' own rates about their mean of 1, or 0 if it may be chance.

        This is Dean and Lawless's score test for the negative binomial, and its moment estimate.
        """
        exposure = self.exposure(shape)
        due = exposure * self.total / exposure.sum()
        excess, size = ((self.counts - due) ** 2 - self.counts).sum(), due @ due
        return float(excess / size) if excess > _DIFFERING * np.sqrt(2 * size) else 0.0

    def clumping(self, shape: float) -> tuple[float, int]:
        """How many times more a unit's faults vary over time than the process would have them.

        Each unit's time is cut into blocks in which equally many faults are due. The second result
        is the degrees of freedom.
        """
        mass = (self.time / self.oldest) ** shape - (self.entry / self.oldest) ** shape
        whole = totals(self.unit, mass, self.units)
        own = self.faults > 0
        unit = self.unit[own]
        share = (np.cumsum(mass)[own] - (np.cumsum(whole) - whole)[unit]) / np.maximum(
            whole[unit], 1e-300
        )
        blocks = np.clip(totals(unit, None, self.units), 1, _BLOCKS).astype(int)
        block = np.clip((share * blocks[unit]).astype(int), 0, blocks[unit] - 1)
        found = totals(unit * _BLOCKS + block, self.faults[own], self.units * _BLOCKS)
        squares = (found.reshape(-1, _BLOCKS) ** 2).sum(axis=1)
        pearson = (squares * blocks / np.maximum(self.counts, 1) - self.counts).sum()
        freedom = int((blocks - 1).sum())
        is_clumped = freedom and special.chdtrc(freedom, max(pearson, 0)) < _CLUMPED
        return (float(pearson / freedom), freedom) if is_clumped else (1.0, 0)

    def slope_of_exposure(self, shape: float) -> Floats:
        """The derivative of `exposure` by the shape."""
        unit, first, last = self.stretches
        slopes = special.xlogy(last**shape, last) - special.xlogy(first**shape, first)
        return totals(unit, slopes, self.units)

    def design_effects(self, shape: float) -> tuple[float, float]:
        """How many times the units' differences multiply the variances of the shape and the scale.

        They are the ratios of the sandwich estimates, by unit, to those of the likelihood.
        """
        exposure, slope = self.exposure(shape), self.slope_of_exposure(shape)
        level, lean = self.total / exposure.sum(), slope.sum() / exposure.sum()
        of_level = self.counts - level * exposure
        # Less its part that goes with the level, which leaves the two uncorrelated.
        of_shape = self.counts / shape + self.log_ages - level * slope - lean * of_level
        information = curvature(self.pooled, shape)
        tilt = lean + np.log(level) / shape
        of_scale = of_level / self.total - tilt * of_shape / information
        few = self.units / max(self.units - 1, 1)
        return (
            float(few * (of_shape @ of_shape) / information),
            float(few * (of_scale @ of_scale) / (1 / self.total + tilt**2 / information)),
        )

    def region(self, best: float, drop: float) -> tuple[Floats, Floats]:
        """Shapes and log scales around the edge of the region within `drop` of the maximum."""
        low, high = shapes_within(self.pooled, best, drop)
        shapes = low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, 41))) / 2
        mass = np.array([self.exposure(shape).sum() for shape in shapes])
        fall = self.total * np.log(mass / shapes) - shapes * self.log_ages.sum()
        top = self.total * np.log(self.exposure(best).sum() / best) - best * self.log_ages.sum()
        spare = np.maximum(drop - (fall - top), 1e-12) / self.total
        # The expected count may be x times the count, where x - 1 - log x is what is spare.
        ratios = [-special.lambertw(-np.exp(-1 - spare), branch).real for branch in (0, -1)]
        scales = [np.log(self.oldest) + np.log(mass / self.total / x) / shapes for x in ratios]
        return np.tile(shapes, 2), np.concatenate(scales)

    def mean_cumulative(self) -> tuple[Floats, Floats]:
        """Nelson's estimate of a unit's faults by each age at which one came."""
        own = self.faults > 0
        ages, which = np.unique(self.time[own], return_inverse=True)
        entered, left = (np.searchsorted(np.sort(ends), ages) for ends in (self.entry, self.time))
        return ages, np.cumsum(totals(which, self.faults[own]) / np.maximum(entered - left, 1))


def best_shape(likelihood: Callable[[float], float]) -> float | None:
    """The shape at which a concave log-likelihood is greatest, or None if that is at a limit."""
    limits = math.log(LEAST_SHAPE), math.log(GREATEST_SHAPE)
    found = optimize.minimize_scalar(
        lambda x: -likelihood(np.exp(x)), bounds=limits, method="bounded", options={"xatol": 1e-9}
    ).x
    return float(np.exp(found)) if limits[0] + 0.01 < found < limits[1] - 0.01 else None


def shapes_within(
    likelihood: Callable[[float], float], best: float, drop: float
) -> tuple[float, float]:
    """The shapes at which the log-likelihood has fallen by `drop`, or else the limits."""
    floor = likelihood(best) - drop
    low, high = (
        limit
        if likelihood(limit) >= floor
        else optimize.brentq(lambda shape: likelihood(shape) - floor, best, limit, rtol=1e-8)
        for limit in (LEAST_SHAPE, GREATEST_SHAPE)
    )
    return low, high


def curvature(likelihood: Callable[[float], float], shape: float) -> float:
    """The information on the shape."""
    step = shape / 100
    fall = 2 * likelihood(shape) - likelihood(shape - step) - likelihood(shape + step)
    return max(fall / step**2, 1e-12)
