"""A figure as SVG within a page, and the sheets on which a tall one is printed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import accumulate

from markupsafe import Markup
from matplotlib.text import Text

from diagsim.report.style import Figure, styled

SHEET = 620.0  # In points: the height that fits on A4 and on Letter, under a heading.
_CLEAR, _OVERLAP = 4.5, 70.0
_TAG = re.compile(r"<[^>]+>")  # Users' text lies between tags, with any < and > in it escaped.
_UNNEEDED = re.compile(r'(?<=<g) id="[^"]*"| transform="rotate\(-0 [^"]*"')
_PLACE = re.compile(r' (?:d|x|y)="[^"]*"')
_STYLE = re.compile(r' style="([^"]*)"')


@dataclass(frozen=True)
class Picture:
    """A figure that a page holds within itself. Its sizes are in points."""

    name: str
    key: str  # The start of all its ids and classes, which a page's other pictures do not share.
    markup: Markup
    width: float
    height: float
    sheets: list[tuple[float, float]]  # The top and the height of each, if it needs several.

    @classmethod
    def of(cls, name: str, key: str, figure: Figure) -> Picture:
        width, height = (round(72 * float(size), 1) for size in figure.get_size_inches())
        markup = Markup(_compact(figure.rendered("svg").decode(), key))
        return cls(name, key, markup, width, height, _sheets(figure) if height > SHEET else [])


def _compact(svg: str, key: str) -> str:
    """The drawing in a file from matplotlib, in under half the room."""
    classes: dict[str, str] = {}

    def as_class(style: re.Match[str]) -> str:
        return f' class="{classes.setdefault(style[1], f"{key}-{len(classes)}")}"'

    def shorter(match: re.Match[str]) -> str:
        tag = _UNNEEDED.sub("", " ".join(match[0].split())).replace("xlink:href", "href")
        tag = _PLACE.sub(lambda place: re.sub(r"(\.\d)\d+", r"\1", place[0]), tag)
        return _STYLE.sub(as_class, re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{key}", tag))

    drawing = svg[svg.index('<g id="figure_1">') : svg.rindex("</svg>")]
    drawing = _TAG.sub(shorter, re.sub(r">\s*\n\s*<", "><", drawing))
    rules = "".join(f".{name}{{{style}}}" for style, name in classes.items())
    return f"<style>{rules}</style>{drawing}"


@styled
def _sheets(figure: Figure) -> list[tuple[float, float]]:
    """Cut in the widest gap between rows of text or, where there is none, with an overlap."""
    figure.draw_without_rendering()  # Labels are placed in the dots of the last drawing.
    height, scale = 72 * figure.get_figheight(), 72 / figure.dpi
    texts = (own for own in figure.findobj(Text) if own.get_visible() and own.get_text())
    boxes = [own.get_window_extent() for own in texts]
    rows = sorted((height - scale * box.y1, height - scale * box.y0) for box in boxes)
    ends = accumulate((bottom for _, bottom in rows), max)
    gaps = [(top - end, (top + end) / 2) for end, (top, _) in zip(ends, rows[1:], strict=False)]
    sheets, top = [], 0.0
    while height - top > SHEET:
        near = [gap for gap in gaps if gap[0] > 2 * _CLEAR and 0.7 < (gap[1] - top) / SHEET <= 1]
        end = max(near, key=lambda gap: (round(gap[0]), gap[1]))[1] if near else top + SHEET
        sheets.append((round(top, 1), round(end - top, 1)))
        top = end if near else end - _OVERLAP
    return [*sheets, (round(top, 1), round(height - top, 1))]
