"""What a simulated technician does, step by step, until all of a system's faults are out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diagsim.common.options import option

if TYPE_CHECKING:
    from diagsim.evaluation.searches.steps import Searcher
    from diagsim.scenario.model import Scenario


def searcher_of(scenario: Scenario, strategy: str, confidence: float) -> Searcher:
    """Check a user's choices, and prepare the searches of this kind of scenario."""
    if scenario.device is None:
        from diagsim.evaluation.searches.by_coverage import CoverageSearcher

        return CoverageSearcher(scenario, strategy, confidence)
    from diagsim.evaluation.searches.by_behaviour import BehaviourSearcher

    if strategy != "entropy":
        raise scenario.error("wires", f"a behaviour model needs {option('strategy', 'entropy')}.")
    return BehaviourSearcher(scenario)
