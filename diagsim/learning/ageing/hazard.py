"""The hazard at an age: a Weibull's, with allowances for repeat faults and for unknown ages."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints

# What an age counts from: a renewal or installation, a fault, or just the start of the log.
RENEWAL, FAULT, UNKNOWN = ORIGINS = range(3)
# The parameters of one hazard. The first two are its group's, and all groups share the others.
RATE, SHAPE, LEAD = range(3)
START, REPEATS = slice(3, 5), slice(5, None)

_MOST_LOG_SHAPE = 2.4  # Shapes level off at 11, which is as regular as lives get.
_NUDGE = 1e-5


def weibull_shape(parameter: Floats) -> Floats:
    """Return the shape that the parameter `SHAPE` stands for. It is nearly its log."""
    return np.asarray(np.exp(_MOST_LOG_SHAPE * np.tanh(parameter / _MOST_LOG_SHAPE)))


def wear(own: Floats, age: Floats) -> Floats:
    """Return the Weibull's cumulative hazard at each age, for a row of rates and one of shapes."""
    shape = weibull_shape(own[SHAPE])
    return np.asarray((age * np.exp(own[RATE]) * special.gamma(1 + 1 / shape)) ** shape)


@dataclass(frozen=True)
class Hazard:
    """The form of the hazard, for ages in units of the fleet's mean time between faults.

    `RATE` is minus the log of the mean life. After a fault, each of `REPEATS` adds to the log
    hazard for one of the `spans`. Units of unknown age either were new together, some `LEAD` before
    the log began, or have been renewed for long enough to be of all ages. `START` lets them differ
    from that: for good, and at first.
    """

    new_together: bool
    spans: Floats
    youngest: float  # The dates tell no younger ages apart.

    @property
    def size(self) -> int:
        """How many parameters it has."""
        return int(REPEATS.start) + len(self.spans)

    def log(self, own: Floats, shared: Floats, age: Floats, origin: Ints) -> Floats:
        """Return the log hazard at each age. `own` has a row of rates and a row of shapes."""
        return (
            self._log_life(own, shared, age, origin) + self._repeats(age, origin) @ shared[REPEATS]
        )

    def with_slopes(
        self, own: Floats, shared: Floats, age: Floats, origin: Ints
    ) -> tuple[Floats, Floats]:
        """Return the log hazards, and for each a row of its derivatives by the parameters."""
        value, slopes = self._log_life(own, shared, age, origin), np.zeros((len(age), self.size))
        for at, nudge in enumerate(np.eye(2)[:, :, None] * _NUDGE):
            slopes[:, at] = (self._log_life(own + nudge, shared, age, origin) - value) / _NUDGE
        unknown = origin == UNKNOWN
        if self.new_together:
            lead, shape = np.exp(shared[LEAD]), weibull_shape(own[SHAPE, unknown])
            slopes[unknown, LEAD] = (shape - 1) * lead / (age[unknown] + lead)
        else:
            slopes[unknown, START] = _start(own[:, unknown], age[unknown])
        slopes[:, REPEATS] = self._repeats(age, origin)
        return value + slopes[:, REPEATS] @ shared[REPEATS], slopes

    def _log_life(self, own: Floats, shared: Floats, age: Floats, origin: Ints) -> Floats:
        unknown, shape = origin == UNKNOWN, weibull_shape(own[SHAPE])
        age = np.maximum(age + self.new_together * unknown * np.exp(shared[LEAD]), self.youngest)
        log_scale = -own[RATE] - special.gammaln(1 + 1 / shape)
        log_age = np.log(age) - log_scale
        value: Floats = np.log(shape) + (shape - 1) * log_age - log_scale
        if not self.new_together:
            value[unknown] += _of_any_age(shape[unknown], log_age[unknown])
            value[unknown] += _start(own[:, unknown], age[unknown]) @ shared[START]
        return value

    def _repeats(self, age: Floats, origin: Ints) -> Floats:
        return np.asarray((origin == FAULT)[:, None] / (1 + (age[:, None] / self.spans) ** 2))


def _of_any_age(shape: Floats, log_watched: Floats) -> Floats:
    """What being of unknown age adds to the log hazard of a unit that has been watched so long.

    In a fleet that has long been renewed, the time to the first fault has the density S(t) / mean.
    """
    log_wear = np.minimum(shape * log_watched, 6)  # Beyond this, the start no longer matters.
    wear, power = np.exp(log_wear), 1 / shape
    log_remaining = np.log(special.gammaincc(power, wear)) + special.gammaln(power)
    return np.asarray((power - 1) * log_wear - wear - log_remaining)


def _start(own: Floats, watched: Floats) -> Floats:
    """How a fleet younger or older than that would differ: more, the more that age matters."""
    fading = np.exp(-2 * watched * np.exp(own[RATE]))
    return np.column_stack([own[SHAPE], own[SHAPE] * fading])
