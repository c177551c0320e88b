"""From the spells in a user's records to fitted lives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError, counted, listing, quote
from diagsim.common.options import option
from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from diagsim.lives.grouping import Covariates
from diagsim.lives.old_units import allowing_for_renewals
from diagsim.lives.results import LifeFit
from diagsim.records.records import Modes
from diagsim.records.spells import Spells

_INSTANT = 1e-6  # The hours to a fault that came as observation began.


@dataclass(frozen=True)
class RecordedLives:
    """Spells as life data, in hours, with notes on the units whose ages are in doubt."""

    data: LifeData
    # For each group: whether units dated before the log began had probably been renewed since.
    renewed_unseen: Bools
    too_coarse: bool
    notes: list[str]
    modes: Modes | None  # Of each row.

    @classmethod
    def of(
        cls,
        spells: Spells,
        group: Ints,
        group_names: Sequence[str] = (),
        *,
        pace: Floats | None = None,
        covariates: Covariates | None = None,
    ) -> RecordedLives:
        """`group`, `pace` and `covariates` have an entry for each component.

        Its ages are multiplied by its pace. It is left out if its group is beyond the names.
        """
        own, count = spells.component, np.maximum(spells.faults, 1)
        pace = np.ones(len(own)) if pace is None else pace[own]
        is_wanted = group[own] < max(len(group_names), 1)
        is_aged = not spells.too_coarse
        # At a constant rate, all that matters is the time watched for each fault.
        time = spells.time if is_aged else (spells.time - spells.entry) / count
        data = LifeData.of(
            np.maximum(time, _INSTANT) * pace,
            spells.failed,
            after=spells.after * pace,
            entry=spells.entry * pace * is_aged,
            count=count,
            age_unknown=spells.age_unknown & is_aged,
            group=np.where(is_wanted, group[own], 0),
            group_names=group_names,
            covariates=covariates.values[own] if covariates else None,
            covariate_names=covariates.names if covariates else (),
        ).rows(is_wanted)
        own, doubtful = own[is_wanted], spells.may_be_younger[is_wanted] & is_aged
        # Where a failure mostly ends a component's service, each unit has its own row and date.
        is_last = (np.diff(own, append=-1) != 0) & np.isnan(spells.present.age[own])
        are_renewed_in_place = 2 * data.total(data.count * (data.failed & is_last)) <= data.failures
        shared, renewed = allowing_for_renewals(data, doubtful & are_renewed_in_place[data.group])
        notes = [*spells.notes, *_notes(data, own, doubtful, shared.age_unknown, renewed)]
        modes = spells.modes and spells.modes.of(is_wanted)
        return cls(shared, renewed, spells.too_coarse, notes, modes)

    def fit(
        self,
        distribution: str = "auto",
        *,
        planned_cost: float | None = None,
        failure_cost: float | None = None,
        borrow: bool = True,
    ) -> list[LifeFit]:
        """A fit for each group."""
        return fit_lives(
            self.data,
            self.allowed(distribution),
            planned_cost=planned_cost,
            failure_cost=failure_cost,
            borrow=borrow,
        )

    def allowed(self, distribution: str) -> str:
        """The distribution to fit when this one is asked for. Totals allow only the exponential."""
        if self.too_coarse and distribution not in ("auto", "exponential"):
            raise InputError(
                f"{option('distribution', distribution)} needs each fault's own date, and many in "
                "this log share theirs with another of the same component. Only the exponential "
                "can be fitted."
            )
        return "exponential" if self.too_coarse else distribution


def fit_spells(
    spells: Spells,
    group: Ints,
    group_names: Sequence[str],
    distribution: str = "auto",
    *,
    pace: Floats | None = None,
) -> list[LifeFit]:
    """A fit for each group of components, for a caller that needs no notes."""
    return RecordedLives.of(spells, group, group_names, pace=pace).fit(distribution)


def _notes(
    data: LifeData, component: Ints, doubtful: Bools, is_renewed: Bools, renewed: Bools
) -> list[str]:
    def units(rows: Bools) -> str:
        return counted(len(np.unique(component[rows])), "unit")

    notes = []
    if data.age_unknown.any():
        notes.append(
            f"Of unknown age when observation began: {units(data.age_unknown)}. The time to the "
            f"first fault counts as the rest of a life. {option('in_service')} names their dates."
        )
    if (rows := doubtful & ~is_renewed).any():
        notes.append(
            "Already in service when observation began, at the ages that their dates give: "
            f"{units(rows)}."
        )
    if (rows := doubtful & is_renewed).any():
        names = [quote(name) for name, own in zip(data.group_names, renewed, strict=False) if own]
        whose = f" of {listing(names, most=5)}" if names else ""
        notes.append(
            "Already in service when observation began, and perhaps renewed unrecorded since their "
            f"dates: {units(rows)}{whose}. The fit allows for that."
        )
    return notes
