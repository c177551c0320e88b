"""An inventory for a log that has none: the components that its rows name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from diagsim.common.errors import InputError, quote
from diagsim.common.options import option
from diagsim.records.keys import with_key
from diagsim.records.log import Log
from diagsim.tables.cells import merge_spellings, natural_order, stacked
from diagsim.tables.table import Table


def components_named(logs: Sequence[Log], describing: Iterable[str]) -> Table:
    """A row for each component in the logs, with its key and the `describing` columns.

    A component counts even if a condition left out all its rows, since a machine that had only
    inspections had no faults. But a condition on what a component is, such as its site, leaves
    out the component too.
    """
    faults = logs[0]
    columns = list(dict.fromkeys([*faults.key, *map(faults.table.require, describing)]))
    tables = [_candidates(log) for log in logs]
    pieces = [
        {
            name: table.columns[found] if (found := table.find(own)) else _empty(len(table))
            for name, own in zip(columns, [*log.key, *columns[len(log.key) :]], strict=True)
        }
        for log, table in zip(logs, tables, strict=True)
    ]
    cells = {name: merge_spellings(stacked([piece[name] for piece in pieces])) for name in columns}
    rows = pd.Index(np.concatenate([table.rows for table in tables]))
    table, key = with_key(replace(tables[0], columns=cells, rows=rows), faults.key)
    table = table.keep(table.columns[key].codes >= 0)
    if not len(table):
        raise InputError(f"{table.source}: no row names a component, and there is no inventory.")
    component = table.columns[key].codes
    position = {name: at for at, name in enumerate(table.values(key))}
    order = np.array([position[name] for name in natural_order(position)])
    described = {name: _of_each_component(table, name, key)[order] for name in columns}
    first = np.unique(component, return_index=True)[1][order]
    return replace(table, columns=described, rows=table.rows[first], notes=(), left_out=())


def _candidates(log: Log) -> Table:
    """The rows that show that a component was there to be observed."""
    table, key = with_key(log.unfiltered, log.key)
    component = merge_spellings(table.columns[key]).codes
    wanted = np.ones(len(table), bool)
    for condition in log.conditions:
        values = merge_spellings(table.columns[condition.column]).codes
        if (pd.Series(values).groupby(component).nunique() == 1).all():
            wanted &= condition.met_by(table, log.reading.spelling)
    return log.unfiltered.keep(wanted & log.may_be_within_limits())


def _of_each_component(table: Table, column: str, key: str) -> pd.Categorical:
    """The one value that each component's rows have in a column, where they have any."""
    cells, component = table.columns[column], table.columns[key].codes
    filled = np.flatnonzero(cells.codes >= 0)[::-1]
    row = np.full(len(table.values(key)), -1)
    row[component[filled]] = filled
    differs = (cells.codes >= 0) & (cells.codes != cells.codes[row[component]])
    if differs.any():
        at = int(differs.argmax())
        other = int(row[component[at]])
        raise InputError(
            f"{table.place(column, at)}: {quote(table.text(key, at))} has "
            f"{quote(table.text(column, at))} here, and {quote(table.text(column, other))} in row "
            f"{table.rows[other]}. If these are different components, add the column to "
            f"{option('component')}."
        )
    return cells.take(row, allow_fill=True)


def _empty(length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.full(length, -1), pd.Index([], dtype=object))
