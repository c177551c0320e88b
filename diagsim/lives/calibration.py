"""How far the likelihood must fall at the end of a 95% interval, allowing for few failures.

The usual rule puts the ends where the *root*, the signed square root of twice the fall, is 1.96.
That holds well when observation stops at a time, so that the number of failures is itself
evidence. When it stops at a failure, or every unit fails, placing the distribution uses up one
failure for each parameter of location, just as a mean uses up a degree of freedom.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats
from diagsim.common.intervals import TAIL
from diagsim.lives.data import LifeData

NORMAL = float(special.ndtri(1 - TAIL))
# With no failure the interval has one end, where seeing none has a probability of 5%.
ONE_SIDED = math.sqrt(-2 * math.log(2 * TAIL))


class Roots(NamedTuple):
    """For each group, the root at the lower and at the upper end of each kind of interval."""

    steepness: Floats
    life: Floats  # Of ages, and of effects on them.
    plain: Floats  # Where the shape is given, or has a prior.


def roots_for(data: LifeData) -> Roots:
    """Blend the usual roots with those that are exact when the number of failures is fixed."""
    exact = data.failed & np.isnan(data.after)
    last_failure = data.largest(data.time * (exact & (data.count > 0)))
    outlived = data.largest(data.time * (~exact & (data.count > 0))) > last_failure
    fixed = np.where(outlived, (data.failures / np.maximum(data.units, 1)) ** 2, 1)[:, None]

    located = 1 + len(data.covariate_names)
    failures = np.maximum(data.failures, located + 1)[:, None]
    freedom = failures - located
    # Under heavy censoring, failures * shape / its estimate has a gamma distribution.
    ratio = special.gammaincinv(freedom, [TAIL, 1 - TAIL]) / failures
    steepness = np.sign(ratio - 1) * np.sqrt(2 * failures * (ratio - 1 - np.log(ratio)))
    # For the mean of a normal sample, the likelihood ratio is a function of Student's t.
    student = np.sqrt(failures * np.log1p(special.stdtrit(freedom, TAIL) ** 2 / freedom))

    sides = np.array([-1.0, 1.0])
    plain = np.where(data.failures > 0, NORMAL, ONE_SIDED)[:, None] * sides
    fixed = fixed * (data.failures > 0)[:, None]
    steepness = plain + fixed * (steepness - plain)
    # With nearly as many effects as failures, the interval is still to hold the estimate.
    steepness[:, 1] = np.maximum(steepness[:, 1], 0.3)
    return Roots(steepness, plain + fixed * (student * sides - plain), plain)
