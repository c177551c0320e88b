"""A system's availability as a polynomial in what independent groups of components do.

Components that share a shelf are not independent, but they are interchangeable: the probability
that m given ones show a pattern depends only on how many of them are down. So each path through
the decision diagram carries those two counts for each group, and is multiplied by the pattern's
probability once it has passed the group's last member.
"""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from diagsim.common.arrays import Floats, Ints, Records
from diagsim.common.compiled import entry_point, inlined
from diagsim.common.records import record
from diagsim.scenario.model import Structure
from diagsim.structure.decision_diagram import DOWN, UP, DecisionDiagram, TooEntangled

MOST_COUNTS = 3_000_000
_VALUES_AT_ONCE = 10_000_000
_START, _END, _NO_FACTOR = 0, 1, -1
# Adds the source's value, times the probability of one of a group's patterns, to the target's.
_EDGE = record(source=np.int64, target=np.int64, group=np.int64, pattern=np.int64)

_Counts = tuple[
    tuple[int, int, int], ...
]  # For each open group: itself, members seen, members down.


@dataclass(frozen=True)
class Polynomial:
    """The availability as sums and products of the rows of tables, one for each group.

    A table has a row for each pattern of its group, and a column for each time (and site).
    """

    edges: Records
    states: int
    patterns: list[list[tuple[int, int]]]  # For each group: members seen, and members down.

    @classmethod
    def of(cls, structure: Structure, group_of: Sequence[int], groups: int) -> Polynomial:
        return _Unfolding(DecisionDiagram(structure), group_of, groups).polynomial()

    def pattern_probabilities(self, group: int, size: int) -> Floats:
        """Each pattern's probability, given that 0, 1, 2... of the group are down."""
        seen, down = np.array(self.patterns[group], int).reshape(-1, 2, 1).transpose(1, 0, 2)
        total = np.arange(size + 1)
        return np.asarray(np.exp(log_choose(size - seen, total - down) - log_choose(size, total)))

    def values(self, tables: Floats, first_rows: Ints) -> Floats:
        """The availability in each column, where group g's table starts at `first_rows[g]`."""
        step = max(_VALUES_AT_ONCE // self.states, 1)
        blocks = (tables[:, at : at + step].copy() for at in range(0, tables.shape[1], step))
        return np.concatenate(
            [
                _forward(self.edges, np.empty((self.states, b.shape[1])), b, first_rows)[
                    _END
                ].copy()
                for b in blocks
            ]
        )

    def means(self, tables: Floats, first_rows: Ints, weights: Floats) -> Floats:
        """The weighted mean of `values`, for each row of `first_rows`."""
        return _means(
            self.edges, np.empty((self.states, len(weights))), tables, first_rows, weights
        )

    def slopes(
        self, tables: Floats, first_rows: Ints, weights: Floats, offsets: Ints
    ) -> tuple[float, Floats]:
        """The mean, and its derivative by each table entry: group g's from `offsets[g]`."""
        values = _forward(self.edges, np.empty((self.states, len(weights))), tables, first_rows)
        slopes = np.zeros((offsets[-1], len(weights)))
        pulls = np.zeros_like(values)
        pulls[_END] = weights
        _backward(self.edges, values, pulls, tables, first_rows, offsets, slopes)
        return float(values[_END] @ weights), slopes


def log_choose(count: Ints | int, chosen: Ints) -> Floats:
    """Minus infinity where there is no way to choose."""
    return np.asarray(gammaln(count + 1) - gammaln(chosen + 1) - gammaln(count - chosen + 1))


class _Unfolding:
    """Turns a decision diagram into a polynomial, with a state for each node and its counts."""

    def __init__(self, diagram: DecisionDiagram, group_of: Sequence[int], groups: int) -> None:
        self.diagram = diagram
        self.groups = [group_of[component] for component in diagram.order]
        self.last = {group: rank for rank, group in enumerate(self.groups)}
        self.patterns: list[dict[tuple[int, int], int]] = [{} for _ in range(groups)]
        self.edges: list[tuple[int, int, int, int]] = []
        self.numbers: dict[tuple[int, _Counts], int] = {(UP, ()): _END}
        self.pending: list[tuple[int, int, int, _Counts]] = []
        self.states, self.counts_held = 2, 0

    def polynomial(self) -> Polynomial:
        self._link(_START, self.diagram.root, {})
        while self.pending:
            rank, state, node, counts = heapq.heappop(self.pending)
            group, held = self.groups[rank], {g: (seen, down) for g, seen, down in counts}
            seen, down = held.get(group, (0, 0))
            for is_down, following in enumerate(self.diagram.nodes[node][1:]):
                self._link(state, following, held | {group: (seen + 1, down + is_down)})
        return Polynomial(
            np.array(self.edges, _EDGE), self.states, [list(p) for p in self.patterns]
        )

    def _link(self, source: int, node: int, held: dict[int, tuple[int, int]]) -> None:
        """Add the edges from a state to a node, with a factor for each group that ends there."""
        if node == DOWN:
            return
        rank = self.diagram.nodes[node][0]
        counts = tuple((g, *held[g]) for g in sorted(held) if self.last[g] >= rank)
        self.counts_held += len(held) + 10
        if self.counts_held > MOST_COUNTS:
            raise TooEntangled
        if (node, counts) not in self.numbers:
            self.numbers[node, counts] = self._new_state()
            heapq.heappush(self.pending, (rank, self.numbers[node, counts], node, counts))
        factors = [
            (group, self.patterns[group].setdefault(pattern, len(self.patterns[group])))
            for group, pattern in held.items()
            if self.last[group] < rank
        ] or [(_NO_FACTOR, 0)]
        for factor in factors[:-1]:
            self.edges.append((source, source := self._new_state(), *factor))
        self.edges.append((source, self.numbers[node, counts], *factors[-1]))

    def _new_state(self) -> int:
        self.states += 1
        return self.states - 1


@inlined
def _propagate(
    edges: Records, values: Floats, tables: Floats, first_rows: Ints, design: int
) -> None:
    """Work out every state's value, from the start to the end, for one design."""
    columns = values.shape[1]
    for state in range(len(values)):
        for column in range(columns):
            values[state, column] = state == _START
    for at in range(len(edges)):
        edge = edges[at]
        source, target = np.uint64(edge.source), np.uint64(edge.target)
        if edge.group == _NO_FACTOR:
            for column in range(columns):
                values[target, column] += values[source, column]
        else:
            row = np.uint64(first_rows[design, edge.group] + edge.pattern)
            for column in range(columns):
                values[target, column] += values[source, column] * tables[row, column]


@entry_point
def _forward(edges: Records, values: Floats, tables: Floats, first_rows: Ints) -> Floats:
    _propagate(edges, values, tables, first_rows.reshape((1, len(first_rows))), 0)
    return values


@entry_point
def _means(
    edges: Records, values: Floats, tables: Floats, first_rows: Ints, weights: Floats
) -> Floats:
    means = np.zeros(len(first_rows))
    for design in range(len(first_rows)):
        _propagate(edges, values, tables, first_rows, design)
        for column in range(len(weights)):
            means[design] += values[_END, column] * weights[column]
    return means


@entry_point
def _backward(
    edges: Records,
    values: Floats,
    pulls: Floats,
    tables: Floats,
    first_rows: Ints,
    offsets: Ints,
    slopes: Floats,
) -> None:
    """Carry the derivative of the mean back from the end, to each table entry's slope."""
    for at in range(len(edges) - 1, -1, -1):
        edge = edges[at]
        for column in range(values.shape[1]):
            pull = pulls[edge.target, column]
            if edge.group != _NO_FACTOR:
                slopes[offsets[edge.group] + edge.pattern, column] += (
                    pull * values[edge.source, column]
                )
                pull *= tables[first_rows[edge.group] + edge.pattern, column]
            pulls[edge.source, column] += pull
