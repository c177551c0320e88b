"""All that is fitted to one life table, or to one set of records."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.errors import InputError, listing, quote, unknown
from diagsim.common.options import option
from diagsim.common.time_units import HOURS_IN, YEAR
from diagsim.lives.competing import CompetingLives
from diagsim.lives.data import LifeData
from diagsim.lives.families import DISTRIBUTIONS
from diagsim.lives.fitting import fit_lives
from diagsim.lives.fleets import fleets_in_records, fleets_in_table, unit_columns
from diagsim.lives.grouping import covariates_in, groups_in
from diagsim.lives.life_table import LifeColumns, LifeTable, named_like_ages
from diagsim.lives.outcomes import outcome_column
from diagsim.lives.reading import RecordedLives
from diagsim.lives.recurrent import ProcessFit, fit_process
from diagsim.lives.replacement import Costs
from diagsim.lives.results import LifeFit
from diagsim.records.account import RowAccount
from diagsim.records.keys import Key, named_columns
from diagsim.records.modes import modes_in, with_modes
from diagsim.records.reading import Reading
from diagsim.records.records import Modes, Observation, Records
from diagsim.records.spells import spells_of
from diagsim.tables.table import Table
from diagsim.tables.values import holds_dates

REPAIRS = ("replace", "minimal")
_ROWS_SAMPLED = 200
_OF_RECORDS = "in_service", "retired", "since", "until", "replacements"


@dataclass(frozen=True)
class Question:
    """What to fit. Each field has an option of the same name."""

    distribution: str = "auto"
    by: Key = ()
    covariates: Key = ()
    planned_cost: float | None = None
    failure_cost: float | None = None
    repair: str = "replace"
    within: float | None = None  # In hours, or in a table's own unit if it is a plain number.
    within_is_plain: bool = False

    def __post_init__(self) -> None:
        for name, valid in ("distribution", DISTRIBUTIONS), ("repair", REPAIRS):
            if getattr(self, name) not in valid:
                raise InputError(f"{option(name)}: {unknown('value', getattr(self, name), valid)}")
        Costs.of(self.planned_cost, self.failure_cost)
        minimal = option("repair", "minimal")
        if self.is_minimal and (self.covariates or self.distribution not in ("auto", "weibull")):
            raise InputError(
                f"{minimal} fits the power-law process, which takes no other "
                f"{option('distribution')} and no {option('covariates')}. To compare units, give "
                f"{option('by')}."
            )
        if self.within is not None and not (self.is_minimal and self.within > 0):
            raise InputError(
                f"{option('within')} is the length, above 0, of the forecast that {minimal} makes."
            )

    @property
    def is_minimal(self) -> bool:
        return self.repair == "minimal"

    def check_modes(self) -> None:
        """Refuse what a fit by mode cannot answer."""
        if self.is_minimal:
            raise InputError(
                f"{option('mode')} is for faults that renew their unit. The modes of mended units "
                f"do not compete, so fit each on its own, as in {option('where', 'Mode=Leak')}."
            )
        if self.planned_cost is not None:
            raise InputError(
                "a planned replacement renews all modes at once, so no mode has a best age of its "
                f"own. Leave out {option('mode')} or the costs."
            )

    def columns(self, table: Table) -> tuple[list[str], list[str]]:
        """The table's columns to group by, and those that are covariates."""
        by, covariates = (
            list(dict.fromkeys(map(table.require, named_columns(table, names))))
            for names in (self.by, self.covariates)
        )
        if both := [quote(name) for name in by if name in covariates]:
            raise InputError(
                f"{listing(both)} is in both {option('by')} and {option('covariates')}. Keep one."
            )
        return by, covariates


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """What was fitted. `diagsim.Fitted` extends it, and describes each field."""

    fits: list[LifeFit] | list[ProcessFit]
    unit: str | None
    window: Observation | None
    rows: list[RowAccount]
    notes: list[str]
    _data: LifeData | None  # What lives were fitted to, unless the repair is minimal.


