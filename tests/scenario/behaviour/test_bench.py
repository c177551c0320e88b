"""Netlists as they are published and typed, and under a seeded fuzzer."""

import random

import pytest

import diagsim
from tests.scenario.test_round_trip import survives

NETLIST = """\
# A half adder with an enable.
INPUT(1)
INPUT(b)
INPUT(on)
OUTPUT(sum)
OUTPUT(carry)
either = XOR(1, b)
sum = AND(either, on)
n{1} = NAND(1, b, on)
carry = NOT(n{1})
"""


def test_a_netlist_is_a_scenario(write):
    scenario = diagsim.load(write(NETLIST, "half.bench"))
    device = scenario.device
    assert (scenario.name, scenario.ids) == ("half", ["either", "sum", "n{1}", "carry"])
    assert (list(device.inputs), device.outputs) == (["1", "b", "on"], ("sum", "carry"))
    assert device.fault_probability == 0.001
    assert {point.cost for point in device.points.values()} == {1}
    nand = device.connections["n{1}"]
    assert nand.behaviour.faults == {"unknown": 1}
    assert nand.working("out", {"1": 1, "b": 1, "on": 1}) == {0}
    assert nand.working("out", {"b": 0}) == {1}
    assert nand.working("out", {"b": 1}) == {0, 1}
    assert diagsim.check(scenario).tests == 7
    assert survives(scenario)
    changes = {"fault_probability": 0.1, "wires.points.sum": 5, "wires.inputs.on.default": "yes"}
    changed = scenario.changed(changes).device
    assert (changed.fault_probability, changed.inputs["on"].default) == (0.1, 1)
    assert [point.cost for point in changed.points.values()] == [5, 1, 1, 1]


def test_case_spaces_and_line_ends_make_no_difference(write):
    typed = NETLIST.replace("AND(", "and (").replace(", ", " ,\t").replace(")\n", "); # x\r\n")
    first, second = (diagsim.load(write(text, "a.bench")).device for text in (NETLIST, typed))
    assert first == second


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("(either, on)", "(ether, on)", 8, "undriven.* wire 'ether'"),
        ("OUTPUT(carry)", "OUTPUT(cary)", 6, "undriven"),
        ("carry = ", "sum = ", 10, "two drivers: this line and line 8"),
        ("XOR", "XOOR", 7, "unknown gate 'XOOR'"),
        ("NOT", "DFF", 10, "flip-flop"),
        ("XOR(1, b)", "XOR(1, b", 7, "cannot read"),
        ("NOT(n{1})", "NOT(n{1}, b)", 10, "'not' has 1 input"),
        ("NOT(n{1})", "NOT(carry)", 10, "no consistent state"),
    ],
)
def test_a_mistake_is_reported_with_its_line(write, old, new, line, message):
    with pytest.raises(diagsim.InputError, match=message) as caught:
        diagsim.load(write(NETLIST.replace(old, new), "bad.bench"))
    assert line in [problem.line for problem in caught.value.problems]


def test_a_mutated_netlist_loads_or_is_refused_with_a_line(tmp_path):
    draws, path, loaded = random.Random(0), tmp_path / "mutated.bench", 0
    pieces = [*"()=,#{}\n\0 é.", "", "sum", "carry", "b", "INPUT", "OR", "x" * 600, "{1..3}"]
    for _ in range(600):
        text = NETLIST
        for _ in range(draws.randint(1, 2)):
            at = draws.randrange(len(text))
            text = text[:at] + draws.choice(pieces) + text[at + draws.randrange(6) :]
        path.write_text(text, encoding="utf-8")
        try:
            loaded += bool(diagsim.load(path).device)
        except diagsim.InputError as error:
            assert all(problem.line for problem in error.problems)
    assert 10 < loaded < 400
