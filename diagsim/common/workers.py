"""Running independent jobs on this machine's cores or on a Dask cluster, with results in order."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.common.processes import LocalProcesses

Job = TypeVar("Job")
Answer = TypeVar("Answer")

MOST_WORKERS = 1024
CONNECT_SECONDS = 8


@dataclass(frozen=True)
class Workers:
    """Where jobs run: in the caller, on threads, in local processes or on a cluster."""

    count: int = 1
    submit: Callable[..., Any] | None = None  # Gives a job to a thread or to the cluster.
    remote: bool = False
    processes: LocalProcesses | None = None  # They take the jobs where `submit` is None.

    def here(self) -> Workers:
        """The workers for jobs that share this process's memory."""
        return Workers() if self.remote else self

    def for_python(self) -> Workers:
        """The workers for jobs that hold the GIL, which threads would only slow down.

        Without a cluster, they are the caller and local processes. A job that holds a user's own
        learner or SimPy process leaves the caller only if the user gave a number of workers.
        """
        return self if self.remote else replace(self, submit=None)

    def map(self, work: Callable[[Job], Answer], jobs: Iterable[Job]) -> Generator[Answer]:
        """Yield each job's answer in order, holding only a few at a time.

        For a cluster, `work` and the jobs must be picklable.
        """
        if self.submit is None:
            yield from (self.processes.map if self.processes else map)(work, jobs)
            return
        pending: deque[Future[Answer]] = deque()
        try:
            for job in jobs:
                pending.append(self.submit(work, job))
                if len(pending) > 2 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def start_workers(count: int | None = None, cluster: str | None = None) -> Iterator[Workers]:
    """Provide `count` local workers (default: one a core), or those of a Dask scheduler."""
    if count is not None and not 1 <= count <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {count}.")
    if cluster is not None:
        with _connect(cluster) as workers:
            yield workers
    elif (cores := count or _cores()) == 1:
        yield Workers()
    else:
        processes = LocalProcesses(cores - 1, takes_users_code=count is not None)
        with ThreadPoolExecutor(cores) as threads, closing(processes):
            yield Workers(cores, threads.submit, processes=processes)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _connect(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            f'{option("cluster")} needs Dask. In diagsim\'s folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{option('cluster', address)}: no Dask scheduler answers there ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"{option('cluster', address)}: the scheduler has no workers. "
                f"Start some with `dask worker {address}`."
            ) from None
        threads = sum(client.nthreads().values())
        try:
            yield Workers(threads, partial(client.submit, pure=False), remote=True)
        except (CancelledError, KilledWorker) as error:
            raise InputError(
                f"{option('cluster', address)}: the cluster failed during the run ({error}). "
                "Restart it."
            ) from None
