"""Each component's exact share of the downtime, where all are independent and stand in one place.

A block that is down shares its time equally among its N members that are down. 1/N is the integral
of z^(N-1) from 0 to 1, and weighting each member's being down by z leaves them independent. So the
block's own diagram gives the mean share.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.evaluation.quadrature import gauss
from diagsim.scenario.model import Block, NetworkBlock, Structure
from diagsim.scenario.structure import places
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.logic import Logic

MOST_WORK = 3e8  # In nodes times columns.
_WORK_OF_A_BLOCK, _WORK_OF_A_MEMBER = 30_000, 10


class TooMuchWork(Exception):
    """Sharing out the downtime would take much longer than finding it."""


@dataclass(frozen=True)
class _Solved:
    structure: Structure
    down: Floats
    # For a block that is no bank: each member, and its mean share of the block while it is down.
    members: list[tuple[_Solved, Floats]]


class Blame:
    """`down` gives a component's curve, and `banks` has those of some blocks by their `id`."""

    def __init__(self, down: Callable[[int], Floats], banks: Mapping[int, Floats]) -> None:
        self.down, self.banks, self.work = down, banks, 0.0

    def shares(self, structure: Structure) -> Iterator[tuple[list[int], Floats]]:
        """Some components, and each one's mean share of the system's being down while it is."""
        pending = [(self._solved(structure), np.ones(1))]
        while pending:
            solved, share = pending.pop()
            pending += [(member, share * own) for member, own in solved.members]
            if not solved.members:
                components = list(places(solved.structure))
                all_down = np.maximum(len(components) * self.down(components[0]), 1e-300)
                yield components, share * solved.down / all_down

    def _solved(self, structure: Structure) -> _Solved:
        if not isinstance(structure, Block | NetworkBlock):
            return _Solved(structure, self.down(structure), [])
        if id(structure) in self.banks:
            return _Solved(structure, self.banks[id(structure)], [])
        listed = structure.members if isinstance(structure, Block) else list(places(structure))
        members, logic = list(map(self._solved, listed)), Logic(len(listed))
        if isinstance(structure, Block):
            needed = len(members) - structure.k + 1
            top = logic.at_least(needed, list(map(logic.event, range(len(members)))))
        else:
            needed, number = len(members), {own: at for at, own in enumerate(listed)}
            top = logic.failure_of(structure, lambda own: logic.event(number[own]))
        self._spend(_WORK_OF_A_BLOCK + _WORK_OF_A_MEMBER * len(members) * len(members[0].down))
        diagram, down = DecisionDiagram.of(logic, top), np.array([own.down for own in members])
        # The integrand is a polynomial, whose high terms are slight where few members can be down.
        enough = 4 + 2.5 * math.sqrt(needed + down.sum(axis=0).max())
        nodes, weights = gauss(math.ceil(min(len(members) / 2, enough)))
        self._spend(len(nodes) * (diagram.rows + _WORK_OF_A_MEMBER * len(down)) * down.shape[1])
        shares = np.zeros_like(down)
        for z, weight in zip(nodes, weights, strict=True):
            scales = 1 - down + down * z
            tilted = down * z / scales
            probability, slopes = diagram.birnbaum(tilted)
            shares += weight * scales.prod(axis=0) / scales * (probability + (1 - tilted) * slopes)
        return _Solved(
            structure, (shares * down).sum(axis=0), list(zip(members, shares, strict=True))
        )

    def _spend(self, work: float) -> None:
        self.work += work
        if self.work > MOST_WORK:
            raise TooMuchWork
