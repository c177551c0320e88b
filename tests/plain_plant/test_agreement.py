"""The product against a plain simulator that was written from the manual."""

import math
import random
from collections import Counter

import numpy as np
import pytest

import diagsim
from tests.plain_plant.plant import Plant
from tests.plain_plant.random_plants import random_plant

OVERALL = "availability", "outages", "running_cost", "reliability", "production"
BY_PART = "failures", "stockouts", "backorders", "maintained", "maintenance_skipped"
RUNS, MOST_Z = 3000, 4.5


def estimates(found):
    overall = {name: own for name in OVERALL if (own := getattr(found, name))}
    return overall | {
        (n, part): getattr(own, n) for part, own in found.parts.items() for n in BY_PART
    }


def differences(keys, found, order):
    """The measures in which a history that has no randomness differs."""
    product = Counter({name: own.mean for name, own in estimates(found).items()})
    for what, rows in ("downtime", found.causes), ("lost", found.losses):
        for row in rows:
            product[what, row.component, row.cause] += row.hours
    plain = Plant(keys, random.Random(order)).play().totals
    names = [name for name in product | plain if name[1] is not None]
    return {n: (product[n], plain[n]) for n in names if abs(product[n] - plain[n]) > 1e-6}


@pytest.mark.parametrize("seed", range(80))
def test_histories_with_fixed_times_are_the_same(seed):
    """The manual leaves the order of deliveries at one instant open, so some order must fit."""
    keys = random_plant(seed, is_certain=True)
    found = diagsim.simulate(keys, runs=1, workers=1)
    assert not all(differences(keys, found, order) for order in range(40)), differences(
        keys, found, 0
    )


def z_scores(keys, plain_keys, histories):
    """How many standard errors the plain simulator's means are from the product's."""
    rng = random.Random(0)
    plain = [Plant(plain_keys, rng).play().totals for _ in range(histories)]
    scores = {}
    for name, own in estimates(diagsim.simulate(keys, runs=RUNS, workers=1)).items():
        values = [totals[name] for totals in plain]
        # The nearer end of an interval makes no allowance for what was not seen.
        error = min(own.high - own.mean, own.mean - own.low) / 1.96
        spread = max(error * math.sqrt(RUNS), np.std(values), 1e-9)
        scores[name] = (np.mean(values) - own.mean) / math.hypot(spread / histories**0.5, error)
    return scores


@pytest.mark.parametrize("seed", range(12))
def test_random_histories_have_the_same_means(seed):
    keys = random_plant(seed, is_certain=False)
    assert {name: z for name, z in z_scores(keys, keys, 30).items() if abs(z) > MOST_Z} == {}


PAIR = {
    "horizon": 400,
    "parts": {"p": {"mttf": 30, "hidden": True, "inspection": {"every": 10, "coverage": 0.6}}},
    "components": [{"id": name, "part": "p"} for name in "ab"],
    "structure": {"parallel": ["a", "b"]},
    "common_causes": [{"of": ["a", "b"], "beta": 0.3}],
}


@pytest.mark.parametrize(
    "slip",
    [
        {},
        {"common_causes": []},
        {"parts": {"p": PAIR["parts"]["p"] | {"inspection": {"every": 10}}}},
    ],
)
def test_the_means_tell_when_a_rule_is_left_out(slip):
    assert (max(map(abs, z_scores(PAIR, PAIR | slip, 60).values())) > MOST_Z) == bool(slip)
