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
# Once this share has failed, B10 is near the ages seen, and no longer a far extrapolation.
_WITHIN_SIGHT = 0.03


class Roots(NamedTuple):
    """For each group, the root at the lower and at the upper end of each kind of interval."""

    steepness: Floats
    age: Floats
    effect: Floats
    plain: Floats  # Where the shape is given, or has a prior.


def roots_for(data: LifeData) -> Roots:
    """Blend the usual roots with those that are exact when the number of failures is fixed.

    The weights of the blend come from simulation, in `benchmarks/lives.py coverage`.
    """
    exact, counted = data.failed & np.isnan(data.after), data.count > 0
    last_failure = data.largest(data.time * (exact & counted))
    outlived = data.largest(data.time * (~exact & counted)) > last_failure
    share = (data.failures / np.maximum(data.units, 1))[:, None]
    fixed = np.where(outlived[:, None], share**2, share > 0)

    located = 1 + len(data.covariate_names)
    failures = np.maximum(data.failures, located + 1)[:, None]
    freedom = failures - located
    # Under heavy censoring, failures * shape / its estimate has a gamma distribution.
    ratio = special.gammaincinv(freedom, [TAIL, 1 - TAIL]) / failures
    skewed = np.sign(ratio - 1) * np.sqrt(2 * failures * (ratio - 1 - np.log(ratio)))
    # For the mean of a normal sample, the likelihood ratio is a function of Student's t.
    student = np.sqrt(failures * np.log1p(special.stdtrit(freedom, TAIL) ** 2 / freedom))
    # A far age errs as the shape does, whose likelihood ratio has this mean.
    bartlett = 2 * failures * (np.log(failures) - special.digamma(failures - 1)) - 2
    widest = np.maximum(student, NORMAL * np.sqrt(bartlett.clip(1, 3)))

    sides = np.array([-1.0, 1.0])
    plain = np.where(share > 0, NORMAL, ONE_SIDED) * sides
    steepness = plain + fixed * (skewed - plain)
    # With nearly as many effects as failures, the interval is still to hold the estimate.
    steepness[:, 1] = np.maximum(steepness[:, 1], 0.3)
    # However observation stopped, the usual lower end of an age within sight is too hopeful.
    cautious = np.maximum(fixed, np.minimum(share / _WITHIN_SIGHT, 1) ** 2 * [0.3, 0])
    age = plain + cautious * (widest * sides - plain)
    return Roots(steepness, age, plain + fixed * (student * sides - plain), plain)
