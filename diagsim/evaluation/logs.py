"""The plant's raw records as the tables that users get: a fault log and a state table."""

from __future__ import annotations

import numpy as np
import pandas as pd

from diagsim.common.arrays import Records
from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.evaluation.monte_carlo import LOGGED_RUNS, check_runs, most_runs
from diagsim.evaluation.state_columns import DOWN, STOCK_PREFIX, SYSTEM_COLUMN, UP
from diagsim.plant.batch import Batch, Recorder
from diagsim.plant.build import build_model
from diagsim.plant.layout import UNLIMITED
from diagsim.plant.model import Model
from diagsim.scenario.model import Scenario

MOST_CELLS = 20_000_000_000
MOST_CELLS_IN_MEMORY = 2_000_000_000
_DEFAULT_CELLS = 500_000_000  # In memory, unless the user asks for more histories.
_STATES = pd.CategoricalDtype([DOWN, UP])


def fault_log(scenario: Scenario, model: Model, faults: Records) -> pd.DataFrame:
    """A row for each fault, with its time in hours since the warm-up ended."""
    system, component = np.divmod(faults["position"], model.components)
    log = {
        "run": faults["run"].copy(),
        "time": faults["time"].copy(),
        "component": pd.Categorical.from_codes(component, pd.Index(scenario.ids)),
    }
    if model.modes:
        log["mode"] = _modes(model, faults["account"])
    if model.is_fleet:
        names = pd.Index([site.name for site in model.sites])
        log["site"] = pd.Categorical.from_codes(model.fresh.systems["site"][system], names)
    if model.is_fleet or model.systems > 1:
        log["system"] = system
    return pd.DataFrame(log)


def _modes(model: Model, accounts: Records) -> object:
    """The failure mode of each of these accounts, which is empty for a component's own."""
    return pd.Categorical([mode for _, mode in model.accounts])[accounts]


def _sampled_cells(model: Model, every: float) -> float:
    """How many cells one history adds to the state table."""
    return model.horizon / every * model.systems * (1 + model.components + len(model.parts))


def check_sampling(
    scenario: Scenario, model: Model, every: float, runs: int, most: int = MOST_CELLS
) -> None:
    """Refuse a state table that would be too large, or whose columns would clash."""
    if not 0 < every <= model.horizon:
        raise InputError(
            f"{option('every')} must be longer than 0, and no longer than the horizon."
        )
    cells = runs * _sampled_cells(model, every)
    if cells > most:
        raise InputError(
            f"the state table would have {cells:.1e} cells, and the limit is {most:.0e}. "
            f"Raise {option('every')}, or lower {option('runs')}."
        )
    if taken := {SYSTEM_COLUMN, *(STOCK_PREFIX + name for name in scenario.parts)} & set(
        scenario.ids
    ):
        raise scenario.error(
            "components", f"the state table needs the name {min(taken)!r}. Rename it."
        )


def state_table(scenario: Scenario, model: Model, states: Records, stocks: Records) -> pd.DataFrame:
    """A row for each sample of each system, with its own site's shelves.

    Unlimited ones are left out.
    """
    table: dict[str, object] = {
        name: pd.Categorical.from_codes(states[:, at].copy(), dtype=_STATES, validate=False)
        for at, name in enumerate([SYSTEM_COLUMN, *scenario.ids])
    }
    first_shelves = model.fresh.systems["site"].astype(np.intp) * len(model.parts)
    for at, part in enumerate(model.parts):
        if model.fresh.shelves["units"][at] < UNLIMITED:
            table[STOCK_PREFIX + part.name] = stocks[:, first_shelves + at].astype(np.int32).ravel()
    return pd.DataFrame(table, copy=False)


class StateTables:
    """Simulates tables of a scenario's states in memory, sampled `every` so many hours."""

    def __init__(self, scenario: Scenario, every: float) -> None:
        self.scenario, self._model, self._every = scenario, build_model(scenario), every

    @property
    def usual_runs(self) -> int:
        """How many histories to pool by default: fewer than usual for a large plant or fleet."""
        fitting = _DEFAULT_CELLS / _sampled_cells(self._model, self._every) if self._every else 1
        return max(int(min(LOGGED_RUNS, fitting, most_runs(self._model))), 1)

    def simulate(self, seed: int, runs: int, first_run: int = 0) -> pd.DataFrame:
        """The rows of so many histories, one history after another."""
        scenario, model = self.scenario, self._model
        check_runs(runs, most_runs(model))
        check_sampling(scenario, model, self._every, runs, MOST_CELLS_IN_MEMORY)
        pieces: list[pd.DataFrame] = []

        def keep(states: Records, stocks: Records) -> None:
            pieces.append(state_table(scenario, model, states, stocks))

        recorder = Recorder(samples=keep, every=self._every)
        Batch(model, seed, range(first_run, first_run + runs), recorder).finish()
        return pd.concat(pieces, ignore_index=True)
