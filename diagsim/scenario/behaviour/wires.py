"""Reading the key `wires`: what drives a device from outside, and where it can be measured."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from diagsim.common.errors import Place, quote
from diagsim.scenario.behaviour.kinds import domain_of
from diagsim.scenario.device import BIT, Domain, Input, Point, described, value_in
from diagsim.scenario.device_keys import InputKeys, PointKeys, WiresKeys
from diagsim.scenario.problems import Problems


class ListedInput(NamedTuple):
    wire: str
    domain: Domain
    settings: Input
    place: Place


class Wires:
    """The checked entries of `wires`, each with its place and its wire's name."""

    def __init__(self, problems: Problems, keys: WiresKeys) -> None:
        self.problems, self.keys, bare = problems, keys, PointKeys()
        self.inputs = [
            (place, wire, own)
            for place, wires, entry in self._entries(keys.inputs, "inputs")
            if (own := problems.validate(InputKeys, entry or {}, place))
            for wire in wires
        ]
        self.points = [
            (place, wire, point)
            for place, wires, entry in self._entries(keys.points, "points")
            if (point := bare if entry is None else _point_keys(problems, entry, place))
            for wire in wires
        ]
        self.outputs = [
            (place, wire)
            for place, wires, _ in self._entries(keys.outputs, "outputs")
            for wire in wires
        ]
        listed: list[tuple[Place, str, PointKeys]] = [*self.inputs, *self.points]
        is_costed = any(own.cost is not None for _, _, own in listed)
        timed = [place for place, _, own in listed if own.duration and own.cost is None]
        if is_costed and timed:
            problems.add(
                timed[0],
                "has a `duration` but no `cost`, and others have a cost. Give one to all wires "
                "that take time or to none, so that they can be compared.",
            )
        # Where costs are times, a wire that is given no time takes none.
        self.usual_cost = 0.0 if timed else 1.0

    def _entries(self, given: Any, key: str) -> Iterator[tuple[Place, list[str], Any]]:
        """Each entry's wires and settings, from a mapping, a list or one name."""
        place: Place = ("wires", key)
        if isinstance(given, dict):
            entries = list(self.problems.named_entries(given, place))
        elif isinstance(given, list):
            entries = [(at, name, None) for at, name in self.problems.entries(given, place)]
        else:
            entries = [(place, given, None)] * (given is not None)
        for at, pattern, entry in entries:
            if isinstance(pattern, dict):
                self.problems.add(at, "to give a wire settings, take the `- ` off each entry.")
            else:
                yield at, self.problems.names(pattern, at), entry

    def point(self, keys: PointKeys | None = None) -> Point:
        """A point with these keys, or with none."""
        if keys is None:
            return Point(self.usual_cost)
        usual = keys.duration.mean if keys.duration else self.usual_cost
        return Point(usual if keys.cost is None else keys.cost, keys.instruction, keys.duration)

    def read_inputs(self, fed: Mapping[str, Domain]) -> Iterator[ListedInput]:
        """Yield the inputs, given the values of the first port that each wire feeds."""
        for place, wire, keys in self.inputs:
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
            cost = self.point(keys).cost
            settings = Input(default, keys.settable, cost, keys.instruction, keys.duration)
            yield ListedInput(wire, domain, settings, place)


def _point_keys(problems: Problems, entry: Any, place: Place) -> PointKeys | None:
    """Check a point's entry. A bare number is its cost, and one with a unit is its duration."""
    if not isinstance(entry, dict):
        entry = {"duration" if re.search(r"[^\W\d]$", str(entry)) else "cost": entry}
    return problems.validate(PointKeys, entry, place)
