"""From records to spells: the stretches for which a unit was watched, and how each ended."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.common.errors import counted
from diagsim.records.history import CLOSE, FAULT, INSTALLED, OPEN, RENEWAL, History
from diagsim.records.records import Modes, Records
from diagsim.records.resolution import DAY

# Where more of the faults than this share a period with another, their spacing is lost.
_MOST_SHARING = 0.2
_SHORT_LIFE = 10 * DAY  # Below this median, the hour of the day at which a unit failed matters.


@dataclass(frozen=True)
class PresentAges:
    """How old each component's unit is now, in hours. The flags are those of `Spells`."""

    age: Floats  # Since its last known start, or else `watched`. NaN if it is not in service.
    watched: Floats  # How long it is known to have gone without a renewal.
    may_be_younger: Bools
    unknown: Bools


@dataclass(frozen=True)
class Spells:
    """Every array has an entry for each spell, by component and then by time. All are in hours.

    A spell ends in a fault, or else is a suspension: the unit was renewed or retired while it
    worked, or observation stopped.
    """

    component: Ints  # A position in the inventory.
    start: Floats  # When it began and ended, on the log's clock.
    end: Floats
    entry: Floats  # The unit's age at `start`.
    time: Floats  # Its age at `end`, or the greatest at which it can have failed.
    after: Floats  # The least at which it can have failed. NaN where `time` is exact.
    faults: Floats  # At its end. Several only under minimal repair, or if `too_coarse`.
    # `entry` counts from the last known start, and a renewal since may have gone unrecorded.
    may_be_younger: Bools
    # No start is known, so its ages count from when observation began.
    age_unknown: Bools
    present: PresentAges
    too_coarse: bool  # The log has totals, which tell a rate and nothing of ages.
    notes: list[str]
    modes: Modes | None = None  # Of the fault at its end, if the records have modes.

    def __len__(self) -> int:
        return len(self.component)

    @property
    def failed(self) -> Bools:
        return self.faults > 0


def spells_of(
    records: Records, *, minimal_repair: bool = False, ages_now: Floats | None = None
) -> Spells:
    """Cut each component's time under observation at its faults and renewals.

    A fault renews its unit, unless the repair is minimal. `ages_now` dates the components that
    have no in-service date, and is NaN where it does not.
    """
    history = History.of(records, ages_now)
    if records.undated.any():
        history = _with_undated(history, records)
    too_coarse, notes = False, list(history.notes)
    if not minimal_repair:
        history = history.after_earlier_faults(records)
        history, too_coarse, remarks = _one_failure_at_a_time(history, records)
        notes += remarks
    spells = _cut(history, records, minimal_repair, exact=minimal_repair or too_coarse)
    return replace(spells, too_coarse=too_coarse, notes=notes)


def _cut(history: History, records: Records, minimal_repair: bool, *, exact: bool) -> Spells:
    """A spell lies between two events of a component, where it was watched after the first."""
    component, moment, kind = history.component, history.time, history.kind
    renews = (kind == INSTALLED) | (kind == RENEWAL) | ((kind == FAULT) & (not minimal_repair))
    birth, opening = history.latest(renews), history.latest(kind == OPEN)
    is_watched = opening > history.latest(kind == CLOSE)
    unknown = birth < 0
    # A mended unit ages through a gap in the log. A renewed one may be any age after it.
    first_opening = history.latest((kind == OPEN) & (history.before(opening) < 0))
    born = moment[np.where(unknown, first_opening if minimal_repair else opening, birth)]
    doubtful = ~unknown & (born < moment[opening]) & (opening >= 0) & (not minimal_repair)
    begins = np.flatnonzero(is_watched[:-1] & ((np.diff(moment) > 0) | (kind[1:] == FAULT)))
    ends = begins + 1
    faults = history.count[ends] * (kind[ends] == FAULT)
    entry, time = moment[begins] - born[begins], moment[ends] - born[begins]
    after = np.full(len(begins), np.nan)
    assert records.window is not None
    if (period := records.window.resolution.length) and not exact and faults.any():
        is_coarse = period > DAY or np.median(time[faults > 0]) < _SHORT_LIFE
        rough = (faults > 0) & (is_coarse | (time == entry))
        half = history.leeway[ends]
        after = np.where(rough, np.maximum(time - half, entry), np.nan)
        time = np.where(rough, time + half, time)
    inventory = records.inventory
    past = np.flatnonzero(moment <= inventory.today + DAY / 2)
    last = np.full(len(inventory), -1)
    last[component[past]] = past
    is_dated = (last >= 0) & ~unknown[last]
    since = np.where(last >= 0, born[last], inventory.today)
    seen_from = np.where(doubtful[last], moment[opening[last]], since)
    age, watched = (
        np.where(inventory.is_serving, np.maximum(inventory.today - start, 0), np.nan)
        for start in (since, seen_from)
    )
    return Spells(
        component[begins],
        moment[begins],
        moment[ends],
        entry,
        time,
        after,
        faults,
        may_be_younger=doubtful[begins],
        age_unknown=unknown[begins],
        present=PresentAges(age, watched, is_dated & doubtful[last], ~is_dated),
        too_coarse=False,
        notes=[],
    )


