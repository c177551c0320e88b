"""From a structure to its polynomial, by way of its decision diagram.

Each path through the diagram carries, for each group, how many members it has seen and how many of
those are down. It is multiplied by that pattern's probability once it has passed the group's last.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from diagsim.common.arrays import Ints
from diagsim.scenario.model import Structure
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.logic import FALSE, TRUE, Logic
from diagsim.structure.modules import Module
from diagsim.structure.ordering import promising_orders, walked
from diagsim.structure.polynomial import EDGE, END, NO_FACTOR, START, Polynomial
from diagsim.structure.steps import TooEntangled

MOST_COUNTS = 3_000_000
_FEW_COUNTS = 30_000  # For a first try of each order, besides what each component needs anyway.
_WORK_BY_GROUP = 200_000
_MOST_PATHS = 1e300

_Counts = tuple[tuple[int, int, int], ...]  # For each open group: itself, members seen, and down.
_Factors = tuple[tuple[int, int], ...]  # Groups, each with the number of a pattern.


class TooManyPatterns(TooEntangled):
    """The structure has a diagram, but its groups are too much spread over it."""


@dataclass(frozen=True)
class Unfolded:
    """A polynomial, whose first groups are those that were asked for.

    Each further group is one independent component or module, which is "down" if its edge is true.
    """

    polynomial: Polynomial
    diagram: DecisionDiagram
    independent: Ints  # Those edges.


def unfolded(logic: Logic, top: int, group_of: Mapping[int, int], groups: int) -> Unfolded:
    """Unfold a failure of which some events belong to groups, or raise `TooEntangled`."""
    diagrams = []
    for diagram in _diagrams(logic, top, group_of):
        diagrams.append(diagram)
        with suppress(TooManyPatterns):
            return _Unfolding(diagram, group_of, groups, _FEW_COUNTS + 50 * logic.events).result()
    for diagram in diagrams:
        with suppress(TooManyPatterns):
            return _Unfolding(diagram, group_of, groups, MOST_COUNTS).result()
    raise TooManyPatterns


def polynomial_of(structure: Structure, group_of: Sequence[int], groups: int) -> Polynomial:
    """The exact polynomial or, if that is too large, the one for independent components.

    Raises `TooEntangled` if the structure has no diagram at all.
    """
    logic = Logic(len(group_of))
    top = logic.failure_of(structure)
    try:
        return unfolded(logic, top, dict(enumerate(group_of)), groups).polynomial
    except TooManyPatterns:
        return _as_if_independent(logic, top, np.array(group_of), groups)


def _as_if_independent(logic: Logic, top: int, group_of: Ints, groups: int) -> Polynomial:
    """The polynomial in which each member of a group is down by itself, with the same probability.

    It has two edges for each node of the diagram, however the groups are spread over it.
    """
    diagram = DecisionDiagram.of(logic, top, range(logic.events))
    sources = np.flatnonzero(diagram.reached(np.array([diagram.root])))[::-1]
    sources = sources[sources > TRUE]
    state = np.full(2 * diagram.rows, END)
    state[sources] = np.append(START, np.arange(2, len(sources) + 1))
    nodes = diagram.nodes[(sources >> 1) - diagram.events - 1]
    following = nodes[:, 1:] ^ (sources & 1)[:, None]
    edges = np.ones(following.shape, EDGE)
    edges["source"], edges["target"] = state[sources, None], state[following]
    edges["group"] = group_of[(nodes[:, :1] >> 1) - 1]
    edges["pattern"] = (nodes[:, :1] & 1) ^ [1, 0]
    patterns = [[(1, 0), (1, 1)] * bool(size) for size in np.bincount(group_of, minlength=groups)]
    return Polynomial(edges[following != TRUE], len(sources) + 1, patterns)


def _diagrams(logic: Logic, top: int, group_of: Mapping[int, int]) -> Iterator[DecisionDiagram]:
    """The diagram in an order that suits its blocks, and then in one that takes group by group."""
    compiled = partial(DecisionDiagram.of, logic, top, group_of)

    def first_groups(module: Module) -> dict[int, int]:
        first = {node: group_of.get(node - 1, -1) for node in module.variables}
        for node, gate in module.gates.items():
            first[node] = min(first[literal >> 1] for literal in gate.inputs)
        return first

    def by_block(module: Module) -> Iterator[list[int]]:
        yield walked(module, first_groups(module).__getitem__)
        yield from () if module.is_tree else promising_orders(module)

    def by_group(module: Module) -> Iterator[list[int]]:
        first = first_groups(module)
        yield sorted(walked(module, first.__getitem__), key=first.__getitem__)

    yield compiled(by_block)
    with suppress(TooEntangled):
        yield compiled(by_group, _WORK_BY_GROUP)


class _Unfolding:
    """Follows the paths on which the system is up, and merges those with equal edge and counts."""

    def __init__(
        self, diagram: DecisionDiagram, group_of: Mapping[int, int], groups: int, most_counts: int
    ) -> None:
        self.diagram, self.counts_left = diagram, most_counts
        own = slice(diagram.first_top_row - diagram.events - 1, None)
        if 10 * len(diagram.nodes[own]) > most_counts:
            raise TooManyPatterns
        self.nodes, self.levels = diagram.nodes[own].tolist(), diagram.levels[own].tolist()
        level_of = {
            node[0] >> 1: level for node, level in zip(self.nodes, self.levels, strict=True)
        }
        self.independent = [row for row in level_of if row - 1 not in group_of]
        self.groups = {row: groups + at for at, row in enumerate(self.independent)}
        self.groups |= {row: group_of[row - 1] for row in level_of if row - 1 in group_of}
        self.last = {self.groups[row]: level for row, level in reversed(level_of.items())}
        self.patterns: list[dict[tuple[int, int], int]] = [
            {} for _ in range(groups + len(self.independent))
        ]
        self.edges: list[tuple[int, int, int, int, float]] = []
        # How many paths arrive at each edge and counts, by the state and factors that they bring.
        self.arrivals: dict[tuple[int, _Counts], dict[tuple[int, _Factors], float]] = {}
        self.pending: list[tuple[float, int, _Counts]] = []
        self.states = 2

    def result(self) -> Unfolded:
        self._follow(START, 1.0, self.diagram.root, {})
        while self.pending:
            _, edge, counts = heapq.heappop(self.pending)
            state, paths = self._merged(self.arrivals.pop((edge, counts)), edge == FALSE)
            if edge == FALSE:
                break
            test, *following = self.nodes[(edge >> 1) - self.diagram.first_top_row]
            group, held = self.groups[test >> 1], {g: (seen, down) for g, seen, down in counts}
            seen, down = held.get(group, (0, 0))
            for is_down, target in zip((1 ^ test & 1, test & 1), following, strict=True):
                onward = held | {group: (seen + 1, down + is_down)}
                self._follow(state, paths, target ^ (edge & 1), onward)
        patterns = [list(own) for own in self.patterns]
        polynomial = Polynomial(np.array(self.edges, EDGE), self.states, patterns)
        return Unfolded(polynomial, self.diagram, 2 * np.array(self.independent, np.int64))

    def _follow(
        self, state: int, paths: float, edge: int, held: dict[int, tuple[int, int]]
    ) -> None:
        """Take some paths to an edge, with a factor for each group that ends before it."""
        if edge == TRUE:
            return
        self.counts_left -= len(held) + 10
        if self.counts_left < 0 or paths > _MOST_PATHS:
            raise TooManyPatterns
        level = self.levels[(edge >> 1) - self.diagram.first_top_row] if edge else np.inf
        counts = tuple((g, *held[g]) for g in sorted(held) if self.last[g] >= level)
        factors = tuple(
            (group, self.patterns[group].setdefault(pattern, len(self.patterns[group])))
            for group, pattern in held.items()
            if self.last[group] < level
        )
        if (edge, counts) not in self.arrivals:
            self.arrivals[edge, counts] = defaultdict(float)
            heapq.heappush(self.pending, (level, edge, counts))
        self.arrivals[edge, counts][state, factors] += paths

    def _merged(
        self, arrivals: dict[tuple[int, _Factors], float], is_end: bool
    ) -> tuple[int, float]:
        """A state and a multiple of it that equal all that arrives. Paths alone need no new one."""
        (source, factors), paths = next(iter(arrivals.items()))
        if len(arrivals) == 1 and not factors and not is_end:
            return source, paths
        target = END if is_end else self._new_state()
        for (source, factors), paths in arrivals.items():
            for factor in factors[:-1]:
                self.edges.append((source, source := self._new_state(), *factor, 1.0))
            self.edges.append((source, target, *(factors or [(NO_FACTOR, 0)])[-1], paths))
        return target, 1.0

    def _new_state(self) -> int:
        self.states += 1
        return self.states - 1
