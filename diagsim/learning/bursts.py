"""How much a fault tells, where faults of one kind of component come in bursts.

Ten faults of one model in one week may have a single cause, such as a bad batch or a hot room.
Taken as independent, they would make a short log far surer of that model than it can be.
"""

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.learning.evidence import Evidence

_ECHOES = np.linspace(0, 0.8, 9)  # The probability that a fault only repeats the kind of the last.
_PRIOR = np.append(0.8, np.full(8, 0.025))
_ROWS = 400  # The latest so many tell it well enough.
_STRETCH = 30  # What is usual is judged among so many rows, so that a drift is no burst.


def worth_of_a_fault(evidence: Evidence) -> float:
    """Return what one fault is worth in independent ones, which is 1 if there are no bursts.

    Each row is compared with the others of its time or, if it is alone, with those just before.
    So the order of rows that share a time, which is often that of their ids, does not count.
    """
    if evidence.time is None or not evidence.span or len(evidence.time) < 3:
        return 1.0
    time, component = evidence.time[-_ROWS:], evidence.component[-_ROWS:]
    kind = evidence.inventory.cells[1][component]
    first = np.searchsorted(time, time)  # Of the rows of each row's time.
    is_alone = np.bincount(first)[first] == 1
    beside = np.where(is_alone & (first > 0), first[first - 1], first)
    stretch = first * -(-len(time) // _STRETCH) // len(time)

    def share_alike(group: Ints, wanted: Ints) -> Floats:
        """The share of a group's other rows that are of a row's kind, but not of its component."""
        alike = _matches(kind, group, wanted) - _matches(component, group, wanted)
        return np.asarray(alike / np.maximum(np.bincount(group)[wanted] - (group == wanted), 1))

    usual = np.maximum(share_alike(stretch, stretch), 1 / min(len(time), _STRETCH))
    ratios = (share_alike(first, beside) / usual)[~is_alone | (first > 0)]
    log_likelihood = np.log1p(_ECHOES[:, None] * (ratios - 1)).sum(axis=1)
    posterior = _PRIOR * np.exp(log_likelihood - log_likelihood.max())
    # The counts of such a chain have (1 + echo) / (1 - echo) times the variance of Poisson's.
    return float(posterior @ ((1 - _ECHOES) / (1 + _ECHOES)) / posterior.sum())


def _matches(value: Ints, group: Ints, wanted: Ints) -> Ints:
    """For each row, count the rows of its wanted group that have its value."""
    keys, sought = np.sort(value * len(value) + group), value * len(value) + wanted
    return np.searchsorted(keys, sought, "right") - np.searchsorted(keys, sought)
