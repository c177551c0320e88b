"""The ages that a unit may have, where it was fitted before its log began."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.records.spells import PresentAges
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.model import Component
from diagsim.scenario.survival import hazard_from, survival

AGES = 16  # How many equally likely ages stand for one that is not known.
_BEYOND = np.append(0, np.geomspace(1e-3, 30, 80))  # Past the least age, in mean lives.
_UNITS_AT_ONCE = 10_000


def with_ages(
    components: Sequence[Component], present: PresentAges, pace: Floats
) -> list[Component]:
    """The components with their ages in operating time, unless they have an `age` already.

    Where the records leave an age open, it gets its limits and `AGES` equally likely values.
    """
    least = np.nan_to_num(present.watched) * pace
    most = np.where(present.unknown, np.inf, np.nan_to_num(present.age) * pace)
    ages: list[tuple[float, ...]] = list(zip(np.where(present.unknown, least, most).tolist()))
    in_doubt = defaultdict(list)
    for at in np.flatnonzero((most > least) & ~np.isnan(present.age)).tolist():
        if life := components[at].life:
            in_doubt[life].append(at)
    for life, members in in_doubt.items():
        # Units that have been watched for the whole log are mostly alike.
        limits, row = np.unique(
            np.column_stack([least, most])[members], axis=0, return_inverse=True
        )
        spreads = [
            tuple(spread)
            for start in range(0, len(limits), _UNITS_AT_ONCE)
            for spread in _quantiles(life, *limits[start : start + _UNITS_AT_ONCE].T).tolist()
        ]
        for at, own in zip(members, row.ravel().tolist(), strict=True):
            ages[at] = spreads[own]
    return [
        component
        if component.age
        else replace(
            component,
            age=sum(own) / len(own),
            possible_ages=own,
            age_limits=(limits[0], limits[1]) if len(own) > 1 else None,
        )
        for component, own, *limits in zip(
            components, ages, least.tolist(), most.tolist(), strict=True
        )
    ]


def _quantiles(life: Distribution, least: Floats, most: Floats) -> Floats:
    """The ages of units that have worked for the last `least` hours, in places `most` hours old.

    Each is either the first in its place, or was fitted at an unrecorded renewal. Those come at
    about F(t) / mean life, which rises from 0 in a new place to the rate of the long run. Each
    possibility is weighed by the probability of having lasted until now.
    """
    least, most = least[:, None], most[:, None]
    edges = np.minimum(least + life.mean * _BEYOND, most)
    middles = (edges[:, 1:] + edges[:, :-1]) / 2
    renewals = (1 - survival(life, most - middles)) * np.diff(edges) / life.mean
    ages = np.column_stack([middles, edges[:, -1]])
    lasted = np.exp(-hazard_from(life, least, np.column_stack([middles, most]) - least))
    weights = np.cumsum(np.column_stack([renewals, np.ones(len(ages))]) * lasted, axis=1)
    ages[:, -1] = np.where(np.isinf(most[:, 0]), ages[:, -1], most[:, 0])
    levels = weights[:, -1:] * (np.arange(AGES) + 0.5) / AGES
    chosen = (weights[:, None, :] < levels[:, :, None]).sum(axis=2)
    return np.take_along_axis(ages, chosen, axis=1)
