"""Guided diagnosis of behaviour models, followed to its end."""

from itertools import combinations, product

import pytest

import diagsim
from diagsim.diagnosis.behaviour.model import BehaviourModel
from diagsim.diagnosis.behaviour.trial import guided_trial
from tests.diagnosis.random_devices import C17, c17, c17_wires
from tests.helpers import bundled


def model_of(scenario, effort=None):
    return BehaviourModel.of(scenario, scenario.probabilities, effort)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_no_healthy_gate_of_c17_is_condemned(tmp_path, count):
    investigation = diagsim.Investigation(c17(tmp_path))
    cases = product(combinations(C17, count), product((0, 1), repeat=count))
    for at, (gates, values) in enumerate(cases):
        stuck = dict(zip(gates, values, strict=True))
        inputs = {f"i{bit + 1}": 11 * at >> bit & 1 for bit in range(5)}
        occasions, wires = [dict(inputs)], c17_wires(inputs, stuck)
        while test := (found := investigation.diagnose(occasions)).next_test:
            assert set(found.proven) <= set(gates)
            if found.next_inputs:
                occasions.append(dict(found.next_inputs))
                wires = c17_wires(found.next_inputs, stuck)
            occasions[-1][test] = wires[test]
        assert set(found.replace) == set(found.proven) <= set(gates)
        shows = any(c17_wires(inputs, stuck)[o] != c17_wires(inputs, {})[o] for o in ("o1", "o2"))
        assert bool(found.replace) == shows != found.no_fault_found


@pytest.mark.parametrize("name", ["motor_starter", "pump_skid"])
def test_every_named_fault_of_a_bundled_device_is_found(name):
    model = model_of(bundled(name))
    inputs = {wire: "0" for wire, own in model.device.inputs.items() if own.default is None}
    for component, connection in model.device.connections.items():
        for mode in connection.behaviour.faults.keys() - {"unknown"}:
            found = guided_trial(model, {component: mode}, inputs).findings
            # A branch's relay and valve both stop its flow, so each hides the other's staying on.
            is_masked = name == "pump_skid" and mode in ("welded", "stuck_open", "passing")
            is_masked &= not (component.startswith("relay") and mode == "stuck_open")
            assert (component in found.replace) != is_masked, (component, mode)
            assert set(found.proven) <= {component}
