import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

import diagsim
from diagsim.common import backlog, processes
from diagsim.common.backlog import Backlog
from diagsim.common.workers import start_workers
from tests.helpers import SCENARIOS

# It has no `__main__` guard. The caller's jobs are slow, so that a helper gets some.
SCRIPT = """
import os, sys, time
from diagsim.common import processes
from diagsim.common.workers import start_workers
processes.CAN_FORK &= sys.argv[1] == "fork"
print("started", flush=True)
caller = os.getpid()
def work(job):
    if os.getpid() != caller:
        print("helping", flush=True)
        time.sleep(600)
    time.sleep(0.05)
with start_workers(2) as workers:
    try:
        list(workers.for_python().map(work, range(10_000)))
    except KeyboardInterrupt:
        pass
"""


@pytest.fixture
def eager(monkeypatch):
    """Helpers start at once, and the caller leaves every job to them for as long as they last."""
    monkeypatch.setattr(processes, "SECONDS_WORTH_A_HELPER", 0)
    monkeypatch.setattr(backlog, "_SECONDS_A_CLAIM", 120)
    answers, share_with, helped = Backlog.answers, Backlog.share_with, []

    def helping(self, helper, workers):
        share_with(self, helper, workers)
        helped.append(self)

    def afterwards(self):
        for _ in range(12_000):
            if self in helped:
                break
            time.sleep(0.01)
        return answers(self)

    monkeypatch.setattr(Backlog, "share_with", helping)
    monkeypatch.setattr(Backlog, "answers", afterwards)
    return helped


def answers_of(work, jobs, count=2):
    with start_workers(count) as workers:
        return list(workers.for_python().map(work, jobs))


def test_one_helper_serves_lambdas_and_local_classes_in_order_and_then_ends(eager):
    class Square:
        def __call__(self, job):
            return job * job, os.getpid()

    with start_workers(2) as workers:
        squares = list(workers.for_python().map(Square(), range(50)))
        helpers = set(workers.for_python().map(lambda job: os.getpid(), range(5)))
    (helper,) = helpers
    assert helper != os.getpid()
    assert squares == [(job * job, helper) for job in range(50)]
    if sys.platform != "win32":
        with pytest.raises(ProcessLookupError):
            os.kill(helper, 0)


def test_the_first_error_is_the_one_raised_after_the_answers_before_it(eager):
    def work(job):
        if job >= 7:
            raise diagsim.InputError(f"job {job} is wrong.")
        return job

    seen = []
    with start_workers(2) as workers, pytest.raises(diagsim.InputError, match=r"^job 7 is wrong"):
        seen.extend(workers.for_python().map(work, range(20)))
    assert seen == list(range(7))


def test_the_caller_does_the_jobs_of_a_helper_that_dies(eager):
    caller = os.getpid()
    assert answers_of(lambda job: job if os.getpid() == caller else os._exit(1), range(9)) == [
        *range(9)
    ]


@pytest.mark.skipif(not processes.CAN_FORK, reason="Only Linux forks.")
@pytest.mark.parametrize("is_held", [False, True])
def test_a_forked_helper_shares_the_work_unless_it_inherits_a_held_lock(is_held, monkeypatch):
    monkeypatch.setattr(processes, "SECONDS_WORTH_A_HELPER", 600)
    monkeypatch.setattr(processes, "SECONDS_WORTH_A_FORK", 0)
    monkeypatch.setattr(time, "lock", threading.Lock(), raising=False)  # It is not pickled there.
    caller = os.getpid()

    def work(job):
        if os.getpid() == caller:
            time.sleep(0.01 if is_held else 0.2)
            return job, True
        with time.lock:
            return job, False

    if is_held:
        time.lock.acquire()
    jobs, by_caller = zip(*answers_of(work, range(40)), strict=True)
    assert jobs == tuple(range(40))
    assert all(by_caller) == is_held


def test_work_that_cannot_be_pickled_stays_in_the_caller():
    lock = threading.Lock()
    assert answers_of(lambda job: (job, lock.locked()), range(2)) == [(0, False), (1, False)]


def test_short_work_starts_no_process(monkeypatch):
    started = []
    monkeypatch.setattr(processes, "SECONDS_WORTH_A_HELPER", 600)
    monkeypatch.setattr(processes, "SECONDS_WORTH_A_FORK", 600)
    monkeypatch.setattr(processes.LocalProcesses, "_add_helper", started.append)
    assert answers_of(time.sleep, [0.02] * 8) == [None] * 8
    assert not started


def test_the_caller_takes_over_from_a_late_helper_and_keeps_its_own_errors_in_turn():
    jobs = Backlog(lambda job: 6 // (3 - job), [0, 1, 2, 3])
    taken, release = threading.Event(), threading.Event()

    def stuck(_):
        taken.set()
        release.wait()

    threading.Thread(target=jobs.share_with, args=[stuck, 2], daemon=True).start()
    taken.wait()
    seen = []
    with pytest.raises(ZeroDivisionError):
        seen.extend(jobs.answers())
    release.set()
    assert seen == [2, 3, 6]


class Learner:
    pass


@pytest.mark.parametrize("code", [Learner, Learner(), lambda: 0, "tests.helpers:bundled"])
def test_a_users_code_leaves_the_caller_only_if_workers_are_asked_for(code, monkeypatch):
    monkeypatch.setattr("diagsim.common.workers._cores", lambda: 2)
    shared = []
    monkeypatch.setattr(Backlog, "answers", lambda self: shared.append(self) or [])
    answers_of(partial(isinstance, code), [int, int], count=None)
    assert not shared
    answers_of(partial(isinstance, code), [int, int], count=2)
    assert shared


def test_experiments_use_helpers_by_default_with_identical_results(eager, monkeypatch, tmp_path):
    monkeypatch.setattr("diagsim.common.workers._cores", lambda: 2)
    small = (
        "[{kind: learning_curve, repeats: 3, training_faults: [5]},"
        " {kind: closed_loop, runs: 2, learners: [known, blend]}]"
    )
    system = diagsim.load(SCENARIOS / "communication_system.yaml", changes={"experiments": small})
    tables = []
    for workers in 1, None:
        diagsim.run(system, out=tmp_path / str(workers), workers=workers)
        paths = sorted((tmp_path / str(workers)).rglob("*.csv"))
        tables.append([path.read_text() for path in paths])
    assert tables[0] == tables[1] != []
    assert [jobs._done_here for jobs in eager] == [0, 0, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="It has neither these signals nor groups.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGKILL"])
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_no_helper_outlives_a_script(name, start, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    script = subprocess.Popen(
        [sys.executable, tmp_path / "script.py", start], start_new_session=True, **pipes
    )
    assert [script.stdout.readline(), script.stdout.readline()] == ["started\n", "helping\n"]
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if name == "SIGINT" else os.kill)(script.pid, getattr(signal, name))
    # The pipes close only when every process that shares them has ended.
    assert script.communicate(timeout=60) == ("", "")
