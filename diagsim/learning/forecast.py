"""What a learner makes of a user's records: shares of the next fault, and faults a year."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from diagsim.common.arrays import Floats
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import TAIL
from diagsim.common.options import option
from diagsim.learning.blend import Blend
from diagsim.learning.evidence import Evidence, Inventory, Learner
from diagsim.learning.present_rate import present_rate, time_of_change
from diagsim.learning.registry import probabilities
from diagsim.learning.within import fails_within, hours_in_service, no_rate
from diagsim.records.records import Records
from diagsim.scenario.units import YEAR

_FAR = 2  # A present rate is pointed out if it is so many times the average, or the reverse.


@dataclass(frozen=True)
class Forecast:
    """A fitted learner's shares and faults a year. Arrays have an entry for each component."""

    records: Records
    faults: Floats
    shares: Floats
    yearly_shares: Floats  # Of the faults of a year. They differ from `shares` only by ages.
    uncertainty: Floats | None  # Each share's variance over its square, if the learner tells it.
    yearly: Estimate | None  # Faults a year, of all the components in service together.
    notes: list[str]
    fails_within: Floats | None  # The probability of a fault in the time that was asked about.

    @classmethod
    def of(cls, learner: Learner, records: Records, within: float | None = None) -> Forecast:
        """Fit the learner to the records, and look ahead by so many hours as `within` says."""
        if within and records.timeline is None:
            raise no_rate(records)
        inventory, evidence = records.inventory, Evidence.from_records(records)
        # The rates of retired components are needed too, to tell what their leaving changed.
        weights = probabilities(learner, replace(evidence, everything_in_service=True))
        blend = learner if isinstance(learner, Blend) and learner.model else None
        lasting = blend.long_run_weights() if blend else weights
        shares, lasting = (as_shares(it, inventory) for it in (weights, lasting))
        yearly, notes = faults_a_year(records, lasting)
        if yearly and blend and blend.model and inventory.retired is not None:
            # The total is less sure where the fleet is now made up of units that were seldom seen.
            past = blend.model.rates * evidence.past_exposure
            change = lasting * inventory.is_serving - past / past.sum()
            yearly = _widened(yearly, blend.model.variance_of(change))
        chances = None
        if within:
            if yearly is None:
                raise no_rate(records)
            hours = hours_in_service(inventory, inventory.today, within)
            chances = fails_within(learner, lasting, yearly, hours, evidence.ages)
        uncertainty = blend.uncertainty() if blend else None
        shares = yearly_shares = shares * inventory.is_serving
        if yearly and blend and blend.uses_ages:
            # The oftener a component fails, the less its present age tells of a whole year.
            by_age = np.maximum(1 - lasting * yearly.mean, 0)
            mixed = lasting + by_age * (shares - lasting)
            yearly_shares = as_shares(mixed, inventory) * inventory.is_serving
        return cls(
            records, evidence.faults, shares, yearly_shares, uncertainty, yearly, notes, chances
        )

    @property
    def yearly_per_exposure(self) -> Estimate | None:
        """Faults a year for each unit of the exposure that is in service."""
        inventory = self.records.inventory
        exposure = float(inventory.exposure[inventory.is_serving].sum())
        return self.yearly.scaled(1 / exposure) if self.yearly else None

    def ranking(self) -> pd.DataFrame:
        """Every component, riskiest first, with 95% intervals where the learner gives them."""
        shares, yearly, consequence = self.shares, self.yearly, self.records.consequence
        table = pd.DataFrame(
            {
                "id": self.records.inventory.ids,
                "faults": self.faults.astype(int),
                "probability": shares,
            }
        )
        ends = None if self.uncertainty is None else _gamma_ends(self.uncertainty)
        if ends is not None:
            table["low"], table["high"] = np.minimum(shares * ends, 1)
        if yearly:
            table["faults_per_year"] = per_year = self.yearly_shares * yearly.mean
            if ends is not None and yearly.mean:
                # The share's error and the total's are independent, so their logs add in squares.
                total = np.array([[yearly.low], [yearly.high]]) / yearly.mean
                with np.errstate(divide="ignore"):
                    reach = np.hypot(np.log(ends), np.log(total))
                table["per_year_low"] = per_year * np.exp(-reach[0])
                table["per_year_high"] = per_year * np.exp(reach[1])
        key = "probability"
        if self.fails_within is not None:
            table[key := "fails_within"] = self.fails_within
        if consequence is not None:
            table["consequence"] = consequence
            weight = "faults_per_year" if yearly and yearly.mean else "probability"
            table[key := "risk"] = consequence * table[weight]
        return table.sort_values(key, ascending=False, kind="stable", ignore_index=True)


