"""The life of a position: failure, diagnosis, a spare, a crew and replacement.

Events at the same time happen in this order: deliveries, positions in the order of the components,
calendar maintenance, inspections, shocks, and the lives that run on a system's own clock.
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
from diagsim.plant.crews import crew_arrives, crew_or_wait, remove_faulty, start_fitting
from diagsim.plant.downtime import settle_blame
from diagsim.plant.failures import fail, fail_by, strike
from diagsim.plant.inspections import end_inspection, start_inspection
from diagsim.plant.layout import (
    ALARM,
    AWAITING_CREW,
    AWAITING_SPARE,
    BEING_MENDED,
    BEING_REPLACED,
    BOOKED,
    BUDGET_SPENT,
    BUFFER_FULL,
    CALENDAR_TIMER,
    FAULT_ROWS,
    IN_INSPECTION,
    NOT_DUE,
    POSITION_TIMER,
    REACHED,
    REPLACED,
    SHOCK_TIMER,
    SYSTEM_TIMER,
    UNDIAGNOSED,
    UNNOTICED,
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
    take_or_wait,
)
from diagsim.plant.wear import begin_life, is_hidden_next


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
        elif kind == SHOCK_TIMER:
            strike(plant, number)
            status = _room_for_faults(clock)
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
    """Work at a position is done, or its unit is due, fails, is noticed or is taken out."""
    clock, position = plant.clock[0], plant.positions[index]
    clock.subject, state = index, position.state
    if state >= BEING_REPLACED or state == IN_INSPECTION:
        _finish_work(plant, index)
        return REPLACED if position.watched and state != IN_INSPECTION else REACHED
    if state != UNDIAGNOSED:
        is_hidden = position.has_wear and is_hidden_next(position, plant.wear[index])
        if position.life_past_maintenance > 0 and not is_hidden:
            age_reached(plant, index)
            return REACHED
        if position.has_wear:
            wear = plant.wear[index]
            fail_by(plant, index, wear.hidden_hazard if is_hidden else wear.open_hazard)
            if position.state == UNNOTICED:
                return _room_for_faults(clock)
        else:
            fail(plant, index, UNDIAGNOSED, 0.0)
    if clock.raises_alarms and not position.pulled:
        schedule(plant, POSITION_TIMER, index, np.inf)
        return ALARM
    _locate(plant, index)
    return _room_for_faults(clock)


@inlined
def _room_for_faults(clock: Record) -> int:
    return BUFFER_FULL if clock.fault_rows >= FAULT_ROWS else REACHED


@inlined
def _locate(plant: Plant, index: Any) -> None:
    """The unit leaves, and its replacement starts as soon as a spare and a crew are at hand.

    A unit that is mended in place needs only the crew.
    """
    position = plant.positions[index]
    shelf = plant.shelves[position.shelf]
    if position.pulled:  # Otherwise no time has passed since it went down, or was noticed.
        settle_blame(plant, position)
        position.pulled = False
    is_booked = position.maintenance == BOOKED
    is_mended = position.has_wear and plant.wear[index].is_mended and not is_booked
    if not is_mended:
        remove_faulty(plant, index)
    position.maintenance = BOOKED if is_booked else NOT_DUE
    has_spare = is_booked or is_mended or take_or_wait(plant, shelf, index, 0.0)
    position.state = AWAITING_CREW if has_spare else AWAITING_SPARE
    if has_spare and not is_booked and crew_or_wait(plant, shelf, index):
        start_fitting(plant, index)
    else:
        schedule(plant, POSITION_TIMER, index, np.inf)


@merged
def _next_job(plant: Plant, site: Record) -> None:
    """A crew that has finished goes to the position that has waited longest, or is free again."""
    while site.crew_queue.length:
        index, inspection = leave(plant, site.crew_queue)
        position = plant.positions[index]
        if inspection:
            if start_inspection(plant, index, inspection):
                return
        elif position.state < UNDIAGNOSED and not is_covered(plant, index):
            send(plant, position.shelf, 0.0, 1, False)  # A failed unit may need the spare it held.
        else:
            crew_arrives(plant, index)
            return
    site.free_crews += 1


@merged
def _finish_work(plant: Plant, index: Any) -> None:
    """A new, mended or inspected unit starts to work, unless it has a fault. The crew moves on."""
    position = plant.positions[index]
    works = True
    if not position.has_wear:
        run_for(plant, index, new_life(plant, position))
    elif position.state == IN_INSPECTION:
        works = end_inspection(plant, index)
    else:
        if position.state != BEING_MENDED:
            plant.wear[index].running_age = plant.wear[index].installed_age = 0.0
        begin_life(plant, index)
    if works:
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
