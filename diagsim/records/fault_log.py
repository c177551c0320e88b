"""A user's fault log, narrowed step by step, with a note of every row that is left out."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from diagsim.common.arrays import Bools, Floats
from diagsim.common.errors import InputError, counted, listing, quote, unknown
from diagsim.records.inventory import Inventory
from diagsim.records.reading import Reading
from diagsim.records.records import Records
from diagsim.tables.categories import named_like_id
from diagsim.tables.cells import fold
from diagsim.tables.reader import TableSource, read_table
from diagsim.tables.table import Table, names_in
from diagsim.tables.values import amounts, dates_in_hours, times

_RECORD_NAME = re.compile(r"(?i)record|order|ticket|incident|job|guid|^wo\b|id$")


class FaultLog:
    def __init__(
        self, source: TableSource, reading: Reading, inventory: Inventory, known_from: str
    ) -> None:
        self.reading, self.inventory = reading, inventory
        self.table = table = read_table(source, role="fault log", expected=[reading.component])
        self.ids = table.require(reading.component, "Name the column of ids with --component.")
        self.time_column = reading.column(table, reading.time, "time", "date")
        self.count_column = reading.column(table, reading.count, "count")
        self.time: Floats | None = None
        self.dated = False
        self._drop_repeats()
        for column, values in reading.where.items():
            self._keep_where(table.require(column), names_in(values) or [""])
        self._read_times()
        self._check_ids(known_from)

    def _drop(self, rows: Bools, why: str) -> None:
        if rows.any():
            self.table = self.table.keep(~rows, f"left out {counted(rows.sum(), 'row')} {why}.")
            self.time = None if self.time is None else self.time[~rows]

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

    def _read_times(self) -> None:
        since, column = self.reading.since, self.time_column
        if column is None or not (self.table.values(column) or since):
            if since is not None:
                raise InputError(
                    f"{self.table.source}: --since needs times. Name them with --time."
                )
            return
        self.time, self.dated = times(self.table, column, self.reading.spelling)
        if since is not None:
            self._drop(~(self.time >= self._hours(str(since))), f"not dated {since} or later")
        self.table.refuse(
            np.isnan(self.time),
            column,
            "the time is empty. Fill it in, or drop such rows with --since.",
        )

    def _hours(self, since: str) -> float:
        if not self.dated and re.fullmatch(r"\d+(\.\d*)?", since):
            return float(since)
        whole = since + {4: "-01-01", 7: "-01"}.get(len(since), "")
        hours = float(dates_in_hours([whole])[0])
        if np.isnan(hours) or (len(self.table) and not self.dated):
            form = "a date such as 2024-01-31" if self.dated else "hours, as the log's times are"
            raise InputError(f"--since {quote(since)}: write {form}.")
        return hours

    def _check_ids(self, known_from: str) -> None:
        table = self.table
        strangers = table.positions(self.ids, self.inventory.ids) < 0
        if strangers.any() and not self.reading.skip_unknown:
            names = table.keep(strangers).texts(self.ids)
            raise InputError(
                f"{table.source}: the id in {counted(len(names), 'row')} is not in "
                f"{known_from}, first "
                f"in row {table.rows[int(strangers.argmax())]}: "
                f"{listing(map(quote, dict.fromkeys(names)), most=5)}. "
                "Correct them, or leave them out with --skip-unknown."
            )
        if strangers.all() and len(table):
            raise InputError(
                f"{table.source}, column {quote(self.ids)}: none of its ids is in {known_from}. "
                "Name the right columns with --component and --id."
            )
        self._drop(strangers, "with unknown ids")
        unexposed = self.inventory.exposure[self.table.positions(self.ids, self.inventory.ids)] == 0
        self.table.refuse(
            unexposed & (self._counts() > 0),
            self.ids,
            f"{{}} failed, but its exposure or probability in {known_from} is 0. Correct that.",
        )

    def _counts(self) -> Floats:
        if self.count_column is None:
            return np.ones(len(self.table))
        counts = amounts(self.table, self.count_column, self.reading.spelling)
        bad = (counts % 1 != 0) | (counts > 1e9)
        self.table.refuse(bad, self.count_column, "{} is not a whole number of faults up to 10^9.")
        return counts

    def apply_service_dates(
        self, table: Table, in_service: str | None, retired: str | None
    ) -> None:
        """Faults outside a component's service belong to the one before or after it."""
        if self.time is None and len(self.table):
            raise InputError(
                f"{self.table.source}: service dates need the faults' times. Name them with --time."
            )
        start, end = (
            self._service_dates(table, column, default)
            for column, default in ((in_service, -np.inf), (retired, np.inf))
        )
        if retired:
            table.refuse(end < start, retired, "{} is before its in-service date. Correct one.")
        time = np.empty(0) if self.time is None else self.time
        failed = self.table.positions(self.ids, self.inventory.ids)
        # A fault on the day of retirement is still its own: it is often the reason.
        end_of_day = end + 24 * (self.dated & (np.where(np.isinf(end), 1, end) % 24 == 0))
        self._drop(
            (time < start[failed]) | (time > end_of_day[failed]),
            "outside their component's service",
        )
        today = float(max(time.max(initial=-np.inf), start.max()))
        today = (
            max(today, pd.Timestamp.now("UTC").timestamp() / 3600)
            if self.dated or not len(time)
            else today
        )
        end_of_day = np.where(end <= today, np.minimum(end_of_day, today), end_of_day)
        if not self.inventory.exposure[end_of_day > today].any():
            raise InputError(f"{table.source}, column {quote(retired)}: all are retired. Check it.")
        self.inventory = replace(self.inventory, in_service=start, retired=end_of_day, today=today)

    def _service_dates(self, table: Table, column: str | None, default: float) -> Floats:
        if column is None or not table.values(column):
            return np.full(len(table), default)
        hours, dated = times(table, column, self.reading.spelling, on_calendar=self.dated)
        if dated != self.dated and len(self.table):
            raise InputError(
                f"{table.source}, column {quote(column)}: these and the log's times must both be "
                "dates, or both be hours."
            )
        return np.where(np.isnan(hours), default, hours)

    def records(self) -> Records:
        table, counts = self.table, self._counts()
        component = table.positions(self.ids, self.inventory.ids)
        order = np.arange(len(table)) if self.time is None else np.argsort(self.time, kind="stable")
        order = order[counts[order] > 0]
        time = None if self.time is None else self.time[order]
        notes = list(table.notes)
        if not len(order):
            notes.append(f"{table.source} has no faults, so the shares are those of the exposure.")
        elif time is not None and not self.dated:
            notes.append(
                f"{table.source}: the times in {quote(self.time_column)} are read as hours."
            )
        run = table.find("run") if not self.dated else None
        histories = max(len(table.values(run)), 1) if run else 1
        return Records(self.inventory, component[order], counts[order], time, notes, {}, histories)
