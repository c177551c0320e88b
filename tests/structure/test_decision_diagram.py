"""Diagrams and polynomials against brute force and closed forms."""

from itertools import chain, product
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats

from diagsim.scenario.model import IN, OUT, Block, NetworkBlock
from diagsim.structure import unfolding
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.logic import Logic
from diagsim.structure.steps import TooEntangled
from tests.helpers import is_up, scenario_of, structures
from tests.structure.trees import EVENTS, PROBABILITIES, given_event, grid_edges, probability, trees

IDS = list("abcdef")
WORKING = np.array(list(product([False, True], repeat=len(IDS))))


def failure_probability(structure, events):
    diagram = DecisionDiagram.of_structure(structure, len(events))
    return diagram.probability(np.array(events)[:, None])[0]


@settings(max_examples=150)
@given(trees(), PROBABILITIES)
def test_probability_and_slopes_equal_brute_force(tree, events):
    logic, top, table = tree
    found, slopes = DecisionDiagram.of(logic, top).birnbaum(events[:, None])
    assert found[0] == pytest.approx(probability(table, events), abs=1e-14)
    assert slopes[:, 0] == pytest.approx(
        [
            given_event(table, events, at, 1) - given_event(table, events, at, 0)
            for at in range(EVENTS)
        ],
        abs=1e-14,
    )


@given(structures(IDS), st.lists(st.integers(0, 2), min_size=6, max_size=6), st.booleans())
def test_a_polynomial_equals_brute_force(structure, group_of, is_too_large):
    """Each group's members are independent given a hidden state, or else altogether."""
    read = scenario_of(components=IDS, structure=structure).structure
    hidden = np.array([[0.1, 0.1 if is_too_large else 0.6], [0.2, 0.2], [0.7, 0.7]])
    with pytest.MonkeyPatch.context() as patch:
        if is_too_large:
            patch.setattr(unfolding, "MOST_COUNTS", 0)
            patch.setattr(unfolding, "_FEW_COUNTS", -1000)
        polynomial = unfolding.polynomial_of(read, group_of, 3)
    tables = []
    for group, size in enumerate(np.bincount(group_of, minlength=3)):
        down = stats.binom.pmf(np.arange(size + 1)[:, None], size, hidden[group]).mean(axis=1)
        tables.append(polynomial.pattern_probabilities(group, size) @ down[:, None])
    found = polynomial.values(np.vstack(tables), np.cumsum([0, *map(len, tables)]))
    up = [is_up(structure, set(np.array(IDS)[row])) for row in WORKING]
    chances = np.where(WORKING[..., None], 1 - hidden[group_of], hidden[group_of])
    assert found[0] == pytest.approx(chances.prod(axis=1).mean(axis=1) @ up, abs=1e-13)


def test_a_grid_equals_flooding_every_state():
    states = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(bool)
    within_a_grid = np.zeros((3, 3, 3), bool)
    within_a_grid[1] = ndimage.generate_binary_structure(2, 1)
    islands, _ = ndimage.label(states.reshape(-1, 4, 4), within_a_grid)
    left, right = islands[:, :, :1], islands[:, None, :, -1]
    is_cut = ~((left == right) & (left > 0)).any(axis=(1, 2))
    down = np.linspace(0.05, 0.5, 16)
    expected = np.where(states, 1 - down, down).prod(axis=1) @ is_cut
    assert failure_probability(NetworkBlock(grid_edges(4)), down) == pytest.approx(expected, 1e-12)


def test_a_network_may_be_wider_than_a_word():
    chains = [[(IN, at), (at, at + 80), (at + 80, 160)] for at in range(80)]
    network = NetworkBlock((*chain(*chains), (160, OUT)))
    expected = 1 - (1 - (1 - 0.1**2) ** 80) * 0.1
    assert failure_probability(network, [0.9] * 161) == pytest.approx(expected, 1e-12)


def test_a_tiny_probability_keeps_its_digits():
    pairs = Block("series", 2, (Block("parallel", 1, (0, 1)), Block("k_of_n", 2, (0, 2, 3))))
    assert failure_probability(pairs, [1e-20] * 4) == pytest.approx(4e-40, rel=1e-12, abs=0)


def test_a_large_vote_equals_the_binomial():
    vote = Block("k_of_n", 980, tuple(range(1000)))
    assert failure_probability(vote, [0.01] * 1000) == pytest.approx(stats.binom.sf(20, 1000, 0.01))


def rows_and_columns(side):
    """True if some row and some column of a square of events are all true."""
    logic = Logic(side * side)
    cells = logic.event(np.arange(side * side).reshape(side, side))
    lines = [logic.any_of(map(logic.all_of, own.tolist())) for own in (cells, cells.T)]
    return logic, logic.all_of(lines)


def test_a_diagram_that_outgrows_its_table_equals_inclusion_and_exclusion():
    side, p = 11, 0.8
    diagram = DecisionDiagram.of(*rows_and_columns(side))
    expected = sum(
        (-1) ** (r + c) * comb(side, r) * comb(side, c) * p ** (side * (r + c) - r * c)
        for r, c in product(range(1, side + 1), repeat=2)
    )
    assert len(diagram.nodes) > 20_000
    assert diagram.probability(np.full((side**2, 1), p))[0] == pytest.approx(expected, 1e-9)


def test_work_is_limited():
    with pytest.raises(TooEntangled):
        DecisionDiagram.of(*rows_and_columns(14), most_work=50_000)
