"""The parameters of a fleet's hazards, and what is expected of them beforehand.

They are each group's `RATE`, `SHAPE` and `DRIFT`, then those of the hazard that all groups share,
and last the log of a factor on all hazards for each period of the log, and for its end.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.learning.ageing.hazard import LEAD, RATE, REPEATS, SHAPE, START, Hazard
from diagsim.learning.ageing.pooling import Cause, Pattern
from diagsim.records.resolution import CALENDAR_YEAR

DRIFT = 2  # How much a group's log hazard grows over the log, beyond that of all.

# The usual spreads among groups: of all together, by one attribute, by a pair, and so on.
_RATES, _SHAPES = (4.0, 0.8, 0.3, 0.1, 0.1), (0.7, 0.4, 0.3, 0.1, 0.1)
_DRIFTS = 0.0, 0.5, 0.5, 0.2, 0.2
_USUAL_LEAD, _LEADS = 0.03, 1.5  # As a share of the mean time between faults, and its log's spread.
_STARTS, _REPEATS, _TRENDS, _SEASONS = 0.4, 0.3, 0.4, 0.3
# What a cause must add to the log evidence. An attribute has many patterns, so chance adds more.
_LIKELY, _UNUSUAL, _ATTRIBUTE = 0.5, 3.0, 5.0


def attribute_cause(at: int) -> Cause:
    """Return the cause of all the patterns that the attribute at this position is part of."""
    return Cause(f"attribute {at}", _ATTRIBUTE)


@dataclass(frozen=True)
class Design:
    """The groups' attributes, the periods of the log, and the form of the hazard."""

    codes: Ints  # A row for each attribute, and a column for each group.
    edges: Floats  # Of the periods, in hours.
    hazard: Hazard
    drifts: bool  # Whether the groups may have trends of their own.

    @property
    def groups(self) -> int:
        return int(self.codes.shape[1])

    @property
    def size(self) -> int:
        return self._periods_at + len(self.edges)

    @cached_property
    def calendar(self) -> Floats:
        """For each period and the end, what a group's drift and each period's factor count for."""
        places = (self.edges - self.edges[0]) / np.ptp(self.edges) - 0.5
        return np.column_stack(
            [np.append((places[1:] + places[:-1]) / 2, 0.5), np.eye(len(places))]
        )

    @cached_property
    def places(self) -> Ints:
        """For each group, where its hazard's parameters are, and then those of the `calendar`."""
        own = np.arange(3 * self.groups).reshape(3, -1).T
        common = np.tile(np.arange(3 * self.groups, self.size), (self.groups, 1))
        shared, periods = np.hsplit(common, [self.hazard.size - LEAD])
        return np.hstack([own[:, :DRIFT], shared, own[:, DRIFT:], periods])

    def split(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Return what `Hazard` calls own and shared, and each group's log factors by period."""
        of_life, of_calendar = np.hsplit(parameters[self.places], [self.hazard.size])
        return of_life[:, :LEAD].T, of_life[0], of_calendar @ self.calendar.T

    def centre(self) -> Floats:
        """Return the prior's mean."""
        found = np.zeros(self.size)
        found[self.places[0, LEAD]] = np.log(_USUAL_LEAD)
        return found

    def patterns(self, *, ageing: bool) -> list[Pattern]:
        """Return the parts of the prior's covariance. Without `ageing`, hazards ignore age."""
        found = [*self._among_groups(RATE, _RATES), *self._over_time()]
        if self.drifts:
            found += self._among_groups(DRIFT, _DRIFTS, Cause("drift", _UNUSUAL))[1:]
        if not ageing:
            return found

        def shared(which: slice, usual: float, *causes: Cause) -> Pattern:
            places = self.places[0, : self.hazard.size][which]
            return Pattern(slice(places[0], places[-1] + 1), np.eye(len(places)), usual, causes)

        return [
            *found,
            *self._among_groups(SHAPE, _SHAPES),
            shared(slice(LEAD, LEAD + 1), _LEADS),
            shared(START, _STARTS, Cause("ages at the start", _LIKELY)),
            shared(REPEATS, _REPEATS, Cause("repeat faults", _UNUSUAL)),
        ]

    @property
    def _periods_at(self) -> int:
        return 3 * self.groups + self.hazard.size - LEAD

    def _over_time(self) -> list[Pattern]:
        """All hazards may follow a trend, wander, and go by the season. The end is of no season."""
        where, times = slice(self._periods_at, None), self.calendar[:, 0]
        centred = np.eye(len(times)) - 1 / len(times)
        wander = centred @ np.minimum.outer(times, times) @ centred
        turns = 2j * np.pi * np.outer([1, 2], self.edges) / CALENDAR_YEAR
        waves = np.pad(np.diff(np.exp(turns)) / np.diff(turns) / [[1], [2]], [(0, 0), (0, 1)])
        return [
            Pattern(where, np.outer(times, times), _TRENDS, (Cause("trend", _UNUSUAL),)),
            Pattern(where, wander, _TRENDS, (Cause("good and bad times", _UNUSUAL),)),
            Pattern(where, (waves.T @ waves.conj()).real, _SEASONS, (Cause("seasons", _UNUSUAL),)),
        ]

    def _among_groups(self, which: int, usual: tuple[float, ...], *more: Cause) -> list[Pattern]:
        """Groups are alike if they share the value of an attribute, or those of several."""
        where = slice(which * self.groups, (which + 1) * self.groups)
        found: list[Pattern] = []
        for count, spread in enumerate(usual):
            for some in map(list, combinations(range(len(self.codes)), count)):
                alike = (self.codes[some, :, None] == self.codes[some, None, :]).all(axis=0)
                # Where attributes nest, several may be no finer than one of them.
                if not any(np.array_equal(alike, pattern.covariance) for pattern in found):
                    causes = [attribute_cause(at) for at in some]
                    causes += [Cause(f"attribute {at} in {which}", _LIKELY) for at in some]
                    found.append(Pattern(where, alike, spread, (*causes, *more)))
        return found
