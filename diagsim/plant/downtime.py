"""Counting downtime, and sharing it among the components that cause it.

While a system is down, its top block shares each hour equally among its members that are down,
each of those among its own, and so on to the components. The shares are passed down lazily, only
along the path to a place that is about to change, so an event's cost follows the depth alone.
"""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.common.records import NONE
from diagsim.plant.ageing import sync_system
from diagsim.plant.layout import CURVE_BINS, WORKING, Plant
from diagsim.plant.production import settle_loss


@inlined
def site_downtime(clock: Record, site: Record) -> float:
    """The hours that a site's systems have been down so far, open outages included."""
    return float(site.open_downtime + site.systems_down * clock.counted)


@outlined
def switch_system(plant: Plant, number: Any, down: bool) -> None:
    """A system goes down, or comes back up."""
    clock, system = plant.clock[0], plant.systems[number]
    site = plant.sites[system.site]
    system.down = down
    site.systems_down += 1 if down else -1
    site.open_downtime += -clock.counted if down else clock.counted
    if down:
        system.down_since, system.stopped_at = clock.counted, clock.now
    else:
        system.paused += clock.now - system.stopped_at
        count_outage(clock, system, site)
    if not clock.ages_while_down:
        sync_system(plant, number)


@inlined
def count_outage(clock: Record, system: Record, site: Record) -> None:
    """Count the outage that ends now. One that took no time is none, nor is such a break in one."""
    start, end = system.down_since, clock.counted
    system.downtime += end - start
    site.downtime += end - start
    if end > start:
        site.outages += start != system.up_since
        system.first_outage, system.up_since = min(system.first_outage, start), end
    width = clock.horizon / CURVE_BINS
    for at in range(int(start / width), min(int(end / width) + 1, CURVE_BINS)):
        clock.curve[at] += max(min(end, (at + 1) * width) - max(start, at * width), 0.0)


@outlined
def settle_blame(plant: Plant, position: Record) -> None:
    """`settle_inline`, compiled only once for all the callers that are in no hurry."""
    settle_inline(plant, position)


@merged
def settle_inline(plant: Plant, position: Record) -> None:
    """Charge a position's share of downtime and lost production to the state that it now leaves."""
    nodes, system = plant.nodes, plant.systems[position.system]
    downtime = system.downtime
    if system.down:
        downtime += plant.clock[0].counted - system.down_since
    index = position.first_place
    while index != NONE:
        place = nodes[index]
        block = nodes[place.parent]
        if block.stamp != downtime:
            _pass_down(nodes, place.parent, downtime)
        if block.credit != place.mark and position.state != WORKING:
            plant.accounts[position.account].downtime[position.state] += block.credit - place.mark
        place.mark = block.credit
        if len(plant.flows):
            settle_loss(plant, index, system)
        index = place.next_place


@outlined
def _pass_down(nodes: Any, lowest: Any, downtime: float) -> None:
    """Bring the credit of each block, from the top down to `lowest`, up to this downtime."""
    index = lowest
    while nodes[index].parent != NONE and nodes[nodes[index].parent].stamp != downtime:
        nodes[nodes[index].parent].trail = index
        index = nodes[index].parent
    while True:
        block = nodes[index]
        offered = downtime if block.parent == NONE else nodes[block.parent].credit
        if block.down:
            block.credit += (offered - block.mark) / block.down_members
        block.mark, block.stamp = offered, downtime
        if index == lowest:
            return
        index = block.trail
