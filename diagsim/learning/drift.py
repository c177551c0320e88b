"""How fast to forget old faults, where the pattern of faults drifts."""

from collections.abc import Callable

import numpy as np

CUTS = (0.6, 0.8, 1.0)  # The log is cut here to try half-lives on what follows.
FEWEST_ROWS = 60
_HALF_LIVES = (1 / 2, 1 / 6, 1 / 18, 1 / 54)  # As shares of the window of observation.
_WORTH_A_STEP, _CLEAR = 1.0, 3.0  # Gains in log likelihood: of each step, and of all together.


def best_half_life(span: float, score: Callable[[float], float]) -> float:
    """Forget faster for as long as that clearly predicts the log's own later faults better.

    `score` gives their log likelihood under a half-life, and `span` is the window's length.
    """
    best = np.inf
    steady = highest = score(best)
    for share in _HALF_LIVES:
        trial = score(share * span)
        if trial < highest + _WORTH_A_STEP:
            break
        best, highest = share * span, trial
    return best if highest >= steady + _CLEAR else np.inf
