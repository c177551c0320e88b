"""What each test covers, as a few spans of one line of components.

A probe covers all that is upstream of it, so a bit for each component and test grows as the square
of a system. In a good order, what is upstream is one span on a path or a converging tree, and a
logarithmic number on a diverging one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from graphlib import TopologicalSorter
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from diagsim.common.arrays import Bools, Ints, Words
from diagsim.common.compiled import entry_point, inlined
from diagsim.scenario.model import Scenario

_Span: TypeAlias = tuple[int, int]  # The first place, and the one after the last.


class Spans(NamedTuple):
    """A test covers a row if an odd number of its edges are at or before the row's place."""

    places: Ints  # Each row's place on the line. A row is a component, or an ambiguity group.
    starts: Ints  # Test t has `edges[starts[t]:starts[t + 1]]`.
    edges: Ints  # The places at which a test's spans begin and end, in rising order.


NO_SPANS = Spans(*np.zeros((3, 0), np.int64))


def spans_of(scenario: Scenario, most: int) -> Spans | None:
    """Return what the tests cover, with a row for each component, or None past `most` spans."""
    listed = sum(len(test.covers) for test in scenario.tests)
    line = _line_up(scenario, most - listed) if listed <= most else None
    if line is None:
        return None
    places, upstream = line
    covered = [
        _merged((place, place + 1) for place in places[np.asarray(test.covers, int)].tolist())
        if test.probe is None
        else upstream[test.probe]
        for test in scenario.tests
    ]
    starts = np.cumsum([0, *(2 * len(spans) for spans in covered)], dtype=np.int64)
    edges = np.fromiter(chain.from_iterable(chain.from_iterable(covered)), np.int64)
    return Spans(places, starts, edges)


def signatures(spans: Spans) -> Words:
    """Return a 64-bit hash of the set of tests that cover each row."""
    tests, keys = _tests_of_edges(spans)
    order = np.argsort(spans.edges)
    hashes = _running_hashes(keys[tests[order]])
    return hashes[np.searchsorted(spans.edges[order], spans.places, "right")]


def first_differences(spans: Spans, order: Ints) -> Ints:
    """Return each test that is the first in `order` to tell some two rows apart.

    One more row, which no test covers, stands for "no fault". As in quicksort, each set of rows is
    compared with a random one of them, and those that first differ from it alike form a new set.
    """
    length = max(spans.edges.max(initial=0), spans.places.max() + 1) + 1
    tests, keys = _tests_of_edges(spans)
    turns = np.argsort(order)[tests]
    # For blocks of 1, 2, 4... tests in turn, the hash of those in a block that cover each place.
    levels = []
    for level in range(len(order).bit_length()):
        addresses = (turns >> level) * length + spans.edges
        rising = np.argsort(addresses)
        levels.append((level, addresses[rising], _running_hashes(keys[tests[rising]])))
    draws = np.random.default_rng(0)
    # If some row is covered by no test either, the two never differ, and come out past the end.
    places = np.sort(np.append(spans.places, length - 1))
    sets, is_first = np.zeros(len(places), np.int64), np.zeros(1 << len(levels), bool)
    while len(places):
        _, firsts, sets, sizes = np.unique(
            sets, return_index=True, return_inverse=True, return_counts=True
        )
        pivots = places[firsts + draws.integers(sizes)][sets]
        places, pivots, sets = (each[places != pivots] for each in (places, pivots, sets))
        turn = np.zeros(len(places), np.int64)
        for level, addresses, hashes in reversed(levels):
            found = np.searchsorted(addresses, (turn >> level) * length + [places, pivots], "right")
            turn += (hashes[found[0]] == hashes[found[1]]) * (1 << level)
        is_first[turn] = True
        sets = sets * len(is_first) + turn
        rising = np.argsort(sets, kind="stable")
        places, sets = places[rising], sets[rising]
    return order[is_first[: len(order)]]


def span_totals(spans: Spans, groups: Ints, weights: Ints, tests: Ints) -> Ints:
    """Return, for each test, the total weight of those of these groups that it covers."""
    order = np.argsort(spans.places[groups])
    return _totals_in_order(
        spans, spans.places[groups[order]], np.append(0, np.cumsum(weights[order])), tests
    )


@entry_point
def _totals_in_order(spans: Spans, places: Ints, before: Ints, tests: Ints) -> Ints:
    found = np.empty(len(tests), np.int64)
    for at in range(len(tests)):
        found[at] = weight_in_spans(spans, tests[at], places, before, len(places))
    return found


