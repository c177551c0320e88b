"""The total cost of a policy: its stock, the work, the units used up and the downtime.

A policy is a scenario with one choice of stock and of ages for preventive replacement.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from diagsim.common.estimates import Estimate
from diagsim.common.workers import Workers
from diagsim.evaluation.evaluate import evaluate
from diagsim.evaluation.monte_carlo import EVENT_CAP
from diagsim.evaluation.performance import Performance
from diagsim.evaluation.trials import Trials
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import stock_cost, stock_of, workbenches_cost
from diagsim.spares.frontier import CHOOSING, REPORTING

_SHARE_OF_EVENTS = 0.4  # Of those that the search for a frontier takes.
_FEWEST_TRIALS, MOST_TRIALS = 30, 200
_USUAL_RUNS, _MOST_RUNS = 100, 30_000
_REPORTING_RUNS = 10  # Times those of a trial.


@dataclass(frozen=True)
class Costed:
    """A policy, and how it performs."""

    policy: Scenario
    performance: Performance

    @property
    def outlay(self) -> float:
        """The price of the spares and the workbenches that are limited."""
        own = self.policy
        return stock_cost(own, stock_of(own)) + workbenches_cost(own, own.workbenches)

    def saving_over(self, rival: Costed) -> Estimate:
        """How much less this policy costs in all, on the same histories."""
        own, other = self.performance, rival.performance
        if own.sample and other.sample:
            running = own.sample.saving_over(other.sample)
        else:
            running = Estimate.exact(other.cost_beyond_stock.mean - own.cost_beyond_stock.mean)
        return running.shifted(rival.outlay - self.outlay)


class Costing:
    """Costs the policies of one scenario, and counts the `histories` that choosing one takes."""

    def __init__(
        self, scenario: Scenario, *, is_exact: bool, effort: float, seed: int, workers: Workers
    ) -> None:
        self._is_exact, self._seed, self._workers = is_exact, seed, workers
        affordable = _SHARE_OF_EVENTS * effort * EVENT_CAP / Trials(scenario, seed, workers).work
        self._most_trials = int(np.clip(affordable / _USUAL_RUNS, _FEWEST_TRIALS, MOST_TRIALS))
        self._runs = int(np.clip(affordable / self._most_trials, 2, _MOST_RUNS))
        self._tried: dict[object, Costed] = {}
        self.histories = 0

    @property
    def is_spent(self) -> bool:
        return len(self._tried) >= self._most_trials

    def trial(self, policy: Scenario) -> Costed:
        """Cost a policy on the histories that all trials share."""
        key = *stock_of(policy).values(), *(part.maintenance for part in policy.parts.values())
        if key not in self._tried:
            self._tried[key] = self._costed(policy, CHOOSING, self._runs)
            self.histories += self._tried[key].performance.runs
        return self._tried[key]

    def report_on(self, policy: Scenario) -> Costed:
        """Cost a policy on histories that had no part in choosing it."""
        return self._costed(policy, REPORTING, _REPORTING_RUNS * self._runs)

    def _costed(self, policy: Scenario, first_run: int, runs: int) -> Costed:
        performance = evaluate(
            policy,
            method="exact if possible" if self._is_exact else "sampled",
            runs=runs,
            first_run=first_run,
            seed=self._seed,
            workers=self._workers,
            keep=["cost_beyond_stock"],
        )
        return Costed(policy, performance)
