"""However a scenario was made or edited, every command and every later edit sees the same one."""

import copy
import html
import itertools
import pickle
import re
import shlex
from dataclasses import replace

import pytest

import diagsim
from diagsim import InputError, Problem
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.stock import with_stock
from tests.scenario.random_scenarios import meaning

PART = "3.3V regulator"
BOARD = {
    "horizon": 1000,
    "parts": {PART: {"mttf": 900, "turnaround": 240, "stock": 1, "cost": 50}},
    "components": [{"id": "r{1..3}", "part": PART}, {"id": "u.1", "mttf": 500, "utilisation": 1}],
    "tests": [{"id": "t", "covers": "r1"}],
}
FLEET = BOARD | {"sites": [{"name": "St. Ives"}, {"name": "s{1..2}", "shipping": 5}]}


def availability(scenario):
    return diagsim.simulate(scenario, runs=50).availability.mean


@pytest.mark.parametrize(
    "key", [f"parts.{PART}.stock", f'parts."{PART}".stock', f"parts['{PART}'].stock"]
)
def test_a_key_names_a_part_with_a_full_stop(key, cli, write):
    assert diagsim.load(BOARD).changed({key: 4}).parts[PART].stock == 4
    done = cli("check", write(diagsim.load(BOARD).to_yaml()), "--set", f"{key}=44")
    assert re.search(rf"{PART} .* 44 ", done.out)


def test_a_key_names_a_component_a_range_a_site_and_a_new_name_with_full_stops():
    scenario = diagsim.load(FLEET).changed(
        {
            "components.u.1.mttf": 7,
            "components.r{1..3}.attributes.'rev.no'": "2.10",
            f"sites.St. Ives.stock.{PART}": 3,
            "sites[1].systems": 2,
            'parts."3.3".mttf': 5,
            "parts.3.3.stock": "unlimited",
            f"parts.{PART}.cost": 1,
        }
    )
    assert scenario.components[3].life.mean == 7
    assert scenario.components[0].attributes == {"rev.no": "2.10"}
    assert [(s.stock, s.systems) for s in scenario.sites] == [({PART: 3}, 1), ({}, 2), ({}, 2)]
    assert {name: part.cost for name, part in scenario.parts.items()} == {PART: 1, "3.3": None}


def test_a_misspelt_name_with_a_full_stop_is_not_taken_for_two_names():
    with pytest.raises(InputError, match=f"Did you mean '{PART}'"):
        diagsim.load(BOARD).changed({"parts.3.3V regulater.stock": 1})


def test_null_removes_a_key_or_an_entry_and_text_keeps_its_punctuation():
    changes = {"components.u.1": None, "description": "Bay #2: east", "tests": "null"}
    scenario = diagsim.load(BOARD).changed(changes)
    assert (len(scenario.ids), scenario.description, scenario.tests) == (3, "Bay #2: east", ())
    with pytest.raises(InputError, match="Did you mean 'crews'"):
        scenario.changed({"crew": None})


@pytest.mark.parametrize(
    "changes",
    [
        {"workbenches": 2, "horizon": "2 years", "ageing": "system_up", "name": "Mine"},
        {"crews": None, "warm_up": None, "description": None},
        {"name": None},
        {"utilisation": "50%"},
    ],
)
def test_changed_gives_what_loading_with_those_changes_gives(changes):
    mapping = BOARD | {"name": "Board", "crews": 1, "warm_up": 5, "description": "Text"}
    mapping["experiments"] = [{"kind": "availability"}]
    scenario, expected = diagsim.load(mapping), diagsim.load(mapping, changes=changes)
    assert meaning(scenario.changed(changes)) == meaning(expected) != meaning(scenario)
    assert scenario.changed(changes).to_dict() == expected.to_dict()


def test_a_top_level_change_reads_nothing_again_but_is_checked():
    scenario = diagsim.load(BOARD | {"experiments": [{"kind": "availability"}]})
    assert scenario.changed({"workbenches": 3, "horizon": 5}).components is scenario.components
    with pytest.raises(InputError, match="`changes`: workbenches: must be greater"):
        scenario.changed({"workbenches": 0})
    with pytest.raises(InputError, match="horizon: simulation needs one"):
        scenario.changed({"horizon": None})


