"""Streaming a run's fault log and state table to files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from diagsim.evaluation.logs import check_sampling, fault_log, state_table
from diagsim.plant.batch import Recorder
from diagsim.plant.model import Model
from diagsim.scenario.model import Scenario
from diagsim.tables.writer import streaming


@dataclass(frozen=True)
class LogFiles:
    """Where to write the faults and the states, and the hours between samples of the state."""

    faults: Path | None
    states: Path | None
    every: float

    @contextmanager
    def recording(self, scenario: Scenario, model: Model, runs: int) -> Iterator[Recorder]:
        """Yield what receives the rows. The files appear once the block has succeeded."""
        recorder = Recorder()
        with ExitStack() as files:
            if self.faults:
                add_faults = files.enter_context(streaming(self.faults))
                recorder = Recorder(lambda rows: add_faults(fault_log(scenario, model, rows)))
            if self.states:
                check_sampling(scenario, model, self.every, runs)
                add_states = files.enter_context(streaming(self.states))
                recorder = replace(
                    recorder,
                    every=self.every,
                    samples=lambda *rows: add_states(state_table(scenario, model, *rows)),
                )
            yield recorder
