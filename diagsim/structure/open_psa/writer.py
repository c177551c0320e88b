"""A block diagram as a fault tree, whose top event is that the system is down."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import count
from typing import TypeAlias
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from diagsim.common.summary import printable
from diagsim.scenario.model import Block, NetworkBlock, Structure
from diagsim.scenario.structure import places
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.logic import FALSE, TRUE
from diagsim.structure.weak_points import Events

_Reference: TypeAlias = tuple[str, str]  # A tag and a name.


def fault_tree_text(
    title: str, structure: Structure, events: Events, causes: Sequence[Sequence[int]]
) -> str:
    """`causes` has the events that take each component down.

    The format allows few characters in a name, so each event has its own as a label too.
    """
    ids, probabilities = events.names, events.means
    writer = _Writer(title, ids, causes)
    writer.gate("or", [writer.failure(structure)], "system-down")
    model, data = Element("opsa-mef"), Element("model-data")
    writer.tree[1:] = list(writer.tree)[:0:-1]  # The top gate first.
    model.extend([writer.tree, data])
    for at in sorted({event for component in places(structure) for event in causes[component]}):
        event = _labelled("define-basic-event", writer.names[at], ids[at])
        SubElement(event, "float", value=repr(float(probabilities[at])))
        data.append(event)
    indent(model)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(model, "unicode")}\n'


def _labelled(tag: str, name: str, label: str) -> Element:
    element = Element(tag, name=name)
    SubElement(element, "label").text = re.sub("[\ud800-\udfff\ufffe\uffff]", "?", printable(label))
    return element


def _name(text: str) -> str:
    """It has no hyphen, and so is never that of a gate."""
    return re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_]", "_", text)


class _Writer:
    """Holds the gates so far, each after its inputs."""

    def __init__(self, title: str, ids: Sequence[str], causes: Sequence[Sequence[int]]) -> None:
        self.causes, self._components = causes, dict[int, _Reference]()
        self.tree = _labelled("define-fault-tree", _name(title), title)
        taken = {own for own in ids if _name(own) == own}
        self.names = list(ids)
        numbers = count(2)
        for at, own in enumerate(ids):
            if (name := _name(own)) != own:
                while name in taken:
                    name = f"{_name(own)}_{next(numbers)}"
                taken.add(name)
                self.names[at] = name

    def failure(self, structure: Structure) -> _Reference:
        if isinstance(structure, NetworkBlock):
            return self._cut(structure)
        if not isinstance(structure, Block):
            return self._component(structure)
        inputs = [self.failure(member) for member in structure.members]
        needed = len(inputs) - structure.k + 1
        if needed in (1, len(inputs)):
            return self.gate("or" if needed == 1 else "and", list(dict.fromkeys(inputs)))
        if len(set(inputs)) < len(inputs):  # Other tools refuse an input that is listed twice.
            inputs = [self.gate("or", [own]) for own in inputs]
        return self.gate("atleast", inputs, min=str(needed))

    def gate(self, kind: str, inputs: list[_Reference], name: str = "", **own: str) -> _Reference:
        name = name or f"gate-{len(self.tree)}"
        gate = SubElement(self.tree, "define-gate", name=name)
        formula = SubElement(gate, kind, own) if len(inputs) > 1 else gate
        for tag, reference in inputs:
            SubElement(formula, tag, name=reference)
        return "gate", name

    def _component(self, at: int) -> _Reference:
        if at not in self._components:
            events = [("basic-event", self.names[event]) for event in self.causes[at]]
            self._components[at] = self.gate("or", events) if len(events) > 1 else events[0]
        return self._components[at]

    def _cut(self, network: NetworkBlock) -> _Reference:
        """A gate for each node of its diagram, in which no edge but "true" is negated."""
        diagram = DecisionDiagram.of_structure(network, len(self.names))
        known: dict[int, _Reference] = {}
        for row, (test, high, low) in enumerate(diagram.nodes.tolist(), diagram.events + 1):
            own = self._component((test >> 1) - 1)
            own = own if high == TRUE else self.gate("and", [own, known[high]])
            known[2 * row] = own if low == FALSE else self.gate("or", [own, known[low]])
        return known[diagram.root]
