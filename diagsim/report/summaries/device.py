"""What a check says of a behaviour model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from diagsim.common.errors import counted, listing
from diagsim.common.summary import Grid
from diagsim.scenario.behaviour.loops import drivers, sources, stages
from diagsim.scenario.device import Device
from diagsim.scenario.model import Scenario

_MOST_BEHAVIOURS = 30


def device_summary(scenario: Scenario) -> Iterator[str | Grid]:
    """Say what a device is made of, where it can be measured, and what cannot be seen."""
    if (device := scenario.device) is None:
        return
    yield _behaviours(device)
    yield (
        f"A behaviour model of {counted(len(device.domains), 'wire')}, of which "
        f"{len(device.measurable):,} can be measured."
    )
    read = {wire for own in device.connections.values() for wire in own.inputs}
    read.update(device.latches.values(), device.outputs)
    lifeless = [own.id for own in scenario.components if not own.lives and own.weight is None]
    named = {
        "Inputs": list(device.inputs),
        "Outputs": list(device.outputs),
        "Loops": [f"[{listing(stage.wires, most=6)}]" for stage in stages(device) if stage.cut],
        "Inputs that feed nothing": [wire for wire in device.inputs if wire not in read],
        "No output shows a fault in": _unseen(device),
        "All components are taken to fail equally often, since these have no life": (
            lifeless if len(lifeless) < len(scenario.components) else []
        ),
    }
    yield from (f"{what}: {listing(names, most=8)}." for what, names in named.items() if names)


def _behaviours(device: Device) -> Grid:
    kinds = {own.behaviour.name: own.behaviour for own in device.connections.values()}
    counts = Counter(own.behaviour.name for own in device.connections.values())
    rows = [
        (
            name,
            f"{count:,}",
            listing(kinds[name].inputs, most=6) + ", ..." * bool(kinds[name].joins),
            listing(kinds[name].outputs, most=6),
            listing(kinds[name].faults, most=6),
        )
        for name, count in counts.most_common(_MOST_BEHAVIOURS)
    ]
    title = "Behaviours" + f" (the commonest {len(rows)})" * (len(rows) < len(counts))
    return Grid(title, ("Behaviour", "Components", "Inputs", "Outputs", "Fault modes"), rows)


def _unseen(device: Device) -> list[str]:
    """The components on which no output depends."""
    driven, reached, pending = drivers(device), set(), list(device.outputs)
    while pending:
        if (wire := pending.pop()) in driven and wire not in reached:
            reached.add(wire)
            pending += sources(device.connections[driven[wire][0]], driven[wire][1])
    return [name for name, own in device.connections.items() if reached.isdisjoint(own.outputs)]
