"""Placing a graph's boxes in columns from left to right (Sugiyama's method).

A link's label, and each column that it passes, gets a slot of its own. So no text can lie over
other text, and no line runs through a box.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

import numpy as np
from scipy.optimize import isotonic_regression

from diagsim.report.graph import Box, Graph

ROW_GAP, COLUMN_GAP = 7.0, 18.0  # In points, as all sizes here.


@dataclass(eq=False)
class Slot:
    """The room that a box, or an arrow that passes through a layer, takes in the layout."""

    column: int
    size: tuple[float, float] = (0.0, 0.0)
    box: Box | None = None
    x: float = 0.0
    y: float = 0.0
    reach: float = 0.0  # Half the width of its column.
    before: list[Slot] = field(default_factory=list)
    after: list[Slot] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    """Where every box and arrow of a graph goes."""

    columns: list[list[Slot]]  # Each from the top down.
    step: int  # From one column of boxes to the next: 2 if a column of labels lies between.
    routes: list[tuple[list[Slot], bool]]  # Left to right, and whether the link runs the other way.
    width: float


def lay_out(graph: Graph, measure: Callable[[Box], tuple[float, float]]) -> Layout:
    """Place a graph's boxes in layers, so that few arrows cross."""
    step = 2 if any(label for _, _, label in graph.links) else 1
    ranks = _ranks(graph)
    slots = [
        Slot(rank * step, measure(box), box) for rank, box in zip(ranks, graph.boxes, strict=True)
    ]
    routes = []
    for start, end, label in graph.links:
        first, last = sorted((slots[start], slots[end]), key=lambda slot: slot.column)
        between = [Slot(column) for column in range(first.column + 1, last.column)]
        if label:
            between[-1].box = note = Box((label,), "note")
            between[-1].size = measure(note)
        route = [first, *between, last]
        for left, right in pairwise(route):
            left.after.append(right)
            right.before.append(left)
        slots += between
        routes.append((route, first is not slots[start]))
    columns: list[list[Slot]] = [[] for _ in range(max(slot.column for slot in slots) + 1)]
    for slot in slots:
        columns[slot.column].append(slot)
    _arrange(columns)
    x = 0.0
    for column in columns:
        reach = max((slot.size[0] for slot in column), default=0) / 2
        for slot in column:
            slot.x, slot.reach = x + reach, reach
        x += 2 * reach + COLUMN_GAP
    return Layout(columns, step, routes, x - COLUMN_GAP)


def _ranks(graph: Graph) -> list[int]:
    """Longest paths from the left, with sources then drawn up to what they feed. Loops are cut."""
    following: list[list[int]] = [[] for _ in graph.boxes]
    for start, end, _ in graph.links:
        following[start].append(end)
    finished: dict[int, int] = {}
    entered: set[int] = set()
    pending = [(at, False) for at in reversed(range(len(graph.boxes)))]
    while pending:
        at, is_done = pending.pop()
        if is_done:
            finished[at] = len(finished)
        elif at not in entered:
            entered.add(at)
            pending += [(at, True), *((end, False) for end in reversed(following[at]))]
    forward = sorted(
        ((a, b) if finished[a] > finished[b] else (b, a) for a, b, _ in graph.links),
        key=lambda link: -finished[link[0]],
    )
    ranks = [0] * len(graph.boxes)
    for start, end in forward:
        ranks[end] = max(ranks[end], ranks[start] + 1)
    for source in {start for start, _ in forward} - {end for _, end in forward}:
        ranks[source] = min(ranks[end] for start, end in forward if start == source) - 1
    return ranks


def _arrange(columns: list[list[Slot]]) -> None:
    """Sweep to and fro, drawing each slot to its neighbours: first in order, then in height."""
    for column in columns:
        _stack(column, [0.0] * len(column))
    for sweep in range(16):
        for column in columns[:: -1 if sweep % 2 else 1]:
            wanted = {}
            for slot in column:
                near = (
                    (slot.after if sweep % 2 else slot.before)
                    if sweep < 9
                    else slot.after or slot.before
                )
                near = slot.before + slot.after if 9 <= sweep < 15 else near
                wanted[slot] = fmean(other.y for other in near) if near else slot.y
            if sweep < 9:
                column.sort(key=wanted.__getitem__)
            _stack(column, [wanted[slot] for slot in column])


def _stack(column: list[Slot], wanted: list[float]) -> None:
    """The heights nearest to those wanted that keep the order and the gaps."""
    if column:
        heights = np.array([slot.size[1] + ROW_GAP for slot in column])
        packed = np.cumsum(heights) - heights / 2
        for slot, y in zip(
            column, isotonic_regression(np.array(wanted) - packed).x + packed, strict=True
        ):
            slot.y = float(y)
