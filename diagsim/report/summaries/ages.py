"""Ages in the unit that suits a reader."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from diagsim.common.estimates import Estimate
from diagsim.common.time_units import HOURS_IN, YEAR
from diagsim.lives.study import Study
from diagsim.report.summaries.bounds import bounded, figures

_NAMELESS = "the table's unit"


@dataclass(frozen=True)
class AgeUnit:
    """The unit in which ages are shown, and how many of the data's own it holds."""

    name: str
    size: float = 1.0

    @classmethod
    def of(cls, study: Study) -> AgeUnit:
        """A table's own unit. Dated records, which are in hours, are shown in days or years."""
        if study.window is None or not isinstance(study.window.start, str):
            return cls(study.unit or _NAMELESS)
        lives = [min(fit.mean_life.mean, fit.mean_life.low * 3) for fit in study.fits]
        typical = np.median(lives) if study._data else study.window.years * YEAR
        name = "years" if typical > 2 * YEAR else "days"
        return cls(name, HOURS_IN[name])

    def age(self, estimate: Estimate) -> str:
        return bounded(estimate.scaled(1 / self.size))

    def log_age(self, estimate: Estimate) -> str:
        shift = math.log(self.size)
        return bounded(Estimate(estimate.mean - shift, estimate.low - shift, estimate.high - shift))

    def amount(self, age: float) -> str:
        """An age with its unit."""
        return figures(age / self.size) + f" {self.name}" * (self.name != _NAMELESS)

    def duration(self, length: float) -> str:
        """What follows "in the next"."""
        is_year = length / self.size * HOURS_IN.get(self.name, 0) == YEAR
        return "year" if is_year else self.amount(length)

    @property
    def per(self) -> str:
        """What `rate` is for."""
        return "a year" if self.size > 1 else f"per {self.singular}"

    @property
    def singular(self) -> str:
        return "unit of age" if self.name == _NAMELESS else self.name.removesuffix("s")

    def rate(self, estimate: Estimate) -> str:
        return bounded(estimate.scaled(YEAR if self.size > 1 else 1))
