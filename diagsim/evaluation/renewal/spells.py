"""A unit that is renewed after each fault that shows itself, until it gets a hidden one.

The first failure is integrated directly, since its curve changes as fast as a repair does. Later
ones solve the renewal equation on a lattice. There each probability is split between the two
nearest points so as to keep its mean, and so a repair may be far shorter than a step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from diagsim.common.arrays import Floats, totals
from diagsim.evaluation.quadrature import Curves, Panels, edges_within
from diagsim.evaluation.renewal.durations import NEVER, Life, after_failure, ended, knots_of
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.survival import survival

FEWEST_STEPS, MOST_STEPS = 2**12, 2**20
_STEPS_IN_A_SPREAD = 64
_DAMPING = 7.0  # Over the span. What wraps around a transform four times as long is then e^-28.
_TABLE_NODES = 6

# From hours to two arrays by mode: the failures so far, and the probability of being under repair.
History: TypeAlias = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Spells:
    """`spread` is the width of the narrowest feature that later failures can have."""

    life: Life
    repairs: Sequence[Distribution]  # By mode.
    span: float
    spread: float

    def from_start(self) -> History:
        """The history of the unit that is there at time 0."""
        life, shown = self.life, self._is_shown
        panels = self._panels(life, self.repairs)
        mending = panels.curves(after_failure(life, self.repairs, panels.points, is_over=False))
        later = self._later(lambda: self._transformed(life.failed, life.knots), counts_first=False)
        return lambda hours: (
            later(hours) + np.array([life.failed(hours), (mending(hours).T * shown).T])
        )

    def from_repair(self, mode: int) -> History:
        """The history of a unit whose repair for a hidden mode starts at time 0."""
        repair, life = self.repairs[mode], self._new
        panels = self._panels(life, [repair])
        first = panels.curves(after_failure(life, [repair], panels.points, is_over=True))
        later = self._later(lambda: self._lives * self._mended[mode], counts_first=True)

        def history(hours: Floats) -> Floats:
            found = later(hours)
            found[0] += first(hours)
            found[1, mode] += survival(repair, hours)
            return found

        return history

    @cached_property
    def _new(self) -> Life:
        return replace(self.life, age=0.0) if self.life.age else self.life

    @cached_property
    def _is_shown(self) -> Floats:
        return np.array([not own.hidden for own in self.life.hazards], float)

    def _panels(self, life: Life, delays: Sequence[Distribution]) -> Panels:
        knots = [knots_of(delay) for delay in delays]
        ends = [own.life.location for own in life.hazards] + [o.life.longest for o in life.hazards]
        kinks = np.unique(np.maximum(np.array(ends) - life.age, 0) / life.utilisation)
        marks = [np.add.outer(np.append(kinks, 0), own.all) for own in knots]
        marks += [life.knots + own.typical for own in knots]
        doubling = self.span * 0.5 ** np.arange(30)
        return Panels(edges_within(self.span, life.knots, doubling, *marks), _TABLE_NODES)

    def _later(self, first: Callable[[], Floats], *, counts_first: bool) -> History:
        """What follows from the first failure. If it `counts_first`, that includes its repair."""
        if not self._is_shown.any() or NEVER in self.repairs:
            return lambda hours: np.zeros((2, len(self.repairs), *hours.shape))
        failed, renewing = first(), self._is_shown[:, None] * self._mended
        starts = (failed * renewing).sum(axis=0) / (1 - (self._lives * renewing).sum(axis=0))
        later = starts * self._lives
        under_way = np.array([self._under_way(repair) for repair in self.repairs])
        under_way *= self._is_shown[:, None] * (later + counts_first * failed)
        series = np.fft.irfft([later, under_way])[..., : len(self._grid)] / self._damping
        counts, mending = np.maximum(series, 0)
        so_far = np.cumsum(counts, axis=1) - counts / 2
        so_far[:, 0] = 0
        mending[:, 0] *= 2  # The first point has only half a step of its own.
        tables = np.array([so_far, mending / self._grid[1]])
        return lambda hours: np.array(
            [[np.interp(hours, self._grid, row) for row in table] for table in tables]
        )

    @cached_property
    def _grid(self) -> Floats:
        wanted = np.clip(_STEPS_IN_A_SPREAD * self.span / self.spread, FEWEST_STEPS, MOST_STEPS)
        steps = 2 ** int(np.ceil(np.log2(wanted)))
        return np.linspace(0, self.span * (steps - 1) / (steps - 3), steps)

    @cached_property
    def _damping(self) -> Floats:
        return np.exp(-_DAMPING / self.span * self._grid)

    @cached_property
    def _lives(self) -> Floats:
        return self._transformed(self._new.failed, self._new.knots)

    @cached_property
    def _mended(self) -> Floats:
        return np.vstack([self._transformed(ended(own), knots_of(own).all) for own in self.repairs])

    def _cells(self, knots: Floats) -> Panels:
        end = min(max(knots.max(), 1e-9 * self._grid[1]), self._grid[-1])
        return Panels(edges_within(end, self._grid[self._grid < end], knots))

    def _transformed(self, cumulative: Curves, knots: Floats) -> Floats:
        """The Fourier transform of each row's probabilities on the lattice."""
        cells = self._cells(knots)
        at_once = cumulative(np.zeros(1))
        later = [self._split(cells, own) for own in cells.masses(cumulative)]
        return np.asarray(at_once + later)

    def _under_way(self, repair: Distribution) -> Floats:
        """The same for the hours that a repair is still under way, by the time since it began."""
        cells = self._cells(knots_of(repair).all)
        return self._split(cells, cells.weights * survival(repair, cells.points))

    def _split(self, cells: Panels, masses: Floats) -> Floats:
        size = len(self._grid)
        steps, beyond = np.divmod(cells.points / self._grid[1], 1)
        before = np.minimum(steps.astype(int), size - 2)
        lattice = totals(before, masses * (1 - beyond), size) + totals(
            before + 1, masses * beyond, size
        )
        return np.fft.rfft(lattice * self._damping, 4 * size)  # type: ignore[return-value]
