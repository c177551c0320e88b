"""Reading a `.bench` netlist as a scenario's document, in which each value keeps its line."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from diagsim.common.errors import quote, unknown
from diagsim.scenario import limits
from diagsim.scenario.document import Listing, Mapping, Unreadable
from diagsim.scenario.plain import from_plain
from diagsim.scenario.ranges import escaped

GATE_FAULT_PROBABILITY = 0.001
_GATES = {name.upper(): name for name in ("and", "nand", "or", "nor", "xor", "xnor", "not")}
_GATES |= {"BUFF": "buffer", "BUF": "buffer", "INV": "not"}
_WITH_ONE_INPUT = dict.fromkeys(("and", "or", "xor"), "buffer")
_WITH_ONE_INPUT |= dict.fromkeys(("nand", "nor", "xnor"), "not")
_WIRE = r"[^\s(),=]+"
_STATEMENT = re.compile(
    rf"(?:({_WIRE})\s*=\s*)?(\w+)\s*\(\s*({_WIRE}(?:\s*,\s*{_WIRE})*)\s*\)\s*;?"
)


def parse_bench(text: str) -> Any:
    """Return the document of a netlist, in which each gate is named after its output wire."""
    inputs, points, outputs, gates = from_plain([{}, {}, [], []])
    for line, written in enumerate(unicodedata.normalize("NFC", text).split("\n"), 1):
        if not (statement := written.partition("#")[0].strip()):
            continue
        word, wire, sources = _statement(statement, line)
        name = escaped(wire)
        if word == "OUTPUT":
            outputs.append(name)
            outputs.lines.append(line)
            continue
        if first := inputs.lines.get(name) or points.lines.get(name):
            raise Unreadable(
                line,
                f"the wire {quote(wire)} has two drivers: this line and line {first}. "
                "Give each its own name.",
            )
        wires = inputs if word == "INPUT" else points
        wires[name], wires.lines[name] = None, line
        if word != "INPUT":
            gates.append(_gate(name, word, sources, line))
            gates.lines.append(line)
        if max(len(inputs), len(gates), len(outputs)) > limits.COMPONENTS:
            raise Unreadable(line, f"more than {limits.COMPONENTS:,} gates or wires. Model fewer.")
    if not gates:
        raise Unreadable(1, "the netlist has no gate. Add lines such as `z = NAND(a, b)`.")
    keys = dict.fromkeys(("inputs", "outputs", "points"))
    document = from_plain(
        {"fault_probability": GATE_FAULT_PROBABILITY, "components": None, "wires": keys}, 1
    )
    document["wires"].update(inputs=inputs, outputs=outputs or None, points=points)
    document["components"] = gates
    return document


def _gate(name: str, behaviour: str, sources: list[str], line: int) -> Mapping:
    """A gate's entry under `components`. With `from_plain`, reading would take a third longer."""
    wires = Listing(map(escaped, sources))
    gate = Mapping(id=name, behaviour=behaviour, inputs=wires)
    wires.lines, gate.lines = [line] * len(wires), dict.fromkeys(gate, line)
    return gate


def _statement(text: str, line: int) -> tuple[str, str, list[str]]:
    """Return a line's INPUT, OUTPUT or behaviour, the wire that it names, and a gate's inputs."""
    if not (found := _STATEMENT.fullmatch(text)):
        raise Unreadable(
            line, f"cannot read {quote(text)}. Write INPUT(a), OUTPUT(z) or z = NAND(a, b)."
        )
    output, word, wires = found[1], found[2].upper(), found[3].replace(",", " ").split()
    if output is None:
        if word not in ("INPUT", "OUTPUT") or len(wires) > 1:
            raise Unreadable(
                line, f"{quote(text)} is not INPUT(a) or OUTPUT(z). For a gate, put `z =` first."
            )
        return word, wires[0], []
    if word == "DFF":
        raise Unreadable(
            line,
            "a flip-flop needs a clock, and a behaviour model has none. Make its output an INPUT "
            "and its input an OUTPUT, as a scan chain does.",
        )
    if word not in _GATES:
        raise Unreadable(line, unknown("gate", found[2], _GATES))
    gate = _WITH_ONE_INPUT.get(_GATES[word], _GATES[word]) if len(wires) == 1 else _GATES[word]
    return gate, output, wires
