"""`diagsim.fit`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

import pandas as pd

from diagsim.api.result import Result
from diagsim.common.errors import InputError, listing
from diagsim.common.files import (
    PICTURE_SUFFIXES,
    TABLE_SUFFIXES,
    PathLike,
    check_output,
    write_text,
)
from diagsim.common.options import option
from diagsim.common.summary import Summary
from diagsim.lives.life_table import EXPECTED, LifeColumns
from diagsim.lives.study import Question, Study, is_fault_log, study_of_records, study_of_table
from diagsim.records.conditions import Where
from diagsim.records.keys import expected_names, key_given
from diagsim.records.read import read_records
from diagsim.records.reading import Column, Columns, Moment, Reading
from diagsim.report.summaries.fitted import as_table, summary
from diagsim.tables.cells import as_text
from diagsim.tables.reader import TableSource, read_table

if TYPE_CHECKING:
    from diagsim.report.style import Figure

_SCENARIO_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True, repr=False, eq=False)
class Fitted(Study, Result):
    """How long units last, or how often mended units fail, group by group.

    Attributes
    ----------
    fits : list of LifeFit, or of ProcessFit under minimal repair
        One for each group, or for each mode of each group, in the natural order of their names.
    unit : str or None
        That of every age, such as "hours" or "km". Records are always in hours. It is None if a
        life table does not name its unit.
    window : Observation or None
        The window of observation of records. It is None for a life table.
    rows : list of RowAccount
        What was done with every row of the life table, or of each log.
    notes : list of str
        What was done with doubtful rows and ages, and what else a reader should know.
    table : pandas.DataFrame
        A row for each group, with each estimate and the `_low` and `_high` ends of its interval.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> lives = pd.DataFrame({"time": [410, 560, 690, 760, 850, 900], "failed": list("FFFFFS")})
    >>> fitted = diagsim.fit(lives, distribution="weibull")
    >>> fitted.table[["failures", "suspensions", "scale"]].round().values.tolist()
    [[5.0, 1.0, 782.0]]
    """

    @property
    def table(self) -> pd.DataFrame:
        """A row for each group."""
        return as_table(self)

    def summary(self) -> Summary:
        return summary(self)

    def plot(self) -> Figure:
        """The probability plot and the hazard, or for mended units their faults by age."""
        from diagsim.report import life_charts

        return life_charts.figure_of(self)


def fit(
    data: TableSource,
    faults: TableSource | None = None,
    *,
    distribution: str = "auto",
    by: Columns = (),
    covariates: Columns = (),
    mode: Column | None = None,
    planned_cost: float | None = None,
    failure_cost: float | None = None,
    repair: Literal["replace", "minimal"] = "replace",
    within: str | float | timedelta | None = None,
    out: PathLike | None = None,
    time: Column | None = None,
    failed: Column | None = None,
    after: Column | None = None,
    entry: Column | None = None,
    count: Column | None = None,
    where: Where | None = None,
    id: Columns = "id",
    in_service: Column | None = None,
    retired: Column | None = None,
    component: Columns = "component",
    replacements: TableSource | None = None,
    replacements_where: Where | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    skip_unknown: bool = False,
    dates: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
) -> Fitted:
    """Fit how long units last, from a table of lives or from records of faults.

    Parameters
    ----------
    data : path or table
        A life table, an inventory if `faults` is given, or a fault log alone. It may be a file or
        a table of pandas, Polars or Arrow.
    faults : path or table, optional
        The inventory's fault log.
    distribution : {"auto", "weibull", "lognormal", "exponential", "gamma"}, default "auto"
        "auto" takes the simplest that each group's data allow.
    by : str or sequence of str
        Columns of the life table or the inventory. Each combination of their values gets a fit.
    covariates : str or sequence of str
        Columns of numbers, dates or text whose effects on the logarithm of life are fitted too.
    mode : str, optional
        A life table's or a log's column of failure modes. Each mode gets a fit, for which a
        failure by another is a suspension.
    planned_cost, failure_cost : float, optional
        The whole cost of a planned replacement, and of a failure. With both, each fit says
        whether and when to replace early.
    repair : {"replace", "minimal"}, default "replace"
        Whether a fault renews its unit, or leaves it as old as it was. The latter fits the
        power-law process, tests it for a trend, and makes a forecast.
    within : str, float or timedelta, optional
        The length of that forecast, such as "6 months". A number is in the ages' unit. The
        default is a year, or about a tenth of the ages in a table that covers no year.
    out : path, optional
        A file for the table of fits, the figure, the JSON, or a starting scenario (.yaml).
    time : str, optional
        A life table's column of ages, or a log's column of dates or hours.
    failed : str, optional
        A life table's column that says which units failed, or a condition that those meet, such
        as "Mode=Wear". The default is `failed` or the like, or else that all did.
    after, entry : str, optional
        Its columns of the age after which a failure came, and at which observation began. The
        defaults are the columns of these names.
    count : str, optional
        The column of the units or faults in each row. The default is `count`, or else 1 each.
    where : str, sequence of str or mapping, optional
        Conditions that a row of the life table or the log must all meet, as in `learn`.
    id : str or sequence of str, default "id"
        The inventory's columns that make up the ids, or a life table's under minimal repair.
    in_service, retired : str, optional
        The inventory's columns of the dates on which a component entered and left service.
    component : str or sequence of str, default "component"
        The log's columns that make up the ids.
    replacements : path or table, optional
        A log of renewals, with the fault log's columns.
    replacements_where : str, sequence of str or mapping, optional
        Conditions on its rows. The default is those of `where` that some row of it meets.
    since, until : str, float or date, optional
        The ends of the window of observation. `until` is also "now".
    skip_unknown : bool, default False
        Leave out rows on ids that the inventory lacks, which are otherwise an error.
    dates : {"day-first", "month-first", "year-first", "serial", "hours"}, optional
        How to read dates, where a table leaves that open.
    decimal : {"point", "comma"}, optional
        The decimal mark, where a table leaves that open.
    encoding : str, optional
        The encoding of text files, such as "cp1252". The default is UTF-8.

    Returns
    -------
    Fitted

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2"], "in_service": "2020-01-01"})
    >>> days = ["2020-11-20", "2021-02-03", "2021-12-30", "2022-01-15", "2022-10-28"]
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P2", "P1", "P2"], "date": days})
    >>> (life,) = diagsim.fit(pumps, faults, since="2020", until="2022").fits
    >>> life.failures, life.suspensions, round(life.mean_life.mean / 24)
    (5, 2, 361)
    """
    reading = Reading.among(locals() | {"attributes": ()})
    columns = LifeColumns(
        *(None if name is None else as_text(name) for name in (failed, after, entry))
    )
    question = Question(
        distribution.lower(),
        key_given(by),
        key_given(covariates),
        planned_cost,
        failure_cost,
        repair,
        *_duration(within),
    )
    if mode is not None:
        question.check_modes()
    suffixes = (*TABLE_SUFFIXES, *PICTURE_SUFFIXES, ".json", *_SCENARIO_SUFFIXES)
    path = check_output(out, suffixes=suffixes, inputs=[data, faults, replacements])
    scenario = path if path and path.suffix.lower() in _SCENARIO_SUFFIXES else None
    if scenario:
        from diagsim.report import starting_scenario

        starting_scenario.check_possible(scenario, question)
    table, records = None, None
    if faults is None:
        expected = [*EXPECTED, *expected_names(reading.component, reading.time or ())]
        table = read_table(data, role="table", expected=expected, encoding=encoding)
    elif columns != LifeColumns():
        raise InputError(
            f"{listing(map(option, ('failed', 'after', 'entry')))}: for a life table given alone."
        )
    if table is None or is_fault_log(table, reading, columns):
        inventory, log = (data, faults) if table is None else (None, table)
        records = read_records(
            inventory, log, reading, describing=[question.by, question.covariates]
        )
        if scenario and not question.by and records.table and records.table.find("part"):
            question = replace(question, by="part")
        study = study_of_records(records, reading, question)
    else:
        study = study_of_table(table, reading, columns, question)
    result = Fitted(**vars(study))
    if scenario:
        sources = starting_scenario.Sources(scenario, data, faults, reading, records)
        write_text(scenario, starting_scenario.text_of(study, question, sources))
    elif path:
        result._save(path, lambda: result.table)
    return result


def _duration(within: str | float | timedelta | None) -> tuple[float | None, bool]:
    """In hours, and whether it was a plain number."""
    if within is None:
        return None, False
    if isinstance(within, timedelta):
        return within / timedelta(hours=1), False
    from diagsim.scenario.units import hours

    try:
        return hours(within), not str(within).strip()[-1].isalpha()
    except ValueError as problem:
        raise InputError(f"{option('within')}: {problem}") from None
