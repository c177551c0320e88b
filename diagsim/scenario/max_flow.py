"""The greatest flow through a network block, whose components limit it and whose edges do not."""

import numpy as np

from diagsim.common.arrays import Records
from diagsim.common.compiled import hot_entry_point
from diagsim.common.records import record
from diagsim.scenario.model import IN, OUT, NetworkBlock
from diagsim.scenario.structure import places

# Arcs come in pairs, of which the second undoes the first. `next` leaves the same vertex.
ARC = record(capacity=np.int64, room=np.int64, head=np.int32, next=np.int32)
VERTEX = record(first_arc=np.int32, came_by=np.int32, next_in_queue=np.int32)
_SOURCE, _SINK, _NO_ARC = 0, 1, -1
_NO_LIMIT = 2**62


def flow_graph(network: NetworkBlock) -> tuple[Records, Records]:
    """The arcs and the vertices. Arc 2i leads through the i-th component, and needs a capacity."""
    entries = {component: 2 + 2 * at for at, component in enumerate(places(network))}
    exits = {component: vertex + 1 for component, vertex in entries.items()} | {IN: _SOURCE}
    pairs = [(vertex, vertex + 1) for vertex in entries.values()]
    entries[OUT] = _SINK
    pairs += [
        (exits[start], entries[end])
        for edge in network.edges
        for start, end in (edge, edge[::-1])
        if start != OUT and end != IN
    ]
    first_arcs, arcs = [_NO_ARC] * (2 * len(entries)), []
    for start, end in pairs:
        for tail, head, capacity in (start, end, _NO_LIMIT), (end, start, 0):
            arcs.append((capacity, 0, head, first_arcs[tail]))
            first_arcs[tail] = len(arcs) - 1
    return np.array(arcs, ARC), np.array([(first, 0, 0) for first in first_arcs], VERTEX)


@hot_entry_point
def max_flow(arcs: Records, vertices: Records, enough: int) -> int:
    """Fill shortest paths (Edmonds and Karp, 1972) until none is left, or the flow is `enough`."""
    for at in range(len(arcs)):
        arcs[at].room = arcs[at].capacity
    total = 0
    while total < enough:
        for at in range(len(vertices)):
            vertices[at].came_by = vertices[at].next_in_queue = _NO_ARC
        current = last = _SOURCE
        while current != _NO_ARC and vertices[_SINK].came_by == _NO_ARC:
            number = vertices[current].first_arc
            while number != _NO_ARC:
                head = arcs[number].head
                if arcs[number].room and head != _SOURCE and vertices[head].came_by == _NO_ARC:
                    vertices[head].came_by = number
                    vertices[last].next_in_queue = last = head
                number = arcs[number].next
            current = vertices[current].next_in_queue
        if vertices[_SINK].came_by == _NO_ARC:
            break
        added, current = enough - total, _SINK
        while current != _SOURCE:
            added = min(added, arcs[vertices[current].came_by].room)
            current = arcs[vertices[current].came_by ^ 1].head
        total, current = total + added, _SINK
        while current != _SOURCE:
            number = vertices[current].came_by
            arcs[number].room -= added
            arcs[number ^ 1].room += added
            current = arcs[number ^ 1].head
    return total
