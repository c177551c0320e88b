"""Where spares come from, and where removed units go."""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, outlined
from diagsim.plant.agenda import join, leave, send
from diagsim.plant.downtime import site_downtime
from diagsim.plant.draws import REFILL, REPAIR_PLACE, SHIPPING, bits_for, draw, uniform
from diagsim.plant.layout import BY_ORDER, BY_REPAIR, Plant


@inlined
def change_shelf(plant: Plant, pool: Record, units: int) -> None:
    """Add units to a shelf or take some, and keep count of the time that it is empty."""
    emptied = (pool.shelf + units == 0) - (pool.shelf == 0)
    pool.shelf += units
    # Each spell is its end minus its start, so the totals need no note of when it began.
    clock = plant.clock[0]
    pool.empty_hours -= emptied * clock.counted
    pool.downtime_while_empty -= emptied * site_downtime(clock, plant.sites[pool.site])


@inlined
def take_or_wait(plant: Plant, pool: Record, who: Any, hours: float) -> bool:
    """Take a spare from the shelf, or else place a backorder and return False."""
    if pool.shelf > 0:
        change_shelf(plant, pool, -1)
        return True
    clock = plant.clock[0]
    pool.stockouts += clock.counting
    pool.backorder_hours -= clock.counted
    join(plant, pool.waiting, who, hours)
    return False


@inlined
def fill_backorder(plant: Plant, pool: Record) -> tuple[Any, float]:
    """Who has waited longest for a spare, and the hours that it takes to ship it there."""
    pool.backorder_hours += plant.clock[0].counted
    return leave(plant, pool.waiting)


@inlined
def send_away(plant: Plant, position: Record) -> None:
    """Send the unit just removed for repair, and order its successor unless that has been done."""
    pool = plant.pools[position.pool]
    source, clock = plant.pools[pool.source], plant.clock[0]
    if position.ordered_ahead:
        position.ordered_ahead = False
    elif pool.source != position.pool or source.refill == BY_ORDER:
        if uniform(bits_for(position, REPAIR_PLACE)) < pool.local_share:
            _repair_at_site(plant, position)
            return
        order_successor(plant, position)
    if source.refill == BY_REPAIR:
        hours = draw(plant.laws[source.refill_time], position, REFILL)
        if clock.free_benches > 0:
            clock.free_benches -= 1
            send(plant, pool.source, hours, 1, True)
        else:
            join(plant, clock.bench_queue, pool.source, hours)


@outlined
def _repair_at_site(plant: Plant, position: Record) -> None:
    turnaround = plant.laws[plant.pools[position.pool].local_turnaround]
    send(plant, position.pool, draw(turnaround, position, REFILL), 1, False)


@inlined
def can_order(plant: Plant, pool: Record) -> bool:
    """Whether an order would be met from the depot's shelf or by a supplier."""
    source = plant.pools[pool.source]
    return bool(source.shelf > 0 or source.refill == BY_ORDER)


@outlined
def order_successor(plant: Plant, position: Record) -> None:
    """A site orders one unit from the depot, and a store that buys the part from its supplier."""
    pool = plant.pools[position.pool]
    source = plant.pools[pool.source]
    if pool.source != position.pool:
        hours = draw(plant.laws[pool.shipping], position, SHIPPING)
        if take_or_wait(plant, source, position.pool, hours):
            send(plant, position.pool, hours, 1, False)
    if source.refill == BY_ORDER:
        source.stock_position -= 1
        reorder(plant, pool.source, position)


@outlined
def reorder(plant: Plant, index: Any, position: Record) -> None:
    """Order enough batches to lift the stock position above the re-order point."""
    pool = plant.pools[index]
    if pool.stock_position <= pool.reorder_at:
        batches = (pool.reorder_at - pool.stock_position) // pool.order_quantity + 1
        quantity = batches * pool.order_quantity
        pool.stock_position += quantity
        pool.ordered += quantity * plant.clock[0].counting
        send(plant, index, draw(plant.laws[pool.refill_time], position, REFILL), quantity, False)


@inlined
def free_bench(plant: Plant) -> None:
    """A workbench has finished, and takes the next unit that waits for repair."""
    clock = plant.clock[0]
    if clock.bench_queue.length:
        pool, hours = leave(plant, clock.bench_queue)
        send(plant, pool, hours, 1, True)
    else:
        clock.free_benches += 1
