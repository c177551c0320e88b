"""The time and memory that reading large tables takes. Optional argument: the rows."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import print_table, process

READ = """
import sys
from diagsim.tables.reader import read_table
from diagsim.tables.values import Spelling, times
table = read_table(sys.argv[1], role="table")
if "date" in table.columns:
    times(table, "date", Spelling())
"""


def frames(rows):
    """A state table has few values in a column, and in a log nearly all differ."""
    draws = np.random.default_rng(0)
    states = {
        f"c{at}": pd.Categorical.from_codes(draws.integers(2, size=rows), ["up", "down"])
        for at in range(30)
    }
    log = {
        "order": np.arange(rows),
        "component": [f"P{at}" for at in draws.integers(20_000, size=rows)],
        "date": pd.Timestamp("2010") + pd.to_timedelta(draws.integers(4e8, size=rows), "s"),
        "cost": draws.integers(100_000, size=rows) / 100,
    }
    return {"30 states": pd.DataFrame(states), "A log": pd.DataFrame(log)}


def main(rows):
    results = []
    with TemporaryDirectory() as folder:
        for name, frame in frames(rows).items():
            frame.to_csv(Path(folder, "table.csv"), index=False)
            frame.to_parquet(Path(folder, "table.parquet"))
            for path in sorted(Path(folder).iterdir()):
                runs = [process(sys.executable, "-c", READ, path) for _ in range(3)]
                seconds, peak = np.min(runs, axis=0)
                results.append([name, path.suffix, f"{seconds:.2f}", f"{peak:.0f}"])
    print_table([f"{rows:,} rows", "File", "Seconds", "Peak MB"], results)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
