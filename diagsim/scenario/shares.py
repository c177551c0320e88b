"""Each component's share of the next fault, as its weight, its life and its age imply."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from diagsim.scenario.distributions import Distribution
from diagsim.scenario.model import Component, Mode, Scenario

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats

_CERTAIN = 30.0  # A cumulative hazard that no unit survives.
_STEP = 2.0**0.25  # From one time of the integral to the next.


def fault_shares(components: Sequence[Component], utilisation: float) -> list[float]:
    """Each component's share of the next fault, at the start of a history."""
    if _ages_matter(components):
        return [sum(own) for own in _first_by_life(components, utilisation)]
    return _of_all_faults(components, utilisation)


def mode_shares(scenario: Scenario) -> dict[int, Sequence[float]]:
    """For each component with modes, each mode's share of its next fault."""
    components = scenario.components
    shares: dict[int, Sequence[float]] = {
        at: competing(own.modes)[1] for at, own in enumerate(components) if own.modes
    }
    if _ages_matter(components):
        for at, by_life in enumerate(_first_by_life(components, scenario.utilisation)):
            total: float = sum(by_life)
            if len(by_life) > 1 and total:
                shares[at] = [share / total for share in by_life]
    return shares


def mean_life(life: Distribution | None, modes: tuple[Mode, ...]) -> float | None:
    """The mean of a unit's life or, if it has none of its own, of that until its first mode."""
    return life.mean if life else competing(modes)[0]


@lru_cache(maxsize=10_000)
def competing(modes: tuple[Mode, ...]) -> tuple[float | None, tuple[float, ...]]:
    """The mean time until a new unit's first mode, and each mode's probability of being that."""
    lives = [mode.life for mode in modes if mode.life]
    if not lives:
        return None, tuple(1 / len(modes) for _ in modes)
    if all(life.kind == "exponential" for life in lives):
        mean = 1 / sum(1 / life.mean for life in lives)
        return mean, tuple(mean / life.mean for life in lives)
    import numpy as np

    from diagsim.scenario.survival import cumulative_hazard

    hours = np.append(0, min(life.mean for life in lives) * np.geomspace(1e-8, 1e4, 20_000))
    hazards = np.minimum([cumulative_hazard(life, hours) for life in lives], _CERTAIN)
    surviving, added = np.exp(-hazards.sum(axis=0)), np.diff(hazards)
    shares = added / np.maximum(added.sum(axis=0), 1e-300) @ -np.diff(surviving)
    mean = np.diff(hours) @ (surviving[1:] + surviving[:-1]) / 2
    return float(mean), tuple((shares / shares.sum()).tolist())


def _first_by_life(components: Sequence[Component], utilisation: float) -> list[list[float]]:
    """For each of each component's `lives`, the probability of being the first to end."""
    apart = [
        own if life is own.life else replace(own, life=life)
        for own in components
        for life in own.lives
    ]
    shares = iter(_first_to_fail(apart, utilisation))
    return [[next(shares) for _ in own.lives] for own in components]


def long_run_shares(scenario: Scenario) -> Floats:
    """The scenario's `probabilities`, as they are once the ages at the start no longer matter."""
    import numpy as np

    if _ages_matter(scenario.components):
        return np.array(_of_all_faults(scenario.components, scenario.utilisation))
    return scenario.probabilities


def _ages_matter(components: Sequence[Component]) -> bool:
    is_worn = any(life.kind != "exponential" for c in components if c.age for life in c.lives)
    return is_worn and all(c.lives and c.weight is None for c in components)


def _of_all_faults(components: Sequence[Component], utilisation: float) -> list[float]:
    """The shares by the weights, or else by the mean lives, or else equal."""
    if all(component.weight is not None for component in components):
        weights = [component.weight or 0.0 for component in components]
    elif all(component.lives for component in components):
        # Lives are operating time, so a component that runs less fails less.
        weights = [
            (c.utilisation or utilisation) / (mean_life(c.life, c.modes) or 1) for c in components
        ]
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
