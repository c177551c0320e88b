"""Posteriors against a sum over every set of faults, written from docs/strategies.md alone."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.diagnosis import fault_sets, noisy_or, smallest


def subsets(items):
    return [set(own) for size in range(len(items) + 1) for own in combinations(items, size)]


def random_keys(draws, components, tests, *, noisy, density=0.4):
    ids = [f"c{at}" for at in range(components)]
    errors = [{}, {"miss": 0.2}, {"false_alarm": 0.1}, {"miss": 0.1, "false_alarm": 0.05}]
    return {
        "components": [{"id": name, "probability": draws.uniform(0.1, 3)} for name in ids],
        "tests": [
            {
                "id": f"t{at}",
                "covers": [name for name in ids if draws.random() < density] or ids[:1],
                **errors[draws.integers(4) if noisy else 0],
            }
            for at in range(tests)
        ],
    }


def passes(test, faults):
    sound = 1 - test.get("false_alarm", 0)
    return sound * (test.get("miss", 0) / sound) ** len(faults & set(test["covers"]))


def play(keys, faults, draws, steps, replacing=0.0):
    """Random tests, and now and then a replacement that leaves a fault."""
    observed, left = [], set(faults)
    untouched = [own["id"] for own in keys["components"]]
    for _ in range(steps):
        if untouched and draws.random() < replacing:
            observed.append((untouched.pop(draws.integers(len(untouched))), "replaced"))
            left.discard(observed[-1][0])
        else:
            test = keys["tests"][draws.integers(len(keys["tests"]))]
            observed.append((test["id"], "pass" if draws.random() < passes(test, left) else "fail"))
    return observed


def brute_force(keys, observed):
    """The probability of each set of faults that is left in the system."""
    weights = {own["id"]: own["probability"] for own in keys["components"]}
    tests, found = {test["id"]: test for test in keys["tests"]}, Counter()
    for faults in subsets(weights):
        weight = math.prod(0.1 * weights[name] / sum(weights.values()) for name in faults)
        weight *= 1 if faults else 0.01
        for (name, result), (_, following) in zip(
            observed, [*observed[1:], ("", "")], strict=False
        ):
            if result == "replaced":
                faults = faults - {name}
                weight *= 1 if faults or following == "replaced" else 0.01
            else:
                weight *= abs((result == "fail") - passes(tests[name], faults))
        found[frozenset(faults)] += weight
    return {faults: weight / found.total() for faults, weight in found.items() if weight > 0}


def marginals(posterior):
    found = Counter()
    for faults, probability in posterior.items():
        found.update(dict.fromkeys(faults, probability))
    return dict(found)


@pytest.mark.parametrize("cells", [noisy_or.MOST_CELLS, 0], ids=["by signs", "by sets"])
@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_posteriors_equal_brute_force(cells, seed):
    draws = np.random.default_rng(seed)
    keys = random_keys(draws, draws.integers(1, 8), draws.integers(1, 7), noisy=seed % 2)
    faults = {own["id"] for own in keys["components"] if draws.random() < 0.3}
    observed = play(keys, faults, draws, draws.integers(9), replacing=0.2 * (seed % 3 == 0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(noisy_or, "MOST_CELLS", cells)
        found = diagsim.diagnose(keys, observed=observed)
    truth = brute_force(keys, observed)
    assert found.exact
    assert found.suspects == pytest.approx(marginals(truth), rel=1e-9)
    listed = [own.probability for own in found.diagnoses]
    assert listed == pytest.approx([truth[frozenset(own.faults)] for own in found.diagnoses])
    assert listed == pytest.approx(sorted(truth.values(), reverse=True)[:10])


@given(st.integers(0, 10**6))
def test_the_smallest_diagnoses_equal_brute_force(seed):
    draws = np.random.default_rng(seed)
    keys = random_keys(draws, 9, 12, noisy=seed % 4 == 0, density=0.25)
    faults = {own["id"] for own in keys["components"] if draws.random() < 0.4}
    observed = play(keys, faults, draws, 10)
    sizes = Counter(map(len, brute_force(keys, observed)))
    found = diagsim.diagnose(keys, observed=observed, smallest=True)
    assert (found.size, found.count, found.complete) == (min(sizes), sizes[min(sizes)], True)


def test_a_count_says_when_its_budget_is_spent(monkeypatch):
    keys = random_keys(np.random.default_rng(0), 60, 40, noisy=False, density=0.1)
    observed = {test["id"]: "fail" for test in keys["tests"]}
    monkeypatch.setattr(smallest, "BUDGET", 1000)
    found = diagsim.Investigation(keys).smallest(observed)
    assert not found.complete
    assert found.count >= 1
    assert "budget of work was spent" in repr(found)


def test_estimates_are_labelled_and_close_to_the_exact_values(monkeypatch):
    draws, errors = np.random.default_rng(0), []
    for case in range(12):
        keys = random_keys(draws, 80, 30, noisy=case % 2, density=0.25)
        faults = {f"c{at}" for at in draws.choice(80, 1 + case % 3)}
        investigation, observed = diagsim.Investigation(keys), play(keys, faults, draws, 12)
        exact = investigation.diagnose(observed)
        with monkeypatch.context() as patch:
            patch.setattr(noisy_or, "MOST_CELLS", 0)
            patch.setattr(fault_sets, "WORK", 2_000_000)
            estimate = investigation.diagnose(observed)
        assert exact.exact
        if not estimate.exact:
            assert "estimates" in repr(estimate)
            errors += [abs(estimate.suspects[name] - p) for name, p in exact.suspects.items()]
    assert len(errors) > 200
    assert max(errors) < 0.1


def test_many_separate_faults_are_all_found():
    keys = {
        "components": ["{a,b}{1..30}"],
        "tests": [{"id": "t{k}", "each": {"k": "1..30"}, "covers": ["a{k}", "b{k}"]}],
    }
    investigation, observed = diagsim.Investigation(keys), {f"t{k}": "fail" for k in range(1, 31)}
    found = investigation.diagnose(observed)
    assert len(found.replace) == 60
    assert list(found.suspects.values()) == pytest.approx([0.5] * 60, abs=0.01)
    assert investigation.smallest(observed).to_dict() == {
        "size": 30,
        "count": 2**30,
        "complete": True,
    }
