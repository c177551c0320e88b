"""Random formulas, and their truth tables by brute force."""

from itertools import product

import numpy as np
from hypothesis import strategies as st

from diagsim.structure.logic import Logic

EVENTS = 7
STATES = np.array(list(product([False, True], repeat=EVENTS)))
PROBABILITIES = st.lists(st.floats(0.01, 0.99), min_size=EVENTS, max_size=EVENTS).map(np.array)


@st.composite
def trees(draw, coherent=False):
    """Gates that each take earlier gates and events. Returns the logic, its top, and its table."""
    logic = Logic(EVENTS)
    known = [(logic.event(at), STATES[:, at]) for at in range(EVENTS)]
    for _ in range(draw(st.integers(1, 9))):
        back = draw(st.lists(st.integers(1, len(known)), min_size=2, max_size=4))
        literals, tables = map(list, zip(*(known[-steps] for steps in back), strict=True))
        if not coherent and draw(st.booleans()):
            literals[0], tables[0] = literals[0] ^ 1, ~tables[0]
        if k := draw(st.integers(int(coherent), len(back))):
            known.append((logic.at_least(k, literals), np.sum(tables, axis=0) >= k))
        else:
            known.append((logic.odd(literals), np.sum(tables, axis=0) % 2 == 1))
    return logic, *known[-1]


def probability(table, events):
    return np.where(STATES, events, 1 - events).prod(axis=1) @ table


def given_event(table, events, at, value):
    return probability(table, np.where(np.arange(EVENTS) == at, value, events))


def grid_edges(side):
    """A square of components from 0, each joined to its neighbours, with `in` at the left."""
    cells = np.arange(side * side).reshape(side, side)
    pairs = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    inner = [
        edge for a, b in pairs for edge in zip(a.ravel().tolist(), b.ravel().tolist(), strict=True)
    ]
    return (*inner, *((-1, int(a)) for a in cells[:, 0]), *((int(a), -2) for a in cells[:, -1]))
