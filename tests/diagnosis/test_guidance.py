"""Nothing is condemned on a guess, and guidance goes on until the system works."""

from itertools import combinations, product

import pandas as pd
import pytest

import diagsim

CHAIN = """
components: [psu, board, motor]
signal_paths: [[psu, board, motor]]
tests: [{id: "after_{c}", each: {c: [psu, board, motor]}, probe: "{c}"}]
"""
SHARED_SUPPLY = """
parts: {supply: {}}
components: [fan, pump, {id: psu, part: supply}, relay]
tests:
  - {id: fan_spins, covers: [fan, psu], cost: 1}
  - {id: pump_runs, covers: [pump, psu], cost: 1}
  - {id: psu_volts, covers: [psu], cost: 2}
  - {id: relay_clicks, covers: [relay], cost: 1}
"""
FUSE = """
parts:
  fuse: {mttf: 1000, cost: 1, replace_time: 1 min}
  drive: {mttf: 900, cost: 9000, replace_time: 8 h}
components: [{id: F1, part: fuse}, {id: D1, part: drive}, {id: X, mttf: 1000}]
tests: [{id: power, covers: [F1, D1], cost: 1}]
"""
BOTH_FAIL = {"fan_spins": "fail", "pump_runs": "fail"}
C17 = {"10": "1 3", "11": "3 6", "16": "2 11", "19": "11 7", "22": "10 16", "23": "16 19"}


def test_a_healthy_unit_ends_with_no_fault_found(scenario):
    investigation = diagsim.Investigation(scenario(CHAIN))
    assert investigation.diagnose({"after_board": "pass"}).next_test == "after_motor"
    found = investigation.diagnose({"after_board": "pass", "after_motor": "pass"})
    assert (found.no_fault_found, found.suspects, found.replace) == (True, {}, [])
    assert found.diagnoses == [diagsim.Candidate([], pytest.approx(1))]


def test_what_no_test_sees_is_named_but_not_condemned(scenario):
    found = diagsim.diagnose(scenario(FUSE), observed={"power": "pass"})
    assert (found.no_fault_found, found.replace, found.ambiguity_group) == (True, [], ["X"])
    assert "have not cleared X" in repr(found)


@pytest.mark.parametrize(
    ("changes", "next_test", "replace"),
    [
        ({}, "psu_volts", []),
        ({"parts.supply.cost": 3}, "psu_volts", []),
        ({"parts.supply.cost": 1}, None, ["psu"]),
        (
            {"parts.supply.replace_time": "1 h", "tests.psu_volts.duration": "5 min"},
            "psu_volts",
            [],
        ),
        ({"parts.supply.replace_time": "5 min", "tests.psu_volts.duration": "1 h"}, None, ["psu"]),
    ],
)
def test_a_suspect_is_confirmed_where_that_is_cheaper(scenario, changes, next_test, replace):
    found = diagsim.diagnose(scenario(SHARED_SUPPLY).changed(changes), observed=BOTH_FAIL)
    assert (found.next_test, found.replace, found.proven) == (next_test, replace, [])


def test_two_faults_are_both_replaced(scenario):
    found = diagsim.diagnose(scenario(SHARED_SUPPLY), observed=BOTH_FAIL | {"psu_volts": "pass"})
    assert (found.replace, found.diagnoses[0].faults) == (["fan", "pump"], ["fan", "pump"])


@pytest.mark.parametrize(
    ("changes", "order"),
    [
        ({}, ["F1", "D1"]),
        ({"parts.fuse.cost": None, "parts.drive.cost": None}, ["F1", "D1"]),
        ({"parts.fuse.replace_time": None, "parts.drive.replace_time": None}, ["F1", "D1"]),
        ({"parts.fuse.cost": 9000, "parts.fuse.replace_time": "8 h"}, ["D1", "F1"]),
        ({"parts.fuse.mttf": 10**8}, ["D1", "F1"]),
    ],
)
def test_a_group_is_ordered_by_probability_against_cost_and_time(scenario, changes, order):
    system = scenario(FUSE).changed(changes)
    assert diagsim.diagnose(system, observed={"power": "fail"}).replace == order
    assert diagsim.plan(system).nodes[2]["suspects"] == order


def test_the_dialogue_goes_on_after_a_replacement_that_did_not_help(cli, write):
    done = cli("diagnose", write(FUSE), stdin="fail\nno\nundo\nn\nfail\nyes\n")
    assert done.status == 0
    assert "Took back F1=replaced." in done.out
    assert done.out.count("With F1 replaced, is the fault gone?") == 2
    assert "Replace D1." in done.out


