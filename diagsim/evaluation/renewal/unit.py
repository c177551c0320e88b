"""A component that waits for no shelf and no crew, and so is independent of all others."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.evaluation.quadrature import Curves
from diagsim.evaluation.renewal.durations import NEVER, Life, knots_of
from diagsim.evaluation.renewal.inspections import Dates, Inspected
from diagsim.evaluation.renewal.spells import MOST_STEPS, Spells
from diagsim.evaluation.times import Times
from diagsim.plant import layout
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.hazards import Hazards

State: TypeAlias = tuple[np.uint8, str | None]  # The plant's number for it, and the failure mode.

MOST_BREAKS = 50_000
_NO_DATES = Dates(1e30, 1e30, 0.0, 1.0)
_JUST_BEFORE = 1 - 1e-12  # A horizon has its first instant, and not its last.


@dataclass(frozen=True)
class UnitSolution:
    """What one such component does over the horizon."""

    down: Floats  # By time: the probability that it is down.
    states: dict[State, Floats]  # The same, by what it is down for.
    falls: Floats  # The weights of the times, in a sum over its failures that take it down.
    failures: Floats  # By mode.
    noticed: Floats  # By mode: the faults that show themselves, or are found.
    inspections: float


@dataclass(frozen=True)
class Unit:
    """Equal units have one solution."""

    hazards: Hazards
    utilisation: float
    age: float = 0.0
    dates: Dates | None = None
    is_mended: bool = True  # Not if there will never be a spare.

    @cached_property
    def repairs(self) -> list[Distribution]:
        return [own.replace_time if self.is_mended else NEVER for own in self.hazards]

    @cached_property
    def life(self) -> Life:
        return Life(self.hazards, self.utilisation, self.age)

    @cached_property
    def stops(self) -> list[bool]:
        """By mode: whether a failure takes it down for any time."""
        return [own.hidden or r.mean > 0 for own, r in zip(self.hazards, self.repairs, strict=True)]

    @cached_property
    def rates(self) -> tuple[float, float] | None:
        """Its rates of failure and of repair, if they are constant and there is no more to it."""
        (hazard, *others), repair = self.hazards, self.repairs[0]
        if others or hazard.hidden or self.dates or hazard.constant_rate is None:
            return None
        if repair.kind != "exponential" and repair.mean and self.is_mended:
            return None
        mending = self.is_mended / repair.mean if repair.mean else math.inf
        return hazard.constant_rate * self.utilisation, mending

    @property
    def has_jumps(self) -> bool:
        """Whether it can go down at a set time, and so at the same instant as another."""
        is_timed = any(not (own.constant_rate or knots_of(own.life).spread) for own in self.hazards)
        return is_timed or bool(self.dates and self.dates.duration)

    @property
    def failure_rate(self) -> float:
        """Roughly, while it works."""
        return self.utilisation * sum(own.share / own.life.mean for own in self.hazards)

    @cached_property
    def _cycle(self) -> tuple[float, float]:
        """The spread and the length of a life and its repair, by the mode with the least spread."""
        cycles = []
        for hazard, repair in zip(self.hazards, self.repairs, strict=True):
            life, delay = knots_of(hazard.life), knots_of(repair)
            spread = math.hypot(life.spread / self.utilisation, delay.spread)
            cycles.append((spread, life.typical / self.utilisation + delay.typical))
        return min(cycles)

    def breaks(self, span: float) -> Floats | None:
        """The times at which panels must meet, or None if it has too much detail to follow."""
        if self.rates:
            return np.zeros(0)
        spread, length = self._cycle
        if not spread:
            if (cycles := span / self._period + 1) > MOST_BREAKS:
                return None
            failures = self._first_failure + self._period * np.arange(cycles)
            return np.append(failures, failures + self.repairs[0].mean)
        settled = min(3 * length * max(length / spread, 1) ** 2, span)
        step = 2.0 ** math.floor(math.log2(spread / 2))  # So that units share their breaks.
        dates = (span - self.dates.first) / self.dates.interval if self.dates else 0
        is_blurred = 4 * span > MOST_STEPS * spread and span < 1000 * settled
        if max(settled / step, 5 * dates) > MOST_BREAKS or is_blurred:
            return None
        marks = [np.arange(0, settled, step)]
        if min(knots_of(own.life).spread for own in self.hazards) < self.utilisation * spread / 2:
            marks.append(self.life.knots)
        if self.dates:
            after = np.append(0, [knots_of(own).few for own in self.repairs]) + self.dates.duration
            after = np.unique(np.append(0, after[after < span] % self.dates.interval))
            marks.append(np.add.outer(self.dates.before(span), after).ravel())
        return np.concatenate(marks)

    def kinks(self) -> Floats:
        """Times at which its curve bends sharply. A panel's edge there adds a few digits."""
        ends = np.array([(own.life.location, own.life.longest) for own in self.hazards])
        delays = np.array([(0, own.location, own.longest) for own in self.repairs])
        return np.ravel(np.add.outer(np.maximum(ends - self.age, 0) / self.utilisation, delays))

    def solve(self, times: Times) -> UnitSolution:
        dates, start, end = self.dates or _NO_DATES, times.warm_up, times.warm_up + times.horizon
        history = self._history(end)

        def at(hours: Floats) -> Floats:
            return np.maximum(history(dates.working_hours(hours)), 0)

        panels = times.panels
        states: dict[State, Floats] = {}
        _, mending, unnoticed = at(panels.points) * ~dates.is_under_way(panels.points)
        for hazard, *curves in zip(self.hazards, mending, unnoticed, strict=True):
            work = layout.BEING_MENDED if hazard.minimal_repair else layout.BEING_REPLACED
            kinds = work if self.is_mended else layout.AWAITING_SPARE, layout.UNNOTICED
            states |= {
                (kind, hazard.mode or None): own for kind, own in zip(kinds, curves, strict=True)
            }
        states[layout.IN_INSPECTION, None] = dates.is_under_way(panels.points).astype(float)
        states = {state: curve for state, curve in states.items() if curve.any()}
        failures, _, still_hidden = np.diff(at(np.array([start, end]) * _JUST_BEFORE))[..., 0]
        due = dates.before(end)[len(dates.before(start)) :]
        return UnitSolution(
            down=np.minimum(sum(states.values(), np.zeros(len(panels.points))), 1),
            states=states,
            falls=panels.masses(lambda hours: at(hours)[0])[self.stops].sum(axis=0),
            failures=failures,
            noticed=failures - still_hidden,
            inspections=float(len(due) - at(due * _JUST_BEFORE)[1].sum()),
        )

    def _history(self, span: float) -> Curves:
        """By mode: the failures so far, the probability of a repair, and of a hidden fault."""
        if self.rates:
            return self.at_constant_rates
        if not self._cycle[0]:
            return self._like_clockwork
        spells = Spells(self.life, self.repairs, span, self._cycle[0])
        return Inspected(spells, self.dates or _NO_DATES).at

    def at_constant_rates(self, hours: Floats) -> Floats:
        """Its history, if it has `rates`."""
        failing, mending = self.rates or (0, 0)
        if math.isinf(mending):
            return np.array([[failing * hours], [0 * hours], [0 * hours]])
        share = failing / (failing + mending)
        down = -share * np.expm1(-(failing + mending) * hours)
        return np.array([[share * (mending * hours + down)], [down], [0 * hours]])

    @property
    def _first_failure(self) -> float:
        return max(self.hazards[0].life.mean - self.age, 0) / self.utilisation

    @property
    def _period(self) -> float:
        return self.hazards[0].life.mean / self.utilisation + self.repairs[0].mean

    def _like_clockwork(self, hours: Floats) -> Floats:
        has_failed = hours > self._first_failure
        cycles, since = np.divmod(np.maximum(hours - self._first_failure, 0), self._period)
        return np.where(has_failed, [[cycles + 1], [since < self.repairs[0].mean], [0 * hours]], 0)
