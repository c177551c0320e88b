"""A behaviour model once it is read: what each component does, and the wires between them."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from diagsim.scenario.distributions import Distribution

Value: TypeAlias = int | str
Domain: TypeAlias = tuple[Value, ...]  # The values that a wire or a port can take.

BIT: Domain = (0, 1)
UNKNOWN = "unknown"  # The fault mode in which every output may be anything.
FAULT_PROBABILITY = 0.01
JOINS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
BIT_WORDS = dict.fromkeys(("true", "yes", "on", "live"), 1)
BIT_WORDS |= dict.fromkeys(("false", "no", "off", "dead"), 0)


def value_in(domain: Domain, text: str) -> Value | None:
    """Return the value that a text stands for, in any of its usual spellings, or None."""
    word = text.strip().casefold()
    try:
        number = BIT_WORDS[word] if domain == BIT and word in BIT_WORDS else float(word)
    except ValueError:
        number = None
    spelled = (own for own in domain if own == number or str(own).casefold() == word)
    return next(spelled, None)


def described(domain: Domain) -> str:
    """Such as "0 or 1", "low, normal or high" and "a whole number from 0 to 31"."""
    first, last = domain[0], domain[-1]
    if (
        len(domain) > 3
        and isinstance(first, int)
        and domain == (*range(first, first + len(domain)),)
    ):
        return f"a whole number from {first} to {last}"
    return " or ".join(filter(None, [", ".join(map(str, domain[:-1])), str(last)]))


@dataclass(frozen=True)
class Rule:
    """What one output of a component is, for each combination of the inputs that it depends on.

    `tables` has an entry for the working component and then one for each fault mode. Each lists
    positions in the output's domain, with the last input changing fastest. None is "anything".
    """

    inputs: tuple[str, ...]
    tables: tuple[tuple[int, ...] | None, ...]


@dataclass(frozen=True)
class Behaviour:
    """What a kind of component does, working and in each fault mode."""

    name: str
    inputs: Mapping[str, Domain]
    outputs: Mapping[str, Domain]
    faults: Mapping[str, float]  # Each mode's share of the component's faults.
    rules: Mapping[str, Rule]  # By output.
    joins: str | None  # For a gate with any number of inputs: "and", "or" or "xor".
    written: Any = field(compare=False)  # Its entry under `behaviours`, or None from the library.


@dataclass(frozen=True)
class Connection:
    """A component's behaviour, and the wires on its ports, in the order of those ports."""

    behaviour: Behaviour
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def ports(self) -> list[tuple[str, str]]:
        """Each input wire with its port. A gate's extra inputs all count as its first port."""
        ports = list(self.behaviour.inputs)
        return list(
            zip(self.inputs, ports[:1] * (len(self.inputs) - len(ports)) + ports, strict=True)
        )

    def working(self, output: str, known: Mapping[str, Value]) -> set[Value]:
        """What an output can be while the component works, given some of its input wires."""
        behaviour, rows = self.behaviour, [0]
        for port in behaviour.rules[output].inputs:
            domain = behaviour.inputs[port]
            wires = [wire for wire, own in self.ports() if own == port]
            choices = [
                {domain.index(known[own])} if own in known else {*range(len(domain))}
                for own in wires
            ]
            for other in choices[1:]:
                choices[0] = {JOINS[behaviour.joins or ""](a, b) for a in choices[0] for b in other}
            rows = [row * len(domain) + choice for row in rows for choice in choices[0]]
        table = behaviour.rules[output].tables[0] or ()
        return {behaviour.outputs[output][table[row]] for row in rows}


@dataclass(frozen=True)
class Input:
    """A wire that is driven from outside the device."""

    default: Value | None  # Its value on any occasion for which none is given.
    settable: bool
    cost: float  # Of changing it, or of finding out what it is.
    instruction: str
    duration: Distribution | None = None


@dataclass(frozen=True)
class Point:
    """A wire that can be measured."""

    cost: float = 1.0
    instruction: str = ""
    duration: Distribution | None = None


@dataclass(frozen=True)
class Device:
    """The components of a behaviour model, wired together."""

    behaviours: Mapping[str, Behaviour]  # The scenario's own, without the library's.
    connections: Mapping[str, Connection]  # By the component's id.
    domains: Mapping[str, Domain]  # Of every wire.
    inputs: Mapping[str, Input]
    outputs: tuple[str, ...]  # What the device is for. A check of it reads these.
    points: Mapping[str, Point]  # The outputs are among them, and the inputs are not.
    latches: Mapping[str, str]  # Wires in loops, each with the input that says how it starts.
    fault_probability: float  # Of an average component, before anything is observed.

    @property
    def measurable(self) -> dict[str, Input | Point]:
        """The inputs and then the points."""
        return {**self.inputs, **self.points}
