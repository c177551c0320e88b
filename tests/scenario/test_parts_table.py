"""`parts` as a table means what the same values mean in the file."""

import pickle

import pandas as pd
import pytest

import diagsim
from tests.scenario.random_scenarios import meaning

TABLE = """\
Part number,Description,Per system,MTTF (years),life.distribution,life.shape,life.scale_days,\
Turnaround days,Discard,Lead time [weeks],Stock,Cost (EUR),preventive.age,stock@s2
007,Feed pump,2,1.5,,,,30,,,1,4200,,3
3.3V {a},,1,,weibull,2,400,,yes,2 days,unlimited,12.5,100 days,
spare,Not fitted,0,2,,,,n/a,TRUE,6,0,-,,1
"""
LIFE = {"distribution": "weibull", "shape": 2, "scale": "400 days"}
TYPED = {
    "name": "plant",
    "parts": {
        "007": {"mttf": "1.5 years", "turnaround": "30 days", "stock": 1, "cost": 4200},
        "3.3V {a}": {"life": LIFE, "discard": True, "lead_time": 48, "stock": "unlimited"}
        | {"cost": 12.5, "preventive": {"age": 2400}},
        "spare": {"mttf": "2 years", "discard": True, "lead_time": "6 weeks", "stock": 0},
    },
    "components": [{"id": "007_{1,2}", "part": "007"}, {"id": "3.3V {{a}}", "part": "3.3V {a}"}],
    "sites": [{"name": "s1"}, {"name": "s2", "stock": {"007": 3, "spare": 1}}],
}


@pytest.fixture
def load(tmp_path):
    def load(table=TABLE, more='sites: [{name: "s{1,2}"}]', name="parts.csv", **changes):
        if table is not None:
            (tmp_path / name).write_text(table)
        (tmp_path / "plant.yaml").write_text(f"name: plant\nparts: {name}\n{more}")
        return diagsim.load(tmp_path / "plant.yaml", changes=changes)

    return load


def test_a_table_means_what_the_typed_keys_do(load, tmp_path):
    read = load()
    assert meaning(read) == meaning(diagsim.load(TYPED)) == meaning(diagsim.load(read.to_dict()))
    assert meaning(pickle.loads(pickle.dumps(read)).changed({"utilisation": 1})) == meaning(read)
    assert tmp_path / "parts.csv" in read.inputs


def test_semicolons_and_workbooks_give_the_same(load, tmp_path):
    european = TABLE.replace(",", ";").replace("1.5", "1,5").replace("12.5", "12,5")
    cells = {"part": ["p"], "mttf": [pd.Timedelta(days=3)], "discard": [True], "stock": [2.0]}
    pd.DataFrame(cells | {"per_system": [1]}).to_parquet(tmp_path / "p.parquet")
    typed = load(None, "", "p.parquet").parts["p"]
    assert (typed.life.mean, typed.discard, typed.stock) == (72, True, 2)
    assert meaning(load(european)) == meaning(load())


def test_dotted_keys_reach_the_table_as_it_was_read(load, tmp_path):
    read = load(**{"parts.007.stock": 5})
    assert read.source.is_as_in_file(read)
    (tmp_path / "parts.csv").write_text("part,per system,mttf,stock\nother,1,9,unlimited")
    assert not read.source.is_as_in_file(read)
    changed = read.changed({"parts.007.cost": 1, "sites.s2.stock.007": 0})
    assert (changed.parts["007"].stock, changed.parts["007"].cost) == (5, 1)
    assert changed.sites[1].stock == {"007": 0, "spare": 1}
    other = read.changed({"parts": "parts.csv"})
    assert (other.ids, other.sites[1].stock) == (["other"], {})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2,1.5,", "2,soon,", r"line 2: parts: .*csv, row 2, column 'MTTF \(years\)': 'soon' is"),
        ("MTTF (years)", "MTBF (years)", r"'MTBF \(years\)': .* Did you mean 'mttf'"),
        ("Turnaround days", "Turnarund", "Did you mean 'turnaround'"),
        ("MTTF (years)", "MTTF (cycles)", "row 2.*unknown unit 'cycles'"),
        ("Description", "mttf", r"'mttf' gives the same"),
        ("preventive.age", "life", "row 3, column .life.: the column .life.distribution. gives"),
        (",1,4200", ",,4200", "row 2, column 'Stock': an empty cell does not say how many"),
        ("stock@s2", "stock@s3", "unknown site 's3'"),
        ("stock@s2", "cost@s2", "only `stock` is given by site"),
        ("4200,,3", "4200,,-3", "row 2, column 'stock@s2': must be greater"),
        ("pump,2", "pump,1.5", "row 2, column 'Per system': '1.5' is not a number of units"),
        ("spare,Not", "007,Not", "'007' is also in row 2"),
        ("Part number", "Item", "unknown column 'part'"),
        (",30,", ",,", "row 2, column 'Stock': needs either `turnaround`"),
    ],
)
def test_a_bad_table_is_refused_at_its_cell(load, old, new, message):
    with pytest.raises(diagsim.InputError, match=message):
        load(TABLE.replace(old, new, 1))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("components: [a]", "has `components` too"),
        ("sites: [{name: s2, stock: {spare: 1}}]", "has a `stock` too"),
        ("sites: 3", "unknown site 's2'"),
    ],
)
def test_the_file_and_the_table_may_not_both_say_it(load, more, message):
    with pytest.raises(diagsim.InputError, match=message):
        load(more=more)
