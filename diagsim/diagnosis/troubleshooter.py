"""Finding one fault, a test at a time, by Bayes' rule, as a simulated technician does."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, Records, totals
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.entropy import next_test
from diagsim.diagnosis.plan import NO_TEST, SequencingProblem


class Troubleshooter:
    """Keeps the results of one search for a fault, and chooses each next test.

    It assumes one faulty component, and results that are independent given the fault.
    """

    def __init__(
        self,
        coverage: Coverage,
        probabilities: Floats,
        *,
        confidence: float,
        plan: Records | None = None,
    ) -> None:
        """With the nodes of a `plan`, it follows that plan. Otherwise it chooses by entropy."""
        self.coverage, self.prior = coverage, probabilities
        self.confidence, self.plan = confidence, plan
        self.suspects = np.ones(len(probabilities), bool)
        self.likelihood = np.ones(coverage.group_count)
        self.usable = np.arange(len(coverage.tests))
        self.is_reliable = coverage.is_reliable
        self.node = 0

    def record(self, test: int, failed: bool) -> None:
        """Take in the result of a test."""
        self.likelihood *= self._likelihood_of(test, failed, self.coverage.covered_by(test))
        self.likelihood /= self.likelihood.max() or 1
        if self.plan is not None:
            self.node = self.plan[self.node]["on_fail" if failed else "on_pass"]

    def _likelihood_of(self, test: int, failed: bool, covered: Bools) -> Floats:
        """Return a result's probability for each fault, given whether the test covers it."""
        _, miss, false_alarm = map(float, self.coverage.tests[test].tolist())
        return (
            np.where(covered, 1 - miss, false_alarm)
            if failed
            else np.where(covered, miss, 1 - false_alarm)
        )

    def clear(self, component: int) -> None:
        """Rule out a component that has been replaced while the fault stayed."""
        self.suspects[component] = False

    def posterior(self) -> tuple[Ints, Floats]:
        """Return the components that can explain the results, and their probabilities."""
        likelihood = self.likelihood[self.coverage.group_of] * self.suspects
        possible = np.flatnonzero(likelihood)
        weights = likelihood[possible] * self.prior[possible]
        # A component of probability 0 is still found, once no other can be the fault.
        weights = weights if weights.any() else likelihood[possible]
        return possible, weights / weights.sum() if len(possible) else weights

    def next_test(self) -> int | None:
        """Return the test to run next.

        There is none once one ambiguity group is left, or is likely enough, or no test can help.
        """
        if self.plan is not None:
            test = int(self.plan[self.node]["test"])
            return None if test == NO_TEST else test
        possible, probabilities = self.posterior()
        groups = self.coverage.group_of[possible]
        by_group = totals(groups, probabilities, len(self.likelihood))
        if not len(possible) or (not self.is_reliable and by_group.max() >= self.confidence):
            return None
        problem = SequencingProblem(self.coverage, by_group, np.flatnonzero(np.bincount(groups)))
        test = next_test(problem, self.usable)
        return None if test == NO_TEST else test
