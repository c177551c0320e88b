from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagsim import InputError
from diagsim.tables import text_files
from diagsim.tables.categories import categorise
from diagsim.tables.reader import read_table
from diagsim.tables.values import Spelling, amounts, as_date, times
from diagsim.tables.writer import streaming, write_table

CLEAN = {"id": ["007", "NA", "c"], "kind": ["café", "None", ""], "size": ["1", "2", "3"]}
BODY = "007,café,1\nNA,None,2\nc,,3\n"
HEADER = "id,kind,size\n"


def contents(table):
    return {name.lower(): table.texts(name) for name in table.columns}


@pytest.fixture(params=["small", "large"])
def read(request, tmp_path, monkeypatch):
    """Through each of the two parsers."""
    monkeypatch.setattr(text_files, "LARGE_BYTES", 0 if request.param == "large" else 10**9)

    def read_text(text, saved_as="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(saved_as))
        return read_table(tmp_path / "table.csv", role="table", **options)

    return read_text


@pytest.mark.parametrize("expected", [(), ("id",)])
@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY,
        "\ufeff" + (HEADER + BODY).replace("\n", "\r\n"),
        (HEADER + BODY).replace("\n", "\r"),
        (HEADER + BODY).replace(",", ";"),
        (HEADER + BODY).replace(",", "\t"),
        "sep=;\n" + (HEADER + BODY).replace(",", ";"),
        (HEADER + BODY).replace(",", ", "),
        (HEADER + BODY).replace("\n", ",\n"),
        "Assets\n\n" + HEADER + BODY,
        "Assets,,\n,,\n" + HEADER + BODY + ",,\n  \n",
        "Exported,2024-01-31\nRows,3\n\n" + HEADER + BODY,
        "ID , Kind,SIZE\n" + BODY + "Total,,6\n",
        HEADER + ",,(mm)\n" + BODY,
        HEADER + ",-,mm\n" + BODY,
        HEADER + "Units,text,m3/h\n" + BODY,
        HEADER + "---,----,---\n" + BODY + "Subtotal,,6\n(3 rows)\n",
        "id,Details,\n,kind,size\n" + BODY,
        HEADER + BODY.replace("NA,", HEADER + "\nNA,"),
        HEADER + BODY.replace("é", "e\u0301").replace("None", ' "None"'),
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(read, text, expected):
    assert contents(read(text, expected=expected)) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("id,id\n1,2\n", "2 columns are called 'id'"),
        (HEADER + "a,b,1\nc,d,2,5\ne,f,3\n", "row 3: 4 cells"),
        (HEADER + 'a,b,1\nc,d,"2\ne,f,3\n', "row 3: a quote"),
        ('id\tnote\na\tleak\nb\t"\nc\t"\na\tseal\n', "row 3: a quote.*ditto"),
        ('id,x,n\na,b,1\nc,","\n', "row 3: a quote.*ditto"),
        ('id,note,n\nP1,ok,1\nP2,"big leak,2\nP3,pipe 6",3\n', "row 3: a quote"),
        (HEADER + BODY * 200 + 'c,",1\nc,",2\n', "row 602: a quote.*ditto"),
        ('id\tnote\npump\t"big leak\nvalve\tpipe 6"\nfan\tok\n', "row 2: a quote"),
        ('id\na\n"\n"\nb\n', "row 3: a quote.*ditto"),
        (HEADER + BODY * 200 + 'c,d,"2\ne,f,3\n', "row 602: a quote"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, expected=["id"])


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    with pytest.raises(InputError, match="row 7, column 'id': 'a' is also in row 4"):
        read("Title\n\nid,x\na,1\n\nb,1\na,2\n").ids("id")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_once_it_is_named(read, encoding):
    with pytest.raises(InputError, match=f"not UTF-8.*`encoding='{encoding}'`"):
        read(HEADER + BODY, saved_as=encoding)
    assert contents(read(HEADER + BODY, saved_as=encoding, encoding=encoding)) == CLEAN


def test_an_encoding_is_advised_only_where_it_can_be_given(read):
    with pytest.raises(InputError, match="CSV UTF-8") as error:
        read(HEADER + BODY, saved_as="cp1252", has_options=False)
    assert "encoding=" not in str(error.value)
    with pytest.raises(InputError, match="unknown encoding 'ansi-ish'"):
        read(HEADER + BODY, encoding="ansi-ish")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "note", ["one, two, three\n" * 5 + "end", "leak;\nseal; worn", "x" * 200_000], ids=len
)
def test_a_cell_may_be_long_and_have_several_lines(read, separator, note):
    table = read(f"id{separator}note\n" + "".join(f'{n}{separator}"{note}"\n' for n in "ab"))
    assert contents(table) == {"id": ["a", "b"], "note": [note, note]}


