"""A simulated technician gets every fault out, and replaces nothing that a test has cleared."""

from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.evaluation.searches import searcher_of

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
