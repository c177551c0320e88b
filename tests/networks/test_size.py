"""Long, wide and dense tables under the default options."""

import numpy as np
import pandas as pd
import pytest

import diagsim
from diagsim.evaluation import logs
from diagsim.networks import network, scores
from tests.helpers import bundled


def random_network(rows, columns=37, seed=0):
    """Cases of a network in which each column has up to three parents and up to six states."""
    draws, codes, sizes = np.random.default_rng(seed), [], []
    for at in range(columns):
        cell, cells, size = np.zeros(rows, np.int32), 1, draws.integers(2, 7)
        for parent in draws.permutation(at)[:3]:
            cell, cells = cell * sizes[parent] + codes[parent], cells * sizes[parent]
        thresholds = draws.dirichlet([0.5] * size, cells).cumsum(axis=1)[:, :-1]
        codes.append((draws.random((rows, 1)) > thresholds[cell]).sum(axis=1, dtype=np.int8))
        sizes.append(size)
    return pd.DataFrame(
        {f"v{at}": pd.Categorical.from_codes(own, list("abcdef")) for at, own in enumerate(codes)}
    )


def test_screening_by_a_sample_finds_the_arcs_that_counting_every_row_finds(monkeypatch):
    frame = random_network(70_000, 14)
    counted = diagsim.learn_network(frame, target="v13").arcs
    monkeypatch.setattr(scores, "_SAMPLED_ROWS", 8192)
    screened = diagsim.learn_network(frame, target="v13")
    assert len(screened._analysis.network.scores._sample.cases) == 8192
    assert screened.arcs.equals(counted)
    assert len(counted) > 20


def test_rows_that_repeat_do_not_grow_tables_without_end():
    draws = np.random.default_rng(0)
    prices = pd.DataFrame(draws.integers(30, size=(400, 9))).add_prefix("price")
    frame = prices.iloc[draws.integers(400, size=3000)]
    found = diagsim.learn_network(frame, target="price0")
    assert found.parents["price0"]
    assert found.complexity < 9 * network.MOST_TABLE_CELLS


def test_the_search_stays_within_the_cells_of_a_whole_network(monkeypatch):
    monkeypatch.setattr(network, "MOST_CELLS", 300)
    found = diagsim.learn_network(random_network(5000, 12), target="v11")
    assert 100 < found._analysis.network.cells <= 300


def test_a_target_of_many_values_keeps_its_commonest():
    draws = np.random.default_rng(0)
    part = np.r_[draws.integers(255, size=5000), np.arange(255, 400)]
    frame = pd.DataFrame({"part": [f"p{at}" for at in part], "kind": part % 2})
    found = diagsim.learn_network(frame.sample(frac=1, random_state=0), target="part")
    assert found.parents["part"] == ["kind"]
    assert found.query({})["part"]["(other)"] == pytest.approx(145 / 5145)


def test_a_large_plant_pools_as_many_histories_as_fit(monkeypatch):
    monkeypatch.setattr(logs, "_DEFAULT_CELLS", 3.5 * 3650 * 16)
    assert diagsim.learn_network(bundled("radio_link")).rows == 3 * 3650
