"""The keys that stand for each piece of a scenario, as plain values. This undoes the reader."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from diagsim.scenario.device import Connection, Device, Input, Point
from diagsim.scenario.distributions import FROM_RECORDS, Distribution
from diagsim.scenario.model import (
    FAIL,
    IN,
    OUT,
    PASS,
    Block,
    Component,
    Fault,
    Inspection,
    Mode,
    NetworkBlock,
    Part,
    Response,
    Scenario,
    Site,
    Structure,
    Test,
)
from diagsim.scenario.modes import fault_name
from diagsim.scenario.ranges import escaped
from diagsim.scenario.shares import fault_shares
from diagsim.scenario.units import NEVER


def _given(**keys: Any) -> dict[str, Any]:
    """The keys that have a value."""
    return {key: value for key, value in keys.items() if value is not None}


def _distribution(time: Distribution) -> dict[str, Any]:
    parameters: dict[str, Callable[[], dict[str, float]]] = {
        "exponential": lambda: {"mean": time.mean},
        "weibull": lambda: _given(
            shape=time.shape, scale=time.scale, location=time.location or None
        ),
        "lognormal": lambda: {"median": time.scale, "sigma": time.shape},
        "normal": lambda: {"mean": time.shape * time.scale, "sd": time.scale},
        "gamma": lambda: {"shape": time.shape, "mean": time.mean},
        "uniform": lambda: {"low": time.location, "high": time.location + time.scale},
        "fixed": lambda: {"value": time.mean},
    }
    return {"distribution": time.kind, **parameters[time.kind]()}


def _delay(time: Distribution | None) -> Any:
    if time is None:
        return None
    return time.mean if time.kind == "fixed" else _distribution(time)


def _life(life: Distribution | None) -> dict[str, Any]:
    if life is None:
        return {}
    return {"mttf": life.mean} if life.kind == "exponential" else {"life": _distribution(life)}


def _mode(mode: Mode) -> dict[str, Any]:
    repair = {None: None, True: "minimal", False: "replace"}[mode.minimal_repair]
    return _life(mode.life) | _given(
        replace_time=_delay(mode.replace_time), hidden=mode.hidden, repair=repair
    )


def _inspection(plan: Inspection) -> dict[str, Any]:
    return {
        "every": plan.interval if plan.interval < math.inf else NEVER,
        "duration": _delay(plan.duration),
        "coverage": plan.coverage,
        "offset": plan.offset,
        "cost": plan.cost,
        "stagger": plan.stagger,
    }


def part_keys(part: Part) -> dict[str, Any]:
    """The entry of `parts` for one part."""
    preventive = part.maintenance and {
        "age" if part.maintenance.by == "age" else "every": (
            part.maintenance.interval if part.is_maintained else NEVER
        ),
        "duration": _delay(part.maintenance.duration),
        "cost": part.maintenance.cost,
        "shutdown": part.maintenance.shutdown,
    }
    modes = [replace(mode, life=None) for mode in part.modes] if part.fit else part.modes
    own_life = None if any(mode.life for mode in part.modes) else part.life
    return _given(
        **({"life": FROM_RECORDS} if part.fit else _life(own_life)),
        modes={mode.name: _mode(mode) for mode in modes} or None,
        replace_time=_delay(part.replace_time),
        stock="unlimited" if part.stock is None else part.stock,
        turnaround=_delay(part.turnaround),
        discard=part.discard or None,
        lead_time=_delay(part.lead_time),
        reorder=part.reorder and {"at": part.reorder[0], "quantity": part.reorder[1]},
        cost=part.cost,
        failure_cost=part.failure_cost or None,
        preventive=preventive,
        hidden=part.hidden or None,
        repair="minimal" if part.minimal_repair else None,
        inspection=part.inspection and _inspection(part.inspection),
        capacity=part.capacity,
    )


def site_keys(site: Site) -> dict[str, Any]:
    """The entry of `sites` for one site."""
    repairs = {
        part: {"share": repair.share, "turnaround": _delay(repair.turnaround)}
        for part, repair in site.local_repair.items()
    }
    return _given(
        name=escaped(site.name),
        systems=site.systems,
        stock={part: units for part, units in site.stock.items() if units} or None,
        shipping=_delay(site.shipping),
        local_repair=repairs or None,
        utilisation=site.utilisation,
    )


def shares_follow(scenario: Scenario) -> bool:
    """Whether the components' probabilities are those that their weights or their lives give."""
    if len({component.weight is None for component in scenario.components}) > 1:
        return False
    shares = fault_shares(scenario.components, scenario.utilisation)
    return all(
        math.isclose(component.probability, share, rel_tol=1e-12)
        for component, share in zip(scenario.components, shares, strict=True)
    )


def _components(scenario: Scenario) -> list[dict[str, Any]]:
    lives: dict[str | None, Distribution | None] = {n: p.life for n, p in scenario.parts.items()}
    connections = scenario.device.connections if scenario.device else {}
    follow, gone = (
        shares_follow(scenario),
        scenario.records.out_of_service if scenario.records else (),
    )
    return [
        _given(
            id=escaped(component.id),
            part=component.part,
            # A life of its own stays its own, even where it equals the part's for now.
            **({} if component.life is lives.get(component.part) else _life(component.life)),
            attributes=_attributes(component, connections.get(component.id)),
            probability=component.weight if follow else component.probability,
            utilisation=component.utilisation,
            age=None if component.possible_ages else component.age or None,
            capacity=component.capacity,
            **_connection(connections.get(component.id)),
        )
        for component in (*scenario.components, *gone)
    ]


