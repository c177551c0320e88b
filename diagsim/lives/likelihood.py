"""The log-likelihood of many groups at once, with its gradient and Hessian.

A *point* is a row of parameters: the level, the steepness, and then the covariates' effects. The
*level* is the log age by which the group's `anchor` fraction has failed. With an anchor amid the
failures it hardly depends on the steepness, whereas the scale of heavily censored lives does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.lives.families import STEP, Curve, Family, Jet, differences, log_difference
from diagsim.lives.terms import Terms, positions_in_runs
from diagsim.lives.unseen import MaybeRenewed, Remaining

LEVEL, STEEPNESS, EFFECTS = 0, 1, slice(2, None)
_TERMS_AT_ONCE = 12_000  # So that the arrays of one pass stay in the processor's cache.


class Local(NamedTuple):
    """A function's value, gradient and Hessian at each of some points."""

    value: Floats
    gradient: Floats
    hessian: Floats

    def rows(self, chosen: np.ndarray) -> Local:
        """The same at only some of the points."""
        return Local(self.value[chosen], self.gradient[chosen], self.hessian[chosen])


def shifted(
    function: Callable[[Floats], Local], offset: Callable[[Floats], Floats], points: Floats
) -> Local:
    """Evaluate a function at points whose first parameter has had `offset(steepness)` added."""
    below, amount, above = offset(points[:, STEEPNESS] + [[-STEP], [0], [STEP]])
    slope, bend = differences(below, amount, above)
    inner = points.copy()
    inner[:, LEVEL] -= amount
    value, gradient, hessian = function(inner)
    hessian[:, STEEPNESS] -= slope[:, None] * hessian[:, LEVEL]
    hessian[:, :, STEEPNESS] -= slope[:, None] * hessian[:, :, LEVEL]
    hessian[:, STEEPNESS, STEEPNESS] -= bend * gradient[:, LEVEL]
    gradient[:, STEEPNESS] -= slope * gradient[:, LEVEL]
    return Local(value, gradient, hessian)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A family's log-likelihood of log ages, plus a normal log prior where a group has one.

    Methods take points and, for each, the group to evaluate it on. Arrays have a row a group.
    """

    family: Family
    terms: list[Terms]
    correlation: Floats  # Of the covariates, which are standardised.
    anchor: Floats
    limits: Floats  # The least and the greatest steepness.
    prior_mean: Floats
    prior_precision: Floats  # All 0 for a group that has no prior.

    def location(self, points: Floats, groups: Ints) -> Floats:
        """The family's location at each point."""
        offset = self.family.log_quantile(self.anchor[groups], points[:, STEEPNESS])
        return points[:, LEVEL] - offset

    def value(self, points: Floats, groups: Ints) -> Floats:
        """The log-likelihood alone, which takes a third of the time of `local`."""
        found, located = self.log_prior(points, groups).value, points.copy()
        located[:, LEVEL] = self.location(points, groups)
        for terms in self.terms:
            for owner, blocks, curve, u, earlier, s in _passes(self.family, terms, located, groups):
                values = (curve.log_density if terms.kind == "at" else curve.log_survival)(u, s)
                if terms.kind in ("before", "between"):
                    start = np.zeros(1) if earlier is None else curve.log_survival(earlier, s)
                    values = log_difference(start, values)
                found += totals(owner, np.vecdot(values, terms.weight[blocks]), len(found))
        return np.where(np.isfinite(found), found, -np.inf)

    def local(self, points: Floats, groups: Ints) -> Local:
        """The log-likelihood with its derivatives."""
        data = shifted(
            partial(self._by_location, groups=groups),
            partial(self.family.log_quantile, self.anchor[groups]),
            points,
        )
        return Local(*map(np.add, data, self.log_prior(points, groups)))

    def log_prior(self, points: Floats, groups: Ints) -> Local:
        """The prior's part of the function."""
        precision, distance = self.prior_precision[groups], points - self.prior_mean[groups]
        pull = -np.vecdot(precision, distance[:, None])
        return Local(np.vecdot(pull, distance) / 2, pull, -precision)

    def stride(self, steps: Floats) -> Floats:
        """How long steps are, where 1 is as far as a quadratic approximation is ever trusted."""
        effects = steps[:, EFFECTS]
        log_life = np.sqrt(steps[:, LEVEL] ** 2 + np.vecdot(effects @ self.correlation, effects))
        return np.asarray(np.maximum(log_life / 3, np.abs(steps[:, STEEPNESS])))

    def _by_location(self, points: Floats, groups: Ints) -> Local:
        """The data's part, at points whose first parameter is the location."""
        count, size = points.shape
        sums = np.zeros((count, 6))
        mixed, squares = np.zeros((count, size - 2, 3)), np.zeros((count, size - 2, size - 2))
        for terms in self.terms:
            for owner, blocks, curve, u, earlier, s in _passes(self.family, terms, points, groups):
                jet, weight = _jet(curve, terms, u, earlier, s), terms.weight[blocks]
                firsts = np.flatnonzero(np.concatenate([[True], owner[1:] != owner[:-1]]))
                by_block = np.array([np.vecdot(part, weight) for part in jet]).T
                sums[owner[firsts]] += np.add.reduceat(by_block, firsts)
                if size > 2:
                    x = terms.covariates[blocks]
                    parts = np.stack([jet.u * weight, jet.uu * weight, jet.us * weight], axis=1)
                    mixed[owner[firsts]] += np.add.reduceat(x @ parts.mT, firsts)
                    squares[owner[firsts]] += np.add.reduceat((x * parts[:, 1:2]) @ x.mT, firsts)
        total, hessian = Jet(*sums.T), np.empty((count, size, size))
        hessian[:, LEVEL] = np.column_stack([total.uu, -total.us, mixed[..., 1]])
        hessian[:, STEEPNESS] = np.column_stack([-total.us, total.ss, -mixed[..., 2]])
        hessian[:, EFFECTS, :2] = hessian[:, :2, EFFECTS].mT
        hessian[:, EFFECTS, EFFECTS] = squares
        return Local(total.value, np.column_stack([-total.u, total.s, -mixed[..., 0]]), hessian)


