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
from diagsim.simulation.monte_carlo import check_runs, most_runs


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
    check_runs(runs if isinstance(runs, int) else len(runs), most_runs(model))
    states = simulated_states(
        scenario, model, seed, range(runs) if isinstance(runs, int) else runs, every
    )
    return Scores.of_table(states, workers, exclude=exclude, role=f"states of {scenario.path}")


def stock_columns(scenario: Scenario, cases: Cases) -> list[str]:
    return [STOCK_PREFIX + part for part in scenario.parts if STOCK_PREFIX + part in cases.names]


def levers_of(scores: Scores, columns: Sequence[str]) -> list[Lever]:
    """Against the system being down. There are none if it never is."""
    cases = scores.cases
    target = cases.variable(SYSTEM_COLUMN)
    variables = [cases.variable(name) for name in columns if name in cases.names]
    return rank_levers(scores, target, rarest_state(scores, target), variables)


def shortest_part(scenario: Scenario, scores: Scores) -> str | None:
    """The part whose empty shelf goes most with downtime.

    A shelf that is never stocked goes with nothing, so there its components being down stand in.
    """
    excess: dict[str, float] = {}
    for lever in levers_of(scores, stock_columns(scenario, scores.cases)):
        if lever.state.split(" to ")[0] == "0":
            part = lever.column.removeprefix(STOCK_PREFIX)
            excess[part] = lever.excess
            if lever.given_bad == lever.given_good == 1:
                own = [component.id for component in scenario.components if component.part == part]
                excess[part] = min(
                    sum(e.excess for e in levers_of(scores, own) if e.state == "down"), 1
                )
    return max((part for part in excess if excess[part] > 0), key=excess.__getitem__, default=None)
