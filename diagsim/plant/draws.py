"""Random times. Each depends only on the seed, run, position, unit and purpose, so two designs
meet the same lives, and no result depends on the order in which histories run."""

import math
from typing import Any

import numpy as np

from diagsim.common.arrays import Record, Records
from diagsim.common.compiled import hot_entry_point, inlined, outlined
from diagsim.common.hashing import keyed
from diagsim.plant.layout import EXPONENTIAL, FIXED, GAMMA, LOGNORMAL, NORMAL, WEIBULL

LIFE, REPLACEMENT, REFILL, SHIPPING, REPAIR_PLACE, START, TESTING, PAST, PARAMETERS = range(9)
MODE, INSPECTION, FINDING = range(9, 12)
_MOST_PAST_LIVES = 200


@inlined
def _key(stream: Any, unit: Any, purpose: int) -> Any:
    """A unit's number takes 32 bits, so purposes can be added without changing any other draw."""
    return keyed(stream, (np.int64(purpose) << 32) + np.int64(unit))


@inlined
def bits_for(position: Record, purpose: int) -> Any:
    """The random bits for one purpose in the life of a position's present unit."""
    return _key(position.stream, position.unit, purpose)


@inlined
def one_of(count: int, stream: Any, number: Any, purpose: int) -> int:
    """A choice among so many equally likely things."""
    return int(uniform(_key(stream, number, purpose)) * count)


