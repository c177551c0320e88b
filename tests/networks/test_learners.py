import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, chi2_contingency

import diagsim
from diagsim.common.workers import Workers, start_workers
from diagsim.networks.scores import Scores
from tests.helpers import SCENARIOS, bundled

TABLE_1 = SCENARIOS / "four_variables_cases.csv"
EXACT = {"target_beta": 0, "rest_beta": 0}


def entropy(frame, columns):
    shares = frame.value_counts(list(columns), normalize=True) if columns else pd.Series([1.0])
    return -(shares * np.log2(shares)).sum()


def chained(seed, rows=400, sizes=(2, 3, 4, 2, 3)):
    """Each column leans on earlier ones."""
    draws, columns = np.random.default_rng(seed), []
    for size in sizes:
        inherited = sum(columns[at] for at in draws.permutation(len(columns))[:2])
        columns.append(
            np.where(draws.random(rows) < 0.6, inherited % size, draws.integers(size, size=rows))
            if columns
            else draws.integers(size, size=rows)
        )
    return pd.DataFrame(
        {f"v{at}": [f"s{value}" for value in column] for at, column in enumerate(columns)}
    )


def test_figures_2_and_4():
    free, single = (
        diagsim.learn_network(TABLE_1, target="X3", **limits)
        for limits in (EXACT, {"max_parents": 1, **EXACT})
    )
    assert free.parents == {"X1": ["X2"], "X2": [], "X3": ["X4"], "X4": ["X1", "X2"]}
    assert (free.total_bits, single.total_bits) == pytest.approx((2, 1.5))
    assert free.target_bits == pytest.approx(0.189, abs=5e-4)
    assert diagsim.learn_network(
        TABLE_1, learner="adding-arrows", **EXACT
    ).total_bits == pytest.approx(2)


@pytest.mark.parametrize(
    ("limits", "x3", "x4"),
    [
        ({"family": "nuclear", **EXACT}, ["X4"], []),
        ({"target_eta": 0}, [], []),
        ({"target_eta": 1, "rest_eta": 50}, ["X4"], ["X1"]),
        ({"target_beta": 21}, [], []),
        ({"rest_beta": 100 / 3}, ["X4"], ["X1"]),
        ({"rest_beta": 33}, ["X4"], ["X1", "X2"]),
        ({"target_complexity": 2}, ["X1"], ["X2"]),
        ({"rest_parents": 1}, ["X4"], ["X1"]),
        ({"rest_children": 0}, [], []),
    ],
)
def test_each_limit_on_table_1(limits, x3, x4):
    parents = diagsim.learn_network(TABLE_1, target="X3", beyond_chance=False, **limits).parents
    assert (parents["X3"], parents["X4"]) == (x3, x4)


def test_the_papers_complexities_39_and_50():
    """System is a function of four dependent components, beside seven others and four stocks."""
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({f"LRU{at}": draws.integers(2, size=4000) for at in range(1, 12)})
    frame["System"] = (frame[["LRU1", "LRU7", "LRU10", "LRU11"]].sum(axis=1) > 1).astype(int)
    for at, stock in enumerate((1, 3, 1, 7)):
        frame[f"stock{at}"] = draws.integers(stock + 1, size=4000)
    assert diagsim.learn_network(frame, target_eta=100, rest_eta=0, **EXACT).complexity == 39
    assert (
        diagsim.learn_network(
            frame, family="nuclear", target_eta=98, rest_eta=25, **EXACT
        ).complexity
        == 50
    )


def test_k2_score_of_cooper_and_herskovits():
    cases = pd.DataFrame(
        map(list, ["100", "111", "001", "111", "000", "011", "111", "000", "111", "000"]),
        columns=["x1", "x2", "x3"],
    )
    scores = Scores.of_table(cases, Workers())
    chain, fork = (
        math.exp(scores.k2(0, []) + scores.k2(1, [0]) + scores.k2(2, [parent])) for parent in (1, 0)
    )
    assert (chain, chain / fork) == pytest.approx((2.22685e-9, 10), rel=1e-5)
    assert diagsim.learn_network(cases, learner="k2", beyond_chance=False).parents == {
        "x1": [],
        "x2": ["x1"],
        "x3": ["x2"],
    }


