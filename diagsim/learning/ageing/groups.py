"""The spells of a fleet whose components are grouped by some attributes, ready to be fitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.learning.ageing.design import Design
from diagsim.learning.ageing.hazard import FAULT, RENEWAL, UNKNOWN, Hazard
from diagsim.learning.ageing.screening import groups_of
from diagsim.learning.ageing.table import LifeTable
from diagsim.learning.ages import Ages, follow_a_fault
from diagsim.learning.evidence import Evidence
from diagsim.tables.categories import Categories

_PERIODS_A_SPELL, _FEWEST_PERIODS, _MOST_PERIODS = 4, 6, 36
_MOST_PIECES = 600_000  # Each period cuts one more piece from each component's spells.
_LIKELY_RENEWED = 0.6  # A unit was likely renewed unseen, if so many renewals were due by then.


@dataclass(frozen=True)
class Assumptions:
    """One way to take what the records leave open."""

    new_together: bool = False  # The units whose age was unknown when the log began.
    renewed_unseen: bool = False  # Those that are old enough, since their in-service dates.
    exposure_is_use: bool = True  # So it makes a unit age faster. Else it is a size, like a length.


class Groups:
    """Components with the same values of the `attributes` form a `group`, and have one life.

    Ages and hazards are counted in `unit` hours: the mean time between one component's faults.
    """

    def __init__(self, evidence: Evidence, attributes: Sequence[Categories]) -> None:
        assert evidence.spells is not None
        self.evidence, self.attributes, self.spells = evidence, attributes, evidence.spells
        spells, exposure = self.spells, evidence.inventory.exposure
        self.codes, self.group = groups_of(attributes, len(exposure))
        self.faults, self.hours = self._total(spells.faults), self._total(spells.end - spells.start)
        self.exposure = np.maximum(exposure * (self.hours.sum() / (exposure @ self.hours)), 1e-12)
        self.unit = float(self.hours.sum() / self.faults.sum())
        renewed = self._total((spells.entry == 0) & ~spells.age_unknown)
        renewals, watched = (totals(self.group, it)[self.group] for it in (renewed, self.hours))
        self._renewal_rate = renewals / np.maximum(watched, 1e-9)
        self.edges = self._periods()

    def design(self, assumed: Assumptions, *, drifts: bool) -> Design:
        """Lay out the parameters. Repeat faults get spans from the shortest that the dates tell."""
        period, longest = (
            self.evidence.period / self.unit,
            min(self.evidence.span / self.unit, 1) / 2,
        )
        shortest = min(max(2 * period, longest / 250), longest)
        spans = np.geomspace(shortest, longest, 1 + int(np.log(longest / shortest)))
        hazard = Hazard(assumed.new_together, spans, max(period / 4, longest * 1e-4))
        return Design(self.codes, self.edges, hazard, drifts)

    def table(self, assumed: Assumptions) -> LifeTable:
        """Place the spells among periods and ages."""
        spells, is_lost = self.spells, assumed.renewed_unseen & self._doubtful_spells()
        origin = _origins(spells.age_unknown | is_lost, follow_a_fault(spells))
        entry = spells.entry * ~is_lost
        return LifeTable(spells, entry, origin, self.pace(assumed), self.group, self.edges)

    def starts(self, assumed: Assumptions, ages: Ages) -> tuple[Floats, Ints]:
        """Return each unit's age in hours, and its origin. One that is yet to serve is new."""
        age, unknown = np.nan_to_num(ages.age), ages.unknown & ~np.isnan(ages.age)
        entry = age - np.nan_to_num(ages.watched)
        is_lost = ages.may_be_younger & (entry * self._renewal_rate > _LIKELY_RENEWED)
        is_lost &= assumed.renewed_unseen
        return age - entry * is_lost, _origins(unknown | is_lost, ages.after_fault)

    def pace(self, assumed: Assumptions) -> Floats:
        """Return the age that each component gains in an hour."""
        return np.asarray(self.exposure**assumed.exposure_is_use / self.unit)

    def open_questions(self) -> list[str]:
        """Name the assumptions that make a difference here."""
        matters = {
            "exposure_is_use": np.ptp(self.exposure) > 0.01,
            "renewed_unseen": self._doubtful_spells().any(),
            "new_together": self.spells.age_unknown.any(),
        }
        return [name for name, is_open in matters.items() if is_open]

    def relative(self, rates: Floats, weights: Floats) -> Floats:
        """Return each component's rate over the weighted mean of its group."""
        weights = weights + 1e-12 * weights.mean()
        means = totals(self.group, rates * weights) / totals(self.group, weights)
        return np.asarray(rates / means[self.group])

    def _doubtful_spells(self) -> Bools:
        due = self.spells.entry * self._renewal_rate[self.spells.component]
        return self.spells.may_be_younger & (due > _LIKELY_RENEWED)

    def _periods(self) -> Floats:
        """Cut the log into periods shorter than most spells, which keep its own periods whole."""
        assert self.evidence.window is not None
        start, end = self.spells.start.min(), self.spells.end.max()
        wanted = min(_PERIODS_A_SPELL * len(self.spells), _MOST_PIECES) // len(self.group)
        starts = np.linspace(start, end, np.clip(wanted, _FEWEST_PERIODS, _MOST_PERIODS), False)
        return np.unique(
            np.clip([*self.evidence.window.resolution.start_of(starts), end], start, end)
        )

    def _total(self, values: Floats | Bools) -> Floats:
        return totals(self.spells.component, values, len(self.group))


def _origins(unknown: Bools, after_fault: Bools) -> Ints:
    return np.where(unknown, UNKNOWN, np.where(after_fault, FAULT, RENEWAL))
