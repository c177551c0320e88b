"""Finding how few faults explain a case, and which units and wires those diagnoses differ in.

A gate is *dominated* by a later one through which all its effects must pass. That one could then
take its blame, so the search leaves dominated gates out.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from diagsim.common.arrays import Ints
from diagsim.diagnosis.behaviour.case import Case, Question
from diagsim.diagnosis.behaviour.circuit import FREE, NOBODY
from diagsim.diagnosis.behaviour.logic import Budget, Logic, Spent, literal

_TRIMMING_WORK = 20_000


@dataclass
class Narrowed:
    """What the search found before it ended, or before its budget was spent."""

    logic: Logic
    size: int | None = 0  # No diagnosis has fewer faults. None: there is no diagnosis.
    is_least: bool = False  # Whether the models have that many faults.
    models: list[list[int]] = field(default_factory=list)
    question: Question | None = None  # It has all the smallest diagnoses, and little else.


def narrow(case: Case, budget: Budget) -> Narrowed:
    """Search a case's smallest diagnoses, without listing them."""
    heads = _heads(case)
    head_units = np.arange(len(case.priors))
    members = case.circuit.nodes.members[case.circuit.nodes.member_starts[case.owners]]
    is_single = np.diff(case.circuit.nodes.member_starts)[case.owners] == 1
    is_dominated = is_single & (heads[members] != FREE)
    head_units[is_dominated] = case.circuit.nodes.owners[heads[members[is_dominated]]]
    found = Narrowed(Logic(case.reduced(~is_dominated), budget))
    with suppress(Spent):
        minimise(found)
        if found.size is not None:
            _find_differences(found, heads, head_units)
    return found


def _heads(case: Case) -> Ints:
    """The last node that dominates each node and could take its blame, or FREE."""
    nodes = case.circuit.nodes
    end = len(nodes.sizes)
    stays = (case.units == np.arange(case.units.shape[1])).all(axis=0)
    can_head = ((case.circuit.is_simple & stays)[nodes.owners] & (nodes.owners != NOBODY)).tolist()
    after = np.where((case.seen != FREE).any(axis=0), end, FREE).tolist()
    heads = [FREE] * end
    parents, arities = nodes.parents.tolist(), nodes.arities.tolist()
    for node in range(end - 1, -1, -1):
        if (nearest := after[node]) == FREE:
            continue
        if nearest != end:
            heads[node] = (
                nearest if heads[nearest] == FREE and can_head[nearest] else heads[nearest]
            )
        for parent in parents[node][: arities[node]]:
            one, other = node, node if after[parent] == FREE else after[parent]
            while one != other:
                one, other = (after[one], other) if one < other else (one, after[other])
            after[parent] = one
    return np.array(heads)


def minimise(found: Narrowed) -> None:
    """Raise the size by one for each conflict, and then confine the solver to that size.

    This is the OLL method: of the assumptions in a conflict, one may fail, and a counter over them
    becomes a new assumption. All disjoint conflicts are found before any counter is built.
    """
    from pysat.card import ITotalizer

    logic, size = found.logic, 0
    assumed = dict.fromkeys(logic.works.values())
    counters: dict[int, tuple[Any, int]] = {}  # By the assumption that a counter is within a bound.

    def assume_at_most(counter: Any, bound: int, new_clauses: int) -> None:
        logic.solver.append_formula(counter.cnf.clauses[len(counter.cnf.clauses) - new_clauses :])
        logic.top = max(logic.top, counter.top_id)
        assumed[-counter.rhs[bound]] = None
        counters[-counter.rhs[bound]] = counter, bound

    while True:
        conflicts = []
        while not logic.holds(list(assumed)):
            conflict = _trimmed(logic, logic.solver.get_core() or [])
            if not conflict:
                found.size = None
                return
            found.size = size = size + 1
            conflicts.append(conflict)
            for own in conflict:
                del assumed[own]
        found.models = [logic.solver.get_model()]
        if not conflicts:
            break
        for conflict in conflicts:
            logic.solver.add_clause([-own for own in conflict])
            for counter, bound in (counters[own] for own in conflict if own in counters):
                if bound + 1 < len(counter.lits):
                    counter.increase(ubound=bound + 1, top_id=logic.top)
                    assume_at_most(counter, bound + 1, counter.nof_new)
            if len(conflict) > 1:
                counter = ITotalizer([-own for own in conflict], ubound=1, top_id=logic.top)
                assume_at_most(counter, 1, len(counter.cnf.clauses))
    logic.solver.append_formula([[own] for own in assumed])
    found.is_least = True


def _trimmed(logic: Logic, conflict: list[int]) -> list[int]:
    """Drop from a conflict each assumption that a little work shows it not to need."""
    at = 0
    while at < len(conflict) > 1:
        rest = conflict[:at] + conflict[at + 1 :]
        if logic.attempt(rest, _TRIMMING_WORK) is False:
            kept = set(logic.solver.get_core() or [])
            conflict = [own for own in rest if own in kept]
        else:
            at += 1
    return conflict


def _find_differences(found: Narrowed, heads: Ints, head_units: Ints) -> None:
    """Ask for a smallest diagnosis that is new in some unit or wire, until there is none."""
    logic = found.logic
    case, (_, values) = logic.question.case, logic.state(found.models[0])
    wires = np.nonzero((logic.firsts > 0) & (heads == FREE))
    sizes = case.circuit.nodes.sizes[wires[1]]
    columns = logic.firsts[wires].tolist(), sizes.tolist(), values[wires].tolist()
    usual = [*logic.works.values(), *map(literal, *columns)]
    always = usual
    while True:
        true = set(found.models[-1])
        always = [own for own in always if own in true]
        logic.solver.add_clause([-own for own in always])
        if not always or not logic.holds():
            break
        found.models.append(logic.solver.get_model())
    is_fixed = np.isin(usual, always)
    suspected = np.array(list(logic.works), np.int64)[~is_fixed[: len(logic.works)]]
    fixed = tuple(axis[is_fixed[len(logic.works) :]] for axis in wires)
    known = case.seen.copy()
    known[fixed] = values[fixed]
    found.question = case.reduced(np.isin(head_units, suspected), known)
