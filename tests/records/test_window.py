"""Resolution, the window of observation, and what becomes of each row."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diagsim
from diagsim.common.errors import InputError
from diagsim.learning.evidence import Evidence
from diagsim.records.inventory import Inventory
from diagsim.records.read import read_records
from diagsim.records.reading import Reading

FLEET = pd.DataFrame({"id": list("abcd")})
DAYS = pd.date_range("2020-01-01", "2023-12-31")


def log_of(dates, **columns):
    ids = np.resize(FLEET["id"], len(dates))
    return pd.DataFrame({"component": ids, "date": list(map(str, dates)), **columns})


def totals_on(dates, count=5):
    return log_of(np.repeat(list(map(str, dates)), len(FLEET)), count=count)


def read(log, inventory=FLEET, **options):
    return read_records(inventory, log, Reading.of(options))


def window_of(log, **options):
    seen = read(log, **options).observation
    return seen.start, seen.end, seen.resolution


def every(period, first="2020-01-01", last="2022-12-31"):
    return pd.period_range(first, last, freq=period)


def ends(periods):
    return periods.to_timestamp(how="end").date


@pytest.mark.parametrize(("period", "name"), [("Y", "year"), ("Q", "quarter"), ("M", "month")])
@pytest.mark.parametrize(
    "stamp",
    [
        lambda periods: periods.to_timestamp().date,
        ends,
        lambda periods: periods.to_timestamp(how="end").floor("s"),
        lambda periods: [pd.offsets.BDay().rollback(day).date() for day in ends(periods)],
    ],
    ids=["first day", "last day", "last second", "last working day"],
)
def test_totals_cover_their_periods_however_they_are_dated(period, name, stamp):
    assert window_of(totals_on(stamp(every(period)))) == ("2020-01-01", "2022-12-31", name)


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2021-03-31", "2022-03-31"], ("2020-04-01", "2022-03-31", "year")),
        (["2021-07-01", "2022-07-01"], ("2021-07-01", "2023-06-30", "year")),
        (["2020-12-31", "2021-12-31", "2022-05-20"], ("2020-01-01", "2022-05-20", "year")),
        (["2020-12-31", "2021-12-31", "2022-06-30"], ("2020-01-01", "2022-06-30", "year")),
        (["2021-01-15", "2021-02-15", "2021-03-15"], ("2021-01-01", "2021-03-31", "month")),
        (["2024-01-01", "2024-01-08", "2024-01-15"], ("2024-01-01", "2024-01-21", "week")),
        (["2024-01-07", "2024-01-14", "2024-01-21"], ("2024-01-01", "2024-01-21", "week")),
        (["2024-01-07", "2024-01-08", "2024-01-09"], ("2024-01-07", "2024-01-09", "day")),
        (["2021"], ("2021-01-01", "2021-12-31", "year")),
    ],
)
def test_other_calendars_of_totals(dates, expected):
    assert window_of(totals_on(dates)) == expected


def test_a_few_single_faults_are_not_taken_for_totals():
    dates = ["2020-01-05", "2021-03-01", "2022-06-01", "2023-01-01"]
    assert window_of(log_of(dates)) == ("2020-01-05", "2023-01-01", "day")


def test_totals_of_0_are_observation():
    log = totals_on(ends(every("Y")), count=np.repeat([0, 5, 0], 4))
    assert window_of(log) == ("2020-01-01", "2022-12-31", "year")


@pytest.mark.parametrize(
    "strays",
    [
        ["2025-03-01"],
        ["2102-06-01"],
        ["1950-01-02"] * 30,
        ["2002-05-05", "2024-09-01", "2031-01-01"],
        [f"{year}-02-03" for year in range(2005, 2017)],
        [str(day) for day in pd.date_range("2024-02-10", periods=15, freq="45D").date],
    ],
)
def test_isolated_rows_do_not_set_the_window_and_are_named(strays):
    records = read(log_of([*DAYS.date, *strays]))
    seen = records.observation
    assert (seen.start, seen.end) == ("2020-01-01", "2023-12-31")
    assert seen.isolated_rows == list(range(len(DAYS) + 1, len(DAYS) + len(strays) + 1))
    assert f"1462 ({strays[0]})" in records.notes[0]
    assert Evidence.from_records(records).faults.sum() == len(DAYS) + len(strays)


@pytest.mark.parametrize("stray", ["2023-03-05", "2023-12-31", "2032-12-31", "2011-12-31"])
def test_one_stray_row_is_not_a_years_total(stray):
    log = pd.concat([totals_on(np.repeat(ends(every("Y")), 50), 1), log_of([stray], count=1)])
    assert window_of(log) == ("2020-01-01", "2022-12-31", "year")


def test_a_quiet_season_does_not_isolate_the_next_winters_first_fault():
    winters = DAYS[DAYS.month.isin([12, 1, 2]) & (DAYS <= "2023-12-01")]
    assert read(log_of(winters.date)).observation.isolated_rows == []


def test_a_tenfold_fall_in_the_rate_is_real():
    later = pd.date_range("2024-01-05", "2024-12-31", freq="10D")
    assert read(log_of([*DAYS.date, *later.date])).observation.isolated_rows == []


def test_random_logs_seldom_have_isolated_rows():
    draws = np.random.default_rng(0)
    logs = (log_of(draws.uniform(0, 20_000, size)) for size in (5, 12, 30, 200) * 25)
    assert sum(bool(read(log, dates="hours").observation.isolated_rows) for log in logs) <= 2


@pytest.mark.parametrize(
    "until",
    ["2022", 2022, "2022-12", "2022-12-31", date(2022, 12, 31), np.datetime64("2022-12-31")],
)
def test_until_takes_in_its_whole_day_month_or_year(until):
    records = read(log_of(DAYS + pd.Timedelta(hours=1) * (DAYS.day % 20)), until=until)
    assert (records.observation.end, records.count.sum()) == ("2022-12-31", 1096)


def test_the_limits_set_the_window_even_where_no_row_does():
    log = log_of(["2021-03-04", "2021-05-19", "2022-01-11"])
    limits = {"since": pd.Timestamp("2021-01-01"), "until": np.int64(2022)}
    assert window_of(log, **limits) == ("2021-01-01", "2022-12-31", "day")


def test_a_since_long_before_the_log_is_only_a_filter():
    assert window_of(log_of(DAYS.date), since=2000)[0] == "2020-01-01"
    assert window_of(totals_on(np.repeat(ends(every("Y")), 5)), since=2018)[0] == "2020-01-01"


def test_a_total_that_straddles_a_limit_is_left_out():
    log = totals_on(every("Y", last="2024").to_timestamp().date)
    limits = {"since": "2020-07", "until": "2023-06-30"}
    assert window_of(log, **limits) == ("2021-01-01", "2022-12-31", "year")
    assert read(log, **limits).count.sum() == 40


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"until": "soon"}, "`until` 'soon': write a date such as"),
        ({"since": "2023", "until": "2021"}, "`since` 2023 is not before `until` 2021"),
        ({"until": "2023", "exclude": "date"}, "`until` needs times"),
    ],
)
def test_bad_limits_are_named(options, expected):
    log = log_of(["2021-03-04"])
    with pytest.raises(InputError, match=expected):
        read(log.drop(columns=options.pop("exclude", [])), **options)


def test_the_only_column_of_dates_is_used_and_two_are_left_to_the_user():
    log = log_of(DAYS.date).rename(columns={"date": "Raised"})
    assert "'Raised', the only column of dates" in read(log).notes[0]
    assert read(log).observation.end == "2023-12-31"
    both = read(log.assign(Closed=log["Raised"]))
    assert both.observation is None
    assert "'Raised', 'Closed' all hold dates" in both.notes[0]


def test_a_year_beside_other_details_is_not_taken_for_the_faults():
    log = pd.DataFrame({"component": ["a", "b"], "make": "Volvo", "year": [1998, 2011]})
    assert read(log).observation is None


def test_a_clock_time_beside_the_date_is_passed_over():
    assert window_of(log_of(DAYS.date, time="08:30"))[:2] == ("2020-01-01", "2023-12-31")


def test_past_exposure_is_the_share_of_the_window_and_a_last_total_outlives_its_unit():
    inventory = FLEET.assign(
        in_service=[None, "2022-01-01", None, None], retired=[None, None, "2020-12-30", None]
    )
    records = read(totals_on(ends(every("Y"))), inventory)
    evidence = Evidence.from_records(records)
    assert evidence.faults.tolist() == [15, 5, 5, 15]
    assert evidence.past_exposure == pytest.approx([1, 365 / 1096, 365 / 1096, 1])
    assert evidence.first(3).past_exposure == pytest.approx([1, 0, 1, 1], abs=0.01)


def test_a_unit_retired_in_some_year_keeps_that_years_faults():
    records = read(log_of(DAYS.date), FLEET.assign(retired=["2021", None, None, None]))
    assert Evidence.from_records(records).faults[0] == len(range(0, 731, 4))


@pytest.mark.parametrize(
    ("until", "serving"),
    [(None, [0, 1, 1, 0]), ("2023-12-31", [1, 1, 0, 0]), ("2045", [0, 0, 1, 1])],
)
def test_now_is_the_end_of_observation_and_never_the_clocks(until, serving):
    inventory = FLEET.assign(
        in_service=[None, None, "2024-02-01", "2026-01-01"],
        retired=["2024-01-15", "2026-01-01", None, None],
    )
    assert read(log_of(DAYS.date), inventory, until=until).inventory.is_serving.tolist() == serving


@given(st.lists(st.tuples(st.integers(-5, 25), st.integers(0, 30), st.integers(0, 3)), min_size=1))
def test_hours_served_equal_the_sum_over_components(units):
    start, length, exposure = np.array(units, float).T
    inventory = Inventory(list(map(str, units)), (), exposure, start, start + length)
    times = np.array([0, 2.5, 7, 20])
    expected = [exposure @ (np.clip(start + length, 0, t) - np.clip(start, 0, t)) for t in times]
    assert inventory.hours_served(times) == pytest.approx(expected)


def test_plan_and_compare_take_until(cli, write):
    log = write(log_of(DAYS.date).to_csv(index=False), "log.csv")
    scenario = write("components: [a, b, c, d]\ntests: [{id: t, covers: [a]}]")
    notes = cli("plan", scenario, "--faults", log, "--until", "2020", "--json").json["notes"]
    assert "2020-01-01 to 2020-12-31" in notes[0]
    assert "by 366 faults" in notes[-1]
    compared = diagsim.compare(FLEET, log, until="2020")
    assert (compared.window.end, compared.faults) == ("2020-12-31", 366)


ZONES = ["Europe/Berlin", "Europe/London", "Asia/Kolkata", "Pacific/Auckland", "America/Denver"]


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("form", ["text", "typed", "parquet", "in UTC"])
def test_totals_open_at_local_midnight(zone, form, tmp_path):
    stamps = pd.date_range("2020-01-01", "2022-12-01", freq="MS", tz=zone)
    log = totals_on(stamps.tz_convert("UTC") if form == "in UTC" else stamps)
    if form in ("typed", "parquet"):
        log["date"] = stamps.repeat(len(FLEET))
    if form == "parquet":
        log.to_parquet(log := tmp_path / "log.parquet")
    assert window_of(log) == ("2020-01-01", "2022-12-31", "month")


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "America/Denver"])
@pytest.mark.parametrize("clock", ["18:00", "23:59:59"])
def test_totals_stamped_late_on_the_last_day_close_their_month(zone, clock):
    stamps = pd.DatetimeIndex([f"{day} {clock}" for day in ends(every("M"))], tz=zone)
    for log in totals_on(stamps), totals_on(stamps).assign(date=stamps.repeat(len(FLEET))):
        assert window_of(log) == ("2020-01-01", "2022-12-31", "month")


def test_midnight_in_utc_opens_a_month_in_whatever_zone_it_is_shown():
    stamps = pd.date_range("2020-01-01", "2022-12-01", freq="MS", tz="UTC")
    log = totals_on(stamps.tz_convert("America/Denver"))
    assert window_of(log) == ("2020-01-01", "2022-12-31", "month")
