"""What a scenario makes use of, so that a shortcut can decline what it was not written for.

A feature is a field of one of the classes in `model`, such as `Part.reorder`, or one of the values
that a field chooses between, such as `Block.kind=standby`. A new key becomes a new field, and so a
feature that no shortcut supports until someone adds it to that shortcut's list.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

from diagsim.scenario.model import Block, Scenario, Structure

_known: WeakKeyDictionary[Scenario, frozenset[str]] = WeakKeyDictionary()


def named(**by_class: str) -> frozenset[str]:
    """Features from words, as in `named(Part="life stock")`."""
    return frozenset(f"{own}.{word}" for own, words in by_class.items() for word in words.split())


# Names, prices, and what only diagnosis reads. They change no history in which faults are located
# at once. Capacities count only through a demand.
NO_EFFECT = named(
    Scenario="source name description experiments workbench_cost downtime_cost signal_paths tests "
    "symptoms records device",
    ReadRecords="now out_of_service notes",
    Part="name cost failure_cost capacity",
    Inspection="cost",
    Maintenance="cost",
    Component="id attributes probability weight age_limits capacity",
    Test="id covers probe cost instruction outcomes responses",
    Response="outcome probability faults",
    Site="name",
)

# What the plant could do in format 1. Never add to it: add a feature to each shortcut that has been
# checked for it.
FIRST_PLANT = named(
    Scenario="horizon warm_up utilisation ageing=always ageing=system_up crews workbenches "
    "technicians parts components structure sites",
    Part="life replace_time stock turnaround discard lead_time reorder maintenance",
    Maintenance="by=age by=calendar interval duration shutdown",
    Component="part life utilisation",
    Block="kind=series kind=parallel kind=k_of_n kind=standby k members start_failure",
    NetworkBlock="edges",
    Test="duration miss false_alarm",
    Site="systems stock shipping local_repair utilisation",
    LocalRepair="share turnaround",
    Distribution="kind=fixed kind=uniform kind=exponential kind=weibull kind=lognormal "
    "kind=gamma mean location scale shape",
)

MODES = named(Part="modes", Component="modes", Mode="name life replace_time")
HIDDEN_FAULTS = named(Part="hidden", Mode="hidden")
INSPECTIONS = named(Part="inspection", Inspection="interval duration coverage offset stagger")
MINIMAL_REPAIR = named(Part="minimal_repair", Mode="minimal_repair")
COMMON_CAUSES = named(Scenario="common_causes", CommonCause="members beta")
DEMAND = named(Scenario="demand")
# A shortcut declines each of these, for this reason, until it lists it.
_UNSUPPORTED = {
    feature: f"{key}: {what} not supported"
    for features, key, what in [
        (MODES, "parts", "failure modes are"),
        (HIDDEN_FAULTS, "parts", "hidden faults are"),
        (INSPECTIONS, "parts", "inspections are"),
        (MINIMAL_REPAIR, "parts", "minimal repair is"),
        (COMMON_CAUSES, "common_causes", "they are"),
        (DEMAND, "demand", "production is"),
    ]
    for feature in features
}
MODES_TO_DEMAND = frozenset(_UNSUPPORTED)  # All of the six.


@dataclass(frozen=True)
class Shortcut:
    """A quick way to an answer, and the features that it has been `checked` for.

    It `declines` some of those, each for a reason, and it declines every other feature.
    """

    checked: frozenset[str]
    declines: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        unchecked = {own: why for own, why in _UNSUPPORTED.items() if own not in self.checked}
        object.__setattr__(self, "declines", unchecked | dict(self.declines))

    def obstacles(self, scenario: Scenario) -> list[str]:
        """The reason for each feature of the scenario that is not supported."""
        features = sorted(features_of(scenario) - (self.checked - self.declines.keys()) - NO_EFFECT)
        reasons = (self.declines.get(own, f"{own}: this is not supported") for own in features)
        return list(dict.fromkeys(reasons))

    def applies_to(self, scenario: Scenario) -> bool:
        return not self.obstacles(scenario)


def features_of(scenario: Scenario) -> frozenset[str]:
    """The features in use: optional fields that are set, and others that are not empty or 0."""
    if scenario not in _known:
        _known[scenario] = frozenset(name for own in _objects(scenario) for name in _in_use(own))
    return _known[scenario]


def blocks_of(structure: Structure) -> Iterator[Any]:
    """Every block and network in a structure."""
    if not isinstance(structure, int):
        yield structure
        for member in structure.members if isinstance(structure, Block) else ():
            yield from () if isinstance(member, int) else blocks_of(member)


def _objects(scenario: Scenario) -> list[list[Any]]:
    """The scenario's objects, class by class."""
    parts, blocks = list(scenario.parts.values()), list(blocks_of(scenario.structure))
    holders: list[list[Any]] = [
        [scenario],
        parts,
        [part.maintenance for part in parts if part.maintenance],
        [part.inspection for part in parts if part.inspection],
        list(scenario.common_causes),
        [mode for part in parts for mode in part.modes],
        list(scenario.components),
        [block for block in blocks if isinstance(block, Block)],
        [block for block in blocks if not isinstance(block, Block)],
        list(scenario.tests),
        list(scenario.sites),
        [repair for site in scenario.sites for repair in site.local_repair.values()],
    ]
    times = {
        id(time): time
        for objects in holders
        for name, annotation in _fields(objects)
        if "Distribution" in annotation
        for time in map(attrgetter(name), objects)
        if time
    }
    return [*holders, list(times.values())]


def _fields(objects: list[Any]) -> Iterable[tuple[str, str]]:
    return [(own.name, str(own.type)) for own in fields(objects[0])] if objects else ()


def _in_use(objects: list[Any]) -> Iterator[str]:
    for name, annotation in _fields(objects):
        feature, values = f"{type(objects[0]).__name__}.{name}", map(attrgetter(name), objects)
        if feature == "Scenario.systems":
            yield from [feature] * (max(values) > 1)
        elif name == "kind" or annotation.startswith("Literal"):
            yield from (f"{feature}={value}" for value in set(values))
        elif any(v is not None for v in values) if annotation.endswith("| None") else any(values):
            yield feature
