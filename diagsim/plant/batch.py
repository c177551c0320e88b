"""A run of consecutive histories, with the memory that it plays in."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Records
from diagsim.plant import layout
from diagsim.plant.histories import play
from diagsim.plant.layout import BUFFER_FULL, CARRY_ON, FAULT_ROWS, FINISHED, Outputs, Plant
from diagsim.plant.model import Model, copied

# The entry point returns at least this often, so that Python can see Ctrl-C.
EVENTS_PER_CALL = 4_000_000
EVENTS_PER_BATCH = 1_000_000
BYTES_PER_BATCH = 4_000_000
_SHELF_BYTES, _SITE_BYTES = 184, 56  # Roughly. They are fixed, since batches shape seeded results.


def batch_size(model: Model) -> int:
    """How many histories a batch has. It depends on the model alone, and not on the workers."""
    row_bytes = _SHELF_BYTES * len(model.fresh.shelves) + _SITE_BYTES * len(model.sites)
    row_bytes += 8 * (layout.CURVE_BINS + len(model.modes))
    return max(1, int(min(EVENTS_PER_BATCH / model.events, BYTES_PER_BATCH / row_bytes)))


def seed_key(seed: int) -> int:
    """The 64 bits from which all of a seed's draws follow."""
    return int.from_bytes(hashlib.sha256(b"%d" % seed).digest()[:8], "little")


def batches(runs: range, size: int) -> Iterator[range]:
    """Cut a range of histories into batches of this size."""
    return (runs[start : start + size] for start in range(0, len(runs), size))


@dataclass(frozen=True)
class Recorder:
    """Receives faults and sampled states as they pile up. The arrays are reused afterwards."""

    faults: Callable[[Records], None] | None = None
    samples: Callable[[Records, Records], None] | None = None  # Takes `states` and `stocks`.
    every: float = 0.0


class Batch:
    """Some consecutive histories of one model, which `play` advances step by step."""

    def __init__(
        self, model: Model, seed: int, runs: range, recorder: Recorder | None = None
    ) -> None:
        self.model, self.recorder = model, (recorder := recorder or Recorder())
        sample_bytes = len(model.fresh.positions) + 8 * len(model.fresh.shelves)
        sample_rows = BYTES_PER_BATCH // sample_bytes + 1 if recorder.samples else 0
        # One shock may fail every component.
        fault_rows = FAULT_ROWS + model.components if recorder.faults else 0
        fresh, self.outset = model.fresh, model.outset
        self.plant = Plant(*map(copied, fresh))._replace(
            deliveries=np.zeros(model.units + 2, layout.DELIVERY),
            tickets=np.zeros(2 * model.units + 4 * len(fresh.positions), layout.TICKET),
            faults=np.empty(fault_rows, layout.FAULT),
        )
        components = model.components
        self.outputs = Outputs(
            sites=np.empty((len(runs), len(fresh.sites)), layout.SITE),
            shelves=np.empty((len(runs), len(fresh.shelves)), layout.SHELF),
            curve=np.empty((len(runs), layout.CURVE_BINS)),
            first_outages=np.empty((len(runs), model.systems)),
            mode_failures=np.zeros((len(runs), len(model.modes)), np.int64),
            accounts=self.plant.accounts,
            states=np.zeros((sample_rows * model.systems, 1 + components), np.int8),
            stocks=np.zeros((sample_rows, len(fresh.shelves)), np.int64),
            snapshots=np.zeros(
                (len(runs) * bool(len(self.outset.forcings)), components), layout.SNAPSHOT
            ),
        )
        self._play = play
        self.clock = clock = self.plant.clock[0]
        clock["seed_key"] = seed_key(seed)
        clock["run"] = clock["first_run"] = runs.start
        clock["end_run"], clock["sample_every"] = runs.stop, recorder.every

    def play(
        self,
        until: float = np.inf,
        command: int = CARRY_ON,
        subject: int = 0,
        units: int = 0,
        budget: int = EVENTS_PER_CALL,
    ) -> int:
        """Call the entry point, and empty its buffers if they are full or the batch is over."""
        plant, outset, outputs = self.plant, self.outset, self.outputs
        status = self._play(
            plant, outset, outputs, float(until), budget, command, int(subject), int(units)
        )
        if self._play is play and len(versions := getattr(play, "overloads", {})) == 1:
            # Checking the types of forty arrays is half of a call, and the field makes many.
            self._play = next(iter(versions.values())).entry_point
        if status in (BUFFER_FULL, FINISHED) or self.clock["fault_rows"] >= FAULT_ROWS:
            self.drain()
        return status

    def drain(self) -> None:
        """Hand the buffered faults and samples to the recorder."""
        faults, samples = self.clock["fault_rows"], self.clock["sample_rows"]
        if self.recorder.faults:
            self.recorder.faults(self.plant.faults[:faults])
        if self.recorder.samples:
            states = self.outputs.states[: samples * self.model.systems]
            self.recorder.samples(states, self.outputs.stocks[:samples])
        self.clock["fault_rows"] = self.clock["sample_rows"] = 0

    def make_room(self, units: int) -> None:
        """Enlarge the queues and the heap of deliveries, for spares that a process adds."""
        deliveries, tickets = self.plant.deliveries, self.plant.tickets
        self.plant = self.plant._replace(
            deliveries=np.concatenate(
                [deliveries, np.zeros(units, layout.DELIVERY)], dtype=layout.DELIVERY
            ),
            tickets=np.concatenate(
                [tickets, np.zeros(2 * units, layout.TICKET)], dtype=layout.TICKET
            ),
        )

    def finish(self) -> Outputs:
        """Play every history to its end."""
        while self.play() != FINISHED:
            pass
        return self.outputs
