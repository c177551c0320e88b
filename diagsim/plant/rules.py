"""The life of a position: failure, diagnosis, a spare, a crew and replacement.

Events at the same time happen in this order: deliveries, then positions in the order of the
components, then calendar maintenance, then the lives that run on a system's own clock.
"""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.common.records import NONE
from diagsim.plant.ageing import new_life, next_to_fail, run_for
from diagsim.plant.agenda import (
    drop_first_delivery,
    earliest,
    leave,
    owner,
    schedule,
    send,
)
from diagsim.plant.blocks import switch_position
from diagsim.plant.crews import crew_arrives, crew_or_wait, start_fitting, take_down
from diagsim.plant.downtime import settle_blame
from diagsim.plant.layout import (
    ALARM,
    AWAITING_CREW,
    AWAITING_SPARE,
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
from diagsim.plant.maintenance import (
    age_reached,
    attend,
    date_reached,
    is_covered,
    resume_uncovered,
)
from diagsim.plant.supply import (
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
        kind, number = owner(plant, slot)
        if arrival <= time:
            _receive(plant)
        elif kind == CALENDAR_TIMER:
            date_reached(plant, number)
        else:
            position = next_to_fail(plant, number) if kind == SYSTEM_TIMER else number
            status = _timer_rings(plant, position)
        if clock.due.length or clock.refilled != NONE:
            attend(plant)
    return status


@inlined
def _set_clock(clock: Record, time: float) -> None:
    clock.now = time
    clock.counted = max(time - clock.warm_up, 0.0)
    clock.counting = clock.counts_from <= time < clock.counts_until


@merged
def _timer_rings(plant: Plant, index: Any) -> int:
    """A position's replacement is done, or its unit is due, fails or is taken out."""
    clock, position = plant.clock[0], plant.positions[index]
    clock.subject = index
    if position.state == BEING_REPLACED or position.state == IN_MAINTENANCE:
        _finish_replacement(plant, index)
        return REPLACED if position.watched else REACHED
    if position.state == WORKING:
        if position.life_past_maintenance > 0 and not position.pulled:
            age_reached(plant, index)
            return REACHED
        _fail(plant, index)
        if clock.hides_faults and not position.pulled:
            schedule(plant, POSITION_TIMER, index, np.inf)
            return ALARM
    _locate(plant, index)
    return BUFFER_FULL if clock.fault_rows == len(plant.faults) > 0 else REACHED


@inlined
def _fail(plant: Plant, index: Any) -> None:
    """Count a failure, or the removal of a good unit, and stop the position."""
    clock, position = plant.clock[0], plant.positions[index]
    if position.pulled:
        plant.shelves[position.shelf].good_removed += clock.counting
    elif clock.counting:
        plant.shelves[position.shelf].failures += 1
        if clock.fault_rows < len(plant.faults):
            fault = plant.faults[clock.fault_rows]
            fault.run, fault.time, fault.position = clock.run, clock.counted, index
            clock.fault_rows += 1
    take_down(plant, index, UNDIAGNOSED)


@inlined
def _locate(plant: Plant, index: Any) -> None:
    """The unit leaves, and its replacement starts as soon as a spare and a crew are at hand."""
    position = plant.positions[index]
    shelf = plant.shelves[position.shelf]
    if position.pulled:  # Otherwise no time has passed since it went down.
        settle_blame(plant, position)
        position.pulled = False
    send_away(plant, position)
    is_booked = position.maintenance == BOOKED
    position.maintenance = BOOKED if is_booked else NOT_DUE
    has_spare = is_booked or take_or_wait(plant, shelf, index, 0.0)
    position.state = AWAITING_CREW if has_spare else AWAITING_SPARE
    if has_spare and not is_booked and crew_or_wait(plant, shelf, index):
        start_fitting(plant, index)
    else:
        schedule(plant, POSITION_TIMER, index, np.inf)


@merged
def _next_job(plant: Plant, site: Record) -> None:
    """A crew that has finished goes to the position that has waited longest, or is free again."""
    index = NONE
    while index == NONE and site.crew_queue.length:
        index, _ = leave(plant, site.crew_queue)
        position = plant.positions[index]
        if position.state == WORKING and not is_covered(plant, index):
            send(plant, position.shelf, 0.0, 1, False)  # A failed unit may need the spare it held.
            index = NONE
    if index == NONE:
        site.free_crews += 1
    else:
        crew_arrives(plant, index)


@merged
def _finish_replacement(plant: Plant, index: Any) -> None:
    """A new unit starts to work, and its crew moves on."""
    position = plant.positions[index]
    run_for(plant, index, new_life(plant, position))
    switch_position(plant, position, WORKING)
    system = plant.systems[position.system]
    _next_job(plant, plant.sites[system.site])
    if system.uncovered.length:
        resume_uncovered(plant, system)


@inlined
def _receive(plant: Plant) -> None:
    """The earliest delivery arrives. It fills backorders first, and the rest is shelved."""
    delivery = plant.deliveries[0]
    number, units, frees_bench = delivery.shelf, delivery.quantity, delivery.frees_bench
    shelf = plant.shelves[number]
    drop_first_delivery(plant)
    if frees_bench:
        free_bench(plant)
    while units and shelf.waiting.length:
        units -= 1
        _hand_over(plant, shelf)
    change_shelf(plant, shelf, units)
    if shelf.maintenance_queue.length:
        plant.clock[0].refilled = number


@outlined
def _hand_over(plant: Plant, shelf: Record) -> None:
    """Give a unit to the oldest backorder: a site's at the depot, and otherwise a position's."""
    who, shipping = fill_backorder(plant, shelf)
    if shelf.at_depot:
        send(plant, who, shipping, 1, False)
        return
    settle_blame(plant, plant.positions[who])
    plant.positions[who].state = AWAITING_CREW
    if crew_or_wait(plant, shelf, who):
        start_fitting(plant, who)
