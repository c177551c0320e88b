"""Branch and bound over presumption trees, which the paper's section 7 leaves open.

It works on cells: the components that share every attribute. A subproblem is a set of cells and
the attributes left, and its answer is remembered. Splits are tried best first by how they would do
with leaves below. `effort` limits how far down those rankings a tree may go in all (limited
discrepancy search), so 0 is greedy, and enough of it is exhaustive.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, Record, Records
from diagsim.common.compiled import allocating, entry_point, outlined
from diagsim.common.hashing import keyed
from diagsim.common.records import record
from diagsim.common.sorting import rank
from diagsim.learning.code_length import leaf_bits, misfit_bits
from diagsim.learning.wide_split import order_of_setting_apart

LEAF = REST = -1
# `saturated` is the misfit left with every cell in a leaf of its own, which no tree can beat.
CELL = record(faults=float, expected=float, saturated=float, key=np.uint64)
VALUE = record(
    faults=float,
    expected=float,
    saturated=float,
    as_leaf=float,
    bits=float,  # Of its own subtree once solved, and until then a lower bound.
    cells=np.int64,
    code=np.int64,
    tree=np.int64,
    effort=np.int64,
    proven=bool,
)
ANSWER = record(key=np.uint64, bits=float, tree=np.int32, effort=np.int32, proven=bool)
# A tree is the position of its first branch. Its last has the value REST.
BRANCH = record(attribute=np.int32, value=np.int32, below=np.int32)
USAGE = record(work=np.int64, budget=np.int64, answers=np.int64, branches=np.int64)

_TIE = 1e-9
_WIDEST_ENUMERATED = 16


class Search(NamedTuple):
    codes: Any  # By attribute and cell.
    sizes: Ints
    head_bits: Floats  # By attribute and values set apart, as if it were the only attribute.
    cells: Records
    answers: Records
    branches: Records
    usage: Records


@entry_point
def search_tree(
    search: Search, members: Ints, unused: Ints, effort: int
) -> tuple[float, int, bool]:
    """The fewest bits found, that tree, and whether it is proven to be the shortest."""
    return _solve(search, members, unused, effort)


@allocating
def _solve(search: Search, members: Ints, unused: Ints, effort: int) -> tuple[float, int, bool]:
    leaf, floor, key = _measure(search.cells, members, unused)
    if leaf <= floor:
        return leaf, LEAF, True
    answer = _look_up(search.answers, key)
    bits, tree = (answer.bits, int(answer.tree)) if answer.key == key else (leaf, LEAF)
    if (answer.key == key and (answer.proven or answer.effort >= effort)) or _is_spent(search):
        return bits, tree, answer.key == key and answer.proven
    proven = True
    tallies, order = _rank_attributes(search, members, unused)
    for place in range(len(unused)):
        attribute = unused[order[place]]
        values = _present(tallies[order[place]], len(unused) - 1)
        heads = _heads(search, attribute, len(values), len(unused))
        if _attribute_floor(values, heads) >= bits - _TIE:
            continue
        if place > effort or _is_spent(search):
            proven = False
            continue
        others = _without(unused, attribute)
        subsets, ranking, complete = _subsets(search, values, heads, len(others), effort - place)
        proven &= complete
        for turn in range(len(ranking)):
            apart, left = subsets[ranking[turn]], effort - place - turn
            own, rest = _split_floor(values, heads, apart, len(others))
            if own + rest >= bits - _TIE:
                continue
            if left < 0 or _is_spent(search):
                proven = False
                break
            rest_tree = LEAF
            # Each value set apart, and then the rest. With no attribute left, the floor is exact.
            for at in range(len(values) + 1 if len(others) else 0):
                if at < len(values) and not (apart[at] and _is_open(values[at], left)):
                    continue
                chosen = _members_of(search, members, attribute, values, apart, at)
                below_bits, below, below_proven = _solve(search, chosen, others, left)
                if at == len(values):
                    rest, rest_tree, proven = below_bits, below, proven and below_proven
                else:
                    _note(values[at], below_bits, below, below_proven, left)
                    proven &= below_proven
                    own, rest = _split_floor(values, heads, apart, len(others))
                if own + rest >= bits - _TIE:
                    break
            if own + rest < bits - _TIE:
                bits, tree = own + rest, _store(search, attribute, values, apart, rest_tree)
    _remember(search, key, bits, tree, effort, proven)
    return bits, tree, proven


@outlined
def _measure(cells: Records, members: Ints, unused: Ints) -> tuple[float, float, Any]:
    """The cost as one leaf, a floor under any tree's, and the subproblem's key."""
    faults = expected = saturated = 0.0
    key = np.uint64(0)
    for at in range(len(unused)):
        key += keyed(np.uint64(1), unused[at])
    for at in range(len(members)):
        cell = cells[members[at]]
        faults, expected = faults + cell.faults, expected + cell.expected
        saturated, key = saturated + cell.saturated, key + cell.key
    leaf = leaf_bits(faults) + misfit_bits(faults, expected)
    return leaf, _floor(leaf, faults, saturated, len(unused)), key


@outlined
def _floor(as_leaf: float, faults: float, saturated: float, attributes_left: int) -> float:
    """Either a leaf, or at least the cheapest branching node with two leaves and a perfect fit."""
    if not attributes_left:
        return as_leaf
    return min(as_leaf, saturated + 2 + math.log2(4 * attributes_left) + leaf_bits(faults - 1))


@outlined
def _look_up(answers: Records, key: Any) -> Record:
    """The key's entry in the hash table, or the empty one where it belongs."""
    at = np.int64(key >> np.uint64(1)) & (len(answers) - 1)
    while answers[at].key != key and answers[at].key != 0:
        at = (at + 1) & (len(answers) - 1)
    return answers[at]