def is_fault_log(table: Table, reading: Reading, columns: LifeColumns) -> bool:
    """Whether a table that is given alone lists faults by date, and not lives by age."""
    if columns != LifeColumns():
        return False
    if any(getattr(reading, name) is not None for name in _OF_RECORDS):
        return True
    is_keyed, has_outcomes = reading.component != "component", outcome_column(table, None)
    sample = table.keep(np.arange(0, len(table), len(table) // _ROWS_SAMPLED + 1))
    dated = [name for name in table.columns if holds_dates(sample, name, reading.spelling)]
    ages = [table.require(reading.time)] if reading.time else named_like_ages(table)
    if not dated or (reading.time and ages[0] not in dated):
        return is_keyed and not has_outcomes
    # Beside dates, hours may be those that a job took.
    if is_keyed or table.find("component"):
        return not (has_outcomes and set(ages) - set(dated)) and (
            is_keyed or _is_dated(table, dated, ages)
        )
    return not has_outcomes and set(ages) <= set(dated)


def _is_dated(table: Table, dated: list[str], ages: list[str]) -> bool:
    """Whether the rows go by a date, rather than by an age with some date beside it."""
    return set(ages) <= set(dated) or table.find("date") in dated


def study_of_table(
    table: Table, reading: Reading, columns: LifeColumns, question: Question
) -> Study:
    """Fit a table of ages."""
    if given := [option(name) for name in _OF_RECORDS if getattr(reading, name) is not None]:
        raise InputError(f"{listing(given)}: for records only, and {table.source} is a life table.")
    by, covariate_columns = question.columns(table)
    keys = (
        key for key, usual in ((reading.id, "id"), (reading.component, "component")) if key != usual
    )
    key = [table.require(name) for name in named_columns(table, next(keys, ()))]
    lives = LifeTable.read(table, reading, columns, [*by, *covariate_columns, *key])
    study = Study([], lives.unit, None, [lives.account], lives.notes, None)
    if question.is_minimal:
        named, key = key, unit_columns(lives, key)
        notes = [f"{table.source}: the units are those in {quote(key[0])}."] if key != named else []
        within, costs = (
            _within(question, lives),
            Costs.of(question.planned_cost, question.failure_cost),
        )
        processes = [fit_process(fleet, within, costs) for fleet in fleets_in_table(lives, key, by)]
        return replace(study, fits=processes, notes=[*lives.notes, *notes])
    covariates = covariates_in(lives.table, covariate_columns, reading.spelling)
    data = lives.data(*groups_in(lives.table, by), covariates)
    notes = [
        *lives.notes,
        *(covariates.notes if covariates else ()),
        *_hints(lives, [*key, *lives.unused]),
    ]
    if reading.mode:
        modes = modes_in(lives.table, lives.table.require(reading.mode))
        return _by_mode(replace(study, notes=notes), data, modes, question.distribution)
    fits = fit_lives(
        data,
        question.distribution,
        planned_cost=question.planned_cost,
        failure_cost=question.failure_cost,
    )
    return replace(study, fits=fits, notes=notes, _data=data)


def study_of_records(records: Records, reading: Reading, question: Question) -> Study:
    """Work the lives out from records, and fit them."""
    table = records.table
    assert table is not None
    source = records.rows[0].source
    if records.histories > 1:
        raise InputError(
            f"{source} pools {records.histories:,} histories. Choose one, as in "
            f"{option('where', 'run=1')}."
        )
    by, covariate_columns = question.columns(table)
    group, names = groups_in(table, by)
    spells = spells_of(records, minimal_repair=question.is_minimal)
    if not (spells.end > spells.start).any():
        raise InputError(
            f"{source}: no unit was watched for any length of time. Give the log's ends with "
            f"{option('since')} and {option('until')}."
        )
    notes = list(records.notes)
    if np.ptp(records.inventory.exposure):
        notes.append(
            "Lives are in calendar time. For the exposure's effect, name it in "
            f"{option('covariates')}."
        )
    study = Study([], "hours", records.observation, records.rows, notes, None)
    if question.is_minimal:
        notes += spells.notes
        if spells.age_unknown.any():
            notes.append(
                "Where a unit has no in-service date, its age counts from when observation began."
            )
        costs = Costs.of(question.planned_cost, question.failure_cost)
        fleets = fleets_in_records(spells, records.inventory.ids, group, names)
        return replace(study, fits=[fit_process(f, question.within or YEAR, costs) for f in fleets])
    covariates = covariates_in(table, covariate_columns, reading.spelling)
    lives = RecordedLives.of(with_modes(spells, records), group, names, covariates=covariates)
    notes += [*lives.notes, *(covariates.notes if covariates else ())]
    if lives.modes:
        return _by_mode(study, lives.data, lives.modes, lives.allowed(question.distribution))
    fits = lives.fit(
        question.distribution,
        planned_cost=question.planned_cost,
        failure_cost=question.failure_cost,
    )
    return replace(study, fits=fits, _data=lives.data)


def _by_mode(study: Study, units: LifeData, modes: Modes, distribution: str) -> Study:
    lives = CompetingLives.of(units, modes)
    notes = [*study.notes, *lives.notes]
    return replace(study, fits=lives.fit(distribution), notes=notes, _data=lives.data)


def _within(question: Question, lives: LifeTable) -> float:
    """The forecast's length in the table's unit: by default a year, or a round part of the ages."""
    hours = HOURS_IN.get(lives.unit or "")
    if question.within is None:
        oldest = float(lives.time.max()) or 1
        return (
            YEAR / hours
            if hours and oldest * hours > YEAR
            else 10 ** float(np.floor(np.log10(oldest / 2)))
        )
    if question.within_is_plain:
        return question.within
    if hours is None:
        raise InputError(
            f"{option('within')}: the ages in {lives.table.source} have no unit of time. "
            "Give a plain number, in their unit."
        )
    return question.within / hours


def _hints(lives: LifeTable, columns: Sequence[str]) -> list[str]:
    """A remark if the rows look like the ages at which a few units were mended again and again."""
    for column in columns:
        cells = lives.table.columns[column]
        units = len(cells.categories)
        if not 1 < units < len(cells) or cells.codes.min() < 0:
            continue
        oldest = np.zeros(units)
        np.maximum.at(oldest, cells.codes, lives.time)
        ends = ~lives.failed
        if ends.sum() == units > 3 and (lives.time[ends] == oldest[cells.codes[ends]]).all():
            return [
                f"{lives.table.source}: each {quote(column)} ends with one suspension, as mended "
                f"units do. Every row is taken as a life of its own. If it is the unit's age "
                f"instead, give {option('repair', 'minimal')}."
            ]
    return []
