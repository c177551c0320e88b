"""Hidden faults that inspections find. Each find starts a spell, and the spells add up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Bools, Floats
from diagsim.evaluation.quadrature import Panels, edges_within
from diagsim.evaluation.renewal.durations import knots_of
from diagsim.evaluation.renewal.spells import History, Spells

_TABLE_NODES = 6


@dataclass(frozen=True)
class Dates:
    """When one unit is inspected, from the start of the warm-up."""

    first: float
    interval: float
    duration: float
    coverage: float

    def before(self, end: float) -> Floats:
        dates = self.first + self.interval * np.arange(
            max((end - self.first) / self.interval + 1, 0)
        )
        return dates[dates < end]

    def is_under_way(self, hours: Floats) -> Bools:
        return (hours >= self.first) & ((hours - self.first) % self.interval < self.duration)

    def working_hours(self, hours: Floats) -> Floats:
        """The time on a clock that stops for each inspection."""
        if not self.duration:
            return hours
        whole, rest = np.divmod(np.maximum(hours - self.first, 0), self.interval)
        return np.asarray(hours - whole * self.duration - np.minimum(rest, self.duration))


@dataclass(frozen=True)
class Inspected:
    """A unit's history with inspections, on the clock that stops for them."""

    spells: Spells
    dates: Dates

    def at(self, hours: Floats) -> Floats:
        """By mode: the failures so far, the probability of a repair, and that of a hidden fault."""
        failed, mending = self._start(hours)
        found = np.zeros_like(failed)
        if self._hidden and len(self._days):
            since = hours - self.dates.first
            added = (self._added(since) * (since >= 0)).reshape(2, *failed.shape)
            failed, mending = failed + added[0], mending + added[1]
            so_far = np.pad(np.cumsum(self._finds, axis=0), [(1, 0), (0, 0)])
            found[self._hidden] = so_far[np.searchsorted(self._days, since, "right")].T
        unnoticed = np.zeros_like(failed)
        unnoticed[self._hidden] = (failed - found)[self._hidden]
        return np.array([failed, mending, unnoticed])

    @cached_property
    def _start(self) -> History:
        return self.spells.from_start()

    @cached_property
    def _hidden(self) -> list[int]:
        return [at for at, own in enumerate(self.spells.life.hazards) if own.hidden]

    @cached_property
    def _repaired(self) -> list[History]:
        return [self.spells.from_repair(mode) for mode in self._hidden]

    @property
    def _period(self) -> float:
        return self.dates.interval - self.dates.duration

    @cached_property
    def _days(self) -> Floats:
        """The time from the first inspection to each."""
        return self._period * np.arange(len(self.dates.before(self.spells.span)), dtype=np.float64)

    @cached_property
    def _finds(self) -> Floats:
        """By inspection and hidden mode: the probability that it finds such a fault."""
        modes, count = len(self._hidden), len(self._days)
        unfound = self._start(self.dates.first + self._days)[0, self._hidden].T
        # By time since a find, and its mode: the hidden faults that follow, less that find itself.
        follow = np.array([own(self._days)[0, self._hidden] for own in self._repaired])
        follow = (follow.transpose(2, 0, 1) - np.eye(modes))[::-1].reshape(-1, modes)
        finds = np.zeros((count, modes))
        for at in range(count):
            earlier = finds[:at].ravel() @ follow[(count - 1 - at) * modes : (count - 1) * modes]
            finds[at] = self.dates.coverage * (unfound[at] + earlier)
        return finds

    @cached_property
    def _added(self) -> History:
        """What the spells after all finds add. Each period has the same panels."""
        repairs = np.array([knots_of(own).few for own in self.spells.repairs])
        even = np.linspace(
            0, self._period, int(min(2 * self._period / self.spells.spread, 200)) + 3
        )
        halving = self._period * 0.25 ** np.arange(1, 5)
        phases = edges_within(
            self._period, repairs[repairs < self.spells.span] % self._period, even, halving
        )
        hours = self._days[:, None] + Panels(phases, _TABLE_NODES).points
        size = 2 * len(self._days)
        transform = sum(
            np.fft.rfft(history(hours), size, axis=2) * np.fft.rfft(finds, size)[:, None]
            for history, finds in zip(self._repaired, self._finds.T, strict=True)
        )
        added = np.fft.irfft(transform, size, axis=2)[:, :, : len(self._days)]
        edges = np.append(self._days[:, None] + phases[:-1], self._days[-1] + self._period)
        return Panels(edges, _TABLE_NODES).curves(added.reshape(-1, hours.size))
