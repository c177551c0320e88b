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
from diagsim.common.compiled import hot_entry_point, inlined, outlined
from diagsim.common.hashing import keyed
from diagsim.common.records import record
from diagsim.common.sorting import rank
from diagsim.learning.code_length import leaf_bits, misfit_bits
from diagsim.learning.wide_split import Workspace, order_of_setting_apart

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

_SUMS = record(as_leaf=float, faults=float, expected=float, count=np.int64)

_TIE = 1e-9
_WIDEST_ENUMERATED = 16


class Scratch(NamedTuple):
    """Room for the calls under way, with a row for each number of attributes left.

    The search allocates nothing, since counting references to arrays would slow it by a third.
    """

    members: Ints
    unused: Ints
    order: Ints  # Of the attributes.
    tallies: Records  # Each attribute's values in turn, from its entry in `firsts`.
    heads: Floats
    subsets: Bools
    ranking: Ints  # Of the subsets.
    # These are free again before the next call.
    firsts: Ints
    scores: Floats
    sums: Records
    wanted: Ints
    wide: Workspace

    @classmethod
    def of(cls, sizes: Ints, cells: int) -> "Scratch":
        """Make room for attributes of these sizes."""
        depths, widest = len(sizes) + 1, int(sizes.max())
        enumerated = min(widest, _WIDEST_ENUMERATED)
        subsets = max(1 << enumerated, widest, len(sizes))
        return cls(
            members=np.empty((depths, cells + 1), np.int64),
            unused=np.empty((depths, len(sizes)), np.int64),
            order=np.empty((depths, len(sizes)), np.int64),
            tallies=np.empty((depths, sizes.sum()), VALUE),
            heads=np.empty((depths, widest)),
            subsets=np.empty((depths, max(enumerated << enumerated, widest**2)), bool),
            ranking=np.empty((depths, subsets), np.int64),
            firsts=np.cumsum(sizes) - sizes,
            scores=np.empty(subsets),
            sums=np.empty(subsets, _SUMS),
            wanted=np.empty(widest, np.int64),
            wide=Workspace.of(widest),
        )


class Search(NamedTuple):
    """A problem, and all that is remembered about it from one effort to the next."""

    codes: Any  # By attribute and cell.
    sizes: Ints
    head_bits: Floats  # By attribute and values set apart, as if it were the only attribute.
    cells: Records
    slots: Any  # A hash table of positions in `answers`, where 0 is none.
    answers: Records
    branches: Records
    usage: Records
    scratch: Scratch


@hot_entry_point
def search_tree(
    search: Search, members: Ints, unused: Ints, effort: int
) -> tuple[float, int, bool]:
    """The fewest bits found, that tree, and whether it is proven to be the shortest."""
    is_done, key, bits, tree, proven = _recall(search, members, unused, effort)
    if is_done:
        return bits, tree, proven
    return _solve(search, members, unused, effort, key, bits, tree)


@inlined
def _recall(search: Search, members: Ints, unused: Ints, effort: int) -> tuple[Any, ...]:
    """Whether the subproblem needs no more search, its key, and its answer so far."""
    leaf, floor, key = _measure(search.cells, members, unused)
    if leaf <= floor:
        return True, key, leaf, LEAF, True
    answer = search.answers[search.slots[_slot(search, key)]]
    bits, tree = (answer.bits, int(answer.tree)) if answer.key == key else (leaf, LEAF)
    is_known = answer.key == key and (answer.proven or answer.effort >= effort)
    return is_known or _is_spent(search), key, bits, tree, answer.key == key and answer.proven


@outlined
def _solve(
    search: Search, members: Ints, unused: Ints, effort: int, key: Any, bits: float, tree: int
) -> tuple[float, int, bool]:
    """Look for a tree that is shorter than the one known."""
    proven, scratch, depth = True, search.scratch, len(unused)
    order, others = scratch.order[depth], scratch.unused[depth][: depth - 1]
    _rank_attributes(search, members, unused, order)
    for place in range(len(unused)):
        attribute = unused[order[place]]
        values = scratch.tallies[depth][scratch.firsts[attribute] :][: search.sizes[attribute]]
        values = values[: _keep_present(values, depth - 1)]
        heads = scratch.heads[depth][: len(values)]
        _fill_heads(search, attribute, heads, depth)
        if _attribute_floor(values, heads) >= bits - _TIE:
            continue
        if place > effort or _is_spent(search):
            proven = False
            continue
        for at in range(depth - 1):
            others[at] = unused[at + (at >= order[place])]
        ranked, complete = _rank_subsets(search, values, heads, len(others), effort - place)
        proven &= complete
        for turn in range(ranked):
            apart = scratch.subsets[depth][scratch.ranking[depth, turn] * len(values) :]
            left = effort - place - turn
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
                chosen = scratch.members[depth]
                chosen = chosen[: _choose(search, members, attribute, values, apart, at, chosen)]
                is_done, below_key, below_bits, below, below_proven = _recall(
                    search, chosen, others, left
                )
                if not is_done:
                    below_bits, below, below_proven = _solve(
                        search, chosen, others, left, below_key, below_bits, below
                    )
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


