"""Diagnosis of the DXC 2009 circuits, whose netlists, observations and answers are in FOLDER.

python benchmarks/circuits.py answers FOLDER
python benchmarks/circuits.py fresh FOLDER [--cases 20]
python benchmarks/circuits.py peer FOLDER [--cases 50]
python benchmarks/circuits.py probing FOLDER [--cases 40] [--circuits 74181 c432 c880]
python benchmarks/circuits.py steps FOLDER [--cases 2] [--circuits c880 c7552]
python benchmarks/circuits.py calibration FOLDER [--cases 60] [--circuits c1908] [--occasions 1]
python benchmarks/circuits.py network FOLDER [--cases 5] [--circuits 74181 c432 c880]
"""

import argparse
import csv
import random
import resource
import time
from functools import cache
from pathlib import Path
from statistics import mean, stdev

import numpy as np
from netlists import Netlist
from timing import print_table

import diagsim

CAP = 5.0  # Seconds for one case, side by side.


@cache
def loaded(path):
    """A netlist and its `Investigation`, with the compiled code at hand."""
    netlist, investigation = Netlist(path), diagsim.Investigation(path)
    seen = netlist.outside(netlist.injected(1, random.Random(0))[1])
    investigation.smallest(seen)
    return netlist, investigation


def timed(job, *arguments):
    """A job's result, and its CPU time."""
    start = time.process_time()
    return job(*arguments), time.process_time() - start


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def observations(folder):
    """Each published case: its circuit, its number and what was seen."""
    return [
        (path.stem, row.pop("case"), {wire: int(value) for wire, value in row.items()})
        for path in sorted(folder.glob("observations/*.csv"))
        for row in rows_of(path)
    ]


def print_counting(results, check):
    """`results` has a circuit, an answer, its time and whether it is right, for each case."""
    rows = []
    for name in [*dict.fromkeys(own[0] for own in results), "All"]:
        own = [result[1:] for result in results if name in (result[0], "All")]
        found, times, rights = zip(*own, strict=True)
        quick = sum(each.complete and seconds <= 1 for each, seconds, _ in own)
        checked = f"{rights.count(True)} of {len(own) - rights.count(None)}"
        most = max(each.size for each in found), f"{max(each.count for each in found):.3g}"
        complete = sum(each.complete for each in found)
        figures = f"{sum(times):.2f}", f"{max(times):.2f}"
        rows.append((name, len(own), checked, complete, quick, *most, *figures))
    header = "Circuit", "Cases", check, "Complete", "Within 1 s", "Largest size", "Largest count"
    print_table((*header, "In all, s", "Longest, s"), rows)


def answers(folder):
    known = {(row["circuit"], row["case"]): row for row in rows_of(folder / "answers.csv")}
    results = []
    for name, case, seen in observations(folder):
        found, seconds = timed(loaded(folder / f"{name}.bench")[1].smallest, seen)
        size, count = known[name, case]["size"], known[name, case]["count"]
        is_right = str(found.size) == size and count in ("", str(found.count))
        results.append((name, found, seconds, is_right))
    print_counting(results, "As in answers.csv")


def fresh(folder, cases=20):
    """New cases, with from one inverted gate to as many as the circuit's largest known size.

    RC2 checks those that it can finish in a quarter of a second.
    """
    known, results = rows_of(folder / "answers.csv"), []
    for name in sorted({row["circuit"] for row in known}):
        most = max(2, *(int(row["size"]) for row in known if row["circuit"] == name))
        (netlist, investigation), draws = loaded(folder / f"{name}.bench"), random.Random(name)
        for _ in range(cases):
            faults = set(draws.sample(netlist.gates, draws.randint(1, most)))
            seen = netlist.outside(netlist.wires(netlist.random_inputs(draws), faults))
            found, seconds = timed(investigation.smallest, seen)
            listed, is_all = netlist.smallest(seen, 0.25)
            results.append((name, found, seconds, agrees(found, listed) if is_all else None))
    print_counting(results, "As RC2 has it")


def agrees(found, listed):
    return (found.size, found.count) == (len(next(iter(listed))), len(listed))


