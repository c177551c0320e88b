"""Whether a system is up. A change climbs the structure only as far as it changes a block."""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, outlined
from diagsim.common.records import NONE
from diagsim.plant.downtime import settle_inline, switch_system
from diagsim.plant.layout import NETWORK, STANDBY, WORKING, Plant
from diagsim.plant.production import update_flow
from diagsim.plant.standby import reassign_duty


@inlined
def switch_position(plant: Plant, position: Record, state: Any) -> None:
    """Take a working position down, or bring one that is down back to work."""
    settle_inline(plant, position)
    position.state = state
    counted = plant.clock[0].counted
    plant.accounts[position.component].hours_down += counted if state == WORKING else -counted
    index, is_switched = position.first_place, False
    while index != NONE:
        is_switched |= _climb(plant, index, state != WORKING, True)
        index = plant.nodes[index].next_place
    if len(plant.details):
        _react(plant, position)
    if is_switched:
        switch_system(plant, position.system, state != WORKING)


@outlined
def _react(plant: Plant, position: Record) -> None:
    """Once a position has changed in all of its places, call standbys and work out the flows."""
    nodes, place = plant.nodes, position.first_place
    while place != NONE:
        member = place
        while nodes[member].parent != NONE:
            if nodes[nodes[member].parent].kind == STANDBY:
                reassign_duty(plant, member)
            member = nodes[member].parent
        if len(plant.flows):
            update_flow(plant, place)
        place = nodes[place].next_place


@outlined
def is_up_without(plant: Plant, position: Record) -> bool:
    """Whether a working position's system would be up if the position were down."""
    is_up = not plant.systems[position.system].down
    for step in range(2):  # It is taken down on trial, and then put back.
        index = position.first_place
        while index != NONE:
            if _climb(plant, index, step == 0, False):
                is_up = False
            index = plant.nodes[index].next_place
    return is_up


@inlined
def _climb(plant: Plant, index: Any, down: bool, in_earnest: bool) -> bool:
    """Change a node and the blocks that follow from it. True if the top block changed.

    A change that is not `in_earnest` leaves the shares of downtime alone.
    """
    nodes = plant.nodes
    while True:
        node = nodes[index]
        node.down = down
        if node.parent == NONE:
            return True
        block = nodes[node.parent]
        if in_earnest:
            node.mark = block.credit
        block.down_members += 1 if down else -1
        block_down = block.down_members > block.tolerance
        if block.kind == NETWORK:
            block_down = block.down
            # A failure off the known path, or a repair while a path stands, changes nothing.
            if block.down != down and (block.down or node.on_path):
                block_down = not _find_path(nodes, plant.details, plant.links, node.parent)
        if block_down == block.down:
            return False
        index = node.parent


@outlined
def _find_path(nodes: Any, details: Any, links: Any, network: Any) -> bool:
    """Search breadth first from `in`, which the block's own node stands for, and mark a path."""
    for member in range(network + 1, nodes[network].end):
        nodes[member].on_path = False
        details[member].came_from = NONE
    current = last = network
    while not details[current].touches_out:
        for link in range(details[current].first_link, details[current].end_link):
            neighbour = links[link]
            if not nodes[neighbour].down and details[neighbour].came_from == NONE:
                details[neighbour].came_from = current
                nodes[last].trail = last = neighbour
        if current == last:
            return False
        current = nodes[current].trail
    while current != network:
        nodes[current].on_path = True
        current = details[current].came_from
    return True
