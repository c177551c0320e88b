"""Workbooks that diagsim writes, as another library reads them."""

import math

import openpyxl
import pandas as pd
import pytest

import diagsim
from diagsim.tables.workbook_writer import write_workbook
from diagsim.tables.writer import streaming, write_table

NAMES = ["007", "1E5", "=1+1", "{=A1}", "1-2", "Kühlpumpe 冷却", "<r>&</r>", "http://a.b", " a "]


def cells(path):
    return [[cell.value for cell in row] for row in openpyxl.load_workbook(path).active]


def test_out_writes_a_workbook_in_which_names_stay_text(tmp_path):
    ids = [name.strip() for name in NAMES]
    found = diagsim.learn(
        pd.DataFrame({"id": ids}), pd.DataFrame({"component": ids[:3]}), out=tmp_path / "a.xlsx"
    )
    header, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {(row[0].value, row[0].data_type) for row in rows} == {(name, "s") for name in ids}
    at = [cell.value for cell in header].index("probability")
    assert [row[at].value for row in rows] == pytest.approx(list(found.ranking["probability"]))


def test_each_value_keeps_its_type_and_the_bytes_repeat(tmp_path):
    day = pd.Timestamp("2024-03-01 08:30")
    frame = pd.DataFrame(
        {"=n": [1.5, math.nan], "far": [math.inf, 2], "ok": [True, False], "on": [day, pd.NaT]}
    )
    write_table(frame, path := tmp_path / "a.xlsx")
    assert cells(path) == [list(frame), [1.5, "inf", True, day], [None, 2, False, None]]
    first = path.read_bytes()
    write_table(frame, path)
    assert path.read_bytes() == first


def test_pieces_follow_each_other_and_too_many_leave_the_old_file(tmp_path, monkeypatch):
    def write_in_pieces(count):
        with streaming(tmp_path / "log.xlsx") as write:
            for _ in range(count):
                write(pd.DataFrame({"id": pd.Categorical(NAMES)}))

    monkeypatch.setattr("diagsim.tables.workbook_writer.MOST_ROWS", 2 * len(NAMES))
    write_in_pieces(2)
    with pytest.raises(diagsim.InputError, match=r"log\.xlsx: an Excel sheet holds 18 rows"):
        write_in_pieces(3)
    assert cells(tmp_path / "log.xlsx") == [[name] for name in ["id", *NAMES, *NAMES]]
    assert len(list(tmp_path.iterdir())) == 1


def test_a_text_that_excel_would_cut_is_refused(tmp_path):
    with pytest.raises(diagsim.InputError, match="row 2 has a longer text"):
        write_table(pd.DataFrame({"id": ["a", "b" * 40_000]}), tmp_path / "a.xlsx")


def test_every_table_gets_a_sheet_whatever_its_name(tmp_path):
    names = ["a/b", "A:b", "History", *(f"{'x' * 30}{n}{'y' * 30}" for n in range(3))]
    tables = {name: pd.DataFrame({"name": [name]}) for name in names}
    write_workbook(tables, tmp_path / "a.xlsx")
    assert [sheet["A2"].value for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")] == names
