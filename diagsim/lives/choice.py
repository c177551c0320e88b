"""Choosing a distribution for each group: the simplest that its data allow."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.lives.families import EXPONENTIAL, GAMMA, LOGNORMAL, WEIBULL
from diagsim.lives.likelihood import STEEPNESS
from diagsim.lives.solution import Solution

FAILURES_FOR_A_SHAPE = 3
MARGIN = 2.0  # The log-likelihood by which a lognormal or a gamma must beat the Weibull.


def choose(
    weibull: Solution, exponential: Solution, groups: Ints, steepness: Floats
) -> list[tuple[Solution, Ints]]:
    """Share out the groups among solutions, given each one's interval of Weibull steepness.

    The exponential stands unless that interval leaves out a shape of 1. Another distribution
    must beat both by a margin, so that the choice does not turn on chance.
    """
    sample, alone = weibull.sample, ~weibull.borrowed[groups]
    enough = sample.data.failures[groups] >= FAILURES_FOR_A_SHAPE
    shaped = ((steepness[:, 1] > 0) | (steepness[:, 2] < 0)) & (enough | ~alone)
    chosen = np.where(shaped, WEIBULL.name, EXPONENTIAL.name)
    solutions = {WEIBULL.name: weibull, EXPONENTIAL.name: exponential}

    side = (steepness[:, 0] < 0).astype(int)
    root = weibull.roots(groups, STEEPNESS)[np.arange(len(groups)), side]
    to_beat = MARGIN + np.maximum(
        weibull.local.value[groups], exponential.local.value[groups] + root**2 / 2
    )
    open_to_rivals = enough & alone & ~weibull.confined[groups]
    coarse = sample.coarse()
    for family in LOGNORMAL, GAMMA:
        # A rough fit, on far fewer terms, rules out most groups.
        rough = Solution(coarse, family).solve(groups[open_to_rivals], weibull)
        close = open_to_rivals & _beats(rough, groups, to_beat - 0.5)
        rival = rough
        if coarse is not sample:
            rival = Solution(sample, family).solve(groups[close], rough)
        better = close & _beats(rival, groups, to_beat)
        chosen[better], to_beat[better] = family.name, rival.local.value[groups[better]]
        solutions[family.name] = rival
    # Where other groups show that age matters, one too small to show it keeps the shape it borrows.
    if (chosen[alone] != EXPONENTIAL.name).sum() > alone.sum() / 2:
        chosen[~alone] = WEIBULL.name
    return [(solution, groups[chosen == name]) for name, solution in solutions.items()]


def _beats(rival: Solution, groups: Ints, value: Floats) -> Bools:
    return ~rival.confined[groups] & (rival.local.value[groups] > value)
