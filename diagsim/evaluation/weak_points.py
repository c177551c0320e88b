"""A scenario as independent events, each with its probability of being down, for `analyze`."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.estimates import Estimate
from diagsim.common.workers import Workers
from diagsim.evaluation.evaluate import evaluate
from diagsim.evaluation.exact import ExactModel, NotExact
from diagsim.evaluation.times import steady_runs
from diagsim.scenario.hazards import Hazards, hazards_of, shocks_of
from diagsim.scenario.model import Scenario
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.logic import Logic
from diagsim.structure.steps import TooEntangled
from diagsim.structure.weak_points import Events, WeakPoints, weak_points

_MOST_VALUES = 50_000_000  # The diagram's rows, times the times at which it is evaluated.
_VALUES_OF_AN_EVENT = 10
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Analysed:
    """The events are the components, and then the shocks of common causes."""

    unavailability: Estimate  # Of the scenario itself, with all that ties its components together.
    runs: int  # 0 if it is exact.
    events: Events
    causes: list[list[int]]  # For each component: the events that take it down.
    found: WeakPoints

    @property
    def is_rough(self) -> bool:
        """Whether taking the components as independent is clearly off, and by over a tenth."""
        apart = self.found.probability_if_independent or 0.0
        return not 0.9 * self.unavailability.low <= apart <= 1.1 * self.unavailability.high + 1e-15


def analysed(scenario: Scenario, cut_sets: int, seed: int, workers: Workers) -> Analysed:
    """Find the weak points, with the exact model's probabilities or else a simulation's."""
    scenario.require_simulable()
    hazards = hazards_of(scenario)
    shocks, names = list(shocks_of(scenario, hazards)), scenario.ids
    causes = [[at] for at in range(len(names))]
    for shock in shocks:
        for at, _ in shock.members:
            causes[at].append(len(names))
        first, mode = shock.members[0]
        name = " ".join(names[at] for at, _ in shock.members)
        if len(name) > _LONGEST_NAME:
            name = f"{names[first]} and {len(shock.members) - 1:,} more"
        name = f"[{name}]" + f".{hazards[first][mode].mode}" * (len(hazards[first]) > 1)
        names.append(name + "'" * sum(own.startswith(name) for own in names))
    logic = Logic(len(names))
    top = logic.failure_of(
        scenario.structure, lambda at: logic.any_of(map(logic.event, causes[at]))
    )
    try:
        diagram = DecisionDiagram.of(logic, top)
    except TooEntangled:
        message = "too many components are entangled in it. Simplify it, or use `simulate`."
        raise scenario.error("structure", message) from None
    most_times = max(_MOST_VALUES // (diagram.rows + _VALUES_OF_AN_EVENT * len(names)), 1)
    unavailability, runs, down, weights = _down(scenario, most_times, seed, workers)
    # Independent causes add their hazards, so a shock takes its share of a member's.
    hazard = -np.log1p(-np.minimum(down, 1 - 1e-16))
    struck = np.zeros((len(shocks), len(weights)))
    for own, shock in zip(struck, shocks, strict=True):
        shares = [
            hazard[at] * _share(scenario, at, hazards[at], mode) for at, mode in shock.members
        ]
        own += shock.beta * np.min(shares, axis=0)
    for at, own_causes in enumerate(causes):
        if shared := [event - len(causes) for event in own_causes[1:]]:
            down[at] = -np.expm1(np.minimum(struck[shared].sum(axis=0) - hazard[at], 0))
    events = Events(names, np.vstack([down, -np.expm1(-struck)]), weights)
    return Analysed(unavailability, runs, events, causes, weak_points(diagram, events, cut_sets))


def _down(
    scenario: Scenario, most_times: int, seed: int, workers: Workers
) -> tuple[Estimate, int, Floats, Floats]:
    """The unavailability and the histories, and each component's by time, with those weights."""
    with suppress(NotExact):
        model = ExactModel.of(scenario)
        (curves, rows), weights = model.components(), model.times.weights
        unavailability = Estimate.exact(model.times.mean(model.down_and_outages()[0]))
        starts = steady_runs(curves)
        starts = starts[:: math.ceil(len(starts) / most_times)]
        totals = np.add.reduceat(weights, starts)
        means = np.add.reduceat(curves * weights, starts, axis=1) / np.maximum(totals, 1e-300)
        return unavailability, 0, np.minimum(means, 1)[rows], totals
    found = evaluate(scenario, seed=seed, workers=workers)
    horizon = scenario.horizon or math.inf
    down = np.minimum(found.sampled.hours_down[:, None] / horizon, 1)
    return found.downtime_hours.scaled(1 / horizon), found.runs, down, np.ones(1)


def _share(scenario: Scenario, component: int, hazards: Hazards, mode: int) -> float:
    """Roughly one mode's share of a component's time down."""
    part, horizon = (
        scenario.parts.get(scenario.components[component].part or ""),
        scenario.horizon or 0,
    )
    plan = part.inspection if part and part.is_inspected else None
    unnoticed = min(
        plan.interval * (1 / max(plan.coverage, 1e-9) - 0.5) if plan else math.inf, horizon / 2
    )
    hours = [
        h.share / h.life.mean * (h.replace_time.mean + h.hidden * unnoticed + 1e-9) for h in hazards
    ]
    return hours[mode] / sum(hours)
