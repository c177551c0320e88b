from functools import cache
from itertools import combinations
from math import comb, log2

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.learning.presumption_tree import shortest_tree
from tests.helpers import evidence_of, inventory_of


def brute_force(columns, sizes, counts, exposure):
    """The least description length, by trying every tree on the paper's formulas."""
    total, rows = counts.sum(), np.column_stack(columns)

    def leaf(members):
        faults, weight = counts[members].sum(), exposure[members].sum()
        misfit = sum(
            n * log2(n * weight / (faults * e))
            for n, e in zip(counts[members], exposure[members], strict=True)
            if n
        )
        return 1 + (log2(faults) / 2 if faults else 0) + misfit

    @cache
    def least(members, unused):
        best = leaf(list(members))
        for attribute in unused:
            size, others = sizes[attribute], unused - {attribute}

            def below(values, attribute=attribute, others=others):
                return least(tuple(at for at in members if rows[at, attribute] in values), others)

            singles = [below({value}) for value in range(size)]
            for count in range(1, size):
                head = 1 + log2(len(unused)) + log2(size) + log2(comb(size, count))
                for apart in combinations(range(size), count):
                    rest = below(set(range(size)) - set(apart))
                    best = min(best, head + sum(singles[value] for value in apart) + rest)
        return best

    return least(tuple(range(len(rows))), frozenset(range(len(sizes)))) if total else 1.0


@settings(max_examples=150)
@given(
    st.sampled_from([[2], [5], [9], [12], [2, 2], [3, 4], [7, 2], [2, 3, 3], [2, 2, 2, 2]]),
    st.integers(0, 10**6),
)
def test_the_tree_equals_brute_force(sizes, seed):
    draws = np.random.default_rng(seed)
    count = draws.integers(2, 25)
    columns = [draws.integers(size, size=count) for size in sizes]
    exposure = draws.uniform(0.2, 3, count) if seed % 2 else np.ones(count)
    counts = draws.poisson(
        draws.choice([0.5, 4, 40]) * draws.gamma(draws.choice([0.3, 1, 5]), size=count)
    )
    tree = shortest_tree(evidence_of(inventory_of(columns, exposure, sizes), counts))
    assert tree.optimal
    assert tree.model_bits + tree.data_bits == pytest.approx(
        brute_force(columns, sizes, counts, exposure), abs=1e-6
    )


def test_fig_3_2():
    inventory = pd.DataFrame({"id": ["x1", "x2", "x3"], "a": ["X", "Y", "Y"]})
    faults = pd.DataFrame({"component": ["x1", "x2", "x3"], "count": [17, 1, 2]})
    learned = diagsim.learn(inventory, faults, learner="presumption-tree")
    assert learned.probabilities.tolist() == pytest.approx([17 / 20, 3 / 40, 3 / 40])
    groups = learned.to_dict()["tree"]["groups"]
    assert sorted(groups, key=str) == [
        {"rule": "a = X", "components": ["x1"], "faults": 17},
        {"rule": "a = Y", "components": ["x2", "x3"], "faults": 3},
    ]


def test_an_attribute_with_50_values_is_proven():
    draws = np.random.default_rng(0)
    values = np.arange(2000) % 50
    counts = draws.poisson(np.where(values < 3, 5.0, 0.5))
    tree = shortest_tree(evidence_of(inventory_of([values]), counts))
    assert tree.optimal
    assert sorted(tree.root.apart) == [0, 1, 2]


def test_past_its_budget_the_search_returns_its_best_unproven():
    draws = np.random.default_rng(0)
    columns = [draws.integers(4, size=2000) for _ in range(4)]
    evidence = evidence_of(inventory_of(columns), draws.poisson(0.3 + 3 * (columns[1] == 2)))
    hasty, again, proven = (shortest_tree(evidence, budget) for budget in (50_000, 50_000, 10**9))
    assert (hasty.optimal, proven.optimal) == (False, True)
    assert hasty.root == again.root
    assert hasty.root.attribute == 1
    assert hasty.model_bits + hasty.data_bits >= proven.model_bits + proven.data_bits - 1e-9
