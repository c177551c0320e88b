"""The probability that a life or a delay lasts beyond a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats
from diagsim.scenario.distributions import Distribution, FittedLife


class Distributions(NamedTuple):
    """Several distributions of one kind, with an array for each field of a `Distribution`."""

    kind: str
    location: Floats
    scale: Floats
    shape: Floats

    @classmethod
    def of(cls, alike: Sequence[Distribution]) -> Distributions:
        fields = np.transpose([(own.location, own.scale, own.shape) for own in alike])
        return cls(alike[0].kind, *fields)

    @classmethod
    def allowed_by(cls, fit: FittedLife, count: int) -> Distributions:
        """So many of a fit's alternatives, in a column."""
        scale, shape = (np.array(values[:count])[:, None] for values in (fit.scales, fit.shapes))
        return cls(fit.kind, 0 * scale, scale, shape)


def survival(distribution: Distribution | Distributions, hours: Floats) -> Floats:
    """The probability of lasting longer than each of these times."""
    return np.asarray(np.exp(-cumulative_hazard(distribution, hours)))


def hazard_from(life: Distribution | Distributions, age: Floats | float, hours: Floats) -> Floats:
    """The hazard that a unit of this age meets in so many more hours.

    It is infinite for a unit that is older than its life allows.
    """
    with np.errstate(invalid="ignore"):
        added = cumulative_hazard(life, age + hours) - cumulative_hazard(life, np.asarray(age))
    return np.where(np.isnan(added), np.where(hours > 0, np.inf, 0.0), added)


def cumulative_hazard(distribution: Distribution | Distributions, hours: Floats) -> Floats:
    """Minus the logarithm of the survival, which stays exact where that is too small to hold."""
    shape, past = distribution.shape, hours - distribution.location
    with np.errstate(all="ignore"):
        standard = np.where(past < 0, 0.0, past / distribution.scale)
        standard = np.where(np.isnan(standard), np.inf, standard)  # One with no spread ends here.
        match distribution.kind:
            case "fixed" | "exponential" | "weibull":
                return np.asarray(standard**shape)
            case "lognormal":
                return np.asarray(-special.log_ndtr(-np.log(standard) / np.maximum(shape, 1e-9)))
            case "normal":
                return np.asarray(special.log_ndtr(shape) - special.log_ndtr(shape - standard))
            case "gamma":
                return np.asarray(-np.log(special.gammaincc(shape, standard)))
            case "uniform":
                return np.asarray(-np.log1p(-np.minimum(standard, 1)))
    raise NotImplementedError(distribution.kind)
