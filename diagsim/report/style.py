"""The look that all figures share, and saving them."""

import re
import threading
import warnings
from collections.abc import Callable
from functools import cache, wraps
from io import BytesIO
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure as _Figure
from matplotlib.figure import SubFigure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from PIL import Image

from diagsim.common.files import atomic

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Okabe and Ito's palette, which stays distinct under the common colour-vision deficiencies.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#666666"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, YELLOW)
MARKERS = "os^Dv<>P"
PAGE_WIDTH = 7.2  # In inches. A figure this wide prints on A4 and on Letter at about its own size.

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.figsize": (PAGE_WIDTH, 4.2),
    "font.size": 9,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "lines.markersize": 4,
    "figure.dpi": 150,
    "svg.fonttype": "none",
    "svg.hashsalt": "diagsim",
    # Users' names are text, never formulas. Log axes therefore need plain tick labels.
    "text.parse_math": False,
}

# Settings belong to the process, so two threads would each put back the other's.
_one_at_a_time = threading.RLock()


@cache
def _fonts() -> list[str]:
    """Matplotlib's own font, and then any installed one that adds the East Asian scripts."""
    wide = re.compile(
        "Noto Sans CJK|WenQuanYi|Microsoft YaHei|PingFang|Hiragino Sans|Malgun Gothic"
    )
    return [
        "DejaVu Sans",
        *sorted(filter(wide.match, fontManager.get_font_names()))[:3],
        "sans-serif",
    ]


@cache
def _settings() -> dict[Any, Any]:
    """Every setting, so that none is left to the user's matplotlibrc or style."""
    defaults = {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if key != "backend"}
    return defaults | _STYLE | {"font.family": _fonts()}


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Draw in diagsim's style alone, and leave the user's own matplotlib settings as they were."""

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        with _one_at_a_time, mpl.rc_context(_settings()), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            return draw(*args, **kwargs)

    return draw_in_style


class Figure(_Figure):
    """Needs no pyplot, and keeps its style when it is saved or shown in a notebook."""

    def __init__(self, layout: Any = "constrained", **options: Any) -> None:
        super().__init__(layout=layout, **options)

    @styled
    def draw(self, renderer: Any) -> None:
        """Ticks are made as late as this, also on a canvas of the user's own."""
        super().draw(renderer)

    @styled
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        super().savefig(*args, **kwargs)

    def rendered(self, kind: str) -> bytes:
        """The same bytes on every run."""
        file = BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
        self.savefig(file, format=kind, metadata=undated.get(kind))
        if kind == "png":  # A chart has few colours, and a palette makes its file a third the size.
            picture, file = Image.open(file).convert("RGB"), BytesIO()
            picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(file, "png")
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png")


def stacked(heights: list[float]) -> tuple[Figure, list[SubFigure]]:
    """A figure of panels with these heights in inches, each with margins of its own."""
    figure = Figure(figsize=(PAGE_WIDTH, sum(heights)))
    return figure, [*figure.subfigures(len(heights), squeeze=False, height_ratios=heights).flat]


def save_figure(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_bytes(figure.rendered(path.suffix.lower()[1:]))
