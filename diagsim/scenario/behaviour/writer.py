"""The keys that stand for a behaviour model, as plain values. This undoes its reader."""

from dataclasses import asdict
from typing import Any

from diagsim.scenario.device import Connection, Device
from diagsim.scenario.ranges import escaped


def connection_keys(connection: Connection | None) -> dict[str, Any]:
    """What a component's entry says of its behaviour and its wires."""
    if connection is None:
        return {}
    return {
        "behaviour": connection.behaviour.name,
        "inputs": list(map(escaped, connection.inputs)),
        "outputs": list(map(escaped, connection.outputs)),
    }


def device_keys(device: Device | None) -> dict[str, Any]:
    """The top-level keys of a behaviour model. Each is None if there is no model."""
    if device is None:
        return dict.fromkeys(("behaviours", "wires", "fault_probability"))
    inputs = {
        escaped(wire): {"values": device.domains[wire], **asdict(own)}
        for wire, own in device.inputs.items()
    }
    return {
        "behaviours": {name: own.written for name, own in device.behaviours.items()} or None,
        "wires": {
            "inputs": inputs,
            "outputs": list(map(escaped, device.outputs)),
            "points": {escaped(wire): asdict(own) for wire, own in device.points.items()},
            "latches": dict(device.latches) or None,
        },
        "fault_probability": device.fault_probability,
    }
