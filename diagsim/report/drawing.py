"""Graphs as a figure."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from diagsim.report.graph import Box, Graph
from diagsim.report.names import distinct, span, wrapped
from diagsim.report.sketch import WIDTH, Line, Point, Size, sketch
from diagsim.report.style import BLUE, GREY, SKY, VERMILION, Figure, styled

_FONT, _LINE, _PAD, _MARGIN, _BAR = 8.5, 11.5, 4.0, 9.0, 30.0  # In points.
_TITLE_FONT, _TITLE_LINE = 10.0, 14.0
_BOX_SPAN, _TITLE_SPAN = 28, 74  # In narrow characters.
_LOOKS = {"plain": ("#EAF3F9", BLUE), "marked": ("#FCEDE3", VERMILION), "end": ("#F2F2F2", GREY)}
_LONGEST_SIDE = 14_000  # In points. A larger figure is saved at fewer dots per inch.


class _Row(NamedTuple):
    """One line of text in a box, perhaps with a bar beside it."""

    text: str
    is_bold: bool = False
    share: float | None = None


@styled
def draw_graphs(*graphs: Graph) -> Figure:
    """Draw the graphs in one figure: side by side while they fit a page, and then below."""
    placed = []
    left = top = width = height = 0.0
    for graph in graphs:
        rows_of, title = _row_maker(graph), wrapped(graph.title, _TITLE_SPAN)
        drawn = sketch(graph, partial(_measure, rows_of))
        own = max(drawn.width, *(_width(line, True) * _TITLE_FONT / _FONT for line in title))
        if left and left + own > WIDTH:
            left, top = 0.0, height + _MARGIN
        below = top + len(title) * _TITLE_LINE + _MARGIN
        placed.append((drawn, rows_of, title, top + _MARGIN, (left + _MARGIN, below + _MARGIN)))
        width = max(width, left + own + 2 * _MARGIN)
        left, height = left + own + 3 * _MARGIN, max(height, below + drawn.height + 2 * _MARGIN)
    dpi = min(150, 72 * _LONGEST_SIDE / max(width, height), 72 * (4e7 / width / height) ** 0.5)
    figure = Figure(figsize=(width / 72, height / 72), dpi=dpi, layout="none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for drawn, rows_of, title, top, origin in placed:
        axes.text(origin[0], top, "\n".join(title), size=_TITLE_FONT, weight="bold", va="top")
        for box, (x, y), size in drawn.boxes:
            _draw_box(axes, box, rows_of(box), (origin[0] + x, origin[1] + y), size)
        _draw_lines(axes, drawn.lines, origin, drawn.is_upright)
    return figure


def _row_maker(graph: Graph) -> Callable[[Box], list[_Row]]:
    """How each box's text is broken into rows. Texts that differ never come to read the same."""
    texts = {text: None for box in graph.boxes for text in (*box.lines, *dict(box.bars))}
    texts |= {label: None for *_, label in graph.links if label}
    labels = distinct("\n".join(wrapped(text, _BOX_SPAN)) for text in texts)
    lines = {text: label.split("\n") for text, label in zip(texts, labels, strict=True)}

    def rows_of(box: Box) -> list[_Row]:
        rows = [
            _Row(line, at == 0 and box.role != "note")
            for at, text in enumerate(box.lines)
            for line in lines[text]
        ]
        for text, share in box.bars:
            first, *rest = lines[text]
            rows += _Row(first, share=share), *map(_Row, rest)
        return rows

    return rows_of


@lru_cache(4096)
def _width(text: str, bold: bool = False) -> float:
    """East Asian characters are allowed for by count, since their font is the reader's."""
    font = FontProperties(size=_FONT, weight="bold" if bold else "normal")
    narrow = "".join(character for character in text if span(character) == 1)
    measured = text_to_path.get_text_width_height_descent(narrow or " ", font, ismath=False)[0]
    return float(measured * 1.04 + (len(text) - len(narrow)) * _FONT * 1.15)


def _measure(rows_of: Callable[[Box], list[_Row]], box: Box) -> Size:
    if not (rows := rows_of(box)):
        return 0.0, 0.0
    bar = _BAR + _width(" 100% ") + _PAD
    width = max(_width(row.text, row.is_bold) + bar * (row.share is not None) for row in rows)
    pad = _PAD / 2 if box.role == "note" else _PAD
    return width + 2 * pad, len(rows) * _LINE + pad


def _draw_box(axes: Axes, box: Box, rows: list[_Row], centre: Point, size: Size) -> None:
    if not rows:
        return
    (x, y), (width, height) = centre, size
    corner = x - width / 2, y - height / 2
    if box.role == "note":
        axes.add_artist(Rectangle(corner, *size, fc="white", zorder=2))
    else:
        face, edge = _LOOKS[box.role]
        outline = FancyBboxPatch(corner, *size, "round,pad=0,rounding_size=3", fc=face, ec=edge)
        axes.add_artist(outline).set(linewidth=1.8 if box.role == "marked" else 0.9, zorder=2)
    write = partial(axes.text, size=_FONT, va="center_baseline")
    y, right = y - (len(rows) - 1) * _LINE / 2, x + width / 2 - _PAD
    for text, is_bold, share in rows:
        if share is None:
            write(x, y, text, weight="bold" if is_bold else "normal", ha="center")
        else:
            start = right - _width(" 100%") - _BAR
            axes.add_artist(Rectangle((start, y - 3.5), _BAR * share, 7, fc=SKY, zorder=2))
            write(corner[0] + _PAD, y, text)
            write(right, y, f"{share:.0%}", ha="right")
        y += _LINE


def _draw_lines(axes: Axes, lines: list[Line], origin: Point, is_upright: bool) -> None:
    paths, heads = [], []
    along = np.array([0, 1] if is_upright else [1, 0])
    for line in lines:
        through = np.add(line.points, origin)
        points, codes = [through[0]], [Path.MOVETO]
        for start, end in pairwise(through):
            if np.abs(end - start).min() < 1e-3:
                points, codes = [*points, end], [*codes, Path.LINETO]
            else:
                half = (end - start) * along / 2
                points += start + half, end - half, end
                codes += [Path.CURVE4] * 3
        paths.append(Path(points, codes))
        if line.has_arrow:
            tip, side = through[-1], 2.4 * along[::-1]
            base = tip - 5 * along * np.sign(tip - through[-2])
            heads.append([tip, base - side, base + side])
    strokes = PathCollection(paths, facecolors="none", edgecolors=GREY, linewidths=0.8, zorder=1)
    axes.add_collection(strokes, autolim=False)
    axes.add_collection(PolyCollection(heads, facecolors=GREY, zorder=3), autolim=False)