def as_shares(weights: Floats, inventory: Inventory) -> Floats:
    """Scale the weights so that those of the components in service add up to 1."""
    weights = weights if weights[inventory.is_serving].any() else inventory.exposure
    return np.asarray(weights / weights[inventory.is_serving].sum())


def faults_a_year(records: Records, weights: Floats) -> tuple[Estimate | None, list[str]]:
    """Return the present faults a year, if the log tells them, and notes on them.

    `weights` are the components' rates relative to one another, in service or not.
    """
    inventory, timeline, window = records.inventory, records.timeline, records.window
    if window is None or timeline is None:
        return None, [_too_short()] if window else []
    if window.opened_by_fault and window.hours <= window.resolution.length <= 24:
        return None, [_too_short()]
    # A learner may rule out a component that has had faults.
    weights = weights / weights.sum() + 1e-6 * inventory.exposure / inventory.exposure.sum()
    weights /= weights[inventory.is_serving].sum()
    if not inventory.hours_served(np.array([window.start, window.end]), weights)[1]:
        return None, []
    served = partial(window.observed, partial(inventory.hours_served, weights=weights))
    found = present_rate(timeline, window, served)
    rate = found.rate.scaled(YEAR / records.histories)
    if timeline.faults:
        # Faults whose dates are missing or doubtful may belong to the window, or to another time.
        likely = (records.undated.sum() + timeline.batched) / timeline.faults
        possible = likely + records.isolated.sum() / timeline.faults
        rate = Estimate(
            float(rate.mean * (1 + likely)), rate.low, float(rate.high * (1 + possible))
        )
    notes = [] if found.has_all_seasons or not window.dated else [_PART_OF_A_YEAR]
    notes += _notes_on_change(rate.mean, records, served)
    if found.last_total_is_short:
        notes.append(
            f"The last {window.resolution.name} has far fewer faults than those before it, so it "
            "is taken as not over, and sets only the low end of faults a year. If it is complete, "
            f"give {option('until', window.spell(window.end, closing=True))}."
        )
    return rate, notes


def _notes_on_change(
    present: float, records: Records, served: Callable[[Floats], Floats]
) -> list[str]:
    """Point out faults a year that are far from the window's average.

    Dates alone cannot tell a real fall from a thin tail of planned jobs, so the reader has to.
    """
    timeline, window = records.timeline, records.window
    assert timeline is not None
    assert window is not None
    ends = np.array([window.start, window.end])
    faults = (timeline.faults + timeline.batched + records.undated.sum()) / records.histories
    average = faults * YEAR / np.diff(window.observed(lambda times: times, ends))[0]
    same_fleet = faults * YEAR / served(ends)[1]

    def is_far(rate: float) -> bool:
        return max(present, rate) > _FAR * min(present, rate)

    if not (is_far(average) or is_far(same_fleet)):
        return []
    figures = (
        f"Faults now come at {figure(present)} a year, against {figure(average)} on average "
        "over the window"
    )
    if figure(same_fleet) != figure(average):
        figures += f", or {figure(same_fleet)} with the components that are now in service"
    if is_far(same_fleet):
        what, time = "The rate", time_of_change(timeline, window, served)
    else:
        what = "What is in service"
        time = time_of_change(timeline, window, partial(window.observed, lambda t: t - t[0]))
    when = window.spell(time, closing=True) if window.dated else math.ceil(time)
    return [
        f"{figures}. {what} changed, most clearly after {'' if window.dated else 'hour '}{when}. "
        "If the later rows are not faults that have happened, such as planned jobs, or if the log "
        f"is incomplete from then on, give {option('until', when)}."
    ]


def figure(rate: float) -> str:
    """Spell a rate with two digits, or as a whole number if it has more."""
    return f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"


def _too_short() -> str:
    return (
        "The faults all have one date, so there are no faults a year. "
        f"Say what time the log covers with {option('since')} and {option('until')}."
    )


_PART_OF_A_YEAR = "The log covers less than a year, so its rate is that of its own season."


def _widened(estimate: Estimate, variance: float) -> Estimate:
    """The estimate with a further, independent error, whose log has this variance."""
    if not (estimate.mean and estimate.low):
        return estimate
    ends = np.log([estimate.low / estimate.mean, estimate.high / estimate.mean])
    reach = np.hypot(ends, special.ndtri(TAIL) * np.sqrt(variance))
    low, high = estimate.mean * np.exp(reach * [-1, 1])
    return Estimate(estimate.mean, float(low), float(high))


def _gamma_ends(variance: Floats) -> Floats:
    """The 95% interval of a gamma variable of mean 1. It is smooth, so a grid serves any number."""
    grid = np.geomspace(1e-8, 20, 400)
    ends = [special.gammaincinv(1 / grid, level) * grid for level in (TAIL, 1 - TAIL)]
    return np.array([np.interp(variance, grid, end) for end in ends])
