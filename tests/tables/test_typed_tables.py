import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from diagsim import InputError
from diagsim.tables.reader import is_table, read_table
from diagsim.tables.table import names_in
from diagsim.tables.values import Spelling, amounts, as_date, times

KEY = UUID("3521d297-1a2e-4e7b-a071-fc53ed87e965")


def contents(source):
    table = read_table(source, role="table")
    return {name: table.texts(name) for name in table.columns}


@pytest.fixture(params=["arrow", "parquet", "polars", "pandas", "pandas on arrow"])
def held(request, tmp_path):
    """An Arrow table, in each of the forms in which a user may hold it."""

    def convert(table):
        if request.param == "parquet":
            pq.write_table(table, tmp_path / "t.parquet", row_group_size=1)
            return tmp_path / "t.parquet"
        if request.param.startswith("pandas"):
            return table.to_pandas(types_mapper=pd.ArrowDtype if "arrow" in request.param else None)
        return pl.from_arrow(table) if request.param == "polars" else table

    return convert


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        ([1.0, float("nan"), 2.5], pa.float64(), ["1", "", "2.5"]),
        ([0.1, 2.0], pa.float32(), ["0.1", "2"]),
        ([7, -1], pa.int8(), ["7", "-1"]),
        ([Decimal("17.00"), Decimal("1.25")], pa.decimal128(9, 2), ["17", "1.25"]),
        ([True, False], pa.bool_(), ["True", "False"]),
        ([b"a", "é".encode(), KEY.bytes], pa.binary(), ["a", "é", str(KEY)]),
        ([" x", "x", ""], pa.dictionary(pa.int8(), pa.string()), ["x", "x", ""]),
        ([date(2024, 1, 31), date(9999, 12, 31)], pa.date32(), ["2024-01-31", "9999-12-31"]),
        ([datetime(2024, 1, 31, 9)], pa.timestamp("ms", "Asia/Tokyo"), ["2024-01-31T09:00:00"]),
        ([time(7, 45)], pa.time64("us"), ["07:45:00"]),
        ([timedelta(hours=50.5)], pa.duration("ms"), ["50:30"]),
        ([["a", "b"], []], pa.list_(pa.string()), ["a, b", ""]),
        ([{"kw": 7}], pa.struct([("kw", pa.int64())]), ["{'kw': 7}"]),
        ([], pa.null(), []),
    ],
)
def test_each_type_of_column_is_read(held, cells, kind, expected):
    ids = [f"u{at}" for at in range(len(cells) + 1)]
    found = contents(held(pa.table({"id": ids, "x": pa.array([*cells, None], kind)})))
    assert found == {"id": ids, "x": [*expected, ""]}


def test_typed_cells_keep_their_values(held):
    columns = {
        "size": [1.125, 1e-20],
        "age": [timedelta(hours=5), timedelta(minutes=6)],
        "retired": [date(9999, 12, 31), date(1970, 1, 1) + timedelta(20_000)],
    }
    table = read_table(held(pa.table(columns)), role="table")
    assert amounts(table, "size", Spelling(decimal="comma")).tolist() == [1.125, 1e-20]
    assert times(table, "age", Spelling())[0].tolist() == [5, 0.1]
    np.testing.assert_array_equal(times(table, "retired", Spelling())[0], [np.nan, 480_000])


def test_never_in_the_timestamps_that_spark_writes(tmp_path):
    table = pa.table({"retired": [datetime(9999, 12, 31), datetime(2020, 1, 1)]})
    path = tmp_path / "t.parquet"
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert contents(path) == {"retired": ["9999-12-31", "2020-01-01"]}


def test_long_whole_numbers_keep_every_digit():
    ids = [2**63 + 1, 2**63 + 2]
    for source in pa.table({"id": pa.array(ids, pa.uint64())}), pd.DataFrame({"id": ids}):
        assert contents(source) == {"id": list(map(str, ids))}


@pytest.mark.parametrize(("frequency", "day"), [("D", "05-17"), ("M", "05-01"), ("Y", "01-01")])
def test_a_period_is_its_first_instant(tmp_path, frequency, day):
    frame = pd.DataFrame({"time": pd.PeriodIndex(["2024-05-17"], freq=frequency)})
    frame.to_parquet(tmp_path / "t.parquet")
    for source in frame, tmp_path / "t.parquet", pa.table(frame):
        hours, dated = times(read_table(source, role="log"), "time", Spelling())
        assert (as_date(hours[0]), dated) == (f"2024-{day}", True)


def test_a_period_is_read_where_pandas_has_not_told_arrow_of_it(tmp_path):
    pd.DataFrame({"t": pd.PeriodIndex(["2024-05"], freq="M")}).to_parquet(tmp_path / "t.parquet")
    code = "from diagsim.tables.reader import *; import sys; print(read_table(sys.argv[1], role='').texts('t'))"  # noqa: E501
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.parquet"])
    assert b"2024-05-01" in printed


def test_an_index_that_counts_is_a_column(tmp_path):
    frame = pd.DataFrame({"kind": ["x", "y"]}, pd.RangeIndex(101, 103, name="id"))
    frame.to_parquet(tmp_path / "t.parquet")
    for source in frame, tmp_path / "t.parquet", pa.table(frame):
        assert contents(source) == {"id": ["101", "102"], "kind": ["x", "y"]}


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    for folder, sizes in ("id=007", [1, 2]), ("id=a%2Fb", [2.5]), ("id=c", [None]), ("_old", [9]):
        (tmp_path / folder).mkdir()
        pq.write_table(pa.table({"size": sizes}), tmp_path / folder / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert contents(tmp_path) == {"size": ["1", "2", "2.5", ""], "id": ["007", "007", "a/b", "c"]}
    pq.write_table(pa.table({"other": [1]}), tmp_path / "z.parquet")
    with pytest.raises(InputError, match=r"z.parquet: its columns differ"):
        contents(tmp_path)


def test_numbers_of_numpy_and_python_serve_as_names_and_cells():
    frame = pd.DataFrame({0: [np.int64(7), np.float32(0.1), True, 1, "7", pd.NA], 1: range(6)})
    table = read_table(frame, role="table")
    assert table.texts(table.require(np.int64(0))) == ["7", "0.1", "True", "1", "7", ""]
    assert names_in(np.float64(3)) + names_in(np.array([1, 2])) == ["3", "1", "2"]


def test_unused_categories_are_no_values():
    frame = pd.DataFrame({"run": pd.Categorical(["b"], ["a", "b"])})
    for source in frame, pa.table(frame):
        assert read_table(source, role="log").values("run") == ["b"]


@pytest.mark.parametrize(
    ("source", "remedy"), [([1, 2], "Give a path"), (pl.LazyFrame({"a": [1]}), "collect")]
)
def test_what_is_no_table_is_refused(source, remedy):
    assert not is_table(source)
    with pytest.raises(InputError, match=remedy):
        read_table(source, role="log")
