"""How well a column's parents predict it on rows that their table was not counted from."""

from __future__ import annotations

import math

import numpy as np

from diagsim.networks.gains import PRIOR_CASES
from diagsim.networks.network import Network

FOLDS = 10


def held_out_share(network: Network, variable: int) -> float:
    """The share of the variable's entropy that its parents explain on held-out rows.

    Each tenth of the table is predicted from the other nine. The tenths are blocks, since a row's
    neighbours in time would give it away. Only in a table that is sorted by one of these columns
    are the rows dealt out in turn: a block there holds states that the others lack.
    """
    scores, parents = network.scores, network.parents[variable]
    if not parents:
        return 0.0
    rows, size = len(scores.cases), int(scores.cases.sizes[variable])
    cell_of, cells = scores.counter.cells([*parents, variable], most=rows)
    if any(map(scores.order.is_sorted_by, [*parents, variable])):
        folds = [cell_of[fold::FOLDS] for fold in range(FOLDS)]
    else:
        folds = np.array_split(cell_of, FOLDS)
    counts = [np.bincount(fold, minlength=cells).reshape(-1, size) for fold in folds]
    total, with_parents, without = sum(counts), 0.0, 0.0
    for held_out in counts:
        seen = total - held_out
        overall = (seen.sum(axis=0) + 0.5) / (seen.sum() + 0.5 * size)
        probabilities = (seen + PRIOR_CASES * overall) / (
            seen.sum(axis=1, keepdims=True) + PRIOR_CASES
        )
        with_parents -= (held_out * np.log(probabilities)).sum()
        without -= (held_out * np.log(overall)).sum()
    # A drift makes the held-out baseline worse than the entropy, which is no merit of the parents.
    without = min(without, rows * scores.entropy(variable) * math.log(2))
    return max(float(1 - with_parents / without), 0.0)
