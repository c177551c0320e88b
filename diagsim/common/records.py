"""Declaring the record types that compiled code reads by name."""

from typing import Any

import numpy as np

# Unsigned, which spares Numba the test for a negative index on every use.
Index = np.uint32
NONE = Index(0xFFFFFFFF)


def record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)
