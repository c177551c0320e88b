"""Availability and cost against any one value of the scenario, on the same histories."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field

from diagsim.experiments.ledger import Alternative, Measurement, are_alike
from diagsim.experiments.outcome import Context, Outcome, cost_cell
from diagsim.experiments.settings import Runs, Simulated
from diagsim.scenario.model import Scenario
from diagsim.scenario.reader import with_changes
from diagsim.scenario.repairs import is_mission
from diagsim.scenario.settings import Name
from diagsim.scenario.shelves import comparable_costs


class Settings(Simulated):
    """Availability and cost against one value of the scenario."""

    key: str = Field(description="The dotted key of the value to vary: parts.pump.stock.")
    values: list[Name] = Field(min_length=2, max_length=100)
    runs: Runs = 2000

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        for value in self.values:
            changed = with_changes(scenario, {self.key: value})
        yield from super().problems(changed)


@dataclass(frozen=True)
class Found(Outcome):
    """An alternative for each value, in the order of the main table."""

    alternatives: list[Alternative]
    today: Alternative | None  # The one that leaves the scenario as it is.
    aim: str  # What they are measured by: availability, production, or a mission's reliability.


def run(scenario: Scenario, settings: Settings, context: Context) -> Found:
    """Simulate the scenario at each value."""
    import pandas as pd

    from diagsim.evaluation.evaluate import evaluate

    designs = [with_changes(scenario, {settings.key: value}) for value in settings.values]
    aim = "production" if all(design.demand for design in designs) else "availability"
    aim = "reliability" if all(map(is_mission, designs)) else aim
    rows, alternatives = [], []
    for value, design, outlay in zip(
        settings.values, designs, comparable_costs(designs), strict=True
    ):
        found = evaluate(design, runs=settings.runs, seed=context.seed, workers=context.workers)
        availability, running = found.availability, found.cost_beyond_stock
        measurement, merit = context.ledger.enter(design, availability), getattr(found, aim)
        if aim != "availability":
            measurement = Measurement(merit)
        alternatives.append(Alternative(value, design, outlay, measurement, merit, running))
        rows.append(
            {
                "key": settings.key,
                "value": value,
                **availability.columns("availability"),
                **running.shifted(cost_cell(outlay)).columns("cost", "cost_"),
                **(merit.columns(aim, f"{aim}_") if aim != "availability" else {}),
            }
        )
    today = next((own for own in alternatives if are_alike(own.design, scenario)), None)
    return Found({"": pd.DataFrame(rows)}, alternatives, today, aim)
