"""What a study is given, and what it returns."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from diagsim.experiments.ledger import Ledger

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.common.workers import Workers
    from diagsim.learning.registry import LearnerChoice


@dataclass(frozen=True)
class Context:
    """What a run gives to every study of one scenario, beside the study's own settings."""

    seed: int
    workers: Workers
    learners: tuple[LearnerChoice, ...] = ()  # The user's own, to add to those that are compared.
    ledger: Ledger = field(default_factory=Ledger)


@dataclass(frozen=True)
class Outcome:
    """What a study found, as data. A study extends it with any facts that are in no table."""

    tables: dict[str, pd.DataFrame]  # By the suffix of the file's name. The main one's is "".


def holding(shelf: str, units: object) -> str:
    """A shelf and its units as a label, such as "pump 2". A longer name is set off from them."""
    units = "unlimited" if units is None else units
    return f"{shelf} {units}" if shelf.isidentifier() else f"{shelf} = {units}"


def cost_cell(cost: float) -> float:
    """An unlimited stock has no finite cost. Its cell is left empty, and so is not plotted."""
    return cost if cost < math.inf else math.nan
