"""How often faults come at present, for each unit of exposure, with the seasons averaged out."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints
from diagsim.common.estimates import Estimate
from diagsim.learning.rate_shapes import Bins, ShapeFit, wave_log_likelihood
from diagsim.records.resolution import CALENDAR_YEAR, DAY
from diagsim.records.timeline import Timeline
from diagsim.records.window import Window

_NEARLY = 0.95  # A log of whole years begins and ends a little inside them.
_MOST_BINS, _BINS_IN_A_SHORT_LOG = 96, 24
_WEEK = 7 * DAY
_SHRINK = 0.7
_SHORT = 0.85  # Of what was due.


@dataclass(frozen=True)
class PresentRate:
    """The faults an hour, at present, for each unit of exposure."""

    rate: Estimate
    has_all_seasons: bool
    last_total_is_short: bool = False  # If so, only the interval allows for it.


def present_rate(
    timeline: Timeline, window: Window, served: Callable[[Floats], Floats]
) -> PresentRate:
    """Estimate the rate at the window's end.

    `served` gives the hours of exposure that have built up by each of some rising times.
    """
    found = _fitted(timeline, window, served)
    if not _last_total_is_short(timeline, window, served):
        return found
    whole_periods = replace(window, end=float(window.resolution.start_of(window.end - 1)))
    earlier = _fitted(timeline, whole_periods, served)
    rate = replace(earlier.rate, low=min(earlier.rate.low, found.rate.low))
    return PresentRate(rate, earlier.has_all_seasons, last_total_is_short=True)


def time_of_change(timeline: Timeline, window: Window, served: Callable[[Floats], Floats]) -> float:
    """The likeliest time of the change, if the rate changed in a single step."""
    times = np.append(timeline.times, window.end)
    faults, exposure = np.append(timeline.running_total, timeline.faults), served(times)
    sides = (faults, exposure), (faults[-1] - faults, exposure[-1] - exposure)
    fit = sum(special.xlogy(seen, seen / hours.clip(1e-100)) for seen, hours in sides)
    is_inside = (exposure > 0) & (exposure < exposure[-1])
    return float(times[np.argmax(np.where(is_inside, fit, -np.inf))])


def _last_total_is_short(
    timeline: Timeline, window: Window, served: Callable[[Floats], Floats]
) -> bool:
    """Whether it falls so far below those before it that its period is likely not over."""
    resolution = window.resolution
    if not resolution.months or window.end_is_stated:
        return False
    in_a_year = 12 // resolution.months
    edges = resolution.start_of(window.end - 1, np.arange(-max(in_a_year, 2), 2))
    edges = np.minimum(edges[edges >= window.start], window.end)
    faults, exposure = timeline.between(edges), np.diff(served(edges))
    if len(faults) < 2 or not exposure[-3:].all() or not exposure[0]:
        return False
    rates = faults / exposure.clip(1e-300)
    usual = min(rates[-2], rates[0] if in_a_year > 1 else np.inf)
    if len(rates) > 2 and rates[-2] < rates[-3]:
        usual *= rates[-2] / rates[-3]  # A decline may go on.
    due = usual * exposure[-1]
    return bool(faults[-1] < _SHORT * due and due - faults[-1] > 2 * math.sqrt(due + faults[-1]))


def _fitted(timeline: Timeline, window: Window, served: Callable[[Floats], Floats]) -> PresentRate:
    """Fit the latest stretch of the window that one change can explain.

    The rate may have changed once, gradually or at a stroke. If no such shape fits the window, its
    older part is dropped until one does, or until only two years are left.
    """

    def bins_of(hours: float, *, seasons: bool) -> Bins:
        edges, season = _edges(window, hours)
        faults, exposure = timeline.between(edges), np.diff(served(edges))
        # Faults are spread over the time before them, in some of which nothing may have served.
        exposure = np.maximum(exposure, 1e-6 * exposure.max() * (faults > 0))
        return Bins(edges, faults, exposure, season * seasons)

    years = window.hours / CALENDAR_YEAR
    tells_seasons = years >= 2 * _NEARLY
    hours = window.hours
    shortest = max(2 * CALENDAR_YEAR if tells_seasons else hours / 4, 6 * window.resolution.length)
    fit = ShapeFit(bins_of(hours, seasons=tells_seasons), timeline.clump)
    if years >= _NEARLY and not tells_seasons:
        return PresentRate(_within_two_years(fit, bins_of(hours, seasons=True)), True)
    while fit.misfits and hours > shortest:
        hours = max(_SHRINK * hours, shortest)
        fit = ShapeFit(bins_of(hours, seasons=tells_seasons), timeline.clump)
    return PresentRate(fit.present(), tells_seasons)


def _within_two_years(trend: ShapeFit, by_season: Bins) -> Estimate:
    """Estimate the rate where there are too few years to compare a season with itself.

    A change counts if no yearly wave is like it. The interval allows for either.
    """
    changed, averaged = trend.present(), ShapeFit(by_season, 1.0)
    averaged.dispersion = trend.dispersion
    steady = averaged.steady()
    lead = trend.log_likelihood - wave_log_likelihood(trend.bins, CALENDAR_YEAR)
    is_change = lead > trend.dispersion and not trend.misfits
    either = Estimate(steady.mean, min(steady.low, changed.low), max(steady.high, changed.high))
    return replace(either, mean=changed.mean) if is_change else either


def _edges(window: Window, hours: float) -> tuple[Floats, Ints]:
    """Cut the window's last so many hours into bins, and number their seasons."""
    resolution, years = window.resolution, hours / CALENDAR_YEAR
    months = 1 if years <= 12 else 3 if years <= 24 else 12 * math.ceil(years / _MOST_BINS)
    if resolution.months:
        months = math.lcm(months, resolution.months)
        periods = np.arange(math.ceil(hours / resolution.length) + 1)
        periods *= months // resolution.months
        # Counting back from the last whole period leaves a short one, if any, at the end.
        edges = resolution.start_of(np.full(len(periods), window.end), -periods)
        width = months * CALENDAR_YEAR / 12
    else:
        width = months * CALENDAR_YEAR / 12
        if years < _NEARLY:
            # Whole weeks hide the working week.
            weeks = _WEEK * math.ceil(hours / _BINS_IN_A_SHORT_LOG / _WEEK)
            width = max(weeks if hours > 8 * _WEEK else hours / 12, resolution.length)
        edges = window.end - width * np.arange(math.ceil(hours / width) + 1)
    start = max(window.start, edges[edges >= window.end - hours - width / 2].min())
    start = window.start if hours == window.hours else start
    edges = np.unique([start, *edges[edges > start + width / 20], window.end])
    season = np.arange(len(edges) - 1)[::-1] % max(12 // months, 1)
    return edges, season
