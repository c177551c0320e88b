"""The ages at which parts might be replaced early, and a first choice among them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, quote, unknown
from diagsim.common.options import option
from diagsim.scenario.hazards import hazards_of
from diagsim.scenario.model import Scenario
from diagsim.scenario.survival import cumulative_hazard
from diagsim.spares.catalogue import with_ample_stock
from diagsim.spares.costing import Costed, Costing

# For each part, the hours between planned replacements to choose from. The last is infinite.
Candidates: TypeAlias = Mapping[str, list[float]]

# A candidate is the age at which a unit has met one of these cumulative hazards.
_HAZARDS = 0.002, 0.005, 0.01, 0.02, 0.035, 0.06, 0.1, 0.15, 0.22, 0.33, 0.5, 0.75, 1.1, 1.7, 2.5
_HAZARDS_IF_MENDED = 4.0, 6.0, 10.0, 16.0, 25.0, 40.0  # A mended unit outlives many failures.
_DAY = 24.0


def with_ages(scenario: Scenario, ages: Mapping[str, float]) -> Scenario:
    """The scenario with these parts' intervals of preventive replacement. It checks nothing."""
    changed = {
        name: replace(part, maintenance=replace(part.maintenance, interval=ages[name]))
        for name, part in scenario.parts.items()
        if name in ages and part.maintenance
    }
    return replace(scenario, parts={**scenario.parts, **changed})


def age_of(scenario: Scenario, part: str) -> float:
    """A part's interval of preventive replacement, which is infinite if it runs to failure."""
    maintenance = scenario.parts[part].maintenance
    return maintenance.interval if maintenance else math.inf


def candidate_ages(scenario: Scenario, parts: Iterable[str]) -> Candidates:
    """Round ages along each part's life, today's age, and running to failure."""
    pairs = zip(scenario.components, hazards_of(scenario), strict=True)
    lives = {component.part: own for component, own in reversed([*pairs]) if component.part}
    candidates = {}
    for name in parts:
        if name not in lives:
            raise InputError(f"{option('preventive')}: {unknown('part in use', name, lives)}")
        if scenario.parts[name].maintenance is None:
            raise scenario.error(
                "parts",
                f"the age of {quote(name)} cannot be searched without the cost of a planned "
                "replacement. Give it `preventive: {age: never, cost: ...}`.",
            )
        hours = min(own.life.mean for own in lives[name]) * np.geomspace(1e-4, 20, 2000)
        hazard = sum(own.share * cumulative_hazard(own.life, hours) for own in lives[name])
        is_mended = any(own.minimal_repair for own in lives[name])
        reached = np.searchsorted(hazard, _HAZARDS + _HAZARDS_IF_MENDED * is_mended)
        ages = map(_rounded, hours[np.maximum(reached - 1, 0)].tolist())
        candidates[name] = sorted({*ages, age_of(scenario, name), math.inf})
    return candidates


def _rounded(hours: float) -> float:
    """Rounded down to two digits, in days if it is long."""
    unit = _DAY if hours >= 30 * _DAY else 1.0
    step = 10.0 ** (math.floor(math.log10(hours / unit)) - 1)
    return hours / unit // step * step * unit


def first_choice(
    scenario: Scenario, candidates: Candidates, costing: Costing, target: float | None
) -> dict[str, float]:
    """Each part's cheapest age with ample stock, where the parts hardly affect each other.

    So one trial serves for one candidate of every part. Where those ages would miss a `target`,
    downtime is priced higher until they meet it.
    """
    ample, parts = with_ample_stock(scenario), list(candidates)
    trials = [
        {part: ages[min(rank, len(ages) - 1)] for part, ages in candidates.items()}
        for rank in reversed(range(max(map(len, candidates.values()))))  # Ties go to the longest.
    ]
    found = [costing.trial(with_ages(ample, ages)) for ages in trials]
    work, down = np.stack([_by_part(costed, parts) for costed in found], axis=1)
    others_down = 1 - found[0].performance.availability.mean - down[0].sum()
    for price in scenario.outage_cost + np.append(0, (work.max() + 1) * 2.0 ** np.arange(40)):
        chosen = np.argmin(work + price * down, axis=0)
        if target is None or others_down + down[chosen, range(len(parts))].sum() < 1 - target:
            break
    return {part: trials[at][part] for part, at in zip(parts, chosen.tolist(), strict=True)}


def _by_part(costed: Costed, parts: list[str]) -> Floats:
    """Two rows: the cost of each part's replacements, and the unavailability put down to it."""
    policy, performance = costed.policy, costed.performance
    hours = performance.downtime_by("component")
    down = dict.fromkeys([None, *policy.parts], 0.0)
    for component in policy.components:
        down[component.part] += hours.get(component.id, 0.0) / (policy.horizon or 1)
    work = []
    for name in parts:
        part, counts = policy.parts[name], performance.parts[name]
        work.append(
            counts.failures.mean * (part.failure_cost + part.discard_cost)
            + counts.maintained.mean * (part.maintenance_cost + part.discard_cost)
        )
    return np.array([work, [down[name] for name in parts]])
