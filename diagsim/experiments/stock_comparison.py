"""Section 5 of Gruber and Ben-Gal: a few stocks on the same histories."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import Field

from diagsim.common import progress
from diagsim.experiments.outcome import Context, Outcome, cost_cell
from diagsim.experiments.settings import Runs, Simulated, stock_problems
from diagsim.scenario.keys import Stock
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import comparable_costs
from diagsim.scenario.stock import with_stock

if TYPE_CHECKING:
    from diagsim.simulation.model import Model
    from diagsim.simulation.tally import Tally

_QUANTILES = [0.001, 0.002, 0.005, *(step / 100 for step in range(1, 100)), 0.995, 0.998, 0.999]


class Settings(Simulated):
    runs: Runs = 10_000
    stocks: list[dict[str, Stock]] = Field(
        min_length=1, max_length=20, description="Changes to the stock. The first is the baseline."
    )

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        yield from super().problems(scenario)
        yield from stock_problems(scenario, "stocks", self.stocks)


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    import numpy as np
    import pandas as pd

    from diagsim.simulation.build import build_model

    rows: list[dict[str, Any]] = []
    spread, shelves, findings = [], [], []
    designs = [with_stock(scenario, changes) for changes in settings.stocks]
    costs = comparable_costs(designs)
    for changes, stocked, cost in zip(settings.stocks, designs, costs, strict=True):
        model = build_model(stocked)
        label = (
            ", ".join(f"{shelf} {'unlimited' if n is None else n}" for shelf, n in changes.items())
            or "as given"
        )
        each, tally = _simulate(model, settings, context)
        tail = model.tails().unavailability
        if not rows:
            baseline, baseline_tail = each, tail
        availability = tail.estimate(tally.unavailability).complement()
        gain = baseline_tail.excess_over(tail, baseline - each)
        rows.append(
            {
                "stock": label,
                "cost": cost_cell(cost),
                **availability.columns("availability"),
                **gain.columns("gain", "gain_"),
                "median": 1 - np.median(each),
                "share_better": np.mean(each < baseline),
                "share_worse": np.mean(each > baseline),
            }
        )
        singles = zip(_QUANTILES, np.quantile(1 - each, _QUANTILES), strict=True)
        spread += [
            {"stock": label, "quantile": level, "availability": value} for level, value in singles
        ]
        empty = list(_empty_shelves(model, tally))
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


def _simulate(model: Model, settings: Settings, context: Context) -> tuple[Any, Tally]:
    import numpy as np

    from diagsim.simulation.monte_carlo import histories

    pieces, total = [], None
    with progress.task(settings.label, settings.runs) as advance:
        for each, tally in histories(model, context.seed, range(settings.runs), context.workers):
            pieces.append(each)
            total = total + tally if total else tally
            advance(len(each))
    assert total is not None
    return np.concatenate(pieces), total


def _empty_shelves(model: Model, tally: Tally) -> Iterator[dict[str, Any]]:
    """How much of its systems' downtime and uptime each limited shelf is empty."""
    means = {name: moments.mean for name, moments in tally.measures.items()}
    for shelf, pool in model.shelves.items():
        site, part = divmod(pool, len(model.parts))
        if site < len(model.sites) and (model.is_fleet or model.parts[part].stock is not None):
            down = means["site_unavailability"][site]
            both = max(
                means["pool_empty_downtime"][pool] / (model.horizon * model.sites[site].systems), 0
            )
            yield {
                "shelf": str(shelf),
                "empty_when_down": both / (down or 1),
                "empty_when_up": max(means["pool_empty"][pool] - both, 0) / (1 - down or 1),
            }
