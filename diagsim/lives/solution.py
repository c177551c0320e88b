"""One distribution's best parameters for each group, and what stands in where it has none."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Literal

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.lives.families import WEIBULL, Family
from diagsim.lives.likelihood import EFFECTS, LEVEL, STEEPNESS, Local
from diagsim.lives.newton import covariance, maximise
from diagsim.lives.sample import Sample

Status = Literal["maximum", "one_failure", "no_failure", "no_maximum", "borrowed"]

MANY_FAILURES = 1000  # With so many, the likelihood may well be normal.
_SHARP = 0.03  # It is taken to be if the level and the steepness have deviations below this.
# A variance of log life this large means that the likelihood is flat, or still rising.
_FLAT = 1e4
_FLAT_STEEPNESS = 25.0
_SLIGHT = 1e-6  # The precision of a prior that only picks one point from a plateau.
_EFFECT_DEVIATION = 2.5  # Of the prior on an effect that the data leave free, in standard units.


class Solution:
    """The peak of a family's likelihood in each group. Arrays have a row for every group.

    Attributes
    ----------
    points, local
        The peaks, and the likelihood's value and derivatives there.
    confined
        The group has no finite maximum, so its steepness is kept to the usual range.
    runaway
        Where a confined group's climb ended before that.
    borrowed
        The group has a prior from the others.
    narrowing
        The slope by steepness that was taken from that prior, to allow for the level's being
        fitted. A sum over levels needs no such allowance.
    second
        Other peaks, and the groups in which those are nearly as likely.
    unbounded
        For each parameter, whether the data set no lower end to it, and no upper end.
    """

    def __init__(self, sample: Sample, family: Family) -> None:
        self.sample, self.family, self.likelihood = sample, family, sample.likelihood(family)
        count, size = self.likelihood.prior_mean.shape
        self.points, self.runaway = np.zeros((2, count, size))
        self.local = Local(
            np.full(count, -np.inf), np.zeros((count, size)), np.zeros((count, size, size))
        )
        self.confined, self.borrowed = np.zeros((2, count), bool)
        self.narrowing = np.zeros(count)
        self.second: tuple[Solution, Ints] | None = None
        self.unbounded = np.zeros((count, size, 2), bool)

    def solve(self, groups: Ints, near: Solution | None = None) -> Solution:
        """Find the peaks of these groups, starting from a Weibull's if one is given."""
        if not len(groups):
            return self
        start = self.constant_rate(groups) if near is None else self.like(near, groups)
        failing = self.sample.data.failures[groups] > 0
        sound = failing.copy()
        sound[failing] = self.climb(groups[failing], start[failing])
        if self.points.shape[1] > 2:
            self._restrain_effects(groups[failing], _FLAT)
        sound[sound] = self.is_finite(groups[sound])
        self._confine(groups[~sound])
        return self

    def climb(self, groups: Ints, start: Floats, tolerance: float = 1e-10) -> Bools:
        """Move these groups to their peaks, and say which got there."""
        peaks = maximise(
            lambda points, among: self.likelihood.local(points, groups[among]),
            start,
            held=self._held(groups),
            limits=self.likelihood.limits[groups],
            stride=self.likelihood.stride,
            tolerance=tolerance,
        )
        self.points[groups] = peaks.points
        for whole, part in zip(self.local, peaks.local, strict=True):
            whole[groups] = part
        return peaks.reached

    def constant_rate(self, groups: Ints) -> Floats:
        """Points to start from, near the exponential's peaks."""
        mean = self.sample.rough_mean[groups]
        start = np.zeros((len(groups), self.points.shape[1]))
        fraction = self.likelihood.anchor[groups]
        start[:, LEVEL] = np.log(mean) + WEIBULL.log_quantile(fraction, start[:, STEEPNESS])
        return start

    def like(self, weibull: Solution, groups: Ints) -> Floats:
        """Points to start from, near a Weibull's peaks."""
        start, anchor = weibull.points[groups, : self.points.shape[1]], self.likelihood.anchor
        start[:, STEEPNESS] = self.family.like_weibull(start[:, STEEPNESS], anchor[groups])
        return start

    def covariance(self, groups: Ints) -> Floats:
        """The parameters' covariance, by the normal approximation."""
        return covariance(self.local.hessian[groups], self._held(groups))

    def log_likelihood(self, groups: Ints) -> Floats:
        """The log-likelihood of the ages themselves, and with no prior, at the peaks."""
        prior = self.likelihood.log_prior(self.points[groups], groups).value
        return self.local.value[groups] - prior - self.sample.log_failure_ages[groups]

    def statuses(self, groups: Ints) -> Sequence[Status]:
        """What kind of answer each group has."""
        failures = self.sample.data.failures[groups]
        cases: dict[Status, Bools] = {
            "borrowed": self.borrowed[groups],
            "no_failure": failures == 0,
            "no_maximum": self.confined[groups] | self.unbounded[groups].any(axis=(1, 2)),
            "one_failure": failures <= 1,
        }
        found: list[Status] = np.select(list(cases.values()), list(cases), "maximum").tolist()
        return found

    def roots(self, groups: Ints, parameter: int) -> Floats:
        """The roots at the two ends of each group's interval for a parameter."""
        roots, limits = self.sample.roots, self.likelihood.limits[groups]
        plain = self.borrowed[groups] | (limits[:, 0] == limits[:, 1])
        own = {LEVEL: roots.age, STEEPNESS: roots.steepness}.get(parameter, roots.effect)
        return np.where(plain[:, None], roots.plain[groups], own[groups])

    def simplified(self, groups: Ints) -> Solution:
        """A copy in which a normal distribution stands for the data of each very well known group.

        Bands and draws need the likelihood at hundreds of points, which then cost nothing.
        """
        variances = np.diagonal(self.covariance(groups), axis1=1, axis2=2)[:, :2]
        sharp = (variances < _SHARP**2).all(axis=1) & ~self.confined[groups]
        normal = np.zeros(len(self.points), bool)
        normal[groups] = sharp & (self.sample.data.failures[groups] >= MANY_FAILURES)
        own, (value, gradient, hessian), copied = self.likelihood, self.local, copy(self)
        copied.likelihood = replace(
            own,
            terms=[replace(terms, blocks=terms.blocks * ~normal) for terms in own.terms],
            prior_mean=np.where(normal[:, None], self.points, own.prior_mean),
            prior_precision=np.where(normal[:, None, None], -hessian, own.prior_precision),
        )
        copied.local = Local(np.where(normal, 0, value), gradient, hessian)
        copied.borrowed = self.borrowed | normal  # Its prior is now all there is to know.
        return copied

    def is_finite(self, groups: Ints) -> Bools:
        """Whether each peak is a true maximum, and not a limit or a point on a plateau."""
        variances = np.diagonal(self.covariance(groups), axis1=1, axis2=2)
        steepness, (least, most) = self.points[groups, STEEPNESS], self.family.limits
        finite = (variances[:, LEVEL] < _FLAT) & (variances[:, STEEPNESS] < _FLAT_STEEPNESS)
        if least < most:
            # One failure just short of the oldest survivor is, in all but name, the oldest.
            lone = self.sample.data.failures[groups] <= 1
            highest = np.where(lone, self.family.usual[1] + 1.5, most - 1e-6)
            finite &= (least + 1e-6 < steepness) & (steepness < highest)
        return finite

    def _held(self, groups: Ints) -> Bools:
        held = np.zeros((len(groups), self.points.shape[1]), bool)
        held[:, STEEPNESS] = np.equal(*self.likelihood.limits[groups].T)
        return held

    def _confine(self, groups: Ints) -> None:
        """Solve again within the usual shapes, for groups that have no finite maximum."""
        likelihood, start = self.likelihood, self.constant_rate(groups)
        self.confined[groups], self.runaway[groups] = True, self.points[groups]
        likelihood.limits[groups], likelihood.prior_mean[groups] = self.family.usual, start
        likelihood.prior_precision[groups] += np.eye(start.shape[1]) * _SLIGHT
        likelihood.prior_precision[groups, STEEPNESS, STEEPNESS] += 1e-3
        self.climb(groups, start)
        flat = _FLAT / 100  # The slight prior stops a climb short of the flattest ground.
        if start.shape[1] > 2:
            self._restrain_effects(groups, flat)
        held = self._held(groups)
        held[:, STEEPNESS] = True
        endless = covariance(self.local.hessian[groups], held)[:, LEVEL, LEVEL] > flat
        failing = self.sample.data.failures[groups] > 0
        self.unbounded[groups, LEVEL] = np.column_stack([endless & failing, ~failing])

    def _restrain_effects(self, groups: Ints, flat: float) -> None:
        """Put a weak prior on each combination of effects that the data leave free.

        That is one which separates the failures from some survivors, or is constant in the group.
        """
        factor = np.linalg.cholesky(self.likelihood.correlation)
        held = self._held(groups)
        held[:, STEEPNESS] = True
        spread = covariance(self.local.hessian[groups], held)[:, EFFECTS, EFFECTS]
        variances, directions = np.linalg.eigh(factor.T @ spread @ factor)
        free = variances > flat
        chosen = free.any(axis=1)
        groups, directions = groups[chosen], (directions * free[:, None])[chosen]
        onto_free = np.linalg.inv(factor.T) @ directions @ directions.mT @ factor.T
        involved = np.abs(onto_free).max(axis=2) > 1e-3
        self.unbounded[groups, EFFECTS] |= involved[..., None]
        precision = factor @ directions @ directions.mT @ factor.T / _EFFECT_DEVIATION**2
        self.likelihood.prior_precision[groups, EFFECTS, EFFECTS] += precision
        self.climb(groups, self.constant_rate(groups))
        # The side that the data push away from has an end after all.
        pushed = np.vecdot(onto_free, self.points[groups, None, EFFECTS])
        self.unbounded[groups, EFFECTS] &= np.stack([pushed < 0.05, pushed > -0.05], axis=2)
