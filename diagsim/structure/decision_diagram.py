"""A structure as a binary decision diagram, which handles shared components and networks alike."""

from diagsim.scenario.model import IN, OUT, Block, NetworkBlock, Structure
from diagsim.scenario.structure import neighbours_of, places, steps_from_in

DOWN, UP = 0, 1
MOST_STEPS = 500_000


class TooEntangled(Exception):
    """The structure is past what can be solved exactly in a few seconds."""


class DecisionDiagram:
    """A node is a place in `order`, and the next node if that component is up and if down."""

    def __init__(self, structure: Structure) -> None:
        self.order = list(dict.fromkeys(places(structure)))
        self._rank = {component: at for at, component in enumerate(self.order)}
        self.nodes = [(len(self.order), end, end) for end in (DOWN, UP)]
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._choices: dict[tuple[int, int, int], int] = {}
        try:
            self.root = self._build(structure)
        except RecursionError:
            raise TooEntangled from None

    def _build(self, structure: Structure) -> int:
        if isinstance(structure, Block):
            return self._at_least(
                structure.k, [self._build(member) for member in structure.members]
            )
        if isinstance(structure, NetworkBlock):
            return self._connected(structure)
        return self._node(self._rank[structure], UP, DOWN)

    def _at_least(self, k: int, members: list[int]) -> int:
        """From the last member back: for each number still needed, whether the rest supply it."""
        needing = {0: UP}
        for at in reversed(range(len(members))):
            needing = {0: UP} | {
                needed: self._choose(
                    members[at], needing.get(needed - 1, DOWN), needing.get(needed, DOWN)
                )
                for needed in range(max(k - at, 1), min(k, len(members) - at) + 1)
            }
        return needing[k]

    def _connected(self, network: NetworkBlock) -> int:
        neighbours = neighbours_of(network.edges)
        ends = [end for end in steps_from_in(network.edges) if end != IN]
        reached = {IN: UP} | dict.fromkeys(ends, DOWN)
        before = None
        while before != reached:
            before = dict(reached)
            for end in ends:
                fed = self._at_least(1, [reached[other] for other in neighbours[end]])
                reached[end] = fed if end == OUT else self._choose(self._build(end), fed, DOWN)
        return reached[OUT]

    def _choose(self, condition: int, if_up: int, if_down: int) -> int:
        if condition in (UP, DOWN) or if_up == if_down:
            return if_down if condition == DOWN else if_up
        key = condition, if_up, if_down
        if key not in self._choices:
            if len(self._choices) > MOST_STEPS:
                raise TooEntangled
            rank = min(self.nodes[node][0] for node in key)
            sides = [self.nodes[n][1:] if self.nodes[n][0] == rank else (n, n) for n in key]
            up, down = zip(*sides, strict=True)
            self._choices[key] = self._node(rank, self._choose(*up), self._choose(*down))
        return self._choices[key]

    def _node(self, rank: int, up: int, down: int) -> int:
        if up == down:
            return up
        if (rank, up, down) not in self._numbers:
            self._numbers[rank, up, down] = len(self.nodes)
            self.nodes.append((rank, up, down))
        return self._numbers[rank, up, down]
