"""The most that each block can pass, as a share of the demand."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from diagsim.scenario.features import blocks_of
from diagsim.scenario.model import IN, OUT, Block, NetworkBlock, Scenario, Structure
from diagsim.scenario.problems import Problems
from diagsim.scenario.structure import places

if TYPE_CHECKING:
    from diagsim.common.arrays import Records

# The demand, in the whole numbers that flows are counted in. So sums are exact, and never drift.
WHOLE_DEMAND = 2**40


class Capacities:
    """What the components and blocks of a scenario with a demand pass when all of them work."""

    def __init__(self, scenario: Scenario) -> None:
        demand = scenario.demand or 1.0
        # Rounded up, so that three thirds meet the demand.
        self._components = [
            math.ceil(WHOLE_DEMAND * min((own or demand) / demand, 1))
            for own in capacities_of(scenario)
        ]
        self._blocks: dict[int, int] = {}

    def of(self, structure: Structure) -> int:
        """The most that it passes: for a standby block, with its largest members on duty."""
        if isinstance(structure, int):
            return self._components[structure]
        if id(structure) not in self._blocks:
            most = self._block(structure) if isinstance(structure, Block) else self._flow(structure)
            self._blocks[id(structure)] = min(most, WHOLE_DEMAND)
        return self._blocks[id(structure)]

    def limits(self, network: NetworkBlock) -> bool:
        """Whether some path through a network may pass less than the demand."""
        return min(map(self.of, places(network))) < WHOLE_DEMAND

    def _block(self, block: Block) -> int:
        members = sorted(map(self.of, block.members), reverse=True)
        if block.kind == "series":
            return members[-1]
        return sum(members[: block.k] if block.kind == "standby" else members)

    def _flow(self, network: NetworkBlock) -> int:
        if not self.limits(network):
            return WHOLE_DEMAND
        from diagsim.common.max_flow import max_flow

        arcs, vertices = graph_of(network)
        members = list(map(self.of, places(network)))
        arcs["capacity"][: 2 * len(members) : 2] = members
        return max_flow(arcs, vertices, WHOLE_DEMAND)


def graph_of(network: NetworkBlock) -> tuple[Records, Records]:
    """A network's arcs and vertices. Arc 2i leads through its i-th component, and needs a limit."""
    from diagsim.common.max_flow import SINK, SOURCE, flow_graph

    entries = {component: 2 + 2 * at for at, component in enumerate(places(network))}
    exits = {component: vertex + 1 for component, vertex in entries.items()} | {IN: SOURCE}
    pairs = [(vertex, vertex + 1) for vertex in entries.values()]
    entries[OUT] = SINK
    pairs += [
        (exits[start], entries[end])
        for edge in network.edges
        for start, end in (edge, edge[::-1])
        if start != OUT and end != IN
    ]
    return flow_graph(pairs, 2 * len(entries))


def capacities_of(scenario: Scenario) -> list[float | None]:
    """Each component's own capacity, or else its part's. None is no limit."""
    by_part: dict[str | None, float | None] = {n: p.capacity for n, p in scenario.parts.items()}
    return [own.capacity or by_part.get(own.part) for own in scenario.components]


def design_capacity(scenario: Scenario) -> float | None:
    """What the system passes when all of it works, whatever the demand. None is no limit."""
    capacities = capacities_of(scenario)
    ample = 2 * sum(capacities[at] or 0 for at in places(scenario.structure))
    most = Capacities(replace(scenario, demand=ample)).of(scenario.structure)
    return ample * most / WHOLE_DEMAND if most < WHOLE_DEMAND else None


def has_unequal_standbys(scenario: Scenario) -> bool:
    """Whether what a standby block passes depends on which of its members are on duty."""
    capacities = Capacities(scenario)
    return any(
        len(set(map(capacities.of, block.members))) > 1
        for block in blocks_of(scenario.structure)
        if isinstance(block, Block) and block.kind == "standby"
    )


def check_demand(problems: Problems, scenario: Scenario) -> None:
    """Report a demand that is more than the system passes when all of it works."""
    if scenario.demand and scenario.components:
        share = Capacities(scenario).of(scenario.structure) / WHOLE_DEMAND
        if share < 1:
            problems.add(
                ("demand",),
                f"{scenario.demand:,.10g} can never be met: with everything working, the system "
                f"passes {share * scenario.demand:,.7g}. Lower it, or check the capacities.",
            )
