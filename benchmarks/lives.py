"""Fitting lives: speed beside surpyval and relife, known answers, and how often intervals hold.

python benchmarks/lives.py speed [--scale 0.1]
python benchmarks/lives.py answers FOLDER
python benchmarks/lives.py coverage [--samples 4000]
python benchmarks/lives.py borrowing
python benchmarks/lives.py forecasts
python benchmarks/lives.py batches
"""

import argparse
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats
from timing import print_table, side_by_side

from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives

LAWS = {"weibull": stats.weibull_min, "lognormal": stats.lognorm, "gamma": stats.gamma}


def randomly_censored(random, rows, scale=1000.0):
    lives, until = scale * random.weibull(1.8, rows), random.uniform(0, 1800, rows)
    return np.minimum(lives, until), lives <= until


def speed(scale):
    """The peers give normal intervals of the parameters. Ours are profiles, of B10 and mean too."""
    import surpyval
    from relife.lifetime_models import Weibull

    random = np.random.default_rng(1)
    time, failed = randomly_censored(random, int(1_000_000 * scale))

    def large(distribution):
        fit_lives(LifeData.of(time, failed), distribution)

    def large_peer():
        model = surpyval.Weibull.fit(time, c=1 - failed)
        return model.param_cb("alpha"), model.param_cb("beta")

    groups = int(500 * scale)
    times, faileds = randomly_censored(
        random, (groups, 200), random.uniform(700, 1500, (groups, 1))
    )
    codes, names = np.arange(groups).repeat(200), list(map(str, range(groups)))

    def many(distribution):
        data = LifeData.of(times.ravel(), faileds.ravel(), group=codes, group_names=names)
        fit_lives(data, distribution)

    def many_peer():
        pairs = zip(times, faileds, strict=True)
        return [Weibull().fit(t, event=f).fitting_results.covariance_matrix for t, f in pairs]

    x = random.normal(size=(int(200_000 * scale), 10))
    ages, ended = randomly_censored(random, len(x), 1000 * np.exp(x @ np.linspace(-0.3, 0.3, 10)))

    def regression(distribution):
        fit_lives(
            LifeData.of(ages, ended, covariates=x, covariate_names="abcdefghij"), distribution
        )

    def regression_peer():
        return surpyval.WeibullAFT.fit(ages, x, c=1 - ended).standard_errors()

    rows = []
    for job, ours, peer, theirs in (
        (f"{len(time):,} censored rows", large, "surpyval", large_peer),
        (f"{groups} groups of 200", many, "relife", many_peer),
        (f"Regression, {len(x):,} by 10", regression, "surpyval", regression_peer),
    ):
        *own, other = side_by_side(
            lambda ours=ours: ours("weibull"), lambda ours=ours: ours("auto"), theirs, repeats=3
        )
        cells = [f"{seconds:.3f} s ({other / seconds:.1f}x)" for seconds in own]
        rows.append([job, f"{peer} {other:.2f} s", *cells])
    print_table(["Job", "Peer's Weibull", "weibull", "auto"], rows)


def answers(folder):
    """Compare with published fits, and return whether all agree."""
    rows = []

    def check(what, found, known, tolerance):
        rows.append([what, f"{found:.9g}", known, abs(found - known) <= tolerance])

    def fitted(name, distribution):
        columns = pd.read_csv(folder / f"{name}.csv")
        return fit_lives(LifeData.of(**columns.to_dict("series")), distribution)[0]

    for known in pd.read_csv(folder / "answers.csv").itertuples():
        found = fitted(known.data, known.distribution).log_likelihood
        check(f"{known.data}, {known.distribution}", found, known.log_likelihood, 1e-5)
    b10 = vars(fitted("bearingcage", "weibull").b10)
    for (end, found), known in zip(b10.items(), (3903, 2093, 22144), strict=True):
        check(f"bearingcage, B10 {end}", found, known, known / 1000)

    alloy, device = (pd.read_csv(folder / f"{name}.csv") for name in ("superalloy", "devicea"))
    stress = np.log(alloy.pstress)  # The file's own logarithms are rounded.
    alloy_x, device_x = [stress, stress**2], [11605 / (device.celsius + 273.15)]
    for name, table, x, distribution, known in (
        ("superalloy", alloy, alloy_x, "weibull", [-93.381881, 217.611143, -85.522376, 8.482727]),
        ("devicea", device, device_x, "lognormal", [-321.702778, -13.468649, 0.627853]),
    ):
        data = LifeData.of(
            table.iloc[:, 0],
            table.event.str.startswith("Fail"),
            count=table["count"],
            covariates=np.column_stack(x),
            covariate_names=["first effect", "second effect"][: len(x)],
        )
        (fit,) = fit_lives(data, distribution)
        found = {"log-likelihood": fit.log_likelihood, "intercept": fit.intercept}
        found |= {effect: estimate.mean for effect, estimate in fit.effects.items()}
        for (what, value), wanted in zip(found.items(), known, strict=True):
            check(f"{name}, {what}", value, wanted, 1e-5)

    # These lives' fit is a Weibull of shape 2.5 and scale 1,000, to six digits.
    lives = 1000 * (-np.log1p(-(np.arange(1e6) + 0.5) / 1e6)) ** (1 / 2.5)
    advice = fit_lives(LifeData.of(lives), "weibull", planned_cost=1, failure_cost=5)[0].replacement
    check("replacement age", advice.age.mean, 493.047, 0.005)
    check("replacement cost rate", advice.cost_rate.mean, 0.00346204, 2e-8)
    print_table(["Quantity", "Found", "Known", "Agrees"], rows)
    return all(row[-1] for row in rows)


