"""`learn --within` against a Weibull for each true group. Optional: the fleets in each row."""

import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import optimize, special
from timing import print_table

import diagsim
from diagsim.learning.blend import Blend

YEAR = 8760.0
ORIGIN = pd.Timestamp("2015-01-01")


@dataclass(frozen=True)
class Case:
    """A kind of fleet. Lives are in years, and differ by part and model about `life`."""

    units: int = 600
    years: float = 3
    life: float = 1.5
    parts: int = 4
    models: int = 3
    shapes: str = "by pair"  # Or "by part", or a number for all.
    start: str = "unknown"  # Or "known", "new", "new, undated", "young", "installed long ago".
    planned: str = ""  # Or "by age", "by calendar", "at random".
    dates: str = "D"  # The unit that times are cut down to.
    frailty: float = 0  # The variance of each component's own factor on its hazard.
    exposure: str = ""  # Or "use", "size".
    trend: float = 0  # The log of the growth of all hazards over the log.
    season: float = 0
    drift: float = 0  # The spread of the change in each group's log hazard over the log.
    repeats: float = 0  # The faults that a fault adds, over the next ten days or so.
    turnover: bool = False  # Some components come, and some go, during the log.
    within: float = 0.15  # As a share of `life`.


class Fleet:
    """A fleet's records, and its true hazards. Time passes in steps, so any hazard will do."""

    def __init__(self, case, seed):
        self.case, draws, count = case, np.random.default_rng(seed), case.units
        part, model = (
            draws.integers(case.parts, size=count),
            draws.integers(case.models, size=count),
        )
        self.group, pairs = part * case.models + model, (case.parts, case.models)
        shapes = np.exp(draws.uniform(np.log(0.7), np.log(4), pairs))
        fixed = {"by pair": shapes, "by part": shapes[:, :1]}.get(case.shapes, case.shapes)
        self.shape = np.broadcast_to(fixed, pairs)[part, model].astype(float)
        effects = draws.normal(0, 0.5, (case.parts, 1)) + draws.normal(0, 0.3, case.models)
        mean = case.life * YEAR * np.exp(effects + draws.normal(0, 0.2, pairs))[part, model]
        self.exposure = draws.lognormal(0, 0.5 * bool(case.exposure), count)
        self.speeds = self.exposure ** (1 if case.exposure == "use" else 1 / self.shape)
        self.scale = mean / special.gamma(1 + 1 / self.shape) / self.speeds
        self.own = draws.gamma(1 / case.frailty, case.frailty, count) if case.frailty else 1
        self.growth = case.trend + draws.normal(0, case.drift, pairs)[part, model]
        self.end = (ORIGIN + pd.DateOffset(months=round(12 * case.years)) - ORIGIN).days * 24.0
        self.first = np.where(draws.random(count) < 0.3 * case.turnover, draws.random(count), 0)
        self.first *= self.end
        self.last = self.first + self.end * draws.exponential(4 if case.turnover else 1e9, count)
        self._run(draws, mean)
        self.inventory = pd.DataFrame({"id": range(count), "part": part, "model": model})
        self.inventory["site"] = draws.integers(5, size=count)  # Which does not matter.
        self.inventory = self.inventory.astype(str).apply(lambda column: column.name[0] + column)
        self.inventory["exposure"] = self.exposure
        dated = {"known": self.born, "new": self.first, "installed long ago": self.installed}
        if case.start in dated:
            self.inventory["in_service"] = self._dates(dated[case.start], "D")
        if case.turnover:
            retired = self._dates(np.minimum(self.last, 2 * self.end), "D")
            self.inventory["retired"] = retired.where(self.last < self.end)

    def wear(self, time, age, hours, after_fault):
        """The cumulative hazard over some hours."""
        case, when = self.case, np.clip(time / self.end, 0, 1)
        level = np.exp(self.growth * (when - 0.5) + case.season * np.sin(2 * np.pi * time / YEAR))
        worn = ((age + hours) / self.scale) ** self.shape - (age / self.scale) ** self.shape
        repeat = case.repeats * after_fault * np.exp(-age / 240) * -np.expm1(-hours / 240)
        return worn * self.own * level + repeat

    def _run(self, draws, mean):
        case, count = self.case, self.case.units
        step = min(self.end / 300, mean.min() / 10, 48 if case.repeats else np.inf)
        before = 0 if case.start.startswith(("new", "young")) else int(4 * case.life * YEAR / step)
        if before > 1500:  # Long-lived units are mostly the first in their place.
            before = int(case.life * YEAR / 2 / step)
        self.installed = -before * step * draws.uniform(0.1, 1, count)
        if case.start == "young":
            self.installed = -mean * draws.uniform(0, 0.6, count)
        self.installed = np.where(self.first > 0, self.first, self.installed)
        renewed, after_fault, events = self.installed.copy(), np.zeros(count, bool), []
        interval, phase = 0.8 * mean, draws.random(count)
        steps = int(np.ceil(self.end / step))
        for time in np.arange(-before, steps) * (step := self.end / steps):
            if time == 0:
                self.born = renewed.copy()
            active = (time >= self.installed) & (time + step < self.last)
            is_due = {
                "": False,
                "by age": time - renewed >= interval,
                "by calendar": (time / interval + phase) % 1 < step / interval,
                "at random": draws.random(count) < step / interval / 2,
            }[case.planned]
            while active.any():  # A unit may fail again within the step.
                start = np.maximum(time, renewed)
                hours = np.maximum(time + step - start, 1e-3)
                wear = self.wear(time, start - renewed, hours, after_fault)
                wait = draws.exponential(size=count) / wear
                active, is_due = active & ((wait < 1) | is_due), False
                which = np.flatnonzero(active)
                failed, when = wait[which] < 1, (start + hours * np.minimum(wait, 0.999))[which]
                if time >= 0:
                    events.append((which, when, failed, when - renewed[which], renewed[which]))
                renewed[which], after_fault[which] = when, failed
        self.age, self.after_fault = self.end - renewed, after_fault
        self.events = [np.concatenate(column) for column in zip(*events, strict=True)]

    def _dates(self, hours, unit):
        dates = ORIGIN + pd.to_timedelta(np.round(hours * 3600), "s")
        return pd.Series(dates.to_period(unit).to_timestamp())

    def tables(self):
        """The arguments of `learn`."""
        which, when, failed = self.events[:3]
        log = pd.DataFrame({"component": self.inventory["id"].to_numpy()[which]})
        log["time"] = self._dates(when, self.case.dates)
        return {
            "inventory": self.inventory,
            "faults": log[failed],
            "replacements": log[~failed] if self.case.planned else None,
            "since": None if self.case.start == "new, undated" else ORIGIN,
            "until": (ORIGIN + pd.Timedelta(hours=self.end - 1)).date(),
        }

    def weibulls(self, hours):
        """The probabilities by a Weibull for each true group, fitted to the spells of known age.

        It is told the exact times, and how exposure acts. It takes a unit of unknown age as one of
        a fleet that has long been renewed.
        """
        which, _, failed, age, renewed = self.events
        stop, speeds = np.minimum(self.last, self.end), self.speeds / YEAR
        unit, since = np.append(which, range(len(stop))), np.append(renewed, self.end - self.age)
        failed = np.append(failed, np.zeros(len(stop), bool))
        age = np.append(age, np.maximum(stop - self.end + self.age, 0)) * speeds[unit]
        entry, found = np.minimum(np.maximum(-since, 0) * speeds[unit], age), np.empty(len(stop))
        is_known = (since >= 0) | (self.case.start == "known")
        has_age, now = is_known[-len(stop) :], np.where(is_known[-len(stop) :], self.age, self.end)
        for group in np.unique(self.group):
            own, members = is_known & (self.group[unit] == group), self.group == group
            shape, rate = weibull(entry[own], age[own], failed[own])
            wear = rate * ((now + np.array([[0], [hours]])) * speeds)[:, members] ** shape
            left = special.gammaincc(1 / shape, wear).clip(1e-300)
            lasts = np.where(has_age[members], np.exp(wear[0] - wear[1]), left[1] / left[0])
            found[members] = 1 - lasts
        return found


