"""Estimates with their likelihood-ratio intervals, and the region that those come from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.lives.likelihood import LEVEL, STEEPNESS, Likelihood, Local
from diagsim.lives.newton import maximise
from diagsim.lives.profile import Search
from diagsim.lives.solution import MANY_FAILURES, Solution

Age = Callable[[Floats], Floats]  # From the steepness to a log age, less the location.

_OUTLINE_SLICES = 21


def parameter_intervals(solution: Solution, groups: Ints, parameters: Sequence[int]) -> Floats:
    """The estimate, low and high end of the steepness or of effects: by parameter, then group."""
    ends, endless = _ends(solution, groups, parameters, [])
    found = np.empty((len(parameters), len(groups), 3))
    for place, parameter in enumerate(parameters):
        unbounded = endless[place] | solution.unbounded[groups, parameter]
        found[place, :, 0] = solution.points[groups, parameter]
        found[place, :, 1:] = np.where(unbounded, [-np.inf, np.inf], ends[place, ..., parameter])
    return found


def age_intervals(solution: Solution, groups: Ints, ages: Sequence[Age]) -> Floats:
    """The estimate, low and high end of ages such as B10: by age, then group."""
    ends, endless = _ends(solution, groups, [LEVEL] * len(ages), ages)
    likelihood, unbounded = solution.likelihood, solution.unbounded[groups, LEVEL]

    def at(points: Floats) -> Floats:
        location = likelihood.location(points, groups)
        return np.array([location + age(points[:, STEEPNESS]) for age in ages])

    estimate = at(solution.points[groups])
    low, high = np.where(endless | unbounded, [-np.inf, np.inf], ends[..., LEVEL]).transpose(
        2, 0, 1
    )
    if (confined := solution.confined[groups]).any():
        # The farthest age may then lie at either limit of steepness, and a search finds only one.
        location, s = outline(solution, groups[confined])
        around = np.array([location + age(s) for age in ages])
        low[:, confined] = np.fmin(low[:, confined], around.min(axis=2))
        high[:, confined] = np.fmax(high[:, confined], around.max(axis=2))
    if solution.second and (twice := np.isin(groups, solution.second[1])).any():
        other = np.log(age_intervals(solution.second[0], groups[twice], ages))
        low[:, twice] = np.fmin(low[:, twice], other[..., 1])
        high[:, twice] = np.fmax(high[:, twice], other[..., 2])
    alone = ~solution.borrowed[groups]
    estimate[:, unbounded[:, 0] & alone], estimate[:, unbounded[:, 1] & alone] = -np.inf, np.inf
    # Lives may be as alike as they looked, though that is no maximum to report.
    alike = solution.runaway[groups, STEEPNESS] > solution.family.usual[1]
    at_the_end = solution.runaway[groups].copy()
    longest = np.log(solution.sample.longest[groups])
    at_the_end[:, LEVEL], at_the_end[:, STEEPNESS] = longest, solution.family.limits[1]
    steep = np.where(alike, [at(solution.runaway[groups]), at(at_the_end)], estimate)
    low = np.minimum.reduce([low, estimate, *steep])
    high = np.maximum.reduce([high, estimate, *steep])
    # An end that is far beyond both the data and the estimate is a wild number, and is left open.
    high[high > np.maximum(longest + np.log(1e3), estimate + np.log(100))] = np.inf
    low[low < np.minimum(longest - np.log(1e5), estimate - np.log(100))] = -np.inf
    return np.exp(np.stack([estimate, low, high], axis=2))


def outline(solution: Solution, groups: Ints) -> tuple[Floats, Floats]:
    """The location and steepness of points around each group's region, a row for each group.

    Any function of the two has the ends of its likelihood-ratio interval on this outline.
    """
    solution = solution.simplified(groups)
    likelihood, peaks = solution.likelihood, solution.points[groups]
    places = -np.cos(np.linspace(0, np.pi, _OUTLINE_SLICES))
    steepness_roots, life_roots = solution.roots(groups, STEEPNESS), solution.roots(groups, LEVEL)
    every = np.repeat(groups, len(places))
    ridge, local = along_ridge(
        likelihood, groups, peaks, solution.local.rows(groups), steepness_roots, places
    )
    fall = solution.local.value[every] - local.value
    spent = 2 * fall / steepness_roots[:, (places > 0).astype(int)].ravel() ** 2
    left = np.sqrt((1 - spent).clip(1e-4, 1))[:, None]
    ends, _ = across_ridge(
        likelihood, every, ridge, local, life_roots.repeat(len(places), 0) * left
    )
    points = ends.reshape(-1, peaks.shape[1])
    location = likelihood.location(points, every.repeat(2))
    return location.reshape(len(groups), -1), points[:, STEEPNESS].reshape(len(groups), -1)


def along_ridge(
    likelihood: Likelihood, groups: Ints, peaks: Floats, top: Local, roots: Floats, places: Floats
) -> tuple[Floats, Local]:
    """The best points at several steepnesses: by group, then place.

    A place of 0 is the peak's steepness, and -1 and 1 are where the root is as in `roots`.
    """
    both = np.arange(len(groups)).repeat(2)
    ends = peaks[both]
    if likelihood.family.limits[0] < likelihood.family.limits[1]:
        own, steepness = groups[both], np.full(len(both), STEEPNESS)
        search = Search(likelihood, own, steepness, roots.ravel(), likelihood.limits[own], _as_is)
        ends, _ = search.ends(ends, top.rows(both), np.zeros(len(both), bool))
    reach = ends.reshape(len(groups), 2, -1)[:, (places > 0).astype(int)] - peaks[:, None]
    start = (peaks[:, None] + np.abs(places)[:, None] * reach).reshape(-1, peaks.shape[1])
    every = groups.repeat(len(places))
    ridge = maximise(
        lambda points, among: likelihood.local(points, every[among]),
        start,
        held=np.tile(np.arange(peaks.shape[1]) == STEEPNESS, (len(start), 1)),
        limits=likelihood.limits[every],
        stride=likelihood.stride,
        tolerance=1e-5,
    )
    return ridge.points, ridge.local


def across_ridge(
    likelihood: Likelihood, groups: Ints, ridge: Floats, top: Local, roots: Floats
) -> tuple[Floats, Bools]:
    """The points below and above each on the ridge, of its steepness, and which are no true end."""
    both = np.arange(len(groups)).repeat(2)
    limits = ridge[both][:, [STEEPNESS, STEEPNESS]]
    level = np.full(len(both), LEVEL)
    search = Search(likelihood, groups[both], level, roots.ravel(), limits, _as_is)
    ends, endless = search.ends(ridge[both], top.rows(both), np.zeros(len(both), bool))
    return ends.reshape(len(groups), 2, -1), endless.reshape(-1, 2)


def _ends(
    solution: Solution, groups: Ints, parameters: Sequence[int], ages: Sequence[Age]
) -> tuple[Floats, Bools]:
    """The points at both ends, and which are no true end: by parameter, group and side."""
    shape, likelihood = (len(parameters), len(groups), 2), solution.likelihood
    quantity, place, _ = np.indices(shape).reshape(3, -1)
    every = groups[place]
    search = Search(
        likelihood,
        every,
        np.array(parameters, dtype=np.int64)[quantity],
        np.array([solution.roots(groups, parameter) for parameter in parameters]).ravel(),
        likelihood.limits[every],
        partial(_beyond_level, likelihood, every, ages, quantity) if ages else _as_is,
    )
    many = solution.sample.data.failures[every] >= MANY_FAILURES
    ends, endless = search.ends(solution.points[every], solution.local.rows(every), many)
    return ends.reshape(*shape, ends.shape[1]), endless.reshape(shape)


def _beyond_level(
    likelihood: Likelihood, groups: Ints, ages: Sequence[Age], age: Ints, s: Floats, rows: Ints
) -> Floats:
    """How far each row's log age lies beyond its level."""
    found = -likelihood.family.log_quantile(likelihood.anchor[groups[rows]], s)
    for place, function in enumerate(ages):
        own = age[rows] == place
        found[..., own] += function(s[..., own])
    return found


def _as_is(s: Floats, rows: Ints) -> Floats:
    return np.zeros_like(s)
