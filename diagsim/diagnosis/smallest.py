"""Counting the smallest sets of components that meet every one of some sets."""

from __future__ import annotations

from collections import Counter

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.diagnosis.engine import Smallest

BUDGET = 3_000_000  # In components tried, so that the answer does not depend on the machine.


def smallest_hitting_sets(explains: Bools) -> Smallest:
    """Count them, given whether each component, a row, explains each result, a column.

    Where the budget runs out, `size` is that of the smallest found, and `count` of those found.
    """
    rows = np.packbits(explains, axis=1, bitorder="little")
    alike = Counter(int.from_bytes(row.tobytes(), "little") for row in rows)
    alike.pop(0, None)
    size, count, complete = 0, 1, True
    parts = _independent_parts(sorted(alike.items(), key=lambda item: -item[0].bit_count()))
    for results, classes in parts:
        found = _search(results, classes, BUDGET // len(parts))
        size, count = size + (found.size or 0), count * found.count
        complete &= found.complete
    return Smallest(size, count, complete)


def _independent_parts(classes: list[tuple[int, int]]) -> list[tuple[int, list[tuple[int, int]]]]:
    """Split the results into sets that share no cause. A class is its results' bits, and a size."""
    parts: list[int] = []
    for bits, _ in classes:
        joined = bits | sum(part for part in parts if part & bits)
        parts = [*(part for part in parts if not part & bits), joined]
    return [(part, [each for each in classes if each[0] & part]) for part in parts]


def _search(results: int, classes: list[tuple[int, int]], budget: int) -> Smallest:
    """Branch on which class is the first to explain some result, so that no set is met twice."""
    best, count = results.bit_count(), 0
    pending = [(results, classes, 0, 0, 1)]
    while pending and (budget > 0 or not count):
        left, allowed, start, size, ways = pending.pop()
        if not left:
            if size <= best:
                best, count = size, ways + count * (size == best)
            continue
        budget -= len(allowed) - start + 10
        allowed = [each for each in allowed[start:] if each[0] & left]
        widest = max(((bits & left).bit_count() for bits, _ in allowed), default=0)
        if widest * (best - size) < left.bit_count():
            continue
        result = left & -left
        causes = [each for each in allowed if each[0] & result]
        causes.sort(key=lambda each: -(each[0] & left).bit_count())
        allowed = causes + [each for each in allowed if not each[0] & result]
        pending += [
            (left & ~bits, allowed, at + 1, size + 1, ways * members)
            for at, (bits, members) in reversed(list(enumerate(causes)))
            if size + 1 < best or not left & ~bits
        ]
    return Smallest(best, count, not pending)
