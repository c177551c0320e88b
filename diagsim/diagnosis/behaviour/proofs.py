"""What has to be measured at a component's own pins to prove that it breaks its rule."""

from __future__ import annotations

import math

import numpy as np

from diagsim.diagnosis.behaviour.circuit import Circuit


class LocalProofs:
    """The least proofs for each component of a circuit. Each is worked out once."""

    def __init__(self, circuit: Circuit) -> None:
        self.domains = circuit.device.domains
        self.connections = list(circuit.device.connections.values())
        self.wires = [list(dict.fromkeys((*c.inputs, *c.outputs))) for c in self.connections]
        self.pins = [np.array([circuit.node_of[wire] for wire in own]) for own in self.wires]
        self.found: dict[object, set[int]] = {}

    def needs(self, component: int, values: tuple[int, ...], prices: tuple[float, ...]) -> set[int]:
        """Return the unseen pins that are in some least proof, if the pins have these values.

        A pin that has been seen has a price of 0, and one that cannot be has an infinite one.
        """
        if (key := (component, values, prices)) in self.found:
            return self.found[key]
        pins = {pin: value for pin, value in enumerate(values) if prices[pin] < math.inf}
        unseen = sorted((pin for pin in pins if prices[pin]), key=lambda pin: -prices[pin])
        needs: set[int] = set()
        for last in unseen if self._proves(component, pins) else ():
            known = pins
            for pin in () if last in needs else sorted(unseen, key=last.__eq__):
                fewer = {own: value for own, value in known.items() if own != pin}
                if self._proves(component, fewer):
                    known = fewer
                else:
                    needs.add(pin)
        return self.found.setdefault(key, needs)

    def _proves(self, component: int, pins: dict[int, int]) -> bool:
        connection, wires = self.connections[component], self.wires[component]
        known = {wires[pin]: self.domains[wires[pin]][value] for pin, value in pins.items()}
        return any(
            wire in known and known[wire] not in connection.working(port, known)
            for port, wire in zip(connection.behaviour.outputs, connection.outputs, strict=True)
        )
