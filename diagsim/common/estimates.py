"""A value with its 95% interval."""

from __future__ import annotations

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

    def __format__(self, spec: str) -> str:
        mean, low, high = (format(x, spec or ",.6g") for x in (self.mean, self.low, self.high))
        return mean if self.low == self.high else f"{mean} ({low} to {high})"
