"""The "simple estimation" of Nakakuki, Koseki and Tanaka, section 5."""

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Frequency:
    """The learner `frequency` lets each component go on failing at its own past rate.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> from diagsim.learning.frequency import Frequency
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> diagsim.learn(pumps, faults, learner=Frequency()).probabilities.round(2).tolist()
    [0.85, 0.05, 0.1]
    """

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        past = evidence.past_exposure
        weights = evidence.faults * evidence.exposure / np.where(past > 0, past, np.inf)
        return weights if weights.any() else evidence.exposure
