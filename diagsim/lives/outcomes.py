"""Which rows of a life table are failures, as people spell that."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.common.errors import InputError, listing, quote
from diagsim.common.options import option
from diagsim.records.conditions import conditions_on, is_condition
from diagsim.tables.cells import fold
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling

NAMES = ("failed", "failure", "fail", "event", "observed")
OPPOSITE_NAMES = ("censored", "suspended", "suspension", "censor", "censoring", "survived")
_VAGUE_NAMES = ("status", "state", "outcome")
_YES, _NO = {"1", "true", "yes", "y", "t", "x"}, {"0", "false", "no", "n"}
_FAILED = {"f", "fail", "failed", "failure", "fault", "broken", "dead", "died", "event", "exact"}
_WORKING = {
    *("s", "c", "r", "susp", "suspended", "suspension", "censored", "censor", "right"),
    *("right censored", "survived", "survivor", "alive", "running", "still running", "working"),
    *("operating", "in service", "ok", "end", "not failed", "no failure", "unfailed"),
}
_IN_AN_INTERVAL = {"interval", "interval censored", "i"}
_BEFORE = {"left", "left censored", "l"}
# These are failures beside a word for survivors, and planned removals beside one for failures.
_EITHER = {"", "replaced", "replacement", "removed", "removal", "repair", "repaired"}


def outcome_column(table: Table, given: str | None, taken: Collection[str] = ()) -> str | None:
    """The column that says which units failed: the one given, or one named or filled like it."""
    if given:
        if not table.find(given) and is_condition(given):
            return conditions_on(table, [given])[0].column
        return table.require(given)
    free = [name for name in table.columns if name not in taken]
    if named := next((name for name in free if _name(name) in (*NAMES, *OPPOSITE_NAMES)), None):
        return named
    for name in free:
        if len(table.columns[name].categories) <= 10:
            words = set(map(_word, table.values(name)))
            if (
                words & _FAILED
                and words & _WORKING
                and (len(words) == 2 or max(map(len, words)) > 1)
            ):
                return name
    return next((name for name in free if _name(name) in _VAGUE_NAMES), None)


def read_outcomes(
    table: Table, column: str, given: str | None, spelling: Spelling
) -> tuple[Bools, Bools, list[str]]:
    """Which rows are failures, which of those came at some time before their age, and notes."""
    if given and not table.find(given):
        (condition,) = conditions_on(table, [given])
        if problem := condition.absent_value(table):
            raise InputError(problem)
        return condition.met_by(table, spelling), np.zeros(len(table), bool), []
    is_opposite = bool(re.search("cens|susp|surviv", _name(column)))
    words = set(map(_word, table.values(column)))
    words |= {""} if (table.columns[column].codes < 0).any() else set()
    # Beside T, F is for false.
    no = _NO | ({"f"} if "t" in words else set())
    yes, no = (no, _YES) if is_opposite else (_YES, no)
    failures = words & (yes | (_FAILED | _IN_AN_INTERVAL | _BEFORE) - no)
    survivors = words & (no | _WORKING)
    if len(either := words & _EITHER) == 1 and bool(failures) != bool(survivors):
        (survivors if failures else failures).update(either)
    elif words == either and "" not in words:
        failures = either
    table.refuse(
        table.matching(column, lambda text: _word(text) not in failures | survivors),
        column,
        "{} does not say whether the unit failed. Write 1 or 0, or name the values that are "
        f"failures, as in {option('failed', f'{column}=A,B')}.",
    )
    notes = []
    if failures and (_name(column) not in NAMES or either):
        shown = dict.fromkeys(t for t in (*table.values(column), "") if _word(t) in failures)
        notes.append(
            f"{table.source}: the failures are the rows whose {quote(column)} is "
            f"{listing(text or 'empty' for text in shown)}."
        )
    failed, before = (table.matching(column, _is_among(own)) for own in (failures, _BEFORE))
    return failed, before, notes


def has_a_mode(table: Table, column: str) -> Bools:
    """Which rows are failures, where only their column of modes tells."""
    survivors = (_NO | _WORKING | {"", "none", "nil", "n/a", "na"}) - {*"scrn"}
    # Modes may be called A, B and C, so a single letter marks a survivor only among longer names.
    letters = [text for text in table.values(column) if len(text) == 1 and text.isalpha()]
    survivors |= {*"sc"} if len(letters) == 1 else set()
    return ~table.matching(column, lambda text: _word(text.strip("-")) in survivors)


def _is_among(words: Collection[str]) -> Callable[[str], bool]:
    return lambda text: _word(text) in words


def _name(column: str) -> str:
    """Such as "failed" for `Failed? (1/0)` and `is_failed`."""
    return re.sub(r"[(\[].*|^(is|has)[ _]?|[\W_]", "", column.casefold())


def _word(text: str) -> str:
    word = re.sub(r"[-_]", " ", fold(text)) if text[:1].isalpha() else fold(text)
    return re.sub(r"(?<=^[01])[.,]0+$", "", word)
