"""Where a scenario keeps its spares, and what they cost."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from diagsim.scenario.model import Scenario


class Shelf(NamedTuple):
    """The spares of one part in one place. Users write it as `PART`, or as `PART@SITE`."""

    part: str
    site: str | None = None  # None is the depot, or the only store where there are no sites.

    def __str__(self) -> str:
        return self.part if self.site is None else f"{self.part}@{self.site}"


# The units on some shelves. None is unlimited.
Stock: TypeAlias = Mapping[Shelf, int | None]


def stock_of(scenario: Scenario) -> dict[Shelf, int | None]:
    """Every shelf, the depot's first and then each site's."""
    stock = {Shelf(name): part.stock for name, part in scenario.parts.items()}
    for site in scenario.sites:
        stock |= {Shelf(name, site.name): site.stock.get(name, 0) for name in scenario.parts}
    return stock


def by_name(stock: Stock) -> dict[str, int | None]:
    """A stock as users see it."""
    return {str(shelf): units for shelf, units in stock.items()}


def stock_cost(scenario: Scenario, stock: Stock) -> float:
    """The price of all the spares that have a price and a number."""
    prices = ((scenario.parts[shelf.part].cost or 0) * (n or 0) for shelf, n in stock.items())
    return float(sum(prices))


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
    return [math.fsum(outlay.get(item, 0.0) for item in limited) for outlay in outlays]


def _outlay(design: Scenario) -> dict[Shelf | None, float]:
    """The cost of each shelf, and under None that of the workbenches."""
    items: dict[Shelf | None, tuple[int | None, float | None]] = {
        shelf: (units, design.parts[shelf.part].cost) for shelf, units in stock_of(design).items()
    }
    items[None] = design.workbenches, design.workbench_cost
    return {
        item: price * (math.inf if units is None else units)
        for item, (units, price) in items.items()
        if price
    }
