"""Reading how the components are wired, and checking that the wires make one device."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from diagsim.common.errors import Place, counted, listing, quote
from diagsim.scenario.behaviour.kinds import domain_of, library, read_behaviours
from diagsim.scenario.behaviour.loops import MOST_LOOP_STATES, can_settle, drivers, stages
from diagsim.scenario.device import (
    BIT,
    FAULT_PROBABILITY,
    Behaviour,
    Connection,
    Device,
    Domain,
    Input,
    Point,
    described,
    value_in,
)
from diagsim.scenario.device_keys import InputKeys, PointKeys, WiresKeys
from diagsim.scenario.document import line_of
from diagsim.scenario.model import Component
from diagsim.scenario.problems import Problems

_WIRED = ("behaviour", "inputs", "outputs")


def read_device(
    problems: Problems, components: Sequence[Component], fault_probability: float | None
) -> Device | None:
    """Read the document's behaviour model. Return None if it has none, or one with a problem."""
    document = problems.document
    listed = document.get("components")
    entries = list(listed) if isinstance(listed, list) else []
    is_wired = any(isinstance(own, dict) and any(map(own.get, _WIRED)) for own in entries)
    if not is_wired:
        for key in "behaviours", "wires", "fault_probability":
            if document.get(key):
                problems.add((key,), "no component has a `behaviour`. List them, each with one.")
        return None
    for key in "tests", "matrix":
        if document.get(key):
            problems.add((key,), "a behaviour model's tests are its wires. Use `wires.points`.")
    own = read_behaviours(problems, document.get("behaviours"))
    reader = _Wiring(problems, {**library(), **own})
    for at, entry in enumerate(entries):
        reader.component(entry if isinstance(entry, dict) else {"id": entry}, ("components", at))
    keys = problems.validate(WiresKeys, document.get("wires") or {}, ("wires",))
    if keys is None or problems.found:
        return None  # The wires of a component that could not be read would all seem undriven.
    reader.check_components(components)
    inputs = reader.inputs(keys.inputs)
    reader.check_feeds()
    outputs, points = reader.measured(keys)
    device = Device(
        {name: behaviour for name, behaviour in own.items() if behaviour},
        reader.connections,
        reader.domains,
        inputs,
        outputs,
        {wire: point for wire, point in points.items() if wire not in inputs},
        keys.latches or {},
        fault_probability or FAULT_PROBABILITY,
    )
    if not problems.found:
        reader.check_loops(device)
    return None if problems.found else device


