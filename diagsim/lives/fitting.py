"""From life data to a fit for each group."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError, unknown
from diagsim.common.estimates import Estimate
from diagsim.lives.borrowing import lend, small_groups
from diagsim.lives.choice import FAILURES_FOR_A_SHAPE, Choice, choose
from diagsim.lives.data import LifeData
from diagsim.lives.families import (
    DISTRIBUTIONS,
    EXPONENTIAL,
    FAMILIES,
    LOGNORMAL,
    WEIBULL,
)
from diagsim.lives.generations import compare_generations
from diagsim.lives.intervals import Age, age_intervals, parameter_intervals
from diagsim.lives.likelihood import EFFECTS, STEEPNESS
from diagsim.lives.replacement import Costs, Replacement, replacements
from diagsim.lives.results import LifeFit, Origin
from diagsim.lives.sample import Sample
from diagsim.lives.solution import Solution


def fit_lives(
    data: LifeData,
    distribution: str = "auto",
    *,
    planned_cost: float | None = None,
    failure_cost: float | None = None,
    borrow: bool = True,
) -> list[LifeFit]:
    """Fit a distribution of life to each group, in the order of the data's `group_names`.

    With both costs, each fit says whether and when to replace early. Unless `borrow` is off, a
    group with few failures is pulled towards the others.
    """
    if distribution not in DISTRIBUTIONS:
        raise InputError(unknown("distribution", distribution, DISTRIBUTIONS))
    costs, groups = Costs.of(planned_cost, failure_cost), np.arange(data.groups)
    # Trial steps overflow, and open ends are infinite. Both are dealt with where they arise.
    with np.errstate(all="ignore"):
        sample = Sample.of(data)
        small = small_groups(sample.data) & borrow
        first = Solution(sample, FAMILIES.get(distribution, WEIBULL)).solve(groups[~small])
        compare_generations(first, groups[~small])
        lend(first, groups[small])
        steepness = _steepness(first, groups)
        choice = choose(first, steepness) if distribution == "auto" else None
        report = _Report(data, first, steepness, costs, choice)
        shares = choice.shares if choice else [(first, groups)]
        fits = {
            group: fit
            for solution, own in shares
            if len(own)
            for group, fit in zip(own.tolist(), report.fits(solution, own), strict=True)
        }
    return [fits[group] for group in range(data.groups)]


def _steepness(solution: Solution, groups: Ints) -> Floats:
    """Each group's steepness, with its interval."""
    if solution.family is EXPONENTIAL:
        return np.zeros((len(groups), 3))
    found: Floats = parameter_intervals(solution, groups, [STEEPNESS])[0]
    # With no failure, the shape is an assumption and not an estimate.
    assumed = (solution.sample.data.failures[groups] == 0) & ~solution.borrowed[groups]
    found[assumed] = 0, *solution.family.usual
    return found


@dataclass(frozen=True)
class _Report:
    """Turns solutions into fits. `first` is the family asked for, or the Weibull under `auto`."""

    data: LifeData
    first: Solution
    steepness: Floats  # Of `first`, in every group.
    costs: Costs | None
    choice: Choice | None

    def fits(self, solution: Solution, groups: Ints) -> Iterator[LifeFit]:
        """The fits of the groups that this solution was chosen for."""
        data, family, sample = self.data, solution.family, solution.sample
        doubts = self.first if family is EXPONENTIAL else solution
        s = self.steepness[groups] if solution is self.first else _steepness(solution, groups)
        scale, b10, mean = self._ages(solution, doubts, groups)
        if self.choice:
            other = self.choice.lognormal_mean[groups]
            mean[:, 1:] = np.c_[np.fmin(mean, other)[:, 1], np.fmax(mean, other)[:, 2]]
        means = _estimates(mean)
        shape = family.shape(s)
        if family is LOGNORMAL:
            columns = {"mu": np.log(scale), "sigma": shape[:, [0, 2, 1]]}
        else:
            columns = (
                {"scale": scale} if family is EXPONENTIAL else {"shape": shape, "scale": scale}
            )
        parameters = {name: _estimates(values) for name, values in columns.items()}
        effects = self._effects(solution, doubts, groups)
        averages = sample.averages[groups]
        at_zero = np.vecdot(solution.points[groups, EFFECTS], averages / sample.deviations)
        intercepts = (np.log(scale[:, 0]) - at_zero).tolist()

        advice: list[Replacement] | list[None] = [None] * len(groups)
        if self.costs:
            failures = sample.data.failures[groups]
            enough = failures >= np.where(solution.borrowed[groups], 1, FAILURES_FOR_A_SHAPE)
            wears_out = enough & (s[:, 1] > family.wear_out_above)
            advice = replacements(doubts, groups, self.costs, means, wears_out.tolist())

        b10s, weibull_shapes = _estimates(b10), _estimates(np.exp(self.steepness[groups]))
        values, statuses = solution.log_likelihood(groups).tolist(), solution.statuses(groups)
        for row, group in enumerate(groups.tolist()):
            yield LifeFit(
                group=data.group_names[group] if data.group_names else None,
                distribution=family.name,
                parameters={name: column[row] for name, column in parameters.items()},
                log_likelihood=values[row],
                failures=round(data.failures[group]),
                suspensions=round(data.units[group] - data.failures[group]),
                b10=b10s[row],
                mean_life=means[row],
                effects={name: column[row] for name, column in effects.items()},
                replacement=advice[row],
                status=statuses[row],
                weibull_shape=weibull_shapes[row] if self.choice else None,
                at=dict(zip(data.covariate_names, averages[row].tolist(), strict=True)),
                intercept=intercepts[row] if effects else None,
                _origin=Origin(solution, doubts, group),
            )

    def _ages(self, solution: Solution, doubts: Solution, groups: Ints) -> Floats:
        """The scale, B10 and mean life, of which the last two allow for doubt about the shape."""
        family = solution.family
        lives: list[Age] = [partial(family.log_quantile, 0.1), family.log_mean]
        if family is not EXPONENTIAL:
            return age_intervals(solution, groups, [family.log_scale, *lives])
        factors = np.exp([age(np.zeros((1, 1))) for age in (family.log_scale, *lives)])
        found: Floats = age_intervals(solution, groups, [family.log_scale]) * factors
        if doubts is not solution:
            found[1:] = self._widened(found[1:], age_intervals(doubts, groups, lives), groups)
        return found

    def _effects(
        self, solution: Solution, doubts: Solution, groups: Ints
    ) -> dict[str, list[Estimate]]:
        """Each covariate's effect in each group, in the covariate's own unit."""
        names = self.data.covariate_names
        if not names:
            return {}
        parameters = range(2, 2 + len(names))
        found = parameter_intervals(solution, groups, parameters)
        if doubts is not solution:
            found = self._widened(found, parameter_intervals(doubts, groups, parameters), groups)
        found /= solution.sample.deviations[:, None, None]
        return dict(zip(names, map(_estimates, found), strict=True))

    def _widened(self, exponential: Floats, weibull: Floats, groups: Ints) -> Floats:
        """The exponential's estimates, with the Weibull's intervals.

        Where too few failures kept the exponential from being tested, they hold its own too.
        """
        untested = self.first.sample.data.failures[groups] < FAILURES_FOR_A_SHAPE
        own = np.where(untested[:, None], exponential, exponential[..., :1])
        low, high = np.fmin(own[..., 1], weibull[..., 1]), np.fmax(own[..., 2], weibull[..., 2])
        return np.stack([exponential[..., 0], low, high], axis=2)


def _estimates(rows: Floats) -> list[Estimate]:
    return [Estimate(*row) for row in rows.tolist()]
