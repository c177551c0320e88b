"""The in-service date as an attribute, for components that have only just arrived."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import special

from diagsim.common.arrays import totals
from diagsim.records.records import Records

_NEW = 0.1  # A component is new if it arrived in this last share of the window.
_CHANCE = 0.005


def with_newcomers_merged(records: Records, column: str) -> Records:
    """Let new components share the in-service range before theirs, until they clearly differ.

    A few quiet weeks would otherwise mark a whole delivery as reliable.
    """
    inventory, window = records.inventory, records.window
    cohorts = next((found for found in inventory.attributes if found.name == column), None)
    if cohorts is None or window is None or inventory.in_service is None:
        return records
    is_old = inventory.in_service <= window.end - _NEW * window.hours
    has_old = totals(cohorts.codes, is_old, len(cohorts.states)) > 0
    is_new = ~has_old[cohorts.codes]
    if is_new.all() or not is_new.any():
        return records
    ends = np.array([window.start, window.end])
    served = inventory.hours_served(ends, inventory.exposure * is_new)[1]
    share = served / max(inventory.hours_served(ends)[1], 1e-300)
    own, faults = int(records.count[is_new[records.component]].sum()), int(records.count.sum())
    if min(special.bdtr(own, faults, share), special.bdtrc(own - 1, faults, share)) < _CHANCE:
        return records
    # The latest of the older ranges, or else the components with no date.
    ordered = int(has_old[: cohorts.ordered].sum())
    states = [state for state, is_kept in zip(cohorts.states, has_old, strict=True) if is_kept]
    joined = max(ordered - 1, 0)
    states[joined] += " or later"
    codes = np.where(has_old, np.cumsum(has_old) - 1, joined).astype(cohorts.codes.dtype)
    merged = replace(cohorts, states=tuple(states), codes=codes[cohorts.codes], ordered=ordered)
    attributes = (merged if found is cohorts else found for found in inventory.attributes)
    note = f"; the {is_new.sum():,} newest are too new to tell from those before them"
    return replace(
        records,
        inventory=replace(inventory, attributes=tuple(a for a in attributes if len(a.states) > 1)),
        columns=records.columns | {column: records.columns[column] + note},
    )