def _attributes(component: Component, connection: Connection | None) -> dict[str, str] | None:
    """A component's attributes, without the one that follows from its behaviour."""
    implied = ("behaviour", connection.behaviour.name if connection else None)
    return dict(item for item in component.attributes.items() if item != implied) or None


def _connection(connection: Connection | None) -> dict[str, Any]:
    if connection is None:
        return {}
    return {
        "behaviour": connection.behaviour.name,
        "inputs": list(map(escaped, connection.inputs)),
        "outputs": list(map(escaped, connection.outputs)),
    }


def _point(point: Point | Input) -> dict[str, Any]:
    instruction = point.instruction or None
    return _given(cost=point.cost, duration=_delay(point.duration), instruction=instruction)


def device_keys(device: Device | None) -> dict[str, Any]:
    """The top-level keys of a behaviour model. Each is None if there is no model."""
    if device is None:
        return dict.fromkeys(("behaviours", "wires", "fault_probability"))
    inputs = {
        escaped(wire): _given(
            values=device.domains[wire], default=own.default, settable=own.settable, **_point(own)
        )
        for wire, own in device.inputs.items()
    }
    return {
        "behaviours": {name: own.written for name, own in device.behaviours.items()} or None,
        "wires": _given(
            inputs=inputs,
            outputs=list(map(escaped, device.outputs)),
            points={escaped(wire): _point(own) for wire, own in device.points.items()},
            latches=dict(device.latches) or None,
        ),
        "fault_probability": device.fault_probability,
    }


def _structure(structure: Structure, ids: list[str]) -> Any:
    if isinstance(structure, NetworkBlock):
        ends = {IN: "in", OUT: "out"}
        edges = [[ends.get(end) or escaped(ids[end]) for end in edge] for edge in structure.edges]
        return {"network": {"edges": edges}}
    if not isinstance(structure, Block):
        return escaped(ids[structure])
    members = [_structure(member, ids) for member in structure.members]
    if structure.kind in ("series", "parallel"):
        return {structure.kind: members} if members else None
    start_failure = structure.start_failure or None
    return {structure.kind: _given(k=structure.k, of=members, start_failure=start_failure)}


def _names(scenario: Scenario, faults: Sequence[Fault]) -> list[str]:
    """The names of some components and modes. In a list, known names are not expanded."""
    return [fault_name(scenario.components, fault) for fault in faults]


def _signs(scenario: Scenario, test: Test) -> dict[str, Any]:
    """A test's `covers` or, if its outcomes are not just pass and fail, its `outcomes`."""
    responses = [Response(test.covered_outcome, 1.0, test.covers), *test.responses]

    def causes(outcome: int) -> Any:
        own = [each for each in responses if each.outcome == outcome]
        if all(each.probability == 1 for each in own):
            return [name for each in own for name in _names(scenario, each.faults)]
        return {escaped(n): each.probability for each in own for n in _names(scenario, each.faults)}

    if test.outcomes == (PASS, FAIL) and (test.probe is None or not test.responses):
        return {"covers": causes(1) or None}
    return {"outcomes": {name: causes(at) for at, name in enumerate(test.outcomes)}}


def _tests(scenario: Scenario) -> list[dict[str, Any]]:
    """The entries of `tests`, which have costs only if the defaults would not do."""
    ids = scenario.ids
    listed = scenario.source.document.get("tests") or ()
    has_costs = (
        any(entry.get("cost") for entry in listed)
        or len({test.duration is None for test in scenario.tests}) > 1
        or any(test.cost != (test.duration.mean if test.duration else 1) for test in scenario.tests)
    )
    return [
        _given(
            id=escaped(test.id),
            **_signs(scenario, test),
            probe=None if test.probe is None else escaped(ids[test.probe]),
            duration=_delay(test.duration),
            cost=test.cost if has_costs else None,
            instruction=test.instruction or None,
            miss=test.miss or None,
            false_alarm=test.false_alarm or None,
        )
        for test in scenario.tests
    ]


def section(scenario: Scenario, key: str) -> Any:
    """The value of one top-level key, written afresh from the scenario's attribute of that name."""
    value = getattr(scenario, key)
    if value is None or (isinstance(value, str | int | float) and key != "structure"):
        return value
    ids = scenario.ids if key in ("structure", "signal_paths") else []
    writers: dict[str, Callable[[], Any]] = {
        "parts": lambda: {name: part_keys(part) for name, part in value.items()},
        "components": lambda: _components(scenario),
        "structure": lambda: _structure(value, ids),
        "signal_paths": lambda: [[ids[at] for at in path] for path in value],
        "tests": lambda: _tests(scenario),
        "symptoms": lambda: {name: _names(scenario, causes) for name, causes in value.items()},
        "common_causes": lambda: [
            {"of": _names(scenario, cause.members), "beta": cause.beta} for cause in value
        ],
        "sites": lambda: [site_keys(site) for site in value],
        "experiments": lambda: [settings.model_dump(exclude_unset=True) for settings in value],
    }
    return (writers[key]() or None) if key in writers else value
