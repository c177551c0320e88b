"""Standby blocks: k members are on duty, and the others rest until they are called."""

from typing import Any

import numpy as np

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.common.hashing import keyed
from diagsim.common.records import NONE
from diagsim.plant.ageing import hours_left, run_for
from diagsim.plant.draws import START, bits_for, uniform
from diagsim.plant.layout import STANDBY, UNNOTICED, WORKING, Plant
from diagsim.plant.noticing import notice, notice_within
from diagsim.plant.production import settle_loss, update_flow
from diagsim.plant.wear import catch_up, doom


@merged
def reassign_duty(plant: Plant, changed: Any) -> None:
    """React to a member of a standby block that may just have gone down or come back."""
    nodes = plant.nodes
    member = nodes[changed]
    duty = plant.details[member.parent]
    if member.down != member.on_duty:
        return
    if member.down:
        _set_duty(plant, changed, np.bool_(False))
        notice_within(plant, changed)
        called = _first_reserve(plant, duty)
        if called != NONE:
            _set_duty(plant, called, np.bool_(True))
            _try_start(plant, called, duty.start_failure)
        if duty.resting_blocks and len(plant.wear):  # A later call must still try every member.
            for link in range(duty.first_link, duty.end_link):
                _add_reserve(plant, duty, plant.links[link])
    elif duty.vacancies:
        # The crew has just seen it run, so this is no demand on which it could fail to start.
        _set_duty(plant, changed, np.bool_(True))
    else:
        _add_reserve(plant, duty, changed)


@inlined
def await_call(plant: Plant, index: Any) -> None:
    """Leave a hidden fault for a call to find, or notice it now if its member is needed."""
    position, nodes = plant.positions[index], plant.nodes
    place = position.first_place
    while place != NONE:
        member = place
        while nodes[member].parent != NONE:
            block = nodes[member].parent
            if nodes[block].kind == STANDBY:
                duty = plant.details[block]
                _add_reserve(plant, duty, member)
                if nodes[member].down and duty.vacancies and not duty.resting_blocks:
                    notice(plant, index)
                    return
            member = block
        place = nodes[place].next_place


@merged
def _entry(plant: Plant, duty: Record, at: Any) -> Record:
    return plant.details[plant.links[duty.first_link + at]]


@inlined
def _add_reserve(plant: Plant, duty: Record, member: Any) -> None:
    if plant.details[member].in_heap:
        return
    plant.details[member].in_heap = True
    hole = np.int64(duty.reserves)
    duty.reserves += 1
    while hole > 0 and _entry(plant, duty, (hole - 1) >> 1).heap_entry > member:
        _entry(plant, duty, hole).heap_entry = _entry(plant, duty, (hole - 1) >> 1).heap_entry
        hole = (hole - 1) >> 1
    _entry(plant, duty, hole).heap_entry = member


@merged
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
        if plant.nodes[first].down:
            notice_within(plant, first)
        elif not plant.nodes[first].on_duty:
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
        hours = hours_left(plant, position)
        if position.has_wear and position.state == WORKING:
            catch_up(plant, index)
        position.active_places += step
        if position.state <= UNNOTICED and not position.pulled:
            run_for(plant, index, hours)
    if len(plant.flows):
        settle_loss(plant, member, plant.systems[plant.flows[plant.details[member].flow].system])
        update_flow(plant, member)


@merged
def _try_start(plant: Plant, member: Any, start_failure: float) -> None:
    """A member that fails to start has a fault in its first running component."""
    for place in range(member, plant.nodes[member].end):
        index, detail = plant.nodes[place].position, plant.details[place]
        if index != NONE and not plant.nodes[place].down and detail.resting_blocks == 0:
            position = plant.positions[index]
            detail.demands += 1
            if uniform(keyed(bits_for(position, START), detail.demands)) < start_failure:
                doom(plant, index)
                run_for(plant, index, 0.0)
            return
