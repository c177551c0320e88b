"""Rewriting gates so that a decision diagram has less to do, and finding independent modules.

A module is a gate that alone leads to everything below it. It is solved by itself, and is one
variable to the gates above it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeAlias

from diagsim.structure.logic import Gate, Logic

Gates: TypeAlias = dict[int, Gate]
_MOST_PASSES = 8


class Module(NamedTuple):
    """The gates of one module, its own last, and the events and other modules that they use."""

    gates: Gates
    variables: list[int]

    @property
    def node(self) -> int:
        return next(reversed(self.gates))

    @property
    def is_tree(self) -> bool:
        """Whether nothing in it is used twice."""
        uses = sum(len(gate.inputs) for gate in self.gates.values())
        return uses == len(self.gates) + len(self.variables) - 1


def split(logic: Logic, top: int, exposed: Collection[int] = ()) -> list[Module]:
    """The modules below a gate, each after those that it uses, and so the gate's own last.

    The `exposed` nodes, and all above them, stay in that last one.
    """
    gates = logic.below(top)
    heads = _heads(gates, top, exposed) | {top >> 1}
    owner: dict[int, int] = {}
    for node, gate in reversed(gates.items()):
        head = node if node in heads else owner[node]
        owner |= {literal >> 1: head for literal in gate.inputs}
    modules = {node: Module({}, []) for node in gates if node in heads}
    for node, gate in gates.items():
        modules[node if node in heads else owner[node]].gates[node] = gate
    for node, head in owner.items():
        if node in heads or node not in gates:
            modules[head].variables.append(node)
    return list(modules.values())


def simplified(logic: Logic, top: int, exposed: Collection[int] = ()) -> int:
    """A literal that is true just when `top` is, over fewer or more independent gates."""
    for _ in range(_MOST_PASSES):
        before = top = _flattened(logic, top)
        top = _factored(logic, top)
        if top == before:
            break
    return _grouped(logic, _flattened(logic, top), set(exposed))


def _rewritten(gates: Gates, top: int, rewrite: Callable[[int, Gate, list[int]], int]) -> int:
    """Replace each gate, from the bottom up, given its node and its inputs' replacements."""
    new: dict[int, int] = {}
    for node, gate in gates.items():
        inputs = [new.get(literal, literal) for literal in gate.inputs]
        new[2 * node] = literal = rewrite(node, gate, inputs)
        new[2 * node + 1] = literal ^ 1
    return new.get(top, top)


def _uses(gates: Gates) -> Counter[int]:
    return Counter([literal >> 1 for gate in gates.values() for literal in gate.inputs])


def _terms(logic: Logic, literal: int) -> tuple[int, ...]:
    """What must all be true for a literal to be: an "and" gate's inputs, or else itself."""
    gate = logic.gates.get(literal >> 1)
    return gate.inputs if gate and gate.is_and and not literal & 1 else (literal,)


def _flattened(logic: Logic, top: int) -> int:
    """Merge each "and" into the "and" above it, if nothing else uses it."""
    gates = logic.below(top)
    uses = _uses(gates)

    def flatten(node: int, gate: Gate, inputs: list[int]) -> int:
        if gate.is_and:
            inputs = [
                term
                for old, new in zip(gate.inputs, inputs, strict=True)
                for term in (_terms(logic, new) if uses[old >> 1] == 1 else (new,))
            ]
        return 2 * node if tuple(inputs) == gate.inputs else logic.like(gate, inputs)

    return _rewritten(gates, top, flatten)


def _factored(logic: Logic, top: int) -> int:
    """Take out what alternatives have in common: (a and b) or (a and c) is a and (b or c)."""

    def factor(node: int, gate: Gate, inputs: list[int]) -> int:
        if gate.is_and:
            inputs = _with_factors_out(logic, inputs)
        return 2 * node if tuple(inputs) == gate.inputs else logic.like(gate, inputs)

    return _rewritten(logic.below(top), top, factor)


def _with_factors_out(logic: Logic, inputs: list[int]) -> list[int]:
    """For an "and", whose inputs' opposites are the alternatives of an "or"."""
    holders = defaultdict(list)
    for literal in inputs:
        for term in _terms(logic, literal ^ 1):
            holders[term].append(literal)
    shared = [own for own in holders.values() if len(own) > 1]
    if not shared:
        return inputs
    left, merged = set(inputs), []
    for sharing in sorted(shared, key=len, reverse=True):
        if len(sharing := [literal for literal in sharing if literal in left]) > 1:
            left.difference_update(sharing)
            terms = [set(_terms(logic, literal ^ 1)) for literal in sharing]
            common = set.intersection(*terms)
            rest = logic.any_of([logic.all_of(own - common) for own in terms])
            merged.append(logic.all_of([*common, rest]) ^ 1)
    return [*left, *merged]


def _grouped(logic: Logic, top: int, exposed: set[int]) -> int:
    """Give inputs that only ever stand together, in "and" gates, a gate of their own."""
    gates = logic.below(top)
    users = defaultdict(list)
    for node, gate in gates.items():
        for literal in gate.inputs:
            users[literal >> 1].append(2 * node + (literal & 1))
    modules = _heads(gates, top, exposed)
    company: dict[int, object] = {}
    for node, own in users.items():
        is_free = node in modules or not (node in gates or node in exposed)
        if is_free and all(gates[user >> 1].is_and for user in own):
            company[node] = tuple(own)

    def group(node: int, gate: Gate, inputs: list[int]) -> int:
        if gate.is_and:
            together = defaultdict(list)
            for old, new in zip(gate.inputs, inputs, strict=True):
                together[company.get(old >> 1, old)].append(new)
            inputs = [own[0] if len(own) == 1 else logic.all_of(own) for own in together.values()]
        return logic.like(gate, inputs)

    return _rewritten(gates, top, group)


def _heads(gates: Gates, top: int, exposed: Collection[int]) -> set[int]:
    """The gates that are modules (Dutuit and Rauzy, 1996), but for those above an `exposed` node.

    In a walk from the top, all that is below a module is met only while the walk is inside it.
    """
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    left: dict[int, int] = {}
    stack, clock = [top >> 1], 0
    while stack:
        node, clock = stack.pop(), clock + 1
        if node < 0:
            left[~node] = clock
            continue
        last[node] = clock
        if first.setdefault(node, clock) == clock and node in gates:
            stack += ~node, *[literal >> 1 for literal in gates[node].inputs]
    first |= dict.fromkeys(exposed, 0)
    modules = set()
    for node, gate in gates.items():
        earliest = min([first[literal >> 1] for literal in gate.inputs])
        latest = max([last[literal >> 1] for literal in gate.inputs])
        if first[node] < earliest and latest < left[node]:
            modules.add(node)
        first[node], last[node] = min(first[node], earliest), max(last[node], latest)
    return modules
