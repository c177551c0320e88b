"""`diagsim.load`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from diagsim.common.errors import InputError
from diagsim.common.files import PathLike
from diagsim.experiments import STUDIES
from diagsim.scenario.model import Scenario
from diagsim.scenario.source import read_scenario, scenario_from_mapping
from diagsim.scenario.units import hours

ScenarioSource: TypeAlias = Scenario | PathLike | Mapping[str, Any]


def load(
    path: PathLike | Mapping[str, Any], *, changes: Mapping[str, object] | None = None
) -> Scenario:
    """Read and check a scenario, from a file or from a mapping.

    Parameters
    ----------
    path : str, path or mapping
        A YAML file, or a mapping with the keys of one. A mapping is copied, and the tables that it
        names are relative to the working folder.
    changes : mapping, optional
        Values to change before the check, by dotted key, as `Scenario.changed` takes them.

    Returns
    -------
    Scenario
        The scenario, with every default and range resolved.

    Raises
    ------
    InputError
        One error lists everything that is wrong, and its `problems` hold each place.

    Examples
    --------
    >>> import diagsim
    >>> pumps = {"parts": {"pump": {"mttf": "2 years"}}, "components": ["a", "b"]}
    >>> diagsim.load(pumps, changes={"parts.pump.cost": 800}).parts["pump"].cost
    800.0
    >>> file = diagsim.example("radio_link").files[0]
    >>> diagsim.load(file, changes={"horizon": "5 years"}).horizon
    43800.0
    """
    if isinstance(path, Mapping):
        return scenario_from_mapping(path, changes or {}, STUDIES)
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"a {type(path).__name__} is not a scenario. Give a file's path, or a mapping of keys."
        )
    return read_scenario(Path(path), changes or {}, STUDIES)


def as_scenario(source: ScenarioSource) -> Scenario:
    """The scenario that a function was given, loaded if it is a path or a mapping."""
    return source if isinstance(source, Scenario) else load(source)


def duration(option: str, given: float | str) -> float:
    """The hours that an option's value stands for."""
    try:
        return hours(given)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None
