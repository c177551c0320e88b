"""The sentences and figures of the `stock_comparison` experiment."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from diagsim.common.errors import counted
from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid
from diagsim.experiments.stock_comparison import Found, Settings
from diagsim.report.account import GRUBER, Account
from diagsim.report.alternatives import (
    choose,
    cost,
    histories,
    level,
    most_awaited,
    points,
    stock_decision,
    stock_named,
    weight_of,
)
from diagsim.report.axes import dots, labels, name_rows, percents, rows_height
from diagsim.report.studies import Figures
from diagsim.report.style import GREY, PALETTE, VERMILION, stacked
from diagsim.scenario.model import Scenario

_MOST_SHELVES = 6


def tell(scenario: Scenario, settings: Settings, found: Found) -> Account:
    first, *others = stocks = found.alternatives
    singles = _singles(found)[0]
    median, tenth = (level(Estimate.exact(singles[share])) for share in (0.5, 0.1))
    spread = f"Single histories have a median of {median}, and one in ten is below {tenth}."
    if singles[0.1] == 1:
        spread = "At least nine in ten single histories have no downtime."
    findings = [
        f"The first stock ({stock_named(first.design)}) gives {first.quoted.percent}. {spread}",
        *_shortage(scenario, found),
        *(
            f"With {own.name}, availability is {own.quoted.percent}. On the same histories, "
            f"that is {points(own.merit)} points against the first."
            for own in others
        ),
    ]
    rows = [
        (own.name, cost(own.outlay), own.quoted.percent, points(own.merit) * (own is not first))
        for own in stocks
    ]
    choice, decision = choose(stocks, first), None
    if choice and others:
        why_not = f"Of the {len(stocks)} stocks compared, no other is clearly better."
        decision = stock_decision(scenario, choice, first, weight_of(choice, first), why_not)
    return Account(
        f"What does each of {counted(len(stocks), 'stock')} give, on the same "
        f"{histories(settings.runs)}? A shelf that is not named keeps today's stock.",
        findings,
        [Grid("The stocks", ("Stock", "Cost", "Availability", "Paired gain, in points"), rows)],
        decision,
        f"Section 5 of {GRUBER}",
    )


def _singles(found: Found) -> list["pd.Series[float]"]:
    """For each stock, the availability of single histories by its quantile."""
    spread = found.tables["_spread"].set_index("quantile")["availability"]
    size = len(spread) // len(found.alternatives)
    return [spread.iloc[start : start + size] for start in range(0, len(spread), size)]


def _shortage(scenario: Scenario, found: Found) -> Iterator[str]:
    """Blame the part that the system waits for. An empty shelf alone shows no cause."""
    if awaited := most_awaited(scenario, found.causes):
        part, share = awaited
        words = f"Waiting for a spare {part} then causes {share:.0%} of the downtime."
        shelves = [own for own in found.empty_shelves if own.shelf.part == part]
        if len(shelves) != 1:
            yield words
        elif found.alternatives[0].design.parts[part].stock == 0:
            yield f"{words} None is stocked."
        else:
            yield (
                f"{words} Its shelf is empty during {shelves[0].when_down:.0%} of the downtime, "
                f"and {shelves[0].when_up:.1%} of the uptime."
            )


def draw(found: Found) -> Figures:
    stocks, shelves = found.tables[""], found.tables["_shelves"].head(len(found.empty_shelves))
    shelves = shelves.sort_values("empty_when_down", ascending=False, kind="stable")
    shelves = shelves[shelves["empty_when_up"] < 1].head(_MOST_SHELVES)
    heights = [0.9 + rows_height(labels(stocks["stock"])), 2.4]
    heights += [1.2 + rows_height(labels(shelves["shelf"]))] * bool(len(shelves))
    figure, panels = stacked(heights)
    (mean, gain), singles = panels[0].subplots(1, 2, sharey=True), panels[1].subplots()
    colours = [PALETTE[at % len(PALETTE)] for at in range(len(stocks))]
    dots(mean, stocks["stock"], stocks["availability"], stocks["low"], stocks["high"], colours)
    mean.set(title="Mean and 95% interval", xlabel="Availability (%)")
    dots(gain, stocks["stock"], stocks["gain"], stocks["gain_low"], stocks["gain_high"], colours)
    gain.set(title="Paired gain", xlabel="Percentage points")
    for spread, colour in zip(_singles(found), colours, strict=True):
        singles.plot(spread.index, spread, color=colour)
    singles.set(
        title="Single histories, in the same colours",
        xlabel="Share of histories that do worse (%)",
        ylabel="Availability (%)",
        xscale="log",
    )
    for axis in mean.xaxis, gain.xaxis, singles.xaxis, singles.yaxis:
        percents(axis)
    if len(shelves):
        _empty_shelves(panels[2].subplots(), shelves)
        panels[2].legend(loc="outside lower center", ncols=2)
    return {"": figure}


def _empty_shelves(axes: Axes, shelves: pd.DataFrame) -> None:
    rows = np.arange(len(shelves))
    axes.barh(rows - 0.2, shelves["empty_when_down"], 0.4, color=VERMILION, label="while down")
    axes.barh(rows + 0.2, shelves["empty_when_up"], 0.4, color=GREY, label="while up")
    name_rows(axes, shelves["shelf"])
    axes.set(title="Shelves that run empty, with the first stock", xlabel="Share of the time (%)")
    axes.set_xlim(left=0)
    percents(axes.xaxis)
