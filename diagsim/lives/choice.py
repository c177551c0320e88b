"""Choosing a distribution for each group: the simplest that its data allow."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.lives.borrowing import lend
from diagsim.lives.families import EXPONENTIAL, GAMMA, LOGNORMAL
from diagsim.lives.likelihood import EFFECTS, STEEPNESS
from diagsim.lives.solution import Solution

FAILURES_FOR_A_SHAPE = 3
MARGIN = 2.0  # The log-likelihood by which a lognormal or a gamma must beat the Weibull.


def choose(weibull: Solution, steepness: Floats) -> list[tuple[Solution, Ints]]:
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
    for family in LOGNORMAL, GAMMA:
        # A rough fit, which keeps the Weibull's effects, rules out most groups.
        rough = Solution(coarse, family)
        rough.climb(contested, rough.like(weibull, contested), tolerance=0.1)
        rival = Solution(sample, family).solve(groups[_beats(rough, to_beat - slack)], weibull)
        better = _beats(rival, to_beat)
        chosen[better], to_beat[better] = len(solutions), rival.local.value[better]
        solutions.append(rival)

    # Where most groups show that age matters, one too small to show it keeps the shape it borrows.
    if (chosen[alone] != 1).sum() > alone.sum() / 2:
        chosen[~alone] = 0
    lend(exponential, groups[~alone & (chosen == 1)])
    return [(solution, groups[chosen == place]) for place, solution in enumerate(solutions)]


def _beats(rival: Solution, value: Floats) -> Bools:
    return ~rival.confined & (rival.local.value > value)
