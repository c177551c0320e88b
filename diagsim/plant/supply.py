"""Where spares come from, and where removed units go."""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, outlined
from diagsim.plant.agenda import join, leave, send
from diagsim.plant.downtime import site_downtime
from diagsim.plant.draws import REFILL, REPAIR_PLACE, SHIPPING, bits_for, draw, uniform
from diagsim.plant.layout import BY_ORDER, BY_REPAIR, Plant


@inlined
def change_shelf(plant: Plant, shelf: Record, units: int) -> None:
    """Add units to a shelf or take some, and keep count of the time that it is empty."""
    emptied = (shelf.units + units == 0) - (shelf.units == 0)
    shelf.units += units
    # Each spell is its end minus its start, so the totals need no note of when it began.
    clock = plant.clock[0]
    shelf.empty_hours -= emptied * clock.counted
    shelf.downtime_while_empty -= emptied * site_downtime(clock, plant.sites[shelf.site])


@inlined
def take_or_wait(plant: Plant, shelf: Record, who: Any, hours: float) -> bool:
    """Take a spare from the shelf, or else place a backorder and return False."""
    if shelf.units > 0:
        change_shelf(plant, shelf, -1)
        return True
    clock = plant.clock[0]
    shelf.stockouts += clock.counting
    shelf.backorder_hours -= clock.counted
    join(plant, shelf.waiting, who, hours)
    return False


@inlined
def fill_backorder(plant: Plant, shelf: Record) -> tuple[Any, float]:
    """Who has waited longest for a spare, and the hours that it takes to ship it there."""
    shelf.backorder_hours += plant.clock[0].counted
    return leave(plant, shelf.waiting)


@inlined
def send_away(plant: Plant, position: Record) -> None:
    """Send the unit just removed for repair, and order its successor unless that has been done."""
    shelf = plant.shelves[position.shelf]
    source, clock = plant.shelves[shelf.source], plant.clock[0]
    if position.ordered_ahead:
        position.ordered_ahead = False
    elif shelf.source != position.shelf or source.refill == BY_ORDER:
        if uniform(bits_for(position, REPAIR_PLACE)) < shelf.local_share:
            _repair_at_site(plant, position)
            return
        order_successor(plant, position)
    if source.refill == BY_REPAIR:
        hours = draw(plant.distributions[source.refill_time], position, REFILL)
        if clock.free_benches > 0:
            clock.free_benches -= 1
            send(plant, shelf.source, hours, 1, True)
        else:
            join(plant, clock.bench_queue, shelf.source, hours)


@outlined
def _repair_at_site(plant: Plant, position: Record) -> None:
    turnaround = plant.distributions[plant.shelves[position.shelf].local_turnaround]
    send(plant, position.shelf, draw(turnaround, position, REFILL), 1, False)


@inlined
def can_order(plant: Plant, shelf: Record) -> bool:
    """Whether an order would be met from the depot's shelf or by a supplier."""
    source = plant.shelves[shelf.source]
    return bool(source.units > 0 or source.refill == BY_ORDER)


@outlined
def order_successor(plant: Plant, position: Record) -> None:
    """A site orders one unit from the depot, and a store that buys the part from its supplier."""
    shelf = plant.shelves[position.shelf]
    source = plant.shelves[shelf.source]
    if shelf.source != position.shelf:
        hours = draw(plant.distributions[shelf.shipping], position, SHIPPING)
        if take_or_wait(plant, source, position.shelf, hours):
            send(plant, position.shelf, hours, 1, False)
    if source.refill == BY_ORDER:
        source.stock_position -= 1
        reorder(plant, shelf.source, position)


@outlined
def reorder(plant: Plant, index: Any, position: Record) -> None:
    """Order enough batches to lift the stock position above the re-order point."""
    shelf = plant.shelves[index]
    if shelf.stock_position <= shelf.reorder_at:
        batches = (shelf.reorder_at - shelf.stock_position) // shelf.order_quantity + 1
        quantity = batches * shelf.order_quantity
        shelf.stock_position += quantity
        shelf.ordered += quantity * plant.clock[0].counting
        send(
            plant,
            index,
            draw(plant.distributions[shelf.refill_time], position, REFILL),
            quantity,
            False,
        )


@inlined
def free_bench(plant: Plant) -> None:
    """A workbench has finished, and takes the next unit that waits for repair."""
    clock = plant.clock[0]
    if clock.bench_queue.length:
        shelf, hours = leave(plant, clock.bench_queue)
        send(plant, shelf, hours, 1, True)
    else:
        clock.free_benches += 1
