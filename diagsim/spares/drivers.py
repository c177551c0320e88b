"""What drives a scenario's downtime: its simulated states, as cases for a network."""

from __future__ import annotations

from collections.abc import Sequence

from diagsim.common.workers import Workers
from diagsim.evaluation.logs import StateTables
from diagsim.evaluation.state_columns import DOWN, STOCK_PREFIX, SYSTEM_COLUMN
from diagsim.networks.cases import Cases
from diagsim.networks.levers import Lever, bad_states, rank_levers
from diagsim.networks.scores import Scores
from diagsim.scenario.model import Scenario
from diagsim.tables.table import column_key


def state_scores(
    tables: StateTables,
    seed: int,
    runs: int,
    workers: Workers,
    *,
    first_run: int = 0,
    exclude: Sequence[str] = (),
) -> Scores:
    """Simulate a state table as cases. Histories are pooled, since one often has no outage."""
    scenario, states = tables.scenario, tables.simulate(seed, runs, first_run)
    left_out = set(map(column_key, exclude))
    shelves = [STOCK_PREFIX + part for part in scenario.parts]
    required = [name for name in shelves if name in states and column_key(name) not in left_out]
    return Scores.of_table(
        states, workers, required=required, exclude=exclude, role=f"states of {scenario.path}"
    )


def stock_columns(scenario: Scenario, cases: Cases) -> list[str]:
    """The columns of the state table that count the spares on a shelf."""
    return [STOCK_PREFIX + part for part in scenario.parts if STOCK_PREFIX + part in cases.names]


def levers_of(scores: Scores, columns: Sequence[str]) -> list[Lever]:
    """Rank these columns' states against the system being down. There are none if it never is."""
    cases = scores.cases
    variables = [cases.variable(name) for name in columns if name in cases.names]
    return rank_levers(scores, bad_states(scores, cases.variable(SYSTEM_COLUMN)), variables)


def shortest_part(scenario: Scenario, scores: Scores, *, beyond_chance: bool = True) -> str | None:
    """The part whose empty shelf goes most with downtime, by default only beyond chance.

    A shelf that is never stocked goes with nothing, so there its components being down stand in.
    """
    cases = scores.cases

    def counts(lever: Lever) -> bool:
        return lever.beyond_chance or not beyond_chance

    parts = {STOCK_PREFIX + part: part for part in scenario.parts}
    excess: dict[str, float] = {}
    for lever in levers_of(scores, stock_columns(scenario, cases)):
        fewest, most = cases.bounds[lever.column][lever.code]
        part = parts[lever.column]
        if most == 0 and lever.given_bad == lever.given_good == 1:
            own = [component.id for component in scenario.components if component.part == part]
            down = [each for each in levers_of(scores, own) if each.state == DOWN and counts(each)]
            excess[part] = min(sum(each.excess for each in down), 1)
        elif fewest == 0 and counts(lever):
            excess[part] = lever.excess
    return max((part for part in excess if excess[part] > 0), key=excess.__getitem__, default=None)
