"""A user's table once it is read: named columns of cells, and where each row stood."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from diagsim.common.arrays import Bools, Ints
from diagsim.common.errors import InputError, counted, listing, quote, unknown
from diagsim.tables.cells import as_text, fold, recode, spelled, translate, without_unused
from diagsim.tables.mangled_ids import SCIENTIFIC, fitting_ids
from diagsim.tables.marks import ERROR_STARTS, error_cause

_EXPORT_AS_TEXT = "Export the file again with this column as text."


def column_key(name: object) -> str:
    """Column names match whatever their letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", str(name)).casefold()


@dataclass(frozen=True)
class Table:
    """Columns of tidy cells. `values` and `texts` spell them out, as ids and states need."""

    source: str  # The file, or what the DataFrame stands for.
    columns: dict[str, pd.Categorical]
    rows: pd.Index[int]  # Row numbers, as a spreadsheet shows them.
    separator: str = ""
    notes: tuple[str, ...] = ()  # What was left out, for the user to know.
    letters: dict[str, str] = field(default_factory=dict)  # Each column's, in a workbook.
    has_options: bool = True  # Whether options such as `decimal` reach this table.
    # Typed dates are held in UTC. These are the zones of the columns that came with one.
    zones: dict[str, tzinfo | str] = field(default_factory=dict)
    left_out: tuple[tuple[str, pd.Index[int]], ...] = ()  # Each reason, with its rows' numbers.

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, *names: object) -> str | None:
        """The first of these columns that the table has, as the table spells it."""
        by_key = {column_key(name): name for name in self.columns}
        for name in map(as_text, names):
            if name in self.columns:
                return name
            if column_key(name) in by_key:
                return by_key[column_key(name)]
        return None

    def require(self, name: object, remedy: str = "") -> str:
        found = self.find(name)
        if found is None:
            problem = unknown("column", name, self.columns)
            raise InputError(f"{self.source}, header row: {problem} {remedy}".rstrip())
        return found

    def values(self, column: str) -> list[str]:
        """The column's distinct texts, in the order of its codes."""
        cells = self.columns[column].categories
        if self._spelled.get(column, (None,))[0] is not cells:
            texts = cells.tolist()
            is_text = cells.inferred_type == "string"
            self._spelled[column] = cells, texts if is_text else list(map(spelled, texts))
        return list(self._spelled[column][1])

    @cached_property
    def _spelled(self) -> dict[str, tuple[object, list[str]]]:
        """The texts of the columns asked for so far, each with the cells that they spell."""
        return {}

    def text(self, column: str, row: int) -> str:
        """The text of one cell, by its position. An empty cell is ""."""
        cells = self.columns[column]
        return (
            spelled(cells.categories[[cells.codes[row]]].tolist()[0])
            if cells.codes[row] >= 0
            else ""
        )

    def place(self, column: str, row: int) -> str:
        """Where a cell is, for a message."""
        number = self.rows[row]
        cell = f" (cell {self.letters[column]}{number})" if column in self.letters else ""
        return f"{self.source}, row {number}, column {quote(column)}{cell}"

    def texts(self, column: str) -> list[str]:
        texts = np.array([*self.values(column), ""], dtype=object)
        return list(texts[self.columns[column].codes])

    def matching(self, column: str, accepts: Callable[[str], object]) -> Bools:
        """Which rows have a text that the function accepts. An empty cell is ""."""
        accepted = np.array([bool(accepts(text)) for text in (*self.values(column), "")])
        rows: Bools = translate(self.columns[column].codes, accepted)
        return rows

    def keep(self, rows: Bools | Ints, note: str = "") -> Table:
        columns = {name: without_unused(column[rows]) for name, column in self.columns.items()}
        notes = (*self.notes, f"{self.source}: {note}") if note else self.notes
        return replace(self, columns=columns, rows=self.rows[rows], notes=notes)

    def without(self, rows: Bools, why: str, note: str) -> Table:
        """The table less these rows, which it remembers with the reason."""
        if not rows.any():
            return self
        return replace(self.keep(~rows, note), left_out=(*self.left_out, (why, self.rows[rows])))

    def refuse(self, bad: Bools, column: str, problem: str) -> None:
        """Raise an error about the first bad row, if there is one. `{}` stands for its cell."""
        if bad.any():
            first, others = int(bad.argmax()), int(bad.sum()) - 1
            text = self.text(column, first)
            shown = quote(text) if text else "an empty cell"
            message = error_cause(text) or problem.replace("{}", shown, 1)
            more = f" ({others:,} more rows have this problem.)" if others else ""
            raise InputError(f"{self.place(column, first)}: {message}{more}")

    def errors(self, column: str, is_error: Callable[[str], object] = error_cause) -> Bools | None:
        """The rows in which a spreadsheet shows an error, or None if there are none."""
        texts = self.values(column) if self.columns[column].categories.dtype == object else []
        errors = {text for text in texts if text[0] in ERROR_STARTS and is_error(text)}
        return self.matching(column, errors.__contains__) if errors else None

    def refuse_errors(self, column: str, is_error: Callable[[str], object] = error_cause) -> None:
        """Raise an error about the first cell in which a spreadsheet shows one."""
        if (rows := self.errors(column, is_error)) is not None:
            self.refuse(rows, column, "")

    def ids(self, column: str) -> list[str]:
        """A column that must name each row, once."""
        cells = self.columns[column]
        self.refuse_errors(column)
        self.refuse(cells.codes < 0, column, "the id is empty. Fill it in, or delete the row.")
        repeated = pd.Series(cells.codes).duplicated().to_numpy()
        if repeated.any():
            earlier = self.rows[int(np.argmax(cells.codes == cells.codes[repeated.argmax()]))]
            remedy = "Give each id one row."
            if SCIENTIFIC.fullmatch(self.text(column, int(repeated.argmax()))):
                remedy = f"A spreadsheet has rounded the ids. {_EXPORT_AS_TEXT}"
            self.refuse(repeated, column, f"{{}} is also in row {earlier}. {remedy}")
        return self.texts(column)

    def positions(self, column: str, ids: Sequence[str]) -> Ints:
        """Where each row's id stands among `ids`, or -1. Letter case counts only if it must."""
        exact = {name: at for at, name in enumerate(ids)}
        found = [exact.get(text, -1) for text in self.values(column)]
        if -1 in found:
            folded: dict[str, int] = {}
            for name, at in exact.items():
                folded[fold(name)] = -1 if fold(name) in folded else at
            found = [exact.get(text, folded.get(fold(text), -1)) for text in self.values(column)]
        return np.asarray(np.array([*found, -1])[self.columns[column].codes])

    def matched_to(self, column: str, ids: Sequence[str], *, strict: bool = True) -> Table:
        """The table with the ids restored that a spreadsheet changed, such as 7 for 007.

        A cell is restored where just one of `ids` fits it. Where several do, that is an error,
        or without `strict` the cell stays as it is.
        """
        cells, texts = self.columns[column], self.values(column)
        found = self.positions(column, ids)
        unmatched = (found < 0) & (cells.codes >= 0)
        strangers = [texts[code] for code in pd.unique(cells.codes[unmatched])]
        if not strangers:
            return self
        if strict:
            self.refuse_errors(column)
        fitting = fitting_ids(strangers, ids, {ids[at] for at in set(found.tolist()) if at >= 0})
        if strict and (several := [names for names in fitting.values() if len(names) > 1]):
            self.refuse(
                self.matching(column, lambda text: len(fitting.get(text, ())) > 1),
                column,
                f"{{}} could be any of {listing(map(quote, several[0]), most=3)}, as a spreadsheet "
                f"rewrites them. {_EXPORT_AS_TEXT}",
            )
        restored = {text: names[0] for text, names in fitting.items() if len(names) == 1}
        if not restored:
            return self
        text, name = next(iter(restored.items()))
        note = (
            f"{self.source}: matched {counted(len(restored), 'id')} that a spreadsheet seems to "
            f"have changed, such as {quote(text)} to {quote(name)}."
        )
        matched = recode(cells.codes, [restored.get(text, text) for text in texts])
        return replace(self, columns=self.columns | {column: matched}, notes=(*self.notes, note))


def names_in(given: object) -> list[str]:
    """The names in a list or in text with commas. A single number or date is a name too."""
    if isinstance(given, str):
        given = given.split(",")
    return list(filter(None, map(as_text, given if isinstance(given, Iterable) else [given])))
