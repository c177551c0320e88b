"""A netlist without diagsim's code: its simulation, its peers' diagnoses, and plain probing."""

import re
import threading
from collections import Counter
from contextlib import contextmanager
from functools import reduce
from graphlib import TopologicalSorter
from itertools import combinations, product
from operator import and_, or_, xor

from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

# How each kind joins its pins, and whether it then inverts.
KINDS = {"AND": (and_, 0), "NAND": (and_, 1), "OR": (or_, 0), "NOR": (or_, 1), "XOR": (xor, 0)}
KINDS |= {"XNOR": (xor, 1), "NOT": (and_, 1), "BUFF": (and_, 0), "BUF": (and_, 0)}


class Netlist:
    def __init__(self, path):
        text = re.sub("#.*", "", path.read_text())
        self.inputs = re.findall(r"INPUT\((\w+)\)", text)
        self.outputs = re.findall(r"OUTPUT\((\w+)\)", text)
        lines = re.findall(r"(\w+) = (\w+)\((.*)\)", text)
        self.pins = {gate: pins.replace(",", " ").split() for gate, _, pins in lines}
        self.kinds = {gate: KINDS[kind] for gate, kind, _ in lines}
        order = TopologicalSorter(self.pins).static_order()
        self.gates = [wire for wire in order if wire in self.pins]

    def wires(self, inputs, inverted):
        values = dict(inputs)
        for gate in self.gates:
            join, inverts = self.kinds[gate]
            made = reduce(join, map(values.get, self.pins[gate]))
            values[gate] = made ^ inverts ^ (gate in inverted)
        return values

    def outside(self, values):
        return {wire: values[wire] for wire in (*self.inputs, *self.outputs)}

    def random_inputs(self, draws):
        return {wire: draws.randrange(2) for wire in self.inputs}

    def injected(self, count, draws):
        """Random inverted gates, of which no fewer give the same outputs, and every wire."""
        while True:
            inputs, faults = self.random_inputs(draws), set(draws.sample(self.gates, count))
            values = self.wires(inputs, faults)
            fewer = (own for size in range(count) for own in combinations(faults, size))
            if all(self.outside(self.wires(inputs, own)) != self.outside(values) for own in fewer):
                return faults, values

    def formula(self, seen):
        """The first variables say which gates work, and one that does gives the right output."""
        wires = [*self.gates, *self.inputs]
        number, formula = {w: at for at, w in enumerate(wires, len(self.gates) + 1)}, WCNF()
        for works, gate in enumerate(self.gates, 1):
            (join, inverts), pins = self.kinds[gate], [number[pin] for pin in self.pins[gate]]
            out = -number[gate] if inverts else number[gate]
            if join is xor:
                clauses = [
                    [*(-p if bit else p for p, bit in zip(pins, row, strict=True)), made]
                    for row in product((0, 1), repeat=len(pins))
                    for made in [out if sum(row) % 2 else -out]
                ]
            else:
                sign = 1 if join is and_ else -1
                clauses = [[sign * pin, -sign * out] for pin in pins]
                clauses.append([sign * out, *(-sign * pin for pin in pins)])
            formula.extend([-works, *clause] for clause in clauses)
            formula.append([works], weight=1)
        formula.extend([number[wire] if value else -number[wire]] for wire, value in seen.items())
        return formula

    def smallest(self, seen, seconds=None):
        """The smallest diagnoses by RC2, each with the gates' outputs, and whether that is all."""
        found, count = {}, len(self.gates)
        with RC2(self.formula(seen)) as solver, _alarm(solver, seconds) as is_late:
            while not is_late.is_set():
                model = solver.compute(expect_interrupt=seconds is not None)
                if model is None or (found and solver.cost > len(next(iter(found)))):
                    return found, not is_late.is_set()
                faulty = [-own for own in model[:count] if own < 0]
                gates = frozenset(self.gates[at - 1] for at in faulty)
                found[gates] = bytes(own > 0 for own in model[count : 2 * count])
                if not faulty:
                    return found, True
                solver.add_clause(faulty)
        return found, False

    def network(self, probability):
        """A Bayesian network with a node for each wire, and one for each gate's health."""
        import pyagrum

        bayes = pyagrum.BayesNet()
        for wire in self.inputs:
            bayes.cpt(bayes.add(wire, 2)).fillWith([0.5, 0.5])
        for gate in self.gates:
            bayes.cpt(bayes.add(f"{gate} faulty", 2)).fillWith([1 - probability, probability])
            bayes.add(gate, 2)
            (join, inverts), pins = self.kinds[gate], list(dict.fromkeys(self.pins[gate]))
            for parent in (*pins, f"{gate} faulty"):
                bayes.addArc(parent, gate)
            bayes.cpt(gate).fillWith(0.5)
            for row in product((0, 1), repeat=len(pins)):
                given = dict(zip(pins, row, strict=True))
                made = reduce(join, map(given.get, self.pins[gate])) ^ inverts
                bayes.cpt(gate)[{**given, f"{gate} faulty": 0}] = [1 - made, made]
        return bayes

    def posteriors(self, bayes, seen):
        import pyagrum

        inference = pyagrum.LazyPropagation(bayes)
        inference.setNumberOfThreads(1)
        inference.setEvidence(seen)
        return {gate: inference.posterior(f"{gate} faulty")[1] for gate in self.gates}

    def plain_probing(self, values, left, draws=None):
        """Count the probes from the smallest diagnoses, `left`, to one whose pins are all seen.

        Each is the wire that best halves the diagnoses or, with `draws`, any that divides them.
        """
        seen = self.outside(values)
        before = len(seen)
        while True:
            left = left or self.smallest(seen)[0]
            ones = map(sum, zip(*left.values(), strict=True))
            smaller = Counter(
                {g: min(n, len(left) - n) for g, n in zip(self.gates, ones, strict=True)}
            )
            if dividing := +smaller:
                wire = draws.choice(list(dividing)) if draws else dividing.most_common(1)[0][0]
            else:
                pins = (w for gate in sorted(*left) for w in (gate, *self.pins[gate]))
                if (wire := next((w for w in pins if w not in seen), None)) is None:
                    return len(seen) - before
            seen[wire], at = values[wire], self.gates.index(wire)
            left = {gates: made for gates, made in left.items() if made[at] == values[wire]}


@contextmanager
def _alarm(solver, seconds):
    is_late = threading.Event()
    timer = threading.Timer(seconds or 1e6, lambda: (is_late.set(), solver.interrupt()))
    timer.start()
    try:
        yield is_late
    finally:
        timer.cancel()
        timer.join()
