"""Common causes and production as plain structures, which the surrogate can rate.

Each adds *coins*: components that are down with a fixed probability, whatever the stock.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from diagsim.scenario.capacity import WHOLE_DEMAND, Capacities
from diagsim.scenario.model import Block, NetworkBlock, Scenario, Structure
from diagsim.scenario.structure import places

_HIGHEST_LEVELS, _LOWER_LEVELS = 6, 3
_NEVER_UP = Block("parallel", 1, ())

# By rising flow, the structure that is up while at least so much passes.
_Levels = dict[int, Structure]


class StandIn(NamedTuple):
    """A structure whose coins follow the components, and the probability that each is down."""

    structure: Structure
    coins: list[float]


def stand_in(scenario: Scenario, *, for_production: bool) -> StandIn:
    """A structure whose availability is about the scenario's, or about its production."""
    (structure, coins), first = StandIn(scenario.structure, []), len(scenario.components)
    if for_production:
        structure, coins = _against_a_random_demand(_levels(structure, Capacities(scenario)), first)
    guards = defaultdict(list)
    for cause in scenario.common_causes:
        members = {own if isinstance(own, int) else own.component for own in cause.members}
        # While the coin is down, any member that is down takes the others with it.
        guard = _any_of([first + len(coins), _all_of(sorted(members))])
        coins.append(cause.beta / len(members))
        for member in members:
            guards[member].append(guard)
    return StandIn(_guarded(structure, guards, {}) if guards else structure, coins)


def _all_of(members: Iterable[Structure]) -> Structure:
    own = tuple(members)
    return own[0] if len(own) == 1 else Block("series", len(own), own)


def _any_of(members: Iterable[Structure]) -> Structure:
    own = tuple(members)
    return own[0] if len(own) == 1 else Block("parallel", 1, own)


def _guarded(
    structure: Structure, guards: dict[int, list[Structure]], known: dict[int, Structure]
) -> Structure:
    """The structure in which each component also needs its guards to be up."""
    if isinstance(structure, int):
        return _all_of([structure, *guards.get(structure, ())])
    if id(structure) in known:
        return known[id(structure)]
    if isinstance(structure, Block):
        members = tuple(_guarded(member, guards, known) for member in structure.members)
        found: Structure = Block(structure.kind, structure.k, members)
    else:  # A network holds only components, so it must get by without a guard's instead.
        guarded = defaultdict(set)
        for component in places(structure):
            for guard in guards.get(component, ()):
                guarded[guard].add(component)
        others = (
            _any_of([guard, NetworkBlock(tuple(e for e in structure.edges if lost.isdisjoint(e)))])
            for guard, lost in guarded.items()
        )
        found = _all_of([structure, *others])
    return known.setdefault(id(structure), found)


def _against_a_random_demand(levels: _Levels, first_coin: int) -> StandIn:
    """Production is the probability of meeting a demand that is uniform up to the whole.

    The first coins are all down if that demand is above the first levels.
    """
    flows, needs = [0, *levels][:-1], levels.values()  # The last is the whole demand.
    coins = [(WHOLE_DEMAND - high) / (WHOLE_DEMAND - low) for low, high in pairwise(flows)]
    met = (_any_of([own, *range(first_coin, first_coin + at)]) for at, own in enumerate(needs))
    return StandIn(_all_of(met), coins)


def _levels(structure: Structure, capacities: Capacities) -> _Levels:
    most = capacities.of(structure)
    if isinstance(structure, NetworkBlock) and capacities.limits(structure):
        # Any component's loss is taken to halve the flow, which errs towards more spares.
        return {most // 2: structure, most: _all_of(dict.fromkeys(places(structure)))}
    if not isinstance(structure, Block):
        return {most: structure}
    members = [_levels(member, capacities) for member in structure.members]
    if all(min(own) >= most for own in members):
        return {most: structure}
    if structure.kind == "series":
        flows = _thinned({min(flow, most) for own in members for flow in own})
        # Those that limit nothing are one block for all levels, so they are solved once.
        whole = _all_of(_at_least(own, 1) for own in members if min(own) >= most)
        limits = [own for own in members if min(own) < most]
        return {f: _all_of([whole, *(_at_least(own, f) for own in limits)]) for f in flows}
    is_up = Block("k_of_n", structure.k, tuple(_at_least(own, 1) for own in members))
    return {flow: _all_of([is_up, own]) for flow, own in _summed(members, most).items()}


def _summed(members: Sequence[_Levels], most: int) -> _Levels:
    """The levels of a sum, up to the `most` that counts."""
    if len({tuple(own) for own in members}) == 1 == len(members[0]):
        (each,), alike = members[0], tuple(_at_least(own, 1) for own in members)
        flows = _thinned({min(each * count, most) for count in range(1, len(members) + 1)})
        return {flow: Block("k_of_n", -(-flow // each), alike) for flow in flows}
    if len(members) == 1:
        return {min(flow, most): _at_least(members[0], min(flow, most)) for flow in members[0]}
    half = len(members) // 2
    left, right = _summed(members[:half], most), _summed(members[half:], most)
    flows = _thinned({min(a + b, most) for a in (0, *left) for b in (0, *right)} - {0})
    return {
        flow: _any_of(_all_of([_at_least(left, a), _at_least(right, flow - a)]) for a in (0, *left))
        for flow in flows
    }


def _at_least(levels: _Levels, flow: int) -> Structure:
    if flow <= 0:
        return _all_of([])
    return [*levels.values(), _NEVER_UP][bisect_left(list(levels), flow)]


def _thinned(flows: set[int]) -> list[int]:
    """The highest flows, which the first failures lead to, and a few of the rest."""
    rising = sorted(flows)
    lower = rising[:-_HIGHEST_LEVELS]
    return lower[:: len(lower) // _LOWER_LEVELS + 1] + rising[-_HIGHEST_LEVELS:]
