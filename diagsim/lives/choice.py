"""Choosing a distribution for each group: the simplest that its data allow."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.lives.borrowing import lend
from diagsim.lives.families import EXPONENTIAL, GAMMA, LOGNORMAL
from diagsim.lives.intervals import age_intervals
from diagsim.lives.likelihood import EFFECTS, STEEPNESS
from diagsim.lives.solution import Solution

FAILURES_FOR_A_SHAPE = 3
MARGIN = 2.0  # The log-likelihood by which a lognormal or a gamma must beat the Weibull.


class Choice(NamedTuple):
    """Each solution with the groups that it was chosen for, and a doubt that the choice leaves.

    `lognormal_mean` is each group's interval of the mean life if lives are lognormal, and NaN
    where the data rule that out. Of the four its tail is the longest, and the mean hangs on that.
    """

    shares: list[tuple[Solution, Ints]]
    lognormal_mean: Floats


def choose(weibull: Solution, steepness: Floats) -> Choice:
    """Share out the groups among solutions, given each one's interval of Weibull steepness.

    The exponential stands unless that interval leaves out a shape of 1. Another distribution
    must beat both by a margin, so that the choice does not turn on chance.
    """
    sample, alone = weibull.sample, ~weibull.borrowed
    groups, enough = np.arange(len(alone)), sample.data.failures >= FAILURES_FOR_A_SHAPE
    shaped = ((steepness[:, 1] > 0) | (steepness[:, 2] < 0)) & (enough | ~alone)
    exponential = Solution(sample, EXPONENTIAL).solve(groups[alone & ~shaped])
    solutions = [weibull, exponential]
    chosen = np.where(shaped, 0, 1)

    root = weibull.roots(groups, STEEPNESS)[groups, (steepness[:, 0] < 0).astype(int)]
    to_beat = MARGIN + np.maximum(weibull.local.value, exponential.local.value + root**2 / 2)
    contested = groups[enough & alone & ~weibull.confined]
    effects = weibull.points[:, EFFECTS]
    coarse, slack = sample.coarse(effects), 0.5 + 2 * effects.shape[1]
    # A rough fit, which keeps the Weibull's effects, rules out most groups.
    lognormal, best = Solution(coarse, LOGNORMAL), weibull.local.value.copy()
    for rough in lognormal, Solution(coarse, GAMMA):
        rough.climb(contested, rough.like(weibull, contested), tolerance=0.1)
        close = groups[_beats(rough, to_beat - slack)]
        rival = Solution(sample, rough.family).solve(close, weibull)
        better = _beats(rival, to_beat)
        chosen[better] = len(solutions)
        best[better] = to_beat[better] = rival.local.value[better]
        solutions.append(rival)

    # Where most groups show that age matters, one too small to show it keeps the shape it borrows.
    if (chosen[alone] != 1).sum() > alone.sum() / 2:
        chosen[~alone] = 0
    lend(exponential, groups[~alone & (chosen == 1)])
    shares = [(solution, groups[chosen == place]) for place, solution in enumerate(solutions)]
    return Choice(shares, _mean_if_allowed(lognormal, np.where(chosen == 2, np.inf, best)))


def _mean_if_allowed(rival: Solution, best: Floats) -> Floats:
    """The rival's mean lives whose likelihood is near enough to the chosen distribution's best."""
    roots, found = rival.sample.roots, np.full((len(best), 3), np.nan)
    left = roots.age**2 - 2 * np.maximum(best - rival.local.value, 0)[:, None]
    if len(allowed := np.flatnonzero((left > 0).all(axis=1))):
        narrower = roots._replace(age=np.sign(roots.age) * np.sqrt(left))
        rival.sample = replace(rival.sample, roots=narrower)
        rival.climb(allowed, rival.points[allowed], tolerance=1e-6)
        found[allowed] = age_intervals(rival, allowed, [rival.family.log_mean])[0]
    return found


def _beats(rival: Solution, value: Floats) -> Bools:
    return ~rival.confined & (rival.local.value > value)
