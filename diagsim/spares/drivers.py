"""What drives a scenario's downtime: its simulated states, as cases for a network."""

from __future__ import annotations

from collections.abc import Sequence

from diagsim.common.workers import Workers
from diagsim.networks.cases import Cases
from diagsim.networks.levers import Lever, rank_levers, rarest_state
from diagsim.networks.scores import Scores
from diagsim.scenario.model import Scenario
from diagsim.simulation.layout import SYSTEM_COLUMN
from diagsim.simulation.logs import STOCK_PREFIX, simulated_states
from diagsim.simulation.model import Model
from diagsim.simulation.monte_carlo import MOST_EVENTS, check_runs


def state_scores(
    scenario: Scenario,
    model: Model,
    seed: int,
    runs: int | range,
    every: float,
    workers: Workers,
    exclude: Sequence[str] = (),
) -> Scores:
    """Histories are pooled, since one alone often has no long outage to learn from."""
    check_runs(runs if isinstance(runs, int) else len(runs), int(MOST_EVENTS / model.events))
    states = simulated_states(
        scenario, model, seed, range(runs) if isinstance(runs, int) else runs, every
    )
    return Scores.of_table(states, workers, exclude=exclude, role=f"states of {scenario.path}")


def stock_columns(scenario: Scenario, cases: Cases) -> list[str]:
    return [STOCK_PREFIX + part for part in scenario.parts if STOCK_PREFIX + part in cases.names]


def stock_levers(scenario: Scenario, scores: Scores) -> list[Lever]:
    cases = scores.cases
    target, stocks = (
        cases.variable(SYSTEM_COLUMN),
        list(map(cases.variable, stock_columns(scenario, cases))),
    )
    return rank_levers(scores, target, rarest_state(scores, target), stocks)
