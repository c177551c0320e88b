"""A simulated technician gets every fault out, and replaces nothing that a test has cleared."""

import pickle
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.evaluation.searches import searcher_of
from tests.helpers import bundled

SOME = st.sets(st.integers(0, 5), min_size=1, max_size=4)


@settings(max_examples=60)
@given(st.lists(SOME, min_size=1, max_size=6), SOME, st.sampled_from([0, 0.2]))
def test_tests_that_cover_components_find_any_set_of_faults(covers, faults, miss):
    tests = [
        {"id": f"t{at}", "covers": [f"c{own}" for own in covered], "miss": miss}
        for at, covered in enumerate(covers)
    ]
    scenario = diagsim.load({"components": ["c{0..5}"], "tests": tests})
    searcher, left, cleared = searcher_of(scenario, "entropy", 0.9), set(faults), set()
    for action, subject in searcher.steps(np.arange(6) / 15, dict.fromkeys(faults), Random(0)):
        assert left
        if action == "replace":
            assert subject not in cleared
            left.discard(subject)
            cleared.add(subject)
        elif not miss and not covers[subject] & left:
            cleared |= covers[subject]
    assert not left


def test_a_test_answers_to_the_mode_that_a_unit_has():
    scenario = diagsim.load(
        {
            "parts": {"pump": {"mttf": 9, "modes": ["leak", "seized"]}},
            "components": [{"id": "pump", "part": "pump"}, "valve"],
            "tests": [
                {"id": "look", "covers": ["pump.leak"], "cost": 1},
                {"id": "turn", "covers": ["pump.seized"], "cost": 9},
            ],
        }
    )
    searcher = searcher_of(scenario, "entropy", 0.95)
    leak, seized = (
        list(searcher.steps(scenario.probabilities, {0: mode}, Random(0)))
        for mode in ("leak", "seized")
    )
    assert leak == [("test", 0), ("replace", 0)]
    assert seized == [("test", 0), ("test", 1), ("replace", 0)]


def chain(*behaviours, **wires):
    """Components g0, g1... in a row, fed by an input that is always 1."""
    components = [
        {"id": f"g{at}", "behaviour": kind, "inputs": f"g{at - 1}"}
        for at, kind in enumerate(behaviours)
    ]
    inputs = {"g-1": {"default": 1, "settable": False}}
    return diagsim.load({"components": components, "wires": {"inputs": inputs, **wires}})


def search(scenario, faults):
    """The wires that are probed or set, and the components that are replaced, in order."""
    wires = list(scenario.device.measurable)
    names = {"replace": scenario.ids, "test": wires, "set": wires}
    steps = searcher_of(scenario, "entropy", 0.95).steps(scenario.probabilities, faults, Random(0))
    return [f"{action} {names[action][subject]}" for action, subject in steps]


def replaced(steps):
    return [step.removeprefix("replace ") for step in steps if step.startswith("replace ")]


def test_a_blown_fuse_masks_a_second_one():
    steps = search(chain(*["fuse"] * 4), {1: "blown", 3: "blown"})
    assert steps[:3] == ["test g1", "test g0", "replace g1"]
    assert replaced(steps) == ["g1", "g3"]


def test_two_faults_that_cancel_are_found_by_looking_inside():
    steps = search(chain(*["not"] * 4), {1: "unknown", 2: "unknown"})
    assert "test g1" in steps[:3]
    assert sorted(replaced(steps)) == ["g1", "g2"]


def test_a_fault_that_no_wire_shows_is_found_by_swapping():
    steps = search(chain("fuse", "sensor", "fuse"), {1: "stuck_on"})
    assert steps == ["replace g0", "replace g1"]


def test_a_mode_that_never_shows_is_not_drawn():
    scenario = chain("fuse", "sensor")
    searcher = searcher_of(scenario, "entropy", 0.95)
    for seed in range(9):
        steps = searcher.steps(scenario.probabilities, {1: None}, Random(seed))
        assert [step.action for step in steps] == ["test", "replace"]


def test_a_standby_pump_is_started_to_show_its_fault():
    scenario = bundled("pump_skid")
    steps = search(scenario, {scenario.ids.index("pump_b"): "seized"})
    assert replaced(steps) == ["pump_b"]


@pytest.mark.parametrize("seed", range(4))
def test_probing_a_circuit_replaces_exactly_its_faulty_gates(seed):
    scenario = bundled("multiplier")
    faults = Random(seed).sample(range(len(scenario.ids)), 3)
    found = replaced(search(scenario, dict.fromkeys(faults)))
    assert sorted(found) == sorted(scenario.ids[at] for at in faults)


@pytest.mark.parametrize("name", ["pump_skid", "communication_system"])
def test_a_searcher_that_has_been_used_can_be_sent_to_a_worker(name):
    scenario = bundled(name)
    searcher = searcher_of(scenario, "entropy", 0.95)
    case = scenario.probabilities, {0: None, 5: None}
    steps = list(searcher.steps(*case, Random(0)))
    assert list(pickle.loads(pickle.dumps(searcher)).steps(*case, Random(0))) == steps
