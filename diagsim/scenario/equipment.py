"""Reading the parts and the components."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from diagsim.common.errors import quote
from diagsim.scenario import limits
from diagsim.scenario.component_table import ComponentEntries
from diagsim.scenario.distributions import FROM_RECORDS, Distribution
from diagsim.scenario.document import Place
from diagsim.scenario.keys import ComponentKeys, InspectionKeys, LifeKeys, ModeKeys, PartKeys
from diagsim.scenario.model import Component, Inspection, Maintenance, Mode, Part
from diagsim.scenario.modes import check_lives, combined_life
from diagsim.scenario.problems import Problems, Report
from diagsim.scenario.shares import fault_shares
from diagsim.scenario.units import readable


def read_parts(problems: Problems, given: Any) -> tuple[dict[str, Part], list[str]]:
    """Check the entries of `parts`. Return them by name, and those whose life is to be fitted."""
    parts, to_fit = {}, []
    for place, name, entry in problems.named_entries(given, ("parts",)):
        keys = problems.validate(PartKeys, entry or {}, place) or PartKeys()
        if "@" in name:
            problems.add(place, "a part's name may not hold @, which marks a site. Rename it.")
        if isinstance(entry, dict):
            for key, message in _supply_problems(keys, entry):
                problems.add((*place, key), message)
        to_fit += [name] * (keys.life == FROM_RECORDS)
        life, modes = _life(keys, place, problems.add), _modes(problems, keys, (*place, "modes"))
        parts[name] = Part(
            name=name,
            life=life or combined_life(modes),
            replace_time=keys.replace_time,
            stock=keys.stock,
            turnaround=keys.turnaround,
            discard=keys.discard,
            lead_time=keys.lead_time,
            reorder=(keys.reorder.at, keys.reorder.quantity) if keys.reorder else None,
            cost=keys.cost,
            failure_cost=keys.failure_cost,
            maintenance=_maintenance(keys, (*place, "preventive"), problems),
            modes=modes,
            hidden=keys.hidden,
            minimal_repair=keys.repair == "minimal",
            inspection=_inspection(keys.inspection) if keys.inspection else None,
            capacity=keys.capacity,
        )
    return parts, to_fit


def _modes(problems: Problems, part: PartKeys, place: Place) -> tuple[Mode, ...]:
    """Read a part's `modes`: a mapping by name, or a list of names."""
    given, modes = part.modes, []
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        given = dict.fromkeys(given)
    known_problems = len(problems.found)
    for at, name, entry in problems.named_entries(given, place):
        keys = problems.validate(ModeKeys, entry or {}, at) or ModeKeys()
        life, is_minimal = _life(keys, at, problems.add), keys.repair and keys.repair == "minimal"
        modes.append(Mode(name, life, keys.replace_time, keys.hidden, is_minimal))
    if len(problems.found) == known_problems:
        check_lives(problems, modes, bool(part.mttf or part.failure_rate or part.life), place)
    return tuple(modes)


def _supply_problems(keys: PartKeys, written: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the keys of a part's supply that contradict each other, with a message for each.

    They are judged by which keys are written, since a bad value has been reported and dropped.
    """
    has = {key for key, value in written.items() if value is not None}
    if keys.discard and "turnaround" in has:
        yield "discard", "a discarded unit has no turnaround. Keep one of the two."
    if keys.stock is not None and not keys.discard and "turnaround" not in has:
        yield "stock", "needs either `turnaround` or `discard: true`. Add one."
    if "lead_time" in has and not keys.discard:
        yield "lead_time", "only discarded parts are re-ordered. Add `discard: true`."
    if "reorder" in has and "lead_time" not in has:
        yield "reorder", "needs `lead_time`. Add it."


def _inspection(keys: InspectionKeys) -> Inspection:
    return Inspection(
        keys.every, keys.duration, keys.coverage, keys.offset, keys.cost, keys.stagger
    )


def _maintenance(part: PartKeys, place: Place, problems: Problems) -> Maintenance | None:
    """Read a part's `preventive` key, if it has one."""
    keys = part.preventive
    if keys is None:
        return None
    if (keys.age is None) == (keys.every is None):
        problems.add(place, "needs either `age` or `every`.")
    interval = keys.age or keys.every or 1.0
    duration = keys.duration or part.replace_time
    return Maintenance(
        "age" if keys.age else "calendar", interval, duration, keys.cost, keys.shutdown
    )


def _life(keys: LifeKeys, place: Place, report: Report) -> Distribution | None:
    """The life that `mttf`, `failure_rate` or `life` gives. Only one of them may be written."""
    written = [key for key in LifeKeys.__pydantic_fields__ if getattr(keys, key) is not None]
    if len(written) > 1:
        report((*place, written[1]), f"`{written[0]}` already gives the life. Keep one.")
    mean = keys.mttf or (keys.failure_rate and 1 / keys.failure_rate)
    if mean:
        return Distribution.exponential(mean)
    return keys.life if isinstance(keys.life, Distribution) else None


def read_components(
    problems: Problems, entries: ComponentEntries, parts: dict[str, Part]
) -> list[Component]:
    """Read the components, with ranges and parts' lives resolved, and as yet with no shares."""
    components: dict[str, Component] = {}
    unweighted: tuple[Report, Place] | None = None
    for place, ids, keys, report in entries:
        if keys.part is not None and keys.part not in parts:
            report((*place, "part"), problems.unknown("part", keys.part, parts))
        part_name = keys.part or (keys.behaviour if keys.behaviour in parts else None)
        part = parts.get(part_name or "")
        life = _life(keys, place, report) or (part.life if part else None)
        attributes = {name: str(v) for name, v in keys.attributes.items() if v is not None}
        if keys.behaviour:  # Kinds of component may fail at different rates, so learners see it.
            attributes.setdefault("behaviour", keys.behaviour)
        age = keys.age or 0.0
        if life and age > life.longest:
            longest = readable(life.longest)
            report((*place, "age"), f"its life is at most {longest}. Check the units of both.")
        repeated = [name for name in ids if name in components]
        if repeated or len(set(ids)) < len(ids):
            twice = quote((repeated or ids)[0])
            report((*place, "id"), f"{twice} is defined twice. Give each component its own id.")
        for name in [name for name in dict.fromkeys(ids) if name not in components]:
            components[name] = Component(
                name,
                part_name,
                attributes,
                life,
                0.0,
                keys.utilisation,
                keys.probability,
                age,
                modes=part.modes if part else (),
                capacity=keys.capacity,
            )
        if keys.probability is None:
            unweighted = unweighted or (report, place)
        if len(components) > limits.COMPONENTS:
            report(place, f"more than {limits.COMPONENTS:,} components. Model fewer.")
            problems.raise_any()
    if unweighted and any(c.weight is not None for c in components.values()):
        unweighted[0](unweighted[1], "has no `probability`. Give one to all components or none.")
    return list(components.values())


def with_shares(
    problems: Problems, components: list[Component], utilisation: float
) -> tuple[Component, ...]:
    """The components, each with its share of the next fault."""
    shares = fault_shares(components, utilisation)
    if components and not any(shares):
        problems.add(("components",), "every probability is 0. Make at least one positive.")
    return tuple(
        replace(component, probability=share)
        for component, share in zip(components, shares, strict=True)
    )


def components_in_list(problems: Problems, given: Any) -> ComponentEntries:
    for place, entry in problems.entries(given, ("components",)):
        written = {"id": entry} if isinstance(entry, str) else entry
        if keys := problems.validate(ComponentKeys, written, place):
            yield place, problems.names(keys.id, (*place, "id")), keys, problems.add
