"""Availability over time, and why the system is down. A scenario with no experiments runs this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from diagsim.experiments.ledger import Measurement
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import Runs, Simulated
from diagsim.scenario.model import Scenario
from diagsim.scenario.repairs import is_mission

if TYPE_CHECKING:
    from diagsim.evaluation.performance import Performance


class Settings(Simulated):
    """Availability over time, and why the system is down."""

    runs: Runs | None = None


@dataclass(frozen=True)
class Found(Outcome):
    """How the scenario performs as it stands."""

    performance: Performance
    measurement: Measurement
    is_mission: bool  # Whether nothing is ever repaired, so that reliability is what matters.


def run(scenario: Scenario, settings: Settings, context: Context) -> Found:
    """Simulate the scenario as it stands."""
    import pandas as pd

    from diagsim.evaluation.evaluate import evaluate
    from diagsim.evaluation.performance import hours_table

    found = evaluate(scenario, runs=settings.runs, seed=context.seed, workers=context.workers)
    tables = {
        "": pd.DataFrame(found.curve),
        "_causes": hours_table(found.causes),
        "_reliability": pd.DataFrame(found.reliability_curve),
    }
    if found.production:
        tables["_losses"] = hours_table(found.losses)
    if found.sites:
        rows = [
            {"site": name, **site.availability.columns("availability")}
            for name, site in found.sites.items()
        ]
        tables["_sites"] = pd.DataFrame(rows)
    return Found(
        tables, found, context.ledger.enter(scenario, found.availability), is_mission(scenario)
    )
