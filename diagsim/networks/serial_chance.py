"""The test against chance for rows that follow one another.

Two slow columns often agree for long stretches by chance, so their rows are not so many pieces of
evidence. A true parent shows itself in one of a few ways, and those share the allowed error.
"""

import math

import numpy as np
from scipy.special import chdtrc

from diagsim.common.arrays import Floats, Ints
from diagsim.networks.paired_rows import BLOCKS, Pair, PairedRows, centred, persistence
from diagsim.networks.prewhitening import chance_of_mean, moves_together

_SLICES = 32
_CORNERS = (0, 0), (1, 1), (0, 1), (1, 0)
_MOST_AXES = 4


def is_beyond_chance(rows: PairedRows, level: float, share: float) -> bool:
    """Whether the child and the candidate are associated, wrongly with probability `level`.

    `share` is the part of the child's entropy that the candidate seems to explain.
    """
    has_many_states = rows.freedom > 1
    has_ranks = has_many_states and rows.have_ranks
    level /= 1 + has_many_states + has_ranks
    if has_many_states and _changes_match(rows, level):
        return True
    if has_ranks:  # One degree of freedom needs less evidence than many.
        pair = rows.by_ranks()
        if _is_explained_by_sorting(pair, level, share) or moves_together(pair, level):
            return True
    pair = rows.by_correspondence()
    if _is_explained_by_sorting(pair, level, share):
        return True
    axes = min(min(rows.counts.shape[1:]) - 1, _MOST_AXES)
    if axes > 1 and len(rows.runs[1][0]) < BLOCKS:  # Few changes, so none can be spared.
        pair = rows.by_correspondence(axes)
    return moves_together(pair, level)


def _changes_match(rows: PairedRows, level: float) -> bool:
    """Whether the same changes of the two columns meet in one stretch of rows as in the others.

    One number for each state cannot hold all that links columns of many states, so this compares
    whole tables of changes. It is Chen and Qin's statistic, with three moments for its tail.
    """
    from scipy.sparse import csr_array

    size = rows.order.cases.sizes[rows.variables[1]]
    child, candidate = rows.cells[0], rows.cells[1] % size
    both = (np.diff(child) != 0) & (np.diff(candidate) != 0) & (np.diff(rows.strata) == 0)
    if length := rows.history_rows:
        both &= np.diff(rows.places // length) == 0
    before = np.flatnonzero(both)
    if len(before) < _SLICES:
        return False
    corners = [child[before + a] * size + candidate[before + b] for a, b in _CORNERS]
    signs = np.repeat([1.0 if a == b else -1.0 for a, b in _CORNERS], len(before))
    inflation = 1 + min(BLOCKS / len(rows.runs[1][0]), 1) / 2
    for blocks in rows.blocks:
        tables = csr_array((signs, (np.tile(blocks[before + 1], 4), np.concatenate(corners))))
        spreads = np.sqrt(np.bincount(tables.indices, np.square(tables.data)))
        tables.data /= np.maximum(spreads[tables.indices], 1)
        likeness = np.triu((tables @ tables.T).toarray(), 2)  # Neighbours are alike in any case.
        likeness += likeness.T
        second, third = np.square(likeness).sum(), (likeness @ likeness * likeness).sum()
        if third <= 0:
            return False
        freedom = second**3 / third**2
        statistic = likeness.sum() / inflation * math.sqrt(freedom / second) + freedom
        if chdtrc(freedom, max(statistic, 0)) >= level:
            return False
    return True


def _is_explained_by_sorting(pair: Pair, level: float, share: float) -> bool:
    """Whether the table is sorted by one of the two, and that is all the order there is.

    The sorted column changes too seldom for the other tests. But if the other one does not
    persist from row to row, the rows are independent and the plain test stands.
    """
    for one, other in enumerate((pair.candidate, pair.child)):
        starts, lengths = pair.rows.runs[one]
        if len(starts) > len(np.unique(pair.rows.cells[one][starts])):
            continue
        steps = np.arange(len(other)) - np.repeat(starts, lengths)
        if _is_only_a_trend(other, steps, share):
            return True
        # If it changes often and persists only briefly, the sorted column's states can be
        # compared a slice of each at a time.
        slices = steps * _SLICES // np.repeat(lengths, lengths)
        sums = np.bincount(slices, pair.child * pair.candidate)
        is_quick = len(pair.rows.runs[1 - one][0]) > _SLICES
        is_brief = is_quick and persistence(sums - sums.mean()) < 0.2
        if is_brief and chance_of_mean(sums, pair.freedom, inflation=2) < level:
            return True
    return False


def _is_only_a_trend(series: Floats, steps: Ints, share: float) -> bool:
    """Whether a series is independent noise about a smooth curve, within each run of `steps`.

    What a strong cause leaves unexplained lies at its steps and so looks persistent, which is why
    more persistence is allowed for a larger `share`.
    """
    rows, length = len(series), max(len(series) // _SLICES, 24)
    is_first = steps % length == 0
    stretches = np.cumsum(is_first) - 1
    local = centred(series, stretches)
    if persistence(local) > max(2.5 / math.sqrt(rows) - 1 / length, share**2):
        return False
    sizes = np.bincount(stretches)
    jumps = np.diff(np.bincount(stretches, series) / sizes)
    scaled = (np.square(jumps) / (1 / sizes[1:] + 1 / sizes[:-1]))[steps[is_first][1:] > 0]
    ratio = 1 + 2.5 / math.sqrt(len(scaled) or 1) + 3 * length * share**2
    allowed = ratio * local.var() + length * share**4
    return bool(scaled.sum() <= len(scaled) * allowed + 1e-9)
