"""One system's structure as nodes, in the order and form that the plant climbs them."""

from typing import Any

import numpy as np

from diagsim.common.records import NONE, Index
from diagsim.plant.layout import COUNTING, DETAIL, NETWORK, NODE, STANDBY
from diagsim.scenario.model import IN, OUT, Block, NetworkBlock, Structure
from diagsim.scenario.structure import neighbours_of, places


class Wiring:
    """The nodes of one system, in which each block is followed by all that it holds."""

    def __init__(self, structure: Structure, components: int) -> None:
        self.top = top = (
            Block("series", 1, (structure,)) if isinstance(structure, int) else structure
        )
        size = _count_nodes(top)
        self.nodes = np.zeros(size, NODE)
        self.details = np.zeros(size, DETAIL)
        self.nodes["position"] = self.nodes["next_place"] = NONE
        self.links: list[int] = []
        self.first_place = np.full(components, NONE)
        self.active_places = np.zeros(components, int)
        self.size = 0
        self._add(top, int(NONE), resting=0)
        for index in np.flatnonzero(self.nodes["position"] != NONE)[::-1].tolist():
            component = self.nodes["position"][index]
            self.nodes["next_place"][index] = self.first_place[component]
            self.first_place[component] = index
        # A component outside the structure has no place in which to rest.
        self.active_places[self.first_place == NONE] = 1

    def _add(self, structure: Structure, parent: int, resting: int) -> None:
        """Add a block or a place, inside so many blocks that are `resting`."""
        index, self.size = self.size, self.size + 1
        node = self.nodes[index]
        node["parent"] = parent
        self.details["resting_blocks"][index] = resting
        if isinstance(structure, Block):
            self._add_block(structure, index, resting)
        elif isinstance(structure, NetworkBlock):
            self._add_network(structure, index, resting)
        else:
            node["position"] = structure
            self.active_places[structure] += not resting
        node["end"] = self.size

    def _add_block(self, block: Block, index: int, resting: int) -> None:
        """Add a block's members. In a standby block, those after the first k are in reserve."""
        is_standby = block.kind == "standby"
        self.nodes["kind"][index] = STANDBY if is_standby else COUNTING
        self.nodes["tolerance"][index] = len(block.members) - block.k
        self.details["start_failure"][index] = block.start_failure
        members = []
        for rank, member in enumerate(block.members):
            on_duty = rank < block.k or not is_standby
            members.append(self.size)
            self.nodes["on_duty"][self.size] = on_duty
            self._add(member, index, resting + (not on_duty))
        if is_standby:
            reserves = members[block.k :]  # In order, and so a heap.
            self.details["reserves"][index] = len(reserves)
            self.details["heap_entry"][members[: len(reserves)]] = reserves
            self.details["in_heap"][reserves] = True
            self.details["first_link"][index] = len(self.links)
            self.links += members
            self.details["end_link"][index] = len(self.links)

    def _add_network(self, network: NetworkBlock, index: int, resting: int) -> None:
        """Add a node for each component in a network, and link it to its neighbours."""
        self.nodes["kind"][index] = NETWORK
        node_of = {IN: index}
        for component in places(network):
            node_of[component] = self.size
            self.nodes["on_path"][self.size] = (
                True  # No path is known yet, so any failure searches.
            )
            self._add(component, index, resting)
        neighbours = neighbours_of(network.edges)
        for end, node in node_of.items():
            detail = self.details[node]
            detail["touches_out"] = OUT in neighbours[end]
            detail["first_link"] = len(self.links)
            self.links += [node_of[other] for other in neighbours[end] if other >= 0]
            detail["end_link"] = len(self.links)


def _count_nodes(structure: Structure) -> int:
    if isinstance(structure, Block):
        return 1 + sum(map(_count_nodes, structure.members))
    return 1 if isinstance(structure, int) else 1 + sum(1 for _ in places(structure))


def repeated(indices: Any, copies: int, step: int) -> Any:
    """One system's indices for each of several systems, with NONE left as it is."""
    own = np.asarray(indices, np.int64)
    shifted = own + step * np.arange(copies)[:, None]
    return np.where(own == NONE, NONE, shifted).astype(Index).ravel()
