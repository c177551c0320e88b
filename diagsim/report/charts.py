"""The charts of the commands' results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from diagsim.report.axes import (
    dots,
    labels,
    learner_looks,
    log_ticks,
    name_rows,
    percents,
    plain_numbers,
    rows_height,
)
from diagsim.report.style import (
    BLUE,
    GREY,
    MARKERS,
    ORANGE,
    PAGE_WIDTH,
    PURPLE,
    VERMILION,
    Figure,
    styled,
)

if TYPE_CHECKING:
    from diagsim.spares.advice import Advice

_MOST_ROWS = 15


def advice(found: Advice) -> Figure:
    """Draw the frontier, with today's stock and the best one."""
    series = {
        "frontier": found.frontier,
        "today": [found.today],
        "best": [found.best] if found.best else [],
    }
    return frontier(
        pd.DataFrame(
            {"series": name, "cost": design.cost}
            | getattr(design, found.aim).complement().columns("unavailability")
            for name, designs in series.items()
            for design in designs
        ),
        "lost production" if found.aim == "production" else "unavailability",
    )


@styled
def frontier(points: pd.DataFrame, loss: str = "unavailability") -> Figure:
    """Draw designs from the columns `series`, `cost`, `unavailability`, `low` and `high`."""
    series = list(points.groupby("series", sort=False))
    names = labels(name for name, _ in series)
    figure = Figure(figsize=(PAGE_WIDTH, 4.2 + rows_height(names) / 2.5))
    axes = figure.subplots()
    marked = 0
    for (name, rows), text in zip(series, names, strict=True):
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
            if np.isfinite(x).all():
                axes.scatter(x, y, s=55, color=colour, marker=marker, label=text, zorder=5)
            else:
                text += " (no finite cost)"
                axes.axhline(y.iloc[0], color=colour, linestyle="--", linewidth=1, label=text)
            marked += 1
    _unavailability_scale(axes, points["unavailability"])
    figure.legend(loc="outside lower center", ncols=2)
    axes.set(
        title=f"Cost against {loss}", xlabel="Cost of the stock", ylabel=f"{loss.capitalize()} (%)"
    )
    percents(axes.yaxis)
    plain_numbers(axes.xaxis)
    return figure


def _unavailability_scale(axes: Axes, values: pd.Series[float]) -> None:
    """A log scale, which goes on down to 0 if some stock showed no downtime at all."""
    seen = values[values > 0]
    least, top = (seen.min(), min(seen.max() * 2, 1.2)) if len(seen) else (0.01, 0.02)
    if len(seen) == len(values):
        axes.set(yscale="log", ylim=(least / 2, top))
        log_ticks(axes.yaxis)
        return
    decades = 10.0 ** np.arange(np.floor(np.log10(least)), np.log10(top))
    axes.set_yscale("symlog", linthresh=decades[0], linscale=max(len(decades) / 8, 0.3))
    axes.set(yticks=[0, *decades], ylim=(-decades[0] / 3, top))


@styled
def ranking(risks: pd.DataFrame, within: str | None = None) -> Figure:
    """Draw the riskiest components, from `id`, `probability` and perhaps `low` and `high`.

    If a time is named as `within`, it draws `fails_within` instead.
    """
    top = risks.head(_MOST_ROWS)
    if within:
        top = top.drop(columns=["low", "high"], errors="ignore")
    shown = top["fails_within" if within else "probability"]
    figure = Figure(figsize=(PAGE_WIDTH, 1.2 + rows_height(labels(top["id"]))))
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
    figure = Figure(figsize=(PAGE_WIDTH, 1.2 + rows_height(labels(names))))
    axes = figure.subplots()
    axes.barh(range(len(names)), [probabilities[name] for name in names])
    name_rows(axes, names)
    axes.set(title="The leading suspects", xlabel="Probability (%)")
    percents(axes.xaxis)
    return figure


@styled
def comparison(scores: pd.DataFrame) -> Figure:
    """Draw each learner's gain, and the faults that it caught, with their intervals."""
    figure = Figure(figsize=(9.5, 1.6 + rows_height(labels(scores["learner"]))))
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
