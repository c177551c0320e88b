"""Test strategies by name. Each is a function from a `SequencingProblem` to a `Plan`."""

from __future__ import annotations

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from diagsim.common.errors import InputError, unknown
from diagsim.common.options import option

if TYPE_CHECKING:
    from diagsim.diagnosis.plan import Plan, SequencingProblem

STRATEGIES = {
    "entropy": "diagsim.diagnosis.entropy:plan",
    "lookahead": "diagsim.diagnosis.lookahead:plan",
    "optimal": "diagsim.diagnosis.optimal:plan",
    "auto": "diagsim.diagnosis.optimal:auto",
}
DEFAULT_CONFIDENCE = 0.95


def strategy_named(name: str) -> Callable[[SequencingProblem], Plan]:
    """Import the strategy with this name."""
    if name not in STRATEGIES:
        raise InputError(unknown("strategy", name, STRATEGIES))
    strategy: Callable[[SequencingProblem], Plan] = resolve_name(STRATEGIES[name])
    return strategy


def check_confidence(confidence: float) -> None:
    """Refuse a confidence that unreliable tests would start at, or could never reach."""
    if not 0 < confidence < 1:
        raise InputError(
            f"{option('confidence')} must be above 0 and below 1, such as 0.95, not {confidence}."
        )
