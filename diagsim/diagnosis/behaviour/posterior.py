"""The posterior of a case: exact where its tables fit, and otherwise from Markov chains."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError
from diagsim.diagnosis.behaviour.case import Case, Values
from diagsim.diagnosis.behaviour.chain import DRAWS_PER_STEP, Odds, Record, run_chain
from diagsim.diagnosis.behaviour.circuit import FREE
from diagsim.diagnosis.behaviour.elimination import Elimination
from diagsim.diagnosis.behaviour.logic import Budget
from diagsim.diagnosis.behaviour.narrowing import narrow
from diagsim.diagnosis.behaviour.ordering import plan_for
from diagsim.diagnosis.behaviour.simulation import simulate, state_for

MOST_LISTED = 20
UNEXPLAINED = (
    "no combination of the fault modes explains these results. Check the results and the wiring, "
    "or give `unknown` a weight above 0."
)
_CHAINS = 16
_MOST_REWEIGHED = 24
_MOST_VALUES = 20_000_000  # In all the guesses that are kept.
_LISTING_ENTRIES = 1_000_000
_SUREST_ESTIMATE = 0.999

Faults = tuple[int, ...]  # Units, in their order.


@dataclass(frozen=True)
class Effort:
    """The budgets of work for one posterior."""

    entries: int = 2**22  # Of the tables for an exact sum.
    propagations: int = 10_000_000  # For the SAT solver, in each of its searches.
    evaluations: int = 16_000_000  # Of nodes, by all the chains.


@dataclass(frozen=True)
class Guesses:
    """Equally likely draws from a posterior."""

    modes: Values  # By draw and unit.
    values: Values  # By draw, occasion and node.
    needed: Bools  # By draw and component: it is faulty now, and what was seen needs it to be.

    @cached_property
    def explanations(self) -> Ints:
        """A number for each draw, which those with the same needed faults share."""
        numbers: dict[bytes, int] = {}
        return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in self.needed])


@dataclass(frozen=True)
class Posterior:
    """What is believed of the units that are now in place."""

    modes: Floats  # By component and mode.
    diagnoses: Callable[[], list[tuple[Faults, float]]]  # By component, the likeliest first.
    guesses: Guesses
    exact: bool


def posterior_of(case: Case, effort: Effort) -> Posterior:
    """Return the posterior. The same case always gives the same one."""
    random = np.random.default_rng(0)
    question = case.reduced(case.can_fail)
    plan = plan_for(question, effort.entries)
    if plan is None:
        return _estimated(case, effort, random)
    whole = Elimination(question, plan, case.priors)
    if whole.log_evidence == -math.inf:
        raise InputError(UNEXPLAINED)
    modes, values = whole.draws(_draw_count(case, 512), random)
    guesses = _completed(case, modes, values)
    found = whole.posteriors()[case.present]
    return Posterior(
        found, partial(_exact_diagnoses, case, whole, found, guesses), guesses, exact=True
    )


def _draw_count(case: Case, wanted: int) -> int:
    return max(32, min(wanted, _MOST_VALUES // case.seen.size))


def _completed(case: Case, modes: Values, values: Values) -> Guesses:
    return Guesses(modes, values, simulate(case, modes, values).take(case.present, axis=1))


def _commonest(faults: Bools) -> list[tuple[Faults, int]]:
    """The distinct rows, each as its components, with how often it occurs."""
    counts = Counter(row.tobytes() for row in faults).most_common()
    return [(tuple(np.flatnonzero(np.frombuffer(row, bool)).tolist()), n) for row, n in counts]


def _exact_diagnoses(
    case: Case, whole: Elimination, modes: Floats, guesses: Guesses
) -> list[tuple[Faults, float]]:
    """Weigh every set of faults if they are few, and otherwise those that were drawn most often."""
    count, present = len(modes), case.present
    if 2**count * int(whole.plan.entries[-1] + 5000) <= 10 * _LISTING_ENTRIES:
        sets = [own for size in range(count + 1) for own in combinations(range(count), size)]
    else:
        drawn = [own for own, n in _commonest(guesses.modes.take(present, axis=1) > 0) if n > 2]
        needed = [own for own, _ in _commonest(guesses.needed)]
        sets = list(dict.fromkeys([*needed[:MOST_LISTED], *drawn[:MOST_LISTED]]))
    may_fail = case.can_fail
    may_fail[present] = False
    may_fail[present[[at for own in sets for at in own]]] = True
    question = case.reduced(may_fail)
    plan = plan_for(question, whole.plan.entries[-1])
    question, plan = (question, plan) if plan else (whole.question, whole.plan)
    listed = []
    for faults in sets[: max(MOST_LISTED // 2, 10 * _LISTING_ENTRIES // plan.entries[-1])]:
        weights = _given(case, present, present[list(faults)])
        log = Elimination(question, plan, weights).log_evidence - whole.log_evidence
        listed += [(faults, math.exp(log))] * (log > -math.inf)
    return _ranked(listed)


def _given(case: Case, units: Ints, faulty: Ints) -> Floats:
    """The priors of the modes that are left if, of some units, exactly these are faulty."""
    weights = case.priors.copy()
    weights[units, 1:] = 0
    weights[faulty] = case.priors[faulty]
    weights[faulty, 0] = 0
    return weights


def _ranked(diagnoses: list[tuple[Faults, float]]) -> list[tuple[Faults, float]]:
    """The likeliest first. Those that differ only by rounding are in the components' order."""
    return sorted(diagnoses, key=lambda own: (-float(f"{own[1]:.9e}"), own[0]))[:MOST_LISTED]


