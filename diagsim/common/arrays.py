"""Short names for array types."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.uint64]

# A structured array and one of its rows. Numba reads their fields as attributes, which no
# static type expresses.
Records: TypeAlias = Any
Record: TypeAlias = Any


def totals(index: Any, weights: Any, size: int = 0) -> Floats:
    """The sum of the weights at each index."""
    return np.bincount(index, weights, size).astype(float, copy=False)
