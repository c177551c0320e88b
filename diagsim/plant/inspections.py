"""Inspections: from a date to a hidden fault that is found, or missed."""

from typing import Any

from diagsim.common.compiled import inlined, merged, outlined
from diagsim.plant.ageing import ageing_time, hours_left, run_for, stop_ageing
from diagsim.plant.agenda import schedule
from diagsim.plant.crews import crew_or_wait, take_down
from diagsim.plant.downtime import settle_blame
from diagsim.plant.draws import draw_inspection, finding_luck
from diagsim.plant.layout import IN_INSPECTION, POSITION_TIMER, UNNOTICED, Plant
from diagsim.plant.noticing import notice
from diagsim.plant.standby import await_call
from diagsim.plant.wear import catch_up


@merged
def inspection_due(plant: Plant, index: Any) -> None:
    """Inspect a unit at once if that takes no time, and otherwise when a crew comes."""
    position, wear = plant.positions[index], plant.wear[index]
    if position.state > UNNOTICED or wear.awaits_inspection:
        return
    wear.inspections += 1
    shelf = plant.shelves[position.shelf]
    hours = draw_inspection(plant.distributions[wear.inspection_time], position, wear.inspections)
    if not hours:
        shelf.inspected += plant.clock[0].counting
        if position.state == UNNOTICED and _finds_fault(plant, index):
            notice(plant, index)
    elif crew_or_wait(plant, shelf, index, hours):
        start_inspection(plant, index, hours)
    else:
        wear.awaits_inspection = True


@outlined
def start_inspection(plant: Plant, index: Any, hours: float) -> bool:
    """A crew comes to inspect a unit. False if that has gone down meanwhile."""
    clock, position, wear = plant.clock[0], plant.positions[index], plant.wear[index]
    wear.awaits_inspection = False
    if position.state > UNNOTICED:
        return False
    plant.shelves[position.shelf].inspected += clock.counting
    position.due = hours_left(plant, position)
    wear.hidden_due -= ageing_time(plant, position)
    wear.is_faulty = position.state == UNNOTICED
    if wear.is_faulty:
        settle_blame(plant, position)
        stop_ageing(plant, index)
        position.state = IN_INSPECTION
    else:
        catch_up(plant, index)
        position.account = position.component
        take_down(plant, index, IN_INSPECTION)
    schedule(plant, POSITION_TIMER, index, clock.now + hours)
    return True


@outlined
def end_inspection(plant: Plant, index: Any) -> bool:
    """The unit's timers run again. True if it has no fault, and the caller is to start it."""
    position, wear = plant.positions[index], plant.wear[index]
    wear.stamp = ageing_time(plant, position)
    wear.hidden_due += wear.stamp
    run_for(plant, index, position.due)
    if not wear.is_faulty:
        if position.pulled:
            schedule(plant, POSITION_TIMER, index, plant.clock[0].now)
        return True
    if position.pulled or _finds_fault(plant, index):
        notice(plant, index)
    else:
        settle_blame(plant, position)
        position.state = UNNOTICED
        await_call(plant, index)
    return False


@inlined
def _finds_fault(plant: Plant, index: Any) -> bool:
    wear = plant.wear[index]
    return bool(finding_luck(plant.positions[index], wear.inspections) < wear.coverage)