def test_a_replaced_attribute_outlasts_a_change_and_the_rest_keeps_its_spelling():
    scenario = diagsim.load(FLEET)
    part = replace(scenario.parts[PART], cost=7.0)
    edited = with_stock(replace(scenario, crews=2, parts={PART: part}), {f"{PART}@s2": 4})
    later = edited.changed({f"parts.{PART}.mttf": 9})
    assert (later.crews, later.parts[PART].cost, later.components[0].life.mean) == (2, 7, 9)
    assert later.to_dict()["components"] == BOARD["components"]
    assert later.to_dict()["sites"][1:] == [
        {"name": "s1", "shipping": 5},
        {"name": "s2", "shipping": 5, "stock": {PART: 4}},
    ]


def test_what_a_replacement_did_not_reach_stays_as_the_commands_see_it():
    scenario = diagsim.load(BOARD)
    part = replace(scenario.parts[PART], life=Distribution.exponential(5))
    for edited in replace(scenario, parts={PART: part}), replace(scenario, utilisation=0.5):
        again = diagsim.load(edited.to_dict())
        assert availability(again) == availability(edited)
        assert again.probabilities == pytest.approx(edited.probabilities)


def test_every_experiment_of_a_run_sees_the_edited_stock(tmp_path):
    experiments = [
        {"kind": "stock_comparison", "stocks": [{}], "runs": 50},
        {"kind": "stock_comparison", "name": "b", "stocks": [{}], "runs": 50}
        | {"changes": {f"parts.{PART}.cost": 2}},
        {"kind": "sweep", "key": f"parts.{PART}.cost", "values": [1, 2], "runs": 50},
    ]
    scenario = diagsim.load(BOARD | {"experiments": experiments})
    edited = with_stock(scenario, {PART: 0})
    tables = diagsim.run(edited, out=tmp_path).scenarios["scenario"].tables
    found = [*(tables[name].availability[0] for name in ("stock_comparison", "b", "sweep"))]
    assert found == pytest.approx([availability(edited)] * 3)
    assert availability(edited) < availability(scenario) - 0.1


@pytest.mark.parametrize(
    "made", ["mapping", "changed", "replaced", "load", "odd key", "table edited"]
)
def test_a_report_holds_what_reproduces_it(made, cli, write, tmp_path, monkeypatch):
    table = write("id,mttf\na,90\n", "units.csv")
    path = write("horizon: 99  # Mine\ncomponents: units.csv\ncrews: 5", "plant.yaml")
    scenario = {
        "mapping": lambda: diagsim.load(BOARD | {"name": "../Bay <2>"}),
        "changed": lambda: diagsim.load(path).changed({"horizon": 50}),
        "replaced": lambda: replace(diagsim.load(path), horizon=50.0),
        "load": lambda: diagsim.load(path, changes={"horizon": 50, "crews": None}),
        "odd key": lambda: diagsim.load(path, changes={"parts.a=b.cost": 1}),
        "table edited": lambda: diagsim.load(path),
    }[made]()
    if made == "table edited":
        table.write_text("id,mttf\na,5\n")
    (first,) = diagsim.run(scenario, out=tmp_path / "first", seed=3).scenarios.values()
    assert first.report.parent.name == ("Bay_2" if made == "mapping" else "plant")
    shown = r"<pre>(diagsim .*?)</pre>\s*<details><summary>(.*?)</summary><pre>(.*?)</pre>"
    found = re.search(shown, first.report.read_text(encoding="utf-8"), re.DOTALL)
    command, file, text = map(html.unescape, found.groups())
    assert (file == path.name) == ("# Mine" in text) == (made == "load")
    monkeypatch.chdir(tmp_path)
    write(text, file)
    assert cli(*shlex.split(command)[1:]).status == 0
    (again,) = tmp_path.glob("results/*/availability.csv")
    assert again.read_bytes() == first.report.with_name("availability.csv").read_bytes()


def test_two_edits_of_one_file_need_two_names_to_share_a_run(write, tmp_path):
    scenario = diagsim.load(write("components: [a]"))
    with pytest.raises(InputError, match="would share a folder"):
        diagsim.run(scenario, scenario.changed({"crews": 1}), out=tmp_path)
    done = diagsim.run(scenario, scenario.changed({"name": "aux"}), out=tmp_path)
    assert list(done.scenarios) == ["scenario", "aux_"]


