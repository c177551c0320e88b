"""A device as flat arrays: a node for each wire, with a table that gives it from earlier nodes.

Values are positions in a wire's domain, and mode 0 is "working". A gate with many inputs becomes a
chain of faultless nodes. A loop is unrolled: it starts from any state, is gone round until it must
have settled, and ends in a node that checks that it has.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.scenario.behaviour.loops import Stage, drivers, stages
from diagsim.scenario.device import JOINS, Device

FREE = -1  # In a table, any value with equal chance. Elsewhere, a value that is not known.
NOBODY = -1  # The owner of a node that cannot fail.


class Nodes(NamedTuple):
    """What compiled code knows of a circuit. Each node comes after its parents."""

    sizes: Ints  # How many values each node has.
    owners: Ints  # Its component. Past those, each node with no parents and any value has its own.
    arities: Ints
    parents: Ints  # A row for each node, padded with 0.
    strides: Ints  # What each parent's value counts for in the node's table, padded with 0.
    offsets: Ints  # Where its table starts.
    rows: Ints  # The length of its table for one mode.
    tables: Ints
    child_starts: Ints
    children: Ints
    member_starts: Ints
    members: Ints  # The nodes of each owner.


class Circuit:
    """A device, ready for computing."""

    def __init__(self, device: Device) -> None:
        builder = _Builder(device)
        self.device, self.ids = device, list(device.connections)
        self.node_of: dict[str, int] = builder.node_of
        self.checks: dict[int, Stage] = builder.checks  # These nodes are 1 if their loop settles.
        self.nodes = builder.nodes()
        kinds = [own.behaviour for own in device.connections.values()]
        self.mode_names = [list(kind.faults) for kind in kinds]
        owners = len(self.nodes.member_starts) - 1
        self.mode_shares: Floats = np.zeros((owners, 1 + max(map(len, self.mode_names))))
        # The mode in which all of a component's outputs are free, or 0 if it has none.
        self.free_modes: Ints = np.zeros(owners, np.int64)
        for at, kind in enumerate(kinds):
            self.mode_shares[at, 1 : 1 + len(kind.faults)] = list(kind.faults.values())
            for mode in range(1, 1 + len(kind.faults)):
                if all(rule.tables[mode] is None for rule in kind.rules.values()):
                    self.free_modes[at] = mode
        # A fault may set these owners' nodes to anything. In a loop, each round repeats the first.
        self.is_free: Bools = self.free_modes > 0
        for wire in (wire for stage in self.checks.values() for wire in stage.wires):
            self.is_free[self.nodes.owners[self.node_of[wire]]] = False
        self.is_simple: Bools = self.is_free & (np.diff(self.nodes.member_starts) == 1)


class _Builder:
    """Adds the nodes of a device one by one. Equal tables are stored once."""

    def __init__(self, device: Device) -> None:
        self.device, self.drivers = device, drivers(device)
        self.positions = {name: at for at, name in enumerate(device.connections)}
        self.owner_count = len(self.positions)
        self.entries: list[tuple[int, int, Sequence[int], int]] = []
        self.tables: list[Ints] = []
        self.offsets: dict[Hashable, int] = {}
        self.checks: dict[int, Stage] = {}
        self.node_of = {wire: self.root(len(device.domains[wire])) for wire in device.inputs}
        for stage in stages(device):
            if stage.cut:
                self.loop(stage)
            else:
                self.node_of[stage.wires[0]] = self.output(stage.wires[0], self.node_of)

    def add(self, size: int, owner: int, parents: Sequence[int], key: Hashable, table: Any) -> int:
        """Add a node. `table` makes its table, unless one with this key is there already."""
        if key not in self.offsets:
            self.offsets[key] = sum(map(len, self.tables))
            self.tables.append(np.asarray(table(), np.int64).ravel())
        self.entries.append((size, owner, parents, self.offsets[key]))
        return len(self.entries) - 1

    def root(self, size: int) -> int:
        self.owner_count += 1
        return self.add(size, self.owner_count - 1, (), "root", lambda: [FREE])

    def output(self, wire: str, node_of: Mapping[str, int], before: int | None = None) -> int:
        """Add a component's output. Where it is free, it repeats the node `before`, if any."""
        name, output = self.drivers[wire]
        connection, domains = self.device.connections[name], self.device.domains
        behaviour, rule = connection.behaviour, connection.behaviour.rules[output]
        nodes: dict[str, int] = {}
        fed = {}
        for source, port in connection.ports():
            if port in nodes:
                pair, join = (nodes[port], node_of[source]), behaviour.joins or ""
                nodes[port] = self.add(
                    2, NOBODY, pair, join, lambda join=join: JOINS[join](*np.indices((2, 2)))
                )
            elif port in rule.inputs:
                nodes[port], fed[port] = node_of[source], domains[source]
        parents, size = [nodes[port] for port in rule.inputs], len(domains[wire])
        repeats = before is not None and None in rule.tables

        def table() -> Any:
            shape = [len(behaviour.inputs[port]) for port in rule.inputs]
            by_mode = np.array([own or (FREE,) * math.prod(shape) for own in rule.tables])
            by_mode = by_mode.reshape(-1, *shape)
            for axis, port in enumerate(rule.inputs, 1):
                by_mode = by_mode.take(list(map(behaviour.inputs[port].index, fed[port])), axis)
            if repeats:
                return np.where(by_mode[..., None] == FREE, np.arange(size), by_mode[..., None])
            return by_mode

        key = (id(rule), repeats, *fed.values())
        parents += [before or 0] * repeats
        return self.add(size, self.positions[name], parents, key, table)

    def loop(self, stage: Stage) -> None:
        sizes = {wire: len(self.device.domains[wire]) for wire in stage.cut}
        latches, node_of = self.device.latches, self.node_of
        for wire, size in sizes.items():
            node_of[wire] = node_of[latches[wire]] if wire in latches else self.root(size)
        made: dict[str, int] = {}
        for _ in range(math.prod(sizes.values())):
            node_of.update(made)
            for wire in stage.wires:
                made[wire] = self.output(wire, node_of, made.get(wire))
                if wire not in sizes:
                    node_of[wire] = made[wire]
        for wire, size in sizes.items():
            pair = (node_of[wire], made[wire])
            check = self.add(2, NOBODY, pair, size, lambda size=size: np.eye(size))
            self.checks[check] = stage
        node_of.update(made)

    def nodes(self) -> Nodes:
        sizes, owners, fed, offsets = (list(column) for column in zip(*self.entries, strict=True))
        arities = np.array(list(map(len, fed)))
        is_parent = np.arange(max(arities.max(), 1)) < arities[:, None]
        parents = np.zeros(is_parent.shape, np.int64)
        parents[is_parent] = [parent for own in fed for parent in own]
        widths = np.where(is_parent, np.array(sizes)[parents], 1)
        spans = np.cumprod(widths[:, ::-1], axis=1)[:, ::-1]
        owned = np.flatnonzero(np.array(owners) != NOBODY)
        return Nodes(
            np.array(sizes),
            np.array(owners),
            arities,
            parents,
            np.ascontiguousarray(spans // widths * is_parent),
            np.array(offsets),
            spans[:, 0].copy(),
            np.concatenate(self.tables),
            *grouped(parents[is_parent], np.nonzero(is_parent)[0], len(sizes)),
            *grouped(np.array(owners)[owned], owned, self.owner_count),
        )


def grouped(groups: Ints, items: Ints, count: int) -> tuple[Ints, Ints]:
    """Sort items by group, and return where each group starts and the sorted items."""
    order = np.argsort(groups, kind="stable")
    return np.searchsorted(groups[order], np.arange(count + 1)), items[order]
