import math
from datetime import date, datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagsim import InputError
from diagsim.tables.categories import categorise
from diagsim.tables.reader import read_table
from diagsim.tables.values import Spelling, amounts, as_date, holds_dates, times


def column(cells, name="time"):
    return read_table(pd.DataFrame({name: pd.Series(cells, dtype=object)}), role="log")


def hours_of(cells, name="time", dates=None, **options):
    return times(column(cells, name), name, Spelling(dates), **options)


def days_of(cells, name="time", **options):
    hours, dated = hours_of(cells, name, **options)
    assert dated
    return [None if math.isnan(hour) else as_date(hour) for hour in hours]


def since_1970(*fields):
    return datetime(*fields, tzinfo=timezone.utc).timestamp() / 3600


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 16:15:00.0000000",
        "2024-01-31T16:15:00Z",
        "2024-01-31 17:15:00.000 +0100",
        "2024/01/31 21:45:00+05:30",
        "2024-01-31 16:15:00 UTC",
        "2024-01-31 16:15:00 +0000 UTC",
        "2024-01-31 17:15:00 Europe/Berlin",
        "2024-01-31T17:15+01:00[Europe/Paris]",
        "2024-01-31-16.15.00.000000",
        "31-JAN-24 04.15.00.000000 PM",
        "31-JAN-24 11.15.00.000000000 AM AMERICA/NEW_YORK",
        "Jan 31 2024  4:15PM",
        "Jan 31 2024 4:15:00:000PM",
        "31JAN2024:16:15:00",
        "01/31/2024 10:15 CST",
        "1/31/2024 12:15 PM EDT",
        "#1/31/2024 4:15:00 PM#",
        "Wed Jan 31 08:15:00 PST 2024",
        "Wed, 31 Jan 2024 10:15:00 -0600",
        "Wed Jan 31 2024 17:15:00 GMT+0100 (Central European Standard Time)",
        "Wednesday, January 31st, 2024 at 4:15 p.m.",
        "31.01.2024, 17:15 MEZ",
        "31 janv. 2024 16h15",
        "2024年1月31日 16:15",
        "2024-Jan-31 16:15",
        "20240131T161500Z",
        "20240131 16:15",
        "20240131161500",
        "202401311615",
        "/Date(1706717700000)/",
        "1706717700000",
        1706717700_000_000,
        1706717700_000_000_000,
        datetime(2024, 1, 31, 18, 15, tzinfo=timezone(timedelta(hours=2))),
        np.datetime64("2024-01-31T16:15"),
    ],
)
def test_one_moment_as_databases_and_people_write_it(text):
    hours, dated = hours_of([text])
    assert dated
    assert hours[0] == pytest.approx(since_1970(2024, 1, 31, 16, 15), abs=1e-6)


def test_a_region_has_its_summer_time():
    hours, _ = hours_of(["2024-07-01 12:00 Europe/London", "2024-12-01 12:00 Europe/London"])
    assert (hours % 24).tolist() == [11, 12]


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2030, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%A, %B %d, %Y", "%d%b%Y"]),
    st.sampled_from([" %H:%M:%S", "T%H:%M:%S", " %I:%M:%S %p", " %H.%M.%S"]),
)
def test_what_strftime_writes_is_read_back(moment, day, clock):
    hours, _ = hours_of([moment.strftime(day + clock)], dates="day-first")
    assert hours[0] == pytest.approx(since_1970(*moment.timetuple()[:6]), abs=1e-6)


@given(st.text("0123456789-/.:+ TZPMQWJan²٣", max_size=30) | st.text(max_size=12))
def test_any_text_is_a_time_or_is_refused_by_its_place(text):
    try:
        hours_of(["2024-01-31", text])
    except InputError as error:
        assert "row 2" in str(error)


@pytest.mark.parametrize(
    "cell", ["2024-04", "Apr 2024", "Apr-24", "04/2024", "2024-Q2", "Q2 2024", "2024-W14", 202404]
)
def test_a_month_a_quarter_or_a_week_is_its_first_instant(cell):
    assert hours_of([cell], "month")[0][0] == since_1970(2024, 4, 1)


