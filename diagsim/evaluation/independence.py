"""Sorting components into independent units and pools, and saying what rules both out."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from diagsim.evaluation.chains import MOST_STATES, Pool
from diagsim.evaluation.renewal.durations import knots_of
from diagsim.evaluation.renewal.inspections import Dates
from diagsim.evaluation.renewal.unit import Unit
from diagsim.plant.layout import UNLIMITED
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.hazards import Shock, hazards_of, shocks_of
from diagsim.scenario.model import Part, Scenario


@dataclass(frozen=True)
class Sharing:
    """Components of one system that share a limited stock or a common cause, and their chain."""

    members: list[int]
    pool: Pool
    part: str | None  # If it is its stock that they share, with those of every other system.


class Independence:
    """Each component is in one of the `sharings`, or else follows its unit alone.

    The `shocks` are common causes that act as units of their own, in series with each member.
    `obstacles` has a reason for each thing that is neither.
    """

    def __init__(self, scenario: Scenario, pooled: Collection[str] = ()) -> None:
        """The `pooled` parts get a chain even with no stock, so that other stocks can be tried."""
        self.scenario = scenario
        hazards = hazards_of(scenario)
        self.by_part: dict[str | None, list[int]] = defaultdict(list)
        for at, component in enumerate(scenario.components):
            self.by_part[component.part].append(at)
        self.units: list[Unit] = [Unit((), 1.0)] * len(hazards)
        self.sharings: list[Sharing] = []
        self.shocks: list[tuple[Shock, Unit]] = []
        self.obstacles: list[str] = []
        self._shared: dict[int, int] = {}  # Each component's place in the sharings.
        for name, members in self.by_part.items():
            part = scenario.parts.get(name or "")
            modes = hazards[members[0]]
            limited = part and part.stock is not None and not all(m.minimal_repair for m in modes)
            is_plain = not any(own.hidden or own.minimal_repair for own in modes)
            never = part and limited and part.is_one_time_buy and not part.stock and is_plain
            never = never and name not in pooled
            known: dict[object, Unit] = {}
            for turn, at in enumerate(members):
                component = scenario.components[at]
                ages = any(own.constant_rate is None for own in hazards[at])
                key = (
                    id(hazards[at]),
                    component.utilisation or scenario.utilisation,
                    component.age * ages,
                    _dates(part, turn / len(members)),
                )
                if key not in known:
                    known[key] = Unit(hazards[at], *key[1:], is_mended=not never)
                    place = f"parts.{name}" if part else f"component {component.id}"
                    self.obstacles += [f"{place}: {flaw}" for flaw in _flaws(known[key], part)]
                self.units[at] = known[key]
                if ages and len(component.starting_ages) > 1:
                    self.obstacles.append("records: they leave the ages of some units in doubt")
            if limited and not never:
                self._share(members, part, f"parts.{name}", "with a limited stock")
        for shock in shocks_of(scenario, hazards):
            self._add_shock(shock)
        self.obstacles += self._queues()

    @cached_property
    def independent(self) -> dict[Unit, list[int]]:
        """The components that are in no sharing, by their units."""
        by_identity = defaultdict(list)  # Which is far quicker to look up.
        for at, unit in enumerate(self.units):
            if not self.is_shared(at):
                by_identity[id(unit)].append(at)
        found: dict[Unit, list[int]] = defaultdict(list)
        for members in by_identity.values():
            found[self.units[members[0]]] += members
        return found

    def is_shared(self, component: int) -> bool:
        return component in self._shared

    def _share(self, members: list[int], part: Part | None, place: str, why: str) -> None:
        """Give components a chain. They share the `part`'s stock, if there is one."""
        units = list({id(self.units[at]): self.units[at] for at in members}.values())
        hazards = [own for unit in units for own in unit.hazards]
        delays: dict[str, Distribution | None] = {"replace_time": hazards[0].replace_time}
        if part:
            delays |= {"turnaround": part.turnaround, "lead_time": part.lead_time}
        rates = [u.utilisation * sum(own.constant_rate or 0 for own in u.hazards) for u in units]
        flaws = [
            f"the life is {h.life.kind}, not exponential" for h in hazards if not h.constant_rate
        ]
        self.obstacles += [
            f"{place}.{key}: it is {delay.kind}, and must be exponential {why}"
            for key, delay in delays.items()
            if delay and delay.kind != "exponential" and (delay.mean or key != "replace_time")
        ]
        checks = {
            "the components fail at different rates": not math.isclose(min(rates), max(rates)),
            "the replace times differ": len({own.replace_time for own in hazards}) > 1,
            "faults are hidden or inspected": any(u.dates for u in units)
            or any(own.hidden for own in hazards),
            "only some modes take a spare": part and any(own.minimal_repair for own in hazards),
            "orders go out in batches": part
            and part.reorder not in (None, ((part.stock or 0) - 1, 1)),
        }
        flaws += [flaw for flaw, applies in checks.items() if applies]
        pool = Pool(len(members), None, rates[0], _rate(hazards[0].replace_time), 0.0, UNLIMITED)
        if part:
            pool = replace(
                pool,
                positions=len(members) * self.scenario.systems,
                stock=part.stock,
                refill_rate=_rate(part.turnaround or part.lead_time),
                benches=(part.turnaround and self.scenario.workbenches) or UNLIMITED,
            )
        if pool.states > MOST_STATES:
            flaws.append(f"the chain has {pool.states:,} states, and the limit is {MOST_STATES:,}")
        self.obstacles += [f"{place}: {why}, {flaw}" for flaw in flaws]
        self._shared |= dict.fromkeys(members, len(self.sharings))
        self.sharings.append(Sharing(members, pool, part.name if part else None))

    def _add_shock(self, shock: Shock) -> None:
        members = [component for component, _ in shock.members]
        units = [self.units[at] for at in members]
        first, is_shared = units[0], any(map(self.is_shared, members))
        if not (is_shared or any(self.units[at].stops[mode] for at, mode in shock.members)):
            return  # It takes nothing down, and each member fails as often as before.
        if any(len(unit.hazards) > 1 for unit in units):
            self.obstacles.append("common_causes: the members have several modes")
        elif not is_shared and all(_is_cleared_with(unit, first) for unit in units):
            self.shocks.append((shock, with_share(first, shock.beta)))
        elif not all(unit.is_mended for unit in units):
            self.obstacles.append("common_causes: some members have no spares")
        elif any(unit.hazards[0].hidden for unit in units):
            self.obstacles.append(
                "common_causes: hidden members need instant repairs, and instant inspections on "
                "the same dates that miss nothing"
            )
        else:
            if not is_shared:
                self._share(members, None, "common_causes", "for the members of a group")
            at = self._shared.get(members[0], 0)
            pool = (sharing := self.sharings[at]).pool
            if sharing.members != members or pool.shock_rate or pool.positions > len(members):
                self.obstacles.append("common_causes: one overlaps another, or a part's stock")
            rate = pool.failure_rate
            pool = replace(pool, failure_rate=(1 - shock.beta) * rate, shock_rate=shock.beta * rate)
            self.sharings[at] = replace(sharing, pool=pool)

    def _queues(self) -> Iterator[str]:
        scenario = self.scenario
        jobs = sum(
            any(own.replace_time.mean for own in unit.hazards) * unit.is_mended
            or bool(unit.dates and unit.dates.duration)
            for unit in (self.units if scenario.crews else ())
        )
        if jobs * scenario.systems > (scenario.crews or 0):
            yield "crews: components wait for one another"
        parts = [scenario.parts[name] for name in self.by_part if name]
        if (
            scenario.workbenches
            and sum(bool(p.turnaround) and p.stock is not None for p in parts) > 1
        ):
            yield "workbenches: parts wait for one another"
        for part in parts:
            if part.is_maintained:
                yield f"parts.{part.name}.preventive: it depends on ages or dates"


