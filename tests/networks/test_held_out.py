"""What a parent is worth on rows that it has not seen."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import diagsim
from diagsim.common.workers import Workers
from diagsim.networks.gains import PRIOR_CASES
from diagsim.networks.scores import Scores
from tests.networks import series
from tests.networks.test_learners import EXACT, chained


def labels(codes):
    return [f"s{code}" for code in codes]


def test_the_share_of_a_true_parent_is_the_true_one_in_any_order():
    draws = np.random.default_rng(0)
    cause = draws.integers(20, size=20_000)
    frame = pd.DataFrame({"cause": labels(cause), "y": (cause % 2) ^ (draws.random(20_000) < 0.1)})
    for table in frame, frame.sort_values("cause"), frame.sort_values("y"):
        found = diagsim.learn_network(table, target="y")
        assert found.target_share == pytest.approx(1 - entropy([0.1, 0.9], base=2), abs=0.02)
        assert f"{found.target_share:.1%}" in repr(found)


def test_parents_that_only_memorise_explain_nothing():
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({name: labels(draws.integers(30, size=500)) for name in "ab"})
    found = diagsim.learn_network(frame.assign(y=draws.integers(2, size=500)), target="y", **EXACT)
    assert found.fitted_share > 0.7
    assert found.target_share == 0


def test_a_rows_neighbours_in_time_do_not_give_it_away():
    frame = series.sticky(np.random.default_rng(0), False, keep=0.98)
    found = diagsim.learn_network(frame, target="y", rest_parents=0, **EXACT)
    assert found.fitted_share > 0.7
    assert found.target_share < 0.1


def test_the_held_out_gain_equals_leaving_each_row_out_in_turn():
    frame = chained(0, rows=60)
    total = 0.0
    for row, case in frame.iterrows():
        others = frame.drop(row)
        chance = ((others["v2"] == case["v2"]).sum() + 0.5) / (59 + 0.5 * frame["v2"].nunique())
        for column in "v0", "v1":
            others, coarser = others[others[column] == case[column]], chance
            hits = (others["v2"] == case["v2"]).sum()
            chance = (hits + PRIOR_CASES * coarser) / (len(others) + PRIOR_CASES)
        total += math.log2(chance / coarser)
    gains = Scores.of_table(frame, Workers()).gains(2, [0], np.array([1]))
    assert gains.held_out_bits == pytest.approx([total / 60])


def test_a_column_of_many_values_does_not_beat_the_coarser_one_that_predicts_better():
    draws = np.random.default_rng(0)
    site = draws.integers(60, size=3000)
    y = draws.random(3000) < 0.1 + 0.25 * (site % 4)
    frame = pd.DataFrame({"site": labels(site), "region": labels(site % 4), "y": y})
    assert diagsim.learn_network(frame, target="y").parents["y"] == ["region"]
    assert diagsim.learn_network(frame, target="y", **EXACT).parents["y"] == ["site"]


def test_nor_does_it_when_the_rows_come_in_runs():
    draws = np.random.default_rng(0)
    site = draws.integers(40, size=600)
    y = draws.random(600) < 0.05 + 0.3 * (site % 4)
    frame = pd.DataFrame({"site": labels(site), "region": labels(site % 4), "y": y})
    runs = frame.loc[frame.index.repeat(draws.geometric(0.05, 600))]
    assert diagsim.learn_network(runs, target="y").parents["y"] == ["region"]


def test_a_column_of_many_values_wins_where_it_predicts_better():
    draws = np.random.default_rng(0)
    site = draws.integers(60, size=3000)
    y = draws.random(3000) < 0.1 * (site % 2) + 0.8 * (site % 5 == 0)
    frame = pd.DataFrame({"region": labels(site % 2), "site": labels(site), "y": y})
    assert diagsim.learn_network(frame, target="y").parents["y"] == ["site"]
