"""Reading a whole behaviour model, and checking that its wires make one device."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from diagsim.common.errors import Place, listing, quote
from diagsim.scenario.behaviour.connections import Written, read_connections
from diagsim.scenario.behaviour.kinds import library, read_behaviours
from diagsim.scenario.behaviour.loops import MOST_LOOP_STATES, can_settle, drivers, stages
from diagsim.scenario.behaviour.wires import Wires
from diagsim.scenario.device import (
    FAULT_PROBABILITY,
    Connection,
    Device,
    Domain,
    Input,
    Point,
    described,
)
from diagsim.scenario.device_keys import WiresKeys
from diagsim.scenario.document import line_of
from diagsim.scenario.keys import ComponentKeys, ScenarioKeys
from diagsim.scenario.model import Component
from diagsim.scenario.problems import Problems, Report

_DEVICE_KEYS = ("behaviours", "wires", "fault_probability")


def is_wired(keys: ScenarioKeys) -> bool:
    """Whether a scenario is meant as a behaviour model."""
    listed: Any = keys.components if isinstance(keys.components, list) else ()
    return any(getattr(keys, key) for key in _DEVICE_KEYS) or any(
        isinstance(entry, dict) and any(map(entry.get, ("behaviour", "inputs", "outputs")))
        for entry in listed
    )


def behaviour_names(keys: ScenarioKeys) -> list[str]:
    """The behaviours that a scenario's components may have: none, unless it is wired."""
    own = keys.behaviours if isinstance(keys.behaviours, dict) else {}
    return list({**own, **library()}) if is_wired(keys) else []


def read_device(
    problems: Problems,
    keys: ScenarioKeys,
    entries: Sequence[tuple[Place, list[str], ComponentKeys, Report]],
    components: Sequence[Component],
) -> Device | None:
    """Read the scenario's behaviour model. Return None if it has none, or one with a problem."""
    if not any(own.behaviour or own.inputs or own.outputs for _, _, own, _ in entries):
        for key in (key for key in _DEVICE_KEYS if getattr(keys, key) and not problems.found):
            problems.add((key,), "no component has a `behaviour`. Give each one.")
        return None
    for key in "tests", "matrix", "symptoms", "signal_paths":
        if getattr(keys, key):
            problems.add((key,), "a behaviour model works these out from its wires. Leave it out.")
    own = read_behaviours(problems, keys.behaviours)
    connected = read_connections(problems, entries, {**library(), **own}, problems.out_of_service)
    listed = problems.validate(WiresKeys, keys.wires or {}, ("wires",)) or WiresKeys()
    wires = Wires(problems, listed)
    if problems.found:
        return None  # The wires of a component that could not be read would all seem undriven.
    wiring = _Wiring(problems, connected, wires)
    device = Device(
        {name: behaviour for name, behaviour in own.items() if behaviour},
        wiring.connections,
        wiring.domains,
        wiring.inputs,
        *wiring.measured(wires),
        listed.latches or {},
        keys.fault_probability or FAULT_PROBABILITY,
    )
    _check_modes(problems, components, device)
    if not problems.found:
        wiring.check_loops(device)
    return None if problems.found else device


def _check_modes(problems: Problems, components: Sequence[Component], device: Device) -> None:
    """Report a part's failure mode that its component's behaviour lacks."""
    kinds = {own.id: device.connections[own.id].behaviour for own in components if own.modes}
    for own in {(c.part, kinds[c.id].name): c for c in components if c.modes}.values():
        kind = kinds[own.id]
        for mode in (mode.name for mode in own.modes if mode.name not in kind.faults):
            problems.add(
                ("parts", own.part or "", "modes", mode),
                f"the behaviour {quote(kind.name)} has an "
                + problems.unknown("fault mode", mode, kind.faults),
            )


