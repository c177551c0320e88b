"""The one counting kernel: how often each state of each candidate meets each cell of a family.

Where the cells are few, every state is a row of bits, and 64 cases are counted at a time. Where
they are many, a histogram is cheaper. Threads take slices of the cases, and their counts add up.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from diagsim.common.arrays import Ints, Words
from diagsim.common.compiled import entry_point, inlined
from diagsim.common.workers import Workers
from diagsim.networks.cases import Cases

_MOST_PACKED_STATES = 12
_MOST_PACKED_CELLS = 1024
_MOST_COMMON_CELLS = 60  # With more cells than this that are not rare, a histogram wins.
_CASES_WORTH_A_PASS = 0.02  # In a word, on average.
_MOST_DENSE_CELLS = 4096
_WORDS_PER_BLOCK = 256
_CASES_PER_BLOCK = 16_384
_WORK_WORTH_THREADS = 4_000_000


class _Bits(NamedTuple):
    """The cases packed as bits, 64 to a word, so that a cell is counted by ANDing words."""

    planes: Words  # A row for each state of each packed variable.
    first_plane: Ints
    sizes: Ints
    codes: Any


class Counter:
    """Counts the cases of one table, for any family and candidates."""

    def __init__(self, cases: Cases, workers: Workers) -> None:
        self.cases, self.workers = cases, workers
        self.is_packed = cases.sizes <= _MOST_PACKED_STATES
        packed_sizes = cases.sizes * self.is_packed
        self.first_plane = np.cumsum(packed_sizes) - packed_sizes
        self.planes = np.zeros((packed_sizes.sum(), -(-len(cases) // 64)), np.uint64)
        self.totals: dict[int, Ints] = {}  # Of each packed variable's states.
        # How many states are common, in effect: one over the sum of their squared shares.
        self.common_states = np.ones(len(cases.sizes))
        packed = np.flatnonzero(self.is_packed).tolist()
        list(self._workers_for(cases.codes.size).map(self._pack, packed))

    def _pack(self, variable: int) -> None:
        for state in range(self.cases.sizes[variable]):
            packed = np.packbits(self.cases.codes[variable] == state, bitorder="little")
            self.planes[self.first_plane[variable] + state].view(np.uint8)[: len(packed)] = packed
        first = self.first_plane[variable]
        counts = np.bitwise_count(self.planes[first : first + self.cases.sizes[variable]]).sum(
            axis=1
        )
        self.totals[variable] = counts.astype(np.int64)
        self.common_states[variable] = 1 / np.square(counts / len(self.cases)).sum()

    def _workers_for(self, work: int) -> Workers:
        return self.workers if work > _WORK_WORTH_THREADS else Workers()

    def count(self, family: Sequence[int], candidates: Ints, *, every_cell: bool = False) -> Ints:
        """Counts by the parents' states, the child's, and each candidate's side by side.

        The child is the family's last member. Unless `every_cell` is set, combinations of the
        parents' states that never occur may be missing.
        """
        sizes, members = self.cases.sizes, np.array(family, np.int64)
        cells = math.prod(sizes[members].tolist())
        offsets = np.cumsum(sizes[candidates]) - sizes[candidates]
        width = int(sizes[candidates].sum())
        is_small = cells <= _MOST_PACKED_CELLS and self.is_packed[members].all()
        is_cheap = is_small and self.common_states[members].prod() <= _MOST_COMMON_CELLS
        by_bits = self.is_packed[candidates] & is_cheap
        counts: Any = 0
        if by_bits.any():
            chosen = candidates[by_bits], offsets[by_bits]
            arguments = (
                _Bits(self.planes, self.first_plane, sizes, self.cases.codes),
                members,
                *chosen,
            )
            counts = self._in_slices(_count_bits, arguments, self.planes.shape[1], (cells, width))
        if not by_bits.all():
            cell_of, cells = self.cells(family, math.inf if every_cell else _MOST_DENSE_CELLS)
            arguments_ = self.cases.codes, cell_of, candidates[~by_bits], offsets[~by_bits]
            counts = counts + self._in_slices(
                _count_cases, arguments_, len(cell_of), (cells, width)
            )
        return np.asarray(counts).reshape(-1, sizes[family[-1]], width)

    def _in_slices(
        self,
        kernel: Callable[..., None],
        arguments: tuple[Any, ...],
        length: int,
        shape: tuple[int, int],
    ) -> Ints:
        workers = self._workers_for(
            len(self.cases) * shape[1] // 2 if math.prod(shape) < 1 << 20 else 0
        )
        ends = [at * length // workers.count for at in range(workers.count + 1)]

        def count_slice(at: int) -> Ints:
            counts = np.zeros(shape, np.int64)
            kernel(*arguments, ends[at], ends[at + 1], counts)
            return counts

        # This thread takes a slice too, since waking another costs as much as a small count.
        others = [
            workers.submit(count_slice, at) for at in range(1, workers.count) if workers.submit
        ]
        return np.asarray(sum((other.result() for other in others), count_slice(0)))

    def cells(self, family: Sequence[int], most: float) -> tuple[Any, int]:
        """Each case's combination of these variables' states, and how many there are.

        The last variable changes fastest. Beyond `most` combinations of the earlier ones, those
        that never occur are not numbered.
        """
        cell_of, cells = np.zeros(len(self.cases), np.uint32), 1
        for variable in family:
            if cells > most:
                occurs = np.zeros(cells, bool)
                occurs[cell_of] = True
                cell_of, cells = (
                    (np.cumsum(occurs, dtype=np.uint32) - 1)[cell_of],
                    int(occurs.sum()),
                )
            size = int(self.cases.sizes[variable])
            cell_of *= size
            cell_of += self.cases.codes[variable]
            cells *= size
        return cell_of, cells


@intrinsic  # type: ignore[untyped-decorator]
def _ones(typing_context: Any, word: Any) -> Any:
    """The processor's count of a word's set bits."""
    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@entry_point
def _count_bits(
    bits: _Bits, family: Ints, candidates: Ints, offsets: Ints, start: int, end: int, counts: Ints
) -> None:
    """Count each cell of a family against each candidate's states, over some words of bits."""
    cells = len(counts)
    # Common cells go four at a time, and an empty mask at the end makes up their number.
    masks, totals = np.zeros((cells + 1, _WORDS_PER_BLOCK), np.uint64), np.zeros(cells, np.int64)
    common, cases = np.empty(cells + 3, np.int64), np.empty(64 * _WORDS_PER_BLOCK, np.uint64)
    for first in range(start, end, _WORDS_PER_BLOCK):
        words, found = min(_WORDS_PER_BLOCK, end - first), 0
        _mask_cells(bits, family, first, words, masks, totals)
        for cell in range(cells):
            if totals[cell] > _CASES_WORTH_A_PASS * words:
                common[found], found = cell, found + 1
            elif totals[cell]:
                _count_by_cases(
                    bits, masks[cell, :words], first, cases, candidates, offsets, counts[cell]
                )
        common[found] = common[found + 1] = common[found + 2] = cells
        for at in range(0, found, 4):
            _count_by_words(
                bits, masks, common[at : at + 4], totals, first, words, candidates, offsets, counts
            )


