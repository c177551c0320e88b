"""Preventive maintenance: from a unit falling due to a crew coming for it."""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, outlined
from diagsim.plant.ageing import run_for
from diagsim.plant.agenda import (
    join,
    leave,
    schedule,
)
from diagsim.plant.blocks import is_up_without
from diagsim.plant.crews import crew_arrives, crew_or_wait
from diagsim.plant.layout import (
    AWAITS_COVER,
    AWAITS_SPARE,
    BOOKED,
    CALENDAR_TIMER,
    NOT_DUE,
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
    life_left, position.after_service = position.after_service, 0.0
    run_for(plant, index, life_left)
    _fall_due(plant, index)


@outlined
def date_reached(plant: Plant, number: int) -> None:
    """A calendar's date has come, so all of its units fall due."""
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
    if not is_covered(plant, index):
        return
    if pool.shelf == 0:
        _await_spare(plant, index)
        return
    change_shelf(plant, pool, -1)
    position.plan = BOOKED
    if crew_or_wait(plant, pool, index):
        crew_arrives(plant, index)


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
def is_covered(plant: Plant, index: Any) -> bool:
    """Whether a working unit may be taken out now. If not, it joins those that wait for cover."""
    position = plant.positions[index]
    if not position.needs_cover or is_up_without(plant, position):
        return True
    position.plan = AWAITS_COVER
    join(plant, plant.systems[position.system].uncovered, index, 0.0)
    return False


@outlined
def resume_uncovered(plant: Plant, system: Record) -> None:
    """A position works again, which may give cover to the units that wait for it."""
    for _ in range(system.uncovered.length):
        _resume(plant, leave(plant, system.uncovered)[0], AWAITS_COVER)


@outlined
def resume_for_spare(plant: Plant, pool: Record) -> None:
    """Spares have reached a shelf, and go to the units that are due, in turn."""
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
