"""What a behaviour model means once it is read, and what is said of one that is wrong."""

from dataclasses import replace

import pytest

import diagsim
from tests.helpers import bundled
from tests.scenario.random_scenarios import meaning
from tests.scenario.test_round_trip import reloaded

HEATER = """\
behaviours:
  heater:
    inputs: {supply: , setting: [cold, warm, hot]}
    outputs: {heat: 0..2}
    working:
      heat:
        - [supply, setting, heat]
        - [0, any, 0]
        - [1, cold, 0]
        - [1, warm, 1]
        - [1, hot, 2]
    faults:
      weak: {heat: if supply and setting > cold then 1 else 0}
      dead: {heat: 0}
    weights: {weak: 3}
components:
  - {id: fuse, behaviour: fuse, inputs: mains, outputs: line}
  - {id: element, behaviour: heater, inputs: [line, dial], outputs: heat}
wires:
  inputs:
    mains: {default: 1}
    dial: {default: warm}
"""


def test_tables_and_expressions_are_listed_case_by_case(scenario):
    device = scenario(HEATER).device
    heater = device.behaviours["heater"]
    assert heater.rules["heat"].tables == ((0, 0, 0, 0, 1, 2), (0, 0, 0, 0, 1, 1), (0,) * 6, None)
    assert heater.faults == pytest.approx({"weak": 0.7125, "dead": 0.2375, "unknown": 0.05})
    assert device.domains["dial"] == ("cold", "warm", "hot")
    assert (device.outputs, list(device.points)) == (("heat",), ["heat", "line"])


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("[line, dial]", "[lines, dial]", 18, "'lines' is undriven.*Did you mean 'line'"),
        ("outputs: heat}", "outputs: line}", 18, "two drivers.*element.*fuse on line 17"),
        ("    dial: {", "    line:\n    dial: {", 22, "two drivers.*as an input"),
        ("[1, warm, 1]", "[1, tepid, 1]", 10, "unknown value 'tepid': setting is cold, warm or"),
        ("{default: warm}", "{default: tepid}", 22, "unknown value 'tepid'"),
        ("dead: {heat: 0}", "dead: {heat: 3}", 14, "unknown value '3'"),
        ("        - [1, warm, 1]\n", "", 6, "no row for the case supply = 1, setting = warm"),
        ("[1, warm, 1]", "[1, warm..hot, 1]", 11, "this row never applies"),
        ("[1, warm, 1]", "[1, not cold or hot, 1]", 10, "can be read in two ways"),
        ("[supply, setting, heat]", "[supply, supply, heat]", 7, "heads two columns"),
        ("[1, warm, 1]", "[1, warm]", 10, "has 2 cells"),
        ("dead: {heat: 0}", "dead: {heat: 1 / supply}", 14, "divides by 0 when supply is 0"),
        ("dead: {heat: 0}", "dead: {heta: 0}", 14, "unknown output 'heta'"),
        ("{weak: 3}", "{week: 3}", 15, "unknown fault mode 'week'"),
        ("behaviour: fuse", "behaviour: fuze", 17, "Did you mean 'fuse'"),
        ("[line, dial]", "[line]", 18, r"heater has 2 inputs \(supply, setting\), not 1"),
        ("[line, dial]", "[line, line]", 18, "the port 'setting' of element takes cold"),
    ],
)
def test_a_mistake_is_reported_with_its_line(scenario, old, new, line, message):
    assert old in HEATER
    with pytest.raises(diagsim.InputError, match=message) as caught:
        scenario(HEATER.replace(old, new))
    assert caught.value.problems[0].line == line


def test_a_cell_may_be_a_range_a_choice_or_a_negation():
    rows = [["n", "out"], ["2..4", 1], ["0 or 6", 2], ["not 5", 3], ["any", "n - 5"]]
    kind = {"inputs": {"n": "0..7"}, "outputs": {"out": "0..3"}, "working": {"out": rows}}
    components = [{"id": "x", "behaviour": "kind", "inputs": "n"}]
    given = {"behaviours": {"kind": kind}, "components": components, "wires": {"inputs": "n"}}
    tables = diagsim.load(given).device.behaviours["kind"].rules["out"].tables
    assert tables[0] == (2, 3, 1, 1, 1, 0, 2, 3)


@pytest.mark.parametrize(
    ("values", "rule", "message"),
    [
        ("0..256", "a = b", "has 257 values"),
        ("0..255", "a = b + c", "16,777,216 combinations"),
        ("0..255", "a = b" + " + 1" * 160, "more than 20,000,000 steps"),
    ],
)
def test_a_behaviour_past_a_limit_is_refused(values, rule, message):
    kind = {"inputs": dict.fromkeys("abc", values), "working": {"out": rule}}
    components = [{"id": "x", "behaviour": "kind", "inputs": ["n"] * 3}]
    with pytest.raises(diagsim.InputError, match=message):
        diagsim.load({"behaviours": {"kind": kind}, "components": components})


def ring(gates):
    components = [
        {"id": f"g{at}", "behaviour": "not", "inputs": f"g{(at - 1) % gates}"}
        for at in range(gates)
    ]
    return {"components": components, "wires": {"outputs": "g0"}}


def test_a_loop_is_refused_only_if_it_cannot_settle():
    assert diagsim.load(ring(4)).device
    with pytest.raises(diagsim.InputError, match=r"the loop through g.*has no consistent state"):
        diagsim.load(ring(3))


@pytest.mark.parametrize("name", ["adder", "motor_starter", "polybox", "pump_skid"])
def test_a_device_that_is_put_into_another_scenario_is_written(name):
    wanted = bundled(name)
    other = replace(wanted, source=diagsim.load({"components": ["r1"]}).source)
    for again in reloaded(other):
        assert again.device == wanted.device
        assert meaning(again).keys() == meaning(wanted).keys()
