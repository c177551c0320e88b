"""Choosing the order in which to sum variables out, and laying out the tables that it needs."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Ints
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
    cliques = _cliques(scopes.tolist(), sizes.tolist(), most_entries)
    if cliques is None:
        return None
    root = len(cliques)
    flat = np.array([variable for clique in cliques for variable in clique], np.int64)
    starts = np.cumsum([0, *map(len, cliques), 0])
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


def _cliques(scopes: list[list[int]], sizes: list[int], most: int) -> list[list[int]] | None:
    """Keep taking the variable that joins the fewest new pairs, and list its neighbours."""
    near: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            if variable != FREE:
                near[variable].update(scope)
    for variable, others in near.items():
        others -= {variable, FREE}

    def rank(variable: int) -> tuple[int, int, int]:
        others = near[variable]
        if len(others) > _WIDEST:
            return _WIDEST**2, len(others), variable
        unjoined = sum([len(others - near[other]) for other in others]) - len(others)
        return unjoined, len(others), variable

    ranks = {variable: rank(variable) for variable in near}
    queue, cliques = sorted(ranks.values()), []
    while queue:
        entry = heapq.heappop(queue)
        if ranks.get(variable := entry[2]) is not entry:
            continue
        del ranks[variable]
        others = near.pop(variable)
        most -= sizes[variable] * math.prod([sizes[other] for other in others])
        if most < 0:
            return None
        cliques.append([variable, *others])
        for other in others:
            near[other] |= others
            near[other] -= {other, variable}
        for other in others:
            ranks[other] = rank(other)
            heapq.heappush(queue, ranks[other])
    return cliques