class _Wiring:
    """The wires that have been read so far, with the place where each is driven."""

    def __init__(self, problems: Problems, behaviours: Mapping[str, Behaviour | None]) -> None:
        self.problems, self.behaviours = problems, behaviours
        self.connections: dict[str, Connection] = {}
        self.places: dict[str, Place] = {}  # Of each component.
        self.domains: dict[str, Domain] = {}
        self.driven: dict[str, tuple[str, Place]] = {}

    def component(self, entry: Mapping[str, Any], place: Place) -> None:
        """Read the wiring of one component, or of a range of them."""
        problems, kind = self.problems, entry.get("behaviour")
        if not isinstance(kind, str):
            problems.add(place, "has no `behaviour`. Give one to all components or none.")
            return
        if kind not in self.behaviours:
            problems.add(
                (*place, "behaviour"), problems.unknown("behaviour", kind, self.behaviours)
            )
        if (behaviour := self.behaviours.get(kind)) is None or entry.get("id") is None:
            return
        ids = problems.names(entry["id"], (*place, "id"))
        inputs = self.wired(entry.get("inputs"), (*place, "inputs"), behaviour, ids, "input")
        outputs = self.wired(entry.get("outputs"), (*place, "outputs"), behaviour, ids, "output")
        for name, fed, driven in zip(ids, inputs, outputs, strict=False):
            if name not in self.connections:
                self.connections[name] = Connection(behaviour, fed, driven)
                self.places[name] = place
                for wire, domain in zip(driven, behaviour.outputs.values(), strict=True):
                    self.drive(wire, domain, f"by {name}", (*place, "outputs"))

    def wired(
        self, given: Any, place: Place, behaviour: Behaviour, ids: list[str], side: str
    ) -> list[tuple[str, ...]]:
        """The wires on the input or output ports of each component. It is empty on a problem."""
        problems, before = self.problems, len(self.problems.found)
        ports = list(behaviour.inputs if side == "input" else behaviour.outputs)
        is_open = side == "input" and behaviour.joins and not isinstance(given, dict)
        if isinstance(given, dict) or given is None:
            given = {port: wire for port, wire in (given or {}).items() if wire is not None}
            for port in given:
                if port not in ports:
                    problems.add((*place, port), problems.unknown(f"{side} port", port, ports))
            columns = []
            for port in ports:
                if port in given:
                    columns.append(problems.names(given[port], (*place, port)))
                elif side == "output":
                    columns.append([own if len(ports) == 1 else f"{own}.{port}" for own in ids])
                elif len(problems.found) == before:
                    problems.add(place, f"no wire is on the port {quote(port)}. Connect one.")
        else:
            patterns = given if isinstance(given, list) else [given]
            columns = [problems.names(pattern, place) for pattern in patterns]
            if len(ids) == 1:
                columns = [[wire] for column in columns for wire in column]
        if len(problems.found) > before:
            return []
        if len(columns) < len(ports) or (len(columns) > len(ports) and not is_open):
            has = f"{counted(len(ports), side)}{' or more' * bool(is_open)} ({listing(ports)})"
            problems.add(place, f"{behaviour.name} has {has}, not {len(columns)}. Wire each one.")
        elif odd := [len(column) for column in columns if len(column) not in (1, len(ids))]:
            problems.add(
                place,
                f"a range names {odd[0]} wires for {counted(len(ids), 'component')}. "
                "Name one wire for all, or one for each.",
            )
        else:
            return [tuple(own[at % len(own)] for own in columns) for at in range(len(ids))]
        return []

    def drive(self, wire: str, domain: Domain, driver: str, place: Place) -> None:
        if wire in self.driven:
            first, where = self.driven[wire]
            line = line_of(self.problems.document, where)
            self.problems.add(
                place,
                f"the wire {quote(wire)} has two drivers: it is driven {driver}, and {first}"
                f"{f' on line {line}' if line else ''}. Give each its own wire, and join those "
                "with an `or` if they meet.",
            )
        else:
            self.driven[wire], self.domains[wire] = (driver, place), domain

    def named(self, given: Any, place: Place) -> Iterator[tuple[Place, str, Any]]:
        """Each wire with its settings, from a mapping, a list or one name, ranges expanded."""
        if isinstance(given, dict):
            entries = list(self.problems.named_entries(given, place))
        elif isinstance(given, list):
            entries = [(at, name, None) for at, name in self.problems.entries(given, place)]
        else:
            entries = [(place, given, None)] * (given is not None)
        for at, pattern, entry in entries:
            yield from ((at, wire, entry) for wire in self.problems.names(pattern, at))

    def inputs(self, given: Any) -> dict[str, Input]:
        """Read `wires.inputs`, which then count as driven."""
        fed: dict[str, Domain] = {}
        for own in self.connections.values():
            for wire, port in own.ports():
                fed.setdefault(wire, own.behaviour.inputs[port])
        inputs = {}
        for place, wire, entry in self.named(given, ("wires", "inputs")):
            keys = self.problems.validate(InputKeys, entry or {}, place) or InputKeys()
            domain = fed.get(wire, BIT)
            try:
                domain = domain if keys.values is None else domain_of(keys.values)
            except ValueError as error:
                self.problems.add((*place, "values"), str(error))
            default = None if keys.default is None else value_in(domain, keys.default)
            if keys.default is not None and default is None:
                self.problems.add(
                    (*place, "default"),
                    f"unknown value {quote(keys.default)}: {wire} is {described(domain)}.",
                )
            self.drive(wire, domain, "as an input", place)
            inputs[wire] = Input(default, keys.settable, keys.cost, keys.instruction)
        return inputs

    def check_components(self, components: Sequence[Component]) -> None:
        """Report a part's failure mode that its component's behaviour lacks."""
        if gone := self.connections.keys() - {own.id for own in components}:
            cause = f"the records retire {listing(sorted(gone))}, which is still wired"
            self.problems.add(("records",), f"{cause}. Correct one of the two.")
        for own in components:
            behaviour = self.connections[own.id].behaviour
            for mode in (mode.name for mode in own.modes if mode.name not in behaviour.faults):
                message = self.problems.unknown(
                    f"fault mode of {behaviour.name}", mode, behaviour.faults
                )
                self.problems.add(("parts", own.part or "", "modes", mode), message)

    def check_feeds(self) -> None:
        """Report each wire that nothing drives, or that brings a value which its port lacks."""
        for name, own in self.connections.items():
            for wire, port in own.ports():
                place, accepted = (*self.places[name], "inputs", port), own.behaviour.inputs[port]
                if wire not in self.domains:
                    hint = self.problems.unknown("wire", wire, self.domains).rpartition("'. ")[2]
                    self.problems.add(
                        place[:-1],
                        f"the wire {quote(wire)} is undriven. Make it a component's output or one "
                        f"of the inputs.{f' {hint}' if hint.endswith('?') else ''}",
                    )
                elif self.domains[wire] != accepted and set(self.domains[wire]) - set(accepted):
                    self.problems.add(
                        place,
                        f"the wire {quote(wire)} is {described(self.domains[wire])}, but the port "
                        f"{quote(port)} of {name} takes {described(accepted)}. Make them agree.",
                    )

    def measured(self, keys: WiresKeys) -> tuple[tuple[str, ...], dict[str, Point]]:
        """Read the outputs, and the points with the outputs among them."""
        points = {} if keys.points is not None else dict.fromkeys(self.domains, Point())
        for place, wire, entry in self.named(keys.points, ("wires", "points")):
            written = entry if isinstance(entry, dict) else {"cost": entry}
            point = self.problems.validate(PointKeys, written, place)
            if self.exists(wire, place) and point:
                points[wire] = Point(point.cost, point.instruction)
        listed = self.named(keys.outputs, ("wires", "outputs"))
        outputs = [wire for place, wire, _ in listed if self.exists(wire, place)]
        if keys.outputs is None:
            fed = {wire for own in self.connections.values() for wire in own.inputs}
            driven = [wire for own in self.connections.values() for wire in own.outputs]
            outputs = [wire for wire in driven if wire not in fed and wire in points]
        return tuple(dict.fromkeys(outputs)), dict.fromkeys(outputs, Point()) | points

    def exists(self, wire: str, place: Place) -> bool:
        if wire not in self.domains:
            hint = self.problems.unknown("wire", wire, self.domains)
            self.problems.add(place, f"this is undriven: {hint}")
        return wire in self.domains

    def check_loops(self, device: Device) -> None:
        """Report latches that are none, and loops that are too tangled or can never settle."""
        driven = drivers(device)
        loops = [stage for stage in stages(device) if stage.cut]
        for wire, start in device.latches.items():
            place: Place = ("wires", "latches", wire)
            if not any(wire in loop.wires for loop in loops):
                self.problems.add(place, f"{quote(wire)} is in no loop. Name a wire that is.")
            elif start not in device.inputs:
                self.problems.add(place, self.problems.unknown("input", start, device.inputs))
            elif device.domains[start] != device.domains[wire]:
                values = described(device.domains[wire])
                self.problems.add(place, f"{quote(start)} must be {values}, as {wire} is.")
        for loop in loops:
            place, named = (
                self.driven[loop.cut[0]][1][:2],
                f"the loop through {listing(loop.wires)}",
            )
            if math.prod(len(device.domains[wire]) for wire in loop.cut) > MOST_LOOP_STATES:
                self.problems.add(
                    place, f"{named} feeds back more than {MOST_LOOP_STATES} states. Simplify it."
                )
            elif not can_settle(device, loop, driven):
                self.problems.add(
                    place,
                    f"{named} has no consistent state, even with every component working: it "
                    "would oscillate. Check the wiring, or break the loop with an input.",
                )
