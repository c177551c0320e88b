"""A life table: the faults and the time at risk, by group, period of the log, origin and age."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.learning.ageing.hazard import ORIGINS
from diagsim.records.spells import Spells

# Ages are binned in units of their group's typical age: coarsely at first, where little happens.
_EARLY_EDGES = np.append(0, np.geomspace(1e-3, 0.2, 10)[:-1])
_LATER, _LOG_STEP, _MOST_BINS = 0.2, 0.16, 40


@dataclass(frozen=True)
class Counts:
    """Arrays by group, period and then origin and age. `age` is the same in all periods."""

    faults: Floats
    time: Floats  # At risk, times each component's weight.
    age: Floats  # The mean over that time.
    origin: Ints


class LifeTable:
    """The spells, cut into pieces at the `edges` of the periods, and placed among bins of age.

    `entry` and `origin` are each spell's, and `pace` is the age that a component gains in an hour.
    """

    def __init__(
        self, spells: Spells, entry: Floats, origin: Ints, pace: Floats, group: Ints, edges: Floats
    ) -> None:
        spell, period, self.start, self.end, self.faults = _pieces(spells, edges)
        self.component, self.pace = spells.component[spell].astype(np.int32), pace
        periods, own = len(edges) - 1, group.astype(np.int32)[self.component]
        born = spells.start - entry
        young, old = (
            (time - born[spell]) * pace[self.component] for time in (self.start, self.end)
        )
        lived, moment = (totals(own, old**n - young**n, group.max() + 1) for n in (1, 2))
        self._typical = np.divide(moment, 2 * lived, out=np.ones(len(lived)), where=lived > 0)
        young, old = young / self._typical[own], old / self._typical[own]
        top = 1.001 * max(old.max(), 1)
        bins = min(int(np.log(top / _LATER) / _LOG_STEP) + 1, _MOST_BINS)
        self._edges = np.append(_EARLY_EDGES, np.geomspace(_LATER, top, bins + 1))
        self._shape = len(lived), periods, len(ORIGINS), len(self._edges) - 1
        row = (
            (own * periods + period) * len(ORIGINS) + origin.astype(np.int8)[spell]
        ) * self._shape[3]
        self._ends = []  # Where each piece starts and ends: its cell, and how far into that.
        for age in young, old:
            at = np.searchsorted(self._edges[1:], age, side="right")
            self._ends.append((row + at.astype(np.int32), np.maximum(age - self._edges[at], 0)))

    def counts(self, weights: Floats) -> Counts:
        """Add up the pieces. A component's weight multiplies its hazard."""
        weight, widths = (weights / self.pace)[self.component], np.diff(self._edges)
        stops, time, moment = (
            np.subtract(*(self._total(at, weight * past**n) for at, past in self._ends[::-1]))
            for n in range(3)
        )
        passing = np.cumsum(stops[..., ::-1], axis=-1)[..., ::-1] - stops
        time = np.maximum(time + passing * widths, 0)
        moment, lived = (moment + passing * widths**2).sum(axis=1) / 2, time.sum(axis=1)
        into = np.divide(moment, lived, out=lived * 0 + widths / 2, where=lived > 1e-9 * widths)
        groups, periods, _, bins = self._shape
        return Counts(
            self._total(self._ends[1][0], self.faults).reshape(groups, periods, -1),
            time.reshape(groups, periods, -1) * self._typical[:, None, None],
            (self._edges[:-1] + into.clip(0, widths)).reshape(groups, -1) * self._typical[:, None],
            np.tile(np.repeat(ORIGINS, bins), (groups, 1)),
        )

    def expected(self, hazards: Floats) -> Floats:
        """Return each piece's expected faults at a weight of 1, from a hazard for each cell."""
        hazards = (hazards * self._typical[:, None, None]).reshape(self._shape)
        in_bin = hazards * np.diff(self._edges)
        before, hazards = (np.cumsum(in_bin, axis=-1) - in_bin).ravel(), hazards.ravel()
        young, old = (before[at] + hazards[at] * past for at, past in self._ends)
        return np.asarray(np.maximum(old - young, 0) / self.pace[self.component])

    def _total(self, cell: Any, weights: Floats) -> Floats:
        return totals(cell, weights, int(np.prod(self._shape))).reshape(self._shape)


def _pieces(spells: Spells, edges: Floats) -> tuple[Any, Any, Floats, Floats, Any]:
    """Cut the spells at the edges. Return each piece's spell, period, start, end and faults.

    There may be millions, so they are held in small types.
    """
    first, last = (np.searchsorted(edges[1:-1], time) for time in (spells.start, spells.end))
    within = [np.flatnonzero((first <= at) & (at <= last)) for at in range(len(edges) - 1)]
    spell = np.concatenate(within, dtype=np.int32)
    period = np.repeat(np.arange(len(within), dtype=np.int8), [len(some) for some in within])
    start = np.maximum(spells.start[spell], edges[period])
    end = np.minimum(spells.end[spell], edges[period + 1])
    return (
        spell,
        period,
        start,
        end,
        spells.faults.astype(np.float32)[spell] * (period == last[spell]),
    )
