"""The charts of how a scenario performs: over time, and by component and cause."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import SubFigure

from diagsim.evaluation.performance import CAUSES, Downtime, Performance
from diagsim.report.axes import band, in_time_unit, labels, name_rows, percents, rows_height
from diagsim.report.style import BLUE, GREEN, PALETTE, Figure, stacked, styled

_MOST_BARS, _FEWER_BARS = 12, 6  # For a panel that is alone, and for each of two.
_COLOURS = dict(zip(CAUSES, (*PALETTE, "black"), strict=True))
_Panel = tuple[float, Callable[[SubFigure], None]]  # Its height in inches, and what draws it.


@styled
def performance(found: Performance, *, is_mission: bool = False) -> Figure:
    """Draw availability and reliability over time, and why time or production is lost."""
    curves = [(found.curve, "availability", "Availability", BLUE)]
    if found.reliability and found.reliability.low < 1:
        reliability = found.reliability_curve, "reliability", "No outage so far", GREEN
        curves.insert(0 if is_mission else 1, reliability)
    panels: list[_Panel] = [(2.6, partial(_over_time, curves))]
    blamed = [
        (found.losses, "Why production is lost", "Hours of one system's demand, in one history"),
        (found.causes, "Why it is down", "Downtime of a system in one history (hours)"),
    ]
    most = _FEWER_BARS if found.losses and found.causes else _MOST_BARS
    for rows, title, unit in blamed:
        if rows:
            hours = _worst(rows, most)
            height = 1.1 + 0.2 * -(-len(hours.columns) // 3) + rows_height(labels(hours.index))
            panels.append((height, partial(_bars, hours, title, unit)))
    figure, places = stacked([height for height, _ in panels])
    for place, (_, draw) in zip(places, panels, strict=True):
        draw(place)
    return figure


def _over_time(
    curves: list[tuple[list[dict[str, float]], str, str, str]], place: SubFigure
) -> None:
    row = place.subplots(1, len(curves), squeeze=False)[0]
    for axes, (points, name, meaning, colour) in zip(row, curves, strict=True):
        curve = pd.DataFrame(points)
        time, time_label = in_time_unit(curve["time"])
        band(axes, time, curve[name], curve["low"], curve["high"], color=colour)
        title = name.title() + ", with its 95% interval" * any(curve["low"] < curve["high"])
        axes.set(title=title, xlabel=time_label, ylabel=f"{meaning} (%)")
        percents(axes.yaxis)


def _worst(rows: list[Downtime], most: int) -> pd.DataFrame:
    """The hours, with a row for each of the worst components, and a column for each cause.

    Each mode has a row of its own if there is room for all.
    """
    by_mode = len({row.name for row in rows}) <= most
    table = pd.DataFrame([(r.name if by_mode else r.component, r.cause, r.hours) for r in rows])
    hours = table.pivot_table(2, 0, 1, "sum", fill_value=0)
    hours = hours.loc[hours.sum(axis=1).sort_values(ascending=False).index]
    if len(hours) <= most:
        return hours
    worst, others = hours.iloc[: most - 1], hours.iloc[most - 1 :]
    return pd.concat([worst, others.sum().to_frame(f"{len(others):,} others").T])


def _bars(hours: pd.DataFrame, title: str, unit: str, place: SubFigure) -> None:
    """Draw a bar for each row, split by cause."""
    axes, rows, left = place.subplots(), np.arange(len(hours)), np.zeros(len(hours))
    for cause, colour in _COLOURS.items():
        if cause in hours:
            axes.barh(rows, hours[cause], left=left, color=colour, label=cause)
            left += hours[cause].to_numpy()
    name_rows(axes, hours.index)
    axes.set(title=title, xlabel=unit, xlim=(0, None))
    axes.grid(axis="y", visible=False)
    place.legend(loc="outside lower center", ncols=3)
