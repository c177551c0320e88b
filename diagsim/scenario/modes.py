"""Reading a part's failure modes, and the names by which tests and symptoms refer to them."""

from __future__ import annotations

from collections.abc import Sequence

from diagsim.common.errors import Place, listing, quote
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.model import Component, ComponentMode, Fault, Mode
from diagsim.scenario.problems import Problems


def combined_life(modes: Sequence[Mode]) -> Distribution | None:
    """Return the life until the first of some modes, where that is a known distribution."""
    lives = [mode.life for mode in modes if mode.life]
    if len(lives) > 1 and all(life.kind == "exponential" for life in lives):
        return Distribution.exponential(1 / sum(1 / life.mean for life in lives))
    return lives[0] if len(lives) == 1 else None


def check_lives(problems: Problems, modes: Sequence[Mode], has_life: bool, place: Place) -> None:
    """Report modes of which only some have a life, or whose part has one too."""
    lifeless = [quote(mode.name) for mode in modes if mode.life is None]
    if 0 < len(lifeless) < len(modes):
        problems.add(place, f"no life on {listing(lifeless)}. Give one to all modes or none.")
    elif has_life and len(lifeless) < len(modes):
        problems.add(place, "the modes' lives already make up the part's. Remove the part's own.")


def fault_name(components: Sequence[Component], fault: Fault) -> str:
    """Return what a scenario file calls a component, or one of its modes."""
    return components[fault].id if isinstance(fault, int) else fault.name(components)


def fault_names(problems: Problems, components: Sequence[Component]) -> dict[str, Fault]:
    """Return every component by its id, and every mode of one by `COMPONENT.MODE`."""
    names: dict[str, Fault] = {component.id: at for at, component in enumerate(components)}
    for at, component in enumerate(components):
        for mode in component.modes:
            fault = ComponentMode(at, mode.name)
            if names.setdefault(name := fault.name(components), fault) != fault:
                problems.add(
                    ("parts", component.part or "", "modes", mode.name),
                    f"{quote(name)} would name both this mode of {quote(component.id)} and "
                    "something else. Rename one.",
                )
    return names
