"""A second peak of the likelihood, where it is unclear which generation of units is wearing out.

If a fleet was all new some time before the log, a wave of failures may be that of its first
units, or that of their replacements with a shorter life. Each reading can have its own peak.
"""

from __future__ import annotations

import math
from copy import copy

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.lives.likelihood import LEVEL, STEEPNESS, Local
from diagsim.lives.solution import Solution

_SHIFTS = np.linspace(0.25, 0.85, 7)  # Of log life.
_ONE_BATCH = 0.3  # Waves die out if the log of the time unseen has a deviation above this.
_NEARLY_AS_LIKELY = 5.0  # More than an interval's fall, since the unseen past is approximated.
_IN_WAVES = math.log(1.5)  # Above the steepness of a constant rate. Flatter lives have no waves.


def compare_generations(solution: Solution, groups: Ints) -> None:
    """Move each group to the higher of two peaks, and keep the other if it is nearly as likely."""
    data = solution.sample.data
    dated = data.age_unknown & np.isfinite(data.unseen)
    if not dated.any():
        return
    weight, logs = data.count * dated, np.log(np.where(dated, data.unseen, 1))
    mean, square = (data.total(weight * logs**power) / data.total(weight) for power in (1, 2))
    steep = solution.points[:, STEEPNESS] > solution.family.wear_out_above + _IN_WAVES
    groups = groups[(steep & (square - mean**2 < _ONE_BATCH**2) & ~solution.confined)[groups]]
    if not len(groups):
        return
    other = _unshared(solution)
    other.local.value[:] = -np.inf
    for starts in _other_starts(solution, groups):
        trial = _unshared(other)
        reached = trial.climb(groups, starts, tolerance=1e-6)
        apart = np.abs(trial.points - solution.points)[groups].max(axis=1) > 0.01
        _keep_higher(other, trial, groups[reached & apart & trial.is_finite(groups)])
    _keep_higher(solution, other, groups)
    behind = (solution.local.value - other.local.value)[groups]
    solution.second = other, groups[behind < _NEARLY_AS_LIKELY]


def _other_starts(solution: Solution, groups: Ints) -> list[Floats]:
    """The likeliest clearly shorter life and longer life, of this steepness or a greater one."""
    found = []
    for side in -1, 1:
        trials = solution.points[groups, None].repeat(2 * len(_SHIFTS), axis=1)
        trials[..., LEVEL] += side * np.tile(_SHIFTS, 2)
        trials[:, len(_SHIFTS) :, STEEPNESS] += 0.4
        values = solution.likelihood.value(np.concatenate(trials), groups.repeat(trials.shape[1]))
        found.append(trials[np.arange(len(groups)), values.reshape(len(groups), -1).argmax(axis=1)])
    return found


def _unshared(solution: Solution) -> Solution:
    """A copy whose peaks can move without moving the original's."""
    other = copy(solution)
    other.points, other.local = solution.points.copy(), Local(*map(np.copy, solution.local))
    return other


def _keep_higher(kept: Solution, other: Solution, groups: Ints) -> None:
    """Exchange the two solutions' peaks wherever the other's is higher."""
    higher = groups[other.local.value[groups] > kept.local.value[groups]]
    for first, second in zip([kept.points, *kept.local], [other.points, *other.local], strict=True):
        first[higher], second[higher] = second[higher], first[higher]
