"""Units that are mended and not renewed: the power-law process, its trend, and a forecast."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from diagsim.common.arrays import Bools, Floats
from diagsim.common.estimates import Estimate
from diagsim.lives.power_law import (
    GREATEST_SHAPE,
    LEAST_SHAPE,
    Repairs,
    best_shape,
    curvature,
    shapes_within,
)
from diagsim.lives.recurrent_forecast import FaultForecast, Outlook
from diagsim.lives.replacement import Costs, Replacement

_FEWEST_FOR_TREND = 5  # With fewer faults, the forecast is at a constant rate.
_NO_FAULT = -math.log(0.05)  # So many were due at most, if none came.


@dataclass(frozen=True)
class Trend:
    """A test of whether faults come more or less often as units age.

    Attributes
    ----------
    direction : {"worsening", "improving", "none"}
        It is "none" unless `p_value` is below 0.05.
    p_value : float
        The chance of so clear a trend if the rate were constant, by the likelihood ratio.
    shape : Estimate
        The shape that was tested against 1. If units differ, it compares each with its own past.
    units_differ : bool
        Whether some units fail more often than others of their age, beyond chance.
    clumping : float
        How many times more the counts vary over time than the process allows. The test, the
        intervals and the forecast are widened for it.
    """

    direction: Literal["worsening", "improving", "none"]
    p_value: float
    shape: Estimate
    units_differ: bool
    clumping: float


@dataclass(frozen=True)
class ProcessFit:
    """The power-law process of one group: a unit has ``(age / scale) ** shape`` faults by an age.

    Attributes
    ----------
    group : str or None
        The group's name, if there are groups.
    label : str or None
        The same, as summaries and figures call it.
    distribution : str
        "power-law".
    parameters : dict of str to Estimate
        `shape` and `scale`. Where the likelihood has no maximum, the shape is held at 1.
    log_likelihood : float
        At those values.
    failures, suspensions : int
        How many faults there were, and how many stretches of observation came to an end.
    b10, mean_life : Estimate
        The age by which a tenth of new units have had a fault, and the mean age at the first.
    effects : dict
        Empty, as the process takes no covariates.
    replacement : Replacement or None
        The age at which a new unit is cheaper than more repairs, if costs were given.
    status : {"maximum", "no_failure", "one_failure", "no_maximum"}
        What the estimates rest on.
    trend : Trend or None
        The test for a trend. It is None where the shape is held at 1.
    forecast : FaultForecast
        The faults to come on the units that are in service.
    """

    group: str | None
    distribution: str
    parameters: dict[str, Estimate]
    log_likelihood: float
    failures: int
    suspensions: int
    b10: Estimate
    mean_life: Estimate
    effects: dict[str, Estimate]
    replacement: Replacement | None
    status: Literal["maximum", "no_failure", "one_failure", "no_maximum"]
    trend: Trend | None
    forecast: FaultForecast
    _repairs: Repairs
    _edge: tuple[Floats, Floats]  # Shapes and log scales around the 95% region.

    @property
    def label(self) -> str | None:
        """What summaries and figures call it."""
        return self.group


@dataclass(frozen=True)
class Fleet:
    """The units of one group. Each array has an entry for each of `ids`."""

    name: str | None
    repairs: Repairs
    ids: list[str]
    age: Floats  # NaN for a unit that is not in service.
    age_unknown: Bools  # Its ages count from when observation began.


def fit_process(fleet: Fleet, within: float, costs: Costs | None = None) -> ProcessFit:
    """Fit the process, and forecast the next `within`. A failure's cost is that of a repair."""
    with np.errstate(all="ignore"):  # Open ends are infinite.
        return _fitted(fleet, within, costs)


def _fitted(fleet: Fleet, within: float, costs: Costs | None) -> ProcessFit:
    repairs, unknown = fleet.repairs, fleet.age_unknown
    # Units of unknown age would flatten the trend of the others, so they keep their own rate.
    is_apart = unknown & (2 * repairs.counts[unknown].sum() < repairs.total)
    aged = _of_units(repairs, ~is_apart)
    shape = best_shape(aged.pooled) if aged.total > 1 else None
    trend = None if shape is None else _trend(aged, shape)
    outlook = _outlook(aged, trend, np.where(is_apart, np.nan, fleet.age), within)
    if is_apart.any():
        ages = np.where(is_apart, fleet.age, np.nan)
        outlook += _outlook(_of_units(repairs, is_apart), None, ages, within)
    if shape is None or trend is None:
        shape, (edge, shapes) = 1.0, (_at_constant_rate(aged), Estimate.exact(1))
    else:
        edge, shapes = _edge(aged, shape, trend)
    mass = aged.exposure(shape).sum()
    scale = np.log(aged.oldest) + np.log(mass / aged.total) / shape if aged.total else np.inf
    points = np.append(shape, edge[0]), np.append(scale, edge[1])
    few: Literal["no_failure", "one_failure"] = "one_failure" if aged.total else "no_failure"
    return ProcessFit(
        group=fleet.name,
        distribution="power-law",
        parameters={"shape": shapes, "scale": _extent(points[1])},
        log_likelihood=aged.pooled(shape) if aged.total else 0.0,
        failures=round(repairs.total),
        suspensions=len(repairs.stretches[0]),
        b10=_extent(points[1] + np.log(-np.log(0.9)) / points[0]),
        mean_life=_extent(points[1] + special.gammaln(1 + 1 / points[0])),
        effects={},
        replacement=_replacement(*points, costs, is_tested=trend is not None) if costs else None,
        status="maximum" if trend else "no_maximum" if aged.total > 1 else few,
        trend=trend,
        forecast=outlook.forecast(fleet.ids, ~np.isnan(fleet.age), within),
        _repairs=aged,
        _edge=edge,
    )


