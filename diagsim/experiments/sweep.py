"""Availability and cost against any one value of the scenario, on the same histories."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from diagsim.common.errors import listing
from diagsim.common.estimates import Estimate
from diagsim.experiments.outcome import Context, Outcome, cost_cell
from diagsim.experiments.settings import Runs, Simulated
from diagsim.scenario.model import Scenario
from diagsim.scenario.reader import with_changes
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


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Simulate the scenario at each value."""
    import pandas as pd

    from diagsim.evaluation.evaluate import evaluate

    designs = [with_changes(scenario, {settings.key: value}) for value in settings.values]
    rows: list[dict[str, Any]] = []
    for value, design, bought in zip(
        settings.values, designs, comparable_costs(designs), strict=True
    ):
        found = evaluate(design, runs=settings.runs, seed=context.seed, workers=context.workers)
        costs = found.cost_beyond_stock.columns("cost", "cost_")
        rows.append(
            {
                "key": settings.key,
                "value": value,
                **found.availability.columns("availability"),
                **{name: cost_cell(bought) + cost for name, cost in costs.items()},
            }
        )
    findings = [_availabilities(settings.key, rows)]
    priced = [row for row in rows if not math.isnan(row["cost"])]
    if len({row["cost"] for row in priced}) > 1:
        findings.append(_cheapest(priced))
    if len(priced) < len(rows):
        findings.append("What is unlimited has no finite cost, so it is not ranked by cost.")
    return Outcome(findings, {"": pd.DataFrame(rows)})


def _cheapest(rows: list[dict[str, Any]]) -> str:
    least = min(rows, key=lambda row: row["cost"])
    close = [row["value"] for row in rows if row is not least and row["cost"] <= least["cost_high"]]
    doubt = f" The cost at {listing(close)} is within its interval." if close else ""
    return f"The cost over the horizon is least at {least['value']}: {least['cost']:,.0f}.{doubt}"


def _availabilities(key: str, rows: list[dict[str, Any]]) -> str:
    def shown(row: dict[str, Any]) -> str:
        return Estimate(row["availability"], row["low"], row["high"]).percent

    best, worst = (pick(rows, key=lambda row: row["availability"]) for pick in (max, min))
    if best is worst:
        return f"At every value of {key}, availability is {shown(best)}."
    return (
        f"Over {key}, availability runs from {shown(worst)} at {worst['value']} "
        f"to {shown(best)} at {best['value']}."
    )
