"""The plant's one entry point, which both clocks call: it starts, runs and closes histories."""

from typing import Any

import numpy as np

from diagsim.common.arrays import Records
from diagsim.common.compiled import hot_entry_point, inlined, outlined
from diagsim.common.hashing import keyed, mix
from diagsim.common.records import NONE
from diagsim.common.references import by_reference
from diagsim.plant.ageing import new_life, rest_of_life, run_for
from diagsim.plant.agenda import schedule, send
from diagsim.plant.blocks import is_up_without
from diagsim.plant.downtime import count_outage, settle_blame, site_downtime
from diagsim.plant.draws import PARAMETERS, draw_age, one_of
from diagsim.plant.failures import await_shock
from diagsim.plant.forcing import force
from diagsim.plant.layout import (
    BREAK,
    BUFFER_FULL,
    BY_ORDER,
    CURVE_BINS,
    DELIVER,
    FINISHED,
    IN_INSPECTION,
    POSITION_TIMER,
    REACHED,
    REMOVE,
    UNDIAGNOSED,
    UNNOTICED,
    WORKING,
    Outputs,
    Outset,
    Plant,
)
from diagsim.plant.maintenance import await_date
from diagsim.plant.noticing import notice
from diagsim.plant.production import close_flows, start_flows
from diagsim.plant.rules import advance
from diagsim.plant.supply import reorder
from diagsim.plant.wear import begin_life, doom

ROUNDING = 1e-12  # Times that differ by less than this share are the same instant.


@hot_entry_point
def play(
    arrays: Plant,
    outset: Outset,
    outputs: Outputs,
    until: float,
    budget: int,
    command: int,
    subject: int,
    units: int,
) -> int:
    """Carry out a command, then go on until a time, the batch's end, or a reason to return."""
    plant = by_reference(arrays)
    _obey(plant, command, np.uint32(subject), units)
    clock = plant.clock[0]
    last_event = clock.events + budget
    end = clock.warm_up + clock.horizon
    while clock.run < clock.end_run:
        if not clock.started:
            _start(plant, outset)
        sample_time = np.inf
        if clock.sample_every > 0:
            sample_time = clock.warm_up + (clock.samples_taken + 1) * clock.sample_every
            if end < sample_time < end * (1 + ROUNDING):  # Rounding must not lose the last sample.
                sample_time = end
        forced = outset.forcings[clock.forcings_done].time if len(outset.forcings) else np.inf
        stop = min(until, sample_time, end, forced)
        status = advance(plant, stop, last_event)
        if status != REACHED:
            return status
        if stop == forced:
            force(plant, outset.forcings, outputs.snapshots)
        elif stop == sample_time:
            _sample(plant, outputs)
            if clock.sample_rows == len(outputs.stocks):
                return BUFFER_FULL
        elif stop == until:
            return REACHED
        else:
            _close(plant, outputs)
    return FINISHED


@outlined
def _obey(plant: Plant, command: int, subject: Any, units: int) -> None:
    """Carry out what a process on the field has asked for."""
    if command == DELIVER:
        plant.shelves[subject].stock_position += units
        send(plant, subject, 0.0, units, False)
    elif command == REMOVE or command == BREAK:  # noqa: SIM109
        position = plant.positions[subject]
        position.pulled = command == REMOVE
        if position.has_wear and position.state < UNDIAGNOSED:  # No fault is known, to be mended.
            plant.wear[subject].is_mended = False
        doom(plant, subject)
        if position.state == UNNOTICED:
            notice(plant, subject)
        elif position.state != IN_INSPECTION:
            schedule(plant, POSITION_TIMER, subject, plant.clock[0].now)


