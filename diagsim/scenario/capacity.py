"""The most that each block can pass, as a share of the demand."""

from __future__ import annotations

import math

from diagsim.scenario.features import blocks_of
from diagsim.scenario.model import Block, NetworkBlock, Scenario, Structure
from diagsim.scenario.problems import Problems
from diagsim.scenario.structure import places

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
        from diagsim.scenario.max_flow import flow_graph, max_flow

        arcs, vertices = flow_graph(network)
        members = list(map(self.of, places(network)))
        arcs["capacity"][: 2 * len(members) : 2] = members
        return max_flow(arcs, vertices, WHOLE_DEMAND)


def capacities_of(scenario: Scenario) -> list[float | None]:
    """Each component's own capacity, or else its part's. None is no limit."""
    by_part: dict[str | None, float | None] = {n: p.capacity for n, p in scenario.parts.items()}
    return [own.capacity or by_part.get(own.part) for own in scenario.components]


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
