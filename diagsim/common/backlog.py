"""A list of jobs that one thread works through in order, while others take jobs ahead of it."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from time import perf_counter
from typing import Generic, TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")

_SECONDS_A_CLAIM = 0.3  # A helper takes this much work at a time, to make up for the round trip.
_SECONDS_TO_WARM_UP = 1.0  # What the first job may spend on imports and compiled code.


@dataclass
class _Claim(Generic[Answer]):
    """Consecutive jobs that someone has taken. The answers are None if a helper failed at them."""

    jobs: range
    since: float = field(default_factory=perf_counter)
    answers: Future[list[Answer] | None] = field(default_factory=Future)


class Backlog(Generic[Job, Answer]):
    """Who does a job depends on the clock, but its answer and the order of the answers do not."""

    def __init__(self, work: Callable[[Job], Answer], jobs: list[Job]) -> None:
        self.work, self.jobs = work, jobs
        self.closed = threading.Event()
        self._claims: dict[int, _Claim[Answer]] = {}  # By their first job.
        self._claimed = 0
        self._lock = threading.Lock()
        self._start = perf_counter()
        self._done_here, self._first_seconds, self._later_seconds = 0, 0.0, 0.0

    @property
    def unclaimed(self) -> int:
        """How many jobs are still to be taken."""
        return 0 if self.closed.is_set() else len(self.jobs) - self._claimed

    @property
    def pace(self) -> float:
        """The seconds that a job takes the caller, as far as is known yet."""
        if self._done_here > 1:
            return self._later_seconds / (self._done_here - 1)
        return max((self._first_seconds or perf_counter() - self._start) - _SECONDS_TO_WARM_UP, 0)

    def close(self) -> None:
        """Let no more jobs be taken."""
        self.closed.set()

    def answers(self) -> Generator[Answer]:
        """Yield the answers in order, and do jobs in this thread while the next is not ready."""
        at = 0
        while at < len(self.jobs):
            due = self._claims.get(at)
            if due is None or (not due.answers.done() and self._patience(due) > 0):
                if own := self._claim(1):
                    self._answer_here(own)
                elif due:
                    wait([due.answers], self._patience(due))
                continue
            answers = due.answers.result() if due.answers.done() else None
            yield from map(self._do, due.jobs) if answers is None else answers
            at = self._claims.pop(at).jobs.stop

    def share_with(self, helper: Callable[[list[Job]], list[Answer] | None], workers: int) -> None:
        """Give jobs to one of so many workers, until none is left or it fails by returning None."""
        size = 1
        while claim := self._claim(size):
            answers = helper([self.jobs[at] for at in claim.jobs])
            claim.answers.set_result(answers)
            if answers is None:
                return
            in_time = len(answers) * _SECONDS_A_CLAIM / (perf_counter() - claim.since)
            # Claims shrink towards the end, so that all the workers finish together.
            size = max(1, min(math.ceil(in_time), self.unclaimed // (2 * workers)))

    def _claim(self, size: int) -> _Claim[Answer] | None:
        with self._lock:
            jobs = range(self._claimed, self._claimed + min(size, self.unclaimed))
            if not jobs:
                return None
            claim = self._claims[jobs.start] = _Claim(jobs)
            self._claimed = jobs.stop
            return claim

    def _patience(self, claim: _Claim[Answer]) -> float:
        """The seconds until a helper is so late that the caller had better do its jobs."""
        pace = self.pace if self._done_here > 1 else self._first_seconds
        return claim.since + _SECONDS_A_CLAIM + 3 * pace * len(claim.jobs) - perf_counter()

    def _answer_here(self, claim: _Claim[Answer]) -> None:
        try:
            claim.answers.set_result([self._do(at) for at in claim.jobs])
        except Exception as error:  # It waits its turn: an earlier job may fail, or be the last.
            claim.answers.set_exception(error)

    def _do(self, at: int) -> Answer:
        start = perf_counter()
        answer = self.work(self.jobs[at])
        if self._done_here:
            self._later_seconds += perf_counter() - start
        else:
            self._first_seconds = perf_counter() - start
        self._done_here += 1
        return answer
