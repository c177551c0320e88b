"""How each test responds to each fault: the probability of each of its outcomes."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.diagnosis.coverage import Coverage
from diagsim.scenario.model import Scenario


class Responses:
    """The outcomes of a scenario's tests, with no fault and with each one alone.

    Outcome 0 is the normal one.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.coverage = Coverage.of(scenario)
        self.unit_of = np.arange(len(scenario.components))  # Each fault's component.
        self.group_of = self.coverage.group_of  # Faults to which every test responds alike.
        miss, false_alarm = (self.coverage.tests[name] for name in ("miss", "false_alarm"))
        # A row for each test, and a column for each outcome.
        self.healthy = np.column_stack([1 - false_alarm, false_alarm])
        self.covered = np.column_stack([miss, 1 - miss])
        self.is_reliable = (miss == 0) & (false_alarm == 0)
        self.is_plain = True

    def likelihoods(self, test: int, outcome: int) -> Floats:
        """Return the probability of one result, with each fault."""
        covers = self.coverage.covered_by(test)[self.coverage.group_of]
        return np.array([self.healthy[test, outcome], self.covered[test, outcome]])[
            covers.view(np.uint8)
        ]

    def table(self, faults: Ints, tests: Ints) -> Floats:
        """Return the probabilities by fault, test and outcome."""
        covers = self.coverage.matrix(self.coverage.group_of[faults], tests)
        return np.where(covers[..., None], self.covered[tests], self.healthy[tests])

    def seeing(self, faults: Ints, tests: Ints) -> Ints:
        """Return those of the tests that respond to any of these faults."""
        groups = np.unique(self.coverage.group_of[faults])
        return tests[self.coverage.totals(groups, np.ones(len(groups), np.int64), tests) > 0]


def information(weights: Floats, table: Floats) -> Floats:
    """Return each test's expected information in bits, given a table by hypothesis and test."""
    shares = weights / weights.sum()
    within = shares @ _entropy(table)
    return np.asarray(_entropy(np.tensordot(shares, table, 1)) - within)


def _entropy(probabilities: Floats) -> Floats:
    logs = np.log2(probabilities, out=np.zeros_like(probabilities), where=probabilities > 0)
    return np.asarray(-np.einsum("...o,...o", probabilities, logs))
