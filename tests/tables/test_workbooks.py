import re
from datetime import date, datetime, time, timedelta
from zipfile import ZipFile

import openpyxl
import pytest

import diagsim
from diagsim import InputError
from diagsim.tables.categories import categorise
from diagsim.tables.reader import read_table
from diagsim.tables.values import Spelling, amounts, as_date, times

JANUARY, FEBRUARY = date(2024, 1, 1), date(2024, 2, 1)


@pytest.fixture
def book(tmp_path):
    """Save rows as a workbook's first sheet. Further sheets are a state and their rows."""

    def save(rows, merges=(), **others):
        workbook = openpyxl.Workbook()
        for name, (state, cells) in {"Data": ("visible", rows), **others}.items():
            sheet = workbook.create_sheet(name)
            sheet.sheet_state = state
            for row in cells:
                sheet.append(row)
        for merge in merges:
            workbook["Data"].merge_cells(merge)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def read(path, *expected):
    return read_table(path, role="table", expected=expected)


def contents(table):
    return {name: table.texts(name) for name in table.columns}


def rewrite_sheets(path, pattern, replacement):
    with ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    assert any(re.search(pattern, text) for text in members.values())
    with ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, re.sub(pattern, replacement, text))


def test_a_typed_number_is_not_subject_to_the_decimal_mark_of_text(book):
    table = read(book([["size"], [1.125], [2.375], ["3,5"]]))
    for spelling in Spelling(), Spelling(decimal="comma"):
        assert amounts(table, "size", spelling).tolist() == [1.125, 2.375, 3.5]


def test_typed_durations_and_dates(book):
    rows = [[timedelta(hours=5), datetime(2024, 3, 4, 6)], [timedelta(hours=50), "25/03/2024"]]
    table = read(book([["age", "when"], *rows, [time(0, 30), datetime(9999, 12, 31)]]))
    assert times(table, "age", Spelling())[0].tolist() == [5, 50, 0.5]
    assert list(map(as_date, times(table, "when", Spelling())[0][:2])) == [
        "2024-03-04",
        "2024-03-25",
    ]


def test_a_number_and_its_text_are_one_id(book):
    with pytest.raises(InputError, match="'1001' is also in row 2"):
        read(book([["id"], [1001], ["1001"]])).ids("id")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("#DIV/0!", "error #DIV/0!"), ("#N/A", "error #N/A"), ("=B2*2", "formula has no value")],
)
@pytest.mark.parametrize("name", ["mttf", "part", "utilisation"])
def test_an_error_in_a_component_table_names_its_cell(book, write, name, cell, cause):
    book([["id", name], ["a", None], ["b", cell]])
    with pytest.raises(InputError, match=rf"row 3, column '{name}' \(cell B3\).*{cause}"):
        diagsim.load(write("components: book.xlsx"))


def test_the_errors_of_every_column_are_reported_at_once(book, write):
    book([["id", "part", "mttf"], ["a", None, "#DIV/0!"], ["b", "#N/A", 100]])
    with pytest.raises(InputError, match=r"(?s)cell B3.*cell C2"):
        diagsim.load(write("components: book.xlsx"))


def test_an_error_in_a_matrix_names_its_cell(book, write):
    book([["id", "lamp"], ["fuse", "x"], ["motor", "#REF!"]])
    with pytest.raises(InputError, match=r"cell B3.*#REF!"):
        diagsim.load(write("components: [fuse, motor]\nmatrix: book.xlsx"))


def test_a_matrix_may_have_remarks_and_have_lost_its_zeros(book, write):
    book([["id", "Remarks", "lamp"], [8, "new", "0,00"], [7, None, "1E+00"]])
    scenario = diagsim.load(write("components: ['007', '008']\nmatrix: book.xlsx"))
    assert [(test.id, list(test.covers)) for test in scenario.tests] == [("lamp", [0])]


def test_a_formula_counts_only_if_it_was_calculated(book):
    rows = [["id", "size", "note"], ["a", 2, None], ["b", "=B2*2", None]]
    path = book(rows)
    rewrite_sheets(path, r"<v ?/>|<v></v>", "<v>4</v>")
    assert amounts(read(path), "size", Spelling()).tolist() == [2, 4]
    rewrite_sheets(path, "<v>4</v>", "<v>0</v>")  # As XlsxWriter leaves it.
    with pytest.raises(InputError, match=r"cell B3.*no value"):
        amounts(read(path), "size", Spelling())
    rewrite_sheets(path, 'fullCalcOnLoad="1"', "")  # As Excel saves it.
    assert amounts(read(path), "size", Spelling()).tolist() == [2, 0]


