"""The probabilities that `plan` and `diagnose` start from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, listing
from diagsim.common.options import option
from diagsim.learning.registry import DEFAULT_LEARNER, LearnerChoice, is_known
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.tables.reader import TableSource


def beliefs(
    scenario: Scenario,
    probabilities: Mapping[str, float] | pd.Series[float] | None,
    faults: TableSource | None,
    learner: LearnerChoice | None,
    reading: Mapping[str, Any],
) -> tuple[Floats, list[str]]:
    """Each component's share of the next fault, and notes on where it comes from."""
    reading = {name: it for name, it in reading.items() if it is not None and it is not False}
    if faults is None:
        if (learner is not None and not is_known(learner)) or reading:
            raise InputError(
                f"{listing(['learner'] * (learner is not None) + list(reading))}: needs a log. "
                f"Give {option('faults')}."
            )
        if probabilities is None:
            return scenario.probabilities, []
        return _by_id(scenario, probabilities), []
    if probabilities is not None:
        raise InputError("give either probabilities or faults, not both.")
    from diagsim.learning.correction import corrected
    from diagsim.records.reading import Reading

    choice = DEFAULT_LEARNER if learner is None else learner
    return corrected(scenario, faults, choice, Reading.of(reading))


def _by_id(scenario: Scenario, given: Mapping[str, float] | pd.Series[float]) -> Floats:
    """Ids that the scenario lacks are passed over: an inventory may hold other equipment."""
    weights = {str(name): float(weight) for name, weight in given.items()}
    if missing := [name for name in scenario.ids if name not in weights]:
        raise InputError(
            f"probabilities: none is given for {listing(missing)}. Give one for each component."
        )
    shares = np.array([weights[name] for name in scenario.ids])
    if not (0 < shares.sum() < np.inf and shares.min() >= 0):
        raise InputError("probabilities: must be finite, none negative, and not all 0.")
    return np.asarray(shares / shares.sum())
