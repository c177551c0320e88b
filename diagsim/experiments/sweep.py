"""Availability and cost against any one value of the scenario, on the same histories."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from diagsim.common.errors import InputError
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import Runs, Simulated
from diagsim.scenario.model import Scenario
from diagsim.scenario.reader import with_changes
from diagsim.scenario.settings import Name
from diagsim.scenario.stock import stock_cost, stock_of, workbenches_cost


class Settings(Simulated):
    key: str = Field(description="The value to vary, as --set names it: parts.pump.stock.")
    values: list[Name] = Field(min_length=2, max_length=100)
    runs: Runs = 2000

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        for value in self.values:
            try:
                changed = with_changes(scenario, {self.key: value})
            except InputError as error:
                yield "key", str(error)
                return
        yield from super().problems(changed)


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    import pandas as pd

    from diagsim.simulation.build import build_model
    from diagsim.simulation.monte_carlo import compiled_sampler, sample
    from diagsim.simulation.performance import from_tally

    rows: list[dict[str, Any]] = []
    for value in settings.values:
        changed = with_changes(scenario, {settings.key: value})
        model = build_model(changed)
        sampler = compiled_sampler(model, context.seed)
        found = from_tally(model, sample(sampler, settings.runs, context.workers)[0], sampler)
        assert found._cost_beyond_stock is not None
        bought = stock_cost(changed, stock_of(changed)) + workbenches_cost(
            changed, changed.workbenches
        )
        rows.append(
            {
                "key": settings.key,
                "value": value,
                **found.availability.columns("availability"),
                **{
                    name: bought + cost
                    for name, cost in found._cost_beyond_stock.columns("cost", "cost_").items()
                },
            }
        )
    best, worst = (pick(rows, key=lambda row: row["availability"]) for pick in (max, min))
    findings = [
        f"Over {settings.key}, availability runs from {worst['availability']:.3%} at "
        f"{worst['value']} "
        f"to {best['availability']:.3%} at {best['value']}."
    ]
    if len({row["cost"] for row in rows}) > 1:
        cheapest = min(rows, key=lambda row: row["cost"])
        findings.append(
            f"The cost over the horizon is least at {cheapest['value']}: {cheapest['cost']:,.0f}."
        )
    return Outcome(findings, {"": pd.DataFrame(rows)})
