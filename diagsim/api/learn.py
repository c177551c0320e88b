"""`diagsim.learn`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

from diagsim.api.result import Result
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.summary import Summary
from diagsim.learning.findings import Findings, findings_of
from diagsim.learning.registry import DEFAULT_LEARNER, LearnerChoice, learner_name, new_learner
from diagsim.learning.within import hours_within
from diagsim.records.account import RowAccount
from diagsim.records.conditions import Where
from diagsim.records.read import read_records
from diagsim.records.reading import Column, Columns, Moment, Reading
from diagsim.report.summaries.learned import summary
from diagsim.scenario.units import readable
from diagsim.tables.reader import TableSource

if TYPE_CHECKING:
    from diagsim.report.style import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Learned(Findings, Result):
    """Each component's share of the next fault, and how often faults now come.

    Attributes
    ----------
    learner : str
        The learner's name.
    faults : int
        How many faults it learned from.
    probabilities : pandas.Series
        Each component's share of the next fault, by id. The shares add up to 1.
    fails_within : pandas.Series or None
        With `within`, each component's probability of a fault in that time from now, by id. It is
        that of a unit that is not replaced before it fails.
    within_hours : float or None
        That time.
    faults_per_year : float or None
        The present rate of all the components in service together. It is None without a window.
    faults_per_year_interval : Estimate or None
        The same rate, with its 95% interval.
    faults_per_exposure_year : Estimate or None
        The same rate for each unit of the exposure that is in service.
    window : Observation or None
        The window of observation. It is None if the log has no times.
    tree : TreeResult or None
        The tree, if the learner is the presumption tree.
    influences : list of Influence
        What each attribute does to the rate, most certain first, if the learner is `blend`.
    age_matters : float or None
        The probability that the time since the last fault or renewal matters, and the weight that
        `blend` gave it. It is None if ages were not used.
    age_effects : list of AgeEffect
        If they were, what age does to each kind of component, from the most wear-out to the least.
    half_life_years : float or None
        The years in which a fault's weight halves, if old faults were discounted.
    columns : dict of str to str
        What was done with each column of the inventory.
    rows : list of RowAccount
        What was done with every row of each log.
    notes : list of str
        What was done with doubtful rows, and what else a reader should know.
    ranking : pandas.DataFrame
        Every component, riskiest first: its `id`, `faults` and `probability`. Where they are known
        it also has `faults_per_year`, `fails_within`, `consequence`, `risk`, and the 95% intervals
        `low` to `high` and `per_year_low` to `per_year_high`.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> days = pd.date_range("2021-01-01", "2023-12-31", periods=60).normalize()
    >>> failed = ["P1", "P1", "P2", "P1", "P1", "P3"] * 10
    >>> faults = pd.DataFrame({"component": failed, "date": days})
    >>> learned = diagsim.learn(pumps, faults)
    >>> learned.ranking["id"][0], learned.window.end
    ('P1', '2023-12-31')
    """

    rows: list[RowAccount]

    def summary(self) -> Summary:
        return summary(replace(self, notes=[*map(str, self.rows), *self.notes]))

    def plot(self) -> Figure:
        """The tree if there is one, and otherwise the riskiest components."""
        from diagsim.report import charts, diagrams, drawing

        if self.tree:
            return drawing.draw_graphs(diagrams.tree_graph("Presumption tree", self.tree._outline))
        return charts.ranking(
            self.ranking, readable(self.within_hours) if self.within_hours else None
        )


def learn(
    inventory: TableSource | None = None,
    faults: TableSource | None = None,
    *,
    learner: LearnerChoice = DEFAULT_LEARNER,
    within: str | float | timedelta | None = None,
    consequence: Column | None = None,
    out: PathLike | None = None,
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
) -> Learned:
    """Learn each component's share of the next fault, and how many faults a year there now are.

    Parameters
    ----------
    inventory : path or table, optional
        A row for each component, in a file or in a table of pandas, Polars or Arrow. One table
        alone is the fault log, and the components are those that it names.
    faults : path or table, optional
        The fault log, with a row for each fault or for each total of faults. Or a folder of the
        records that technicians saved from `plan`'s page.
    learner : str, class or instance, default "blend"
        A built-in learner's name, `module:Class`, a class, or a configured instance. An instance
        is copied, and stays as it is.
    within : str, float or timedelta, optional
        A time such as "30 days", or a number of hours, for which to give `fails_within`.
    consequence : str, optional
        A column of the inventory or of the log, such as a fault's cost,
        by which to weight the ranking.
    out : path, optional
        A file for the ranking, or for the figure.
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
    Learned

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> days = pd.date_range("2021-01-01", "2023-12-31", periods=60).normalize()
    >>> failed = ["P1", "P1", "P2", "P1", "P1", "P3"] * 10
    >>> faults = pd.DataFrame({"component": failed, "date": days})
    >>> learned = diagsim.learn(pumps, faults, learner="frequency")
    >>> learned.probabilities.round(2).to_dict(), round(learned.faults_per_year)
    ({'P1': 0.67, 'P2': 0.17, 'P3': 0.17}, 20)
    """
    reading = Reading.among(locals())
    inputs = [inventory, faults, replacements]
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=inputs)
    unfitted, hours = new_learner(learner), hours_within(within)
    records = read_records(inventory, faults, reading, consequence)
    result = Learned(
        **vars(findings_of(unfitted, learner_name(learner), records, hours)), rows=records.rows
    )
    if path:
        result._save(path, lambda: result.ranking)
    return result
