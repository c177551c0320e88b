"""What is known of one faulty device, as arrays, and the part of it that needs reasoning about."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.compiled import entry_point
from diagsim.common.errors import InputError, quote
from diagsim.diagnosis.behaviour.circuit import FREE, NOBODY, Circuit, Nodes
from diagsim.diagnosis.engine import History
from diagsim.scenario.device import value_in

Values: TypeAlias = NDArray[np.int16]

MOST_VALUES = 2_000_000  # Occasions times nodes.
_NEW_UNIT = 0.1  # How likely a replacement is to be faulty, beside a unit that has been in use.


@dataclass(frozen=True)
class Case:
    """Observations of a circuit on some occasions, of which the last is the present one.

    A *unit* is what fills a component's place. The first units are in the order of the owners, and
    each replacement adds one.
    """

    circuit: Circuit
    seen: Values  # By occasion and node.
    units: Ints  # By occasion and owner.
    owners: Ints  # By unit.
    priors: Floats  # By unit and mode.

    @property
    def present(self) -> Ints:
        """The unit that is now in each component's place."""
        return self.units[-1, : len(self.circuit.ids)]

    @property
    def can_fail(self) -> Bools:
        """Which units are components, and not stand-ins for a value that is unknown."""
        return self.owners < len(self.circuit.ids)

    def on(self, occasions: Any) -> Case:
        """The case with only these occasions."""
        return replace(self, seen=self.seen[occasions], units=self.units[occasions])

    def reduced(self, may_fail: Bools, known: Values | None = None) -> Question:
        """Take all other units to work, and leave out what then follows or cannot matter."""
        values = (self.seen if known is None else known).copy()
        may_fail = may_fail & self.can_fail
        return Question(
            self, may_fail, values, _reduce(self.circuit.nodes, self.units, may_fail, values)
        )


@dataclass(frozen=True)
class Question:
    """A case in which only some units may be faulty."""

    case: Case
    may_fail: Bools
    known: Values  # What was seen, and what follows from it.
    active: Bools  # By occasion and node: whether its table bears on what was seen.


@entry_point
def _reduce(nodes: Nodes, units: Ints, may_fail: Bools, known: Values) -> Bools:
    """Fill in the values that working nodes must have, and return the nodes that still matter."""
    active = np.zeros(known.shape, np.bool_)
    for occasion in range(len(known)):
        values, is_open = known[occasion], np.ones(known.shape[1], np.bool_)
        for node in range(len(values)):
            owner = nodes.owners[node]
            if owner != NOBODY and may_fail[units[occasion, owner]]:
                continue
            only, is_fixed = FREE, True
            for row in range(nodes.rows[node]):
                fits = True
                for at in range(nodes.arities[node]):
                    parent = nodes.parents[node, at]
                    digit = row // nodes.strides[node, at] % nodes.sizes[parent]
                    fits &= values[parent] == FREE or values[parent] == digit
                if fits:
                    made = nodes.tables[nodes.offsets[node] + row]
                    is_fixed &= only in (FREE, made)
                    only = made
            if only == FREE or (is_fixed and values[node] in (FREE, only)):
                is_open[node] = only == FREE and values[node] == FREE
                values[node] = max(only, values[node])
        for node in range(len(values) - 1, -1, -1):
            active[occasion, node] = is_open[node] and (active[occasion, node] or values[node] >= 0)
            if active[occasion, node]:
                for at in range(nodes.arities[node]):
                    active[occasion, nodes.parents[node, at]] = True
    return active


def case_of(circuit: Circuit, probabilities: Floats, history: History) -> Case:
    """Lay out a history, given each component's probability of being faulty."""
    device, count = circuit.device, len(circuit.mode_shares)
    places = {name: at for at, name in enumerate(circuit.ids)}
    owners, in_place = list(range(count)), np.arange(count)
    occasions: list[tuple[dict[str, str], Ints]] = []
    for occasion in history.occasions:
        in_place = in_place.copy()
        for name in occasion.replaced:
            in_place[places[name]] = len(owners)
            owners.append(places[name])
        carries_over = occasions and occasion.replaced  # The inputs stay as they were set.
        results = _inputs_of(circuit, occasions[-1][0]) if carries_over else {}
        is_measured = False
        for wire, text in occasion.results:
            if results.get(wire, text) != text:
                if wire not in device.inputs:
                    raise InputError(
                        f"{quote(wire)} is both {results[wire]} and {text} on one occasion. "
                        "Keep one result, or start a new occasion between them."
                    )
                if is_measured:  # Changing an input starts a new occasion.
                    occasions.append((results, in_place))
                    results, is_measured = _inputs_of(circuit, results), False
            results[wire] = text
            is_measured |= wire not in device.inputs
        occasions.append((results, in_place))
    if len(occasions) > (most := max(1, MOST_VALUES // len(circuit.nodes.sizes))):
        raise InputError(
            f"there are {len(occasions):,} occasions, and at most {most:,} fit with a device of "
            "this size. Keep those on which something went wrong, and some of the others."
        )
    faulty = np.zeros(count)
    faulty[: len(probabilities)] = probabilities
    faulty = faulty[owners]
    faulty[count:] *= _NEW_UNIT
    priors = circuit.mode_shares[owners] * faulty[:, None]
    priors[:, 0] = 1 - faulty
    seen = np.array([seen_values(circuit, results) for results, _ in occasions])
    units = np.array([units for _, units in occasions])
    return Case(circuit, seen, units, np.array(owners), priors)


def _inputs_of(circuit: Circuit, results: dict[str, str]) -> dict[str, str]:
    return {wire: text for wire, text in results.items() if wire in circuit.device.inputs}


def seen_values(circuit: Circuit, results: dict[str, str]) -> Values:
    """The value of each node on one occasion, from its results and the inputs' defaults."""
    device = circuit.device
    seen = np.full(len(circuit.nodes.sizes), FREE, np.int16)
    seen[list(circuit.checks)] = 1
    defaults = {wire: own.default for wire, own in device.inputs.items() if own.default is not None}
    for wire, given in (defaults | results).items():
        domain = device.domains[wire]
        seen[circuit.node_of[wire]] = domain.index(value_in(domain, str(given)))
    return seen
