"""A list of if-then-else steps that works out gates, for a decision diagram to carry out.

An operand is twice a register's number, plus one if it is negated. Register 0 holds "false", the
variables follow, and then comes each step's result.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from diagsim.common.arrays import Ints

Rows: TypeAlias = NDArray[np.int32]  # Of three operands each.
MOST_STEPS = 30_000_000


class TooEntangled(Exception):
    """The structure is past what can be solved exactly within the limits on work and memory."""


class Steps:
    """Each step is a condition, the operand to take if it holds, and that to take if not."""

    def __init__(self, variables: int) -> None:
        self.registers = variables + 1
        self._blocks: list[Rows] = []
        self._singles: list[int] = []

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        """Add one step, and return the operand of its result."""
        self._singles += condition, then, otherwise
        self.registers += 1
        return 2 * self.registers - 2

    def choose_each(self, condition: int | Ints, then: Ints, otherwise: Ints) -> Ints:
        """Add a step for each pair of operands, and return the operands of their results."""
        self._close_singles()
        block = np.empty((len(then), 3), np.int32)
        block[:, 0], block[:, 1], block[:, 2] = condition, then, otherwise
        self._blocks.append(block)
        self.registers += len(block)
        return np.arange(2 * (self.registers - len(block)), 2 * self.registers, 2)

    def at_least(self, k: int, operands: Sequence[int]) -> int:
        """Take the operands in turn, and keep "at least j so far" for each j that can matter."""
        count = len(operands)
        if k == count:
            result = 1
            for operand in operands:
                result = self.choose(operand, result, 0)
            return result
        if self.registers + k * (count - k + 1) > MOST_STEPS:
            raise TooEntangled
        so_far = np.append(1, np.zeros(k, np.int64))
        for taken, operand in enumerate(operands, 1):
            least, most = max(k - count + taken, 1), min(taken, k)
            so_far[least : most + 1] = self.choose_each(
                operand, so_far[least - 1 : most], so_far[least : most + 1]
            )
        return int(so_far[k])

    def array(self) -> Rows:
        self._close_singles()
        return np.concatenate([np.zeros((0, 3), np.int32), *self._blocks])

    def _close_singles(self) -> None:
        if self._singles:
            self._blocks.append(np.array(self._singles, np.int32).reshape(-1, 3))
            self._singles = []
