"""When each component was there, in a log that has no inventory to say so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from diagsim.common.arrays import Floats
from diagsim.common.errors import counted, listing
from diagsim.common.options import option
from diagsim.records.log import Log
from diagsim.records.resolution import CALENDAR_YEAR, DAY
from diagsim.records.window import Window, is_long_silence, observed_span

_FEWEST_DATES = 15
_DATES_MISSED = 30
_NAMED = 6


def infer_service(log: Log, machines: Sequence[str]) -> bool:
    """Give the log's inventory the service dates that its rows plainly show, if there are any.

    A machine that has a row every week, and none in the log's last years, has gone. Under a key of
    several columns, the parts come and go with their machine: `machines` has each component's
    value in the first column.
    """
    moments = log.unfiltered_times()  # Any job shows that its machine was there.
    if moments is None or log.resolution.length > DAY:
        return False
    names = list(dict.fromkeys(machines))
    of_row = log.unfiltered.positions(log.key[0], names)
    known = np.flatnonzero(~np.isnan(moments) & (of_row >= 0) & log.may_be_within_limits())
    if len(known) < 2 * _FEWEST_DATES:
        return False
    order = known[np.argsort(moments[known], kind="stable")]
    start, end = observed_span(moments[order], moments[order], log.resolution, lambda time: time)
    order = order[(start <= moments[order]) & (moments[order] <= end)]
    order = order[np.argsort(of_row[order], kind="stable")]
    owner, time = of_row[order], moments[order]
    is_new = (np.diff(owner, prepend=-2) != 0) | (np.diff(time, prepend=np.nan) != 0)
    owner, time = owner[is_new], time[is_new]
    owners, heads, sizes = np.unique(owner, return_index=True, return_counts=True)
    window = Window(start, end, dated=log.dated)
    first, last, found = np.full(len(names), -np.inf), np.full(len(names), np.inf), []
    # Only a silence of many mean gaps can be long, which spares a large fleet the loop.
    silence = np.maximum(time[heads] - start, end - time[heads + sizes - 1])
    is_long = silence * sizes > 5 * (time[heads + sizes - 1] - time[heads])
    for at in np.flatnonzero((sizes >= _FEWEST_DATES) & is_long).tolist():
        own, dates = owners[at], time[heads[at] : heads[at] + sizes[at]]
        span = observed_span(dates, dates, log.resolution, lambda time: time)
        dates = dates[(span[0] <= dates) & (dates <= span[1])]
        gap, words = np.ptp(dates) / (len(dates) - 1), ""
        if _is_abrupt(dates - start):
            first[own], words = dates[0] - gap, f" from {window.named(dates[0])}"
        if _is_abrupt(end - dates[::-1]):
            last[own] = dates[-1] + log.resolution.length + gap
            words += f" to {window.named(dates[-1])}"
        found += [names[own] + words] if words else []
    if not found:
        return False
    machine = pd.Index(names).get_indexer(pd.Index(machines))
    log.inventory = replace(log.inventory, in_service=first[machine], retired=last[machine])
    log.choices.append(
        f"{log.table.source}: going by their rows, {counted(len(found), 'unit')} served for only "
        f"part of the log: {listing(found, most=_NAMED)}. To set such dates yourself, give an "
        f"inventory with {option('in_service')} and {option('retired')}."
    )
    return True


def _is_abrupt(hours: Floats) -> bool:
    """Whether the silence before these dates is too long for a rate that is steady or builds up."""
    nearby = max(2 * _FEWEST_DATES, int(np.searchsorted(hours, hours[0] + 1.1 * CALENDAR_YEAR)) + 1)
    usual_gap = np.diff(hours[:_FEWEST_DATES]).mean()
    return hours[0] > _DATES_MISSED * usual_gap and is_long_silence(
        hours[0], np.diff(hours[:nearby])
    )
