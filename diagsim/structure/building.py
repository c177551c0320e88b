"""Carrying out steps on binary decision diagrams (Brace, Rudell and Bryant, 1990).

A node's low edge is never negated. So an edge is negated just if its function is true when every
variable is false.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from diagsim.common.arrays import Ints, Records
from diagsim.common.compiled import hot_entry_point, inlined
from diagsim.common.records import record
from diagsim.structure.node_table import Table, edge_to, mark_below, memo_for, must_stop
from diagsim.structure.steps import Rows, Steps

_UNKNOWN = -1
# One call of "if f then g else h": its operands, those of the half that it is waiting for, those
# of its high half, its low half's result, its level, and whether to negate its result.
_CALL = record(
    **dict.fromkeys(
        ("f", "g", "h", "next_f", "next_g", "next_h", "high_f", "high_g", "high_h"), np.int32
    ),
    low=np.int32,
    level=np.int32,
    negated=np.int32,
)


class Building:
    """Steps that are being carried out, which can be left and taken up again."""

    def __init__(self, variables: int, steps: Rows) -> None:
        self.steps = steps
        self.table = Table.empty(2 * variables + len(steps))
        self.registers = np.zeros(1 + variables + len(steps), np.int32)
        self._stack = np.zeros(variables + 1, _CALL)
        self.table.progress["task"] = -variables

    @property
    def steps_left(self) -> int:
        return len(self.steps) - int(self.table.progress["task"][0])

    def advance(self, most_work: float) -> bool:
        """Go on until the work so far comes to this much. Returns whether all steps are done."""
        while True:
            _carry_out(self.table, self.steps, self.registers, self._stack, int(most_work))
            if not self.steps_left or self.table.work >= int(most_work):
                return not self.steps_left
            self.table = self.table.grown()

    def edge(self, operand: int) -> int:
        """The edge to an operand's diagram, once its step is done."""
        return int(self.registers[operand >> 1]) ^ (operand & 1)

    def copy_to(self, target: Steps, operand: int, conditions: Ints) -> int:
        """Add a step for each node of an operand's diagram, by level from the bottom up.

        `conditions` has the target's operand for each level. Returns that for the diagram.
        """
        root, nodes = self.edge(operand), self.table.used
        if root < 2:  # A constant gets a step too, so that no two modules are one variable.
            return target.choose(0, root, root)
        is_needed = np.zeros(len(nodes), bool)
        is_needed[root >> 1] = True
        mark_below(nodes, is_needed)
        kept = np.flatnonzero(is_needed)[1:]
        kept = kept[np.argsort(-nodes["level"][kept], kind="stable")]
        operands = np.zeros(len(nodes), np.int32)
        operands[kept] = 2 * (target.registers + np.arange(len(kept)))
        own = nodes[kept]
        then, otherwise = (operands[own[side] >> 1] ^ (own[side] & 1) for side in ("high", "low"))
        target.choose_each(conditions[own["level"]], then, otherwise)
        return int(operands[root >> 1]) ^ (root & 1)


@inlined
def _halves(table: Table, edge: Any, level: Any) -> tuple[Any, Any]:
    """What an edge comes to if the variable at this level is false, and if it is true."""
    node = table.nodes[np.uint64(edge >> 1)]
    if node.level == level:
        return node.low ^ (edge & 1), node.high ^ (edge & 1)
    return edge, edge


@inlined
def _standard(f: Any, g: Any, h: Any) -> tuple[Any, Any, Any, Any]:
    """One form for equal calls, and whether it is their opposite. If g equals h, that is all."""
    if f < 2:
        g = h = g if f else h
    if g >> 1 == f >> 1 and f > 1:
        g = g ^ f ^ 1
    if h >> 1 == f >> 1 and f > 1:
        h = h ^ f
    if g < 2:
        f, g, h = f ^ 1, h, g
    negated = h & 1
    g, h = g ^ negated, h ^ negated
    if h == 0 and g == 1:
        g = h = f
    elif h == 0 and f > g > 0:
        f, g = g, f
    return f, g, h, negated


@hot_entry_point
def _carry_out(table: Table, steps: Rows, registers: Rows, stack: Records, most_work: int) -> None:
    """Work depth first with a stack of its own, since there may be very many levels."""
    progress, nodes = table.progress[0], table.nodes
    first_result, depth = len(registers) - len(steps), progress.depth
    while progress.task < 0:  # The variables come before the steps.
        level = first_result - 1 + progress.task
        registers[level + 1] = edge_to(table, level, 0, 1)
        progress.task += 1
    while progress.task < len(steps) and not must_stop(table, depth, most_work):
        if depth:
            call = stack[np.uint64(depth - 1)]
            f, g, h = np.int64(call.next_f), np.int64(call.next_g), np.int64(call.next_h)
        else:
            f, g, h = steps[progress.task, 0], steps[progress.task, 1], steps[progress.task, 2]
            f, g = registers[f >> 1] ^ (f & 1), registers[g >> 1] ^ (g & 1)
            h = registers[h >> 1] ^ (h & 1)
        f, g, h, negated = _standard(f, g, h)
        result = g
        if g != h:
            memo = table.memos[memo_for(table, f, g, h)]
            level = min(
                nodes[np.uint64(f >> 1)].level,
                nodes[np.uint64(g >> 1)].level,
                nodes[np.uint64(h >> 1)].level,
            )
            if memo.first != f or memo.second != g or memo.third != h:
                call = stack[np.uint64(depth)]
                call.f, call.g, call.h = f, g, h
                call.low, call.level, call.negated = _UNKNOWN, level, negated
                call.next_f, call.high_f = _halves(table, f, level)
                call.next_g, call.high_g = _halves(table, g, level)
                call.next_h, call.high_h = _halves(table, h, level)
                depth += 1
                progress.work += 1
                continue
            result = memo.result
        result ^= negated
        while depth and stack[np.uint64(depth - 1)].low != _UNKNOWN:
            depth -= 1
            call = stack[np.uint64(depth)]
            if call.low != result:
                flip = call.low & 1
                result = edge_to(table, call.level, call.low ^ flip, result ^ flip) ^ flip
            memo = table.memos[memo_for(table, call.f, call.g, call.h)]
            memo.first, memo.second, memo.third, memo.result = call.f, call.g, call.h, result
            result ^= call.negated
        if depth:
            call = stack[np.uint64(depth - 1)]
            call.low = result
            call.next_f, call.next_g, call.next_h = call.high_f, call.high_g, call.high_h
        else:
            registers[first_result + progress.task] = result
            progress.task += 1
    progress.depth = depth
