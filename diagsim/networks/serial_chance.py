"""The test against chance for rows that follow one another.

Two slow columns often agree for long stretches by chance, so their rows are not so many pieces of
evidence. The child is therefore prewhitened (Box and Jenkins): what its own past predicts is taken
out, and the candidate must go with the surprises that are left.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from diagsim.common.arrays import Floats, Ints
from diagsim.common.compiled import entry_point
from diagsim.networks.row_order import RowOrder

_TIME_SCALES = 8
_BLOCKS = 64
_AGE_BANDS = 24
_SLICES = 32
_CORNERS = (0, 0), (1, 1), (0, 1), (1, 0)


def is_beyond_chance(
    order: RowOrder, child: int, candidate: int, strata: Any, level: float, share: float
) -> bool:
    """Whether the two are associated within the strata, wrongly with probability `level`.

    `strata` numbers each row's combination of the parents' states, and `share` is the part of the
    child's entropy that the candidate seems to explain.
    """
    cases = order.cases
    shape = -1, *cases.sizes[[child, candidate]].tolist()
    cells = (strata * shape[1] + cases.codes[child]) * shape[2] + cases.codes[candidate]
    counts = np.bincount(cells, minlength=(int(strata.max()) + 1) * shape[1] * shape[2])
    counts = counts.reshape(shape)
    rows, columns = (np.count_nonzero(counts.sum(axis=at), axis=1) for at in (2, 1))
    freedom = np.maximum(rows - 1, 0) * np.maximum(columns - 1, 0)
    # Strata in which either column is constant say nothing.
    counts, total = counts[freedom > 0], int(freedom.sum())
    numbers = (np.cumsum(freedom > 0) - 1).astype(np.min_scalar_type(len(counts)))
    strata = order.in_sequence(strata)
    places = np.flatnonzero((freedom > 0)[strata])
    places = places[np.argsort(numbers[strata[places]], kind="stable")]
    chosen = _Rows(order, (child, candidate), places, numbers[strata[places]].astype(np.intp))
    scorings = [(_correspondence, total)]
    if total > 1 and all(
        cases.sizes[at] == 2 or cases.ordered[cases.names[at]] > 1 for at in (child, candidate)
    ):
        # Where more of one goes with more of the other, one degree of freedom needs less evidence.
        scorings.insert(0, (_ranks, 1))
    level /= len(scorings) + (total > 1)
    if total > 1 and _changes_match(chosen, level):
        return True
    pairs = (_Pair(chosen, *chosen.scored(score(counts)), ways) for score, ways in scorings)
    return any(
        pair.is_explained_by_sorting(level, share) or pair.moves_together(level) for pair in pairs
    )


@dataclass(frozen=True)
class _Rows:
    """The rows that bear on a child and a candidate: stratum by stratum, each in sequence."""

    order: RowOrder
    variables: tuple[int, int]
    places: Ints  # Where each row stands in the sequence.
    strata: Ints

    @cached_property
    def cells(self) -> list[Ints]:
        """For the child and for the candidate, each row's stratum and state as one number."""
        cases = self.order.cases
        return [
            self.strata * cases.sizes[at] + self.order.in_sequence(cases.codes[at])[self.places]
            for at in self.variables
        ]

    def scored(self, scores: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        """The two columns as series, given a number for each of their states in each stratum."""
        series = [own.ravel()[cells] for own, cells in zip(scores, self.cells, strict=True)]
        if length := self.order.history_rows:
            # All histories start alike, so any two columns share their drift away from the start.
            bands = (_AGE_BANDS * np.sqrt(np.arange(length) / length)).astype(np.intp)
            ages = self.strata * _AGE_BANDS + bands[self.places % length]
            series = [_centred(values, ages) for values in series]
        return series[0], series[1]

    @cached_property
    def runs(self) -> list[tuple[Ints, Ints]]:
        """For the child and for the candidate, where each run of one state starts, and its rows."""
        starts = [np.flatnonzero(np.diff(cells, prepend=-1)) for cells in self.cells]
        return [(own, np.diff(own, append=len(self.places))) for own in starts]

    @cached_property
    def blocks(self) -> list[Ints]:
        """Ways to cut the rows into stretches that are nearly independent of one another.

        One is along the sequence, and never parts a run of the candidate. The other is along the
        table, in case interleaved systems move together.
        """
        (starts, lengths), sequence = self.runs[1], self.order.sequence
        cuts = [np.repeat(self.places[starts], lengths)]
        cuts += [] if sequence is None else [sequence[self.places]]
        return [places * _BLOCKS // len(self.order.cases) for places in cuts]

    @cached_property
    def other_changes(self) -> Any:
        return self.order.other_changes(*self.variables)[self.places]

    @cached_property
    def are_clustered(self) -> bool:
        """Whether the candidate mostly changes where several other columns do.

        The attributes of machines do so, in a table that is sorted by machine. That it changes in
        the same rows as the child then means nothing.
        """
        is_crowded = self.other_changes >= 2
        return bool(is_crowded[self.runs[1][0]].mean() > 0.5 + is_crowded.mean())

    @cached_property
    def alike(self) -> Ints:
        """Groups of rows that are equally likely to bring a change, whatever the two columns do.

        Changes are likelier after rows of other strata, and where other slow columns change.
        """
        gaps = np.abs(np.diff(self.places, prepend=-len(self.order.cases)))
        is_busy = self.other_changes > self.other_changes.mean() + 2 * self.other_changes.std()
        if length := self.order.history_rows:
            is_busy |= self.places % length == 0
        kinds = np.where(is_busy, 3, (gaps > 1).astype(np.intp) + (gaps > 8))
        return np.asarray(4 * self.strata + kinds)


@dataclass(frozen=True)
class _Pair:
    """A child and a candidate as two series of numbers that carry their association."""

    rows: _Rows
    child: Floats
    candidate: Floats
    freedom: int  # How many ways there were to choose those numbers.

    def moves_together(self, level: float) -> bool:
        """Whether the child's surprises go with the candidate's, or with its state just before."""
        if len(self.child) < _TIME_SCALES:
            return False
        surprises, filtered = _prewhitened(self.child, self.candidate)
        return any(
            self._holds_in_blocks(surprises * other, level / 2)
            or (not self.rows.are_clustered and self._coincides(surprises, other, level / 2))
            for other in (filtered, np.roll(self.candidate, 1))
        )

    def _holds_in_blocks(self, products: Floats, level: float) -> bool:
        """Whether the association is steady from one stretch of rows to the next.

        This assumes little, but needs many changes.
        """
        runs = len(self.rows.runs[1][0])
        for blocks in self.rows.blocks:
            sums = np.bincount(blocks, products)
            sums = sums[np.bincount(blocks) > 0]
            # The changes into and out of one run are alike, by a correlation of up to a quarter.
            likeness = max(_persistence(sums - sums.mean()), min(len(sums) / runs, 1) / 4)
            if _chance_of_mean(sums, self.freedom, inflation=1 + 2 * likeness) >= level:
                return False
        return True

    def _coincides(self, surprises: Floats, other: Floats, level: float) -> bool:
        """Whether the two move together too often for series that could have met at any offset.

        This is the test that can see a handful of changes in the very same rows.
        """
        products = surprises * other
        total, groups = products.sum(), self.rows.alike
        sizes = np.maximum(np.bincount(groups), 1)
        first, second = np.square(surprises), np.square(other)
        variance = (np.bincount(groups, first) * np.bincount(groups, second) / sizes).sum()
        if total <= 0 or variance <= 0:
            return False
        fourth = (np.bincount(groups, first**2) * np.bincount(groups, second**2) / sizes).sum()
        jump = math.sqrt(fourth / variance)
        # Columns that change in the same rows, but in either direction, disagree there as well.
        variance = max(variance, 2 * np.square(np.minimum(products, 0)).sum())
        if _chance_of_sum(total, variance, jump, self.freedom) >= level:
            return False
        # Shifting one series shows what prewhitening missed: seasons, and bursts of surprises.
        shifted = _at_every_shift(surprises, other)
        near = len(shifted) // 16 + 1
        shifted = shifted[near:-near]
        spread = np.square(shifted).mean()
        variance *= max(spread / (first.mean() * second.sum()), 1)
        jump = max(jump, math.sqrt(max((shifted**4).mean() / spread - 3 * spread, 0)))
        return _chance_of_sum(total, variance, jump, self.freedom) < level

    def is_explained_by_sorting(self, level: float, share: float) -> bool:
        """Whether the table is sorted by one of the two, and that is all the order there is.

        The sorted column changes too seldom for the other tests. But if the other one does not
        persist from row to row, the rows are independent and the plain test stands.
        """
        for one, other in enumerate((self.candidate, self.child)):
            starts, lengths = self.rows.runs[one]
            if len(starts) > len(np.unique(self.rows.cells[one][starts])):
                continue
            steps = np.arange(len(other)) - np.repeat(starts, lengths)
            if _is_only_a_trend(other, steps, share):
                return True
            # If it changes often and persists only briefly, the sorted column's states can be
            # compared a slice of each at a time.
            slices = steps * _SLICES // np.repeat(lengths, lengths)
            sums = np.bincount(slices, self.child * self.candidate)
            is_quick = len(self.rows.runs[1 - one][0]) > _SLICES
            is_brief = is_quick and _persistence(sums - sums.mean()) < 0.2
            if is_brief and _chance_of_mean(sums, self.freedom, inflation=2) < level:
                return True
        return False


def _changes_match(rows: _Rows, level: float) -> bool:
    """Whether the same changes of the two columns meet in one stretch of rows as in the others.

    One number for each state cannot hold all that links columns of many states, so this compares
    whole tables of changes. It is Chen and Qin's statistic, with three moments for its tail.
    """
    from scipy.sparse import csr_array

    size = rows.order.cases.sizes[rows.variables[1]]
    child, candidate = rows.cells[0], rows.cells[1] % size
    both = (np.diff(child) != 0) & (np.diff(candidate) != 0) & (np.diff(rows.strata) == 0)
    if length := rows.order.history_rows:
        both &= np.diff(rows.places // length) == 0
    before = np.flatnonzero(both)
    if len(before) < _SLICES:
        return False
    corners = [child[before + a] * size + candidate[before + b] for a, b in _CORNERS]
    signs = np.repeat([1.0 if a == b else -1.0 for a, b in _CORNERS], len(before))
    inflation = 1 + min(_BLOCKS / len(rows.runs[1][0]), 1) / 2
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


def _is_only_a_trend(series: Floats, steps: Ints, share: float) -> bool:
    """Whether a series is independent noise about a smooth curve, within each run of `steps`.

    What a strong cause leaves unexplained lies at its steps and so looks persistent, which is why
    more persistence is allowed for a larger `share`.
    """
    rows, length = len(series), max(len(series) // _SLICES, 24)
    is_first = steps % length == 0
    stretches = np.cumsum(is_first) - 1
    local = _centred(series, stretches)
    if _persistence(local) > max(2.5 / math.sqrt(rows) - 1 / length, share**2):
        return False
    sizes = np.bincount(stretches)
    jumps = np.diff(np.bincount(stretches, series) / sizes)
    scaled = (np.square(jumps) / (1 / sizes[1:] + 1 / sizes[:-1]))[steps[is_first][1:] > 0]
    ratio = 1 + 2.5 / math.sqrt(len(scaled) or 1) + 3 * length * share**2
    allowed = ratio * local.var() + length * share**4
    return bool(scaled.sum() <= len(scaled) * allowed + 1e-9)


def _ranks(counts: Ints) -> tuple[Floats, Floats]:
    """For each stratum, the states' numbers less their mean, signed so that the two correlate."""
    scores = []
    for axis in 2, 1:
        totals = counts.sum(axis=axis)
        ranks = np.arange(totals.shape[1])
        scores.append(ranks - (totals @ ranks / totals.sum(axis=1))[:, None])
    first, second = scores
    sign = math.copysign(1, np.einsum("zyx,zy,zx->", counts, first, second))
    return first, sign * second


def _correspondence(counts: Ints) -> tuple[Floats, Floats]:
    """For each stratum, the numbers for the two columns' states that correlate best.

    The candidate's are scaled by that correlation, so that a stratum counts by its strength.
    """
    joint = counts / counts.sum(axis=(1, 2), keepdims=True)
    rows, columns = joint.sum(axis=2), joint.sum(axis=1)
    row_roots, column_roots = (np.sqrt(np.where(own > 0, own, 1)) for own in (rows, columns))
    excess = joint - rows[:, :, None] * columns[:, None, :]
    left, strengths, right = np.linalg.svd(
        excess / row_roots[:, :, None] / column_roots[:, None, :], full_matrices=False
    )
    return left[:, :, 0] / row_roots, strengths[:, :1] * right[:, 0, :] / column_roots


def _centred(values: Floats, groups: Ints) -> Floats:
    means = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    return np.asarray(values - means[groups])


def _persistence(centred: Floats) -> float:
    """The correlation of each value with the next."""
    squares = np.square(centred).sum()
    return float((centred[1:] * centred[:-1]).sum() / squares) if squares > 1e-12 else 0.0


def _prewhitened(child: Floats, candidate: Floats) -> tuple[Floats, Floats]:
    """Both series, each less its moving averages in the mix that best predicts the child."""
    # How quickly each average forgets: from the last row alone to a long stretch.
    rates = np.geomspace(1, min(16 / len(child), 0.25), _TIME_SCALES)
    gram, moments = _normal_equations(child, rates)
    weights = np.linalg.lstsq(gram, moments, rcond=1e-7)[0].astype(np.float64)
    first, second = (_less_averages(series, rates, weights) for series in (child, candidate))
    return first - first.mean(), second - second.mean()


@entry_point
def _normal_equations(series: Floats, rates: Floats) -> tuple[Floats, Floats]:
    gram, moments = np.zeros((_TIME_SCALES, _TIME_SCALES)), np.zeros(_TIME_SCALES)
    averages = np.full(_TIME_SCALES, series[0])
    for value in series:
        for one in range(_TIME_SCALES):
            average = averages[one]
            moments[one] += average * value
            for two in range(_TIME_SCALES):
                gram[one, two] += average * averages[two]
        for one in range(_TIME_SCALES):
            averages[one] += rates[one] * (value - averages[one])
    return gram, moments


@entry_point
def _less_averages(series: Floats, rates: Floats, weights: Floats) -> Floats:
    left, averages = np.empty(len(series)), np.full(_TIME_SCALES, series[0])
    for row in range(len(series)):
        value = rest = series[row]
        for scale in range(_TIME_SCALES):
            rest -= weights[scale] * averages[scale]
            averages[scale] += rates[scale] * (value - averages[scale])
        left[row] = rest
    return left


def _at_every_shift(first: Floats, second: Floats) -> Floats:
    """The sum of products, with one series rotated by each number of rows in turn."""
    from scipy.fft import irfft, prev_fast_len, rfft

    rows = prev_fast_len(len(first), real=True)
    sums = irfft(rfft(first[:rows]) * np.conj(rfft(second[:rows])), rows)
    return np.asarray(sums * math.sqrt(len(first) / rows))


def _chance_of_mean(sums: Any, freedom: int, inflation: float) -> float:
    """Student's test that the sums are above 0.

    The states' numbers were chosen to correlate, so it has Scheffé's allowance for `freedom`.
    """
    if len(sums) < 4 or sums.mean() <= 0:
        return 1.0
    variance = inflation * max(sums.var(ddof=1) / len(sums), 1e-300)
    return float(fdtrc(freedom, len(sums) - 1, sums.mean() ** 2 / variance / freedom))


def _chance_of_sum(total: float, variance: float, jump: float, freedom: int) -> float:
    """The chance of so large a sum of terms of about this size, by Bennett's exponent.

    It is the normal tail for many small terms, and Poisson's for a few large ones.
    """
    ratio = total * jump / variance
    deviance = 2 * variance / jump**2 * ((1 + ratio) * math.log1p(ratio) - ratio)
    return float(chdtrc(freedom, max(deviance, 0)))
