"""Choosing among the designs that an experiment compared, and saying what the choice gains."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from diagsim.common.errors import counted, listing
from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid
from diagsim.experiments.ledger import Alternative
from diagsim.experiments.outcome import holding
from diagsim.report.account import COMPARED, KEPT, STOCK, Decision
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import by_name, stock_of
from diagsim.scenario.units import readable

if TYPE_CHECKING:
    from diagsim.evaluation.performance import Downtime

FOR_A_SPARE = "waiting for a spare"
_SLIGHT = 0.05  # A saving may cost this share more downtime, at the end of its interval.
_MOST_NAMED = 10


def choose(alternatives: Sequence[Alternative], baseline: Alternative | None) -> Alternative | None:
    """The design to take, which is the baseline unless another is clearly better.

    Where downtime has a price, that is the one of least total cost. Elsewhere it is the cheapest
    of those whose availability is not clearly below the highest.
    """
    priced = [own for own in alternatives if own.outlay < math.inf]
    if not priced:
        return baseline
    if priced[0].design.downtime_cost is None:
        highest = max(priced, key=lambda own: own.merit.mean)
        priced = [own for own in priced if own.merit.high >= highest.merit.low]
    best = min(priced, key=lambda own: (own.total_cost.mean, own is not baseline, -own.merit.mean))
    return best if baseline is None or _is_better(best, baseline) else baseline


def _is_better(design: Alternative, baseline: Alternative) -> bool:
    is_cheaper = design.total_cost.high < baseline.total_cost.low
    if design.design.downtime_cost is not None:
        return is_cheaper
    slight = _SLIGHT * (1 - baseline.quoted.mean)
    is_as_good = design.merit.low >= baseline.merit.mean - slight
    return design.merit.low > baseline.merit.high or (is_cheaper and is_as_good)


def weight_of(choice: Alternative, baseline: Alternative | None) -> float:
    """Of two comparisons, the one that removes the larger share of the downtime counts more."""
    if baseline is None or choice is baseline:
        return KEPT
    left, before = (1 - own.quoted.mean for own in (choice, baseline))
    return COMPARED + (max(1 - left / before, 0) if before else 0)


def stock_decision(
    scenario: Scenario, choice: Alternative, baseline: Alternative, weight: float, why_not: str
) -> Decision:
    """Say how to change the scenario's stock. `why_not` is the reason if the baseline is chosen."""
    today, wanted = quantities(scenario), quantities(choice.design)
    steps = [f"{name} from {today[name]} to {n}" for name, n in wanted.items() if n != today[name]]
    action = f"Change the stock of {listing(steps)}."
    if len(steps) > _MOST_NAMED:
        action = f"Change the stock on {len(steps):,} shelves, which the report's table lists."
    elif not steps:
        action = f"Keep today's stock: {stock_named(scenario)}."
    gain = f"It gives {choice.quoted.percent}. {why_not}"
    if choice is not baseline:
        against = "" if quantities(baseline.design) == today else f"Against {baseline.name}: "
        gain = against + gain_of(choice, baseline)
    if scenario.demand:
        gain += " This goes by availability, and does not count production that is partly lost."
    return Decision(STOCK, action, gain, weight)


def gain_of(choice: Alternative, baseline: Alternative, aim: str = "availability") -> str:
    """What taking one design in place of another does to the aim and to the costs."""
    before, after = baseline.quoted, choice.quoted
    words = f"{aim.capitalize()} goes from {level(before)} to {after.percent}"
    if aim == "availability":
        horizon = choice.design.horizon or 0
        hours = (amount(horizon * (1 - own.mean)) for own in (before, after))
        words += f", and a system's downtime in {readable(horizon)} from {' to '.join(hours)} hours"
    words += "."
    if baseline.outlay == math.inf:
        return f"{words} It costs {choice.outlay:,.0f}, in place of a stock with no limit."
    if choice.running_cost and choice.running_cost.mean:
        extra = choice.total_cost.mean - baseline.total_cost.mean
        return f"{words} With running costs over that time, it costs {_more(extra)}."
    return f"{words} It costs {_more(choice.outlay - baseline.outlay)}." if choice.outlay else words


def _more(extra: float) -> str:
    return f"{abs(extra):,.0f} {'more' if extra > 0 else 'less'}" if round(extra) else "the same"


def level(availability: Estimate) -> str:
    """An availability without its interval."""
    return Estimate.exact(availability.mean).percent


def amount(value: float) -> str:
    """A number to three figures, or to the unit if it is larger."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def points(gain: Estimate) -> str:
    """A gain in availability, in percentage points, with as many digits as its interval needs."""
    size = 100 * (gain.high - gain.low or abs(gain.mean))
    digits = min(max(1 - math.floor(math.log10(size)), 2), 9) if size else 2
    return f"{gain.scaled(100).shifted(0.0):+.{digits}f}"  # Adding 0 turns -0 into 0.


def cost(value: float) -> str:
    return f"{value:,.0f}" if value < math.inf else "no limit"


def quantities(design: Scenario) -> dict[str, str]:
    """The units on each shelf, and the workbenches if they have a price."""
    counts = by_name(stock_of(design))
    if design.workbench_cost is not None:
        counts["workbenches"] = design.workbenches
    return {name: "unlimited" if units is None else f"{units:,}" for name, units in counts.items()}


def stock_named(design: Scenario) -> str:
    """Name the shelves that hold something, or count them if they are many."""
    held = [holding(name, units) for name, units in quantities(design).items() if units != "0"]
    if len(held) > _MOST_NAMED:
        return f"spares on {len(held):,} shelves"
    return listing(held) or "no spares"


def stock_grid(stocks: Mapping[str, Alternative]) -> Grid:
    """A column for each stock and a row for each shelf, with the shelves that differ first."""
    columns = [quantities(own.design) for own in stocks.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    rows.sort(key=lambda row: len(set(row[1:])) == 1)
    totals = [
        ["Cost", *(cost(own.outlay) for own in stocks.values())],
        ["Availability", *(level(own.quoted) for own in stocks.values())],
    ]
    return Grid("The stocks", ["Stock", *stocks], totals + rows)


def most_awaited(scenario: Scenario, causes: Iterable[Downtime]) -> tuple[str, float] | None:
    """The part whose lack causes the most downtime, and its share of all the downtime."""
    parts = {component.id: component.part for component in scenario.components}
    hours: dict[str, float] = defaultdict(float)
    total = 0.0
    for row in causes:
        total += row.hours
        if row.cause == FOR_A_SPARE and row.hours and (part := parts.get(row.component)):
            hours[part] += row.hours
    worst = max(hours, key=hours.__getitem__, default=None)
    return None if worst is None else (worst, hours[worst] / total)


def histories(count: int) -> str:
    return counted(count, "history", "histories")
