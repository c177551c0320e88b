"""Troubleshooting on the field: tests locate hidden faults, and a learner learns from them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from diagsim.common.arrays import Floats, Records
from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.plan import Plan, SequencingProblem
from diagsim.diagnosis.strategies import check_confidence, strategy_named
from diagsim.diagnosis.troubleshooter import Troubleshooter
from diagsim.evaluation.field import Field, Process, Steps
from diagsim.evaluation.monte_carlo import Sampler
from diagsim.evaluation.tally import Tally
from diagsim.learning.evidence import Evidence, Inventory
from diagsim.learning.from_scenario import inventory_of
from diagsim.learning.registry import LearnerChoice, new_learner, probabilities
from diagsim.plant.batch import Recorder
from diagsim.plant.build import distribution_records
from diagsim.plant.draws import draw_for_test
from diagsim.plant.layout import CURVE_BINS, UNDIAGNOSED, WORKING
from diagsim.plant.model import Model
from diagsim.scenario.distributions import INSTANT, Distribution
from diagsim.scenario.model import Scenario
from diagsim.scenario.shares import long_run_shares

FAULT_CAP = 20_000  # Where a run on the field that seeks a precision gives up.
MOST_FAULTS = 5_000_000
_UNIFORM = Distribution("uniform", 0.5, scale=1.0)


@dataclass(frozen=True)
class Troubleshooting:
    """How technicians go about finding faults."""

    learner: LearnerChoice
    strategy: (
        Callable[[SequencingProblem], Plan] | None
    )  # None chooses each test by entropy, when it is due.
    confidence: float
    coverage: Coverage
    inventory: Inventory
    truth: Floats
    distributions: Records  # Each test's duration, and last a uniform draw.

    @classmethod
    def of(
        cls, scenario: Scenario, learner: LearnerChoice, strategy: str, confidence: float
    ) -> Troubleshooting:
        """Check a user's choices, and prepare what every history of this scenario needs."""
        coverage, planner = Coverage.of(scenario), strategy_named(strategy)
        truth = long_run_shares(scenario)
        check_confidence(confidence)
        new_learner(learner, truth)
        if strategy != "entropy" and not coverage.is_reliable:
            raise scenario.error(
                "tests",
                f"in a simulation, unreliable tests need {option('strategy', 'entropy')}.",
            )
        distributions = distribution_records(
            [*(test.duration or INSTANT for test in scenario.tests), _UNIFORM]
        )
        chosen = None if strategy == "entropy" else planner
        return cls(
            learner, chosen, confidence, coverage, inventory_of(scenario), truth, distributions
        )


@dataclass
class _Job:
    """The troubleshooting of one unit's fault."""

    position: int
    unit: int
    tests: int = 0


