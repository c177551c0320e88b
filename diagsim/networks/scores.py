"""What adding a parent is worth: its information gain, its significance and its K2 score."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr, gammaln

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError, quote
from diagsim.common.options import option
from diagsim.common.workers import Workers
from diagsim.networks.cases import Cases
from diagsim.networks.counting import Counter
from diagsim.networks.gains import Gains, gains_of
from diagsim.networks.paired_rows import PairedRows
from diagsim.networks.row_order import RowOrder
from diagsim.networks.serial_chance import is_beyond_chance
from diagsim.networks.time_order import in_time_order
from diagsim.tables.reader import TableSource, read_table
from diagsim.tables.values import Spelling

MOST_CELLS = 50_000_000  # In all the probability tables of a network.
# The probability that a variable is given a parent that is unrelated to it. Slow columns hold
# far less evidence, and a stricter rate for them would lose true parents.
FALSE_PARENT_RATE = 0.002
SERIAL_FALSE_PARENT_RATE = 0.01
_COUNTS_AT_ONCE = 4_000_000
_SAMPLED_ROWS, _SAMPLE_DEVIATIONS = 1 << 16, 5


class Scores:
    """Scores are remembered, so networks learned from the same cases share their counting."""

    def __init__(self, cases: Cases, workers: Workers) -> None:
        self.cases, self.counter = cases, Counter(cases, workers)
        self._known: dict[tuple[object, int, frozenset[int]], Floats] = {}
        self.order = RowOrder(cases)
        self._verdicts: dict[tuple[int, frozenset[int], int, int], bool] = {}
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
        spelling = spelling or Spelling()
        cases = Cases.of(table, spelling, required=required, exclude=exclude)
        cases = in_time_order(cases, table, spelling)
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
            self._entropies[variable] = float(entr(shares).sum() / math.log(2)) + 0.0
        return self._entropies[variable]

    def gains(self, child: int, parents: Sequence[int], candidates: Ints) -> Gains:
        """What each candidate would add to what these parents say about the child."""
        return Gains(*self._score(gains_of, child, parents, candidates))

    def most_gains(self, child: int, parents: Sequence[int], candidates: Ints) -> Floats:
        """A quick upper bound on each candidate's gain, from a sample of a long table's rows."""
        if self._sample is None or len(candidates) < 2:
            return np.full(len(candidates), np.inf)
        g_for_a_bit = 2 * len(self._sample.cases) * math.log(2)
        sampled = self._sample.gains(child, parents, candidates).bits * g_for_a_bit
        # The root of G has a standard deviation near 1, or more if a few rare cases make it up.
        rarest = self.table(child, []).min() / len(self.cases)
        margin = _SAMPLE_DEVIATIONS * math.sqrt(max(-math.log(rarest) / 2, 1))
        return np.asarray(np.square(np.sqrt(sampled) + margin) / g_for_a_bit)

    @cached_property
    def _sample(self) -> Scores | None:
        if len(self.cases) < 8 * _SAMPLED_ROWS:
            return None
        rows = np.sort(np.random.default_rng(0).integers(len(self.cases), size=_SAMPLED_ROWS))
        return Scores(replace(self.cases, codes=self.cases.codes.take(rows, axis=1)), Workers())

    def is_beyond_chance(
        self, child: int, parents: Sequence[int], candidate: int, tried: int
    ) -> bool:
        """Whether the candidate's gain is too large for the best of `tried` unrelated columns."""
        gains = self.gains(child, parents, np.array([candidate]))
        if gains.p_values[0] >= FALSE_PARENT_RATE / tried:
            return False
        if not self.order.matters(child, parents, candidate):
            return True
        key = child, frozenset(parents), candidate, tried
        if key not in self._verdicts:
            strata, _ = self.counter.cells(parents, most=math.inf)
            level, share = SERIAL_FALSE_PARENT_RATE / tried, gains.bits[0] / self.entropy(child)
            rows = PairedRows.of(self.order, child, candidate, strata)
            self._verdicts[key] = is_beyond_chance(rows, level, share)
        return self._verdicts[key]

    @property
    def has_tested_serial_rows(self) -> bool:
        return bool(self._verdicts)

    def k2(self, child: int, parents: Sequence[int]) -> float:
        """The natural logarithm of the family's score (Cooper and Herskovits, 1992)."""
        return float(_k2_terms(self.table(child, parents, every_cell=False)[..., None]).sum())

    def k2_with(self, child: int, parents: Sequence[int], candidates: Ints) -> Floats:
        return np.asarray(self._score(_k2, child, parents, candidates)[0])

    def _score(
        self,
        formula: Callable[[Ints, Ints], Any],
        child: int,
        parents: Sequence[int],
        candidates: Ints,
    ) -> Floats:
        key = formula, child, frozenset(parents)
        known = self._known.setdefault(key, np.full((3, len(self.cases.names)), np.nan))
        for chunk in self._chunks(child, parents, candidates[np.isnan(known[0, candidates])]):
            sizes = self.cases.sizes[chunk]
            counts = self.counter.count([*parents, child], chunk)
            known[:, chunk] = formula(counts, sizes)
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
        f"Lower {option('max_parents')}, "
        f"or raise {option('target_beta')} and {option('rest_beta')}."
    )


def _k2_terms(joint: Ints) -> Floats:
    states = joint.shape[1]
    terms = gammaln(states) - gammaln(joint.sum(axis=1) + states) + gammaln(joint + 1).sum(axis=1)
    return np.asarray(terms.sum(axis=0))


def _k2(counts: Ints, sizes: Ints) -> Floats:
    return np.add.reduceat(_k2_terms(counts), np.cumsum(sizes) - sizes)
