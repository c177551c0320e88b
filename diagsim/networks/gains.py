"""From a family's counts to what each candidate would add as one more parent."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from diagsim.common.arrays import Floats, Ints
from diagsim.common.compiled import entry_point, inlined

ZERO_BITS = 1e-12  # Rounding leaves about this much where a gain is 0, or where two gains tie.
# To predict unseen rows, each row of a table is given this many cases of a coarser one.
PRIOR_CASES = 2.0
# In sparse tables G exceeds chi-squared, but on average by no more than this factor.
_MOST_INFLATION = 1.4


class Gains(NamedTuple):
    """One value of each kind for each candidate."""

    bits: Floats  # I(child; candidate | parents): equation 7 of Gruber and Ben-Gal.
    p_values: Floats  # Of so large a gain from an unrelated column, if the rows are independent.
    held_out_bits: Floats  # The gain when each case is predicted from all the others.


def gains_of(counts: Ints, sizes: Ints) -> Gains:
    """`counts` is by the parents' states, the child's, and the candidates' side by side.

    The p-values are the G test's, with Williams' correction for small counts.
    """
    nats, held_out, freedom, expected = _sums(counts, sizes)
    per_case = 1 / counts[:, :, : sizes[0]].sum() / math.log(2)
    statistic = 2 * np.maximum(nats, 0) * freedom / np.maximum(expected, 1)
    bits = nats * per_case
    return Gains(
        np.where(bits > ZERO_BITS, bits, 0.0),
        chdtrc(np.maximum(freedom, 1), statistic),
        held_out * per_case,
    )


@entry_point
def _sums(counts: Ints, sizes: Ints) -> Floats:
    """Four rows, by candidate: the gain in nats, the same held out, G's freedom and its mean."""
    sums, child = np.zeros((4, len(sizes))), np.zeros(counts.shape[1], np.int64)
    overall = np.zeros(counts.shape[1])
    for stratum in counts:
        _count_child(stratum, sizes[0], child)
        for state in range(len(child)):
            overall[state] += child[state]
    total, coarser = overall.sum(), np.zeros(len(child))
    for stratum in counts:
        cases = _count_child(stratum, sizes[0], child)
        for state in range(len(child)):
            prior = (overall[state] - 0.5) / (total - 1 + 0.5 * len(child))
            coarser[state] = (child[state] - 1 + PRIOR_CASES * prior) / (cases - 1 + PRIOR_CASES)
        start = 0
        for at in range(len(sizes) if cases else 0):
            _add_stratum(stratum[:, start : start + sizes[at]], child, cases, coarser, sums[:, at])
            start += sizes[at]
    return sums


@inlined
def _count_child(stratum: Ints, width: int, child: Ints) -> int:
    cases = 0
    for state in range(len(child)):
        child[state] = 0
        for column in range(width):
            child[state] += stratum[state, column]
        cases += child[state]
    return cases


@inlined
def _add_stratum(joint: Ints, child: Ints, cases: int, coarser: Floats, sums: Floats) -> None:
    """Add one candidate's terms for one combination of the parents' states."""
    rows = columns = 0
    row_term = column_term = -1.0
    for state in range(len(child)):
        if child[state]:
            rows, row_term = rows + 1, row_term + cases / child[state]
    for column in range(joint.shape[1]):
        total = 0
        for state in range(len(child)):
            total += joint[state, column]
        if total:
            columns, column_term = columns + 1, column_term + cases / total
        for state in range(len(child)):
            count = joint[state, column]
            if count:
                sums[0] += count * math.log(count / total * (cases / child[state]))
                finer = (count - 1 + PRIOR_CASES * coarser[state]) / (total - 1 + PRIOR_CASES)
                sums[1] += count * math.log(finer / coarser[state])
    freedom = (rows - 1) * (columns - 1)
    sums[2] += freedom
    sums[3] += freedom + min(row_term * column_term / (6 * cases), (_MOST_INFLATION - 1) * freedom)
