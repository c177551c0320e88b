"""Standby blocks: k members are on duty, and the others rest until they are called."""

from typing import Any

import numpy as np

from diagsim.common.compiled import outlined
from diagsim.common.hashing import keyed
from diagsim.common.records import NONE
from diagsim.simulation.ageing import ageing_time, run_for
from diagsim.simulation.draws import START, bits_for, uniform
from diagsim.simulation.layout import WORKING, Plant


@outlined
def reassign_duty(plant: Plant, changed: Any) -> None:
    """React to a member of a standby block that has just gone down or come back."""
    nodes = plant.nodes
    member = nodes[changed]
    duty = plant.details[member.parent]
    if member.down and member.on_duty:
        _set_duty(plant, changed, np.bool_(False))
        called = np.uint32(member.parent + 1)
        while called < nodes[member.parent].end and (nodes[called].down or nodes[called].on_duty):
            called = nodes[called].end
        if called < nodes[member.parent].end:
            _set_duty(plant, called, np.bool_(True))
            _try_start(plant, called, duty.start_failure)
    elif not member.down and duty.vacancies:
        # The crew has just seen it run, so this is no demand on which it could fail to start.
        _set_duty(plant, changed, np.bool_(True))


@outlined
def _set_duty(plant: Plant, member: Any, on_duty: Any) -> None:
    """Put a member on duty or take it off, which starts or stops the ageing of its units."""
    plant.nodes[member].on_duty = on_duty
    step = 1 if on_duty else -1
    plant.details[plant.nodes[member].parent].vacancies -= step
    for place in range(member, plant.nodes[member].end):
        index, detail = plant.nodes[place].position, plant.details[place]
        was_active = detail.resting_blocks == 0
        detail.resting_blocks -= step
        if index == NONE or was_active == (detail.resting_blocks == 0):
            continue
        position = plant.positions[index]
        hours = position.due
        if position.active_places:
            hours = max(hours - ageing_time(plant, position), 0.0)
        position.active_places += step
        if position.state == WORKING and not position.pulled:
            run_for(plant, index, hours)


@outlined
def _try_start(plant: Plant, member: Any, start_failure: float) -> None:
    """A member that fails to start has a fault in its first running component."""
    for place in range(member, plant.nodes[member].end):
        index, detail = plant.nodes[place].position, plant.details[place]
        if index != NONE and not plant.nodes[place].down and detail.resting_blocks == 0:
            position = plant.positions[index]
            detail.demands += 1
            if uniform(keyed(bits_for(position, START), detail.demands)) < start_failure:
                position.after_service = 0.0
                run_for(plant, index, 0.0)
            return