def _with_undated(history: History, records: Records) -> History:
    """Spread a component's undated faults over its longest spell, where they likeliest came."""
    spells = _cut(history, records, minimal_repair=False, exact=True)
    order = np.argsort(spells.end - spells.start, kind="stable")
    longest = np.full(len(records.inventory), -1)
    longest[spells.component[order]] = order
    own = np.flatnonzero((records.undated > 0) & (longest >= 0))
    places = np.minimum(records.undated[own], 100).astype(int)
    spell, among = np.repeat(longest[own], places), np.repeat(places, places)
    rank = np.arange(len(spell)) - np.repeat(np.cumsum(places) - places, places) + 1
    step = (spells.end - spells.start)[spell] / (among + 1)
    component = spells.component[spell]
    count = np.diff([records.undated[component] * r // among for r in (rank - 1, rank)], axis=0)[0]
    note = "A fault with no date is placed in the longest time that its component went without one."
    added = history.with_faults(component, spells.start[spell] + rank * step, step / 2, count)
    return replace(added, notes=(*history.notes, note))


def _one_failure_at_a_time(history: History, records: Records) -> tuple[History, bool, list[str]]:
    """Settle what several faults of a unit on one date are, since each would renew it.

    They are short lives if the log's other lives make that plausible, and else reports of one
    failure. Where totals hold many, the lives cannot be told apart, and the second result is true.
    """
    assert records.window is not None
    period, is_fault = records.window.resolution.length, history.kind == FAULT
    faults = history.count[is_fault].sum()
    repeats = faults - is_fault.sum()
    notes = []
    if not period:
        # A life of no length at all is a fault that came with the unit.
        at_birth = is_fault & history.is_with_previous(INSTALLED) & history.is_with_previous(OPEN)
        if at_birth.any():
            history = replace(history, kind=np.where(at_birth, RENEWAL, history.kind))
            notes.append(
                f"{counted(at_birth.sum(), 'fault')} at the very time of entering service ended no "
                "life."
            )
    if not repeats:
        return history, False, notes
    are_lives = period > DAY or (period == DAY and repeats <= 3 * _repeats_due(history))
    if repeats > _MOST_SHARING * faults and (are_lives or records.count.max() > 1):
        notes.append(
            "Many faults share their date with another of the same component, so the log tells "
            "only a constant rate. For wear-out, give each unit an id and each fault its date."
        )
        return history, True, notes
    if are_lives:
        return history.fault_by_fault(), False, notes
    notes.append(
        f"{counted(repeats, 'fault')} on the same date as another of the same component counted "
        "with it as one failure."
    )
    return replace(history, count=np.minimum(history.count, 1)), False, notes


def _repeats_due(history: History) -> float:
    """How many faults would share a day by chance, going by how often one follows on the next."""
    is_fault = history.kind == FAULT
    component, time = history.component[is_fault], history.time[is_fault]
    next_day = (np.diff(component) == 0) & (np.diff(time) <= DAY)
    followed = len(time) - np.count_nonzero(totals(component, None))
    share = next_day.sum() / max(followed, 1)
    if share > 0.9:
        return np.inf
    return float(len(time) * (-np.log1p(-share) / share - 1)) if share else 0.0
