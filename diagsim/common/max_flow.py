"""The greatest flow through a directed graph."""

import numpy as np

from diagsim.common.arrays import Records
from diagsim.common.compiled import hot_entry_point
from diagsim.common.records import record

# Arcs come in pairs, of which the second undoes the first. `next` leaves the same vertex.
ARC = record(capacity=np.int64, room=np.int64, head=np.int32, next=np.int32)
VERTEX = record(first_arc=np.int32, came_by=np.int32, next_in_queue=np.int32)
SOURCE, SINK, _NO_ARC = 0, 1, -1
_NO_LIMIT = 2**62


def flow_graph(pairs: list[tuple[int, int]], vertices: int) -> tuple[Records, Records]:
    """The arcs and the vertices. Arc 2i joins the i-th pair, as yet with no limit."""
    first_arcs, arcs = [_NO_ARC] * vertices, []
    for start, end in pairs:
        for tail, head, capacity in (start, end, _NO_LIMIT), (end, start, 0):
            arcs.append((capacity, 0, head, first_arcs[tail]))
            first_arcs[tail] = len(arcs) - 1
    return np.array(arcs, ARC), np.array([(first, 0, 0) for first in first_arcs], VERTEX)


@hot_entry_point
def max_flow(arcs: Records, vertices: Records, enough: int) -> int:
    """Fill shortest paths, as Edmonds and Karp do, until none is left, or the flow is `enough`."""
    for at in range(len(arcs)):
        arcs[at].room = arcs[at].capacity
    total = 0
    while total < enough:
        for at in range(len(vertices)):
            vertices[at].came_by = vertices[at].next_in_queue = _NO_ARC
        current = last = SOURCE
        while current != _NO_ARC and vertices[SINK].came_by == _NO_ARC:
            number = vertices[current].first_arc
            while number != _NO_ARC:
                head = arcs[number].head
                if arcs[number].room and head != SOURCE and vertices[head].came_by == _NO_ARC:
                    vertices[head].came_by = number
                    vertices[last].next_in_queue = last = head
                number = arcs[number].next
            current = vertices[current].next_in_queue
        if vertices[SINK].came_by == _NO_ARC:
            break
        added, current = enough - total, SINK
        while current != SOURCE:
            added = min(added, arcs[vertices[current].came_by].room)
            current = arcs[vertices[current].came_by ^ 1].head
        total, current = total + added, SINK
        while current != SOURCE:
            number = vertices[current].came_by
            arcs[number].room -= added
            arcs[number ^ 1].room += added
            current = arcs[number ^ 1].head
    return total
