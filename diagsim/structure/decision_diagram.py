"""A failure as a binary decision diagram, which handles shared events and networks alike."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.compiled import hot_entry_point
from diagsim.scenario.model import Structure
from diagsim.structure import race
from diagsim.structure.logic import Logic
from diagsim.structure.modules import Module, simplified, split
from diagsim.structure.ordering import promising_orders
from diagsim.structure.steps import Rows, Steps

_VALUES_AT_ONCE, _MOST_VALUES = 2**21, 2**25
_COLUMNS_AT_ONCE = 8  # Fewer would leave most of each cache line unused.


@dataclass(frozen=True)
class DecisionDiagram:
    """Row 0 is "false", a row for each event follows, and then one for each node.

    An edge is twice a row, plus one if it is negated. A node is three edges to earlier rows: its
    condition, and those to follow if that holds and if not. A condition is an event or the top of
    an independent module, and the nodes that test it are next to one another.
    """

    events: int
    nodes: Rows
    root: int
    first_top_row: int = 0  # Where the nodes of the outermost module start.
    is_coherent: bool = False  # Whether it is known that no event can undo the failure.

    @classmethod
    def of(
        cls,
        logic: Logic,
        top: int,
        exposed: Collection[int] = (),
        top_orders: Callable[[Module], Iterable[list[int]]] = promising_orders,
        most_work: float | None = None,
    ) -> DecisionDiagram:
        """Compile a literal, or raise `TooEntangled`.

        The `exposed` events are kept in the outermost module, which is tried in `top_orders`.
        """
        exposed = [logic.event(event) >> 1 for event in exposed]
        top, steps = simplified(logic, top, exposed), Steps(logic.events)
        if top >> 1 not in logic.gates:
            root = steps.choose(top, 1, 0)
            return cls(logic.events, steps.array(), root, root >> 1)
        modules = split(logic, top, exposed)
        edges: dict[int, int] = {}
        for module in modules:
            first_row = steps.registers
            orders = (top_orders if module is modules[-1] else promising_orders)(module)
            edges[module.node] = _add(steps, module, orders, edges, most_work or race.MOST_WORK)
        return cls(
            logic.events,
            steps.array(),
            edges[top >> 1] ^ (top & 1),
            first_row,
            logic.is_coherent(top),
        )

    @classmethod
    def of_structure(cls, structure: Structure, components: int) -> DecisionDiagram:
        """The diagram of a block's being down, where event i is that component i is down."""
        logic = Logic(components)
        return cls.of(logic, logic.failure_of(structure))

    @property
    def rows(self) -> int:
        return self.events + 1 + len(self.nodes)

    @cached_property
    def levels(self) -> Ints:
        """Each node's level, which falls by one from each condition to the next."""
        is_last = np.diff(self.nodes[:, 0] >> 1, append=-1) != 0
        return np.asarray(np.cumsum(is_last[::-1])[::-1] - 1)

    def probabilities(self, events: Floats, edges: Ints) -> Floats:
        """Each edge's probability, in each column of the events' probabilities."""
        return np.hstack([values[edges] for _, values in self._values(events)])

    def probability(self, events: Floats) -> Floats:
        """The probability of the failure, in each column."""
        return self.probabilities(events, np.array([self.root])).ravel()

    def slopes(self, events: Floats, edges: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """`probabilities`, and the derivative of their weighted sum by each event's probability."""
        found, slopes = np.empty(weights.shape), np.empty(events.shape)
        for columns, values in self._values(events):
            pulls = np.zeros((self.rows, values.shape[1]))
            pulls[edges >> 1] = weights[:, columns] * np.where(edges & 1, -1, 1)[:, None]
            _pull_back(self.nodes, values, pulls)
            found[:, columns], slopes[:, columns] = values[edges], pulls[1 : self.events + 1]
        return found, slopes

    def birnbaum(self, events: Floats) -> tuple[Floats, Floats]:
        """`probability`, and how much higher it is with each event than without it."""
        found, slopes = self.slopes(events, np.array([self.root]), np.ones((1, events.shape[1])))
        return found[0], slopes

    def carried(self, events: Floats) -> Floats:
        """For one column: about how much of the failure's probability goes by each edge."""
        _, values = next(self._values(events))
        pulls = np.zeros((self.rows, 1))
        pulls[self.root >> 1] = 1
        _pull_back(self.nodes, values, pulls)
        return np.asarray(np.repeat(abs(pulls), 2) * values[:, 0])

    @cached_property
    def is_true_with_no_event(self) -> Bools:
        """By edge."""
        _, values = next(self._values(np.zeros((self.events, 1))))
        return np.asarray(values[:, 0] > 0)

    def reached(self, edges: Ints) -> Bools:
        """The edges that paths from these lead to, each negated as its path has it."""
        is_reached = np.zeros(2 * self.rows, bool)
        is_reached[edges] = True
        _reach(self.nodes, is_reached)
        return is_reached

    def _values(self, events: Floats) -> Iterator[tuple[slice, Floats]]:
        """Every edge's probability, for a few columns at a time.

        An edge and its opposite each have their own, so that neither loses digits near 1.
        """
        width = max(_VALUES_AT_ONCE // self.rows, min(_COLUMNS_AT_ONCE, _MOST_VALUES // self.rows))
        values, width = np.empty((0, 0)), max(width, 1)
        for first in range(0, events.shape[1], width):
            own = events[:, first : first + width]
            if own.shape[1] != values.shape[1]:
                values = np.empty((2 * self.rows, own.shape[1]))
            values[0], values[1] = 0, 1
            values[2 : 2 * self.events + 2 : 2], values[3 : 2 * self.events + 2 : 2] = own, 1 - own
            _evaluate(self.nodes, values)
            yield slice(first, first + width), values


def _add(
    steps: Steps, module: Module, orders: Iterable[list[int]], edges: dict[int, int], work: float
) -> int:
    """Add a module's nodes, given the edge to each module in it. Returns its own."""
    gate = module.gates[module.node]
    if len(module.gates) == 1 and module.is_tree and not gate.edges:
        # One gate's steps are a diagram as they stand. So most block diagrams need no building.
        literals = {literal >> 1: literal for literal in gate.inputs}
        order = literals if len(literals) < 3 else next(iter(orders))
        inputs = [edges.get(node, 2 * node) ^ (literals[node] & 1) for node in order]
        return steps.at_least(gate.k, inputs[::-1])
    order, building, result = race.first_to_finish(module, orders, work)
    return building.copy_to(steps, result, np.array([edges.get(node, 2 * node) for node in order]))


@hot_entry_point
def _evaluate(nodes: Rows, values: Floats) -> None:
    one, first = np.uint32(1), len(values) - 2 * len(nodes)
    for at in range(len(nodes)):
        test, high, low = np.uint32(nodes[at, 0]), np.uint32(nodes[at, 1]), np.uint32(nodes[at, 2])
        own = np.uint32(first + 2 * at)
        for column in range(values.shape[1]):
            yes, no = values[test, column], values[test ^ one, column]
            true = yes * values[high, column] + no * values[low, column]
            false = yes * values[high ^ one, column] + no * values[low ^ one, column]
            values[own, column], values[own ^ one, column] = true, false


@hot_entry_point
def _pull_back(nodes: Rows, values: Floats, pulls: Floats) -> None:
    """Carry derivatives from each node to the three rows that it uses."""
    one, first = np.uint32(1), len(pulls) - len(nodes)
    for at in range(len(nodes) - 1, -1, -1):
        test, high, low = np.uint32(nodes[at, 0]), np.uint32(nodes[at, 1]), np.uint32(nodes[at, 2])
        signs = 1.0 - 2 * (test & one), 1.0 - 2 * (high & one), 1.0 - 2 * (low & one)
        for column in range(values.shape[1]):
            pull = pulls[np.uint32(first + at), column]
            if values[high, column] + values[low, column] < 1:
                gain = values[high, column] - values[low, column]
            else:  # The smaller numbers have the more exact difference.
                gain = values[low ^ one, column] - values[high ^ one, column]
            pulls[test >> one, column] += signs[0] * pull * gain
            pulls[high >> one, column] += signs[1] * pull * values[test, column]
            pulls[low >> one, column] += signs[2] * pull * values[test ^ one, column]


@hot_entry_point
def _reach(nodes: Rows, is_reached: Bools) -> None:
    first = len(is_reached) - 2 * len(nodes)
    for edge in range(len(is_reached) - 1, first - 1, -1):
        if is_reached[edge]:
            at, negated = (edge - first) >> 1, edge & 1
            is_reached[nodes[at, 1] ^ negated] = is_reached[nodes[at, 2] ^ negated] = True
