"""Putting wires in the order in which they settle, and finding the loops among them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from diagsim.scenario.device import Connection, Device

MOST_LOOP_STATES = 64
_MOST_STEPS = 300_000


@dataclass(frozen=True)
class Stage:
    """One wire, or all the wires of a loop.

    In a loop, each wire follows from those before it and from the last values of the `cut` ones.
    """

    wires: tuple[str, ...]
    cut: tuple[str, ...] = ()


def drivers(device: Device) -> dict[str, tuple[str, str]]:
    """The component and the port that drive each wire, apart from the inputs."""
    return {
        wire: (name, port)
        for name, own in device.connections.items()
        for port, wire in zip(own.behaviour.outputs, own.outputs, strict=True)
    }


def sources(connection: Connection, output: str) -> list[str]:
    """The wires that one output of a component depends on, in any of its modes."""
    used = connection.behaviour.rules[output].inputs
    return [wire for wire, port in connection.ports() if port in used]


def stages(device: Device) -> list[Stage]:
    """The wires that components drive, with each stage after all that it depends on."""
    feeds = {
        wire: sources(device.connections[name], port)
        for wire, (name, port) in drivers(device).items()
    }
    found = []
    for group in _strongly_connected(feeds):
        if len(group) == 1 and group[0] not in feeds[group[0]]:
            found.append(Stage(tuple(group)))
        else:
            found.append(_opened({wire: feeds[wire] for wire in group}, device.latches))
    return found


def _opened(feeds: Mapping[str, Sequence[str]], latches: Collection[str]) -> Stage:
    """Cut a loop at its latches, and then at its busiest wires until no loop is left."""
    cut = [wire for wire in feeds if wire in latches]
    while True:
        rest = {wire: [own for own in fed if own not in cut] for wire, fed in feeds.items()}
        groups = list(_strongly_connected(rest))
        loops = [group for group in groups if len(group) > 1 or group[0] in rest[group[0]]]
        if not loops or 2 ** len(cut) > MOST_LOOP_STATES:  # The reader refuses so many states.
            return Stage(tuple(wire for group in groups for wire in group), tuple(cut))
        readers = Counter(own for wire in loops[0] for own in rest[wire])
        cut.append(max(loops[0], key=lambda wire: readers[wire] * len(rest[wire])))


def _strongly_connected(feeds: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """Yield Tarjan's components, each after those that feed it. Other wires are passed over."""
    low: dict[str, float] = {}
    waiting: list[str] = []
    for root in feeds:
        path = [] if root in low else [(root, iter(feeds[root]), 0)]
        while path:
            wire, rest, height = path[-1]
            if wire not in low:
                low[wire] = height
                waiting.append(wire)
            for source in rest:
                if source in feeds and source not in low:
                    path.append((source, iter(feeds[source]), len(waiting)))
                    break
                low[wire] = min(low[wire], low.get(source, math.inf))
            else:
                path.pop()
                if low[wire] == height:
                    group, waiting[height:] = waiting[height:], []
                    low.update(dict.fromkeys(group, math.inf))
                    yield group
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[wire])


def can_settle(device: Device, loop: Stage, driven: Mapping[str, tuple[str, str]]) -> bool:
    """Whether a loop of working components has a consistent state, for some values that feed it.

    `driven` is the device's `drivers`. A loop with too many cases to try is given the benefit of
    the doubt, and diagnosis checks it for the inputs at hand.
    """
    parts = [(device.connections[driven[wire][0]], driven[wire][1]) for wire in loop.wires]
    inside = set(loop.wires)
    outside = {wire: None for part in parts for wire in sources(*part) if wire not in inside}
    free = [*outside, *loop.cut]
    for tried, case in enumerate(product(*(device.domains[wire] for wire in free))):
        values = dict(zip(free, case, strict=True))
        for wire, (connection, port) in zip(loop.wires, parts, strict=True):
            (value,) = connection.working(port, values)
            if values.setdefault(wire, value) != value:
                break
        else:
            return True
        if tried * len(parts) > _MOST_STEPS:
            return True
    return False
