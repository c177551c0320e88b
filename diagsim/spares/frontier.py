"""The frontier of cost against availability, from the exact model or by simulation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import listing
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.common.workers import Workers
from diagsim.evaluation.monte_carlo import EVENT_CAP
from diagsim.evaluation.performance import Performance
from diagsim.evaluation.trials import Aim, Measured, Trials
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Stock, by_name, comparable_costs, stock_of
from diagsim.scenario.stock import restocked
from diagsim.spares.catalogue import Catalogue, searched_parts
from diagsim.spares.from_chains import exact_catalogue
from diagsim.spares.refine import Candidate, columns, refine
from diagsim.spares.search import on_frontier, promising_designs, shortfalls
from diagsim.spares.stand_ins import stand_in
from diagsim.spares.surrogate import SURROGATE, structure_by_part, surrogate_catalogue

# Each stage has histories of its own, so that none that chose a design is used to report on it.
_MEASURING, CHOOSING, REPORTING = (stage << 40 for stage in (1, 2, 3))
_FEWEST_DESIGNS, _MOST_DESIGNS, _FEWEST_RUNS, _FEWEST_HISTORIES = 10, 400, 10, 200
_AMPLE_HISTORIES = 400_000  # More would only serve rare outages, which are better forced.
_GUESSES = 5  # At where a target is reached, before the rest of the path is halved.
_MOST_BENCH_COUNTS = 8
WORKBENCHES = "(workbenches)"  # What they are called among the shelves.
# Unless a budget or a target asks for more, the frontier ends at this unavailability,
# or this near to what ample stock leaves.
_NEAR_CEILING = 0.002
_EXACT_END, _SIMULATED_END = 1e-7, 1e-5


@dataclass(frozen=True)
class Design:
    """One choice of stock, with what it costs and what it gives.

    Attributes
    ----------
    stock : dict of str to int or None
        The units on every shelf, by `PART` or `PART@SITE`. None is unlimited.
    cost : float
        The price of the stock and the workbenches. It is infinite for an unlimited stock.
    availability : Estimate
        The availability that it gives.
    workbenches : int or None
        Their number, if it is searched.
    total_cost : Estimate or None
        `cost` and the running cost over the horizon, downtime included. Today's stock and the best
        one have it, where the scenario has a `downtime_cost` or replacement ages are searched.
    production : Estimate or None
        The share of the demand that it meets, if the scenario has one.
    """

    stock: dict[str, int | None]
    cost: float
    availability: Estimate
    workbenches: int | None
    shelves: Stock = field(repr=False)
    total_cost: Estimate | None = None
    production: Estimate | None = None

    @classmethod
    def of(
        cls, stock: Stock, cost: float, gives: Performance | Measured, workbenches: int | None
    ) -> Design:
        return cls(
            by_name(stock), cost, gives.availability, workbenches, stock, None, gives.production
        )

    @property
    def quantities(self) -> dict[str, int]:
        """The limited shelves, and the workbenches if they are searched."""
        items = self.stock | {WORKBENCHES: self.workbenches}
        return {name: units for name, units in items.items() if units is not None}


@dataclass(frozen=True)
class Frontier:
    """The designs that no cheaper one matches, and how they were found."""

    designs: list[Design]
    best: (
        Design | None
    )  # The answer to the budget or the target, or else the cheapest with downtime.
    is_exact: bool
    search_histories: int = 0
    report_runs: range = range(0)

    def cost_of(self, rival: Scenario) -> float:
        """The cost of another stock. It is infinite if it has no limit where these have one."""
        own = self.designs[0]
        cheapest = restocked(rival, own.shelves)
        cheapest = replace(cheapest, workbenches=own.workbenches or rival.workbenches)
        return comparable_costs([rival, cheapest])[0]


def find_frontier(
    scenario: Scenario,
    *,
    budget: float | None = None,
    target: float | None = None,
    aim: Aim = "availability",
    seed: int,
    workers: Workers,
    effort: float = 1.0,
) -> Frontier:
    """Search the stocks, with the exact model where it applies and otherwise by simulation."""
    scenario.require_simulable()
    search = _Search(scenario, budget, target, aim)
    has_chains = scenario.workbench_cost is None and scenario.demand is None
    catalogue = exact_catalogue(scenario) if has_chains else None
    if catalogue is None:
        return search.by_simulation(Trials(scenario, seed, workers, aim), effort * EVENT_CAP)
    candidates = search.candidates([catalogue], _EXACT_END, most=0)
    # The search integrates over fewer times than an exact `simulate`, whose figures these must be.
    precise = exact_catalogue(scenario, steps_per_bin=16)
    if precise is not None and np.array_equal(precise.sizes, catalogue.sizes):
        catalogue = precise
    values = catalogue.unavailabilities(np.array([candidate.design for candidate in candidates]))
    found = [Measured(Estimate.exact(value)) for value in values]
    return Frontier(*search.designs(candidates, found, values), True)


@dataclass(frozen=True)
class _Search:
    """One scenario and the question that is asked of it."""

    scenario: Scenario
    budget: float | None
    target: float | None
    aim: Aim

    @property
    def outage_cost(self) -> float | None:
        """The cost of losing all of the aim, if that is known. Only downtime has a price."""
        has_price = self.aim == "availability" and self.scenario.downtime_cost is not None
        return self.scenario.outage_cost if has_price else None

    def candidates(self, catalogues: list[Catalogue], end: float, most: int) -> list[Candidate]:
        """The joint frontier by rising cost, and then the nearest others, up to `most` in all."""
        found = [promising_designs(catalogue, self.budget) for catalogue in catalogues]
        owners = np.repeat(np.arange(len(found)), [len(designs) for designs, _ in found])
        designs, values = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
        costs = np.concatenate(
            [c.costs(own) for c, (own, _) in zip(catalogues, found, strict=True)]
        )
        frontier = on_frontier(costs, values)
        ceiling = values[frontier[-1]]
        enough = max(end - ceiling, _NEAR_CEILING * ceiling)
        if self.target is not None and ceiling < 1 - self.target:
            enough = min(enough, (1 - self.target - ceiling) / 4)
        if outage_cost := self.outage_cost:  # Go on while one more spare could pay for itself.
            prices = (self.scenario.parts[name].cost for name in searched_parts(self.scenario))
            enough = min(enough, min(filter(None, prices), default=math.inf) / outage_cost)
        dearest = max(
            costs[frontier][np.argmax(values[frontier] - ceiling <= enough)], self.budget or 0
        )
        frontier = frontier[costs[frontier] <= dearest]
        distance = shortfalls(costs, values)
        # Where the frontier is flat, almost any design is near it, and none of those is of use.
        others = np.flatnonzero(
            (distance > 1) & (costs <= dearest) & (values < 0.2) & (values > 1.1 * ceiling)
        )
        nearest = others[
            np.argsort(distance[others], kind="stable")[: max(most - len(frontier), 0)]
        ]
        return [
            Candidate(catalogues[owners[at]], designs[at], float(costs[at]), float(values[at]))
            for at in np.append(frontier, nearest).tolist()
        ]

    def by_simulation(self, trials: Trials, events: float) -> Frontier:
        """Spend so many events on measuring pipelines, choosing designs and reporting on them."""
        if obstacles := SURROGATE.obstacles(self.scenario):
            raise self.scenario.error(
                "parts", f"their stock cannot be searched. {listing(obstacles)}."
            )
        if events / trials.events < _FEWEST_HISTORIES:
            raise self.scenario.error(
                "horizon",
                f"the search would have only {events / trials.events:.0f} histories. Shorten it, "
                f"or raise {option('effort')}.",
            )
        histories = max(events / trials.work, _FEWEST_HISTORIES)
        if trials.work * _AMPLE_HISTORIES < EVENT_CAP and trials.can_force:
            histories = max(_AMPLE_HISTORIES * events / EVENT_CAP, _FEWEST_HISTORIES)
        catalogues = self._surrogates(trials, histories / 20)
        designs = int(np.clip(0.5 * histories / 100, _FEWEST_DESIGNS, _MOST_DESIGNS))
        runs = range(CHOOSING, CHOOSING + max(int(0.5 * histories / designs), _FEWEST_RUNS))
        start = self.candidates(catalogues, _SIMULATED_END, most=designs // 2)
        if len(start) > designs // 2:
            count = max(designs // 2, int(min(0.5 * histories / _FEWEST_RUNS, 30)))
            frontier = self._sample_path(start, trials, runs, count)
        else:
            dearest = max(candidate.cost for candidate in start)
            frontier = refine(
                start, trials, runs, designs, lambda candidate: candidate.cost <= dearest
            )
        searched = trials.histories
        fresh = range(
            REPORTING,
            REPORTING + int(np.clip(0.45 * histories / len(frontier), _FEWEST_RUNS, 200_000)),
        )
        provisions = [candidate.provision for candidate in frontier]
        found = trials.measure(provisions, fresh, "Measuring on fresh histories")
        means, missed = np.transpose([(own.loss(self.aim), own.missed) for own in found])
        # Downtime that was predicted and not seen counts, as far as it could have been missed.
        ratings = np.clip(columns(frontier)[1], means, means + missed)
        answer = self.designs(frontier, found, ratings)
        return Frontier(*answer, False, searched, fresh)

    def _surrogates(self, trials: Trials, histories: float) -> list[Catalogue]:
        scenario, grid = self.scenario, trials.grid
        counts = [None] if scenario.workbench_cost is None else _bench_counts(trials.repair_load)
        runs = range(
            _MEASURING, _MEASURING + int(np.clip(histories / len(counts), _FEWEST_RUNS, 20_000))
        )
        system = stand_in(scenario, for_production=self.aim == "production")
        rated = partial(
            surrogate_catalogue, scenario, grid, structure_by_part(scenario, grid, system)
        )
        return [rated(system.coins, trials.pipelines(count, runs), count) for count in counts]

    def _sample_path(
        self, path: list[Candidate], trials: Trials, runs: range, count: int
    ) -> list[Candidate]:
        """Of a frontier too long to simulate: points along it, and those that answer."""
        costs, values = columns(path)
        length = np.log(values[0] / (values + 1e-12)) - 3 * values + 2 * costs / (costs[-1] or 1)
        marks = np.searchsorted(length, np.linspace(length[0], length[-1], count))
        chosen = set(np.minimum(marks, len(path) - 1).tolist())
        if self.budget is not None:
            chosen.add(max(int(np.searchsorted(costs, self.budget, side="right")) - 1, 0))
        elif self.outage_cost:
            chosen.add(int(np.argmin(costs + self.outage_cost * values)))
        if self.target is not None:
            low = _first_to_reach(1 - self.target, path, trials, runs)
            # Fresh histories will differ a little, so points on both sides of it are measured too.
            steps = np.array([-8, -2, 0, 1, 2, 4, 8, 16] if count > _FEWEST_DESIGNS else [0, 1, 4])
            steps *= max(len(path) // 1000, 1)
            chosen |= set(np.clip(low + steps, 0, len(path) - 1).tolist())
        return [path[at] for at in sorted(chosen)]

    def designs(
        self, candidates: list[Candidate], found: list[Measured], ratings: Floats
    ) -> tuple[list[Design], Design | None]:
        """The designs that still beat every cheaper one, and the answer to the question.

        The answer goes by the `ratings`, so it may be a design that only ties with a cheaper one,
        because no history showed the rare outage that it prevents.
        """
        today, costs = stock_of(self.scenario), columns(candidates)[0]
        means = np.array([own.loss(self.aim) for own in found])
        shown = set(on_frontier(costs, means).tolist())
        ties = {
            at for at in on_frontier(costs, ratings).tolist() if means[at] in means[list(shown)]
        }
        eligible = sorted(shown | ties, key=lambda at: costs[at])
        if self.budget is not None:
            answers = [at for at in reversed(eligible) if costs[at] <= self.budget]
        elif self.target is None and self.outage_cost is not None:
            answers = sorted(eligible, key=(costs + self.outage_cost * ratings).__getitem__)
        else:
            answers = [at for at in eligible if self.target and 1 - ratings[at] >= self.target]
        designs = {
            at: Design.of(
                today | candidates[at].catalogue.stock(candidates[at].design),
                candidates[at].cost,
                found[at],
                candidates[at].catalogue.workbenches,
            )
            for at in eligible
            if at in shown or at in answers[:1]
        }
        return list(designs.values()), designs[answers[0]] if answers else None


def _first_to_reach(goal: float, path: list[Candidate], trials: Trials, runs: range) -> int:
    """Where on the path the simulated unavailability falls to the goal, or else its end.

    The surrogate guesses the place, corrected by its error at the last guess.
    """
    predicted, error, guesses = columns(path)[1] + 1e-12, 1.0, 0
    low, high = 0, len(path) - 1
    while low < high:
        at, guesses = (low + high) // 2, guesses + 1
        if guesses <= _GUESSES:
            at = int(np.clip(np.count_nonzero(error * predicted > goal), low, high - 1))
        (moments,) = trials.run([path[at].provision], runs, "Closing in on the target")
        low, high = (low, at) if moments.mean <= goal else (at + 1, high)
        error = float(moments.mean) / predicted[at]
    return low


def _bench_counts(load: float) -> Sequence[int | None]:
    """From fewer workbenches than the repairs need on average, to as many as are ever busy."""
    few, many = max(math.floor(load), 1), math.ceil(load + 4 * math.sqrt(load)) + 1
    spread = few + (many - few) * np.linspace(0, 1, _MOST_BENCH_COUNTS) ** 1.5
    return list(dict.fromkeys(round(count) for count in spread))
