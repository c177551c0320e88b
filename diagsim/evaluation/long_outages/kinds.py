"""The kinds of component in one system: how often each goes down, and for how long."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, totals
from diagsim.evaluation.long_outages.spells import Lags
from diagsim.scenario.distributions import INSTANT, Distribution, FittedLife
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.hazards import Hazard, hazards_of, shocks_of
from diagsim.scenario.model import Component, Scenario
from diagsim.scenario.survival import Distributions
from diagsim.structure.cut_bound import Cuts

_LIKE_LIVES = 32  # Mean lives within this fraction of a doubling are taken as the same.
_FITTED_LIVES = 16  # A fitted life is taken as the worst of so many that its records allow.
_LIKE_AGES = 4  # So are ages within this fraction of a mean life.


class Rates(NamedTuple):
    """Events an hour, by kind of component."""

    failures: Floats
    peak: Floats  # Of failures, at the worst time in a history.
    burst: Floats  # Of failures that take a spare, while a shelf is refilled.
    mended: Floats  # Of failures that take none.
    hidden: Floats  # Of those that are hidden, at their peak.
    planned: Floats


class Kinds:
    """The kinds of component in one system, and the kinds of place in which they stand."""

    def __init__(self, scenario: Scenario, grid: ShelfGrid) -> None:
        self.parts, self.horizon = grid.parts, scenario.horizon or 0
        self.lags = lags = Lags(scenario.warm_up + self.horizon)
        like, hazards = _first_alike(scenario.components), hazards_of(scenario)
        firsts, self.counts = np.unique(like, return_counts=True)
        self.components = [scenario.components[at] for at in firsts.tolist()]
        self.hazards = [hazards[at] for at in firsts.tolist()]
        self.part = grid.part_of[firsts]
        self.kind_of = np.searchsorted(firsts, like)
        plans = [part.inspection if part.is_inspected else None for part in self.parts]
        self.interval = np.array([own.interval if own else np.inf for own in plans])[self.part]
        self.inspecting = lags.beyond(own.duration if own else INSTANT for own in plans)[self.part]
        self.inspecting /= self.interval[:, None]
        self.inspections = (self.inspecting[:, 0] > 0) / self.interval  # That stop a unit.
        self.unnoticed = np.array(list(map(cache(lags.unnoticed), plans)))[self.part]
        self.fitting = self._fitting()
        # Standbys are called no more often than this, whatever the utilisation.
        rates = self.rates([1.0] * len(firsts))
        removals = (rates.failures + rates.planned + self.inspections)[self.kind_of].tolist()
        self.cuts = Cuts.of(scenario, like, removals, lags.length)
        self.in_place = self.kind_of[self.cuts.places["component"]]
        durations = {INSTANT} | {test.duration or INSTANT for test in scenario.tests}
        wires = scenario.device.measurable.values() if scenario.device else ()
        durations |= {wire.duration or INSTANT for wire in wires}
        self.testing = lags.beyond(durations).max(axis=0)
        # By kind, the sum of its components' betas. By part, the most units that a shock takes.
        self.betas, self.struck = np.zeros(len(firsts)), np.ones(len(self.parts))
        for shock in shocks_of(scenario, hazards):
            members = [component for component, _ in shock.members]
            self.betas += shock.beta * totals(
                self.kind_of[members], np.ones(len(members)), len(firsts)
            )
            for part, count in Counter(grid.part_of[members].tolist()).items():
                self.struck[part] = max(self.struck[part], count)

    def rates(self, utilisations: Sequence[float]) -> Rates:
        return Rates(*np.transpose([self._rates(*own) for own in enumerate(utilisations)]))

    def _fitting(self) -> Floats:
        """By kind, the mean part of a replacement or a repair that lies past each lag."""
        fitting = self.lags.beyond(own[0].replace_time for own in self.hazards)
        for kind, own in enumerate(self.hazards):
            if len(own) > 1:
                peaks = np.array([self._of_mode(kind, hazard, 1.0)[1] + 1e-300 for hazard in own])
                fitting[kind] = peaks / peaks.sum() @ self.lags.beyond(h.replace_time for h in own)
        return fitting

    def _rates(self, kind: int, share: float) -> tuple[float, ...]:
        """The rates of one kind of component, which operates for a `share` of the time."""
        by_mode = [self._of_mode(kind, hazard, share) for hazard in self.hazards[kind]]
        due = self._due(kind, share)
        return *map(sum, zip(*by_mode, strict=True)), 1 / due if due < self.lags.length else 0.0

    def _due(self, kind: int, share: float) -> float:
        """The hours from one planned replacement to the next."""
        work = self.parts[self.part[kind]].maintenance
        return work.interval / (share if work.by == "age" else 1) if work else math.inf

    def _of_mode(self, kind: int, hazard: Hazard, share: float) -> tuple[float, ...]:
        """What one mode adds to each of the `Rates` of failures."""
        part, age, due = (
            self.parts[self.part[kind]],
            self.components[kind].age,
            self._due(kind, share),
        )
        # Where spares can run short, planned work waits for an order, or else is skipped.
        lateness = part.lead_time.mean if part.lead_time else math.inf
        renewed = due + (lateness if part.can_be_limited else 0)
        unit = self.lags, hazard.fit or hazard.life, hazard.minimal_repair, age, share
        mean, peak = _failure_rates(*unit, renewed)
        burst = 0.0
        if not hazard.minimal_repair:  # It is higher than the mean where units fail young.
            refill = part.turnaround or part.lead_time
            burst = max(
                _failure_rates(*unit, min(renewed, refill.mean if refill else due))[0], mean
            )
        rates = mean, peak, burst, mean * hazard.minimal_repair, peak * hazard.hidden
        return tuple(hazard.share * rate for rate in rates)


@lru_cache(maxsize=20_000)  # A search asks for the same ones with each design.
def _failure_rates(
    lags: Lags, life: Distribution | FittedLife, mended: bool, age: float, share: float, span: float
) -> tuple[float, float]:
    lives = Distributions.allowed_by(life, _FITTED_LIVES) if isinstance(life, FittedLife) else life
    return (lags.repair_rates if mended else lags.failure_rates)(lives, age, share, span)


def _first_alike(components: Sequence[Component]) -> list[int]:
    """For each component, the first with its part and utilisation, and nearly its life and age."""
    first: dict[object, int] = {}
    alike = []
    for at, component in enumerate(components):
        life = min(component.lives, key=lambda own: own.mean)
        size = round(_LIKE_LIVES * math.log2(life.mean)), life.location, life.shape
        wears = any(own.kind != "exponential" for own in component.lives)
        worn = wears and round(_LIKE_AGES * component.age / life.mean)
        key = component.part, component.utilisation, life.kind, size, worn, component.life is None
        alike.append(first.setdefault(key, at))
    return alike
