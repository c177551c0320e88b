"""Every command and its API call, on a small input, a usual one, and one ten times larger."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import as_files, assets, fleet, sequencing
from timing import DIAGSIM, print_table, process, seconds, write_scenario

import diagsim


def pools(folder, parts):
    part = {"mttf": 50_000, "stock": 1, "turnaround": {"distribution": "exponential", "mean": 500}}
    names = [f"p{at}" for at in range(parts)]
    return write_scenario(
        folder / "pools.yaml",
        horizon="10 years",
        parts={
            name: part | {"cost": 10 + at, "mttf": 50_000 + 999 * at}
            for at, name in enumerate(names)
        },
        components=[{"id": f"{name}_{{1..3}}", "part": name} for name in names],
    )


def cases(folder, rows):
    draws = np.random.default_rng(0)
    columns = draws.integers(3, size=(rows, 20))
    frame = (
        pd.DataFrame(columns)
        .add_prefix("v")
        .assign(System=draws.random(rows) < columns[:, :3].mean(axis=1) / 3)
    )
    frame.to_csv(folder / "cases.csv", index=False)
    return [folder / "cases.csv"]


def tables(folder, components):
    return as_files(folder, *assets(components, [2, 3, 5, 10], components))


def fleets(folder, parts):
    return [fleet(folder, parts, 3, experiments=[{"kind": "availability", "runs": 1000}])]


def plans(folder, components):
    return [sequencing(folder, 1, components, 10 + components // 5)]


# The command, its function, its options, what grows, the three sizes, and how to make an input.
JOBS = [
    ("check", diagsim.check, {}, "parts", (4, 100, 1000), fleets),
    ("run", diagsim.run, {}, "parts", (4, 20, 200), fleets),
    ("simulate", diagsim.simulate, {"runs": 1000}, "parts", (4, 20, 200), fleets),
    (
        "simulate",
        diagsim.simulate,
        {"exact": True},
        "parts",
        (4, 20, 200),
        lambda f, n: [pools(f, n)],
    ),
    ("optimize", diagsim.optimize, {}, "parts, exact", (2, 10, 100), lambda f, n: [pools(f, n)]),
    ("optimize", diagsim.optimize, {}, "parts, fleet", (4, 20, 200), fleets),
    ("learn", diagsim.learn, {}, "components and faults", (100, 5000, 50_000), tables),
    ("compare", diagsim.compare, {}, "components and faults", (100, 5000, 50_000), tables),
    ("plan", diagsim.plan, {}, "components", (20, 200, 2000), plans),
    ("diagnose", diagsim.diagnose, {}, "components", (20, 200, 2000), plans),
    ("network", diagsim.learn_network, {}, "rows", (1000, 100_000, 1_000_000), cases),
]


def row(folder, command, function, options, grows, sizes, make):
    flags = [
        f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()
    ]
    place = {"out": folder / "results"} if command == "run" else {}
    cells = []
    for size in sizes:
        paths = make(folder, size)
        call = seconds(lambda: function(*paths, **options, **place), 1)  # noqa: B023
        time, peak = process(
            DIAGSIM, command, *paths, *flags, "--json", *(f"--out={out}" for out in place.values())
        )
        cells.append(f"{time:.2f} / {call:.2f}")
    return (
        f"`{' '.join([command, *flags])}`",
        f"{' / '.join(f'{size:,}' for size in sizes)} {grows}",
        *cells,
        f"{peak:.0f}",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = "Command", "Sizes", "Small", "Usual", "Ten times", "Peak MB"
        print_table(header, [row(Path(scratch), *job) for job in JOBS])
    print_table(
        ("Command", "Seconds"),
        [
            (f"`{word}`", f"{min(process(DIAGSIM, word) for _ in range(5))[0]:.2f}")
            for word in ("--help", "example", "schema")
        ],
    )
