"""The distributions of lives and delays: how each is written, and its standard form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Union

from pydantic import Field, PlainValidator

from diagsim.common.errors import quote, unknown
from diagsim.scenario.settings import Keys
from diagsim.scenario.units import Duration, PositiveDuration, hours, positive


@dataclass(frozen=True)
class Distribution:
    """`location + scale * X` hours, where X is the standard variable of that kind and shape."""

    kind: str
    mean: float
    location: float = 0.0
    scale: float = 0.0
    shape: float = 1.0

    @classmethod
    def fixed(cls, value: float) -> Distribution:
        return cls("fixed", value, location=value)

    @classmethod
    def exponential(cls, mean: float) -> Distribution:
        return cls("exponential", mean, scale=mean) if mean else cls.fixed(0.0)


INSTANT = Distribution.fixed(0.0)


class Exponential(Keys):
    """A time with a constant rate of ending, so that age does not matter."""

    distribution: Literal["exponential"]
    mean: Duration

    def standard(self) -> Distribution:
        return Distribution.exponential(self.mean)


class Weibull(Keys):
    """A time whose rate of ending rises with age if `shape` is above 1, and falls if below."""

    distribution: Literal["weibull"]
    shape: float = Field(ge=0.1, le=1000)
    scale: PositiveDuration | None = None
    mean: PositiveDuration | None = None

    def standard(self) -> Distribution:
        if (self.scale is None) == (self.mean is None):
            raise ValueError("a Weibull distribution needs either `scale` or `mean`.")
        mean_per_scale = math.gamma(1 + 1 / self.shape)
        scale = self.scale or (self.mean or 0) / mean_per_scale
        return Distribution("weibull", scale * mean_per_scale, scale=scale, shape=self.shape)


class Lognormal(Keys):
    """A time whose logarithm is normal. `mean` and `sd` are those of the time itself."""

    distribution: Literal["lognormal"]
    mean: PositiveDuration
    sd: Duration

    def standard(self) -> Distribution:
        if self.sd > 1000 * self.mean:
            raise ValueError("`sd` may be at most 1,000 times `mean`. Check their units.")
        variance = math.log1p((self.sd / self.mean) ** 2)
        median = self.mean * math.exp(-variance / 2)
        return Distribution("lognormal", self.mean, scale=median, shape=math.sqrt(variance))


class Gamma(Keys):
    """A time that is, for a whole `shape`, the sum of so many exponential stages."""

    distribution: Literal["gamma"]
    shape: float = Field(ge=0.01, le=1e6)
    mean: PositiveDuration

    def standard(self) -> Distribution:
        return Distribution("gamma", self.mean, scale=self.mean / self.shape, shape=self.shape)


class Uniform(Keys):
    """A time that is equally likely to be anywhere from `low` to `high`."""

    distribution: Literal["uniform"]
    low: Duration
    high: Duration

    def standard(self) -> Distribution:
        if self.low > self.high:
            raise ValueError("`low` is above `high`. Swap them.")
        mean = (self.low + self.high) / 2
        return Distribution("uniform", mean, location=self.low, scale=self.high - self.low)


class Fixed(Keys):
    """A time that is always the same."""

    distribution: Literal["fixed"]
    value: Duration

    def standard(self) -> Distribution:
        return Distribution.fixed(self.value)


KINDS: dict[str, Any] = {
    "exponential": Exponential,
    "weibull": Weibull,
    "lognormal": Lognormal,
    "gamma": Gamma,
    "uniform": Uniform,
    "fixed": Fixed,
}


def _distribution(given: dict[str, Any]) -> Distribution:
    """Check a mapping that names a distribution, and return its standard form."""
    if given.get("distribution") is None:
        raise ValueError(f"needs the key `distribution`, one of: {', '.join(KINDS)}.")
    kind = str(given["distribution"]).lower()
    if kind in ("normal", "gaussian"):  # The nearest spelling is another distribution.
        raise ValueError(
            f"a normal time could be negative. Choose from: {', '.join(KINDS)}. "
            "Of those, `lognormal` takes the same `mean` and `sd`, but is skewed."
        )
    if kind not in KINDS:
        raise ValueError(unknown("distribution", given["distribution"], KINDS))
    standard: Distribution = KINDS[kind].model_validate({**given, "distribution": kind}).standard()
    return standard


def _delay(given: object) -> Distribution:
    """Read a delay, for which a bare duration means a fixed one."""
    return _distribution(given) if isinstance(given, dict) else Distribution.fixed(hours(given))


def _life(given: object) -> Distribution:
    """Read a life, for which a bare duration is refused since it could mean two things."""
    if not isinstance(given, dict):
        raise ValueError(
            f"{quote(given)} is not a distribution. For an exponential life write `mttf` instead, "
            "and for a fixed one `{distribution: fixed, value: ...}`."
        )
    life = _distribution(given)
    positive(life.mean)
    return life


_Written: Any = Union[tuple(KINDS.values())]  # noqa: UP007
Life = Annotated[Distribution, PlainValidator(_life, json_schema_input_type=_Written)]
Delay = Annotated[Distribution, PlainValidator(_delay, json_schema_input_type=_Written | Duration)]
