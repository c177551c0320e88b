"""The test against chance on rows that are not independent."""

from functools import partial
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diagsim
from diagsim.common.workers import Workers
from diagsim.networks.scores import Scores
from tests.networks import series


def parents(frame, **options):
    return diagsim.learn_network(frame, target="y", workers=1, **options).parents["y"]


def tables(make, cause, seeds):
    return (make(np.random.default_rng(seed), cause) for seed in range(seeds))


@pytest.mark.parametrize("limits", [{}, {"max_parents": 2}])
@pytest.mark.parametrize("keep", [0.5, 0.9, 0.99])
def test_slow_columns_give_no_false_parent_and_keep_a_true_one(keep, limits):
    make = partial(series.sticky, keep=keep)
    assert sum(bool(parents(frame, **limits)) for frame in tables(make, False, 20)) <= 1
    assert all("x0" in parents(frame, **limits) for frame in tables(make, True, 5))


@pytest.mark.parametrize("kind", series.KINDS)
def test_no_order_of_rows_invents_a_parent_or_hides_one(kind):
    make = series.KINDS[kind]
    assert sum(bool(parents(frame, rest_parents=0)) for frame in tables(make, False, 6)) <= 1
    assert all("x0" in parents(frame, rest_parents=0) for frame in tables(make, True, 2))


@pytest.mark.parametrize("learner", ["adding-arrows", "chow-liu", "k2"])
def test_every_learner_tests_its_arcs(learner):
    frame = series.sticky(np.random.default_rng(0), True, keep=0.97)
    arcs = diagsim.learn_network(frame, learner=learner).arcs
    assert [{*arc} for arc in arcs[["parent", "child"]].to_numpy()] == [{"x0", "y"}]
    assert len(diagsim.learn_network(frame, learner=learner, beyond_chance=False).arcs) >= 10


@pytest.mark.parametrize("make", [series.dated, series.irregular])
def test_rows_out_of_order_are_put_back_by_their_dates(make):
    def shuffled(draws, cause):
        frame = make(draws, cause)
        frame["day"] = pd.date_range("2020-01-01", periods=len(frame)).strftime("%d/%m/%Y")
        return frame.sample(frac=1, random_state=0)

    assert sum(bool(parents(frame)) for frame in tables(shuffled, False, 6)) <= 1
    assert all("x0" in parents(frame) for frame in tables(shuffled, True, 2))


def test_dates_that_are_not_the_rows_own_leave_their_order_alone():
    draws = np.random.default_rng(0)
    frame = series.sticky(draws, False, keep=0.97)
    assert not parents(frame.assign(due=draws.permutation(pd.date_range("2020", periods=1095))))


def test_a_few_changes_in_the_very_same_rows_are_enough():
    frame = series.sticky(np.random.default_rng(0), False, keep=0.99)
    assert sorted(parents(frame.assign(y=frame["x0"] & frame["x1"]))) == ["x0", "x1"]


def test_attributes_of_a_few_machines_change_together_and_prove_nothing():
    def make(draws, _):
        return pd.DataFrame(np.repeat(draws.random((8, 11)) < 0.5, 50, 0), columns=series.NAMES)

    assert sum(bool(parents(frame)) for frame in tables(make, False, 20)) <= 1


@pytest.mark.parametrize("column", ["cause", "y"])
def test_a_table_sorted_by_cause_or_by_effect_keeps_its_cause(column):
    draws = np.random.default_rng(0)
    cause = draws.integers(3, size=200)
    frame = pd.DataFrame({"cause": cause, "y": draws.exponential(1 + 9 * (cause == 1))})
    assert parents(frame.sort_values(column)) == ["cause"]


@pytest.mark.parametrize("keys", [["cause", "y"], ["y", "cause"], ["crew", "cause", "shift", "y"]])
def test_a_table_sorted_by_one_column_within_another_keeps_its_cause(keys):
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({name: draws.integers(3, size=600) for name in ("crew", "shift", "cause")})
    frame["y"] = draws.random(600) < 0.2 + 0.4 * (frame["cause"] == 1)
    assert parents(frame.sort_values(keys)) == ["cause"]


@pytest.mark.parametrize("flips", [0, 0.02])
@pytest.mark.parametrize(("shifts", "stay"), [(2, 1), (3, 1), (3, 10)])
def test_a_cause_that_follows_a_rota_is_found(shifts, stay, flips):
    shift = np.arange(600) // stay % shifts
    y = (shift == 1) ^ (np.random.default_rng(0).random(600) < flips)
    assert parents(pd.DataFrame({"shift": shift, "y": y})) == ["shift"]


@given(
    st.lists(st.tuples(*[st.integers(0, 3)] * 3, st.integers(1, 40)), min_size=1, max_size=30),
    st.integers(1, 4),
    st.sampled_from(["targeted", "adding-arrows", "chow-liu", "k2"]),
)
def test_any_runs_of_rows_give_a_network_without_cycles(runs, copies, learner):
    rows = [states for *states, length in runs for _ in range(length)] * copies
    found = diagsim.learn_network(
        pd.DataFrame(rows, columns=["a", "b", "y"]), target="y", learner=learner, workers=1
    )
    assert sorted(TopologicalSorter(found.parents).static_order()) == ["a", "b", "y"]
    assert 0 <= found.target_share <= 1


@pytest.mark.parametrize("systems", [2, 12, 100])
def test_interleaved_systems_are_put_one_after_another(systems):
    frame = series.interleaved(np.random.default_rng(0), False, systems)
    sequence = Scores.of_table(frame, Workers()).order.sequence
    assert sequence.tolist() == np.arange(len(frame)).reshape(-1, systems).T.ravel().tolist()


def test_independent_rows_keep_the_plain_test():
    frame = series.sticky(np.random.default_rng(0), True, keep=0.5)
    order = Scores.of_table(frame, Workers()).order
    assert order.sequence is None
    assert not order.matters(10, [], 0)


DECOYS = """
    horizon: 5 years
    parts:
      real: {mttf: 1 year, stock: 0, turnaround: {distribution: exponential, mean: 3 months}}
      decoy: {mttf: 1 year, stock: 1, turnaround: {distribution: exponential, mean: 3 months}}
      drained: {mttf: 1 year, stock: 3, discard: true}
    components:
      - {id: "{A,B}", part: real}
      - {id: "X{1..6}", part: decoy}
      - {id: Y, part: drained}
    structure: {parallel: [A, B]}
"""


@pytest.mark.parametrize("fleet", ["", "    sites: [{name: north, systems: 5}]"])
def test_simulated_states_blame_only_what_is_in_the_structure(write, fleet):
    path = write(DECOYS + fleet)
    assert diagsim.learn_network(path, runs=20, exclude="A,B").parents["System"] == []
    assert sorted(diagsim.learn_network(path, runs=20).parents["System"]) == ["A", "B"]
