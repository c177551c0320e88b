"""What a study is given, and what it returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.common.workers import Workers
    from diagsim.learning.registry import LearnerChoice


@dataclass(frozen=True)
class Context:
    """What a run gives to every study, beside the scenario and the study's own settings."""

    seed: int
    workers: Workers
    learners: tuple[
        LearnerChoice, ...
    ] = ()  # The user's own, to add to those that a study compares.


@dataclass(frozen=True)
class Outcome:
    """What a study found, in sentences and in tables."""

    findings: list[str]  # Plain sentences, computed from the tables.
    tables: dict[str, pd.DataFrame]  # By the suffix of the file's name. The main one's is "".


def cost_cell(cost: float) -> float:
    """An unlimited stock has no finite cost. Its cell is left empty, and so is not plotted."""
    return cost if cost < math.inf else math.nan
