"""How each test responds to each fault: the probability of each of its outcomes."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.faults import Faults
from diagsim.scenario.model import Scenario, Test

MOST_CELLS = 60_000_000  # Faults times graded tests times their abnormal outcomes.
# Probabilities that differ only a little would otherwise call for hundreds of repeats.
MOST_REPEATS = 10
NEGLIGIBLE_BITS = 1e-6
_CELLS_KEPT = 2_000_000  # Every step of a diagnosis asks again about all the earlier results.


class Responses:
    """The outcomes of a scenario's tests, with no fault and with each one alone.

    Outcome 0 is the normal one. A test is *graded* if it has several abnormal outcomes, or if some
    fault trips it only with a probability. For any other, `coverage` says all.
    """

    def __init__(self, scenario: Scenario) -> None:
        tests, self.faults = scenario.tests, Faults(scenario)
        self.coverage = Coverage.of_faults(scenario, self.faults)
        self.is_graded = np.array([_is_graded(test) for test in tests], bool)
        self.sizes = np.array([len(test.outcomes) for test in tests], np.int64)
        miss, false_alarm = (self.coverage.tests[name] for name in ("miss", "false_alarm"))
        is_abnormal = np.arange(1, self.sizes.max(initial=2)) < self.sizes[:, None]
        alarms = is_abnormal * (false_alarm / (self.sizes - 1))[:, None]
        self.healthy = np.column_stack([1 - false_alarm, alarms])  # By test and outcome.
        self._noticed = 1 - miss / (1 - false_alarm)  # A missed fault may still give a false alarm.
        self._recent: dict[tuple[int, int], Floats] = {}
        self._column_of = np.cumsum(self.is_graded) - 1
        self._trips = self._graded_trips(scenario)
        is_by_chance = np.zeros(len(tests), bool)
        is_by_chance[self.is_graded] = ((self._trips > 0) & (self._trips < 1)).any(axis=(0, 2))
        self.is_reliable = (miss == 0) & (false_alarm == 0) & ~is_by_chance
        self.most_runs = np.select([self.is_reliable, is_by_chance], [1, MOST_REPEATS], np.inf)
        self.group_of = self.coverage.group_of  # Faults to which every test responds alike.
        if self.is_graded.any():
            rows = zip(self.group_of.tolist(), (row.tobytes() for row in self._trips), strict=True)
            numbers: dict[tuple[int, bytes], int] = {}
            self.group_of = np.array([numbers.setdefault(row, len(numbers)) for row in rows])

    def _graded_trips(self, scenario: Scenario) -> Floats:
        """Return the probability that a fault trips a test, by graded test and abnormal outcome."""
        graded = np.flatnonzero(self.is_graded)
        shape = len(self.faults), len(graded), self.healthy.shape[1] - 1
        if np.prod(shape) > MOST_CELLS:
            raise scenario.error(
                "tests",
                "faults times the abnormal outcomes of tests that have several, or probabilities, "
                f"may be at most {MOST_CELLS:,}. Split the system.",
            )
        trips = np.zeros(shape)
        for column, at in enumerate(graded.tolist()):
            test = scenario.tests[at]
            for response in test.responses:
                faults = self.faults.positions(response.faults)
                trips[faults, column, response.outcome - 1] = response.probability
            # What `covers` or `probe` names is all that is left.
            covered = self.coverage.covered_by(at)[self.coverage.group_of]
            trips[covered & ~trips[:, column].any(axis=1), column, test.covered_outcome - 1] = 1
        return trips

    def likelihoods(self, test: int, outcome: int) -> Floats:
        """Return the probability of one result, with each fault. The array is shared."""
        if (test, outcome) not in self._recent:
            if len(self._recent) * len(self.faults) > _CELLS_KEPT:
                self._recent = {}
            self._recent[test, outcome] = self._likelihoods(test, outcome)
        return self._recent[test, outcome]

    def _likelihoods(self, test: int, outcome: int) -> Floats:
        if self.is_graded[test]:
            return self._outcomes(self._trips[:, self._column_of[test]], test)[:, outcome]
        either = self._outcomes(np.eye(2, self._trips.shape[2], -1), test)[:, outcome]
        covers = self.coverage.covered_by(test)[self.coverage.group_of]
        return np.asarray(np.where(covers, either[1], either[0]))

    def is_impossible(self, test: int, outcome: int) -> bool:
        """Whether a test lists an outcome that nothing causes."""
        is_unusual = self.is_graded[test] and self.healthy[test, outcome] == 0
        return bool(is_unusual and not self.likelihoods(test, outcome).any())

    def table(self, faults: Ints, tests: Ints) -> Floats:
        """Return the probabilities by fault, test and outcome."""
        trips = np.zeros((len(faults), len(tests), self._trips.shape[2]))
        trips[..., 0] = self.coverage.matrix(self.coverage.group_of[faults], tests)
        if (graded := self.is_graded[tests]).any():
            trips[:, graded] = self._trips[np.ix_(faults, self._column_of[tests[graded]])]
        return self._outcomes(trips, tests)

    def _outcomes(self, trips: Floats, tests: Ints | int) -> Floats:
        """A test that no fault trips, or that misses it, does as with no fault."""
        noticed = trips * self._noticed[tests, None]
        unnoticed = 1 - noticed.sum(axis=-1, keepdims=True)
        outcomes = np.where(unnoticed < 1e-12, 0, unnoticed) * self.healthy[tests]
        outcomes[..., 1:] += noticed
        return np.asarray(outcomes)

    def seeing(self, faults: Ints, tests: Ints) -> Ints:
        """Return those of the tests that respond to any of these faults."""
        groups = np.unique(self.coverage.group_of[faults])
        return tests[self.coverage.totals(groups, np.ones(len(groups), np.int64), tests) > 0]

    def are_plain(self, faults: Ints, tests: Ints) -> bool:
        """Whether, for these, to find the ambiguity group is to find the component's own."""
        if self.faults.modes:
            units, groups = self.faults.unit_of[faults], self.group_of[faults]
            if ((np.diff(units) == 0) & (np.diff(groups) != 0)).any():
                return False
        graded = tests[self.is_graded[tests]]
        return not (len(graded) and len(self.seeing(faults, graded)))


def _is_graded(test: Test) -> bool:
    return len(test.outcomes) > 2 or any(each.probability < 1 for each in test.responses)


def information(weights: Floats, table: Floats, verdicts: Ints) -> Floats:
    """Return each test's expected information in bits, given a table by hypothesis and test.

    It is information about the hypotheses' verdicts. A little of that about the hypotheses
    themselves is added, since to know a unit's mode may be the way to rule the unit in or out.
    """
    shares = weights / weights.sum()
    in_all, within = _entropy(np.tensordot(shares, table, 1)), _entropy(table)
    about_hypotheses = in_all - shares @ within
    about_verdicts = about_hypotheses.copy()
    for verdict in np.flatnonzero((np.bincount(verdicts) > 1) & (totals(verdicts, shares) > 0)):
        rows = np.flatnonzero(verdicts == verdict)
        mean = np.tensordot(shares[rows] / shares[rows].sum(), table[rows], 1)
        about_verdicts -= shares[rows].sum() * _entropy(mean) - shares[rows] @ within[rows]
    return np.asarray(0.999 * about_verdicts + 0.001 * about_hypotheses)


def _entropy(probabilities: Floats) -> Floats:
    logs = np.log2(probabilities, out=np.zeros_like(probabilities), where=probabilities > 0)
    return np.asarray(-np.einsum("...o,...o", probabilities, logs))