@pytest.mark.parametrize(
    "text", ["2024-02-30", "31/31/2024", "soon", "2024-01-31 25:00", "5 May", "May 24"]
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(InputError, match=r"row 2.*not a date"):
        hours_of(["2024-01-31", text], dates="day-first")


@pytest.mark.parametrize("spelling", ["15-Mar-{:02}", "15/03/{:02}", "Mar-{:02}"])
@pytest.mark.parametrize(
    ("name", "present", "years"),
    [
        ("in_service", None, [1975, 1998, 2005]),
        ("in_service", None, [1948, 1968, 2026]),
        ("in_service", 2023, [1927, 1930, 1945, 1998, 2024]),
        ("in_service", 2010, [1985, 2005, 2014, 2018]),
        ("in_service", 2060, [1975, 2045]),
        ("retired", 2023, [1988, 2020, 2045]),
    ],
)
def test_two_digit_years_get_their_century(spelling, name, present, years):
    near = present and since_1970(present, 6, 1)
    found = days_of([spelling.format(year % 100) for year in years], name, near=near)
    assert [int(day[:4]) for day in found] == years


@pytest.mark.parametrize(
    "never",
    [
        *["NULL", "\\N", "(null)", "NaT", "n/a", "-", "unknown", "never", "infinity", "  /  /  "],
        *["9999-12-31", "9999-12-31 23:59:59.997", "12/31/9999", "31-DEC-4712", "31-DEC-99"],
        *["0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "00/00/00", "99/99/9999"],
        *["0001-01-01T00:00:00", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01"],
        *["1/0/1900", "2099-12-31", "2999-12-31", "99991231", "00000000", 0, 2958465, time()],
        datetime(9999, 12, 31),
        date.min,
        datetime.min.replace(tzinfo=timezone(timedelta(hours=2))),
    ],
)
def test_never_and_unknown_are_like_an_empty_cell(never):
    assert days_of([never, "2022-01-01", never, None], "retired") == [
        None,
        "2022-01-01",
        None,
        None,
    ]
    assert days_of([never], "retired", on_calendar=True) == [None]


@pytest.mark.parametrize(
    ("real", "never"), [(20220101, 99991231), (20220101, 0), (44562, 0), (2022, 9999)]
)
def test_never_among_dates_that_are_numbers(real, never):
    assert days_of([real, never], "retired", on_calendar=True) == ["2022-01-01", None]


def test_a_short_year_that_may_come_first_needs_an_option():
    days = ["2023-11-02", "2023-12-28", "2024-01-15", "2024-02-09", "2024-03-21"]
    with pytest.raises(InputError, match="`dates='year-first'`"):
        days_of([day[2:] for day in days])
    assert days_of([day[2:] for day in days], dates="year-first") == days
    assert days_of([f"01/01/{year}" for year in range(10, 20)])[0] == "2010-01-01"


def test_one_date_among_notes_raises_no_question():
    table = column(["leak", "worn", "01/02/2024"], "note")
    assert categorise(table, "note", Spelling(), ranges=2)[1] == "3 values"


def test_a_day_zero_among_dates_of_its_time_is_real():
    for days in ["1970-01-01", "1968-07-01", "2001-05-05"], ["1900-01-01", "1905-01-01"]:
        assert days_of(days, "installed") == days
    assert days_of([1970, 2020], "year") == ["1970-01-01", "2020-01-01"]


def test_dates_of_several_kinds_in_one_column():
    cells = [datetime(2024, 1, 31), "1 Feb 2024", 45324, 1998]
    assert days_of(cells) == ["2024-01-31", "2024-02-01", "2024-02-02", "1998-01-01"]
    with pytest.raises(InputError, match=r"row 5.*'12' is not a date"):
        days_of([*cells, 12])


def test_hours_keep_their_zero_and_may_be_unknown():
    hours, dated = hours_of([0, "NULL", 9999, 12.5])
    assert not dated
    np.testing.assert_array_equal(hours, [0, np.nan, 9999, 12.5])


def test_small_numbers_under_the_name_of_a_date_need_an_option():
    with pytest.raises(InputError, match="`dates='hours'`"):
        hours_of([1, 2, 3], "year")


@pytest.mark.parametrize(
    "cell",
    [timedelta(hours=50.5), "50:30", "50:30:00", "2 days 02:30:00", "2 days, 2:30:00", "P2DT2H30M"],
)
def test_a_duration_is_its_hours(cell):
    hours, dated = hours_of([cell, time(1, 30)])
    assert (hours.tolist(), dated) == ([50.5, 1.5], False)
    assert amounts(column([cell, 2]), "time", Spelling()).tolist() == [50.5, 2]


def test_times_of_day_alone_do_not_date_a_log():
    with pytest.raises(InputError, match="time of day with no date"):
        hours_of(["07:45", "3:10 PM"])
    assert hours_of(["07:45"], dates="hours")[0].tolist() == [7.75]


@pytest.mark.parametrize(
    ("spell", "kind"),
    [
        (lambda minutes: f"{minutes // 60}:{minutes % 60:02}", "times of day"),
        (lambda minutes: time(*divmod(minutes, 60)), "times of day"),
        (lambda minutes: time(*divmod(minutes, 60)).strftime("%I:%M %p"), "times of day"),
        (lambda minutes: datetime(1899, 12, 30, *divmod(minutes, 60)), "times of day"),
        (lambda minutes: timedelta(minutes=minutes), "durations"),
    ],
)
def test_clock_times_are_grouped_into_ordered_ranges(spell, kind):
    table = column([spell(minutes) for minutes in range(1435, -1, -5)])
    found, done = categorise(table, "time", Spelling(), ranges=3)
    assert found.states == ("00:00 to 07:55", "08:00 to 15:55", "16:00 to 23:55")
    assert (found.ordered, found.as_it_stands, done) == (3, False, f"{kind} in 3 ranges")


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("opened", ["01/02/2024", "NULL", "03/02/2024"], True),
        ("opened", [date(2024, 1, 1)], True),
        ("StartDate", [20240131, 20240201], True),
        ("order", [20240131, 20240201], False),
        ("updates", [45000, 45001], False),
        ("start", ["07:45", "08:00"], False),
        ("closed", ["9999-12-31", "NULL"], False),
        ("note", ["may leak", "2024-01-31", "seal 12"], False),
    ],
)
def test_whether_a_column_holds_dates(name, cells, expected):
    assert holds_dates(column(cells, name), name, Spelling()) is expected


def test_a_typed_time_keeps_its_seconds():
    hours, dated = hours_of([time(1, 30, 36), time(0, 0, 1, 800_000)], dates="hours")
    assert (hours.tolist(), dated) == (pytest.approx([1.51, 0.0005]), False)
