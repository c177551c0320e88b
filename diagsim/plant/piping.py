"""One system's structure as a binary tree of flows, for a scenario with a demand."""

from collections.abc import Sequence

import numpy as np

from diagsim.common.arrays import Records
from diagsim.common.max_flow import ARC, VERTEX
from diagsim.common.records import NONE
from diagsim.plant.layout import FLOW, GREATEST_FLOW, LEAST, PLACE, STANDBY, SUM
from diagsim.plant.wiring import Wiring, repeated
from diagsim.scenario.capacity import Capacities, graph_of
from diagsim.scenario.model import Block, NetworkBlock, Scenario, Structure
from diagsim.scenario.structure import places

_Member = tuple[Structure, int]  # With its node.


class Piping:
    """The flows of one system, each followed by all that lie below it. Without a demand, none."""

    def __init__(self, scenario: Scenario, wiring: Wiring, links: list[int]) -> None:
        self._wiring, self._links, self._size = wiring, links, 0
        self._flows = np.zeros(2 * wiring.size if scenario.demand else 0, FLOW)
        self._flows["node"] = NONE
        self.arcs, self.vertices = np.zeros(0, ARC), np.zeros(0, VERTEX)
        if scenario.demand:
            self._capacities = Capacities(scenario)
            self._add([(wiring.top, 0)], int(NONE), LEAST)

    def lay(self, copies: int, details: Records) -> Records:
        """Return the flows of so many systems, and point their nodes' `details` to them."""
        own = self._flows[: self._size]
        flows = np.tile(own, copies)
        for field in "parent", "left", "right":
            flows[field] = repeated(own[field], copies, len(own))
        flows["node"] = repeated(own["node"], copies, self._wiring.size)
        flows["system"] = np.repeat(np.arange(copies), len(own))
        if len(own):
            details["flow"] = repeated(np.flatnonzero(own["node"] != NONE), copies, len(own))
        return flows

    def _add(self, members: Sequence[_Member], parent: int, kind: int) -> int:
        """Add the flow of one member, or a joint of this kind over several."""
        index, self._size = self._size, self._size + 1
        flow = self._flows[index]
        flow["parent"] = parent
        if len(members) > 1:
            self._join(index, members, kind)
            below = self._flows["most"][[flow["left"], flow["right"]]]
            flow["most"] = below.sum()
            return index
        (structure, node), nodes = members[0], self._wiring.nodes
        flow["node"], flow["most"] = node, self._capacities.of(structure)
        if node and nodes["kind"][nodes["parent"][node]] == STANDBY:
            flow["can_rest"], flow["first_component"] = True, next(places(structure))
        if isinstance(structure, int):
            flow["kind"] = PLACE
            return index
        inside, node = [], node + 1
        for member in structure.members if isinstance(structure, Block) else places(structure):
            inside.append((member, node))
            node = int(nodes["end"][node])
        is_series = isinstance(structure, Block) and structure.kind == "series"
        self._join(index, inside, LEAST if is_series else SUM)
        if isinstance(structure, NetworkBlock) and self._capacities.limits(structure):
            self._add_graph(index, structure)
        return index

    def _join(self, index: int, members: Sequence[_Member], kind: int) -> None:
        """Put half of the members on each side of a flow. An only member is on both."""
        flow, half = self._flows[index], (len(members) + 1) // 2
        flow["kind"] = kind if len(members) > 1 else LEAST
        flow["left"] = flow["right"] = self._add(members[:half], index, kind)
        if len(members) > 1:
            flow["right"] = self._add(members[half:], index, kind)

    def _add_graph(self, index: int, network: NetworkBlock) -> None:
        arcs, vertices = graph_of(network)
        self._flows["kind"][index], self._flows["link"][index] = GREATEST_FLOW, len(self._links)
        self._links += [len(self.arcs), len(self.arcs) + len(arcs)]
        self._links += [len(self.vertices), len(self.vertices) + len(vertices)]
        self.arcs = np.concatenate([self.arcs, arcs], dtype=ARC)
        self.vertices = np.concatenate([self.vertices, vertices], dtype=VERTEX)