def peer(folder, cases=50):
    """Side by side with plain RC2, on a sample of the published cases with the seed 0."""
    published, ours, theirs = observations(folder), [], []
    for name, _, seen in random.Random(0).sample(published, min(cases, len(published))):
        netlist, investigation = loaded(folder / f"{name}.bench")
        found, seconds = timed(investigation.smallest, seen)
        ours.append((found.complete and seconds <= CAP, min(seconds, CAP)))
        (listed, is_all), seconds = timed(netlist.smallest, seen, CAP)
        theirs.append((is_all, min(seconds, CAP)))
        assert not (is_all and found.complete) or agrees(found, listed)
    rows = [
        (name, len(own), sum(done for done, _ in own), sum(seconds for _, seconds in own))
        for name, own in (("diagsim", ours), ("RC2", theirs))
    ]
    rows = [(*row[:3], f"{row[3]:.2f}", f"{row[3] / rows[0][3]:.0f}x") for row in rows]
    print_table(("", "Cases", f"Complete in {CAP:.0f} s", "In all, s", "Ratio"), rows)


def guided(netlist, investigation, faults, values):
    """Follow the advice to its end. Return what to replace, its cost, and each step's time."""
    occasions, cost, times = [netlist.outside(values)], 0, []
    while True:
        found, seconds = timed(investigation.diagnose, occasions)
        times.append(seconds)
        if found.next_test is None:
            return set(found.replace), cost, times
        if inputs := {wire: int(value) for wire, value in found.next_inputs.items()}:
            cost += sum(values[wire] != value for wire, value in inputs.items())
            values = netlist.wires(inputs, faults)
            occasions.append(inputs)
        occasions[-1][found.next_test] = values[found.next_test]
        cost += 1


def injections(folder, circuits, cases):
    """Yield each circuit and number of faults, with its netlist, its investigation and draws."""
    for name in circuits:
        netlist, investigation = loaded(folder / f"{name}.bench")
        for count in 1, 2, 3:
            draws = random.Random(f"{name} {count}")
            drawn = [netlist.injected(count, draws) for _ in range(cases)]
            yield name, count, netlist, investigation, drawn


def with_error(values):
    return f"{mean(values):.2f} ± {stdev(values) / len(values) ** 0.5:.2f}"


def probing(folder, cases=40, circuits=("74181", "c432", "c880")):
    """Mean probes, with standard errors. Changing an input counts as a probe."""
    rows, draws = [], random.Random(0)
    for name, count, netlist, investigation, drawn in injections(folder, circuits, cases):
        runs = [guided(netlist, investigation, *own) for own in drawn]
        right = sum(run[0] == faults for run, (faults, _) in zip(runs, drawn, strict=True))
        probes = [[cost for _, cost, _ in runs]]
        starts = [(values, netlist.smallest(netlist.outside(values))[0]) for _, values in drawn]
        probes += [[netlist.plain_probing(*own, by) for own in starts] for by in (None, draws)]
        rows.append((name, count, f"{right} of {cases}", *map(with_error, probes)))
    print_table(("Circuit", "Faults", "Found exactly", "diagsim", "Halving", "At random"), rows)


def steps(folder, cases=2, circuits=("c880", "c7552")):
    rows = []
    for name, count, netlist, investigation, drawn in injections(folder, circuits, cases):
        investigation.diagnose(netlist.outside(drawn[0][1]))  # Loads the compiled code.
        runs = [guided(netlist, investigation, *own) for own in drawn]
        right = sum(run[0] == faults for run, (faults, _) in zip(runs, drawn, strict=True))
        times = [seconds for run in runs for seconds in run[2]]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        figures = f"{mean(times):.3f}", f"{max(times):.3f}", f"{peak:.0f}"
        rows.append((name, count, f"{right} of {cases}", len(times), *figures))
    header = "Circuit", "Faults", "Found exactly", "Steps", "Mean, s", "Longest, s", "Peak, MB"
    print_table(header, rows)


