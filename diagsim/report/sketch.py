"""Fitting a graph's layout to the width of a page.

A layout that is too wide is folded into bands, like lines of text, or else runs down the page.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from diagsim.report.graph import Box, Graph
from diagsim.report.layers import COLUMN_GAP, Layout, Slot, lay_out

WIDTH = 500.0  # In points, as all sizes here.
WIDEST = 590.0  # Text of 8.5 points is still of 7 when this is shrunk to the page.
_FEW_LANES = 3  # More lines than this are hard to follow round a fold.
_LANE_GAP, _MOST_FOR_LANES, _BAND_GAP = 4.0, 36.0, 9.0

Point = tuple[float, float]
Size = tuple[float, float]


@dataclass(frozen=True)
class Line:
    """A line through these points. It curves in each step that is neither level nor upright."""

    points: list[Point]
    has_arrow: bool = False  # At its last point.


@dataclass(frozen=True)
class Sketch:
    """All that is to be drawn of a graph: each box with its centre and size, and the lines."""

    boxes: list[tuple[Box, Point, Size]]
    lines: list[Line]
    width: float
    height: float
    is_upright: bool = False  # Whether it runs down the page.


def sketch(graph: Graph, measure: Callable[[Box], Size]) -> Sketch:
    """Lay a graph out from left to right, in the plainest way that fits a page."""
    layout = lay_out(graph, measure)
    if layout.width <= WIDEST or not graph.fits_page:
        return _in_bands(graph, layout, [])
    folds = _folds(layout)
    if any(len(_lanes(layout.columns[at - 1])) > _FEW_LANES for at in folds):
        turned = _in_bands(graph, lay_out(graph, lambda box: measure(box)[::-1]), [])
        if turned.height <= WIDEST:
            return _upright(turned)
    return _in_bands(graph, layout, folds)


def _upright(turned: Sketch) -> Sketch:
    return Sketch(
        [(box, (y, x), (height, width)) for box, (x, y), (width, height) in turned.boxes],
        [replace(line, points=[(y, x) for x, y in line.points]) for line in turned.lines],
        turned.height,
        turned.width,
        is_upright=True,
    )


def _lanes(column: list[Slot]) -> list[Slot]:
    """The slots from which lines go on, from the top down. Each takes one lane round a fold."""
    return [slot for slot in column if slot.after]


def _lane_gap(count: int) -> float:
    return min(_LANE_GAP, _MOST_FOR_LANES / max(count, 1))


def _margin(column: list[Slot]) -> float:
    """The room that the lanes from a column take to turn."""
    count = len(_lanes(column))
    return count * _lane_gap(count)


def _folds(layout: Layout) -> list[int]:
    """The columns that start a new band, chosen for few bands and few lines between them."""
    columns = layout.columns
    best: dict[int, tuple[float, list[int]]] = {0: (0, [])}
    # An arrow's label stays in the band of the box that it leads to.
    ends = [at + 1 for at in range(0, len(columns), layout.step)]
    for end in ends:
        last = columns[end - 1]
        choices: list[tuple[float, list[int]]] = []
        for start in reversed(best):
            first = columns[start]
            width = last[0].x + last[0].reach - first[0].x + first[0].reach + _margin(last)
            width += _margin(columns[start - 1]) + COLUMN_GAP if start else 0
            if width > WIDTH and choices:
                break
            cost, folds = best[start]
            choices.append((cost + 2 + len(_lanes(last)), [*folds, end]))
        best[end] = min(choices, key=lambda choice: choice[0])
    return best[ends[-1]][1][:-1]


def _in_bands(graph: Graph, layout: Layout, folds: list[int]) -> Sketch:
    """Put each band of columns under the last, and lead the lines back between them."""
    columns = layout.columns
    centres: dict[Slot, Point] = {}
    returns: dict[Slot, list[Point]] = {}  # From a lane's slot to the left edge of the next band.
    lanes: list[Slot] = []
    top = width = right = 0.0
    indent = max((_margin(columns[at - 1]) for at in folds), default=0)
    for start, end in pairwise([0, *folds, len(columns)]):
        slots = [slot for column in columns[start:end] for slot in column]
        spans = [(slot.y, slot.size[1] / 2) for slot in slots] + [(slot.y, 0) for slot in lanes]
        gap = _lane_gap(len(lanes))
        back, top = top + _BAND_GAP, top + (2 * _BAND_GAP + gap * len(lanes)) * bool(start)
        across = indent + COLUMN_GAP * bool(folds) - slots[0].x + slots[0].reach
        down = top - min(y - half for y, half in spans)
        for at, lane in enumerate(lanes):  # They nest, so that none crosses another.
            outer = gap * (len(lanes) - at)
            turn, level, again = right + outer, back + outer, indent - gap * (at + 1)
            returns[lane] = [(turn, centres[lane][1]), (turn, level), (again, level)]
            returns[lane] += (again, lane.y + down), (indent, lane.y + down)
        centres |= {slot: (slot.x + across, slot.y + down) for slot in slots}
        lanes, right = _lanes(columns[end - 1]), slots[-1].x + slots[-1].reach + across
        top = max(y + half for y, half in spans) + down
        width = max(width, right + _margin(columns[end - 1]))
    boxes = [(slot.box, centre, slot.size) for slot, centre in centres.items() if slot.box]
    lines = []
    for route, is_reversed in layout.routes:
        points = list(_points(route, centres, returns))
        lines.append(Line(points[::-1] if is_reversed else points, graph.arrows))
    return Sketch(boxes, lines, width, top)


def _points(
    route: list[Slot], centres: dict[Slot, Point], returns: dict[Slot, list[Point]]
) -> Iterator[Point]:
    """A line is level across each column, and changes height only in the gaps between them."""
    x, y = centres[route[0]]
    yield x + route[0].size[0] / 2, y
    for left, right in pairwise(route):
        (x, y), (next_x, next_y) = centres[left], centres[right]
        if left in returns:
            yield from returns[left]
        elif not math.isclose(y, next_y, abs_tol=1e-6):
            yield x + left.reach + 1e-3, y
        else:
            continue
        yield next_x - right.reach - 5, next_y
    x, y = centres[route[-1]]
    yield x - route[-1].size[0] / 2, y
