"""How working units use up their lives.

With `ageing: system_up` each system has a clock that stops while it is down, and a tree of timers
in that clock's time. Stopping it then moves one timer of the main tree, however many units it has.
"""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, outlined
from diagsim.plant.agenda import earliest, schedule, set_timer
from diagsim.plant.draws import LIFE, draw, draw_life_left
from diagsim.plant.layout import POSITION_TIMER, SYSTEM_TIMER, Plant


@inlined
def new_life(plant: Plant, position: Record) -> float:
    """Fit a new unit, and return how long until it fails or is due for maintenance."""
    position.unit += 1
    life = draw(plant.distributions[position.life], position, LIFE)
    position.life_past_maintenance = life - position.maintenance_age
    return float(min(life, position.maintenance_age))


@inlined
def rest_of_life(plant: Plant, position: Record, age: float) -> float:
    """`new_life`, for a unit that has already reached an age."""
    position.unit += 1
    left = draw_life_left(plant.distributions[position.life], position, age)
    return until_due(position, age, left)


@inlined
def until_due(position: Record, age: float, life_left: float) -> float:
    """How long until a unit of this age fails or falls due. If overdue, it is due at once."""
    hours = max(position.maintenance_age - age, 0.0)
    position.life_past_maintenance = life_left - hours
    return float(min(max(life_left, 0.0), hours))


@inlined
def hours_left(plant: Plant, position: Record) -> float:
    """The hours of running until a unit's next event."""
    if position.active_places:
        return float(max(position.due - ageing_time(plant, position), 0.0))
    return float(position.due)


@inlined
def stop_ageing(plant: Plant, index: Any) -> None:
    """Cancel a unit's timer on its system's clock. The caller sets the one in the main tree."""
    if not plant.clock[0].ages_while_down:
        set_system_timer(plant, index, np.inf)


@inlined
def run_for(plant: Plant, index: Any, hours: float) -> None:
    """Set a working unit's next event after so many hours of ageing, and cancel any other."""
    clock, position = plant.clock[0], plant.positions[index]
    time = np.inf
    if position.active_places == 0:
        position.due = hours
    else:
        position.due = time = ageing_time(plant, position) + hours
    if position.has_wear:
        time = min(time, plant.wear[index].hidden_due)
    if clock.ages_while_down:
        schedule(plant, POSITION_TIMER, index, time)
    else:
        set_system_timer(plant, index, time)


@inlined
def ageing_time(plant: Plant, position: Record) -> float:
    """The time on the clock by which a position's units age."""
    clock, system = plant.clock[0], plant.systems[position.system]
    if clock.ages_while_down:
        return float(clock.now)
    return float(max((system.stopped_at if system.down else clock.now) - system.paused, 0.0))


@outlined
def set_system_timer(plant: Plant, index: Any, time: float) -> None:
    """Move a position's timer to its system's tree."""
    number = plant.positions[index].system
    system = plant.systems[number]
    slot = np.int64(index) - np.int64(system.first_position)
    set_timer(plant.agenda, system.first_timer, plant.clock[0].system_leaves, slot, time)
    schedule(plant, POSITION_TIMER, index, np.inf)
    sync_system(plant, number)


@inlined
def sync_system(plant: Plant, number: Any) -> None:
    """Show the system's earliest timer in the main tree, in calendar time."""
    system = plant.systems[number]
    due, _ = earliest(plant.agenda, system.first_timer)
    time = np.inf if system.down else max(due + system.paused, plant.clock[0].now)
    schedule(plant, SYSTEM_TIMER, number, time)


@inlined
def next_to_fail(plant: Plant, number: Any) -> Any:
    """The position whose timer is the earliest on a system's own clock."""
    system = plant.systems[number]
    return np.uint32(system.first_position + earliest(plant.agenda, system.first_timer)[1])