def test_quotes_within_one_line_lose_no_cell(read):
    table = read('id,note\na,6" pipe\nb,"Big" leak\nc,"x, y" \n')
    assert table.texts("note") == ['6" pipe', "Big leak", "x, y"]


def test_names_that_occur_twice_are_told_apart_by_their_group(read):
    for header in (
        ",Plan,,Actual,\nid,date,n,date,n\n",
        "id,Plan,,Actual,\n,date,n,date,n\n",
        ",Plan,Plan,Actual,Actual\n,date,n,date,n\nid,,,,\n",  # As pandas writes it.
    ):
        table = read(header + "a,1,2,3,4\nb,1,2,3,4\nc,1,2,3,4\n", expected=["id"])
        assert list(table.columns) == ["id", "Plan date", "Plan n", "Actual date", "Actual n"]


def test_a_labelled_row_of_units_is_no_case(read):
    rows = "".join(f",b,1{at}:00,{at}30\n" for at in range(4))
    assert len(read("variables,cause,start,duration\nUnits,,Hour:Minute,mins\n" + rows)) == 4


@pytest.mark.parametrize(
    "text",
    [
        "id,date,loss\na,2024-01-01,part\nb,2024-01-02,none\nc,2024-01-03,none\nd,2024-01-04,Total\n",
        "id,size\nspare,NULL\n1,5\n2,6\n3,7\n",
        "id,,kind\na,spare,\nb,,x\nc,,x\nd,,y\n",
        ",t1,t2\na,,\nb,x,\nc,,x\nd,x,x\n",
    ],
)
def test_records_that_resemble_stray_rows_are_kept(read, text):
    assert len(read(text, expected=["id"])) == 4


def test_excel_parquet_and_dataframes_equal_csv(tmp_path):
    frame = pd.DataFrame({**CLEAN, "kind": ["café", "None", None], "size": [1.0, 2.0, 3.0]})
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["notes"]}).to_excel(book, sheet_name="About", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for source in tmp_path / "t.parquet", tmp_path / "t.xlsx", frame, frame.set_index("id"):
        assert contents(read_table(source, role="table", expected=["id"])) == CLEAN


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    index = pd.MultiIndex.from_tuples([("north", "a"), ("north", "b")], names=["site", "id"])
    pd.DataFrame({"size": [1, 2]}, index).to_excel(tmp_path / "t.xlsx", merge_cells=True)
    assert read_table(tmp_path / "t.xlsx", role="table").texts("site") == ["north", "north"]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        ("1234.5 2.25", ",", [1234.5, 2.25]),
        ('"1,234.5" 2.25', ",", [1234.5, 2.25]),
        ("1.234 5", ",", [1.234, 5]),
        ("1234,5 2,25", ";", [1234.5, 2.25]),
        ("1.234,5 1.000", ";", [1234.5, 1000]),
        ("1\xa0234,5 2", ";", [1234.5, 2]),
        ('"$1,200.50" $3', ",", [1200.5, 3]),
        ("12,5% 1", ";", [0.125, 1]),
        ("1e3 0.125", ";", [1000, 0.125]),
    ],
)
def test_numbers_in_any_spelling(read, cells, separator, expected):
    table = read("".join(f"x{separator}{cell}\n" for cell in ["n", *cells.split(" ")]))
    assert amounts(table, "n", Spelling()).tolist() == expected


