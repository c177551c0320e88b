"""A crew's work at a position: taking a unit out, and fitting its successor."""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.plant.ageing import stop_ageing
from diagsim.plant.agenda import (
    join,
    schedule,
)
from diagsim.plant.blocks import switch_position
from diagsim.plant.downtime import settle_blame
from diagsim.plant.draws import REPLACEMENT, draw
from diagsim.plant.layout import (
    BEING_MENDED,
    BEING_REPLACED,
    IN_MAINTENANCE,
    NOT_DUE,
    POSITION_TIMER,
    UNDIAGNOSED,
    UNNOTICED,
    WORKING,
    Plant,
)
from diagsim.plant.supply import (
    send_away,
)


@merged
def take_down(plant: Plant, index: Any, state: Any) -> None:
    """Stop a working position. The caller must set or cancel its timer in the main tree."""
    stop_ageing(plant, index)
    switch_position(plant, plant.positions[index], state)


@inlined
def crew_or_wait(plant: Plant, shelf: Record, index: Any, inspection: float = 0.0) -> bool:
    """Take a free crew, or else join the queue, with the hours of any inspection, and say False."""
    site = plant.sites[shelf.site]
    if site.free_crews > 0:
        site.free_crews -= 1
        return True
    join(plant, site.crew_queue, index, inspection)
    return False


@inlined
def remove_faulty(plant: Plant, index: Any) -> None:
    """A unit whose fault has been located leaves."""
    position = plant.positions[index]
    if position.has_wear:
        wear = plant.wear[index]
        plant.shelves[position.shelf].kept -= wear.is_kept and plant.clock[0].counting
        wear.is_mended = False
    send_away(plant, position)


@inlined
def start_fitting(plant: Plant, index: Any) -> None:
    """A crew starts to fit a spare in place of a unit that has left, or to mend one that stays."""
    position = plant.positions[index]
    position.state, duration = BEING_REPLACED, plant.shelves[position.shelf].replace_time
    if position.has_wear:
        wear = plant.wear[index]
        position.state = BEING_MENDED if wear.is_mended else BEING_REPLACED
        duration = plant.hazards[wear.fault].replace_time
    done = plant.clock[0].now + draw(plant.distributions[duration], position, REPLACEMENT)
    schedule(plant, POSITION_TIMER, index, done, soon=True)


@outlined
def crew_arrives(plant: Plant, index: Any) -> None:
    """Start a job that waited, or a planned one. The unit may still be in place, working or not."""
    clock, position = plant.clock[0], plant.positions[index]
    shelf = plant.shelves[position.shelf]
    position.maintenance, position.pulled = NOT_DUE, False
    if position.state > UNNOTICED:
        if position.state == UNDIAGNOSED:
            remove_faulty(plant, index)
        settle_blame(plant, position)
        start_fitting(plant, index)
        return
    send_away(plant, position)
    shelf.maintained += clock.counting
    if position.state == WORKING:
        position.account = position.component
        take_down(plant, index, IN_MAINTENANCE)
    else:
        settle_blame(plant, position)
        stop_ageing(plant, index)
        position.state = IN_MAINTENANCE
    hours = draw(plant.distributions[shelf.maintenance_time], position, REPLACEMENT)
    schedule(plant, POSITION_TIMER, index, clock.now + hours)
