"""How near faults a year come to a known truth. Optional argument: the logs in each cell."""

import sys
from itertools import product

import numpy as np
import pandas as pd
from timing import print_table

import diagsim

START, COMPONENTS = pd.Timestamp("2018-01-01"), 60
KINDS = ("steady", "growing", "shrinking", "seasonal", "rising", "rising in a line", "falling")
KINDS += ("doubled", "seasonal and rising", "in clumps")
FORMS = {"events": None, "daily": "D", "monthly": "M", "yearly": "Y"}


def synthetic(kind, form, faults, seed, years=5):
    """An inventory, a log with about so many faults, and each component's true faults a year now.

    Components differ by their type, their exposure and their own luck. A growing fleet triples, a
    shrinking one loses two thirds, and a rising rate doubles. Odd seeds date a total at the start
    of its period, and even ones at the end. Every other pair of seeds lists the totals of 0.
    """
    draws = np.random.default_rng(seed)
    days = pd.date_range(START, START + pd.DateOffset(years=years), inclusive="left")
    types, exposure = draws.integers(3, size=COMPONENTS), draws.uniform(0.5, 2, COMPONENTS)
    rates = exposure * np.array([0.5, 1, 2])[types] * draws.gamma(6, size=COMPONENTS)
    inventory = pd.DataFrame(
        {"id": range(COMPONENTS), "type": np.array(list("abc"))[types], "exposure": exposure}
    )
    serving = np.ones((COMPONENTS, len(days)), bool)
    if kind in ("growing", "shrinking"):
        day, changes = draws.integers(len(days), size=COMPONENTS), np.arange(COMPONENTS) % 3 > 0
        inventory["in_service" if kind == "growing" else "retired"] = days[day].where(changes)
        since = np.arange(len(days)) - day[:, None]
        serving[changes] = (since >= 0 if kind == "growing" else since <= 0)[changes]
    ago = 1 - (np.arange(len(days)) + 0.5) / len(days)
    level = {
        "rising": 0.5**ago,
        "seasonal and rising": 0.5**ago,
        "rising in a line": 1 - ago * 2 / 3,
        "falling": 2**ago,
        "doubled": np.where(ago < 0.4, 1, 0.5),
    }.get(kind, np.ones(len(days)))
    if "seasonal" in kind:
        level = level * (1 + 0.8 * np.cos(2 * np.pi * (ago * years + draws.random())))
    rates *= faults / (rates @ serving @ level)
    means = rates[:, None] * serving * level
    if kind == "in clumps":
        means = means * draws.gamma(s := faults / len(days) / 2, 1 / s, len(days))
    counts = draws.poisson(means)
    now = serving[:, -1] if kind != "shrinking" else ~changes
    return inventory, as_log(counts, serving, days, FORMS[form], seed, draws), 365 * rates * now


def as_log(counts, serving, days, period, seed, draws):
    if period is None:
        component, day = np.repeat(np.nonzero(counts), counts[counts > 0], axis=1)
        seconds = pd.to_timedelta(draws.integers(86_400, size=len(day)), "s")
        return pd.DataFrame({"component": component, "date": days[day] + seconds})
    periods = days.to_period(period)
    firsts = np.flatnonzero(~periods.duplicated())
    counts, serving = (np.add.reduceat(by_day, firsts, axis=1) for by_day in (counts, serving))
    dates = periods[firsts].to_timestamp(how="start" if seed % 2 else "end").normalize()
    component, at = np.nonzero(serving if seed % 4 > 1 and period != "D" else counts)
    return pd.DataFrame({"component": component, "date": dates[at], "count": counts[component, at]})


def study(kind, form, faults, seeds, years=5):
    """The median of estimate over truth, and the coverage of the total and of the components."""
    ratios, totals, components = [], [], []
    for seed in seeds:
        inventory, log, truth = synthetic(kind, form, faults, seed, years)
        learned = diagsim.learn(inventory, log)
        total, ranking = learned.faults_per_year_interval, learned.ranking
        own = truth[ranking["id"].astype(int)]
        ratios.append(total.mean / truth.sum())
        totals.append(total.low <= truth.sum() <= total.high)
        covered = (ranking["per_year_low"] <= own) & (own <= ranking["per_year_high"])
        components.append(covered[own > 0].mean())
    return np.median(ratios), np.mean(totals), np.mean(components)


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 200

    def rows():
        for at, (kind, faults) in enumerate(product(KINDS, (60, 3000))):
            # No two cells share their draws, so that chance does not repeat down the table.
            firsts = (repeats * (at * len(FORMS) + column) for column in range(len(FORMS)))
            results = (
                study(kind, form, faults, range(first, first + repeats))
                for form, first in zip(FORMS, firsts, strict=True)
            )
            yield kind, faults, *("{:.2f}, {:.0%}, {:.0%}".format(*found) for found in results)

    print("Median of estimate / truth, coverage of the total, coverage of the components\n")
    print_table(("Five years", "Faults", *FORMS), rows())
