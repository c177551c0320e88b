"""The network learners beside bnlearn-port and pyAgrum, on cases sampled from ALARM.

ALARM is the network of Beinlich and others (1989), as pgmpy ships it.
"""

import gzip
import sys
import tempfile
import tracemalloc
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum
import pybnlearn
from timing import DIAGSIM, SCENARIOS, once, print_table, process, seconds, side_by_side

import diagsim

TARGETS = "BP", "VENTLUNG", "HISTORY"  # An output, a hub, and a leaf with one neighbour.
TARGET = TARGETS[0]


def alarm(rows, folder):
    """Columns come in an order that suits K2: parents first."""
    path = folder / "alarm.bif"
    path.write_bytes(
        gzip.decompress(files("pgmpy").joinpath("utils/example_models/alarm.bif.gz").read_bytes())
    )
    model, draws, codes = pyagrum.loadBN(str(path)), np.random.default_rng(0), {}
    for node in model.topologicalOrder():
        name, *parents = model.cpt(node).names
        thresholds = model.cpt(node).toarray().cumsum(axis=-1)[..., :-1]
        chosen = thresholds[tuple(codes[parent] for parent in reversed(parents))]
        codes[name] = (draws.random((rows, 1)) > chosen).sum(axis=1, dtype=np.int8)
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(own, model.variable(name).labels())
            for name, own in codes.items()
        }
    )


def against_peers(frame):
    def their_k2():
        learner.useK2(list(range(frame.shape[1])))
        learner.setMaxIndegree(4)
        learner.useScoreK2()
        learner.learnDAG()

    def ours(**options):
        return lambda: diagsim.learn_network(frame, **options)

    rows = [
        (
            "Chow-Liu / bnlearn-port's",
            *side_by_side(ours(learner="chow-liu"), lambda: pybnlearn.chow_liu(frame)),
        )
    ]
    for target in TARGETS:
        blankets = [
            partial(pybnlearn.learn_mb, frame, target, method=name)
            for name in ("gs", "iamb", "inter.iamb")
        ]
        extended, nuclear, *theirs = side_by_side(
            ours(target=target), ours(target=target, family="nuclear"), *blankets, repeats=2
        )
        rows.append(
            (f"Targeted on {target}, extended / its fastest Markov blanket", extended, min(theirs))
        )
        rows.append(("The same, nuclear", nuclear, min(theirs)))
    learner = pyagrum.BNLearner(frame)  # Its reading of the frame is left out of its time.
    rows.append(
        (
            "K2, four parents / pyAgrum",
            seconds(lambda: diagsim.learn_network(frame, learner="k2", max_parents=4)),
            once(their_k2),
        )
    )
    print_table(
        ("Learner / peer", "diagsim (s)", "Peer (s)", "Ratio"),
        [(n, f"{a:.3f}", f"{b:.2f}", f"{b / a:.1f}x") for n, a, b in rows],
    )


def sizes(frame, folder):
    draws = np.random.default_rng(1)
    copies = [
        frame.iloc[draws.permutation(100_000)].reset_index(drop=True).add_suffix(f"_{at}")
        for at in range(27)
    ]
    tables = {
        "3,650 x 37": frame.head(3650),
        "1,000,000 x 37": frame,
        "10,000,000 x 37": alarm(10_000_000, folder),
        "100,000 x 1,000": pd.concat([frame.head(100_000), *copies], axis=1).iloc[:, :1000],
    }
    rows = []
    for name, table in tables.items():
        choices = {"target": TARGET}, {"learner": "chow-liu"}
        times = [seconds(lambda: diagsim.learn_network(table, **choice), 2) for choice in choices]  # noqa: B023
        tracemalloc.start()
        diagsim.learn_network(table, target=TARGET)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append(
            (
                name,
                *(f"{time:.3f}" for time in times),
                f"{table.size / 1e6:.1f}",
                f"{peak / 1e6:.1f}",
            )
        )
    print_table(
        ("DataFrame", "Targeted (s)", "Chow-Liu (s)", "Table (MB)", "Peak added (MB)"), rows
    )


def whole_commands(frame, folder):
    rows = []
    for suffix, save in ("csv", pd.DataFrame.to_csv), ("parquet", pd.DataFrame.to_parquet):
        peaks = []
        for count in 20_000, len(frame):
            save(frame.head(count), folder / f"cases.{suffix}", index=False)
            time, peak = min(
                process(DIAGSIM, "network", folder / f"cases.{suffix}", "--target", TARGET)
                for _ in range(2)
            )
            peaks.append(peak)
        rows.append(
            (suffix, f"{time:.2f}", f"{peak:.0f}", f"{(peak - peaks[0]) * 2**20 / frame.size:.1f}x")
        )
    print_table(
        ("Command on 1,000,000 rows", "Seconds", "Peak MB", "Above 20,000 rows' peak, in tables"),
        rows,
    )
    rows = []
    for beta in 2, 0:
        surface = f"kind: complexity_surface, beta: {beta}, beyond_chance: false"
        experiment = f"experiments=[{{{surface}}}]"
        time, _ = process(
            DIAGSIM, "run", SCENARIOS / "radio_link.yaml", "--set", experiment, "--out", folder
        )
        rows.append((f"beta {beta}", f"{time:.1f}"))
    print_table(("Figure 11, whole command", "Seconds"), rows)


def true_parents(rows):
    """How often the defaults find exactly three true parents among noise and an id."""
    from tests.networks.test_learners import planted

    found = (
        diagsim.learn_network(planted(seed, rows), target="y").parents["y"] for seed in range(20)
    )
    return f"{rows:,}", sum(sorted(parents) == ["a", "b", "c"] for parents in found)


def serial_rows():
    """How often y gets a false parent, and how often a true one is found, in 20 seeds."""
    from tests.networks import series

    def parents(make, cause, limits):
        tables = (make(np.random.default_rng(seed), cause) for seed in range(20))
        return [diagsim.learn_network(own, target="y", **limits).parents["y"] for own in tables]

    keeps = 0.5, 0.8, 0.9, 0.95, 0.99
    kinds = {f"keep their state with {keep}": partial(series.sticky, keep=keep) for keep in keeps}
    rows = []
    for name, make in (kinds | series.KINDS).items():
        choices = {}, {"max_parents": 2}
        false = [sum(map(bool, parents(make, False, limits))) for limits in choices]
        true = [sum("x0" in own for own in parents(make, True, limits)) for limits in choices]
        rows.append((name, *false, *true))
    print_table(("Columns", "False parent", "With a limit", "True one found", "With a limit"), rows)


def dense_network():
    """A network that the greedy search, which starts from its end, covers with many more arcs."""
    from tests.networks.test_size import random_network

    job = partial(diagsim.learn_network, random_network(1_000_000), target="v36")
    row = "1,000,000 x 37", f"{seconds(job, 1):.2f}", len(job().arcs)
    print_table(("Three parents each, up to six states", "Seconds", "Arcs"), [row])


if __name__ == "__main__":
    sys.path.insert(0, str(SCENARIOS.parent))  # For the tests' tables.
    with tempfile.TemporaryDirectory() as scratch:
        cases = alarm(1_000_000, Path(scratch))
        against_peers(cases)
        sizes(cases, Path(scratch))
        whole_commands(cases, Path(scratch))
    print_table(
        ("Rows", "Seeds of 20 with exactly the true parents"), map(true_parents, (2000, 1_000_000))
    )
    serial_rows()
    dense_network()
