"""Building one module's diagram in several orders at once, and keeping the first to finish."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from diagsim.structure.building import Building
from diagsim.structure.modules import Module
from diagsim.structure.steps import Rows, Steps, TooEntangled
from diagsim.structure.sweep import cut_by

MOST_WORK = 30_000_000  # In operations on nodes, for the order that is ahead.
_FIRST_WORK, _GROWTH = 60_000, 1.5
_LAG = 4  # The others get this many times less work than the order that is ahead.
_TWO_LEFT = 4_000_000  # From this much work, the last order is dropped, to spare memory.


class Entrant(NamedTuple):
    """A module's diagram in one order, as far as it has come."""

    order: list[int]
    building: Building
    result: int  # The operand of the module's own gate.


def steps_of(module: Module, order: list[int]) -> tuple[Rows, int]:
    """The steps for a module's gates with its variables in this order, and its own operand."""
    steps = Steps(len(order))
    level = {node: at for at, node in enumerate(order)}
    operands = {node: 2 * at + 2 for node, at in level.items()}
    for node, gate in module.gates.items():
        # From the bottom up, each input adds to what is there and need not go through it.
        lowest_first = sorted(gate.inputs, key=lambda literal: -level[literal >> 1])
        level[node] = level[lowest_first[-1] >> 1]
        inputs = gate.inputs if gate.edges else lowest_first
        own = [operands[literal >> 1] ^ (literal & 1) for literal in inputs]
        operands[node] = (
            cut_by(steps, gate.edges, own) if gate.edges else steps.at_least(gate.k, own)
        )
    return steps.array(), operands[module.node]


def first_to_finish(module: Module, orders: Iterable[list[int]], most_work: float) -> Entrant:
    """Share out the work in rounds, with the most for the order that has the fewest steps left."""
    entrants = []
    for order in orders:
        steps, result = steps_of(module, order)
        entrants.append(entrant := Entrant(order, Building(len(order), steps), result))
        if entrant.building.advance(_FIRST_WORK + 2 * len(steps)):
            return entrant
    work = float(_FIRST_WORK)
    while work < most_work:
        work = min(work * _GROWTH, most_work)
        entrants.sort(key=lambda own: own.building.steps_left)
        if work > _TWO_LEFT:
            del entrants[2:]
        for place, entrant in enumerate(entrants):
            if entrant.building.advance(work / _LAG if place else work):
                return entrant
    raise TooEntangled