@inlined
def _measure(cells: Records, members: Ints, unused: Ints) -> tuple[float, float, Any]:
    """The cost as one leaf, a floor under any tree's, and the subproblem's key."""
    faults = expected = saturated = 0.0
    key = np.uint64(0)
    for at in range(len(unused)):
        key += keyed(np.uint64(1), unused[at])
    for at in range(len(members)):
        cell = cells[np.uint64(members[at])]
        faults, expected = faults + cell.faults, expected + cell.expected
        saturated, key = saturated + cell.saturated, key + cell.key
    leaf = leaf_bits(faults) + misfit_bits(faults, expected)
    return leaf, _floor(leaf, faults, saturated, len(unused)), key


@inlined
def _floor(as_leaf: float, faults: float, saturated: float, attributes_left: int) -> float:
    """Either a leaf, or at least the cheapest branching node with two leaves and a perfect fit."""
    if not attributes_left:
        return as_leaf
    return min(as_leaf, saturated + 2 + math.log2(4 * attributes_left) + leaf_bits(faults - 1))


@inlined
def _slot(search: Search, key: Any) -> int:
    """The key's place in the hash table, or the empty one where it belongs."""
    slots = search.slots
    at = np.int64(key >> np.uint64(1)) & (len(slots) - 1)
    while slots[at] and search.answers[slots[at]].key != key:
        at = (at + 1) & (len(slots) - 1)
    return int(at)


@inlined
def _remember(search: Search, key: Any, bits: float, tree: int, effort: int, proven: bool) -> None:
    """Store a subproblem's answer, and the effort that went into it."""
    at = _slot(search, key)
    if not search.slots[at]:
        search.usage[0].answers += 1
        search.slots[at] = search.usage[0].answers
    answer = search.answers[search.slots[at]]
    answer.key, answer.bits, answer.tree = key, bits, tree
    answer.effort, answer.proven = effort, proven


@inlined
def _is_spent(search: Search) -> bool:
    """Half of each store is kept free for the calls that are still under way."""
    usage = search.usage[0]
    is_full = 2 * usage.answers > len(search.slots) or 2 * usage.branches > len(search.branches)
    return bool(usage.work > usage.budget or is_full)


@inlined
def _rank_attributes(search: Search, members: Ints, unused: Ints, order: Ints) -> None:
    """Tally the cells by each attribute's values, and rank by the best of a few simple splits."""
    scratch, scores = search.scratch, search.scratch.scores
    for row in range(len(unused)):
        attribute, size = unused[row], search.sizes[unused[row]]
        faults = expected = all_apart = 0.0
        tallies, codes = (
            scratch.tallies[len(unused)][scratch.firsts[attribute] :],
            search.codes[attribute],
        )
        for code in range(size):
            value = tallies[code]
            value.faults = value.expected = value.saturated = value.cells = 0
        for at in range(len(members)):
            member = np.uint64(members[at])
            cell, value = search.cells[member], tallies[codes[member]]
            value.faults += cell.faults
            value.expected += cell.expected
            value.saturated += cell.saturated
            value.cells += 1
        for code in range(size):
            value = tallies[code]
            value.as_leaf = leaf_bits(value.faults) + misfit_bits(value.faults, value.expected)
            faults, expected = faults + value.faults, expected + value.expected
            all_apart += value.as_leaf
        scores[row] = search.head_bits[attribute, size - 1] + all_apart
        # A lone attribute needs no rank.
        for code in range(size if len(unused) > 1 else 0):
            value = tallies[code]
            if 0 < value.cells < len(members):
                others = faults - value.faults
                rest = leaf_bits(others) + misfit_bits(
                    others, max(expected - value.expected, 1e-300)
                )
                scores[row] = min(
                    scores[row], search.head_bits[attribute, 1] + value.as_leaf + rest
                )
        search.usage[0].work += 100 + len(members) + 12 * size + search.head_bits.shape[1]
    rank(scores, order, len(unused))


@inlined
def _keep_present(values: Records, attributes_left: int) -> int:
    """Move the values that any cell has to the front, and count them."""
    count = 0
    for code in range(len(values)):
        if values[code].cells:
            values[count] = values[code]
            value = values[count]
            value.code, value.tree, value.effort = code, LEAF, -1
            value.bits = _floor(value.as_leaf, value.faults, value.saturated, attributes_left)
            value.proven = value.bits == value.as_leaf
            count += 1
    return count


@inlined
def _fill_heads(search: Search, attribute: int, heads: Floats, attributes_left: int) -> None:
    """The branching node's cost, by how many present values are set apart.

    Setting absent values apart too costs a bit each, but can make the choice cheaper to state. That
    cost is concave, so the best is to add all of them or as few as possible.
    """
    absent, naming = search.sizes[attribute] - len(heads), math.log2(attributes_left)
    for count in range(len(heads)):
        fewest = search.head_bits[attribute, max(count, 1)] + (count == 0)
        heads[count] = min(fewest, search.head_bits[attribute, count + absent] + absent)
        heads[count] += naming if count + absent else np.inf