def test_an_ambiguous_number_needs_an_option(read):
    table = read("x;n\na;1.234\nb;5\n")
    with pytest.raises(InputError, match=r"row 2.*`decimal='point'`"):
        amounts(table, "n", Spelling())
    assert amounts(table, "n", Spelling(decimal="comma")).tolist() == [1234, 5]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-01-31T10:00:00"],
        ["2024/02/01 00:00:00+00", "2024/1/31"],
        ["01/02/2024", "31/01/2024 10:00"],
        ["2/1/24", "1/31/24 3:15 PM"],
        ["01.02.2024", "31.01.2024"],
        ["1 Feb 2024", "January 31, 2024"],
        ["01-Feb-24", "31-Jan-24"],
        [45323, 45322.5],
        [20240201, 20240131],
        [1706745600, 1706659200],
        [datetime(2024, 2, 1), datetime(2024, 1, 31, 9)],
    ],
)
def test_dates_in_any_spelling(cells):
    hours, dated = times(read_table(pd.DataFrame({"date": cells}), role="log"), "date", Spelling())
    assert (list(map(as_date, hours)), dated) == (["2024-02-01", "2024-01-31"], True)


def test_an_ambiguous_date_needs_an_option():
    table = read_table(pd.DataFrame({"time": ["01/01/2024", "01/02/2024"]}), role="log")
    with pytest.raises(InputError, match=r"row 2.*`dates='day-first'`"):
        times(table, "time", Spelling())
    assert as_date(times(table, "time", Spelling(dates="month-first"))[0][1]) == "2024-01-02"


def test_numbers_that_could_be_hours_or_dates_need_an_option():
    table = read_table(pd.DataFrame({"time": [45323, 45322]}), role="log")
    with pytest.raises(InputError, match="`dates='hours'` or `dates='serial'`"):
        times(table, "time", Spelling())
    assert as_date(times(table, "time", Spelling(dates="serial"))[0][0]) == "2024-02-01"
    assert times(table, "time", Spelling(dates="hours"))[0].tolist() == [45323, 45322]


def test_a_point_is_ambiguous_beside_a_decimal_comma():
    table = read_table(pd.DataFrame({"size": ["1.200", "150"], "length": ["3,5", "2"]}), role="t")
    with pytest.raises(InputError, match="`decimal="):
        amounts(table, "size", Spelling())


def test_spellings_of_one_value_merge():
    cells = ["in use", "in use", "In  Use", "in use.", "\uff49n use", "idle"]
    table = read_table(pd.DataFrame({"state": cells}), role="table")
    assert categorise(table, "state", Spelling(), ranges=4)[0].states == ("idle", "in use")


def test_each_kind_of_column_is_treated_and_says_so():
    draws = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "row": range(200),
            "note": [f"seen on round {at}" for at in range(200)],
            "constant": "x",
            "length": draws.random(200),
            "laid": pd.Timestamp("1990") + pd.to_timedelta(draws.integers(9000, size=200), "D"),
            "material": draws.choice(["PVC", "pvc", "NA", ""], 200, p=[0.5, 0.1, 0.2, 0.2]),
            "level": pd.Categorical(draws.choice([10, 9], 200), [7, 10, 9]),
        }
    )
    table = read_table(frame, role="table")
    found = {name: categorise(table, name, Spelling(), ranges=4) for name in frame}
    assert [name for name, (_, done) in found.items() if "left out" in done] == [
        "row",
        "note",
        "constant",
    ]
    assert np.bincount(found["length"][0].codes).tolist() == [50] * 4
    assert found["laid"][1] == "dates in 4 ranges"
    assert found["material"][0].states == ("NA", "PVC", "(empty)")
    assert [found["level"][0].states[code] for code in found["level"][0].codes] == list(
        frame["level"].astype(str)
    )


@given(
    st.lists(
        st.text("=+-@'\",;a1 <é\n", min_size=1).map(lambda t: f"{t.strip()}x"),
        min_size=1,
        unique=True,
    )
)
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, texts):
    folder, frame = tmp_path_factory.mktemp("out"), pd.DataFrame({"id": texts, "n": -1})
    write_table(frame, folder / "whole.csv")
    with streaming(folder / "streamed.csv") as write:
        write(frame.astype({"id": "category"}))
    for path in folder.iterdir():
        assert not pd.read_csv(path)["id"].str.match("[=+@-]").any()
        table = read_table(path, role="table", expected=["id"])
        assert (table.texts("id"), table.values("n")) == (texts, ["-1"])


@pytest.mark.parametrize(("last", "rows"), [("3,Total,9", 3), (",Total,9", 2)])
def test_a_full_row_of_numbers_with_a_total_loss_is_a_record(read, last, rows):
    assert len(read(f"id,loss,cost\n1,Partial,4\n2,Slight,5\n{last}\n")) == rows
