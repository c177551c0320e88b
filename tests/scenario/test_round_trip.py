"""Loading what a scenario wrote gives the same scenario, however it was made or edited."""

import json
import tempfile
from dataclasses import asdict, is_dataclass, replace
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.scenario import keys
from diagsim.scenario.settings import Keys
from diagsim.scenario.shelves import stock_of
from diagsim.scenario.stock import restocked
from tests.helpers import SCENARIOS
from tests.scenario import random_scenarios
from tests.scenario.random_scenarios import meaning, scenarios

LARGE = settings(suppress_health_check=list(HealthCheck))


def reloaded(scenario):
    """The scenario by way of its YAML in another folder, and by way of its dictionary as JSON."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "elsewhere.yaml")
        path.write_text(scenario.to_yaml(), encoding="utf-8")
        yield diagsim.load(path)
    yield diagsim.load(json.loads(json.dumps(scenario.to_dict(), allow_nan=False)))


def survives(scenario):
    for again in reloaded(scenario):
        assert meaning(again) == meaning(scenario)
    return True


def rounded(value):
    """Writing an attribute afresh may move a float by its last bits."""
    if is_dataclass(value):
        return rounded(asdict(value) | {"weight": None})
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(rounded, value))
    return pytest.approx(value, rel=1e-9) if isinstance(value, float) else value


@LARGE
@given(scenarios())
def test_a_random_scenario_survives(mapping):
    scenario = diagsim.load(mapping)
    assert survives(scenario)
    assert yaml.safe_load(scenario.to_yaml()).keys() == scenario.to_dict().keys()
    assert diagsim.load(scenario.to_dict()).to_dict() == scenario.to_dict()


def test_the_random_scenarios_name_every_key():
    text = Path(random_scenarios.__file__).read_text(encoding="utf-8")
    models = [m for m in vars(keys).values() if isinstance(m, type) and issubclass(m, Keys)]
    missing = {
        key
        for model in models
        for key in model.model_fields
        if f'"{key}"' not in text and f"{key}=" not in text
    }
    # These name files or make a behaviour model, and have tests of their own.
    apart = {"matrix", "records", "behaviour", "behaviours", "wires", "fault_probability"}
    for model in keys.RecordsKeys, keys.BehaviourKeys, keys.WiresKeys:
        missing -= model.model_fields.keys()
    assert missing == apart


@LARGE
@given(scenarios(), st.data())
def test_a_new_stock_survives_and_a_later_change_keeps_it(mapping, data):
    scenario = diagsim.load(mapping)
    shelves = st.sampled_from(list(stock_of(scenario)))
    stocked = restocked(
        scenario, data.draw(st.dictionaries(shelves, st.none() | st.integers(0, 9)))
    )
    assert survives(stocked)
    for change in {"crews": 9}, {"utilisation": 1}:
        assert stock_of(stocked.changed(change)) == stock_of(stocked)


@LARGE
@given(scenarios())
def test_every_attribute_can_be_replaced_and_is_then_written(mapping):
    wanted = diagsim.load(mapping)
    other = diagsim.load({"components": ["r1"], "parts": {"7": {"mttf": 3}}})
    scenario = replace(wanted, source=other.source)
    for again in *reloaded(scenario), scenario.changed({"matrix": None}):
        for key, value in meaning(again).items():
            assert rounded(value) == rounded(meaning(wanted)[key]), key


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_bundled_scenario_survives_and_fits_the_schema(path, monkeypatch):
    monkeypatch.chdir(SCENARIOS)
    scenario = diagsim.load(path.name)
    jsonschema.validate(scenario.to_dict(), diagsim.schema())
    for again in reloaded(scenario):
        assert meaning(again) | {"experiments": 0} == meaning(scenario) | {"experiments": 0}
        for first, second in zip(scenario.experiments, again.experiments, strict=True):
            assert [SCENARIOS / name for name in first.tables()] == list(map(Path, second.tables()))
            assert first.model_dump(exclude={"table"}) == second.model_dump(exclude={"table"})


def test_the_dictionary_reads_naturally(scenario):
    written = scenario("""
        horizon: 2 years
        parts:
          1: {mttf: 1e3, stock: 2, discard: yes, cost: 12.50}
        components:
          - {id: 7, part: 1, attributes: {cost: 1.10, spare: true}, utilisation: 50%}
          - {id: "m{1..2}", mttf: 5}
        structure: {k_of_n: {k: 1, of: [7, m1]}}
        crews:
        """).to_dict()
    assert json.dumps(written) == json.dumps(
        {
            "name": "scenario",
            "horizon": "2 years",
            "parts": {"1": {"mttf": 1000.0, "stock": 2, "discard": True, "cost": 12.5}},
            "components": [
                {
                    "id": "7",
                    "part": "1",
                    "attributes": {"cost": "1.10", "spare": "true"},
                    "utilisation": "50%",
                },
                {"id": "m{1..2}", "mttf": 5},
            ],
            "structure": {"k_of_n": {"k": 1, "of": ["7", "m1"]}},
        }
    )


@pytest.fixture
def tabled(write):
    write("id,part,mttf,probability,make\n{A-1},p,,0.1,X\n007,p,9,0.2,\nNO,,2,0.4,Y\n", "units.csv")
    write("id,{t},u\n{A-1},x,\n007,x,x\nNO,,\n", "sees.csv")
    return write("""
        horizon: 99
        parts: {p: {mttf: 9}}
        components: units.csv
        matrix: sees.csv
        structure: {parallel: ["{{A-1}}", 007, NO]}
        tests: [{id: u, instruction: Look}]
        """)


def test_tables_are_written_out_so_the_text_needs_no_file(tabled, tmp_path):
    scenario = diagsim.load(tabled)
    assert scenario.ids == ["{A-1}", "007", "NO"]
    assert ".csv" not in scenario.to_yaml()
    assert survives(scenario)
    for again in reloaded(scenario):
        lives = [c.life.mean for c in again.changed({"parts.p.mttf": 50}).components]
        assert lives == [50, 9, 2]


@pytest.mark.parametrize("fate", ["edited", "deleted", "left behind"])
def test_a_change_keeps_the_tables_as_they_were_read(tabled, tmp_path, monkeypatch, fate):
    changes = {"parts.p.mttf": 50, "tests.u.miss": 0.1}
    monkeypatch.chdir(tmp_path)
    scenario, expected = diagsim.load(tabled.name), diagsim.load(tabled, changes=changes)
    for table in tmp_path.glob("*.csv"):
        if fate == "edited":
            table.write_text(table.read_text().replace(",9,", ",8,").replace("NO,,\n", "NO,x,\n"))
        elif fate == "deleted":
            table.unlink()
    monkeypatch.chdir(tmp_path.parent)
    assert meaning(scenario.changed(changes)) == meaning(expected)
    assert meaning(scenario.changed({"crews": None}).changed(changes)) == meaning(expected)
    assert survives(scenario)


def test_a_table_that_is_too_large_to_write_out_is_named_in_full(tabled, monkeypatch, tmp_path):
    monkeypatch.setattr("diagsim.scenario.source._MOST_INLINED_VALUES", 5)
    monkeypatch.chdir(tmp_path)
    scenario = diagsim.load(tabled.name)
    assert scenario.to_dict()["components"] == str(tmp_path / "units.csv")
    assert survives(scenario)


def test_tables_that_experiments_name_are_found_from_another_folder(tabled, write):
    write("id,u\n{A-1},x\n007,\nNO,\n", "other #2.csv")
    experiments = [
        {"kind": "availability", "changes": {"matrix": "'other #2.csv'"}},
        {"kind": "sweep", "key": "components", "values": ["units.csv", "./units.csv"]},
    ]
    scenario = diagsim.load(tabled, changes={"experiments": experiments})
    for again in reloaded(scenario):
        assert len(again.changed(again.experiments[0].changes).tests) == 1