@inlined
def _attribute_floor(values: Records, heads: Floats) -> float:
    """Return a floor under the cost of any tree that branches on this attribute."""
    cheapest, saturated = np.inf, 0.0
    for count in range(len(values)):
        cheapest = min(cheapest, heads[count] + count + 1)
        saturated += values[count].saturated
    return cheapest + saturated


@inlined
def _rank_subsets(
    search: Search, values: Records, heads: Floats, attributes_left: int, effort: int
) -> tuple[int, bool]:
    """List and rank subsets to set apart: how many, and whether the best is sure to be there."""
    scratch, count = search.scratch, len(values)
    subsets, ranking = scratch.subsets[attributes_left + 1], scratch.ranking[attributes_left + 1]
    affordable = 64 if attributes_left == 0 else max(64, 4 * effort)
    every_one = count <= _WIDEST_ENUMERATED and 1 << count <= affordable
    listed = (1 << count) - 1 if every_one else count
    if every_one:
        _score_every_subset(values, heads, scratch.sums, scratch.scores)
        for mask in range(listed):
            for at in range(count):
                subsets[mask * count + at] = mask >> at & 1
    else:
        tolerance = 2.0 if attributes_left else 1e-7
        search.usage[0].work += order_of_setting_apart(values, heads, tolerance, scratch.wide)
        for size in range(count):
            apart = subsets[size * count :]
            for at in range(count):
                apart[scratch.wide.best_order[at]] = at < size
            scratch.scores[size] = _score(values, heads, apart)
    search.usage[0].work += 100 + listed * (30 + 2 * count)
    if attributes_left:
        rank(scratch.scores, ranking, listed)
        return listed, every_one
    # With only leaves below, the scores are exact and the least is the answer.
    least, is_tied = 0, False
    for row in range(1, listed):
        if scratch.scores[row] <= scratch.scores[least]:
            least, is_tied = row, scratch.scores[row] == scratch.scores[least]
    ranking[0] = least
    if is_tied:
        rank(scratch.scores, ranking, listed)
    return 1, True


@inlined
def _score(values: Records, heads: Floats, apart: Bools) -> float:
    """The cost of setting these values apart, with leaves below."""
    bits = faults = expected = 0.0
    size = 0
    for at in range(len(values)):
        if apart[at]:
            bits, size = bits + values[at].as_leaf, size + 1
        else:
            faults, expected = faults + values[at].faults, expected + values[at].expected
    return float(heads[size] + bits + leaf_bits(faults) + misfit_bits(faults, expected))


@inlined
def _score_every_subset(values: Records, heads: Floats, sums: Records, scores: Floats) -> None:
    """`_score` by bit mask. Each subset's sums are those of a smaller one, and one value more."""
    sums[0].as_leaf = sums[0].faults = sums[0].expected = sums[0].count = 0
    for at in range(len(values)):
        value = values[at]
        for mask in range(1 << at):
            old, new = sums[mask], sums[mask | 1 << at]
            new.as_leaf, new.count = old.as_leaf + value.as_leaf, old.count + 1
            new.faults, new.expected = old.faults + value.faults, old.expected + value.expected
    everything = (1 << len(values)) - 1
    for mask in range(everything):
        apart, rest = sums[mask], sums[everything - mask]
        own = heads[apart.count] + apart.as_leaf + leaf_bits(rest.faults)
        scores[mask] = own + misfit_bits(rest.faults, rest.expected)


@inlined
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


@inlined
def _is_open(value: Record, effort: int) -> bool:
    """Whether this much effort might still shorten the value's subtree."""
    return bool(not value.proven and value.effort < effort)


@inlined
def _note(value: Record, bits: float, tree: int, proven: bool, effort: int) -> None:
    """Record the best subtree found for one value."""
    value.bits, value.tree, value.proven, value.effort = bits, tree, proven, effort


@inlined
def _choose(
    search: Search,
    members: Ints,
    attribute: int,
    values: Records,
    apart: Bools,
    which: int,
    chosen: Ints,
) -> int:
    """Put the cells with one value in `chosen`, or past the last value the rest's. Count them."""
    wanted, codes, count = search.scratch.wanted, search.codes[attribute], 0
    for at in range(len(values)):
        wanted[values[at].code] = at == which or (which == len(values) and not apart[at])
    for at in range(len(members)):
        chosen[np.uint64(count)] = members[at]
        count += wanted[codes[np.uint64(members[at])]]
    search.usage[0].work += 60 + len(members) + count
    return count


@inlined
def _store(search: Search, attribute: int, values: Records, apart: Bools, rest: int) -> int:
    """Store a branching node's branches, and return the position of the first."""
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
