"""Section 5 of Gruber and Ben-Gal: a few stocks on the same histories."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field

from diagsim.experiments.ledger import Alternative
from diagsim.experiments.outcome import Context, Outcome, cost_cell, holding
from diagsim.experiments.settings import Runs, Simulated, stock_problems
from diagsim.scenario.keys import Stock
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import comparable_costs
from diagsim.scenario.stock import with_stock

if TYPE_CHECKING:
    from diagsim.evaluation.performance import Downtime, EmptyShelf

_QUANTILES = [0.001, 0.002, 0.005, *(step / 100 for step in range(1, 100)), 0.995, 0.998, 0.999]


class Settings(Simulated):
    """A few stocks on the same histories."""

    runs: Runs = 10_000
    stocks: list[dict[str, Stock]] = Field(
        min_length=1, max_length=20, description="Changes to the stock. The first is the baseline."
    )

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        yield from super().problems(scenario)
        yield from stock_problems(scenario, "stocks", self.stocks)


@dataclass(frozen=True)
class Found(Outcome):
    """An alternative for each stock, and why the system is down with the first."""

    alternatives: list[Alternative]
    causes: list[Downtime]
    empty_shelves: list[EmptyShelf]


def run(scenario: Scenario, settings: Settings, context: Context) -> Found:
    """Simulate each stock, and pair it with the first."""
    import numpy as np
    import pandas as pd

    from diagsim.evaluation.evaluate import evaluate

    rows: list[dict[str, Any]] = []
    spread, shelves, alternatives = [], [], []
    designs = [with_stock(scenario, changes) for changes in settings.stocks]
    costs = comparable_costs(designs)
    for changes, stocked, cost in zip(settings.stocks, designs, costs, strict=True):
        label = ", ".join(holding(*change) for change in changes.items()) or "as given"
        found = evaluate(
            stocked,
            runs=settings.runs,
            seed=context.seed,
            workers=context.workers,
            keep=["unavailability"],
        )
        each = found.sampled.histories["unavailability"]
        if not rows:
            baseline, at_first = found, each
        availability, gain = found.availability, found.sampled.gain_over(baseline.sampled)
        measurement = context.ledger.enter(stocked, availability)
        alternatives.append(
            Alternative(label, stocked, cost, measurement, gain, found.cost_beyond_stock)
        )
        rows.append(
            {
                "stock": label,
                "cost": cost_cell(cost),
                **availability.columns("availability"),
                **gain.columns("gain", "gain_"),
                "median": 1 - np.median(each),
                "share_better": np.mean(each < at_first),
                "share_worse": np.mean(each > at_first),
            }
        )
        singles = zip(_QUANTILES, np.quantile(1 - each, _QUANTILES), strict=True)
        spread += [
            {"stock": label, "quantile": level, "availability": value} for level, value in singles
        ]
        shelves += [
            (label, str(own.shelf), own.when_down, own.when_up)
            for own in found.sampled.empty_shelves
        ]
    columns = ["stock", "shelf", "empty_when_down", "empty_when_up"]
    tables = {
        "": pd.DataFrame(rows),
        "_shelves": pd.DataFrame(shelves, columns=columns),
        "_spread": pd.DataFrame(spread),
    }
    return Found(tables, alternatives, baseline.causes, baseline.sampled.empty_shelves)
