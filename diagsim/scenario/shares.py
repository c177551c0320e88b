"""Each component's share of the next fault, as its weight, its life and its age imply."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from diagsim.scenario.model import Component, Scenario

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats

_CERTAIN = 40.0  # A cumulative hazard that no unit survives.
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

    lives = [component.life for component in components if component.life]
    kinds = np.array([life.kind for life in lives])
    by_kind = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    groups = [(Distributions.of([lives[at] for at in own]), own) for own in by_kind]
    ages = np.array([component.age for component in components])
    uses = np.array([component.utilisation or utilisation for component in components])
    hours = 1e-4 / (uses / [life.mean for life in lives]).sum()
    shares, before = np.zeros((2, len(components)))
    while before.sum() < _CERTAIN / 2:
        hazards = np.empty(len(components))
        for life, members in groups:
            hazards[members] = hazard_from(life, ages[members], hours * uses[members])
        added = np.maximum(np.minimum(hazards, _CERTAIN) - before, 0)
        if total := added.sum():
            shares += added / total * np.exp(-before.sum()) * -np.expm1(-total)
        before, hours = before + added, hours * _STEP
    return list((shares / shares.sum()).tolist())
