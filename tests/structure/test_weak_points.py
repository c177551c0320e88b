"""Cut sets, importance and bounds against brute force."""

from math import comb

import numpy as np
import pytest
from hypothesis import given, settings

from diagsim.scenario.model import Block
from diagsim.structure import bounds, cut_sets
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.weak_points import Events, weak_points
from tests.structure.test_decision_diagram import rows_and_columns
from tests.structure.trees import EVENTS, PROBABILITIES, STATES, given_event, probability, trees


def events_of(probabilities):
    own = np.array(probabilities, float)
    return Events(list(map(str, range(len(own)))), own[:, None], np.ones(1))


@settings(max_examples=150)
@given(trees() | trees(coherent=True), PROBABILITIES)
def test_cut_sets_and_importance_equal_brute_force(tree, events):
    logic, top, table = tree
    found = weak_points(DecisionDiagram.of(logic, top), events_of(events), 100)
    solutions = [frozenset(map(str, np.flatnonzero(state))) for state in STATES[table]]
    minimal = {own for own in solutions if not any(other < own for other in solutions)}
    assert found.cut_set_count == len(found.cut_sets) == len(minimal)
    assert {frozenset(own.components) for own in found.cut_sets} == minimal
    assert {frozenset([own]) for own in found.single_points_of_failure} == {
        own for own in minimal if len(own) == 1
    }
    ranked = sorted((events[list(map(int, own))].prod() for own in minimal), reverse=True)
    likeliest = weak_points(DecisionDiagram.of(logic, top), events_of(events), 3).cut_sets
    assert [own.probability for own in likeliest] == pytest.approx(ranked[:3])
    total = probability(table, events)
    for at in range(EVENTS * table.any()):
        own = found.importance[str(at)]
        never, always = (given_event(table, events, at, value) for value in (0, 1))
        expected = always - never, 1 - never / total, always / total, never / total
        assert (own.birnbaum, own.fussell_vesely, own.raw, 1 / own.rrw if own.rrw else 0) == (
            pytest.approx(expected, rel=1e-8, abs=1e-11)
        )


def test_a_vast_reduction_worth_is_not_lost_to_rounding():
    structure = Block("series", 2, (0, Block("parallel", 1, (1, 2))))
    diagram = DecisionDiagram.of_structure(structure, 3)
    found = weak_points(diagram, events_of([0.1, 1e-10, 1e-10]), 0)
    assert found.importance["0"].rrw == pytest.approx(1e19)
    assert (found.cut_set_count, found.single_points_of_failure) == (None, ["0"])


def test_cut_sets_are_counted_without_listing_them():
    diagram = DecisionDiagram.of_structure(Block("k_of_n", 100, tuple(range(200))), 200)
    found = weak_points(diagram, events_of(np.linspace(0.4, 0.2, 200)), 2)
    assert found.cut_set_count == comb(200, 101)
    assert found.cut_sets[0].components == list(map(str, range(101)))


def test_cut_sets_past_the_limit_are_left_out(monkeypatch):
    monkeypatch.setattr(cut_sets, "MOST_WORK", 10)
    found = weak_points(DecisionDiagram.of(*rows_and_columns(4)), events_of([0.1] * 16), 5)
    assert (found.cut_set_count, found.cut_sets, len(found.importance)) == (None, [], 16)


@given(trees(), PROBABILITIES)
def test_bounds_hold_however_much_is_given_up(tree, events):
    logic, top, table = tree
    exact = weak_points(DecisionDiagram.of(logic, top), events_of(events), 0)
    if DecisionDiagram.of(logic, top).nodes[:, 0].min() > 1 and len(logic.below(top)) > 1:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in {"_FIRST_NODES": 2, "_EASY_VARIABLES": 0, "_GROWTH": 10**9}.items():
                patch.setattr(bounds, name, value)
            found, (low, high) = bounds.bounded(logic, top, events_of(events))
        assert low - 1e-12 <= probability(table, events) <= high + 1e-12
        assert found.single_points_of_failure == exact.single_points_of_failure


def test_bounds_close_in_as_more_nodes_are_kept(monkeypatch):
    logic, top = rows_and_columns(7)
    events = events_of([0.5] * 49)
    exact = DecisionDiagram.of(logic, top).probability(events.probabilities)[0]
    assert bounds.bounded(logic, top, events)[1] == pytest.approx((exact, exact))
    monkeypatch.setattr(bounds, "_GROWTH", 10**9)
    low, high = bounds.bounded(logic, top, events)[1]
    assert 0 < low < exact < high < 1
