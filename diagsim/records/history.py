"""All that happened to each component, in order: its faults, renewals and times of observation."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.records.records import Events, Records
from diagsim.records.resolution import DAY
from diagsim.records.window import Window, chance_of_silence

# The kinds of event, in the order that they take when they share a time.
INSTALLED, OPEN, FAULT, RENEWAL, CLOSE = range(5)

_FIRST_DATES, _FEW_DATES = 10, 3
# A silence needs no explaining if it is within so many of the log's longest gap, or this likely.
_USUAL_SILENCE, _USUAL_CHANCE = 2, 0.05


@dataclass(frozen=True)
class History:
    """Events by component and then by time. A component is watched from each OPEN to a CLOSE.

    An event that is dated by its day or month stands in the middle of that period.
    """

    component: Ints
    time: Floats
    kind: Ints
    leeway: Floats  # How much earlier or later it may have come.
    count: Floats  # The faults of a component that share a time are one event.
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, records: Records, ages_now: Floats | None = None) -> History:
        window = records.window
        if window is None:
            raise _no_window(records)
        first, last = _service(records, window, ages_now)
        start, end, notes = _watched(records, window, first, last)
        dated = np.flatnonzero(np.isfinite(first) & (not records.service_is_inferred))
        groups = [_events(INSTALLED, dated, first[dated])]
        edges = [start, *(edge for gap in window.gaps for edge in gap), end]
        for opens, closes in list(pairwise(edges))[::2]:
            own = np.flatnonzero(np.maximum(first, opens) <= np.minimum(last, closes))
            groups.append(_events(OPEN, own, np.maximum(first[own], opens)))
            groups.append(_events(CLOSE, own, np.minimum(last[own], closes)))
        starts = np.empty(0) if records.time is None else records.time
        ends = np.minimum(window.resolution.end_of(starts), window.end)
        faults = Events(records.component, starts, ends)
        time, leeway = _middles(faults, first, last)
        groups.append(_events(FAULT, faults.component, time, leeway, records.count))
        renewed = _middles(records.renewals, first, last)[0]
        fault = records.renewals.first_meeting(faults)
        renewed[fault >= 0] = time[fault[fault >= 0]]
        groups.append(_events(RENEWAL, records.renewals.component, renewed))
        return replace(_in_order(groups), notes=notes)

    def with_faults(self, component: Ints, time: Floats, leeway: Floats, count: Floats) -> History:
        return _in_order([self, _events(FAULT, component, time, leeway, count)])

    def after_earlier_faults(self, records: Records) -> History:
        """With the faults from before the window as renewals, which tell the units' ages."""
        assert records.window is not None
        earlier = records.earlier
        time = np.minimum((earlier.start + earlier.end) / 2, records.window.start)
        if not len(time):
            return self
        added = _in_order([self, _events(RENEWAL, earlier.component, time)])
        return replace(added, notes=self.notes)

    def fault_by_fault(self) -> History:
        """With an event for each single fault."""
        each = np.repeat(np.arange(len(self.time)), np.maximum(self.count, 1).astype(int))
        count = np.minimum(self.count[each], 1)
        component, time, kind = self.component[each], self.time[each], self.kind[each]
        return History(component, time, kind, self.leeway[each], count, self.notes)

    def latest(self, chosen: Bools) -> Ints:
        """For each event, its component's last chosen one up to and including it, or -1."""
        at = np.maximum.accumulate(np.where(chosen, np.arange(len(chosen)), -1))
        return np.where(self.component[at] == self.component, at, -1)

    def before(self, positions: Ints) -> Ints:
        """For each event, the entry of its component's event before it, or -1."""
        is_own = np.diff(self.component, prepend=-1) == 0
        return np.where(is_own, np.roll(positions, 1), -1)

    def is_with_previous(self, kind: int) -> Bools:
        """Which events come at the very time of their component's last event of this kind."""
        at = self.latest(self.kind == kind)
        return np.asarray((at >= 0) & (self.time[at] == self.time))


def _no_window(records: Records) -> InputError:
    if records.time is None and records.count.any():
        remedy = f"Name the faults' times with {option('time')}."
    else:
        remedy = f"Its rows do not tell, so give {option('since')} and {option('until')}."
    source = records.rows[0].source
    return InputError(f"{source}: lives need the time for which the log was kept. {remedy}")


def _events(kind: int, component: Ints, time: Floats, leeway: Any = 0, count: Any = 0) -> History:
    none = np.zeros(len(time))
    return History(component, time, np.full(len(time), kind), none + leeway, none + count)


