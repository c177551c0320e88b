"""The files of a model to the logic of one top event, and its basic events' probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from diagsim.common.errors import InputError, listing, quote, unknown
from diagsim.common.options import option
from diagsim.structure.logic import FALSE, TRUE, Logic
from diagsim.structure.open_psa import common_causes
from diagsim.structure.open_psa.definitions import EVENTS, Definition, Definitions
from diagsim.structure.open_psa.elements import Element
from diagsim.structure.open_psa.expressions import probability_of, value_of

DEFAULT_MISSION_TIME = 8760.0
_GATES = ("and", "or", "not", "xor", "nand", "nor", "iff", "imply", "atleast", "cardinality")
_OTHER_UNITS = ("years", "years-1", "fit")


@dataclass(frozen=True)
class FaultTree:
    """A top event, as gates over the independent events that it depends on."""

    name: str
    logic: Logic
    top: int
    events: list[str]
    probabilities: list[float]
    mission_time: float | None  # None if no probability depends on it.
    is_uncertain: bool  # Whether any value is the mean of a distribution.
    in_other_units: list[str]  # The parameters that are not in hours.


def read_fault_tree(
    paths: Sequence[Path], top: str | None = None, mission_time: float = DEFAULT_MISSION_TIME
) -> FaultTree:
    """Read a model. Every name and cycle in it is checked, and every value that the top needs."""
    definitions = Definitions(paths)
    definitions.in_order(definitions.all)
    gate = _top(definitions, top, paths)
    needed = definitions.in_order([gate])
    values: dict[Definition, float] = {}

    def named(reference: Element) -> float:
        if reference.tag == "parameter":
            return values[definitions.meanings[reference]]
        if reference.attributes.get("unit", "hours") != "hours":
            raise reference.error("the mission time is in hours. Convert it, and delete `unit`.")
        return mission_time

    for own in needed:
        if own.kind == "parameter":
            values[own] = value_of(own.element.holding(1)[0], named)
    events: list[tuple[str, float]] = []
    causes: dict[Definition, list[int]] = {own: [] for own in needed if own.kind == "basic-event"}
    members = {own.element: own for own in definitions.all if own.group}
    is_needed = set(needed).__contains__
    for own in filter(is_needed, definitions.all):
        found: dict[tuple[Definition, ...], float] = {}
        if own.kind == "CCF-group":
            group = [members[member] for member in common_causes.members_of(own.element)]
            for places, probability in common_causes.events_of(own.element, named).items():
                found[tuple(group[at] for at in places)] = probability
        elif own.kind == "basic-event" and not own.group:
            if not own.element.children:
                raise own.element.error(f"{quote(own.name)} has no probability. Add a <float>.")
            found[own,] = probability_of(
                own.element, named, f"the probability of {quote(own.name)}"
            )
        for failed, probability in found.items():
            if any(map(is_needed, failed)):
                for member in filter(is_needed, failed):
                    causes[member].append(Logic.event(len(events)))
                names = " ".join(member.name for member in failed)
                events.append((f"[{names}]" if len(failed) > 1 else names, probability))
    logic = Logic(len(events))
    tags = {e.tag for own in needed if own.kind != "gate" for e in own.element.within()}
    return FaultTree(
        gate.name,
        logic,
        _Formulas(logic, definitions, causes).literal_of_last(needed),
        [name for name, _ in events],
        [probability for _, probability in events],
        mission_time if "system-mission-time" in tags else None,
        any(tag.endswith("-deviate") or tag == "histogram" for tag in tags),
        [own.name for own in values if own.element.attributes.get("unit") in _OTHER_UNITS],
    )


def _top(definitions: Definitions, name: str | None, paths: Sequence[Path]) -> Definition:
    gates = [own for own in definitions.all if own.kind == "gate"]
    if name is not None:
        if (found := definitions.event(name)) is None or found.kind != "gate":
            raise InputError(f"{option('top')}: {unknown('gate', name, (g.name for g in gates))}")
        return found
    used = {own for gate in gates for own in gate.uses}
    tops = [gate for gate in gates if gate not in used]
    if not tops:
        raise InputError(f"{listing(paths)}: no gate is defined. Also give the fault tree's file.")
    if len(tops) > 1:
        raise InputError(
            f"{listing(paths)}: there are several top gates: {listing(top.name for top in tops)}. "
            f"Choose one with {option('top')}."
        )
    return tops[0]


class _Formulas:
    """Adds gates to a logic, given the events that fail each basic event."""

    def __init__(
        self, logic: Logic, definitions: Definitions, causes: dict[Definition, list[int]]
    ) -> None:
        self.logic, self.meanings = logic, definitions.meanings
        self.literals = {own: logic.any_of(events) for own, events in causes.items()}

    def literal_of_last(self, in_order: list[Definition]) -> int:
        for own in in_order:
            if own.kind == "gate":
                self.literals[own] = self._literal(own.element.holding(1)[0])
            elif own.kind == "house-event":
                is_on = any(constant.truth() for constant in own.element.holding(0, 1))
                self.literals[own] = TRUE if is_on else FALSE
        return self.literals[in_order[-1]]

    def _literal(self, formula: Element) -> int:
        logic, tag = self.logic, formula.tag
        if tag in EVENTS:
            return self.literals[self.meanings[formula]]
        if tag == "constant":
            return TRUE if formula.truth() else FALSE
        if tag not in _GATES:
            raise formula.error(f"only static gates are read: {unknown('gate', tag, _GATES)}")
        counts = {"not": (1,), "iff": (2,), "imply": (2,)}.get(tag, ())
        inputs = [self._literal(own) for own in formula.holding(*counts)]
        match tag:
            case "and" | "nand":
                return logic.all_of(inputs) ^ (tag == "nand")
            case "or" | "nor" | "not":
                return logic.any_of(inputs) ^ (tag != "or")
            case "xor" | "iff":
                return logic.odd(inputs) ^ (tag == "iff")
            case "imply":
                return logic.any_of([inputs[0] ^ 1, inputs[1]])
        enough = logic.at_least(formula.whole_number("min", len(inputs)), inputs)
        if tag == "atleast":
            return enough
        too_many = logic.at_least(formula.whole_number("max", len(inputs)) + 1, inputs)
        return logic.all_of([enough, too_many ^ 1])