@given(
    st.integers(0, 999),
    st.sampled_from([(2, 3, 4, 2, 3), (20, 2, 13, 3, 30), (9, 9, 9, 9, 9, 9, 2)]),
    st.sampled_from([63, 400, 1025]),
)
def test_gains_equal_pandas(seed, sizes, rows):
    frame = chained(seed, rows, sizes)
    scores, names = Scores.of_table(frame, Workers(), required=list(frame)), list(frame)
    for count in range(len(names) - 1):
        known, candidates = names[1 : 1 + count], np.arange(1 + count, len(names))
        left = entropy(frame, [*known, "v0"]) - entropy(frame, known)
        expected = [
            left - entropy(frame, [*known, "v0", names[at]]) + entropy(frame, [*known, names[at]])
            for at in candidates
        ]
        assert scores.gains(0, range(1, 1 + count), candidates).bits == pytest.approx(
            expected, abs=1e-9
        )


def test_threads_count_what_one_worker_counts():
    frame = chained(0, 700_000, (2, 3, 20, 4, 3, 2)).astype("category")
    with start_workers(2) as threads:
        one, two = (
            Scores.of_table(frame, workers).counter.count([0, 1], np.arange(2, 6))
            for workers in (Workers(), threads)
        )
    assert (one == two).all()
    assert one.sum() == 4 * 700_000


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(3))
def test_chow_liu_total_equals_pgmpy(seed):
    from pgmpy.estimators import TreeSearch

    frame = chained(seed)
    edges = TreeSearch(frame, n_jobs=1).estimate(show_progress=False).edges
    expected = sum(
        entropy(frame, [a]) + entropy(frame, [b]) - entropy(frame, [a, b]) for a, b in edges
    )
    assert diagsim.learn_network(frame, learner="chow-liu", **EXACT).total_bits == pytest.approx(
        expected
    )


def planted(seed, rows):
    draws = np.random.default_rng(seed)
    columns = {f"noise{at}": draws.integers(2 + at % 7, size=rows) for at in range(20)}
    causes = {
        name: draws.integers(size, size=rows) for name, size in zip("abc", (2, 2, 3), strict=True)
    }
    risk = 0.05 + 0.3 * causes["a"] + 0.25 * causes["b"] + 0.15 * causes["c"]
    return pd.DataFrame(
        {"record": draws.permutation(rows), **columns, **causes, "y": draws.random(rows) < risk}
    )


@pytest.mark.parametrize("rows", [2000, 50_000])
def test_defaults_find_exactly_the_true_parents(rows):
    found = [diagsim.learn_network(planted(seed, rows), target="y") for seed in range(20)]
    assert sum(sorted(network.parents["y"]) == ["a", "b", "c"] for network in found) >= 19
    assert found[0].columns["record"] == "left out: looks like an id"


@pytest.mark.parametrize(
    "options",
    [
        {"max_parents": 5},
        {"target_eta": 99},
        {"target_beta": 0.01},
        {"rest_children": 9},
        {"learner": "k2"},
        {"learner": "adding-arrows", "max_parents": 5},
        {"target_beta": 0, "beyond_chance": True},
    ],
)
def test_a_limit_keeps_the_test_against_chance(options):
    found = diagsim.learn_network(planted(0, 2000), target="y", **options)
    assert found.beyond_chance
    assert not [name for name in [*found.arcs["parent"], *found.arcs["child"]] if "noise" in name]


@pytest.mark.parametrize("bare", [{"beyond_chance": False}, {"target_beta": 0}, {"rest_beta": 0}])
def test_the_papers_rule_takes_any_gain(bare):
    found = diagsim.learn_network(planted(0, 2000), target="y", max_parents=5, **bare)
    assert (found.beyond_chance, len(found.parents["y"])) == (False, 5)


