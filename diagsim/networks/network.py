"""A network as it is grown, one arc at a time, under its limits."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.networks.limits import Options
from diagsim.networks.scores import MOST_CELLS, ZERO_BITS, Scores, too_large

# The probability that a variable is given a parent that is unrelated to it.
FALSE_PARENT_RATE = 0.002


@dataclass(frozen=True)
class Arc:
    parent: int
    child: int
    gain: float  # In bits, given the child's earlier parents.


class Network:
    def __init__(self, scores: Scores, options: Options, target: int | None) -> None:
        self.scores, self.cases, self.options, self.target = scores, scores.cases, options, target
        count = len(self.cases.names)
        self.arcs: list[Arc] = []
        self.parents: list[list[int]] = [[] for _ in range(count)]
        self.explained = np.zeros(count)
        self.reaches = np.eye(count, dtype=bool)  # Whether a path leads from the row to the column.
        self.rest_limits, self.target_limits = (
            options.limits(of_target=side) for side in (False, True)
        )
        self.children_left = np.full(count, float(self.rest_limits.children))
        if target is not None:
            self.children_left[target] = self.target_limits.children
        self.needs_significance = options.needs_significance
        self.cells = 0

    def may_be_parents(self, child: int) -> Bools:
        """The variables whose arc to the child would make no cycle and break no limit."""
        limits = self.target_limits if child == self.target else self.rest_limits
        sizes = self.cases.sizes
        allowed: Bools = ~self.reaches[child] & (self.children_left > 0) & (sizes > 1)
        allowed &= sizes * float(self.parameters(child)) <= limits.complexity
        allowed[self.parents[child]] = False
        # The parent that crosses eta is kept. Refusing it would leave out a perfect predictor.
        wanted = self.scores.entropy(child) * limits.eta / 100
        is_open = (
            len(self.parents[child]) < limits.parents and self.explained[child] < wanted - ZERO_BITS
        )
        return allowed & is_open

    def worthwhile_gains(self, child: int, candidates: Ints) -> Floats:
        """Each candidate's gain, or 0 where it is too small for beta or within chance."""
        limits = self.target_limits if child == self.target else self.rest_limits
        gains = self.scores.gains(child, self.parents[child], candidates)
        is_worthwhile = gains > self.scores.entropy(child) * limits.beta / 100 + ZERO_BITS
        if self.needs_significance:
            chances = self.scores.chances(child, self.parents[child], candidates)
            is_worthwhile &= chances < FALSE_PARENT_RATE / max(len(candidates), 1)
        return gains * is_worthwhile

    def add(self, parent: int, child: int) -> None:
        gain = float(self.scores.gains(child, self.parents[child], np.array([parent]))[0])
        self.cells -= self.table_cells(child) * bool(self.parents[child])
        self.arcs.append(Arc(parent, child, gain))
        self.parents[child].append(parent)
        self.explained[child] += gain
        self.children_left[parent] -= 1
        self.reaches[self.reaches[:, parent]] |= self.reaches[child]
        self.cells += self.table_cells(child)
        if self.cells > MOST_CELLS:
            raise too_large(self.cases, child, self.cells)

    def table_cells(self, variable: int) -> int:
        return math.prod(self.cases.sizes[[variable, *self.parents[variable]]].tolist())

    def parameters(self, variable: int) -> int:
        size = int(self.cases.sizes[variable])
        return self.table_cells(variable) // size * (size - 1)

    @property
    def complexity(self) -> int:
        """Equation 10, over every variable, connected or not."""
        return sum(map(self.parameters, range(len(self.parents))))

    def share_explained(self, variable: int) -> float:
        return min(float(self.explained[variable] / (self.scores.entropy(variable) or 1)), 1.0)

    def probabilities(self, variable: int) -> Floats:
        """By the parents' states and its own. Where those never occur, its overall frequencies."""
        counts = self.scores.table(variable, self.parents[variable])
        counts = np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0))
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def first_best(values: Floats) -> int:
    """Ties go to the earlier."""
    return int(np.argmax(values >= values.max() - ZERO_BITS))
