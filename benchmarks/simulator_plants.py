"""A safety loop and a production train beside RePyability, and what an event costs in each.

RePyability's first run compiles for minutes. Its compiled engine does not take common causes.
"""

from functools import partial
from itertools import pairwise, product

from timing import print_table, seconds, side_by_side

import diagsim

YEAR = 8760.0
RATE, BETA, CHANNELS = 5e-6, 0.1, ["a", "b", "c"]
# Each stage's units, with their capacity, mean life and mean repair.
STAGES = {
    "separator": (2, 60, 12_000, 48),
    "compressor": (3, 50, 3000, 72),
    "dryer": (1, 110, 20_000, 24),
    "pump": (4, 35, 5000, 24),
}
UNITS = {stage: [f"{stage}{at}" for at in range(own[0])] for stage, own in STAGES.items()}
DEMAND = 100


def delay(mean):
    return {"distribution": "exponential", "mean": mean}


def safety_loop():
    return {
        "horizon": 20 * YEAR,
        "parts": {"sensor": {"mttf": 1 / RATE, "hidden": True, "inspection": {"every": YEAR}}},
        "components": [{"id": name, "part": "sensor"} for name in CHANNELS],
        "structure": {"k_of_n": {"k": 2, "of": CHANNELS}},
        "common_causes": [{"of": CHANNELS, "beta": BETA}],
    }


def production_train():
    return {
        "horizon": 10 * YEAR,
        "demand": DEMAND,
        "parts": {
            stage: {"capacity": capacity, "mttf": life, "replace_time": delay(repair)}
            for stage, (_, capacity, life, repair) in STAGES.items()
        },
        "components": [{"id": name, "part": stage} for stage in STAGES for name in UNITS[stage]],
        "structure": {"series": [{"parallel": names} for names in UNITS.values()]},
    }


def their_models():
    import surpyval
    from repyability import BetaFactor, CCFGroup, RepairableRBD

    def exponential(mean):
        return surpyval.Exponential.from_params([1 / mean])

    sensor = {"reliability": exponential(1 / RATE), "repairability": "instant"}
    loop = RepairableRBD(
        [edge for name in CHANNELS for edge in (("in", name), (name, "out"))],
        dict.fromkeys(CHANNELS, sensor | {"inspection": {"interval": YEAR}}),
        k={"out": 2},
        ccf_groups=[CCFGroup(CHANNELS, BetaFactor(BETA))],
    )
    stages = {name: STAGES[stage] for stage, names in UNITS.items() for name in names}
    train = RepairableRBD(
        [edge for pair in pairwise([["in"], *UNITS.values(), ["out"]]) for edge in product(*pair)],
        {
            name: {"reliability": exponential(life), "repairability": exponential(repair)}
            for name, (_, _, life, repair) in stages.items()
        },
        capacity={name: own[1] for name, own in stages.items()},
    )
    return loop, train


def against_repyability():
    (loop, train), rows = their_models(), []
    options = {"seed": 1, "control_variate": False, "conditional": False, "curve_points": 50}

    def their_loop(runs):
        found = loop.availability(20 * YEAR, mc_samples=runs, engine="python", n_jobs=1, **options)
        return 1 - float(found.system_uptime) / (runs * 20 * YEAR)

    def their_train(runs):
        found = train.availability(
            10 * YEAR, mc_samples=runs, demand=DEMAND, engine="numba", n_jobs=1, **options
        )
        return 1 - found.sample_delivered_fraction

    def ours(scenario, runs):
        found = diagsim.simulate(scenario, runs=runs, workers=1)
        return 1 - (found.production or found.availability).mean

    cases = [
        ("2 of 3, proof tests and a common cause", safety_loop(), 500_000, their_loop, 5000),
        ("Production train of 10 units", production_train(), 20_000, their_train, 20_000),
    ]
    for name, keys, runs, theirs, their_runs in cases:
        jobs = partial(ours, diagsim.load(keys), runs), partial(theirs, their_runs)
        time, their_time = side_by_side(*jobs, repeats=3)
        rate, their_rate = runs / time, their_runs / their_time
        shortfalls = (f"{job():.3g}" for job in jobs)
        rows.append(
            (name, f"{rate:,.0f}", f"{their_rate:,.0f}", f"{rate / their_rate:.1f}x", *shortfalls)
        )
    header = "Model", "Histories a second", "RePyability's", "Ratio"
    print_table((*header, "Unavailability or lost share", "RePyability's"), rows)


def cost_of_an_event():
    """Pairs in series, and all in parallel, with a demand, hidden faults and common causes."""
    modes = {"leak": {"mttf": 12_000}, "stuck": {"mttf": 24_000, "hidden": True}}
    part = {"modes": modes, "replace_time": delay(24), "inspection": {"every": YEAR}, "capacity": 1}
    rows = []
    for size in 12, 120, 12_000:
        pairs = [[f"c{at}", f"c{at + 1}"] for at in range(0, size, 2)]
        structures = {
            2: {"series": [{"parallel": pair} for pair in pairs]},
            size: {"parallel": f"c{{0..{size - 1}}}"},
        }
        keys = {
            "horizon": 30 * YEAR,
            "parts": {"p": part},
            "components": [{"id": f"c{{0..{size - 1}}}", "part": "p"}],
            "common_causes": [{"of": pair, "beta": BETA} for pair in pairs],
        }
        runs, times = 36_000 // size, []
        for demand, structure in structures.items():
            plant = diagsim.load(keys | {"demand": demand, "structure": structure})
            few, many = (partial(diagsim.simulate, plant, runs=n, workers=1) for n in (1, runs + 1))
            failures = runs * many().parts["p"].failures.mean
            times.append(1e9 * (seconds(many, 2) - seconds(few, 2)) / failures)
        rows.append((f"{size:,}", *(f"{time:.0f}" for time in times)))
    print_table(("Components", "ns a failure, pairs in series", "All in parallel"), rows)


if __name__ == "__main__":
    against_repyability()
    cost_of_an_event()
