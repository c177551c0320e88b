"""Finding one fault, a test at a time, by Bayes' rule."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, Records, totals
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.entropy import next_test
from diagsim.diagnosis.plan import NO_TEST, SequencingProblem

_LIKELIEST_KEPT = 1500  # Of each side of a pair.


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
        suspects: Bools | None = None,
        plan: Records | None = None,
    ) -> None:
        """With the nodes of a `plan`, it follows that plan. Otherwise it chooses by entropy."""
        self.coverage, self.prior = coverage, probabilities
        self.confidence, self.plan = confidence, plan
        self.suspects = np.ones(len(probabilities), bool) if suspects is None else suspects.copy()
        self.likelihood = np.ones(coverage.group_count)
        self.usable = np.arange(len(coverage.tests))
        self.results: list[tuple[int, bool]] = []
        self.is_reliable = coverage.is_reliable
        self.node = 0

    def record(self, test: int, failed: bool) -> None:
        """Take in the result of a test."""
        self.results.append((test, failed))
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

    def skip(self, test: int) -> None:
        """Never choose this test, which cannot be run."""
        self.usable = self.usable[self.usable != test]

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

    def impossible_failure(self) -> int | None:
        """Return a test that failed although all that it covers has passed another, if any."""
        tests, cleared = self.coverage.tests, np.zeros(len(self.likelihood), bool)
        for test, failed in self.results:
            if not failed and tests[test]["miss"] == 0:
                cleared |= self.coverage.covered_by(test)
        certain = (
            test for test, failed in self.results if failed and tests[test]["false_alarm"] == 0
        )
        return next(
            (test for test in certain if cleared[self.coverage.covered_by(test)].all()), None
        )

    def by_elimination(self, component: int) -> bool:
        """Return whether no test that covers the component has failed."""
        group = self.coverage.group_of[component]
        return not any(
            failed and self.coverage.covered_by(test, group) for test, failed in self.results
        )

    def likeliest_pairs(self, most: int) -> list[tuple[int, int, float]]:
        """Return pairs of faults that explain the results, with their shares of all such pairs.

        One of a pair causes the symptom, and the other can be anything.
        """
        group_of = self.coverage.group_of
        covered = [self.coverage.covered_by(test)[group_of] for test, _ in self.results]
        weights = np.maximum(self.prior, 1e-12)
        signs = np.zeros(len(weights))
        for (test, failed), covers in zip(self.results, covered, strict=True):
            signs += covers * failed
            if not failed and self.coverage.tests[test]["miss"] == 0:
                weights = weights * ~covers
        # Those that explain a failed test or the symptom come first, if the list has to be cut.
        order = np.lexsort((-weights, ~(self.suspects & ~self.suspects.all()) & (signs == 0)))
        kept = np.sort(order[weights[order] > 0][:_LIKELIEST_KEPT])
        joint = np.triu(np.outer(weights[kept], weights[kept]), 1)
        joint *= self.suspects[kept] | self.suspects[kept, None]
        for (test, failed), covers in zip(self.results, covered, strict=True):
            joint *= self._likelihood_of(test, failed, covers[kept] | covers[kept, None])
        best = np.argsort(-joint, axis=None, kind="stable")[:most]
        return [
            (int(kept[first]), int(kept[second]), float(joint[first, second] / joint.sum()))
            for first, second in (divmod(at, len(kept)) for at in best.tolist())
            if joint[first, second] > 0
        ]
