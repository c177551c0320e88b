"""How often faults come at present, all components together."""

import numpy as np

from diagsim.learning.evidence import Evidence

_FEWEST_ROWS = 20


def faults_per_hour(evidence: Evidence) -> tuple[float, float] | None:
    """The rate and the number of faults behind it, or None if the log has no period.

    The period is halved for as long as its two halves clearly run at different rates.
    """
    if evidence.time is None or not evidence.span:
        return None
    time, count = evidence.time, evidence.count
    end, hours = time[-1], evidence.span
    # The first fault only opens the period.
    faults = count.sum() - count[0]
    while np.count_nonzero(recent := time > end - hours / 2) >= _FEWEST_ROWS:
        later = count[recent].sum()
        if abs(2 * later - faults) < 3 * np.sqrt(faults):
            break
        hours, faults = hours / 2, later
    return (float(faults / hours), float(faults)) if faults else None
