"""How often fits to made-up records hold the truth. Optional argument: the fleets of each kind."""

import sys

import numpy as np
import pandas as pd
from scipy import special
from timing import print_table

import diagsim

SHAPE, SCALE, START = 2.5, 1000.0, 10_000
MEAN = SCALE * special.gamma(1 + 1 / SHAPE)
# The least and the most hours before the log at which the places were first filled.
OLD_FLEETS = {
    "One batch, one life old": (1000, 1000),
    "Up to two lives old": (0, 2000),
    "Four to eight lives old": (4000, 8000),
}


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def old_fleet(draws, ages, dates, units=300, hours=350):
    """A short log of units that were renewed unrecorded before it."""
    first = START - draws.uniform(*ages, units)
    times = np.cumsum(np.column_stack([first, SCALE * draws.weibull(SHAPE, (units, 25))]), axis=1)
    place, nth = np.nonzero((times > START) & (times < START + hours))
    in_service = first if dates == "place" else np.where(times <= START, times, 0).max(axis=1)
    (fit,) = diagsim.fit(
        pd.DataFrame({"id": range(units), "in_service": in_service}),
        pd.DataFrame({"component": place, "time": times[place, nth]}),
        distribution="weibull",
        since=START,
        until=START + hours,
    ).fits
    return fit.mean_life.mean / MEAN, holds(fit.mean_life, MEAN)


def mended_fleet(draws, units, spread, shape):
    """Units with their own windows, whose rates have this variance about their mean."""
    ends, rates = draws.uniform(300, 900, units), draws.gamma(1 / spread, spread, units)
    scale = 200 if units > 1 else 600 / 30 ** (1 / shape)
    unit = np.repeat(np.arange(units), draws.poisson(rates * (ends / scale) ** shape))
    ages = ends[unit] * draws.random(len(unit)) ** (1 / shape)
    rows = {"unit": [*unit, *range(units)], "time": [*ages, *ends]}
    table = pd.DataFrame(rows | {"failed": [1] * len(unit) + [0] * units})
    (fit,) = diagsim.fit(table, repair="minimal", within=300).fits
    count = draws.poisson(rates @ (((ends + 300) / scale) ** shape - (ends / scale) ** shape))
    has_trend = fit.trend.direction != "none"
    return holds(fit.parameters["shape"], shape), holds(fit.forecast.faults, count), has_trend


def main(fleets):
    draws, rows = np.random.default_rng(0), []
    for name, ages in OLD_FLEETS.items():
        for dates in "place", "unit":
            ratios, held = np.transpose([old_fleet(draws, ages, dates) for _ in range(fleets // 4)])
            rows.append([name, dates, f"{np.median(ratios):.2f}", f"{held.mean():.0%}"])
    print_table(["Fleet", "Dates are of the", "Mean life over the truth", "Held"], rows)
    rows = []
    for name, units, spread in ("One unit", 1, 1e-6), ("15 alike", 15, 1e-6), ("15 unlike", 15, 1):
        wearing, steady = (
            np.mean([mended_fleet(draws, units, spread, shape) for _ in range(fleets)], axis=0)
            for shape in (1.4, 1)
        )
        rows.append([name, *(f"{share:.0%}" for share in (*wearing[:2], steady[2]))])
    print_table(["Mended units", "Shape held", "Count held", "False trends"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
