"""A decision tree of tests, as a flat array, so that no depth meets a recursion limit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from diagsim.common.arrays import Floats, Ints, Records
from diagsim.common.compiled import entry_point
from diagsim.common.records import record
from diagsim.diagnosis.coverage import Coverage

State = TypeVar("State")

NO_TEST = -1
# The root is first, and a node comes before its children. A leaf has NO_TEST and names its group.
NODE = record(test=np.int64, on_pass=np.int64, on_fail=np.int64, group=np.int64)


@dataclass(frozen=True)
class SequencingProblem:
    """The task of finding which one of the ambiguity groups in `groups` holds the fault."""

    coverage: Coverage
    probabilities: Floats  # By group, for all of the coverage's groups.
    groups: Ints

    @classmethod
    def of(
        cls, coverage: Coverage, probabilities: Floats, suspects: Ints | None = None
    ) -> SequencingProblem:
        """Start from each component's weight. Suspects that all have none are equally likely."""
        possible = np.arange(len(probabilities)) if suspects is None else suspects
        weights = np.zeros(len(probabilities))
        weights[possible] = probabilities[possible] if probabilities[possible].any() else 1.0
        groups = np.flatnonzero(np.bincount(coverage.group_of[possible]))
        return cls(coverage, coverage.by_group(weights / weights.sum()), groups)

    def among(self, groups: Ints) -> SequencingProblem:
        """Return the part of the problem with these suspects. Its costs are shares of the whole."""
        return SequencingProblem(self.coverage, self.probabilities, groups)

    def split(self, test: int) -> tuple[SequencingProblem, SequencingProblem]:
        """Return what is left to solve if the test passes, and if it fails."""
        fails = self.coverage.covered_by(test, self.groups)
        return self.among(self.groups[~fails]), self.among(self.groups[fails])

    def expected_cost(self, nodes: Records) -> float:
        """Return the mean cost of the tests that a plan runs."""
        return expected(nodes, self.probabilities, self.coverage.tests["cost"])

    def expected_tests(self, nodes: Records) -> float:
        """Return the mean number of tests that a plan runs."""
        return expected(nodes, self.probabilities, np.ones(len(self.coverage.tests)))


@dataclass(frozen=True)
class Plan:
    """A strategy's answer: a decision tree, as an array of `NODE` records."""

    nodes: Records
    optimal: bool = False  # Whether it is proven to cost least.


def expected(nodes: Records, probabilities: Floats, costs: Floats) -> float:
    """Return a plan's expected cost, given each group's probability and each test's cost."""
    return float(
        costs_to_reach(nodes, np.ascontiguousarray(costs), len(probabilities)) @ probabilities
    )


@entry_point
def costs_to_reach(nodes: Records, costs: Floats, groups: int) -> Floats:
    """Return what the plan spends to isolate each group."""
    spent, by_group = np.zeros(len(nodes)), np.zeros(groups)
    for at in range(len(nodes)):
        node = nodes[at]
        if node.test == NO_TEST:
            by_group[node.group] = spent[at]
        else:
            spent[node.on_pass] = spent[node.on_fail] = spent[at] + costs[node.test]
    return by_group


def grow(
    root: State, decide: Callable[[State], tuple[int, State, State] | int | Records]
) -> Records:
    """Build a tree from the top.

    For a state, `decide` returns a test with the states after a pass and a fail, or the group
    that is isolated, or a finished subtree.
    """
    nodes: list[tuple[int, int, int, int] | None] = [None]
    pending = [(0, root)]
    while pending:
        at, state = pending.pop()
        decision, first = decide(state), len(nodes)
        if isinstance(decision, tuple):
            nodes[at] = decision[0], first, first + 1, 0
            nodes += None, None
            pending += (first + 1, decision[2]), (first, decision[1])
        elif isinstance(decision, np.ndarray):
            moved = decision.copy()
            moved["on_pass"] += first - 1
            moved["on_fail"] += first - 1
            nodes[at], *below = moved.tolist()
            nodes += below
        else:
            nodes[at] = NO_TEST, 0, 0, decision
    return np.array(nodes, NODE)
