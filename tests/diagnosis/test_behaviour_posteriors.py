"""Posteriors of behaviour models against brute force, and the polybox's known values."""

import numpy as np
import pytest

import diagsim
from tests.diagnosis.random_devices import RandomDevice
from tests.helpers import SCENARIOS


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
