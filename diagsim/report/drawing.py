"""A graph as a figure."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from unicodedata import east_asian_width

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from diagsim.common.summary import printable, shortened
from diagsim.report.graph import Box, Graph
from diagsim.report.layers import Layout, Slot, lay_out
from diagsim.report.style import BLUE, GREY, SKY, VERMILION, Figure, styled

_FONT, _LINE, _PAD, _MARGIN, _TITLE, _BAR = 8.5, 11.5, 4.0, 12.0, 24.0, 40.0
_LOOKS = {"plain": ("#EAF3F9", BLUE), "marked": ("#FCEDE3", VERMILION), "end": ("#F2F2F2", GREY)}
_LONGEST_SIDE = 14_000  # In points. A larger figure is saved at fewer dots per inch.


@styled
def draw_graphs(*graphs: Graph, side_by_side: bool = False) -> Figure:
    """Lay the graphs out, and draw them in one figure."""
    layouts = [lay_out(graph, _measure) for graph in graphs]
    widths = [
        max(_width(_tidy(graph.title, 120), bold=True) * 1.2, layout.width) + 2 * _MARGIN
        for graph, layout in zip(graphs, layouts, strict=True)
    ]
    heights = [layout.height + _TITLE + 2 * _MARGIN for layout in layouts]
    width, height = (sum(widths), max(heights)) if side_by_side else (max(widths), sum(heights))
    dpi = min(150, 72 * _LONGEST_SIDE / max(width, height), 72 * (4e7 / width / height) ** 0.5)
    figure = Figure(figsize=(width / 72, height / 72), dpi=dpi, layout="none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    left = top = _MARGIN
    for graph, layout, own_width, own_height in zip(graphs, layouts, widths, heights, strict=True):
        axes.text(left, top + 5, _tidy(graph.title, 120), size=10, weight="bold", va="center")
        for slot in layout.slots:
            slot.x, slot.y = slot.x + left, slot.y + top + _TITLE
            _draw_slot(axes, slot)
        _draw_links(axes, layout, graph.arrows)
        left, top = (left + own_width, top) if side_by_side else (left, top + own_height)
    return figure


def _tidy(text: str, width: int = 48) -> str:
    return shortened(printable(text.replace("\n", " ")), width)


@lru_cache(4096)
def _width(text: str, bold: bool = False) -> float:
    font = FontProperties(size=_FONT, weight="bold" if bold else "normal")
    narrow = "".join(character for character in text if east_asian_width(character) not in "WF")
    measured = text_to_path.get_text_width_height_descent(narrow or " ", font, ismath=False)[0]
    return float(measured * 1.04 + (len(text) - len(narrow)) * _FONT)


def _measure(box: Box) -> tuple[float, float]:
    if not box.lines:
        return 0.0, 0.0
    widths = [
        _width(_tidy(line), bold=at == 0 and box.role != "note")
        for at, line in enumerate(box.lines)
    ]
    widths += [_width(_tidy(label)) + _BAR + _width("  100% ") for label, _ in box.bars]
    pad = _PAD / 2 if box.role == "note" else _PAD
    return max(widths) + 2 * pad, (len(box.lines) + len(box.bars)) * _LINE + pad


def _draw_slot(axes: Axes, slot: Slot) -> None:
    box = Box((slot.label,), "note") if slot.label else slot.box
    if box is None or not box.lines:
        return
    (width, height), is_note = slot.size, box.role == "note"
    left, top = slot.x - width / 2, slot.y - height / 2
    face, edge = ("white", "none") if is_note else _LOOKS[box.role]
    outline = FancyBboxPatch(
        (left, top), width, height, "round,pad=0,rounding_size=3", fc=face, ec=edge
    )
    axes.add_artist(outline).set(linewidth=1.8 if box.role == "marked" else 0.9, zorder=2)
    y = slot.y - (len(box.lines) + len(box.bars) - 1) * _LINE / 2
    for at, line in enumerate(box.lines):
        weight = "bold" if at == 0 and not is_note else "normal"
        axes.text(
            slot.x, y, _tidy(line), size=_FONT, weight=weight, ha="center", va="center_baseline"
        )
        y += _LINE
    right = left + width - _PAD
    for label, share in box.bars:
        start = right - _width(" 100%") - _BAR
        axes.add_artist(Rectangle((start, y - 3.5), _BAR * share, 7, fc=SKY, zorder=2))
        axes.text(left + _PAD, y, _tidy(label), size=_FONT, va="center_baseline")
        axes.text(right, y, f"{share:.0%}", size=_FONT, ha="right", va="center_baseline")
        y += _LINE


def _draw_links(axes: Axes, layout: Layout, arrows: bool) -> None:
    """Level across each column, and curved only in the gaps between columns."""
    paths = []
    for route, is_reversed in layout.routes:
        first, last = route[0], route[-1]
        points, codes = [(first.x + first.size[0] / 2, first.y)], [Path.MOVETO]
        for left, right in pairwise(route):
            start, end = left.x + left.reach, right.x - right.reach - 4
            middle = (start + end) / 2
            points += (start, left.y), (middle, left.y), (middle, right.y), (end, right.y)
            codes += Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4
        points.append((last.x - last.size[0] / 2, last.y))
        paths.append(Path(points, [*codes, Path.LINETO]))
        if arrows:
            (x, y), back = (points[0], 5) if is_reversed else (points[-1], -5)
            axes.add_artist(
                Polygon([(x, y), (x + back, y - 2.4), (x + back, y + 2.4)], fc=GREY, zorder=3)
            )
    lines = PathCollection(paths, facecolors="none", edgecolors=GREY, linewidths=0.8, zorder=1)
    axes.add_collection(lines, autolim=False)
