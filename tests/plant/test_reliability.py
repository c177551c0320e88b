"""Reliability and the times of outages, against closed forms and Markov chains."""

import math

import numpy as np
import pytest
from scipy.linalg import expm

import diagsim
from diagsim.common.intervals import Moments
from diagsim.evaluation.reliability import unreliability_curve
from tests.helpers import agrees, exponential, fixed, holds
from tests.plant.helpers import plant_of

NO_REPAIR = {"mttf": 1000, "stock": 0, "discard": True}


def test_a_mission_leads_with_its_reliability():
    result = diagsim.simulate(plant_of(1, 1, NO_REPAIR, horizon=1000), runs=100_000)
    assert agrees(result.reliability, math.exp(-1)) and result.is_mission
    assert result.summary()[1].rows[0][0].startswith("Reliability")
    assert result.time_to_first_outage.high == math.inf
    assert result.to_dict()["time_to_first_outage"]["high"] is None
    for point in result.reliability_curve:
        assert point["reliability"] == pytest.approx(math.exp(-point["time"] / 1000), abs=0.005)
    assert not diagsim.simulate(
        plant_of(1, 1, NO_REPAIR | {"stock": 1}, horizon=9), runs=2
    ).is_mission


def test_a_repaired_pair_equals_its_markov_chain():
    fails, mends = 1 / 100, 1 / 10
    chain = np.array([[-2 * fails, 2 * fails], [mends, -fails - mends]])
    part = {"mttf": 100, "replace_time": exponential(10)}
    short = diagsim.simulate(plant_of(2, 1, part, horizon=500, systems=3), runs=20_000)
    assert agrees(short.reliability, expm(500 * chain)[0].sum())
    long = diagsim.simulate(plant_of(2, 1, part, horizon=8000), runs=10_000)
    assert agrees(long.time_to_first_outage, (3 * fails + mends) / (2 * fails**2), 0.03)
    assert agrees(long.mean_outage_hours, 5)
    assert agrees(long.mean_time_between_outages, (2 * fails + mends) / (2 * fails**2))


def test_an_outage_counts_only_in_the_horizon_and_if_it_takes_time():
    part = {"life": fixed(100), "replace_time": 20}
    after, during = (plant_of(1, 1, part, horizon=50, warm_up=own) for own in (130, 110))
    assert diagsim.simulate(after).reliability.low == 1
    assert diagsim.simulate(during).time_to_first_outage.high == 0
    instant = diagsim.simulate(plant_of(1, 1, {"mttf": 1}, horizon=50))
    assert instant.reliability.low == 1 and "Reliability" not in repr(instant)


def test_with_no_outage_seen_the_time_between_them_is_a_lower_bound():
    result = diagsim.simulate(
        plant_of(1, 1, {"mttf": 1e9, "replace_time": 1}, horizon=10), runs=100
    )
    assert result.mean_outage_hours is None
    assert 100 < result.mean_time_between_outages.low < 1000
    assert result.reliability.low == pytest.approx(1 - 3.7 / 100, abs=0.002)


@pytest.mark.parametrize("runs", [10, 300])
def test_the_intervals_of_the_ratios_hold(runs):
    system = plant_of(1, 1, {"mttf": 2000, "replace_time": exponential(2)}, horizon=1000)
    found = [diagsim.simulate(system, runs=runs, seed=seed) for seed in range(40)]
    lengths = [own.mean_outage_hours for own in found if own.mean_outage_hours]
    assert sum(not own.low <= 2 <= own.high for own in lengths) <= 4
    assert all(holds(own.mean_time_between_outages, 2000) for own in found if own.outages.mean)


def test_the_curve_has_the_moments_of_each_history_counted_directly():
    firsts = np.random.default_rng(1).exponential(size=(30, 4))
    firsts[firsts > 1] = np.inf
    direct = Moments.of((firsts[:, :, None] < np.arange(1, 51) / 50).mean(axis=1))
    for name, value in vars(unreliability_curve(firsts)).items():
        assert value == pytest.approx(getattr(direct, name))


def test_work_that_follows_without_a_break_is_one_outage():
    part = {"life": fixed(99), "replace_time": 2, "preventive": {"every": 18}}
    result = diagsim.simulate(plant_of(2, 2, part, horizon=30, crews=1))
    assert (result.outages.mean, result.mean_outage_hours.mean) == (1, pytest.approx(4))
