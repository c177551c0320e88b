"""Branch and bound for the cheapest plan: depth first, with every set of suspects remembered.

A plan is a binary code, so its mean depth is at least Huffman's, and a path that long costs at
least as much as that many of the cheapest tests (Pattipati and Alexandridis, 1990). Costs here
are not normalised: a subtree's is its part of the whole plan's expected cost.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from diagsim.common.arrays import Bools, Floats, Ints, Record, Records, Words
from diagsim.common.compiled import entry_point, hot_entry_point, inlined, outlined
from diagsim.common.records import record
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.plan import SequencingProblem, grow

MOST_GROUPS = 400
EVERY_TEST = 2**30
_SLACK = 1e-13  # Plans this close in cost count as equal.
_UNSOLVED = -1

# `bound` is the least cost if `test` is set, and otherwise a floor under it.
_ANSWER = record(key=np.uint64, bound=float, test=np.int64)
# A first test to try, a floor under its cost, and the slots of the answers for its two results.
_OPTION = record(bound=float, test=np.int64, passed=np.int64, failed=np.int64)
# The work done and allowed, the answers stored, and how many options to try at each node.
_USAGE = record(work=np.int64, budget=np.int64, answers=np.int64, width=np.int64)


class _Search(NamedTuple):
    """All that one search works on. Groups rise in probability, and tests in cost."""

    masks: Words  # By group and test: all ones where it covers.
    cheapest: Words  # By group: a bit for each of the 64 cheapest tests.
    probabilities: Floats
    keys: Words  # A random one for each group. A set of suspects is known by their sum.
    costs: Floats
    answers: Records  # A hash table of what is known about each set of suspects.
    usage: Records
    members: Any  # These two have a row for each level of the search.
    options: Records
    failed_keys: Words
    leaves: Floats  # These two are scratch for Huffman's algorithm.
    merged: Floats


def cheaper_plan(
    problem: SequencingProblem,
    known_cost: float,
    *,
    width: int,
    budget: int,
    tests: Ints | None = None,
) -> tuple[Records | None, bool]:
    """Return a plan that beats `known_cost` if one is found, and whether the search finished.

    Only the `width` most promising tests are tried at each node. A caller that knows which
    `tests` can split the suspects may give them, to save looking at the others.
    """
    groups = problem.groups[np.argsort(problem.probabilities[problem.groups], kind="stable")]
    tests, covers = distinct_tests(problem.coverage, groups, tests)
    search = _prepare(
        covers, problem.probabilities[groups], problem.coverage.tests["cost"][tests], budget
    )
    search.usage["width"] = width
    limit = known_cost * (1 - 1e-12)
    cost, finished = _search(search, limit)
    if cost >= limit:
        return None, finished

    def decide(members: Ints) -> tuple[int, Ints, Ints] | int:
        if len(members) == 1:
            return int(groups[members[0]])
        if len(members) == 2:
            test = int(np.argmax(covers[members[0]] != covers[members[1]]))
        else:
            test = _test_for(search.answers, search.keys[members].sum())
        fails = covers[members, test]
        return int(tests[test]), members[~fails], members[fails]

    return grow(np.arange(len(groups)), decide), finished


def distinct_tests(
    coverage: Coverage, groups: Ints, tests: Ints | None = None
) -> tuple[Ints, Bools]:
    """Return the cheapest test for each way of splitting the groups, and what each covers.

    The tests come cheapest first, and the table has a row for each group.
    """
    tests = coverage.splitting(groups, tests)
    covers = coverage.matrix(groups, tests)
    splits = np.packbits(covers != covers[0], axis=0).T
    cheapest: dict[bytes, int] = {}
    for at in np.argsort(coverage.tests["cost"][tests], kind="stable").tolist():
        cheapest.setdefault(splits[at].tobytes(), at)
    kept = np.array(list(cheapest.values()), np.int64)
    return tests[kept], covers.take(kept, axis=1)


def lower_bound(problem: SequencingProblem) -> float:
    """Return an expected cost that no plan can beat."""
    probabilities = np.sort(problem.probabilities[problem.groups])
    costs = np.sort(problem.coverage.tests["cost"][problem.coverage.splitting(problem.groups)])
    depth = _mean_depth(np.append(probabilities, np.inf), np.empty(len(probabilities) + 1))
    return float(np.interp(depth, np.arange(len(costs) + 1), np.append(0, np.cumsum(costs))))


def _prepare(covers: Any, probabilities: Floats, costs: Floats, budget: int) -> _Search:
    """Allocate all that the search needs, since its compiled steps may not."""
    groups, tests = covers.shape
    usage = np.zeros(1, _USAGE)
    usage["budget"] = budget
    members = np.zeros((groups + 1, groups + 1), np.uint32)
    members[0, :groups] = np.arange(groups)
    bit_values = np.uint64(1) << np.arange(min(tests, 64), dtype=np.uint64)
    room = 1 << min((budget // 40).bit_length(), groups + 2, 24)
    return _Search(
        masks=-covers.astype(np.uint64),
        cheapest=covers[:, :64] @ bit_values,
        probabilities=probabilities,
        keys=np.random.default_rng(0).integers(2**64, size=groups, dtype=np.uint64),
        costs=costs,
        answers=np.zeros(max(room, 1 << (8 * tests).bit_length()), _ANSWER),
        usage=usage,
        members=members,
        options=np.empty((groups, tests), _OPTION),
        failed_keys=np.empty(tests, np.uint64),
        leaves=np.empty(groups + 1),
        merged=np.empty(groups + 1),
    )


@hot_entry_point
def _search(search: _Search, limit: float) -> tuple[float, bool]:
    """Return the least cost below the limit, or infinity, and whether the budget sufficed."""
    key = np.uint64(0)
    for group in range(len(search.keys)):
        key += search.keys[group]
    root = _slot(search.answers, key)
    search.answers[root].key, search.answers[root].test = key, _UNSOLVED
    level: Any = np.int64(0)  # For a literal, Numba would compile the search a second time.
    _solve(search, level, len(search.keys), root, limit)
    answer = search.answers[root]
    return (np.inf if answer.test == _UNSOLVED else answer.bound), not _is_spent(search)


@entry_point
def _test_for(answers: Records, key: Any) -> int:
    """Return the best first test for a set of suspects that has been solved."""
    return int(answers[_slot(answers, key)].test)


@entry_point
def _mean_depth(leaves: Floats, merged: Floats) -> float:
    return _huffman(leaves, merged, len(leaves) - 1)


@inlined
def _slot(answers: Records, key: Any) -> int:
    """Return where the key is in the hash table, or the empty place where it belongs."""
    at = np.int64(key >> np.uint64(1)) & (len(answers) - 1)
    while answers[np.uint64(at)].key != key and answers[np.uint64(at)].key != 0:
        at = (at + 1) & (len(answers) - 1)
    return int(at)


@inlined
def _is_spent(search: _Search) -> bool:
    """Return whether the budget of work is spent, or the hash table is half full."""
    usage = search.usage[0]
    return bool(usage.work > usage.budget or 2 * usage.answers > len(search.answers))


@outlined
def _solve(search: _Search, level: int, count: int, slot: int, limit: float) -> None:
    """Find the least cost if it is below the limit, or else raise its floor that far."""
    answer = search.answers[slot]
    if _is_spent(search):
        return
    floor, options = _list_options(search, level, count, answer.key, limit)
    best_test = _UNSOLVED
    for turn in range(min(options, search.usage[0].width)):
        option = _take_best(search.options, level, turn, options)
        if option.bound >= limit:
            floor = min(floor, option.bound)
            break
        own = search.costs[option.test] * _total_probability(search, level, count)
        passed, failed = search.answers[option.passed], search.answers[option.failed]
        for fails in range(2):
            side = failed if fails else passed
            room = limit - own - (passed.bound if fails else failed.bound)
            if side.test == _UNSOLVED and side.bound < room:
                size = _select(search, level, count, option.test, fails)
                _solve(search, level + 1, size, option.failed if fails else option.passed, room)
                if side.test == _UNSOLVED:
                    break
        total = own + passed.bound + failed.bound
        if total < limit and passed.test != _UNSOLVED and failed.test != _UNSOLVED:
            best_test, answer.bound, limit = option.test, total, total - _SLACK * total
        else:
            floor = min(floor, total)
    answer.test = best_test
    if best_test == _UNSOLVED:
        answer.bound = max(answer.bound, limit, floor if floor < np.inf else 0.0)


@inlined
def _total_probability(search: _Search, level: int, count: int) -> float:
    """Return the total probability of the suspects at this level."""
    mass = 0.0
    for at in range(count):
        mass += search.probabilities[search.members[level, at]]
    return mass


@inlined
def _select(search: _Search, level: int, count: int, test: int, fails: int) -> int:
    """Copy the suspects left by a result to the next level, and return their number."""
    size = 0
    for at in range(count):
        group = search.members[np.uint64(level), np.uint64(at)]
        search.members[np.uint64(level + 1), np.uint64(size)] = group
        size += np.int64(search.masks[group, np.uint64(test)] & np.uint64(1)) == fails
    return size


@inlined
def _take_best(options: Records, level: int, turn: int, count: int) -> Record:
    """Return the best untried option, by one step of a selection sort: few are ever reached."""
    best = turn
    for at in range(turn + 1, count):
        if options[level, at].bound < options[level, best].bound:
            best = at
    first, other = options[level, turn], options[level, best]
    first.bound, other.bound = other.bound, first.bound
    first.test, other.test = other.test, first.test
    first.passed, other.passed = other.passed, first.passed
    first.failed, other.failed = other.failed, first.failed
    return first


@inlined
def _list_options(
    search: _Search, level: int, count: int, key: Any, limit: float
) -> tuple[float, int]:
    """Bound each way to split the suspects.

    Return the least bound that is past the limit, and how many options are within it.
    """
    keys, tests = search.failed_keys, len(search.costs)
    for test in range(tests):
        keys[test] = 0
    for at in range(count):
        group = search.members[level, at]
        group_key = search.keys[group]
        for test in range(tests):
            keys[test] += search.masks[group, test] & group_key
    search.usage[0].work += 50 + tests * (2 + count // 8)
    mass, floor, options = _total_probability(search, level, count), np.inf, 0
    # Whichever test is first, the rest of each path is at least this much.
    after_first = _floor(search, level, count, 1.0)
    for test in range(tests):
        if keys[test] == 0 or keys[test] == key:
            continue
        own = search.costs[test] * mass
        if own + after_first >= limit:
            floor = min(floor, own + after_first)
            break
        passed = _known(search, level, count, test, 0, key - keys[test])
        failed = _known(search, level, count, test, 1, keys[test])
        bound = own + search.answers[passed].bound + search.answers[failed].bound
        if bound >= limit:
            floor = min(floor, bound)
        else:
            option = search.options[level, options]
            option.bound, option.test, option.passed, option.failed = bound, test, passed, failed
            options += 1
    return floor, options


@inlined
def _known(search: _Search, level: int, count: int, test: int, fails: int, key: Any) -> int:
    """Return the slot of the suspects that a result leaves, with a first bound if it is new."""
    slot = _slot(search.answers, key)
    answer = search.answers[slot]
    search.usage[0].work += 15
    if answer.key == 0:
        size = _select(search, level, count, test, fails)
        search.usage[0].answers += 1
        search.usage[0].work += 30 + count + 6 * size
        answer.key, answer.test = key, _UNSOLVED if size > 2 else 0
        answer.bound = (
            _floor(search, level + 1, size, 0.0)
            if size > 2
            else _pair_cost(search, level + 1, size)
        )
    return slot


@inlined
def _pair_cost(search: _Search, level: int, count: int) -> float:
    """Return the cost of telling two suspects apart by the cheapest test, or 0 for one."""
    if count == 1:
        return 0.0
    first, second, test = search.members[level, 0], search.members[level, 1], 0
    while search.masks[first, test] == search.masks[second, test]:
        test += 1
    return float(search.costs[test] * (search.probabilities[first] + search.probabilities[second]))


@inlined
def _floor(search: _Search, level: int, count: int, tests_done: float) -> float:
    """Return a floor under the suspects' cost, leaving out the first `tests_done` of each path."""
    some, every, mass = np.uint64(0), ~np.uint64(0), 0.0
    for at in range(count):
        group = search.members[np.uint64(level), np.uint64(at)]
        some, every = some | search.cheapest[group], every & search.cheapest[group]
        search.leaves[at] = search.probabilities[group]
        mass += search.probabilities[group]
    search.leaves[count] = np.inf
    length = _huffman(search.leaves, search.merged, count) - tests_done * mass
    splitting, cost = some & ~every, 0.0
    while length > 0:
        test = np.int64(trailing_zeros(splitting)) if splitting else min(64, len(search.costs) - 1)
        cost += search.costs[test] * min(length, mass)
        splitting &= splitting - np.uint64(1)
        length -= mass
    return cost


@inlined
def _huffman(leaves: Floats, merged: Floats, count: int) -> float:
    """Return the least sum of probability times depth. The leaves rise, and end with infinity."""
    leaf, inner, total = np.uint64(0), np.uint64(0), 0.0
    for made in range(count - 1):
        merged[made] = np.inf
        pair = 0.0
        for _ in range(2):
            from_leaves = leaves[leaf] <= merged[inner]
            pair += min(leaves[leaf], merged[inner])
            leaf += np.uint64(from_leaves)
            inner += np.uint64(not from_leaves)
        merged[made] = pair
        total += pair
    return total
