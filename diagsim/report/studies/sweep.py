"""The figures of the `sweep` experiment."""

from typing import Any

import numpy as np

from diagsim.report.axes import band, label, percents, plain_numbers
from diagsim.report.studies import Figures, Tables
from diagsim.report.style import VERMILION, Figure
from diagsim.scenario.units import hours


def draw(tables: Tables) -> Figures:
    sweep = tables[""]
    figure = Figure(figsize=(7, 5.4))
    up, cost = figure.subplots(2, sharex=True)
    x = _places(list(sweep["value"]))
    sweep, x = sweep.iloc[np.argsort(x)], np.sort(x)
    band(up, x, sweep["availability"], sweep["low"], sweep["high"], marker="o")
    band(cost, x, sweep["cost"], sweep["cost_low"], sweep["cost_high"], marker="o", color=VERMILION)
    up.set(title="Means, with 95% intervals", ylabel="Availability (%)")
    cost.set(xlabel=label(sweep["key"][0]), ylabel="Stock and running cost\nover the horizon")
    # A value too close to the last one shown goes without a label.
    shown = [0]
    for at in range(1, len(x)):
        shown += [at] if x[at] - x[shown[-1]] >= np.ptp(x) / 14 else []
    cost.set_xticks(x[shown], map(label, sweep["value"].iloc[shown]), rotation=30, ha="right")
    percents(up.yaxis)
    plain_numbers(cost.yaxis)
    return {"": figure}


def _places(values: list[str]) -> Any:
    """Numbers and durations to scale, and anything else evenly."""
    try:
        return np.array([hours(value) for value in values])
    except ValueError:
        return np.arange(len(values))
