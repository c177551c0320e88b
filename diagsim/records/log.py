"""A user's log of events, narrowed step by step, with a note of every row that is left out."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError, counted, listing, quote, unknown
from diagsim.common.options import option
from diagsim.records.dates import Limits, holds_years, time_column
from diagsim.records.inventory import Inventory
from diagsim.records.reading import Reading
from diagsim.records.resolution import DAY, INSTANTS, YEARS, periods_by_local_clock, periods_of
from diagsim.records.service import ServiceColumns
from diagsim.tables.categories import named_like_id
from diagsim.tables.cells import fold
from diagsim.tables.date_columns import local_times
from diagsim.tables.reader import TableSource, read_table
from diagsim.tables.values import amounts, times

_RECORD_NAME = re.compile(r"(?i)record|order|ticket|incident|job|guid|^wo\b|id$")


class Log:
    """The rows of a log that the user's options keep, each with a component and a period.

    `start` and `end` bound each row's period, in hours, and are NaN where it has no date. `role`
    is what to call a log that has no file name, and `known_from` where its ids should be listed.
    """

    def __init__(
        self,
        source: TableSource,
        role: str,
        reading: Reading,
        inventory: Inventory,
        known_from: str,
    ) -> None:
        self.reading, self.inventory = reading, inventory
        self.table = table = read_table(
            source, role=role, expected=[reading.component], encoding=reading.encoding
        )
        self.ids = table.require(
            reading.component, f"Name the column of ids with {option('component')}."
        )
        self.count_column = reading.column(table, reading.count, "count")
        self.time_column, choice = time_column(table, reading, (self.ids, self.count_column))
        self.choices = [f"{table.source}: {choice}"] if choice else []
        self.start, self.end = np.full((2, len(table)), np.nan)
        self.resolution, self.dated = INSTANTS, False
        self._drop_repeats()
        for column, values in reading.where.items():
            self._keep_where(table.require(column), list(values) or [""])
        self._read_periods()
        self.limits = Limits.of(reading, dated=self.dated)
        self._keep_within_limits()
        self._check_ids(known_from)

    @property
    def has_times(self) -> bool:
        return not np.isnan(self.start).all()

    def _drop(self, rows: Bools, why: str) -> None:
        if rows.any():
            self.table = self.table.keep(~rows, f"left out {counted(rows.sum(), 'row')} {why}.")
            self.start, self.end = self.start[~rows], self.end[~rows]

    def _drop_repeats(self) -> None:
        table = self.table
        others = table.columns.keys() - {self.ids, self.time_column, self.count_column, "run"}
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
                self._drop(numbered, f"repeated in every column, {quote(name)} included")
                return

    def _keep_where(self, column: str, values: list[str]) -> None:
        present = {fold(text) for text in self.table.values(column)}
        wanted = set(map(fold, values))
        for value in values:
            if value and len(self.table) and fold(value) not in present:
                problem = unknown("value", value, self.table.values(column))
                raise InputError(f"{self.table.source}, column {quote(column)}: {problem}")
        kept = self.table.matching(column, lambda text: fold(text) in wanted)
        self._drop(~kept, f"whose {quote(column)} is not {listing(values)}")

    def _read_periods(self) -> None:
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
            # Midnight in UTC is a plain date, in whatever zone it is shown.
            if periods[0].length > DAY and (dates % DAY).any():
                local = local_times(table, column, self.start)
                local = None if local is None else local[known]
                periods = periods_by_local_clock(dates, local, counted=has_counts)
            self.resolution, self.start[known], self.end[known] = periods

    def _keep_within_limits(self) -> None:
        """A total that lies partly outside the limits cannot be split, so it is left out."""
        since, until = self.limits.since, self.limits.until
        if since is not None:
            self._drop(~(self.start >= since), f"not dated {self.reading.since} or later")
        if until is not None:
            # Midnight belongs to the day that it opens.
            is_next_day = (self.start == until) & (self.dated and until % 24 == 0)
            later = ~(self.end <= until) | is_next_day
            self._drop(later, f"not dated {self.reading.until} or earlier")

    def _check_ids(self, known_from: str) -> None:
        self.table = table = self.table.matched_to(
            self.ids, self.inventory.ids, strict=not self.reading.skip_unknown
        )
        strangers = table.positions(self.ids, self.inventory.ids) < 0
        if strangers.any() and not self.reading.skip_unknown:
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
        self._drop(strangers, "with unknown ids")
        unexposed = self.inventory.exposure[self.components()] == 0
        self.table.refuse(
            unexposed & (self.counts() > 0),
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

    def keep_in_service(self, service: ServiceColumns) -> None:
        """Add the service dates. Rows outside them belong to the component before or after."""
        if len(self.table) and not self.has_times:
            raise InputError(
                f"{self.table.source}: service dates need the faults' times. "
                f"Name them with {option('time')}."
            )
        near = self.limits.until
        if near is None and self.has_times:
            near = float(np.nanquantile(self.end, 0.95))
        self.inventory = inventory = service.added_to(self.inventory, dated=self.dated, near=near)
        assert inventory.in_service is not None
        assert inventory.retired is not None
        own = self.components()
        first, last = inventory.in_service[own], inventory.retired[own]
        if self.resolution.length:
            outside = (self.end <= first) | (self.start >= last)
        else:
            outside = (self.end < first) | (self.start > last)
        self._drop(outside, "outside their component's service")
