"""The keys of a behaviour model, with their types."""

from __future__ import annotations

from typing import Any

from pydantic import Field, SkipValidation

from diagsim.scenario.distributions import Delay
from diagsim.scenario.settings import Amount, Keys, Name
from diagsim.scenario.units import Duration

Values = list[Name] | Name
Ports = SkipValidation[dict[str, Values | None] | list[Name] | Name | None]
Rules = dict[str, list[list[Name]] | Name]
Wired = SkipValidation[dict[str, Name] | list[Name] | Name | None]


def _about(description: str, default: Any = None) -> Any:
    return Field(default, description=description)


class BehaviourKeys(Keys):
    """What a kind of component does, working and in each fault mode."""

    like: Name | None = _about("A behaviour of the library, or one above, to start from.")
    inputs: Ports = _about("Its input ports, each with its values. Default values: 0 and 1.")
    outputs: Ports = _about("Its output ports, each with its values.")
    working: SkipValidation[Rules | None] = _about("An expression or a table for each output.")
    faults: SkipValidation[dict[str, Rules | None] | None] = _about(
        "For each fault mode, the outputs that differ from the working ones."
    )
    weights: dict[str, Amount] | None = _about("How common each fault mode is. Default: 1.")


class PointKeys(Keys):
    """A wire that can be measured."""

    cost: Amount | None = _about("What it takes, in any one unit. Default: its duration, or 1.")
    duration: Delay | None = _about("How long it takes.")
    instruction: str = _about("Text for the technician.", "")


class InputKeys(PointKeys):
    """A wire that is driven from outside. Its cost is that of changing it, or of finding it out."""

    values: SkipValidation[Values | None] = _about("Default: those of the first port it feeds.")
    default: Name | None = _about("Its value wherever the observations give none.")
    settable: bool = _about("Whether the technician may be asked to change it.", True)


class WiresKeys(Keys):
    """Where a behaviour model is driven, and where it can be measured."""

    inputs: SkipValidation[dict[str, InputKeys | None] | list[Name] | Name | None] = _about(
        "The wires that are driven from outside."
    )
    outputs: SkipValidation[list[Name] | Name | None] = _about(
        "What the device is for. Default: the wires that feed nothing."
    )
    points: SkipValidation[dict[str, PointKeys | Duration | None] | list[Name] | Name | None] = (
        _about("The wires that can be measured, with their costs or durations. Default: all.")
    )
    latches: dict[str, Name] | None = _about(
        "Wires in loops, each with the input that says what it was before."
    )
