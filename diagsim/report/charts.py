"""The charts of the commands' results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from diagsim.evaluation.performance import CAUSES
from diagsim.report.axes import (
    band,
    dots,
    in_time_unit,
    label,
    learner_looks,
    percents,
    plain_numbers,
)
from diagsim.report.style import (
    BLUE,
    GREY,
    MARKERS,
    ORANGE,
    PALETTE,
    PURPLE,
    VERMILION,
    Figure,
    styled,
)

if TYPE_CHECKING:
    from diagsim.spares.advice import Advice

_MOST_ROWS = 15


@styled
def availability(curve: pd.DataFrame, causes: pd.DataFrame) -> Figure:
    """Draw the availability over time and, if it is known, why the system is down."""
    figure = Figure(figsize=(10, 4.2) if len(causes) else None)
    axes = figure.subplots(1, 2 if len(causes) else 1, squeeze=False)[0]
    time, time_label = in_time_unit(curve["time"])
    band(axes[0], time, curve["availability"], curve["low"], curve["high"])
    axes[0].set(
        title="Availability over time, with its 95% interval",
        xlabel=time_label,
        ylabel="Availability (%)",
    )
    percents(axes[0].yaxis)
    if len(causes):
        _why_down(axes[1], causes)
    return figure


def _why_down(axes: Axes, causes: pd.DataFrame) -> None:
    """Draw a bar of downtime for each of the worst components, split by cause."""
    hours = causes.pivot_table("hours", "component", "cause", "sum", fill_value=0)
    hours = hours.loc[hours.sum(axis=1).sort_values(ascending=False).index]
    if len(hours) > _MOST_ROWS:
        others = hours.iloc[_MOST_ROWS - 1 :]
        hours = pd.concat(
            [hours.iloc[: _MOST_ROWS - 1], others.sum().to_frame(f"{len(others):,} others").T]
        )
    rows, left = np.arange(len(hours)), np.zeros(len(hours))
    for cause, colour in zip(CAUSES, PALETTE, strict=False):
        if cause in hours:
            axes.barh(rows, hours[cause], left=left, color=colour, label=cause)
            left += hours[cause].to_numpy()
    axes.set_yticks(rows, map(label, hours.index))
    axes.set(title="Why it is down", xlabel="Downtime of a system in one history (hours)")
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.16), ncols=2)


def advice(found: Advice) -> Figure:
    """Draw the frontier, with today's stock, if that has a finite cost, and the best one."""
    series = {
        "frontier": found.frontier,
        "today": [found.today],
        "best": [found.best] if found.best else [],
    }
    return frontier(
        pd.DataFrame(
            {"series": name, "cost": design.cost}
            | design.availability.complement().columns("unavailability")
            for name, designs in series.items()
            for design in designs
        )
    )


@styled
def frontier(points: pd.DataFrame) -> Figure:
    """Draw designs from the columns `series`, `cost`, `unavailability`, `low` and `high`."""
    figure = Figure(figsize=(7.5, 4.8))
    axes = figure.subplots()
    seen = points[(points["unavailability"] > 0) & (points["cost"] < np.inf)]
    marked = 0
    for name, rows in seen.groupby("series", sort=False):
        x, y = rows["cost"], rows["unavailability"]
        if name == "frontier":
            axes.step(
                x, y, where="post", color=BLUE, label="frontier, with its 95% interval", zorder=3
            )
            axes.fill_between(
                x, rows["low"], rows["high"], step="post", color=BLUE, alpha=0.18, linewidth=0
            )
        elif name == "random stocks":
            axes.scatter(
                x,
                y,
                s=7,
                color=GREY,
                alpha=0.45,
                linewidths=0,
                label="random stocks (few histories each)",
            )
        elif name == "genetic algorithm":
            axes.scatter(x, y, s=24, facecolors="none", edgecolors=ORANGE, label=name, zorder=4)
        else:
            colour, marker = (
                (VERMILION, PURPLE, "black")[marked % 3],
                MARKERS[(marked + 2) % len(MARKERS)],
            )
            axes.scatter(x, y, s=55, color=colour, marker=marker, label=label(name), zorder=5)
            marked += 1
    if len(seen):
        axes.set(
            yscale="log",
            ylim=(seen["unavailability"].min() / 2, min(seen["unavailability"].max() * 2, 1.2)),
        )
        axes.legend(loc="best")
    axes.set(
        title="Cost against unavailability", xlabel="Cost of the stock", ylabel="Unavailability (%)"
    )
    percents(axes.yaxis)
    plain_numbers(axes.xaxis)
    return figure


@styled
def ranking(risks: pd.DataFrame, within: str | None = None) -> Figure:
    """Draw the riskiest components, from `id`, `probability` and perhaps `low` and `high`.

    If a time is named as `within`, it draws `fails_within` instead.
    """
    top = risks.head(_MOST_ROWS)
    if within:
        top = top.drop(columns=["low", "high"], errors="ignore")
    shown = top["fails_within" if within else "probability"]
    figure = Figure()
    axes = figure.subplots()
    dots(axes, top["id"], shown, top.get("low", shown), top.get("high", shown))
    interval = ", with 95% intervals" if "low" in top else ""
    order = " by consequence" if "risk" in top else ""
    what = f"Probability of a fault within {within}" if within else "Share of the next fault"
    axes.set(title=f"The riskiest components{order}{interval}", xlabel=f"{what} (%)")
    axes.set_xlim(left=0)
    percents(axes.xaxis)
    return figure


@styled
def suspects(probabilities: Mapping[str, float]) -> Figure:
    """Draw a bar for each of the leading suspects."""
    names = list(probabilities)[:_MOST_ROWS]
    figure = Figure()
    axes = figure.subplots()
    axes.barh(range(len(names)), [probabilities[name] for name in names])
    axes.set_yticks(range(len(names)), map(label, names))
    axes.invert_yaxis()
    axes.set(title="The leading suspects", xlabel="Probability (%)")
    percents(axes.xaxis)
    return figure


@styled
def comparison(scores: pd.DataFrame) -> Figure:
    """Draw each learner's gain, and the faults that it caught, with their intervals."""
    figure = Figure(figsize=(9.5, 1.6 + 0.38 * len(scores)))
    saved, caught = figure.subplots(1, 2, sharey=True)
    colours = [look["color"] for look in learner_looks(scores["learner"]).values()]
    finite = scores.replace([np.inf, -np.inf], np.nan)
    dots(
        saved,
        scores["learner"],
        finite["bits_saved"],
        finite["saved_low"],
        finite["saved_high"],
        colours,
    )
    dots(
        caught,
        scores["learner"],
        scores["caught"],
        scores["caught_low"],
        scores["caught_high"],
        colours,
    )
    for row, missed in enumerate(scores["ruled_out"]):
        if missed:
            note = f" gave probability 0 to {missed:,} of the faults"
            saved.text(
                0.02,
                row,
                note,
                va="center",
                color=GREY,
                transform=saved.get_yaxis_transform(),
                backgroundcolor="white",
            )
    saved.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    saved.set(
        title="On later faults, with 95% intervals", xlabel="Gain over no learning (bits per fault)"
    )
    caught.set(xlabel="Faults in the riskiest 10% of components (%)")
    percents(caught.xaxis)
    return figure
