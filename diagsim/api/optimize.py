"""`diagsim.optimize`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.errors import InputError, listing
from diagsim.common.estimates import DEFAULT_SEED, Estimate
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.options import option
from diagsim.common.summary import Grid, Summary
from diagsim.common.workers import Workers, start_workers
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import stock_of
from diagsim.scenario.stock import restocked
from diagsim.simulation.build import build_model
from diagsim.simulation.exact import ExactModel, NotExact
from diagsim.simulation.monte_carlo import compiled_sampler, sample
from diagsim.simulation.performance import Performance, from_exact, from_tally
from diagsim.spares.catalogue import is_searched
from diagsim.spares.frontier import Design, check_question, find_frontier

if TYPE_CHECKING:
    from diagsim.report.style import Figure

_ROWS_SHOWN, _MOST_COLUMNS = 15, 6
_EVENTS_FOR_ONE_DESIGN = 3e7


@dataclass(frozen=True)
class Ceiling:
    """What ample stock would give, and what keeps it from being more."""

    availability: Estimate
    causes: dict[str, float]  # Shares of the downtime that is left.
    components: list[str]  # Those with the most of it.


@dataclass(frozen=True, repr=False)
class Optimum(Result):
    name: str
    method: str  # "exact" or "simulation".
    seed: int
    budget: float | None
    target: float | None
    frontier: list[Design]
    best: Design | None  # None without a question, or where no stock answers it.
    today: Design
    shopping_list: dict[str, int]  # Units to add to each limited shelf. Negative ones are surplus.
    ceiling: Ceiling | None  # Given where a target is out of reach.
    search_histories: int
    kept: list[str]  # Parts whose stock is not searched.
    assumptions: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """The frontier, with a column for each shelf."""
        return pd.DataFrame(
            {
                "cost": design.cost,
                **design.availability.columns("availability"),
                **({"workbenches": design.workbenches} if design.workbenches else {}),
                **{
                    f"stock_{shelf}": units
                    for shelf, units in design.stock.items()
                    if units is not None
                },
            }
            for design in self.frontier
        )

    def summary(self) -> Summary:
        source = (
            "the exact model" if self.method == "exact" else f"fresh histories, seed {self.seed}"
        )
        today = self.today.availability.percent
        return [
            f"{self.name}: {len(self.frontier):,} stocks on the frontier. "
            f"Availabilities are from {source}.",
            f"Today's stock costs {self.today.cost:,.0f} and gives {today}."
            if math.isfinite(self.today.cost)
            else f"Today's stock gives {today}, but part of it is unlimited, at no finite cost.",
            *self._answer(),
            self._frontier(),
            *(
                [
                    "Not searched, for want of a `cost` or one-for-one refills: "
                    f"{listing(self.kept)}."
                ]
                if self.kept
                else []
            ),
            "Assumed: " + " ".join(self.assumptions),
        ]

    def _answer(self) -> Iterator[str | Grid]:
        target = f"{100 * (self.target or 0):.10g}%"
        if self.best:
            question = f"to reach {target}" if self.budget is None else f"for {self.budget:,.0f}"
            yield (
                f"The best stock {question} costs {self.best.cost:,.0f} "
                f"and gives {self.best.availability.percent}."
            )
            if self.target and self.best.availability.low < self.target:
                yield "Its interval includes values below the target. More --effort narrows it."
            yield self._shopping(self.best)
        elif self.ceiling:
            yield (
                f"No stock found reaches {target}. "
                f"With ample stock the ceiling is {self.ceiling.availability.percent}."
            )
            if causes := [f"{cause} {share:.0%}" for cause, share in self.ceiling.causes.items()]:
                yield (
                    f"The downtime left is {listing(causes)}, "
                    f"most of it from {listing(self.ceiling.components)}."
                )
        elif self.budget is not None:
            yield (
                "No stock is within the budget: "
                f"what is not searched already costs {self.frontier[0].cost:,.0f}."
            )

    def _shopping(self, best: Design) -> str | Grid:
        today = self.today.quantities
        rows = [
            (name, "unlimited", str(units), "")
            if (before := today.get(name)) is None
            else (name, str(before), str(units), f"{units - before:+}")
            for name, units in best.quantities.items()
            if units != today.get(name)
        ]
        header = "Item", "Today", "Best", "Buy"
        return Grid("Shopping list", header, rows) if rows else "That is today's stock."

    def _frontier(self) -> Grid:
        shown = np.unique(np.linspace(0, len(self.frontier) - 1, _ROWS_SHOWN).round().astype(int))
        designs = [self.frontier[at] for at in shown]
        items = pd.DataFrame(design.quantities for design in designs)
        items = items.loc[:, items.nunique() > 1]
        if items.shape[1] > _MOST_COLUMNS:
            items = items.sum(axis=1).to_frame("Items")
        rows = [
            (f"{design.cost:,.0f}", design.availability.percent, *map(str, units))
            for design, units in zip(designs, items.to_numpy(), strict=True)
        ]
        title = "The frontier"
        if len(rows) < len(self.frontier):
            title += f" ({len(rows)} of its stocks; --out writes all)"
        return Grid(title, ("Cost", "Availability", *items), rows)

    def plot(self) -> Figure:
        from diagsim.report import charts

        series = {
            "frontier": self.frontier,
            "today": [self.today] if math.isfinite(self.today.cost) else [],
            "best": [self.best] if self.best else [],
        }
        return charts.frontier(
            pd.DataFrame(
                {
                    "series": name,
                    "cost": design.cost,
                    **design.availability.complement().columns("unavailability"),
                }
                for name, designs in series.items()
                for design in designs
            )
        )


def optimize(
    scenario: ScenarioSource,
    *,
    budget: float | None = None,
    target: float | None = None,
    effort: float = 1.0,
    seed: int = DEFAULT_SEED,
    out: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Optimum:
    """Find the frontier of cost against availability, and the best stock for a budget or a target.

    `effort` scales how much is simulated. `out` writes the frontier as a table or a picture.
    """
    scenario = as_scenario(scenario)
    check_question(budget, target)
    if not 0 < effort <= 100:
        raise InputError(f"{option('effort')} must be above 0 and at most 100, not {effort}.")
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=scenario.inputs)
    with start_workers(workers, cluster) as pool:
        found = find_frontier(
            scenario, budget=budget, target=target, seed=seed, workers=pool, effort=effort
        )
        best = found.best
        benches = scenario.workbenches if scenario.workbench_cost is not None else None
        cost = found.cost_of(scenario)
        today = Design.of(
            stock_of(scenario), cost, _performance(scenario, seed, pool).availability, benches
        )
        ceiling = _ceiling(scenario, seed, pool) if target is not None and best is None else None
    changes = {
        shelf: (units, today.stock[shelf]) for shelf, units in (best.stock if best else {}).items()
    }
    result = Optimum(
        name=scenario.name,
        method="exact" if found.is_exact else "simulation",
        seed=seed,
        budget=budget,
        target=target,
        frontier=found.designs,
        best=best,
        today=today,
        shopping_list={
            s: new - (old or 0)
            for s, (new, old) in changes.items()
            if new is not None and new != old
        },
        ceiling=ceiling,
        search_histories=found.search_histories,
        kept=[name for name, part in scenario.parts.items() if not is_searched(scenario, part)],
        assumptions=flattering_defaults(restocked(scenario, found.designs[-1].shelves)),
    )
    if path:
        result._save(path, lambda: result.table)
    return result


def _performance(
    scenario: Scenario, seed: int, workers: Workers, *, exact: bool = True
) -> Performance:
    with suppress(NotExact):
        if exact:
            return from_exact(scenario, ExactModel.of(scenario))
    model = build_model(scenario)
    sampler = compiled_sampler(model, seed)
    runs = int(np.clip(_EVENTS_FOR_ONE_DESIGN / model.events, 10, 100_000))
    return from_tally(model, sample(sampler, runs, workers)[0], sampler)


def _ceiling(scenario: Scenario, seed: int, workers: Workers) -> Ceiling:
    searched = {name for name, part in scenario.parts.items() if is_searched(scenario, part)}
    shelves = [shelf for shelf in stock_of(scenario) if shelf.part in searched]
    ample = restocked(scenario, {shelf: 2000 if shelf.site else None for shelf in shelves})
    if scenario.workbench_cost is not None:
        ample = replace(ample, workbenches=None)
    simulated = _performance(ample, seed, workers, exact=False)
    causes = {
        cause: hours / simulated.downtime_hours.mean
        for cause, hours in simulated.downtime_by("cause").items()
    }
    worst = list(simulated.downtime_by("component"))[:3]
    return Ceiling(_performance(ample, seed, workers).availability, causes, worst)
