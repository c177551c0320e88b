"""A unit fails: at the end of its life, by one of its modes, or by a common cause."""

from typing import Any

import numpy as np

from diagsim.common.compiled import inlined, merged, outlined
from diagsim.plant.ageing import run_for
from diagsim.plant.agenda import schedule
from diagsim.plant.crews import take_down
from diagsim.plant.draws import draw_shock
from diagsim.plant.layout import (
    AWAITS_COVER,
    POSITION_TIMER,
    SHOCK_TIMER,
    UNDIAGNOSED,
    UNNOTICED,
    WORKING,
    Plant,
)
from diagsim.plant.maintenance import resume_uncovered
from diagsim.plant.standby import await_call
from diagsim.plant.wear import catch_up


@merged
def fail(plant: Plant, index: Any, state: Any, age: float) -> None:
    """Count a failure, or the removal of a good unit, and stop the position."""
    clock, position = plant.clock[0], plant.positions[index]
    if position.pulled:
        plant.shelves[position.shelf].good_removed += clock.counting
    elif clock.counting:
        plant.shelves[position.shelf].failures += 1
        if clock.fault_rows < len(plant.faults):
            fault = plant.faults[clock.fault_rows]
            fault.run, fault.time, fault.position = clock.run, clock.counted, index
            fault.account, fault.age = position.account, age
            fault.stream, fault.unit = position.stream, position.unit
            clock.fault_rows += 1
    take_down(plant, index, state)


@outlined
def fail_by(plant: Plant, index: Any, number: Any) -> None:
    """`fail`, for a unit with wear, by the hazard of this number."""
    position, wear, hazard = plant.positions[index], plant.wear[index], plant.hazards[number]
    catch_up(plant, index)
    counting = plant.clock[0].counting
    hazard.failures += counting
    wear.fault, wear.hidden_due = number, np.inf
    wear.is_mended = hazard.minimal_repair and not position.pulled
    wear.is_kept = wear.is_mended or hazard.hidden
    plant.shelves[position.shelf].kept += counting and wear.is_kept
    position.account = position.component if hazard.mode < 0 else wear.first_account + hazard.mode
    age = np.nan if number == wear.first_hazard else wear.running_age
    fail(plant, index, UNNOTICED if hazard.hidden else UNDIAGNOSED, age)
    if position.state == UNNOTICED:
        hours = position.maintenance_age - wear.running_age
        position.life_past_maintenance = np.inf
        run_for(plant, index, hours if hours >= 0 else np.inf)
        if position.maintenance == AWAITS_COVER:  # It no longer needs any.
            resume_uncovered(plant, plant.systems[position.system])
        await_call(plant, index)


@inlined
def await_shock(plant: Plant, number: Any) -> None:
    """Set the time of a common cause's next shock."""
    shock = plant.shocks[number]
    shock.count += 1
    schedule(plant, SHOCK_TIMER, number, plant.clock[0].now + draw_shock(shock))


@merged
def strike(plant: Plant, number: Any) -> None:
    """A shock fails all of its members that work, before any of the faults is seen to."""
    clock, shock = plant.clock[0], plant.shocks[number]
    await_shock(plant, number)
    system = plant.systems[shock.system]
    if system.down and not clock.ages_while_down:
        return
    for link in range(shock.first_link, shock.end_link, 2):
        index = np.uint32(system.first_position + plant.links[link])
        position = plant.positions[index]
        if position.state == WORKING and not position.pulled:
            fail_by(plant, index, np.uint32(plant.wear[index].first_hazard + plant.links[link + 1]))
            if position.state == UNDIAGNOSED:
                schedule(plant, POSITION_TIMER, index, clock.now)
