"""The fraction failed by each age, estimated with no distribution assumed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.lives.data import LifeData

_ENOUGH_AT_RISK = 5
_MOST_ROUNDS = 3000
_MOST_AGES = 200  # Of Turnbull's estimate. A plot can show no more.


class Steps(NamedTuple):
    """A step function: the ages at which it rises, and the fraction failed by each.

    `positions` are for a probability plot, which cannot show 0 or 1. They are halfway up each
    step for exact failures, and at the top for inspections unless every unit has then failed.
    """

    ages: Floats
    failed: Floats
    positions: Floats


def fraction_failed(
    data: LifeData, group: int = 0, survival: Callable[[float], float] | None = None
) -> Steps:
    """Kaplan and Meier's estimate for one group, or Turnbull's if failures lie in intervals.

    Spells of unknown age are left out. If hardly any unit was watched from new, the estimate
    starts at the age when a few were. The chance of reaching that is `survival(age)`, or else 1.
    """
    own = data.rows((data.group == group) & ~data.age_unknown & (data.count > 0))
    since = _first_well_watched(own) if own.entry.any() else 0.0
    if since:
        own = own.rows(own.time > since)
        own = replace(own, entry=np.maximum(own.entry, since))
    if not own.failed.any():
        return Steps(*np.zeros((3, 0)))
    exact = np.isnan(own.after).all()
    ages, hazard = _kaplan_meier(own) if exact else _turnbull(own)
    reaching = survival(since) if since and survival else 1.0
    running = 1 - reaching * np.cumprod(np.concatenate([[1], 1 - hazard]))
    before, failed = running[:-1], running[1:]
    halfway = np.isin(ages, own.time[own.failed & np.isnan(own.after)]) | (failed > 1 - 1e-9)
    # Turnbull's rounds leave traces at ages that are on their way to having no step.
    rising = failed - before > (0 if exact else 0.001 * reaching / own.count.sum())
    positions = np.where(halfway, (before + failed) / 2, failed)
    return Steps(ages[rising], failed[rising], positions[rising])


def _first_well_watched(data: LifeData) -> float:
    """The first entry at which several units are at risk.

    Before that, one failure could take the estimate straight to 1.
    """
    ages = np.unique(data.entry)
    first, last = np.searchsorted(ages, [data.entry, data.time])
    at_risk = _covering(first, last, data.count, len(ages))
    return float(ages[np.argmax(at_risk >= min(_ENOUGH_AT_RISK, at_risk.max() / 2))])


def _kaplan_meier(data: LifeData) -> tuple[Floats, Floats]:
    """The ages of failures, and the share of the units at risk that failed at each."""
    ages = np.unique(data.time[data.failed])
    last = np.searchsorted(ages, data.time, side="right")
    first = np.minimum(np.searchsorted(ages, data.entry, side="right"), last - data.failed)
    failures = totals(last[data.failed] - 1, data.count[data.failed])
    return ages, np.minimum(failures / _covering(first, last, data.count, len(ages)), 1)


def _turnbull(data: LifeData) -> tuple[Floats, Floats]:
    """The same for failures within intervals, by expectation and maximisation.

    Each round shares a failure among the ages of its interval, and then counts as Kaplan and
    Meier do. So late entry needs no imagined units, which would slow it down.
    """
    failed = data.failed
    start = np.fmax(data.after, np.where(np.isnan(data.after), np.nan, data.entry))[failed]
    end, count = data.time[failed], data.count[failed]
    # A failure may also have come just before another unit's entry, within its interval.
    entries = np.unique(data.entry)
    spanned = np.searchsorted(entries, [np.fmin(start, end), end], side="right")
    ages = np.union1d(end, entries[_covering(spanned[0], spanned[1], count, len(entries)) > 0.5])
    if len(ages) > _MOST_AGES:  # Keep the earliest, which a probability plot spreads out.
        ranks = np.linspace(0, 1, _MOST_AGES) ** 2 * (len(ages) - 1)
        ages = ages[np.unique(ranks.round().astype(int))]
    size = len(ages)
    last = np.searchsorted(ages, end) + 1
    first = np.where(np.isnan(start), size, np.searchsorted(ages, start, side="right"))
    first = np.minimum(first, last - 1)
    entered, left = np.searchsorted(ages, [data.entry, data.time], side="right")
    entered[failed], left[failed] = np.minimum(entered[failed], first), first
    surely_at_risk = _covering(entered, left, data.count, size)
    spans, place = np.unique(first * (size + 1) + last, return_inverse=True)
    (first, last), count = np.divmod(spans, size + 1), totals(place, count)

    hazard = np.full(size, 1 / (size + 1))
    for _ in range(_MOST_ROUNDS):
        # A hazard of 1 would leave no chance for the units that enter after it.
        surviving = np.concatenate([[1], np.cumprod(1 - np.minimum(hazard, 1 - 1e-6))])
        weight = count / np.maximum(surviving[first] - surviving[last], 1e-300)
        share = _covering(first, last, weight, size)
        beyond = _covering(first, last, weight * surviving[last], size)
        failures = -np.diff(surviving) * share
        at_risk = surely_at_risk + surviving[:-1] * share - beyond
        before, hazard = hazard, (failures / np.maximum(at_risk, 1e-300)).clip(0, 1)
        if np.abs(hazard - before).max() < 1e-10:
            break
    return ages, np.where(hazard > 1 - 1e-5, 1, hazard)


def _covering(first: Ints, last: Ints, weight: Floats, size: int) -> Floats:
    """At each place, the weight of the rows whose span from `first` up to `last` holds it."""
    return np.cumsum(totals(first, weight, size + 1) - totals(last, weight, size + 1))[:size]
