"""The plant's raw records as the tables that users get: a fault log and a state table."""

from __future__ import annotations

import numpy as np
import pandas as pd

from diagsim.common.arrays import Records
from diagsim.common.errors import InputError
from diagsim.plant.batch import Batch, Recorder
from diagsim.plant.layout import SYSTEM_COLUMN, UNLIMITED
from diagsim.plant.model import Model
from diagsim.scenario.model import Scenario

STOCK_PREFIX = "stock_"
DOWN = "down"
MOST_CELLS = 20_000_000_000
MOST_CELLS_IN_MEMORY = 2_000_000_000
_STATES = pd.CategoricalDtype([DOWN, "up"])


def fault_log(scenario: Scenario, model: Model, faults: Records) -> pd.DataFrame:
    """Times are hours since the warm-up ended."""
    system, component = np.divmod(faults["position"], model.components)
    log = {
        "run": faults["run"].copy(),
        "time": faults["time"].copy(),
        "component": pd.Categorical.from_codes(component, pd.Index(scenario.ids)),
    }
    if model.is_fleet:
        names = pd.Index([site.name for site in model.sites])
        log |= {
            "site": pd.Categorical.from_codes(model.fresh.systems["site"][system], names),
            "system": system,
        }
    return pd.DataFrame(log)


def sampled_cells(model: Model, every: float) -> float:
    """How many cells one history adds to the state table."""
    return model.horizon / every * model.systems * (1 + model.components + len(model.parts))


def check_sampling(
    scenario: Scenario, model: Model, every: float, runs: int, most: int = MOST_CELLS
) -> None:
    if not 0 < every <= model.horizon:
        raise InputError("--every must be longer than 0, and no longer than the horizon.")
    cells = runs * sampled_cells(model, every)
    if cells > most:
        raise InputError(
            f"the state table would have {cells:.1e} cells, and the limit is {most:.0e}. "
            "Raise --every, or lower --runs."
        )
    if taken := {SYSTEM_COLUMN, *(STOCK_PREFIX + name for name in scenario.parts)} & set(
        scenario.ids
    ):
        raise scenario.error(
            "components", f"the state table needs the name {min(taken)!r}. Rename it."
        )


def state_table(
    scenario: Scenario, model: Model, states: Records, shelves: Records
) -> pd.DataFrame:
    """A row for each sample of each system, with its own site's shelves.

    Unlimited ones are left out.
    """
    table: dict[str, object] = {
        name: pd.Categorical.from_codes(states[:, at].copy(), dtype=_STATES, validate=False)
        for at, name in enumerate([SYSTEM_COLUMN, *scenario.ids])
    }
    first_pools = model.fresh.systems["site"].astype(np.intp) * len(model.parts)
    for at, part in enumerate(model.parts):
        if model.fresh.pools["shelf"][at] < UNLIMITED:
            table[STOCK_PREFIX + part.name] = shelves[:, first_pools + at].astype(np.int32).ravel()
    return pd.DataFrame(table, copy=False)


def simulated_states(
    scenario: Scenario, model: Model, seed: int, runs: range, every: float
) -> pd.DataFrame:
    check_sampling(scenario, model, every, len(runs), MOST_CELLS_IN_MEMORY)
    pieces: list[pd.DataFrame] = []

    def keep(states: Records, shelves: Records) -> None:
        pieces.append(state_table(scenario, model, states, shelves))

    Batch(model, seed, runs, Recorder(samples=keep, every=every)).finish()
    return pd.concat(pieces, ignore_index=True)
