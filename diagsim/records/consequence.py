"""What a fault of each component is expected to cost, from a column of the log."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Floats, totals
from diagsim.common.errors import InputError, quote
from diagsim.records.account import rows_named
from diagsim.records.log import Log
from diagsim.tables.values import known_quantities


def consequence_in(log: Log, column: str) -> tuple[Floats, str]:
    """Each component's mean for one fault, and a note on how it was worked out.

    A mean of few faults is drawn towards that of all, by Bühlmann and Straub's credibility, so
    that one dear repair does not put a component first. A row's amount is for all its faults.
    """
    table, size = log.table, len(log.inventory)
    amount = known_quantities(table, column, log.reading.spelling)[0]
    count = log.counts()
    known = ~np.isnan(amount) & (count > 0)
    if not known.any():
        raise InputError(f"{table.source}, column {quote(column)}: no fault has a number in it.")
    blank = table.rows[np.isnan(amount) & (count > 0)].tolist()
    component, amount, count = log.components()[known], amount[known], count[known]
    faults, overall = totals(component, count, size), amount.sum() / count.sum()
    own = totals(component, amount, size) / np.maximum(faults, 1)
    seen = np.count_nonzero(faults)
    trust = np.zeros(size)
    if 1 < seen < len(amount):
        within = count @ (amount / count - own[component]) ** 2 / (len(amount) - seen)
        excess = faults @ (own - overall) ** 2 - (seen - 1) * within
        between = excess / (faults.sum() - faults @ faults / faults.sum())
        if between > 0:
            trust = faults / np.maximum(faults + within / between, 1)
            overall = trust @ own / trust.sum()
    note = (
        f"{table.source}: a component's consequence is the mean {quote(column)} of its faults, "
        f"drawn towards the general {overall:,.6g} as far as its own may be chance."
    )
    note += f" There is no number in {rows_named(blank)}." if blank else ""
    return np.maximum(trust * own + (1 - trust) * overall, 0), note
