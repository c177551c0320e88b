"""A scenario's stock as a mapping from `PART` or `PART@SITE` to units, and changing it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from diagsim.common.errors import InputError, quote, unknown
from diagsim.scenario import limits
from diagsim.scenario.model import Scenario


def stock_of(scenario: Scenario) -> dict[str, int | None]:
    """Every shelf, the depot's first and then each site's. None is unlimited."""
    stock = {name: part.stock for name, part in scenario.parts.items()}
    for site in scenario.sites:
        stock |= {f"{name}@{site.name}": site.stock.get(name, 0) for name in scenario.parts}
    return stock


def stock_cost(scenario: Scenario, stock: Mapping[str, int | None]) -> float:
    """The price of all the spares that have a price and a number."""
    return float(
        sum(
            (scenario.parts[shelf.partition("@")[0]].cost or 0) * (units or 0)
            for shelf, units in stock.items()
        )
    )


def with_stock(scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
    if not changes:
        return scenario
    stock = stock_of(scenario)
    for shelf, given in changes.items():
        if shelf not in stock:
            raise InputError(f"stock: {unknown('part', shelf, stock)}")
        stock[shelf] = units = _units(shelf, given)
        if "@" in shelf:
            if units is None:
                raise InputError(f"stock of {quote(shelf)}: a site's stock must be a number.")
        elif units is not None and not scenario.parts[shelf].can_be_limited:
            raise InputError(
                f"stock of {quote(shelf)}: a limited stock needs either `turnaround` or "
                f"`discard: true`. Add one to the part in {scenario.path}."
            )
    parts = {name: replace(part, stock=stock[name]) for name, part in scenario.parts.items()}
    sites = tuple(
        replace(site, stock={name: stock[f"{name}@{site.name}"] or 0 for name in parts})
        for site in scenario.sites
    )
    return replace(scenario, parts=parts, sites=sites)


def _units(shelf: str, given: object) -> int | None:
    if given is None or str(given).lower() == "unlimited":
        return None
    text = str(given).removesuffix(".0")
    if not (text.isascii() and text.isdigit() and len(text) < 9 and int(text) <= limits.STOCK):
        raise InputError(
            f"stock of {quote(shelf)}: must be a whole number from 0 to {limits.STOCK:,}, "
            f"or `unlimited`, not {quote(given)}."
        )
    return int(text)


def workbenches_cost(scenario: Scenario, workbenches: int | None) -> float:
    """The price of so many workbenches, or nothing if they lack a price or a number."""
    return (workbenches or 0) * (scenario.workbench_cost or 0)


def comparable_costs(designs: Sequence[Scenario]) -> list[float]:
    """What each design's spares and workbenches cost, for ranking the designs against each other.

    An unlimited number of something that has a price costs infinitely much. Only what is unlimited
    in every design is left out, since it does not tell them apart.
    """
    outlays = [_outlay(design) for design in designs]
    limited = {item for outlay in outlays for item, cost in outlay.items() if cost < math.inf}
    return [sum((outlay.get(item, 0.0) for item in sorted(limited)), 0.0) for outlay in outlays]


def _outlay(design: Scenario) -> dict[str, float]:
    """By shelf, and under the empty name for the workbenches."""
    items = {
        shelf: (units, design.parts[shelf.partition("@")[0]].cost)
        for shelf, units in stock_of(design).items()
    }
    items[""] = design.workbenches, design.workbench_cost
    return {
        item: price * (math.inf if units is None else units)
        for item, (units, price) in items.items()
        if price
    }
