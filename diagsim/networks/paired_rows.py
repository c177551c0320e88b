"""A child and a candidate parent as two series, for the tests on rows that follow one another."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.networks.row_order import RowOrder

BLOCKS = 64
_AGE_BANDS = 24


@dataclass(frozen=True)
class PairedRows:
    """The rows that bear on a child and a candidate: stratum by stratum, each in sequence."""

    order: RowOrder
    variables: tuple[int, int]
    places: Ints  # Where each row stands in the sequence.
    strata: Ints
    counts: Ints  # By stratum, the child's state and the candidate's.
    freedom: int  # The degrees of freedom of their association.

    @classmethod
    def of(cls, order: RowOrder, child: int, candidate: int, strata: Any) -> PairedRows:
        """`strata` numbers each row's combination of the parents' states."""
        cases = order.cases
        shape = int(strata.max()) + 1, *cases.sizes[[child, candidate]].tolist()
        cells = (strata * shape[1] + cases.codes[child]) * shape[2] + cases.codes[candidate]
        counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
        rows, columns = (np.count_nonzero(counts.sum(axis=at), axis=1) for at in (2, 1))
        freedom = np.maximum(rows - 1, 0) * np.maximum(columns - 1, 0)
        is_kept = freedom > 0  # A stratum in which either column is constant says nothing.
        numbers = (np.cumsum(is_kept) - 1).astype(np.min_scalar_type(is_kept.sum()))
        strata = order.in_sequence(strata)
        places = np.flatnonzero(is_kept[strata])
        places = places[np.argsort(numbers[strata[places]], kind="stable")]
        strata = numbers[strata[places]].astype(np.intp)
        return cls(order, (child, candidate), places, strata, counts[is_kept], int(freedom.sum()))

    @cached_property
    def history_rows(self) -> int | None:
        """The length of each pooled history, unless one of the two columns just tells its age."""
        length = self.order.history_rows
        return None if length and any(map(self.order.is_cyclic, self.variables)) else length

    @property
    def have_ranks(self) -> bool:
        """Whether the states of both columns stand in an order."""
        cases = self.order.cases
        return all(
            cases.sizes[at] == 2 or cases.ordered[cases.names[at]] > 1 for at in self.variables
        )

    def by_ranks(self) -> Pair:
        """The pair in which more of one column goes with more, or with less, of the other."""
        scores = []
        for axis in 2, 1:
            totals = self.counts.sum(axis=axis)
            ranks = np.arange(totals.shape[1])
            scores.append(ranks - (totals @ ranks / totals.sum(axis=1))[:, None])
        sign = math.copysign(1, np.einsum("zyx,zy,zx->", self.counts, *scores))
        return self._pair(scores[0], sign * scores[1], 1)

    def by_correspondence(self, axes: int = 1) -> Pair:
        """The pair with the numbers that correlate best in each stratum.

        Those are the axes of a correspondence analysis. Each further axis repeats the rows, as
        strata of its own. The candidate's numbers are scaled so that each counts by its strength.
        """
        joint = self.counts / self.counts.sum(axis=(1, 2), keepdims=True)
        rows, columns = joint.sum(axis=2), joint.sum(axis=1)
        row_roots, column_roots = (np.sqrt(np.where(own > 0, own, 1)) for own in (rows, columns))
        excess = joint - rows[:, :, None] * columns[:, None, :]
        left, strengths, right = np.linalg.svd(
            excess / row_roots[:, :, None] / column_roots[:, None, :], full_matrices=False
        )
        child = [left[:, :, at] / row_roots for at in range(axes)]
        candidate = [strengths[:, [at]] * right[:, at] / column_roots for at in range(axes)]
        repeated = self
        if axes > 1:
            strata = np.concatenate([self.strata + at * len(joint) for at in range(axes)])
            repeated = replace(self, places=np.tile(self.places, axes), strata=strata)
        return repeated._pair(np.concatenate(child), np.concatenate(candidate), self.freedom)

    @cached_property
    def cells(self) -> list[Ints]:
        """For the child and for the candidate, each row's stratum and state as one number."""
        cases = self.order.cases
        return [
            self.strata * cases.sizes[at] + self.order.in_sequence(cases.codes[at])[self.places]
            for at in self.variables
        ]

    def _pair(self, child: Floats, candidate: Floats, freedom: int) -> Pair:
        """The two columns as series, given a number for each of their states in each stratum."""
        series = [child.ravel()[self.cells[0]], candidate.ravel()[self.cells[1]]]
        if length := self.history_rows:
            # All histories start alike, so any two columns share their drift away from the start.
            bands = (_AGE_BANDS * np.sqrt(np.arange(length) / length)).astype(np.intp)
            ages = self.strata * _AGE_BANDS + bands[self.places % length]
            series = [centred(values, ages) for values in series]
        return Pair(self, series[0], series[1], freedom)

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
        return [places * BLOCKS // len(self.order.cases) for places in cuts]

    @cached_property
    def other_changes(self) -> Any:
        """How many other slow columns change in each row."""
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
        if length := self.history_rows:
            is_busy |= self.places % length == 0
        kinds = np.where(is_busy, 3, (gaps > 1).astype(np.intp) + (gaps > 8))
        return np.asarray(4 * self.strata + kinds)


@dataclass(frozen=True)
class Pair:
    """A child and a candidate as two series of numbers that carry their association."""

    rows: PairedRows
    child: Floats
    candidate: Floats
    freedom: int  # How many ways there were to choose those numbers.


def centred(values: Floats, groups: Ints) -> Floats:
    means = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    return np.asarray(values - means[groups])


def persistence(series: Floats) -> float:
    """The correlation of each value with the next, in a series whose mean is 0."""
    squares = np.square(series).sum()
    return float((series[1:] * series[:-1]).sum() / squares) if squares > 1e-12 else 0.0
