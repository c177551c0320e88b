"""Exact sums over a plan's buckets: the evidence, each mode's posterior, draws, and counts."""

from __future__ import annotations

import math

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.compiled import entry_point, outlined
from diagsim.diagnosis.behaviour.case import Question, Values
from diagsim.diagnosis.behaviour.circuit import FREE, Nodes
from diagsim.diagnosis.behaviour.ordering import VALUE_BITS, Plan

_VALUE = (1 << VALUE_BITS) - 1
_IMPOSSIBLE = 1 << 40  # A number of faults.


class Elimination:
    """The sum over all values and modes that fit a question, with these weights on the modes."""

    def __init__(self, question: Question, plan: Plan, weights: Floats) -> None:
        self.question, self.plan = question, plan
        weights = weights.copy()
        weights[~question.may_fail, 1:] = 0
        self.weights = weights
        with np.errstate(divide="ignore"):
            logs, sums = np.log(weights), np.log(weights.sum(axis=1))
        self.tables, total = _sum_up(question.case.circuit.nodes, plan, logs)
        self.apart = np.ones(len(weights), bool)  # The units that bear on nothing that was seen.
        self.apart[plan.cliques[plan.cliques < len(weights)]] = False
        self.log_evidence = float(total + sums[self.apart].sum())

    def draws(self, count: int, random: np.random.Generator) -> tuple[Values, Values]:
        """Draw modes by unit, and values by occasion and node. What cannot matter is FREE."""
        known, units = self.question.known, len(self.weights)
        drawn = np.empty((units + known.size, count), np.int16)
        drawn[units:] = known.reshape(-1, 1)
        bounds = np.cumsum(self.weights[self.apart], axis=1)
        shares = random.random((len(bounds), count, 1)) * bounds[:, None, -1:]
        drawn[:units][self.apart] = (shares >= bounds[:, None, :-1]).sum(axis=2)
        _draw(self.plan, self.tables, random.random((len(self.plan.starts), count)), drawn)
        values = np.ascontiguousarray(drawn[units:].T).reshape(count, *known.shape)
        return np.ascontiguousarray(drawn[:units].T), values

    def posteriors(self) -> Floats:
        """The probability of each mode of each unit."""
        found = np.where(self.apart[:, None], self.weights, 0.0)
        _sum_down(self.plan, self.tables.copy(), found)
        return np.asarray(found / found.sum(axis=1, keepdims=True))


def fewest_faults(nodes: Nodes, plan: Plan) -> tuple[int, int] | None:
    """The least number of nodes that must break their rule, and in how many ways that can be."""
    size, roughly = _count(nodes, plan, 0.0)
    if size >= _IMPOSSIBLE:
        return None
    if roughly < 2**53:
        return size, int(roughly)
    # Floats are no longer exact, so the count is put together from its remainders.
    count, product, modulus = 0, 1, 2**26
    while product <= 2 * min(roughly, 1e308):
        if math.gcd(modulus := modulus - 1, product) == 1:
            remainder = int(_count(nodes, plan, float(modulus))[1])
            count += product * ((remainder - count) * pow(product, -1, modulus) % modulus)
            product *= modulus
    return size, count


@outlined
def _spread(plan: Plan, bucket: int, steps: Ints, base: int, index: Ints) -> None:
    """Index another table at each entry of a bucket's, by each variable's `steps`. Clear those."""
    index[0], length = base, 1
    for at in range(plan.starts[bucket], plan.starts[bucket + 1]):
        variable = plan.cliques[at]
        step, steps[variable] = steps[variable], 0
        for value in range(1, plan.sizes[variable]):
            for entry in range(length):
                index[value * length + entry] = index[entry] + value * step
        length *= plan.sizes[variable]


@outlined
def _index_factor(plan: Plan, bucket: int, factor: int, steps: Ints, index: Ints) -> None:
    for at in range(plan.scopes.shape[1]):
        if plan.scopes[factor, at] != FREE:
            steps[plan.scopes[factor, at]] += plan.steps[factor, at]
    _spread(plan, bucket, steps, plan.bases[factor], index)


@outlined
def _index_message(plan: Plan, bucket: int, child: int, steps: Ints, index: Ints) -> None:
    step = 1
    for at in range(plan.starts[child] + 1, plan.starts[child + 1]):
        steps[plan.cliques[at]] = step
        step *= plan.sizes[plan.cliques[at]]
    _spread(plan, bucket, steps, plan.messages[child], index)


@outlined
def _longest(plan: Plan) -> int:
    longest = 1
    for bucket in range(len(plan.entries) - 1):
        longest = max(longest, plan.entries[bucket + 1] - plan.entries[bucket])
    return longest


