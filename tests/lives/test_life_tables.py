"""`fit` on life tables as people write them, against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import diagsim

AGES, FAILED = [410, 560, 690, 760, 850, 930, 1040, 1150], [1, 1, 0, 1, 1, 0, 1, 0]


@pytest.fixture
def fit(cli, write):
    return lambda text, *options: cli("fit", write(text, "lives.csv"), *options)


def table(header, failure, suspension, age="{}"):
    rows = (
        f"{age.format(a)},{failure if f else suspension}" for a, f in zip(AGES, FAILED, strict=True)
    )
    return "\n".join([header, *rows]) + "\n"


@pytest.fixture(scope="module")
def expected():
    censored = stats.CensoredData.right_censored(AGES, np.logical_not(FAILED))
    shape, _, scale = stats.weibull_min.fit(censored, floc=0)
    return shape, scale


@pytest.mark.parametrize(
    ("text", "options", "unit", "size"),
    [
        (table("time,failed", 1, 0), (), None, 1),
        (table("Time,Failed? (1/0)", "1.0", "0.0"), (), None, 1),
        (table("Seal lives\nExported on Monday\n\nAge (days),F/S", "F", "s"), (), "days", 1),
        (table("hours,event", "Failed", "Right-Censored"), (), "hours", 1),
        (table("km,censored", 0, 1), (), "km", 1),
        (table("life,failed", "T", "F"), (), None, 1),
        (table("time,failed", "x", ""), (), None, 1),
        (table("time,status", "failure", "replaced"), (), None, 1),
        (table("time,status", "replaced", "running"), (), None, 1),
        (table("time,failed", "yes", "no", "{} days"), (), "hours", 24),
        (table("time,failed", 1, 0, "{} cycles"), (), "cycles", 1),
        (table("time,failed", 1, 0, "{}:00:00"), (), "hours", 1),
        (table("t,mode", "wear", "crash"), ("--time", "t", "--failed", "mode=Wear"), None, 1),
        (table("time", "", "+").replace(",", ""), (), None, 1),
    ],
)
def test_spellings_give_scipys_fit(fit, expected, text, options, unit, size):
    found = fit(text, "--distribution", "weibull", "--json", *options).json
    (life,) = found["fits"]
    assert (life["failures"], life["suspensions"], found["unit"]) == (5, 3, unit)
    assert life["parameters"]["shape"]["mean"] == pytest.approx(expected[0], rel=1e-4)
    assert life["parameters"]["scale"]["mean"] == pytest.approx(expected[1] * size, rel=1e-4)


def test_intervals_late_entry_counts_and_mixed_units(fit):
    text = """
        time,failed,after,entry,count
        2 days,1,0,,3
        72 h,1,1 day,12 h,2
        ,0,4 days,,5
        1 week,1,,1 day,1
    """
    (life,) = fit(text, "--distribution", "weibull", "--json").json["fits"]
    shape, scale = (life["parameters"][name]["mean"] for name in ("shape", "scale"))
    law = stats.weibull_min(shape, scale=scale)
    by_hand = 3 * law.logcdf(48) + 2 * np.log((law.sf(24) - law.sf(72)) / law.sf(12))
    by_hand += 5 * law.logsf(96) + law.logpdf(168) - law.logsf(24)
    assert life["log_likelihood"] == pytest.approx(by_hand)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\ntime,failed\n5,1\n-3,1\n", "row 5, column 'time': '-3' is negative"),
        ("time,entry\n5,1\n7,9\n", "row 3: the life ends at 7, before its `entry` at 9"),
        ("time,after\n5,1\n7,9\n", "row 3: `after` (9) is above"),
        ("time,failed\n5,1\n,1\n", "row 3, column 'time': an empty cell is no age"),
        ("time,failed\n5,1\nlong,1\n", "row 3, column 'time': 'long' is not an age"),
        ("time,failed\n5,1\n6,2\n", "row 3, column 'failed': '2' does not say"),
        ("time,failed\n5,1\n6,0\n7,\n", "row 4, column 'failed': an empty cell does not say"),
        ("time\n5 days\n6\n", "row 3, column 'time': '6' has no unit"),
        ("time\n5 days\n6 km\n", "some ages are in km"),
        ("a,b\n1,2\n", "--time"),
        ("time\n", "no lives"),
    ],
)
def test_a_bad_row_is_named(fit, text, message):
    done = fit(text)
    assert done.status == 2
    assert message in done.err


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("time,failed\n100,0\n200,0\n", "No unit has failed, so there is only a bound"),
        ("time,failed\n100,1\n200,0\n", "One failure cannot show"),
        ("time,failed\n100,0\n200,1\n200,1\n", "no finite maximum"),
    ],
)
def test_thin_data_get_a_sentence_a_bound_and_a_figure(fit, tmp_path, text, sentence):
    done = fit(text, "--distribution", "weibull", "--out", tmp_path / "fit.svg")
    assert sentence in done.out
    assert "at least" in done.out
    assert " inf" not in done.out
    assert " nan" not in done.out
    assert (tmp_path / "fit.svg").stat().st_size


def test_groups_and_text_covariates():
    random = np.random.default_rng(0)
    lives = pd.DataFrame({"make": ["x", "X ", "y"] * 40, "site": ["10", "9"] * 60})
    lives["time"] = random.lognormal(5 + (lives["make"] == "y"), 0.3)
    logs = np.log(lives["time"]).groupby(lives["make"] == "y").mean()
    (life,) = diagsim.fit(lives, covariates="make", distribution="lognormal").fits
    assert life.effects["make=y"].mean == pytest.approx(logs[True] - logs[False])
    grouped = diagsim.fit(lives, by=["site", "make"], where="time>0").table
    assert grouped["group"].str.lower().tolist() == ["9/x", "9/y", "10/x", "10/y"]
    assert grouped["failures"].tolist() == [40, 20, 40, 20]


def test_many_groups_are_summed_up_and_names_stay_text(tmp_path):
    names = ["=1+1", "$x_{1$", "_under", *(f"g{at}" for at in range(37))]
    ages = np.random.default_rng(0).weibull(3, (40, 12)) * np.arange(1, 41)[:, None]
    lives = pd.DataFrame({"part": np.repeat(names, 12), "time": ages.ravel()})
    fitted = diagsim.fit(lives, by="part", distribution="weibull", out=tmp_path / "fits.csv")
    assert "the 30 of 40 groups" in repr(fitted)
    assert "'=1+1" in (tmp_path / "fits.csv").read_text()
    legend = [text.get_text().strip() for text in fitted.plot().legends[0].get_texts()]
    assert {"=1+1 (Weibull)", "$x_{1$ (Weibull)", "_under (Weibull)"} < set(legend)
    assert legend[-1].startswith("36 groups")


@pytest.mark.parametrize(
    ("header", "options", "is_log"),
    [
        ("component,date,hours", {}, True),
        ("component,raised,cost", {}, True),
        ("asset,raised,hours", {"component": "asset"}, True),
        ("component,tested,time", {}, False),
        ("serial,tested,life", {}, False),
        ("component,date,hours", {"time": "hours"}, False),
    ],
)
def test_a_table_alone_is_a_log_if_it_goes_by_dates(header, options, is_log):
    rows = [("A", "2020-01-05", 3), ("B", "2020-03-17", 8), ("A", "2020-07-29", 5)]
    fitted = diagsim.fit(pd.DataFrame(rows, columns=header.split(",")), **options)
    assert (fitted.window is not None) == is_log


def test_a_log_with_no_column_of_components_asks_for_one(fit):
    assert "--component" in fit("BasicStart,Asset\n2020-01-05,A\n2020-03-17,B\n").err
