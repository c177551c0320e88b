"""Reading a dependency matrix: a row for each component or mode, and a column for each test."""

from __future__ import annotations

import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from diagsim.common.errors import InputError, listing, quote
from diagsim.scenario import limits
from diagsim.scenario.component_table import COLUMN_KEYS, ComponentTable
from diagsim.scenario.model import FAIL, PASS, ComponentMode, Fault
from diagsim.scenario.outcomes import NORMAL_WORDS, RESERVED, Signs
from diagsim.scenario.problems import Problems

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from diagsim.tables.table import Table

_COVERS = ("1", "x", "yes", "y", "true", "✓", "✔", "●", FAIL)
_BLANKS = ("0", "no", "n", "false", "-", ".", "none")
# These words are unlikely to mean an abnormal outcome.
_NOT_KNOWN = ("na", "nan", "null", "tbd", "tbc", "unknown", "maybe", "partial")
_NOT_AFFECTED = ("good", "nominal", "healthy", "unaffected", "passed", "nein", "non", "nee")
_NO_OUTCOMES = (*RESERVED, *_NOT_KNOWN, *_NOT_AFFECTED)
_REMARKS = re.compile(r"(?i)(remark|note|comment|description|name)s?")
_WORD = re.compile(r"[^\W\d_][\w-]+")
_MOST_UNLISTED_OUTCOMES = 5
_WITH_PROBABILITY = re.compile(r"(.+?)[\s:=(]+(\d*[.,]?\d+)\s*(%?)\)?")

_Cell = dict[str, float]  # The probability of each abnormal outcome.


