"""The time and memory of whole commands on large records. Optional argument: the units.

Each unit has about ten rows in the fault log, and one in the log of replacements.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import DIAGSIM, print_table, process

START, YEARS, PARTS = pd.Timestamp("2015-01-01"), 10, 20
KEY = "--id", "machine,part", "--component", "machine,part"


def write_records(folder, units):
    """A fleet that wears out and is older than its logs, dated by the day and by the second."""
    draws = np.random.default_rng(0)
    machine, part = np.divmod(np.arange(units), PARTS)
    keys = pd.DataFrame(
        {"machine": [f"M{at:05}" for at in machine], "part": [f"p{at}" for at in part]}
    )
    installed = -draws.uniform(0, 3, units)
    lives = draws.weibull(2, (units, 45)) * (0.75 + part / 24)[:, None]
    years = installed[:, None] + np.cumsum(lives, axis=1)
    unit, nth = np.nonzero((years > 0) & (years < YEARS))
    order = np.argsort(years[unit, nth])

    def dates(years, to):
        return (START + pd.to_timedelta(years * 365.25, "D")).floor(to)

    keys.assign(in_service=dates(installed, "D")).to_csv(folder / "assets.csv", index=False)
    for name, to in ("days", "D"), ("seconds", "s"):
        log = keys.iloc[unit[order]].assign(
            order=[f"WO-{at}" for at in range(len(unit))],
            date=dates(years[unit, nth][order], to),
            cost=draws.integers(100_000, size=len(unit)) / 100,
        )
        log.to_csv(folder / f"{name}.csv", index=False)
    renewals = keys.assign(date=dates(draws.uniform(0, YEARS, units), "D"))
    renewals.to_csv(folder / "renewals.csv", index=False)
    return len(unit)


def main(units):
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = write_records(folder, units)
        assets, days, seconds, renewals = (
            folder / f"{stem}.csv" for stem in ("assets", "days", "seconds", "renewals")
        )
        by_part = *KEY, "--by", "part"
        commands = {
            "fit, by part": ("fit", assets, days, *by_part),
            "fit, with times of day and replacements": (
                *("fit", assets, seconds, *by_part, "--replacements", renewals),
            ),
            "fit, minimal repair": ("fit", assets, days, *by_part, "--repair", "minimal"),
            "fit, the log alone": ("fit", days, *by_part[2:]),
            "learn": ("learn", assets, days, *KEY),
        }
        results = []
        for title, words in commands.items():
            time, peak = np.min([process(DIAGSIM, *words) for _ in range(2)], axis=0)
            results.append([title, f"{time:.1f}", f"{peak:.0f}"])
    print_table([f"{units:,} units, {rows:,} rows", "Seconds", "Peak MB"], results)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
