"""What a system produces, and which components its lost production is put down to.

Flows form a binary tree, in which a wide block is spread over joints. A loss waits at the top, and
is passed down only along the path to a place that is about to change. So an event's cost follows
the logarithm of the plant's size.
"""

from typing import Any

from diagsim.common.arrays import Record
from diagsim.common.compiled import inlined, merged, outlined
from diagsim.common.max_flow import max_flow
from diagsim.common.records import NONE
from diagsim.plant.layout import GREATEST_FLOW, LEAST, PLACE, WORKING, Plant


@outlined
def settle_loss(plant: Plant, node: Any, system: Record) -> None:
    """Pass down all that a system has lost so far, as far as a node of its structure."""
    _count_loss(plant, system)
    if system.flows_with_loss:
        _pass_down(plant, system, plant.details[node].flow)


@merged
def _pass_down(plant: Plant, system: Record, target: Any) -> None:
    flows, at = plant.flows, target
    while flows[at].parent != NONE:
        flows[flows[at].parent].trail = at
        at = flows[at].parent
    while True:
        _pass_on(plant, system, flows[at])
        if at == target:
            return
        at = flows[at].trail


@outlined
def update_flow(plant: Plant, node: Any) -> None:
    """Work out what a node that has changed passes, and each flow above it that this changes."""
    at = plant.details[node].flow
    while at != NONE and _work_out(plant, plant.flows[at]):
        at = plant.flows[at].parent


@merged
def start_flows(plant: Plant) -> None:
    """Work out what everything passes at the start of a history."""
    for at in range(len(plant.flows) - 1, -1, -1):
        _work_out(plant, plant.flows[at])


@merged
def close_flows(plant: Plant) -> None:
    """Pass every loss down to its component at the end of a history."""
    for at in range(len(plant.flows)):
        system = plant.systems[plant.flows[at].system]
        _count_loss(plant, system)
        _pass_on(plant, system, plant.flows[at])


@inlined
def _count_loss(plant: Plant, system: Record) -> None:
    clock, top = plant.clock[0], plant.flows[system.top_flow]
    hours, system.loss_counted_until = clock.counted - system.loss_counted_until, clock.counted
    if top.passes < clock.demand:
        loss = hours * ((clock.demand - top.passes) / clock.demand)
        plant.sites[system.site].lost_production += loss
        _add_loss(system, top, loss)


@inlined
def _add_loss(system: Record, flow: Record, loss: float) -> None:
    system.flows_with_loss += loss > 0 and not flow.loss
    flow.loss += loss


@inlined
def _pass_on(plant: Plant, system: Record, flow: Record) -> None:
    """Share a flow's loss between the two below it, or charge it to a component."""
    if not flow.loss:
        return
    loss, flow.loss = flow.loss, 0.0
    system.flows_with_loss -= 1
    if flow.rests:
        plant.accounts[flow.first_component].loss[WORKING] += loss
    elif flow.kind == PLACE:
        position = plant.positions[plant.nodes[flow.node].position]
        plant.accounts[position.account].loss[position.state] += loss
    else:
        left, right = plant.flows[flow.left], plant.flows[flow.right]
        if flow.kind == LEAST:
            first = left.ties * (left.passes <= right.passes)
            second = right.ties * (right.passes <= left.passes)
        else:
            first, second = left.most - left.passes, right.most - right.passes
        loss /= first + second
        _add_loss(system, left, loss * first)
        _add_loss(system, right, loss * second)


@inlined
def _work_out(plant: Plant, flow: Record) -> bool:
    """Set what a flow passes, from the two below it and its node. True if that has changed."""
    passes, ties = flow.most, 1
    if flow.kind != PLACE:
        left, right = plant.flows[flow.left], plant.flows[flow.right]
        passes = left.passes + right.passes
        if flow.kind == LEAST:
            passes = min(left.passes, right.passes)
            ties = left.ties * (left.passes == passes) + right.ties * (right.passes == passes)
    if flow.node != NONE:
        node = plant.nodes[flow.node]
        flow.rests = flow.can_rest and not (node.on_duty or node.down)
        if node.down or flow.rests:
            passes = 0
        elif flow.kind == GREATEST_FLOW:
            passes = _through_network(plant, flow)
        passes, ties = min(passes, flow.most), 1
    has_changed = passes != flow.passes or ties != flow.ties
    flow.passes, flow.ties = passes, ties
    return bool(has_changed)


@merged
def _through_network(plant: Plant, flow: Record) -> int:
    """The greatest flow through the members of a network that work. Systems share its graph."""
    arcs = plant.arcs[plant.links[flow.link] : plant.links[flow.link + 1]]
    vertices = plant.vertices[plant.links[flow.link + 2] : plant.links[flow.link + 3]]
    for rank in range(plant.nodes[flow.node].end - flow.node - 1):
        arcs[2 * rank].capacity = plant.flows[plant.details[flow.node + 1 + rank].flow].passes
    return max_flow(arcs, vertices, flow.most)
