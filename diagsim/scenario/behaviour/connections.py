"""Reading which wire is on each port of each component."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from diagsim.common.errors import Place, counted, listing, quote
from diagsim.scenario.behaviour.rules import Flaw
from diagsim.scenario.device import Behaviour, Connection
from diagsim.scenario.keys import ComponentKeys
from diagsim.scenario.problems import Problems, Report


class Written(NamedTuple):
    """Where something stands in the scenario or in its table, and how to report a problem there."""

    place: Place
    report: Report

    def at(self, *keys: str) -> Written:
        return Written((*self.place, *keys), self.report)

    def refuse(self, message: str) -> None:
        self.report(self.place, message)


def read_connections(
    problems: Problems,
    entries: Iterable[tuple[Place, list[str], ComponentKeys, Report]],
    behaviours: Mapping[str, Behaviour | None],
    retired: Collection[str],
) -> dict[str, tuple[Connection, Written]]:
    """Return each component's connection by its id. A behaviour that is None has been reported."""
    found: dict[str, tuple[Connection, Written]] = {}
    for place, ids, keys, report in entries:
        if all(name in retired for name in ids):
            continue
        if keys.behaviour is None:
            report(place, "has no `behaviour`. Give one to all components or none.")
        elif keys.behaviour not in behaviours:
            report((*place, "behaviour"), problems.unknown("behaviour", keys.behaviour, behaviours))
        elif behaviour := behaviours[keys.behaviour]:
            ports = _Ports(problems, behaviour, ids)
            try:
                inputs = ports.inputs(keys.inputs, (*place, "inputs"))
                outputs = ports.outputs(keys.outputs, (*place, "outputs"))
            except Flaw as flaw:
                report(flaw.place, str(flaw))
                continue
            for name, fed, driven in zip(ids, inputs, outputs, strict=False):
                if name not in retired:
                    found[name] = Connection(behaviour, fed, driven), Written(place, report)
    return found


class _Ports(NamedTuple):
    """The ports of one component, or of a range of them. A *column* is a port's wire for each."""

    problems: Problems
    behaviour: Behaviour
    ids: list[str]

    def inputs(self, given: Any, place: Place) -> list[tuple[str, ...]]:
        ports, is_open = list(self.behaviour.inputs), bool(self.behaviour.joins)
        return self.wires(self.columns(given, place, ports, {}, "input", is_open), place)

    def outputs(self, given: Any, place: Place) -> list[tuple[str, ...]]:
        ports = list(self.behaviour.outputs)
        usual = {
            port: [name if len(ports) == 1 else f"{name}.{port}" for name in self.ids]
            for port in ports
        }
        return self.wires(self.columns(given, place, ports, usual, "output", False), place)

    def columns(
        self,
        given: Any,
        place: Place,
        ports: list[str],
        usual: Mapping[str, list[str]],
        side: str,
        is_open: bool,
    ) -> list[list[str]]:
        """Read wires by port or in order. An open side takes more wires than it has ports."""
        problems = self.problems
        if isinstance(given, dict) or given is None:
            by_port = dict(usual)
            for port, wire in (given or {}).items():
                if port not in ports:
                    raise Flaw((*place, port), problems.unknown(f"{side} port", port, ports))
                if wire is not None:
                    by_port[port] = problems.names(wire, (*place, port))
            if loose := [port for port in ports if port not in by_port]:
                raise Flaw(place, f"no wire is on the port {quote(loose[0])}. Connect one.")
            return [by_port[port] for port in ports]
        patterns = given if isinstance(given, list) else [given]
        columns = [problems.names(pattern, place) for pattern in patterns]
        if len(self.ids) == 1 and all(columns):
            columns = [[wire] for column in columns for wire in column]
        if len(columns) < len(ports) or (len(columns) > len(ports) and not is_open):
            has = counted(len(ports), side) + " or more" * is_open
            has += f" ({listing(ports)})" if ports else ""
            kind = quote(self.behaviour.name)
            raise Flaw(place, f"{kind} has {has}, not {len(columns)}. Wire each port once.")
        return columns

    def wires(self, columns: list[list[str]], place: Place) -> list[tuple[str, ...]]:
        """Each component's wires. There are none if a name has been reported as bad."""
        count = len(self.ids)
        if not all(columns):
            return []
        if odd := [len(column) for column in columns if len(column) not in (1, count)]:
            raise Flaw(
                place,
                f"a range names {odd[0]} wires for {counted(count, 'component')}. "
                "Name one wire for all, or one for each.",
            )
        return [tuple(column[at % len(column)] for column in columns) for at in range(count)]
