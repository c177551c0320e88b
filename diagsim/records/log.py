"""A user's log of events, narrowed step by step, with a note of every row that is left out."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError, counted, listing, quote
from diagsim.common.options import option
from diagsim.records.account import OF_THE_OTHER_LOG, rows_named
from diagsim.records.conditions import Condition, checked, conditions_on, not_left_to
from diagsim.records.dates import NO_LIMITS, Limits, holds_years, time_column
from diagsim.records.inventory import Inventory
from diagsim.records.keys import expected_names, key_columns, spelled_as, with_key
from diagsim.records.reading import Reading
from diagsim.records.records import Events
from diagsim.records.resolution import (
    DAY,
    DAYS,
    INSTANTS,
    YEARS,
    periods_by_local_clock,
    periods_of,
)
from diagsim.records.saved_jobs import with_saved_jobs
from diagsim.records.service import ServiceColumns
from diagsim.tables.categories import named_like_id
from diagsim.tables.date_columns import local_times
from diagsim.tables.reader import TableSource, read_table
from diagsim.tables.table import Table
from diagsim.tables.values import amounts, by_row, number_values, times

_RECORD_NAME = re.compile(r"(?i)record|order|ticket|incident|job|guid|^wo\b|id$")


class Log:
    """The rows of a log that the user's options keep, each with a component and a period.

    `start` and `end` bound each row's period, in hours, and are NaN where it has no date. `role`
    is what to call a log that has no file name. A log of renewals is read `beside` its fault log,
    and keeps its rows from before `since`, which tell the units' ages. Conditions on a column that
    only the `inventory` has are passed over. Call `match` before asking for the components.
    """

    inventory: Inventory
    ids: str  # The column that holds each row's whole key.

    def __init__(
        self,
        source: TableSource,
        role: str,
        reading: Reading,
        *,
        beside: Log | None = None,
        is_both_logs: bool = False,
        inventory: Table | None = None,
    ) -> None:
        renewals = beside is not None
        self._holds_renewals = renewals
        usual = reading.id if reading.component == "component" and reading.id != "id" else ()
        expected = expected_names(reading.component, usual)
        source = source if renewals else with_saved_jobs(source)
        self.as_read = self.table = table = read_table(
            source, role=role, expected=expected, encoding=reading.encoding
        )
        remedy = f"Name the column of ids with {option('component')}."
        self.key = key_columns(table, reading.component, usual, remedy)
        if renewals and reading.count and not table.find(reading.count):
            reading = replace(reading, count=None)
        if inventory is not None:
            reading = replace(reading, where=not_left_to(inventory, table, reading.where))
        self.reading = reading
        self.count_column = reading.column(table, reading.count, "count")
        self.time_column, choice = time_column(table, reading, (*self.key, self.count_column))
        self.choices = [f"{table.source}: {choice}"] if choice else []
        self.start, self.end = np.full((2, len(table)), np.nan)
        self.resolution, self.dated = INSTANTS, False
        self._drop_repeats()
        self.unfiltered, self.is_both_logs = self.table, is_both_logs
        self.conditions = self._conditions()
        if is_both_logs and reading.replacements_where:
            self._keep_own_share()
        for condition in self.conditions:
            self.drop(~condition.met_by(self.table, reading.spelling), condition.failure)
        # Planned work keeps to a calendar, which does not make totals of it.
        self._read_periods(may_be_totals=beside is None or beside.resolution.length > DAY)
        self.limits = (
            Limits.of(reading, dated=self.dated) if len(self.table) or not renewals else NO_LIMITS
        )
        self._before = self.table.keep(np.empty(0, np.int64)), np.empty(0), np.empty(0)
        self._keep_within_limits()

    @property
    def has_times(self) -> bool:
        return not np.isnan(self.start).all()

    def drop(self, rows: Bools, why: str, *, naming: bool = False) -> None:
        """Leave out these rows, with a note that gives the reason and may name them."""
        if rows.any():
            named = f": {rows_named(self.table.rows[rows].tolist())}" if naming else ""
            note = f"left out {counted(rows.sum(), 'row')} {why}{named}."
            self.table = self.table.without(rows, why, note)
            self.start, self.end = self.start[~rows], self.end[~rows]

    def _drop_repeats(self) -> None:
        table = self.table
        others = table.columns.keys() - {*self.key, self.time_column, self.count_column, "run"}
        if not others:
            return
        repeats = (
            pd.DataFrame({n: c.codes for n, c in table.columns.items()}).duplicated().to_numpy()
        )
        distinct = len(table) - int(repeats.sum())
        for name in sorted(others) if repeats.any() else ():
            texts = table.values(name)
            by_name = named_like_id(name) or _RECORD_NAME.search(name)
            by_form = distinct >= 20 and all(
                re.fullmatch(r"[A-Za-z#-]*\d+", text) for text in texts
            )
            is_unique = len(texts) == distinct or (by_name and len(texts) > 0.9 * distinct)
            if is_unique and (by_name or by_form):
                numbered = repeats & (table.columns[name].codes >= 0)
                self.drop(numbered, f"repeated in every column, {quote(name)} included")
                return

    def _conditions(self) -> list[Condition]:
        """Those that apply to this log, once they are checked for slips."""
        table, reading = self.table, self.reading
        if self._holds_renewals and not reading.replacements_where:
            # One that picks out faults, such as Job=Breakdown, is not meant for renewals.
            shared = conditions_on(table, reading.where, lenient=True)
            return [one for one in shared if one.met_by(table, reading.spelling).any()]
        given = reading.replacements_where if self._holds_renewals else reading.where
        conditions = conditions_on(table, given)
        self.choices += checked(conditions, table)
        return conditions

    def _keep_own_share(self) -> None:
        """In a file that is both logs, the other's rows are not left out, and need no note."""
        table, reading = self.table, self.reading
        faults, renewals = (
            np.logical_and.reduce(
                [np.ones(len(table), bool)]
                + [one.met_by(table, reading.spelling) for one in conditions_on(table, given)]
            )
            for given in (reading.where, reading.replacements_where)
        )
        self.drop(~faults & ~renewals, "that the conditions make neither faults nor renewals")
        own = (renewals if self._holds_renewals else faults)[faults | renewals]
        self.table = self.table.without(~own, OF_THE_OTHER_LOG, "")
        self.start, self.end = self.start[own], self.end[own]

    def _read_periods(self, *, may_be_totals: bool) -> None:
        table, column, reading = self.table, self.time_column, self.reading
        if column and len(table.columns[column].categories):
            self.start, self.dated = times(table, column, reading.spelling)
            self.end = self.start.copy()
        if not self.has_times:
            self.dated = True
            if len(table) and (reading.since is not None or reading.until is not None):
                limit = option("until" if reading.since is None else "since")
                raise InputError(
                    f"{table.source}: {limit} needs times. Name them with {option('time')}."
                )
            return
        known = ~np.isnan(self.start)
        if not self.dated:
            self.choices.append(f"{table.source}: the times in {quote(column)} are read as hours.")
        elif holds_years(table, column, self.start):
            self.resolution, self.end[known] = YEARS, YEARS.end_of(self.start[known])
        else:
            dates, has_counts = self.start[known], self.count_column is not None
            periods = periods_of(dates, counted=has_counts)
            if periods[0].length > DAY and not may_be_totals:
                periods = DAYS, DAYS.start_of(dates), DAYS.end_of(dates)
            # Midnight in UTC is a plain date, in whatever zone it is shown.
            if periods[0].length > DAY and (dates % DAY).any():
                local = local_times(table, column, self.start)
                local = None if local is None else local[known]
                periods = periods_by_local_clock(dates, local, counted=has_counts)
            self.resolution, self.start[known], self.end[known] = periods

    def _keep_within_limits(self) -> None:
        """A total that lies partly outside the limits cannot be split, so it is left out."""
        since, until = self.limits.since, self.limits.until
        if since is not None and not self._holds_renewals:
            before = self.end <= since
            self._before = self.table.keep(before), self.start[before], self.end[before]
            self.drop(~(self.start >= since), f"not dated {self.reading.since} or later")
        if until is not None:
            # Midnight belongs to the day that it opens.
            is_next_day = (self.start == until) & (self.dated and until % 24 == 0)
            later = ~(self.end <= until) | is_next_day
            self.drop(later, f"not dated {self.reading.until} or earlier")

    def unfiltered_times(self) -> Floats | None:
        """The times of all rows, or None, as those that a condition left out may be unsound."""
        if not self.has_times:
            return None
        try:
            return times(self.unfiltered, self.time_column, self.reading.spelling)[0]
        except InputError:
            return None

    def may_be_within_limits(self) -> Bools:
        """Which of the unfiltered rows are not dated beyond `since` or `until`."""
        table, since, until = self.unfiltered, self.limits.since, self.limits.until
        if not self.has_times or (since is None and until is None):
            return np.ones(len(table), bool)
        kept, moments = np.isin(table.rows, self.table.rows), self.unfiltered_times()
        if moments is None:
            return kept
        early = moments < (-np.inf if since is None else since)
        return np.asarray(kept | ~(early | (moments >= (np.inf if until is None else until))))

    def _with_ids(self, table: Table, *, strict: bool) -> tuple[Table, str]:
        """The table with a column of ids in the inventory's spelling, and that column's name."""
        if len(self.key) == len(self.inventory.key_values):
            for column, known in zip(self.key, self.inventory.key_values, strict=True):
                table = spelled_as(table, column, known, strict=strict)
        table, ids = with_key(table, self.key)
        return table.matched_to(ids, self.inventory.ids, strict=strict), ids

    def before_since(self) -> Events:
        """The faults of known components that `since` left out."""
        table, start, end = self._before
        if not len(table):
            return Events()
        table, ids = self._with_ids(table, strict=False)
        component = table.positions(ids, self.inventory.ids)
        known = component >= 0
        if column := self.count_column:
            known &= by_row(table, column, number_values(table, column, self.reading.spelling)) > 0
        return Events(component[known], start[known], end[known])

    def match(self, inventory: Inventory, known_from: str) -> None:
        """Find each row's component in an inventory, which was read from the file `known_from`."""
        self.inventory = inventory
        table, self.ids = self._with_ids(self.table, strict=not self.reading.skip_unknown)
        self.table = table
        strangers = table.positions(self.ids, self.inventory.ids) < 0
        if strangers.any() and not self.reading.skip_unknown:
            if known_from == table.source:
                remedy = f"Fill it in, or leave such rows out with {option('skip_unknown', True)}."
                table.refuse(table.columns[self.ids].codes < 0, self.ids, f"no id. {remedy}")
            names = table.keep(strangers).texts(self.ids)
            raise InputError(
                f"{table.source}: the id in {counted(len(names), 'row')} is not in "
                f"{known_from}, first "
                f"in row {table.rows[int(strangers.argmax())]}: "
                f"{listing(map(quote, dict.fromkeys(names)), most=5)}. "
                f"Correct them, or leave them out with {option('skip_unknown', True)}."
            )
        if strangers.all() and len(table):
            raise InputError(
                f"{table.source}, column {quote(self.ids)}: none of its ids is in {known_from}. "
                f"Name the right columns with {option('component')} and {option('id')}."
            )
        self.drop(strangers, "with unknown ids")
        unexposed = self.inventory.exposure[self.components()] == 0
        self.table.refuse(
            unexposed & (self.counts() > 0) & (not self._holds_renewals),
            self.ids,
            f"{{}} failed, but its exposure or probability in {known_from} is 0. Correct that.",
        )

    def components(self) -> Ints:
        """Each row's position in the inventory."""
        return self.table.positions(self.ids, self.inventory.ids)

    def counts(self) -> Floats:
        """How many events each row stands for."""
        if self.count_column is None:
            return np.ones(len(self.table))
        counts = amounts(self.table, self.count_column, self.reading.spelling)
        bad = (counts % 1 != 0) | (counts > 1e9)
        self.table.refuse(bad, self.count_column, "{} is not a whole number of faults up to 10^9.")
        return counts

    def add_service(self, service: ServiceColumns) -> None:
        """Give the inventory its service dates, which are read in the light of the log's."""
        if len(self.table) and not self.has_times:
            raise InputError(
                f"{self.table.source}: service dates need the faults' times. "
                f"Name them with {option('time')}."
            )
        near = self.limits.until
        if near is None and self.has_times:
            near = float(np.nanquantile(self.end, 0.95))
        self.inventory = service.added_to(self.inventory, dated=self.dated, near=near)

    def keep_in_service(self) -> None:
        """Rows outside a component's service belong to the component before or after it."""
        inventory = self.inventory
        if inventory.in_service is None or inventory.retired is None:
            return
        own = self.components()
        first, last = inventory.in_service[own], inventory.retired[own]
        if self.resolution.length:
            outside = (self.end <= first) | (self.start >= last)
        else:
            outside = (self.end < first) | (self.start > last)
        self.drop(outside, "outside their component's service", naming=True)
