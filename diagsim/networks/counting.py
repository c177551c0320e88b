"""The one counting kernel: how often each state of each candidate meets each cell of a family.

Where the cells are few, every state is a row of bits, and 64 cases are counted at a time. Where
they are many, a histogram is cheaper. Threads take slices of the cases, and their counts add up.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.extending import intrinsic

from diagsim.common.arrays import Ints, Words
from diagsim.common.compiled import entry_point
from diagsim.common.workers import Workers
from diagsim.networks.cases import Cases

_MOST_PACKED_STATES = 12
_MOST_PACKED_PRODUCTS = 200  # Cells times a candidate's states, past which a histogram wins.
_MOST_DENSE_CELLS = 4096
_WORDS_PER_BLOCK = 256
_CASES_PER_BLOCK = 16_384
_WORK_WORTH_THREADS = 4_000_000


class Counter:
    def __init__(self, cases: Cases, workers: Workers) -> None:
        self.cases, self.workers = cases, workers
        self.is_packed = cases.sizes <= _MOST_PACKED_STATES
        packed_sizes = cases.sizes * self.is_packed
        self.first_plane = np.cumsum(packed_sizes) - packed_sizes
        self.planes = np.zeros((packed_sizes.sum(), -(-len(cases) // 64)), np.uint64)
        packed = np.flatnonzero(self.is_packed).tolist()
        list(self._workers_for(cases.codes.size).map(self._pack, packed))

    def _pack(self, variable: int) -> None:
        for state in range(self.cases.sizes[variable]):
            packed = np.packbits(self.cases.codes[variable] == state, bitorder="little")
            self.planes[self.first_plane[variable] + state].view(np.uint8)[: len(packed)] = packed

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
        by_bits = self.is_packed[candidates] & (
            sizes[candidates] - 1 <= _MOST_PACKED_PRODUCTS // cells
        )
        by_bits &= self.is_packed[members].all() and cells <= _MOST_PACKED_PRODUCTS
        counts: Any = 0
        if by_bits.any():
            chosen = candidates[by_bits], offsets[by_bits]
            arguments = self.planes, self.first_plane, sizes, members, *chosen
            counts = self._in_slices(_count_bits, arguments, self.planes.shape[1], (cells, width))
        if not by_bits.all():
            cell_of, cells = self._cells(family, every_cell)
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
        ends = np.linspace(0, length, workers.count + 1).astype(int).tolist()

        def count_slice(at: int) -> Ints:
            counts = np.zeros(shape, np.int64)
            kernel(*arguments, ends[at], ends[at + 1], counts)
            return counts

        return np.asarray(sum(workers.map(count_slice, range(workers.count))))

    def _cells(self, family: Sequence[int], every_cell: bool) -> tuple[Any, int]:
        cell_of, cells = np.zeros(len(self.cases), np.uint32), 1
        for variable in family:
            if cells > _MOST_DENSE_CELLS and not every_cell:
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
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@entry_point
def _count_bits(
    planes: Words,
    first_plane: Ints,
    sizes: Ints,
    family: Ints,
    candidates: Ints,
    offsets: Ints,
    start: int,
    end: int,
    counts: Ints,
) -> None:
    masks = np.empty((len(counts), _WORDS_PER_BLOCK), np.uint64)
    totals = np.empty(len(counts), np.int64)
    for first in range(start, end, _WORDS_PER_BLOCK):
        words, cells = min(_WORDS_PER_BLOCK, end - first), 1
        for word in range(words):
            masks[0, word] = ~np.uint64(0)
        for variable in family:
            # Backwards, so that each mask is read before it is overwritten.
            for cell in range(cells * sizes[variable] - 1, -1, -1):
                mask, wider = masks[cell], masks[cell // sizes[variable]]
                plane, total = (
                    planes[first_plane[variable] + cell % sizes[variable], first:],
                    np.uint64(0),
                )
                for word in range(words):
                    both = wider[word] & plane[word]
                    mask[word], total = both, total + _ones(both)
                totals[cell] = total
            cells *= sizes[variable]
        for at in range(len(candidates)):
            last = sizes[candidates[at]] - 1
            for cell in range(cells):
                left = totals[cell]
                for state in range(last if left else 0):
                    mask, plane = masks[cell], planes[first_plane[candidates[at]] + state, first:]
                    total = np.uint64(0)
                    for word in range(words):
                        total += _ones(mask[word] & plane[word])
                    counts[cell, offsets[at] + state] += np.int64(total)
                    left -= np.int64(total)
                counts[cell, offsets[at] + last] += left


@entry_point
def _count_cases(
    codes: Any, cell_of: Any, candidates: Ints, offsets: Ints, start: int, end: int, counts: Ints
) -> None:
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
