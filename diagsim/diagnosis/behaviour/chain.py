"""A Markov chain over faults, for circuits whose exact posterior is out of reach.

Its main step mends one fault, and then draws among all the single faults that could take its place.
The chain may pass through guesses that misfit what was seen, at a price for each misfit, which is
how one fault becomes two. Only guesses that fit are recorded, so the price biases nothing.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.compiled import entry_point, outlined
from diagsim.diagnosis.behaviour.case import Values
from diagsim.diagnosis.behaviour.circuit import FREE, NOBODY, Nodes
from diagsim.diagnosis.behaviour.simulation import (
    MISFITS,
    WORK,
    State,
    load,
    propagate,
    set_mode,
    undo,
    uniform,
)

DRAWS_PER_STEP = 4
_STEPS_PER_SWEEP = 60
_FEWEST_STEPS, _MOST_STEPS = 12, 4000
_OVERTIME = 10  # Times its work, which a chain may take for its fewest steps on many occasions.
_NEVER = -1e4  # The log price of a misfit, where none is allowed.


class Odds(NamedTuple):
    """The prior of a case, and room for the weights of a step."""

    owners: Ints  # By unit.
    logs: Floats  # By unit and mode: the log of its prior over that of working.
    weights: Floats  # By unit and mode.
    unknowns: Ints  # The units that stand in for a value which some occasion lacks.


class Record(NamedTuple):
    """What a chain has seen. A guess that it stayed at is kept once, with a higher weight."""

    modes: Values
    values: Values
    weights: Floats
    shares: Floats  # By unit and mode: its probability given all else, added up over the sweeps.


@outlined
def _weigh(
    nodes: Nodes,
    state: State,
    unit: int,
    owner: int,
    mode: int,
    turn: int,
    price: float,
    keep: bool,
) -> float:
    """The log likelihood of a unit's mode over the present guess's, and with `keep` the change.

    It sums over the noise of one of the unit's nodes, which take turns.
    """
    first = nodes.member_starts[owner]
    node = nodes.members[first + turn % (nodes.member_starts[owner + 1] - first)]
    is_free = nodes.tables[nodes.offsets[node] + mode * nodes.rows[node]] == FREE
    is_input = nodes.tables[nodes.offsets[node]] == FREE
    choices = nodes.sizes[node] if is_free else 1
    before, state.modes[unit] = state.modes[unit], mode
    total = 0.0
    for occasion in range(len(state.made)):
        if state.units[occasion, owner] != unit or (is_input and state.seen[occasion, node] >= 0):
            continue
        noise = chosen = state.noise[occasion, node]
        fewest, weight = 0, 0.0
        for value in range(choices):
            state.noise[occasion, node] = value
            added = propagate(nodes, state, occasion, owner)
            undo(state, occasion)
            if value == 0 or added < fewest:
                fewest, weight = added, weight and weight * math.exp(price * (fewest - added))
            share = math.exp(price * (added - fewest)) if added > fewest else 1.0
            weight += share
            if keep and uniform(state) * weight < share:
                chosen = value
        total += price * fewest + (math.log(weight / choices) if weight != choices else 0.0)
        if keep and not is_free:
            chosen = int(uniform(state) * nodes.sizes[node])
        state.noise[occasion, node] = chosen if keep else noise
        if keep:
            state.counts[MISFITS] += propagate(nodes, state, occasion, owner)
    state.modes[unit] = mode if keep else before
    return total


@outlined
def _normalise(weights: Floats) -> None:
    """Turn logs into probabilities."""
    most, total = -math.inf, 0.0
    for weight in weights:
        most = max(most, weight)
    for at in range(len(weights)):
        weights[at] = math.exp(weights[at] - most) if weights[at] > -math.inf else 0.0
        total += weights[at]
    for at in range(len(weights)):
        weights[at] /= total


@outlined
def _pick(probabilities: Floats, share: float) -> int:
    chosen = 0
    for at in range(len(probabilities)):
        if probabilities[at] > 0:
            chosen, share = at, share - probabilities[at]
            if share < 0:
                break
    return chosen


@outlined
def _sweep(nodes: Nodes, state: State, odds: Odds, shares: Floats) -> None:
    """Draw each unit's mode again, given all else, among those that fit."""
    turn = int(uniform(state) * 2**30)
    for unit in range(len(odds.owners)):
        weights, owner = odds.weights[unit], odds.owners[unit]
        for mode in range(len(weights)):
            weights[mode] = odds.logs[unit, mode]
            if weights[mode] > -math.inf:
                weights[mode] += _weigh(nodes, state, unit, owner, mode, turn, _NEVER, False)
        _normalise(weights)
        for mode in range(len(weights)):
            shares[unit, mode] += weights[mode]
        _weigh(nodes, state, unit, owner, _pick(weights, uniform(state)), turn, _NEVER, True)


