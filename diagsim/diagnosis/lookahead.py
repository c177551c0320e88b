"""Rollout (Tu and Pattipati, 2003), and then a narrow search of each small enough subtree."""

import numpy as np

from diagsim.common.arrays import Records
from diagsim.diagnosis.entropy import greedy_tree, next_test
from diagsim.diagnosis.plan import NO_TEST, Plan, Problem, grow
from diagsim.diagnosis.search import cheaper_plan

# In steps of work, so that the plan does not depend on the machine. A few seconds' worth each.
ROLLOUT_BUDGET = 3_000_000_000
SEARCH_BUDGET = 2_000_000_000
_SEARCHED_GROUPS = 64
_WIDTH = 8
_CALL = 30_000  # The work that a call from Python is worth.


def plan(problem: Problem) -> Plan:
    return Plan(_polished(problem, _rollout(problem)))


def _rollout(problem: Problem) -> Records:
    """At each node, try several first tests with entropy below, and keep the cheapest."""
    tests = np.arange(len(problem.coverage.tests))
    _, work = greedy_tree(problem)
    # Each level of the tree takes about as much work as the whole of the first plan.
    depth = max(np.log2(len(problem.groups)), 1)
    tries = int(ROLLOUT_BUDGET / (work * depth + _CALL * len(problem.groups)))
    left = ROLLOUT_BUDGET

    def decide(part: Problem) -> tuple[int, Problem, Problem] | Records:
        nonlocal left
        nodes, work = greedy_tree(part)
        if len(part.groups) <= 8 or left < 0 or tries < 2:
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


def _polished(problem: Problem, nodes: Records) -> Records:
    def decide(
        state: tuple[int, Problem],
    ) -> tuple[int, tuple[int, Problem], tuple[int, Problem]] | Records:
        at, part = state
        test, on_pass, on_fail, _ = nodes[at].tolist()
        if len(part.groups) > _SEARCHED_GROUPS:
            passed, failed = part.split(test)
            return test, (on_pass, passed), (on_fail, failed)
        known = _subtree(nodes, at)
        if len(part.groups) < 3:
            return known
        share = SEARCH_BUDGET * len(part.groups) // max(len(problem.groups), 10 * _SEARCHED_GROUPS)
        better, _ = cheaper_plan(part, part.expected_cost(known), width=_WIDTH, budget=share)
        return known if better is None else better

    return grow((0, problem), decide)


def _subtree(nodes: Records, root: int) -> Records:
    def decide(at: int) -> tuple[int, int, int] | int:
        test, on_pass, on_fail, group = nodes[at].tolist()
        return int(group) if test == NO_TEST else (test, on_pass, on_fail)

    return grow(root, decide)
