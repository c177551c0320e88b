"""A small sort for compiled code, where NumPy's takes seconds to compile."""

from diagsim.common.arrays import Floats, Ints
from diagsim.common.compiled import outlined


@outlined
def rank(keys: Floats, order: Ints, count: int) -> None:
    """Fill `order` with the positions of the first `count` keys, by rising key (Shell's sort)."""
    for at in range(count):
        order[at] = at
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, count):
            moved, hole = order[end], end
            while hole >= gap and keys[order[hole - gap]] > keys[moved]:
                order[hole] = order[hole - gap]
                hole -= gap
            order[hole] = moved
        gap //= 3
