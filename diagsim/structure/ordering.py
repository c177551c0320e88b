"""Orders for a module's variables. The size of its diagram can differ a thousandfold with them.

No one rule suits every tree, so there are several, and none goes by the order of a gate's inputs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from diagsim.common.arrays import totals
from diagsim.structure.modules import Module

_MOST_VARIABLES = 20_000  # Each gate holds a bit for each, so larger modules are just walked.
_MOST_RANKED_AGAIN = 50
_PULLS = 30


def promising_orders(module: Module) -> Iterator[list[int]]:
    """Each order is worked out only when it is asked for."""
    if module.is_tree or len(module.variables) > _MOST_VARIABLES:
        yield walked(module, lambda node: 0)
        return
    below = {node: 1 << at for at, node in enumerate(module.variables)}
    uses: Counter[int] = Counter()
    for node, gate in module.gates.items():
        uses.update(inputs := [literal >> 1 for literal in gate.inputs])
        below[node] = 0
        for own in inputs:
            below[node] |= below[own]
    size = {node: bits.bit_count() for node, bits in below.items()}
    placed = 0

    def fewest_new(node: int) -> tuple[float, ...]:
        return (below[node] & ~placed).bit_count(), -size[node], -uses[node]

    def most_placed(node: int) -> tuple[float, ...]:
        return -(below[node] & placed).bit_count() / size[node], -size[node], -uses[node]

    for rule in fewest_new, most_placed:
        placed, order = 0, []
        for variable in _walk(module, rule):
            placed |= below[variable]
            order.append(variable)
        yield order
    yield _pulled_together(module, order)


def walked(module: Module, rank: Callable[[int], Any]) -> list[int]:
    """The variables, depth first, with each gate's inputs by rising rank."""
    return list(_walk(module, rank))


def _walk(module: Module, rank: Callable[[int], Any]) -> Iterator[int]:
    """A rank may change as variables are placed. A network keeps the order of its sweep."""
    seen: set[int] = set()
    stack = [([module.node], False)]
    while stack:
        waiting, is_ranked_again = stack[-1]
        if is_ranked_again:
            waiting[:] = sorted((own for own in waiting if own not in seen), key=rank, reverse=True)
        if not waiting:
            stack.pop()
        elif (node := waiting.pop()) not in seen:
            seen.add(node)
            if (gate := module.gates.get(node)) is None:
                yield node
                continue
            inputs = [literal >> 1 for literal in reversed(gate.inputs)]
            if not gate.edges:
                inputs.sort(key=rank, reverse=True)
            stack.append((inputs, not gate.edges and len(inputs) <= _MOST_RANKED_AGAIN))


def _pulled_together(module: Module, start: list[int]) -> list[int]:
    """Move each node to the middle of its gates, over and over (FORCE: Aloul and others, 2003)."""
    number = {node: at for at, node in enumerate([*start, *module.gates])}
    places, pairs = [float(at) for at in range(len(start))], []
    for at, (node, gate) in enumerate(module.gates.items()):
        inputs = [number[literal >> 1] for literal in gate.inputs]
        places.append(sum(places[own] for own in inputs) / len(inputs))
        pairs += [(at, own) for own in (number[node], *inputs)]
    gates, nodes = np.transpose(pairs)
    place = np.array(places)
    for _ in range(_PULLS):
        middles = totals(gates, place[nodes]) / np.bincount(gates)
        pulled = totals(nodes, middles[gates]) / np.bincount(nodes)
        place[np.argsort(pulled, kind="stable")] = np.arange(len(place))
    return [start[at] for at in np.argsort(place[: len(start)]).tolist()]
