"""Figure 8 of Gruber and Ben-Gal: random stocks, a genetic algorithm, and the frontier."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import Any

from pydantic import Field

from diagsim.common.estimates import Estimate
from diagsim.experiments.outcome import Context, Outcome, cost_cell
from diagsim.experiments.settings import Simulated, stock_problems
from diagsim.scenario.keys import Stock
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_of
from diagsim.scenario.stock import read_stock, restocked

_POPULATION = 30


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


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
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
    findings = [
        f"The frontier has {len(designs)} stocks, "
        f"from {designs[0].availability.mean:.2%} at a cost of "
        f"{designs[0].cost:,.0f} to {designs[-1].availability.mean:.4%} at {designs[-1].cost:,.0f}."
    ]
    if varied and settings.random_stocks:
        cloud = space.random(settings.random_stocks, context.seed)
        measure(
            "random stocks",
            list(map(space.stock, cloud)),
            fresh[: max(histories // 3 // len(cloud), 10)],
        )
    if varied and settings.generations and find_spec("pymoo"):
        runs = range(max(histories // (_POPULATION * settings.generations), 10))
        front = space.evolve(runs, _POPULATION, settings.generations, context.seed)
        measure("genetic algorithm", list(map(space.stock, front)), fresh)
    elif settings.generations and varied:
        findings.append('The genetic algorithm was left out. It needs: pip install ".[genetic]"')
    for name, stock in (settings.mark or {"today": {}}).items():
        measure(name, [read_stock(scenario, stock)], fresh)
        cost, *unavailability = (rows[-1][key] for key in ("cost", "unavailability", "low", "high"))
        gives = Estimate(*unavailability).complement().percent
        if math.isnan(cost):
            findings.append(
                f"The stock called {name!r} gives {gives}, but part of it is unlimited, "
                "so it has no finite cost."
            )
        elif within := [design for design in designs if design.cost <= cost]:
            findings.append(
                f"The stock called {name!r} costs {cost:,.0f} and gives {gives}. "
                f"For that money the frontier gives {within[-1].availability.percent}."
            )
    return Outcome(findings, {"": pd.DataFrame(rows)})


def _row(
    series: str, stock: Mapping[Shelf, int | None], cost: float, unavailability: Estimate
) -> dict[str, Any]:
    shelves = {f"stock_{shelf}": units for shelf, units in stock.items() if units is not None}
    return {"series": series, "cost": cost, **unavailability.columns("unavailability"), **shelves}
