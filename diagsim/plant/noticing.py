"""A hidden fault comes to light."""

from typing import Any

from diagsim.common.compiled import merged, outlined
from diagsim.common.records import NONE
from diagsim.plant.ageing import stop_ageing
from diagsim.plant.agenda import schedule
from diagsim.plant.downtime import settle_blame
from diagsim.plant.layout import POSITION_TIMER, UNDIAGNOSED, UNNOTICED, Plant


@outlined
def notice(plant: Plant, index: Any) -> None:
    """From now on it is a fault like any other, which is seen to once this event is over."""
    settle_blame(plant, plant.positions[index])
    plant.positions[index].state = UNDIAGNOSED
    stop_ageing(plant, index)
    schedule(plant, POSITION_TIMER, index, plant.clock[0].now)


@merged
def notice_within(plant: Plant, member: Any) -> None:
    """Notice every hidden fault in a member of a standby block, unless the block itself rests."""
    if len(plant.wear) and not plant.details[plant.nodes[member].parent].resting_blocks:
        for place in range(member, plant.nodes[member].end):
            index = plant.nodes[place].position
            if index != NONE and plant.positions[index].state == UNNOTICED:
                notice(plant, index)
