"""Spells of life, against hand-worked histories and a unit-by-unit walk."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.records.read import read_records
from diagsim.records.reading import Reading
from diagsim.records.spells import spells_of


def log(*rows):
    return pd.DataFrame(rows, columns=["component", "time", "count"][: len(rows[0])])


def spells(inventory, faults, minimal=False, **options):
    records = read_records(pd.DataFrame(inventory), faults, Reading.of(options))
    return spells_of(records, minimal_repair=minimal)


def listed(found, unit=1):
    columns = found.component, found.entry / unit, found.time / unit, found.faults
    return list(zip(*(column.tolist() for column in columns), strict=True))


PUMPS = {"id": ["A", "B", "C"], "in_service": [100, 0, None], "retired": [None, 700, None]}
FAULTS = log(("A", 300), ("B", 250), ("C", 400), ("A", 800))


def test_faults_renewals_retirement_and_late_entry():
    renewals = log(("A", 300), ("A", 500))
    found = spells(PUMPS, FAULTS, replacements=renewals, since=50, until=1000)
    assert listed(found) == [
        *[(0, 0, 200, 1), (0, 0, 200, 0), (0, 0, 300, 1), (0, 0, 200, 0)],
        *[(1, 50, 250, 1), (1, 0, 450, 0)],
        *[(2, 0, 350, 1), (2, 0, 600, 0)],
    ]
    assert np.flatnonzero(found.may_be_younger).tolist() == [4]
    assert np.flatnonzero(found.age_unknown).tolist() == [6]
    np.testing.assert_array_equal(found.present.age, [200, np.nan, 600])


def test_a_mended_unit_keeps_its_age_until_it_is_replaced():
    found = spells(PUMPS, FAULTS, True, replacements=log(("A", 500)), since=50, until=1000)
    assert listed(found)[:4] == [(0, 0, 200, 1), (0, 200, 400, 0), (0, 0, 300, 1), (0, 300, 500, 0)]
    np.testing.assert_array_equal(found.present.age, [500, np.nan, 950])
    assert found.present.unknown.tolist() == [False, False, True]


def test_rows_before_since_tell_the_age():
    found = spells(PUMPS, FAULTS, replacements=log(("C", 20)), since=350, until=1000)
    assert [row for row in listed(found) if row[1]] == [
        (0, 50, 500, 1),
        (1, 100, 450, 0),
        (2, 330, 380, 1),
    ]
    assert not found.age_unknown.any()


def test_a_unit_that_never_failed_is_at_least_as_old_as_the_log():
    units = {"id": ["A", "B", "C"], "in_service": [0, 0, None]}
    now = spells(units, log(("A", 300), ("A", 500)), since=200, until=600).present
    assert now.age.tolist() == [100, 600, 400]
    assert now.watched.tolist() == [100, 400, 400]
    assert now.may_be_younger.tolist() == [False, True, False]
    assert now.unknown.tolist() == [False, False, True]


def test_lives_between_dates_are_whole_days_and_a_day_has_one_failure():
    units = {"id": ["A"], "in_service": ["2020-01-01"], "retired": ["2020-12-31"]}
    faults = log(("A", "2020-03-01"), ("A", "2020-03-01"), ("A", "2020-12-31"))
    renewals = log(("A", "2020-03-01 16:30"), ("A", "2020-06-09 12:00"))
    found = spells(units, faults, replacements=renewals, since="2020")
    assert listed(found, 24) == [(0, 0, 60, 1), (0, 0, 100, 0), (0, 0, 205, 1)]
    assert "1 fault on the same date" in found.notes[0]


def test_a_failure_on_the_first_day_came_within_half_a_day():
    units = {"id": ["A"], "in_service": ["2020-01-01"]}
    found = spells(units, log(("A", "2020-01-01"), ("A", "2020-04-10"), ("A", "2020-09-03")))
    assert (found.after[0], found.time[0], found.time[1]) == (0, 12, 2400)


def test_months_give_intervals_and_totals_only_a_rate():
    units = {"id": ["A"], "in_service": ["2020-01-01"]}
    months = pd.date_range("2020-01-01", periods=12, freq="MS")
    found = spells(units, log(*(("A", day, int(day.month in (4, 9))) for day in months)))
    assert (found.after[:2] / 24).tolist() == [91, 138]
    assert (found.time[:2] / 24).tolist() == [121, 168]
    totals = spells(units, log(*(("A", day, 4) for day in months)))
    assert totals.too_coarse
    assert (totals.faults.sum(), (totals.end - totals.start).sum()) == (48, 366 * 24)


def test_a_gap_in_the_log_is_not_watched():
    days = pd.date_range("2018-01-01", "2022-12-31", freq="3D")
    days = days[(days < "2020-03-01") | (days > "2020-09-01")]
    found = spells({"id": ["A", "B"]}, log(*(("A", day) for day in days)), since="2018")
    idle = found.component == 1
    assert found.age_unknown[idle].tolist() == [True, True]
    assert found.time[idle].sum() / 24 == pytest.approx(1826 - 186, abs=4)
    assert found.may_be_younger.sum() == 1


def test_an_undated_fault_still_counts():
    found = spells({"id": ["A"], "in_service": [0]}, log(("A", 10), ("A", 90), ("A", None)))
    assert listed(found) == [(0, 0, 10, 1), (0, 0, 40, 1), (0, 0, 40, 1)]


def test_a_log_that_began_long_after_the_fleet_is_not_taken_as_quiet_years():
    faults = log(*(("A", 90_000 + 100 * n) for n in range(30)))
    for options in {}, {"since": 0}:
        found = spells({"id": ["A"], "in_service": [0]}, faults, **options)
        assert listed(found)[0] == (0, 89_900, 90_000, 1)


def test_since_opens_the_window_for_a_new_fleet_that_wears_out():
    lives = 1000 * np.random.default_rng(0).weibull(5, 200)
    units = {"id": range(200), "in_service": 0}
    found = spells(units, log(*enumerate(lives)), since=0)
    assert not found.entry.any()
    np.testing.assert_allclose(found.time[found.failed], lives)


def test_a_renewal_of_an_unknown_unit_names_its_row():
    with pytest.raises(diagsim.InputError, match=r"replacements.*first in row 2: 'Z'"):
        spells(PUMPS, FAULTS, replacements=log(("A", 500), ("Z", 600)))


hours = st.lists(st.tuples(st.sampled_from("ABC"), st.integers(1, 39)), min_size=1, unique=True)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(hours, hours, st.booleans())
def test_spells_equal_a_walk_through_each_unit(faults, renewals, minimal):
    units = {"id": list("ABC"), "in_service": 0}
    options = {"replacements": log(*renewals), "since": 0, "until": 40}
    records = read_records(pd.DataFrame(units), log(*faults), Reading.of(options))
    if records.window.start:
        return
    expected = []
    for at, unit in enumerate("ABC"):
        born = last = 0
        for hour in range(1, 41):
            failed, renewed = (unit, hour) in faults, (unit, hour) in renewals
            if failed or renewed or hour == 40:
                expected.append((at, last - born, hour - born, int(failed)))
                last, born = hour, hour if renewed or not minimal else born
    assert listed(spells_of(records, minimal_repair=minimal)) == expected


def test_planned_renewals_on_a_calendar_keep_their_own_days():
    units = {"id": ["A"], "in_service": ["2020-01-01"]}
    quarters = log(*(("A", day) for day in pd.date_range("2020-04-01", periods=7, freq="QS")))
    faults = log(("A", "2020-04-21"), ("A", "2021-02-11"), ("A", "2021-09-03"))
    found = spells(units, faults, replacements=quarters, since="2020", until="2021")
    assert listed(found, 24)[:3] == [(0, 0, 91, 0), (0, 0, 20, 1), (0, 0, 71, 0)]


def test_the_lone_first_failure_of_a_new_fleet_counts():
    hours = [3000, *(10_000 * np.linspace(0.2, 1, 40) ** (1 / 3))]
    found = spells({"id": range(41), "in_service": 0}, log(*enumerate(hours)))
    assert found.faults.sum() == 41
    assert not found.entry.any()


def test_two_late_faults_do_not_vouch_for_the_years_before():
    found = spells({"id": ["A"], "in_service": [0]}, log(("A", 90_000), ("A", 91_000)))
    assert found.entry[0] == 89_000


def test_a_single_fault_is_not_a_window_of_one_day():
    fault = log(("A", "2021-01-01"))
    found = spells({"id": ["A", "B"], "in_service": ["2020-01-01", "2020-12-01"]}, fault)
    assert listed(found, 24)[0] == (0, 0, 366, 1)
    with pytest.raises(diagsim.InputError, match="give `since` and `until`"):
        spells({"id": ["A"]}, fault)
