"""What replacing a unit takes, in money and in time, on one scale with what a test takes."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.scenario.model import Scenario


class ReplacementCosts:
    """The burden of each replacement and test: its price and its hours, added up.

    A scenario gives no price for an hour, so the components' mean time to replace counts as much
    as their mean price. Where no part has one of the two, only the other counts.
    """

    def __init__(self, scenario: Scenario) -> None:
        by_part = {
            name: (part.cost or 0.0, part.replace_time.mean)
            for name, part in scenario.parts.items()
        }
        taken = np.array([by_part.get(each.part or "", (0.0, 0.0)) for each in scenario.components])
        means = taken.sum(axis=0) / np.maximum(np.count_nonzero(taken, axis=0), 1)
        scale = np.divide(1, means, out=np.zeros(2), where=means > 0)
        # A replacement of which nothing is known is taken to be dearer than any test.
        self.burdens: Floats = np.where(taken.any(axis=1), taken @ scale, np.inf)
        hours = np.array([test.duration.mean if test.duration else 0.0 for test in scenario.tests])
        costs = np.array([test.cost for test in scenario.tests])
        prices = costs * (not np.array_equal(costs, hours))  # A cost's default is the duration.
        self.of_tests: Floats = prices * scale[0] + hours * scale[1]

    def in_order(self, components: Ints, probabilities: Floats) -> Ints:
        """Sort suspects by probability over burden, which clears a fault at least expected cost."""
        burdens = self.burdens[components]
        known = np.isfinite(burdens)
        burdens = np.where(known, burdens, burdens[known].mean() if known.any() else 1.0)
        return components[np.argsort(-rounded(probabilities / burdens), kind="stable")]


def rounded(values: Floats) -> Floats:
    """Drop the last bits, so that values which differ only by rounding keep their order."""
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(fractions.round(10), exponents))
