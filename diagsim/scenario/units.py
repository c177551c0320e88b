"""Durations and failure rates, as people write them."""

import math
import re
from numbers import Number
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema

from diagsim.common.errors import counted, quote, unknown
from diagsim.common.time_units import HOURS_IN
from diagsim.common.time_units import YEAR as YEAR
from diagsim.scenario import limits

NEVER = "never"
_PER_HOUR = {"fpmh": 1e-6, "fit": 1e-9}
_QUANTITY = re.compile(r"([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*([a-z/][a-z/ ]*)?")


def _split(value: object, example: str) -> tuple[float, str]:
    """Split a quantity into its number and its unit, which may be empty."""
    is_scalar = isinstance(value, str | Number)
    text = " ".join(str(value).lower().replace("_", "").split()) if is_scalar else ""
    match = _QUANTITY.fullmatch(text) if len(text) < 100 else None
    if not match or not math.isfinite(number := float(match[1])):
        raise ValueError(f"{quote(value)} is not {example}.")
    if number < 0:
        raise ValueError(f"{quote(value)} is negative. Write 0 or more.")
    return number, match[2] or ""


def _hours_in(unit: str) -> float:
    if unit not in HOURS_IN:
        units = ("seconds", "min", "h", "days", "weeks", "months", "years")
        if unit.endswith(units):  # Milliseconds or working days are not the nearest spelling.
            raise ValueError(f"unknown unit {quote(unit)}. Convert it to: {', '.join(units)}.")
        raise ValueError(unknown("unit", unit, units))
    return HOURS_IN[unit]


def hours(value: object) -> float:
    """A duration in hours, from a number of them or from text such as `2 days`."""
    number, unit = _split(value, "a duration. Write a number of hours, or text such as `2 days`")
    total = number * _hours_in(unit or "h")
    if total > limits.HOURS:
        raise ValueError(f"{quote(value)} is past the limit of {limits.HOURS:g} hours. Shorten it.")
    return total


def is_duration(text: str) -> bool:
    """Whether text is a number, with a decimal point or comma, and perhaps a unit of time."""
    match = _QUANTITY.fullmatch(text.lower().replace(",", "."))
    return bool(match and (match[2] or "h") in HOURS_IN)


def per_hour(value: object) -> float:
    """A failure rate in failures an hour, from text such as `25 FPMH`."""
    examples = "`25 FPMH`, `2000 FIT` or `0.2 per year`"
    number, unit = _split(value, f"a failure rate. Write it like {examples}")
    if per := re.fullmatch(r"(?:failures )?(?:per |/ ?)(.+)", unit):
        rate = number / _hours_in(per[1])
    elif unit in _PER_HOUR:
        rate = number * _PER_HOUR[unit]
    else:
        raise ValueError(f"{quote(value)} needs a unit, as in {examples}.")
    if not 1 / limits.HOURS <= rate <= limits.HOURS:
        raise ValueError(f"{quote(value)} is out of range. Write a rate such as {examples}.")
    return rate


def positive(duration: float) -> float:
    """Refuse a duration so short that a simulation's clock would stand still."""
    if duration < 1 / limits.HOURS:
        raise ValueError("must be longer than 0, or the clock would never advance.")
    return duration


def is_never(value: object) -> bool:
    return isinstance(value, str) and value.lower() == NEVER


def _interval(value: object) -> float:
    return math.inf if is_never(value) else positive(hours(value))


def readable(duration: float) -> str:
    """A duration in years, days or months if it is a whole number of those, and else in hours."""
    if duration == math.inf:
        return NEVER
    for unit in "year", "day", "month":
        count = duration / HOURS_IN[unit]
        if count >= 1 and count.is_integer():
            return counted(count, unit)
    return f"{duration * 60:.6g} min" if 0 < duration < 1 else f"{duration:,.6g} h"


_STARTS_WITH_NUMBER = r"^\s*[+-]?[\d_.]"

Duration = Annotated[
    float,
    BeforeValidator(hours),
    WithJsonSchema(
        {
            "type": ["number", "string"],
            "minimum": 0,
            "pattern": _STARTS_WITH_NUMBER,
            "examples": [24, "2 days"],
        }
    ),
]
PositiveDuration = Annotated[Duration, AfterValidator(positive)]
# The time between planned replacements. `never` is infinite.
Interval = Annotated[
    float,
    PlainValidator(_interval, json_schema_input_type=PositiveDuration | Literal["never"]),
]
Rate = Annotated[
    float,
    BeforeValidator(per_hour),
    WithJsonSchema(
        {
            "type": "string",
            "pattern": _STARTS_WITH_NUMBER,
            "examples": ["25 FPMH", "2000 FIT", "0.2 per year"],
        }
    ),
]