@pytest.mark.parametrize("limit", [{}, {"max_parents": 9}, {"rest_beta": 0.1}])
def test_a_limit_does_not_let_in_the_small_gains_of_other_columns(limit):
    draws = np.random.default_rng(0)
    faint = draws.integers(2, size=50_000)
    cause = draws.random(50_000) < 0.46 + 0.08 * faint  # 0.46% of its entropy.
    frame = pd.DataFrame({"y": cause, "cause": cause, "faint": faint})
    assert diagsim.learn_network(frame, target="y", **limit).parents["cause"] == []
    assert diagsim.learn_network(frame, target="cause", exclude="y").parents["cause"] == ["faint"]


def test_chow_liu_leaves_unrelated_columns_out_of_its_tree():
    arcs = diagsim.learn_network(planted(0, 2000), learner="chow-liu").arcs
    assert {*arcs["parent"], *arcs["child"]} == {"a", "b", "c", "y"}


def test_a_column_has_no_more_children_than_its_limit():
    options = {"learner": "adding-arrows", **EXACT}
    for limit, is_kept in ({}, False), ({"rest_children": 1}, True):
        arcs = diagsim.learn_network(chained(0), **options, **limit).arcs
        assert arcs["parent"].is_unique == is_kept


def test_the_g_test_has_williams_correction():
    counts = np.array([[9, 3], [2, 8]])
    cases = [(row, column) for (row, column), n in np.ndenumerate(counts) for _ in range(n)]
    g = chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic
    q = 1 + (22 / 12 + 22 / 10 - 1) * (22 / 11 + 22 / 11 - 1) / (6 * 22)
    gains = Scores.of_table(pd.DataFrame(cases), Workers()).gains(0, [], np.array([1]))
    assert gains.p_values == pytest.approx([chi2.sf(g / q, 1)])


def test_chow_liu_takes_the_next_best_edge_when_one_is_within_chance(monkeypatch):
    draws = np.random.default_rng(0)
    source = draws.integers(2, size=2000)
    near = source ^ (draws.random(2000) < 0.05)
    frame = pd.DataFrame({"a": source, "b": near, "c": near ^ (draws.random(2000) < 0.2)})
    monkeypatch.setattr(
        Scores, "is_beyond_chance", lambda _, child, parents, other, tried: child + other != 3
    )
    assert diagsim.learn_network(frame, learner="chow-liu").parents["c"] == ["a"]


def test_a_network_too_large_for_memory_names_the_option():
    frame = pd.DataFrame(np.random.default_rng(0).integers(30, size=(60_000, 12))).add_prefix("v")
    frame.iloc[30_000:, 1:] = frame.iloc[:30_000, 1:].to_numpy() * (
        np.random.default_rng(1).random((30_000, 11)) > 0.1
    )
    with pytest.raises(diagsim.InputError, match="Lower `max_parents`"):
        diagsim.learn_network(frame, target="v0", **EXACT)


def test_the_radio_link_points_to_a_line_and_then_to_a_power_supply():
    found = diagsim.learn_network(bundled("radio_link"), target_beta=2, rest_beta=5)
    assert "stock_line" in found.parents["LRU10"] + found.parents["LRU11"]
    empty = {state: found.query({"System": state})["stock_line"]["0"] for state in ("down", "up")}
    assert empty["up"] < 0.1 < 0.4 < empty["down"]
    assert found.proposal.stock == {"line": 8}
    assert found.proposal.gain.low > 0
    ample = diagsim.learn_network(
        bundled("radio_link", {"parts.line.stock": 40}), target_beta=2, rest_beta=5
    )
    assert ample.proposal.stock == {"power_supply": 2}


def test_a_part_that_is_never_stocked_can_be_proposed():
    assert diagsim.learn_network(bundled("pumping_station"), runs=30).proposal.stock == {
        "controller": 1
    }
