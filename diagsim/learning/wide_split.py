"""Which of an attribute's many values to set apart, when the rest will be one leaf.

Trying every subset is out of reach. But the rest's cost is the least, over its rate, of a sum with
a term for each value, plus half a logarithm of its faults. With the rate fixed and the logarithm
replaced by a chord, sorting the values solves it. Branch and bound on the rate and on the number
of faults closes the gap.
"""

import math
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints, Record, Records
from diagsim.common.compiled import inlined, outlined
from diagsim.common.records import record
from diagsim.common.sorting import rank
from diagsim.learning.code_length import leaf_bits, misfit_bits

_BOX = record(low_log_rate=float, high_log_rate=float, fewest=float, most=float)
_BEST = record(bits=float, sweeps=np.int64)
_LN2 = math.log(2)
_FEW = 17


class Workspace(NamedTuple):
    """The arrays that the search works in, and leaves its answer in."""

    best_order: Ints
    order: Ints
    keys: Floats
    best: Records
    boxes: Records

    @classmethod
    def of(cls, values: int) -> "Workspace":
        """Make room for attributes of up to so many values."""
        orders = np.empty((2, values), np.int64)
        return cls(orders[0], orders[1], np.empty(values), np.empty(1, _BEST), np.empty(256, _BOX))


@outlined
def order_of_setting_apart(
    values: Records, heads: Floats, tolerance: float, room: Workspace
) -> int:
    """Find an order of the values of which some prefix is the best subset, and return the work.

    The order is left in `room.best_order`. `heads[n]` is the branching node's cost with n values
    set apart.
    """
    count, best, boxes = len(values), room.best[0], room.boxes
    order, kept, keys = room.order, room.best_order, room.keys
    best.bits, best.sweeps = np.inf, 0
    faults = expected = highest = 0.0
    for at in range(count):
        faults, expected = faults + values[at].faults, expected + values[at].expected
        highest = max(highest, values[at].faults / values[at].expected)
    # A rest without faults costs one bit, whatever it holds.
    _sweep(values, heads, 1e6, 0.0, 1.0, np.bool_(False), keys, order, kept, best)
    box = boxes[0]
    box.low_log_rate, box.high_log_rate = -math.log(expected), math.log(highest) + 1e-6
    box.fewest, box.most = 1.0, max(faults, 2.0)
    pending = 1
    while pending:
        box = boxes[pending - 1]
        bound = _bound(values, heads, box, keys, order, kept, best)
        if bound >= best.bits - tolerance or box.high_log_rate - box.low_log_rate < 1e-9:
            pending -= 1
        else:
            boxes[pending] = box
            _halve(box, boxes[pending])
            pending += 1
    return int(best.sweeps * count * 8)


@inlined
def _bound(
    values: Records, heads: Floats, box: Record, keys: Floats, order: Ints, kept: Ints, best: Record
) -> float:
    """Return a floor under the cost of any subset whose rest lies in this box.

    The curve (x, e^x) lies in the triangle of its ends and their tangents' meeting point.
    """
    slope = (leaf_bits(box.most) - leaf_bits(box.fewest)) / (box.most - box.fewest)
    intercept = leaf_bits(box.fewest) - slope * box.fewest
    low, width = box.low_log_rate, box.high_log_rate - box.low_log_rate
    meeting = width / -math.expm1(-width) - 1
    bound = np.inf
    for step, growth in (0.0, 1.0), (width, math.exp(width)), (meeting, 1 + meeting):
        per_fault, per_expected = slope - (low + step + 1) / _LN2, math.exp(low) * growth / _LN2
        least = _sweep(
            values,
            heads,
            per_fault,
            per_expected,
            intercept,
            np.bool_(True),
            keys,
            order,
            kept,
            best,
        )
        bound = min(bound, least)
    return bound


@inlined
def _halve(box: Record, other: Record) -> None:
    """Cut whichever side leaves the more slack in the bound."""
    width = box.high_log_rate - box.low_log_rate
    if box.most - box.fewest > 1 and math.log(box.most / box.fewest) ** 2 > 2 * box.most * width**2:
        box.most = other.fewest = max(math.floor(math.sqrt(box.most * box.fewest)), box.fewest + 1)
    else:
        box.high_log_rate = other.low_log_rate = box.low_log_rate + width / 2


@inlined
def _sweep(
    values: Records,
    heads: Floats,
    per_fault: float,
    per_expected: float,
    intercept: float,
    rest_has_faults: np.bool_,
    keys: Floats,
    order: Ints,
    kept: Ints,
    best: Record,
) -> float:
    """The least cost when the rest's is linear. It also keeps the order if truly the best yet."""
    count, anchor = len(values), -1
    linear, apart, faults, expected = intercept, 0.0, 0.0, 0.0
    for at in range(count):
        value = values[at]
        keys[at] = value.as_leaf - per_fault * value.faults - per_expected * value.expected
        apart += value.as_leaf
        if rest_has_faults and value.faults > 0 and (anchor < 0 or keys[at] > keys[anchor]):
            anchor = at
    if anchor >= 0:
        keys[anchor] = np.inf
    _rank(keys, order, count)
    least = node = np.inf
    rest_faults = rest_expected = 0.0
    for size in range(count - 1, -1, -1):
        value = values[np.uint64(order[size])]
        apart -= value.as_leaf
        faults, expected = faults + value.faults, expected + value.expected
        linear += per_fault * value.faults + per_expected * value.expected
        if heads[size] + apart + linear < least:
            least = heads[size] + apart + linear
            node, rest_faults, rest_expected = heads[size] + apart, faults, expected
    true_least = node + leaf_bits(rest_faults) + misfit_bits(rest_faults, rest_expected)
    best.sweeps += 1
    if true_least < best.bits:
        best.bits = true_least
        for at in range(count):
            kept[at] = order[at]
    return least


@inlined
def _rank(keys: Floats, order: Ints, count: int) -> None:
    """Like `rank`. A few keys are placed by counting, which has no branches to mispredict."""
    if count > _FEW:
        rank(keys, order, count)
        return
    for at in range(count):
        key, place = keys[at], 0
        for other in range(count):
            place += (keys[other] < key) | ((keys[other] == key) & (other < at))
        order[np.uint64(place)] = at
