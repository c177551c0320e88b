"""The fault learners. Optional arguments: folders with a components.csv and a faults.csv."""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import as_files, assets
from scipy.special import softmax
from timing import DIAGSIM, print_table, process

import diagsim
from diagsim.common.intervals import mean_of
from diagsim.learning.evidence import Evidence, Inventory
from diagsim.learning.log_linear import LogLinear
from diagsim.learning.registry import new_learner, probabilities
from diagsim.learning.scoring import FOLDS, contenders, cut_points, score_fold
from diagsim.records.read import read_records
from diagsim.records.reading import Reading
from diagsim.tables.categories import Categories

SCORED = 200


class Ridge(LogLinear):
    """The rival: one fixed strength."""

    def __init__(self):
        super().__init__(spreads=(0.5,))


LEARNERS = {"no learning": "uniform", "ridge": Ridge, "log-linear": "log-linear", "blend": "blend"}


def bits(inventory, log, learner, trained):
    """Per fault, on those after each of ten windows that are spread evenly over the log."""
    scores = []
    for start in np.linspace(0, len(log) - trained - SCORED, 10).astype(int):
        shares = diagsim.learn(
            inventory, log[start : start + trained], learner=learner
        ).probabilities
        scores.append(-np.log2(shares[log["component"][start + trained :][:SCORED]]).mean())
    return f"{np.mean(scores):.3f}"


def real_logs(folders):
    rows = []
    for folder in folders:
        inventory, log = (
            pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
            for name in ("components", "faults")
        )
        weights = inventory["exposure"].astype(float) if "exposure" in inventory else None
        noise = log.assign(
            component=inventory["id"]
            .sample(len(log), replace=True, weights=weights, random_state=0)
            .to_numpy()
        )
        for name, faults in (folder.name, log), (f"{folder.name}, faults at random", noise):
            rows += [
                (name, n, *(bits(inventory, faults, learner, n) for learner in LEARNERS.values()))
                for n in (20, 200)
            ]
    print_table(("Log", "Training faults", *LEARNERS), rows)


def nested_fleet(draws, units, *, bad_small_models):
    """6 makers, 36 models and 5 sizes. Six models hold most units, and 22 hold a handful each."""
    maker = np.concatenate([draws.choice(3, 30), np.arange(6)])
    size = draws.permutation(np.append(np.arange(5), draws.choice(5, 31)))
    numbers = np.repeat([1, 0.12, 0.003], [6, 8, 22]) * draws.uniform(0.2, 1, 36)
    model = np.append(np.arange(36), draws.choice(36, units - 36, p=numbers / numbers.sum()))
    effects = (
        draws.normal(0, 0.8, 6)[maker] + draws.normal(0, 0.5, 36) + draws.normal(0, 0.3, 5)[size]
    )
    effects[6:] += bad_small_models * draws.exponential(1, 30)
    attributes = tuple(
        Categories(name, tuple(map(str, range(codes.max() + 1))), codes[model])
        for name, codes in {"maker": maker, "model": np.arange(36), "size": size}.items()
    )
    return Inventory(list(map(str, range(units))), attributes, np.ones(units)), model, effects


def nested(repeats=50, faults=20, units=22_000):
    """Bits a fault more than the true shares take, from a short log."""
    cases = {
        "independent faults": (False, 0, 1),
        "small models are worse": (True, 0, 1),
        "and rates wander": (True, 0.7, 1),
        "bursts of 2 on one model": (False, 0, 2),
    }
    rows = []
    for name, (bad_small_models, wander, burst) in cases.items():
        losses = []
        for draws in map(np.random.default_rng, range(repeats)):
            inventory, model, effects = nested_fleet(
                draws, units, bad_small_models=bad_small_models
            )
            truth, then = (softmax((effects + draws.normal(0, s, 36))[model]) for s in (0, wander))
            kinds = np.repeat(
                model[draws.choice(units, faults, p=then)], draws.geometric(1 / burst, faults)
            )
            failed = [draws.choice(np.flatnonzero(model == kind)) for kind in kinds[:faults]]
            evidence = Evidence.of(inventory, failed, np.arange(faults) // 3)
            shares = (probabilities(new_learner(it), evidence) for it in LEARNERS.values())
            losses.append([truth @ np.log2(truth / found) for found in shares])
        rows.append((name, *(f"{loss:.3f}" for loss in np.mean(losses, axis=0))))
    print_table((f"Nested attributes, {faults} faults", *LEARNERS), rows)


def speeds(folders, scratch):
    cases = {
        "5,000 components, 5 attributes of 4 values, 2,000 faults": lambda: as_files(
            scratch, *assets(5000, [4] * 5, 2000)
        ),
        **{f.name: lambda f=f: (f / "components.csv", f / "faults.csv") for f in folders},
        "200,000 components, 20 attributes, 100,000 faults": lambda: as_files(
            scratch, *assets(200_000, [2, 3, 5, 10, 50] * 4, 100_000)
        ),
    }
    rows = []
    for name, make in cases.items():
        paths = make()
        runs = [
            process(DIAGSIM, "learn", *paths, "--learner", learner)
            for learner in ("presumption-tree", "blend")
        ]
        proven = diagsim.learn(*paths, learner="presumption-tree").tree.optimal
        rows.append(
            (
                name,
                *(f"{wall:.1f} s, {peak:.0f} MB" for wall, peak in runs),
                "yes" if proven else "no",
            )
        )
    print_table(("Whole command", "`presumption-tree`", "`blend`", "Tree proven"), rows)


def comparison():
    """Most of it is the presumption tree, which spends its whole budget on each fold."""
    tables = assets(1000, [2, 3, 4, 6, 10], 5000)
    diagsim.compare(*assets(100, [4], 50))
    start = time.process_time()
    diagsim.compare(*tables)
    row = "1,000 components, 5 attributes, 5,000 faults", f"{time.process_time() - start:.1f}"
    print_table(("`compare`", "CPU seconds"), [row])


def tree_in_folds(folders):
    """The tree with the work that `compare` gives it, against the tree with that of `learn`."""
    cases = {"1,000 components, 5,000 faults": assets(1000, [2, 3, 4, 6, 10], 5000)}
    cases |= {f.name: (f / "components.csv", f / "faults.csv") for f in folders}
    rows = []
    for name, tables in cases.items():
        evidence = Evidence.from_records(read_records(*tables, Reading()))
        folds = list(pairwise(cut_points(evidence, FOLDS)))
        (bits, caught), (full_bits, full_caught) = (
            np.hstack([score_fold(tree, evidence, *fold) for fold in folds])
            for tree in (contenders([])["presumption-tree"], "presumption-tree")
        )
        both = np.isfinite(bits + full_bits)
        rows.append(
            (
                name,
                f"{mean_of(bits[both] - full_bits[both]):.4f}",
                f"{mean_of(caught - full_caught):.2%}",
                f"{np.isinf(bits).sum()} against {np.isinf(full_bits).sum()}",
            )
        )
    print_table(("With less work", "More bits a fault", "More caught", "Rows ruled out"), rows)


if __name__ == "__main__":
    given = list(map(Path, sys.argv[1:]))
    diagsim.learn(*assets(100, [4], 50), learner="presumption-tree")
    real_logs(given)
    nested()
    comparison()
    tree_in_folds(given)
    with tempfile.TemporaryDirectory() as temporary:
        speeds(given, Path(temporary))
