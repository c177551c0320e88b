"""The distributions of life, as functions of log age, with the derivatives that a fit needs.

Each is written with a *location*, which shifts log age, and a *steepness*: the logarithm of the
Weibull's or the gamma's shape, or of 1 / sigma. Below, `u` is log age less the location.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats

DISTRIBUTIONS = ("auto", "weibull", "lognormal", "exponential", "gamma")
USUAL_SHAPES = (0.5, 5.0)  # The Weibull shapes allowed for where the data cannot tell the shape.
STEP = 1e-3  # Of steepness, in central differences.


class Jet(NamedTuple):
    """A function's value, and its first and second derivatives by `u` and by steepness `s`."""

    value: Floats
    u: Floats
    s: Floats
    uu: Floats
    us: Floats
    ss: Floats


def differences(below: Floats, value: Floats, above: Floats) -> tuple[Floats, Floats]:
    """The first and second derivatives, from values that are `STEP` apart."""
    return (above - below) / (2 * STEP), (above - 2 * value + below) / STEP**2


def log_difference(larger: Floats, smaller: Floats) -> Floats:
    """The logarithm of a difference, from the logarithms of its two sides."""
    gap = smaller - larger
    return larger + np.where(gap < -1, np.log1p(-np.exp(gap)), np.log(-np.expm1(gap)))


class Curve(ABC):
    """The logarithms of a survival function and of the density of log age."""

    @abstractmethod
    def log_survival(self, u: Floats, s: Floats) -> Floats:
        """The log of the probability of outliving the age."""

    @abstractmethod
    def log_density(self, u: Floats, s: Floats) -> Floats:
        """The log of the density of log age."""

    @abstractmethod
    def density(self, u: Floats, s: Floats) -> Jet:
        """`log_density` with its derivatives."""

    def survival(self, u: Floats, s: Floats) -> Jet:
        """`log_survival` with its derivatives. Those by `u` follow from the hazard."""
        below, value, above = (self.log_survival(u, s + step) for step in (-STEP, 0, STEP))
        by_s, by_ss = differences(below, value, above)
        density = self.density(u, s)
        by_u = -np.exp(density.value - value)
        return Jet(value, by_u, by_s, by_u * (density.u - by_u), by_u * (density.s - by_s), by_ss)


class Family(Curve):
    """A distribution of life."""

    name: str
    limits: tuple[float, float]  # Of steepness. A fit that ends on one has no finite maximum.
    usual: tuple[float, float]  # The steepness that spreads lives about as USUAL_SHAPES do.
    wear_out_above = 0.0  # The steepness at which lives vary as much as exponential ones.

    @abstractmethod
    def log_quantile(self, fraction: Floats | float, s: Floats) -> Floats:
        """The `u` by which this fraction has failed."""

    @abstractmethod
    def log_mean(self, s: Floats) -> Floats:
        """The `u` of the mean life."""

    @abstractmethod
    def log_share_beyond(self, u: Floats, s: Floats) -> Floats:
        """The log of the share of all service that is given by units that outlive the age."""

    def log_hazard(self, u: Floats, s: Floats) -> Floats:
        """The log of the rate of failure for each unit of log age."""
        return self.log_density(u, s) - self.log_survival(u, s)

    def log_scale(self, s: Floats) -> Floats:
        """The `u` of the scale parameter."""
        return np.zeros_like(s)

    def shape(self, s: Floats) -> Floats:
        """The shape parameter, or the lognormal's sigma."""
        return np.exp(s)

    def like_weibull(self, s: Floats, fraction: Floats) -> Floats:
        """Roughly the steepness that matches a Weibull's, up to where this fraction has failed."""
        return s


class Weibull(Family):
    """The survival function is exp(-(age / scale) ** shape)."""

    name = "weibull"
    limits = math.log(0.05), math.log(1000)
    usual = math.log(USUAL_SHAPES[0]), math.log(USUAL_SHAPES[1])

    def log_survival(self, u: Floats, s: Floats) -> Floats:
        return -np.exp(np.exp(s) * u)

    def log_density(self, u: Floats, s: Floats) -> Floats:
        z = np.exp(s) * u
        return s + z - np.exp(z)

    def log_hazard(self, u: Floats, s: Floats) -> Floats:
        return s + np.exp(s) * u

    def survival(self, u: Floats, s: Floats) -> Jet:
        shape = np.exp(s)
        z = shape * u
        value = -np.exp(z)
        by_u, by_s = shape * value, z * value
        z += 1
        return Jet(value, by_u, by_s, shape * by_u, z * by_u, z * by_s)

    def density(self, u: Floats, s: Floats) -> Jet:
        shape = np.exp(s)
        z = shape * u
        hazard = np.exp(z)
        return _stretched_density(z, shape, s + z - hazard, 1 - hazard, -hazard)

    def log_quantile(self, fraction: Floats | float, s: Floats) -> Floats:
        return np.log(-np.log1p(-fraction)) * np.exp(-s)

    def log_mean(self, s: Floats) -> Floats:
        return special.gammaln(1 + np.exp(-s))

    def log_share_beyond(self, u: Floats, s: Floats) -> Floats:
        return _log_upper_gamma(1 + np.exp(-s), np.exp(np.exp(s) * u))


