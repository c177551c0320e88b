"""How often default runs hold the exact unavailability, on random models with extreme times.

    python benchmarks/intervals.py [MODELS] [EVENT_CAP]

Runs that reach the cap take a quarter of a minute each. A lower cap gives a quicker look.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import print_table, write_scenario

import diagsim
from diagsim.evaluation import monte_carlo

SECOND, DAY, CENTURY = 1 / 3600, 24, 876_000
# Availabilities are doubles near 1, and the exact model's integral is numerical.
ROUNDING, INTEGRATION = 1e-13, 1e-7


def between(draws, low, high):
    return float(np.exp(draws.uniform(np.log(low), np.log(high))))


def random_part(draws, horizon):
    """Half are like real parts, whose delays are a small share of their lives."""
    life = between(draws, max(SECOND, horizon / 3000), 10 * CENTURY)
    longest = max(life / 30, 2 * SECOND) if draws.random() < 0.5 else CENTURY

    def delay(most):
        return {"distribution": "exponential", "mean": between(draws, SECOND, most)}

    part = {"mttf": life, "replace_time": delay(longest)}
    supplies = [{"turnaround": delay(CENTURY)}, {"discard": True, "lead_time": delay(longest)}]
    supply = [{}, {}, {}, *supplies, {"discard": True}][draws.integers(6)]
    return part | supply | ({"stock": int(draws.integers(0, 5))} if supply else {})


def random_structure(draws, ids):
    """Redundant groups in series. A group may be a bridge, or share a component with another."""
    groups, left = [], list(draws.permutation(ids))
    while left:
        size = int(draws.integers(1, 6))
        group, left = [str(name) for name in left[:size]], left[size:]
        if len(group) == 5:
            a, b, c, d, e = group
            edges = [["in", a], ["in", b], [a, c], [b, d], [e, a], [e, d], [c, "out"], [d, "out"]]
            groups.append({"network": {"edges": edges}})
        else:
            group += [str(draws.choice(ids))] * (draws.random() < 0.15)
            groups.append({"k_of_n": {"k": int(draws.integers(1, len(group) + 1)), "of": group}})
    return {"series": groups}


def random_model(seed):
    draws = np.random.default_rng(seed)
    horizon = between(draws, DAY, CENTURY)
    parts = {f"p{at}": random_part(draws, horizon) for at in range(draws.integers(1, 5))}
    components = [
        {"id": f"{name}_{at}", "part": name} for name in parts for at in range(draws.integers(1, 5))
    ]
    return {
        "horizon": horizon,
        "warm_up": horizon * (draws.random() < 0.2),
        "parts": parts,
        "components": components,
        "structure": random_structure(draws, [component["id"] for component in components]),
    }


def trials(models, folder):
    """For each model, the exact unavailability and a default run."""
    for seed in range(models):
        system = diagsim.load(write_scenario(folder / "model.yaml", **random_model(seed)))
        truth = 1 - diagsim.simulate(system, exact=True).availability.mean
        yield truth, diagsim.simulate(system, seed=seed)


def holds(estimate, truth):
    slack = ROUNDING + INTEGRATION * truth
    return estimate.low - slack <= truth <= estimate.high + slack


def report(results):
    rows = []
    for ending in "precision", "cap", None:
        runs = [
            (truth, result.availability.complement())
            for truth, result in results
            if ending in (None, result.stopped_by)
        ]
        covered = np.mean([holds(found, truth) for truth, found in runs])
        errors = [abs(found.mean / truth - 1) for truth, found in runs if ending == "precision"]
        worst = f"{max(errors):.1%}" if errors else ""
        rows.append((ending or "any", len(runs), f"{covered:.1%}", worst))
    print_table(("Stopped by", "Models", "Coverage", "Largest error"), rows)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        monte_carlo.EVENT_CAP = float(sys.argv[2])
    with tempfile.TemporaryDirectory() as scratch:
        report(list(trials(int(sys.argv[1]) if len(sys.argv) > 1 else 200, Path(scratch))))
