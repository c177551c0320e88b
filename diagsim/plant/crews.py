"""A crew's work at a position: taking a unit out, and fitting its successor."""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, outlined
from diagsim.plant.ageing import set_system_timer
from diagsim.plant.agenda import (
    join,
    schedule,
)
from diagsim.plant.blocks import switch_position
from diagsim.plant.downtime import settle_blame
from diagsim.plant.draws import REPLACEMENT, draw
from diagsim.plant.layout import (
    BEING_REPLACED,
    IN_MAINTENANCE,
    NOT_DUE,
    POSITION_TIMER,
    UNDIAGNOSED,
    WORKING,
    Plant,
)
from diagsim.plant.supply import (
    send_away,
)


@inlined
def take_down(plant: Plant, index: Any, state: Any) -> None:
    """Stop a working position. The caller must set or cancel its timer in the main tree."""
    if not plant.clock[0].ages_while_down:
        set_system_timer(plant, index, np.inf)
    switch_position(plant, plant.positions[index], state)


@inlined
def crew_or_wait(plant: Plant, shelf: Record, index: Any) -> bool:
    """Take a free crew, or else join the queue for one and return False."""
    site = plant.sites[shelf.site]
    if site.free_crews > 0:
        site.free_crews -= 1
        return True
    join(plant, site.crew_queue, index, 0.0)
    return False


@inlined
def start_fitting(plant: Plant, index: Any) -> None:
    """A crew starts to fit a spare in place of a unit that has left."""
    position = plant.positions[index]
    distribution = plant.distributions[plant.shelves[position.shelf].replace_time]
    position.state = BEING_REPLACED
    done = plant.clock[0].now + draw(distribution, position, REPLACEMENT)
    schedule(plant, POSITION_TIMER, index, done, soon=True)


@outlined
def crew_arrives(plant: Plant, index: Any) -> None:
    """Start a job that waited, or a planned one. The unit may still be in place, working or not."""
    clock, position = plant.clock[0], plant.positions[index]
    shelf = plant.shelves[position.shelf]
    position.maintenance, position.pulled = NOT_DUE, False
    if position.state == WORKING or position.state == UNDIAGNOSED:
        send_away(plant, position)
    if position.state == WORKING:
        shelf.maintained += clock.counting
        take_down(plant, index, IN_MAINTENANCE)
        hours = draw(plant.distributions[shelf.maintenance_time], position, REPLACEMENT)
        schedule(plant, POSITION_TIMER, index, clock.now + hours)
    else:
        settle_blame(plant, position)
        start_fitting(plant, index)
