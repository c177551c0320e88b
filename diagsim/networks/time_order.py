"""Putting a table back in time order, after it was shuffled or sorted by another column."""

from dataclasses import replace

import numpy as np

from diagsim.networks.cases import Cases
from diagsim.networks.row_order import RowOrder
from diagsim.tables.date_columns import read_dates
from diagsim.tables.dates import is_date
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, by_row

_IN_ORDER = 0.25  # A column of dates in order changes its range in fewer of the rows than this.


def in_time_order(cases: Cases, table: Table, spelling: Spelling) -> Cases:
    """The cases by their finest column of dates, unless the order that they have says more.

    Days out of order would otherwise pass for independent ones.
    """
    dated = [
        at
        for at, name in enumerate(cases.names)
        if cases.ordered[name] > 1 and _has_dates(table, name)
    ]
    changes = (np.mean(np.diff(cases.codes[at]) != 0) for at in dated)
    if not dated or min(changes) < _IN_ORDER or RowOrder(cases).sequence is not None:
        return cases
    finest = max((cases.names[at] for at in dated), key=lambda own: len(table.values(own)))
    hours = by_row(table, finest, read_dates(table, finest, spelling.dates)[0])
    rows = np.argsort(hours, kind="stable")
    by_date = replace(
        cases,
        codes=cases.codes.take(rows, axis=1),
        unused_labels=[labels[rows] for labels in cases.unused_labels],
    )
    before, after = RowOrder(cases), RowOrder(by_date)
    others = [
        at for at in range(len(cases.names)) if at not in dated and not before.is_sorted_by(at)
    ]
    gained = sum(after.persistence(at) - before.persistence(at) for at in others)
    return by_date if gained > 0 else cases


def _has_dates(table: Table, name: str) -> bool:
    """An ordered column holds one kind of value, so a few cells tell. Trying all is slow."""
    cells = table.columns[name].categories[:8]
    return cells.dtype.kind == "M" or 2 * sum(is_date(str(cell)) for cell in cells) > len(cells)
