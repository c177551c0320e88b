"""Intervals that allow for the long outages that a sample of histories may have missed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments
from diagsim.evaluation.long_outages.spells import MIDWAY, Waiting


@dataclass(frozen=True)
class Tail:
    """Bounds on the long spells behind a quantity that is averaged over time, by lag."""

    lags: Floats
    mean: Floats  # The part of the mean in spells that last beyond each lag.
    covariance: Floats  # Of the quantity now and after each lag.
    step: float  # What one position or system adds to the quantity while it waits or is down.
    window: float  # The hours over which a history averages it.

    def unseen(self, runs: int) -> float:
        """The size of one more history that stands for all that so many may have missed.

        At each lag it is no more than one such spell adds, since more would seldom be missed, and
        no more than the variance or the mean of all such spells allows.
        """
        if runs not in self._unseen:
            self._unseen[runs] = self._work_out_unseen(runs)
        return self._unseen[runs]

    @cached_property
    def _unseen(self) -> dict[int, float]:
        return {}  # Each slice of a curve asks for the same.

    def _work_out_unseen(self, runs: int) -> float:
        share = np.minimum(MIDWAY * self.lags / self.window, 1)
        spell = share * np.maximum(self.step, self.covariance / np.maximum(self.mean, 1e-300))
        spread = np.sqrt(runs * 2 * share * self.covariance)
        return float(np.minimum(np.minimum(spell, spread), runs * self.mean).max())

    def estimate(self, moments: Moments, ceiling: float = 1.0) -> Estimate:
        """The quantity's mean, with an interval that allows for the spells not yet seen."""
        return moments.bounded(ceiling, min(self.unseen(moments.count), ceiling))

    def with_any_spell(self) -> Tail:
        """The tail of a quantity about which nothing is known."""
        anything = np.ones_like(self.lags)
        return replace(self, mean=anything, covariance=anything, step=1.0)

    def __add__(self, other: Tail) -> Tail:
        return replace(
            self, mean=self.mean + other.mean, covariance=self.covariance + other.covariance
        )

    def sliced(self, slices: int) -> Tail:
        """The tail of the average over one of so many equal slices of the window."""
        return replace(self, window=self.window / slices)

    def excess_over(self, other: Tail, differences: Floats, price: float = 1.0) -> Estimate:
        """How far this quantity exceeds another's, from their differences on the same histories.

        The differences may be those of a cost, which holds the quantity at a `price`.
        """
        runs = len(differences)
        below, above = other._without(self).unseen(runs), self._without(other).unseen(runs)
        return Moments.of(differences).estimate(price * below, price * above)

    def _without(self, other: Tail) -> Tail:
        """Spells that both designs have cancel out."""
        mean, covariance = self.mean - other.mean, self.covariance - other.covariance
        return replace(self, mean=np.maximum(mean, 0), covariance=np.maximum(covariance, 0))


@dataclass(frozen=True)
class Tails:
    """The tails of one stock: of the unavailability, and of the backorders by site and part."""

    unavailability: Tail
    sites: list[Tail]
    waiting: list[Waiting]  # At each site, by part.
    production: Tail  # Of the share of the demand that is not met.

    def backorders(self, part: int, site: int | None = None) -> Tail:
        """The tail of a part's backorders at one site, or else at all."""
        waits = self.waiting if site is None else [self.waiting[site]]
        mean, covariance = np.sum([(own.lasting[part], own.crowded[part]) for own in waits], axis=0)
        return replace(self.unavailability, mean=mean, covariance=covariance, step=1.0)
