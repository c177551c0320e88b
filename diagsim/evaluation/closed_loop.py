"""Troubleshooting on the field: tests locate hidden faults, and a learner learns from them."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

import numpy as np
import simpy

from diagsim.common.arrays import Floats, Records
from diagsim.common.errors import InputError
from diagsim.diagnosis.strategies import check_confidence
from diagsim.evaluation.field import Field, Process, Steps
from diagsim.evaluation.monte_carlo import Sampler
from diagsim.evaluation.searches import searcher_of
from diagsim.evaluation.searches.steps import Searcher, Step
from diagsim.evaluation.tally import Tally
from diagsim.learning.evidence import Evidence, Inventory
from diagsim.learning.from_scenario import inventory_of
from diagsim.learning.registry import LearnerChoice, new_learner, probabilities
from diagsim.plant.batch import Recorder
from diagsim.plant.build import distribution_records
from diagsim.plant.draws import draw_for_test
from diagsim.plant.layout import CURVE_BINS, UNDIAGNOSED, UNNOTICED, WORKING
from diagsim.plant.model import Model
from diagsim.scenario.model import Mode, Scenario
from diagsim.scenario.shares import long_run_shares

# Where a run on the field that seeks a precision gives up. One that `diagnose` guides is slower.
FAULT_CAP, GUIDED_FAULT_CAP = 20_000, 1_000
MOST_FAULTS = 5_000_000


@dataclass(frozen=True)
class Troubleshooting:
    """How technicians go about finding faults."""

    learner: LearnerChoice
    searcher: Searcher
    inventory: Inventory
    truth: Floats
    durations: Records  # The searcher's.
    modes: list[tuple[Mode, ...]]  # Of each component.

    @classmethod
    def of(
        cls, scenario: Scenario, learner: LearnerChoice, strategy: str, confidence: float
    ) -> Troubleshooting:
        """Check a user's choices, and prepare what every history of this scenario needs."""
        scenario.require_components()
        check_confidence(confidence)
        searcher, truth = searcher_of(scenario, strategy, confidence), long_run_shares(scenario)
        new_learner(learner, truth)
        durations = distribution_records(searcher.durations)
        modes = [component.modes for component in scenario.components]
        return cls(learner, searcher, inventory_of(scenario), truth, durations, modes)


@dataclass
class _Job:
    """The troubleshooting of one system, from an alarm until no alarm is left."""

    first_position: int  # Of the system.
    stream: Any  # The draws are those of the unit that raised the first alarm.
    unit: int
    faults: dict[int, int] = field(default_factory=dict)  # The failed unit in each position.
    sought: dict[int, int] = field(default_factory=dict)  # Those that `steps` is to find.
    steps: Iterator[Step] = field(default_factory=lambda: iter(()))
    waiting: simpy.Process | None = None  # Its process, during a wait that an alarm cuts short.
    draws: int = 0
    tests: int = 0  # Since a fault was last located.


