"""A value with its 95% interval."""

from __future__ import annotations

import math
from dataclasses import dataclass

DEFAULT_SEED = 1


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval. For an exact value the three are equal.

    Attributes
    ----------
    mean : float
        The best estimate.
    low, high : float
        The ends of the interval.
    percent : str
        An availability as text, with as many digits as show its distance from 100%.

    Examples
    --------
    >>> import diagsim
    >>> print(diagsim.Estimate(0.9991, 0.999, 0.9992).percent)
    99.9100% (99.9000% to 99.9200%)
    """

    mean: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> Estimate:
        """A value that is known, and so has an interval of no width."""
        return cls(float(value), float(value), float(value))

    def scaled(self, factor: float) -> Estimate:
        """The estimate of this quantity times a number."""
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.mean * factor, low, high)

    def shifted(self, amount: float) -> Estimate:
        """The estimate of this quantity plus a known amount."""
        return Estimate(self.mean + amount, self.low + amount, self.high + amount)

    def complement(self) -> Estimate:
        """The estimate of 1 minus this quantity, such as an unavailability."""
        return Estimate(1 - self.mean, 1 - self.high, 1 - self.low)

    def is_within(self, share: float) -> bool:
        """Whether half the interval's width is at most this share of the mean."""
        return self.high - self.low <= 2 * share * self.mean

    def columns(self, name: str, prefix: str = "") -> dict[str, float]:
        """The three numbers as cells of a table's row: `name`, and the two ends after `prefix`."""
        return {name: self.mean, f"{prefix}low": self.low, f"{prefix}high": self.high}

    @property
    def percent(self) -> str:
        """An availability, with as many digits as show its distance from 100%."""
        gap = min(1 - self.mean, 0.1) or 1 - self.low or 0.1
        return format(self, f".{min(max(-math.floor(math.log10(abs(gap))), 2), 13)}%")

    def __format__(self, spec: str) -> str:
        mean, low, high = (format(x, spec or ",.6g") for x in (self.mean, self.low, self.high))
        return mean if self.low == self.high else f"{mean} ({low} to {high})"
