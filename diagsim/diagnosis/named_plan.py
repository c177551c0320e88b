"""A scenario's plan in its own names, with what it costs and what is proven about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from diagsim.common.arrays import Bools, Floats, Records
from diagsim.common.options import option
from diagsim.diagnosis.coverage import Coverage, suspects_of
from diagsim.diagnosis.plan import NO_TEST, Plan, SequencingProblem
from diagsim.diagnosis.replacing import ReplacementCosts
from diagsim.diagnosis.search import lower_bound
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE, strategy_named
from diagsim.diagnosis.testability import Testability, testability
from diagsim.scenario.model import Scenario


@dataclass(frozen=True, repr=False)
class NamedPlan:
    """A decision tree of tests and its figures. `diagsim.TestPlan` describes each field."""

    name: str
    strategy: str
    expected_cost: float
    expected_tests: float
    optimal: bool
    lower_bound: float
    nodes: list[dict[str, Any]]
    testability: Testability
    notes: list[str]


class Planner:
    """A scenario whose tests have been found fit for a plan, which needs only probabilities."""

    def __init__(self, scenario: Scenario, strategy: str, symptom: str | None) -> None:
        self.scenario, self.strategy = scenario, strategy
        self.solve: Callable[[SequencingProblem], Plan] = strategy_named(strategy)
        self.coverage, self.suspects = Coverage.of(scenario), suspects_of(scenario, symptom)
        if not scenario.tests:
            raise scenario.error("tests", "a plan needs some. List them, or name a `matrix`.")
        if not self.coverage.is_reliable:
            raise scenario.error(
                "tests",
                "those with `miss` or `false_alarm` have no finite plan. "
                f"Use diagnose {option('confidence', DEFAULT_CONFIDENCE)} instead.",
            )

    def plan(self, probabilities: Floats, notes: list[str]) -> NamedPlan:
        """Plan for each component's probability. The notes say where those come from."""
        scenario, coverage, suspects = self.scenario, self.coverage, self.suspects
        problem = SequencingProblem.of(coverage, probabilities, np.flatnonzero(suspects))
        found = self.solve(problem)
        cost, bound = problem.expected_cost(found.nodes), lower_bound(problem)
        optimal = found.optimal or cost <= bound * (1 + 1e-12)
        return NamedPlan(
            name=scenario.name,
            strategy=self.strategy,
            expected_cost=cost,
            expected_tests=problem.expected_tests(found.nodes),
            optimal=optimal,
            lower_bound=cost if optimal else bound,
            nodes=_named(scenario, coverage, found.nodes, probabilities, suspects),
            testability=testability(scenario, coverage, probabilities, suspects),
            notes=notes,
        )


def _named(
    scenario: Scenario, coverage: Coverage, nodes: Records, probabilities: Floats, suspects: Bools
) -> list[dict[str, Any]]:
    """Turn numbers into ids. Each leaf lists its suspects in the order in which to replace them."""
    named: list[dict[str, Any]] = []
    has_failed, costs = [False] * len(nodes), ReplacementCosts(scenario)
    for at, (test, on_pass, on_fail, group) in enumerate(nodes.tolist()):
        if test == NO_TEST:
            members = coverage.members[group][suspects[coverage.members[group]]]
            if len(members) > 1:
                members = costs.in_order(members, probabilities[members])
            ids = [scenario.components[component].id for component in members]
            named.append({"suspects": ids, "by_elimination": not has_failed[at]})
        else:
            has_failed[on_pass], has_failed[on_fail] = has_failed[at], True
            instruction = scenario.tests[test].instruction
            named.append(
                {"test": scenario.tests[test].id, "next": {"pass": on_pass, "fail": on_fail}}
            )
            named[-1] |= {"instruction": instruction} if instruction else {}
    return named
