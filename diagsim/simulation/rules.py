"""The life of a position: failure, diagnosis, a spare, a crew, replacement and maintenance.

Events at the same time happen in this order: deliveries, then positions in the order of the
components, then calendar maintenance, then the lives that run on a system's own clock.
"""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.simulation.ageing import new_life, next_to_fail, run_for, set_system_timer
from diagsim.simulation.agenda import (
    drop_first_delivery,
    earliest,
    join,
    leave,
    owner,
    schedule,
    send,
)
from diagsim.simulation.blocks import is_up_without, switch_position
from diagsim.simulation.downtime import settle_blame
from diagsim.simulation.draws import REPLACEMENT, draw
from diagsim.simulation.layout import (
    ALARM,
    AWAITING_CREW,
    AWAITING_SPARE,
    AWAITS_COVER,
    AWAITS_SPARE,
    BEING_REPLACED,
    BOOKED,
    BUDGET_SPENT,
    BUFFER_FULL,
    CALENDAR_TIMER,
    IN_MAINTENANCE,
    NOT_DUE,
    POSITION_TIMER,
    REACHED,
    REPLACED,
    SYSTEM_TIMER,
    UNDIAGNOSED,
    WORKING,
    Plant,
)
from diagsim.simulation.supply import (
    can_order,
    change_shelf,
    fill_backorder,
    free_bench,
    order_successor,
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
        kind, number = owner(plant, slot)
        if kind == CALENDAR_TIMER:
            _maintenance_round(plant, number)
            continue
        if kind == SYSTEM_TIMER:
            number = next_to_fail(plant, number)
        status = _timer_rings(plant, number)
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
    if position.state == BEING_REPLACED or position.state == IN_MAINTENANCE:
        _finish_replacement(plant, index)
        return REPLACED if position.watched else REACHED
    if position.state == WORKING:
        if position.after_service > 0 and not position.pulled:
            _service_due(plant, index)
            return REACHED
        _fail(plant, index)
        if clock.hides_faults and not position.pulled:
            schedule(plant, POSITION_TIMER, index, np.inf)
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
    is_booked = position.plan == BOOKED
    position.plan = BOOKED if is_booked else NOT_DUE
    has_spare = is_booked or take_or_wait(plant, pool, index, 0.0)
    position.state = AWAITING_CREW if has_spare else AWAITING_SPARE
    if has_spare and not is_booked and _crew_or_wait(plant, pool, index):
        _start_fitting(plant, index)
    else:
        schedule(plant, POSITION_TIMER, index, np.inf)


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
    schedule(plant, POSITION_TIMER, index, plant.clock[0].now + draw(law, position, REPLACEMENT))


@outlined
def _next_job(plant: Plant, site: Record) -> None:
    """A crew that has finished goes to the position that has waited longest, or is free again."""
    while site.crew_queue.length:
        index, _ = leave(plant, site.crew_queue)
        position = plant.positions[index]
        if position.state != WORKING or _is_covered(plant, index):
            _crew_arrives(plant, index)
            return
        send(plant, position.pool, 0.0, 1, False)  # A failed unit may need the spare that it held.
    site.free_crews += 1


@outlined
def _crew_arrives(plant: Plant, index: Any) -> None:
    """Start a job that waited, or a planned one. The unit may still be in place, working or not."""
    clock, position = plant.clock[0], plant.positions[index]
    pool = plant.pools[position.pool]
    position.plan, position.pulled = NOT_DUE, False
    if position.state == WORKING or position.state == UNDIAGNOSED:
        send_away(plant, position)
    if position.state == WORKING:
        pool.maintained += clock.counting
        _take_down(plant, index, IN_MAINTENANCE)
        hours = draw(plant.laws[pool.maintenance_time], position, REPLACEMENT)
        schedule(plant, POSITION_TIMER, index, clock.now + hours)
    else:
        settle_blame(plant, position)
        _start_fitting(plant, index)


@inlined
def _finish_replacement(plant: Plant, index: Any) -> None:
    position = plant.positions[index]
    run_for(plant, index, new_life(plant, position))
    switch_position(plant, position, WORKING)
    system = plant.systems[position.system]
    site = plant.sites[system.site]
    if site.crew_queue.length:
        _next_job(plant, site)
    else:
        site.free_crews += 1
    if system.uncovered.length:
        _resume_uncovered(plant, system)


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
    if pool.planned.length:
        _resume_planned(plant, pool)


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
    _fall_due(plant, index)


@outlined
def _maintenance_round(plant: Plant, number: int) -> None:
    calendar = plant.rounds[number]
    calendar.done += 1
    schedule(plant, CALENDAR_TIMER, number, (calendar.done + 1) * calendar.period)
    for link in range(calendar.first_link, calendar.end_link):
        _fall_due(plant, plant.links[link])


@inlined
def _fall_due(plant: Plant, index: Any) -> None:
    position = plant.positions[index]
    if position.state == WORKING and position.plan == NOT_DUE:
        _plan_replacement(plant, index)


@outlined
def _plan_replacement(plant: Plant, index: Any) -> None:
    """A unit that is due runs on until cover for it, a spare and a crew are all at hand."""
    position = plant.positions[index]
    pool = plant.pools[position.pool]
    if not _is_covered(plant, index):
        return
    if pool.shelf == 0:
        _await_spare(plant, index)
        return
    change_shelf(plant, pool, -1)
    position.plan = BOOKED
    if _crew_or_wait(plant, pool, index):
        _crew_arrives(plant, index)


@inlined
def _await_spare(plant: Plant, index: Any) -> None:
    """Order a spare for a planned replacement, or skip the replacement if none can be had."""
    position = plant.positions[index]
    pool = plant.pools[position.pool]
    if not position.ordered_ahead:
        if not can_order(plant, pool):
            position.plan = NOT_DUE
            pool.maintenance_skipped += plant.clock[0].counting
            return
        order_successor(plant, position)
        position.ordered_ahead = True
    position.plan = AWAITS_SPARE
    if not position.in_planned_queue:
        position.in_planned_queue = True
        join(plant, pool.planned, index, 0.0)


@outlined
def _is_covered(plant: Plant, index: Any) -> bool:
    """Whether a working unit may be taken out now. If not, it joins those that wait for cover."""
    position = plant.positions[index]
    if not position.needs_cover or is_up_without(plant, position):
        return True
    position.plan = AWAITS_COVER
    join(plant, plant.systems[position.system].uncovered, index, 0.0)
    return False


@outlined
def _resume_uncovered(plant: Plant, system: Record) -> None:
    for _ in range(system.uncovered.length):
        _resume(plant, leave(plant, system.uncovered)[0], AWAITS_COVER)


@outlined
def _resume_planned(plant: Plant, pool: Record) -> None:
    while pool.planned.length and pool.shelf:
        index, _ = leave(plant, pool.planned)
        plant.positions[index].in_planned_queue = False
        _resume(plant, index, AWAITS_SPARE)


@inlined
def _resume(plant: Plant, index: Any, plan: int) -> None:
    """A unit that has failed while it waited is no longer due."""
    position = plant.positions[index]
    if position.state == WORKING and position.plan == plan:
        _plan_replacement(plant, index)
