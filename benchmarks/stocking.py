"""How well stock sized from few failures holds up. Optional argument: the number of fleets.

Each fleet has its own size, shape of life and length of log, and about 15 failures on record. What
diagsim makes of those is scored under the true lives and the true ages.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from timing import ROOT, print_table

import diagsim

sys.path.insert(0, str(ROOT))
from tests.records.fleets import renewals, write_fleet

YEAR, FAILURES, TARGET = 8760.0, 15, 0.99
PUMP = {"turnaround": "90 days", "cost": 1}


def true_life(rng, units, hours, before):
    """A Weibull life under which the log holds about `FAILURES`."""
    shape, scale = rng.uniform(0.8, 3.5), hours * units / FAILURES
    for _ in range(8):
        starts = rng.uniform(0, hours / 2, 10 * units) - before
        rows, _ = renewals(rng, stats.weibull_min(shape, scale=scale), starts, hours)
        logged = sum(hour >= 0 for _, hour in rows) / 10
        scale *= ((logged + 1) / (FAILURES + 1)) ** (1 / max(shape, 1.5))
    return shape, scale


def scores(seed, folder):
    rng = np.random.default_rng(seed)
    units, hours = int(rng.integers(10, 80)), rng.uniform(2, 8) * YEAR
    before, has_dates = [(0.0, True), (3 * hours, True), (10 * hours, False)][seed % 3]
    shape, scale = true_life(rng, units, hours, before)
    law = stats.weibull_min(shape, scale=scale)
    keys, faults, ages = write_fleet(
        folder, rng, law, units, hours, before=before, in_service=has_dates
    )
    fitted = diagsim.load(keys | {"parts": {"pump": {"life": "records", **PUMP}}})
    point = replace(fitted, parts={"pump": replace(fitted.parts["pump"], fit=None)})
    life = {"distribution": "weibull", "shape": shape, "scale": scale}
    truth = {
        "horizon": "1 year",
        "parts": {"pump": {"life": life, **PUMP}},
        "components": [{"id": f"u{at}", "part": "pump", "age": age} for at, age in enumerate(ages)],
    }
    diagsim.simulate(truth, runs=2000, faults_out=folder / "next.parquet")
    counts = np.bincount(pd.read_parquet(folder / "next.parquet")["run"], minlength=2000)
    for name, scenario in ("With the fit's uncertainty", fitted), ("The point estimate", point):
        low, high = diagsim.simulate(scenario, runs=4000).parts["pump"].failures_range
        stock = diagsim.optimize(scenario, target=TARGET, effort=0.01).best.stock
        yield {
            "lives": name,
            "log": ("from new", "of old units", "of undated units")[seed % 3],
            "failures": len(faults),
            "held": np.mean((low <= counts) & (counts <= high)),
            "stock": stock["pump"],
            "availability": diagsim.simulate(truth, stock=stock, runs=10_000).availability.mean,
        }


if __name__ == "__main__":
    fleets = int(sys.argv[1]) if sys.argv[1:] else 200
    with tempfile.TemporaryDirectory() as scratch:
        found = pd.DataFrame(row for seed in range(fleets) for row in scores(seed, Path(scratch)))
    found = pd.concat([found.assign(log="all"), found])
    print_table(
        ("Lives", "Logs", "Failures", "Range holds", "Spares", "Mean availability", "Reach 99%"),
        [
            (
                *key,
                f"{own['failures'].mean():.1f}",
                f"{own['held'].mean():.1%}",
                f"{own['stock'].mean():.2f}",
                f"{own['availability'].mean():.2%}",
                f"{(own['availability'] >= TARGET).mean():.0%}",
            )
            for key, own in found.groupby(["lives", "log"], sort=False)
        ],
    )
