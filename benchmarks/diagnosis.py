"""The test strategies. Optional argument: the folder of tsq's instances and optima.csv."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean, median

import pandas as pd
from inputs import sequencing
from timing import DIAGSIM, SCENARIOS, print_table, process, seconds, side_by_side, write_scenario

import diagsim


def measure(name, scenarios, optima=None):
    plans = {
        s: [diagsim.plan(each, strategy=s) for each in scenarios]
        for s in ("entropy", "lookahead", "optimal")
    }
    times = [seconds(lambda: diagsim.plan(each, strategy="optimal"), 1) for each in scenarios]  # noqa: B023
    least = optima or [plan.expected_cost for plan in plans["optimal"]]
    gaps = {
        s: [plan.expected_cost / cost - 1 for plan, cost in zip(found, least, strict=True)]
        for s, found in plans.items()
    }
    return (
        name,
        f"{sum(plan.optimal for plan in plans['optimal'])} of {len(scenarios)}",
        f"{max(map(abs, gaps['optimal'])):.0e}" if optima else "",
        f"{median(times):.3f}",
        f"{max(times):.2f}",
        f"{mean(gaps['lookahead']):.2%}",
        f"{mean(gaps['entropy']):.2%}",
    )


def large_plans(folder):
    path, rows = sequencing(folder, 1, 10_000, 2000), []
    deep = folder / "deep.yaml"
    deep.write_text(
        'components: ["c{0..10000}"]\ntests: [{id: "t{k}", each: {k: 1..10000}, covers: "c{k}"}]'
    )
    for name, file in ("10,000 x 2,000, from a matrix", path), ("10,000 levels deep", deep):
        for strategy in "entropy", "auto":
            time, peak = process(DIAGSIM, "plan", file, "--strategy", strategy, "--json")
            rows.append((name, strategy, f"{time:.1f}", f"{peak:.0f}"))
    print_table(("Whole command", "Strategy", "Seconds", "Peak MB"), rows)


SIGNAL_PATHS = {
    "chain": lambda n: [[f"c{{1..{n}}}"]],
    "20 paths": lambda n: [[f"c{{{k + 1}..{k + n // 20}}}"] for k in range(0, n, n // 20)],
    "converging tree": lambda n: [[f"c{k}", f"c{k // 2}"] for k in range(2, n + 1)],
    "diverging tree": lambda n: [[f"c{k // 2}", f"c{k}"] for k in range(2, n + 1)],
}


def growth(folder):
    """Whole commands, with a probe at every component."""
    rows = []
    for shape, paths in SIGNAL_PATHS.items():
        files = [
            write_scenario(
                folder / f"probed{n}.yaml",
                components=[f"c{{1..{n}}}"],
                signal_paths=paths(n),
                tests=[{"id": "t{k}", "each": {"k": f"1..{n}"}, "probe": "c{k}"}],
            )
            for n in (2000, 20_000)
        ]
        for command in "check", "diagnose", "plan":
            best = [min(process(DIAGSIM, command, f, "--json") for _ in range(2)) for f in files]
            rows.append((shape, command, *(f"{time:.1f} s, {peak:.0f} MB" for time, peak in best)))
    print_table(("Signal paths", "Command", "2,000 components", "20,000"), rows)


def local_processes(folder):
    """Each call starts its own processes, so their start-up is counted."""
    rows = []
    for experiment in (
        "{kind: learning_curve, repeats: 10}",
        "{kind: learning_curve}",
        "{kind: learning_curve, repeats: 1000}",
        "{kind: closed_loop}",
        "{kind: closed_loop, runs: 200}",
    ):
        changes = {"experiments": f"[{experiment}]"}
        system = diagsim.load(SCENARIOS / "communication_system.yaml", changes=changes)
        jobs = [partial(diagsim.run, system, out=folder / "run", workers=n) for n in (1, 2)]
        one, two = side_by_side(*jobs, repeats=1)
        rows.append((f"`{experiment}`", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x"))
    print_table(("Experiment, with its report", "One worker, s", "Two", "Speed-up"), rows)


def closed_loop():
    system, rows = diagsim.load(SCENARIOS / "communication_system.yaml"), []
    for learner in "known", "presumption-tree", "blend":

        def job(learner=learner):
            return diagsim.simulate(system, learner=learner, runs=20)

        faults = 20 * sum(part.failures.mean for part in job().parts.values())
        rows.append((learner, f"{1000 * seconds(job, 2) / faults:.2f}"))
    print_table(("Closed loop", "ms a fault, with refitting, tests and SimPy"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table = [
            measure(
                "fresh, 60 x 40",
                [diagsim.load(sequencing(Path(scratch), seed)) for seed in range(24)],
            )
        ]
        for data in map(Path, sys.argv[1:]):
            known = pd.read_csv(data / "optima.csv")
            table.append(
                measure(
                    "tsq's",
                    [diagsim.load(data / f"{stem}.yaml") for stem in known["scenario"]],
                    list(known["least_expected_cost"]),
                )
            )
        print_table(
            (
                "Instances",
                "Proven",
                "Largest error",
                "Median s",
                "Slowest s",
                "`lookahead` gap",
                "`entropy` gap",
            ),
            table,
        )
        large_plans(Path(scratch))
        growth(Path(scratch))
        local_processes(Path(scratch))
    closed_loop()
