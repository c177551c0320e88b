"""Working out what the wires of a circuit are, and what changes when one unit changes its mode."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from diagsim.common.arrays import Bools, Ints, Words
from diagsim.common.compiled import hot_entry_point, inlined, outlined
from diagsim.common.hashing import keyed
from diagsim.diagnosis.behaviour.case import Case, Values
from diagsim.diagnosis.behaviour.circuit import FREE, NOBODY, Nodes

MISFITS, WORK, TRAIL = range(3)  # The entries of `State.counts`.


class State(NamedTuple):
    """One guess at a case, which may be changed and changed back.

    A node that was seen passes on what was seen. It is a *misfit* if it makes anything else.
    """

    seen: Values
    units: Ints
    modes: Values  # By unit.
    made: Values  # By occasion and node.
    noise: Values  # What each node makes where its table leaves it free.
    pending: Words  # A bit for each node that must be worked out again.
    trail: Ints  # The nodes that the last change altered, each with what it made before.
    counts: Ints
    random: Words  # The key of a stream, and how much of it has been used.


def state_for(case: Case, seed: int = 0) -> State:
    """Room for a guess at a case, which `load` fills."""
    count = case.seen.shape[1]
    return State(
        case.seen,
        case.units,
        np.zeros(len(case.priors), np.int16),
        np.zeros_like(case.seen),
        np.zeros_like(case.seen),
        np.zeros(count // 64 + 1, np.uint64),
        np.zeros((count, 2), np.int64),
        np.zeros(3, np.int64),
        np.array([seed, 0], np.uint64),
    )


@inlined
def uniform(state: State) -> float:
    state.random[1] += np.uint64(1)
    return (keyed(state.random[0], state.random[1]) >> np.uint64(11)) * 2.0**-53  # type: ignore[no-any-return]


@inlined
def _row(nodes: Nodes, state: State, occasion: int, node: int) -> int:
    """Where a node's working value is in the tables."""
    row: int = nodes.offsets[node]
    for at in range(nodes.arities[node]):
        parent = nodes.parents[node, at]
        seen = state.seen[occasion, parent]
        row += nodes.strides[node, at] * (state.made[occasion, parent] if seen == FREE else seen)
    return row


@inlined
def _make(nodes: Nodes, state: State, occasion: int, node: int) -> int:
    owner = nodes.owners[node]
    mode = 0 if owner == NOBODY else state.modes[state.units[occasion, owner]]
    made: int = nodes.tables[_row(nodes, state, occasion, node) + mode * nodes.rows[node]]
    return state.noise[occasion, node] if made == FREE else made


@outlined
def load(nodes: Nodes, state: State, modes: Values, values: Values, always_wrong: bool) -> None:
    """Start from these modes and values. A free node with no value gets one at random.

    If it is `always_wrong`, a faulty one gets the value after its working one instead.
    """
    for unit in range(len(modes)):
        state.modes[unit] = modes[unit]
    state.counts[MISFITS] = 0
    for occasion in range(len(values)):
        for node in range(values.shape[1]):
            noise = values[occasion, node]
            owner = nodes.owners[node]
            is_faulty = owner != NOBODY and modes[state.units[occasion, owner]] > 0
            if always_wrong and is_faulty:
                noise = (nodes.tables[_row(nodes, state, occasion, node)] + 1) % nodes.sizes[node]
            elif noise == FREE or not (is_faulty or nodes.tables[nodes.offsets[node]] == FREE):
                noise = int(uniform(state) * nodes.sizes[node])
            state.noise[occasion, node] = noise
            state.made[occasion, node] = made = _make(nodes, state, occasion, node)
            seen = state.seen[occasion, node]
            state.counts[MISFITS] += seen != FREE and seen != made
    state.counts[WORK] += values.size


@outlined
def propagate(nodes: Nodes, state: State, occasion: int, owner: int) -> int:
    """Follow a change in one owner through one occasion, and return how many misfits it adds."""
    pending = state.pending
    added = changed = work = last = 0
    for at in range(nodes.member_starts[owner], nodes.member_starts[owner + 1]):
        last = nodes.members[at] >> 6
        pending[last] |= np.uint64(1) << np.uint64(nodes.members[at] & 63)
    word = nodes.members[nodes.member_starts[owner]] >> 6
    while word <= last:
        if not pending[word]:
            word += 1
            continue
        node = 64 * word + np.int64(trailing_zeros(pending[word]))
        pending[word] &= pending[word] - np.uint64(1)
        work += 1
        before, made = state.made[occasion, node], _make(nodes, state, occasion, node)
        if made == before:
            continue
        state.trail[changed, 0], state.trail[changed, 1] = node, before
        state.made[occasion, node] = made
        changed += 1
        seen = state.seen[occasion, node]
        if seen != FREE:
            added += 1 if before == seen else -1 if made == seen else 0
            continue
        for at in range(nodes.child_starts[node], nodes.child_starts[node + 1]):
            child = nodes.children[at]
            pending[child >> 6] |= np.uint64(1) << np.uint64(child & 63)
            last = max(last, child >> 6)
    state.counts[TRAIL] = changed
    state.counts[WORK] += work + 2
    return added


@inlined
def undo(state: State, occasion: int) -> None:
    """Take back the last `propagate`."""
    for at in range(state.counts[TRAIL]):
        state.made[occasion, state.trail[at, 0]] = state.trail[at, 1]


@outlined
def set_mode(nodes: Nodes, state: State, unit: int, owner: int, mode: int | np.int64) -> None:
    state.modes[unit] = mode
    for occasion in range(len(state.made)):
        if state.units[occasion, owner] == unit:
            state.counts[MISFITS] += propagate(nodes, state, occasion, owner)


def simulate(
    case: Case, modes: Values, values: Values, *, seed: int = 0, always_wrong: bool = False
) -> Bools:
    """Fill in the FREE values of some guesses, as `load` does.

    Return each guess's faults that are left once those which explain nothing are mended.
    """
    needed = np.zeros(modes.shape, np.bool_)
    state = state_for(case, seed)
    _simulate(case.circuit.nodes, state, case.owners, modes, values, always_wrong, needed)
    return needed


@hot_entry_point
def _simulate(
    nodes: Nodes,
    state: State,
    owners: Ints,
    modes: Values,
    values: Values,
    always_wrong: bool,
    needed: Bools,
) -> None:
    for guess in range(len(modes)):
        load(nodes, state, modes[guess], values[guess], always_wrong)
        for occasion in range(values.shape[1]):
            for node in range(values.shape[2]):
                values[guess, occasion, node] = state.made[occasion, node]
        for unit in range(modes.shape[1] - 1, -1, -1):
            if modes[guess, unit]:
                set_mode(nodes, state, unit, owners[unit], np.int64(0))
                if state.counts[MISFITS]:
                    set_mode(nodes, state, unit, owners[unit], np.int64(modes[guess, unit]))
                    needed[guess, unit] = True
