"""What the order of a table's rows means: time, interleaved systems, pooled histories or nothing.

A table does not say so, and the test against chance needs to know. It is read off the rows.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from scipy.special import chdtrc

from diagsim.common.arrays import Ints
from diagsim.common.compiled import entry_point, inlined
from diagsim.networks.cases import Cases

# Chances of taking independent rows for serial ones, at each time scale.
_PLAIN_ORDER, _HINT_OF_ORDER = 0.001, 0.03
_CLEAR_SCORE = 4.5  # In standard deviations: how plain interleaving or restarting must be.
_MOST_BLOCKS = 1024
_MOST_PROBES = 64  # Columns that are looked at to find the layout of the whole table.
_PROBED_ROWS = 1 << 15
_ROWS_BACK = 4
_SLOW = 0.25  # A slow column changes in at most this share of the rows.


class RowOrder:
    """The rows of some cases as series: each system's rows together, and in their own order."""

    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self._p_values: dict[int, float] = {}
        self._persistences: dict[int, float] = {}

    @cached_property
    def _systems(self) -> Any:
        """Each row's system, where several take turns. Otherwise None."""
        probes = self.cases.codes[:_MOST_PROBES]
        best, most = None, 0.0
        for labels, count in self._possible_systems():
            if isinstance(labels, int):
                head = np.arange(min(8 * _PROBED_ROWS, len(self.cases)), dtype=np.int32) % labels
            else:
                rows = min(max(256 * count, 2048), 8 * _PROBED_ROWS)
                head = labels[:rows].astype(np.int32) + 1  # An empty cell is -1.
            takes_turns = np.count_nonzero(head[1:] != head[:-1]) > _SLOW * len(head)
            if takes_turns and (lead := _persistence_by_system(probes, head, count + 1)) > most:
                best, most = labels, lead
        return np.arange(len(self.cases)) % best if isinstance(best, int) else best

    def _possible_systems(self) -> Iterator[tuple[Any, int]]:
        """Columns that might name the system, then numbers of systems that might take turns."""
        if len(self.cases) < 8 * _ROWS_BACK:
            return
        most_states = np.argsort(-self.cases.sizes, kind="stable")[:_MOST_PROBES]
        for variable in most_states:
            yield self.cases.codes[variable], int(self.cases.sizes[variable])
        for labels in self.cases.unused_labels[:_MOST_PROBES]:
            yield labels, int(labels.max()) + 1
        start = max(len(self.cases) - _PROBED_ROWS, 0) // 2
        for lag in _echoes(self.cases.codes[:_MOST_PROBES, start : start + _PROBED_ROWS]):
            yield lag, lag

    @cached_property
    def sequence(self) -> Ints | None:
        """The rows, system by system. It is None if they stand so already."""
        return None if self._systems is None else np.argsort(self._systems, kind="stable")

    def in_sequence(self, values: Any) -> Any:
        return values if self.sequence is None else values[self.sequence]

    def matters(self, child: int, parents: Sequence[int], candidate: int) -> bool:
        """Whether the order of the rows could make the candidate seem to explain the child.

        It cannot if the rows of either are independent. But where one is plainly serial, a hint
        of order in the other is enough for doubt.
        """
        own = self._chance_of_order(candidate)
        if own >= _HINT_OF_ORDER:
            return False
        others = min(map(self._chance_of_order, [child, *parents]))
        if others >= _HINT_OF_ORDER or min(own, others) >= _PLAIN_ORDER:
            return False
        # An order that was imposed, by a rota or by sorting, says nothing about time.
        is_rota = self.sequence is None and self.is_cyclic(child) and self.is_cyclic(candidate)
        return not (is_rota or {child, candidate} <= self._sort_keys)

    def is_cyclic(self, variable: int) -> bool:
        """Whether the column is one pattern, repeated exactly at least three times."""
        states = self.in_sequence(self.cases.codes[variable]).tobytes()
        period = states.find(states[: len(states) // 2], 1)
        return bool(0 < period <= len(states) // 3 and states[period:] == states[:-period])

    @cached_property
    def _sort_keys(self) -> set[int]:
        """The columns that the table is sorted by, one within another, if no other one is slow."""
        codes = self.cases.codes[:_MOST_PROBES]
        changes = [np.count_nonzero(own[1:] != own[:-1]) for own in codes]
        left = [at for at in np.argsort(changes) if changes[at] <= _SLOW * len(self.cases)]
        is_start, keys, slow = np.arange(len(self.cases)) == 0, set(), len(left)
        while left:
            key = next((at for at in left if _is_sorted_within(codes[at], is_start)), None)
            if key is None:
                return set()
            left.remove(key)
            if (_changed(codes[key]) > is_start).any():
                keys.add(int(key))
                is_start |= _changed(codes[key])
        # The many attributes of a few machines can nearly always be read as some such sorting.
        # But true keys each split most groups of rows, and few other columns follow from them.
        is_plain = 2 * len(keys) >= slow and np.count_nonzero(is_start) >= 1.7 ** len(keys)
        return keys if is_plain else set()

    def _chance_of_order(self, variable: int) -> float:
        if variable not in self._p_values:
            codes, size = self.cases.codes[variable], int(self.cases.sizes[variable])
            chance = _chance_if_independent(codes, size)
            # The column that the sequence is sorted by is serial there by construction.
            if self.sequence is not None and not np.array_equal(codes, self._systems):
                chance = min(chance, _chance_if_independent(self.in_sequence(codes), size))
            self._p_values[variable] = chance
        return self._p_values[variable]

    def is_sorted_by(self, variable: int) -> bool:
        """Whether all the rows of each of its states stand together."""
        codes = self.cases.codes[variable]
        return bool(np.count_nonzero(codes[1:] != codes[:-1]) < self.cases.sizes[variable])

    def persistence(self, variable: int) -> float:
        """From 0 for independent rows to 1 for a variable that never changes along the sequence."""
        if variable not in self._persistences:
            self._persistences[variable] = self._measure_persistence(variable)
        return self._persistences[variable]

    def _measure_persistence(self, variable: int) -> float:
        if self._chance_of_order(variable) >= _PLAIN_ORDER:
            return 0.0
        size = int(self.cases.sizes[variable])
        repeats, totals, _ = _tally(self.in_sequence(self.cases.codes[variable]), size, 1)
        by_chance = np.square(totals / len(self.cases)).sum()
        return max(float((repeats / len(self.cases) - by_chance) / (1 - by_chance)), 0.0)

    def other_changes(self, *variables: int) -> Any:
        """Along the sequence, how many slow columns change in each row, apart from these."""
        counts, slow = self._changes
        own = (_changed(self.in_sequence(self.cases.codes[at])) for at in variables if at in slow)
        return counts - sum(own, np.zeros_like(counts))

    @cached_property
    def _changes(self) -> tuple[Any, list[int]]:
        counts, slow = np.zeros(len(self.cases), np.int16), []
        columns = [*self.cases.codes[:_MOST_PROBES], *self.cases.unused_labels[:_MOST_PROBES]]
        for at, codes in enumerate(columns):
            changed = _changed(self.in_sequence(codes))
            if np.count_nonzero(changed) <= _SLOW * len(changed):
                counts += changed
                slow += [at] * (at < min(len(self.cases.names), _MOST_PROBES))
        return counts, slow

    @cached_property
    def history_rows(self) -> int | None:
        """The length of pooled histories that all start in one state, if the rows are those."""
        rows, slow = len(self.cases), self._changes[1]
        is_away = np.zeros(rows, bool)
        for variable in slow:
            codes = self.in_sequence(self.cases.codes[variable])
            is_away |= codes != codes[0]
        small = [length for length in range(2, math.isqrt(rows) + 1) if rows % length == 0]
        for length in sorted({*small, *(rows // length for length in small)}):
            starts, ends = is_away[length::length], is_away[length - 1 : -1 : length]
            if starts.mean() <= 0.1 * ends.mean() and ends.sum() >= 2 * _CLEAR_SCORE:
                return length
        return None


def _changed(codes: Any) -> Any:
    return np.concatenate([[False], codes[1:] != codes[:-1]])


def _is_sorted_within(codes: Any, is_start: Any) -> bool:
    """Whether the states come in one and the same order in each group of rows."""
    steps = np.flatnonzero(_changed(codes) > is_start)
    moves = np.unique(256 * codes[steps - 1].astype(np.intp) + codes[steps])
    order: TopologicalSorter[int] = TopologicalSorter()
    for move in moves.tolist():
        order.add(*divmod(move, 256))
    try:
        order.prepare()
    except CycleError:
        return False
    return True


def _chance_if_independent(codes: Any, size: int) -> float:
    """The least chance that neighbours would agree so, or stretches of some length differ so."""
    rows = len(codes)
    blocks = min(_MOST_BLOCKS, 1 << max(rows.bit_length() - 3, 0))
    repeats, totals, counts = _tally(codes, size, blocks)
    shares = totals / rows
    by_chance = np.square(shares).sum()
    variance = rows * (by_chance + by_chance**2 - 2 * (shares**3).sum())
    if variance <= 0:
        return 1.0
    p_values = [chdtrc(1, (repeats - rows * by_chance + 1) ** 2 / variance)]
    while len(counts) > 1:
        expected = counts.sum(axis=1, keepdims=True) * shares
        pearson = (np.square(counts - expected) / expected).sum()
        p_values.append(chdtrc((len(counts) - 1) * (size - 1), pearson))
        counts = counts.reshape(max(len(counts) // 4, min(len(counts) // 2, 2)), -1, size).sum(1)
    return float(min(p_values))


@entry_point
def _tally(codes: Any, size: int, blocks: int) -> tuple[int, Ints, Ints]:
    """How many rows repeat the one before, and each state's rows: in all, and block by block."""
    counts, repeats = np.zeros((blocks, size), np.int64), 0
    for block in range(blocks):
        start, end = block * len(codes) // blocks, (block + 1) * len(codes) // blocks
        own, before = codes[max(start, 1) : end], codes[max(start, 1) - 1 : end]
        repeats += _count_equal(own, before)
        own = codes[start:end]
        if size > 8:
            for row in range(len(own)):
                counts[block, own[row]] += 1
            continue
        # A pass for each state is quicker, since the processor compares many rows at once.
        counts[block, 0] = len(own)
        for state in range(1, size):
            found = np.int32(0)
            for row in range(len(own)):
                found = np.int32(found + np.int32(own[row] == np.uint8(state)))
            counts[block, state] = found
            counts[block, 0] -= found
    return repeats, counts.sum(axis=0), counts


@inlined
def _count_equal(first: Any, second: Any) -> int:
    found = np.int32(0)
    for row in range(len(first)):
        found = np.int32(found + np.int32(first[row] == second[row]))
    return int(found)


def _echoes(codes: Any) -> list[int]:
    """The lags at which rows are plainly more alike than at the lags on either side."""
    rows = codes.shape[1]
    # Columns share a transform where they are long, which keeps this quick.
    signals = np.zeros((min(max(_PROBED_ROWS // rows, 1), len(codes)), rows), np.float32)
    for at, column in enumerate(codes):
        values = column.astype(np.float32)
        values -= values.mean()
        signals[at % len(signals)] += values / (np.sqrt(values @ values) or 1)
    power = np.square(np.abs(np.fft.rfft(signals, 2 * rows))).sum(axis=0)
    likeness = np.fft.irfft(power)[: rows // (_ROWS_BACK + 1) + 2]
    peaks = likeness[2:-1] - (likeness[1:-2] + likeness[3:]) / 2
    highest = np.argsort(-peaks)[:3]
    first_high = np.argmax(peaks >= 0.7 * peaks.max())
    noise = likeness[0] * math.sqrt(1.5 / rows / len(signals))
    return sorted({int(at) + 2 for at in (*highest, first_high) if peaks[at] > 4 * noise})


@entry_point
def _persistence_by_system(codes: Any, systems: Any, count: int) -> float:
    """How much better a system's last row predicts a row than the row above it does.

    That is summed over the columns where it plainly does. It is 0 unless the last row also beats
    an older one somewhere: columns that only depend on the system say nothing about time.
    """
    recent = np.full((count, _ROWS_BACK), -1, np.int64)
    rows, found = np.empty((3, len(systems)), np.uint32), 0
    for row in range(len(systems)):
        own = recent[systems[row]]
        if own[-1] >= 0:
            rows[0, found], rows[1, found], rows[2, found] = row, own[0], own[-1]
            found += 1
        for back in range(_ROWS_BACK - 1, 0, -1):
            own[back] = own[back - 1]
        own[0] = row
    lead, fades = 0.0, False
    for at in range(len(codes)):
        column = codes[at]
        lead_above = lead_older = splits_above = splits_older = 0
        for case in range(found):
            state = column[rows[0, case]]
            last = int(column[rows[1, case]] == state)
            above = last - int(column[rows[0, case] - np.uint32(1)] == state)
            older = last - int(column[rows[2, case]] == state)
            lead_above, splits_above = lead_above + above, splits_above + above * above
            lead_older, splits_older = lead_older + older, splits_older + older * older
        if lead_above > _CLEAR_SCORE * np.sqrt(splits_above + 1):
            lead += lead_above / found
            fades |= lead_older > _CLEAR_SCORE * np.sqrt(splits_older + 1)
    return lead if fades else 0.0
