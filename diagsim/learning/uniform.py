"""No learning."""

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Uniform:
    """Faults fall in proportion to exposure."""

    def fit(self, evidence: Evidence) -> Floats:
        return evidence.exposure
