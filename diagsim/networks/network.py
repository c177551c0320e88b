"""A network as it is grown, one arc at a time, under its limits."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.networks.gains import ZERO_BITS
from diagsim.networks.limits import Limits, Options
from diagsim.networks.scores import FALSE_PARENT_RATE, MOST_CELLS, Scores, too_large

# Under the test against chance, the search passes over a parent that would make a larger table.
MOST_TABLE_CELLS = 1_000_000
_LEADING = 0.6


@dataclass(frozen=True)
class Arc:
    """One variable as a parent of another."""

    parent: int
    child: int
    gain: float  # In bits, given the child's earlier parents.


class Network:
    """The arcs so far, and the rules for which one may come next."""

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
        limits, sizes = self._limits(child), self.cases.sizes
        allowed: Bools = ~self.reaches[child] & (self.children_left > 0) & (sizes > 1)
        allowed &= sizes * float(self.parameters(child)) <= limits.complexity
        if self.needs_significance:
            room = min(MOST_TABLE_CELLS, MOST_CELLS - self.cells)
            allowed &= sizes * self.table_cells(child) <= room
        allowed[self.parents[child]] = False
        # The parent that crosses eta is kept. Refusing it would leave out a perfect predictor.
        wanted = self.scores.entropy(child) * limits.eta / 100
        is_open = (
            len(self.parents[child]) < limits.parents and self.explained[child] < wanted - ZERO_BITS
        )
        return allowed & is_open

    def best_parent(self, child: int, candidates: Ints) -> tuple[int, float] | None:
        """The candidate with the most merit that is worth adding, and that merit."""
        tried, parents = len(candidates), self.parents[child]
        if self.needs_significance:
            # Only those that could win are counted in full: first the likeliest, then their rivals.
            bounds = self.scores.most_gains(child, parents, candidates)
            could_count = bounds > self._least_gain(child)
            if not could_count.any():
                return None
            leaders = could_count & (bounds >= _LEADING * bounds.max())
            best = self._best_of(child, candidates[leaders], tried)
            rivals = could_count & (bounds >= (best[1] if best else 0))
            if not (rivals & ~leaders).any():
                return best
            candidates = candidates[rivals | leaders]
        return self._best_of(child, candidates, tried)

    def _best_of(self, child: int, candidates: Ints, tried: int) -> tuple[int, float] | None:
        merits = self.merits(child, candidates, tried)
        return self.first_beyond_chance(child, candidates, merits, tried)

    def merits(self, child: int, candidates: Ints, tried: int) -> Floats:
        """What each candidate is worth in bits, or 0 where it is not worth adding.

        By the published rule that is its gain. Otherwise it is the gain to expect on new rows, so
        that a column does not win merely by having many values. `tried` is how many columns
        had the chance, since the best of many looks good by luck.
        """
        gains = self.scores.gains(child, self.parents[child], candidates)
        is_worthwhile = gains.bits > self._least_gain(child)
        if not (self.needs_significance and len(candidates)):
            return gains.bits * is_worthwhile
        is_worthwhile &= gains.p_values < FALSE_PARENT_RATE / tried
        is_worthwhile &= gains.held_out_bits > 0
        merits: Floats = gains.held_out_bits * is_worthwhile
        if np.count_nonzero(merits) > 1 and (own := self.scores.order.persistence(child)):
            # A held-out row's neighbours give it away, so a run of rows flatters as one row does.
            for at in np.flatnonzero(merits):
                shared = min(own * self.scores.order.persistence(int(candidates[at])), 0.999)
                flattery = max(gains.bits[at] - merits[at], 0) * 2 * shared / (1 - shared)
                merits[at] /= 1 + flattery / merits[at]
        return merits

    def first_beyond_chance(
        self, child: int, candidates: Ints, values: Floats, tried: int
    ) -> tuple[int, float] | None:
        """The candidate with the highest value above 0 that passes the test, and its value."""
        values = values.copy()
        while values.any():
            best = first_best(values)
            if not self.needs_significance or self.scores.is_beyond_chance(
                child, self.parents[child], int(candidates[best]), tried
            ):
                return int(candidates[best]), float(values[best])
            values[best] = 0
        return None

    def _least_gain(self, child: int) -> float:
        return self.scores.entropy(child) * self._limits(child).beta / 100 + ZERO_BITS

    def _limits(self, variable: int) -> Limits:
        return self.target_limits if variable == self.target else self.rest_limits

    def add(self, parent: int, child: int) -> None:
        gain = float(self.scores.gains(child, self.parents[child], np.array([parent])).bits[0])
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
        """How many independent probabilities its table holds."""
        size = int(self.cases.sizes[variable])
        return self.table_cells(variable) // size * (size - 1)

    @property
    def complexity(self) -> int:
        """Equation 10, over every variable, connected or not."""
        return sum(map(self.parameters, range(len(self.parents))))

    def share_explained(self, variable: int) -> float:
        """The share of its entropy that its parents explain on the rows that chose them."""
        return min(float(self.explained[variable] / (self.scores.entropy(variable) or 1)), 1.0)

    def probabilities(self, variable: int) -> Floats:
        """By the parents' states and its own. Where those never occur, its overall frequencies."""
        counts = self.scores.table(variable, self.parents[variable])
        counts = np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0))
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def first_best(values: Floats) -> int:
    """Ties go to the earlier."""
    return int(np.argmax(values >= values.max() - ZERO_BITS))
