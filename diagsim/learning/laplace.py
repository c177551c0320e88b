"""Laplace's rule of succession."""

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Laplace:
    """The learner `laplace` adds a fault for each component, spread by exposure, before it counts.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> from diagsim.learning.laplace import Laplace
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> diagsim.learn(pumps, faults, learner=Laplace()).probabilities.round(2).tolist()
    [0.78, 0.09, 0.13]
    """

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        whole, past = evidence.inventory.exposure, evidence.past_exposure
        added = whole * (len(whole) / whole.sum())
        expected = past * (evidence.faults.sum() / (past.sum() or 1))
        rate = (evidence.faults + added) / np.where(whole > 0, expected + added, 1)
        weights: Floats = rate * evidence.exposure
        return weights
