"""A network's failure by the frontier method, which sweeps over its components one at a time.

All that matters of the components behind the frontier is which of those ahead they join up. So a
state is a few sets of components ahead, as bits: those that working paths join to `IN`, those that
they join to `OUT`, and those that each other island of working components touches.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from diagsim.common.arrays import Ints
from diagsim.scenario.model import IN, OUT
from diagsim.scenario.structure import neighbours_of, steps_from_in
from diagsim.structure.steps import Steps, TooEntangled

Edges: TypeAlias = tuple[tuple[int, int], ...]
_Neighbours: TypeAlias = Mapping[int, Sequence[int]]

MOST_STATES = 10_000_000
_JOINED, _CUT = 0, 1  # What a state can end in. The next component's states are numbered after.


def swept(edges: Edges) -> tuple[list[int], Edges]:
    """The components that `IN` can reach, in a good order, and the edges by places in it."""
    nearest_first = [end for end in steps_from_in(edges) if end >= 0]
    neighbours = neighbours_of({(min(edge), max(edge)) for edge in edges if edge[0] != edge[1]})
    orders = nearest_first, list(_narrowest_first(nearest_first, neighbours))
    order = min(orders, key=lambda own: sum(2**width for width in _widths(own, neighbours)))
    place = {component: at for at, component in enumerate(order)} | {IN: IN, OUT: OUT}
    return order, tuple((place[a], place[b]) for a, b in edges if a in place and b in place)


def _widths(order: list[int], neighbours: _Neighbours) -> Iterator[int]:
    """After each component, how many of those ahead are next to one behind."""
    touched = {IN, OUT}
    for passed, component in enumerate(order, 3):
        touched.update(neighbours[component], [component])
        yield min(len(touched) - passed, 200)


def _narrowest_first(components: list[int], neighbours: _Neighbours) -> Iterator[int]:
    """Always go on with the component that widens the frontier least."""
    rank = {component: at for at, component in enumerate(components)}
    growth = {own: 1 + sum(other >= 0 for other in neighbours[own]) for own in components}
    waiting = sorted((growth[own], rank[own], own) for own in components)
    touched = {IN, OUT}
    while waiting:
        component = heapq.heappop(waiting)[2]
        if growth.pop(component, None) is None:
            continue
        yield component
        for new in {component, *neighbours[component]} - touched:
            touched.add(new)
            for other in filter(growth.__contains__, (new, *neighbours[new])):
                growth[other] -= 1
                heapq.heappush(waiting, (growth[other], rank[other], other))


def cut_by(steps: Steps, edges: Edges, down: Sequence[int]) -> int:
    """Add the steps for "no path works", given the operand for each component's being down."""
    operands = np.array([_JOINED, _CUT])
    for operand, (if_down, if_up) in reversed(list(zip(down, _moves(edges), strict=False))):
        chosen = steps.choose_each(operand, operands[if_down], operands[if_up])
        operands = np.append([_JOINED, _CUT], chosen)
    return int(operands[-1])


def _moves(edges: Edges) -> Iterator[Ints]:
    """For each component in turn: what each state becomes if it is down, and if it is up."""
    neighbours = neighbours_of(edges)
    bits = _bits(neighbours)
    word: Any = np.int64 if max(bits.values()) < 2**62 else object

    def ahead(end: int) -> int:
        return sum({bits[other] for other in neighbours[end] if other > max(end, -1)})

    states, total = np.array([[ahead(IN), ahead(OUT)]], word), 0
    for component in range(len(bits)):
        if (total := total + len(states)) > MOST_STATES or states.size > MOST_STATES:
            raise TooEntangled
        touches = (states & bits[component]) != 0
        if_down = np.hstack([states & ~bits[component], np.zeros_like(states[:, :1])])
        island = np.bitwise_or.reduce(if_down[:, :-1] * touches, axis=1) | ahead(component)
        if_up = if_down.copy()
        if_up[:, :-1] *= ~touches
        if_up[np.arange(len(states)), np.select(touches.T[:2], [0, 1], -1)] = island
        both = np.vstack([if_down, if_up])
        is_joined = np.append(np.zeros(len(states), bool), touches[:, 0] & touches[:, 1])
        is_open = (both[:, 0] != 0) & (both[:, 1] != 0) & ~is_joined
        moves = np.where(is_joined, _JOINED, _CUT)
        states, numbers = _distinct(both[is_open])
        moves[is_open] = numbers + 2
        yield moves.reshape(2, -1)


def _bits(neighbours: _Neighbours) -> dict[int, int]:
    """A bit for each component, which another can have once the sweep has passed it."""
    bits: dict[int, int] = {}
    taken = 0
    for end in sorted(neighbours):
        for other in (end, *neighbours[end]):
            if other >= 0 and other not in bits:
                bits[other] = ~taken & (taken + 1)
                taken |= bits[other]
        taken &= ~bits.get(end, 0)
    return bits


def _distinct(states: Any) -> tuple[Any, Ints]:
    """The different states, without the islands that can join nothing new, and each one's place."""
    islands = states[:, 2:]
    islands *= (islands & (islands - 1)) != 0
    for end in states[:, :1], states[:, 1:2]:
        islands *= (islands & ~end) != 0
    islands.sort(axis=1)
    islands[:, :-1] *= islands[:, :-1] != islands[:, 1:]
    islands.sort(axis=1)
    states = states[:, (states != 0).any(axis=0) | (np.arange(states.shape[1]) < 2)]
    order = np.lexsort(states.T)
    is_new = np.ones(len(states), bool)
    is_new[1:] = (states[order[1:]] != states[order[:-1]]).any(axis=1)
    numbers = np.empty(len(states), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return states[order[is_new]], numbers