def _starts(case: Case, effort: Effort, random: np.random.Generator) -> list[tuple[Values, Values]]:
    """A guess for each chain: exact draws near the smallest diagnoses, or else some of those."""
    found = narrow(case, Budget(effort.propagations))
    if found.size is None:
        raise InputError(UNEXPLAINED)
    if found.question and (plan := plan_for(found.question, effort.entries)):
        drawn = Elimination(found.question, plan, case.priors).draws(_CHAINS, random)
        return list(zip(*drawn, strict=True))
    if not found.models:
        raise InputError(
            "the budget of work was spent before any diagnosis was found. Give fewer occasions."
        )
    return [found.logic.state(found.models[at]) for at in random.choice(len(found.models), _CHAINS)]


def _estimated(case: Case, effort: Effort, random: np.random.Generator) -> Posterior:
    starts, room = _starts(case, effort, random), _draw_count(case, 4096) // _CHAINS
    room += 2 * DRAWS_PER_STEP
    unseen = case.circuit.nodes.owners[(case.seen == FREE).any(axis=0)]
    with np.errstate(divide="ignore"):
        logs = np.log(case.priors / case.priors[:, :1])
    odds = Odds(case.owners, logs, case.priors.copy(), unseen[unseen >= len(case.present)])
    modes = np.zeros((room * _CHAINS, len(case.priors)), np.int16)
    values = np.zeros((len(modes), *case.seen.shape), np.int16)
    weights, shares, kept = np.zeros(len(modes)), np.zeros_like(case.priors), 0
    # A misfit starts about as cheap as a fault that would explain it.
    faults = max(1, int(np.count_nonzero(starts[0][0])))
    price = math.log(min(0.03, 10 * (1 - case.priors[case.present, 0]).mean() / faults**2))
    for seed, start in enumerate(starts, 1):
        own = slice(kept, kept + room)
        record = Record(modes[own], values[own], weights[own], shares)
        work = effort.evaluations // _CHAINS
        added, steps = run_chain(
            case.circuit.nodes, state_for(case, seed), odds, start, price, work, record
        )
        fitting = record.weights.sum() / (steps * DRAWS_PER_STEP)
        # Long stays must not let one chain outvote the rest.
        record.weights[:] /= record.weights.sum()
        price = min(price + (-1.0 if fitting < 0.5 else 0.5 if fitting > 0.8 else 0.0), -2.0)
        kept += added
    # With several occasions, chains seldom cross from one diagnosis to another.
    weighed = _reweigh(case, modes[:kept] > 0, weights[:kept], effort) if len(case.seen) > 1 else []
    count = _draw_count(case, 1024)
    chosen = np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(count) + 0.5) / count)
    guesses = _completed(case, modes[chosen], values[chosen])
    # The sweeps tell more of a fault that explains nothing than its few draws do.
    found = (shares / shares.sum(axis=1, keepdims=True))[case.present]
    explains = guesses.needed.any(axis=0) | np.isin(case.present, weighed)
    drawn = guesses.modes[:, case.present[explains]]
    found[explains] = (drawn[:, :, None] == np.arange(found.shape[1])).mean(axis=0)
    # Draws rule nothing out, and prove nothing.
    found = _SUREST_ESTIMATE * found + (1 - _SUREST_ESTIMATE) * case.priors[case.present]
    return Posterior(found, partial(_estimated_diagnoses, found, guesses), guesses, exact=False)


def _reweigh(case: Case, faults: Bools, weights: Floats, effort: Effort) -> list[int]:
    """Share the weight of the heaviest sets of faults out exactly, and return their units."""
    rows: dict[bytes, list[int]] = {}
    for at, row in enumerate(faults):
        rows.setdefault(row.tobytes(), []).append(at)
    sets, logs = [], []
    for own in sorted(rows.values(), key=lambda own: -weights[own].sum())[:_MOST_REWEIGHED]:
        question = case.reduced(faults[own[0]])
        if plan := plan_for(question, effort.entries // 4):
            given = _given(case, np.flatnonzero(case.can_fail), np.flatnonzero(faults[own[0]]))
            sets.append(own)
            logs.append(Elimination(question, plan, given).log_evidence)
    shares = np.exp(np.array(logs) - max(logs, default=0))
    total = sum(weights[own].sum() for own in sets)
    for own, share in zip(sets, shares / shares.sum(), strict=True):
        weights[own] *= total * share / weights[own].sum()
    return [unit for own in sets for unit in np.flatnonzero(faults[own[0]]).tolist()]


def _estimated_diagnoses(modes: Floats, guesses: Guesses) -> list[tuple[Faults, float]]:
    """Weigh the commonest explanations, each with no needless fault beside it."""
    faulty, count = 1 - modes[:, 0], len(guesses.needed)
    needless = np.maximum(faulty - guesses.needed.mean(axis=0), 0)
    listed = []
    for faults, draws in _commonest(guesses.needed)[: 2 * MOST_LISTED]:
        where = np.flatnonzero(guesses.needed[:, list(faults)].all(axis=1))
        share = draws / count
        if where[-1] - where[0] < count // _CHAINS:
            # What only one chain found may be one of millions, and far rarer than its draws.
            share = min(share, faulty[list(faults)].prod())
        alone = np.delete(1 - needless, list(faults)).prod()
        listed.append((faults, float(min([share * alone, *faulty[list(faults)]]))))
    return _ranked(listed)
