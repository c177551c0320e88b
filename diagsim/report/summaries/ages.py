"""Ages in the unit that suits a reader, and estimates whose ends may be open."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from diagsim.common.estimates import Estimate
from diagsim.common.time_units import HOURS_IN, YEAR
from diagsim.lives.study import Study

_NAMELESS = "the table's unit"


def figures(value: float) -> str:
    """Three significant figures, and all those before the decimal point."""
    return f"{value:,.0f}" if 99.5 <= abs(value) < 1e12 else f"{value:.3g}"


def bounded(estimate: Estimate) -> str:
    """Such as "2.5 (1.9 to 3.2)", "900 (410 or more)" and "at least 410"."""
    mean, low, high = estimate.mean, estimate.low, estimate.high
    if not math.isfinite(mean):
        return f"at least {figures(low)}" if low > 0 else "unknown"
    if low == high:
        return figures(mean)
    if not math.isfinite(low):
        return f"{figures(mean)} ({f'{figures(high)} or less' if math.isfinite(high) else 'any'})"
    ends = f"to {figures(high)}" if math.isfinite(high) else "or more"
    return f"{figures(mean)} ({figures(low)} {ends})"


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
