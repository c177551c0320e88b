"""The figures of the `sweep` experiment."""

from typing import Any

import numpy as np

from diagsim.report.axes import band, label, percents, plain_numbers
from diagsim.report.studies import Figures, Tables
from diagsim.report.style import BLUE, VERMILION, Figure
from diagsim.scenario.units import hours, is_never


def draw(tables: Tables) -> Figures:
    sweep = tables[""]
    figure = Figure(figsize=(7, 5.4))
    up, cost = figure.subplots(2, sharex=True)
    x = _places(list(sweep["value"]))
    sweep, x = sweep.iloc[np.argsort(x)], np.sort(x)
    never = sweep["value"].map(is_never).to_numpy()
    for axes, columns, colour in (
        (up, ["availability", "low", "high"], BLUE),
        (cost, ["cost", "cost_low", "cost_high"], VERMILION),
    ):
        band(axes, x[~never], *sweep[columns][~never].to_numpy().T, marker="o", color=colour)
        # Running to failure is at no distance from the last age, so no line leads to it.
        for place, (mean, low, high) in zip(
            x[never], sweep[columns][never].to_numpy(), strict=True
        ):
            axes.errorbar(place, mean, [[mean - low], [high - mean]], marker="s", color=colour)
            axes.axhline(mean, color=colour, linestyle=":", linewidth=1)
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
    """Numbers and durations to scale, with `never` a step past them, and anything else evenly."""
    try:
        places = np.array([np.inf if is_never(value) else hours(value) for value in values])
    except ValueError:
        return np.arange(len(values))
    finite = places[np.isfinite(places)]
    return np.minimum(places, finite.max(initial=0) * 1.2 + 1e-9)
