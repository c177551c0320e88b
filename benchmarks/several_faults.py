"""Several faults under covering tests. Optional arguments: components, tests, cases."""

import sys
import time
from dataclasses import replace
from itertools import combinations, product
from statistics import mean

import numpy as np
from timing import print_table

import diagsim
from diagsim.scenario.model import Test

C17 = {"10": "1 3", "11": "3 6", "16": "2 11", "19": "11 7", "22": "10 16", "23": "16 19"}


class System:
    """Components of unequal probability, of which each test covers three in ten at random."""

    def __init__(self, components, tests, miss, false_alarm):
        self.draws = draws = np.random.default_rng(0)
        self.covers, self.errors = draws.random((tests, components)) < 0.3, (miss, false_alarm)
        weights = draws.uniform(0.1, 3, components).tolist()
        scenario = diagsim.load(
            {"components": [{"id": at, "probability": w} for at, w in enumerate(weights)]}
        )
        listed = (
            Test(str(at), np.flatnonzero(row), None, 1.0, None, "", miss, false_alarm)
            for at, row in enumerate(self.covers)
        )
        self.shares = scenario.probabilities
        self.investigation = diagsim.Investigation(replace(scenario, tests=tuple(listed)))

    def faults(self, count):
        return self.draws.choice(len(self.shares), count, replace=False, p=self.shares)

    def result(self, test, faults):
        miss, sound = self.errors[0], 1 - self.errors[1]
        passes = sound * (miss / sound) ** self.covers[int(test), faults].sum()
        return str(test), "pass" if self.draws.random() < passes else "fail"


def guided(components, tests, cases):
    rows = []
    for errors in (0.0, 0.0), (0.05, 0.02):
        system = System(components, tests, *errors)
        system.investigation.diagnose()
        for count in range(4):
            times, are_exact, lengths, wrong = [], [], [], 0
            for _ in range(cases):
                faults, observed = system.faults(count), []
                while True:
                    start = time.perf_counter()
                    found = system.investigation.diagnose(observed)
                    times.append(time.perf_counter() - start)
                    are_exact.append(found.exact)
                    if found.next_test is None:
                        break
                    observed.append(system.result(found.next_test, faults))
                lengths.append(len(observed))
                wrong += any(int(name) not in faults for name in found.replace)
            figures = f"{mean(lengths):.1f}", f"{wrong} of {cases}", f"{mean(are_exact):.0%}"
            rows.append((errors, count, *figures, f"{mean(times):.3f}", f"{max(times):.3f}"))
    header = "Miss, false alarm", "Faults", "Tests", "A healthy part named", "Exact steps"
    print(f"{components:,} components by {tests:,} tests")
    print_table((*header, "Mean step, s", "Longest, s"), rows)


def calibration(cases):
    """Faults are drawn from the prior, and only cases that had to be estimated are counted."""
    system, claims = System(300, 60, 0.25, 0.15), []
    while cases:
        faults = np.flatnonzero(system.draws.random(300) < system.shares / (10 + system.shares))
        if len(faults) or system.draws.random() < 0.01:
            found = system.investigation.diagnose([system.result(t, faults) for t in range(45)])
            cases -= not found.exact
            claims += [(p, int(c) in faults) for c, p in found.suspects.items() if not found.exact]
    claimed, faulty = np.transpose(claims)
    rows = []
    for low, high in (0.01, 0.1), (0.1, 0.4), (0.4, 0.8), (0.8, 0.97), (0.97, 1):
        own = (low < claimed) & (claimed <= high)
        means = f"{claimed[own].mean():.1%}", f"{faulty[own].mean():.1%}"
        rows.append((f"{low:.0%} to {high:.0%}", own.sum(), *means))
    print_table(("Given", "Components", "Mean given", "Faulty"), rows)


def wires(inputs, stuck):
    values = dict(zip("12367", inputs, strict=True))
    for gate, pins in C17.items():
        values[gate] = stuck.get(gate, 1 - min(values[pin] for pin in pins.split()))
    return values


def c17():
    """A test reads one wire under one input, and covers the single stuck-at faults that it shows.

    Its results come from the circuit, where two faults may cancel, or show where neither would.
    """
    rows = []
    for name, seen in ("Outputs", ["22", "23"]), ("Every wire", list(C17)):
        points = list(product(product((0, 1), repeat=5), seen))

        def fails(test, stuck, points=points):
            inputs, wire = points[int(test)]
            return wires(inputs, stuck)[wire] != wires(inputs, {})[wire]

        tests = [
            {"id": at, "covers": [f"{g}.{v}" for g in C17 for v in (0, 1) if fails(at, {g: v})]}
            for at in range(len(points))
        ]
        gates = [{"id": gate, "part": "nand"} for gate in C17]
        keys = {"parts": {"nand": {"modes": [0, 1]}}, "components": gates, "tests": tests}
        investigation = diagsim.Investigation(keys)
        for count in range(3):
            cases = list(product(combinations(C17, count), product((0, 1), repeat=count)))
            proven = misled = 0
            for faulty, values in cases:
                stuck, observed = dict(zip(faulty, values, strict=True)), {}
                while test := (found := investigation.diagnose(observed)).next_test:
                    observed[test] = "fail" if fails(test, stuck) else "pass"
                proven += not set(found.proven) <= set(faulty)
                misled += bool(found.replace or faulty) and not set(found.replace) & set(faulty)
            rows.append((name, count, len(cases), proven, misled))
    header = "Wires read", "Faults", "Cases", "A healthy gate proven", "No faulty gate named"
    print_table(header, rows)


if __name__ == "__main__":
    components, tests, cases = [*map(int, sys.argv[1:]), *(200, 40, 3)[len(sys.argv) - 1 :]]
    c17()
    guided(components, tests, cases)
    calibration(30 * cases)
