"""Which tests see which faults, and the ambiguity groups that follow."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, Records, Words, totals
from diagsim.common.compiled import entry_point, inlined
from diagsim.common.records import record
from diagsim.diagnosis.faults import Faults
from diagsim.diagnosis.spans import NO_SPANS, Spans, signatures, span_matrix, span_totals, spans_of
from diagsim.scenario.model import Scenario

MOST_PAIRS = 2_000_000_000  # Of a component and a test, where each takes a bit.
FEWEST_PAIRS_FOR_SPANS = 10_000_000  # With fewer, bits are quicker.
_SPANS_EACH = 16  # For each component and test. Past this, the tests have no shape worth using.
# A test's cost, and the probabilities that it passes a fault it covers and fails without one.
TEST = record(cost=float, miss=float, false_alarm=float)


@dataclass(frozen=True)
class Coverage:
    """Which ambiguity groups each test covers: those whose fault makes it fail.

    Components that every test treats alike form one group, and only groups can be told apart.
    Groups are numbered in the order of their first components. The answer is held in `bits` or,
    for a large system with a simple shape, in `spans`, and the other of the two is empty.
    """

    bits: Words  # A row for each group, and a bit for each test.
    spans: Spans
    group_of: Ints  # Each component's group.
    tests: Records

    @classmethod
    def of(cls, scenario: Scenario) -> Coverage:
        """Work out what a scenario's tests cover, where they only pass or fail, by component."""
        return cls._of(scenario, None)

    @classmethod
    def of_faults(cls, scenario: Scenario, faults: Faults) -> Coverage:
        """Work out which faults each test responds to in any way. They stand for the components."""
        if any(test.responses for test in scenario.tests):
            return cls._of(scenario, faults)
        coverage = cls._of(scenario, None)
        return coverage.among(faults.unit_of) if faults.modes else coverage

    @classmethod
    def _of(cls, scenario: Scenario, faults: Faults | None) -> Coverage:
        scenario.require_components()
        tests, components = scenario.tests, len(scenario.components)
        details = np.array([(test.cost, test.miss, test.false_alarm) for test in tests], TEST)
        is_large = faults is None and len(tests) * components >= FEWEST_PAIRS_FOR_SPANS
        if is_large and (spans := spans_of(scenario, _SPANS_EACH * (components + len(tests)))):
            no_bits = np.zeros((components, 0), np.uint64)
            return cls._grouped(no_bits, spans, signatures(spans).tolist(), details)
        bits = _bits_of(scenario)
        if faults is not None:
            bits = bits[faults.unit_of]
            for at, test in enumerate(tests):
                for response in test.responses:
                    bits[faults.positions(response.faults), at // 64] |= np.uint64(1 << at % 64)
        return cls._grouped(bits, NO_SPANS, (row.tobytes() for row in bits), details)

    @classmethod
    def _grouped(
        cls, bits: Words, spans: Spans, signatures: Iterable[Hashable], tests: Records
    ) -> Coverage:
        """Make one group of the rows that share a signature."""
        numbers: dict[Hashable, int] = {}
        group_of = np.array([numbers.setdefault(each, len(numbers)) for each in signatures])
        firsts = np.unique(group_of, return_index=True)[1]
        return cls(bits[firsts], _rows(spans, firsts), group_of, tests)

    def among(self, components: Ints) -> Coverage:
        """Return the coverage of a system that has only these components."""
        groups = self.group_of[components]
        return self._grouped(
            self.bits[groups], _rows(self.spans, groups), groups.tolist(), self.tests
        )

    @property
    def group_count(self) -> int:
        return len(self.bits)

    @property
    def has_spans(self) -> bool:
        return not self.bits.shape[1]

    @property
    def is_reliable(self) -> bool:
        """Whether no test ever misses a fault or gives a false alarm."""
        return not (self.tests["miss"].any() or self.tests["false_alarm"].any())

    @cached_property
    def members(self) -> list[Ints]:
        """The components of each group, in the scenario's order."""
        order = np.argsort(self.group_of, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.group_of))[:-1])

    def covered_by(self, test: int, groups: Any = slice(None)) -> Bools:
        """Return whether the test covers each of these groups, or one group."""
        if self.has_spans:
            places, starts, edges = self.spans
            own_edges = edges[starts[test] : starts[test + 1]]
            covered = own_edges.searchsorted(places[groups], "right") & 1 != 0
        else:
            covered = self.bits[groups, test >> 6] & np.uint64(1 << (test & 63)) != 0
        return cast(Bools, covered)

    def matrix(self, groups: Ints, tests: Ints) -> Bools:
        """Return a table with a row for each of these groups, and a column for each test."""
        if self.has_spans:
            return span_matrix(self.spans, groups, tests)
        return np.asarray(self._unpacked(self.bits[groups]).take(tests, axis=1))

    def totals(self, groups: Ints, weights: Ints, tests: Ints) -> Ints:
        """Return, for each test, the total weight of those of these groups that it covers."""
        if self.has_spans:
            return span_totals(self.spans, groups, weights, tests)
        return _totals_from_bits(self.bits, groups, weights, tests)

    def splitting(self, groups: Ints, tests: Ints | None = None) -> Ints:
        """Return the tests, of these or of all, that cover some of the groups but not all."""
        tests = np.arange(len(self.tests)) if tests is None else tests
        if self.has_spans:
            counts = self.totals(groups, np.ones(len(groups), np.int64), tests)
            return tests.compress((counts > 0) & (counts < len(groups)))
        bits = self.bits[groups]
        return tests.compress(self._unpacked(np.bitwise_or.reduce(bits ^ bits[0]))[tests])

    def detected(self) -> Bools:
        """Return whether any test covers each group."""
        return np.asarray(signatures(self.spans) != 0 if self.has_spans else self.bits.any(axis=1))

    def by_group(self, probabilities: Floats) -> Floats:
        """Add up the components' probabilities within each group."""
        return totals(self.group_of, probabilities, self.group_count)

    def _unpacked(self, bits: Words) -> Bools:
        as_bytes = bits.view(np.uint8)
        return np.unpackbits(as_bytes, axis=-1, count=len(self.tests), bitorder="little").view(bool)