def test_errors_matter_only_where_they_are_used(book):
    rows = [
        ["a", "x", "=1+1"],
        ["b", "#REF!", "=2+2"],
        [None, "#N/A", None],
        ["Total", None, "=C2"],
    ]
    table = read(book([["id", "kind", "sum"], *rows]), "id")
    assert table.ids("id") == ["a", "b"]
    assert "#REF! in row 3" in categorise(table, "kind", Spelling(), ranges=2)[1]
    for name, required in ("kind", True), ("sum", False):
        with pytest.raises(InputError, match=f"column '{name}'"):
            categorise(table, name, Spelling(), ranges=2, required=required)


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_sheets_are_passed_over(book, state):
    stale = state, [["id"], ["old"]]
    assert contents(read(book([["id"], ["a"]], Old=stale), "id")) == {"id": ["a"]}
    assert contents(read(book([["asset"], ["a"]], Old=stale), "id")) == {"asset": ["a"]}
    with pytest.raises(InputError, match="hidden sheet"):
        read(book([], Old=stale), "id")


def test_other_sheets_need_not_be_tables(book):
    pivot = "visible", [["site", "Total", "Total"], ["n", 1, "#REF!"]]
    assert read(book([["id"], ["a"]], Pivot=pivot), "id").ids("id") == ["a"]
    with pytest.raises(InputError, match="none of the sheets 'Data', 'Pivot' has a column 'id'"):
        read(book([["asset"], ["a"]], Pivot=pivot), "id")


@pytest.mark.parametrize(
    ("rows", "merges", "expected"),
    [
        ([["a", JANUARY], [], [], ["b", FEBRUARY]], ["A2:A4", "B2:B4"], ["a", "b"]),
        ([["a", JANUARY, "x"], [None, None, "y"], [None, None, 5]], ["A2:A4", "B2:B4"], ["a"]),
        ([["a", JANUARY], [None, FEBRUARY]], ["A2:A3"], ["a", "a"]),
        ([["a", JANUARY], [], [None, FEBRUARY], []], ["A2:A5", "B2:B3", "B4:B5"], ["a", "a"]),
        ([["a", JANUARY], ["b"]], ["B2:B3"], ["a", "b"]),
        ([["a", JANUARY, None, 1], [None, None, None, 2]], ["A2:A3", "B2:B3"], ["a", "a"]),
        ([["North site"], ["a", JANUARY]], ["A2:D2"], ["a"]),
    ],
)
def test_a_record_merged_over_several_rows_is_one(book, rows, merges, expected):
    table = read(book([["unit", "date", "work", "count"], *rows], merges), "unit")
    assert table.texts("unit") == expected
    assert all(table.texts("date"))


def test_the_lines_of_one_record_are_all_kept(book):
    rows = [["a", JANUARY, "seal"], [None, None, "shaft"], [], [None, None, "bolt"]]
    table = read(book([["unit", "date", "work"], *rows], ["A2:A5", "B2:B5"]), "unit")
    assert table.texts("work") == ["seal; shaft; bolt"]


@pytest.mark.parametrize("expected", [(), ("id",)])
@pytest.mark.parametrize(
    ("header", "merges"),
    [
        ([["id", "Details"], [None, "kind", "site"]], ["A1:A2", "B1:C1"]),
        ([["id", "kind", "site"], []], ["A1:A2", "B1:B2", "C1:C2"]),
        ([["Assets"], [None, "Details"], ["id", "kind", "site"]], ["A1:C1", "B2:C2"]),
    ],
)
def test_a_header_of_two_rows(book, header, merges, expected):
    table = read(book([*header, ["a", "x", "n"], ["b", "y", "s"]], merges), *expected)
    assert contents(table) == {"id": ["a", "b"], "kind": ["x", "y"], "site": ["n", "s"]}


def test_open_document_with_merges_errors_and_a_hidden_sheet(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'  # noqa: E501

    def sheet(name, style, *rows):
        body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}" table:style-name="{style}">{body}</table:table>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    hidden = '<style:style style:name="off" style:family="table"><style:table-properties table:display="false"/></style:style>'  # noqa: E501
    error = '<table:table-cell table:formula="of:=1/0" office:value-type="string" office:string-value=""><text:p>#DIV/0!</text:p></table:table-cell>'  # noqa: E501
    sheets = sheet("Old", "off", [cell("id")], [cell("old")]) + sheet(
        "Data",
        "on",
        [cell("site"), cell("id"), cell("size")],
        [cell("north", 'table:number-rows-spanned="2"'), cell("a"), error],
        ["<table:covered-table-cell/>", cell("b"), '<table:table-cell table:formula="of:=1"/>'],
    )
    with ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{hidden}"
            f"</office:automatic-styles><office:body><office:spreadsheet>{sheets}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    table = read(tmp_path / "book.ods", "id")
    assert (table.texts("site"), table.texts("id")) == (["north", "north"], ["a", "b"])
    with pytest.raises(InputError, match=r"cell C2.*#DIV/0!.*1 more"):
        table.refuse_errors("size")
