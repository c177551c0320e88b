"""The faults that a fitted `AgeModel` expects of each unit, from its present age on."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints
from diagsim.learning.ageing.fit import Fit
from diagsim.learning.ageing.hazard import RATE, wear
from diagsim.learning.ageing.model import AgeModel
from diagsim.learning.ages import Ages

_UNRECORDED = (
    1e-4  # The probability beforehand that a unit's last renewal is missing from the logs.
)
_MOST_VARIANCE = 3.0  # Of a log hazard. Beyond it, a normal posterior says little about the mean.


def mean_hazards(model: AgeModel, ages: Ages, hours: float) -> Floats:
    """Return each unit's likeliest faults an hour, over a short time from these ages on."""
    design, group = model.lives.design, model.groups.group
    own, shared, periods = design.split(model.lives.posterior.mode)
    found = sum(
        weight * np.exp(design.hazard.log(own[:, group], shared, age, origin))
        for weight, age, origin in _steps(model, ages, hours, 2)
    )
    return np.maximum(_believed(model, ages, np.asarray(found)) * _scale(model, periods), 1e-300)


def cumulative_hazards(model: AgeModel, ages: Ages, hours: Floats | float) -> tuple[Floats, Floats]:
    """Return each unit's mean cumulative hazard in these hours, and its relative variance."""
    lives, design, group = model.lives, model.lives.design, model.groups.group
    own, shared, periods = design.split(lives.posterior.mode)
    total, slopes = np.full(len(group), 1e-300), np.zeros((len(group), design.hazard.size))
    for weight, age, origin in _steps(model, ages, hours, 10):
        value, slope = design.hazard.with_slopes(own[:, group], shared, age, origin)
        part = weight * np.exp(np.minimum(value, 50))
        total, slopes = total + part, slopes + part[:, None] * slope
    variance = _variances(lives, group, slopes / total[:, None], design.calendar[-1])
    # Where the faults were seen, the mode already is the mean. Elsewhere, doubt raises the mean.
    doubt = np.exp((variance - _usual_variances(lives)[group]) / 2)
    mean = _believed(model, ages, total * doubt) * _scale(model, periods) * hours
    return mean, (1 + variance) * model.factors.spread - 1


def _believed(model: AgeModel, ages: Ages, hazards: Floats) -> Floats:
    """Return the hazards, but nearer the average for units that have lasted beyond belief.

    Such a unit was more likely renewed without a record, and is not certain to fail at once.
    """
    groups = model.groups
    own = model.lives.design.split(model.lives.posterior.mode)[0][:, groups.group]
    age, pace = groups.starts(model.assumed, ages)[0], groups.pace(model.assumed)
    unseen = np.maximum(age - np.nan_to_num(ages.watched), 0)
    weight = groups.exposure * model.factors.whole / groups.unit / pace
    survived = weight * (wear(own, age * pace) - wear(own, unseen * pace))
    belief = special.expit(-survived - np.log(_UNRECORDED))
    return np.asarray(belief * hazards + (1 - belief) * np.minimum(hazards, np.exp(own[RATE])))


def _scale(model: AgeModel, periods: Floats) -> Floats:
    """What turns each group's hazard into its component's faults an hour, at the log's end."""
    groups = model.groups
    undated = groups.evidence.faults.sum() / groups.evidence.count.sum()
    now = np.exp(periods[groups.group, -1]) * undated
    return np.asarray(groups.exposure * model.factors.whole * now / groups.unit)


def _steps(
    model: AgeModel, ages: Ages, hours: Floats | float, count: int
) -> Iterator[tuple[float, Floats, Ints]]:
    """Yield the weights, ages and origins at which to average over the hours to come."""
    (age, origin), pace = model.groups.starts(model.assumed, ages), model.groups.pace(model.assumed)
    for place, weight in zip(*_quadrature(count), strict=True):
        yield weight, (age + place * hours) * pace, origin


@cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    """Gauss's rule in the root of the time, since a hazard may be infinite at age 0."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return ((nodes + 1) / 2) ** 2, weights * (nodes + 1) / 2


def _variances(lives: Fit, group: Ints, slopes: Floats, calendar: Floats) -> Floats:
    """Return the variances of log hazards at a time, from their derivatives."""
    found = np.empty(len(slopes))
    for at, places in enumerate(lives.design.places):
        members = np.flatnonzero(group == at)
        own = np.hstack([slopes[members], np.tile(calendar, (len(members), 1))])
        found[members] = (own @ lives.posterior.covariance[np.ix_(places, places)] * own).sum(
            axis=1
        )
    return found.clip(0, _MOST_VARIANCE)


def _usual_variances(lives: Fit) -> Floats:
    """Return each group's variance of the log hazard, averaged over the faults that were due."""
    due, slopes = (lives.hazards * lives.counts.time).sum(axis=1), lives.slopes[1]
    group = np.repeat(np.arange(len(due)), due.shape[1])
    middle = lives.design.calendar[:-1].mean(axis=0)
    variances = _variances(lives, group, slopes.reshape(due.size, -1), middle).reshape(due.shape)
    return np.asarray((variances * due).sum(axis=1) / np.maximum(due.sum(axis=1), 1e-300))
