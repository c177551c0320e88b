"""Which tests see which faults, and the ambiguity groups that follow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, Records, Words, totals
from diagsim.common.compiled import entry_point
from diagsim.common.errors import InputError, unknown
from diagsim.common.records import record
from diagsim.scenario.model import Scenario

MOST_PAIRS = 2_000_000_000
TEST = record(cost=float, miss=float, false_alarm=float)


@dataclass(frozen=True)
class Coverage:
    """Components that every test treats alike form one group, and only groups can be told apart."""

    bits: Words  # A row for each group, and a bit for each test.
    group_of: Ints
    tests: Records

    @classmethod
    def of(cls, scenario: Scenario) -> Coverage:
        scenario.require_components()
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
        details = np.array([(test.cost, test.miss, test.false_alarm) for test in tests], TEST)
        return cls.from_bits(bits, details)

    @classmethod
    def from_bits(cls, bits: Words, tests: Records) -> Coverage:
        numbers: dict[bytes, int] = {}
        group_of = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in bits])
        return cls(bits[np.unique(group_of, return_index=True)[1]], group_of, tests)

    @property
    def is_reliable(self) -> bool:
        return not (self.tests["miss"].any() or self.tests["false_alarm"].any())

    @cached_property
    def members(self) -> list[Ints]:
        """The components of each group."""
        order = np.argsort(self.group_of, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.group_of))[:-1])

    def covered_by(self, test: int, groups: Any = slice(None)) -> Bools:
        covered: Bools = self.bits[groups, test >> 6] & np.uint64(1 << (test & 63)) != 0
        return covered

    def matrix(self, groups: Any = slice(None)) -> Bools:
        """Groups by tests."""
        as_bytes = self.bits[groups].view(np.uint8)
        return np.unpackbits(as_bytes, axis=1, count=len(self.tests), bitorder="little").view(bool)

    def by_group(self, probabilities: Floats) -> Floats:
        return totals(self.group_of, probabilities, len(self.bits))


def suspects_of(scenario: Scenario, symptom: str | None) -> Bools:
    """The components that can cause a symptom. Without one, all can."""
    suspects = np.full(len(scenario.components), symptom is None)
    if symptom is not None:
        if symptom not in scenario.symptoms:
            raise InputError(f"{scenario.path}: {unknown('symptom', symptom, scenario.symptoms)}")
        suspects[list(scenario.symptoms[symptom])] = True
    return suspects


def _feeders(scenario: Scenario) -> tuple[Ints, Ints]:
    """Component i is fed by `feeders[starts[i]:starts[i + 1]]`."""
    paths = [np.array(path, np.int64) for path in ((), *scenario.signal_paths)]
    feeders = np.concatenate([path[:-1] for path in paths])
    fed = np.concatenate([path[1:] for path in paths])
    order = np.argsort(fed, kind="stable")
    return np.searchsorted(fed[order], np.arange(len(scenario.components) + 1)), feeders[order]


@entry_point
def _mark_upstream(bits: Words, probes: Ints, starts: Ints, feeders: Ints) -> None:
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
