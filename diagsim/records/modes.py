"""The failure mode of each row of a table, and of each spell that ends in a fault."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.records.records import Modes, Records
from diagsim.records.spells import Spells
from diagsim.tables.cells import merge_spellings, natural_order
from diagsim.tables.marks import is_not_known
from diagsim.tables.table import Table

UNKNOWN = "unknown"  # The mode of the failures for which none is given.


def modes_in(table: Table, column: str) -> Modes:
    """Each row's mode. Spellings are merged, and `UNKNOWN` is always the last name."""
    table.refuse_errors(column)
    table = replace(table, columns={column: merge_spellings(table.columns[column])})
    texts = table.values(column)
    names = [*natural_order(text for text in texts if not is_not_known(text)), UNKNOWN]
    number = {name: at for at, name in enumerate(names)}
    numbers = np.array([number.get(text, len(names) - 1) for text in (*texts, UNKNOWN)])
    return Modes(numbers[table.columns[column].codes], names)


def with_modes(spells: Spells, records: Records) -> Spells:
    """The spells, each with the mode of the row that ended it.

    Rows that count as one failure give it the first one's mode. Where the log has only totals, a
    spell is shared among its rows.
    """
    if not (records.modes and records.window) or records.time is None:
        return spells
    names = records.modes.names
    if not len(records.time):
        return replace(spells, modes=Modes(np.full(len(spells), len(names) - 1), names))
    # Complex numbers sort by their real part first.
    order = np.argsort(keys := records.component + 1j * records.time, kind="stable")
    keys, faults = keys[order], np.append(0, np.cumsum(records.count[order]))
    ends = spells.component + 1j * spells.end
    last = np.maximum(np.searchsorted(keys, ends, side="right") - 1, 0)
    first = np.searchsorted(keys, keys[last])
    period = keys[last].imag, records.window.resolution.end_of(keys[last].imag)
    is_logged = spells.failed & (keys[last].real == spells.component)
    is_logged &= (period[0] <= spells.end) & (spells.end <= period[1])
    if spells.too_coarse:
        own = np.repeat(np.arange(len(spells)), np.where(is_logged, last - first + 1, 1))
        row, is_logged = first[own] + _ranks(own), is_logged[own]
        share = np.where(
            is_logged, np.diff(faults)[row] / (faults[last + 1] - faults[first])[own], 1
        )
        spells = _shared(spells, own, share)
    else:
        earlier = _ranks(np.where(is_logged, first, -1))  # Short lives that ended on the same date.
        row = np.minimum(np.searchsorted(faults, faults[first] + earlier, side="right") - 1, last)
    mode = np.where(is_logged, records.modes.numbers[order][row], len(names) - 1)
    return replace(spells, modes=Modes(mode, names))


def _ranks(values: Ints) -> Ints:
    """Each entry's place in its run of equal values."""
    at = np.arange(len(values))
    return at - np.maximum.accumulate(np.where(np.diff(values, prepend=-2) != 0, at, 0))


def _shared(spells: Spells, own: Ints, share: Floats) -> Spells:
    """These spells, each cut down to a share of its length and of its faults."""
    arrays: dict[str, Any] = {
        n: a[own] for n, a in vars(spells).items() if isinstance(a, np.ndarray)
    }
    cut = replace(spells, **arrays)
    length = (cut.time - cut.entry) * share
    return replace(
        cut, start=cut.end - length, time=cut.entry + length, faults=np.round(cut.faults * share)
    )