def calibration(folder, cases=60, circuits=("c1908",), occasions=1):
    """Faults are drawn from the prior, and the estimates on the way of a diagnosis are scored.

    Gates get unequal priors, since equal ones leave few estimates near 90%. The draws in which no
    output is wrong are passed over, which biases nothing: that is seen.
    """
    claims = []
    for name in circuits:
        netlist, draws = Netlist(folder / f"{name}.bench"), random.Random(name)
        weights = {gate: draws.lognormvariate(0, 1.5) for gate in netlist.gates}
        investigation = diagsim.Investigation(folder / f"{name}.bench", probabilities=weights)
        average = mean(weights.values())
        priors = {gate: 1 - 0.999 ** (weight / average) for gate, weight in weights.items()}
        for case in range(cases):
            faults, values = drawn_from_prior(netlist, priors, occasions, draws)
            seen = list(map(netlist.outside, values))
            while not (found := investigation.diagnose(seen)).exact:
                own = found.suspects.items()
                claims += [(p, g in faults, hash((name, case, g))) for g, p in own if p < 1]
                if found.next_test is None or found.next_inputs:
                    break
                seen[-1][found.next_test] = values[-1][found.next_test]
    given, faulty, gates = map(np.array, zip(*claims, strict=True))
    rows = []
    for low, high in (0, 0.01), (0.01, 0.1), (0.1, 0.4), (0.4, 0.8), (0.8, 0.97), (0.97, 1):
        own = (low < given) & (given <= high)
        # A gate's claims within one case are not independent, so they count as one for the error.
        clusters = np.unique(gates[own], return_inverse=True)[1]
        gaps = np.bincount(clusters, faulty[own] - faulty[own].mean())
        error = np.sqrt(gaps @ gaps) / own.sum()
        shares = f"{given[own].mean():.2%}", f"{faulty[own].mean():.2%} ± {error:.2%}"
        rows.append((f"{low:.0%} to {high:.0%}", own.sum(), len(gaps), *shares))
    print_table(("Given", "Estimates", "Gates", "Mean given", "Faulty"), rows)


def drawn_from_prior(netlist, priors, occasions, draws):
    """The faulty gates, each inverted half the time, and every wire on each occasion.

    The occasions on which an output is wrong come last.
    """

    def is_wrong(values):
        inputs = {wire: values[wire] for wire in netlist.inputs}
        return netlist.outside(values) != netlist.outside(netlist.wires(inputs, ()))

    while True:
        faults = [gate for gate in netlist.gates if draws.random() < priors[gate]]
        inverted = [{gate for gate in faults if draws.random() < 0.5} for _ in range(occasions)]
        if any(inverted):
            values = [netlist.wires(netlist.random_inputs(draws), own) for own in inverted]
            if any(map(is_wrong, values)):
                return faults, sorted(values, key=is_wrong)


def network(folder, cases=5, circuits=("74181", "c432", "c880")):
    """Exact posteriors of double faults, side by side with pyAgrum's junction tree."""
    rows = []
    for name in circuits:
        (netlist, investigation), draws = loaded(folder / f"{name}.bench"), random.Random(name)
        drawn = [netlist.outside(netlist.injected(2, draws)[1]) for _ in range(cases)]
        investigation.diagnose(drawn[0])
        bayes, gap, ours, theirs = netlist.network(0.001), 0.0, [], []
        for seen in drawn:
            found, seconds = timed(investigation.diagnose, seen)
            ours.append(seconds)
            expected, seconds = timed(netlist.posteriors, bayes, seen)
            theirs.append(seconds)
            gap = max(gap, *(abs(found.suspects[g] - p) for g, p in expected.items()))
        rows.append((name, f"{mean(ours):.3f}", f"{mean(theirs):.3f}", f"{gap:.1g}"))
    header = "Circuit", "diagsim's whole step, s", "pyAgrum's posteriors, s", "Largest difference"
    print_table(header, rows)


if __name__ == "__main__":
    jobs = answers, fresh, peer, probing, steps, calibration, network
    modes = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int)
    parser.add_argument("--occasions", type=int)
    parser.add_argument("--circuits", nargs="+")
    options = vars(parser.parse_args())
    modes[options.pop("mode")](**options)
