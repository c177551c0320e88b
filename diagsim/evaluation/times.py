"""The times at which the exact model is solved, and their weights in a mean over the horizon."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.evaluation.quadrature import Panels, edges_within, through
from diagsim.plant.layout import CURVE_BINS

_STEPS_IN_A_PANEL = 4
_SAME = 1e8  # Probabilities that agree to this many parts count as one.


@dataclass(frozen=True)
class Times:
    """Chains take `steps`, which are shortest at the start, where a chain moves fastest.

    They double from there, so one matrix exponential serves all. Every few steps make a panel,
    which is cut again at the `breaks`. Those count from the start of the warm-up, as panels do.
    """

    warm_up: float
    horizon: float
    fastest_rate: float
    steps_per_bin: int = 16
    breaks: Floats = field(default_factory=lambda: np.zeros(0))

    @cached_property
    def steps(self) -> Floats:
        widest = self.horizon / (CURVE_BINS * self.steps_per_bin)
        halvings = max(math.ceil(math.log2(max(8 * widest * self.fastest_rate, 1))), 1)
        first_bin = np.repeat(np.append(-halvings, np.arange(-halvings, 0)), self.steps_per_bin)
        return widest * np.exp2(
            np.append(first_bin, np.zeros((CURVE_BINS - 1) * self.steps_per_bin))
        )

    @cached_property
    def _stepped(self) -> Floats:
        return np.append(0, np.cumsum(self.steps))[::_STEPS_IN_A_PANEL]

    @cached_property
    def _within(self) -> Panels:
        """The panels, from the start of the horizon."""
        return Panels(edges_within(self.horizon, self._stepped[:-1], self.breaks - self.warm_up))

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.warm_up + self._within.edges)

    @cached_property
    def weights(self) -> Floats:
        return self._within.weights / self.horizon

    def mean(self, values: Floats) -> float:
        """The mean over the horizon, of values at the panels' points."""
        return float(values @ self.weights)

    def slices(self, values: Floats) -> Floats:
        """Their mean over each equal slice of the horizon."""
        at = np.minimum(self._within.points * (CURVE_BINS / self.horizon), CURVE_BINS - 1)
        return totals(at.astype(int), values * self.weights * CURVE_BINS)

    @property
    def ends_of_slices(self) -> Floats:
        return np.arange(1, CURVE_BINS + 1) * self.horizon / CURVE_BINS

    def at(self, values: Floats, hours: Floats) -> Floats:
        """From values at the panels' points to those at some hours of the horizon."""
        return np.asarray(self._within.curves(values[None])(hours * (1 - 1e-12))[0])

    def from_steps(self, values: Floats) -> Floats:
        """From a row of values for the start and for each step, to a column for each point."""
        rows, weights = self._from_steps
        return np.asarray(np.einsum("pn,pnc->cp", weights, values[rows]))

    @cached_property
    def _from_steps(self) -> tuple[Ints, Floats]:
        points, edges = self._within.points, self._stepped
        panel = np.minimum(np.searchsorted(edges, points, "right"), len(edges) - 1) - 1
        steps = np.arange(_STEPS_IN_A_PANEL + 1)
        across = (points - edges[panel]) / np.diff(edges)[panel]
        return _STEPS_IN_A_PANEL * panel[:, None] + steps, through(steps / steps[-1], across)


def steady_runs(curves: Floats) -> Ints:
    """Where each run of columns starts, over which no row changes. A steady state is one run."""
    with np.errstate(divide="ignore"):
        digits = np.round(np.log(curves) * _SAME)
    return np.flatnonzero(np.append(True, (digits[:, 1:] != digits[:, :-1]).any(axis=0)))