def test_a_scenario_with_no_file_works_in_every_function(tmp_path):
    scenario = pickle.loads(pickle.dumps(diagsim.load(BOARD))).changed({"utilisation": 1})
    assert repr(diagsim.check(BOARD, out=tmp_path / "a.dot")).startswith("the scenario is valid")
    assert diagsim.plan(scenario).expected_tests == 1
    assert diagsim.diagnose(scenario, observed={"t": "fail"}).suspects["r1"] == 1
    assert diagsim.optimize(scenario, budget=100, effort=0.01).best.stock == {PART: 2}
    assert "System" in diagsim.learn_network(scenario, runs=5).parents
    with pytest.raises(InputError, match=r"^the scenario: horizon: simulation needs one"):
        diagsim.simulate({"components": ["a"]})


def test_mutating_what_was_passed_in_or_handed_out_changes_nothing():
    mapping, change = copy.deepcopy(BOARD), {"distribution": "exponential", "mean": 3}
    scenario = diagsim.load(mapping, changes={f"parts.{PART}.turnaround": change})
    assert mapping == BOARD
    before = scenario.to_yaml()
    mapping["components"][1]["mttf"] = change["mean"] = 1
    scenario.to_dict()["parts"][PART].clear()
    scenario.changed({f"parts.{PART}.turnaround.mean": 8, "components.u.1": None})
    assert scenario.changed({"matrix": None}).to_yaml() == before


def holding_itself():
    block = {"series": ["a"]}
    block["series"].append(block)
    return block


def doubling(times):
    value = ["a"]
    for _ in range(times):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (holding_itself(), "holds itself"),
        (doubling(60), "more than 1,000 values"),
        (itertools.count(), "more than 1,000 values"),
        (["x" * 10**6] * 60, "or 50 MB"),
        ({1: "a", "1": "b"}, "'1' is there twice"),
        ({None: "a"}, "must be text"),
    ],
    ids=["cycle", "doubling", "endless", "long", "twice", "no key"],
)
def test_a_mapping_has_a_files_limits(value, said, monkeypatch):
    monkeypatch.setattr("diagsim.scenario.limits.VALUES", 1000)
    with pytest.raises(InputError, match=f"structure.*{said}"):
        diagsim.load({"components": ["a"], "structure": value})
    with pytest.raises(InputError, match=f"structure.*{said}"):
        diagsim.load(BOARD).changed({"structure": value})


def test_what_is_neither_a_path_nor_a_mapping_is_refused():
    with pytest.raises(InputError, match="a list is not a scenario"):
        diagsim.load([BOARD])


def places(*arguments, **options):
    with pytest.raises(InputError) as caught:
        diagsim.load(*arguments, **options)
    problems = pickle.loads(pickle.dumps(caught.value)).problems
    for problem in problems:
        assert isinstance(problem, Problem)
        assert str(problem) in str(caught.value)
        assert "scenario.yaml" not in problem.message
    return [(p.source, p.line, p.key, p.changed_by) for p in problems]


def test_problems_carry_their_places(write):
    path = write("horizon: -1\ncomponents:\n- a\n- {id: b, mtf: 1}")
    assert places(path, changes={"parts.p": "\n\n{cost: x}"}) == [
        (str(path), None, ("parts", "p", "cost"), ("changes",)),
        (str(path), 1, ("horizon",), ()),
        (str(path), 4, ("components", 1, "mtf"), ()),
    ]
    assert places({"components": ["a"], "crews": 0}) == [("the scenario", None, ("crews",), ())]
    assert places(write("a: 1\nb: [")) == [(str(path), 3, (), ())]


def test_a_problem_that_an_experiment_causes_points_at_the_experiment(cli, write):
    path = write("""
        horizon: 9
        components: [{id: a, mttf: 5}]
        experiments:
        - kind: availability
          changes: {crews: 0, components.a.mtf: 1}
        - {kind: sweep, key: horizon, values: [1, soon]}
        """)
    assert places(path) == [
        (str(path), 5, ("crews",), ("experiments", 0, "changes")),
        (str(path), 5, ("components", 0, "mtf"), ("experiments", 0, "changes")),
        (str(path), 6, ("horizon",), ("experiments", 1)),
    ]
    said = cli("check", path).err
    assert "line 6: experiments[1]: horizon: 'soon' is not a duration" in said
    assert "--set" not in said
    assert ", --set: crews: must be" in cli("check", path, "--set", "crews=0").err
