"""The sentences and figures of the `sweep` experiment."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from diagsim.common.arrays import Bools, Floats
from diagsim.common.errors import listing
from diagsim.common.summary import Grid
from diagsim.experiments.ledger import Alternative, are_alike
from diagsim.experiments.sweep import Found, Settings
from diagsim.report.account import STOCK, Account, Decision
from diagsim.report.alternatives import choose, gain_of, histories, weight_of
from diagsim.report.axes import band, dots, label, labels, percents, plain_numbers, rows_height
from diagsim.report.names import span
from diagsim.report.studies import Figures
from diagsim.report.style import BLUE, GREEN, PAGE_WIDTH, VERMILION, Figure
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import stock_of
from diagsim.scenario.stock import restocked
from diagsim.scenario.units import NEVER, hours, per_hour

# A key that ends in one of these is the owner's to choose, unlike a life or a lead time.
_CHOSEN = re.compile(r"(crews|technicians|workbenches|\.(preventive|inspection)\.(age|every))$")
_ENDLESS = NEVER, "unlimited"
_ACROSS = 62  # The characters that fit along the axis.
_LOG_FROM = 30  # A ratio of the largest value to the least.


def tell(scenario: Scenario, settings: Settings, found: Found) -> Account:
    tried = [found.alternatives[at] for at in _order(settings.values)]
    has_costs = any(own.total_cost.high for own in tried)
    base = found.today or tried[0]
    rows = [
        (
            own.name + " (today)" * (own is found.today),
            own.quoted.percent + ", from another experiment" * (own.quoted != own.merit),
            "" if own is base else f"{100 * (own.merit.mean - base.merit.mean):+.3g}",
            f"{own.total_cost:,.0f}" if own.outlay < math.inf else "no limit",
        )[: 3 + has_costs]
        for own in tried
    ]
    gain = "Gain in points, on the same histories"
    header = ("Value", found.aim.capitalize(), gain, "Stock and running cost")[: 3 + has_costs]
    return Account(
        f"How do {found.aim} and cost depend on {settings.key}? Each value meets the same "
        f"{histories(settings.runs)}.",
        [_range(settings.key, found.aim, tried), *_costs(tried)],
        [Grid("The values", header, rows)],
        _decision(scenario, settings.key, found),
    )


def _range(key: str, aim: str, tried: Sequence[Alternative]) -> str:
    best, worst = (pick(tried, key=lambda own: own.merit.mean) for pick in (max, min))
    if best is worst:
        return f"At every value of {key}, {aim} is {best.quoted.percent}."
    doubt = " The intervals overlap." * (best.quoted.low <= worst.quoted.high)
    return (
        f"Over {key}, {aim} runs from {worst.quoted.percent} at {worst.name} "
        f"to {best.quoted.percent} at {best.name}.{doubt}"
    )


def _costs(tried: Sequence[Alternative]) -> Iterator[str]:
    priced = [own for own in tried if own.outlay < math.inf]
    if len({own.total_cost.mean for own in priced}) > 1:
        least = min(priced, key=lambda own: own.total_cost.mean)
        cost = least.total_cost
        others = (own for own in priced if own is not least)
        close = [own.name for own in others if own.total_cost.mean <= cost.high]
        words = f"The cost over the horizon is least at {least.name}: {cost.mean:,.0f}."
        if len(close) == len(priced) - 1:
            words = f"The cost over the horizon is about {cost.mean:,.0f} at every value."
        elif close:
            words += f" The cost at {listing(close)} is within its interval."
        yield words + " That puts no price on downtime." * (least.design.downtime_cost is None)
    if len(priced) < len(tried):
        yield "What is unlimited has no finite cost, so it is not ranked by cost."


def _decision(scenario: Scenario, key: str, found: Found) -> Decision | None:
    tried, today = found.alternatives, found.today
    is_stock = all(
        own.design.parts.keys() == scenario.parts.keys()
        and are_alike(restocked(own.design, stock_of(scenario)), scenario)
        for own in tried
    )
    is_idle = all(are_alike(own.design, tried[0].design) for own in tried)
    choice = choose(tried, today) if (is_stock or _CHOSEN.search(key)) and not is_idle else None
    if choice is None:
        return None
    why = (
        "it has the least total cost"
        if scenario.downtime_cost is not None
        else f"it is the cheapest whose {found.aim} is near the highest"
    )
    if choice is today:
        why = "no other is clearly better"
    gain = f"It gives {choice.quoted.percent}. Of the {len(tried)} values tried, {why}."
    decision = Decision(
        STOCK if is_stock else key, f"Set {key} to {choice.name}.", gain, weight_of(choice, today)
    )
    if choice is today:
        return replace(decision, action=f"Keep {key} at {choice.name}.")
    return replace(decision, gain=gain_of(choice, today, found.aim)) if today else decision


def _amounts(values: Sequence[str]) -> Floats | None:
    """The values as numbers, if all are durations, rates or shares. An endless one is infinite."""
    for read in hours, per_hour, _share:
        with suppress(ValueError):
            return np.array([np.inf if own.lower() in _ENDLESS else read(own) for own in values])
    return None


def _share(value: str) -> float:
    return float(value[:-1]) / 100 if value.endswith("%") else float(value)


def _order(values: Sequence[str]) -> list[int]:
    amounts = _amounts(values)
    return list(range(len(values)) if amounts is None else np.argsort(amounts, kind="stable"))


def draw(found: Found) -> Figures:
    sweep = found.tables[""]
    sweep = sweep.iloc[_order(list(sweep["value"]))]
    panels = [("Availability (%)", ["availability", "low", "high"], BLUE)]
    if (aim := found.aim) != "availability":
        panels.insert(0, (f"{aim.capitalize()} (%)", [aim, f"{aim}_low", f"{aim}_high"], GREEN))
    if sweep["cost_high"].any():
        panels.append(("Stock and running cost", ["cost", "cost_low", "cost_high"], VERMILION))
    amounts, key = _amounts(list(sweep["value"])), label(sweep["key"].iloc[0], _ACROSS)
    if amounts is None:
        figure = Figure(figsize=(PAGE_WIDTH, 1.3 + rows_height(labels(sweep["value"]))))
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (name, columns, colour) in zip(row, panels, strict=True):
            mean, low, high = (sweep[own] for own in columns)
            dots(axes, sweep["value"], mean, low, high, colour)
            axes.set_xlabel(name)
            (plain_numbers if "cost" in columns else percents)(axes.xaxis)
        figure.suptitle(f"{key}\nMeans, with 95% intervals", size=10)
        return {"": figure}
    figure = Figure(figsize=(PAGE_WIDTH, 1 + 1.9 * len(panels)))
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    places, is_log = _places(amounts)
    for axes, (name, columns, colour) in zip(column, panels, strict=True):
        _curve(axes, places, np.isinf(amounts), sweep[columns], colour)
        axes.set_ylabel(name)
        (plain_numbers if "cost" in columns else percents)(axes.yaxis)
    column[0].set_title("Means, with 95% intervals")
    column[-1].set_xlabel(key + " (log scale)" * is_log)
    _name_places(column[-1], places, labels(sweep["value"], 9))
    return {"": figure}


def _places(amounts: Floats) -> tuple[Floats, bool]:
    """Rising amounts to scale, from 0 to 1, and whether by their logarithms. Infinity is beyond."""
    finite = amounts[np.isfinite(amounts)]
    is_log = bool(len(finite) > 2 and finite[0] > 0 and finite[-1] >= _LOG_FROM * finite[0])
    scaled = np.log(finite) if is_log else finite
    scaled = (scaled - scaled[0]) / (np.ptp(scaled) or 1) if len(finite) else finite
    return np.append(scaled, [1.2] * (len(amounts) - len(finite))), is_log


def _curve(axes: Axes, x: Floats, is_endless: Bools, values: pd.DataFrame, colour: str) -> None:
    band(axes, x[~is_endless], *values[~is_endless].to_numpy().T, marker="o", color=colour)
    # An endless value is at no distance from the last one, so no line leads to it.
    for place, (mean, low, high) in zip(x[is_endless], values[is_endless].to_numpy(), strict=True):
        axes.errorbar(place, mean, [[mean - low], [high - mean]], marker="s", color=colour)
        axes.axhline(mean, color=colour, linestyle=":", linewidth=1)


def _name_places(axes: Axes, places: Floats, texts: list[str]) -> None:
    """A value too close to the last one named goes without a label."""
    reach = [(max(map(span, text.split("\n"))) + 1) / 2 / _ACROSS for text in texts]
    shown = [0]
    for at in range(1, len(places)):
        if places[at] - places[shown[-1]] >= (reach[at] + reach[shown[-1]]) * (places[-1] or 1):
            shown.append(at)
    axes.set_xticks(places[shown], [texts[at] for at in shown])
