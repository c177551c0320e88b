"""What makes a system fail, as gates over events. Block diagrams and fault trees both become this.

Node 0 is the constant "false", the events follow, and then the gates, each after its inputs. A
literal is twice a node's number, plus one if it is negated.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import NamedTuple

from diagsim.scenario.model import Block, NetworkBlock, Structure
from diagsim.structure.sweep import Edges, swept

FALSE, TRUE = 0, 1


class Gate(NamedTuple):
    """True if at least `k` inputs are or, for a network, if the true inputs cut every path."""

    k: int
    inputs: tuple[int, ...]
    edges: Edges = ()  # Between places in `inputs`, and the network's two ends.

    @property
    def is_and(self) -> bool:
        return self.k == len(self.inputs)


class Logic:
    """A store of gates. Equal gates are one node, and an "or" is kept as a negated "and"."""

    def __init__(self, events: int) -> None:
        self.events = events
        self.gates: dict[int, Gate] = {}
        self._nodes: dict[Gate, int] = {}

    @staticmethod
    def event(number: int) -> int:
        """The literal of the event with this number, from 0."""
        return 2 * number + 2

    def all_of(self, inputs: Iterable[int]) -> int:
        distinct = set(inputs) - {TRUE}
        if FALSE in distinct or any(literal ^ 1 in distinct for literal in distinct):
            return FALSE
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        return self._stored(Gate(len(distinct), tuple(sorted(distinct))))

    def any_of(self, inputs: Iterable[int]) -> int:
        return self.all_of([literal ^ 1 for literal in inputs]) ^ 1

    def at_least(self, k: int, inputs: list[int]) -> int:
        """An input that is listed twice counts twice."""
        k, inputs = k - inputs.count(TRUE), [literal for literal in inputs if literal > TRUE]
        if not 0 < k <= len(inputs):
            return TRUE if k <= 0 else FALSE
        if k in (1, len(inputs)):
            return self.any_of(inputs) if k == 1 else self.all_of(inputs)
        return self._stored(Gate(k, tuple(sorted(inputs))))

    def odd(self, inputs: Iterable[int]) -> int:
        """True if an odd number of the inputs are."""
        return reduce(
            lambda a, b: self.any_of([self.all_of([a, b ^ 1]), self.all_of([a ^ 1, b])]), inputs
        )

    def like(self, gate: Gate, inputs: list[int]) -> int:
        """The same kind of gate over other inputs."""
        if gate.edges:
            return self._stored(gate._replace(inputs=tuple(inputs)))
        return self.all_of(inputs) if gate.is_and else self.at_least(gate.k, inputs)

    def failure_of(
        self,
        structure: Structure,
        component: Callable[[int], int] = event,
        blocks: Mapping[int, int] | None = None,
    ) -> int:
        """The literal for a block's being down, given that for each component.

        `blocks` has any that are known already, by `id`, since one may stand in many places.
        """
        known = dict(blocks or {})

        def failure(own: Structure) -> int:
            if not isinstance(own, Block | NetworkBlock):
                return component(own)
            if id(own) not in known:
                if isinstance(own, Block):
                    members = list(map(failure, own.members))
                    known[id(own)] = self.at_least(len(members) - own.k + 1, members)
                else:
                    components, edges = swept(own.edges)
                    known[id(own)] = self._stored(Gate(0, tuple(map(failure, components)), edges))
            return known[id(own)]

        return failure(structure)

    def below(self, top: int) -> dict[int, Gate]:
        """The gates that a literal depends on, each after its inputs."""
        needed, found = {top >> 1}, []
        for node, gate in reversed(self.gates.items()):
            if node in needed:
                needed.update([literal >> 1 for literal in gate.inputs])
                found.append((node, gate))
        return dict(reversed(found))

    def is_coherent(self, top: int) -> bool:
        """Whether no event is ever negated on the way up, so that none can undo the failure."""
        reached = {top}
        for node, gate in reversed(self.gates.items()):
            for negated in 0, 1:
                if 2 * node + negated in reached:
                    reached.update([literal ^ negated for literal in gate.inputs])
        return not any(own & 1 and 0 < own >> 1 <= self.events for own in reached)

    def _stored(self, gate: Gate) -> int:
        node = self._nodes.setdefault(gate, self.events + 1 + len(self.gates))
        self.gates[node] = gate
        return 2 * node
