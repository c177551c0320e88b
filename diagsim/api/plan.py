"""`diagsim.plan`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from diagsim.api.beliefs import beliefs
from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.arrays import Bools, Floats, Records
from diagsim.common.errors import listing
from diagsim.common.files import PICTURE_SUFFIXES, PathLike, check_output, write_text
from diagsim.common.summary import Summary
from diagsim.diagnosis.coverage import Coverage, suspects_of
from diagsim.diagnosis.plan import NO_TEST, Problem
from diagsim.diagnosis.search import lower_bound
from diagsim.diagnosis.strategies import strategy_named
from diagsim.diagnosis.testability import Testability, testability
from diagsim.learning.registry import LearnerChoice
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.report.style import Figure
    from diagsim.tables.reader import TableSource

_LINES_SHOWN = 31


@dataclass(frozen=True, repr=False)
class TestPlan(Result):
    __test__ = False  # Keeps pytest from collecting it.

    name: str
    strategy: str
    expected_cost: float
    expected_tests: float
    optimal: bool  # Whether it is proven to cost least.
    lower_bound: float  # No plan costs less.
    nodes: list[dict[str, Any]]
    testability: Testability
    notes: list[str]

    def summary(self) -> Summary:
        proof = (
            "It is proven optimal."
            if self.optimal
            else f"It is not proven optimal: no plan costs less than {self.lower_bound:,.4g}."
        )
        return [
            f"{self.name}: the {self.strategy} plan takes {self.expected_tests:.4g} tests "
            "on average, "
            f"at a cost of {self.expected_cost:,.4g}. {proof}",
            *self.notes,
            *self.testability.sentences(),
            "\n" + "\n".join(self._outline()),
        ]

    def _outline(self) -> list[str]:
        """The first levels of the tree, indented."""
        shown = [0]
        for at in shown:
            if len(shown) + 2 <= _LINES_SHOWN:
                shown += self.nodes[at].get("next", {}).values()
        lines, pending = [], [(0, "", "")]
        while pending:
            at, indent, result = pending.pop()
            node = self.nodes[at]
            if "test" not in node:
                how = " (by elimination)" if node["by_elimination"] else ""
                lines.append(f"{indent}{result}replace {listing(node['suspects'], most=6)}{how}")
            elif node["next"]["pass"] in shown:
                lines.append(f"{indent}{result}test {node['test']}")
                pending += [
                    (node["next"][result], indent + "  ", f"{result}: ")
                    for result in ("fail", "pass")
                ]
            else:
                lines.append(f"{indent}{result}test {node['test']} ...")
        if len(shown) < len(self.nodes):
            lines.append("For the whole plan, use --out or --json.")
        return lines

    def plot(self) -> Figure:
        from diagsim.report import diagrams, drawing

        return drawing.draw_graphs(
            diagrams.plan_graph(
                f"{self.name}: {self.expected_tests:.3g} tests on average", self.nodes
            )
        )

    def _write(self, path: Path) -> None:
        from diagsim.report import diagrams, pages

        if path.suffix.lower() == ".html":
            write_text(path, pages.render("troubleshooter", title=self.name, nodes=self.nodes))
        elif path.suffix.lower() == ".dot":
            write_text(path, diagrams.plan_graph(self.name, self.nodes, most=math.inf).as_dot())
        else:
            self._save(path)


def plan(
    scenario: ScenarioSource,
    *,
    strategy: str = "auto",
    symptom: str | None = None,
    probabilities: Mapping[str, float] | pd.Series[float] | None = None,
    faults: TableSource | None = None,
    learner: LearnerChoice | None = None,
    out: PathLike | None = None,
    **reading: Any,
) -> TestPlan:
    """The whole decision tree that finds one faulty component.

    It starts from the scenario's probabilities, from `probabilities` by id, or from the scenario's
    as corrected by a log of `faults`. `out` writes a picture, DOT, JSON or an HTML troubleshooter.
    """
    scenario, planner = as_scenario(scenario), strategy_named(strategy)
    suffixes = (".html", ".json", ".dot", *PICTURE_SUFFIXES)
    path = check_output(out, suffixes=suffixes, inputs=[*scenario.inputs, faults])
    coverage, suspects = Coverage.of(scenario), suspects_of(scenario, symptom)
    if not scenario.tests:
        raise scenario.error("tests", "a plan needs some. List them, or name a `matrix`.")
    if not coverage.is_reliable:
        raise scenario.error(
            "tests",
            "those with `miss` or `false_alarm` have no finite plan. Use: "
            "diagsim diagnose --confidence 0.95",
        )
    shares, notes = beliefs(scenario, probabilities, faults, learner, reading)
    problem = Problem.of(coverage, shares, np.flatnonzero(suspects))
    found = planner(problem)
    cost, bound = problem.expected_cost(found.nodes), lower_bound(problem)
    optimal = found.optimal or cost <= bound * (1 + 1e-12)
    result = TestPlan(
        name=scenario.name,
        strategy=strategy,
        expected_cost=cost,
        expected_tests=problem.expected_tests(found.nodes),
        optimal=optimal,
        lower_bound=cost if optimal else bound,
        nodes=_named(scenario, coverage, found.nodes, shares, suspects),
        testability=testability(scenario, coverage, shares, suspects),
        notes=notes,
    )
    if path:
        result._write(path)
    return result


def _named(
    scenario: Scenario, coverage: Coverage, nodes: Records, shares: Floats, suspects: Bools
) -> list[dict[str, Any]]:
    named: list[dict[str, Any]] = []
    has_failed = [False] * len(nodes)
    for at, (test, on_pass, on_fail, group) in enumerate(nodes.tolist()):
        if test == NO_TEST:
            members = sorted(
                (c for c in coverage.members[group].tolist() if suspects[c]),
                key=lambda c: -shares[c],
            )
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
