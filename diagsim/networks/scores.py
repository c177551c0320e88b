"""What adding a parent is worth: its information gain, its significance and its K2 score."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, gammaln

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError, quote
from diagsim.common.workers import Workers
from diagsim.networks.cases import Cases
from diagsim.networks.counting import Counter
from diagsim.tables.reader import TableSource, read_table
from diagsim.tables.values import Spelling

MOST_CELLS = 50_000_000  # In all the probability tables of a network.
ZERO_BITS = 1e-12  # Rounding leaves about this much where a gain is 0, or where two gains tie.
_COUNTS_AT_ONCE = 4_000_000
# In sparse tables G exceeds chi-squared, but on average by no more than this factor.
_MOST_INFLATION = 1.4


class Scores:
    """Scores are remembered, so networks learned from the same cases share their counting."""

    def __init__(self, cases: Cases, workers: Workers) -> None:
        self.cases, self.counter = cases, Counter(cases, workers)
        self._known: dict[tuple[object, int, frozenset[int]], Floats] = {}
        self._entropies: dict[int, float] = {}

    @classmethod
    def of_table(
        cls,
        source: TableSource,
        workers: Workers,
        *,
        spelling: Spelling | None = None,
        required: Sequence[str] = (),
        exclude: Sequence[str] = (),
        role: str = "table",
        encoding: str | None = None,
    ) -> Scores:
        """`required` columns are kept even if they look like ids."""
        table = read_table(source, role=role, expected=required, encoding=encoding)
        cases = Cases.of(table, spelling or Spelling(), required=required, exclude=exclude)
        del table  # Frees it before the counter takes its own memory.
        return cls(cases, workers)

    def table(self, child: int, parents: Sequence[int], *, every_cell: bool = True) -> Ints:
        """Counts by the parents' states, the first parent's changing slowest, and the child's."""
        if not parents and child in self.counter.totals:
            return self.counter.totals[child][None]
        counts = self.counter.count([*parents, child], np.array([child]), every_cell=every_cell)
        return np.asarray(counts.sum(axis=2))

    def entropy(self, variable: int) -> float:
        if variable not in self._entropies:
            shares = self.table(variable, []) / len(self.cases)
            self._entropies[variable] = float(-_n_log_n(shares).sum() / math.log(2)) + 0.0
        return self._entropies[variable]

    def gains(self, child: int, parents: Sequence[int], candidates: Ints) -> Floats:
        """I(child; candidate | parents) in bits: equation 7 of Gruber and Ben-Gal."""
        return np.asarray(self._score(_gains, child, parents, candidates)[0])

    def chances(self, child: int, parents: Sequence[int], candidates: Ints) -> Floats:
        """The probability of so large a gain from an unrelated column, by the G test."""
        return np.asarray(self._score(_gains, child, parents, candidates)[1])

    def k2(self, child: int, parents: Sequence[int]) -> float:
        """The natural logarithm of the family's score (Cooper and Herskovits, 1992)."""
        return float(_k2_terms(self.table(child, parents, every_cell=False)[..., None]).sum())

    def k2_with(self, child: int, parents: Sequence[int], candidates: Ints) -> Floats:
        return np.asarray(self._score(_k2, child, parents, candidates)[0])

    def _score(
        self,
        formula: Callable[[_Counts], Any],
        child: int,
        parents: Sequence[int],
        candidates: Ints,
    ) -> Floats:
        key = formula, child, frozenset(parents)
        known = self._known.setdefault(key, np.full((2, len(self.cases.names)), np.nan))
        for chunk in self._chunks(child, parents, candidates[np.isnan(known[0, candidates])]):
            sizes = self.cases.sizes[chunk]
            counts = self.counter.count([*parents, child], chunk)
            known[:, chunk] = formula(_Counts(counts, np.cumsum(sizes) - sizes))
        return known[:, candidates]

    def _chunks(self, child: int, parents: Sequence[int], candidates: Ints) -> Iterator[Ints]:
        sizes = self.cases.sizes
        cells = min(math.prod(sizes[list(parents)].tolist()), len(self.cases) * 256) * int(
            sizes[child]
        )
        if len(candidates):
            widest = cells * int(sizes[candidates].max())
            if widest > 4 * MOST_CELLS:
                raise too_large(self.cases, child, widest)
            step = max(_COUNTS_AT_ONCE // widest, 1)
            yield from (candidates[at : at + step] for at in range(0, len(candidates), step))


def too_large(cases: Cases, child: int, cells: int) -> InputError:
    return InputError(
        f"{cases.source}: with more parents for {quote(cases.names[child])}, the network's tables "
        f"would need {cells:.1e} cells, and the limit is {MOST_CELLS:.0e}. "
        "Lower --max-parents, or raise --target-beta and --rest-beta."
    )


@dataclass(frozen=True)
class _Counts:
    joint: Ints  # By the parents' states, the child's, and the candidates' side by side.
    starts: Ints

    def by_candidate(self, values: Any) -> Any:
        return np.add.reduceat(values, self.starts, axis=-1)


def _n_log_n(counts: Any) -> Any:
    return counts * np.log(np.where(counts > 0, counts, 1))


def _gains(counts: _Counts) -> tuple[Floats, Floats]:
    joint = counts.joint
    child = counts.by_candidate(joint)[..., 0]
    candidate, parents = joint.sum(axis=1), child.sum(axis=1)
    nats = counts.by_candidate(_n_log_n(joint).sum(axis=(0, 1)) - _n_log_n(candidate).sum(axis=0))
    nats += _n_log_n(parents).sum() - _n_log_n(child).sum()
    bits = nats / parents.sum() / math.log(2)
    # Degrees of freedom from the states that occur, with Williams' correction for small counts.
    rows, columns = (
        np.count_nonzero(child, axis=1),
        counts.by_candidate((candidate > 0).astype(int)),
    )
    freedom = np.maximum(rows - 1, 0)[:, None] * np.maximum(columns - 1, 0)
    row_term = parents * ((child > 0) / np.maximum(child, 1)).sum(axis=1) - 1
    column_term = (
        parents[:, None] * counts.by_candidate((candidate > 0) / np.maximum(candidate, 1)) - 1
    )
    excess = (row_term / np.maximum(6 * parents, 1))[:, None] * column_term
    expected = (freedom + np.minimum(excess, (_MOST_INFLATION - 1) * freedom) * (freedom > 0)).sum(
        axis=0
    )
    total = freedom.sum(axis=0)
    chances = chdtrc(
        np.maximum(total, 1), 2 * np.maximum(nats, 0) * total / np.maximum(expected, 1)
    )
    return np.where(bits > ZERO_BITS, bits, 0.0), chances


def _k2_terms(joint: Ints) -> Floats:
    states = joint.shape[1]
    terms = gammaln(states) - gammaln(joint.sum(axis=1) + states) + gammaln(joint + 1).sum(axis=1)
    return np.asarray(terms.sum(axis=0))


def _k2(counts: _Counts) -> Floats:
    return np.asarray(counts.by_candidate(_k2_terms(counts.joint)))