class Matrix:
    """The table that a scenario names as its `matrix`."""

    def __init__(self, table: Table) -> None:
        if not 1 < len(table.columns) <= limits.TESTS + 1:
            raise InputError(f"{table.source}: needs a column of ids, and one for each test.")
        self.table = table
        self.id_column = table.find("id", "component") or next(iter(table.columns))
        self.key_columns: list[str] = []  # Those that describe components, and are no tests.

    @classmethod
    def read(cls, problems: Problems, name: str) -> Matrix | None:
        """Read the table, or report why that cannot be done."""
        from diagsim.tables.reader import read_table

        path, expected = problems.input(name), ["id", "component"]
        try:
            return cls(read_table(path, role="matrix", expected=expected, has_options=False))
        except InputError as error:
            problems.include(error, ("matrix",))
            return None

    def components(self, problems: Problems) -> ComponentTable | None:
        """Return the ids and the columns named like a component's keys, which are then no tests."""
        found = (self.table.find(key) for key in (*COLUMN_KEYS, "age"))
        self.key_columns = [column for column in found if column and column != self.id_column]
        columns = {name: self.table.columns[name] for name in (self.id_column, *self.key_columns)}
        try:
            if self.id_column == self.table.find("mttf", "failure_rate", "probability"):
                raise InputError(f"{self.table.source}: has no column of ids. Add one, named `id`.")
            ids = self.table.ids(self.id_column)
            if not 0 < len(ids) <= limits.COMPONENTS:
                raise InputError(
                    f"{self.table.source}: needs from 1 to {limits.COMPONENTS:,} rows."
                )
        except InputError as error:
            problems.include(error, ("matrix",))
            return None
        return ComponentTable(replace(self.table, columns=columns), ids, self.id_column)

    def tests(
        self, problems: Problems, names: Mapping[str, Fault], listed: Mapping[str, Sequence[str]]
    ) -> dict[str, Signs]:
        """Return what each test responds to. `listed` has those in `tests`, with any outcomes."""
        try:
            faults = self._faults(problems, names)
            columns = (
                c for c in self.table.columns if c not in (self.id_column, *self.key_columns)
            )
            found = {name: self._signs(name, faults, listed.get(name)) for name in columns}
        except InputError as error:
            problems.include(error, ("matrix",))
            return {}
        return {name: signs for name, signs in found.items() if signs}

    def _faults(self, problems: Problems, names: Mapping[str, Fault]) -> NDArray[Any]:
        """Return each row's fault. A component needs a row of its own, or one for each mode."""
        import numpy as np

        column, known, every = self.id_column, list(names), list(names.values())
        table = self.table.matched_to(column, known)
        ids, rows = table.ids(column), table.positions(column, known)
        if (rows < 0).any():
            table.refuse(rows < 0, column, problems.unknown("component", ids[rows.argmin()], known))
        repeated = np.bincount(rows)[rows] > 1
        table.refuse(repeated, column, "{} has another row too. Give each component one row.")
        faults = [every[at] for at in rows.tolist()]
        present = set(faults)
        by_modes = {fault.component for fault in present if isinstance(fault, ComponentMode)}
        table.refuse(
            np.array([fault in by_modes for fault in faults], bool),
            column,
            "{} has rows for its modes too. Keep those, or this one.",
        )
        if missing := [
            name
            for name, fault in names.items()
            if fault not in present
            and (fault not in by_modes if isinstance(fault, int) else fault.component in by_modes)
        ]:
            raise InputError(
                f"{table.source}: no row for {listing(missing)}. Add one for each component, or "
                "for each of its modes."
            )
        return np.fromiter(faults, object if by_modes else np.intc, len(faults))

    def _signs(
        self, column: str, faults: NDArray[Any], listed: Sequence[str] | None
    ) -> Signs | None:
        """Return what a column's test responds to, or None if it holds remarks and is no test."""
        table, texts = self.table, self.table.values(column)
        cells = self._plain_cells(column)
        if _REMARKS.fullmatch(column) and not any(cells.values()) and not listed:
            return None
        if _has_chances(cells) and column in map(table.find, COLUMN_KEYS):
            raise InputError(
                f"{table.source}, column {quote(column)}: this is a key of components, and not a "
                "test. Move it to `components`, or leave those out and let the matrix supply them."
            )
        outcomes = listed or self._unlisted_outcomes(column, cells, is_test=listed is not None)
        cells |= {text: _worded(text, outcomes) for text in texts if cells[text] is None}
        if None in cells.values():
            words = f"one of its outcomes ({listing(outcomes)}), " if outcomes else "1 or x, "
            table.refuse(
                table.matching(column, lambda text: text and cells[text] is None),
                column,
                f"{{}} is unclear. Write {words}a probability, or else 0 or nothing. "
                "Other outcomes are listed in the test's `outcomes`.",
            )
        if outcomes and outcomes[0].casefold() not in NORMAL_WORDS and self._has_blanks(column):
            table.refuse(
                table.matching(column, lambda text: text.casefold() == outcomes[0].casefold()),
                column,
                "{} is the first of the test's `outcomes`, and so the normal one, as an empty cell "
                "is. Empty this cell, or list `pass` first.",
            )
        causes = self._causes(column, [cells[text] or {} for text in texts], faults)
        if not causes:
            raise InputError(
                f"{table.source}, column {quote(column)}: this test covers nothing. "
                "Mark what it covers, or delete the column."
            )
        return Signs(list(outcomes or [PASS]), causes)

    def _causes(
        self, column: str, cells: list[_Cell], faults: NDArray[Any]
    ) -> dict[tuple[str, float], Sequence[Fault]]:
        """Return the faults by outcome and probability, given what each distinct text says."""
        import numpy as np

        codes = self.table.columns[column].codes
        order = np.argsort(codes, kind="stable")
        starts = np.searchsorted(codes[order], np.arange(len(cells) + 1))
        rows = defaultdict(list)
        for code, cell in enumerate(cells):
            for sign in cell.items():
                rows[sign].append(order[starts[code] : starts[code + 1]])
        found = {sign: faults[np.concatenate(own)] for sign, own in rows.items()}
        return {
            sign: own.tolist() if own.dtype == object else array("i", own.tobytes())
            for sign, own in found.items()
        }

    def _has_blanks(self, column: str) -> bool:
        return bool((self.table.columns[column].codes < 0).any())

    def _plain_cells(self, column: str) -> dict[str, _Cell | None]:
        """Return what each text says if it is a mark or a probability, and otherwise None."""
        from diagsim.tables.cells import fold
        from diagsim.tables.values import Spelling, number_values

        marks: dict[str, _Cell] = {mark: {FAIL: 1.0} for mark in _COVERS}
        marks |= {mark: {} for mark in (*_BLANKS, *NORMAL_WORDS)}
        cells = {text: marks.get(fold(text)) for text in self.table.values(column)}
        if None in cells.values():
            numbers = zip(
                cells, number_values(self.table, column, Spelling()).tolist(), strict=True
            )
            cells |= {text: {FAIL: n} if n else {} for text, n in numbers if 0 <= n <= 1}
        return cells

    def _unlisted_outcomes(
        self, column: str, cells: Mapping[str, _Cell | None], *, is_test: bool
    ) -> list[str]:
        """Return the outcomes in a column of a few words, some of whose rows are normal.

        A stray word among marks is more likely a slip, and a column that is all words may be no
        test, unless `tests` lists it.
        """
        from diagsim.tables.cells import fold

        words: dict[str, str] = {}
        for text in (text for text, cell in cells.items() if cell is None):
            for name, _ in _entries(text):
                words.setdefault(fold(name), name)
        has_normal = {} in cells.values() or self._has_blanks(column)
        has_marks = any(cell and text.casefold() != FAIL for text, cell in cells.items())
        are_outcomes = all(_WORD.fullmatch(word) and word not in _NO_OUTCOMES for word in words)
        if has_marks or not ((has_normal or is_test) and are_outcomes and words):
            return []
        normal = next((text for text in cells if text.casefold() in NORMAL_WORDS), PASS)
        return [normal, *words.values()] if len(words) <= _MOST_UNLISTED_OUTCOMES else []


def _has_chances(cells: Mapping[str, _Cell | None]) -> bool:
    return any(cell and cell[FAIL] < 1 for cell in cells.values())


def _entries(text: str) -> list[tuple[str, float]]:
    """Split a cell such as `low 80%; high 0.1` into outcomes with their probabilities."""
    entries = []
    for piece in (piece.strip() for piece in re.split(r";|, ", text)):
        if found := _WITH_PROBABILITY.fullmatch(piece):
            entries.append((found[1], float(found[2].replace(",", ".")) / (100 if found[3] else 1)))
        else:
            entries.append((piece, 1.0))
    return entries


def _worded(text: str, outcomes: Sequence[str]) -> _Cell | None:
    """Return what a cell of outcomes says, or None if it is not one."""
    from diagsim.tables.cells import fold

    spellings = {fold(name): name for name in outcomes}
    entries = [(text, 1.0)] if fold(text) in spellings else _entries(text)
    if any(fold(name) not in spellings for name, _ in entries):
        return None
    cell = {spellings[fold(name)]: probability for name, probability in entries}
    if len(cell) < len(entries) or sum(cell.values()) > 1 + 1e-9:
        return None
    return {name: p for name, p in cell.items() if p and name != outcomes[0]}
