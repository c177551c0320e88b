"""The value of an expression. One that is uncertain counts as its mean."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from statistics import fmean

from diagsim.structure.open_psa.elements import Element

_MOST_TESTS = 1_000_000


def _exponential(rate: float, hours: float) -> float:
    return -math.expm1(-rate * hours)


def _repairable(on_demand: float, rate: float, repair_rate: float, hours: float) -> float:
    if not (both := rate + repair_rate):
        return on_demand
    return on_demand + (rate / both - on_demand) * _exponential(both, hours)


def _weibull(scale: float, shape: float, shift: float, hours: float) -> float:
    return -math.expm1(-math.pow(max(hours - shift, 0) / scale, shape))


def _tested(rate: float, interval: float, first: float, hours: float) -> float:
    """Tests and repairs take no time. At the instant of a test, it has not been made yet."""
    return _exponential(rate, hours if hours <= first else (hours - first) % interval or interval)


def _tested_and_repaired(
    rate: float, repair_rate: float, interval: float, first: float, hours: float
) -> float:
    """Each test starts the repair of a unit that is down."""

    def after(down: float, since: float) -> float:
        gap = abs(rate - repair_rate)
        mended_and_up = repair_rate * math.exp(-min(rate, repair_rate) * since)
        mended_and_up *= _exponential(gap, since) / gap if gap else since
        return (1 - down) * _exponential(rate, since) + down * (1 - mended_and_up)

    down = _exponential(rate, min(hours, first))
    tests, rest = divmod(max(hours - first, 0), interval)
    for _ in range(int(min(tests, _MOST_TESTS))):  # It has settled long before that.
        down = after(down, interval)
    return after(down, rest)


_ONE_ARGUMENT = "acos asin atan cos cosh exp log log10 sin sinh tan tanh sqrt ceil floor"
_COMPARISONS = {"eq": "eq", "df": "ne", "lt": "lt", "gt": "gt", "leq": "le", "geq": "ge"}
# By tag and number of arguments. None is any number.
_FUNCTIONS: dict[str, dict[int | None, Callable[..., float]]] = {
    "exponential": {2: _exponential},
    "GLM": {4: _repairable},
    "Weibull": {4: _weibull},
    "periodic-test": {4: _tested, 5: _tested_and_repaired},
    "uniform-deviate": {2: lambda low, high: (low + high) / 2},
    "normal-deviate": {2: lambda mean, sd: mean},
    "lognormal-deviate": {
        2: lambda mu, sigma: math.exp(mu + sigma**2 / 2),
        3: lambda mean, error_factor, level: mean,
    },
    "gamma-deviate": {2: operator.mul},
    "beta-deviate": {2: lambda alpha, beta: alpha / (alpha + beta)},
    "pi": {0: lambda: math.pi},
    "neg": {1: operator.neg},
    "abs": {1: abs},
    "not": {1: operator.not_},
    "mod": {2: math.fmod},
    "pow": {2: math.pow},
    "add": {None: lambda *terms: sum(terms)},
    "sub": {None: lambda *terms: reduce(operator.sub, terms)},
    "mul": {None: lambda *terms: math.prod(terms)},
    "div": {None: lambda *terms: reduce(operator.truediv, terms)},
    "min": {None: lambda *terms: min(terms)},
    "max": {None: lambda *terms: max(terms)},
    "mean": {None: lambda *terms: fmean(terms)},
    "and": {None: lambda *terms: all(terms)},
    "or": {None: lambda *terms: any(terms)},
    **{name: {1: getattr(math, name)} for name in _ONE_ARGUMENT.split()},
    **{name: {2: getattr(operator, own)} for name, own in _COMPARISONS.items()},
}
_OF_RATES_AND_TIMES = ("exponential", "GLM", "Weibull", "periodic-test")


def value_of(element: Element, named: Callable[[Element], float]) -> float:
    """`named` gives the value of a parameter, and of the mission time."""

    def value(own: Element) -> float:
        return value_of(own, named)

    try:
        match element.tag:
            case "float" | "int":
                return element.number("value")
            case "bool":
                return element.truth()
            case "parameter" | "system-mission-time":
                return named(element)
            case "ite":
                condition, then, otherwise = element.holding(3)
                return value(then if value(condition) else otherwise)
            case "switch":
                *cases, otherwise = element.holding()
                pairs = (case.holding(2) for case in cases)
                return value(next((then for test, then in pairs if value(test)), otherwise))
            case "histogram":
                start, *bins = element.holding()
                ends, weights = ([value(own.holding(2)[at]) for own in bins] for at in (0, 1))
                middles = map(fmean, zip([value(start), *ends], ends, strict=False))
                return float(sum(map(operator.mul, middles, weights)) / sum(weights))
        return _applied(element, [value(own) for own in element.children])
    except ArithmeticError as error:
        raise element.error(
            f"<{element.tag}> has no value ({error}). Check its arguments."
        ) from None


def _applied(element: Element, arguments: list[float]) -> float:
    if (forms := _FUNCTIONS.get(element.tag)) is None:
        raise element.error(f"the expression <{element.tag}> is not supported. Write its value.")
    element.holding(*(count for count in forms if count is not None))
    if element.tag in _OF_RATES_AND_TIMES and min(arguments) < 0:
        raise element.error(f"<{element.tag}> has a negative argument. Check its sign.")
    try:
        return float((forms.get(None) or forms[len(arguments)])(*arguments))
    except ValueError as error:
        raise ArithmeticError(error) from None


def probability_of(element: Element, named: Callable[[Element], float], what: str) -> float:
    """The value of the one expression in an element, which must be from 0 to 1."""
    (expression,) = element.holding(1)
    if not 0 <= (found := value_of(expression, named)) <= 1:
        raise expression.error(f"{what} is {found:.12g}, and must be from 0 to 1. Correct it.")
    return float(found)
