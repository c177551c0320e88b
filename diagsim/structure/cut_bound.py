"""Upper bounds on how often a structure is down for long, from those on its components.

Each row of a table belongs to a kind of place or to a block, and each column to a lag. `lasting`
is the probability of being down in a spell that will last beyond the lag, so its first column, at
lag 0, is that of being down. `covariance` is that of being down now and after the lag.

Blocks add up their cuts as if none overlapped. That costs little where outages are rare, and it
means that overstating one member can never hide another.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints, Records
from diagsim.common.compiled import entry_point, inlined
from diagsim.common.records import record
from diagsim.scenario.model import IN, OUT, Block, Component, NetworkBlock, Scenario, Structure
from diagsim.scenario.structure import neighbours_of, places

_BLOCK = record(cut=np.int64, start_failure=float, first_member=np.int64, end_member=np.int64)
_MOST_PATHS = 6
_WORK = 1e6  # Past this, a block is taken to fail with fewer members down than it needs.


# A kind of place in the structure. Components that wait for the same thing are not independent, so
# the three counts are of the places, this one included, that can be in one cut with it.
_PLACE = record(
    component=np.int64,  # One of those that stand in such a place.
    in_cut=np.int64,
    of_its_part=np.int64,
    of_itself=np.int64,  # More than 1 where one component stands in several places.
    failed_starts=float,  # An hour, if it is a standby.
)


@dataclass(frozen=True)
class Cuts:
    """A structure in which like places, and like blocks, are listed once. The top block is last."""

    places: Records
    blocks: Records
    members: Ints  # Rows of the tables: first those of the places, and then those of the blocks.

    @classmethod
    def of(
        cls, scenario: Scenario, like: Sequence[int], removals: Sequence[float], length: float
    ) -> Cuts:
        """List a scenario's structure, for histories of this length.

        For each component, `like` names the one that stands for all that behave as it does, and
        `removals` says how often in an hour it goes down.
        """
        listing = _Listing(scenario.components, like, removals, length)
        return listing.cuts(_without_networks(scenario.structure))

    def bound(self, lasting: Floats, covariance: Floats, systems: int) -> tuple[Floats, Floats]:
        """Turn the two tables of the places into the top block's row of each."""
        room = np.zeros((len(self.blocks), lasting.shape[1]))
        lasting, covariance = np.vstack([lasting, room]), np.vstack([covariance, room])
        _fill_blocks(self.blocks, self.members, lasting, covariance, float(systems))
        return lasting[-1], covariance[-1]


def _without_networks(structure: Structure) -> Structure:
    """A network is down only if some paths that share no component are all down."""
    if isinstance(structure, NetworkBlock):
        paths = tuple(Block("series", len(path), path) for path in _disjoint_paths(structure))
        return Block("parallel", 1, paths)
    if isinstance(structure, Block):
        members = tuple(map(_without_networks, structure.members))
        return Block(structure.kind, structure.k, members, structure.start_failure)
    return structure


def _disjoint_paths(network: NetworkBlock) -> Iterator[tuple[int, ...]]:
    """Some short paths from `in` to `out`, no two of which share a component."""
    neighbours, used = neighbours_of(network.edges), set[int]()
    for _ in range(_MOST_PATHS):
        came_from, queue = {IN: IN}, [IN]
        for end in queue:
            fresh = [n for n in neighbours[end] if n not in came_from and n not in used]
            came_from |= dict.fromkeys(fresh, end)
            queue += dict.fromkeys(n for n in fresh if n != OUT)
        if OUT not in came_from:
            return
        path = [came_from[OUT]]
        while came_from[path[-1]] != IN:
            path.append(came_from[path[-1]])
        used.update(path)
        yield tuple(path)


def _cut(block: Block) -> int:
    """How many members must be down to bring the block down."""
    return len(block.members) - block.k + 1


def _widest_cut(structure: Structure) -> int:
    if not isinstance(structure, Block):
        return 1
    return sum(sorted(map(_widest_cut, structure.members), reverse=True)[: _cut(structure)])


class _Redundancy(NamedTuple):
    """What an outermost redundant block holds. Every cut lies within one such block."""

    widest_cut: int
    parts: Counter[Hashable]
    components: Counter[int]


