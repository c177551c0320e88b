"""What the wires of a simulated faulty device read."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from diagsim.diagnosis.behaviour.case import case_of
from diagsim.diagnosis.behaviour.model import BehaviourModel
from diagsim.diagnosis.behaviour.simulation import simulate
from diagsim.diagnosis.engine import History, Occasion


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