def weibull(entry, age, failed):
    """The likeliest shape, and the cumulative hazard at age 1. Few faults get a constant rate."""

    def rate(shape):
        return max(failed.sum(), 0.5) / max((age**shape - entry**shape).sum(), 1e-9)

    def misfit(shape):
        return -(np.log(shape * rate(shape)) + (shape - 1) * np.log(age[failed])).sum()

    shape = optimize.minimize_scalar(misfit, bounds=(0.3, 10)).x if failed.sum() > 2 else 1
    return shape, rate(shape)


def losses(truth, found):
    """The expected log score, in bits for each fault, and Brier's, beyond those of the truth."""
    found = np.clip(found, 1e-9, 1 - 1e-9)
    nats = special.rel_entr(truth, found) + special.rel_entr(1 - truth, 1 - found)
    return nats.sum() / truth.sum() / np.log(2), ((truth - found) ** 2).sum() / truth.sum()


def against_weibulls(cases, fleets):
    rows = []
    for name, case in cases.items():
        scores, hours = [], case.within * case.life * YEAR
        for fleet in (Fleet(case, seed) for seed in range(fleets)):
            learned, serves = diagsim.learn(**fleet.tables(), within=hours), fleet.last > fleet.end
            truth = -np.expm1(-fleet.wear(fleet.end, fleet.age, hours, fleet.after_fault))[serves]
            ours, theirs = learned.fails_within.to_numpy()[serves], fleet.weibulls(hours)[serves]
            both = *losses(truth, ours), *losses(truth, theirs)
            scores.append((learned.faults, *both, ours.sum() / truth.sum()))
        faults, bits, brier, their_bits, their_brier, total = np.mean(scores, axis=0)
        pairs = f"{bits:.4f} / {their_bits:.4f}", f"{brier:.4f} / {their_brier:.4f}"
        rows.append((name, f"{faults:,.0f}", *pairs, f"{total:.2f}"))
    header = (
        "Fleet",
        "Faults",
        "Bits: ours / Weibulls",
        "Brier: ours / Weibulls",
        "Faults: said / due",
    )
    print_table(header, rows)