def as_groups(time, failed):
    """A group for each row of these, so that one call fits them all."""
    names = list(map(str, range(len(time))))
    codes = np.arange(len(time)).repeat(time.shape[1])
    return LifeData.of(time.ravel(), failed.ravel(), group=codes, group_names=names)


def holding(estimates, truths):
    pairs = zip(estimates, np.broadcast_to(truths, len(estimates)), strict=True)
    return f"{100 * np.mean([each.low <= truth <= each.high for each, truth in pairs]):.1f}"


def coverage(samples):
    """The percentage of 95% intervals that hold the truth. No sample is left out."""
    random, rows = np.random.default_rng(2), []
    designs = [(stop, 0.1, 2.0) for stop in ("an age", "a failure", "random ages")]
    designs += [("an age", 0.02, 2.0), ("a failure", 0.02, 2.0), ("random ages", 0.3, 2.0)]
    designs += [("a failure", 1, 2.0), ("random ages", 0.1, 1.0), ("random ages", 0.1, 1.4)]
    for stop, share, shape in designs:
        for failures in 5, 10, 30:
            units = round(failures / share)
            lives = random.weibull(shape, (samples, units))
            if stop == "a failure":
                until = np.sort(lives)[:, [failures - 1]]
            else:
                until = random.random(lives.shape) if stop == "random ages" else 1.0
                until *= np.quantile(lives / until, share)
            data, cells = as_groups(np.minimum(lives, until), lives <= until), []
            for distribution in "weibull", "auto":
                fits = fit_lives(data, distribution, borrow=False)
                shapes = [fit.weibull_shape or fit.parameters["shape"] for fit in fits]
                if distribution == "weibull":
                    cells.append(holding(shapes, shape))
                cells.append(holding([fit.b10 for fit in fits], (-np.log(0.9)) ** (1 / shape)))
                cells.append(holding([fit.mean_life for fit in fits], special.gamma(1 + 1 / shape)))
            rows.append([stop, f"{share:.0%}", shape, failures, *cells])
    header = ["Stops at", "Failed", "Shape", "Failures", "Shape", "B10", "Mean"]
    print_table([*header, "B10, auto", "Mean, auto"], rows)
    other_models(samples)


