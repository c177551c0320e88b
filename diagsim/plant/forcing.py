"""Histories in which some failures are forced, so that a rare outage becomes a common one.

Such a history follows the usual rules, and ends at a set time with a look at one system.
"""

from diagsim.common.arrays import Record, Records
from diagsim.common.compiled import merged, outlined
from diagsim.plant.agenda import schedule
from diagsim.plant.downtime import settle_blame
from diagsim.plant.draws import draw
from diagsim.plant.layout import POSITION_TIMER, WORKING, Plant


@outlined
def force(plant: Plant, forcings: Records, snapshots: Records) -> None:
    """Carry out the next forcing. One that meets a unit that is not ageing voids its history."""
    clock = plant.clock[0]
    forcing = forcings[clock.forcings_done]
    clock.forcings_done += 1
    position = plant.positions[forcing.position]
    system = plant.systems[position.system]
    is_ageing = position.active_places and (clock.ages_while_down or not system.down)
    if not forcing.is_last and position.state == WORKING and is_ageing:
        # Each number of a unit has draws of its own, so this draws the delay given that it is long.
        delay = plant.distributions[forcing.delay]
        while draw(delay, position, forcing.purpose) <= forcing.longer_than:
            position.unit += 1
        position.life_past_maintenance = 0.0
        schedule(plant, POSITION_TIMER, forcing.position, clock.now)
        return
    if forcing.is_last and system.down:
        _look_at(plant, system, snapshots)
    else:
        while clock.fault_rows and plant.faults[clock.fault_rows - 1].run == clock.run:
            clock.fault_rows -= 1
    while not forcings[clock.forcings_done - 1].is_last:
        clock.forcings_done += 1
    clock.run += 1
    clock.started = False


@merged
def _look_at(plant: Plant, system: Record, snapshots: Records) -> None:
    """Note what each component is doing, and its share of one more hour of this outage."""
    clock = plant.clock[0]
    for _ in range(2):
        for component in range(snapshots.shape[1]):
            position = plant.positions[system.first_position + component]
            if position.state != WORKING:
                account = plant.accounts[position.account]
                seen = snapshots[clock.run - clock.first_run, component]
                account.downtime[position.state] = 0.0
                settle_blame(plant, position)
                seen.state, seen.share = position.state, account.downtime[position.state]
        clock.counted += 1
