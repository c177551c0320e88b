"""Plans for one fault where tests are unreliable or graded, or tell a unit's modes apart.

Such a plan ends at a *verdict*: the components of an ambiguity group. Several groups have the same
verdict where they are modes of one unit, and no test is spent on telling those apart.
"""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass, field

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.diagnosis.entropy import next_test
from diagsim.diagnosis.plan import NO_TEST, SequencingProblem
from diagsim.diagnosis.replacing import rounded
from diagsim.diagnosis.responses import NEGLIGIBLE_BITS, Responses, information

# A plan with unreliable tests may have no end. It is grown where it is likeliest to be used.
MOST_NODES = 20_000
BUDGET = 3_000_000_000  # In pairs of a group and a test.
_MOST_TABLE_CELLS = 200_000
_CELL = 40  # The work of a cell of a table, against a bit in compiled code.
_MOST_SEARCHED_GROUPS = 60
_VANISHING = 1e-10  # A fault of probability 0 must still be found.


@dataclass
class Branch:
    """A node of a plan, with the groups that can lead to it."""

    groups: Ints
    likelihoods: Floats  # For each of those, the probability of getting here.
    path: tuple[tuple[int, int], ...] = ()  # The tests so far, with their outcomes.
    test: int = NO_TEST
    children: list[int] = field(default_factory=list)  # By outcome.
    is_cut: bool = False  # Whether it would have gone on, but for the budget.


