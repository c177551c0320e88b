"""Posteriors of behaviour models against brute force, and the polybox's known values."""

import numpy as np
import pytest

import diagsim
from diagsim.diagnosis.behaviour import posterior
from diagsim.diagnosis.behaviour.model import BehaviourModel
from diagsim.diagnosis.behaviour.posterior import Effort
from diagsim.diagnosis.history import history_of
from tests.diagnosis.random_devices import RandomDevice
from tests.helpers import SCENARIOS, bundled


def random_case(seed, components=4):
    device = RandomDevice(np.random.default_rng(seed), components)
    modes = device.random_modes(seed % 3)
    return device, [device.observe(modes) for _ in range(1 + seed % 4)]


@pytest.mark.parametrize("seed", range(40))
def test_posteriors_equal_brute_force(seed):
    device, occasions = random_case(seed)
    suspects, modes, diagnoses = device.summed(occasions)
    investigation = diagsim.Investigation(device.keys())
    found = investigation.diagnose(occasions)
    assert found.exact
    assert found.suspects == pytest.approx(suspects)
    for name, own in found.modes.items():
        assert own == pytest.approx({mode: modes.get((name, mode), 0) for mode in own})
    assert {tuple(own.faults): own.probability for own in found.diagnoses} == pytest.approx(
        diagnoses
    )
    assert set(found.proven) == set.intersection(*map(set, diagnoses))
    size = min(map(len, diagnoses))
    count = sum(len(faults) == size for faults in diagnoses)
    assert vars(investigation.smallest(occasions)) == {
        "size": size,
        "count": count,
        "complete": True,
    }


def test_the_polybox_gives_the_known_values():
    investigation = diagsim.Investigation(SCENARIOS / "polybox.yaml")
    found = investigation.diagnose({"F": 10, "G": 12})
    listed = {frozenset(own.faults): own.probability for own in found.diagnoses}
    minimal = {own for own in listed if not any(other < own for other in listed)}
    assert minimal == set(map(frozenset, [["M1"], ["A1"], ["M2", "M3"], ["M2", "A2"]]))
    assert [round(listed[frozenset([name])], 4) for name in ("M1", "A1")] == [0.4969, 0.4969]
    assert (found.next_test, found.replace) == ("X", [])
    found = investigation.diagnose({"F": 10, "G": 12, "X": 4})
    assert (found.next_test, found.proven, found.replace) == (None, ["M1"], ["M1"])


def estimating(scenario):
    """An engine that may make no table, so that it has to estimate."""
    return BehaviourModel.of(scenario, scenario.probabilities, Effort(entries=0))


@pytest.mark.parametrize("seed", range(1, 13))
def test_estimates_are_labelled_and_near_brute_force(seed):
    device, occasions = random_case(seed, components=5)
    suspects, _, diagnoses = device.summed(occasions)
    model = estimating(diagsim.load(device.keys()))
    found = model.findings(history_of(model, occasions))
    assert not found.exact
    assert found.suspects == pytest.approx(
        {c: suspects.get(c, 0) for c in found.suspects}, abs=0.08
    )
    assert set(found.proven) == set.intersection(*map(set, diagnoses))
    assert {name for name, p in found.suspects.items() if p == 1} == set(found.proven)


@pytest.mark.parametrize(
    ("name", "occasions"),
    [
        ("polybox", [{"F": 10, "G": 12}, {"A": 1, "F": 8, "G": 12}]),
        ("motor_starter", [{"started": 1, "turning": 0, "lamp": 0}]),
        ("pump_skid", [{"meter": "low"}, {"run_a": 0, "run_b": 1, "meter": "none"}]),
    ],
)
def test_estimates_are_near_the_exact_posteriors_of_the_bundled_devices(name, occasions):
    scenario = bundled(name)
    exact, model = diagsim.diagnose(scenario, observed=occasions), estimating(scenario)
    found = model.findings(history_of(model, occasions))
    assert (exact.exact, found.exact) == (True, False)
    assert found.suspects == pytest.approx(exact.suspects, abs=0.08)


def test_chains_that_cannot_meet_are_weighed_against_each_other(monkeypatch):
    """Several pairs of gates explain these results, and their likelihoods are far apart."""
    gates = {"a": ("not", "x"), "b": ("not", "x"), "c": ("xor", "a b"), "d": ("and", "a b")}
    components = [
        {
            "id": name,
            "behaviour": kind,
            "inputs": pins.split(),
            "probability": 1 + 4 * (name == "a"),
        }
        for name, (kind, pins) in gates.items()
    ]
    scenario = diagsim.load({"components": components, "wires": {"inputs": ["x"]}})
    occasions = [{"x": 0, "c": 1, "d": 0}, {"x": 0, "c": 0, "d": 0}] * 10
    exact = diagsim.diagnose(scenario, observed=occasions)
    plan_for = posterior.plan_for
    monkeypatch.setattr(
        posterior,
        "plan_for",
        lambda own, most: None if own.may_fail.sum() > 3 else plan_for(own, most),
    )
    found = diagsim.diagnose(scenario, observed=occasions)
    assert (exact.exact, found.exact) == (True, False)
    assert found.suspects == pytest.approx(exact.suspects, abs=0.02)


def test_a_replaced_unit_explains_only_the_earlier_results():
    observed = [("F", 10), ("G", 12), ("M1", "replaced"), ("F", 10)]
    found = diagsim.diagnose(SCENARIOS / "polybox.yaml", observed=observed)
    # A1 must give 10 twice. Otherwise both units in M1's place are faulty, and give 4.
    assert found.suspects["M1"] == pytest.approx(0.002, abs=0.0001)
    assert found.suspects["A1"] == pytest.approx(0.998, abs=0.001)
    cured = diagsim.diagnose(
        SCENARIOS / "polybox.yaml", observed=[*observed[:3], ("F", 12), ("G", 12)]
    )
    assert cured.suspects["A1"] < 0.05
    assert cured.replace == []
