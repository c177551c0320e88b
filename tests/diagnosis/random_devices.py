"""Random small devices, and their diagnosis by a sum over everything, without diagsim's code."""

import math
from collections import defaultdict
from itertools import product

C17 = {"z1": "i1 i3", "z2": "i3 i4", "z3": "i2 z2", "z4": "z2 i5", "o1": "z1 z3", "o2": "z3 z4"}


def c17_wires(inputs, stuck):
    values = {wire: int(value) for wire, value in inputs.items()}
    for gate, pins in C17.items():
        values[gate] = stuck.get(gate, 1 - min(values[pin] for pin in pins.split()))
    return values


def netlist(folder, gates, inputs, outputs):
    """`gates` gives each wire its kind and its pins."""
    lines = [f"INPUT({wire})" for wire in inputs] + [f"OUTPUT({wire})" for wire in outputs]
    lines += [f"{wire} = {kind}({', '.join(pins)})" for wire, (kind, pins) in gates.items()]
    (folder / "made.bench").write_text("\n".join(lines))
    return folder / "made.bench"


def c17(folder):
    gates = {gate: ("NAND", pins.split()) for gate, pins in C17.items()}
    return netlist(folder, gates, [f"i{at}" for at in range(1, 6)], ["o1", "o2"])


class RandomDevice:
    """Components of one or two outputs, each with its own tables, modes and prior.

    A mode gives each output a table, or None if that may be anything.
    """

    def __init__(self, draws, count, fault_probability=0.1):
        self.draws, self.fault_probability = draws, fault_probability
        self.sizes = {"x": 2, "y": 3}
        self.pins, self.modes, self.weights = {}, {}, {}
        for name in (f"c{at}" for at in range(count)):
            self.pins[name] = draws.choice(list(self.sizes), draws.integers(1, 3)).tolist()
            outputs = [f"{name}_{at}" for at in range(1 + (draws.random() < 0.25))]
            self.sizes |= {wire: int(draws.integers(2, 4)) for wire in outputs}
            self.modes[name] = {"working": {wire: self._table(name, wire) for wire in outputs}}
            for mode in ["worn", "bent"][: draws.integers(3)]:
                self.modes[name][mode] = {
                    wire: self._table(name, wire) if draws.random() < 0.85 else None
                    for wire in outputs
                }
            if len(self.modes[name]) == 1 or draws.random() < 0.6:
                self.modes[name]["unknown"] = dict.fromkeys(outputs)
            self.weights[name] = {m: draws.uniform(0.2, 2) for m in list(self.modes[name])[1:]}
        self.shares = dict(zip(self.pins, draws.uniform(0.1, 3, count).tolist(), strict=True))

    def _table(self, name, wire):
        rows = product(*(range(self.sizes[pin]) for pin in self.pins[name]))
        return {row: int(self.draws.integers(self.sizes[wire])) for row in rows}

    def keys(self):
        behaviours, components = {}, []
        for name, pins in self.pins.items():
            ports = dict(zip("ab", pins, strict=False))
            rules = {
                mode: {
                    wire: [[*ports, wire], *([*row, made] for row, made in table.items())]
                    if table
                    else "unknown"
                    for wire, table in tables.items()
                }
                for mode, tables in self.modes[name].items()
                if mode != "unknown"
            }
            outputs = list(rules["working"])
            behaviours[name] = {
                "inputs": {port: f"0..{self.sizes[pin] - 1}" for port, pin in ports.items()},
                "outputs": {wire: f"0..{self.sizes[wire] - 1}" for wire in outputs},
                "working": rules.pop("working"),
                "faults": rules,
                "weights": {"unknown": 0, **self.weights[name]},
            }
            wired = {"behaviour": name, "inputs": pins, "outputs": outputs}
            components.append({"id": name, "probability": self.shares[name], **wired})
        return {
            "fault_probability": self.fault_probability,
            "behaviours": behaviours,
            "components": components,
            "wires": {"inputs": self.inputs},
        }

    @property
    def inputs(self):
        return [wire for wire in "xy" if any(wire in pins for pins in self.pins.values())]

    def prior(self, name, mode):
        relative = self.shares[name] * len(self.shares) / sum(self.shares.values())
        works = (1 - self.fault_probability) ** relative
        if mode == "working":
            return works
        return (1 - works) * self.weights[name][mode] / sum(self.weights[name].values())

    def states(self, modes, seen):
        """Each set of values that fits what was seen, with its probability under these modes."""
        states = [({}, 1.0)]
        made = [(None, wire, None) for wire in self.inputs]
        made += [(n, *rule) for n, mode in modes.items() for rule in self.modes[n][mode].items()]
        for name, wire, table in made:
            states = [
                ({**values, wire: value}, p / (1 if table else self.sizes[wire]))
                for values, p in states
                for value in (
                    [table[tuple(values[pin] for pin in self.pins[name])]]
                    if table
                    else range(self.sizes[wire])
                )
                if seen.get(wire, value) == value
            ]
        return states

    def random_modes(self, faults):
        faulty = self.draws.choice(list(self.pins), faults, replace=False).tolist()
        return {
            name: str(self.draws.choice(list(weights))) if name in faulty else "working"
            for name, weights in self.weights.items()
        }

    def observe(self, modes, share=0.5):
        """One occasion: the first input, and some of the other wires."""
        states = self.states(modes, {})
        values = states[self.draws.integers(len(states))][0]
        return {
            wire: value
            for wire, value in values.items()
            if wire == self.inputs[0] or self.draws.random() < share
        }

    def posterior(self, occasions):
        """The probability of each possible choice of modes, as a tuple in the components' order."""
        weights = {}
        for chosen in product(*self.modes.values()):
            modes = dict(zip(self.modes, chosen, strict=True))
            weight = math.prod(self.prior(*own) for own in modes.items())
            for seen in occasions:
                weight = weight and weight * sum(p for _, p in self.states(modes, seen))
            weights[chosen] = weight
        total = sum(weights.values())
        return {chosen: weight / total for chosen, weight in weights.items() if weight}

    def summed(self, occasions):
        """The probability of each faulty component, of each of its modes, and of each diagnosis."""
        suspects, modes, diagnoses = defaultdict(float), defaultdict(float), defaultdict(float)
        for chosen, p in self.posterior(occasions).items():
            faults = {
                n: mode for n, mode in zip(self.modes, chosen, strict=True) if mode != "working"
            }
            diagnoses[tuple(faults)] += p
            for name, mode in faults.items():
                suspects[name] += p
                modes[name, mode] += p
        return dict(suspects), dict(modes), dict(diagnoses)
