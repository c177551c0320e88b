import numpy as np
import pandas as pd
import pytest

import diagsim
from tests.helpers import SCENARIOS

INVENTORY = "id,kind,exposure\n007,x,1\n7,x,1\nNA,y,2\n"


@pytest.fixture
def learn(cli, write):
    def run(log, *options, inventory=INVENTORY, learner="frequency"):
        files = write(inventory, "inventory.csv"), write(log, "faults.csv")
        return cli("learn", *files, "--learner", learner, "--json", *options)

    return run


def test_ids_are_text(learn):
    assert learn("component\n007\nNA\nna\nNA\n").json["probabilities"] == {
        "007": 0.25,
        "7": 0,
        "NA": 0.75,
    }


def test_unknown_ids_are_counted_shown_and_can_be_skipped(learn):
    log = "component\n7\nzz\n08\nzz\n"
    error = learn(log).err
    assert all(words in error for words in ("3 rows", "row 3", "'zz', '08'", "--skip-unknown"))
    assert learn(log, "--skip-unknown").json["faults"] == 1


def test_a_repeated_row_counts_once_only_if_it_has_a_record_number(learn):
    numbered = learn("Work order,component\n1,7\n1,7\n2,7\n").json
    assert numbered["faults"] == 2
    assert "left out 1 row repeated" in numbered["notes"][0]
    assert learn("component,cost,note\n7,50,leak\n7,50,leak\n7,60,burst\n").json["faults"] == 3


def test_where_and_since_keep_only_those_rows(learn):
    log = (
        "component,time,status\n7,1900-01-01,Done\n7,2020-05-01,cancelled\n"
        "zz,2020-05-02,Cancelled\n7,2020-06-01,done\nNA,2021-01-01,Open\n"
    )
    assert learn(log, "--where", "Status=Done,Open", "--since", "2000").json["faults"] == 2
    assert "Did you mean 'Open'?" in learn(log, "--where", "status=opne").err


def test_an_empty_log_gives_the_exposures_shares_and_says_so(learn):
    result = learn("time,component\n", learner="blend").json
    assert result["probabilities"] == {"007": 0.25, "7": 0.25, "NA": 0.5}
    assert "has no faults" in result["notes"][0]


@pytest.mark.parametrize(
    ("inventory", "log", "expected"),
    [
        (
            "id\na\nb\na\n",
            "component\na\n",
            "inventory.csv, row 4, column 'id': 'a' is also in row 2",
        ),
        (
            "id,exposure\na,1\nb,-2\n",
            "component\na\n",
            "row 3, column 'exposure': '-2' is negative",
        ),
        (
            "id,exposure\na,1\nb,\n",
            "component\na\n",
            "row 3, column 'exposure': an empty cell is not a number",
        ),
        (
            "id,exposure\na,0\nb,1\n",
            "component\na\n",
            "faults.csv, row 2, column 'component': 'a' failed, but",
        ),
        (
            "id\na\n",
            "component,count\na,1\na,-1\n",
            "faults.csv, row 3, column 'count': '-1' is negative",
        ),
        (
            "id\na\n",
            "component,time\na,2024-01-01\na,soon\n",
            "row 3, column 'time': 'soon' is not a date",
        ),
        ("name,x\na,1\n", "component\na\n", "header row: unknown column 'id'"),
        ("id\na\n", "asset\na\n", "with --component"),
    ],
)
def test_bad_tables_name_the_row(learn, inventory, log, expected):
    done = learn(log, inventory=inventory)
    assert done.status == 2
    assert expected in done.err


@pytest.mark.parametrize("learner", ["presumption-tree", "log-linear", "blend"])
def test_new_pipes_are_not_taken_for_reliable_nor_blamed_for_the_old(learner):
    """Both kinds break once a year, but the new ones were laid in 2019, where others had been."""
    draws = np.random.default_rng(0)
    inventory = pd.DataFrame({"id": range(401), "kind": ["old"] * 200 + ["new"] * 200 + ["old"]})
    inventory["in_service"] = inventory["kind"].map({"old": 1990, "new": 2019})
    inventory["retired"] = [None] * 400 + ["2015-06-01"]
    days = pd.to_timedelta(draws.uniform(0, 3652, 4000), "D")
    log = pd.DataFrame(
        {"component": draws.integers(400, size=4000), "time": pd.Timestamp("2010") + days}
    )
    learned = diagsim.learn(inventory, log, learner=learner)
    assert learned.probabilities.iloc[200:400].sum() == pytest.approx(0.5, abs=0.05)
    assert learned.probabilities["400"] == 0
    assert any("outside their component's service" in note for note in learned.notes)


def test_the_ranked_list_can_be_weighted_by_consequence(tmp_path):
    inventory = pd.DataFrame({"id": ["a", "b"], "harm": [1, 10]})
    log = pd.DataFrame({"component": ["a", "a", "a", "b"]})
    diagsim.learn(
        inventory, log, learner="frequency", consequence="harm", out=tmp_path / "risk.csv"
    )
    assert pd.read_csv(tmp_path / "risk.csv")[["id", "risk"]].to_numpy().tolist() == [
        ["b", 2.5],
        ["a", 0.75],
    ]


