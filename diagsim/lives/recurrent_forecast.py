"""How many faults units that follow the power-law process will have."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from diagsim.common.arrays import Bools, Floats
from diagsim.common.estimates import Estimate
from diagsim.lives.power_law import Repairs


@dataclass(frozen=True)
class FaultForecast:
    """The faults to come in some time from now.

    Attributes
    ----------
    within : float
        That time, in the unit of the ages.
    faults : Estimate
        The expected number on all units in service, and the range that holds the count 95% of the
        time. It allows for chance and for the fit's uncertainty.
    by_component : dict of str to float
        The expected number on each of those units, most first.
    """

    within: float
    faults: Estimate
    by_component: dict[str, float]


@dataclass(frozen=True)
class Outlook:
    """Each unit's expected faults, and the variance of the count of them all."""

    due: Floats
    variance: float

    @classmethod
    def of(
        cls,
        repairs: Repairs,
        shape: float,
        shape_variance: float,
        clumping: float,
        ages: Floats,
        within: float,
    ) -> Outlook:
        """`ages` are the units' now, and NaN for those to leave out.

        Where the units differ, each has its own rate, drawn towards the others' as a gamma
        distribution of rates would have it. With no fault, half a one stands for what is possible.
        """
        spread = repairs.differences(shape) if repairs.total else 0.0
        faults = repairs.total or 0.5
        is_serving = ~np.isnan(ages)
        now = np.where(is_serving, ages, 0) / repairs.oldest

        def due_at(shape: float) -> tuple[Floats, Floats]:
            exposure = repairs.exposure(shape)
            level = faults / max(exposure.sum(), 1e-300)
            own = (1 + spread * repairs.counts) / (1 + spread * level * exposure)
            ahead = (now + within / repairs.oldest) ** shape - now**shape
            return level * own * ahead * is_serving, level * exposure

        if not repairs.exposure(shape).any():
            return cls(np.zeros(len(ages)), 0.0)
        due, past = due_at(shape)
        borrowed = 1 / (1 + spread * past)
        of_own_rates = spread * (due**2 / (1 + spread * repairs.counts)).sum()
        of_level = (due @ borrowed) ** 2 / (past @ borrowed)
        slope = (due_at(shape * 1.001)[0].sum() - due.sum()) / (shape * 0.001)
        variance = due.sum() + of_own_rates + of_level + slope**2 * shape_variance
        return cls(due, float(clumping * variance))

    def __add__(self, other: Outlook) -> Outlook:
        return Outlook(self.due + other.due, self.variance + other.variance)

    def forecast(self, ids: list[str], is_serving: Bools, within: float) -> FaultForecast:
        """With the range of the negative binomial that has this mean and variance."""
        mean, low, high = float(self.due.sum()), 0.0, 0.0
        if mean > 0:
            share = min(mean / self.variance, 1 - 1e-9)
            size = mean * share / (1 - share)
            low, high = np.ceil(special.nbdtrik([0.025, 0.975], size, share)).tolist()
            low *= share**size < 0.025
        order = [at for at in np.argsort(-self.due, kind="stable").tolist() if is_serving[at]]
        by_component = {ids[at]: float(self.due[at]) for at in order}
        return FaultForecast(within, Estimate(mean, low, max(high, mean)), by_component)
