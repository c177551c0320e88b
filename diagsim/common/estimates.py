"""A value with its 95% interval."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

DEFAULT_SEED = 1


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval. For an exact value the three are equal."""

    mean: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> Estimate:
        return cls(float(value), float(value), float(value))

    @classmethod
    def of(cls, samples: ArrayLike) -> Estimate:
        """The mean of two or more independent samples."""
        from diagsim.common.intervals import Moments

        return Moments.of(samples).estimate()

    def scaled(self, factor: float) -> Estimate:
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.mean * factor, low, high)

    def complement(self) -> Estimate:
        return Estimate(1 - self.mean, 1 - self.high, 1 - self.low)

    def columns(self, name: str, prefix: str = "") -> dict[str, float]:
        """As three columns of a table."""
        return {name: self.mean, f"{prefix}low": self.low, f"{prefix}high": self.high}

    @property
    def percent(self) -> str:
        """An availability, with as many digits as show its distance from 100%."""
        gap = min(1 - self.mean, 0.1) or 1 - self.low or 0.1
        return format(self, f".{min(max(-math.floor(math.log10(abs(gap))), 2), 9)}%")

    def __format__(self, spec: str) -> str:
        mean, low, high = (format(x, spec or ",.6g") for x in (self.mean, self.low, self.high))
        return mean if self.low == self.high else f"{mean} ({low} to {high})"
