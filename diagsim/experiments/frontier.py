"""Figure 8 of Gruber and Ben-Gal: random stocks, a genetic algorithm, and the frontier."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pydantic import Field

from diagsim.common.estimates import Estimate
from diagsim.experiments.ledger import Alternative, are_alike
from diagsim.experiments.outcome import Context, Outcome, cost_cell
from diagsim.experiments.settings import Simulated, stock_problems
from diagsim.scenario.keys import Stock
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_of
from diagsim.scenario.stock import read_stock, restocked

if TYPE_CHECKING:
    from diagsim.spares.frontier import Design, Frontier

_POPULATION = 30
_NEARLY = 1.1  # A stock with at most this many times the downtime stands in for an unlimited one.


class Settings(Simulated):
    """The frontier of cost against availability, beside random and evolved stocks."""

    effort: float = Field(1.0, gt=0, le=100, description="Scales how much is simulated.")
    random_stocks: int = Field(300, ge=0, le=10_000)
    generations: int = Field(
        20, ge=0, le=1000, description="Of the genetic algorithm. 0 leaves it out."
    )
    mark: dict[str, dict[str, Stock]] = Field(
        {}, description="Stocks to show, by name, as changes."
    )

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        yield from super().problems(scenario)
        yield from stock_problems(scenario, "mark", self.mark.values())


@dataclass(frozen=True)
class Found(Outcome):
    """The frontier, and what it offers in place of today's stock and of each marked one."""

    today: Alternative
    best: Alternative | None  # Of least total cost if downtime has a price, or else today's match.
    halving: Alternative | None  # The cheapest with at most half of today's downtime.
    marks: list[tuple[Alternative, Alternative | None]]  # Each with its match on the frontier.
    lacks_genetic: bool  # Whether the genetic algorithm was asked for, and is not installed.


def run(scenario: Scenario, settings: Settings, context: Context) -> Found:
    """Find the frontier, and simulate its rivals on the same histories."""
    import pandas as pd

    from diagsim.evaluation.monte_carlo import EVENT_CAP
    from diagsim.evaluation.trials import Provision, Trials
    from diagsim.spares.catalogue import require_searched_parts
    from diagsim.spares.frontier import REPORTING, find_frontier
    from diagsim.spares.genetic import StockSpace

    require_searched_parts(scenario)
    frontier = find_frontier(
        scenario, seed=context.seed, workers=context.workers, effort=settings.effort
    )
    designs, today = frontier.designs, stock_of(scenario)
    rows = [_row("frontier", d.shelves, d.cost, d.availability.complement()) for d in designs]
    trials = Trials(scenario, context.seed, context.workers)
    histories = int(settings.effort * EVENT_CAP / trials.events / 2)
    fresh = frontier.report_runs or range(REPORTING, REPORTING + max(histories // 100, 10))

    def measure(series: str, stocks: list[Any], runs: range) -> None:
        found = trials.measure(list(map(Provision, stocks)), runs, f"Simulating {series}")
        for stock, measured in zip(stocks, found, strict=True):
            cost = cost_cell(frontier.cost_of(restocked(scenario, stock)))
            rows.append(_row(series, today | stock, cost, measured.unavailability))

    varied = [shelf for shelf in today if len({design.shelves[shelf] for design in designs}) > 1]
    space = StockSpace(
        {shelf: max(d.shelves[shelf] or 0 for d in designs) + 1 for shelf in varied},
        trials,
    )
    if varied and settings.random_stocks:
        cloud = space.random(settings.random_stocks, context.seed)
        measure(
            "random stocks",
            list(map(space.stock, cloud)),
            fresh[: max(histories // 3 // len(cloud), 10)],
        )
    evolves = bool(varied and settings.generations)
    if evolves and find_spec("pymoo"):
        runs = range(max(histories // (_POPULATION * settings.generations), 10))
        front = space.evolve(runs, _POPULATION, settings.generations, context.seed)
        measure("genetic algorithm", list(map(space.stock, front)), fresh)

    def marked(name: str, stock: Mapping[Shelf, int | None]) -> Alternative:
        design = restocked(scenario, stock)
        (found,) = trials.measure([Provision(stock)], fresh, f"Simulating {name}")
        availability, cost = found.unavailability.complement(), frontier.cost_of(design)
        measurement = context.ledger.enter(design, availability)
        return Alternative(name, design, cost, measurement, availability)

    def offered(own: Design | None) -> Alternative | None:
        if own is None:
            return None
        benches = own.workbenches or scenario.workbenches
        design = replace(restocked(scenario, own.shelves), workbenches=benches)
        measurement = context.ledger.enter(design, own.availability)
        return Alternative("frontier", design, own.cost, measurement, own.availability)

    marks = [marked(name, read_stock(scenario, stock)) for name, stock in settings.mark.items()]
    now = next((own for own in marks if are_alike(own.design, scenario)), None)
    now = now or marked("today", {})
    marks = marks or [now]
    rows += [
        _row(own.name, stock_of(own.design), cost_cell(own.outlay), own.merit.complement())
        for own in marks
    ]
    half = (1 + now.merit.mean) / 2
    halving = (own for own in designs if own.availability.mean >= half > now.merit.high)
    return Found(
        {"": pd.DataFrame(rows)},
        now,
        offered(frontier.best or _match(frontier, now)),
        offered(next(halving, None)),
        [(own, offered(_match(frontier, own))) for own in marks],
        evolves and not find_spec("pymoo"),
    )


def _match(frontier: Frontier, rival: Alternative) -> Design | None:
    """The best stock for the rival's money or, if that has no limit, the cheapest that nears it."""
    if rival.outlay < math.inf:
        return next((own for own in reversed(frontier.designs) if own.cost <= rival.outlay), None)
    enough = 1 - _NEARLY * (1 - rival.merit.mean)
    near = (own for own in frontier.designs if own.availability.mean >= enough)
    return next(near, frontier.designs[-1])


def _row(
    series: str, stock: Mapping[Shelf, int | None], cost: float, unavailability: Estimate
) -> dict[str, Any]:
    shelves = {f"stock_{shelf}": units for shelf, units in stock.items() if units is not None}
    return {"series": series, "cost": cost, **unavailability.columns("unavailability"), **shelves}
