"""Settings that several studies have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field, WithJsonSchema

from diagsim.common.errors import InputError, quote, unknown
from diagsim.common.options import option
from diagsim.diagnosis.strategies import STRATEGIES
from diagsim.experiments.outcome import Context
from diagsim.learning.registry import NAMES
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings
from diagsim.scenario.stock import with_stock
from diagsim.scenario.units import PositiveDuration

if TYPE_CHECKING:
    from diagsim.networks.scores import Scores


def _built_in_learner(name: str) -> str:
    if ":" in name:
        raise ValueError(
            f"a scenario file never runs code, so it cannot name {quote(name)}. "
            f"Give it to the run itself, with {option('learners')}."
        )
    if name not in NAMES:
        raise ValueError(unknown("learner", name, NAMES))
    return name


def _strategy(name: str) -> str:
    if name not in STRATEGIES:
        raise ValueError(unknown("strategy", name, STRATEGIES))
    return name


LearnerName = Annotated[
    str, AfterValidator(_built_in_learner), WithJsonSchema({"enum": list(NAMES)})
]
StrategyName = Annotated[str, AfterValidator(_strategy), WithJsonSchema({"enum": list(STRATEGIES)})]
Runs = Annotated[int, Field(ge=2, le=10_000_000)]


class Simulated(ExperimentSettings):
    """An experiment that needs a horizon and lives."""

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        for key, message in scenario.simulation_problems():
            yield "kind", f"{key}: {message}"


class OnCases(Simulated):
    """An experiment on a table of cases: a file, or else the scenario's simulated states."""

    table: str | None = Field(None, description="The path of a table. Default: simulated states.")
    target: str = "System"
    runs: int = Field(200, ge=1, le=100_000, description="Histories to pool.")
    every: PositiveDuration = Field(24.0, description="The time between samples of the state.")

    def tables(self) -> list[str]:
        return [self.table] if self.table else []

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        return iter(()) if self.table else super().problems(scenario)

    def scores(self, scenario: Scenario, context: Context) -> Scores:
        from diagsim.evaluation.logs import StateTables
        from diagsim.networks.scores import Scores
        from diagsim.spares.drivers import state_scores

        workers = context.workers.here()
        if self.table:
            return Scores.of_table(
                scenario.source.table_path(self.table), workers, required=[self.target]
            )
        return state_scores(StateTables(scenario, self.every), context.seed, self.runs, workers)


def stock_problems(
    scenario: Scenario, key: str, stocks: Iterable[Mapping[str, int | None]]
) -> Iterator[tuple[str, str]]:
    for stock in stocks:
        try:
            with_stock(scenario, stock)
        except InputError as error:
            yield from ((key, problem.message) for problem in error.problems)
