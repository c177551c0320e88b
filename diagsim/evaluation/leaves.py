"""The events of a system's logic: components, banks of equal ones, and shocks."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, xlog1py, xlogy

from diagsim.common.arrays import Floats
from diagsim.evaluation.independence import Independence, with_share
from diagsim.evaluation.renewal.unit import Unit, UnitSolution
from diagsim.scenario.features import blocks_of
from diagsim.scenario.model import Block
from diagsim.scenario.structure import places
from diagsim.structure.logic import Logic
from diagsim.structure.polynomial import log_choose


@dataclass(frozen=True)
class Bank:
    """So many equal and independent units, which count as down while `needed` of them are."""

    unit: Unit
    size: int = 1
    needed: int = 1

    def curves(self, one: UnitSolution) -> Floats:
        """By time: the probability that it is down, and the weights of its going down."""
        if self.size == 1:
            return np.array([one.down, one.falls])
        others, spare = self.size - 1, self.size - self.needed
        on_the_edge = xlogy(self.needed - 1, one.down) + xlog1py(spare, -one.down)
        on_the_edge = np.exp(on_the_edge + log_choose(others, np.array(spare)))
        down = betainc(self.needed, spare + 1, one.down)
        return np.array([down, self.size * on_the_edge * one.falls])


class Leaves:
    """A block of equal units that stand nowhere else is one event, however large it is."""

    def __init__(self, sorted_: Independence) -> None:
        structure, units = sorted_.scenario.structure, sorted_.units
        uses = Counter(places(structure))
        self.stands_once = max(uses.values()) == 1
        self.banks: list[Bank] = []  # Of each event. Those of pools are not used.
        self.of_component: dict[int, int] = {}
        self.of_block: dict[int, int] = {}  # By `id`.
        struck: dict[int, list[int]] = defaultdict(list)
        kept: dict[int, float] = defaultdict(lambda: 1.0)  # The share of its rate that is its own.
        for shock, unit in sorted_.shocks:
            event = self._add(Bank(unit))
            for component, _ in shock.members:
                struck[component].append(event)
                kept[component] -= shock.beta

        def is_free(member: object, like: int) -> bool:
            if not isinstance(member, int) or units[member] is not units[like]:
                return False
            return uses[member] == 1 and member not in struck and not sorted_.is_shared(member)

        for block in (own for own in blocks_of(structure) if isinstance(own, Block)):
            first, size = block.members[0], len(block.members)
            if isinstance(first, int) and all(is_free(own, first) for own in block.members):
                self.of_block[id(block)] = self._add(Bank(units[first], size, size - block.k + 1))
                for member in places(block):
                    del uses[member]
        for at in uses:
            unit = with_share(units[at], kept[at]) if at in struck else units[at]
            self.of_component[at] = self._add(Bank(unit))
        self.logic = logic = Logic(len(self.banks))
        self.top = logic.failure_of(
            structure,
            lambda at: logic.any_of(map(logic.event, [self.of_component[at], *struck.get(at, ())])),
            {block: logic.event(event) for block, event in self.of_block.items()},
        )

    def _add(self, bank: Bank) -> int:
        self.banks.append(bank)
        return len(self.banks) - 1