@outlined
def _remember(search: Search, key: Any, bits: float, tree: int, effort: int, proven: bool) -> None:
    answer = _look_up(search.answers, key)
    search.usage[0].answers += answer.key == 0
    answer.key, answer.bits, answer.tree = key, bits, tree
    answer.effort, answer.proven = effort, proven


@outlined
def _is_spent(search: Search) -> bool:
    """Half of each store is kept free for the calls that are still under way."""
    usage = search.usage[0]
    is_full = 2 * usage.answers > len(search.answers) or 2 * usage.branches > len(search.branches)
    return bool(usage.work > usage.budget or is_full)


@allocating
def _rank_attributes(search: Search, members: Ints, unused: Ints) -> tuple[Records, Ints]:
    """Tally the cells by each attribute's values, and rank by the best of a few simple splits."""
    tallies = np.zeros((len(unused), search.head_bits.shape[1]), VALUE)
    scores, order = np.empty(len(unused)), np.empty(len(unused), np.int64)
    for row in range(len(unused)):
        attribute, size = unused[row], search.sizes[unused[row]]
        faults = expected = all_apart = 0.0
        for at in range(len(members)):
            cell, value = (
                search.cells[members[at]],
                tallies[row, search.codes[attribute, members[at]]],
            )
            value.faults += cell.faults
            value.expected += cell.expected
            value.saturated += cell.saturated
            value.cells += 1
        for code in range(size):
            value = tallies[row, code]
            value.as_leaf = leaf_bits(value.faults) + misfit_bits(value.faults, value.expected)
            faults, expected = faults + value.faults, expected + value.expected
            all_apart += value.as_leaf
        scores[row] = search.head_bits[attribute, size - 1] + all_apart
        for code in range(size):
            value = tallies[row, code]
            if 0 < value.cells < len(members):
                others = faults - value.faults
                rest = leaf_bits(others) + misfit_bits(
                    others, max(expected - value.expected, 1e-300)
                )
                scores[row] = min(
                    scores[row], search.head_bits[attribute, 1] + value.as_leaf + rest
                )
        search.usage[0].work += 100 + len(members) + 12 * size + tallies.shape[1]
    rank(scores, order, len(unused))
    return tallies, order


@allocating
def _present(values: Records, attributes_left: int) -> Records:
    """The values that any cell has."""
    count = 0
    for code in range(len(values)):
        if values[code].cells:
            values[count] = values[code]
            value = values[count]
            value.code, value.tree, value.effort = code, LEAF, -1
            value.bits = _floor(value.as_leaf, value.faults, value.saturated, attributes_left)
            value.proven = value.bits == value.as_leaf
            count += 1
    return values[:count]


@allocating
def _heads(search: Search, attribute: int, present: int, attributes_left: int) -> Floats:
    """The branching node's cost, by how many present values are set apart.

    Setting absent values apart too costs a bit each, but can make the choice cheaper to state. That
    cost is concave, so the best is to add all of them or as few as possible.
    """
    heads, absent = np.empty(present), search.sizes[attribute] - present
    for count in range(present):
        fewest = search.head_bits[attribute, max(count, 1)] + (count == 0)
        heads[count] = min(fewest, search.head_bits[attribute, count + absent] + absent)
        heads[count] += math.log2(attributes_left) if count + absent else np.inf
    return heads


