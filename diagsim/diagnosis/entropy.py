"""Minimum-entropy test selection (de Kleer and Williams, 1987), as the first paper uses it.

Probabilities become whole numbers here, so that a child's totals can be its parent's minus its
sibling's with no rounding. Only the smaller child is then counted, however lopsided the tree.
"""

import math

import numpy as np

from diagsim.common.arrays import Floats, Ints, Record, Records, Words
from diagsim.common.compiled import entry_point, inlined, outlined
from diagsim.common.records import record
from diagsim.diagnosis.plan import NO_TEST, NODE, Plan, Problem

# A suspect of probability 0 must still be found, so all are given this much more.
_VANISHING = 1e-10
_TIE = 1 + 1e-13
_NEGLIGIBLE_BITS = 1e-7

_CANDIDATE = record(test=np.int64, weight=np.int64)  # The weight of the suspects that it covers.
_BRANCH = record(node=np.int64, start=np.int64, end=np.int64, weight=np.int64, candidates=np.int64)


def plan(problem: Problem) -> Plan:
    """Always run the test with the most expected information for its cost."""
    return Plan(greedy_tree(problem)[0])


def greedy_tree(problem: Problem, *, first: int = NO_TEST) -> tuple[Records, int]:
    """The tree, with its first test forced if one is given, and the work that it took."""
    coverage = problem.coverage
    tests = np.arange(len(coverage.tests))
    groups = problem.groups.copy()
    return _grow(coverage.bits, coverage.tests, tests, groups, problem.probabilities, first, True)


def next_test(problem: Problem, tests: Ints) -> int:
    """The best of these tests, or NO_TEST if none tells anything. They may be unreliable."""
    coverage, groups = problem.coverage, problem.groups.copy()
    nodes, _ = _grow(
        coverage.bits, coverage.tests, tests, groups, problem.probabilities, NO_TEST, False
    )
    return int(nodes[0]["test"])


@entry_point
def _grow(
    bits: Words,
    tests: Records,
    usable: Ints,
    groups: Ints,
    probabilities: Floats,
    first: int,
    whole: bool,
) -> tuple[Records, int]:
    nodes = np.zeros(2 * len(groups) - 1 if whole else 1, NODE)
    weights = np.zeros(len(bits), np.int64)
    # The smaller child is always finished first, so the stack stays this shallow.
    levels = int(math.log2(len(groups))) + 2
    stack, candidates = np.zeros(levels, _BRANCH), np.zeros((levels, len(usable)), _CANDIDATE)
    _quantise(probabilities, groups, weights)
    stack[0].end, stack[0].candidates = len(groups), len(usable)
    for at in range(len(usable)):
        candidates[0, at].test = usable[at]
    work = _count(bits, groups, weights, stack[0], candidates[0])
    level, size = 0, 1
    while level >= 0:
        branch = stack[level]
        node = nodes[branch.node]
        node.test, node.group = _choose(tests, branch, candidates[level]), groups[branch.start]
        if branch.node == 0 and first != NO_TEST:
            node.test = first
        work += 20 + branch.candidates
        if node.test == NO_TEST or not whole:
            level -= 1
            continue
        node.on_pass, node.on_fail = size, size + 1
        size += 2
        work += _split(bits, groups, weights, node, stack, candidates, level)
        level += 1
    return nodes, work


@outlined
def _quantise(probabilities: Floats, groups: Ints, weights: Ints) -> None:
    total = 0.0
    for at in range(len(groups)):
        total += probabilities[groups[at]]
    for at in range(len(groups)):
        share = probabilities[groups[at]] / total if total > 0 else 0.0
        weights[groups[at]] = np.int64((share + _VANISHING) * 2.0**61)


@inlined
def _covers(bits: Words, group: int, test: int) -> int:
    return int(np.int64(bits[np.uint64(group), np.uint64(test >> 6)] >> np.uint64(test & 63)) & 1)


@outlined
def _count(bits: Words, groups: Ints, weights: Ints, branch: Record, candidates: Records) -> int:
    branch.weight = 0
    for at in range(branch.start, branch.end):
        group = groups[at]
        weight = weights[group]
        branch.weight += weight
        for index in range(branch.candidates):
            candidate = candidates[np.uint64(index)]
            candidate.weight += weight & -_covers(bits, group, candidate.test)
    return int((branch.end - branch.start) * branch.candidates)


@outlined
def _split(
    bits: Words,
    groups: Ints,
    weights: Ints,
    node: Record,
    stack: Records,
    candidates: Records,
    level: int,
) -> int:
    """Push the smaller child, and turn the branch at this level into the larger one."""
    larger, smaller = stack[level], stack[level + 1]
    start, middle, end = larger.start, larger.start, larger.end
    for at in range(start, end):
        if _covers(bits, groups[at], node.test):
            groups[at], groups[middle] = groups[middle], groups[at]
            middle += 1
    failed, passed = (smaller, larger) if 2 * middle <= start + end else (larger, smaller)
    failed.node, failed.start, failed.end = node.on_fail, start, middle
    passed.node, passed.start, passed.end = node.on_pass, middle, end
    smaller.candidates = larger.candidates
    for at in range(larger.candidates):
        candidates[level + 1, at].test = candidates[level, at].test
        candidates[level + 1, at].weight = 0
    work = _count(bits, groups, weights, smaller, candidates[level + 1])
    larger.weight -= smaller.weight
    for at in range(larger.candidates):
        candidates[level, at].weight -= candidates[level + 1, at].weight
    return int(work + end - start)


@outlined
def _choose(tests: Records, branch: Record, candidates: Records) -> int:
    """Free tests go first, and ties go to the earlier test.

    Tests that split nothing are dropped.
    """
    chosen, best, kept = NO_TEST, 0.0, 0
    best_lesser, best_cost = (
        0.0,
        np.inf,
    )  # Of the best reliable test: no dearer, less even one wins.
    for at in range(branch.candidates):
        candidate = candidates[at]
        lesser = min(candidate.weight, branch.weight - candidate.weight)
        if lesser == 0:
            continue
        test = tests[candidate.test]
        if lesser > best_lesser * _TIE or test.cost < best_cost:
            value = _information(test, candidate.weight, branch.weight) / max(test.cost, 1e-200)
            is_reliable = test.miss == 0 and test.false_alarm == 0
            # Entropy is too flat near an even split to show that this one is more even.
            if value > best * _TIE or (
                is_reliable and test.cost == best_cost and value * _TIE > best
            ):
                chosen, best = candidate.test, value
                if is_reliable:
                    best_lesser, best_cost = float(lesser), test.cost
        candidates[kept] = candidate
        kept += 1
    branch.candidates = kept
    return chosen


@inlined
def _information(test: Record, covered: int, total: int) -> float:
    """Between the result and the fault, in bits."""
    if test.miss == 0 and test.false_alarm == 0:
        return _entropy(min(covered, total - covered) / total)
    share = covered / total
    fails = share * (1 - test.miss) + (1 - share) * test.false_alarm
    bits = _entropy(fails) - share * _entropy(test.miss) - (1 - share) * _entropy(test.false_alarm)
    return bits if bits > _NEGLIGIBLE_BITS else 0.0


@outlined
def _entropy(chance: float) -> float:
    if chance <= 0 or chance >= 1:
        return 0.0
    return -(chance * math.log(chance) + (1 - chance) * math.log1p(-chance)) / math.log(2)
