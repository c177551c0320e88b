"""A system's structure, worked out afresh each time that it is asked."""

import math
from itertools import combinations


class Node:
    """A place of a component, or a block. Only a standby block takes members off duty."""

    def __init__(self, written, positions):
        self.on_duty, self.members, self.start_failure = True, [], 0
        if isinstance(written, str):
            self.kind, self.position = "component", positions[written]
            return
        ((self.kind, body),) = written.items()
        if self.kind == "network":
            self.edges = body["edges"]
            ends = [end for edge in self.edges for end in edge if end not in ("in", "out")]
            listed = list(dict.fromkeys(ends))
        else:
            listed = body["of"] if isinstance(body, dict) else body
        self.members = [Node(member, positions) for member in listed]
        self.k = len(listed) if self.kind == "series" else 1
        if isinstance(body, dict):
            self.k, self.start_failure = body.get("k", 1), body.get("start_failure", 0)
        if self.kind == "standby":
            for member in self.members[self.k :]:
                member.on_duty = False

    def is_up(self, works=lambda position: position.works):
        if self.kind == "component":
            return works(self.position)
        up = [member for member in self.members if member.is_up(works)]
        return self._joined(up) if self.kind == "network" else len(up) >= self.k

    def _joined(self, members):
        usable, reached = {"out", *(member.position.id for member in members)}, {"in"}
        for _ in self.edges:
            reached |= {end for edge in self.edges if reached & {*edge} for end in edge} & usable
        return "out" in reached

    def nodes(self, resting=False):
        """Every node, inner ones first, and whether it rests."""
        for member in self.members:
            yield from member.nodes(resting or not member.on_duty)
        yield self, resting

    def positions(self, *, on_duty=False):
        return [
            node.position
            for node, resting in self.nodes()
            if node.kind == "component" and not (on_duty and resting)
        ]

    def downtime(self, share):
        """The positions among which the block, which is down, shares an hour."""
        if self.kind == "component":
            yield self.position, share
        down = [member for member in self.members if not member.is_up()]
        for member in down:
            yield from member.downtime(share / len(down))

    def passes(self, demand, *, at_most=False):
        if not (at_most or self.is_up()):
            return 0
        if self.kind == "component":
            return min(self.position.capacity, demand)
        flows = {member: member.passes(demand, at_most=at_most) for member in self.members}
        if self.kind == "series":
            return min(flows.values())
        if self.kind == "network":  # The greatest flow is that of the narrowest cut.
            cuts = (cut for size in range(len(flows) + 1) for cut in combinations(flows, size))
            parting = (cut for cut in cuts if not self._joined(flows.keys() - {*cut}))
            return min([demand, *(sum(map(flows.get, cut)) for cut in parting)])
        if self.kind == "standby" and at_most:
            return min(sum(sorted(flows.values())[-self.k :]), demand)
        return min(sum(flow for member, flow in flows.items() if member.on_duty), demand)

    def lost_production(self, loss, demand):
        """The positions among which the block shares a loss, and whether each only rests."""
        if self.kind == "component":
            yield self.position, False, loss
            return
        flows = {member: member.on_duty * member.passes(demand) for member in self.members}
        if self.kind == "series":
            weights = {m: math.isclose(flow, min(flows.values())) for m, flow in flows.items()}
        else:
            weights = {m: m.passes(demand, at_most=True) - flow for m, flow in flows.items()}
        for member, weight in weights.items():
            if weight and (share := loss * weight / sum(weights.values())):
                if member.on_duty or not member.is_up():
                    yield from member.lost_production(share, demand)
                else:
                    yield member.positions()[0], True, share
