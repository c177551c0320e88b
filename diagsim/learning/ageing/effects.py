"""For whom age matters, and which way."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import TAIL
from diagsim.learning.ageing.fit import Fit
from diagsim.learning.ageing.hazard import ORIGINS, UNKNOWN
from diagsim.learning.ageing.model import AgeModel

_ALIKE = 0.15  # Groups are told of as one if their shapes differ by no more, as a share.
_SLIGHT = 1.1  # A shape within this factor of 1 is not worth a word.


@dataclass(frozen=True)
class AgeEffect:
    """What the time since the last fault or renewal does to the fault rate of some components.

    Attributes
    ----------
    group : str
        The components, by their attributes, or "all components".
    shape : Estimate
        The Weibull shape that sums it up. Above 1, faults grow likelier with age.
    kind : str or None
        "wear-out", "early faults", or None if the effect is slight or unclear.

    Examples
    --------
    >>> import diagsim, numpy as np, pandas as pd
    >>> lives = 1000 * np.random.default_rng(0).weibull(3, (20, 10))
    >>> log = pd.DataFrame({"component": np.repeat(range(20), 10), "time": lives.cumsum(1).flat})
    >>> effect = diagsim.learn(pd.DataFrame({"id": range(20)}), log, until=6000).age_effects[0]
    >>> effect.group, effect.kind, round(effect.shape.mean)
    ('all components', 'wear-out', 3)
    """

    group: str
    shape: Estimate
    kind: str | None


def age_effects(model: AgeModel) -> list[AgeEffect]:
    """Sum up the groups by as few attributes as tell their shapes apart, the greatest first."""
    shapes, slopes, weights = _shapes(model.lives)
    codes = model.groups.codes
    for named in (c for n in range(len(codes) + 1) for c in combinations(range(len(codes)), n)):
        values, level = _levels(codes[list(named)])
        shares = weights / totals(level, weights)[level]
        means = totals(level, shares * shapes)
        if np.average(np.log(shapes / means[level]) ** 2, weights=weights) < _ALIKE**2:
            break
    gradients = (level == np.arange(len(means))[:, None]) * shares @ slopes
    variances = (gradients @ model.lives.posterior.covariance * gradients).sum(axis=1).clip(0)
    reaches = np.exp(np.minimum(-special.ndtri(TAIL) * np.sqrt(variances) / means, 5))
    attributes, found = [model.groups.attributes[at] for at in named], []
    for own, mean, reach in zip(values.T, means.tolist(), reaches.tolist(), strict=True):
        rule = (f"{it.name} = {it.states[code]}" for it, code in zip(attributes, own, strict=True))
        least = max(reach, _SLIGHT)
        kind = "wear-out" if mean > least else "early faults" if mean < 1 / least else None
        shape = Estimate(mean, mean / reach, mean * reach)
        found.append(AgeEffect(" and ".join(rule) or "all components", shape, kind))
    return sorted(found, key=lambda effect: -effect.shape.mean)


def _levels(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct columns, and which of them each column is. With no rows, all are one."""
    values, level = np.unique(
        np.vstack([np.zeros(codes.shape[1], int), codes]), axis=1, return_inverse=True
    )
    return values[1:], level.ravel()


def _shapes(lives: Fit) -> tuple[Floats, Floats, Floats]:
    """Return each group's shape, its derivatives by the parameters, and its expected faults.

    The shape is 1 plus the slope of log hazard on log age, so that repeat faults count towards it.
    """
    design, counts, (value, slopes) = lives.design, lives.counts, lives.slopes
    due = (lives.hazards * counts.time).sum(axis=1)
    by_origin = design.groups, len(ORIGINS), -1
    weight = ((due + 1e-9) * (counts.origin != UNKNOWN)).reshape(by_origin)
    log_age = np.log(np.maximum(counts.age, design.hazard.youngest)).reshape(by_origin)
    centre = (weight * log_age).sum(axis=2) / np.maximum(weight.sum(axis=2), 1e-300)
    lever = weight * (log_age - centre[..., None])
    lever = (lever / np.maximum((lever * log_age).sum(axis=(1, 2)), 1e-300)[:, None, None]).reshape(
        due.shape
    )
    gradients = np.zeros((design.groups, design.size))
    places = design.places[:, : design.hazard.size]
    np.put_along_axis(gradients, places, np.einsum("ga,gap->gp", lever, slopes), axis=1)
    return np.maximum(1 + (lever * value).sum(axis=1), 0.05), gradients, due.sum(axis=1) + 1e-9