class Workshop:
    """The troubleshooting of one history. One learner serves all of its systems."""

    def __init__(self, field: Field, troubleshooting: Troubleshooting) -> None:
        self.field, self.troubleshooting = field, troubleshooting
        self.components: list[int] = []  # The faults located so far.
        self.times: list[float] = []
        self.learner = new_learner(self.troubleshooting.learner, self.troubleshooting.truth)
        self.field.on_alarm = self._open_job
        self.jobs: dict[int, _Job] = {}
        self.tests, self.located = np.zeros(CURVE_BINS), np.zeros(CURVE_BINS)
        self.fitted_on = -1
        self.beliefs = np.empty(0)
        self.plan: Records | None = None

    def _open_job(self, position: int) -> None:
        job = self.jobs[position] = _Job(position, int(self.field.positions["unit"][position]))
        self.field.env.process(self._troubleshoot(job))

    def _is_open(self, job: _Job) -> bool:
        """Maintenance, or another job's wrong guess, may have taken the unit out meanwhile."""
        position = self.field.positions[job.position]
        return bool(
            position["state"] == UNDIAGNOSED
            and position["unit"] == job.unit
            and not position["pulled"]
        )

    def _troubleshoot(self, job: _Job) -> Steps:
        """Test, replace the likeliest suspect, and go on until the faulty unit is out."""
        model, positions = self.field.model, self.field.positions
        system, faulty = divmod(job.position, model.components)
        technicians = self.field.technicians[model.fresh.systems["site"][system]]
        troubleshooter = None
        while self._is_open(job):
            with technicians.request() as turn:
                yield turn
                troubleshooter = troubleshooter or self._new_troubleshooter()
                yield from self._run_tests(job, troubleshooter, faulty)
            if not self._is_open(job):
                return
            suspects, probabilities = troubleshooter.posterior()
            suspect = int(suspects[probabilities.argmax()])
            position = system * model.components + suspect
            troubleshooter.clear(suspect)
            if position in self.jobs and self._is_open(self.jobs[position]):
                self._close(self.jobs.pop(position), suspect)
            elif positions["state"][position] != WORKING:
                continue  # It is out already, so it cannot be what raised this alarm.
            replaced = self.field.remove(position)
            if suspect != faulty:
                yield replaced

    def _run_tests(self, job: _Job, troubleshooter: Troubleshooter, faulty: int) -> Steps:
        """Run tests one after another, until none is worth running."""
        distributions, coverage = self.troubleshooting.distributions, self.troubleshooting.coverage
        stream, group = self.field.positions["stream"][job.position], coverage.group_of[faulty]
        while self._is_open(job) and (test := troubleshooter.next_test()) is not None:
            yield self.field.env.timeout(
                draw_for_test(distributions, test, stream, job.unit, 2 * job.tests)
            )
            failed = bool(coverage.covered_by(test, group))
            if not troubleshooter.is_reliable:
                luck = draw_for_test(
                    distributions, len(distributions) - 1, stream, job.unit, 2 * job.tests + 1
                )
                failed ^= bool(luck < coverage.tests[test]["miss" if failed else "false_alarm"])
            troubleshooter.record(test, failed)
            job.tests += 1

    def _close(self, job: _Job, component: int) -> None:
        now, model = self.field.env.now, self.field.model
        self.components.append(component)
        self.times.append(now)
        if (counted := now - model.fresh.clock["warm_up"][0]) >= 0:
            at = min(int(counted / model.horizon * CURVE_BINS), CURVE_BINS - 1)
            self.tests[at] += job.tests
            self.located[at] += 1

    def _new_troubleshooter(self) -> Troubleshooter:
        """Start a job from what the learner makes of the faults located so far."""
        troubleshooting = self.troubleshooting
        if self.fitted_on != len(self.components):
            self.fitted_on = len(self.components)
            evidence = Evidence.of(troubleshooting.inventory, self.components, self.times)
            before, self.beliefs = self.beliefs, probabilities(self.learner, evidence)
            if troubleshooting.strategy and not np.array_equal(before, self.beliefs):
                self.plan = troubleshooting.strategy(
                    SequencingProblem.of(troubleshooting.coverage, self.beliefs)
                ).nodes
        return Troubleshooter(
            troubleshooting.coverage,
            self.beliefs,
            confidence=troubleshooting.confidence,
            plan=self.plan,
        )

    def measures(self) -> dict[str, Floats]:
        """The tests run and the faults located, in all and in each slice of the horizon."""
        tests, located = self.tests[None], self.located[None]
        curves = {"tests": tests, "located": located, "tests_and_located": tests + located}
        totals = {name: curve.sum(axis=1) for name, curve in curves.items()}
        return totals | {f"{name}_curve": curve for name, curve in curves.items()}


def field_sampler(
    model: Model,
    seed: int,
    troubleshooting: Troubleshooting | None,
    processes: Sequence[Process],
    recorder: Recorder | None,
    keep: Collection[str],
) -> Sampler:
    """Plays histories on SimPy's clock, one to a call."""
    faults = model.demands.sum() + 10
    most = int(MOST_FAULTS / faults)
    if not most:
        raise InputError(
            f"one history has about {faults:.1e} faults, and the limit with a learner or a process "
            f"is {MOST_FAULTS:.0e}. Shorten the horizon."
        )
    play = partial(_tally, model, seed, troubleshooting, processes, recorder, keep)
    return Sampler(play, 1, min(max(2, int(FAULT_CAP / faults)), most), most)


def _tally(
    model: Model,
    seed: int,
    troubleshooting: Troubleshooting | None,
    processes: Sequence[Process],
    recorder: Recorder | None,
    keep: Collection[str],
    runs: range,
) -> Tally:
    history = Field(model, seed, runs.start, recorder)
    workshop = troubleshooting and Workshop(history, troubleshooting)
    outputs = history.finish(processes)
    return Tally.of(model, outputs, keep, **(workshop.measures() if workshop else {}))
