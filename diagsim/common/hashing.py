"""Scrambling 64 bits, for random streams and for the keys of search tables."""

from typing import Any

import numpy as np

from diagsim.common.compiled import inlined

STEP = np.uint64(0x9E3779B97F4A7C15)


@inlined
def mix(bits: Any) -> Any:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def keyed(key: Any, counter: Any) -> Any:
    """The value at `counter` in the stream called `key`."""
    return mix(key + (np.uint64(counter) + np.uint64(1)) * STEP)
