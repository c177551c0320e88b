"""From a fault log to its window of observation and the faults in it, saying what was done."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from diagsim.common.arrays import Bools, totals
from diagsim.common.errors import InputError, counted, listing
from diagsim.common.options import option
from diagsim.records.account import ROWS_NAMED, RowAccount, rows_named
from diagsim.records.inventory import Inventory
from diagsim.records.log import Log
from diagsim.records.modes import modes_in
from diagsim.records.presence import infer_service
from diagsim.records.reading import Reading
from diagsim.records.records import Events, Observation, Records
from diagsim.records.renewals import check_times, extended_by, with_renewals
from diagsim.records.resolution import CALENDAR_YEAR, DAY
from diagsim.records.service import ServiceColumns
from diagsim.records.timeline import Timeline
from diagsim.records.window import (
    ROWS_MISSED,
    Window,
    builds_up,
    is_long_silence,
    observed_span,
    unlogged,
)
from diagsim.tables.reader import TableSource
from diagsim.tables.table import Table

_COUNTED, _NO_FAULTS = "counted as faults", "with a count of 0"


def read_faults(
    inventory: Inventory,
    known_from: str,
    source: TableSource,
    reading: Reading,
    service: ServiceColumns | None = None,
) -> Records:
    """Read the logs of an inventory, which was read from the file `known_from`."""
    return records_of(inventory, known_from, logs_of(source, reading), service)


def logs_of(faults: TableSource, reading: Reading, inventory: Table | None = None) -> list[Log]:
    """The fault log, and then the log of replacements if there is one."""
    renewals = reading.replacements
    if renewals is None:
        if reading.replacements_where:
            raise InputError(f"{option('replacements_where')} needs {option('replacements')}.")
        return [Log(faults, "fault log", reading, inventory=inventory)]
    is_shared = renewals is faults or _is_same_file(faults, renewals)
    log = Log(faults, "fault log", reading, is_both_logs=is_shared, inventory=inventory)
    source = log.as_read if is_shared else renewals
    reading = replace(reading, where=log.reading.where)
    return [log, Log(source, "log of replacements", reading, beside=log, is_both_logs=is_shared)]


def _is_same_file(source: TableSource, other: TableSource) -> bool:
    """A table that is already read stands for the file that it came from."""
    first = source.source if isinstance(source, Table) else source
    if not (isinstance(first, str | os.PathLike) and isinstance(other, str | os.PathLike)):
        return False
    return Path(first).resolve() == Path(other).resolve()


def records_of(
    inventory: Inventory,
    known_from: str,
    logs: Sequence[Log],
    service: ServiceColumns | None,
    *,
    machines: Sequence[str] = (),
) -> Records:
    """Match the logs to the inventory, and find the window and the faults in it.

    Given each component's machine, and no columns of `service` dates, the log may show those.
    """
    log, *others = logs
    log.match(inventory, known_from)
    if service:
        log.add_service(service)
    is_inferred = bool(machines) and not service and infer_service(log, machines)
    log.keep_in_service()
    window, remarks = _window(log)
    for renewals in others:
        renewals.match(log.inventory, known_from)
        check_times(renewals, log)
        window = window and extended_by(renewals, log, window)
    records = replace(_faults_in(log, window, remarks, service), service_is_inferred=is_inferred)
    for renewals in others:
        records = with_renewals(records, renewals, log)
    return records


def _faults_in(
    log: Log, window: Window | None, remarks: list[str], service: ServiceColumns | None
) -> Records:
    inventory, until = log.inventory, log.limits.until
    now = until if until is not None else window.end if window else None
    if service:
        inventory = service.as_of(inventory, now, stated=until is not None)
    elif now is not None:
        inventory = replace(inventory, today=now)
    table, component, count = log.table, log.components(), log.counts()
    if not count.any():
        remarks.append(f"{table.source} has no faults, so the shares are those of the exposure.")
    notes = [*table.notes, *log.choices, *remarks]
    run = None if log.dated and log.has_times else table.find("run")
    histories = max(len(table.values(run)), 1) if run else 1
    if window is None:
        none, rows = np.zeros(len(inventory)), count > 0
        account = RowAccount.of(table, {_COUNTED: rows, _NO_FAULTS: ~rows})
        return Records(
            inventory, component[rows], count[rows], none, none, notes, histories, rows=[account]
        )
    undated = np.isnan(log.start)
    isolated = (log.start < window.start) | (log.end > window.end)
    inside = np.flatnonzero(~undated & ~isolated)
    inside = inside[np.argsort(log.start[inside], kind="stable")]
    timeline = Timeline.of(log.start[inside], count[inside], window) if window.hours else None
    observation = Observation(
        start=window.spell(window.start),
        end=window.spell(window.end, closing=True),
        years=window.hours / CALENDAR_YEAR,
        resolution=window.resolution.name,
        now=window.spell(inventory.today, closing=_closes_a_day(inventory)),
        gaps=[(window.spell(a), window.spell(b, closing=True)) for a, b in window.gaps],
        isolated_rows=table.rows[isolated].tolist(),
        undated_rows=table.rows[undated].tolist(),
        batch_days=[window.spell(day) for day in timeline.batch_days] if timeline else [],
    )
    notes += _notes_on_rows(log, observation, isolated)
    notes += _notes_on_service(inventory, observation)
    inside = inside[count[inside] > 0]
    uses = {
        _COUNTED: ~undated & ~isolated & (count > 0),
        _NO_FAULTS: ~undated & ~isolated & (count == 0),
        "with no date": undated,
        "far from the rest": isolated,
    }
    early, before = (log.start < window.start) & (count > 0), log.before_since()
    return Records(
        inventory,
        component[inside],
        count[inside],
        undated=totals(component, count * undated, len(inventory)),
        isolated=totals(component, count * isolated, len(inventory)),
        notes=notes,
        histories=histories,
        time=log.start[inside],
        modes=modes_in(table, table.require(mode)).of(inside)
        if (mode := log.reading.mode)
        else None,
        window=window,
        observation=observation,
        timeline=timeline,
        earlier=Events(
            np.append(before.component, component[early]),
            np.append(before.start, log.start[early]),
            np.append(before.end, log.end[early]),
        ),
        rows=[RowAccount.of(table, uses)],
    )


def _window(log: Log) -> tuple[Window | None, list[str]]:
    """The time that the rows cover, or that the user's limits set, and remarks on those."""
    since, until, resolution = log.limits.since, log.limits.until, log.resolution
    if resolution.length > DAY:
        # Only whole periods are observed. A last total that closes early is let in below.
        since = None if since is None else float(resolution.end_of(since - 1 / 3600))
        until = None if until is None else float(resolution.start_of(until))
    if not log.has_times:
        if since is None or until is None or since >= until:
            return None, []
        return Window(since, until, resolution, log.dated, opened_by_fault=False), []
    order = np.argsort(log.start)[: np.count_nonzero(~np.isnan(log.start))]
    starts, clock = log.start[order], log.inventory.hours_served
    start, end = observed_span(starts, log.end[order], resolution, clock)
    in_service = log.inventory.in_service
    first_new = -np.inf if in_service is None else float(in_service.min())
    # The first faults of new units that wear out are far apart, and no strays.
    if (
        starts[0] < start
        and first_new > -np.inf
        and builds_up(clock(np.append(first_new, np.unique(starts)))[1:])
    ):
        start = float(starts[0])
    inside = (start <= starts) & (log.end[order] <= end)
    gaps = np.diff(clock(np.unique(starts[inside])))

    def is_silent(*ends: float) -> bool:
        silence = clock(np.array(ends))[1]
        if resolution.length > DAY and gaps.any():
            return bool(len(starts) * silence / gaps.sum() > ROWS_MISSED)
        return is_long_silence(silence, gaps)

    window, remarks = Window(start, end, resolution, log.dated), []
    if log.dated:
        window = replace(window, gaps=unlogged(starts[inside], log.end[order][inside], resolution))
    # `since` may be just a filter. It opens the window only if the log can have been kept then.
    if since is not None:
        window = replace(window, earliest=since)
        if not is_silent(since, start) or (
            first_new >= since and builds_up(clock(np.append(since, np.unique(starts)))[1:])
        ):
            window = replace(window, start=since, opened_by_fault=False)
    if until is not None:
        window = replace(window, end=max(until, float(log.end[order].max())), end_is_stated=True)
        if is_silent(end, window.end):
            remarks.append(
                f"{log.table.source} has next to no rows after {window.spell(end, closing=True)}. "
                "That is taken as a time without faults. If it was not logged, give an earlier "
                f"{option('until')}."
            )
    return window, remarks


