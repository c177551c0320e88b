"""What a simulated technician does, step by step, until all of a system's faults are out."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from diagsim.evaluation.searches.steps import Searcher
    from diagsim.scenario.model import Scenario


def searcher_of(scenario: Scenario, strategy: str, confidence: float) -> Searcher:
    """Check a user's choices, and prepare the searches of this kind of scenario."""
    from diagsim.evaluation.searches.by_coverage import CoverageSearcher

    return CoverageSearcher(scenario, strategy, confidence)
