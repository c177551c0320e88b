"""The figure of an analysis of weak points."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import SubFigure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from diagsim.report.axes import labels, name_rows, percents, plain_numbers, rows_height
from diagsim.report.style import BLUE, VERMILION, Figure, stacked, styled
from diagsim.report.summaries.weak_points import MOST_ROWS, members

if TYPE_CHECKING:
    from diagsim.structure.weak_points import CutSet, WeakPoints

_MEMBER_WIDTH = 26


@styled
def weak_points(found: WeakPoints) -> Figure:
    """Draw what matters most and, below it, the likeliest cut sets."""
    names = list(islice(found.importance, MOST_ROWS))
    sets = [_label(own) for own in found.cut_sets[:MOST_ROWS]]
    heights = [1.3 + rows_height(labels(names))] + [0.9 + rows_height(labels(sets))] * bool(sets)
    figure, panels = stacked(heights)
    _importance(panels[0], found, names)
    if sets:
        _cut_sets(panels[1], found, sets)
    return figure


def _label(cut_set: CutSet) -> str:
    """Among several, a long id keeps its end, which is what tells like components apart."""
    if len(cut_set.components) < 2:
        return members(cut_set)
    ends = ["…" * (len(own) > _MEMBER_WIDTH) + own[-_MEMBER_WIDTH:] for own in cut_set.components]
    return members(replace(cut_set, components=ends))


def _importance(panel: SubFigure, found: WeakPoints, names: list[str]) -> None:
    gone, worse = panel.subplots(1, 2, sharey=True)
    rows, alone = np.arange(len(names)), set(found.single_points_of_failure)
    colours = [VERMILION if name in alone else BLUE for name in names]
    shares = np.nan_to_num([found.importance[name].fussell_vesely for name in names])
    gone.barh(rows, shares, color=colours)
    gone.set(title="If it never failed", xlabel="Less failure (%): Fussell-Vesely")
    percents(gone.xaxis)
    ratios = np.clip(
        np.nan_to_num([found.importance[own].raw for own in names], nan=1), 1e-3, 1e100
    )
    worse.hlines(rows, 1, ratios, colors=colours, linewidth=1)
    worse.scatter(ratios, rows, c=colours, s=26, zorder=3)
    worse.set(title="While it is down", xlabel="Times as likely: achievement worth", xscale="log")
    worse.set_xlim(0.8 * ratios.min(initial=1), max(2 * ratios.max(initial=1), 11))
    worse.xaxis.get_major_locator().set_params(numticks=5)
    plain_numbers(worse.xaxis, "{:,.6g}")
    name_rows(gone, names)
    for axes in gone, worse:
        axes.grid(axis="y", visible=False)
    if alone.intersection(names):
        key = Patch(color=VERMILION, label="single point of failure")
        panel.legend(handles=[key], loc="outside lower center")


def _cut_sets(panel: SubFigure, found: WeakPoints, names: list[str]) -> None:
    axes, shown = panel.subplots(), found.cut_sets[: len(names)]
    shares = [own.probability / (found.probability_if_independent or 1) for own in shown]
    colours = [VERMILION if len(own.components) == 1 else BLUE for own in shown]
    bars = axes.barh(np.arange(len(shown)), shares, color=colours)
    axes.bar_label(bars, [f"{own.probability:.2g}" for own in shown], padding=3, fontsize=8)
    axes.set(
        title="The likeliest cut sets, with their probabilities", xlabel="Share of failure (%)"
    )
    axes.set_xlim(0, 1.15 * max(shares) or 1)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    percents(axes.xaxis)
    name_rows(axes, names)
    axes.grid(axis="y", visible=False)
