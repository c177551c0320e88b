"""A system's availability as a polynomial in what independent groups of components do.

Components that share a shelf are not independent, but they are interchangeable: the probability
that m given ones show a pattern depends only on how many of them are down. So a pattern is those
two counts.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from diagsim.common.arrays import Floats, Ints, Records
from diagsim.common.compiled import entry_point, inlined
from diagsim.common.records import record

_VALUES_AT_ONCE = 10_000_000
START, END, NO_FACTOR = 0, 1, -1
# Adds to the target's value the source's, times a number of paths and a pattern's probability.
EDGE = record(source=np.int64, target=np.int64, group=np.int64, pattern=np.int64, paths=np.float64)


@dataclass(frozen=True)
class Polynomial:
    """The availability as sums and products of the rows of tables, one for each group.

    A table has a row for each pattern of its group, and a column for each time (and site).
    """

    edges: Records
    states: int
    patterns: list[list[tuple[int, int]]]  # For each group: members seen, and members down.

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
                _forward(self.edges, np.empty((self.states, b.shape[1])), b, first_rows)[END].copy()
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
        pulls[END] = weights
        _backward(self.edges, values, pulls, tables, first_rows, offsets, slopes)
        return float(values[END] @ weights), slopes


def log_choose(count: Ints | int, chosen: Ints) -> Floats:
    """Minus infinity where there is no way to choose."""
    return np.asarray(gammaln(count + 1) - gammaln(chosen + 1) - gammaln(count - chosen + 1))


@inlined
def _propagate(
    edges: Records, values: Floats, tables: Floats, first_rows: Ints, design: int
) -> None:
    """Work out every state's value, from the start to the end, for one design."""
    columns = values.shape[1]
    for state in range(len(values)):
        for column in range(columns):
            values[state, column] = state == START
    for at in range(len(edges)):
        edge = edges[at]
        source, target, paths = np.uint64(edge.source), np.uint64(edge.target), edge.paths
        if edge.group == NO_FACTOR:
            for column in range(columns):
                values[target, column] += paths * values[source, column]
        else:
            row = np.uint64(first_rows[design, edge.group] + edge.pattern)
            for column in range(columns):
                values[target, column] += paths * values[source, column] * tables[row, column]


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
            means[design] += values[END, column] * weights[column]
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
            pull = edge.paths * pulls[edge.target, column]
            if edge.group != NO_FACTOR:
                slopes[offsets[edge.group] + edge.pattern, column] += (
                    pull * values[edge.source, column]
                )
                pull *= tables[first_rows[edge.group] + edge.pattern, column]
            pulls[edge.source, column] += pull
