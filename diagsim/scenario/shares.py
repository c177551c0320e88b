"""Each component's share of the next fault, as its weight, its life and its age imply."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from diagsim.scenario.model import Component, Scenario

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats

_CERTAIN = 30.0  # A cumulative hazard that no unit survives.
_STEP = 2.0**0.25  # From one time of the integral to the next.


def fault_shares(components: Sequence[Component], utilisation: float) -> list[float]:
    """Each component's share of the next fault, at the start of a history."""
    shares = _first_to_fail if _ages_matter(components) else _of_all_faults
    return shares(components, utilisation)


def long_run_shares(scenario: Scenario) -> Floats:
    """The scenario's `probabilities`, as they are once the ages at the start no longer matter."""
    import numpy as np

    if _ages_matter(scenario.components):
        return np.array(_of_all_faults(scenario.components, scenario.utilisation))
    return scenario.probabilities


def _ages_matter(components: Sequence[Component]) -> bool:
    is_worn = any(c.age and c.life and c.life.kind != "exponential" for c in components)
    return is_worn and all(c.life and c.weight is None for c in components)


def _of_all_faults(components: Sequence[Component], utilisation: float) -> list[float]:
    """The shares by the weights, or else by the mean lives, or else equal."""
    if all(component.weight is not None for component in components):
        weights = [component.weight or 0.0 for component in components]
    elif all(component.life for component in components):
        # Lives are operating time, so a component that runs less fails less.
        weights = [(c.utilisation or utilisation) / c.life.mean for c in components if c.life]
    else:
        weights = [1.0] * len(components)
    total = sum(weights) or 1
    return [weight / total for weight in weights]


def _first_to_fail(components: Sequence[Component], utilisation: float) -> list[float]:
    """Each one's probability of being the first to fail.

    It steps through time, and shares each step's first failures by the hazard that each adds.
    """
    import numpy as np

    from diagsim.scenario.survival import Distributions, hazard_from

    units = [(c.life, c.starting_ages, c.utilisation or utilisation) for c in components if c.life]
    counts = Counter(units)
    # There is a row for each age that each distinct unit may have.
    rows = [(at, life, age, use) for at, (life, ages, use) in enumerate(counts) for age in ages]
    unit, ages, uses = (np.array([row[column] for row in rows]) for column in (0, 2, 3))
    kinds, alike = np.array([row[1].kind for row in rows]), np.array(list(counts.values()))
    by_kind = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    groups = [(Distributions.of([rows[at][1] for at in own]), own) for own in by_kind]
    hours = 1e-4 / sum(count * use / life.mean for (life, _, use), count in counts.items())
    (shares, before), failed = np.zeros((2, len(counts))), np.empty(len(rows))
    while alike @ before < _CERTAIN / 2:
        for lives, own in groups:
            failed[own] = -np.expm1(-hazard_from(lives, ages[own], hours * uses[own]))
        probabilities = np.bincount(unit, failed) / np.bincount(unit)
        hazards = -np.log1p(-np.minimum(probabilities, -np.expm1(-_CERTAIN)))
        added = np.maximum(hazards - before, 0)
        if total := alike @ added:
            shares += added / total * np.exp(-alike @ before) * -np.expm1(-total)
        before, hours = before + added, hours * _STEP
    share_of = dict(zip(counts, (shares / (alike @ shares)).tolist(), strict=True))
    return [share_of[own] for own in units]