def _of_units(repairs: Repairs, kept: Bools) -> Repairs:
    if kept.all():
        return repairs
    rows = kept[repairs.unit]
    names = "unit", "entry", "time", "faults"
    return replace(repairs, **{name: getattr(repairs, name)[rows] for name in names})


def _drop(inflation: float, freedom: int) -> float:
    """How far the log-likelihood falls at the end of a 95% interval, if variances are inflated."""
    return float(inflation * special.stdtrit(freedom or 1e9, 0.975) ** 2 / 2)


def _trend(repairs: Repairs, pooled: float) -> Trend:
    differ = repairs.differences(pooled) > 0
    likelihood = repairs.within_units if differ else repairs.pooled
    shape = (best_shape(likelihood) if differ else None) or pooled
    clumping, freedom = repairs.clumping(shape)
    gain = max(likelihood(shape) - likelihood(1.0), 0)
    chance = float(2 * special.stdtr(freedom or 1e9, -np.sqrt(2 * gain / clumping)))
    low, high = shapes_within(likelihood, shape, _drop(clumping, freedom))
    found: Literal["worsening", "improving"] = "worsening" if shape > 1 else "improving"
    direction = found if chance < 0.05 else "none"
    return Trend(direction, chance, _shapes(shape, low, high), differ, clumping)


def _shapes(best: float, low: float, high: float) -> Estimate:
    return Estimate(best, low * (low > LEAST_SHAPE), high if high < GREATEST_SHAPE else math.inf)


def _edge(repairs: Repairs, shape: float, trend: Trend) -> tuple[tuple[Floats, Floats], Estimate]:
    """The edge of the 95% region, and the shape's interval. Both allow for uneven faults."""
    of_shape = of_scale = _drop(*repairs.clumping(trend.shape.mean))
    if trend.units_differ:
        freedom = int(np.count_nonzero(repairs.exposure(shape))) - 1
        effects = repairs.design_effects(shape)
        of_shape, of_scale = (max(_drop(effect, freedom), of_shape) for effect in effects)
    low, high = shapes_within(repairs.pooled, shape, of_shape)
    return repairs.region(shape, of_scale), _shapes(shape, low, high)


def _at_constant_rate(repairs: Repairs) -> tuple[Floats, Floats]:
    """The ends of the exact Poisson interval, in the form of a region's edge."""
    faults, hours = repairs.total, (repairs.time - repairs.entry).sum()
    due = special.gammaincinv([faults, faults + 1], [0.025, 0.975]) if faults else [0, _NO_FAULT]
    return np.ones(2), np.log(max(hours, 1e-300) / np.array(due))


def _outlook(repairs: Repairs, trend: Trend | None, ages: Floats, within: float) -> Outlook:
    if trend is None or repairs.total < _FEWEST_FOR_TREND:
        return Outlook.of(repairs, 1.0, 0.0, repairs.clumping(1.0)[0], ages, within)
    shape = trend.shape.mean
    information = curvature(repairs.within_units if trend.units_differ else repairs.pooled, shape)
    return Outlook.of(repairs, shape, 1 / information, trend.clumping, ages, within)


def _extent(logs: Floats) -> Estimate:
    """From the logarithms of a quantity at the best fit, and then around the region's edge."""
    return Estimate(*np.exp([logs[0], logs.min(), logs.max()]).tolist())


def _replacement(
    shapes: Floats, log_scales: Floats, costs: Costs, *, is_tested: bool
) -> Replacement:
    """Barlow and Hunter's age, at which one more repair costs as much as the average so far."""
    renewal, repair, wears = costs.planned, costs.failure, shapes > 1
    excess = np.where(wears, shapes - 1, 1)
    ages = np.where(wears, log_scales + np.log(renewal / repair / excess) / shapes, np.inf)
    # Never replacing costs ever more if units wear out, and ever less if they improve.
    never = np.where(shapes == 1, np.log(repair) - log_scales, (shapes - 1) * np.inf)
    rates = np.where(wears, np.log(renewal * shapes / excess) - ages, never)
    pays = bool(wears.all())
    return Replacement(
        age=_extent(ages) if pays else None,
        cost_rate=_extent(rates if pays else never),
        run_to_failure_cost_rate=_extent(never),
        saving=Estimate.exact(pays),
        verdict="pays" if pays else "unproven" if wears.any() or not is_tested else "does_not_pay",
    )
