"""The nodes of a decision diagram while it is built, each of which is stored once."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Ints, Records
from diagsim.common.compiled import hot_entry_point, inlined
from diagsim.common.records import record
from diagsim.structure.steps import TooEntangled

MOST_NODES = 2**26
_FIRST_NODES, _MOST_REMEMBERED = 2**12, 2**22
BOTTOM = 2**31 - 1  # The level of the constants.

# A variable's level, and the edges to follow if it is false and if it is true. An edge is twice a
# node's number, plus one for that node's opposite. Node 0 is "false".
_NODE = record(level=np.int32, low=np.int32, high=np.int32)
_MEMO = record(first=np.int32, second=np.int32, third=np.int32, result=np.int32)
# The nodes in use, the operations so far, the task in hand, and the depth of its stack.
_PROGRESS = record(nodes=np.int64, work=np.int64, task=np.int64, depth=np.int64)


class Table(NamedTuple):
    """Compiled code stops when this is full, and goes on with a `grown` one."""

    nodes: Records
    slots: Ints  # By hash, with linear probing: 31 bits of a node's hash, and its number.
    memos: Records  # Recent results by hash. A new one overwrites an old one.
    progress: Records

    @classmethod
    def empty(cls, room: int = 0) -> Table:
        table = cls._sized(max(1 << room.bit_length(), _FIRST_NODES), np.zeros(1, _PROGRESS))
        table.nodes[0], table.progress["nodes"] = (BOTTOM, 0, 0), 1
        return table

    @classmethod
    def _sized(cls, size: int, progress: Records) -> Table:
        memos = np.zeros(min(size // 4, _MOST_REMEMBERED), _MEMO)
        return cls(np.empty(size, _NODE), np.zeros(2 * size, np.int64), memos, progress)

    @property
    def work(self) -> int:
        return int(self.progress["work"][0])

    @property
    def used(self) -> Records:
        return self.nodes[: self.progress["nodes"][0]]

    def grown(self) -> Table:
        size = len(self.nodes) * (4 if len(self.nodes) < MOST_NODES // 16 else 2)
        if size > MOST_NODES:
            raise TooEntangled
        larger = self._sized(size, self.progress)
        larger.nodes.view(np.int32)[: 3 * len(self.nodes)] = self.nodes.view(np.int32)
        _move(self, larger)
        return larger


@inlined
def _hash(first: Any, second: Any, third: Any) -> Any:
    bits = first * 0x2545F4914F6CDD1D + second * 0x61C8864680B583EB + third * 0x5851F42D4C957F2D
    return ((bits ^ (bits >> 32)) * 0x2545F4914F6CDD1D >> 33) & 0x7FFFFFFF


@inlined
def memo_for(table: Table, first: Any, second: Any, third: Any) -> Any:
    """Where the result for these operands is kept, if it is."""
    return np.uint64(_hash(first, second, third) * len(table.memos) >> 31)


@inlined
def edge_to(table: Table, level: Any, low: Any, high: Any) -> Any:
    """The edge to the one node with these contents, which is added if it is new."""
    code, progress = _hash(level, low, high), table.progress[0]
    at = code * len(table.slots) >> 31
    while table.slots[np.uint64(at)]:
        slot = table.slots[np.uint64(at)]
        if slot >> 32 == code:
            node = table.nodes[np.uint32(slot)]
            if node.level == level and node.low == low and node.high == high:
                return 2 * (slot & 0xFFFFFFFF)
        at = (at + 1) & (len(table.slots) - 1)
    table.slots[np.uint64(at)] = code << 32 | progress.nodes
    node = table.nodes[np.uint64(progress.nodes)]
    node.level, node.low, node.high = level, low, high
    progress.nodes += 1
    return 2 * progress.nodes - 2


@inlined
def must_stop(table: Table, depth: Any, most_work: Any) -> Any:
    """Whether the work is spent, the stack's calls could fill the table, or memos are too few."""
    progress = table.progress[0]
    is_forgetful = len(table.memos) < _MOST_REMEMBERED and progress.work > 16 * len(table.memos)
    return (
        progress.nodes + depth + 2 > len(table.nodes) or progress.work >= most_work or is_forgetful
    )


@hot_entry_point
def _move(old: Table, new: Table) -> None:
    """Slots and memos are in the order of their hashes, so this goes through memory in order."""
    for slot in old.slots:
        if slot:
            at = (slot >> 32) * len(new.slots) >> 31
            while new.slots[at]:
                at = (at + 1) & (len(new.slots) - 1)
            new.slots[at] = slot
    for memo in old.memos:
        if memo.first:
            new.memos[memo_for(new, memo.first, memo.second, memo.third)] = memo


@hot_entry_point
def mark_below(nodes: Records, is_marked: Bools) -> None:
    """Mark every node that a marked one leads to."""
    for at in range(len(nodes) - 1, 0, -1):
        if is_marked[at]:
            is_marked[nodes[at].low >> 1] = is_marked[nodes[at].high >> 1] = True
