"""How a log's faults build up over its window, all components together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats, totals
from diagsim.records.resolution import DAY
from diagsim.records.window import Window

# A day's faults are a batch if there are so many, and so many times what a busy day has.
_SMALLEST_BATCH, _BATCH_RATIO = 8, 5
_FEWEST_DAYS_FOR_BATCHES = 8


@dataclass(frozen=True)
class Timeline:
    """The faults whose dates can be trusted, as a running total that rises in straight lines."""

    times: Floats
    running_total: Floats
    clump: float  # How many faults come at once, where that is plain from the dates.
    batch_days: Floats  # The days on which far more faults were entered than can have come.
    batched: float  # The faults in those batches that came at some other time in the window.

    @classmethod
    def of(cls, time: Floats, count: Floats, window: Window) -> Timeline:
        """From the start of each row's period, in order, and its count."""
        resolution = window.resolution
        batch_days, batched = np.empty(0), 0.0
        if window.dated and resolution.length <= DAY:
            count, batch_days, batched = _without_batches(time, count, window)
        starts, date_of_row = np.unique(time, return_inverse=True)
        faults = totals(date_of_row, count)
        ends = np.minimum(resolution.end_of(starts), window.end)
        covered = (ends - starts).sum() / window.hours
        clump = _clump(ends, faults) if covered < 0.25 else 1.0
        # A window that opens on a fault would hold one too many, unless most periods have some.
        if window.opened_by_fault and len(faults):
            faults[0] *= covered
        after = np.cumsum(faults)
        if resolution.length > DAY:
            ends = np.column_stack([starts, ends]).ravel()
            after = np.column_stack([after - faults, after]).ravel()
        # Otherwise a date's faults are spread over the time since the date before. That keeps the
        # fault that closes the window from looking like a rise, and suits entries that catch up.
        times, after = np.append(window.start, ends), np.append(0, after)
        if resolution.length <= DAY and window.gaps:
            resumed = np.array(window.gaps)[:, 1]
            at = np.searchsorted(times, resumed)
            times, after = np.insert(times, at, resumed), np.insert(after, at, after[at - 1])
        return cls(times, after, clump, batch_days, batched)

    @property
    def faults(self) -> float:
        return float(self.running_total[-1])

    def between(self, edges: Floats) -> Floats:
        """The faults from each of these times to the next."""
        return np.diff(np.interp(edges, self.times, self.running_total))


def _clump(dates: Floats, faults: Floats) -> float:
    """The size of a typical fault's clump, unless the counts just grow with the time between."""
    if len(dates) < 2 or not faults[1:].any():
        return 1.0
    due = np.diff(dates) * faults[1:].sum() / (dates[-1] - dates[0])
    scatter = ((faults[1:] - due) ** 2).sum() / due.sum() if len(dates) > 2 else np.inf
    return max(float(min(faults @ faults / faults.sum(), scatter)), 1.0)


def _without_batches(time: Floats, count: Floats, window: Window) -> tuple[Floats, Floats, float]:
    """The counts with each batch cut down to a usual day's, its days, and the faults cut."""
    days, day_of_row = np.unique(time // DAY, return_inverse=True)
    faults = totals(day_of_row, count)
    active = faults[faults > 0]
    if len(active) < _FEWEST_DAYS_FOR_BATCHES:
        return count, np.empty(0), 0.0
    busy = np.quantile(active, 0.95, method="lower")
    # After a silence, a day may just be catching up.
    pace = np.minimum(faults, busy).sum() / (window.hours / DAY)
    due = pace * np.diff(days, prepend=days[0])
    is_batch = (faults >= _SMALLEST_BATCH) & (faults > _BATCH_RATIO * np.maximum(busy, due))
    kept = np.where(is_batch, np.maximum(np.median(active), due), faults)
    # A batch on the first day is a backlog from before the window.
    cut = (faults - kept)[int(window.opened_by_fault) :].sum()
    return count * (kept / np.maximum(faults, 1))[day_of_row], days[is_batch] * DAY, float(cut)
