"""The ends of likelihood-ratio intervals, found by following the profile likelihood."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.lives.likelihood import LEVEL, STEEPNESS, Likelihood, Local, shifted
from diagsim.lives.newton import covariance, maximise

_FARTHEST = 100.0  # In strides. An interval that reaches so far has no end.
_ROOT_ERROR = 1e-3
_NEARLY_NORMAL = 0.02  # The share by which a normal interval may be put right unchecked.


@dataclass(frozen=True, eq=False)
class Search:
    """Ends to find, one a row: how far a parameter can move before the likelihood falls so much.

    Where the parameter is the level, the quantity is the level plus `offset(steepness, rows)`,
    which makes it any log age of the distribution. Points here have that in the level's place.
    """

    likelihood: Likelihood
    groups: Ints
    parameter: Ints
    root: Floats  # The square root of twice the fall, negative for a lower end.
    limits: Floats  # Of the steepness.
    offset: Callable[[Floats, Ints], Floats]

    def ends(self, peaks: Floats, at_peaks: Local, nearly_normal: Bools) -> tuple[Floats, Bools]:
        """The point at each end, and whether it is only where the search gave up."""
        rows = np.arange(len(peaks))
        points = peaks.copy()
        points[:, LEVEL] += self.offset(peaks[:, STEEPNESS], rows)
        top = shifted(lambda _: at_peaks, lambda s: self.offset(s, rows), points)
        tangent = self._tangent(top.hessian, points, rows)
        curvature = -np.vecdot(np.vecdot(top.hessian, tangent[:, None]), tangent)
        slope = np.minimum(np.vecdot(top.gradient, tangent), 0)  # Not 0 at a limit of steepness.
        distance = self.root**2 / (np.sqrt(slope**2 + np.abs(curvature) * self.root**2) - slope)

        # With many failures one value confirms the normal approximation, and corrects it.
        tried = np.flatnonzero(nearly_normal & (distance < 0.1))
        trial = points[tried] + distance[tried, None] * tangent[tried]
        trial[:, LEVEL] -= self.offset(trial[:, STEEPNESS], tried)
        fall = top.value[tried] - self.likelihood.value(trial, self.groups[tried])
        ratio = np.abs(self.root[tried]) / np.sqrt(2 * fall)
        done = tried[confirmed := np.abs(ratio - 1) < _NEARLY_NORMAL]
        points[done] += (distance[done] * ratio[confirmed])[:, None] * tangent[done]
        return self._follow(points, tangent, distance, top.value, np.setdiff1d(rows, done))

    def _follow(
        self, points: Floats, tangent: Floats, distance: Floats, top: Floats, active: Ints
    ) -> tuple[Floats, Bools]:
        """Solve for the distance by Newton's method on the root, kept within a bracket."""
        count = len(points)
        target, unit = np.abs(self.root), 1 / self.likelihood.stride(tangent)
        room = np.where(self.root > 0, self.limits[:, 1], self.limits[:, 0]) - points[:, STEEPNESS]
        farthest = np.where(self.parameter == STEEPNESS, np.abs(room), _FARTHEST * unit)
        inside, outside, gone = np.zeros(count), np.full(count, np.inf), np.zeros(count)
        distance, endless = np.fmin(np.fmin(distance, unit), farthest), np.zeros(count, bool)
        for _ in range(100):
            if not len(active):
                break
            peaks = maximise(
                partial(self._local, rows=active),
                points[active] + (distance - gone)[active, None] * tangent[active],
                held=self._held(active),
                limits=self.limits[active],
                stride=self.likelihood.stride,
                tolerance=0.01,
                most_steps=12,
            )
            root = np.sqrt(2 * np.maximum(top[active] - peaks.local.value, 1e-12))
            # A start too far from the ridge tells nothing, so the next is nearer the last good one.
            known = peaks.reached | (root < target[active])
            lost, rows, root = active[~known], active[known], root[known]
            distance[lost] = (distance[lost] + gone[lost]) / 2

            here, local = distance[rows], peaks.local.rows(known)
            points[rows], gone[rows] = peaks.points[known], here
            tangent[rows] = self._tangent(local.hessian, points[rows], rows)
            short = target[rows] - root
            inside[rows] = np.where(short > 0, here, inside[rows])
            outside[rows] = np.where(short > 0, outside[rows], here)
            low, high = inside[rows], outside[rows]
            rise = -np.vecdot(local.gradient, tangent[rows]) / root
            ahead = here + short / rise
            # Newton's step errs by the root's curvature, which its rise so far gives away.
            error = short**2 * (np.abs(rise * here / root - 1) + 0.05) / root
            bracketed = (low <= ahead) & (ahead <= high)
            ahead = np.where(bracketed, ahead, (low + high) / 2)
            distance[rows] = np.minimum(ahead, np.minimum(2 * low + unit[rows], farthest[rows]))

            move = distance[rows] - here
            endless[rows] = low >= farthest[rows]
            found = bracketed & (error < _ROOT_ERROR) & (np.abs(move) < 0.05 * unit[rows])
            found |= endless[rows] | (high - low < 1e-6 * low)
            points[rows[found]] += move[found, None] * tangent[rows[found]]
            active = np.sort(np.concatenate([lost, rows[~found]]))
        endless[active] = True
        return points, endless

    def _local(self, points: Floats, among: Ints, rows: Ints) -> Local:
        """The likelihood at points for some of these rows."""
        function = partial(self.likelihood.local, groups=self.groups[rows[among]])
        return shifted(function, lambda s: self.offset(s, rows[among]), points)

    def _held(self, rows: Ints) -> Bools:
        """The parameters that are not maximised over."""
        held: Bools = self.parameter[rows, None] == np.arange(self.likelihood.prior_mean.shape[1])
        held[:, STEEPNESS] |= self.limits[rows, 0] == self.limits[rows, 1]
        return held

    def _tangent(self, hessian: Floats, points: Floats, rows: Ints) -> Floats:
        """How all the parameters move along the ridge, as the one moves outward by 1."""
        held, own = self._held(rows), (np.arange(len(rows)), self.parameter[rows])
        held[:, STEEPNESS] |= (np.abs(points[:, [STEEPNESS]] - self.limits[rows]) < 1e-8).any(1)
        tangent: Floats = np.vecdot(covariance(hessian, held), hessian[own][:, None])
        tangent[own] = 1
        return tangent * np.sign(self.root[rows, None])
