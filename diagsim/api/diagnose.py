"""`diagsim.diagnose`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, overload

from diagsim.api.beliefs import beliefs
from diagsim.api.diagnosis import Diagnosis, SmallestDiagnoses
from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.diagnosis.coverage import suspects_of
from diagsim.diagnosis.coverage_model import CoverageModel
from diagsim.diagnosis.engine import Engine
from diagsim.diagnosis.history import Observed, Step, checked, history_of, read_observations
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE, check_confidence
from diagsim.learning.registry import LearnerChoice
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.records.conditions import Where
    from diagsim.records.reading import Columns, Moment
    from diagsim.tables.reader import TableSource


def _engine(scenario: Scenario, shares: Floats, symptom: str | None, confidence: float) -> Engine:
    """Return the engine for the kind of model that a scenario holds."""
    if scenario.device is None:
        return CoverageModel(scenario, shares, suspects_of(scenario, symptom), confidence)
    if symptom is not None:
        raise InputError(
            f"{option('symptom')}: a behaviour model works its suspects out from what its wires "
            f"show. Give those with {option('observed')}."
        )
    from diagsim.diagnosis.behaviour.model import BehaviourModel

    return BehaviourModel.of(scenario, shares)


class Investigation:
    """A scenario made ready for diagnosis once, to be asked again after each result.

    Parameters
    ----------
    scenario : str, path or Scenario
        A scenario with `tests` or behaviours, or the path of its file or of a `.bench` netlist.
    observations : path or table, optional
        Results in a table, with a row for each occasion and a column for each test or wire. An
        empty cell was not measured. `observed` continues the last row.
    symptom : str, optional
        One of the scenario's `symptoms`. The suspects are the components that can cause it, and
        any others that a failed test covers.
    confidence : float, default 0.95
        Unreliable tests are run until one diagnosis, or one ambiguity group, is this probable.
    probabilities : mapping or Series, optional
        Each component's weight by id, such as `learn` gives. The default is the scenario's own.
    faults : path or table, optional
        A fault log, by which to correct the scenario's probabilities.
    learner : str, class or learner, optional
        What makes that correction. The default is `blend`.
    component : str or sequence of str, optional
        The log's column of ids, or the columns that make them up. The default is `component`.
    time : str, optional
        The log's column of times. The default is `time`, `date`, or its only column of dates.
    count : str, optional
        The log's column of how many faults each row stands for. The default is `count`.
    where : str, sequence of str or mapping, optional
        Conditions that a row of the log must all meet, as `learn` takes them.
    replacements : path or table, optional
        A log of renewals, with the fault log's columns.
    replacements_where : str, sequence of str or mapping, optional
        Conditions on its rows. The default is those of `where` that some row of it meets.
    since : str, number or date, optional
        The start of observation. Earlier rows are left out.
    until : str, number or date, optional
        The end of observation, which is taken as now. Later rows are left out.
    skip_unknown : bool, default False
        Whether to leave out faults on ids that the scenario lacks, instead of refusing them.
    dates : {"day-first", "month-first", "serial", "hours"}, optional
        How the log writes its times, where that is unclear.
    decimal : {"point", "comma"}, optional
        The log's decimal mark, where that is unclear.
    encoding : str, optional
        The encoding of a text file that is not UTF-8, such as "cp1252".

    Attributes
    ----------
    scenario : Scenario
        The scenario, loaded.
    notes : list of str
        Remarks on the fault log and on the table of observations.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> investigation, results = diagsim.Investigation(path), {}
    >>> while test := investigation.diagnose(results).next_test:
    ...     results[test] = "fail"
    >>> len(investigation.diagnose(results).replace)
    1
    """

    def __init__(
        self,
        scenario: ScenarioSource,
        *,
        observations: TableSource | None = None,
        symptom: str | None = None,
        confidence: float = DEFAULT_CONFIDENCE,
        probabilities: Mapping[str, float] | pd.Series[float] | None = None,
        faults: TableSource | None = None,
        learner: LearnerChoice | None = None,
        component: Columns | None = None,
        time: str | None = None,
        count: str | None = None,
        where: Where | None = None,
        replacements: TableSource | None = None,
        replacements_where: Where | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        skip_unknown: bool = False,
        dates: str | None = None,
        decimal: Literal["point", "comma"] | None = None,
        encoding: str | None = None,
    ) -> None:
        self.scenario = as_scenario(scenario)
        self.scenario.require_components()
        check_confidence(confidence)
        reading = {
            "component": component,
            "time": time,
            "count": count,
            "where": where,
            "replacements": replacements,
            "replacements_where": replacements_where,
            "since": since,
            "until": until,
            "skip_unknown": skip_unknown,
            "dates": dates,
            "decimal": decimal,
            "encoding": None if faults is None and observations is not None else encoding,
        }
        shares, self.notes = beliefs(self.scenario, probabilities, faults, learner, reading)
        self._engine = _engine(self.scenario, shares, symptom, confidence)
        self._earlier: list[Step] = []
        if observations is not None:
            self._earlier, notes = read_observations(self._engine, observations, encoding)
            self.notes += notes

    def diagnose(self, observed: Observed = ()) -> Diagnosis:
        """Find the suspects after some results, and the next test. No call affects another.

        Parameters
        ----------
        observed : mapping, or iterable of (str, str) or of mappings, optional
            Each test's result so far, in order: "pass", "fail", another of its outcomes, or "skip"
            if it cannot be run. A component's "replaced" says that it was, and the fault stayed.
            As pairs, a test may be given more than once. Several mappings are an occasion each.

        Returns
        -------
        Diagnosis
            The suspects' probabilities, and the next test or what to replace.
        """
        found = self._engine.findings(history_of(self._engine, observed, self._earlier))
        return Diagnosis(**vars(replace(found, notes=[*self.notes, *found.notes])))

    def smallest(self, observed: Observed = ()) -> SmallestDiagnoses:
        """Find how few faults explain some results, and count the diagnoses of that size.

        Parameters
        ----------
        observed : mapping, or iterable of (str, str) or of mappings, optional
            The results, as `diagnose` takes them.

        Returns
        -------
        SmallestDiagnoses
            Their `size` and `count`, and whether the count is `complete`.
        """
        history = history_of(self._engine, observed, self._earlier)
        return SmallestDiagnoses(**vars(self._engine.smallest(history)))

    def outcome(self, test: str, given: str) -> str:
        """Return the scenario's own spelling of a test's result.

        Parameters
        ----------
        test, given : str
            A test's id, and a result as someone typed it.

        Returns
        -------
        str
            The result. One that the test cannot give raises `InputError`.
        """
        return checked(self._engine, test, given)[1]


@overload
def diagnose(
    scenario: ScenarioSource,
    *,
    observed: Observed = (),
    observations: TableSource | None = None,
    smallest: Literal[False] = False,
    symptom: str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    probabilities: Mapping[str, float] | pd.Series[float] | None = None,
    faults: TableSource | None = None,
    learner: LearnerChoice | None = None,
    component: Columns | None = None,
    time: str | None = None,
    count: str | None = None,
    where: Where | None = None,
    replacements: TableSource | None = None,
    replacements_where: Where | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    skip_unknown: bool = False,
    dates: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
) -> Diagnosis: ...


@overload
def diagnose(
    scenario: ScenarioSource, *, smallest: Literal[True], **options: Any
) -> SmallestDiagnoses: ...


def diagnose(  # type: ignore[misc]
    scenario: ScenarioSource,
    *,
    observed: Observed = (),
    observations: TableSource | None = None,
    smallest: bool = False,
    symptom: str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    probabilities: Mapping[str, float] | pd.Series[float] | None = None,
    faults: TableSource | None = None,
    learner: LearnerChoice | None = None,
    component: Columns | None = None,
    time: str | None = None,
    count: str | None = None,
    where: Where | None = None,
    replacements: TableSource | None = None,
    replacements_where: Where | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    skip_unknown: bool = False,
    dates: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
) -> Diagnosis | SmallestDiagnoses:
    """Find the suspects after some test results, and the best test to run next.

    To ask again after each result, an `Investigation` is quicker.

    Parameters
    ----------
    scenario : str, path or Scenario
        A scenario with `tests` or behaviours, or the path of its file or of a `.bench` netlist.
    observed : mapping, or iterable of (str, str) or of mappings, optional
        Each test's result so far, in order: "pass", "fail", another of its outcomes, or "skip"
        if it cannot be run. A component's "replaced" says that it was, and the fault stayed.
        As pairs, a test may be given more than once. Several mappings are an occasion each.
    observations : path or table, optional
        Results in a table, with a row for each occasion and a column for each test or wire. An
        empty cell was not measured. `observed` continues the last row.
    smallest : bool, default False
        Whether only to count the diagnoses with the fewest faults.
    symptom : str, optional
        One of the scenario's `symptoms`. The suspects are the components that can cause it, and
        any others that a failed test covers.
    confidence : float, default 0.95
        Unreliable tests are run until one diagnosis, or one ambiguity group, is this probable.
    probabilities : mapping or Series, optional
        Each component's weight by id, such as `learn` gives. The default is the scenario's own.
    faults : path or table, optional
        A fault log, by which to correct the scenario's probabilities.
    learner : str, class or learner, optional
        What makes that correction. The default is `blend`.
    component : str or sequence of str, optional
        The log's column of ids, or the columns that make them up. The default is `component`.
    time : str, optional
        The log's column of times. The default is `time`, `date`, or its only column of dates.
    count : str, optional
        The log's column of how many faults each row stands for. The default is `count`.
    where : str, sequence of str or mapping, optional
        Conditions that a row of the log must all meet, as `learn` takes them.
    replacements : path or table, optional
        A log of renewals, with the fault log's columns.
    replacements_where : str, sequence of str or mapping, optional
        Conditions on its rows. The default is those of `where` that some row of it meets.
    since : str, number or date, optional
        The start of observation. Earlier rows are left out.
    until : str, number or date, optional
        The end of observation, which is taken as now. Later rows are left out.
    skip_unknown : bool, default False
        Whether to leave out faults on ids that the scenario lacks, instead of refusing them.
    dates : {"day-first", "month-first", "serial", "hours"}, optional
        How the log writes its times, where that is unclear.
    decimal : {"point", "comma"}, optional
        The log's decimal mark, where that is unclear.
    encoding : str, optional
        The encoding of a text file that is not UTF-8, such as "cp1252".

    Returns
    -------
    Diagnosis or SmallestDiagnoses
        The suspects' probabilities, and the next test or what to replace. With `smallest`, the
        size and the number of the smallest diagnoses.

    Raises
    ------
    InputError
        If the scenario, the log or an option is wrong, or a reliable test has two results at once.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> diagsim.diagnose(path, observed={"after_m6": "pass", "after_m8": "fail"}).next_test
    'after_m7'
    """
    investigation = Investigation(
        scenario,
        observations=observations,
        symptom=symptom,
        confidence=confidence,
        probabilities=probabilities,
        faults=faults,
        learner=learner,
        component=component,
        time=time,
        count=count,
        where=where,
        replacements=replacements,
        replacements_where=replacements_where,
        since=since,
        until=until,
        skip_unknown=skip_unknown,
        dates=dates,
        decimal=decimal,
        encoding=encoding,
    )
    return investigation.smallest(observed) if smallest else investigation.diagnose(observed)
