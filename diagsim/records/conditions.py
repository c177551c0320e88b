"""The conditions that choose a log's rows, such as `Status=Closed` or `Cost>100`."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.common.errors import InputError, listing, quote, unknown
from diagsim.common.options import option
from diagsim.records.periods import period_named
from diagsim.tables.cells import as_text, fold, natural_order, text_column
from diagsim.tables.durations import duration_hours
from diagsim.tables.marks import is_not_known
from diagsim.tables.table import Table, names_in
from diagsim.tables.values import Spelling, holds_dates, known_quantities, quantity_values, times

# A mapping from columns to the values to keep, or one or more conditions as text.
Where: TypeAlias = Mapping[Any, object] | str | Iterable[str]

_SIGN = re.compile(r"!=|!~|<=|>=|[=<>~]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FAILING = {
    "=": "is not",
    "!=": "is",
    "~": "does not contain",
    "!~": "contains",
    "<": "is not below",
    "<=": "is not at most",
    ">": "is not above",
    ">=": "is not at least",
}


@dataclass(frozen=True)
class Condition:
    """A test of one column. Of several values, `=` and `~` ask for any, and the others for none."""

    column: str
    sign: str
    values: tuple[str, ...]

    @property
    def failure(self) -> str:
        """What is so of the rows that do not meet it."""
        values = listing(self.values) or "empty"
        return f"whose {quote(self.column)} {_FAILING[self.sign]} {values}"

    def absent_value(self, table: Table) -> str | None:
        """What to say if it names a value that no row has, which is likely to be a slip."""
        if self.sign not in ("=", "!=") or not len(table):
            return None
        texts = table.values(self.column)
        present = set(map(fold, texts))
        for value in self.values:
            if value and fold(value) not in present:
                problem = unknown("value", value, texts)
                return f"{table.source}, column {quote(self.column)}: {problem}"
        return None

    def met_by(self, table: Table, spelling: Spelling) -> Bools:
        """Which rows meet it. A cell with no number is neither above nor below one."""
        if self.sign in _COMPARISONS:
            return self._compared(table, spelling)
        wanted = set(map(fold, self.values))
        if self.sign.endswith("="):
            found = table.matching(self.column, lambda text: fold(text) in wanted)
        else:
            parts = [" ".join(value.casefold().split()) for value in self.values]
            pattern = re.compile("|".join(re.escape(part).replace(r"\ ", r"\s+") for part in parts))
            found = table.matching(self.column, lambda text: pattern.search(text.casefold()))
        return ~found if self.sign.startswith("!") else found

    def _compared(self, table: Table, spelling: Spelling) -> Bools:
        column, (limit,), compare = self.column, self.values, _COMPARISONS[self.sign]
        if not table.values(column):
            return np.zeros(len(table), bool)
        if holds_dates(table, column, spelling):
            start, end = period_named(f"{option('where')} on {quote(column)},", limit, dated=True)
            moments = times(table, column, spelling, on_calendar=True)[0]
            # A day, a month or a year counts whole.
            if end > start and self.sign in (">", "<="):
                return moments >= end if self.sign == ">" else moments < end
            return np.asarray(compare(moments, start))
        numbers = quantity_values(table, column, spelling)
        is_text = np.isnan(numbers) & ~np.array(list(map(is_not_known, table.values(column))))
        if 2 * is_text.sum() > len(numbers):
            ranked = natural_order({*map(fold, table.values(column)), fold(limit)})
            rank = {text: at for at, text in enumerate(ranked)}
            bound = rank[fold(limit)]
            return table.matching(column, lambda text: text and compare(rank[fold(text)], bound))
        cells = known_quantities(table, column, spelling)[0]
        return np.asarray(compare(cells, self._number(table, spelling)))

    def _number(self, table: Table, spelling: Spelling) -> float:
        limit = self.values[0]
        if re.fullmatch(r"[+-]?\d+(\.\d+)?", limit) and spelling.decimal != "comma":
            return float(limit)
        alone = replace(table.keep(np.arange(1)), columns={self.column: text_column([limit])})
        try:
            number = float(quantity_values(alone, self.column, spelling)[0])
        except InputError:
            number = duration_hours(limit)
        if np.isnan(number):
            raise InputError(
                f"{option('where')}: {quote(self.column)} holds numbers, and {quote(limit)} is not "
                "plainly one. Write it like 1234.5."
            )
        return number


def conditions_given(where: Where | None) -> tuple[Condition | str, ...]:
    """From a user's keyword. Text is kept as it is until the table's columns are known."""
    if isinstance(where, Mapping):
        return tuple(Condition(as_text(name), "=", _listed(cells)) for name, cells in where.items())
    given = [where] if isinstance(where, str) else list(where or ())
    for text in given:
        if not (isinstance(text, str) and is_condition(text)):
            raise InputError(
                f"{option('where')} {quote(text)}: write it as NAME=VALUE, or with one of "
                "!=, <, <=, >, >=, ~ (contains) and !~."
            )
    return tuple(given)


def conditions_on(
    table: Table, given: Sequence[Condition | str], *, lenient: bool = False
) -> list[Condition]:
    """The conditions with the table's own column names. `lenient` skips those that it lacks."""
    parsed = (_parsed(table, one) if isinstance(one, str) else one for one in given)
    found = [
        replace(one, column=table.require(one.column))
        for one in parsed
        if not lenient or table.find(one.column)
    ]
    equal: dict[str, Condition] = {}
    for one in found:
        if one.sign == "=" and equal.setdefault(one.column, one) != one:
            raise InputError(
                f"{option('where')}: {quote(one.column)} is given two values. To keep the rows "
                "with either, list them with a comma."
            )
    return found


def not_left_to(
    inventory: Table, log: Table, given: Sequence[Condition | str]
) -> list[Condition | str]:
    """The conditions, less those on a column that the inventory has and the log lacks."""
    return [
        one
        for one in given
        if conditions_on(log, [one], lenient=True)
        or not conditions_on(inventory, [one], lenient=True)
    ]


def is_condition(text: str) -> bool:
    """Whether text has the form of a condition."""
    return bool(_SIGN.search(text.strip(), 1))


def checked(conditions: Sequence[Condition], table: Table) -> list[str]:
    """Refuse to keep a value that no row has, and give a note on leaving out such a one."""
    problems = [(one, problem) for one in conditions if (problem := one.absent_value(table))]
    for condition, problem in problems:
        if condition.sign == "=":
            raise InputError(problem)
    return [problem for _, problem in problems]


def _parsed(table: Table, text: str) -> Condition:
    """Cut at the sign that follows a column's name, which may itself hold such signs."""
    text = text.strip()
    cuts = [(text[: s.start()], s[0], text[s.end() :]) for s in _SIGN.finditer(text, 1)]
    candidates = [text.partition("=")] * ("=" in text) + cuts
    column, sign, rest = next((cut for cut in candidates if table.find(cut[0].strip())), cuts[0])
    if not rest.strip() and sign not in ("=", "!="):
        raise InputError(f"{option('where')} {quote(text)}: write a value after {sign}.")
    values = (rest.strip(),) if sign in _COMPARISONS else _listed(rest)
    return Condition(column.strip(), sign, values)


def _listed(cells: object) -> tuple[str, ...]:
    return tuple(names_in(cells)) or ("",)