def with_share(unit: Unit, share: float) -> Unit:
    """A unit with one mode, which fails at this share of its constant rate."""
    (hazard,) = unit.hazards
    life = Distribution.exponential(hazard.life.mean / max(share, 1e-100))
    return replace(unit, hazards=(replace(hazard, life=life),))


def _is_cleared_with(unit: Unit, other: Unit) -> bool:
    """Whether a shock keeps two units down for just the same time, whatever state they were in."""
    if not (unit.is_mended or other.is_mended):
        return not (unit.dates or other.dates)
    (hazard,), dates = unit.hazards, unit.dates
    is_sure = not dates or (dates.coverage == 1 and not dates.duration + hazard.replace_time.mean)
    return hazard.hidden and other.is_mended and dates == other.dates and is_sure


def _dates(part: Part | None, turn: float) -> Dates | None:
    if not (part and part.inspection and part.is_inspected):
        return None
    plan = part.inspection
    first = plan.offset + plan.interval * turn * plan.stagger
    return Dates(first or plan.interval, plan.interval, plan.duration.mean, plan.coverage)


def _flaws(unit: Unit, part: Part | None) -> Iterator[str]:
    """What keeps a unit's history from being one of renewals."""
    hazards = unit.hazards
    if any(h.minimal_repair for h in hazards) and any(not h.constant_rate for h in hazards):
        yield "a minimal repair keeps the age of a unit whose failure rate changes"
    is_set = any(not knots_of(h.life).spread for h in hazards if not h.constant_rate)
    if is_set and (len(hazards) > 1 or hazards[0].hidden or unit.dates):
        yield "a fixed life goes with modes, hidden faults or inspections"
    if part and part.inspection and unit.dates and unit.dates.duration:
        between = unit.dates.interval - unit.dates.duration
        if part.inspection.duration.kind != "fixed":
            yield "the duration of an inspection is not fixed"
        elif between <= 0 or any(
            knots_of(repair).few[-2] > between * own.hidden
            for own, repair in zip(hazards, unit.repairs, strict=True)
        ):
            yield "an inspection that takes time can fall due during a repair"


def _rate(time: Distribution | None) -> float:
    return 0.0 if time is None else 1 / time.mean if time.mean else math.inf
