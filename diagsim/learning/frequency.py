"""The "simple estimation" of Nakakuki, Koseki and Tanaka, section 5."""

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Frequency:
    """Each component goes on failing at its own past rate."""

    def fit(self, evidence: Evidence) -> Floats:
        past = evidence.past_exposure
        weights = evidence.faults * evidence.exposure / np.where(past > 0, past, np.inf)
        return weights if weights.any() else evidence.exposure
