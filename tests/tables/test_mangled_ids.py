import pandas as pd
import pytest

from diagsim import InputError
from diagsim.tables.reader import read_table


def log_of(*cells):
    return read_table(pd.DataFrame({"unit": cells}), role="log")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("7", "007"),
        (7, "007"),
        ("7.0", "007"),
        ("007", "7"),
        ("1,001", "1001"),
        ("1.1", "1.10"),
        ("1.23E+11", "123456789012"),
        ("1,23457E+11", "123456789012"),
        ("1.20E+04", "12E3"),
        ("1234567890123450000", "1234567890123456789"),
        (float(1234567890123456789), "1234567890123456789"),
        ("123456789012", "1.23E+11"),
        ("1.10", "1.1"),
        ("3-4", "2024-03-04"),
        ("4-Mar", "3-4"),
        ("2-Sep", "SEPT2"),
        ("Oct-75", "10-1975"),
        ("03/04/2024", "3-4"),
        (pd.Timestamp("2024-03-04"), "3-4"),
        (pd.Timestamp("1975-10-01"), "10-75"),
        (pd.Timestamp("2003-01-02"), "1-2-3"),
    ],
)
def test_an_id_that_a_spreadsheet_changed_is_matched_with_a_note(written, meant):
    ids = ["pump", "070", "5-6", "999456789012", meant]
    table = log_of("pump", written, None).matched_to("unit", ids)
    assert table.positions("unit", ids).tolist() == [0, 4, -1]
    assert f"to '{meant}'" in table.notes[0]


@pytest.mark.parametrize(
    ("written", "ids"),
    [
        (["1-2"], ["2-1"]),
        (["1-2-3"], ["3-2-1"]),
        (["1001-05"], ["2001-05"]),
        (["MAR1"], ["JAN3"]),
        (["2024-03-04"], ["2024-04-03"]),
        (["1.10", "1.1"], ["1.1"]),
        (["123000000001", "123000000002"], ["1.23E+11"]),
    ],
)
def test_ids_that_only_resemble_one_another_stay_apart(written, ids):
    assert log_of(*written).matched_to("unit", ids).texts("unit") == written


def test_rounding_is_named_as_the_cause_of_equal_ids():
    with pytest.raises(InputError, match="rounded the ids"):
        log_of("1.23E+11", "1.23E+11").ids("unit")


def test_ids_that_match_or_fit_nothing_are_left_alone():
    table = log_of("7", "8", "P-7", "PUMP")
    assert table.matched_to("unit", ["7", "007", "P-007", "pump"]) is table


@pytest.mark.parametrize(
    ("written", "ids"),
    [
        ("7", ["07", "007"]),
        ("1.23E+11", ["123000000001", "123400000000"]),
        ("4-Mar", ["3-4", "4-3"]),
    ],
)
def test_an_id_that_fits_several_is_not_guessed(written, ids):
    with pytest.raises(InputError, match=r"row 1.*could be any of.*as text"):
        log_of(written).matched_to("unit", ids)
    assert log_of(written).matched_to("unit", ids, strict=False).texts("unit") == [written]