def _closes_a_day(inventory: Inventory) -> bool:
    """Whether "now" is the end of a day, and not the morning on which a component started."""
    return inventory.in_service is None or inventory.today not in inventory.in_service


def _notes_on_rows(log: Log, observation: Observation, isolated: Bools) -> Iterator[str]:
    source = log.table.source
    if rows := observation.isolated_rows:
        dates = log.table.keep(isolated).texts(log.time_column)
        named = rows_named(list(map("{} ({})".format, rows, dates)))
        yield (
            f"{source}: {counted(len(rows), 'row')} far from the rest did not set the window, and "
            f"counted for the shares only: {named}. "
            f"To set the window yourself, give {option('since')} or {option('until')}."
        )
    if rows := observation.undated_rows:
        yield (
            f"{source}: {counted(len(rows), 'row')} with no date counted as from some time in the "
            f"window: {rows_named(rows)}."
        )
    if gaps := observation.gaps:
        times = listing((f"{start} to {end}" for start, end in gaps), most=ROWS_NAMED)
        yield (
            f"{source}: there are no rows from {times}, where many were due. That time is taken as "
            "not observed. If it had no faults, say so in rows with a count of 0."
        )
    if days := observation.batch_days:
        yield (
            f"{source}: far more faults than usual are dated {listing(days, most=ROWS_NAMED)}. "
            "They are taken as entered in a batch, and not as a change in the rate."
        )


def _notes_on_service(inventory: Inventory, observation: Observation) -> Iterator[str]:
    if inventory.in_service is None or inventory.retired is None:
        return
    today, ends = inventory.today, inventory.retired
    groups: dict[str, Bools] = {
        "retired": ends <= today,
        "not yet in service": inventory.in_service > today,
        "still in service, with a later retirement date": inventory.is_serving & np.isfinite(ends),
    }
    found = [f"{group.sum():,} {what}" for what, group in groups.items() if group.any()]
    if found:
        yield (
            f"Components as of {observation.now}: {'; '.join(found)}. "
            f"{option('until')} sets that time."
        )
