"""The life of a position: failure, diagnosis, a spare, a crew, replacement and maintenance.

Events at the same time happen in this order: deliveries, then positions in the order of the
components, then calendar maintenance, then the lives that run on a system's own clock.
"""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.simulation.ageing import new_life, run_for, set_system_timer
from diagsim.simulation.agenda import drop_first_delivery, earliest, join, leave, schedule, send
from diagsim.simulation.blocks import switch_position
from diagsim.simulation.downtime import settle_blame
from diagsim.simulation.draws import REPLACEMENT, draw
from diagsim.simulation.layout import (
    ALARM,
    AWAITING_CREW,
    AWAITING_SPARE,
    BEING_REPLACED,
    BUDGET_SPENT,
    BUFFER_FULL,
    IN_MAINTENANCE,
    REACHED,
    REPLACED,
    UNDIAGNOSED,
    WORKING,
    Plant,
)
from diagsim.simulation.supply import (
    change_shelf,
    fill_backorder,
    free_bench,
    send_away,
    take_or_wait,
)


@merged
def advance(plant: Plant, until: float, last_event: int) -> int:
    """Run the events up to and including `until`, and return why it stopped."""
    clock, status = plant.clock[0], REACHED
    while status == REACHED:
        time, slot = earliest(plant.agenda, 0)
        arrival = plant.deliveries[0].time
        if min(time, arrival) > until:
            _set_clock(clock, until)
            break
        if clock.events >= last_event:
            return BUDGET_SPENT
        clock.events += 1
        _set_clock(clock, min(time, arrival))
        if arrival <= time:
            _receive(plant)
            continue
        if slot >= len(plant.positions):
            number = slot - len(plant.positions)
            if number < len(plant.rounds):
                _maintenance_round(plant, number)
                continue
            system = plant.systems[number - len(plant.rounds)]
            slot = np.uint32(system.first_position + earliest(plant.agenda, system.first_timer)[1])
        status = _timer_rings(plant, slot)
    return status


@inlined
def _set_clock(clock: Record, time: float) -> None:
    clock.now = time
    clock.counted = max(time - clock.warm_up, 0.0)
    clock.counting = clock.counts_from <= time < clock.counts_until


@merged
def _timer_rings(plant: Plant, index: Any) -> int:
    clock, position = plant.clock[0], plant.positions[index]
    clock.subject = index
    if position.state >= BEING_REPLACED:
        _finish_replacement(plant, index)
        return REPLACED if position.watched else REACHED
    if position.state == WORKING:
        if position.after_service > 0 and not position.pulled:
            _service_due(plant, index)
            return REACHED
        _fail(plant, index)
        if clock.hides_faults and not position.pulled:
            schedule(plant, index, np.inf)
            return ALARM
    _locate(plant, index)
    return BUFFER_FULL if clock.fault_rows == len(plant.faults) > 0 else REACHED


@inlined
def _fail(plant: Plant, index: Any) -> None:
    clock, position = plant.clock[0], plant.positions[index]
    if position.pulled:
        plant.pools[position.pool].good_removed += clock.counting
    elif clock.counting:
        plant.pools[position.pool].failures += 1
        if clock.fault_rows < len(plant.faults):
            fault = plant.faults[clock.fault_rows]
            fault.run, fault.time, fault.position = clock.run, clock.counted, index
            clock.fault_rows += 1
    _take_down(plant, index, UNDIAGNOSED)


@inlined
def _take_down(plant: Plant, index: Any, state: int) -> None:
    """The caller must set or cancel the position's timer in the main tree."""
    if not plant.clock[0].ages_while_down:
        set_system_timer(plant, index, np.inf)
    switch_position(plant, plant.positions[index], state)


