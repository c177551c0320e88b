"""Preventive maintenance: from a unit falling due to a crew coming for it.

An event only notes the units whose maintenance may go ahead, and `attend` sees to them afterwards.
Each caller of a large function costs compile time, and this way it has one.
"""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.common.records import NONE
from diagsim.plant.ageing import run_for
from diagsim.plant.agenda import (
    join,
    leave,
    schedule,
)
from diagsim.plant.blocks import is_up_without
from diagsim.plant.crews import crew_arrives, crew_or_wait
from diagsim.plant.inspections import inspection_due
from diagsim.plant.layout import (
    AWAITS_COVER,
    AWAITS_SPARE,
    BOOKED,
    CALENDAR_TIMER,
    NOT_DUE,
    UNDIAGNOSED,
    UNNOTICED,
    WORKING,
    Plant,
)
from diagsim.plant.supply import (
    can_order,
    change_shelf,
    order_successor,
)


@outlined
def age_reached(plant: Plant, index: Any) -> None:
    """A unit has reached its replacement age, and goes on to use the rest of its life."""
    position = plant.positions[index]
    life_left, position.life_past_maintenance = position.life_past_maintenance, 0.0
    run_for(plant, index, life_left)
    _fall_due(plant, index)


@merged
def date_reached(plant: Plant, number: int) -> None:
    """A calendar's date has come, so all of its units are due for replacement or inspection."""
    calendar = plant.calendars[number]
    calendar.done += 1
    await_date(plant, number)
    for link in range(calendar.first_link, calendar.end_link):
        if calendar.inspects:
            inspection_due(plant, plant.links[link])
        else:
            _fall_due(plant, plant.links[link])


@inlined
def await_date(plant: Plant, number: Any) -> None:
    """Set a calendar's timer to its next date."""
    calendar = plant.calendars[number]
    schedule(plant, CALENDAR_TIMER, number, calendar.offset + (calendar.done + 1) * calendar.period)


@inlined
def _fall_due(plant: Plant, index: Any) -> None:
    position = plant.positions[index]
    if position.state < UNDIAGNOSED and position.maintenance == NOT_DUE:
        join(plant, plant.clock[0].due, index, 0.0)


@merged
def attend(plant: Plant) -> None:
    """See to the units that are due, and to those that wait for a shelf that has been refilled."""
    clock = plant.clock[0]
    while clock.due.length or clock.refilled != NONE:
        if clock.due.length:
            _arrange(plant, leave(plant, clock.due)[0])
            continue
        shelf = plant.shelves[clock.refilled]
        if shelf.maintenance_queue.length and shelf.units:
            index, _ = leave(plant, shelf.maintenance_queue)
            plant.positions[index].in_maintenance_queue = False
            _resume(plant, index, AWAITS_SPARE)
        else:
            clock.refilled = NONE


@merged
def _arrange(plant: Plant, index: Any) -> None:
    """A unit that is due runs on until cover for it, a spare and a crew are all at hand."""
    position = plant.positions[index]
    shelf = plant.shelves[position.shelf]
    if not is_covered(plant, index):
        return
    if shelf.units == 0:
        _await_spare(plant, index)
        return
    change_shelf(plant, shelf, -1)
    position.maintenance = BOOKED
    if crew_or_wait(plant, shelf, index):
        crew_arrives(plant, index)


@merged
def _await_spare(plant: Plant, index: Any) -> None:
    """Order a spare for a planned replacement, or skip the replacement if none can be had."""
    position = plant.positions[index]
    shelf = plant.shelves[position.shelf]
    if not position.ordered_ahead:
        if not can_order(plant, shelf):
            position.maintenance = NOT_DUE
            shelf.maintenance_skipped += plant.clock[0].counting
            return
        order_successor(plant, position)
        position.ordered_ahead = True
    position.maintenance = AWAITS_SPARE
    if not position.in_maintenance_queue:
        position.in_maintenance_queue = True
        join(plant, shelf.maintenance_queue, index, 0.0)


@outlined
def is_covered(plant: Plant, index: Any) -> bool:
    """Whether a unit that is due may be taken out now. If not, it waits for cover."""
    position = plant.positions[index]
    if position.state == UNNOTICED or (
        position.state == WORKING and (not position.needs_cover or is_up_without(plant, position))
    ):
        return True
    position.maintenance = AWAITS_COVER
    join(plant, plant.systems[position.system].uncovered, index, 0.0)
    return False


@outlined
def resume_uncovered(plant: Plant, system: Record) -> None:
    """A position works again, which may give cover to the units that wait for it."""
    for _ in range(system.uncovered.length):
        _resume(plant, leave(plant, system.uncovered)[0], AWAITS_COVER)


@inlined
def _resume(plant: Plant, index: Any, stage: Any) -> None:
    """A unit that has failed while it waited is no longer due."""
    position = plant.positions[index]
    if position.state < UNDIAGNOSED and position.maintenance == stage:
        join(plant, plant.clock[0].due, index, 0.0)
