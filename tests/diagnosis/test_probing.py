"""Guided diagnosis of behaviour models, followed to its end."""

import re
from itertools import combinations, product

import pytest

import diagsim
from diagsim.diagnosis.behaviour.model import BehaviourModel
from diagsim.diagnosis.behaviour.trial import readings
from diagsim.diagnosis.history import history_of
from tests.diagnosis.random_devices import C17, c17, c17_wires, netlist
from tests.helpers import SCENARIOS, bundled


def model_of(scenario):
    return BehaviourModel.of(scenario, scenario.probabilities)


def guided(model, faults, inputs):
    """Follow the advice on a device with these faults. Return the end, and the occasions."""
    occasions, wires = [dict(inputs)], readings(model, faults, inputs)
    while test := (found := model.findings(history_of(model, occasions), listing=False)).next_test:
        if found.next_inputs:
            occasions.append(dict(found.next_inputs))
            wires = readings(model, faults, found.next_inputs)
        occasions[-1][test] = wires[test]
    return found, occasions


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
            found, _ = guided(model, {component: mode}, inputs)
            # A branch's relay and valve both stop its flow, so each hides the other's staying on.
            is_masked = name == "pump_skid" and mode in ("welded", "stuck_open", "passing")
            is_masked &= not (component.startswith("relay") and mode == "stuck_open")
            assert (component in found.replace) != is_masked, (component, mode)
            assert set(found.proven) <= {component}


def test_with_only_outputs_to_read_the_inputs_are_changed():
    model = model_of(bundled("adder", {"wires.points": "[carry4]"}))
    inputs = dict.fromkeys(model.device.inputs, "0")
    found, occasions = guided(model, {"sum2": "stuck_at_1"}, inputs)
    assert len(occasions) > 1
    assert set().union(*occasions) <= {*inputs, *model.device.outputs}
    assert next(iter(found.suspects)) == found.replace[0] == "sum2"


def test_a_skipped_point_leaves_a_group_and_no_proof():
    found = diagsim.diagnose(
        bundled("polybox", {f"wires.inputs.{wire}.settable": "false" for wire in "ABCDE"}),
        observed={"F": 10, "G": 12, "X": "skip"},
    )
    assert (found.next_test, found.proven, found.replace[:2]) == (None, [], ["M1", "A1"])


def test_no_fault_found_says_that_other_inputs_may_show_one(tmp_path):
    seen = c17_wires({f"i{at}": 0 for at in range(1, 6)}, {})
    found = diagsim.diagnose(c17(tmp_path), observed=seen)
    assert found.no_fault_found
    assert "only with other inputs" in found.notes[0]


def test_an_answer_that_no_mode_explains_is_taken_back(cli, write):
    path = write("""
        behaviours: {plain: {like: fuse, weights: {unknown: 0}}}
        components: [{id: F1, behaviour: plain, inputs: mains, outputs: line}]
        wires: {inputs: {mains: {settable: false}}}
    """)
    done = cli("diagnose", path, stdin="0\n1\n0\n")
    assert done.status == 0
    assert "Took back line=1: no combination of the fault modes" in " ".join(done.out.split())
    assert "No fault found" in done.out
    assert cli("diagnose", path, "--observed=mains=0", "--observed=line=1").status != 0


def test_a_loop_that_cannot_settle_with_these_inputs_blames_no_component(tmp_path):
    path = netlist(tmp_path, {"q": ("NAND", ["go", "q"])}, ["go"], ["q"])
    assert diagsim.diagnose(path, observed={"go": 0, "q": 1}).no_fault_found
    with pytest.raises(diagsim.InputError, match="go=1, the loop through q has no consistent"):
        diagsim.diagnose(path, observed={"go": 1, "q": 1})


def test_the_dialogue_asks_after_all_proven_faults_together(cli, tmp_path):
    seen = ["i1=0", "z1=0", "i5=0", "z4=0"]
    done = cli("diagnose", c17(tmp_path), *(f"--observed={own}" for own in seen))
    assert "Replace z1 and z4" in done.out
    assert "--observed=z1=replaced --observed=z4=replaced" in " ".join(done.out.split())


def test_a_suspects_likeliest_modes_are_shown_first(cli):
    done = cli("diagnose", SCENARIOS / "pump_skid.yaml", "--observed=meter=low", stdin="q\n")
    assert re.search(r"pump_a +\S+% +worn \S+%, unknown", done.out)
    assert "under 0.1%" not in done.out.partition("header")[0]


def test_an_empty_cell_leaves_an_input_at_its_default_however_the_table_is_spelled(write):
    table = write("Note,Run B,meter\na,on,Normal.\nb,,LOW\nc,NaN,low\n", "seen.csv")
    occasions = [{"run_b": 1, "meter": "normal"}, *[{"run_b": 0, "meter": "low"}] * 2]
    found = diagsim.diagnose(bundled("pump_skid"), observations=table)
    assert found.suspects == diagsim.diagnose(bundled("pump_skid"), observed=occasions).suspects


def test_the_inputs_stay_as_they_were_while_a_unit_is_replaced():
    observed = [("A", 1), ("X", 5), ("M1", "replaced"), ("X", 2), ("F", 8), ("G", 12)]
    assert diagsim.diagnose(bundled("polybox"), observed=observed).replace == []
