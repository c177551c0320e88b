"""Pieces that several charts share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, NullFormatter

from diagsim.common.summary import printable, shortened
from diagsim.report.style import BLUE, GREEN, GREY, MARKERS, ORANGE, PALETTE, PURPLE, SKY, VERMILION

_LEARNER_COLOURS = {
    "uniform": SKY,
    "frequency": ORANGE,
    "laplace": "#8C6D31",
    "presumption-tree": BLUE,
    "log-linear": GREEN,
    "blend": VERMILION,
    "known": GREY,
}


def label(text: object) -> str:
    """A user's name as a label. Matplotlib would hide one that starts with an underscore."""
    tidy = shortened(printable(str(text).replace("\n", " ")))
    return f" {tidy}" if tidy.startswith("_") else tidy


def learner_looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A built-in learner has the same colour in every figure."""
    own = (PURPLE, "black", *PALETTE)
    looks: dict[str, dict[str, Any]] = {}
    for name in dict.fromkeys(names):
        others = sum(known not in _LEARNER_COLOURS for known in looks)
        colour = _LEARNER_COLOURS.get(name, own[others % len(own)])
        looks[name] = {
            "color": colour,
            "marker": MARKERS[len(looks) % len(MARKERS)],
            "label": label(name),
        }
    return looks


def band(axes: Axes, x: Any, mean: Any, low: Any, high: Any, **look: Any) -> None:
    """A line with its interval."""
    (line,) = axes.plot(x, mean, **look)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def dots(
    axes: Axes, names: Iterable[object], mean: Any, low: Any, high: Any, colours: Any = BLUE
) -> None:
    """A row for each name, with its value and interval."""
    labels = [label(name) for name in names]
    rows = np.arange(len(labels))
    axes.hlines(rows, low, high, colors=colours, linewidth=1.8)
    axes.scatter(mean, rows, c=colours, s=26, zorder=3)
    axes.set_yticks(rows, labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)


def plain_numbers(axis: Axis, form: str = "{:,.10g}") -> None:
    """Log axes write their numbers as formulas by default, and formulas are off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: form.format(value)))
    axis.set_minor_formatter(NullFormatter())


def percents(axis: Axis) -> None:
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{100 * value:.10f}".rstrip("0").rstrip("."))
    )
    axis.set_minor_formatter(NullFormatter())


def in_time_unit(hours: Any) -> tuple[Any, str]:
    """Times in the unit that suits them, and the axis label."""
    longest = np.max(hours)
    unit, size = (
        ("years", 8760) if longest > 17_000 else ("days", 24) if longest > 500 else ("hours", 1)
    )
    return hours / size, f"Time ({unit})"