@inlined
def uniform(bits: Any) -> float:
    """Strictly between 0 and 1."""
    return float((np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52)


@inlined
def draw(distribution: Record, position: Record, purpose: int) -> float:
    """A time from a distribution, for one purpose in the life of a position's present unit."""
    return _from_bits(distribution, bits_for(position, purpose))


@inlined
def draw_life_left(life: Record, position: Record, age: float) -> float:
    """What is left of the life of a position's present unit, given that it has reached an age."""
    return _beyond(life, bits_for(position, LIFE), age) - age


@inlined
def draw_mode_life(life: Record, position: Record, mode: Any, age: float) -> float:
    """`draw_life_left`, for one of the unit's modes."""
    age *= life.kind != EXPONENTIAL
    return max(_beyond(life, keyed(bits_for(position, LIFE), mode), age) - age, 0.0)


@inlined
def draw_shock(shock: Record) -> float:
    """The time until a common cause's next shock."""
    return float(-shock.mean * math.log(uniform(keyed(shock.stream, shock.count))))


@inlined
def draw_inspection(duration: Record, position: Record, number: Any) -> float:
    """How long one of a position's inspections takes."""
    return _from_bits(duration, _key(position.stream, number, INSPECTION))


@inlined
def finding_luck(position: Record, number: Any) -> float:
    """The coverage that one of a position's inspections needs in order to find a fault."""
    return uniform(_key(position.stream, number, FINDING))


@inlined
def _beyond(life: Record, bits: Any, age: float) -> float:
    if age <= life.location or not life.scale:
        return _from_bits(life, bits)
    least = (age - life.location) / life.scale
    return float(life.location + life.scale * _standard_above(life.kind, life.shape, least, bits))


@outlined
def draw_age(life: Record, position: Record, age: Record) -> float:
    """The age of a unit that is known to have lasted for the `least`, and perhaps much longer.

    The position's past is played with this history's life, until one has no recent renewal.
    """
    bits, count = bits_for(position, PAST), 0
    while count < _MOST_PAST_LIVES:
        count += 1
        left = age.most + age.scatter * uniform(keyed(bits, count))
        while left >= age.least and count < _MOST_PAST_LIVES:
            count += 1
            hours = _from_bits(life, keyed(bits, count))
            if hours > left:
                return float(left)
            left -= hours
    return float(age.least)  # So few last this long that it can hardly be older.


@hot_entry_point
def draw_for_test(distributions: Records, number: int, stream: Any, unit: int, step: int) -> float:
    """The draw at one step of troubleshooting one unit's fault."""
    return _from_bits(distributions[number], keyed(_key(stream, unit, TESTING), step))


@inlined
def _from_bits(distribution: Record, bits: Any) -> float:
    standard = 0.0
    if distribution.kind == EXPONENTIAL:
        standard = -math.log(uniform(bits))
    elif distribution.kind != FIXED:
        standard = _standard(distribution.kind, distribution.shape, bits)
    return float(distribution.location + distribution.scale * standard)


@outlined
def _standard(kind: int, shape: float, bits: Any) -> float:
    if kind == WEIBULL:
        return math.exp(math.log(-math.log(uniform(bits))) / shape)
    if kind == LOGNORMAL:
        return math.exp(shape * _normal(bits))
    if kind == NORMAL:
        return shape + _normal_above(-shape, bits)
    if kind == GAMMA:
        return _gamma(shape, bits)
    return uniform(bits)


@outlined
def _standard_above(kind: int, shape: float, least: float, bits: Any) -> float:
    if kind == EXPONENTIAL or kind == WEIBULL:  # noqa: SIM109
        # In logarithms, since a steep hazard would overflow.
        old, new = shape * math.log(least), math.log(-math.log(uniform(bits)))
        return math.exp((max(old, new) + math.log1p(math.exp(-abs(old - new)))) / shape)
    if kind == LOGNORMAL:
        return math.exp(shape * _normal_above(math.log(least) / shape, bits)) if shape else 1.0
    if kind == NORMAL:
        return shape + _normal_above(least - shape, bits)
    if kind == GAMMA:
        return _gamma_above(shape, least, bits)
    return least + uniform(bits) * (1 - least)


@inlined
def _normal(bits: Any) -> float:
    radius = math.sqrt(-2 * math.log(uniform(bits)))
    return radius * math.cos(2 * math.pi * uniform(keyed(bits, 0)))


@outlined
def _normal_above(least: float, bits: Any) -> float:
    """A standard normal, given that it exceeds `least`. Far out, by Marsaglia's method (1964)."""
    attempt = 0
    while True:
        attempt += 2
        if least < 0.5:
            normal = _normal(keyed(bits, attempt))
            is_accepted = normal > least
        else:
            normal = math.sqrt(least * least - 2 * math.log(uniform(keyed(bits, attempt))))
            is_accepted = normal * uniform(keyed(bits, attempt + 1)) <= least
        if is_accepted:
            return normal


@inlined
def _gamma_above(shape: float, least: float, bits: Any) -> float:
    """By rejection: from the whole distribution or, in its tail, from an exponential above it."""
    attempt = 0
    while True:
        attempt += 2
        if least < max(shape + math.sqrt(shape), 0.2):
            gamma = _gamma(shape, keyed(bits, attempt))
            is_accepted = gamma > least
        else:
            slope = max(shape - 1, 0.0) / least
            gamma = least - math.log(uniform(keyed(bits, attempt))) / (1 - slope)
            log_ratio = (shape - 1) * math.log(gamma / least) - slope * (gamma - least)
            is_accepted = math.log(uniform(keyed(bits, attempt + 1))) < log_ratio
        if is_accepted:
            return gamma


@outlined
def _gamma(shape: float, bits: Any) -> float:
    """Marsaglia and Tsang (2000). A shape below 1 is raised by 1, and the draw scaled back."""
    shrink = math.exp(math.log(uniform(bits)) / shape) if shape < 1 else 1.0
    centre = shape + (shape < 1) - 1 / 3
    attempt = 0
    while True:
        attempt += 2
        normal = _normal(keyed(bits, attempt))
        cube = (1 + normal / math.sqrt(9 * centre)) ** 3
        threshold = normal * normal / 2 + centre * (1 - cube + math.log(max(cube, 1e-300)))
        if cube > 0 and math.log(uniform(keyed(bits, attempt + 1))) < threshold:
            return centre * cube * shrink
