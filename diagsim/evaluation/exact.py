"""Availability with no simulation, where pools are independent and every time is exponential."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.evaluation.chains import MOST_STATES, Pool, Solution, Times, solve
from diagsim.evaluation.performance import PartPerformance, Performance, curve_of
from diagsim.plant.layout import UNLIMITED
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.features import FIRST_PLANT, Shortcut, named
from diagsim.scenario.model import Scenario
from diagsim.structure.polynomial import Polynomial
from diagsim.structure.steps import TooEntangled
from diagsim.structure.unfolding import unfolded

EXACT = Shortcut(
    FIRST_PLANT | named(Distribution="kind=normal", Component="age possible_ages"),
    {
        "Scenario.systems": "systems: they share the store",
        "Scenario.sites": "sites: they share the depot",
        "Scenario.ageing=system_up": "ageing: system_up makes every part depend on the others",
        "Part.fit": "life: records leaves a life in doubt, so each history draws its own",
        "Block.kind=standby": "structure: standby members do not age independently",
    },
)


class NotExact(InputError):
    """The scenario has a setting that no chain here covers."""


@dataclass(frozen=True)
class ExactModel:
    """A part with a limited stock is one group, and any other component is a group of its own."""

    polynomial: Polynomial
    pools: list[Pool]
    parts: list[str | None]
    times: Times

    @classmethod
    def of(cls, scenario: Scenario, steps_per_bin: int = 16) -> ExactModel:
        """Set up the chains, or raise `NotExact` with every setting that is in the way."""
        scenario.require_simulable()
        reasons = list(dict.fromkeys(_obstacles(scenario)))
        groups = _groups(scenario)
        pools = [_pool(scenario, members) for members in groups]
        parts = [scenario.components[members[0]].part for members in groups]
        reasons += [
            f"parts.{part}: its chain has {pool.states:,} states, and the limit is {MOST_STATES:,}"
            for part, pool in zip(parts, pools, strict=True)
            if pool.states > MOST_STATES
        ]
        group_of = {component: at for at, members in enumerate(groups) for component in members}
        try:
            if not reasons:
                polynomial = unfolded(
                    scenario.structure, len(group_of), group_of, len(groups)
                ).polynomial
        except TooEntangled:
            reasons.append("structure: too many components are entangled in it")
        if reasons:
            listed = "".join(f"\n  {reason}" for reason in reasons[:20])
            raise NotExact(
                f"{scenario.path}: no exact answer, so leave out {option('exact')}:{listed}"
            )
        fastest = max(
            pool.positions
            * (pool.failure_rate + (pool.replace_rate if pool.replace_rate < math.inf else 0))
            + 10 * pool.refill_rate
            for pool in pools
        )
        return cls(
            polynomial,
            pools,
            parts,
            Times(scenario.warm_up, scenario.horizon or 0, fastest, steps_per_bin),
        )

    def table(self, group: int, solution: Solution) -> Floats:
        """The probability of each of a group's patterns, at each of the times."""
        return (
            self.polynomial.pattern_probabilities(group, self.pools[group].positions)
            @ solution.down.T
        )

    def solve(self) -> tuple[Floats, list[Solution]]:
        """The availability in each slice of the horizon, and each group's solution."""
        solved = cache(lambda pool: solve(pool, self.times))
        solutions = list(map(solved, self.pools))
        tables = [self.table(group, solution) for group, solution in enumerate(solutions)]
        first_rows = np.cumsum([0, *map(len, tables)])
        curve = self.times.bin_weights @ self.polynomial.values(np.vstack(tables), first_rows)
        return np.minimum(curve, 1.0), solutions

    def performance(self, scenario: Scenario) -> Performance:
        """Solve the chains for the availability, and for each part's failures and shortages."""
        curve, solutions = self.solve()
        totals = {name: np.zeros(3) for name in scenario.parts}
        for name, solution in zip(self.parts, solutions, strict=True):
            if name is not None:
                totals[name] += solution.failures, solution.backorders, solution.stockouts
        availability, horizon = Estimate.exact(curve.mean()), self.times.horizon
        downtime = availability.complement().scaled(horizon)
        failures = [(part, totals[name][0]) for name, part in scenario.parts.items()]
        work = downtime.mean * (scenario.downtime_cost or 0)
        work += sum(count * part.failure_cost for part, count in failures)
        return Performance(
            runs=0,
            stopped_by="exact",
            availability=availability,
            downtime_hours=downtime,
            running_cost=Estimate.exact(work + sum(n * p.discard_cost for p, n in failures)),
            cost_beyond_stock=Estimate.exact(work + sum(n * p.removal_cost for p, n in failures)),
            parts={name: _exactly(*own) for name, own in totals.items()},
            curve=curve_of(horizon, list(map(Estimate.exact, curve))),
        )


