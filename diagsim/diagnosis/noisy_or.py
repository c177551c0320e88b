"""Exact posteriors of independent faults, any of which may cause a sign: a noisy-OR network.

The sum over all sets of faults is taken one fault at a time, and keeps only which signs have been
caused so far. So the work is linear in the faults, and doubles with each sign. Unlike inclusion and
exclusion (Heckerman's Quickscore) it subtracts nothing, and so keeps its digits for rare faults.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.common.compiled import entry_point

MOST_CELLS = 4_000_000  # Faults times sets of signs. Each takes eight bytes.
_UNDERFLOW = 1e-280


@dataclass(frozen=True)
class NoisyOr:
    """Faults that may be present, and the signs that were seen."""

    log_odds: Floats  # Of each fault, before the signs.
    units: Ints  # Each fault's unit, in rising order.
    strengths: Floats  # By sign and fault, the probability that the one causes the other.
    leaks: Floats  # The probability of each sign with no fault.

    def among(self, faults: Ints | Bools) -> NoisyOr:
        """Return the network in which all other faults are absent."""
        return NoisyOr(
            self.log_odds[faults], self.units[faults], self.strengths[:, faults], self.leaks
        )

    def requiring(self, units: Ints) -> NoisyOr:
        """Return the network in which each of these units is known to be faulty."""
        strengths = np.vstack([self.strengths, self.units == units[:, None]])
        return NoisyOr(self.log_odds, self.units, strengths, np.append(self.leaks, 0.0 * units))

    def certain(self) -> Bools:
        """Return whether each fault is the only possible cause of some sign."""
        causes = self.strengths[self.leaks == 0] > 0
        return np.asarray(causes[causes.sum(axis=1) == 1].any(axis=0))

    def explained(self, unexplained: Floats) -> Floats:
        """Return each sign's probability, given the probability that no fault causes it."""
        return self.leaks + (1 - self.leaks) * (1 - unexplained)


@dataclass(frozen=True)
class Posterior:
    """The probabilities of the faults and of their units, once the signs are known."""

    faults: Floats
    firsts: Floats  # That a fault is the first of its unit to be present. These add up by unit.
    log_total: float  # The sum, over all sets of faults, of their odds times their likelihood.
    exact: bool


def exact_posterior(network: NoisyOr) -> Posterior | None:
    """Return the posterior, or None if that would take more than the budget of work."""
    certain = network.certain()
    leaks = network.explained((1 - network.strengths[:, certain]).prod(axis=1))
    strengths = network.strengths[leaks < 1] * ~certain
    # All the faults of a unit go together, since its probability is not a sum of theirs.
    involved = (totals(network.units, strengths.any(axis=0))[network.units] > 0) & ~certain
    if (int(involved.sum()) + 1) << len(strengths) > MOST_CELLS:
        return None
    odds = np.exp(network.log_odds)
    faults = odds / (1 + odds)
    firsts = faults * _none_before(np.log1p(odds), network.units)
    total, faults[involved], firsts[involved] = _sum_over_sets(
        odds[involved],
        network.units[involved],
        np.ascontiguousarray(strengths[:, involved].T),
        leaks[leaks < 1],
    )
    if total < _UNDERFLOW:
        return None
    faults[certain] = 1.0
    firsts[np.isin(network.units, network.units[certain])] = 0.0
    firsts[np.flatnonzero(certain)[np.unique(network.units[certain], return_index=True)[1]]] = 1.0
    others = network.log_odds[certain].sum() + np.log1p(odds[~involved & ~certain]).sum()
    return Posterior(np.minimum(faults, 1), firsts, float(np.log(total) + others), exact=True)


def _none_before(log_totals: Floats, units: Ints) -> Floats:
    """Return the probability that the earlier faults of each one's unit are absent."""
    before = np.cumsum(log_totals) - log_totals
    return np.asarray(np.exp(before[np.searchsorted(units, units)] - before))


@entry_point
def _sum_over_sets(
    odds: Floats, units: Ints, strengths: Floats, leaks: Floats
) -> tuple[float, Floats, Floats]:
    """Return the total weight, and `Posterior`'s two arrays. A state has a bit for each sign."""
    count, signs, states = len(odds), len(leaks), 1 << len(leaks)
    before, present = np.zeros((count + 1, states)), np.empty(states)
    before[0, 0] = 1.0
    for fault in range(count):
        for state in range(states):
            present[state] = odds[fault] * before[fault, state]
        for sign in range(signs):
            strength, bit = strengths[fault, sign], 1 << sign
            for block in range(0, states if strength > 0 else 0, 2 * bit):
                for state in range(block, block + bit):
                    present[state + bit] += strength * present[state]
                    present[state] *= 1 - strength
        for state in range(states):
            before[fault + 1, state] = before[fault, state] + present[state]
    after, total = np.ones(states), 0.0
    for state in range(states):
        for sign in range(signs):
            if not state >> sign & 1:
                after[state] *= leaks[sign]
        total += before[count, state] * after[state]
    faults, firsts = np.zeros(count), np.zeros(count)
    for fault in range(count - 1, -1, -1):
        first = fault
        while first and units[first - 1] == units[fault]:
            first -= 1
        for state in range(states):
            present[state] = odds[fault] * after[state]
        for sign in range(signs):
            strength, bit = strengths[fault, sign], 1 << sign
            for block in range(0, states if strength > 0 else 0, 2 * bit):
                for state in range(block, block + bit):
                    present[state] = (
                        present[state] * (1 - strength) + present[state + bit] * strength
                    )
        for state in range(states):
            faults[fault] += before[fault, state] * present[state] / total
            firsts[fault] += before[first, state] * present[state] / total
            after[state] += present[state]
    return total, faults, firsts
