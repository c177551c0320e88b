"""What counts as a bad target, and which states go with it."""

import numpy as np
import pandas as pd
import pytest

import diagsim
from tests.networks.test_serial_rows import DECOYS


@pytest.fixture(scope="module")
def outages():
    draws = np.random.default_rng(0)
    cause = draws.choice(["fuse", "belt", "gearbox"], 500, p=[0.5, 0.35, 0.15])
    hours = draws.exponential([{"fuse": 1, "belt": 8, "gearbox": 200}[own] for own in cause])
    return pd.DataFrame(
        {"cause": cause, "crew": draws.choice(["red", "blue"], 500), "hours": hours.round(1)}
    )


def first_lever(frame, **options):
    return tuple(diagsim.learn_network(frame, **options).levers.iloc[0][["column", "state"]])


@pytest.mark.parametrize(("copies", "is_real"), [(1, False), (5, True)])
def test_levers_by_hand(copies, is_real):
    frame = pd.DataFrame(
        {"result": ["scrap"] * 4 + ["good"] * 8, "speed": ["fast"] * 5 + ["slow"] * 3 + ["NA"] * 4}
    )
    frame = pd.concat([frame] * copies).sample(frac=1, random_state=0)
    found = diagsim.learn_network(frame, target="result", controllable="speed")
    assert found.levers.iloc[0].tolist() == ["speed", "fast", 1, 1 / 8, 7 / 8, is_real]
    assert ("association" in repr(found)) == is_real


def test_a_numeric_target_is_bad_when_high_and_what_raises_it_is_shown(outages):
    found = diagsim.learn_network(outages, target="hours")
    assert found.bad.endswith(f" to {outages['hours'].max():g}")
    assert "cause is gearbox" in repr(found)
    assert first_lever(outages, target="hours", controllable="crew,cause") == ("cause", "gearbox")


@pytest.mark.parametrize("bad", ["low", "Low", 0.1, "0.1"])
def test_bad_may_be_low_or_a_number(outages, bad):
    assert first_lever(outages, target="hours", bad=bad) == ("cause", "fuse")


def test_one_extreme_count_is_not_all_that_is_bad_and_empty_cells_are_not_good():
    faults = [0] * 60 + [1] * 20 + [2] * 19 + [9] + [None] * 50
    line = ["a"] * 80 + ["b"] * 70
    frame = pd.DataFrame({"faults": pd.array(faults, "Int64"), "line": line})
    found = diagsim.learn_network(frame, target="faults", controllable="line")
    assert found.bad == "2 or more"
    assert found.levers.iloc[0].tolist()[:4] == ["line", "b", 1, 0]


def test_a_bad_state_that_does_not_exist_is_refused(outages):
    with pytest.raises(diagsim.InputError, match="has no state 'huge'"):
        diagsim.learn_network(outages, target="hours", bad="huge")


def test_no_spare_is_proposed_for_a_shelf_that_goes_with_downtime_by_chance(write):
    path = write(DECOYS)
    assert diagsim.learn_network(path, runs=50, exclude="A,B").proposal is None
    assert diagsim.learn_network(path, runs=50).proposal.part == "real"