def suspects_of(scenario: Scenario, symptom: str | None) -> Bools:
    """Return whether each of the scenario's `Faults` can cause a symptom. Without one, all can."""
    return Faults(scenario).causing(symptom)


def _rows(spans: Spans, rows: Ints) -> Spans:
    return spans._replace(places=spans.places[rows]) if len(spans.places) else spans


def _bits_of(scenario: Scenario) -> Words:
    """Return a row for each component, with a bit for each test that covers it."""
    tests, components = scenario.tests, len(scenario.components)
    if len(tests) * components > MOST_PAIRS:
        raise scenario.error(
            "tests", f"components times tests may be at most {MOST_PAIRS:,}. Split the system."
        )
    bits = np.zeros((components, len(tests) // 64 + 1), np.uint64)
    for at, test in enumerate(tests):
        if len(test.covers):
            bits[np.asarray(test.covers), at // 64] |= np.uint64(1 << at % 64)
    probes = np.array([-1 if test.probe is None else test.probe for test in tests], np.int64)
    if (probes >= 0).any():
        _mark_upstream(bits, probes, *_feeders(scenario))
    return bits


def _feeders(scenario: Scenario) -> tuple[Ints, Ints]:
    """Return `starts` and `feeders`: component i is fed by `feeders[starts[i]:starts[i + 1]]`."""
    paths = [np.array(path, np.int64) for path in ((), *scenario.signal_paths)]
    feeders = np.concatenate([path[:-1] for path in paths])
    fed = np.concatenate([path[1:] for path in paths])
    order = np.argsort(fed, kind="stable")
    return np.searchsorted(fed[order], np.arange(len(scenario.components) + 1)), feeders[order]


@entry_point
def _mark_upstream(bits: Words, probes: Ints, starts: Ints, feeders: Ints) -> None:
    """Set each probe's bit for its component and for all that feed it, directly or not."""
    pending = np.empty(len(bits), np.int64)
    for test in range(len(probes)):
        word, bit, count = test >> 6, np.uint64(1) << np.uint64(test & 63), 0
        if probes[test] >= 0:
            bits[probes[test], word] |= bit
            pending[0], count = probes[test], 1
        while count:
            count -= 1
            fed = pending[count]
            for link in range(starts[fed], starts[fed + 1]):
                if not bits[feeders[link], word] & bit:
                    bits[feeders[link], word] |= bit
                    pending[count] = feeders[link]
                    count += 1


@inlined
def bit_of(bits: Words, group: int, test: int) -> int:
    """Return 1 if the test covers the group, and otherwise 0."""
    return int(np.int64(bits[np.uint64(group), np.uint64(test >> 6)] >> np.uint64(test & 63)) & 1)


@entry_point
def _totals_from_bits(bits: Words, groups: Ints, weights: Ints, tests: Ints) -> Ints:
    found = np.zeros(len(tests), np.int64)
    for row in range(len(groups)):
        for at in range(len(tests)):
            found[at] += weights[row] & -bit_of(bits, groups[row], tests[at])
    return found
