"""What a behaviour model means once it is read, and what is said of one that is wrong."""

import re
from dataclasses import replace

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.scenario.behaviour.kinds import library
from diagsim.scenario.ranges import escaped
from tests.helpers import SCENARIOS
from tests.scenario.random_scenarios import DELAYS, ODD_NAMES, TEXTS, keys, meaning
from tests.scenario.test_round_trip import reloaded, rounded, survives

SCHEMA = diagsim.schema()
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
        ("[line, dial]", "[lines, dial]", 18, "undriven.*'lines'.*Did you mean 'line'"),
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
        ("wires:\n", "wires:\n  points: [mains]\n", 20, "'mains' is an input"),
        ("wires:\n", "wires:\n  points: {line: 5 min, heat: 3}\n", 20, "but no `cost`"),
        ("wires:\n", "wires:\n  outputs: heta\n", 20, "undriven.*Did you mean 'heat'"),
        ("wires:\n", "wires:\n  latches: {line: mains}\n", 20, "is in no loop"),
        ("wires:\n", "parts: {fuse: {modes: [blow]}}\nwires:\n", 19, "Did you mean 'blown'"),
        ("behaviour: fuse, ", "", 17, "has no `behaviour`"),
        ("[line, dial]", "{supply: line}", 18, "no wire is on the port 'setting'"),
        ("[line, dial]", "[line]", 18, r"'heater' has 2 inputs \(supply, setting\), not 1"),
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


def test_durations_are_costs_unless_costs_are_given(scenario):
    timed = scenario(HEATER + "  points: {line: 30 min}\n").device
    assert [own.cost for own in (*timed.points.values(), *timed.inputs.values())] == [0, 0.5, 0, 0]
    costed = scenario(HEATER + "  points: {line: {duration: 30 min, cost: 7}}\n").device
    assert [own.cost for own in costed.points.values()] == [1, 7]


def test_a_behaviour_names_the_part_and_is_an_attribute(scenario):
    fuse, element = scenario(HEATER + "parts: {heater: {mttf: 9}}\n").components
    assert (fuse.part, element.part, element.life.mean) == (None, "heater", 9)
    assert (fuse.attributes, element.attributes) == ({"behaviour": "fuse"}, {"behaviour": "heater"})


def test_a_table_can_hold_the_wiring(scenario, write):
    rows = 'fuse,fuse,mains,line\nelement,heater,"setting=dial; supply=line",heat\n'
    write("ID,Behaviour,Inputs,Outputs\n" + rows, "wiring.csv")
    text = re.sub(r"components:\n(  - .*\n)+", "components: wiring.csv\n", HEATER)
    listed, tabled = scenario(HEATER), scenario(text)
    assert meaning(tabled) == meaning(listed)
    assert survives(tabled)
    write("id,behaviour,inputs,outputs\n" + rows.replace("=line", "=lime"), "wiring.csv")
    with pytest.raises(diagsim.InputError, match=r"row 3, column 'inputs': .*undriven.*'lime'"):
        scenario(text)


def test_check_names_what_cannot_be_seen_and_lives_that_are_not_used(scenario):
    lamp = "  - {id: lamp, behaviour: lamp, mttf: 9, inputs: line}\nwires:\n  outputs: heat\n"
    said = str(diagsim.check(scenario(HEATER.replace("wires:\n", lamp) + "    spare:\n")))
    for sentence in "feed nothing: spare.", "a fault in: lamp.", "have no life: fuse, element.":
        assert sentence in " ".join(said.split())


def test_the_guide_lists_the_library():
    page = (SCENARIOS.parent / "docs/devices.md").read_text(encoding="utf-8")
    listed = {}
    for row in re.findall(r"^\| `.*", page.split("### The library")[1].split("\n## ")[0], re.M):
        names, *_, modes = (re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:-1])
        listed |= dict.fromkeys(names, (*modes, "unknown"))
    assert listed == {name: tuple(own.faults) for name, own in library().items()}


@st.composite
def devices(draw):
    """A device that uses every key, with names that YAML would take for other things."""
    start, before, held, last, kind = draw(st.permutations(ODD_NAMES))[:5]
    words = draw(st.sampled_from([["off", "on"], ["null", "NO"], [0, 7], [-1, 0]]))
    point = keys({"cost": st.floats(0, 9)}, duration=DELAYS, instruction=TEXTS)
    modes = {name: {"cost": words[0]} for name in draw(st.permutations(ODD_NAMES))[:2]}
    table = [["like", "cost"], [0, words[0]], ["any", words[1]]]
    return {
        "fault_probability": draw(st.sampled_from([0.5, "1e-3", "2%"])),
        "behaviours": {
            kind: {"inputs": ["like"], "outputs": {"cost": words}, "working": {"cost": table}},
            "worn": {"like": kind, "faults": modes, "weights": dict.fromkeys(modes, 0.1)},
        },
        "components": [
            {"id": escaped(held), "behaviour": "or", "inputs": [*map(escaped, (start, held))]},
            {
                "id": "x",
                "behaviour": draw(st.sampled_from([kind, "worn"])),
                "inputs": {"like": escaped(held)},
                "outputs": escaped(last),
            },
        ],
        "wires": {
            "inputs": {
                escaped(start): draw(point) | {"default": "on", "settable": draw(st.booleans())},
                escaped(before): {"values": [0, 1]},
            },
            "outputs": [escaped(last)],
            "points": draw(st.just([escaped(held)]) | keys({escaped(held): point})),
            "latches": {held: before},
        },
    }


@settings(max_examples=25)
@given(devices())
def test_a_random_device_survives_as_written_and_when_put_into_another_scenario(mapping):
    wanted = diagsim.load(mapping)
    assert survives(wanted)
    for again in reloaded(replace(wanted, source=diagsim.load({"components": ["r1"]}).source)):
        assert rounded(again.device) == rounded(wanted.device)
        assert again.components == wanted.components
    jsonschema.Draft202012Validator(SCHEMA).validate(wanted.to_dict())


def test_a_table_names_parts_and_behaviours_in_any_letter_case(write):
    write("id,part,behaviour,inputs\nF1,HRC,Fuse,mains\nF2,hrc,SLOW,F1\n", "wiring.csv")
    path = write("""
        parts: {Hrc: {mttf: 100}}
        behaviours: {Slow: {like: fuse}}
        components: wiring.csv
        wires: {inputs: [mains]}
        """)
    found = [(own.part, own.attributes["behaviour"]) for own in diagsim.load(path).components]
    assert found == [("Hrc", "fuse"), ("Hrc", "Slow")]