@inlined
def _copy(source: Records, target: Records) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@outlined
def _start(plant: Plant, outset: Outset) -> None:
    """Every unit works and every shelf is full."""
    _copy(outset.positions, plant.positions)
    _copy(outset.nodes, plant.nodes)
    _copy(outset.details, plant.details)
    _copy(outset.systems, plant.systems)
    _copy(outset.sites, plant.sites)
    _copy(outset.shelves, plant.shelves)
    _copy(outset.calendars, plant.calendars)
    _copy(outset.agenda, plant.agenda)
    _copy(outset.wear, plant.wear)
    _copy(outset.shocks, plant.shocks)
    start_flows(plant)
    clock = plant.clock[0]
    clock.now = clock.counted = 0.0
    clock.started, clock.counting = True, clock.warm_up == 0
    # The horizon includes its first instant and not its last, whatever rounding does to a date.
    clock.counts_from = clock.warm_up * (1 - ROUNDING)
    if len(outset.forcings):
        clock.counts_from = outset.forcings[clock.forcings_done].logs_from
    clock.counts_until = (clock.warm_up + clock.horizon) * (1 - ROUNDING)
    clock.deliveries = clock.tickets_issued = clock.samples_taken = clock.bench_queue.length = 0
    clock.free_ticket = clock.refilled = NONE
    clock.free_benches = outset.clock[0].free_benches
    plant.deliveries[0].time = np.inf
    run_key = keyed(clock.seed_key, clock.run)
    for number in range(len(outset.fitted_lives)):
        fitted = outset.fitted_lives[number]
        chosen = one_of(fitted.alternatives, mix(run_key), fitted.fit, PARAMETERS)
        plant.distributions[fitted.distribution] = outset.alternatives[
            fitted.first_alternative + chosen
        ]
        plant.distributions[fitted.distribution].scale *= fitted.stretch
    for index in range(len(plant.positions)):
        position = plant.positions[index]
        position.stream = keyed(run_key, position.stream)
        # With all else working, this shows whether any redundancy could cover for it.
        position.needs_cover = position.needs_cover and is_up_without(plant, position)
        source = plant.shelves[position.shelf].source
        if plant.shelves[source].refill == BY_ORDER:
            reorder(plant, source, position)
        age = outset.ages[index].least if len(outset.ages) else 0.0
        if len(outset.ages) and outset.ages[index].most > age:
            age = draw_age(plant.distributions[position.life], position, outset.ages[index])
        if position.has_wear:
            plant.wear[index].running_age = plant.wear[index].installed_age = age
            begin_life(plant, np.uint32(index))
        else:
            hours = rest_of_life(plant, position, age) if age else new_life(plant, position)
            run_for(plant, np.uint32(index), hours)
    for number in range(len(plant.calendars)):
        await_date(plant, np.uint32(number))
    for number in range(len(plant.shocks)):
        plant.shocks[number].stream = keyed(run_key, plant.shocks[number].stream)
        await_shock(plant, np.uint32(number))


@outlined
def _sample(plant: Plant, outputs: Outputs) -> None:
    """Record which systems and components are up, and the units on each shelf."""
    clock = plant.clock[0]
    first_row = clock.sample_rows * len(plant.systems)
    for number in range(len(plant.systems)):
        outputs.states[first_row + number, 0] = not plant.systems[number].down
    for index in range(len(plant.positions)):
        position = plant.positions[index]
        outputs.states[first_row + position.system, 1 + position.component] = (
            position.state == WORKING
        )
    for index in range(len(plant.shelves)):
        outputs.stocks[clock.sample_rows, index] = plant.shelves[index].units
    clock.samples_taken += 1
    clock.sample_rows += 1


@outlined
def _close(plant: Plant, outputs: Outputs) -> None:
    """End every spell that is still open, and enter the history in the outputs."""
    clock = plant.clock[0]
    row = clock.run - clock.first_run
    close_flows(plant)
    for index in range(len(plant.positions)):
        position = plant.positions[index]
        if position.state != WORKING:
            settle_blame(plant, position)
            plant.accounts[position.component].hours_down += clock.counted
    for number in range(len(plant.hazards)):
        hazard = plant.hazards[number]
        if hazard.column >= 0:
            outputs.mode_failures[row, hazard.column] += hazard.failures
        hazard.failures = 0
    for index in range(len(plant.shelves)):
        shelf = plant.shelves[index]
        shelf.backorder_hours += shelf.waiting.length * clock.counted
        if shelf.units == 0:
            shelf.empty_hours += clock.counted
            shelf.downtime_while_empty += site_downtime(clock, plant.sites[shelf.site])
        outputs.shelves[row, index] = shelf
    for number in range(len(plant.systems)):
        system = plant.systems[number]
        if system.down:
            count_outage(clock, system, plant.sites[system.site])
        outputs.first_outages[row, number] = system.first_outage
    for number in range(len(plant.sites)):
        outputs.sites[row, number] = plant.sites[number]
    for at in range(CURVE_BINS):
        outputs.curve[row, at], clock.curve[at] = clock.curve[at], 0.0
    clock.run += 1
    clock.started = False