def test_compare_scores_later_faults_by_hand():
    """The log alternates a and b, so each has a half, and they are the riskiest tenth."""
    inventory = pd.DataFrame({"id": list("abcdefghijklmnopqrst")})
    log = pd.DataFrame({"component": ["a", "b"] * 40, "time": range(80)})
    scores = diagsim.compare(inventory, log).scores.set_index("learner")
    assert scores.loc["uniform", ["bits", "caught"]].tolist() == pytest.approx([np.log2(20), 0.1])
    assert scores.loc["frequency", ["bits", "caught"]].tolist() == pytest.approx([1, 1])


def test_compare_scores_each_fault_among_those_then_in_service():
    inventory = pd.DataFrame({"id": range(16), "retired": [None] * 4 + [10] * 12})
    log = pd.DataFrame({"component": np.arange(80) % 4, "time": range(80)})
    scores = diagsim.compare(inventory, log).scores.set_index("learner")
    assert scores.loc["uniform", "bits"] == pytest.approx(2)


def test_compare_never_shows_a_learner_the_faults_that_it_is_scored_on():
    log = pd.DataFrame({"component": range(100), "time": range(100)})
    result = diagsim.compare(pd.DataFrame({"id": range(100)}), log.sample(frac=1, random_state=0))
    assert (
        result.scores.set_index("learner")["ruled_out"]["frequency"] == result.scored_faults == 50
    )


def test_the_bundled_export_is_learned_from_as_it_stands():
    files = (SCENARIOS / f"booster_stations_{name}.csv" for name in ("assets", "work_orders"))
    where = {"Job": "Breakdown", "Status": "Closed"}
    learned = diagsim.learn(
        *files,
        component="Asset",
        time="Raised",
        exposure="Run hours",
        in_service="Installed",
        where=where,
        skip_unknown=True,
    )
    influences = {influence.name: influence for influence in learned.influences}
    assert (influences["Make"].highest[0], influences["Housing"].highest[0]) == ("C", "Chamber")
    assert "free text" in learned.columns["Description"]


@pytest.mark.parametrize(
    ("options", "used"),
    [({}, {"kind", "site"}), ({"exclude": "kind"}, {"site"}), ({"attributes": ["site"]}, {"site"})],
)
def test_only_the_chosen_attributes_are_learned_from(options, used):
    """Only kind x fails, so the one of that kind with no faults is suspect if kind is used."""
    inventory = pd.DataFrame({"id": range(40), "kind": ["x", "y"] * 20, "site": list("ppqq") * 10})
    log = pd.DataFrame({"component": np.repeat(range(2, 40, 2), 3)})
    learned = diagsim.learn(inventory, log, **options)
    assert {influence.name for influence in learned.influences} & {"kind", "site"} == used
    assert (learned.probabilities["0"] > 2 * learned.probabilities["1"]) == ("kind" in used)


def test_columns_and_cells_may_be_named_by_numbers():
    inventory = pd.DataFrame([["a", 1, 5, "x"], ["b", 3, 1, "y"]])
    log = pd.DataFrame([["a", 3, "2020-01-01"], ["b", 4, "2020-03-07"], ["b", 3, "2021-02-09"]])
    learned = diagsim.learn(
        inventory,
        log,
        learner="uniform",
        id=0,
        exposure=np.int64(1),
        consequence=2,
        exclude=3,
        component=0,
        time=2,
        where={1: np.float64(3)},
    )
    assert (learned.faults, learned.probabilities.tolist()) == (2, [0.25, 0.75])
    assert learned.ranking["consequence"].tolist() == [5, 1]
    assert learned.columns["3"] == "left out, as asked"


def test_ids_that_lost_their_zeros_are_matched(learn):
    result = learn("component\n17\n230\n17\n17\n", inventory="id\n00017\n00230\n").json
    assert result["probabilities"] == {"00017": 0.75, "00230": 0.25}


def test_an_encoding_applies_to_both_tables(cli, tmp_path):
    (tmp_path / "i.csv").write_text("id\nZürich\nBern\n", encoding="cp1252")
    (tmp_path / "f.csv").write_text("component\nZürich\n", encoding="cp1252")
    files = tmp_path / "i.csv", tmp_path / "f.csv"
    assert cli("learn", *files, "--encoding", "cp1252", "--json").json["faults"] == 1


LOG = "component,date\na,2020-01-05\nb,2021-03-01\na,2022-06-01\nc,2023-01-01\n"


def test_two_digit_years_of_service_lie_before_the_logs_end(learn):
    result = learn(LOG, inventory="id,in_service\na,15-Mar-75\nb,15-Mar-45\nc,15-Mar-05\n").json
    assert result["faults"] == 4


@pytest.mark.parametrize("never", ["9999-12-31", "0000-00-00", "NULL"])
def test_a_databases_never_means_still_in_service(learn, never):
    result = learn(LOG, inventory=f"id,retired\na,{never}\nb,2022-01-01\nc,{never}\n").json
    assert result["probabilities"] == pytest.approx({"a": 2 / 3, "b": 0, "c": 1 / 3})


def test_null_is_an_empty_date(learn):
    null, empty = (
        learn(LOG.replace("2021-03-01", text), inventory="id\na\nb\nc\n").json
        for text in ("NULL", "")
    )
    assert null == empty
    assert (null["faults"], null["window"]["undated_rows"]) == (4, [3])
