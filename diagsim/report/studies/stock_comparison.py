"""The figures of the `stock_comparison` experiment."""

import numpy as np

from diagsim.report.axes import dots, label, percents
from diagsim.report.studies import Figures, Tables
from diagsim.report.style import GREY, PALETTE, VERMILION, Figure

_MOST_SHELVES = 10


def draw(tables: Tables) -> Figures:
    stocks, spread, shelves = tables[""], tables["_spread"], tables["_shelves"]
    figure = Figure(figsize=(10, 6.2))
    (mean, gain), (singles, empty) = figure.subplots(2, 2, height_ratios=[1 + len(stocks) / 4, 3.2])
    colours = [PALETTE[at % len(PALETTE)] for at in range(len(stocks))]
    dots(mean, stocks["stock"], stocks["availability"], stocks["low"], stocks["high"], colours)
    mean.set(title="Mean, with its 95% interval", xlabel="Availability (%)")
    dots(gain, stocks["stock"], stocks["gain"], stocks["gain_low"], stocks["gain_high"], colours)
    gain.set(title="Paired difference from the first", xlabel="Availability (percentage points)")
    for (name, rows), colour in zip(spread.groupby("stock", sort=False), colours, strict=False):
        singles.plot(rows["quantile"], rows["availability"], color=colour, label=label(name))
    singles.set(
        title="Single histories",
        xlabel="Share of histories that do worse (%)",
        ylabel="Availability (%)",
    )
    singles.set_xscale("log")
    singles.legend(loc="lower right")
    first = (
        shelves[shelves["stock"] == stocks["stock"][0]].nlargest(_MOST_SHELVES, "empty_when_down")
        if len(shelves)
        else shelves
    )
    rows_at = np.arange(len(first))
    empty.barh(rows_at - 0.2, first["empty_when_down"], 0.4, color=VERMILION, label="while down")
    empty.barh(rows_at + 0.2, first["empty_when_up"], 0.4, color=GREY, label="while up")
    empty.set_yticks(rows_at, map(label, first["shelf"]))
    empty.set(
        title=f"Empty shelves with {label(stocks['stock'][0])}", xlabel="Share of the time (%)"
    )
    empty.invert_yaxis()
    empty.legend(loc="lower right")
    for axis in mean.xaxis, gain.xaxis, singles.xaxis, singles.yaxis, empty.xaxis:
        percents(axis)
    return {"": figure}
