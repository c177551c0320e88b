"""The benchmark model in RePyability and in plain SimPy. Each returns its unavailability."""

import random

import simpy

HORIZON = 87_600.0
REPLACE_TIME = 24.0
# Mean life, stock and turnaround, as in scenarios/radio_link_benchmark.yaml.
PARTS = {
    "power_supply": (8000, 1, 720),
    "transmitter": (4000, 3, 720),
    "modem": (10000, 1, 720),
    "line": (35000, 7, None),
}
PART_OF = ["power_supply", "transmitter", "modem"] * 3 + ["line"] * 2


def repyability_model():
    import surpyval
    from repyability import RepairableRBD

    def exponential(mean):
        return surpyval.Exponential.from_params([1 / mean])

    components = {
        at: {"reliability": exponential(PARTS[part][0]), "repairability": exponential(REPLACE_TIME)}
        for at, part in enumerate(PART_OF)
    }
    edges = [edge for a in (0, 3, 6) for edge in (("in", a), (a, a + 1), (a + 1, a + 2))]
    # Each line needs two of the three strings.
    edges += [(end, line) for end in (2, 5, 8) for line in (9, 10)] + [(9, "out"), (10, "out")]
    return RepairableRBD(edges, components, k={9: 2, 10: 2})


def repyability(model, runs):
    result = model.availability(
        HORIZON,
        mc_samples=runs,
        seed=1,
        engine="numba",
        control_variate=False,
        conditional=False,
        n_jobs=1,
        curve_points=50,
    )
    return 1 - float(result.system_uptime) / (runs * HORIZON)


def plain_simpy(runs):
    draws = random.Random(1)
    return sum(_simpy_history(draws) for _ in range(runs)) / (runs * HORIZON)


def _simpy_history(draws):
    env = simpy.Environment()
    shelves = {part: simpy.Container(env, init=stock) for part, (_, stock, _) in PARTS.items()}
    up = [True] * len(PART_OF)
    downtime, down_since = 0.0, None

    def switch(at, state):
        nonlocal downtime, down_since
        up[at] = state
        works = sum(up[a] and up[a + 1] and up[a + 2] for a in (0, 3, 6)) >= 2 and (up[9] or up[10])
        if works and down_since is not None:
            downtime, down_since = downtime + env.now - down_since, None
        elif not works and down_since is None:
            down_since = env.now

    def repair(part, turnaround):
        yield env.timeout(turnaround)
        yield shelves[part].put(1)

    def position(at, part):
        mttf, _, turnaround = PARTS[part]
        while True:
            yield env.timeout(draws.expovariate(1 / mttf))
            switch(at, False)
            if turnaround:
                env.process(repair(part, turnaround))
            yield shelves[part].get(1)
            yield env.timeout(draws.expovariate(1 / REPLACE_TIME))
            switch(at, True)

    for at, part in enumerate(PART_OF):
        env.process(position(at, part))
    env.run(until=HORIZON)
    return downtime + (0.0 if down_since is None else HORIZON - down_since)
