"""The presumption tree of least description length (Nakakuki, Koseki and Tanaka, 1990)."""

import math
from functools import cache
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError
from diagsim.learning.code_length import branching_bits
from diagsim.learning.evidence import Evidence
from diagsim.learning.tree import Split, Tree
from diagsim.learning.tree_search import (
    ANSWER,
    BRANCH,
    CELL,
    LEAF,
    REST,
    USAGE,
    Scratch,
    Search,
    search_tree,
)

# In steps of the search, so that the answer does not depend on the machine. A few seconds' worth.
WORK_BUDGET = 1_500_000_000
_EXHAUSTIVE = 2**30
_EFFORTS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 256, 1024, 16_384, _EXHAUSTIVE)


class PresumptionTree:
    """The learner `presumption-tree` sorts the components into groups that share a fault rate.

    It looks for the tree of attributes that describes the faults in the fewest bits.

    Parameters
    ----------
    work_budget : int, default 1_500_000_000
        The steps after which the search settles for the best tree so far. The default is a few
        seconds' worth. Steps are counted, and not time, so every machine finds the same tree.

    Attributes
    ----------
    tree : Tree
        The tree that `fit` found. `diagsim.learn` reports it as `Learned.tree`.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> from diagsim.learning.presumption_tree import PresumptionTree
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> hasty = PresumptionTree(work_budget=1_000_000)
    >>> diagsim.learn(pumps, faults, learner=hasty).probabilities.round(3).tolist()
    [0.85, 0.075, 0.075]
    """

    tree: Tree

    def __init__(self, *, work_budget: int = WORK_BUDGET) -> None:
        if not 0 <= work_budget < 2**63:
            raise InputError(f"work_budget: give a number of steps, not {work_budget!r}.")
        self.work_budget = int(work_budget)

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        self.tree = shortest_tree(evidence, self.work_budget)
        weights: Floats = self.tree.rates() * evidence.exposure
        return weights if weights.any() else evidence.exposure


def shortest_tree(evidence: Evidence, work_budget: int = WORK_BUDGET) -> Tree:
    """Search ever more widely, until a tree is proven shortest or the work is spent."""
    inventory = evidence.inventory
    if not inventory.attributes or not evidence.faults.any():
        return Tree(None, evidence, optimal=True)
    codes, cell_of = inventory.cells
    cells, sizes = _cells(evidence, cell_of), inventory.sizes
    members = np.flatnonzero(cells["expected"])
    # An attribute is unused, or has come down to one of the subsets of its values.
    subproblems = math.prod(2 ** min(size, 30) - 1 for size in sizes.tolist())
    # Those with no attribute left are leaves, and are not remembered.
    remembered = subproblems - math.prod(2 ** min(size, 30) - 2 for size in sizes.tolist())
    room = 1 << min(22, (2 * remembered + 4 * len(sizes)).bit_length())
    usage = np.zeros(1, USAGE)
    usage["budget"] = work_budget
    branches = np.empty(min(room * 64, 1 << 23) + 2 * len(sizes) * sizes.max() ** 2, BRANCH)
    search = Search(
        codes,
        sizes,
        _head_bits(tuple(sizes.tolist())),
        cells,
        np.zeros(room, np.uint32),
        np.zeros(room + 1, ANSWER),
        branches,
        usage,
        Scratch.of(sizes, len(cells)),
    )
    is_small = subproblems * len(sizes) * 200 < work_budget and sizes.max() <= 8
    for effort in _EFFORTS[-1:] if is_small else _EFFORTS:
        _, first, optimal = search_tree(search, members, np.arange(len(sizes)), effort)
        if optimal or usage["work"][0] > work_budget:
            break
    return Tree(_split(search, first, members), evidence, bool(optimal))


def _cells(evidence: Evidence, cell_of: Ints) -> Any:
    """Total the faults of each cell, and those that its exposure alone would give it."""
    faults = np.bincount(cell_of, evidence.faults)
    expected = np.bincount(cell_of, evidence.past_exposure)
    expected *= faults.sum() / expected.sum()
    cells = np.empty(len(faults), CELL)
    cells["faults"], cells["expected"] = faults, expected
    ratios = np.divide(expected, faults, out=np.ones(len(faults)), where=faults > 0)
    cells["saturated"] = faults * np.log2(ratios)
    cells["key"] = _keys(len(faults))
    return cells


@cache
def _keys(count: int) -> Any:
    """Give each cell a random number, so that the sum of these identifies a set of cells."""
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)


@cache
def _head_bits(sizes: tuple[int, ...]) -> Floats:
    """Tabulate the cost of a branching node, by attribute and number of values set apart."""
    table = np.full((len(sizes), max(2, *sizes)), np.inf)
    for row, size in zip(table, sizes, strict=True):
        row[1:size] = [branching_bits(1, size, apart) for apart in range(1, size)]
    return table


def _split(search: Search, at: int, members: Ints) -> Split | None:
    """Read a stored tree, and add the absent values that its cost counted as set apart."""
    if at == LEAF:
        return None
    apart, in_rest = {}, np.ones(len(members), bool)
    attribute = int(search.branches[at]["attribute"])
    codes = search.codes[attribute, members]
    while (branch := search.branches[at])["value"] != REST:
        chosen = codes == branch["value"]
        apart[int(branch["value"])] = _split(search, branch["below"], members[chosen])
        in_rest &= ~chosen
        at += 1
    absent = np.flatnonzero(np.bincount(codes, minlength=search.sizes[attribute]) == 0).tolist()
    bits = search.head_bits[attribute, len(apart) :]
    added = min((int(not apart), len(absent)), key=lambda count: bits[count] + count)
    apart |= dict.fromkeys(absent[:added])
    rest = _split(search, branch["below"], members[in_rest])
    return Split(attribute, dict(sorted(apart.items())), rest)
