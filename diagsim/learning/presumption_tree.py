"""The presumption tree of least description length (Nakakuki, Koseki and Tanaka, 1990)."""

import math
from functools import cache
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints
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
    """Components in one leaf share a fault rate. After `fit`, `tree` describes the groups."""

    tree: Tree

    def __init__(self, *, work_budget: int = WORK_BUDGET) -> None:
        self.work_budget = work_budget

    def fit(self, evidence: Evidence) -> Floats:
        self.tree = shortest_tree(evidence, self.work_budget)
        weights: Floats = self.tree.rates() * evidence.exposure
        return weights if weights.any() else evidence.exposure


def shortest_tree(evidence: Evidence, work_budget: int = WORK_BUDGET) -> Tree:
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
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)


@cache
def _head_bits(sizes: tuple[int, ...]) -> Floats:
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
