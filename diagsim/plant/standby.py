"""Standby blocks: k members are on duty, and the others rest until they are called."""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.common.hashing import keyed
from diagsim.common.records import NONE
from diagsim.plant.ageing import ageing_time, run_for
from diagsim.plant.draws import START, bits_for, uniform
from diagsim.plant.layout import WORKING, Plant


@outlined
def reassign_duty(plant: Plant, changed: Any) -> None:
    """React to a member of a standby block that has just gone down or come back."""
    nodes = plant.nodes
    member = nodes[changed]
    duty = plant.details[member.parent]
    if member.down and member.on_duty:
        _set_duty(plant, changed, np.bool_(False))
        called = _first_reserve(plant, duty)
        if called != NONE:
            _set_duty(plant, called, np.bool_(True))
            _try_start(plant, called, duty.start_failure)
    elif not member.down and duty.vacancies:
        # The crew has just seen it run, so this is no demand on which it could fail to start.
        _set_duty(plant, changed, np.bool_(True))
    elif not member.down and not plant.details[changed].in_heap:
        _add_reserve(plant, duty, changed)


@merged
def _entry(plant: Plant, duty: Record, at: Any) -> Record:
    return plant.details[plant.links[duty.first_link + at]]


@inlined
def _add_reserve(plant: Plant, duty: Record, member: Any) -> None:
    plant.details[member].in_heap = True
    hole = np.int64(duty.reserves)
    duty.reserves += 1
    while hole > 0 and _entry(plant, duty, (hole - 1) >> 1).heap_entry > member:
        _entry(plant, duty, hole).heap_entry = _entry(plant, duty, (hole - 1) >> 1).heap_entry
        hole = (hole - 1) >> 1
    _entry(plant, duty, hole).heap_entry = member


@inlined
def _first_reserve(plant: Plant, duty: Record) -> Any:
    """Take the first working member in the list that is off duty, or return NONE.

    A member that goes down or on duty stays in the heap until it comes to the top.
    """
    while duty.reserves:
        first = _entry(plant, duty, 0).heap_entry
        duty.reserves -= 1
        last, hole, child = _entry(plant, duty, duty.reserves).heap_entry, 0, 1
        while child < duty.reserves:
            left, right = _entry(plant, duty, child), _entry(plant, duty, child + 1)
            child += right.heap_entry < left.heap_entry
            if _entry(plant, duty, child).heap_entry >= last:
                break
            _entry(plant, duty, hole).heap_entry = _entry(plant, duty, child).heap_entry
            hole, child = child, 2 * child + 1
        _entry(plant, duty, hole).heap_entry = last
        plant.details[first].in_heap = False
        if not (plant.nodes[first].down or plant.nodes[first].on_duty):
            return first
    return NONE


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
                position.life_past_maintenance = 0.0
                run_for(plant, index, 0.0)
            return
