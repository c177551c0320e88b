"""The look that all figures share, and saving them."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure as Figure

from diagsim.common.files import PathLike, atomic

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Okabe and Ito's palette, which stays distinct under the common colour-vision deficiencies.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#666666"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, YELLOW)
MARKERS = "os^Dv<>P"
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")

_STYLE = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.figsize": (7.0, 4.2),
    "font.size": 10,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "lines.markersize": 4,
    "savefig.dpi": 130,
    "svg.hashsalt": "diagsim",
    # Users' names are text, never formulas. Log axes therefore need plain tick labels.
    "text.parse_math": False,
}


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Draw in diagsim's style, and leave the user's own matplotlib settings alone."""

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        with mpl.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            return draw(*args, **kwargs)

    return draw_in_style


@styled
def save_figure(figure: Figure, path: PathLike) -> None:
    with atomic(path) as draft:
        undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
        figure.savefig(draft, metadata=undated.get(draft.suffix.lower()))
