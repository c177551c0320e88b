"""Whether to run another test, and which, or else what to replace.

The choice rests on explanations: sets of faults that hold none which the results do not call for.
So no test is spent on looking for a second fault of which there is no sign.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.diagnosis.entropy import next_test
from diagsim.diagnosis.evidence import Evidence
from diagsim.diagnosis.fault_sets import NO_FAULT, FaultSets
from diagsim.diagnosis.plan import NO_TEST, SequencingProblem
from diagsim.diagnosis.replacing import ReplacementCosts, rounded
from diagsim.diagnosis.responses import NEGLIGIBLE_BITS, Responses, information

LEAST_DOUBT_SETTLED = 0.1  # The share of the doubt that a test must bear on, to confirm a suspect.
_CELLS = 2_000_000  # Explanations times tests.


@dataclass(frozen=True)
class Step:
    """A test to run or, if there is none, the components to replace."""

    test: int | None
    replace: list[int]


@dataclass(frozen=True)
class Adviser:
    """Chooses the next step for one history."""

    responses: Responses
    costs: ReplacementCosts
    confidence: float
    evidence: Evidence
    explanations: FaultSets
    posterior: Floats  # Of each of the scenario's faults, in the units now in place.
    usable: Ints  # The tests that can be run, and could give a result that is not known yet.
    has_passed: bool  # Whether any test has given its normal outcome.
    has_replaced: bool

    def step(self) -> Step:
        """Isolate the fault, confirm it, and only then name what to replace."""
        if (test := self._test_for_one_fault()) != NO_TEST:
            return Step(test, [])
        tests, values = self._helpful_tests()
        suspects = self._suspects(np.ones(len(self._shares), bool))
        at_stake = self.costs.burdens[np.setdiff1d(suspects, self.evidence.proven)].sum()
        if (is_cheaper := self.costs.of_tests[tests] < at_stake).any():
            return Step(int(tests[is_cheaper][rounded(values[is_cheaper]).argmax()]), [])
        is_shown = np.append(self.evidence.is_shown & self.evidence.is_present, False)
        shown = self._shares[is_shown[self._sets.members].any(axis=1)].sum()
        if shown >= 0.5 or len(tests):
            return Step(None, suspects.tolist())
        if self.has_passed and not self.has_replaced:
            return Step(None, [])
        return Step(None, self._suspects(self._is_leading).tolist())

    def _test_for_one_fault(self) -> int:
        """While one fault is the likeliest case, choose as a plan does, with the compiled code."""
        sets, network, coverage = self.explanations, self.evidence.network, self.responses.coverage
        several = sets.shares[(sets.members != NO_FAULT).sum(axis=1) > 1].sum()
        is_plain = self.responses.are_plain(self.evidence.faults, self.usable)
        if several > 0.5 or self.has_replaced or not is_plain:
            return NO_TEST
        with np.errstate(divide="ignore"):
            logs = network.log_odds + np.log(network.explained(1 - network.strengths.T)).sum(axis=1)
        groups = coverage.group_of[self.evidence.faults]
        possible = np.unique(groups[logs > -np.inf])
        if len(possible) < 2:
            return NO_TEST
        weights = totals(groups, np.exp(logs - logs.max()), coverage.group_count)
        test = next_test(SequencingProblem(coverage, weights, possible), self.usable)
        is_reliable = self.responses.is_reliable[self.usable].all()
        return test if test == NO_TEST or is_reliable or not self._is_confident else NO_TEST

    @cached_property
    def _sets(self) -> FaultSets:
        """As many explanations as can be tried against every test."""
        size = self.explanations.members.shape[1] + 1
        return self.explanations.thinned(max(_CELLS // (size * len(self.usable) + 1), 16))

    @cached_property
    def _shares(self) -> Floats:
        return self._sets.shares

    @cached_property
    def _faults(self) -> Ints:
        """The scenario's faults that each explanation leaves in the system, padded."""
        faults = np.where(self.evidence.is_present, self.evidence.faults, NO_FAULT)
        return np.asarray(np.append(faults, NO_FAULT)[self._sets.members])

    @cached_property
    def _predictions(self) -> tuple[Ints, Floats]:
        """The tests that see any explanation, and their outcomes' probabilities under each."""
        tests = self.responses.seeing(self._faults[self._faults != NO_FAULT], self.usable)
        healthy = self.responses.healthy[tests]
        table = np.repeat(healthy[None], len(self._faults), axis=0)
        is_first = np.ones(len(table), bool)
        for faults in self._faults.T:
            first, later = (faults != NO_FAULT) & is_first, (faults != NO_FAULT) & ~is_first
            table[first] = self.responses.table(faults[first], tests)
            table[later] = together(
                table[later], self.responses.table(faults[later], tests), healthy
            )
            is_first &= ~first
        return tests, table

    @cached_property
    def _verdicts(self) -> Ints:
        """A number for each explanation, shared by those that testing need not tell apart.

        They give the same results on every test, or name the same components in other modes.
        """
        predictions = [row.tobytes() for row in self._predictions[1].astype(np.float32)]
        units = np.append(self.responses.faults.unit_of, NO_FAULT)[self._faults]
        named: dict[bytes, set[frozenset[int]]] = defaultdict(set)
        for prediction, own in zip(predictions, units.tolist(), strict=True):
            named[prediction].add(frozenset(own) - {NO_FAULT})
        numbers: dict[Hashable, int] = {}
        verdicts = {
            key: numbers.setdefault(frozenset(own), len(numbers)) for key, own in named.items()
        }
        return np.array([verdicts[prediction] for prediction in predictions])

    @cached_property
    def _is_leading(self) -> Bools:
        """Whether each explanation has the likeliest verdict."""
        return np.asarray(self._verdicts == rounded(totals(self._verdicts, self._shares)).argmax())

    @cached_property
    def _is_confident(self) -> bool:
        """Whether the leading explanations, and their faults, are as probable as was asked."""
        faults = self._faults[self._is_leading]
        certainty = self._shares[self._is_leading].sum()
        if not self._may_be_sound:
            certainty = min(certainty, self.posterior[self._alike(faults)].sum())
        return bool(certainty >= self.confidence)

    @property
    def _may_be_sound(self) -> bool:
        """Whether a leading explanation leaves no fault in the system."""
        return bool((self._faults[self._is_leading] == NO_FAULT).all(axis=1).any())

    def _helpful_tests(self) -> tuple[Ints, Floats]:
        """Return the tests to run if they are cheap enough, and their bits for their cost."""
        (tests, table), shares, is_leading = self._predictions, self._shares, self._is_leading
        bits, is_reliable = (
            information(shares, table, self._verdicts),
            self.responses.is_reliable[tests],
        )
        differs = np.abs(table - table[is_leading.argmax()]).max(axis=2) > 1e-9
        settled = (shares * ~is_leading) @ differs
        helps = (settled > 0) & (is_reliable | (bits > NEGLIGIBLE_BITS))
        if self._is_confident:
            # Before "no fault found", every reliable test that could still fail is run.
            least = 0 if self._may_be_sound else LEAST_DOUBT_SETTLED * shares[~is_leading].sum()
            helps &= is_reliable & (settled >= least)
        values = bits.clip(1e-30) / np.maximum(self.responses.coverage.tests["cost"][tests], 1e-200)
        return tests[helps], values[helps]

    def _alike(self, faults: Ints) -> Bools:
        """Return whether each fault is possible, and in the ambiguity group of one of these."""
        group_of = self.responses.group_of
        return np.isin(group_of, group_of[faults[faults != NO_FAULT]]) & (self.posterior > 0)

    def _suspects(self, among: Bools) -> Ints:
        """Return the components of the likeliest of some explanations, in the order to replace."""
        rows = np.flatnonzero(among & (self._faults != NO_FAULT).any(axis=1))
        rows = rows[np.lexsort((-self._shares[rows], ~self._is_leading[rows]))]
        before = np.cumsum(self._shares[rows]) - self._shares[rows]
        rows = rows[self._is_leading[rows] | (before < self.confidence * self._shares[rows].sum())]
        alike = self._alike(self._faults[rows])
        by_unit = totals(self.responses.faults.unit_of[alike], self.posterior[alike])
        units = np.flatnonzero(by_unit)
        return self.costs.in_order(units, by_unit[units])


def together(some: Floats, other: Floats, healthy: Floats) -> Floats:
    """Return the outcomes of two sets of faults at once: normal only if neither trips the test."""
    normal = some[..., :1] * other[..., :1] / healthy[:, :1]
    abnormal = np.maximum(some[..., 1:], other[..., 1:])
    abnormal /= np.maximum(abnormal.sum(axis=-1, keepdims=True), 1e-300)
    return np.concatenate([normal, (1 - normal) * abnormal], axis=-1)