@entry_point
def span_matrix(spans: Spans, groups: Ints, tests: Ints) -> Bools:
    """Return whether each of these groups is covered by each of these tests."""
    matrix = np.empty((len(groups), len(tests)), np.bool_)
    for row in range(len(groups)):
        for at in range(len(tests)):
            matrix[row, at] = is_in_spans(spans, groups[row], tests[at])
    return matrix


@inlined
def is_in_spans(spans: Spans, row: int, test: int) -> int:
    """Return 1 if the test covers the row, and otherwise 0."""
    begin, end = spans.starts[test], spans.starts[test + 1]
    return _first_from(spans.edges, begin, end, spans.places[row] + 1) & 1  # `begin` is even.


@inlined
def weight_in_spans(spans: Spans, test: int, places: Ints, before: Ints, count: int) -> int:
    """Return the weight that a test covers, of `count` rising places with a total `before` each."""
    weight, end = 0, 0
    for edge in range(spans.starts[test], spans.starts[test + 1], 2):
        begin = _first_from(places, end, count, spans.edges[edge])
        end = _first_from(places, begin, count, spans.edges[edge + 1])
        weight += before[end] - before[begin]
    return weight


@inlined
def _first_from(rising: Ints, low: int, high: int, least: int) -> int:
    """Return the first index from `low` with a value of at least `least`, or else `high`."""
    while low < high:
        middle = (low + high) >> 1
        if rising[middle] < least:
            low = middle + 1
        else:
            high = middle
    return low


def _tests_of_edges(spans: Spans) -> tuple[Ints, Words]:
    """Return the test that each edge belongs to, and a random key for each test."""
    count = len(spans.starts) - 1
    keys = np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)
    return np.repeat(np.arange(count), np.diff(spans.starts)), keys


def _running_hashes(keys: Words) -> Words:
    """A span's second edge cancels its first, which leaves the keys of the spans still open."""
    return np.bitwise_xor.accumulate(np.append(np.uint64(0), keys))


def _line_up(scenario: Scenario, most: int) -> tuple[Ints, list[list[_Span]]] | None:
    """Return each component's place and the spans upstream of it, or None past `most` spans.

    Each stage hangs from the busiest of those that it feeds: the one with the most downstream.
    That makes a forest, in which a stage and all that hangs from it take up one span.
    """
    stage_of, feeders = _stages(scenario)
    downstream = list(TopologicalSorter(feeders).static_order())
    reach, sizes = dict.fromkeys(feeders, 1.0), Counter(stage_of)
    busiest: dict[int, int] = {}
    for stage in reversed(downstream):
        for feeder in feeders[stage]:
            reach[feeder] += reach[stage]
            if reach[stage] >= reach[busiest.setdefault(feeder, stage)]:
                busiest[feeder] = stage
    for stage in downstream:
        if stage in busiest:
            sizes[busiest[stage]] += sizes[stage]
    begins, free, length = {}, {}, 0
    for stage in feeders:
        if stage not in busiest:
            begins[stage] = free[stage] = length
            length += sizes[stage]
    for stage in reversed(downstream):
        if stage in busiest:
            begins[stage] = free[stage] = free[busiest[stage]]
            free[busiest[stage]] += sizes[stage]
    upstream: dict[int, list[_Span]] = {}
    for stage in downstream:
        own = begins[stage], begins[stage] + sizes[stage]
        upstream[stage] = _merged(chain([own], *(upstream[feeder] for feeder in feeders[stage])))
        if (most := most - len(upstream[stage])) < 0:
            return None
    places = np.empty(len(stage_of), np.int64)
    for component, stage in enumerate(stage_of):
        places[component] = free[stage]
        free[stage] += 1
    return places, [upstream[stage] for stage in stage_of]


def _stages(scenario: Scenario) -> tuple[list[int], dict[int, set[int]]]:
    """Return each component's stage, and the stages that feed each stage.

    A stage is one component or a whole feedback loop, so the stages form no loop.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(scenario.components)
    links = [link for path in scenario.signal_paths for link in pairwise(path)]
    sources, targets = np.array(links, np.int32).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), (sources, targets)), shape=(count, count))
    stage_of: list[int] = connected_components(graph.tocsr(), connection="strong")[1].tolist()
    feeders: dict[int, set[int]] = {stage: set() for stage in stage_of}
    for feeder, fed in links:
        if stage_of[feeder] != stage_of[fed]:
            feeders[stage_of[fed]].add(stage_of[feeder])
    return stage_of, feeders


def _merged(spans: Iterable[_Span]) -> list[_Span]:
    """Sort spans, and join those that touch."""
    merged: list[_Span] = []
    for begin, end in sorted(spans):
        if merged and begin <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((begin, end))
    return merged
