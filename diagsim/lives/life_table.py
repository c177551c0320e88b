"""A user's table of lives, with a row for each unit or for several like units."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError, counted, listing, quote
from diagsim.common.options import option
from diagsim.lives.data import BadLife, LifeData
from diagsim.lives.grouping import Covariates
from diagsim.lives.outcomes import NAMES, has_a_mode, outcome_column, read_outcomes
from diagsim.records.account import RowAccount
from diagsim.records.conditions import checked, conditions_on
from diagsim.records.reading import Reading
from diagsim.tables.ages import read_ages, unit_in
from diagsim.tables.cells import coded_column
from diagsim.tables.table import Table
from diagsim.tables.values import amounts

_TIME_NAMES = ("time", "age", "life", "lifetime", "duration", "ttf", "time to failure")
_COUNT_NAMES = ("count", "quantity", "qty", "frequency")
EXPECTED = (*_TIME_NAMES, *NAMES, "hours", "days", "cycles")


@dataclass(frozen=True)
class LifeColumns:
    """The columns that only a life table has. Each has an option of the same name."""

    failed: str | None = None  # A column, or a condition that the failures meet.
    after: str | None = None
    entry: str | None = None


@dataclass(frozen=True)
class LifeTable:
    """The rows that the user's options keep. The arrays are as in `LifeData`."""

    table: Table
    time: Floats
    failed: Bools
    after: Floats
    entry: Floats
    count: Floats
    unit: str | None  # Of the ages, if the table names it.
    time_column: str
    unused: list[str]  # The columns that were given no meaning.
    notes: list[str]

    @classmethod
    def read(
        cls, table: Table, reading: Reading, given: LifeColumns, taken: Collection[str]
    ) -> LifeTable:
        """`taken` are the columns that the caller has another use for."""
        conditions = conditions_on(table, reading.where)
        notes = checked(conditions, table)
        for condition in conditions:
            rows, why = ~condition.met_by(table, reading.spelling), condition.failure
            table = table.without(rows, why, f"left out {counted(rows.sum(), 'row')} {why}.")
        if not len(table):
            raise InputError(f"{table.source}: there are no lives to fit. Add a row for each.")
        after = _column(table, given.after, ["after"], taken)
        entry = _column(table, given.entry, ["entry"], taken)
        count = _column(table, reading.count, _COUNT_NAMES, taken)
        mode = table.require(reading.mode) if reading.mode else None
        taken = [*taken, *filter(None, (after, entry, count, mode))]
        time = time_column(table, reading.time, taken)
        outcome = outcome_column(table, given.failed, [*taken, time])
        unused = [name for name in table.columns if name not in (*taken, time, outcome)]
        table, still_going = _without_plus_signs(table, time)
        failed, before = np.ones(len(table), bool), np.zeros(len(table), bool)
        if outcome:
            failed, before, remarks = read_outcomes(table, outcome, given.failed, reading.spelling)
            notes += remarks
        elif mode:
            failed = has_a_mode(table, mode)
            if others := dict.fromkeys(table.keep(~failed).texts(mode)):
                notes.append(
                    f"{table.source}: the suspensions are the rows whose {quote(mode)} is "
                    f"{listing(text or 'empty' for text in others)}."
                )
        named = [time, *filter(None, (after, entry))]
        found, unit = read_ages(table, named, reading.spelling)
        ages = dict(zip(named, found, strict=True))
        ends, starts = ages[time], ages.get(after or "", np.full(len(table), np.nan))
        # An interval with no upper end is a unit that was last seen working at its lower one.
        is_open = np.isnan(ends) & ~np.isnan(starts) & ~(failed & bool(outcome))
        ends, failed = np.where(is_open, starts, ends), failed & ~is_open & ~still_going
        table.refuse(np.isnan(ends), time, "{} is no age. Write one, or delete the row.")
        for name, values in ages.items():
            table.refuse(values < 0, name, "{} is negative, and an age cannot be. Correct it.")
        if not outcome and failed.all() and unused:
            notes.append(
                f"{table.source}: every row is taken as a failure. If "
                f"{listing(map(quote, unused), most=4)} "
                f"can tell which are not, give {option('failed')}."
            )
        if count and count.casefold() != "count" and not reading.count:
            notes.append(
                f"{table.source}: each row stands for as many units as its {quote(count)}."
            )
        return cls(
            table,
            ends,
            failed,
            np.where(before & np.isnan(starts), 0, starts),
            np.nan_to_num(ages.get(entry or "", np.zeros(len(table)))),
            amounts(table, count, reading.spelling) if count else np.ones(len(table)),
            unit,
            time,
            unused,
            [*table.notes, *notes],
        )

    @property
    def account(self) -> RowAccount:
        """What was done with every row."""
        uses = {"of failures": self.failed, "of suspensions": ~self.failed}
        return RowAccount.of(self.table, uses)

    def data(self, group: Ints, names: list[str], covariates: Covariates | None) -> LifeData:
        """The rows as life data, or an error that names the first that cannot be a life."""
        try:
            return LifeData.of(
                self.time,
                self.failed,
                after=self.after,
                entry=self.entry,
                count=self.count,
                group=group,
                group_names=names,
                covariates=covariates.values if covariates else None,
                covariate_names=covariates.names if covariates else (),
            )
        except BadLife as bad:
            place = f"{self.table.source}, row {self.table.rows[bad.row]}"
            raise InputError(f"{place}: {bad.cause}") from None


def named_like_ages(table: Table, taken: Collection[str] = ()) -> list[str]:
    """The column with a usual name for ages, or else all whose names hint at them."""
    if found := _column(table, None, _TIME_NAMES, taken):
        return [found]
    free = (name for name in table.columns if name not in taken)
    return [name for name in free if unit_in(name) or re.search(r"(?i)time|life|\bage\b", name)]


def time_column(table: Table, given: str | None, taken: Collection[str]) -> str:
    """The column of ages: the one given, or the one whose name says so, or the only one."""
    likely = [table.require(given)] if given else named_like_ages(table, taken)
    if not likely:
        free = [name for name in table.columns if name not in taken]
        likely = [name for name in free if name != outcome_column(table, None, taken)]
    if len(likely) == 1:
        return likely[0]
    return table.require("time", f"Name the column of ages with {option('time')}.")


def _column(
    table: Table, given: str | None, usual: Collection[str], taken: Collection[str]
) -> str | None:
    """The column given, or one with a usual name, which a unit may follow as in `entry (h)`."""
    if given:
        return table.require(given)
    bare: dict[str, str] = {}
    for name in (name for name in table.columns if name not in taken):
        words = re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", name).casefold())
        has_unit = len(words) > 1 and bool(unit_in(words[-1]) or words[-1] == "age")
        bare.setdefault(" ".join(words[: len(words) - has_unit]), name)
    return next((bare[name] for name in usual if name in bare), None)


def _without_plus_signs(table: Table, column: str) -> tuple[Table, Bools]:
    """Textbooks mark a unit that is still working as 1200+. The second result is those rows."""
    cells = table.columns[column]
    if cells.categories.dtype != object or not any(t[-1] == "+" for t in table.values(column)):
        return table, np.zeros(len(table), bool)
    bare = [c.removesuffix("+") if isinstance(c, str) else c for c in cells.categories.tolist()]
    marked = table.matching(column, lambda text: text.endswith("+"))
    return replace(table, columns=table.columns | {column: coded_column(cells.codes, bare)}), marked