class _Listing:
    """Numbers places from 0 up and blocks from -1 down, as it meets them."""

    def __init__(
        self,
        components: Sequence[Component],
        like: Sequence[int],
        removals: Sequence[float],
        length: float,
    ) -> None:
        self.components, self.like, self.removals, self.length = components, like, removals, length
        self.places: dict[tuple[float, ...], int] = {}
        self.blocks: dict[tuple[int, float, tuple[int, ...]], int] = {}

    def cuts(self, structure: Structure) -> Cuts:
        self._add(Block("series", 1, (structure,)), None, 0.0)
        members = np.array([member for *_, own in self.blocks for member in own], np.int64)
        most = max(int(math.sqrt(_WORK / len(members))), 4)
        ends = np.cumsum([len(own) for *_, own in self.blocks]).tolist()
        rows = [
            (min(cut, most), start_failure, end - len(own), end)
            for (cut, start_failure, own), end in zip(self.blocks, ends, strict=True)
        ]
        members = np.where(members < 0, len(self.places) - 1 - members, members)
        return Cuts(np.array(list(self.places), _PLACE), np.array(rows, _BLOCK), members)

    def _add(self, structure: Structure, around: _Redundancy | None, failed_starts: float) -> int:
        """List a place or a block, with the redundancy `around` it, and return its number."""
        if isinstance(structure, int):
            counts = (1, 1, 1) if around is None else self._counts(structure, around)
            place = self.like[structure], *counts, failed_starts
            return self.places.setdefault(place, len(self.places))
        assert isinstance(structure, Block)
        if around is None and _cut(structure) > 1:
            inside = list(places(structure))
            parts: Counter[Hashable] = Counter(self.components[at].part for at in inside)
            around = _Redundancy(_widest_cut(structure), parts, Counter(inside))
        starts = self._failed_starts(structure)
        members = sorted(
            self._add(member, around, failed_starts + own)
            for member, own in zip(structure.members, starts, strict=True)
        )
        block = _cut(structure), structure.start_failure, tuple(members)
        return self.blocks.setdefault(block, -1 - len(self.blocks))

    def _failed_starts(self, block: Block) -> list[float]:
        """A member is called when another goes down, and not again until it was down too."""
        risk = block.start_failure
        if not risk or _cut(block) == 1:
            return [0.0] * len(block.members)
        own = [sum(self.removals[at] for at in places(member)) for member in block.members]
        calls, rests = sum(own), 1 / self.length
        return [
            risk * min(calls, (rate + rests * (rank >= block.k)) / max(1 - risk, 1e-9))
            for rank, rate in enumerate(own)
        ]

    def _counts(self, component: int, around: _Redundancy) -> tuple[int, int, int]:
        widest, of_part = around.widest_cut, around.parts[self.components[component].part]
        return widest, min(of_part, widest), min(around.components[component], widest)


@entry_point
def _fill_blocks(
    blocks: Records, members: Ints, lasting: Floats, covariance: Floats, systems: float
) -> None:
    """Work out each block's rows of both tables from its members', innermost first."""
    for number in range(len(blocks)):
        block, row = blocks[number], len(lasting) - len(blocks) + number
        size = block.cut + 1
        down, long, twice = np.empty(size), np.empty(size), np.empty((size, size))
        for lag in range(lasting.shape[1]):
            down[:], long[:], twice[:] = 0.0, 0.0, 0.0
            down[0] = 1.0
            for at in range(block.first_member, block.end_member):
                own = members[at]
                _count_in(
                    down, long, twice, lasting[own, 0], lasting[own, lag], covariance[own, lag]
                )
            # Standbys that fail to start make up the rest of a cut.
            share, total = 1.0, long if lag else down
            for count in range(block.cut, 0, -1):
                lasting[row, lag] = min(lasting[row, lag] + share * total[count], 1.0)
                covariance[row, lag] += share * twice[count, count]
                share *= block.start_failure
            covariance[row, lag] = min(covariance[row, lag], systems)


@inlined
def _count_in(
    down: Floats, long: Floats, twice: Floats, is_down: float, lasts: float, covariance: float
) -> None:
    """Add a member to the sums over every set of so many members.

    `down` sums the probabilities that a set is down, and `long` that one of it is down for long.
    `twice` sums the covariances of one set being down now and another after the lag.
    """
    for now in range(len(down) - 1, 0, -1):
        for later in range(len(down) - 1, 0, -1):
            twice[now, later] = min(
                twice[now, later]
                + is_down * (twice[now - 1, later] + twice[now, later - 1])
                + (is_down * is_down + covariance) * twice[now - 1, later - 1]
                + covariance * down[now - 1] * down[later - 1],
                1e100,
            )
    for count in range(len(down) - 1, 0, -1):
        long[count] = min(long[count] + is_down * long[count - 1] + lasts * down[count - 1], 1e100)
        down[count] = min(down[count] + is_down * down[count - 1], 1e100)
