"""No learning."""

from diagsim.common.arrays import Floats
from diagsim.learning.evidence import Evidence


class Uniform:
    """The learner `uniform` learns nothing: faults fall in proportion to exposure.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> from diagsim.learning.uniform import Uniform
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> diagsim.learn(pumps, faults, learner=Uniform()).probabilities.round(2).tolist()
    [0.33, 0.33, 0.33]
    """

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        return evidence.exposure
