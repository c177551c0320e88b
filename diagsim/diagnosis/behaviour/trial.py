"""One whole guided diagnosis of a simulated device, for experiments and benchmarks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from diagsim.diagnosis.behaviour.case import case_of
from diagsim.diagnosis.behaviour.model import BehaviourModel
from diagsim.diagnosis.behaviour.simulation import simulate
from diagsim.diagnosis.engine import Findings, History, Occasion


@dataclass(frozen=True)
class Trial:
    """What a guided diagnosis took, after the outputs had been read once, and where it ended."""

    probes: list[str]
    settings: int  # How many times the inputs were changed.
    cost: float
    findings: Findings


def readings(
    model: BehaviourModel, faults: Mapping[str, str], inputs: Mapping[str, str], seed: int = 0
) -> dict[str, str]:
    """What every wire is, with these components in these fault modes.

    A free output is always wrong: it has the value after its working one, so a bit is inverted.
    The seed decides the inputs that are not given, and how loops start.
    """
    circuit = model.circuit
    case = case_of(circuit, model.probabilities, History((Occasion(tuple(inputs.items())),)))
    modes, values = np.zeros((1, len(case.priors)), np.int16), case.seen[None].copy()
    for name, mode in faults.items():
        at = circuit.ids.index(name)
        modes[0, at] = 1 + circuit.mode_names[at].index(mode)
    simulate(case, modes, values, seed=seed, always_wrong=True)
    made = values[0, 0].tolist()
    return {
        wire: str(own[made[circuit.node_of[wire]]]) for wire, own in model.device.domains.items()
    }


def guided_trial(
    model: BehaviourModel, faults: Mapping[str, str], inputs: Mapping[str, str], seed: int = 0
) -> Trial:
    """Read the outputs of a device with these faults, and follow the model's advice to its end."""
    device, wires = model.device, readings(model, faults, inputs, seed)
    occasions = [[*inputs.items(), *((wire, wires[wire]) for wire in device.outputs)]]
    probes: list[str] = []
    cost = 0.0
    while True:
        findings = model.findings(
            History(tuple(Occasion(tuple(own)) for own in occasions)), listing=False
        )
        if (wire := findings.next_test) is None:
            return Trial(probes, len(occasions) - 1, cost, findings)
        if setting := findings.next_inputs:
            cost += sum(device.inputs[own].cost for own in setting if setting[own] != wires[own])
            wires = readings(model, faults, setting, seed)
            occasions.append(list(setting.items()))
        occasions[-1].append((wire, wires[wire]))
        probes.append(wire)
        cost += device.measurable[wire].cost
