"""The log of replacements: the times at which a component's unit was made new."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from diagsim.common.errors import InputError, quote
from diagsim.common.options import option
from diagsim.records.account import RowAccount
from diagsim.records.log import Log
from diagsim.records.records import Events, Records
from diagsim.records.resolution import DAY
from diagsim.records.window import Window, is_long_silence, observed_span


def check_times(renewals: Log, faults: Log) -> None:
    """Leave out the renewals that cannot be placed, and refuse a log in which none can."""
    table = renewals.table
    if not len(table):
        return
    for log in renewals, faults:
        if len(log.table) and not log.has_times:
            raise InputError(
                f"{log.table.source}: renewals need the times of both logs. "
                f"Name their column with {option('time')}."
            )
    if faults.has_times and renewals.dated != faults.dated:
        raise InputError(
            f"{table.source}, column {quote(renewals.time_column)}: these and the faults' times "
            "must both be dates, or both be hours."
        )
    renewals.drop(np.isnan(renewals.start), "with no date", naming=True)
    renewals.drop(renewals.counts() == 0, "with a count of 0")
    renewals.keep_in_service()


def extended_by(renewals: Log, faults: Log, window: Window) -> Window:
    """The window up to the last renewal, unless the fault log has plainly stopped before it."""
    if window.end_is_stated or not renewals.has_times or not faults.has_times:
        return window
    clock = faults.inventory.hours_served
    starts, ends = (np.append(getattr(faults, n), getattr(renewals, n)) for n in ("start", "end"))
    order = np.argsort(starts)[: np.count_nonzero(~np.isnan(starts))]
    end = observed_span(starts[order], ends[order], window.resolution, clock)[1]
    inside = faults.start[(window.start <= faults.start) & (faults.end <= window.end)]
    gaps = np.diff(clock(np.unique(inside)))
    # A total that is not there yet is no total of 0.
    is_by_fault = window.resolution.length <= DAY
    if (
        end > window.end
        and is_by_fault
        and not is_long_silence(clock(np.array([window.end, end]))[1], gaps)
    ):
        return replace(window, end=end)
    return window


def with_renewals(records: Records, log: Log, fault_log: Log) -> Records:
    """The records with the renewals up to now, and an account of their rows."""
    window, uses = records.window, {}
    if window is None or records.time is None:
        log.drop(np.ones(len(log.table), bool), "with no window of observation to place them in")
    else:
        later = f"after the fault log's end, which {option('until')} sets"
        log.drop(log.start > max(records.inventory.today, window.end), later, naming=True)
        renewals = Events(log.components(), log.start, log.end)
        faults = Events(records.component, records.time, window.resolution.end_of(records.time))
        is_faults = renewals.first_meeting(faults) >= 0
        is_early = (log.start < window.start) & ~is_faults
        uses = {
            "counted as renewals": ~is_faults & ~is_early,
            "at the time of a fault": is_faults,
            "from before the window, used for ages": is_early,
        }
        records = replace(records, renewals=renewals)
    if log.is_both_logs:
        accounts = [records.rows[0].with_other_log(fault_log.table, log.table, uses)]
    else:
        accounts = [*records.rows, RowAccount.of(log.table, uses)]
    return replace(
        records,
        notes=list(dict.fromkeys([*records.notes, *log.table.notes, *log.choices])),
        rows=accounts,
    )
