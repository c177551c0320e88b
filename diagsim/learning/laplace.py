"""Laplace's rule of succession."""

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Laplace:
    """Frequencies after adding one fault for each component, spread in proportion to exposure."""

    def fit(self, evidence: Evidence) -> Floats:
        whole, past = evidence.inventory.exposure, evidence.past_exposure
        added = whole * (len(whole) / whole.sum())
        expected = past * (evidence.faults.sum() / (past.sum() or 1))
        rate = (evidence.faults + added) / np.where(whole > 0, expected + added, 1)
        weights: Floats = rate * evidence.exposure
        return weights
