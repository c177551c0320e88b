"""A scenario's plan in its own names, with what it costs and what is proven about it."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.diagnosis.general_plan import Branch, GeneralPlanner
from diagsim.diagnosis.plan import NO_TEST, Plan, SequencingProblem
from diagsim.diagnosis.replacing import ReplacementCosts
from diagsim.diagnosis.responses import Responses
from diagsim.diagnosis.search import lower_bound
from diagsim.diagnosis.strategies import check_confidence, strategy_named
from diagsim.diagnosis.testability import Testability, testability
from diagsim.scenario.model import Scenario

# For the search of a general plan, in tests tried.
_BUDGETS = {"entropy": 0, "lookahead": 1_000_000, "auto": 1_000_000, "optimal": 5_000_000}
_MOST_DOUBTFUL_GROUPS = 10  # That a leaf lists, where no one of them is sure enough.


@dataclass(frozen=True, repr=False)
class NamedPlan:
    """A decision tree of tests and its figures. `diagsim.TestPlan` describes each field."""

    name: str
    strategy: str
    expected_cost: float
    expected_tests: float
    optimal: bool
    lower_bound: float
    accuracy: float
    unfinished: float
    nodes: list[dict[str, Any]]
    testability: Testability | None
    notes: list[str]


class _Tree(NamedTuple):
    """The fields of a `NamedPlan` that depend on how it was made."""

    nodes: list[dict[str, Any]]
    expected_cost: float
    expected_tests: float
    optimal: bool
    lower_bound: float
    accuracy: float = 1.0
    unfinished: float = 0.0


class Planner:
    """A scenario whose tests have been found fit for a plan, which needs only probabilities."""

    def __init__(
        self, scenario: Scenario, strategy: str, symptom: str | None, confidence: float
    ) -> None:
        check_confidence(confidence)
        self.scenario, self.strategy, self.confidence = scenario, strategy, confidence
        self.solve: Callable[[SequencingProblem], Plan] = strategy_named(strategy)
        self.responses, self.costs = Responses(scenario), ReplacementCosts(scenario)
        self.is_suspect = self.responses.faults.causing(symptom)
        if not scenario.tests:
            raise scenario.error("tests", "a plan needs some. List them, or name a `matrix`.")

    def plan(self, probabilities: Floats, notes: list[str]) -> NamedPlan:
        """Plan for each component's probability. The notes say where those come from."""
        suspects, shares = self._suspects(probabilities)
        return NamedPlan(
            name=self.scenario.name,
            strategy=self.strategy,
            **self._tree(suspects, shares)._asdict(),
            testability=testability(self.responses, shares, suspects),
            notes=notes,
        )

    def nodes_for(self, symptom: str | None, probabilities: Floats) -> list[dict[str, Any]]:
        """Return the tree of another symptom's plan."""
        other = copy(self)
        other.is_suspect = self.responses.faults.causing(symptom)
        return other._tree(*other._suspects(probabilities)).nodes

    def _suspects(self, probabilities: Floats) -> tuple[Ints, Floats]:
        """Return the faults to plan for, and the share of every fault."""
        suspects = np.flatnonzero(self.is_suspect)
        shares = self.responses.faults.shares(probabilities)
        return suspects, shares if shares[suspects].any() else np.ones(len(shares))

    def _tree(self, suspects: Ints, shares: Floats) -> _Tree:
        responses, tests = self.responses, np.arange(len(self.responses.sizes))
        unreliable = tests[~responses.is_reliable]
        is_simple = responses.are_plain(suspects, tests) and not (
            len(unreliable) and len(responses.seeing(suspects, unreliable))
        )
        return (self._simple_tree if is_simple else self._general_tree)(suspects, shares)

    def _simple_tree(self, suspects: Ints, shares: Floats) -> _Tree:
        """Plan with reliable tests that pass or fail, by the strategies' compiled code."""
        coverage = self.responses.coverage
        problem = SequencingProblem.of(coverage, shares, suspects)
        found = self.solve(problem)
        nodes, has_failed = [], [False] * len(found.nodes)
        for at, (test, on_pass, on_fail, group) in enumerate(found.nodes.tolist()):
            if test == NO_TEST:
                faults = coverage.members[group][self.is_suspect[coverage.members[group]]]
                nodes.append(self._leaf(faults, shares[faults], has_failed[at]))
            else:
                has_failed[on_pass], has_failed[on_fail] = has_failed[at], True
                nodes.append(self._step(test, [on_pass, on_fail]))
        cost, bound = problem.expected_cost(found.nodes), lower_bound(problem)
        optimal = found.optimal or cost <= bound * (1 + 1e-12)
        tests = problem.expected_tests(found.nodes)
        return _Tree(nodes, cost, tests, optimal, cost if optimal else bound)

    def _general_tree(self, suspects: Ints, shares: Floats) -> _Tree:
        planner = GeneralPlanner(self.responses, suspects, shares[suspects], self.confidence)
        optimal = planner.search(_BUDGETS[self.strategy])
        order = np.argsort(planner.group_of, kind="stable")
        members = np.split(suspects[order], np.cumsum(np.bincount(planner.group_of))[:-1])
        nodes, cost, tests, wrong, unfinished = [], 0.0, 0.0, 0.0, 0.0
        for branch in planner.grow():
            reach = planner.shares[branch.groups] * branch.likelihoods
            if branch.test != NO_TEST:
                nodes.append(self._step(branch.test, branch.children))
                cost, tests = cost + reach.sum() * planner.costs[branch.test], tests + reach.sum()
            elif len(reach):
                nodes.append(self._verdict(planner, branch, members, shares))
                wrong += reach.sum() - totals(planner.verdicts[branch.groups], reach).max()
                unfinished += reach.sum() * branch.is_cut
            else:
                nodes.append({"suspects": [], "by_elimination": False})
        accuracy = 1.0 if planner.is_reliable else float(1 - wrong)
        bound = cost if optimal else planner.lower_bound(accuracy)
        return _Tree(
            nodes, float(cost), float(tests), optimal, float(bound), accuracy, float(unfinished)
        )

    def _verdict(
        self, planner: GeneralPlanner, branch: Branch, members: list[Ints], shares: Floats
    ) -> dict[str, Any]:
        """Return a leaf with as many of the likeliest verdicts as make it sure enough."""
        weights, verdicts = planner.weights(branch), planner.verdicts[branch.groups]
        by_verdict = totals(verdicts, weights) / weights.sum()
        likeliest = np.argsort(-by_verdict, kind="stable")[:_MOST_DOUBTFUL_GROUPS]
        before = np.cumsum(by_verdict[likeliest]) - by_verdict[likeliest]
        listed = likeliest[before < self.confidence]
        rows = np.flatnonzero((verdicts[:, None] == listed).any(axis=1))
        groups = [members[group] for group in branch.groups[rows]]
        faults = np.concatenate(groups)
        likelihoods = np.repeat(branch.likelihoods[rows], list(map(len, groups)))
        has_failed = any(outcome for _, outcome in branch.path)
        leaf = self._leaf(faults, shares[faults] * likelihoods, has_failed)
        if not planner.is_reliable:
            leaf["probability"] = min(float(by_verdict[listed].sum()), 1.0)
        return leaf | ({"unfinished": True} if branch.is_cut else {})

    def _step(self, position: int, children: list[int]) -> dict[str, Any]:
        test = self.scenario.tests[position]
        step = {"test": test.id, "next": dict(zip(test.outcomes, children, strict=True))}
        return step | ({"instruction": test.instruction} if test.instruction else {})

    def _leaf(self, faults: Ints, weights: Floats, has_failed: bool) -> dict[str, Any]:
        """Return a leaf with the components of these faults, in the order of replacing."""
        units = self.responses.faults.unit_of[faults]
        if len(units) > 1:
            units = self.costs.in_order(*self.responses.faults.by_unit(faults, weights))
        ids = [self.scenario.components[at].id for at in units.tolist()]
        return {"suspects": ids, "by_elimination": not has_failed}
