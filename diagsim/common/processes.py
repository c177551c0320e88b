"""Other Python processes on this machine, which help the caller with jobs that hold the GIL.

The caller works through the jobs itself, and helpers take some of those ahead of it. It never
depends on one: it does any job that a helper fails at or is slow with. So nothing waits for a
process to start, and an error is raised by the caller, just as it would be without helpers.

That also makes it safe to fork a helper from a process with threads: one that inherits a held lock
just never answers. On Linux the caller forks between its jobs, when all that they need is loaded.
Elsewhere, and during a long first job, a helper is a new interpreter.
"""

from __future__ import annotations

import io
import logging
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import SimpleQueue
from types import FunctionType
from typing import TYPE_CHECKING, Any

import cloudpickle

from diagsim.common import progress
from diagsim.common.backlog import Answer, Backlog, Job

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

SECONDS_WORTH_A_HELPER = 1.5  # About what a new process spends on imports and compiled code.
SECONDS_WORTH_A_FORK = 0.15
CAN_FORK = sys.platform == "linux"  # On macOS, the system's own libraries do not survive it.
_SECONDS_BETWEEN_LOOKS = 0.05
_NOT_USERS_CODE = {"diagsim", "numpy", "pandas", "pyarrow", "cloudpickle", *sys.stdlib_module_names}

_log = logging.getLogger("diagsim")


class LocalProcesses:
    """Up to `most` helper processes, started once the work proves long and kept until `close`.

    Work that holds a user's own code stays in the caller, where its side effects can be seen,
    unless `takes_users_code` is set.
    """

    def __init__(self, most: int, *, takes_users_code: bool) -> None:
        self._most, self._takes_users_code = most, takes_users_code
        self._helpers: list[tuple[BaseProcess, threading.Thread]] = []
        self._pipes: list[Connection] = []  # The caller's end of each helper's.
        self._change = threading.Condition()
        self._task: tuple[bytes, Backlog[Any, Any]] | None = None
        self._is_closed = False
        self._earlier_seconds = 0.0

    def map(self, work: Callable[[Job], Answer], jobs: Iterable[Job]) -> Generator[Answer]:
        """Yield each job's answer in order. A job may run twice, and in any of the processes."""
        backlog = Backlog(work, list(jobs))
        pickled = self._pickled(work) if backlog.unclaimed > 1 else None
        if pickled is None:
            yield from map(work, backlog.jobs)
            return
        with self._change:
            self._task = pickled, backlog
            self._change.notify_all()
        threading.Thread(target=self._start_helpers, args=[backlog], daemon=True).start()
        try:
            for answer in backlog.answers():
                while CAN_FORK and self._is_repaid(backlog, SECONDS_WORTH_A_FORK):
                    self._add_helper(_forked)
                yield answer
        finally:
            self._earlier_seconds += backlog.pace * len(backlog.jobs)
            backlog.close()

    def close(self) -> None:
        """End the helpers at once, whatever they are doing."""
        with self._change:
            self._is_closed = True
            self._change.notify_all()
        for process, _ in self._helpers:
            process.terminate()
        for process, thread in self._helpers:
            thread.join()
            process.join()

    def _pickled(self, work: Callable[[Job], Answer]) -> bytes | None:
        """Return the work as bytes, or None if it has to stay in the caller."""
        file = io.BytesIO()
        try:
            (cloudpickle.Pickler if self._takes_users_code else _OwnCodePickler)(file).dump(work)
        except Exception as error:  # A user's object can raise anything as it is pickled.
            _log.debug("The work stays in this process: %s", error)
            return None
        return file.getvalue()

    def _is_repaid(self, backlog: Backlog[Any, Any], seconds_to_start: float) -> bool:
        """Whether there is room for one more helper, and enough work in sight for it."""
        count = len(self._helpers)
        seconds = self._earlier_seconds + backlog.pace * len(backlog.jobs)
        has_room = count < min(self._most, backlog.unclaimed) and not self._is_closed
        return has_room and seconds >= seconds_to_start * (count + 1)

    def _start_helpers(self, backlog: Backlog[Any, Any]) -> None:
        """Watch the work from another thread, and add new interpreters as they are repaid."""
        while len(self._helpers) < self._most and not backlog.closed.wait(_SECONDS_BETWEEN_LOOKS):
            if self._is_repaid(backlog, SECONDS_WORTH_A_HELPER):
                self._add_helper(_spawned)

    def _add_helper(self, start: Callable[[Connection, list[Connection]], BaseProcess]) -> None:
        from multiprocessing import Pipe

        with self._change:
            if self._is_closed or len(self._helpers) >= self._most:
                return
            try:
                ours, theirs = Pipe()
                self._pipes.append(ours)
                with theirs:
                    process = start(theirs, self._pipes)
            except Exception as error:  # Out of memory, say, or in a daemon, which may start none.
                _log.debug("No more processes can start: %s", error)
                self._most = 0
                return
            thread = threading.Thread(target=self._keep_busy, args=[ours], daemon=True)
            thread.start()
            self._helpers.append((process, thread))

    def _keep_busy(self, helper: Connection) -> None:
        """Pass jobs to one helper and take its answers, until it ends."""
        served = None
        with helper, suppress(EOFError, OSError):
            while task := self._task_after(served):
                served, (pickled, backlog) = task, task
                # The helper imports what the work needs before it is given any job.
                helper.send_bytes(pickled)
                helper.recv_bytes()
                backlog.share_with(lambda jobs: _ask(helper, jobs), self._most + 1)

    def _task_after(self, served: object) -> tuple[bytes, Backlog[Any, Any]] | None:
        with self._change:
            self._change.wait_for(lambda: self._is_closed or self._task is not served)
            return None if self._is_closed else self._task


