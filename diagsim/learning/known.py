"""The best that any learner could do."""

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Known:
    """The learner `known` returns a scenario's true probabilities, whatever the log says."""

    def __init__(self, truth: Floats) -> None:
        self.truth = truth

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        return self.truth
