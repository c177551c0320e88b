"""The stock optimiser: its speed, and its frontier against enumeration and a genetic algorithm."""

import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from inputs import fleet_table
from timing import DIAGSIM, SCENARIOS, print_table, process, seconds

import diagsim
from diagsim.common.intervals import mean_of
from diagsim.common.workers import start_workers
from diagsim.evaluation.evaluate import evaluate
from diagsim.evaluation.trials import Trials
from diagsim.scenario.shelves import Shelf
from diagsim.scenario.stock import restocked
from diagsim.spares.genetic import StockSpace

LINK = SCENARIOS / "radio_link.yaml"
TURNAROUNDS = {"power_supply": 720, "transmitter": 480, "modem": 480}
JUDGED_ON = {"first_run": 10**15, "runs": 100_000, "keep": ["unavailability"]}


def exponential_link(draws=None):
    """With `draws`, its lives, turnarounds and costs are each up to twice or half as large."""

    def varied(value):
        return value * 2 ** draws.uniform(-1, 1) if draws else value

    changes = {"experiments": None}
    for name, part in diagsim.load(LINK).parts.items():
        changes |= {
            f"parts.{name}.mttf": varied(part.life.mean),
            f"parts.{name}.cost": round(varied(part.cost)),
        }
        if name in TURNAROUNDS:
            changes[f"parts.{name}.turnaround"] = {
                "distribution": "exponential",
                "mean": varied(TURNAROUNDS[name]),
            }
    return diagsim.load(LINK, changes=changes)


def within(frontier, budget):
    return [design for design in frontier if design.cost <= budget][-1]


def against_enumeration():
    link, worst = exponential_link(), 0.0
    for variant in (exponential_link(np.random.default_rng(seed)) for seed in range(3)):
        frontier = diagsim.optimize(variant).frontier
        for units in product(range(4), range(4), range(3), range(20)):
            stock = dict(zip(variant.parts, units, strict=True))
            cost = sum(variant.parts[name].cost * count for name, count in stock.items())
            down = 1 - diagsim.simulate(variant, stock=stock, exact=True).availability.mean
            worst = max(worst, (1 - within(frontier, cost).availability.mean) / down - 1)
    exact, start = diagsim.optimize(link).frontier, time.perf_counter()
    simulated = diagsim.optimize(LINK).frontier
    elapsed = time.perf_counter() - start
    # So many workbenches change nothing, but they rule out the chains, so the truth is known.
    unchained = replace(link, workbenches=999)
    held = [
        design.availability.low
        <= diagsim.simulate(link, stock=design.stock, exact=True).availability.mean
        <= design.availability.high
        for seed in range(30)
        for design in diagsim.optimize(unchained, seed=seed, effort=0.1).frontier
    ]
    excesses = [
        (1 - diagsim.simulate(link, stock=design.stock, exact=True).availability.mean)
        / (1 - within(exact, design.cost).availability.mean)
        - 1
        for design in simulated
    ]
    rows = [
        ("Exponential turnarounds: seconds", f"{seconds(lambda: diagsim.optimize(link)):.2f}"),
        ("Three random variants: worst excess over any of 960 stocks", f"{worst:.3%}"),
        ("Fixed turnarounds: seconds", f"{elapsed:.1f}"),
        (
            "Its stocks that the exact frontier has too",
            f"{sum(excess < 1e-6 for excess in excesses)} of {len(simulated)}",
        ),
        ("The worst of the others, in the exact model", f"{max(excesses):+.1%}"),
        (
            "Simulated frontiers' intervals that hold the exact value, over 30 seeds",
            f"{np.mean(held):.1%}",
        ),
    ]
    print_table(("Radio link", ""), rows)


def against_genetic():
    changes = {"experiments": None, "crews": 2}
    for name, part in diagsim.load(LINK).parts.items():
        life = {"distribution": "weibull", "shape": 1.5, "mean": part.life.mean}
        changes |= {
            f"parts.{name}.mttf": None,
            f"parts.{name}.life": life,
            f"parts.{name}.replace_time": 24,
        }
    link, start = diagsim.load(LINK, changes=changes), time.perf_counter()
    ours = diagsim.optimize(link)
    elapsed = time.perf_counter() - start
    with start_workers() as workers:
        most = {"power_supply": 5, "transmitter": 5, "modem": 4, "line": 16}
        space = StockSpace({Shelf(part): most[part] for part in most}, Trials(link, 2, workers))
        front = space.evolve(range(10 * ours.search_histories // (50 * 20)), 50, 20, seed=2)
        worse = better = worse_paired = 0
        excesses = []
        for units, cost in zip(front, space.costs(front), strict=True):
            design = within(ours.frontier, cost)
            mine, theirs = (
                evaluate(
                    restocked(link, stock), seed=3, workers=workers, **JUDGED_ON
                ).sampled.histories["unavailability"]
                for stock in (design.shelves, space.stock(units))
            )
            difference = mean_of(mine - theirs)
            worse += difference.mean > design.availability.mean - design.availability.low
            worse_paired, better = (
                worse_paired + (difference.low > 0),
                better + (difference.high < 0),
            )
            excesses.append(mine.mean() / theirs.mean() - 1)
    rows = [
        ("Seconds", f"{elapsed:.1f}"),
        (
            "Histories to search: ours, and the genetic algorithm's",
            f"{ours.search_histories:,} and {space.trials.histories:,}",
        ),
        (
            "Its budgets at which ours is worse by more than our interval",
            f"{worse} of {len(front)}",
        ),
        (
            "By a paired test on 100,000 new histories: worse, and better",
            f"{worse_paired} and {better}",
        ),
        (
            "Our unavailability against its: at worst, and at best",
            f"{max(excesses):+.1%} and {min(excesses):+.1%}",
        ),
    ]
    print_table(("Weibull lives and two crews", ""), rows)


def large_fleets():
    rows = []
    for parts, target in (200, 0.98), (5000, 0.9):
        with tempfile.TemporaryDirectory() as scratch:
            scenario = fleet_table(Path(scratch), parts, 10)
            elapsed, peak = process(DIAGSIM, "optimize", scenario, "--target", target)
        size = f"A table of {parts:,} parts at 10 sites of 5 systems, to reach {target:.0%}"
        rows.append((size, f"{elapsed:.0f}", f"{peak:.0f}"))
    print_table(("Whole command", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    diagsim.optimize(LINK, effort=0.01)
    studies = {"link": against_enumeration, "genetic": against_genetic, "fleets": large_fleets}
    for name in sys.argv[1:] or studies:
        studies[name]()