def test_the_command_line_says_how_to_go_on(cli, write):
    arguments = "diagnose", write(FUSE), "--observed=power=fail"
    assert "If the fault stays, add: --observed=F1=replaced" in cli(*arguments).out
    found = cli(*arguments, "--observed=F1=replaced", "--observed=power=skip", "--json").json
    assert (found["replace"][0], "F1" in found["suspects"]) == ("D1", False)


def test_a_new_unit_is_suspected_only_if_nothing_else_explains_a_failure(scenario):
    observed = [("after_psu", "fail"), ("psu", "replaced"), ("after_psu", "fail")]
    found = diagsim.diagnose(scenario(CHAIN), observed=observed)
    assert found.replace == ["psu"]
    assert "The new unit may be faulty" in found.notes[0]


def test_masking_is_not_a_contradiction(scenario):
    found = diagsim.diagnose(scenario(CHAIN), observed={"after_psu": "fail", "after_motor": "pass"})
    assert (found.replace, set(found.suspects)) == (["psu"], {"psu", "board", "motor"})
    assert "not in after_motor" in found.notes[0]


def test_a_symptom_keeps_other_components_out_until_a_test_shows_them(scenario):
    investigation = diagsim.Investigation(scenario(FUSE + "symptoms: {hum: [X]}"), symptom="hum")
    assert list(investigation.diagnose().suspects) == ["X"]
    assert set(investigation.diagnose({"power": "fail"}).suspects) == {"F1", "D1", "X"}


def wires(inputs, stuck):
    values = dict(zip("12367", inputs, strict=True))
    for gate, pins in C17.items():
        values[gate] = stuck.get(gate, 1 - min(values[pin] for pin in pins.split()))
    return values


def cone(gate):
    return {gate}.union(*(cone(pin) for pin in C17[gate].split() if pin in C17))


def repair(investigation, faults, fails):
    """Follow the advice until no fault shows. Return the healthy parts that were replaced."""
    observed, wasted, faults = [], [], dict(faults)
    while not (found := investigation.diagnose(observed)).no_fault_found:
        assert set(found.proven) <= set(faults)
        if found.next_test:
            observed.append((found.next_test, "fail" if fails(found.next_test, faults) else "pass"))
            continue
        wasted += [found.replace[0]] if faults.pop(found.replace[0], None) is None else []
        if not any(fails(gate, faults) for gate in C17):
            break
        observed.append((found.replace[0], "replaced"))
    assert not any(fails(gate, faults) for gate in C17)
    return wasted


@pytest.mark.parametrize("size", [0, 1, 2])
def test_c17_is_mended_with_no_healthy_gate_called_proven_or_replaced(size):
    """A wire's test fails if the real circuit, in which faults can cancel, is ever wrong there."""
    tests = [{"id": gate, "covers": sorted(cone(gate))} for gate in C17]
    investigation = diagsim.Investigation({"components": list(C17), "tests": tests})

    def fails(gate, stuck):
        return any(wires(v, stuck)[gate] != wires(v, {})[gate] for v in product((0, 1), repeat=5))

    for gates, values in product(combinations(C17, size), product((0, 1), repeat=size)):
        assert repair(investigation, zip(gates, values, strict=True), fails) == []


def test_a_table_has_a_row_for_each_occasion(cli, write):
    table = write(
        "Date,Fan spins,pump_runs,psu_volts\nMon,FAIL,,\nTue,fail,Failed,n/a\n", "seen.csv"
    )
    arguments = "diagnose", write(SHARED_SUPPLY), "--observations", table, "--json"
    found = cli(*arguments).json
    assert (
        found["suspects"]
        == cli(*arguments[:2], "--json", *(f"--observed={test}=fail" for test in BOTH_FAIL)).json[
            "suspects"
        ]
    )
    assert "name no test: Date" in found["notes"][0]
    assert cli(*arguments, "--observed=psu_volts=pass", "--smallest").json == {
        "size": 2,
        "count": 1,
        "complete": True,
    }


def test_a_fault_that_comes_and_goes_between_occasions_is_still_found(scenario):
    occasions = [{"after_psu": "fail"}, {"after_psu": "pass"}]
    for given in {"observed": occasions}, {"observations": pd.DataFrame(occasions)}:
        assert diagsim.diagnose(scenario(CHAIN), **given).replace == ["psu"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("after_psu,after_bord\npass,fail\n", "Did you mean 'after_board'?"),
        ("after_psu,after_board\npass,1\n", "row 2, column 'after_board': the result must be pass"),
        ("after_psu,note\n,nothing\n", "holds no result"),
    ],
)
def test_a_bad_table_of_observations_is_refused(cli, write, text, expected):
    assert expected in cli("diagnose", write(CHAIN), "--observations", write(text, "seen.csv")).err
