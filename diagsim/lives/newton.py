"""Newton's method, for many small problems at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.lives.likelihood import STEEPNESS, Local


class Peaks(NamedTuple):
    """Where each problem's climb ended, the function there, and whether that is its top."""

    points: Floats
    local: Local
    reached: Bools


def maximise(
    function: Callable[[Floats, Ints], Local],
    start: Floats,
    *,
    held: Bools,
    limits: Floats,
    stride: Callable[[Floats], Floats],
    tolerance: float = 1e-10,
    most_steps: int = 200,
) -> Peaks:
    """Climb from each start until less than `tolerance` is left to gain.

    `function` takes points and the problems that they are for. Parameters that are `held` stay
    as they are, the steepness stays within its `limits`, and no step has a `stride` above 1.
    """
    count, size = start.shape
    points, steps, reached = start.copy(), np.zeros_like(start), np.zeros(count, bool)
    points[:, STEEPNESS] = points[:, STEEPNESS].clip(*limits.T)
    best = Local(np.full(count, -np.inf), np.zeros_like(start), np.zeros((count, size, size)))
    active = np.arange(count)
    for _ in range(most_steps):
        if not len(active):
            break
        trial = function(points[active] + steps[active], active)
        rounding = 1e-11 * (1 + np.abs(trial.value))
        better = np.isfinite(trial.value + trial.hessian.sum(axis=(1, 2)))
        better &= trial.value >= best.value[active] - rounding
        moved, stuck, trial = active[better], active[~better], trial.rows(better)
        points[moved] += steps[moved]
        best.value[moved], best.gradient[moved], best.hessian[moved] = trial

        step, room = _direction(trial, points[moved], held[moved], limits[moved])
        step /= np.maximum(np.maximum(stride(step), 1), 1 / room)[:, None]
        reached[moved] = np.vecdot(step, trial.gradient) < 2 * tolerance
        steps[moved] = step
        steps[stuck] /= 3
        ended = stride(steps[stuck]) < 1e-9  # Rounding hides any further gain.
        reached[stuck[ended]] = np.isfinite(best.value[stuck[ended]])
        active = np.sort(np.concatenate([moved[~reached[moved]], stuck[~ended]]))
    # A short last step needs no evaluation, since the quadratic approximation is then exact.
    steps[~reached | (stride(steps) > 0.1)] = 0
    change = np.vecdot(best.hessian, steps[:, None])
    value = best.value + np.vecdot(best.gradient + change / 2, steps)
    return Peaks(points + steps, Local(value, best.gradient + change, best.hessian), reached)


def covariance(hessian: Floats, held: Bools) -> Floats:
    """The inverse of minus each Hessian, over the parameters that are not held.

    A direction that curves upward counts as curving downward, so a step by it always climbs.
    """
    curvature = np.abs(np.diagonal(hessian, axis1=1, axis2=2))
    scale = ~held / np.sqrt(np.maximum(curvature, 1e-30))
    scales = scale[:, :, None] * scale[:, None, :]
    scaled = -hessian * scales
    if hessian.shape[1] == 2:  # LAPACK would take most of the time of a fit of many groups.
        a, b, c = scaled[:, 0, 0] + held[:, 0], scaled[:, 0, 1], scaled[:, 1, 1] + held[:, 1]
        determinant = a * c - b * b
        if ((a > 0) & (determinant > 1e-12)).all():
            adjugate = np.stack([c, -b, -b, a], axis=1).reshape(-1, 2, 2)
            return adjugate / determinant[:, None, None] * scales
    values, vectors = np.linalg.eigh(scaled + held[:, None] * np.eye(held.shape[1]))
    inverse: Floats = vectors / np.maximum(np.abs(values), 1e-13)[:, None] @ vectors.mT
    return inverse * scales


def _direction(local: Local, points: Floats, held: Bools, limits: Floats) -> tuple[Floats, Floats]:
    """Newton's steps, and the multiple of each that would bring the steepness to its limit."""
    step = np.vecdot(covariance(local.hessian, held), local.gradient[:, None])
    change = step[:, STEEPNESS]
    gap = np.abs(np.where(change > 0, limits[:, 1], limits[:, 0]) - points[:, STEEPNESS])
    if (blocked := (gap < 1e-9) & (change != 0)).any():
        fewer = held[blocked]
        fewer[:, STEEPNESS] = True
        inverse = covariance(local.hessian[blocked], fewer)
        step[blocked] = np.vecdot(inverse, local.gradient[blocked, None])
    return step, np.where(change == 0, np.inf, gap / np.abs(change))
