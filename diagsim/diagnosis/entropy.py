"""Minimum-entropy test selection (de Kleer and Williams, 1987), as the first paper uses it.

Probabilities become whole numbers here, so that a child's totals can be its parent's minus its
sibling's with no rounding. Only the smaller child is then counted, however lopsided the tree.
"""

import math

import numpy as np

from diagsim.common.arrays import Floats, Ints, Record, Records, Words
from diagsim.common.compiled import entry_point, inlined, outlined
from diagsim.common.records import record
from diagsim.diagnosis.coverage import bit_of
from diagsim.diagnosis.plan import NO_TEST, NODE, Plan, SequencingProblem
from diagsim.diagnosis.spans import Spans, is_in_spans, weight_in_spans

# A suspect of probability 0 must still be found, so all are given this much more.
_VANISHING = 1e-10
_TIE = 1 + 1e-13
_NEGLIGIBLE_BITS = 1e-7

# A test that may still split a branch, and the weight of the branch's suspects that it covers.
_CANDIDATE = record(test=np.int64, weight=np.int64)
# A node still to be grown: its suspects `groups[start:end]`, their weight, and how many candidates.
_BRANCH = record(node=np.int64, start=np.int64, end=np.int64, weight=np.int64, candidates=np.int64)


def plan(problem: SequencingProblem) -> Plan:
    """Always run the test with the most expected information for its cost."""
    return Plan(greedy_tree(problem)[0])


def greedy_tree(problem: SequencingProblem, *, first: int = NO_TEST) -> tuple[Records, int]:
    """Return the tree, with its first test forced if one is given, and the work that it took."""
    return _tree(problem, np.arange(len(problem.coverage.tests)), first, whole=True)


def next_test(problem: SequencingProblem, tests: Ints) -> int:
    """Return the best of these tests, which may be unreliable, or NO_TEST if none can help."""
    return int(_tree(problem, tests, NO_TEST, whole=False)[0][0]["test"])


def _tree(
    problem: SequencingProblem, usable: Ints, first: int, *, whole: bool
) -> tuple[Records, int]:
    coverage, groups = problem.coverage, problem.groups
    # Given None, Numba leaves out the code for spans, which most systems then never compile.
    spans = coverage.spans if coverage.has_spans else None
    groups = groups.copy() if spans is None else groups[np.argsort(spans.places[groups])]
    return _grow(
        coverage.bits, spans, coverage.tests, usable, groups, problem.probabilities, first, whole
    )


@entry_point
def _grow(
    bits: Words,
    spans: Spans | None,
    tests: Records,
    usable: Ints,
    groups: Ints,
    probabilities: Floats,
    first: int,
    whole: bool,
) -> tuple[Records, int]:
    """Grow the `whole` tree or only its root, and count the work. `groups` is reordered."""
    nodes = np.zeros(2 * len(groups) - 1 if whole else 1, NODE)
    weights = np.zeros(len(bits), np.int64)
    # The smaller child is always finished first, so the stack stays this shallow.
    levels = int(math.log2(len(groups))) + 2
    stack, candidates = np.zeros(levels, _BRANCH), np.zeros((levels, len(usable)), _CANDIDATE)
    scratch = np.empty((2, 0 if spans is None else len(groups) + 1), np.int64)
    _quantise(probabilities, groups, weights)
    stack[0].end, stack[0].candidates = len(groups), len(usable)
    for at in range(len(usable)):
        candidates[0, at].test = usable[at]
    work = _count(bits, spans, groups, weights, stack[0], candidates[0], scratch)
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
        work += _split(bits, spans, groups, weights, node, stack, candidates, level, scratch)
        level += 1
    return nodes, work


@outlined
def _quantise(probabilities: Floats, groups: Ints, weights: Ints) -> None:
    """Turn the groups' probabilities into whole numbers that add up to about 2**61."""
    total = 0.0
    for at in range(len(groups)):
        total += probabilities[groups[at]]
    for at in range(len(groups)):
        share = probabilities[groups[at]] / total if total > 0 else 0.0
        weights[groups[at]] = np.int64((share + _VANISHING) * 2.0**61)