@inlined
def _locate(plant: Plant, index: Any) -> None:
    """The unit leaves, and its replacement starts as soon as a spare and a crew are at hand."""
    position = plant.positions[index]
    pool = plant.pools[position.pool]
    if position.pulled:  # Otherwise no time has passed since it went down.
        settle_blame(plant, position)
        position.pulled = False
    send_away(plant, position)
    has_spare = position.booked or take_or_wait(plant, pool, index, 0.0)
    position.state = AWAITING_CREW if has_spare else AWAITING_SPARE
    if has_spare and not position.booked and _crew_or_wait(plant, pool, index):
        _start_fitting(plant, index)
    else:
        schedule(plant, index, np.inf)


@inlined
def _crew_or_wait(plant: Plant, pool: Record, index: Any) -> bool:
    site = plant.sites[pool.site]
    if site.free_crews > 0:
        site.free_crews -= 1
        return True
    join(plant, site.crew_queue, index, 0.0)
    return False


@inlined
def _start_fitting(plant: Plant, index: Any) -> None:
    position = plant.positions[index]
    law = plant.laws[plant.pools[position.pool].replace_time]
    position.state = BEING_REPLACED
    schedule(plant, index, plant.clock[0].now + draw(law, position, REPLACEMENT))


@outlined
def _crew_arrives(plant: Plant, index: Any) -> None:
    """After a wait, or for maintenance. The unit may still be in place, working or not."""
    clock, position = plant.clock[0], plant.positions[index]
    pool = plant.pools[position.pool]
    position.booked = position.pulled = False
    if position.state <= UNDIAGNOSED:
        send_away(plant, position)
    if position.state == WORKING:
        pool.maintained += clock.counting
        _take_down(plant, index, IN_MAINTENANCE)
        hours = draw(plant.laws[pool.maintenance_time], position, REPLACEMENT)
        schedule(plant, index, clock.now + hours)
    else:
        settle_blame(plant, position)
        _start_fitting(plant, index)


@inlined
def _finish_replacement(plant: Plant, index: Any) -> None:
    position = plant.positions[index]
    run_for(plant, index, new_life(plant, position))
    switch_position(plant, position, WORKING)
    site = plant.sites[plant.pools[position.pool].site]
    if site.crew_queue.length:
        _crew_arrives(plant, leave(plant, site.crew_queue)[0])
    else:
        site.free_crews += 1


@inlined
def _receive(plant: Plant) -> None:
    delivery = plant.deliveries[0]
    pool, units = plant.pools[delivery.pool], delivery.quantity
    frees_bench = delivery.frees_bench
    drop_first_delivery(plant)
    if frees_bench:
        free_bench(plant)
    while units and pool.waiting.length:
        units -= 1
        _hand_over(plant, pool)
    change_shelf(plant, pool, units)


@outlined
def _hand_over(plant: Plant, pool: Record) -> None:
    """Give a unit to the oldest backorder: a site's at the depot, and otherwise a position's."""
    who, shipping = fill_backorder(plant, pool)
    if pool.at_depot:
        send(plant, who, shipping, 1, False)
        return
    settle_blame(plant, plant.positions[who])
    plant.positions[who].state = AWAITING_CREW
    if _crew_or_wait(plant, pool, who):
        _start_fitting(plant, who)


@outlined
def _service_due(plant: Plant, index: Any) -> None:
    position = plant.positions[index]
    life_left, position.after_service = position.after_service, 0.0
    run_for(plant, index, life_left)
    _book_maintenance(plant, index)


@outlined
def _maintenance_round(plant: Plant, number: int) -> None:
    calendar = plant.rounds[number]
    calendar.done += 1
    schedule(plant, len(plant.positions) + number, (calendar.done + 1) * calendar.period)
    for link in range(calendar.first_link, calendar.end_link):
        _book_maintenance(plant, plant.links[link])


@outlined
def _book_maintenance(plant: Plant, index: Any) -> None:
    """A unit runs on until a crew comes. With no spare on the shelf, it is left in place."""
    position = plant.positions[index]
    pool = plant.pools[position.pool]
    if position.state != WORKING or position.booked:
        return
    if pool.shelf == 0:
        pool.maintenance_skipped += plant.clock[0].counting
        return
    change_shelf(plant, pool, -1)
    position.booked = True
    if _crew_or_wait(plant, pool, index):
        _crew_arrives(plant, index)