class Exponential(Weibull):
    """A Weibull whose shape is held at 1, so that age does not matter."""

    name = "exponential"
    limits = usual = 0.0, 0.0


class Lognormal(Family):
    """Log age is normal, with mean mu and standard deviation sigma."""

    name = "lognormal"
    limits = -math.log(25), math.log(1000)
    usual = -math.log(2.5), math.log(4)
    wear_out_above = -math.log(math.log(2)) / 2

    def log_survival(self, u: Floats, s: Floats) -> Floats:
        return special.log_ndtr(-np.exp(s) * u)

    def log_density(self, u: Floats, s: Floats) -> Floats:
        return s + _log_normal_density(np.exp(s) * u)

    def survival(self, u: Floats, s: Floats) -> Jet:
        stretch = np.exp(s)
        z = stretch * u
        value = special.log_ndtr(-z)
        slope = -np.exp(_log_normal_density(z) - value)
        return _stretched(z, stretch, value, slope, -slope * (z + slope))

    def density(self, u: Floats, s: Floats) -> Jet:
        stretch = np.exp(s)
        z = stretch * u
        return _stretched_density(z, stretch, s + _log_normal_density(z), -z, np.full_like(z, -1))

    def log_quantile(self, fraction: Floats | float, s: Floats) -> Floats:
        return special.ndtri(fraction) * np.exp(-s)

    def log_mean(self, s: Floats) -> Floats:
        return np.exp(-2 * s) / 2

    def log_share_beyond(self, u: Floats, s: Floats) -> Floats:
        return special.log_ndtr(np.exp(-s) - np.exp(s) * u)

    def shape(self, s: Floats) -> Floats:
        return np.exp(-s)

    def like_weibull(self, s: Floats, fraction: Floats) -> Floats:
        return s - np.log(1 - 0.6 * special.ndtri(fraction)) - 0.15


class Gamma(Family):
    """For a whole shape, the sum of so many exponential stages. Its location is its log mean."""

    name = "gamma"
    limits = math.log(0.05), math.log(1e6)
    usual = math.log(0.35), math.log(20)

    def log_survival(self, u: Floats, s: Floats) -> Floats:
        return _log_upper_gamma(np.exp(s), np.exp(u + s))

    def log_density(self, u: Floats, s: Floats) -> Floats:
        shape = np.exp(s)
        return shape * (u - np.expm1(u)) + (shape * (s - 1) - special.gammaln(shape))

    def density(self, u: Floats, s: Floats) -> Jet:
        shape = np.exp(s)
        by_u = -shape * np.expm1(u)
        varying = shape * u + by_u
        by_s = varying + shape * (s - special.digamma(shape))
        value = varying + (shape * (s - 1) - special.gammaln(shape))
        by_ss = by_s + shape * (1 - shape * special.zeta(2, shape))
        return Jet(value, by_u, by_s, by_u - shape, by_u, by_ss)

    def log_quantile(self, fraction: Floats | float, s: Floats) -> Floats:
        return np.log(special.gammaincinv(np.exp(s), fraction)) - s

    def log_mean(self, s: Floats) -> Floats:
        return np.zeros_like(s)

    def log_share_beyond(self, u: Floats, s: Floats) -> Floats:
        return _log_upper_gamma(np.exp(s) + 1, np.exp(u + s))

    def log_scale(self, s: Floats) -> Floats:
        return -s

    def like_weibull(self, s: Floats, fraction: Floats) -> Floats:
        return s * (1 + 0.9 * fraction**0.3)


WEIBULL, LOGNORMAL, EXPONENTIAL, GAMMA = Weibull(), Lognormal(), Exponential(), Gamma()
FAMILIES = {family.name: family for family in (WEIBULL, LOGNORMAL, EXPONENTIAL, GAMMA)}


def _stretched(z: Floats, stretch: Floats, value: Floats, slope: Floats, bend: Floats) -> Jet:
    """The jet of a function of z = u * exp(s), from its first and second derivatives by z."""
    mixed = slope + z * bend
    return Jet(value, stretch * slope, z * slope, stretch**2 * bend, stretch * mixed, z * mixed)


def _stretched_density(
    z: Floats, stretch: Floats, value: Floats, slope: Floats, bend: Floats
) -> Jet:
    """`_stretched` for a log density, whose value has `s` added to it."""
    jet = _stretched(z, stretch, value, slope, bend)
    return jet._replace(s=jet.s + 1)


def _log_normal_density(z: Floats) -> Floats:
    return -0.5 * z * z - math.log(2 * math.pi) / 2


def _log_upper_gamma(shape: Floats, x: Floats) -> Floats:
    """The log of the regularised upper incomplete gamma function, accurate in both tails."""
    shape, x = np.broadcast_arrays(shape, x)
    lower = special.gammainc(shape, x)
    found: Floats = np.log1p(-lower)
    if (late := lower > 0.99).any():
        a, x = shape[late], x[late]
        upper = special.gammaincc(a, x)
        # Where that underflows, its continued fraction has converged after two terms.
        fraction = x + 1 - a - (1 - a) / (x + 3 - a)
        far = a * np.log(x) - x - special.gammaln(a) - np.log(fraction)
        found[late] = np.where(upper > 1e-300, np.log(upper), np.where(x < np.inf, far, -np.inf))
    return found
