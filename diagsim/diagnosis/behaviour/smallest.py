"""Counting the diagnoses that have the fewest faults."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from diagsim.diagnosis.behaviour.case import Case, Question
from diagsim.diagnosis.behaviour.circuit import NOBODY
from diagsim.diagnosis.behaviour.elimination import fewest_faults
from diagsim.diagnosis.behaviour.logic import Budget, Logic, Spent
from diagsim.diagnosis.behaviour.narrowing import Narrowed, minimise, narrow
from diagsim.diagnosis.behaviour.ordering import plan_for
from diagsim.diagnosis.engine import Smallest

WORK = 60_000_000  # Propagations.
MOST_ENTRIES = 2**25


def smallest(case: Case, work: int = WORK) -> Smallest:
    """Find the size and the number of the smallest diagnoses, or lower bounds on them."""
    case, budget = _telling(case), Budget(work)
    found = narrow(case, budget)
    if found.size is None:
        return Smallest(None, 0, True)
    if found.question is None:
        logic = found.logic
        distinct = {(logic.state(model)[0] > 0).tobytes() for model in found.models}
        return Smallest(found.size, len(distinct) * found.is_least, False)
    if _values_tell_faults(found.question):
        plan = plan_for(found.question, MOST_ENTRIES, with_modes=False)
        if plan and (counted := fewest_faults(case.circuit.nodes, plan)):
            return Smallest(*counted, True)
    return _listed(found.question, found.size, budget)


def _telling(case: Case) -> Case:
    """Leave out repeated occasions, and those that every diagnosis explains."""
    rows = np.column_stack([case.seen, case.units])
    case = case.on(sorted({row.tobytes(): at for at, row in enumerate(rows)}.values()))
    if case.circuit.is_free[: len(case.circuit.ids)].all():
        is_telling = case.reduced(~case.can_fail).active.any(axis=1)
        return case.on(np.flatnonzero(is_telling) if is_telling.any() else [0])
    return case


def _values_tell_faults(question: Question) -> bool:
    """Whether each smallest diagnosis has one set of values, so that those can be counted."""
    case, nodes = question.case, question.case.circuit.nodes
    active = np.nonzero(question.active)[1]
    owned = active[nodes.owners[active] != NOBODY]
    owners = nodes.owners[owned]
    may_fail = question.may_fail[case.units[0, owners]]
    return bool(
        len(case.seen) == 1
        and (owners < len(case.circuit.ids)).all()
        and case.circuit.is_simple[owners[may_fail]].all()
        and (nodes.sizes[owned[may_fail]] == 2).all()
    )


def _listed(question: Question, size: int, budget: Budget) -> Smallest:
    """Count the smallest diagnoses one by one."""
    logic, count = Logic(question, budget), 0
    with suppress(Spent):
        minimise(Narrowed(logic))
        while logic.holds():
            count += 1
            model = logic.solver.get_model()[: len(logic.works)]
            logic.solver.add_clause([-own for own in model if own < 0])
        return Smallest(size, count, True)
    return Smallest(size, max(count, 1), False)
