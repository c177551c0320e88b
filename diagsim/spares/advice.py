"""The answer to "what should I stock?": the frontier, set beside today's stock."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from diagsim.common.errors import InputError, unknown
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.common.workers import Workers
from diagsim.evaluation.evaluate import Effort, evaluate
from diagsim.evaluation.trials import Aim
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import stock_of, workbenches_cost
from diagsim.scenario.stock import restocked
from diagsim.spares.catalogue import searched_parts, with_ample_stock
from diagsim.spares.choice import PlannedReplacement, Question, choose
from diagsim.spares.frontier import WORKBENCHES, Design

_EFFORT = Effort(events=3e7, fewest_runs=10, most_runs=100_000)


@dataclass(frozen=True)
class Ceiling:
    """What ample stock would give, and what keeps it from being more.

    Attributes
    ----------
    availability : Estimate
        The availability with ample stock of every part that is searched.
    causes : dict of str to float
        Each cause's share of the downtime that is left or, if that is the aim, of lost production.
    components : list of str
        The three components with the most of it.
    production : Estimate or None
        The share of the demand that is met, if the scenario has one.
    """

    availability: Estimate
    causes: dict[str, float]
    components: list[str]
    production: Estimate | None


class Purchase(NamedTuple):
    """A shelf, or the workbenches, that the best stock changes. A surplus is negative."""

    item: str
    part: str | None
    site: str | None
    today: int | None  # None is unlimited.
    best: int
    buy: int
    cost: float


@dataclass(frozen=True, repr=False)
class Advice:
    """What a search found. `api.optimize.Optimum` describes each field."""

    name: str
    method: Literal["exact", "simulation"]
    seed: int
    budget: float | None
    target: float | None
    aim: Aim
    frontier: list[Design]
    best: Design | None
    today: Design
    shopping_list: dict[str, int]
    preventive: dict[str, PlannedReplacement]
    saving: Estimate | None
    ceiling: Ceiling | None
    search_histories: int
    kept: list[str]
    assumptions: list[str]
    purchases: list[Purchase] = field(repr=False)


def check_question(budget: float | None, target: float | None, effort: float) -> None:
    if budget is not None and target is not None:
        raise InputError(f"give either {option('budget')} or {option('target')}, not both.")
    if budget is not None and not 0 <= budget < math.inf:
        raise InputError(f"{option('budget')} must be a cost of 0 or more, not {budget}.")
    if target is not None and not 0 < target <= 1:
        raise InputError(f"{option('target')} is a share from 0 to 1, such as 0.999, not {target}.")
    if not 0 < effort <= 100:
        raise InputError(f"{option('effort')} must be above 0 and at most 100, not {effort}.")


def advise(
    scenario: Scenario,
    *,
    budget: float | None,
    target: float | None,
    aim: Aim,
    preventive: Sequence[str],
    effort: float,
    seed: int,
    workers: Workers,
) -> Advice:
    """Search the stocks, and the ages of the `preventive` parts, and say what to buy."""
    scenario.require_simulable()
    if aim not in get_args(Aim):
        raise InputError(f"{option('aim')}: {unknown('value', aim, get_args(Aim))}")
    if aim == "production" and scenario.demand is None:
        raise scenario.error("demand", "production is a share of this. Add it, and capacities.")
    question = Question(budget, target, aim, effort, seed, workers)
    choice = choose(scenario, preventive, question)
    found, best, searched = choice.frontier, choice.best, searched_parts(scenario)
    benches = scenario.workbenches if scenario.workbench_cost is not None else None
    if choice.today:
        now = choice.today.performance
    else:
        now = evaluate(
            scenario, method="exact if possible", runs=_EFFORT, seed=seed, workers=workers
        )
    today = Design.of(stock_of(scenario), found.cost_of(scenario), now, benches)
    if choice.today and math.isfinite(today.cost):
        today = replace(today, total_cost=now.cost_beyond_stock.shifted(today.cost))
    is_out_of_reach = target is not None and not best
    purchases = _purchases(scenario, today, best) if best else []
    return Advice(
        name=scenario.name,
        method="exact" if found.is_exact and not preventive else "simulation",
        seed=seed,
        budget=budget,
        target=target,
        aim=aim,
        frontier=found.designs,
        best=best,
        today=today,
        shopping_list={own.item: own.buy for own in purchases if own.part},
        purchases=purchases,
        preventive=choice.preventive,
        saving=choice.saving if today.total_cost else None,
        ceiling=_ceiling(choice.at_ages, aim, seed, workers) if is_out_of_reach else None,
        search_histories=choice.histories,
        kept=[name for name in scenario.parts if name not in searched],
        assumptions=flattering_defaults(restocked(scenario, found.designs[-1].shelves)),
    )


def _purchases(scenario: Scenario, today: Design, best: Design) -> list[Purchase]:
    purchases = []
    for shelf, units in best.shelves.items():
        if units is not None and units != (before := today.shelves[shelf]):
            buy, price = units - (before or 0), scenario.parts[shelf.part].cost or 0
            purchases.append(Purchase(str(shelf), *shelf, before, units, buy, buy * price))
    if best.workbenches and best.workbenches != (before := today.workbenches):
        buy = best.workbenches - (before or 0)
        cost = workbenches_cost(scenario, buy)
        purchases.append(Purchase(WORKBENCHES, None, None, before, best.workbenches, buy, cost))
    return purchases


def _ceiling(scenario: Scenario, aim: Aim, seed: int, workers: Workers) -> Ceiling:
    ample = with_ample_stock(scenario)
    best = evaluate(ample, method="exact if possible", runs=_EFFORT, seed=seed, workers=workers)
    # Only histories show the causes.
    sampled = best if best.sample else evaluate(ample, runs=_EFFORT, seed=seed, workers=workers)
    hours_by = sampled.losses_by if aim == "production" else sampled.downtime_by
    total = sum(hours_by("cause").values())
    causes = {cause: hours / total for cause, hours in hours_by("cause").items()}
    return Ceiling(best.availability, causes, list(hours_by("component"))[:3], best.production)
