"""The present rate, against logs whose truth is known."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import diagsim


def fleet(size, **columns):
    return pd.DataFrame({"id": range(size), **columns})


def regular(faults, size, first="2020-01-01", last="2024-11-30"):
    dates = pd.date_range(first, last, periods=faults).normalize()
    return pd.DataFrame({"component": np.arange(faults) % size, "date": dates})


def on(day, faults, size):
    return regular(faults, size, day, day)


@pytest.fixture
def rates(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("rates")


@pytest.mark.parametrize("kind", ["steady", "growing", "shrinking", "seasonal", "rising"])
def test_the_study_in_brief(rates, kind):
    """Too few logs to hold 92% itself: a true 95% fails these limits about once in 100 times."""
    found = [
        rates.study(kind, form, 2000, range(6 * at, 6 * at + 6))
        for at, form in enumerate(rates.FORMS)
    ]
    medians, totals, components = np.array(found).T
    assert medians == pytest.approx(1, abs=0.1)
    assert totals.mean() >= 20 / 24
    assert components.mean() >= 0.92


def test_a_thin_tail_is_pointed_out_with_a_remedy_that_works():
    body = regular(1200, 20, "2020-01-01", "2022-12-31")
    log = pd.concat([body, regular(40, 20, "2023-01-20", "2024-12-31")])
    learned = diagsim.learn(fleet(20), log)
    note = learned.notes[-1]
    assert f"now come at {learned.faults_per_year:.0f} a year, against 248 on average" in note
    assert "The rate changed, most clearly after 2022-12-31" in note
    assert note.endswith("give `until='2022-12-31'`.")
    mended = diagsim.learn(fleet(20), log, until="2022-12-31")
    assert mended.faults_per_year == pytest.approx(400, rel=0.02)
    assert not any("on average" in note for note in mended.notes)


@pytest.mark.parametrize(("later", "is_far"), [(60, False), (400, True)])
def test_a_rise_is_pointed_out_if_it_doubles_the_average(later, is_far):
    times = np.append(np.linspace(0, 60_000, 150), np.linspace(60_000, 80_000, later))
    notes = diagsim.learn(fleet(1), pd.DataFrame({"component": 0, "time": times})).notes
    assert any("after hour 60000." in note for note in notes) == is_far


def test_a_fall_that_retirements_explain_is_put_down_to_them():
    inventory = fleet(10, retired=[None] + ["2022-12-31"] * 9)
    log = pd.concat(
        [regular(1200, 10, "2020-01-01", "2022-12-31"), regular(80, 1, "2023-01-09", "2024-12-31")]
    )
    note = diagsim.learn(inventory, log).notes[-1]
    assert "against 256 on average over the window, or 40 with the components" in note
    assert "What is in service changed, most clearly after 2022-12-31" in note


def test_few_faults_still_follow_a_rise(rates):
    median, total, components = rates.study("rising", "monthly", 100, range(60))
    assert median == pytest.approx(1, abs=0.1)
    assert min(total, components) >= 0.92


@pytest.mark.parametrize(("size", "each"), [(200, 1), (20, 2), (1, 10**6)])
def test_three_yearly_totals(size, each):
    log = pd.concat(on(f"{year}-12-31", size, size) for year in (2020, 2021, 2022))
    learned = diagsim.learn(fleet(size), log.assign(count=each))
    assert learned.faults_per_year == pytest.approx(size * each, rel=0.002)
    assert learned.faults_per_exposure_year.mean == pytest.approx(each, rel=0.002)


def test_one_years_total_has_garwoods_interval():
    learned = diagsim.learn(fleet(1), pd.DataFrame({"component": [0], "year": 2021, "count": 9}))
    found = learned.faults_per_year_interval
    exact = stats.chi2.ppf([0.025, 0.975], [18, 20]) / 2
    assert [found.mean, found.low, found.high] == pytest.approx([9, *exact], rel=0.02)


def test_no_faults_in_a_known_window_bound_the_rate():
    log = pd.DataFrame({"component": [], "date": []})
    found = diagsim.learn(fleet(3), log, since=2021, until=2022).faults_per_year_interval
    assert [found.mean, found.high] == pytest.approx([0, -np.log(0.025) / 2], rel=0.01)


def test_one_date_gives_no_rate_and_says_why():
    learned = diagsim.learn(fleet(5), on("2021-05-06", 40, 5))
    assert learned.faults_per_year is None
    assert "`since` and `until`" in learned.notes[0]


def test_the_faults_that_open_and_close_a_window_do_not_inflate_the_rate():
    log = pd.DataFrame({"component": 0, "time": np.arange(5) * 8760})
    assert diagsim.learn(fleet(1), log).faults_per_year == pytest.approx(1, rel=0.01)
    log = pd.DataFrame({"component": 0, "date": ["2020-03-11", "2021-01-20", "2022-03-10"]})
    assert diagsim.learn(fleet(1), log).faults_per_year == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(
    ("day", "expected"), [("2024-12-31", 27.8), ("2022-06-15", 28), ("2019-12-20", 20)]
)
def test_a_batch_is_spread_over_the_window_unless_it_is_a_backlog(day, expected):
    learned = diagsim.learn(fleet(20), pd.concat([regular(100, 20), on(day, 40, 20)]))
    assert learned.faults_per_year == pytest.approx(expected, rel=0.03)
    assert learned.faults_per_year_interval.low < 20
    assert learned.window.batch_days == [day]


def test_one_late_row_changes_neither_the_rate_nor_the_shares():
    log = regular(1461, 2, last="2023-12-31")
    log.loc[:360:10, "component"] = 2
    learned = diagsim.learn(fleet(3), pd.concat([log, on("2025-03-01", 1, 1)]))
    assert learned.faults_per_year == pytest.approx(365, rel=0.01)
    assert learned.probabilities["2"] < 0.01


def test_months_that_were_not_logged_are_not_months_without_faults():
    log = regular(1800, 4)
    log = log[~log["date"].between("2024-01-01", "2024-07-31")]
    learned = diagsim.learn(fleet(4, in_service=[None] * 3 + ["2023-01-01"]), log)
    assert learned.window.gaps == [("2024-01-01", "2024-07-31")]
    assert learned.ranking["faults_per_year"].tolist() == pytest.approx([91.5] * 4, rel=0.03)


@pytest.mark.parametrize(("counts", "expected"), [([], 40), ([0], 32)])
def test_a_missing_year_is_not_a_year_of_zeros(counts, expected):
    totals = [on(f"{year}-12-31", 20, 20).assign(count=2) for year in (2018, 2019, 2021, 2022)]
    zeros = [on("2020-12-31", 20, 20).assign(count=count) for count in counts]
    learned = diagsim.learn(fleet(20), pd.concat(totals + zeros))
    assert learned.faults_per_year == pytest.approx(expected, rel=0.06)


def test_a_last_year_that_is_not_over_is_no_fall_unless_until_says_so():
    log = pd.DataFrame({"component": 0, "year": range(2019, 2024), "count": [400] * 4 + [100]})
    unsure = diagsim.learn(fleet(1), log)
    assert unsure.faults_per_year == pytest.approx(400, rel=0.01)
    assert unsure.faults_per_year_interval.low < 100
    assert "`until='2023-12-31'`" in unsure.notes[-1]
    assert diagsim.learn(fleet(1), log, until=2023).faults_per_year < 120


def test_counts_read_at_uneven_times_are_not_clumps():
    hours = np.cumsum([0, 3000, 5000, 8000, 4000, 6000, 2000, 7000])
    log = pd.DataFrame({"component": 0, "time": hours, "count": np.diff(hours, prepend=0) // 20})
    found = diagsim.learn(fleet(1), log).faults_per_year_interval
    assert found.mean == pytest.approx(438, rel=0.01)
    assert found.high < 1.2 * 438


def test_faults_that_come_in_tens_are_less_sure_than_as_many_single_ones():
    def reach(count):
        hours = np.random.default_rng(0).uniform(0, 40_000, 300 // count)
        log = pd.DataFrame({"component": 0, "time": hours, "count": count})
        found = diagsim.learn(fleet(1), log).faults_per_year_interval
        return np.log(found.high / found.low)

    assert reach(10) > 2 * reach(1)


def test_rows_with_no_date_count():
    log = regular(1000, 2).astype({"date": str})
    log.loc[5::10, "date"] = ""
    learned = diagsim.learn(fleet(2), log)
    assert (learned.faults, learned.window.undated_rows[:2]) == (1000, [6, 16])
    assert learned.faults_per_year == pytest.approx(1000 / 4.92, rel=0.02)
    assert learned.ranking["faults_per_year"].tolist() == pytest.approx([500 / 4.92] * 2, rel=0.03)


def test_retired_units_take_their_faults_with_them():
    learned = diagsim.learn(fleet(10, retired=[None] * 2 + ["2024-12-01"] * 8), regular(100, 10))
    assert learned.ranking["faults_per_year"].tolist() == pytest.approx([2] * 2 + [0] * 8, rel=0.03)


def test_retiring_the_worst_unit_lowers_the_rate_by_its_own():
    log = pd.concat([regular(500, 5), regular(900, 1)])
    learned = diagsim.learn(fleet(5, retired=["2024-11-30"] + [None] * 4), log)
    assert learned.faults_per_year == pytest.approx(400 / 4.92, rel=0.05)


def test_new_units_add_to_the_rate_and_a_quiet_month_does_not_make_them_reliable():
    inventory = fleet(30, in_service=["2019-01-01"] * 10 + ["2024-11-01"] * 20)
    learned = diagsim.learn(inventory, regular(100, 10))
    assert learned.ranking["faults_per_year"].tolist() == pytest.approx([2] * 30, rel=0.1)


def test_new_units_that_clearly_fail_more_are_told_apart():
    inventory = fleet(30, in_service=["2019-01-01"] * 10 + ["2024-09-01"] * 20)
    early = regular(60, 20, first="2024-09-02")
    log = pd.concat([regular(100, 10), early.assign(component=early["component"] + 10)])
    rates = diagsim.learn(inventory, log).ranking.set_index("id")["faults_per_year"]
    assert rates["20"] / rates["0"] == pytest.approx(6, rel=0.2)


def test_the_total_is_less_sure_when_most_units_are_of_a_make_never_seen():
    def reach(new_make):
        inventory = fleet(30, make=list("ab") * 5 + [new_make] * 20)
        inventory["in_service"] = [None] * 10 + ["2024-11-29"] * 20
        log = pd.concat(
            [regular(500, 10), regular(500, 5).assign(component=lambda f: 2 * f.component)]
        )
        found = diagsim.learn(inventory, log).faults_per_year_interval
        return np.log(found.high / found.low)

    assert reach("c") > 2 * reach("a")


def test_a_components_interval_includes_the_totals():
    learned = diagsim.learn(fleet(2), regular(40, 2))
    total, first = learned.faults_per_year_interval, learned.ranking.iloc[0]
    assert first["per_year_low"] <= total.low * first["probability"]
    assert first["per_year_high"] >= total.high * first["probability"]


def test_a_rate_that_rose_and_fell_is_taken_from_its_latest_years():
    yearly = [100, 300, 900, 900, 400, 200, 200, 200]
    log = pd.concat(regular(n, 3, f"{y}-01-01", f"{y}-12-31") for y, n in enumerate(yearly, 2010))
    assert diagsim.learn(fleet(3), log).faults_per_year == pytest.approx(200, rel=0.05)


@pytest.mark.parametrize("last", ["2020-12-31", "2021-06-30", "2023-02-28"])
def test_seasons_are_averaged_out_wherever_the_log_ends(last):
    days = pd.date_range("2020-01-01", last)
    counts = np.round(10 + 8 * np.cos(2 * np.pi * (days.day_of_year - 30) / 365))
    log = pd.DataFrame({"component": 0, "date": days, "count": counts})
    assert diagsim.learn(fleet(1), log).faults_per_year == pytest.approx(3650, rel=0.02)


def test_a_simulated_log_gives_the_rate_of_one_history():
    log = pd.DataFrame({"component": 0, "time": np.arange(400) * 87.6, "run": np.arange(400) % 4})
    assert diagsim.learn(fleet(1), log).faults_per_year == pytest.approx(25, rel=0.01)


def test_the_result_states_its_window(cli, write):
    log = write(regular(100, 2).to_csv(index=False), "log.csv")
    files = write("id\n0\n1\n", "inventory.csv"), log
    result = cli("learn", *files, "--until", "2024-12", "--json").json
    assert (result["window"]["start"], result["window"]["end"]) == ("2020-01-01", "2024-12-31")
    assert result["faults_per_year"] == result["faults_per_year_interval"]["mean"]
    assert "Observed from 2020-01-01 to 2024-11-30" in cli("learn", *files).out


_DAY = st.integers(0, 40) | st.integers(0, 4000) | st.integers(0, 12).map(lambda n: 365 * n)


@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.integers(0, 2), _DAY | st.none(), st.sampled_from([0, 1, 1, 50]))),
    st.tuples(*[_DAY | st.none()] * 4),
    st.sampled_from(["blend", "frequency"]),
)
def test_any_log_gives_an_ordered_finite_rate_or_none(rows, days, learner):
    def dated(day):
        return None if day is None else str(np.datetime64("2010-01-01") + day)

    log = pd.DataFrame(
        [(c, dated(d), n) for c, d, n in rows], columns=["component", "date", "count"]
    )
    started, retired, since, until = map(dated, days)
    inventory = fleet(3, in_service=[None, started, None], retired=[None, None, retired])
    try:
        learned = diagsim.learn(inventory, log, since=since, until=until, learner=learner)
    except diagsim.InputError:
        return
    assert learned.probabilities.sum() == pytest.approx(1)
    if found := learned.faults_per_year_interval:
        assert 0 <= found.low <= found.mean <= found.high < np.inf
        assert found.mean <= 3 * 365 * 200 * log["count"].sum()