def _passes(
    family: Family, terms: Terms, points: Floats, groups: Ints
) -> Iterator[tuple[Ints, Ints | slice, Curve, Floats, Floats | None, Floats]]:
    """Go through the blocks of each point's group, a few at a time.

    Yield the point that each block is for, the blocks, their curve, their log ages and earlier log
    ages less the location, and the steepness.
    """
    counts = terms.blocks[groups]
    owners = np.repeat(np.arange(len(groups)), counts)
    every = terms.first_block[groups][owners] + positions_in_runs(counts)
    at_once = max(_TERMS_AT_ONCE // terms.weight.shape[1], 1)
    for start in range(0, len(every), at_once):
        owner, listed = owners[start : start + at_once], every[start : start + at_once]
        in_order = (listed[1:] - listed[:-1] == 1).all()  # Then a slice spares the copies.
        blocks = slice(listed[0], listed[-1] + 1) if in_order else listed
        own = points[owner]
        location = own[:, LEVEL, None]
        if points.shape[1] > 2:
            location = location + (own[:, None, EFFECTS] @ terms.covariates[blocks])[:, 0]
        earlier = None if terms.log_after is None else terms.log_after[blocks] - location
        curve: Curve = Remaining(family) if terms.past == "undated" else family
        if terms.log_unseen is not None:
            curve = MaybeRenewed(family, terms.log_unseen[blocks] - location)
        u = terms.log_age[blocks] - location
        yield owner, blocks, curve, u, earlier, own[:, STEEPNESS, None]


def _jet(curve: Curve, terms: Terms, u: Floats, earlier: Floats | None, s: Floats) -> Jet:
    """Each term's log-likelihood, with its derivatives."""
    if terms.kind == "at":
        return curve.density(u, s)
    end = curve.survival(u, s)
    if terms.kind == "beyond":
        return end
    start = Jet(*np.zeros((6, 1))) if earlier is None else curve.survival(earlier, s)
    odds = 1 / np.expm1(start.value - end.value)  # Of outliving the interval, once in it.
    gap = Jet(*(np.where(odds > 0, a - b, 0) for a, b in zip(start, end, strict=True)))
    by_u, by_s = odds * gap.u, odds * gap.s
    return Jet(
        log_difference(start.value, end.value),
        start.u + by_u,
        start.s + by_s,
        start.uu + odds * gap.uu - by_u * (gap.u + by_u),
        start.us + odds * gap.us - by_u * (gap.s + by_s),
        start.ss + odds * gap.ss - by_s * (gap.s + by_s),
    )