@outlined
def _count(
    bits: Words,
    spans: Spans | None,
    groups: Ints,
    weights: Ints,
    branch: Record,
    candidates: Records,
    scratch: Ints,
) -> int:
    """Weigh a branch, and the part of it that each candidate covers.

    The work returned is that for bits, so that a plan does not depend on how coverage is held.
    """
    branch.weight = 0
    if spans is None:
        for at in range(branch.start, branch.end):
            group = groups[at]
            weight = weights[group]
            branch.weight += weight
            for index in range(branch.candidates):
                candidate = candidates[np.uint64(index)]
                candidate.weight += weight & -bit_of(bits, group, candidate.test)
    if spans is not None:
        places, before, count = scratch[0], scratch[1], branch.end - branch.start
        for at in range(count):
            group = groups[branch.start + at]
            places[at], before[at] = spans.places[group], branch.weight
            branch.weight += weights[group]
        before[count] = branch.weight
        for index in range(branch.candidates):
            candidate = candidates[index]
            candidate.weight = weight_in_spans(spans, candidate.test, places, before, count)
    return int((branch.end - branch.start) * branch.candidates)


@outlined
def _split(
    bits: Words,
    spans: Spans | None,
    groups: Ints,
    weights: Ints,
    node: Record,
    stack: Records,
    candidates: Records,
    level: int,
    scratch: Ints,
) -> int:
    """Push the smaller child, and turn the branch at this level into the larger one."""
    larger, smaller = stack[level], stack[level + 1]
    start, middle, end = larger.start, larger.start, larger.end
    if spans is None:
        for at in range(start, end):
            if bit_of(bits, groups[at], node.test):
                groups[at], groups[middle] = groups[middle], groups[at]
                middle += 1
    if spans is not None:  # Both children have to stay in the order of their places.
        for at in range(start, end):
            if is_in_spans(spans, groups[at], node.test):
                groups[middle] = groups[at]
                middle += 1
            else:
                scratch[0, at - middle] = groups[at]
        for at in range(middle, end):
            groups[at] = scratch[0, at - middle]
    failed, passed = (smaller, larger) if 2 * middle <= start + end else (larger, smaller)
    failed.node, failed.start, failed.end = node.on_fail, start, middle
    passed.node, passed.start, passed.end = node.on_pass, middle, end
    smaller.candidates = larger.candidates
    for at in range(larger.candidates):
        candidates[level + 1, at].test = candidates[level, at].test
        candidates[level + 1, at].weight = 0
    work = _count(bits, spans, groups, weights, smaller, candidates[level + 1], scratch)
    larger.weight -= smaller.weight
    for at in range(larger.candidates):
        candidates[level, at].weight -= candidates[level + 1, at].weight
    return int(work + end - start)


@outlined
def _choose(tests: Records, branch: Record, candidates: Records) -> int:
    """Return the test with the most information for its cost, and drop those that split nothing.

    Free tests go first, and ties go to the earlier test.
    """
    chosen, best, kept = NO_TEST, 0.0, 0
    # These describe the best reliable test so far. One that is no cheaper nor more even loses.
    best_lesser, best_cost = 0.0, np.inf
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
    """Return the mutual information between the test's result and the fault, in bits."""
    if test.miss == 0 and test.false_alarm == 0:
        return _entropy(min(covered, total - covered) / total)
    share = covered / total
    fails = share * (1 - test.miss) + (1 - share) * test.false_alarm
    bits = _entropy(fails) - share * _entropy(test.miss) - (1 - share) * _entropy(test.false_alarm)
    return bits if bits > _NEGLIGIBLE_BITS else 0.0


@outlined
def _entropy(probability: float) -> float:
    if probability <= 0 or probability >= 1:
        return 0.0
    return -(
        probability * math.log(probability) + (1 - probability) * math.log1p(-probability)
    ) / math.log(2)
