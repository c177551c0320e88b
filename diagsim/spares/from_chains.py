"""A catalogue from the exact model."""

from dataclasses import replace

import numpy as np

from diagsim.evaluation.chains import MOST_STATES, solve
from diagsim.evaluation.exact import ExactModel, NotExact
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_cost, stock_of
from diagsim.scenario.stock import restocked
from diagsim.spares.catalogue import AMPLE, Catalogue, Choices, kept, searched_parts

_MOST_WORK = 3e10
_MOST_TERMS = 30_000


def exact_catalogue(scenario: Scenario, steps_per_bin: int = 8) -> Catalogue | None:
    """None where the scenario has no exact model, or one too large to solve at every stock."""
    searched = searched_parts(scenario)
    bare = restocked(scenario, dict.fromkeys(map(Shelf, searched), 0))
    try:
        model = ExactModel.of(bare, steps_per_bin, pooled=searched)
        polynomial = model.unfolded.polynomial
    except NotExact:
        return None
    sharings = model.sorted.sharings
    if polynomial.states > _MOST_TERMS or searched - {own.part for own in sharings}:
        return None
    groups, work = [], 0
    for group, (sharing, solution) in enumerate(zip(sharings, model.pools, strict=True)):
        name, pool = sharing.part, sharing.pool
        tables = [model.table(group, solution.down)]
        while name in searched and solution.backorders > AMPLE:
            pool = replace(pool, stock=len(tables))
            work += pool.states**2 * (20 * pool.states + len(model.times.steps))
            if pool.states > MOST_STATES or work > _MOST_WORK:
                return None
            solution = solve(pool, model.times)
            tables.append(model.table(group, solution.down))
        if name in searched:
            price = scenario.parts[name].cost or 0.0
            groups.append(
                Choices([Shelf(name)], np.arange(len(tables))[:, None], price, np.array(tables))
            )
        else:
            groups.append(kept(tables[0]))
    groups += map(kept, model.independent_tables())
    fixed_cost = stock_cost(bare, stock_of(bare))
    return Catalogue(polynomial, model.times.weights, groups, fixed_cost=fixed_cost)