def _in_order(groups: list[History]) -> History:
    def joined(name: str) -> Any:
        return np.concatenate([getattr(group, name) for group in groups])

    component, time, kind = joined("component"), joined("time"), joined("kind")
    order = np.lexsort((kind.astype(np.int8), time, component))
    component, time, kind = component[order], time[order], kind[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(component) != 0) | (np.diff(time) != 0) | (np.diff(kind) != 0)
    first = np.flatnonzero(is_new)
    count = np.add.reduceat(joined("count")[order], first)
    return History(
        component[first], time[first], kind[first], joined("leeway")[order][first], count
    )


def _service(records: Records, window: Window, ages_now: Floats | None) -> tuple[Floats, Floats]:
    """When each component entered and left service, with -inf and inf for no date."""
    inventory = records.inventory
    first, last = np.full(len(inventory), -np.inf), np.full(len(inventory), np.inf)
    if inventory.in_service is not None and inventory.retired is not None:
        first, last = inventory.in_service.copy(), inventory.retired.copy()
    if window.resolution.length == DAY:
        # As a fault does, so that a life from one date to another is a whole number of days.
        for times, shift in (first, DAY / 2), (last, -DAY / 2):
            known = np.flatnonzero(np.isfinite(times))
            times[known] += shift * (times[known] % DAY == 0)
    if ages_now is not None:
        born = inventory.today - ages_now
        # A unit that the log shows to have been there earlier is not the first in its place.
        earliest = np.full(len(inventory), np.inf)
        np.minimum.at(earliest, records.renewals.component, records.renewals.start)
        if records.time is not None:
            np.minimum.at(earliest, records.component, records.time)
        first = np.where(np.isinf(first) & (born < earliest), born, first)
    return first, np.maximum(first, last)


def _middles(events: Events, first: Floats, last: Floats) -> tuple[Floats, Floats]:
    """The middle of the part of each period that lies in service, and half of that part."""
    first, last = first[events.component], last[events.component]
    start, end = np.clip(events.start, first, last), np.clip(events.end, first, last)
    is_brief = events.end - events.start <= DAY
    middle = np.where(
        is_brief, np.clip((events.start + events.end) / 2, first, last), (start + end) / 2
    )
    return middle, np.where(is_brief | (start == end), events.end - events.start, end - start) / 2


def _watched(
    records: Records, window: Window, first: Floats, last: Floats
) -> tuple[float, float, tuple[str, ...]]:
    """From when to when the units were watched, and notes where that is not the window.

    A log that opens with a fault was kept for some time before it: since the fleet was new, if
    its first fault came soon enough for that, and else for about one gap between faults.
    """
    start, end, notes = window.start, window.end, []
    if records.time is None or not len(records.time) or window.resolution.length > DAY:
        return start, end, ()
    dates, clock = np.unique(records.time), records.inventory.hours_served
    gaps = np.diff(clock(np.append(dates, end) if window.end_is_stated else dates))

    def is_usual(*silence: float) -> bool:
        if len(dates) == 1 or not gaps.any():
            return True
        ratio = clock(np.array(silence))[1] / gaps.max()
        return bool(ratio <= _USUAL_SILENCE or chance_of_silence(ratio, len(gaps)) > _USUAL_CHANCE)

    if window.opened_by_fault:
        new, older = float(first.min()), first[first < start]
        # Where units came over the years, a log that began later leaves a short silence too.
        is_telling = len(dates) <= _FEW_DATES or not len(older) or np.median(older) <= new + DAY
        if -np.inf < new < start and is_telling and is_usual(new, start):
            start = new
        elif len(dates) == 1 and window.hours <= DAY and new < start:
            raise _no_window(records)
        else:
            early = dates[:_FIRST_DATES]
            start -= np.ptp(early) / (len(early) - 1) if len(early) > 1 else window.hours
        known = records.earlier.end
        start = max(start, min(float(known.max(initial=-np.inf)), window.start), window.earliest)
        if new < start or start < window.start:
            notes.append(
                f"Units count as watched from {window.named(max(start, new))}, going by the "
                f"first faults. If you know when the log began, give {option('since')}."
            )
    gone = float(last.max())
    if not window.end_is_stated and end < gone < np.inf and is_usual(end, gone):
        end = gone
        notes.append(f"Units count as watched until the last left, at {window.named(gone)}.")
    return start, end, tuple(notes)
