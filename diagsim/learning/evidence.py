"""What a learner is given, and what it has to do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.learning.ages import Ages, dated_spells, spells_until
from diagsim.records.inventory import Inventory

if TYPE_CHECKING:
    from diagsim.records.records import Records
    from diagsim.records.spells import Spells
    from diagsim.records.window import Window

__all__ = ["Ages", "Evidence", "Inventory", "Learner"]


@dataclass(frozen=True)
class Evidence:
    """An inventory and its fault log, as a learner's `fit` is given them.

    Attributes
    ----------
    inventory : Inventory
        The components: their `ids`, `attributes`, `exposure` and service dates.
    component : array of int
        For each row of the log, oldest first, the position of its component in the inventory.
    count : array of float
        The faults in each row.
    time : array of float or None
        Each row's time in hours. For a day or a total, it is the start of that period.
    everything_in_service : bool
        Whether to predict also for the components that are retired or not yet installed.
    window : Window or None
        The window of observation. Without one, it runs from the first row to the last.
    unplaced : array of float or None
        Each component's further faults, whose times are unknown or doubtful.
    spells : Spells or None
        Each stretch for which a unit was watched: its `component`, its `start` and `end` on the
        log's clock, its age at `entry`, and the `faults` that ended it. It is None if the log tells
        no ages, as with no times, or with totals.
    ages : Ages or None
        The time since each component's last fault or renewal, now. It is None when `spells` is.
    faults : array of float
        How many faults each component has had.
    exposure : array of float
        Each component's exposure now, or 0 if it is out of service. Multiply a rate by this.
    past_exposure : array of float
        Its exposure times the share of the window that it served. Divide faults by this.
    span : float
        The length of the window in hours, or 0 if the log has no times.
    period : float
        The hours that each row covers.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> class AddOne:
    ...     def fit(self, evidence):
    ...         return (evidence.faults + 1) / evidence.past_exposure * evidence.exposure
    >>> diagsim.learn(pumps, faults, learner=AddOne).probabilities.round(2).tolist()
    [0.78, 0.09, 0.13]
    """

    inventory: Inventory
    component: Ints
    count: Floats
    time: Floats | None = None
    everything_in_service: bool = False
    window: Window | None = None
    unplaced: Floats | None = None
    spells: Spells | None = None

    @classmethod
    def of(
        cls, inventory: Inventory, component: ArrayLike, time: ArrayLike | None = None
    ) -> Evidence:
        """Make evidence from a log with one fault in each row."""
        rows = np.asarray(component, np.int64)
        return cls(
            inventory, rows, np.ones(len(rows)), None if time is None else np.asarray(time, float)
        )

    @classmethod
    def from_records(cls, records: Records) -> Evidence:
        """Make evidence from a user's own tables."""
        return cls(
            records.inventory,
            records.component,
            records.count,
            records.time,
            window=records.window,
            unplaced=records.undated + records.isolated,
            spells=dated_spells(records),
        )

    @property
    def ages(self) -> Ages | None:
        """The time since each component's last fault or renewal, if the log tells it."""
        return cast(Ages, self.spells.present) if self.spells else None

    @cached_property
    def faults(self) -> Floats:
        """How many faults each component has had."""
        placed = totals(self.component, self.count, len(self.inventory))
        return placed if self.unplaced is None else placed + self.unplaced

    @cached_property
    def exposure(self) -> Floats:
        """Each component's exposure for the next fault: 0 unless it is in service."""
        inventory = self.inventory
        if inventory.retired is None or self.everything_in_service:
            return inventory.exposure
        return inventory.exposure * inventory.is_serving

    @cached_property
    def past_exposure(self) -> Floats:
        """Each component's exposure times the share of the window for which it was in service."""
        return self.discounted(np.inf)[1]

    @property
    def span(self) -> float:
        """The length of the window in hours, or 0 if the log has no times."""
        start, end = self._ends
        return end - start

    @property
    def period(self) -> float:
        """The hours that each row covers."""
        return self.window.resolution.length if self.window else 0.0

    @property
    def _ends(self) -> tuple[float, float]:
        if self.window is not None:
            return self.window.start, self.window.end
        if self.time is None or not len(self.time):
            return 0.0, 0.0
        return float(self.time[0]), float(self.time[-1])

    def first(self, rows: int) -> Evidence:
        """What was known after so many rows. Faults at unknown times may have come later."""
        time, window = None if self.time is None else self.time[:rows], None
        if self.window is not None and time is not None and rows:
            window = replace(self.window, end=self.time_after(rows))
        component, count = self.component[:rows], self.count[:rows]
        spells = spells_until(self.spells, window.end) if self.spells and window else None
        return replace(
            self,
            component=component,
            count=count,
            time=time,
            window=window,
            unplaced=None,
            spells=spells,
        )

    def time_after(self, rows: int) -> float:
        """The time by which so many rows, one or more, had been logged."""
        assert self.time is not None
        return min(float(self.time[rows - 1]) + self.period, self._ends[1])

    def cuts(self, rows: ArrayLike) -> list[int]:
        """These numbers of rows, each raised so that rows of the same time stay together."""
        cuts = np.asarray(rows, int)
        if self.time is not None and self.span:
            cuts = np.searchsorted(self.time, self.time[np.maximum(cuts - 1, 0)], side="right")
        return sorted(set(cuts.tolist()) - {0})

    def discounted(self, half_life: float) -> tuple[Floats, Floats]:
        """Faults and past exposure, when the weight of the past halves every so many hours."""
        inventory, faults = self.inventory, self.faults
        if self.time is None or not self.span:
            return faults, inventory.exposure
        start, end = self._ends

        def weight_if_logged(time: Any) -> Any:
            age = np.clip(time, start, end) - end
            return age if half_life == np.inf else np.exp2(age / half_life) * half_life / np.log(2)

        def weight_before(time: Any) -> Any:
            window = self.window
            return window.observed(weight_if_logged, time) if window else weight_if_logged(time)

        whole = weight_before(end) - weight_before(start)
        if half_life < np.inf:
            ages = np.minimum(self.time + self.period / 2 - end, 0)
            faults = totals(self.component, self.count * np.exp2(ages / half_life), len(inventory))
            if self.unplaced is not None:
                faults += self.unplaced * whole / self.span
        if inventory.in_service is None or inventory.retired is None:
            return faults, inventory.exposure
        share = (weight_before(inventory.retired) - weight_before(inventory.in_service)) / whole
        # One that failed at the very edge of the window was in service for some time, not none.
        least = (faults > 0) / max(100, len(self.time))
        return faults, inventory.exposure * np.maximum(share, least)


class Learner(Protocol):
    """What a learner has to do. It is given as an instance, or as a class with no arguments.

    If its weights depend on `Evidence.ages`, it may also have a method `weights_at(ages, hours)`,
    which gives them for the next so many hours from other `Ages`. `compare` then keeps them up to
    date as units fail and are renewed.
    """

    def fit(self, evidence: Evidence) -> ArrayLike:
        """Each component's weight as the next to fail. The weights need not add up to 1."""