class _Wiring:
    """Every wire with its one driver, checked against the ports that it feeds."""

    def __init__(
        self, problems: Problems, connected: Mapping[str, tuple[Connection, Written]], wires: Wires
    ) -> None:
        self.problems = problems
        self.connections = {name: own for name, (own, _) in connected.items()}
        self.domains: dict[str, Domain] = {}
        self.driven: dict[str, tuple[str, Written]] = {}
        self.inputs: dict[str, Input] = {}
        self.fed: dict[str, Domain] = {}  # The values of the first port that each wire feeds.
        for name, (own, written) in connected.items():
            for wire, domain in zip(own.outputs, own.behaviour.outputs.values(), strict=True):
                self.drive(wire, domain, f"by {name}", written.at("outputs"))
            for wire, port in own.ports():
                self.fed.setdefault(wire, own.behaviour.inputs[port])
        for wire, domain, settings, place in wires.read_inputs(self.fed):
            self.drive(wire, domain, "as an input", Written(place, problems.add))
            self.inputs[wire] = settings
        for name, (own, written) in connected.items():
            self.check_feeds(name, own, written)

    def drive(self, wire: str, domain: Domain, driver: str, written: Written) -> None:
        if wire in self.driven:
            first, where = self.driven[wire]
            line = line_of(self.problems.document, where.place)
            written.refuse(
                f"the wire {quote(wire)} has two drivers: it is driven {driver}, and {first}"
                f"{f' on line {line}' if line else ''}. Give each its own wire, and if they meet, "
                "add a `junction`."
            )
        else:
            self.driven[wire], self.domains[wire] = (driver, written), domain

    def check_feeds(self, name: str, connection: Connection, written: Written) -> None:
        """Report each wire that nothing drives, or that brings a value which its port lacks."""
        for wire, port in connection.ports():
            accepted = connection.behaviour.inputs[port]
            if wire not in self.domains:
                written.at("inputs").refuse(self.undriven(wire))
            elif self.domains[wire] != accepted and set(self.domains[wire]) - set(accepted):
                written.at("inputs").refuse(
                    f"the wire {quote(wire)} is {described(self.domains[wire])}, but the port "
                    f"{quote(port)} of {name} takes {described(accepted)}. Make them agree."
                )

    def undriven(self, wire: str) -> str:
        unknown = self.problems.unknown("wire", wire, self.domains)
        return f"a wire is undriven: no component or input drives the {unknown}"

    def measured(self, wires: Wires) -> tuple[tuple[str, ...], dict[str, Point]]:
        """Return the outputs, and the points with the outputs among them."""
        listed: dict[str, Point] = {}
        for place, wire, keys in wires.points:
            if wire in self.inputs:
                message = f"{quote(wire)} is an input. Give its settings under `wires.inputs`."
                self.problems.add(place, message)
            listed[wire] = wires.point(keys)
        for place, wire in (*(entry[:2] for entry in wires.points), *wires.outputs):
            if wire not in self.domains:
                self.problems.add(place, self.undriven(wire))
        driven = [wire for wire in self.domains if wire not in self.inputs]
        points = dict.fromkeys(driven, wires.point()) if wires.keys.points is None else listed
        outputs = [wire for _, wire in wires.outputs]
        if wires.keys.outputs is None:
            outputs = [wire for wire in driven if wire not in self.fed]
        if not outputs:
            self.problems.add(
                ("wires", "outputs"), "the device has none. List the wires that show it working."
            )
        first = {wire: wires.point() for wire in outputs if wire not in self.inputs}
        return tuple(dict.fromkeys(outputs)), first | points

    def check_loops(self, device: Device) -> None:
        """Report latches that are none, and loops that are too tangled or can never settle."""
        loops, driven = [stage for stage in stages(device) if stage.cut], drivers(device)
        looped = {wire for loop in loops for wire in loop.wires}
        for wire, start in device.latches.items():
            place: Place = ("wires", "latches", wire)
            if wire not in looped:
                self.problems.add(place, f"{quote(wire)} is in no loop. Name a wire that is.")
            elif start not in device.inputs:
                self.problems.add(place, self.problems.unknown("input", start, device.inputs))
            elif device.domains[start] != device.domains[wire]:
                values = described(device.domains[wire])
                self.problems.add(place, f"{quote(start)} must be {values}, as {wire} is.")
        for loop in loops:
            written, named = self.driven[loop.cut[0]][1], f"the loop through {listing(loop.wires)}"
            if math.prod(len(device.domains[wire]) for wire in loop.cut) > MOST_LOOP_STATES:
                written.refuse(
                    f"{named} feeds back more than {MOST_LOOP_STATES} states. Simplify it."
                )
            elif not can_settle(device, loop, driven):
                written.refuse(
                    f"{named} has no consistent state, even with every component working: it "
                    "would oscillate. Check the wiring, or break the loop with an input."
                )
