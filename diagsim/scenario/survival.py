"""The probability that a life or a delay lasts beyond a time."""

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats
from diagsim.scenario.distributions import Distribution


def survival(distribution: Distribution, hours: Floats) -> Floats:
    """The probability of lasting longer than each of these times."""
    if not distribution.scale:
        return (hours < distribution.location).astype(float)
    shape = distribution.shape
    standard = np.maximum(hours - distribution.location, 0) / distribution.scale
    with np.errstate(all="ignore"):
        match distribution.kind:
            case "exponential" | "weibull":
                return np.asarray(np.exp(-(standard**shape)))
            case "lognormal":
                return np.asarray(special.ndtr(-np.log(standard) / max(shape, 1e-9)))
            case "normal":
                return np.asarray(special.ndtr(shape - standard) / special.ndtr(shape))
            case "gamma":
                return np.asarray(special.gammaincc(shape, standard))
            case "uniform":
                return np.maximum(1 - standard, 0)
    raise NotImplementedError(distribution.kind)
