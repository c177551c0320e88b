"""Searches with tests that cover components. A test answers to every fault that is present."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from functools import cached_property, partial, reduce
from random import Random

import numpy as np

from diagsim.common.arrays import Floats, Records
from diagsim.common.options import option
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.coverage_model import CoverageModel
from diagsim.diagnosis.engine import History
from diagsim.diagnosis.next_step import together
from diagsim.diagnosis.plan import SequencingProblem
from diagsim.diagnosis.responses import Responses
from diagsim.diagnosis.strategies import strategy_named
from diagsim.diagnosis.troubleshooter import Troubleshooter
from diagsim.evaluation.searches.steps import (
    Diagnoser,
    Guide,
    Present,
    Step,
    with_occasion,
    with_results,
)
from diagsim.scenario.distributions import INSTANT
from diagsim.scenario.model import Scenario


class CoverageSearcher:
    """Seeks one fault at a time while one explains the results, and then does as `diagnose` does.

    Tests with several outcomes, probabilities or failure modes need `diagnose` from the start.
    """

    def __init__(self, scenario: Scenario, strategy: str, confidence: float) -> None:
        self.scenario, self.confidence = scenario, confidence
        self.durations = [test.duration or INSTANT for test in scenario.tests]
        self.costs = [test.cost for test in scenario.tests]
        self.is_guided = not scenario.has_plain_tests
        self.planner = None if strategy == "entropy" else strategy_named(strategy)
        if self.planner and (self.is_guided or not self.coverage.is_reliable):
            raise scenario.error(
                "tests",
                "in a simulation, tests that are unreliable, name failure modes or have several "
                f"outcomes need {option('strategy', 'entropy')}.",
            )
        self.guide = Guide(scenario.ids, self._diagnoser)
        self.plan: tuple[bytes, Records] | None = None  # With the beliefs that it was made for.

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage.of(self.scenario)

    @cached_property
    def responses(self) -> Responses:
        return Responses(self.scenario)

    def _diagnoser(self, beliefs: Floats) -> Diagnoser:
        causes = self.responses.faults.causing(None)
        model = CoverageModel(self.scenario, beliefs, causes, self.confidence)
        return partial(model.findings, lists_diagnoses=False)

    def steps(self, beliefs: Floats, faults: Present, luck: Random) -> Iterator[Step]:
        left, done = dict(faults), []
        if not self.is_guided:
            done = yield from self._one_at_a_time(beliefs, left, luck)
        if left:
            yield from self._all_together(beliefs, left, luck, self._history(done))

    def _one_at_a_time(
        self, beliefs: Floats, left: dict[int, str | None], luck: Random
    ) -> Generator[Step, None, list[tuple[Step, bool]]]:
        """Take faults out of `left` until no single one explains the results.

        Return the steps, each with whether its test failed.
        """
        done: list[tuple[Step, bool]] = []
        search = Troubleshooter(
            self.coverage, beliefs, confidence=self.confidence, plan=self._plan(beliefs)
        )
        while left:
            while (test := search.next_test()) is not None:
                yield (step := Step("test", test))
                done.append((step, self._fails(test, left, luck)))
                search.record(test, done[-1][1])
            suspects, probabilities = search.posterior()
            if not len(suspects):
                break
            yield (step := Step("replace", int(suspects[probabilities.argmax()])))
            done.append((step, False))
            search.clear(step.subject)
            if left.pop(step.subject, False) is not False and left:
                # The tests that failed may have seen only this fault, but the passes still hold.
                search = Troubleshooter(self.coverage, beliefs, confidence=self.confidence)
                for (action, subject), failed in done:
                    if action == "replace":
                        search.clear(subject)
                    elif not failed:
                        search.record(subject, False)
        return done

    def _plan(self, beliefs: Floats) -> Records | None:
        last = self.plan
        if self.planner and (last is None or last[0] != beliefs.tobytes()):
            problem = SequencingProblem.of(self.coverage, beliefs)
            last = self.plan = beliefs.tobytes(), self.planner(problem).nodes
        return last[1] if last else None

    def _fails(self, test: int, faults: Iterable[int], luck: Random) -> bool:
        coverage = self.coverage
        is_seen = any(coverage.covered_by(test, coverage.group_of[at]) for at in faults)
        error = coverage.tests[test]["miss" if is_seen else "false_alarm"]
        return is_seen != bool(error and luck.random() < error)

    def _history(self, done: Iterable[tuple[Step, bool]]) -> History:
        history, scenario = History(), self.scenario
        for (action, subject), failed in done:
            if action == "replace":
                history = with_occasion(history, (scenario.components[subject].id,))
            else:
                test = scenario.tests[subject]
                history = with_results(history, [(test.id, test.outcomes[failed])])
        return history

    def _all_together(
        self, beliefs: Floats, left: Present, luck: Random, history: History
    ) -> Iterator[Step]:
        faults = {at: self._fault(at, mode, luck) for at, mode in left.items()}
        ids, tests = self.scenario.ids, [test.id for test in self.scenario.tests]
        while faults:
            advice = self.guide.advice(beliefs, history)
            if advice.test is None:
                yield (step := Step("replace", ids.index(advice.suspect)))
                faults.pop(step.subject, None)
                history = with_occasion(history, (advice.suspect,))
            else:
                yield (step := Step("test", tests.index(advice.test)))
                outcome = self._outcome(step.subject, list(faults.values()), luck)
                history = with_results(history, [(advice.test, outcome)])

    def _fault(self, component: int, mode: str | None, luck: Random) -> int:
        """Which of the faults that the tests tell apart a component has."""
        faults = self.responses.faults
        own = np.flatnonzero(faults.unit_of == component).tolist()
        named = [at for at in own if at in faults.modes and faults.modes[at].mode == mode]
        return int((named or luck.choices(own, self._mode_shares[own].tolist()))[0])

    @cached_property
    def _mode_shares(self) -> Floats:
        return self.responses.faults.shares(np.ones(len(self.scenario.components)))

    def _outcome(self, test: int, faults: list[int], luck: Random) -> str:
        tests, outcomes = np.array([test]), self.scenario.tests[test].outcomes
        healthy, alone = (
            self.responses.healthy[tests],
            self.responses.table(np.array(faults), tests),
        )
        shares = reduce(lambda some, other: together(some, other, healthy), alone)[0]
        return luck.choices(outcomes, shares[: len(outcomes)].tolist())[0]