@outlined
def _mark_causes(nodes: Nodes, state: State, upstream: Bools, causes: Bools) -> None:
    """Choose a misfit at random, and mark the units from which unseen wires lead to it."""
    left = int(uniform(state) * state.counts[MISFITS])
    for occasion in range(len(state.made)):
        for node in range(len(upstream) - 1, -1, -1):
            seen = state.seen[occasion, node]
            if seen != FREE:
                is_misfit = seen != state.made[occasion, node]
                upstream[node] = is_misfit and left == 0
                left -= is_misfit
            if upstream[node]:
                upstream[node] = False
                if nodes.owners[node] != NOBODY:
                    causes[state.units[occasion, nodes.owners[node]]] = True
                for at in range(nodes.arities[node]):
                    upstream[nodes.parents[node, at]] = True
    state.counts[WORK] += state.made.size // 4


@outlined
def _record(state: State, record: Record, kept: int, weight: float) -> int:
    """Keep the present guess if it fits, and return how many are then kept."""
    if state.counts[MISFITS]:
        return kept
    is_same = kept > 0
    for unit in range(len(state.modes)):
        record.modes[kept, unit] = state.modes[unit]
        is_same &= record.modes[kept - 1, unit] == state.modes[unit]
    for occasion in range(len(state.made)):
        for node in range(state.made.shape[1]):
            record.values[kept, occasion, node] = state.made[occasion, node]
            is_same &= record.values[kept - 1, occasion, node] == state.made[occasion, node]
    state.counts[WORK] += state.made.size // 8
    record.weights[kept - is_same] += weight
    return kept + 1 - is_same


@entry_point
def run_chain(
    nodes: Nodes,
    state: State,
    odds: Odds,
    start: tuple[Values, Values],
    price: float,
    work: int,
    record: Record,
) -> tuple[int, int]:
    """Run until the work is done or the record is full. Return the guesses kept, and the steps."""
    state.counts[WORK] = 0
    load(nodes, state, start[0], start[1], False)
    units, modes = odds.logs.shape
    upstream, causes = np.zeros(state.made.shape[1], np.bool_), np.zeros(units, np.bool_)
    weights = np.empty(units * modes)  # Entry 0, which is a working mode, stands for "no fault".
    kept = steps = 0
    while steps < _MOST_STEPS and kept + DRAWS_PER_STEP < len(record.weights):
        if steps and state.counts[WORK] > work * (_OVERTIME if steps < _FEWEST_STEPS else 1):
            break
        if steps % min(_STEPS_PER_SWEEP, units // 4 + 1) == 0 and not state.counts[MISFITS]:
            _sweep(nodes, state, odds, record.shares)
        if steps == 0:
            kept = _record(state, record, kept, 1.0)
        steps += 1
        if len(odds.unknowns) and uniform(state) < 0.5:
            unknown = odds.unknowns[int(uniform(state) * len(odds.unknowns))]
            _weigh(nodes, state, unknown, unknown, 0, steps, price, True)
        faulty = np.flatnonzero(state.modes)
        state.counts[WORK] += units // 8 + 20
        mended, was, left = -1, 0, len(faulty)
        if uniform(state) < 0.5 and left:
            mended, left = faulty[int(uniform(state) * left)], left - 1
            was = state.modes[mended]
            set_mode(nodes, state, mended, odds.owners[mended], 0)
        causes[:] = False
        if state.counts[MISFITS]:
            _mark_causes(nodes, state, upstream, causes)
        if not state.counts[MISFITS] or (mended >= 0 and not causes[mended]):
            if mended >= 0:
                set_mode(nodes, state, mended, odds.owners[mended], was)
            kept = _record(state, record, kept, DRAWS_PER_STEP)
            continue
        # A guess with a fault more comes here only by mending that one of its faults. A guess with
        # no fault at all always comes here.
        turn = int(uniform(state) * 2**30)
        weights[:] = -math.inf
        weights[0] = math.log(left + 1 if left else 2)
        for unit in range(units):
            for mode in range(1, modes if causes[unit] and not state.modes[unit] else 0):
                if odds.logs[unit, mode] > -math.inf:
                    fit = _weigh(nodes, state, unit, odds.owners[unit], mode, turn, price, False)
                    weights[unit * modes + mode] = odds.logs[unit, mode] + fit
        _normalise(weights)
        for _ in range(DRAWS_PER_STEP):
            if mended >= 0:
                _weigh(nodes, state, mended, odds.owners[mended], 0, turn, price, True)
            mended, mode = divmod(_pick(weights, uniform(state)), modes)
            if mode:
                _weigh(nodes, state, mended, odds.owners[mended], mode, turn, price, True)
            else:
                mended = -1
            kept = _record(state, record, kept, 1.0)
    return kept, steps