class _OwnCodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Refuses a user's classes and functions, even those that are only named as `module:Class`."""

    def persistent_id(self, value: object) -> None:
        if isinstance(value, type | FunctionType):
            module = value.__module__ or ""
        elif isinstance(value, str) and ":" in value:
            module, _, name = value.replace(".py:", ":").partition(":")
            if not hasattr(sys.modules.get(module), name):
                return
        else:
            return
        if module.partition(".")[0] not in _NOT_USERS_CODE:
            raise pickle.PicklingError(f"{value!r} is the user's own code")


def _spawned(theirs: Connection, _: list[Connection]) -> BaseProcess:
    # Unlike multiprocessing's, these processes do not run the user's script again. loky's pool
    # is not used, since its semaphores would be left behind by a signal.
    from loky.backend import get_context

    # Without the setting, a file in the current folder could stand in for a module of Python's.
    process: BaseProcess = get_context("loky").Process(
        target=_serve, args=[theirs], daemon=True, env={"PYTHONSAFEPATH": "1"}
    )
    _block_ctrl_c()
    process.start()
    return process


def _forked(theirs: Connection, callers_ends: list[Connection]) -> BaseProcess:
    """Fork with every signal blocked, so that the helper never runs the caller's handlers."""
    from multiprocessing import get_context

    def serve() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        for end in callers_ends:  # Or no helper would notice that the caller has gone.
            end.close()
        logging.disable()
        progress.display.set(None)
        _serve(theirs)

    process = get_context("fork").Process(target=serve, daemon=True)
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
    return process


def _block_ctrl_c() -> None:
    """Keep Ctrl-C from this thread and the processes that it starts, which would print a trace."""
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        from loky.backend import resource_tracker as lokys_tracker

        # Each unblocks the signal as it starts, so they go first.
        resource_tracker.ensure_running()
        lokys_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _ask(helper: Connection, jobs: list[Any]) -> list[Any] | None:
    """Return a helper's answers to some jobs, or None if anything goes wrong."""
    try:
        helper.send_bytes(cloudpickle.dumps(jobs))
        answers: list[Any] | None = pickle.loads(helper.recv_bytes())
    except Exception:
        return None
    return answers


def _serve(caller: Connection) -> None:
    """Run in a helper. Each message is the work to do from now on, or a list of jobs for it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    messages: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                messages.put(caller.recv_bytes())
        os._exit(0)  # However the caller ended, and even in the middle of a job.

    threading.Thread(target=listen, daemon=True).start()
    work: Any = None
    while True:
        try:
            message = pickle.loads(messages.get())
            if callable(message):
                work = message
            reply = cloudpickle.dumps(None if callable(message) else list(map(work, message)))
        except BaseException:  # The caller meets the same error when it does the job itself.
            work, reply = None, pickle.dumps(None)
        with suppress(OSError):
            caller.send_bytes(reply)