def _exactly(failures: float, backorders: float, stockouts: float) -> PartPerformance:
    exact = Estimate.exact
    return PartPerformance(exact(failures), exact(backorders), exact(stockouts))


def _groups(scenario: Scenario) -> list[list[int]]:
    groups: dict[object, list[int]] = {}
    for at, component in enumerate(scenario.components):
        is_pooled = component.part is not None and scenario.parts[component.part].stock is not None
        groups.setdefault(component.part if is_pooled else at, []).append(at)
    return list(groups.values())


def _failure_rate(scenario: Scenario, at: int) -> float:
    component = scenario.components[at]
    return (component.utilisation or scenario.utilisation) * _rate(component.life)


def _rate(time: Distribution | None) -> float:
    return 0.0 if time is None else 1 / time.mean if time.mean else math.inf


def _pool(scenario: Scenario, members: list[int]) -> Pool:
    part = scenario.parts.get(scenario.components[members[0]].part or "")
    failure_rate = _failure_rate(scenario, members[0])
    if part is None:
        return Pool(1, None, failure_rate, math.inf, 0.0, UNLIMITED)
    refill_rate = 0.0 if part.stock is None else _rate(part.turnaround or part.lead_time)
    benches = scenario.workbenches if part.turnaround and scenario.workbenches else UNLIMITED
    return Pool(
        len(members), part.stock, failure_rate, _rate(part.replace_time), refill_rate, benches
    )


def _obstacles(scenario: Scenario) -> Iterator[str]:
    """What rules the chains out: features that they lack, and values that they cannot take."""
    yield from EXACT.obstacles(scenario)
    used = {component.part for component in scenario.components}
    parts = [part for part in scenario.parts.values() if part.name in used]
    for component in scenario.components:
        if component.life and component.life.kind != "exponential":
            own = component.part is None or component.life != scenario.parts[component.part].life
            place = f"component {component.id}" if own else f"parts.{component.part}"
            yield f"{place}: the life is {component.life.kind}, not exponential"
    for part in parts:
        delays = {"replace_time": part.replace_time if part.replace_time.mean else None}
        if part.stock is not None:
            delays |= {"turnaround": part.turnaround, "lead_time": part.lead_time}
            if part.reorder and part.reorder != (part.stock - 1, 1):
                yield f"parts.{part.name}.reorder: orders go out in batches"
        for key, delay in delays.items():
            if delay and delay.kind != "exponential":
                yield f"parts.{part.name}.{key}: it is {delay.kind}, not exponential"
        if part.is_maintained:
            yield f"parts.{part.name}.preventive: it depends on ages or dates"
    for members in _groups(scenario):
        if len({_failure_rate(scenario, at) for at in members}) > 1:
            yield (
                f"parts.{scenario.components[members[0]].part}: "
                "its components fail at different rates"
            )
    timed = sum(
        1 for c in scenario.components if c.part and scenario.parts[c.part].replace_time.mean
    )
    repaired = [part for part in parts if part.turnaround and part.stock is not None]
    settings = {
        "crews: components wait for one another": (scenario.crews or UNLIMITED) < timed,
        "workbenches: parts wait for one another": bool(scenario.workbenches) and len(repaired) > 1,
    }
    yield from (reason for reason, applies in settings.items() if applies)