def other_models(samples):
    """Coverage with covariates, and under `auto` when lives are not Weibull. A tenth fail."""
    random, rows = np.random.default_rng(5), []
    for failures in 10, 30:
        shape, until = (samples // 2, 10 * failures), random.random((samples // 2, 10 * failures))

        def censored(lives, until=until):
            until = until * np.quantile(lives / until, 0.1)
            return as_groups(np.minimum(lives, until), lives <= until)

        x = random.normal(size=(*shape, 2))
        data = censored(random.weibull(2, shape) * np.exp(0.3 * x[..., 0]))
        data = replace(data, covariates=x.reshape(-1, 2), covariate_names=("a", "b"))
        cells = [holding([fit.effects["a"] for fit in fit_lives(data, borrow=False)], 0.3)]
        for law in stats.lognorm(0.8), stats.gamma(3):
            fits = fit_lives(censored(law.rvs(shape, random_state=random)), borrow=False)
            cells.append(holding([fit.b10 for fit in fits], law.ppf(0.1)))
            cells.append(holding([fit.mean_life for fit in fits], law.mean()))
        rows.append([failures, *cells])
    header = ["Failures", "Effect", "Lognormal: B10", "Mean", "Gamma: B10", "Mean"]
    print_table(header, rows)


def borrowing(samples):
    """For groups of under 5 failures: coverage, and the typical factor by which B10 is off."""
    random, rows = np.random.default_rng(3), []
    for groups, spread in (3, 0.3), (3, 1.0), (8, 0.3), (8, 1.0), (60, 0.3), (60, 1.0):
        found = {True: [], False: []}
        for _ in range(samples // 10 // groups):
            shape = 2 * np.exp(random.normal(0, spread / 3, groups))
            scale = np.exp(random.normal(0, spread, groups))
            group = np.arange(groups).repeat(np.where(np.arange(groups) % 3, 8, 100))
            lives = scale[group] * random.weibull(shape[group])
            until, names = random.random(len(group)), list(map(str, range(groups)))
            data = LifeData.of(np.fmin(lives, until), lives < until, group=group, group_names=names)
            b10 = scale * (-np.log(0.9)) ** (1 / shape)
            for borrow, kept in found.items():
                pairs = zip(fit_lives(data, borrow=borrow), b10, strict=True)
                kept += [(fit.b10, truth) for fit, truth in pairs if fit.failures < 5]
        cells = []
        for kept in found.values():
            off = np.median([abs(np.log(estimate.mean / truth)) for estimate, truth in kept])
            cells += [holding(*zip(*kept, strict=True)), f"{np.exp(off):.2f}"]
        rows.append([groups, spread, len(kept), *cells])
    header = ["Groups", "Deviation of log scale", "Small groups", "B10 held", "Off by"]
    print_table([*header, "Held, alone", "Off by, alone"], rows)


def forecasts(samples):
    """How often the 5th to 95th percentiles hold the failures in half as long again."""
    random, rows = np.random.default_rng(4), []
    for shape in 0.7, 1.0, 2.0, 4.0:
        cells = []
        for failures in 1, 8, 15:
            lives = random.weibull(shape, (samples // 10, 100))
            until = (-np.log1p(-failures / 100)) ** (1 / shape)
            fits = fit_lives(as_groups(np.minimum(lives, until), lives <= until), borrow=False)
            truths, held = ((lives > until) & (lives <= 1.5 * until)).sum(axis=1), []
            for fit, truth in zip(fits, truths, strict=True):
                drawn = fit.draws()
                law = LAWS[drawn.kind](drawn.shape, scale=drawn.scale)
                chance = -np.expm1(law.logsf(1.5 * until) - law.logsf(until))
                counts = random.binomial(fit.suspensions, np.nan_to_num(chance, nan=1))
                held.append(np.percentile(counts, 5) <= truth <= np.percentile(counts, 95))
            cells.append(f"{100 * np.mean(held):.1f}")
        rows.append([shape, *cells])
    print_table(["Shape", "1 failure", "8 failures", "15 failures"], rows)


def batches(samples):
    """Fleets of 300 that were all new some mean lives before a log of 0.4, and renewed unseen."""
    random, fleets, rows = np.random.default_rng(6), samples // 40, []
    times_unseen = 0.7, 1.0, 1.25, 1.5, 2.0
    for shape in 2.5, 4.0:
        cells = []
        for unseen in times_unseen:
            lives = random.weibull(shape, (fleets * 300, 12)) / special.gamma(1 + 1 / shape)
            ends = np.cumsum(lives, axis=1) - unseen
            seen = (ends > 0) & (ends - lives < 0.4)
            start, end = (ends - lives)[seen], ends[seen]
            data = LifeData.of(
                np.minimum(end, 0.4) - np.maximum(start, 0),
                end < 0.4,
                unseen=unseen * (start < 0),
                group=np.nonzero(seen)[0] // 300,
                group_names=[""] * fleets,
            )
            means = [fit.mean_life for fit in fit_lives(data, "weibull")]
            cells.append(f"{np.median([mean.mean for mean in means]):.2f}, {holding(means, 1)}%")
        rows.append([shape, *cells])
    print_table(["Shape", *(f"Mean life and coverage, {t} unseen" for t in times_unseen)], rows)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (coverage, borrowing, forecasts, batches)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", nargs="?", default="speed", choices=["speed", "answers", *studies])
    parser.add_argument("folder", nargs="?", type=Path, help="the folder that holds answers.csv")
    parser.add_argument("--scale", type=float, default=1.0, help="of the jobs that are timed")
    parser.add_argument("--samples", type=int, default=4000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # The peers', and those of overflow in extreme draws.
    if arguments.what == "speed":
        speed(arguments.scale)
    elif arguments.what == "answers":
        sys.exit(not answers(arguments.folder or parser.error("give the folder of the data")))
    else:
        studies[arguments.what](arguments.samples)
