"""The probability of no outage so far, in the cases where it has an exact form."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from diagsim.common.arrays import Floats, totals
from diagsim.evaluation.chains import transient
from diagsim.evaluation.independence import Independence
from diagsim.evaluation.renewal.unit import Unit
from diagsim.evaluation.times import Times
from diagsim.scenario.structure import places
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.logic import FALSE, Logic

MOST_COMPONENTS, MOST_STATES = 14, 600


def unreliability(sorted_: Independence, times: Times, down: Floats) -> Floats | None:
    """At each time, the probability that the system has been down, given that it is `down` then."""
    scenario = sorted_.scenario
    used = [at for at in dict.fromkeys(places(scenario.structure)) if not sorted_.is_shared(at)]
    units = {at: sorted_.units[at] for at in used if _can_stop(sorted_.units[at])}
    pools = [own.pool for own in sorted_.sharings]
    never_back = all(own.stock is not None and not own.refill_rate for own in pools) and all(
        math.isinf(own.replace_rate) or not own.stock for own in pools
    )
    if not down.any() or (never_back and all(map(_stays_down, units.values()))):
        return down
    if pools or sorted_.shocks:
        return None
    logic, number = Logic(len(units)), {at: event for event, at in enumerate(units)}
    top = logic.failure_of(
        scenario.structure, lambda at: logic.event(number[at]) if at in number else FALSE
    )
    if len(units) <= MOST_COMPONENTS and all(unit.rates for unit in units.values()):
        found = _by_chain(DecisionDiagram.of(logic, top), list(units.values()), times)
        if found is not None:
            return found
    return None if times.warm_up else _in_series(logic, top, list(units.values()), times)


def _can_stop(unit: Unit) -> bool:
    return any(unit.stops) or bool(unit.dates and unit.dates.duration)


def _stays_down(unit: Unit) -> bool:
    ways = zip(unit.hazards, unit.stops, strict=True)
    return not unit.dates and (
        not unit.is_mended or all(own.hidden for own, stops in ways if stops)
    )


def _by_chain(diagram: DecisionDiagram, units: list[Unit], times: Times) -> Floats | None:
    """A state says which units are down. All in which the system is down are one, and the last."""
    is_down = (np.arange(2 ** len(units)) >> np.arange(len(units))[:, None] & 1).astype(bool)
    up = np.flatnonzero(diagram.probability(is_down.astype(float)) == 0)
    if len(up) > MOST_STATES:
        return None
    number = np.full(is_down.shape[1], len(up))
    number[up] = np.arange(len(up))
    generator, start = np.zeros((len(up) + 1, len(up) + 1)), np.ones(is_down.shape[1])
    for at, unit in enumerate(units):
        failing, mending = unit.rates or (0, 0)
        generator[number[up], number[up ^ (1 << at)]] += np.where(is_down[at, up], mending, failing)
        warmed = unit.at_constant_rates(np.array(times.warm_up))[1, 0]
        start *= np.where(is_down[at], warmed, 1 - warmed)
    generator -= np.diag(generator.sum(axis=1))
    states = transient(generator, totals(number, start), times.steps)
    return np.asarray(np.clip(times.from_steps(states[:, -1:])[0], 0, 1))


def _in_series(logic: Logic, top: int, units: list[Unit], times: Times) -> Floats | None:
    """Where the system needs each unit, and each one's first failure takes it down."""
    if any(not all(unit.stops) or unit.has_jumps for unit in units):
        return None
    if top != logic.any_of(map(logic.event, range(len(units)))):
        return None
    counts = Counter(units)
    hazard = sum(count * unit.life.hazard(times.panels.points) for unit, count in counts.items())
    return np.asarray(-np.expm1(-hazard))
