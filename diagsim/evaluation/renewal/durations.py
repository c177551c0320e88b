"""Lives and repair times as curves, with the times at which those need panels to meet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.evaluation.quadrature import Curves, Panels, edges_within
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.hazards import Hazards
from diagsim.scenario.survival import cumulative_hazard, hazard_from, survival

# The cumulative hazards at the knots. The first is where a duration can begin to end.
_LEVELS = np.array(
    [1e-300, *4.0 ** np.arange(-10, 0), 0.5, 1, 1.5, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40]
)
_LOW, _MIDDLE, _HIGH = np.searchsorted(_LEVELS, [0.25, 0.5, 1.5])
_FEW = np.searchsorted(_LEVELS, [0, 1 / 64, 0.25, 1, 3, 6, 11, 20, 40])
_SHORTEST, _LONGEST, _HALVINGS = 1e-12, 1e18, 48
NEVER = Distribution.fixed(1e30)


@dataclass(frozen=True)
class Knots:
    """Times between which a duration's distribution is smooth, and changes moderately."""

    all: Floats

    @classmethod
    def of(cls, hazard: Callable[[Floats], Floats]) -> Knots:
        low, high = (np.full(len(_LEVELS), end) for end in (_SHORTEST, _LONGEST))
        for _ in range(_HALVINGS):
            middle = np.sqrt(low * high)
            is_past = hazard(middle) >= _LEVELS
            low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
        return cls(np.where(high > 2 * _SHORTEST, high, 0.0))

    @property
    def few(self) -> Floats:
        return self.all[_FEW]

    @property
    def typical(self) -> float:
        return float(self.all[_MIDDLE])

    @property
    def spread(self) -> float:
        """About the distance between its quartiles. It is 0 for one that is as good as fixed."""
        spread = float(self.all[_HIGH] - self.all[_LOW])
        return spread if spread > 1e-8 * self.typical else 0.0


@lru_cache(maxsize=1024)
def knots_of(distribution: Distribution) -> Knots:
    return Knots.of(partial(cumulative_hazard, distribution))


def ended(distribution: Distribution) -> Curves:
    """The probability that it has ended by a time, as the only row."""
    return lambda hours: -np.expm1(-cumulative_hazard(distribution, hours))[None]


@dataclass(frozen=True)
class Life:
    """The calendar time until a unit of some age fails, by the first of its modes."""

    hazards: Hazards
    utilisation: float
    age: float

    @cached_property
    def _lives(self) -> list[Distribution]:
        """One for each mode, or else one that they share."""
        return [own.life for own in self.hazards[: 1 if self.hazards[0].share < 1 else None]]

    def _hazards(self, hours: Floats) -> Floats:
        operated = self.utilisation * np.maximum(hours, 0)
        if not self.age:
            return np.array([cumulative_hazard(life, operated) for life in self._lives])
        return np.array([hazard_from(life, self.age, operated) for life in self._lives])

    def hazard(self, hours: Floats) -> Floats:
        return np.asarray(self._hazards(hours).sum(axis=0))

    @cached_property
    def knots(self) -> Floats:
        """Those of every mode."""
        if not self.age:
            return np.unique([knots_of(life).all / self.utilisation for life in self._lives])
        aged = (Knots.of(partial(hazard_from, life, self.age)) for life in self._lives)
        return np.unique([own.all / self.utilisation for own in aged])

    def failed(self, hours: Floats) -> Floats:
        """By mode: the probability of having failed in that way."""
        rates = [own.constant_rate for own in self.hazards]
        if len(self._lives) > 1 and None in rates:
            start = np.maximum(np.searchsorted(self._edges, hours, "right") - 1, 0)
            rest = self._first_within(np.stack([self._edges[start], np.maximum(hours, 0)], -1))
            return np.asarray(self._failed_by_edge[:, start] + rest)
        shares = np.array(rates if len(self._lives) > 1 else [own.share for own in self.hazards])
        return np.asarray(np.multiply.outer(shares / shares.sum(), -np.expm1(-self.hazard(hours))))

    @cached_property
    def _edges(self) -> Floats:
        return edges_within(_LONGEST, self.knots)

    @cached_property
    def _failed_by_edge(self) -> Floats:
        between = self._first_within(np.column_stack([self._edges[:-1], self._edges[1:]]))
        return np.pad(np.cumsum(between, axis=1), [(0, 0), (1, 0)])

    def _first_within(self, edges: Floats) -> Floats:
        """By mode: the probability that its life ends between two times, before any other's."""
        panels = Panels(edges)
        hazards = self._hazards(panels.points)
        others = np.exp([-np.delete(hazards, at, axis=0).sum(axis=0) for at in range(len(hazards))])
        masses = panels.masses(lambda hours: -np.expm1(-self._hazards(hours)))
        return np.asarray((masses * others).sum(axis=-1))


def after_failure(
    life: Life, delays: Sequence[Distribution], hours: Floats, *, is_over: bool
) -> Floats:
    """By mode: the probability that a life has ended so, and that its delay is over, or is not."""
    back = hours[:, None] - np.unique([knots_of(delay).all for delay in delays])
    own = life.knots[life.knots < hours.max()]
    marks = np.hstack([np.tile(np.append(own, [0, np.inf]), (len(hours), 1)), back])
    panels = Panels(np.sort(np.clip(marks, 0, hours[:, None])))
    since = hours[:, None] - panels.points
    states = [ended(delay)(since)[0] if is_over else survival(delay, since) for delay in delays]
    return np.asarray((panels.masses(life.failed) * np.array(states)).sum(axis=-1))