@inlined
def _mask_cells(
    bits: _Bits, family: Ints, first: int, words: int, masks: Words, totals: Ints
) -> None:
    """Mark which cases of one block lie in each cell of the family, and count them."""
    cells, totals[0] = 1, 1
    for word in range(words):
        masks[0, word] = ~np.uint64(0)
    for member in range(len(family)):
        size = bits.sizes[family[member]]
        # Backwards, so that each mask is read before it is overwritten.
        for cell in range(cells * size - 1, -1, -1):
            mask, wider, total = masks[cell], masks[cell // size], 0
            plane = bits.planes[bits.first_plane[family[member]] + cell % size, first:]
            for word in range(words if totals[cell // size] else 0):
                both = wider[word] & plane[word]
                mask[word], total = both, total + _ones(both)
            totals[cell] = total
        cells *= size


@inlined
def _count_by_words(
    bits: _Bits,
    masks: Words,
    cells: Ints,
    totals: Ints,
    first: int,
    words: int,
    candidates: Ints,
    offsets: Ints,
    counts: Ints,
) -> None:
    """Four cells share each pass over a plane.

    A candidate's last state has what its others leave.
    """
    for at in range(len(candidates)):
        states, first_plane = bits.sizes[candidates[at]] - 1, bits.first_plane[candidates[at]]
        for state in range(states):
            found = _overlaps(masks, cells, bits.planes[first_plane + state, first : first + words])
            for which in range(4):
                if cells[which] < len(counts):
                    counts[cells[which], offsets[at] + state] += found[which]
                    counts[cells[which], offsets[at] + states] -= found[which]
        for which in range(4):
            if cells[which] < len(counts):
                counts[cells[which], offsets[at] + states] += totals[cells[which]]


@inlined
def _overlaps(masks: Words, cells: Ints, plane: Words) -> tuple[int, int, int, int]:
    a, b, c, d = masks[cells[0]], masks[cells[1]], masks[cells[2]], masks[cells[3]]
    in_a = in_b = in_c = in_d = 0
    for word in range(len(plane)):
        in_a, in_b = in_a + _ones(a[word] & plane[word]), in_b + _ones(b[word] & plane[word])
        in_c, in_d = in_c + _ones(c[word] & plane[word]), in_d + _ones(d[word] & plane[word])
    return in_a, in_b, in_c, in_d


@inlined
def _count_by_cases(
    bits: _Bits,
    mask: Words,
    first: int,
    cases: Words,
    candidates: Ints,
    offsets: Ints,
    counts: Ints,
) -> None:
    """A rare cell is quicker to count case by case, and in real tables most cells are rare."""
    found = 0
    for word in range(len(mask)):
        rest = mask[word]
        while rest:
            cases[found] = np.uint64(64 * (first + word)) + trailing_zeros(rest)
            found, rest = found + 1, rest & (rest - np.uint64(1))
    for case in range(found):
        for at in range(len(candidates)):
            state = bits.codes[np.uint64(candidates[at]), cases[case]]
            counts[np.uint64(offsets[at] + state)] += 1


@entry_point
def _count_cases(
    codes: Any, cell_of: Any, candidates: Ints, offsets: Ints, start: int, end: int, counts: Ints
) -> None:
    """Count each cell of a family against each candidate's states, case by case."""
    for first in range(start, end, _CASES_PER_BLOCK):
        cells = cell_of[first : min(first + _CASES_PER_BLOCK, end)]
        # Two candidates at once, since a run of equal cases makes each count wait for the last.
        for at in range(0, len(candidates), 2):
            other, weight = min(at + 1, len(candidates) - 1), np.int64(at + 1 < len(candidates))
            one, two = codes[candidates[at], first:], codes[candidates[other], first:]
            first_offset, second_offset = np.uint64(offsets[at]), np.uint64(offsets[other])
            for case in range(len(cells)):
                counts[cells[case], first_offset + one[case]] += 1
                counts[cells[case], second_offset + two[case]] += weight
