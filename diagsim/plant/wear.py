"""The lives of a unit that has failure modes, hidden faults, minimal repairs or inspections.

It has two ages. Hidden modes go by one that also grows while it rests, and the rest by the other.
"""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, outlined
from diagsim.plant.ageing import ageing_time, run_for, until_due
from diagsim.plant.draws import MODE, bits_for, draw_mode_life, uniform
from diagsim.plant.layout import Plant


@outlined
def begin_life(plant: Plant, index: Any) -> None:
    """Draw what is left of each mode's life at the unit's ages, and set its timer."""
    position, wear = plant.positions[index], plant.wear[index]
    position.unit += 1
    luck = uniform(bits_for(position, MODE))
    open_left = hidden_left = np.inf
    for number in range(wear.first_hazard + 1, wear.end_hazard):
        hazard = plant.hazards[number]
        if hazard.least_luck <= luck < hazard.most_luck:
            age = wear.installed_age if hazard.hidden else wear.running_age
            life = plant.distributions[hazard.life]
            left = draw_mode_life(life, position, number - wear.first_hazard, age)
            if hazard.hidden and left < hidden_left:
                hidden_left, wear.hidden_hazard = left, number
            elif not hazard.hidden and left < open_left:
                open_left, wear.open_hazard = left, number
    wear.stamp = ageing_time(plant, position)
    wear.hidden_due = wear.stamp + hidden_left
    run_for(plant, index, until_due(position, wear.running_age, open_left))


@inlined
def catch_up(plant: Plant, index: Any) -> None:
    """Bring a working unit's ages up to now."""
    position, wear = plant.positions[index], plant.wear[index]
    now = ageing_time(plant, position)
    wear.installed_age += now - wear.stamp
    if position.active_places:
        wear.running_age += now - wear.stamp
    wear.stamp = now


@inlined
def is_hidden_next(position: Record, wear: Record) -> bool:
    """Whether a working unit's next event is the end of a hidden mode's life."""
    due = position.due if position.active_places else np.inf
    if wear.hidden_due == due < np.inf:
        return bool(position.life_past_maintenance > 0)
    return bool(wear.hidden_due < due)


@inlined
def doom(plant: Plant, index: Any) -> None:
    """Make a working unit's next event a fault of no mode. The caller sets its timer."""
    position = plant.positions[index]
    position.life_past_maintenance = 0.0
    if position.has_wear:
        wear = plant.wear[index]
        wear.open_hazard, wear.hidden_due = wear.first_hazard, np.inf
