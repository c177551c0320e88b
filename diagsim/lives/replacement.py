"""The age at which to replace a working unit, if a failure costs more than a planned change."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.lives.families import Family
from diagsim.lives.intervals import outline
from diagsim.lives.likelihood import STEEPNESS
from diagsim.lives.solution import Solution
from diagsim.lives.unseen import Remaining

LEAST_SAVING = 0.001


@dataclass(frozen=True)
class Replacement:
    """Whether to replace units at a set age, and what that saves over running them to failure.

    Attributes
    ----------
    age : Estimate or None
        The age with the least cost in the long run, or None if replacing early is not advised.
    cost_rate : Estimate
        The cost of one position for each unit of time, if the advice is followed.
    run_to_failure_cost_rate : Estimate
        The same if units are replaced only when they fail.
    saving : Estimate
        The fraction of that cost which the advice saves. Its interval is for the advised age,
        and reaches below 0 if that age might cost more.
    verdict : str
        ``"pays"``; ``"does_not_pay"`` for any life that the data allow; or ``"unproven"``, where
        it might pay but the data do not show that it does.

    Examples
    --------
    >>> from diagsim.lives.data import LifeData
    >>> from diagsim.lives.fitting import fit_lives
    >>> lives = LifeData.of([410, 560, 690, 760, 850, 930, 1040, 1150, 1290, 1520])
    >>> (fit,) = fit_lives(lives, planned_cost=1, failure_cost=5)
    >>> fit.replacement.verdict, round(fit.replacement.age.mean)
    ('pays', 522)
    """

    age: Estimate | None
    cost_rate: Estimate
    run_to_failure_cost_rate: Estimate
    saving: Estimate
    verdict: Literal["pays", "does_not_pay", "unproven"]


@dataclass(frozen=True)
class Costs:
    """The whole cost of a planned replacement, and of one after a failure."""

    planned: float
    failure: float

    @classmethod
    def of(cls, planned: float | None, failure: float | None) -> Costs | None:
        """Check the two options, which come together or not at all."""
        if planned is None and failure is None:
            return None
        if planned is None or failure is None:
            raise InputError(
                f"a replacement age needs both {option('planned_cost')} and "
                f"{option('failure_cost')}."
            )
        for name, cost in ("planned_cost", planned), ("failure_cost", failure):
            if not 0 < cost < math.inf:
                raise InputError(f"{option(name)} must be a number above 0, and is {cost:g}.")
        return cls(planned, failure)

    def relative_rate(self, family: Family, u: Floats, s: Floats) -> Floats:
        """The cost rate of replacing at an age, as a fraction of that of running to failure."""
        failing = -np.expm1(family.log_survival(u, s))
        life_used = -np.expm1(Remaining(family).log_survival(u, s))
        ratio = self.planned / self.failure
        rate = (ratio + (1 - ratio) * failing) / life_used
        return np.where(np.isnan(rate), 1.0, rate)  # At an age that no unit reaches.

    def best_age(self, family: Family, s: Floats) -> tuple[Floats, Floats]:
        """The best log age less the location, and its saving, by ever finer grids."""
        s, grid = s[..., None], np.linspace(0, 1, 17)
        low = family.log_quantile(min(self.planned / self.failure, 1) * 1e-7, s)
        high = family.log_quantile(1 - 1e-6, s)
        for _ in range(7):
            ages = low + (high - low) * grid
            rates = self.relative_rate(family, ages, s)
            best = np.take_along_axis(ages, rates.argmin(axis=-1, keepdims=True), axis=-1)
            step = (high - low) * grid[1]
            low, high = best - step, best + step
        return best[..., 0], 1 - rates.min(axis=-1)


def replacements(
    solution: Solution, groups: Ints, costs: Costs, means: list[Estimate], wears_out: list[bool]
) -> list[Replacement]:
    """The advice for each group, given its mean life and whether wear-out has been shown."""
    family, peaks = solution.family, solution.points[groups]
    around = outline(solution, groups)
    location = np.column_stack([solution.likelihood.location(peaks, groups), around[0]])
    s = np.column_stack([peaks[:, STEEPNESS], around[1]])
    best, best_saving = costs.best_age(family, s)
    pays = best_saving >= LEAST_SAVING
    ages = np.where(pays, np.exp(location + best), np.inf)
    relative = costs.relative_rate(family, np.log(ages[:, :1]) - location, s)
    rates = relative * costs.failure / np.exp(location + family.log_mean(s))

    found = []
    for row, mean in enumerate(means):
        ends = costs.failure / np.array([mean.mean, mean.high, mean.low])
        to_failure = Estimate(*ends.tolist())
        if pays[row, 0] and wears_out[row]:
            age, rate, saving = map(_spanning, (ages[row], rates[row], 1 - relative[row]))
            found.append(Replacement(age, rate, to_failure, saving, "pays"))
        else:
            nothing = Estimate.exact(0)
            verdict: Literal["unproven", "does_not_pay"]
            verdict = "unproven" if pays[row].any() else "does_not_pay"
            found.append(Replacement(None, to_failure, to_failure, nothing, verdict))
    return found


def _spanning(values: Floats) -> Estimate:
    """The first value, with the range of all as its interval."""
    return Estimate(float(values[0]), float(values.min()), float(values.max()))
