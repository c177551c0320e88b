"""`diagsim.load`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from diagsim.common.errors import InputError
from diagsim.common.files import PathLike
from diagsim.experiments import STUDIES
from diagsim.scenario.model import Scenario
from diagsim.scenario.reader import read_scenario
from diagsim.scenario.units import hours

ScenarioSource: TypeAlias = Scenario | PathLike


def load(path: PathLike, *, changes: Mapping[str, object] | None = None) -> Scenario:
    """Read and check a scenario file.

    `changes` sets values by dotted key, as `--set` does: `{"parts.line.stock": 8}`.
    One `InputError` lists everything that is wrong with the file.
    """
    return read_scenario(Path(path), changes or {}, STUDIES)


def as_scenario(source: ScenarioSource) -> Scenario:
    return source if isinstance(source, Scenario) else load(source)


def duration(option: str, given: float | str) -> float:
    try:
        return hours(given)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None
