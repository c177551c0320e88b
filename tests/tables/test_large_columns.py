"""The short cuts for long columns give what reading each cell alone gives."""

from datetime import datetime, timedelta, timezone
from itertools import product

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagsim.tables.cells import tidy
from diagsim.tables.reader import read_table
from diagsim.tables.text_columns import TextColumn
from diagsim.tables.values import Spelling, times

TEXTS = st.text(" '=a\"é\u0301\u200b\n\t~", max_size=3) | st.integers(0, 400).map(str)


@given(st.lists(st.lists(TEXTS, max_size=200), max_size=4))
def test_batches_make_the_column_of_their_tidy_cells(batches):
    column = TextColumn()
    for batch in batches:
        column.append(pa.array(batch, pa.string()).dictionary_encode())
    found, unusual = column.finish()
    written = [text for batch in batches for text in batch]
    assert [text if isinstance(text, str) else "" for text in found] == list(map(tidy, written))
    assert {text for text in written if "\n" in text or text.startswith(" ")} <= set(unusual)


def test_times_that_share_their_days_and_clocks(write):
    days, clocks = ("2023-12-31", "2024-02-29", "2024-03-01"), ("00:00:07", "07:45:00", "23:59:59")
    texts = [
        f"{day}T{clock}{zone}" for day, clock, zone in product(days, clocks, ("+00:00", "-05:30"))
    ]
    table = read_table(write("time\n" + "\n".join(texts), "log.csv"), role="log")
    epoch = datetime(1970, 1, 1, tzinfo=timezone.utc)
    hours = [(datetime.fromisoformat(text) - epoch) / timedelta(hours=1) for text in texts]
    assert list(times(table, "time", Spelling())[0]) == pytest.approx(hours, abs=1e-6)
