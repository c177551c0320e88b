"""The measures of a `Performance`, from the exact model."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.estimates import Estimate
from diagsim.evaluation.exact import ExactModel
from diagsim.evaluation.first_outage import unreliability
from diagsim.evaluation.performance import Downtime, PartPerformance, Performance, curve_of
from diagsim.evaluation.reliability import per_outage, time_to_first_outage
from diagsim.plant.layout import AWAITING_SPARE, CAUSES

_exact = Estimate.exact


def performance(model: ExactModel) -> Performance:
    """What has no exact value for this scenario is None, or empty."""
    scenario, times = model.sorted.scenario, model.times
    down, outages = model.down_and_outages()
    unavailability, parts = _exact(times.mean(down)), _parts(model)
    work = unavailability.mean * scenario.outage_cost
    discarded = removed = 0.0
    for name, part in scenario.parts.items():
        own, replaced = parts[name]
        work += own.failures.mean * part.failure_cost
        work += own.inspections.mean * (part.inspection.cost if part.inspection else 0)
        discarded += replaced * part.discard_cost
        removed += replaced * part.removal_cost
    blamed = sorted(model.blamed().items(), key=lambda item: (-np.float32(item[1]), item[0][0]))
    return Performance(
        runs=0,
        stopped_by="exact",
        availability=unavailability.complement(),
        downtime_hours=unavailability.scaled(times.horizon),
        running_cost=_exact(work + discarded),
        cost_beyond_stock=_exact(work + removed),
        parts={name: own for name, (own, _) in parts.items()},
        curve=curve_of(times.horizon, [_exact(1 - own) for own in times.slices(down)]),
        causes=[
            Downtime(scenario.components[at].id, CAUSES[state], hours, mode)
            for (at, (state, mode)), hours in blamed
            if hours > 0
        ],
        **_outages(model, down, outages),
        **_reliability(model, down),
    )


def _parts(model: ExactModel) -> dict[str, tuple[PartPerformance, float]]:
    """Each part's counts over all systems, and how many of its units are removed."""
    scenario, units = model.sorted.scenario, model.sorted.units
    counts: dict[str | None, Floats] = defaultdict(lambda: np.zeros(5))
    modes: dict[str | None, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def add(at: int, share: float, failures: Floats, removals: Floats, *others: float) -> None:
        part, hazards = scenario.components[at].part, units[at].hazards
        removed = removals @ [not own.minimal_repair for own in hazards]
        counts[part] += share * np.array([failures.sum(), *others, removed])
        for hazard, own in zip(hazards, failures, strict=True):
            modes[part][hazard.mode] += share * own

    for sharing, pool in zip(model.sorted.sharings, model.pools, strict=True):
        for at in sharing.members:
            rates = np.array([own.constant_rate for own in units[at].hazards])
            failures, share = pool.failures * rates / rates.sum(), 1 / sharing.pool.positions
            add(
                at, share * scenario.systems, failures, failures, pool.backorders, pool.stockouts, 0
            )
    for unit, members in model.sorted.independent.items():
        own = model.solution(unit)
        waiting = sum(
            model.times.mean(c) for (s, _), c in own.states.items() if s == AWAITING_SPARE
        )
        short = own.failures.sum() * (not unit.is_mended)
        for part_members in _by_part(model, members):
            share = len(part_members) * scenario.systems
            add(part_members[0], share, own.failures, own.noticed, waiting, short, own.inspections)
    found = {}
    for name in scenario.parts:
        failed, backorders, stockouts, inspections, removed = map(_exact, counts[name])
        by_mode = {mode: _exact(count) for mode, count in modes[name].items() if mode}
        own_part = PartPerformance(
            failed, backorders, stockouts, inspections=inspections, modes=by_mode
        )
        found[name] = own_part, removed.mean
    return found


def _by_part(model: ExactModel, members: list[int]) -> list[list[int]]:
    by_part = defaultdict(list)
    for at in members:
        by_part[model.sorted.scenario.components[at].part].append(at)
    return list(by_part.values())


def _outages(model: ExactModel, down: Floats, outages: float) -> dict[str, Any]:
    """Failures are counted one at a time, so there are none where two can come at one instant."""
    times = model.times
    if any(unit.has_jumps for unit in model.sorted.independent):
        return {}
    if times.warm_up:  # One that is under way at the start counts too.
        outages += max(float(times.at(down, np.zeros(1))[0]), 0.0)
    hours, count = _exact(times.mean(down) * times.horizon), _exact(outages)
    return {
        "outages": count,
        "mean_time_between_outages": per_outage(_exact(times.horizon - hours.mean), count, 0),
        "mean_outage_hours": per_outage(hours, count, 0) if outages else None,
    }


def _reliability(model: ExactModel, down: Floats) -> dict[str, Any]:
    times = model.times
    if (failed := unreliability(model.sorted, times, down)) is None:
        return {}
    ends = times.ends_of_slices
    curve = [_exact(1 - own) for own in np.clip(times.at(failed, ends), 0, 1)]
    return {
        "reliability": curve[-1],
        "reliability_curve": [
            {"time": time, **own.columns("reliability")}
            for time, own in zip(ends.tolist(), curve, strict=True)
        ],
        "time_to_first_outage": time_to_first_outage(
            _exact(times.mean(1 - failed)), curve[-1], times.horizon
        ),
    }
