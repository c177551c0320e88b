"""Minimal cut sets, held as a zero-suppressed diagram and never all listed (Rauzy, 1993).

A cut set is a set of events that causes the failure when no other event occurs. A node stands for
the sets of its low edge, and for those of its high edge with its own variable added.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Records
from diagsim.common.compiled import hot_entry_point
from diagsim.common.records import record
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.node_table import Table, edge_to, mark_below, memo_for, must_stop
from diagsim.structure.steps import Rows, TooEntangled

MOST_WORK = 60_000_000
_NO_SETS, _EMPTY_SET = 0, 1
_LEAST_PROBABILITY = 1e-300  # So that an impossible event still has a logarithm.
# One call of "the sets of f that hold no set of g": its operands, those of the call that it is
# waiting for, the halves of g, how many of its three calls are done, and the first one's result.
_CALL = record(
    **dict.fromkeys(("f", "g", "next_f", "next_g", "low_g", "high_g", "done", "low"), np.int32)
)
_Chain = tuple[int, Any] | None  # A list that shares its tail with others.


@dataclass(frozen=True)
class CutSets:
    """Families of sets by number: none, the empty set, each event alone, and then the nodes.

    A node is three earlier families. Each set of the first joins each of the second, and the third
    adds its own.
    """

    events: int
    nodes: list[list[int]]
    root: int

    @classmethod
    def of(cls, diagram: DecisionDiagram) -> CutSets:
        """Raises `TooEntangled` if they take too much work."""
        test, high, low = diagram.nodes.T
        # A variable must be false while no event occurs, so some stand for a module's opposite.
        is_opposite = diagram.is_true_with_no_event[test]
        variables = test ^ is_opposite
        halves = np.where(is_opposite, [low, high], [high, low])
        edges = np.flatnonzero(diagram.reached(np.append(variables, diagram.root)))
        edges = edges[edges >> 1 > diagram.events]
        at = (edges >> 1) - diagram.events - 1
        tasks = np.column_stack([edges, diagram.levels[at], *(halves[:, at] ^ (edges & 1))])
        nodes, families = _families(tasks.astype(np.int32), diagram)
        by_level = np.zeros(diagram.levels[0] + 1, np.int64)
        by_level[diagram.levels] = variables
        is_needed = np.zeros(len(nodes), bool)
        is_needed[families[np.append(by_level, diagram.root)] >> 1] = True
        mark_below(nodes, is_needed)
        kept = np.flatnonzero(is_needed[1:]) + 1
        numbers = np.arange(2 * len(nodes))
        numbers[2 * kept] = diagram.events + 2 + np.arange(len(kept))
        is_event = (by_level > 1) & (by_level >> 1 <= diagram.events)
        own = np.where(is_event, (by_level >> 1) + 1, numbers[families[by_level]])
        columns = own[nodes["level"][kept]], *(numbers[nodes[s][kept]] for s in ("high", "low"))
        root = int(numbers[families[diagram.root]])
        return cls(diagram.events, np.column_stack(columns).tolist(), root)

    def count(self) -> int:
        counts = [0] + [1] * (self.events + 1)
        for variable, high, low in self.nodes:
            counts.append(counts[variable] * counts[high] + counts[low])
        return counts[self.root]

    def likeliest(self, probabilities: Floats, wanted: int) -> Iterator[list[int]]:
        """So many sets, by the falling product of their events' probabilities.

        Each set takes the best way through the nodes, and queues the turns that it did not take.
        """
        costs = [np.inf, 0.0, *(-np.log(np.maximum(probabilities, _LEAST_PROBABILITY))).tolist()]
        for variable, high, low in self.nodes:
            costs.append(min(costs[variable] + costs[high], costs[low]))
        arrival = itertools.count(step=-1)
        queue: list[tuple[float, int, _Chain, _Chain]] = [
            (costs[self.root], 1, (self.root, None), None)
        ]
        while wanted and queue and queue[0][0] < np.inf:
            cost, _, pending, chosen = heapq.heappop(queue)
            while pending:
                family, pending = pending
                if family >= self.events + 2:
                    variable, high, low = self.nodes[family - self.events - 2]
                    extra = costs[low] - (costs[variable] + costs[high])
                    ways = (variable, (high, pending)), (low, pending)
                    pending, other = ways if extra >= 0 else ways[::-1]
                    if abs(extra) < np.inf:
                        heapq.heappush(queue, (cost + abs(extra), next(arrival), other, chosen))
                elif family != _EMPTY_SET:
                    chosen = family - 2, chosen
            yield sorted(_items(chosen))
            wanted -= 1
            if len(queue) > 4 * wanted:
                queue = heapq.nsmallest(wanted, queue)


def _items(chain: _Chain) -> Iterator[int]:
    while chain:
        item, chain = chain
        yield item


def _families(tasks: Rows, diagram: DecisionDiagram) -> tuple[Records, Rows]:
    """The nodes, and the family of minimal sets for each edge of the decision diagram."""
    families = np.zeros(2 * diagram.rows, np.int32)
    families[1] = _EMPTY_SET
    table, stack = Table.empty(len(tasks)), np.zeros(2 * diagram.levels[0] + 4, _CALL)
    while True:
        _minimise(table, tasks, families, stack, diagram.is_coherent, MOST_WORK)
        if table.progress["task"][0] == len(tasks):
            return table.used, families
        if table.work >= MOST_WORK:
            raise TooEntangled
        table = table.grown()


@hot_entry_point
def _minimise(
    table: Table, tasks: Rows, families: Rows, stack: Records, is_coherent: bool, most_work: int
) -> None:
    """An edge has its low half's sets, and those of its high half that hold none of these.

    In a coherent diagram one can only hold another by being equal to it, which is quicker to find.
    """
    progress, nodes = table.progress[0], table.nodes
    depth = progress.depth
    while progress.task < len(tasks) and not must_stop(table, depth, most_work):
        if depth:
            f, g = stack[depth - 1].next_f, stack[depth - 1].next_g
        else:
            f, g = families[tasks[progress.task, 2]], families[tasks[progress.task, 3]]
        node = nodes[f >> 1]
        while f > _EMPTY_SET and nodes[g >> 1].level < node.level:
            g = nodes[g >> 1].low
        result = np.int64(_NO_SETS if f == g else f * (g != _EMPTY_SET))
        if result > _EMPTY_SET and g != _NO_SETS:
            memo = table.memos[memo_for(table, f, g, 0)]
            if memo.first != f or memo.second != g:
                call, other = stack[depth], nodes[g >> 1]
                call.f, call.g, call.done = f, g, 0
                call.low_g = other.low if other.level == node.level else g
                call.high_g = other.high if other.level == node.level else _NO_SETS
                call.next_f, call.next_g = node.low, call.low_g
                depth += 1
                progress.work += 1
                continue
            result = memo.result
        while depth and stack[depth - 1].done == 2:
            depth -= 1
            call = stack[depth]
            level, low = nodes[call.f >> 1].level, call.low
            result = edge_to(table, level, low, result) if result else low
            memo = table.memos[memo_for(table, call.f, call.g, 0)]
            memo.first, memo.second, memo.result = call.f, call.g, result
        if depth:
            call = stack[depth - 1]
            if call.done:
                call.next_f, call.next_g = result, _NO_SETS if is_coherent else call.low_g
            else:
                call.low, call.next_f, call.next_g = result, nodes[call.f >> 1].high, call.high_g
            call.done += 1
        else:
            level, low = tasks[progress.task, 1], families[tasks[progress.task, 3]]
            families[tasks[progress.task, 0]] = (
                edge_to(table, level, low, result) if result else low
            )
            progress.task += 1
    progress.depth = depth
