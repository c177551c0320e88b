"""`diagsim.compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

import pandas as pd

from diagsim.api.result import Result
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.summary import Summary
from diagsim.common.workers import start_workers
from diagsim.learning.registry import LearnerChoice
from diagsim.learning.scoring import contenders, score_learners
from diagsim.learning.within import hours_within
from diagsim.records.account import RowAccount
from diagsim.records.conditions import Where
from diagsim.records.read import read_records
from diagsim.records.reading import Column, Columns, Moment, Reading
from diagsim.records.records import Observation
from diagsim.report.summaries.comparison import summary
from diagsim.tables.reader import TableSource

if TYPE_CHECKING:
    from diagsim.report.style import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """How well each learner predicted a log's later faults from its earlier ones.

    Attributes
    ----------
    faults : int
        How many faults the log has.
    scored_faults : int
        How many of them were predicted: about the later half.
    scores : pandas.DataFrame
        A row for each `learner`, best first. `bits` is what it took on average to name the
        component that failed, with a 95% interval from `low` to `high`. `bits_saved` is the gain
        over no learning, from `saved_low` to `saved_high`. `caught` is the share of faults that
        fell on the riskiest tenth of the components, from `caught_low` to `caught_high`.
        `ruled_out` counts the faults that were given probability 0, which make `bits` infinite.
        With `within`, the probabilities of a fault in that time are scored too, on average for one
        component and one such time: `within_bits` is their log score, from `within_low` to
        `within_high`, and `brier` their squared error, from `brier_low` to `brier_high`.
    within_hours : float or None
        That time.
    window : Observation or None
        The window of observation. It is None if the log has no times.
    rows : list of RowAccount
        What was done with every row of each log.
    notes : list of str
        What was done with doubtful rows, and what else a reader should know.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> days = pd.date_range("2021-01-01", "2023-12-31", periods=60).normalize()
    >>> failed = ["P1", "P1", "P2", "P1", "P1", "P3"] * 10
    >>> faults = pd.DataFrame({"component": failed, "date": days})
    >>> comparison = diagsim.compare(pumps, faults)
    >>> comparison.faults, comparison.scored_faults
    (60, 30)
    """

    faults: int
    scored_faults: int
    scores: pd.DataFrame
    within_hours: float | None
    window: Observation | None
    notes: list[str]
    rows: list[RowAccount]

    def summary(self) -> Summary:
        return summary(
            self.scores,
            faults=self.faults,
            scored_faults=self.scored_faults,
            within_hours=self.within_hours,
            window=self.window,
            notes=[*map(str, self.rows), *self.notes],
        )

    def plot(self) -> Figure:
        """Each learner's scores, with their intervals."""
        from diagsim.report import charts

        return charts.comparison(self.scores)


def compare(
    inventory: TableSource | None = None,
    faults: TableSource | None = None,
    *,
    learners: Sequence[LearnerChoice] = (),
    within: str | float | timedelta | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    id: Columns = "id",
    exposure: Column | None = None,
    attributes: Columns | None = None,
    exclude: Columns = (),
    in_service: Column | None = None,
    retired: Column | None = None,
    component: Columns = "component",
    time: Column | None = None,
    count: Column | None = None,
    where: Where | None = None,
    replacements: TableSource | None = None,
    replacements_where: Where | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    skip_unknown: bool = False,
    dates: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
) -> Comparison:
    """Score every built-in learner, and any of your own, on the log's later faults.

    The later half of the log is cut into four folds, and each is predicted from all before it.
    A learner that uses ages is given them as they stood before each fault.

    Parameters
    ----------
    inventory : path or table, optional
        A row for each component, in a file or in a table of pandas, Polars or Arrow. One table
        alone is the fault log, and the components are those that it names.
    faults : path or table, optional
        The fault log, with a row for each fault or for each total of faults.
    learners : sequence of str, class or instance
        More learners to score. An instance is copied for each fold, and named by its settings.
    within : str, float or timedelta, optional
        A time such as "30 days", or a number of hours, for which to score `learn`'s `fails_within`.
    out : path, optional
        A file for the table of scores, or for the figure.
    workers : int, optional
        How many folds run at once. The default is one for each core. With `learners` it is 1.
    id : str or sequence of str, default "id"
        The inventory's column of ids, or the columns that make them up, such as machine and part.
    exposure : str, optional
        Its column of lengths, hours or numbers of units. The default is `exposure`, or else 1 each.
    attributes : str or sequence of str, optional
        Its columns to learn from. The default is every column that is of use.
    exclude : str or sequence of str
        Columns not to learn from.
    in_service, retired : str, optional
        Its columns of the dates on which a component entered and left service. The defaults are
        the columns of these names.
    component : str or sequence of str, default "component"
        The log's column of ids, or the columns that make them up.
    time : str, optional
        Its column of dates or hours. The default is `time`, `date`, or its only column of dates.
    count : str, optional
        Its column of the faults in each row. The default is `count`, or else 1 each.
    where : str, sequence of str or mapping, optional
        Conditions that a row of the log must all meet, such as ``["Job=Repair", "Cost>100"]``, with
        =, !=, <, <=, >, >=, ~ (contains) or !~. A mapping gives the values to keep in each column.
    replacements : path or table, optional
        A log of renewals, with the fault log's columns.
    replacements_where : str, sequence of str or mapping, optional
        Conditions on its rows. The default is those of `where` that some row of it meets.
    since, until : str, float or date, optional
        The ends of the window of observation: a day, a month, a year or hours. Rows beyond them
        are left out, and `until` is also "now". The defaults are the log's own ends.
    skip_unknown : bool, default False
        Leave out faults on ids that the inventory lacks, which are otherwise an error.
    dates : {"day-first", "month-first", "year-first", "serial", "hours"}, optional
        How to read dates, where a table leaves that open.
    decimal : {"point", "comma"}, optional
        The decimal mark, where a table leaves that open.
    encoding : str, optional
        The encoding of text files, such as "cp1252". The default is UTF-8.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> days = pd.date_range("2021-01-01", "2023-12-31", periods=60).normalize()
    >>> failed = ["P1", "P1", "P2", "P1", "P1", "P3"] * 10
    >>> faults = pd.DataFrame({"component": failed, "date": days})
    >>> from diagsim.learning.log_linear import LogLinear
    >>> comparison = diagsim.compare(pumps, faults, learners=[LogLinear(spreads=(0.5,))])
    >>> bits = comparison.scores.set_index("learner")["bits"]
    >>> bool(bits["LogLinear(spreads=(0.5,))"] < bits["uniform"])
    True
    """
    reading = Reading.among(locals())
    inputs = [inventory, faults, replacements]
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=inputs)
    choices, hours = contenders(learners), hours_within(within)
    records = read_records(inventory, faults, reading)
    # A user's own learner may not be safe on threads.
    with start_workers(1 if learners else workers) as pool:
        table, scored = score_learners(choices, records, pool, hours)
    notes = list(records.notes)
    if records.time is None:
        notes.append("The log has no times, so its rows are taken in order.")
    total = int(records.count.sum() + records.undated.sum() + records.isolated.sum())
    result = Comparison(total, scored, table, hours, records.observation, notes, records.rows)
    if path:
        result._save(path, lambda: table)
    return result
