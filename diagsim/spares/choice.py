"""Choosing the best policy: from the frontier and, where total cost decides, by descent."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.common.workers import Workers
from diagsim.evaluation.trials import Aim
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import stock_of
from diagsim.scenario.stock import restocked
from diagsim.spares.ages import age_of, candidate_ages, first_choice, with_ages
from diagsim.spares.catalogue import require_searched_parts, searched_parts
from diagsim.spares.costing import MOST_TRIALS, Costed, Costing
from diagsim.spares.descent import Descent
from diagsim.spares.frontier import Design, Frontier, find_frontier

_ROUGH = 0.2  # The effort for the frontier from which the search over ages starts.


@dataclass(frozen=True)
class PlannedReplacement:
    """Whether to replace a part's units before they fail, and when.

    Attributes
    ----------
    age : float or None
        The hours between planned replacements. None is running to failure.
    by : {"age", "calendar"}
        Whether those are a unit's operating hours, or a period on the calendar.
    saving : Estimate or None
        The total cost that this saves over the horizon, against running the part to failure with
        the stock that suits that. It is None where the part does run to failure.
    """

    age: float | None
    by: Literal["age", "calendar"]
    saving: Estimate | None


@dataclass(frozen=True)
class Question:
    """What is asked of a search, and the means that it has."""

    budget: float | None
    target: float | None
    aim: Aim
    effort: float
    seed: int
    workers: Workers

    def frontier(self, scenario: Scenario, share: float = 1.0) -> Frontier:
        return find_frontier(
            scenario,
            budget=self.budget,
            target=self.target,
            aim=self.aim,
            seed=self.seed,
            workers=self.workers,
            effort=share * self.effort,
        )

    def costing(self, scenario: Scenario, *, is_exact: bool) -> Costing:
        return Costing(
            scenario, is_exact=is_exact, effort=self.effort, seed=self.seed, workers=self.workers
        )


@dataclass(frozen=True)
class Choice:
    """What a search chose. The last three are given only where total cost was weighed."""

    at_ages: Scenario  # With the ages that were chosen, to which the frontier belongs.
    frontier: Frontier
    best: Design | None
    histories: int
    preventive: dict[str, PlannedReplacement] = field(default_factory=dict)
    today: Costed | None = None
    saving: Estimate | None = None  # Of the best policy over today's.


def choose(scenario: Scenario, preventive: Sequence[str], question: Question) -> Choice:
    """Answer the question, with the ages of the `preventive` parts searched too."""
    if preventive:
        return _with_ages(scenario, preventive, question)
    require_searched_parts(scenario)
    frontier = question.frontier(scenario)
    choice = Choice(scenario, frontier, frontier.best, frontier.search_histories)
    if scenario.downtime_cost is None or not frontier.best:
        return choice
    costing = question.costing(scenario, is_exact=frontier.is_exact)
    policy = _policy(scenario, frontier.best)
    searched = searched_parts(scenario)
    # A descent that could not try each shelf once would change next to nothing.
    is_small = len(searched) * (1 + len(scenario.sites)) <= MOST_TRIALS
    if question.budget is None and question.target is None and is_small:
        policy = Descent(costing, searched).from_policy(policy)
    return _costed(choice, scenario, costing.report_on(policy), costing, question)


def _with_ages(scenario: Scenario, parts: Sequence[str], question: Question) -> Choice:
    """Choose the ages and the stock together, and then find the frontier at those ages."""
    candidates = candidate_ages(scenario, parts)
    if question.aim == "production":
        raise InputError(
            f"{option('preventive')} weighs the cost of downtime, and lost production has none. "
            f"Leave out {option('aim')}, or compare ages in a `sweep`."
        )
    if scenario.downtime_cost is None and question.target is None:
        raise scenario.error(
            "downtime_cost",
            f"{option('preventive')} seeks the least total cost, and without this the cheapest "
            f"plant would be one that stays down. Add it, or give a {option('target')}.",
        )
    costing = question.costing(scenario, is_exact=False)
    start = with_ages(scenario, first_choice(scenario, candidates, costing, question.target))
    rough = question.frontier(start, _ROUGH)
    stocked = searched_parts(scenario) if question.budget is None else set()
    descent = Descent(costing, stocked, candidates, question.target)
    nearest = rough.designs[0 if question.target is None else -1]
    policy = descent.from_policy(_policy(start, rough.best or nearest))
    at_ages = with_ages(scenario, {part: age_of(policy, part) for part in parts})
    frontier = question.frontier(at_ages)
    if frontier.best and (question.budget is not None or question.target is not None):
        policy = _policy(at_ages, frontier.best)
    best, planned = costing.report_on(policy), {}
    for part in parts:
        maintenance = policy.parts[part].maintenance
        assert maintenance is not None
        planned[part] = PlannedReplacement(None, maintenance.by, None)
        if math.isfinite(maintenance.interval):
            saving = best.saving_over(costing.report_on(descent.run_to_failure(policy, part)))
            planned[part] = PlannedReplacement(maintenance.interval, maintenance.by, saving)
    histories = rough.search_histories + frontier.search_histories
    choice = Choice(at_ages, frontier, frontier.best, histories, planned)
    return _costed(choice, scenario, best, costing, question) if frontier.best else choice


def _policy(scenario: Scenario, design: Design) -> Scenario:
    benches = design.workbenches or scenario.workbenches
    return replace(restocked(scenario, design.shelves), workbenches=benches)


def _costed(
    choice: Choice, scenario: Scenario, best: Costed, costing: Costing, question: Question
) -> Choice:
    """Add the total cost of the best policy, and its saving over the scenario's own."""
    assert choice.best is not None
    design, stock = choice.best, stock_of(best.policy)
    if question.budget is None and question.target is None:
        design = Design.of(stock, best.outlay, best.performance, design.workbenches)
    today = costing.report_on(scenario)
    return replace(
        choice,
        best=replace(design, total_cost=best.performance.cost_beyond_stock.shifted(best.outlay)),
        histories=choice.histories + costing.histories,
        today=today,
        saving=best.saving_over(today),
    )
