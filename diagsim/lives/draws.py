"""Sets of parameters drawn from a fit's uncertainty, for simulations to carry it forward."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.lives.families import GAMMA, LOGNORMAL, Family
from diagsim.lives.intervals import across_ridge, along_ridge
from diagsim.lives.likelihood import LEVEL, STEEPNESS, Likelihood
from diagsim.lives.newton import maximise
from diagsim.lives.solution import Solution

_ROOTS = np.array([[-4.5, 4.5]])  # The grid reaches to where the likelihood has fallen by 10.


@dataclass(frozen=True, eq=False)
class Draws:
    """Equally likely distributions of life: `scale` times the standard one of each `shape`.

    For a lognormal, `scale` is the median and `shape` is sigma.
    """

    kind: str
    scale: Floats
    shape: Floats


def draw_parameters(solution: Solution, group: int, count: int) -> Draws:
    """Invert the posterior distribution, tabulated on a grid, at evenly spread points."""
    family, groups = solution.family, np.array([group])
    solution = solution.simplified(groups)
    points = _grid(solution, groups)
    middles = (points[:, 1:] + points[:, :-1]) / 2
    log_mass = _on_grid(solution.likelihood, middles, group)
    steepness, levels = points[:, 0, STEEPNESS], points[..., LEVEL]
    if solution.borrowed[group]:
        log_mass += np.log(np.diff(levels)) + solution.narrowing[group] * steepness[:, None]
    else:
        log_mass += _log_prior_of_levels(solution, points, group)
        log_mass += _log_prior_of_steepness(family, steepness)[:, None]
    log_mass[np.isnan(log_mass)] = -np.inf
    mass = np.exp(log_mass - log_mass.max()) + 1e-300

    first, second = _evenly_spread(count)
    density = mass.sum(axis=1)
    between = (density[1:] + density[:-1]) * np.maximum(np.diff(steepness), 1e-12)
    place = np.interp(first, _cumulative(between), np.arange(len(steepness)))
    by_slice = [np.interp(second, _cumulative(m), x) for m, x in zip(mass, levels, strict=True)]
    nearness = np.maximum(1 - np.abs(place - np.arange(len(steepness))[:, None]), 0)
    drawn = np.column_stack([(nearness * by_slice).sum(axis=0), steepness @ nearness])

    s = drawn[:, STEEPNESS]
    log_scale = solution.likelihood.location(drawn, groups) + family.log_scale(s)
    return Draws(family.name, np.exp(log_scale.clip(-200, 200)), family.shape(s))


def _usual_steepness(family: Family) -> tuple[float, float]:
    """The prior's most likely steepness, which is a Weibull shape of 1.26, and its scale."""
    least, most = family.usual
    return least + 0.4 * (most - least), (most - least) / 4 or 1.0


def _log_prior_of_steepness(family: Family, s: Floats) -> Floats:
    """A prior with about 90% on the usual shapes.

    Its lower tail is short, since shapes near 0 mean bursts of failures that would swamp any
    average. Its upper tail is long, but outweighs three failures that happen to lie close.
    """
    centre, scale = _usual_steepness(family)
    z = (s - centre) / scale
    return np.where(z < 0, -0.6 * z**2, -1.8 * (np.hypot(3.5, z) - 3.5))


def _grid(solution: Solution, groups: Ints) -> Floats:
    """Points that cover the posterior: by steepness, and then from the lowest level up."""
    family, own = solution.family, solution.likelihood
    mean, precision = own.prior_mean.copy(), own.prior_precision.copy()
    if not solution.borrowed[groups[0]]:
        centre, deviation = _usual_steepness(family)
        mean[:, STEEPNESS], precision[:, STEEPNESS, STEEPNESS] = centre, (2 * deviation) ** -2
    # The shapes that a scenario accepts. A lognormal's deviation is at most 1,000 times its mean.
    least = -math.log(3.7) if family is LOGNORMAL else max(family.limits[0], math.log(0.1))
    most = math.log(1000) if family is GAMMA else family.limits[1]
    limits = np.tile([least, most], (len(mean), 1))
    guide = replace(own, limits=limits, prior_mean=mean, prior_precision=precision)
    peak = maximise(
        lambda points, among: guide.local(points, groups[among]),
        solution.points[groups],
        held=(np.arange(mean.shape[1]) == STEEPNESS)[None] & (least == most),
        limits=limits[groups],
        stride=guide.stride,
    )
    # With many failures the posterior is nearly normal, and each point costs more.
    size = 49 if solution.sample.data.failures[groups[0]] < 300 else 21
    places = np.linspace(-1, 1, size)
    ridge, top = along_ridge(guide, groups, peak.points, peak.local, _ROOTS, places)
    ends, _ = across_ridge(guide, groups.repeat(size), ridge, top, _ROOTS.repeat(size, 0))
    # On a side where the likelihood never falls, the grid stops where the prior has run out.
    tenfold = np.log(10) * np.exp(-ridge[:, STEEPNESS])
    if not solution.borrowed[groups[0]]:
        below, above = solution.unbounded[groups[0], LEVEL]
        if above:
            ends[:, 1, LEVEL] = ends[:, 0, LEVEL] + 8 * tenfold
        elif below:
            ends[:, 0, LEVEL] = ends[:, 1, LEVEL] - 2 * tenfold
    shares = np.linspace(0, 1, size + 1)[:, None]
    return ends[:, :1] + shares * (ends[:, 1:] - ends[:, :1])


def _on_grid(likelihood: Likelihood, points: Floats, group: int) -> Floats:
    flat = points.reshape(-1, points.shape[2])
    return likelihood.value(flat, np.full(len(flat), group)).reshape(points.shape[:2])


def _log_prior_of_levels(solution: Solution, points: Floats, group: int) -> Floats:
    """The log of Jeffreys' prior mass in each cell, at its steepness.

    While few units fail, that is even in the square root of the expected number of failures, as
    for a Poisson count. Once most do, it is even in log life.
    """
    own = solution.likelihood
    surviving = [replace(terms, kind="beyond", log_after=None) for terms in own.terms]
    exposed = replace(own, terms=surviving, prior_precision=0 * own.prior_precision)
    hazard = -_on_grid(exposed, points, group) / solution.sample.data.units[group]
    mass = np.abs(np.diff(np.arcsinh(np.sqrt(hazard))))
    return np.log(np.where(np.isfinite(mass), mass, 0))


def _cumulative(masses: Floats) -> Floats:
    running = np.concatenate([[0], np.cumsum(masses)])
    shares: Floats = running / running[-1]
    return shares


def _evenly_spread(count: int) -> tuple[Floats, Floats]:
    """Points in the unit square, of which the first few are evenly spread too."""
    index, bits = np.arange(count), max(count - 1, 1).bit_length()
    reversed_bits = sum((index >> bit & 1) << (bits - 1 - bit) for bit in range(bits))
    # The shift puts the first point in the middle, for a simulation of very few histories.
    first = ((reversed_bits + 0.5) / 2**bits + 0.5) % 1
    return first, (0.5 + index * (math.sqrt(5) - 1) / 2) % 1
