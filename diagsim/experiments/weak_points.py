"""Single points of failure, the likeliest cut sets, and how much each component matters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import Simulated
from diagsim.scenario import limits
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    from diagsim.evaluation.weak_points import Analysed


class Settings(Simulated):
    """Single points of failure, the likeliest cut sets, and how much each component matters."""

    cut_sets: int = Field(10, ge=0, le=limits.CUT_SETS, description="How many to list.")


@dataclass(frozen=True)
class Found(Outcome):
    """The scenario's weak points."""

    analysed: Analysed


def run(scenario: Scenario, settings: Settings, context: Context) -> Found:
    """Analyse the scenario as it stands."""
    from diagsim.evaluation.weak_points import analysed

    own = analysed(scenario, settings.cut_sets, context.seed, context.workers)
    tables = {"": own.found.importance_table()}
    if own.found.cut_sets:
        tables["_cut_sets"] = own.found.cut_set_table()
    return Found(tables, own)
