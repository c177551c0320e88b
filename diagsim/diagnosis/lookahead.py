"""Rollout (Tu and Pattipati, 2003), and then a narrow search of each small enough subtree."""

from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Ints, Records
from diagsim.diagnosis.entropy import greedy_tree, next_test
from diagsim.diagnosis.plan import NO_TEST, Plan, SequencingProblem, expected, grow
from diagsim.diagnosis.search import cheaper_plan

# In steps of work, so that the plan does not depend on the machine. A few seconds' worth each.
ROLLOUT_BUDGET = 3_000_000_000
SEARCH_BUDGET = 2_000_000_000
_SEARCHED_GROUPS = 64
_WIDTH = 8
_CALL = 30_000  # The work that a call from Python is worth.


def plan(problem: SequencingProblem) -> Plan:
    """Return a plan that costs no more than the entropy plan, within a fixed budget of work."""
    return Plan(_polished(problem, _rollout(problem)))


def _rollout(problem: SequencingProblem) -> Records:
    """At each node, try several first tests with entropy below, and keep the cheapest."""
    tests = np.arange(len(problem.coverage.tests))
    greedy, work = greedy_tree(problem)
    # Each level of the tree takes about as much work as the whole of the first plan.
    depth = max(np.log2(len(problem.groups)), 1)
    tries = int(ROLLOUT_BUDGET / (work * depth + _CALL * len(problem.groups)))
    if tries < 2:
        return greedy
    left = ROLLOUT_BUDGET

    def decide(
        part: SequencingProblem,
    ) -> tuple[int, SequencingProblem, SequencingProblem] | Records:
        nonlocal left
        nodes, work = greedy_tree(part)
        if len(part.groups) <= 8 or left < 0:
            return nodes
        chosen, least, untried = nodes[0]["test"], np.inf, tests
        for _ in range(min(tries, 40)):
            test = next_test(part, untried)
            if test == NO_TEST:
                break
            untried = untried[untried != test]
            cost = part.expected_cost(greedy_tree(part, first=test)[0])
            left -= work + len(part.groups) * len(tests) + _CALL + 4 * len(part.probabilities)
            if cost < least * (1 - 1e-12):
                chosen, least = test, cost
        return int(chosen), *part.split(int(chosen))

    return grow(problem, decide)


class _Branch(NamedTuple):
    """A node of a plan with its suspects, and tests among which are all that can split them."""

    node: int
    part: SequencingProblem
    tests: Ints


def _polished(problem: SequencingProblem, nodes: Records) -> Records:
    """Replace each largest subtree that is small enough to search, where a cheaper one is found."""

    def decide(branch: _Branch) -> tuple[int, _Branch, _Branch] | Records:
        at, part, tests = branch
        test, on_pass, on_fail, _ = nodes[at].tolist()
        if len(part.groups) > _SEARCHED_GROUPS:
            passed, failed = part.split(test)
            return test, below(branch, on_pass, passed), below(branch, on_fail, failed)
        known = _subtree(nodes, at)
        if len(part.groups) < 3:
            return known
        share = SEARCH_BUDGET * len(part.groups) // max(len(problem.groups), 10 * _SEARCHED_GROUPS)
        cost = _cost_of_part(part, known)
        better, _ = cheaper_plan(part, cost, width=_WIDTH, budget=share, tests=tests)
        return known if better is None else better

    def below(parent: _Branch, node: int, part: SequencingProblem) -> _Branch:
        # Sifting the tests only as the suspects pass a power of two keeps a deep plan cheap.
        size, tests = len(part.groups), parent.tests
        if size > _SEARCHED_GROUPS and size.bit_length() < len(parent.part.groups).bit_length():
            tests = problem.coverage.splitting(part.groups, tests)
        return _Branch(node, part, tests)

    return grow(_Branch(0, problem, np.arange(len(problem.coverage.tests))), decide)


def _cost_of_part(part: SequencingProblem, nodes: Records) -> float:
    """Return `part.expected_cost(nodes)` in a time that does not grow with the whole problem."""
    renumbered, is_leaf = nodes.copy(), nodes["test"] == NO_TEST
    renumbered["group"] = np.arange(len(nodes))  # Each node gets its own group, and test.
    renumbered["test"] = np.where(is_leaf, NO_TEST, renumbered["group"])
    costs = part.coverage.tests["cost"][nodes["test"]]
    return expected(renumbered, part.probabilities[nodes["group"]], costs)


def _subtree(nodes: Records, root: int) -> Records:
    """Copy the part of a plan below one node, as a plan of its own."""

    def decide(at: int) -> tuple[int, int, int] | int:
        test, on_pass, on_fail, group = nodes[at].tolist()
        return int(group) if test == NO_TEST else (test, on_pass, on_fail)

    return grow(root, decide)
