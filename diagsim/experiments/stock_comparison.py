"""Section 5 of Gruber and Ben-Gal: a few stocks on the same histories."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from diagsim.experiments.outcome import Context, Outcome, cost_cell
from diagsim.experiments.settings import Runs, Simulated, stock_problems
from diagsim.scenario.keys import Stock
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import comparable_costs
from diagsim.scenario.stock import with_stock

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


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Simulate each stock, and pair it with the first."""
    import numpy as np
    import pandas as pd

    from diagsim.evaluation.evaluate import evaluate

    rows: list[dict[str, Any]] = []
    spread, shelves, findings = [], [], []
    designs = [with_stock(scenario, changes) for changes in settings.stocks]
    costs = comparable_costs(designs)
    for changes, stocked, cost in zip(settings.stocks, designs, costs, strict=True):
        label = (
            ", ".join(f"{shelf} {'unlimited' if n is None else n}" for shelf, n in changes.items())
            or "as given"
        )
        found = evaluate(
            stocked,
            runs=settings.runs,
            seed=context.seed,
            workers=context.workers,
            keep=["unavailability"],
        )
        each = found.sampled.histories["unavailability"]
        if not rows:
            baseline, at_first = found.sampled, each
        availability, gain = found.availability, found.sampled.gain_over(baseline)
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
        empty: list[dict[str, Any]] = [
            {
                "shelf": str(own.shelf),
                "empty_when_down": own.when_down,
                "empty_when_up": own.when_up,
            }
            for own in found.sampled.empty_shelves
        ]
        shelves += [{"stock": label, **shelf} for shelf in empty]
        findings.append(
            f"With {label}, availability is {availability.percent}. "
            "Single histories have a median of "
            f"{rows[-1]['median']:.2%}, and one in ten is below {np.quantile(1 - each, 0.1):.2%}."
        )
        if len(rows) > 1:
            findings.append(
                f"On the same histories, that is {gain.scaled(100):+.3f} points against "
                f"{rows[0]['stock']}."
            )
        elif empty and each.any():
            worst = max(empty, key=lambda shelf: shelf["empty_when_down"] - shelf["empty_when_up"])
            findings.append(
                f"The shelf of {worst['shelf']} is then empty during "
                f"{worst['empty_when_down']:.0%} of the "
                f"downtime, and {worst['empty_when_up']:.1%} of the uptime."
            )
    columns = ["stock", "shelf", "empty_when_down", "empty_when_up"]
    tables = {
        "": pd.DataFrame(rows),
        "_shelves": pd.DataFrame(shelves, columns=columns),
        "_spread": pd.DataFrame(spread),
    }
    return Outcome(findings, tables)
