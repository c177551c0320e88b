"""Fault trees and large structures: the answers, and the time beside SCRAM's.

    python benchmarks/trees.py FOLDER

FOLDER has the Aralia trees in aralia/, SCRAM's examples in examples/, and their known answers in
aralia.csv and examples.csv. `scram` must be on the PATH. Times are CPU seconds, but for the whole
commands, which are on the clock.
"""

import csv
import json
import math
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

from timing import print_table, process

import diagsim

# SCRAM 0.16.2 solves each of the other 41 Aralia trees within 20 s.
BEYOND_SCRAM = ("das9701", "nus9601")
# With shuffled inputs it can take far longer. It is stopped here, which counts as its time.
MOST_SCRAM_SECONDS = 5
DIAGSIM = sys.executable, "-m", "diagsim"
TINY = """<opsa-mef><define-fault-tree name="t"><define-gate name="g"><basic-event name="e"/>
</define-gate><define-basic-event name="e"><float value="0.1"/></define-basic-event>
</define-fault-tree></opsa-mef>"""


def cpu(job):
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


def scram(path):
    """Its CPU seconds for the exact probability, with cut sets of one event only."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SCRAM_SECONDS,) * 2)

    def so_far():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, command = so_far(), ["scram", "--bdd", "--probability", "true", "-l", "1", path]
    status = subprocess.run(command, stdout=subprocess.DEVNULL, preexec_fn=limit).returncode
    assert status <= 0, f"SCRAM refused {path}"
    return so_far() - start, status < 0


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def answers(folder):
    """Every known probability to its printed digits, and every known count of cut sets."""
    aralia = [row for row in rows_of(folder / "aralia.csv") if row["tree"] not in BEYOND_SCRAM]
    sets = {
        "Aralia": [([folder / "aralia" / f"{row['tree']}.xml"], row, 1e-10) for row in aralia],
        "SCRAM's examples": [
            ([folder / "examples" / name for name in row["files"].split()], row, 5e-6)
            for row in rows_of(folder / "examples.csv")
        ],
    }
    table = []
    for name, trees in sets.items():
        seconds, found = cpu(lambda trees=trees: [diagsim.analyze(own[0]) for own in trees])
        same, counts = [], []
        for own, (_, row, tolerance) in zip(found, trees, strict=True):
            same.append(math.isclose(own.probability, float(row["probability"]), rel_tol=tolerance))
            counts += [str(own.cut_set_count) == row["cut_sets"]] * bool(row["cut_sets"])
        table.append(
            (name, *(f"{sum(own)} of {len(own)}" for own in (same, counts)), f"{seconds:.2f}")
        )
    print_table(("Trees", "Probabilities matched", "Counts matched", "Seconds"), table)
    return aralia


def shuffled(path, folder):
    tree, chance = ElementTree.parse(path), random.Random(1)
    for gate in tree.iter():
        if gate.tag in ("and", "or", "atleast", "xor"):
            gate[:] = chance.sample(list(gate), len(gate))
    tree.write(folder / path.name)
    return folder / path.name


def beside_scram(folder, aralia, scratch):
    """Both read each file. diagsim finds every importance too. SCRAM's start-up is taken off."""
    (tiny := scratch / "tiny.xml").write_text(TINY)
    start_up = min(scram(tiny)[0] for _ in range(5))
    paths, table = [folder / "aralia" / f"{row['tree']}.xml" for row in aralia], []
    for name, files in ("As given", paths), ("Shuffled", [shuffled(own, scratch) for own in paths]):
        ours = theirs = stopped = 0
        for path, row in zip(files, aralia, strict=True):
            seconds, found = cpu(lambda path=path: diagsim.analyze(path, cut_sets=0))
            assert math.isclose(found.probability, float(row["probability"]), rel_tol=1e-10)
            taken, was_stopped = scram(path)
            ours, theirs, stopped = ours + seconds, theirs + taken - start_up, stopped + was_stopped
        table.append((name, f"{ours:.2f}", f"{theirs:.2f}", stopped, f"{theirs / ours:.1f}x"))
    print_table((f"{len(paths)} trees", "diagsim", "SCRAM", "SCRAM stopped", "Ratio"), table)


def hardest(folder, scratch):
    table = []
    for name, listed in ("das9701", 0), ("das9701", 10), ("nus9601", 10):
        path, out = folder / "aralia" / f"{name}.xml", scratch / "found.json"
        seconds, megabytes = process(*DIAGSIM, "analyze", path, "--cut-sets", listed, "--out", out)
        found = json.loads(out.read_text())
        ends = " to ".join(dict.fromkeys(f"{end:.6g}" for end in found["probability_range"]))
        table.append(
            (name, ends, found["cut_set_count"] or "", f"{seconds:.1f}", f"{megabytes:,.0f}")
        )
    print_table(("Whole command", "Probability", "Cut sets", "Seconds", "MB"), table)


def grid(side):
    """A square of components, each joined to its neighbours, from the left side to the right."""
    cells = [[f"c{row * side + column + 1}" for column in range(side)] for row in range(side)]
    lines = [["in", *row, "out"] for row in cells] + list(zip(*cells, strict=True))
    return {"network": {"edges": [list(edge) for line in lines for edge in pairwise(line)]}}


def structures():
    part = {"mttf": "2 years", "replace_time": {"distribution": "exponential", "mean": 24}}
    worn = {"life": {"distribution": "weibull", "shape": 2, "mean": 2500}, "replace_time": 24}
    cases = [
        ("5 by 5 grid", 25, grid(5), part),
        ("10 by 10 grid", 100, grid(10), part),
        ("10 by 10 grid, Weibull lives", 100, grid(10), worn),
        (
            "9,900 of 10,000, Weibull lives",
            10_000,
            {"k_of_n": {"k": 9900, "of": "c{1..10000}"}},
            worn,
        ),
    ]
    table = []
    for name, count, structure, own in cases[:1] + cases:
        components = [{"id": f"c{{1..{count}}}", "part": "p"}]
        keys = {"horizon": "1 year", "parts": {"p": own}, "components": components}
        keys["structure"] = structure
        solving, solved = cpu(lambda keys=keys: diagsim.simulate(keys, exact=True))
        analysing, _ = cpu(lambda keys=keys: diagsim.analyze(keys))
        table.append(
            (name, f"{solved.downtime_hours.mean / 8760:.6g}", f"{solving:.2f}", f"{analysing:.2f}")
        )
    print_table(("Structure", "Unavailability", "simulate --exact", "analyze"), table[1:])


if __name__ == "__main__":
    data = Path(sys.argv[1])
    diagsim.analyze(data / "aralia" / "baobab1.xml")  # Loads the compiled code.
    with tempfile.TemporaryDirectory() as temporary:
        beside_scram(data, answers(data), Path(temporary))
        hardest(data, Path(temporary))
    structures()
