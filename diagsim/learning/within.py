"""Each component's probability of a fault within some time from now."""

from __future__ import annotations

from datetime import timedelta

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import TAIL
from diagsim.common.options import option
from diagsim.learning.ageing.prediction import cumulative_hazards
from diagsim.learning.ages import Ages
from diagsim.learning.blend import Blend
from diagsim.learning.evidence import Inventory, Learner
from diagsim.records.records import Records
from diagsim.scenario import units


def hours_within(within: str | float | timedelta | None) -> float | None:
    """Read the option `within`: a number of hours, or text such as `30 days`."""
    if within is None:
        return None
    try:
        hours = units.hours(
            within / timedelta(hours=1) if isinstance(within, timedelta) else within
        )
    except ValueError as error:
        raise InputError(f"{option('within')}: {error}") from None
    if not hours:
        raise InputError(f"{option('within')}: must be longer than 0, such as `30 days`.")
    return hours


def no_rate(records: Records) -> InputError:
    """The error for a log that does not tell how often faults come."""
    cause = "has no times" if records.time is None else "covers too little time in service"
    return InputError(
        f"{option('within')}: the fault log {cause}, so it does not tell how often faults come. "
        f"Name its times with {option('time')}, or say what time it covers with "
        f"{option('since')} and {option('until')}."
    )


def fails_within(
    learner: Learner,
    shares: Floats,
    yearly: Estimate,
    hours: Floats | float,
    ages: Ages | None,
) -> Floats:
    """Return each component's probability of a fault in its `hours`, if it is not renewed first.

    It has its share of the `yearly` faults, unless the fitted learner found that `ages` matter.
    """
    # No fault so far is no promise of none. It counts as half of one, as by Jeffreys's prior.
    mean = yearly.mean or yearly.high / -np.log(TAIL) / 2
    blend = learner if isinstance(learner, Blend) else None
    spread = blend.model.spread if blend and blend.model else np.ones(len(shares))
    # The nearer a share is to the whole, the less doubt it adds to that of the total.
    spread = (1 + (spread - 1) * (1 - shares.clip(0, 1)) ** 2) * (1 + _variance(mean, yearly.high))
    found = _at_least_one(shares * mean * hours / units.YEAR, spread - 1)
    if blend and blend.ageing and ages:
        by_age = _at_least_one(*cumulative_hazards(blend.ageing, ages, hours)) * (shares > 0)
        found += blend.ageing.probability * (by_age - found)
    return found


def hours_in_service(inventory: Inventory, start: float, hours: float) -> Floats:
    """Return for how many of so many hours from `start` each component is to be in service."""
    if inventory.in_service is None or inventory.retired is None:
        return np.full(len(inventory), hours)
    first, last = (
        np.clip(it - start, 0, hours) for it in (inventory.in_service, inventory.retired)
    )
    return np.asarray(last - first)


def _variance(mean: float, high: float) -> float:
    """Return the variance of a gamma variable over its squared mean, from its interval's top."""
    shapes = np.geomspace(1e9, 0.5, 200)
    return float(
        np.interp(high / mean, special.gammaincinv(shapes + 1, 1 - TAIL) / shapes, 1 / shapes)
    )


def _at_least_one(expected: Floats, variance: Floats) -> Floats:
    """The probability of a fault, if the cumulative hazard is a gamma variable with this mean."""
    variance = np.maximum(variance, 1e-9)
    return np.asarray(-np.expm1(-np.log1p(variance * expected) / variance))
