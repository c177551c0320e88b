"""How old each component's unit is, now or at some moment of the log."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.records.records import Records
from diagsim.records.spells import PresentAges, Spells, spells_of


@dataclass(frozen=True)
class Ages(PresentAges):
    """The time since each component's last fault or renewal.

    Attributes
    ----------
    age : array of float
        The hours since then, or since it entered service. NaN if it is not in service.
    watched : array of float
        The hours for which it has been seen to go without a renewal: its least possible age.
    may_be_younger : array of bool
        Whether `age` counts from before the log began, so that a renewal may have gone unrecorded.
    unknown : array of bool
        Whether no start is known at all. `age` is then the same as `watched`.
    after_fault : array of bool
        Whether `age` counts from a fault in the log.
    """

    after_fault: Bools


def dated_spells(records: Records) -> Spells | None:
    """Return the records' spells, with `Ages` as their present, if they tell any ages."""
    time, window = records.time, records.window
    if time is None or window is None or not window.hours or records.histories > 1:
        return None
    if window.opened_by_fault and (time == time[:1]).all():
        return None  # Nothing tells when the log began.
    # Any place that an undated fault were given would pass for an age.
    spells = spells_of(replace(records, undated=0 * records.undated))
    if spells.too_coarse or not len(spells):
        return None
    last_fault = np.full(len(records.inventory), -np.inf)
    last_fault[spells.component[spells.failed]] = spells.end[spells.failed]
    after_fault = last_fault >= records.inventory.today - spells.present.age - 1e-6
    return replace(spells, present=Ages(**vars(spells.present), after_fault=after_fault))


def follow_a_fault(spells: Spells) -> Bools:
    """Say which spells began with a fault."""
    ends_in_the_next = (np.diff(spells.component) == 0) & (spells.entry[1:] == 0)
    return np.append(False, spells.failed[:-1] & ends_in_the_next)


def ages_before(spells: Spells, time: float) -> Ages:
    """Return the ages as they stood just before this time, whatever happened then or later."""
    count = len(spells.present.age)
    first = np.searchsorted(spells.component, np.arange(count))
    begun = np.bincount(spells.component[spells.start < time], minlength=count)
    at = np.minimum(first + np.maximum(begun - 1, 0), len(spells) - 1)
    has_failed = (spells.faults[at] > 0) & (spells.end[at] < time)
    watched = np.where(begun, time - np.where(has_failed, spells.end[at], spells.start[at]), np.nan)
    began_with_fault = (begun > 1) & (spells.faults[at - 1] > 0) & (spells.entry[at] == 0)
    goes_on = (begun > 0) & ~has_failed
    return Ages(
        age=watched + spells.entry[at] * goes_on,
        watched=watched,
        may_be_younger=spells.may_be_younger[at] & goes_on,
        unknown=spells.age_unknown[at] & goes_on,
        after_fault=(begun > 0) & (has_failed | began_with_fault),
    )


def spells_until(spells: Spells, time: float) -> Spells | None:
    """Return what was known of the spells at this time, or None if none had begun."""
    kept = (spells.start < time) | (spells.end <= time)
    if not kept.any():
        return None
    arrays: dict[str, Any] = {
        name: values[kept]
        for name, values in vars(spells).items()
        if isinstance(values, np.ndarray)
    }
    cut = replace(spells, **arrays)
    is_open = cut.end > time
    return replace(
        cut,
        end=np.minimum(cut.end, time),
        time=np.where(is_open, cut.entry + time - cut.start, cut.time),
        after=np.where(is_open, np.nan, cut.after),
        faults=cut.faults * ~is_open,
        present=ages_before(spells, np.nextafter(time, np.inf)),
    )
