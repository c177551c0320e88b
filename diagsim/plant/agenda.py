"""What happens next: timers that can be moved or cancelled, deliveries under way, and queues."""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record, Records
from diagsim.common.compiled import inlined
from diagsim.common.records import NONE
from diagsim.plant.layout import TIMER_KINDS, Plant


@inlined
def set_timer(
    agenda: Records, first: Any, leaves: Any, slot: Any, time: float, soon: bool = False
) -> None:
    """Set one leaf of the tournament tree at `first`. Of equal times, the lower slot wins.

    Unlike a heap, the tree replays a fixed path with no branch to mispredict. Only a timer that
    rings `soon`, and so mostly wins every round, is quicker with a branch.
    """
    one = np.uint64(1)
    root, node = np.uint64(first), np.uint64(leaves) + np.uint64(slot)
    best = np.float64(time).view(np.int64)
    agenda[root + node].time = best
    if soon:
        while node > one and best < agenda[root + (node ^ one)].time:
            node >>= one
            parent = agenda[root + node]
            parent.time, parent.slot = best, slot
    while node > one:
        rival_time = agenda[root + (node ^ one)].time
        loses = np.uint64(rival_time - np.int64(node & one) < best)
        # Choosing the address, and not the value, keeps the compiler from making this a branch.
        winner = agenda[root + (node ^ loses)].slot
        best = min(best, rival_time)
        node >>= one
        parent = agenda[root + node]
        parent.time, parent.slot = best, winner


@inlined
def earliest(agenda: Records, first: Any) -> tuple[float, Any]:
    """The time and the slot of the earliest timer in the tree at `first`."""
    top = agenda[first + 1]
    return np.int64(top.time).view(np.float64), np.uint32(top.slot)


@inlined
def schedule(plant: Plant, kind: Any, number: Any, time: float, soon: bool = False) -> None:
    """Set the timer of one position, calendar or system. An infinite time cancels it."""
    clock = plant.clock[0]
    set_timer(
        plant.agenda, 0, clock.leaves, clock.first_slots[kind] + np.uint32(number), time, soon
    )


@inlined
def owner(plant: Plant, slot: Any) -> tuple[int, Any]:
    """The kind of timer in a slot of the main tree, and its number among those of that kind."""
    first_slots, kind = plant.clock[0].first_slots, 0
    while kind + 1 < TIMER_KINDS and slot >= first_slots[kind + 1]:
        kind += 1
    return kind, np.uint32(slot - first_slots[kind])


@inlined
def send(plant: Plant, shelf: Any, hours: float, quantity: int, frees_bench: bool) -> None:
    """Add a delivery to their binary heap."""
    clock, heap = plant.clock[0], plant.deliveries
    time, hole = clock.now + hours, clock.deliveries
    clock.deliveries += 1
    while hole > 0 and heap[np.uint32((hole - 1) >> 1)].time > time:
        heap[np.uint32(hole)] = heap[np.uint32((hole - 1) >> 1)]
        hole = (hole - 1) >> 1
    delivery = heap[np.uint32(hole)]
    delivery.time, delivery.shelf = time, shelf
    delivery.quantity, delivery.frees_bench = quantity, frees_bench


@inlined
def drop_first_delivery(plant: Plant) -> None:
    """Take the earliest delivery off the heap."""
    clock, heap = plant.clock[0], plant.deliveries
    clock.deliveries -= 1
    last, hole, child = heap[np.uint32(clock.deliveries)], 0, 1
    while child < clock.deliveries:
        child += heap[np.uint32(child + 1)].time < heap[np.uint32(child)].time
        if heap[np.uint32(child)].time >= last.time:
            break
        heap[np.uint32(hole)] = heap[np.uint32(child)]
        hole, child = child, 2 * child + 1
    heap[np.uint32(hole)] = last
    last.time = np.inf  # An empty heap then needs no test.


@inlined
def join(plant: Plant, queue: Record, who: Any, hours: float) -> None:
    """Add a position or a shelf to the end of a queue, with some hours to remember for it."""
    clock = plant.clock[0]
    number = clock.free_ticket
    if number == NONE:
        number = clock.tickets_issued
        clock.tickets_issued += 1
    else:
        clock.free_ticket = plant.tickets[number].next
    ticket = plant.tickets[number]
    ticket.who, ticket.hours = who, hours
    if queue.length:
        plant.tickets[queue.last].next = number
    else:
        queue.first = number
    queue.last = number
    queue.length += 1


@inlined
def leave(plant: Plant, queue: Record) -> tuple[Any, float]:
    """Who has waited longest, and the hours that they joined with."""
    clock, number = plant.clock[0], queue.first
    ticket = plant.tickets[number]
    queue.first = ticket.next
    queue.length -= 1
    ticket.next, clock.free_ticket = clock.free_ticket, number
    return ticket.who, ticket.hours
