"""Bounds on the probability of a failure that is too entangled for a whole decision diagram.

Each step keeps two small diagrams: of cases in which its result is surely true, and of cases in
which it is surely false. Whenever one grows too large, its least likely nodes are given up.
"""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.structure.building import Building
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.logic import Logic
from diagsim.structure.modules import simplified, split
from diagsim.structure.ordering import promising_orders
from diagsim.structure.race import steps_of
from diagsim.structure.steps import Rows, Steps, TooEntangled
from diagsim.structure.weak_points import Events, WeakPoints

MOST_WORK = 150_000_000
_MOST_STEPS = 20_000
_EASY_VARIABLES = 30
_FIRST_NODES, _GROWTH = 100, 4
_WORK_OF_A_STEP = 2000  # What Python adds to each, in operations on nodes.


def bounded(logic: Logic, top: int, events: Events) -> tuple[WeakPoints, tuple[float, float]]:
    """The single points of failure and the bounds, or else `TooEntangled`."""
    bounds = _probability_bounds(logic, top, events.means)
    # Bit i says whether a literal is true if only event i occurs, and the last if none does.
    every = (2 << logic.events) - 1
    cases = [0, *(1 << event for event in range(logic.events))]
    for gate in logic.gates.values():
        enough = [every] + [0] * gate.k
        for taken, literal in enumerate(gate.inputs, 1):
            own = cases[literal >> 1] ^ every * (literal & 1)
            for count in range(
                min(taken, gate.k), max(gate.k - len(gate.inputs) + taken - 1, 0), -1
            ):
                enough[count] |= own & enough[count - 1]
        cases.append(enough[gate.k])
    true = cases[top >> 1] ^ every * (top & 1)
    alone = np.flatnonzero([true >> at & 1 > true >> logic.events for at in range(logic.events)])
    return WeakPoints(None, events.likeliest_first(alone), None, [], {}), bounds


def _probability_bounds(logic: Logic, top: int, events: Floats) -> tuple[float, float]:
    top = simplified(logic, top)
    modules = split(logic, top)
    hard = [own.node for own in modules if not own.is_tree and len(own.variables) > _EASY_VARIABLES]
    module = split(logic, top, hard)[-1]
    tries: list[_Pruning] = []
    for order in promising_orders(module):
        steps, result = steps_of(module, order)
        if len(steps) > _MOST_STEPS:
            raise TooEntangled
        if not tries:
            chances = {
                node: DecisionDiagram.of(logic, 2 * node).probability(events[:, None])
                for node in order
            }
        tries.append(_Pruning(steps, result ^ (top & 1), np.array([chances[n] for n in order])))
    found = [own.bounds(_FIRST_NODES, MOST_WORK) for own in tries]
    best = tries[int(np.argmin(np.diff(found)))]
    nodes = _FIRST_NODES
    while best.work < MOST_WORK / _GROWTH and found[-1][1] - found[-1][0] > 1e-9 * found[-1][1]:
        nodes *= _GROWTH
        found.append(best.bounds(nodes, MOST_WORK))
    return max(low for low, _ in found), min(high for _, high in found)


class _Pruning:
    """Steps in one order. Each is true more often when its condition is, as those of gates are."""

    def __init__(self, steps: Rows, result: int, chances: Floats) -> None:
        self.steps, self.result, self.chances = steps, result, chances
        self.variables, self.work = len(chances), 0

    def bounds(self, most_nodes: int, most_work: int) -> tuple[float, float]:
        """They are 0 and 1 if the work so far passes its limit."""
        empty = np.zeros((0, 3), np.int32)
        surely = [(empty, operand) for operand in range(2 * self.variables + 2)]
        for test, high, low in self.steps.tolist():
            for operands in (test, high, low), (test ^ 1, low ^ 1, high ^ 1):
                diagram = self._chosen([surely[own] for own in operands], most_work)
                if diagram is None:
                    return 0.0, 1.0
                surely.append(self._pruned(diagram, most_nodes))
        true, false = (
            DecisionDiagram(self.variables, *surely[own]) for own in (self.result, self.result ^ 1)
        )
        not_false = false.probabilities(self.chances, np.array([false.root ^ 1]))
        return float(true.probability(self.chances)[0]), float(not_false[0, 0])

    def _chosen(self, operands: list[tuple[Rows, int]], most_work: int) -> DecisionDiagram | None:
        """If the first, then the second, else the third."""
        blocks, last, shift, fixed = [], [], 0, 2 * self.variables + 2
        for nodes, root in operands:
            blocks.append(nodes + (nodes >= fixed) * shift)
            last.append(root + (root >= fixed) * shift)
            shift += 2 * len(nodes)
        building = Building(self.variables, np.vstack([*blocks, last]).astype(np.int32))
        is_done = building.advance(max(most_work - self.work, 0) // 4)
        self.work += building.table.work + shift + _WORK_OF_A_STEP
        if not is_done:
            return None
        steps = Steps(self.variables)
        root = building.copy_to(steps, fixed + shift, np.arange(2, fixed, 2))
        return DecisionDiagram(self.variables, steps.array(), root)

    def _pruned(self, diagram: DecisionDiagram, most_nodes: int) -> tuple[Rows, int]:
        """The nodes and the root of a diagram that is true in the likeliest of the same cases."""
        if len(diagram.nodes) <= most_nodes:
            return diagram.nodes, diagram.root
        fixed = 2 * self.variables + 2
        edges = np.flatnonzero(diagram.reached(np.array([diagram.root]))[fixed:]) + fixed
        carried = diagram.carried(self.chances)[edges]
        edges = np.sort(edges[np.argpartition(-carried, most_nodes - 1)[:most_nodes]])
        operands = np.zeros(2 * diagram.rows, np.int32)
        operands[1], operands[edges] = 1, fixed + 2 * np.arange(len(edges))
        nodes = diagram.nodes[(edges - fixed) >> 1]
        nodes[:, 1:] = operands[nodes[:, 1:] ^ (edges & 1)[:, None]]
        return nodes, int(operands[diagram.root])
