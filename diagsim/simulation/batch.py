"""A run of consecutive histories, with the memory that it plays in."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

import numpy as np

from diagsim.simulation import layout
from diagsim.simulation.histories import play
from diagsim.simulation.layout import CARRY_ON, FINISHED, Books, Plant
from diagsim.simulation.model import Model

# The entry point returns at least this often, so that Python can see Ctrl-C.
EVENTS_PER_CALL = 4_000_000
EVENTS_PER_BATCH = 1_000_000
BYTES_PER_BATCH = 4_000_000


def batch_size(model: Model) -> int:
    """It depends on the model alone, so that results do not depend on the workers."""
    row_bytes = model.fresh.pools.nbytes + model.fresh.sites.nbytes + 8 * layout.CURVE_BINS
    return max(1, int(min(EVENTS_PER_BATCH / model.events, BYTES_PER_BATCH / row_bytes)))


def batches(runs: range, size: int) -> Iterator[range]:
    return (runs[start : start + size] for start in range(0, len(runs), size))


class Batch:
    def __init__(
        self,
        model: Model,
        seed: int,
        runs: range,
        *,
        fault_rows: int = 0,
        sample_rows: int = 0,
        sample_every: float = 0.0,
    ) -> None:
        self.model, self.runs = model, runs
        fresh = model.fresh
        self.plant = Plant(*(array.copy() for array in fresh))._replace(
            deliveries=np.zeros(model.units + 2, layout.DELIVERY),
            tickets=np.zeros(2 * model.units + len(fresh.positions), layout.TICKET),
            faults=np.zeros(fault_rows, layout.FAULT),
        )
        components = len(fresh.positions) // model.systems
        self.books = Books(
            sites=np.zeros((len(runs), len(fresh.sites)), layout.SITE),
            pools=np.zeros((len(runs), len(fresh.pools)), layout.POOL),
            curve=np.zeros((len(runs), layout.CURVE_BINS)),
            blame=np.zeros((components, len(layout.CAUSES))),
            states=np.zeros((sample_rows * model.systems, 1 + components), np.int8),
            shelves=np.zeros((sample_rows, len(fresh.pools)), np.int64),
        )
        self.clock = clock = self.plant.clock[0]
        clock["seed_key"] = int.from_bytes(hashlib.sha256(b"%d" % seed).digest()[:8], "little")
        clock["run"] = clock["first_run"] = runs.start
        clock["end_run"], clock["sample_every"] = runs.stop, sample_every

    def play(
        self,
        until: float = np.inf,
        command: int = CARRY_ON,
        subject: int = 0,
        units: int = 0,
        budget: int = EVENTS_PER_CALL,
    ) -> int:
        fresh = self.model.fresh
        return play(self.plant, fresh, self.books, float(until), budget, command, int(subject), units)

    def finish(self) -> Books:
        while self.play() != FINISHED:
            pass
        return self.books
