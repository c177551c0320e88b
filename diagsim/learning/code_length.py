"""A presumption tree's description length in bits (Nakakuki, Koseki and Tanaka, section 4)."""

import math

from diagsim.common.compiled import formula


@formula
def branching_bits(attributes_left: int, values: int, set_apart: int) -> float:
    """Count the bits that state a branching node: its kind, attribute and values set apart."""
    choices = (
        math.lgamma(values + 1) - math.lgamma(set_apart + 1) - math.lgamma(values - set_apart + 1)
    )
    return 1 + math.log2(attributes_left * values) + choices / math.log(2)


@formula
def leaf_bits(faults: float) -> float:
    """Count the bits that state a leaf: its kind, and its probability if it has any faults."""
    return 1 + math.log2(faults) / 2 if faults > 1 else 1.0


@formula
def misfit_bits(faults: float, expected: float) -> float:
    """A group's part of L2, less what is the same for all trees.

    `expected` is how many of all the faults its exposure alone would give it.
    """
    return -faults * math.log2(faults / expected) if faults > 0 else 0.0