@entry_point
def _sum_up(nodes: Nodes, plan: Plan, log_weights: Floats) -> tuple[Floats, float]:
    """Return each bucket's table of its variable given the others, and the log of the whole sum."""
    tables, messages = np.zeros(plan.entries[-1]), np.empty(plan.messages[-1])
    steps, index = np.zeros(len(plan.sizes), np.int64), np.empty(_longest(plan), np.int64)
    root = len(plan.entries) - 2
    for bucket in range(root + 1):
        table = tables[plan.entries[bucket] : plan.entries[bucket + 1]]
        for factor in plan.factors[plan.factor_starts[bucket] : plan.factor_starts[bucket + 1]]:
            _index_factor(plan, bucket, factor, steps, index)
            any_value = -math.log(nodes.sizes[plan.nodes[factor]])
            for entry in range(len(table)):
                made = nodes.tables[index[entry] >> VALUE_BITS]
                if made != index[entry] & _VALUE:
                    table[entry] += any_value if made == FREE else -math.inf
        for child in plan.children[plan.child_starts[bucket] : plan.child_starts[bucket + 1]]:
            _index_message(plan, bucket, child, steps, index)
            for entry in range(len(table)):
                table[entry] += messages[index[entry]]
        if bucket == root:
            break
        variable = plan.cliques[plan.starts[bucket]]
        size = plan.sizes[variable]
        for row in range(len(table) // size):
            most, total = -math.inf, 0.0
            for value in range(size):
                if variable < len(log_weights):
                    table[row * size + value] += log_weights[variable, value]
                most = max(most, table[row * size + value])
            for entry in range(row * size, (row + 1) * size):
                gap = table[entry] - most
                table[entry] = 1.0 if gap == 0 else math.exp(gap) if gap > -math.inf else 0.0
                total += table[entry]
            messages[plan.messages[bucket] + row] = most + math.log(total) if total > 1 else most
            for entry in range(row * size, (row + 1) * size):
                table[entry] /= max(total, 1.0)
    return tables, tables[-1]


@entry_point
def _sum_down(plan: Plan, tables: Floats, found: Floats) -> None:
    """Turn each bucket's table into its joint posterior, and add up those of the modes."""
    shared = np.zeros(plan.messages[-1])
    steps, index = np.zeros(len(plan.sizes), np.int64), np.empty(_longest(plan), np.int64)
    root = len(plan.entries) - 2
    tables[-1] = 1.0
    for bucket in range(root, -1, -1):
        table = tables[plan.entries[bucket] : plan.entries[bucket + 1]]
        if bucket < root:
            variable = plan.cliques[plan.starts[bucket]]
            size = plan.sizes[variable]
            for row in range(len(table) // size):
                for value in range(size):
                    table[row * size + value] *= shared[plan.messages[bucket] + row]
                    if variable < len(found):
                        found[variable, value] += table[row * size + value]
        for child in plan.children[plan.child_starts[bucket] : plan.child_starts[bucket + 1]]:
            _index_message(plan, bucket, child, steps, index)
            for entry in range(len(table)):
                shared[index[entry]] += table[entry]


@entry_point
def _draw(plan: Plan, tables: Floats, shares: Floats, drawn: Values) -> None:
    """Draw each variable given those after it. A row of `drawn` is a variable."""
    rows = np.empty(drawn.shape[1], np.int64)
    for bucket in range(len(plan.entries) - 3, -1, -1):
        variable = plan.cliques[plan.starts[bucket]]
        size = step = plan.sizes[variable]
        rows[:] = plan.entries[bucket]
        for other in plan.cliques[plan.starts[bucket] + 1 : plan.starts[bucket + 1]]:
            for draw in range(len(rows)):
                rows[draw] += step * drawn[other, draw]
            step *= plan.sizes[other]
        for draw in range(len(rows)):
            left = shares[bucket, draw]
            for value in range(size):
                if left >= 0 and tables[rows[draw] + value] > 0:
                    drawn[variable, draw] = value
                    left -= tables[rows[draw] + value]


@entry_point
def _count(nodes: Nodes, plan: Plan, modulus: float) -> tuple[int, float]:
    """Like `_sum_up`, keeping only the terms with the fewest faults. A modulus of 0 is none."""
    least, ways = np.empty(plan.messages[-1], np.int64), np.empty(plan.messages[-1])
    steps, index = np.zeros(len(plan.sizes), np.int64), np.empty(_longest(plan), np.int64)
    faults, counts = np.empty(len(index), np.int64), np.empty(len(index))
    for bucket in range(len(plan.entries) - 1):
        length = plan.entries[bucket + 1] - plan.entries[bucket]
        faults[:length], counts[:length] = 0, 1.0
        for factor in plan.factors[plan.factor_starts[bucket] : plan.factor_starts[bucket + 1]]:
            _index_factor(plan, bucket, factor, steps, index)
            price = 1 if plan.may_fail[factor] else _IMPOSSIBLE
            for entry in range(length):
                faults[entry] += price * (
                    nodes.tables[index[entry] >> VALUE_BITS] != index[entry] & _VALUE
                )
        for child in plan.children[plan.child_starts[bucket] : plan.child_starts[bucket + 1]]:
            _index_message(plan, bucket, child, steps, index)
            for entry in range(length):
                faults[entry] += least[index[entry]]
                counts[entry] *= ways[index[entry]]
                if modulus and counts[entry] >= modulus:
                    counts[entry] = np.int64(counts[entry]) % np.int64(modulus)
        size = length // (plan.messages[bucket + 1] - plan.messages[bucket])
        for row in range(length // size):
            best, total = _IMPOSSIBLE, 0.0
            for entry in range(row * size, (row + 1) * size):
                if faults[entry] < best:
                    best, total = faults[entry], 0.0
                if faults[entry] == best < _IMPOSSIBLE:
                    total += counts[entry]
            least[plan.messages[bucket] + row] = best
            ways[plan.messages[bucket] + row] = total % modulus if modulus else total
    return least[-1], ways[-1]
