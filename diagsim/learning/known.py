"""The best that any learner could do."""

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Known:
    """The scenario's true probabilities, whatever the log says."""

    def __init__(self, truth: Floats) -> None:
        self.truth = truth

    def fit(self, evidence: Evidence) -> Floats:
        return self.truth