@outlined
def _attribute_floor(values: Records, heads: Floats) -> float:
    cheapest, saturated = np.inf, 0.0
    for count in range(len(values)):
        cheapest = min(cheapest, heads[count] + count + 1)
        saturated += values[count].saturated
    return cheapest + saturated


@allocating
def _without(unused: Ints, attribute: int) -> Ints:
    others, count = np.empty(len(unused) - 1, np.int64), 0
    for at in range(len(unused)):
        if unused[at] != attribute:
            others[count] = unused[at]
            count += 1
    return others


@allocating
def _subsets(
    search: Search, values: Records, heads: Floats, attributes_left: int, effort: int
) -> tuple[Bools, Ints, bool]:
    """Subsets to set apart, their ranking, and whether the best one is sure to be among them."""
    count = len(values)
    affordable = 64 if attributes_left == 0 else max(64, 4 * effort)
    every_one = count <= _WIDEST_ENUMERATED and 1 << count <= affordable
    subsets = np.zeros(((1 << count) - 1 if every_one else count, count), np.bool_)
    if every_one:
        for mask in range(len(subsets)):
            for at in range(count):
                subsets[mask, at] = mask >> at & 1
    else:
        order, work = order_of_setting_apart(values, heads, 2.0 if attributes_left else 1e-7)
        search.usage[0].work += work
        for size in range(count):
            for at in range(size):
                subsets[size, order[at]] = True
    scores, ranking = np.empty(len(subsets)), np.empty(len(subsets), np.int64)
    for row in range(len(subsets)):
        bits = faults = expected = 0.0
        size = 0
        for at in range(count):
            if subsets[row, at]:
                bits, size = bits + values[at].as_leaf, size + 1
            else:
                faults, expected = faults + values[at].faults, expected + values[at].expected
        scores[row] = heads[size] + bits + leaf_bits(faults) + misfit_bits(faults, expected)
    rank(scores, ranking, len(subsets))
    search.usage[0].work += 100 + len(subsets) * (30 + 2 * count)
    complete = every_one or attributes_left == 0
    # With only leaves below, the scores are exact and the first is the answer.
    return subsets, ranking[: len(ranking) if attributes_left else 1], complete


@outlined
def _split_floor(
    values: Records, heads: Floats, apart: Bools, attributes_left: int
) -> tuple[float, float]:
    """Floors under the node with the values set apart, and under the rest.

    The rest's tree also serves any one of its values, so it costs at least that value's best tree
    plus a perfect fit to the others.
    """
    own = faults = expected = saturated = hardest = 0.0
    size = 0
    for at in range(len(values)):
        value = values[at]
        if apart[at]:
            own, size = own + value.bits, size + 1
        else:
            faults, expected = faults + value.faults, expected + value.expected
            saturated += value.saturated
            if value.proven:
                hardest = max(hardest, value.bits - value.saturated)
    leaf = leaf_bits(faults) + misfit_bits(faults, expected)
    return heads[size] + own, max(
        _floor(leaf, faults, saturated, attributes_left), saturated + hardest
    )


@outlined
def _is_open(value: Record, effort: int) -> bool:
    return bool(not value.proven and value.effort < effort)


@outlined
def _note(value: Record, bits: float, tree: int, proven: bool, effort: int) -> None:
    value.bits, value.tree, value.proven, value.effort = bits, tree, proven, effort


@allocating
def _members_of(
    search: Search, members: Ints, attribute: int, values: Records, apart: Bools, which: int
) -> Ints:
    """The cells with one value or, if `which` is past the last, those of the rest."""
    wanted, count = np.zeros(search.sizes[attribute], np.int64), 0
    for at in range(len(values)):
        wanted[values[at].code] = at == which or (which == len(values) and not apart[at])
    chosen = np.empty(len(members) + 1, np.int64)
    for at in range(len(members)):
        chosen[count] = members[at]
        count += wanted[search.codes[attribute, members[at]]]
    search.usage[0].work += 60 + len(members) + count
    return chosen[:count]


@outlined
def _store(search: Search, attribute: int, values: Records, apart: Bools, rest: int) -> int:
    usage = search.usage[0]
    first: int = usage.branches
    for at in range(len(values) + 1):
        if at == len(values) or apart[at]:
            branch = search.branches[usage.branches]
            branch.attribute, branch.value, branch.below = attribute, REST, rest
            if at < len(values):
                branch.value, branch.below = values[at].code, values[at].tree
            usage.branches += 1
    return first
