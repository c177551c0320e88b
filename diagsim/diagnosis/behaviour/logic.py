"""A question as clauses for a SAT solver, which works within a budget."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from diagsim.diagnosis.behaviour.case import Question, Values
from diagsim.diagnosis.behaviour.circuit import FREE, NOBODY

Cube: TypeAlias = tuple[tuple[int, int], ...]  # Some of a node's parents by position, with values.

_PER_CALL = 300  # What a call costs, in propagations, even if it makes none.


class Spent(Exception):
    """The budget of work ran out."""


class Budget:
    """The propagations that all the solvers of one search may still make."""

    def __init__(self, work: float) -> None:
        self.left = int(work)

    def spend(self, work: float) -> None:
        """Take some work from the budget, and raise `Spent` if there is none left."""
        self.left -= int(work)
        if self.left <= 0:
            raise Spent


class Logic:
    """Which values and modes are consistent with a question."""

    def __init__(self, question: Question, budget: Budget) -> None:
        from pysat.solvers import Solver

        self.question, self.budget, self.propagations = question, budget, 0
        case, nodes = question.case, question.case.circuit.nodes
        occasions, active = np.nonzero(question.active)
        owners = nodes.owners[active]
        units = np.where(owners == NOBODY, FREE, case.units[occasions, owners])
        units[~question.may_fail[units]] = FREE
        # Each unit's literal for "it works", and each unknown value's first literal.
        self.works = {unit: at for at, unit in enumerate(np.unique(units[units >= 0]).tolist(), 1)}
        widths = np.where(nodes.sizes > 2, nodes.sizes, 1) * (
            question.active & (question.known < 0)
        )
        ends = np.cumsum(widths).reshape(widths.shape) + len(self.works)
        self.firsts = np.where(widths > 0, ends - widths + 1, 0)
        self.top = int(ends[-1, -1])
        self.solver = Solver(name="glucose4")
        self.in_mode = {unit: self._modes(unit, works) for unit, works in self.works.items()}
        for first, width in zip(
            self.firsts[widths > 1].tolist(), widths[widths > 1].tolist(), strict=True
        ):
            self._exactly_one(list(range(first, first + width)))
        wires = np.column_stack([nodes.parents[active], active])
        at = occasions[:, None], wires
        columns = [units, nodes.arities[active], nodes.offsets[active], nodes.rows[active]]
        columns += [nodes.sizes[wires], question.known[at], self.firsts[at]]
        tables: dict[int, bytes] = {}
        add = self.solver.add_clause
        for unit, arity, offset, rows, sizes, known, firsts in zip(
            *(own.tolist() for own in columns), strict=True
        ):
            for mode, guard in self.in_mode[unit].items() if unit >= 0 else [(0, 0)]:
                start = offset + mode * rows
                if start not in tables:
                    tables[start] = nodes.tables[start : start + rows].tobytes()
                for cube, made in _cubes(tables[start], tuple(sizes[:arity]), tuple(known[:arity])):
                    if made != known[-1]:
                        clause = [-literal(firsts[pin], sizes[pin], value) for pin, value in cube]
                        if known[-1] == FREE:
                            clause.append(literal(firsts[-1], sizes[-1], made))
                        add([*clause, -guard] if guard else clause)

    def _modes(self, unit: int, works: int) -> dict[int, int]:
        """The literal of each mode. A unit that may do anything needs none for its faults."""
        case = self.question.case
        owner = case.owners[unit]
        if case.circuit.is_free[owner]:
            return {0: works}
        literals = [
            works,
            *(self.top + 1 + at for at in range(len(case.circuit.mode_names[owner]))),
        ]
        self.top = literals[-1]
        self._exactly_one(literals)
        return dict(enumerate(literals))

    def _exactly_one(self, literals: list[int]) -> None:
        from pysat.card import CardEnc

        encoded = CardEnc.atmost(literals, top_id=self.top)
        self.solver.append_formula([literals, *encoded.clauses])
        self.top = max(self.top, encoded.nv)

    def attempt(self, assumed: Sequence[int], most: int) -> bool | None:
        """Whether the assumptions are consistent, or None if that takes more than `most` work."""
        self.solver.prop_budget(max(1, min(most, self.budget.left)))
        answer: bool | None = self.solver.solve_limited(assumed)
        before, self.propagations = self.propagations, self.solver.accum_stats()["propagations"]
        self.budget.spend(self.propagations - before + _PER_CALL + (self.top if answer else 0))
        return answer

    def holds(self, assumed: Sequence[int] = ()) -> bool:
        """Whether the assumptions are consistent. It raises `Spent` rather than guess."""
        if (answer := self.attempt(assumed, self.budget.left)) is None:
            raise Spent
        return answer

    def explains(self, faulty: Iterable[int]) -> bool:
        """Whether all was as seen even if every other unit works."""
        allowed = set(faulty)
        return self.holds([works for unit, works in self.works.items() if unit not in allowed])

    def state(self, model: Sequence[int]) -> tuple[Values, Values]:
        """The modes and the values in one of the solver's models."""
        case, values = self.question.case, self.question.known.copy()
        true = np.zeros(self.top + 1, bool)
        true[1 : len(model) + 1] = np.array(model[: self.top]) > 0
        sizes = np.broadcast_to(case.circuit.nodes.sizes, values.shape)
        is_bit = (self.firsts > 0) & (sizes == 2)
        values[is_bit] = true[self.firsts[is_bit]]
        for at in zip(*np.nonzero((self.firsts > 0) & ~is_bit), strict=True):
            values[at] = true[self.firsts[at] :][: sizes[at]].argmax()
        modes = np.zeros(len(case.priors), np.int16)
        for unit, literals in self.in_mode.items():
            if not true[literals[0]]:
                chosen = (mode for mode, own in literals.items() if true[own])
                modes[unit] = next(chosen, case.circuit.free_modes[case.owners[unit]])
        return modes, values


def literal(first: int, size: int, value: int) -> int:
    """The literal for a node's value. One with two values has a single variable."""
    return first + value if size > 2 else first if value else -first


@lru_cache(maxsize=4096)
def _cubes(table: bytes, sizes: tuple[int, ...], known: tuple[int, ...]) -> list[tuple[Cube, int]]:
    """Cover a table's rows that fit the known parents, naming as few others as will do."""
    made = np.frombuffer(table, np.int64).reshape(sizes)
    made = made[tuple(slice(None) if value == FREE else value for value in known)]
    pins = [pin for pin, value in enumerate(known) if value == FREE]
    covered, cubes = np.array(made == FREE), []
    for row in np.ndindex(made.shape):
        if not covered[row]:
            cube: list[int | slice] = list(row)
            for axis in range(len(row)):
                wider = (*cube[:axis], slice(None), *cube[axis + 1 :])
                if (made[wider] == made[row]).all():
                    cube = list(wider)
            covered[tuple(cube)] = True
            named = tuple(
                (pin, own) for pin, own in zip(pins, cube, strict=True) if isinstance(own, int)
            )
            cubes.append((named, int(made[row])))
    return cubes