class GeneralPlanner:
    """Plans for some faults, with their probabilities."""

    def __init__(
        self, responses: Responses, faults: Ints, shares: Floats, confidence: float
    ) -> None:
        self.responses, self.confidence = responses, confidence
        self.costs = responses.coverage.tests["cost"]
        self.tests = responses.seeing(faults, np.arange(len(self.costs)))
        _, firsts, self.group_of = np.unique(
            responses.group_of[faults], return_index=True, return_inverse=True
        )
        self.examples = faults[firsts]  # One fault of each group.
        self.shares = totals(self.group_of, shares / shares.sum())
        units: list[set[int]] = [set() for _ in firsts]
        for group, unit in zip(self.group_of, responses.faults.unit_of[faults], strict=True):
            units[group].add(unit)
        numbers: dict[frozenset[int], int] = {}
        self.verdicts = np.array([numbers.setdefault(frozenset(u), len(numbers)) for u in units])
        self.is_reliable = bool(responses.is_reliable[self.tests].all())
        self._is_plain = responses.are_plain(faults, self.tests)
        self._cheapest: dict[int, tuple[float, int]] = {}
        self._work = 0

    def grow(self) -> list[Branch]:
        """Return the tree, with each node before its children."""
        branches = [Branch(np.arange(len(self.shares)), np.ones(len(self.shares)))]
        pending = [(0.0, 0)]
        while pending:
            branch = branches[heapq.heappop(pending)[1]]
            if not len(tests := self._usable(branch)):
                continue
            if not self.is_reliable and (len(branches) > MOST_NODES or self._work > BUDGET):
                branch.is_cut = True
                continue
            branch.test = self._choose(branch, tests)
            for child in self._children(branch) if branch.test != NO_TEST else ():
                branch.children.append(len(branches))
                heapq.heappush(pending, (-self.weights(child).sum(), len(branches)))
                branches.append(child)
        return branches

    def weights(self, branch: Branch) -> Floats:
        """Return the probability that the fault is in each group, and the plan gets here."""
        return (self.shares[branch.groups] + _VANISHING) * branch.likelihoods

    def _usable(self, branch: Branch) -> Ints:
        """Return the tests that may be run next. There are none once the verdict is sure enough."""
        by_verdict = totals(self.verdicts[branch.groups], self.weights(branch))
        if np.count_nonzero(by_verdict) < 2:
            return self.tests[:0]
        is_reliable, run = self.responses.is_reliable, [test for test, _ in branch.path]
        if by_verdict.max() >= self.confidence * by_verdict.sum():
            # Only a reliable test is worth running now, and only if the plan can still be certain.
            return self.tests.compress(is_reliable[self.tests] & is_reliable[run].all())
        repeats = np.bincount(run, minlength=len(is_reliable))[self.tests]
        return self.tests[repeats < self.responses.most_runs[self.tests]]

    def _choose(self, branch: Branch, tests: Ints) -> int:
        """Return the test with the most information for its cost, unless a search has a better."""
        if self._cheapest:
            return self._cheapest[sum(1 << group for group in branch.groups.tolist())][1]
        coverage, weights = self.responses.coverage, self.weights(branch)
        faults, cells = self.examples[branch.groups], len(branch.groups) * len(tests)
        if self._is_plain or cells > _MOST_TABLE_CELLS:
            # Whether a test is tripped at all is nearly all that matters among so many suspects.
            groups = coverage.group_of[faults]
            by_group = totals(groups, weights, coverage.group_count)
            test = next_test(SequencingProblem(coverage, by_group, np.unique(groups)), tests)
            self._work += cells + 200 * len(groups)
            if self._is_plain or test != NO_TEST:
                return test
        tests = self.responses.seeing(faults, tests)
        table = self.responses.table(faults, tests)
        self._work += _CELL * table.size
        bits = information(weights, table, self.verdicts[branch.groups])
        helps = (table != table[0]).any(axis=(0, 2))
        helps &= self.responses.is_reliable[tests] | (bits > NEGLIGIBLE_BITS)
        values = rounded(bits.clip(1e-30) / np.maximum(self.costs[tests], 1e-200))
        return int(tests[helps][values[helps].argmax()]) if helps.any() else NO_TEST

    def _children(self, branch: Branch) -> list[Branch]:
        table = self.responses.table(self.examples[branch.groups], np.array([branch.test]))[:, 0]
        children = []
        for outcome in range(self.responses.sizes[branch.test]):
            likelihoods = branch.likelihoods * table[:, outcome]
            kept = likelihoods > 1e-13 * likelihoods.max()
            path = *branch.path, (branch.test, outcome)
            children.append(Branch(branch.groups[kept], likelihoods[kept], path))
        return children

    def search(self, budget: int) -> bool:
        """Find the cheapest plan by dynamic programming, and return whether the budget allowed."""
        count = len(self.shares)
        if not self.is_reliable or count > _MOST_SEARCHED_GROUPS:
            return False
        outcomes = self.responses.table(self.examples, self.tests).argmax(axis=2).T
        splits = [
            (test, float(self.costs[test]), _sets_of(column))
            for test, column in zip(self.tests.tolist(), outcomes, strict=True)
        ]
        verdicts, shares = _sets_of(self.verdicts), (self.shares + _VANISHING).tolist()
        cheapest: dict[int, tuple[float, int]] = {}

        def least(groups: int) -> float:
            nonlocal budget
            if groups not in cheapest:
                best = 0.0, NO_TEST
                budget -= len(splits) + count
                if budget > 0 and all(groups & ~verdict for verdict in verdicts):
                    mass = sum(share for at, share in enumerate(shares) if groups >> at & 1)
                    best = min(
                        (cost * mass + sum(least(groups & part) for part in parts), test)
                        for test, cost, parts in splits
                        if all(groups & ~part for part in parts)
                    )
                cheapest[groups] = best
            return cheapest[groups][0]

        least((1 << count) - 1)
        self._cheapest = cheapest if budget > 0 else {}
        return budget > 0

    def lower_bound(self, accuracy: float) -> float:
        """Return a cost that no plan as accurate can beat, by Fano's inequality."""
        shares, wrong = totals(self.verdicts, self.shares), 1 - accuracy
        if not len(self.tests) or len(shares) < 2:
            return 0.0
        left = _bits(np.array([wrong, accuracy])) + wrong * math.log2(len(shares) - 1)
        per_bit = self.costs[self.tests] / np.log2(self.responses.sizes[self.tests])
        return max(_bits(shares) - left, 0) * float(per_bit.min())


def _sets_of(labels: Ints) -> list[int]:
    """Return the positions that have each label, as bits."""
    return [sum(1 << at for at in np.flatnonzero(labels == own).tolist()) for own in set(labels)]


def _bits(shares: Floats) -> float:
    return float(-shares[shares > 0] @ np.log2(shares[shares > 0]))
