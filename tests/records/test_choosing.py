"""Keys of several columns, logs with no inventory, conditions, and the account of the rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim

ORDERS = pd.DataFrame(
    [
        ("A", "pump", "2021-01-05", "Repair", "Seal leaking", "900", "North", "P2"),
        ("A", "fan", "2021-02-11", "Repair", "noisy", "80", "North", "P10"),
        ("a", "Pump", "2021-03-31", "Repair", "LEAK  at gland", "1,100.5", "North", "P1"),
        ("B", "pump", "2021-04-02", "Repair", "seized", "", "South", "P3"),
        ("C", "pump", "2021-05-20", "Inspection", "fine", "0", "North", "P3"),
    ],
    columns=["machine", "part", "date", "job", "text", "cost", "site", "priority"],
)


def faults(*tables, **options):
    ranking = diagsim.learn(*tables, learner="frequency", **options).ranking
    return dict(zip(ranking["id"], ranking["faults"], strict=True))


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("job!=inspection", 4),
        ("job != Inspection,Cancelled", 4),
        ("text~leak", 2),
        ("text~leak at,noisy", 2),
        ("text!~leak", 3),
        ("cost>80", 2),
        ("cost>=80", 3),
        ("cost<1e3", 3),
        ("cost=", 1),
        ("date>2021-03", 2),
        ("date<=2021-03-31", 3),
        ("date<2021-03-31", 2),
        ("priority<P3", 2),
        (["cost>0", "cost<1000", "part=pump"], 1),
        ({"job": "Repair", "part": ["fan"]}, 1),
    ],
)
def test_conditions(where, kept):
    result = diagsim.learn(
        pd.DataFrame({"id": list("ABC")}), ORDERS, component="machine", where=where
    )
    assert result.faults == kept
    assert sum(use.rows for use in result.rows[0].uses) == result.rows[0].rows == 5


def test_a_sign_may_be_part_of_a_name_or_a_value():
    log = pd.DataFrame({"component": list("AB"), "load>5": ["y", "n"], "size": ["<2", ">2"]})
    assert faults(log, where="load>5=y") == faults(log, where="size=<2") == {"A": 1}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("cost<1,000", "Write it like 1234.5"),
        ("cost>much", "holds numbers"),
        ("date>spring", "write a date"),
        ("cots>3", "Did you mean 'cost'"),
        ("cost", "write it as"),
        ("cost>", "write a value"),
        (["job=Repair", "job=Inspection"], "two values"),
    ],
)
def test_a_bad_condition_is_named(where, message):
    with pytest.raises(diagsim.InputError, match=message):
        diagsim.learn(ORDERS, component="machine", where=where)


def test_components_come_from_the_log_and_one_with_no_fault_stays():
    orders = pd.concat([ORDERS, ORDERS[:1].assign(job="Inspection")])
    found = faults(orders, component="machine,part", where="job=Repair")
    assert found == {"A/pump": 2, "A/fan": 1, "B/pump": 1, "C/pump": 0}
    assert faults(ORDERS, component="machine", where="site=North") == {"A": 3, "C": 1}
    assert faults(ORDERS, component="machine", until="2021-04") == {"A": 3, "B": 1}


def test_the_columns_of_a_key_are_attributes():
    columns = diagsim.learn(ORDERS, component=["machine", "part"], attributes="part,site").columns
    assert columns["part"] == "part of the id; attribute: 2 values"
    assert columns["site"] == "attribute: 2 values"
    with pytest.raises(diagsim.InputError, match=r"row 2.*'A' has 'fan' here.*row 1"):
        diagsim.learn(ORDERS, component="machine", attributes="part")


def test_each_column_of_a_key_is_matched_as_an_id_is():
    inventory = pd.DataFrame({"unit, no": ["007", "007", "008"], "part": ["Fan", "Pump", "Fan"]})
    log = pd.DataFrame({"unit, no": [7, 8, 8], "part": ["pump", "FAN", "fan"]})
    assert faults(inventory, log, id="unit, no,part") == {"008/Fan": 2, "007/Pump": 1, "007/Fan": 0}


piece = st.text('a/"', min_size=1, max_size=3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(piece, piece), min_size=2, unique=True))
def test_no_two_keys_collide(keys):
    table = pd.DataFrame(
        [*keys, ("a/a", "aa"), ("a", "a/aa")], columns=["x", "y"]
    ).drop_duplicates()
    assert list(faults(table, table, id="x,y").values()) == [1] * len(table)


def test_a_cost_in_the_log_is_believed_as_far_as_it_differs_beyond_chance():
    random = np.random.default_rng(0)
    ids = np.repeat(["cheap", "dear", "once"], [200, 200, 1])
    cost = np.append(random.gamma(4, np.repeat([25, 250], 200)), 5000)
    log = pd.DataFrame({"component": ids, "cost": cost})
    mean = diagsim.learn(log, consequence="cost").ranking.set_index("id")["consequence"]
    assert mean[["cheap", "dear"]].tolist() == pytest.approx([100, 1000], rel=0.12)
    assert 1000 < mean["once"] < 4500


def test_every_row_of_a_file_that_is_both_logs_is_accounted_for(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(
        "order,component,date,job\n1,A,2021-01-05,fix\n1,A,2021-01-05,fix\n2,A,2021-01-05,swap\n"
        "order,component,date,job\n3,Z,2021-02-01,fix\n4,A,2021-03-09,swap\n5,A,2021-04-01,fix\n"
        "6,A,2022-01-01,fix\n"
    )
    rows = diagsim.learn(
        pd.DataFrame({"id": ["A"]}),
        path,
        where="job=fix",
        replacements=path,
        replacements_where="job=swap",
        until="2021",
        skip_unknown=True,
    ).to_dict()["rows"]
    (account,) = rows
    assert account["rows"] == 8
    assert sorted(row for use in account["uses"] for row in use["first"]) == [*range(2, 10)]
    assert [(use["what"], use["first"]) for use in account["uses"] if use["used"]] == [
        ("counted as faults", [2, 8]),
        ("counted as renewals", [7]),
        ("at the time of a fault", [4]),
    ]


def test_a_stray_word_among_many_costs_is_named_and_passed_over():
    log = pd.DataFrame({"component": "A", "cost": [10] * 199 + ["PM01"]})
    assert diagsim.learn(log, where="cost>5").faults == 199
    assert "no number in row 200" in " ".join(diagsim.learn(log, consequence="cost").notes)
    with pytest.raises(diagsim.InputError, match=r"row 10.*'PM01' is not a number"):
        diagsim.learn(log[-10:], consequence="cost")


def test_a_machine_whose_rows_plainly_stop_has_gone():
    random = np.random.default_rng(1)
    spans = {"early": (0, 700), "late": (1300, 2000), "always": (0, 2000)}
    log = pd.concat(
        pd.DataFrame({"component": name, "time": 24 * random.uniform(a, b, (b - a) // 7)})
        for name, (a, b) in spans.items()
    )
    rates = diagsim.learn(log).ranking.set_index("id")["faults_per_year"]
    assert rates[list(spans)].tolist() == pytest.approx([0, 52, 52], rel=0.2)
