"""The diagram of a behaviour model."""

from diagsim.report.graph import Box, Graph
from diagsim.scenario.behaviour.loops import drivers
from diagsim.scenario.device import Device

_MOST_COMPONENTS = 40


def wiring_graph(device: Device) -> Graph:
    """A box for each component, input and output, and an arrow for each wire between two."""
    driver = {wire: name for wire, (name, _) in drivers(device).items()}
    shown = _nearest_the_outputs(device, driver)
    graph, count = Graph("Wiring"), len(device.connections)
    if len(shown) < count:
        graph.title += f" (the {len(shown)} of {count:,} components nearest the outputs)"
    boxes = {}
    for name, own in device.connections.items():
        if name in shown:
            is_output = name in device.outputs and driver.get(name) == name
            loop = ["feeds itself"] * bool(set(own.inputs) & set(own.outputs))
            lines = name, own.behaviour.name, *loop
            boxes[name] = graph.add(Box(lines, "marked" if is_output else "plain"))
    sources: dict[str, int] = {}
    for name, box in boxes.items():
        for wire in dict.fromkeys(device.connections[name].inputs):
            source = driver.get(wire)
            if source not in boxes:
                if wire not in sources:
                    sources[wire] = graph.add(Box((wire, "…" if source else "input"), "end"))
                graph.link(sources[wire], box)
            elif source != name:
                graph.link(boxes[source], box, "" if wire == source else wire)
    for wire in device.outputs:
        if (source := driver.get(wire)) in boxes and wire != source:
            graph.link(boxes[source], graph.add(Box((wire, "output"), "marked")))
    return graph


def _nearest_the_outputs(device: Device, driver: dict[str, str]) -> set[str]:
    """The components to draw: all, or those met first on the way back from the outputs."""
    if len(device.connections) <= _MOST_COMPONENTS:
        return set(device.connections)
    shown: set[str] = set()
    wires = list(device.outputs or driver)
    for wire in wires:
        if wire in driver and driver[wire] not in shown and len(shown) < _MOST_COMPONENTS:
            shown.add(driver[wire])
            wires += device.connections[driver[wire]].inputs
    return shown
