"""The simulator beside RePyability and plain SimPy.

RePyability's first run compiles for minutes.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import simulator_peers as peers
from spares import exponential_link
from timing import DIAGSIM, SCENARIOS, print_table, process, seconds, side_by_side, write_scenario

import diagsim

MODEL = SCENARIOS / "radio_link_benchmark.yaml"
RUNS = 100_000


def against_peers():
    link, theirs = diagsim.load(MODEL), peers.repyability_model()
    unlimited = dict.fromkeys(link.parts, "unlimited")

    def ours(**options):
        return 1 - diagsim.simulate(link, runs=RUNS, **options).availability.mean

    jobs = {
        "diagsim, unlimited spares": (RUNS, lambda: ours(stock=unlimited, workers=1)),
        "RePyability, Numba engine": (RUNS, lambda: peers.repyability(theirs, RUNS)),
        "diagsim, pooled spares": (RUNS, lambda: ours(workers=1)),
        "plain SimPy, pooled spares": (2000, lambda: peers.plain_simpy(2000)),
        "diagsim, pooled spares, two workers": (RUNS, lambda: ours(workers=2)),
    }
    times = side_by_side(*(job for _, job in jobs.values()))
    rates = [runs / time for (runs, _), time in zip(jobs.values(), times, strict=True)]
    ratios = [
        f"{rates[0] / rates[1]:.2f}x",
        "",
        f"{rates[2] / rates[3]:.0f}x",
        "",
        f"{rates[4] / rates[2]:.2f}x",
    ]
    rows = [
        (name, f"{rate:,.0f}", f"{job():.3g}", ratio)
        for (name, (_, job)), rate, ratio in zip(jobs.items(), rates, ratios, strict=True)
    ]
    print_table(("Simulator", "Histories a second", "Unavailability", "Ratio"), rows)


def voting_tree(ids, width):
    """Blocks of up to `width` members, of which all but one must work."""
    while len(ids) > 1:
        groups = [ids[at : at + width] for at in range(0, len(ids), width)]
        ids = [{"k_of_n": {"k": max(len(group) - 1, 1), "of": group}} for group in groups]
    return ids[0]


def cost_of_an_event(folder):
    rows = []
    for size in 11, 10_000:
        ids = [f"c{at}" for at in range(size)]
        part = {"mttf": 8000, "replace_time": {"distribution": "exponential", "mean": 24}}
        components = [{"id": name, "part": "p"} for name in ids]
        path = write_scenario(
            folder / "tree.yaml",
            horizon=87_600,
            parts={"p": part},
            components=components,
            structure=voting_tree(ids, 4),
        )
        system, runs = diagsim.load(path), 1_500_000 // size
        events = 2 * runs * diagsim.simulate(system, runs=runs).parts["p"].failures.mean
        job = partial(diagsim.simulate, system, runs=runs, workers=1)
        rows.append((f"{size:,}", 1e9 * seconds(job) / events))
    print_table(
        ("Components", "ns an event", "Ratio"),
        [(n, f"{t:.0f}", f"{t / rows[0][1]:.2f}x") for n, t in rows],
    )


def large_standby(folder):
    rows = []
    for size in 10_000, 100_000:
        ids = f"c{{1..{size}}}"
        part = {"mttf": "2 years", "replace_time": {"distribution": "exponential", "mean": 24}}
        keys = {"horizon": "1 year", "parts": {"p": part}, "components": [{"id": ids, "part": "p"}]}
        structures = {"series": ids}, {"standby": {"k": size * 9 // 10, "of": ids}}
        paths = (write_scenario(folder / "large.yaml", structure=own, **keys) for own in structures)
        times = [process(DIAGSIM, "simulate", path, "--runs", 10)[0] for path in paths]
        rows.append((f"{size:,}", *(f"{time:.1f}" for time in times)))
    print_table(("Components", "In series (s)", "A tenth on standby (s)"), rows)


def coverage():
    """How often the 95% interval holds the exact unavailability, over seeds."""
    link = exponential_link()
    cases = [
        ("Benchmark model, unlimited spares", diagsim.load(MODEL), [None] * 4, 1000, 1000),
        ("Radio link, stocks 1, 3, 1, 7", link, [1, 3, 1, 7], 1000, 1000),
        ("Radio link, stocks 3, 2, 2, 13", link, [3, 2, 2, 13], 10_000, 500),
    ]
    rows = []
    for name, system, units, runs, seeds in cases:
        stock = dict(zip(system.parts, units, strict=True))
        truth = diagsim.simulate(system, stock=stock, exact=True).availability.mean
        found = (
            diagsim.simulate(system, stock=stock, runs=runs, seed=seed).availability
            for seed in range(seeds)
        )
        rows.append(
            (
                name,
                f"{runs:,}",
                f"{seeds:,}",
                f"{sum(e.low <= truth <= e.high for e in found) / seeds:.1%}",
            )
        )
    print_table(("Model", "Histories", "Seeds", "Coverage"), rows)


def whole_commands(folder):
    rows = [("--help", *min(process(DIAGSIM, "--help") for _ in range(5)))]
    for runs in 1000, 100_000, 3_000_000:
        rows.append(
            (
                f"simulate --runs {runs}",
                *min(process(DIAGSIM, "simulate", MODEL, "--runs", runs) for _ in range(2)),
            )
        )
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "empty")
    rows.append(
        (
            "simulate --runs 1000, with nothing compiled",
            *process(DIAGSIM, "simulate", MODEL, "--runs", 1000),
        )
    )
    print_table(
        ("Command", "Seconds", "Peak MB"),
        [(f"`{name}`", f"{time:.2f}", f"{peak:.0f}") for name, time, peak in rows],
    )


if __name__ == "__main__":
    against_peers()
    coverage()
    with tempfile.TemporaryDirectory() as scratch:
        cost_of_an_event(Path(scratch))
        large_standby(Path(scratch))
        whole_commands(Path(scratch))
