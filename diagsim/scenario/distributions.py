"""The distributions of lives and delays: how each is written, and its standard form."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Union

from pydantic import Field, PlainValidator

from diagsim.common.errors import quote, unknown
from diagsim.common.estimates import Estimate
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

    @classmethod
    def fitted(cls, kind: str, scale: float, shape: float) -> Distribution:
        """A Weibull, lognormal, gamma or exponential distribution that starts at 0."""
        if kind == "lognormal":
            mean = scale * math.exp(shape**2 / 2)
        else:
            mean = scale * (shape if kind == "gamma" else math.gamma(1 + 1 / shape))
        return cls(kind, mean, scale=scale, shape=shape)

    @property
    def longest(self) -> float:
        """The most that it can be, which for most kinds is infinite."""
        return self.location + self.scale if self.kind in ("fixed", "uniform") else math.inf


INSTANT = Distribution.fixed(0.0)
FROM_RECORDS = "records"  # Stands for a part's life, until that has been fitted.


@dataclass(frozen=True)
class FittedLife:
    """What records show of a life: equally likely distributions of one kind, and their evidence."""

    kind: str
    scales: tuple[float, ...] = field(repr=False)  # Any first few of them are evenly spread.
    shapes: tuple[float, ...] = field(repr=False)
    failures: int
    mean_life: Estimate
    modes: tuple[FittedLife, ...] = ()  # Those of its part's modes, if the records tell them apart.


def _one_of(keys: Keys, *names: str) -> tuple[str, float]:
    """The name and the value of the one key that is given, among keys that say the same thing."""
    given = [(name, value) for name in names if (value := getattr(keys, name)) is not None]
    if len(given) > 1:
        raise ValueError(f"`{given[0][0]}` and `{given[1][0]}` say the same thing. Keep one.")
    if not given:
        raise ValueError(f"needs {' or '.join(f'`{name}`' for name in names)}. Add it.")
    return given[0]


class Exponential(Keys):
    """A time with a constant rate of ending, so that age does not matter."""

    distribution: Literal["exponential"]
    mean: Duration

    def standard(self) -> Distribution:
        return Distribution.exponential(self.mean)


_WeibullShape = Annotated[float, Field(ge=0.1, le=1000)]


class Weibull(Keys):
    """A time whose rate of ending rises with age if `shape` is above 1, and falls if below."""

    distribution: Literal["weibull"]
    shape: _WeibullShape | None = None
    beta: _WeibullShape | None = Field(None, description="Another name for shape.")
    scale: PositiveDuration | None = None
    eta: PositiveDuration | None = Field(None, description="Another name for scale.")
    mean: PositiveDuration | None = None
    location: Duration = Field(0.0, description="The time before which it never ends.")

    def standard(self) -> Distribution:
        _, shape = _one_of(self, "shape", "beta")
        key, size = _one_of(self, "scale", "eta", "mean")
        if key == "mean" and size <= self.location:
            raise ValueError("`mean` includes the `location`, so it must be longer. Check both.")
        mean_per_scale = Distribution.fitted("weibull", 1.0, shape).mean
        scale = (size - self.location) / mean_per_scale if key == "mean" else size
        mean = self.location + scale * mean_per_scale
        return Distribution("weibull", mean, self.location, scale, shape)


class Lognormal(Keys):
    """A time whose logarithm is normal. `mean` and `sd` are those of the time itself."""

    distribution: Literal["lognormal"]
    mean: PositiveDuration | None = None
    sd: Duration | None = None
    mu: float | None = Field(None, ge=-34, le=34, description="The mean of ln(hours).")
    median: PositiveDuration | None = None
    sigma: float | None = Field(None, ge=0, le=10, description="The sd of the natural logarithm.")

    def standard(self) -> Distribution:
        (centre, size), (spread, width) = (
            _one_of(self, *keys) for keys in (("mean", "mu", "median"), ("sd", "sigma"))
        )
        if (centre == "mean") != (spread == "sd"):
            raise ValueError(
                f"`{centre}` does not go with `{spread}`. Give `mean` and `sd`, of the time "
                "itself, or else `sigma` with `mu` or `median`."
            )
        if centre != "mean":
            return Distribution.fitted(
                "lognormal", math.exp(size) if centre == "mu" else size, width
            )
        if width > 1000 * size:
            raise ValueError("`sd` may be at most 1,000 times `mean`. Check their units.")
        variance = math.log1p((width / size) ** 2)
        median = size * math.exp(-variance / 2)
        return Distribution("lognormal", size, scale=median, shape=math.sqrt(variance))


class Normal(Keys):
    """A bell curve with this `mean` and `sd`, of which the part below 0 is cut off."""

    distribution: Literal["normal"]
    mean: PositiveDuration
    sd: Duration

    def standard(self) -> Distribution:
        if self.sd < 1e-9 * self.mean:
            return Distribution.fixed(self.mean)
        sds = self.mean / self.sd
        lift = math.sqrt(2 / math.pi) * math.exp(-(sds**2) / 2) / math.erfc(-sds / math.sqrt(2))
        return Distribution("normal", self.mean + self.sd * lift, scale=self.sd, shape=sds)


class Gamma(Keys):
    """A time that is, for a whole `shape`, the sum of so many exponential stages."""

    distribution: Literal["gamma"]
    shape: float = Field(ge=0.01, le=1e6)
    mean: PositiveDuration | None = None
    scale: PositiveDuration | None = Field(None, description="The mean of one stage.")

    def standard(self) -> Distribution:
        key, size = _one_of(self, "mean", "scale")
        mean, scale = (size, size / self.shape) if key == "mean" else (size * self.shape, size)
        return Distribution("gamma", mean, scale=scale, shape=self.shape)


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
    "normal": Normal,
    "gamma": Gamma,
    "uniform": Uniform,
    "fixed": Fixed,
}


def _distribution(given: dict[str, Any]) -> Distribution:
    """Check a mapping that names a distribution, and return its standard form."""
    if given.get("distribution") is None:
        raise ValueError(f"needs the key `distribution`, one of: {', '.join(KINDS)}.")
    kind = str(given["distribution"]).lower()
    if kind not in KINDS:
        raise ValueError(unknown("distribution", given["distribution"], KINDS))
    standard: Distribution = KINDS[kind].model_validate({**given, "distribution": kind}).standard()
    return standard


def _delay(given: object) -> Distribution:
    """Read a delay, for which a bare duration means a fixed one."""
    return _distribution(given) if isinstance(given, dict) else Distribution.fixed(hours(given))


def _life(given: object) -> Distribution:
    """Read a life, for which a bare duration is refused since it could mean two things."""
    if _is_from_records(given):
        raise ValueError("only a part's life can be fitted. Write this under its `part`.")
    if not isinstance(given, dict):
        raise ValueError(
            f"{quote(given)} is not a distribution. For an exponential life write `mttf` instead, "
            "and for a fixed one `{distribution: fixed, value: ...}`."
        )
    life = _distribution(given)
    positive(life.mean)
    return life


def _is_from_records(given: object) -> bool:
    return isinstance(given, str) and given.lower() == FROM_RECORDS


def _life_of_part(given: object) -> Distribution | str:
    return FROM_RECORDS if _is_from_records(given) else _life(given)


_Written: Any = Union[tuple(KINDS.values())]  # noqa: UP007
Life = Annotated[Distribution, PlainValidator(_life, json_schema_input_type=_Written)]
PartLife = Annotated[
    Distribution | str,
    PlainValidator(_life_of_part, json_schema_input_type=_Written | Literal["records"]),
]
Delay = Annotated[Distribution, PlainValidator(_delay, json_schema_input_type=_Written | Duration)]
