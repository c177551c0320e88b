"""Choosing the order in which to sum variables out, and laying out the tables that it needs."""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Ints
from diagsim.common.compiled import allocating, entry_point
from diagsim.diagnosis.behaviour.case import Question
from diagsim.diagnosis.behaviour.circuit import FREE, NOBODY, grouped

VALUE_BITS = 8  # A factor's index is a row of `Nodes.tables`, and then the node's value.
_WIDEST = 26
_MOST_FACTORS = 60_000


class Plan(NamedTuple):
    """A tree of *buckets*, each of which sums out one variable.

    The variables are the units' modes, and then each node on each occasion. A *factor* says how
    likely a node's value is, given its parents and its mode.
    """

    sizes: Ints  # By variable.
    starts: Ints  # By bucket, into `cliques`.
    cliques: Ints  # Each bucket's own variable, and then those that it shares with later ones.
    entries: Ints  # Where each bucket's table starts. Its own variable changes fastest.
    messages: Ints  # Where what it passes on starts.
    child_starts: Ints
    children: Ints  # By bucket. An extra last bucket, with no variable, gathers the whole.
    factor_starts: Ints
    factors: Ints  # By bucket.
    scopes: Ints  # The variables of each factor, padded with FREE.
    steps: Ints  # What each of those counts for in the factor's index.
    bases: Ints  # What the known values count for.
    nodes: Ints  # By factor.
    may_fail: Ints  # By factor: 1 if its unit may be faulty.


def plan_for(question: Question, most_entries: int, *, with_modes: bool = True) -> Plan | None:
    """Plan an exact sum over all unknown values, or return None if its tables are too large."""
    case, nodes = question.case, question.case.circuit.nodes
    occasions, own = np.nonzero(question.active)
    if len(own) > _MOST_FACTORS:
        return None
    first, count = len(case.priors), len(nodes.sizes)
    wires = np.column_stack([nodes.parents[own], own])
    steps = np.column_stack([nodes.strides[own] << VALUE_BITS, np.ones_like(own)])
    known = question.known[occasions[:, None], wires]
    bases = (nodes.offsets[own] << VALUE_BITS) + (steps * np.maximum(known, 0)).sum(axis=1)
    scopes = np.where(
        (known == FREE) & (steps > 0), first + occasions[:, None] * count + wires, FREE
    )
    units = case.units[occasions, nodes.owners[own]]
    may_fail = (nodes.owners[own] != NOBODY) & question.may_fail[units]
    scopes = np.column_stack([scopes, np.where(may_fail & with_modes, units, FREE)])
    steps = np.column_stack([steps, nodes.rows[own] << VALUE_BITS])
    modes = 1 + np.count_nonzero(case.circuit.mode_shares, axis=1)[case.owners]
    sizes = np.concatenate([modes, np.tile(nodes.sizes, len(case.seen))])
    cliques = _cliques(scopes, sizes, most_entries)
    if cliques is None:
        return None
    starts, flat = cliques
    root, starts = len(starts) - 1, np.append(starts, len(flat))
    heads, buckets = flat[starts[:root]], np.arange(root)
    bucket_of = np.full(len(sizes) + 1, root)  # FREE finds the last entry.
    bucket_of[heads] = buckets
    later = bucket_of[flat]
    later[starts[:root]] = root
    parents = np.minimum.reduceat(later, starts[:root])
    lengths = np.multiply.reduceat(sizes[flat], starts[:root])
    return Plan(
        sizes,
        starts,
        flat,
        np.cumsum(np.concatenate([[0], lengths, [1]])),
        np.cumsum(np.concatenate([[0], lengths // sizes[heads], [1]])),
        *grouped(parents, buckets, root + 1),
        *grouped(bucket_of[scopes].min(axis=1), np.arange(len(own)), root + 1),
        scopes,
        steps,
        bases,
        own.copy(),
        may_fail.astype(np.int64),
    )


def _cliques(scopes: Ints, sizes: Ints, most: int) -> tuple[Ints, Ints] | None:
    """Return where each bucket's variables start, and those, unless the tables are too large."""
    used = np.unique(scopes[scopes != FREE])
    numbers = np.where(scopes == FREE, FREE, np.searchsorted(used, scopes))
    starts, flat = _eliminate(np.ascontiguousarray(numbers), sizes[used], float(most))
    return (starts, used[flat]) if len(starts) > len(used) else None


class _Graph(NamedTuple):
    """Which variables share a table."""

    pairs: set[int]
    links: list[tuple[int, int]]  # A neighbour, and where the same variable's previous link is.
    last_links: Ints
    degrees: Ints  # FREE once the variable is summed out.


@allocating
def _join(graph: _Graph, variables: Ints) -> None:
    for one in variables:
        for other in variables:
            pair = one * len(graph.degrees) + other
            if one != other and min(one, other) != FREE and pair not in graph.pairs:
                graph.pairs.add(pair)
                graph.links.append((other, graph.last_links[one]))
                graph.last_links[one] = len(graph.links) - 1
                graph.degrees[one] += 1


@allocating
def _neighbours(graph: _Graph, variable: int, room: Ints) -> Ints:
    link, count = graph.last_links[variable], 0
    while count < graph.degrees[variable]:
        room[count], link = graph.links[link]
        count += graph.degrees[room[count]] != FREE
    return room[:count]


@allocating
def _rank(graph: _Graph, variable: int, room: Ints) -> int:
    """One number that sorts by the new pairs that summing it out joins, its degree, and itself."""
    count, unjoined = len(graph.degrees), _WIDEST**2
    if graph.degrees[variable] <= _WIDEST:
        near, unjoined = _neighbours(graph, variable, room), 0
        for at in range(len(near)):
            for other in near[:at]:
                unjoined += near[at] * count + other not in graph.pairs
    rank: int = (unjoined * count + graph.degrees[variable]) * count + variable
    return rank


@entry_point
def _eliminate(scopes: Ints, sizes: Ints, most: float) -> tuple[Ints, Ints]:
    """Keep taking the variable of least rank, and list it with its neighbours, while they fit."""
    count = len(sizes)
    ranks, room = np.zeros(count, np.int64), np.zeros(count, np.int64)
    starts, flat = np.zeros(count + 1, np.int64), np.zeros(count * (_WIDEST + 1), np.int64)
    none = -count  # Numba learns the type of a set or a list from an entry.
    graph = _Graph({none}, [(none, none)], np.zeros(count, np.int64), np.zeros(count, np.int64))
    for factor in range(len(scopes)):
        _join(graph, scopes[factor])
    queue = [none]
    queue.pop()
    for at in range(count):
        ranks[at] = _rank(graph, at, room)
        heapq.heappush(queue, ranks[at])
    done = 0
    while done < count:
        rank = heapq.heappop(queue)
        variable = rank % count
        if ranks[variable] != rank:
            continue
        if graph.degrees[variable] > _WIDEST:
            break
        flat[starts[done]] = variable
        near = _neighbours(graph, variable, flat[starts[done] + 1 :])
        entries = 1.0 * sizes[variable]
        for other in near:
            entries *= sizes[other]
            graph.degrees[other] -= 1
        most -= entries
        if most < 0:
            break
        ranks[variable] = graph.degrees[variable] = FREE
        _join(graph, near)
        for other in near:
            ranks[other] = _rank(graph, other, room)
            heapq.heappush(queue, ranks[other])
        done += 1
        starts[done] = starts[done - 1] + 1 + len(near)
    return starts[: done + 1], flat[: starts[done]]
