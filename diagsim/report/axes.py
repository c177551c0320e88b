"""Pieces that several charts share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from diagsim.report.names import distinct, wrapped
from diagsim.report.style import BLUE, GREEN, GREY, MARKERS, ORANGE, PALETTE, PURPLE, SKY, VERMILION

_LABEL_WIDTH = 34  # In narrow characters.
_LEARNER_COLOURS = {
    "uniform": SKY,
    "frequency": ORANGE,
    "laplace": "#8C6D31",
    "presumption-tree": BLUE,
    "log-linear": GREEN,
    "blend": VERMILION,
    "known": GREY,
}


def label(text: object, width: int = _LABEL_WIDTH) -> str:
    """A user's name as a label. Matplotlib would hide one that starts with an underscore."""
    tidy = "\n".join(wrapped(str(text), width))
    return f" {tidy}" if tidy.startswith("_") else tidy


def labels(names: Iterable[object], width: int = _LABEL_WIDTH) -> list[str]:
    """Labels for names that are shown together. No two read the same."""
    return distinct(label(name, width) for name in names)


def rows_height(texts: Sequence[str]) -> float:
    """The inches that evenly spaced rows need, for these labels to stay apart."""
    return len(texts) * (0.1 + 0.16 * max((text.count("\n") + 1 for text in texts), default=1))


def name_rows(axes: Axes, names: Iterable[object]) -> None:
    """Label the rows at 0, 1 and so on, from the top down."""
    texts = labels(names)
    axes.set_yticks(range(len(texts)), texts)
    axes.set_ylim(max(len(texts), 1) - 0.4, -0.6)


def learner_looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A built-in learner has the same colour in every figure."""
    own = (PURPLE, "black", *PALETTE)
    looks: dict[str, dict[str, Any]] = {}
    names = list(dict.fromkeys(names))
    for name, text in zip(names, labels(names), strict=True):
        others = sum(known not in _LEARNER_COLOURS for known in looks)
        colour = _LEARNER_COLOURS.get(name, own[others % len(own)])
        looks[name] = {
            "color": colour,
            "marker": MARKERS[len(looks) % len(MARKERS)],
            "label": text,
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
    rows = np.arange(len(mean))
    axes.hlines(rows, low, high, colors=colours, linewidth=1.8)
    axes.scatter(mean, rows, c=colours, s=26, zorder=3)
    name_rows(axes, names)
    axes.locator_params(axis="x", nbins=4)


def plain_numbers(axis: Axis, form: str = "{:,.10g}") -> None:
    """Log axes write their numbers as formulas by default, and formulas are off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: form.format(value)))
    axis.set_minor_formatter(NullFormatter())


def log_ticks(axis: Axis) -> None:
    """Put enough ticks on a log axis to read it by, however little it spans."""
    low, high = axis.get_view_interval()
    steps = range(1, 10) if high < 5 * low else (1, 2, 5) if high < 200 * low else (1,)
    axis.set_major_locator(LogLocator(subs=list(steps)))
    plain_numbers(axis)


def percents(axis: Axis) -> None:
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{100 * value:.10f}".rstrip("0").rstrip("."))
    )
    axis.set_minor_formatter(NullFormatter())


def in_time_unit(hours: Any, what: str = "Time") -> tuple[Any, str]:
    """Times in the unit that suits them, and the axis label."""
    longest = np.max(hours)
    unit, size = (
        ("years", 8760) if longest > 17_000 else ("days", 24) if longest > 500 else ("hours", 1)
    )
    return hours / size, f"{what} ({unit})"