class Ageless(Blend):
    """`blend`, kept from seeing any age."""

    def fit(self, evidence):
        return super().fit(replace(evidence, spells=None))


def at_constant_rates(cases, fleets, rival=Ageless):
    rows = []
    for name, case in cases.items():
        scores = []
        for fleet in (Fleet(replace(case, shapes=1), seed) for seed in range(fleets)):
            truth = fleet.wear(fleet.end, fleet.age, 1, False) * (fleet.last > fleet.end)
            ours, theirs = (diagsim.learn(**fleet.tables(), learner=it) for it in ("blend", rival))
            ratios = (theirs.probabilities / ours.probabilities).to_numpy()[truth > 0]
            lost = np.average(np.log2(ratios), weights=truth[truth > 0])
            said = (ours.age_matters or 0) >= 0.9, bool(ours.half_life_years)
            scores.append((ours.faults, lost, *said))
        faults, lost, ages, drifts = np.mean(scores, axis=0)
        rows.append((name, f"{faults:,.0f}", f"{lost:.4f}", f"{ages:.0%}", f"{drifts:.0%}"))
    print_table(("Constant rates", "Faults", "Bits lost", '"Age matters"', '"It drifts"'), rows)


WEARING = {
    "60 units": Case(units=60),
    "600 units": Case(),
    "6,000 units": Case(units=6000),
    "a log of half a life": Case(units=2000, years=0.75),
    "a log of 15 lives": Case(units=100, years=8, life=0.5),
    "lives of 30 years, ages known": Case(units=4000, life=30, start="known", within=0.03),
    "shapes by part": Case(shapes="by part"),
    "every shape 0.7": Case(shapes=0.7),
    "every shape 1.3": Case(shapes=1.3),
    "every shape 4": Case(shapes=4),
    "4 groups": Case(units=2000, parts=2, models=2, start="known"),
    "120 groups": Case(units=3000, parts=12, models=10),
    "ages known": Case(start="known"),
    "all new": Case(start="new"),
    "all new, with no date for that": Case(start="new, undated"),
    "young, of unknown age": Case(start="young"),
    "installed long before the log": Case(start="installed long ago"),
    "replaced by age": Case(planned="by age"),
    "replaced by age, ages known": Case(planned="by age", start="known"),
    "replaced by calendar": Case(planned="by calendar"),
    "replaced at random": Case(planned="at random"),
    "dated by month": Case(dates="M"),
    "units come and go": Case(start="known", turnover=True),
    "exposure is use": Case(exposure="use"),
    "exposure is size": Case(exposure="size"),
    "units differ": Case(frailty=0.5),
    "rates double": Case(trend=0.7),
    "groups drift": Case(drift=1),
    "repeat faults": Case(repeats=0.3),
}
CONSTANT = {
    "20 units": Case(units=20),
    "100 units": Case(units=100),
    "600 units": Case(),
    "rare faults": Case(units=2000, life=40),
    "units differ": Case(frailty=1),
    "units differ, rare faults": Case(units=2000, life=20, frailty=2),
    "dated by month, ages known": Case(dates="M", start="known"),
    "replaced by age": Case(planned="by age"),
    "all new, and rates triple": Case(start="new", trend=1.1),
    "seasons": Case(units=100, life=0.3, season=0.8),
    "groups drift": Case(drift=2),
}

if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    against_weibulls(WEARING, count)
    at_constant_rates(CONSTANT, count)