class Workshop:
    """The troubleshooting of one history. One learner serves all of its systems."""

    def __init__(self, field: Field, troubleshooting: Troubleshooting) -> None:
        self.field, self.troubleshooting = field, troubleshooting
        self.components: list[int] = []  # The faults located so far.
        self.times: list[float] = []
        self.learner = new_learner(self.troubleshooting.learner, self.troubleshooting.truth)
        self.field.on_alarm = self._on_alarm
        self.jobs: dict[int, _Job] = {}  # By system.
        self.tests, self.located = np.zeros(CURVE_BINS), np.zeros(CURVE_BINS)
        self.fitted_on = -1
        self.beliefs = np.empty(0)

    def _on_alarm(self, position: int) -> None:
        """Open a job for the system, or add the fault to the one that it has."""
        env, failed = self.field.env, self.field.positions[position]
        system, component = divmod(position, self.field.model.components)
        if (job := self.jobs.get(system)) is None:
            job = _Job(position - component, failed["stream"], int(failed["unit"]))
            self.jobs[system] = job
            env.process(self._troubleshoot(system, job))
        elif job.waiting:
            job.waiting.interrupt()
            job.waiting = None
        job.faults[position], job.sought = int(failed["unit"]), {}

    def _has_alarm(self, job: _Job) -> bool:
        """Whether a noticed fault is left, once those that maintenance took out are dropped."""
        has_alarm = False
        for at, unit in list(job.faults.items()):
            position = self.field.positions[at]
            state = position["state"]
            if (
                WORKING < state <= UNDIAGNOSED
                and position["unit"] == unit
                and not position["pulled"]
            ):
                has_alarm = has_alarm or state == UNDIAGNOSED
            else:
                del job.faults[at]
        return has_alarm

    def _troubleshoot(self, system: int, job: _Job) -> Steps:
        """Test, replace a suspect, and go on until the alarm ends."""
        technicians = self.field.technicians[self.field.model.fresh.systems["site"][system]]
        while self._has_alarm(job):
            with technicians.request() as turn:
                yield turn
                suspect = yield from self._next_suspect(job)
            if suspect is None:
                break
            position = job.first_position + suspect
            if position in job.faults:
                del job.faults[position], job.sought[position]
                self._count(job, suspect)
                self.field.remove(position)
            elif self.field.positions["state"][position] < UNDIAGNOSED:
                # Only once its successor works does it show that this was not the fault.
                yield from self._wait(job, self.field.remove(position))
        del self.jobs[system]

    def _next_suspect(self, job: _Job) -> Generator[simpy.Event, Any, int | None]:
        """Run tests until one component is to be replaced. Return None if the alarm ends."""
        durations = self.troubleshooting.durations
        while self._has_alarm(job):
            if job.faults != job.sought:  # Results from before the change no longer hold.
                self._start_search(job)
            action, subject = next(job.steps)
            if action == "replace":
                return subject
            hours = draw_for_test(durations, subject, job.stream, job.unit, job.draws)
            job.draws += 1
            if (yield from self._wait(job, self.field.env.timeout(hours))):
                job.tests += action == "test"
        return None

    def _wait(self, job: _Job, event: simpy.Event) -> Generator[simpy.Event, Any, bool]:
        """Wait for an event, and return whether it came before a new alarm."""
        job.waiting = self.field.env.active_process
        try:
            yield event
        except simpy.Interrupt:
            return False
        job.waiting = None
        return True

    def _start_search(self, job: _Job) -> None:
        """Start from what the learner makes of the faults located so far."""
        if self.fitted_on != len(self.components):
            self.fitted_on = len(self.components)
            evidence = Evidence.of(self.troubleshooting.inventory, self.components, self.times)
            self.beliefs = probabilities(self.learner, evidence)
        first, modes = job.first_position, self.troubleshooting.modes
        system = self.field.positions[first : first + len(modes)]
        for at in np.flatnonzero(system["state"] == UNNOTICED).tolist():
            job.faults[first + at] = int(system["unit"][at])  # Tests answer to a hidden fault too.
        found = {at - first: self.field.mode_of(at) for at in job.faults}
        faults = {at: None if mode is None else modes[at][mode].name for at, mode in found.items()}
        luck = Random(f"{job.stream} {job.unit} {job.draws}")
        job.sought = dict(job.faults)
        job.steps = self.troubleshooting.searcher.steps(self.beliefs, faults, luck)

    def _count(self, job: _Job, component: int) -> None:
        """Enter a located fault, with the tests that were run since the last one."""
        now, model = self.field.env.now, self.field.model
        self.components.append(component)
        self.times.append(now)
        if (counted := now - model.fresh.clock["warm_up"][0]) >= 0:
            at = min(int(counted / model.horizon * CURVE_BINS), CURVE_BINS - 1)
            self.tests[at] += job.tests
            self.located[at] += 1
        job.tests = 0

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
    cap = GUIDED_FAULT_CAP if troubleshooting and troubleshooting.searcher.is_guided else FAULT_CAP
    return Sampler(play, 1, min(max(2, int(cap / faults)), most), most)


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
