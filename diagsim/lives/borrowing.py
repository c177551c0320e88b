"""Small groups borrow from the others, through a prior that says how much the groups differ."""

from __future__ import annotations

import numpy as np
from scipy import special

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.intervals import TAIL
from diagsim.lives.calibration import NORMAL
from diagsim.lives.data import LifeData
from diagsim.lives.families import GAMMA, Family
from diagsim.lives.likelihood import LEVEL, STEEPNESS
from diagsim.lives.sample import Sample, anchor
from diagsim.lives.solution import Solution

ENOUGH_FAILURES = 5

# Before the data, groups are taken to differ by a factor of e in life, and by 30% in shape and in
# each effect. That counts for as much as two groups.
_LEVEL_DEVIATION, _OTHER_DEVIATION, _PRIOR_GROUPS = 1.0, 0.3, 2.0
_USUAL_PRECISION = 2.0


def small_groups(data: LifeData) -> Bools:
    """The groups with too few failures to stand alone, if all together have enough."""
    return (data.failures < ENOUGH_FAILURES) & bool(data.failures.sum() >= ENOUGH_FAILURES)


def lend(solution: Solution, groups: Ints) -> None:
    """Solve these groups under the prior that all the groups give."""
    if not len(groups):
        return
    data, likelihood = solution.sample.data, solution.likelihood
    population, mean, variance = _population(solution.sample, solution.family)
    likelihood.anchor[groups] = population.likelihood.anchor[groups]
    likelihood.prior_mean[groups], likelihood.prior_precision[groups] = mean, np.diag(1 / variance)
    solution.climb(groups, population.points[groups])
    solution.narrowing[groups] = _narrowing(solution, _doubts(solution, groups), variance)
    likelihood.prior_mean[groups, STEEPNESS] -= solution.narrowing[groups] * variance[STEEPNESS]
    solution.climb(groups, population.points[groups])
    solution.borrowed[groups] = True
    # How long a kind of unit that never failed might last is not for the others to say.
    solution.unbounded[groups, LEVEL, 1] = data.failures[groups] == 0


def _doubts(solution: Solution, groups: Ints) -> Floats:
    """The variance of each parameter in each group."""
    return np.diagonal(solution.covariance(groups), axis1=1, axis2=2)


def _narrowing(solution: Solution, doubts: Floats, variance: Floats) -> Floats:
    """How much more the log-likelihood rises with steepness at the best level than over all.

    Fitting a group's level makes its lives look more alike than they are, as fitting a mean does.
    """
    own: Floats = (1 - doubts[:, LEVEL] / variance[LEVEL]).clip(0, 1)
    return own / 2 if solution.family is GAMMA else own


def _population(sample: Sample, family: Family) -> tuple[Solution, Floats, Floats]:
    """Fit a normal distribution to the groups' parameters, by empirical Bayes.

    Return the groups' peaks under it, and the mean and variance of one more group's parameters.
    """
    data, solution = sample.data, Solution(sample, family)
    groups, likelihood = np.arange(data.groups), solution.likelihood
    likelihood.anchor[:] = anchor(data.failures.sum(keepdims=True), data.units.sum(keepdims=True))
    solution.points[:] = solution.constant_rate(groups)
    mean = np.average(solution.points, axis=0, weights=np.minimum(data.failures, ENOUGH_FAILURES))
    supposed = np.full(len(mean), _OTHER_DEVIATION**2)
    supposed[LEVEL] = _LEVEL_DEVIATION**2
    variance, usual = 4 * supposed, np.zeros(len(mean))
    usual[STEEPNESS] = np.mean(family.usual)
    # A weak pull to a usual shape and to no effect settles what no group can tell.
    pull = (np.arange(len(mean)) != LEVEL) * _USUAL_PRECISION
    lone = data.units <= 1
    for _ in range(40):
        likelihood.prior_mean[:], likelihood.prior_precision[:] = mean, np.diag(1 / variance)
        solution.climb(groups, solution.points, tolerance=1e-4)
        doubt = _doubts(solution, groups)
        own = np.where(doubt > 0, 1 - doubt / variance, 0).clip(0, 1)  # The data's share.
        distance = solution.points - mean
        distance[:, STEEPNESS] -= _narrowing(solution, doubt, variance) * doubt[:, STEEPNESS]
        # One life cannot tell a difference between groups from one within them.
        own[lone, STEEPNESS] = distance[lone, STEEPNESS] = 0
        evidence = np.maximum(own.sum(axis=0) + pull * variance, 0.1)
        step = (distance.sum(axis=0) + pull * variance * (usual - mean)) / evidence
        freedom = np.maximum(evidence - 1, 0) + _PRIOR_GROUPS
        squares = ((distance - own * step.clip(-1, 1)) ** 2).sum(axis=0)
        before, variance = variance, (squares + _PRIOR_GROUPS * supposed) / freedom
        mean = mean + 0.7 * step.clip(-1, 1)
        if (np.abs(step) < 0.01 * np.sqrt(variance)).all() and np.allclose(variance, before, 0.02):
            break
    # The mean and the variance are themselves estimates, as in Student's prediction interval.
    widening = (special.stdtrit(freedom, TAIL) / NORMAL) ** 2 + 1 / evidence
    return solution, mean, variance * widening
