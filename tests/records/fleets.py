"""Made-up records of a fleet whose true lives are known."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2015-01-01")


def renewals(rng, law, starts, end):
    """The unit and hour of each failure until `end`, and the hour of each unit's last renewal."""
    rows, last = [], np.array(starts, float)
    for unit, now in enumerate(last):
        while (now := now + law.rvs(random_state=rng)) < end:
            rows.append((unit, now))
            last[unit] = now
    return rows, last


def dated(hours):
    return (START + pd.to_timedelta(hours, "h")).strftime("%Y-%m-%d %H:%M")


def write_fleet(folder, rng, law, units, hours, *, before=0.0, in_service=True):
    """Write assets.csv and faults.csv. Return the scenario's keys, the faults and the true ages.

    The fleet has run for `before` hours when the log, of so many `hours`, begins.
    """
    starts = rng.uniform(0, hours / 2, units) - before
    rows, last = renewals(rng, law, starts, hours)
    faults = pd.DataFrame([row for row in rows if row[1] >= 0], columns=["unit", "hour"])
    assets = pd.DataFrame({"id": [f"u{at}" for at in range(units)], "part": "pump"})
    if in_service:
        assets["in_service"] = dated(starts)
    assets.to_csv(folder / "assets.csv", index=False)
    log = {
        "component": [f"u{at}" for at in faults["unit"]],
        "date": dated(faults["hour"].to_numpy()),
    }
    pd.DataFrame(log).to_csv(folder / "faults.csv", index=False)
    keys = {
        "horizon": "1 year",
        "records": {"faults": str(folder / "faults.csv"), "since": dated(0), "until": dated(hours)},
        "components": str(folder / "assets.csv"),
        "parts": {"pump": {"life": "records"}},
    }
    return keys, faults, hours - last
