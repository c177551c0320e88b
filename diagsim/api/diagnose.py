"""`diagsim.diagnose`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from diagsim.api.beliefs import beliefs
from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.summary import Summary
from diagsim.diagnosis.findings import CoverageModel, Findings, Observed
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE
from diagsim.learning.registry import LearnerChoice
from diagsim.report.summaries.diagnosis import summary

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.records.reading import Moment
    from diagsim.report.style import Figure
    from diagsim.tables.reader import TableSource


@dataclass(frozen=True, repr=False)
class Diagnosis(Result, Findings):
    """The suspects after some test results, and what to do next, as `diagnose` returns them.

    Attributes
    ----------
    suspects : dict of str to float
        The probability of each component that can explain the results, the likeliest first. It is
        empty if no single fault explains them.
    next_test : str or None
        The test with the most information for its cost, or None when testing is over.
    instruction : str
        How to run that test, if the scenario says.
    by_elimination : bool
        Whether testing is over although no test that covers the leading suspect has failed.
    ambiguity_group : list of str
        The likeliest group of suspects that no test tells apart, the likeliest first.
    pairs : list of Pair
        The likeliest pairs of faults, if no single fault explains the results.
    notes : list of str
        Remarks on the fault log, if one corrected the probabilities.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> found = diagsim.diagnose(path, observed={"after_m6": "pass", "after_m7": "fail"})
    >>> found.suspects, found.next_test
    ({'m7': 1.0}, None)
    """

    def summary(self) -> Summary:
        """Return the leading suspects, and the next test or what to replace."""
        return summary(self)

    def plot(self) -> Figure:
        """Draw the leading suspects' probabilities."""
        from diagsim.report import charts

        return charts.suspects(self.suspects)


class Investigation:
    """A scenario made ready for diagnosis once, to be asked again after each result.

    Parameters
    ----------
    scenario : str, path or Scenario
        A scenario with `tests`, or the path of its file.
    symptom : str, optional
        One of the scenario's `symptoms`. Only the components that can cause it are suspects.
    confidence : float, default 0.95
        With unreliable tests, testing stops once one ambiguity group is this probable.
    probabilities : mapping or Series, optional
        Each component's weight by id, such as `learn` gives. The default is the scenario's own.
    faults : path or table, optional
        A fault log, by which to correct the scenario's probabilities.
    learner : str, class or learner, optional
        What makes that correction. The default is `blend`.
    component : str, optional
        The log's column of ids. The default is `component`.
    time : str, optional
        The log's column of times. The default is `time`, `date`, or its only column of dates.
    count : str, optional
        The log's column of how many faults each row stands for. The default is `count`.
    where : mapping, optional
        For some columns of the log, the value or values whose rows are kept.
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
        Remarks on the fault log, if one corrected the probabilities.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> investigation, results = diagsim.Investigation(path), {}
    >>> while test := investigation.diagnose(results).next_test:
    ...     results[test] = "fail"
    >>> len(investigation.diagnose(results).suspects)
    1
    """

    def __init__(
        self,
        scenario: ScenarioSource,
        *,
        symptom: str | None = None,
        confidence: float = DEFAULT_CONFIDENCE,
        probabilities: Mapping[str, float] | pd.Series[float] | None = None,
        faults: TableSource | None = None,
        learner: LearnerChoice | None = None,
        component: str | None = None,
        time: str | None = None,
        count: str | None = None,
        where: Mapping[str, object] | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        skip_unknown: bool = False,
        dates: str | None = None,
        decimal: Literal["point", "comma"] | None = None,
        encoding: str | None = None,
    ) -> None:
        self.scenario = as_scenario(scenario)
        self._model = CoverageModel(self.scenario, symptom, confidence)
        reading = {
            "component": component,
            "time": time,
            "count": count,
            "where": where,
            "since": since,
            "until": until,
            "skip_unknown": skip_unknown,
            "dates": dates,
            "decimal": decimal,
            "encoding": encoding,
        }
        self._prior, self.notes = beliefs(self.scenario, probabilities, faults, learner, reading)

    def diagnose(self, observed: Observed = ()) -> Diagnosis:
        """Find the suspects after some results, and the next test. No call affects another.

        Parameters
        ----------
        observed : mapping or iterable of (str, str), optional
            Each test's result so far: "pass", "fail", or "skip" if it cannot be run. As pairs, an
            unreliable test may be given more than once.

        Returns
        -------
        Diagnosis
            The suspects' probabilities, and the next test or what to replace.
        """
        return Diagnosis(**vars(self._model.findings(self._prior, observed, self.notes)))


def diagnose(
    scenario: ScenarioSource,
    *,
    observed: Observed = (),
    symptom: str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    probabilities: Mapping[str, float] | pd.Series[float] | None = None,
    faults: TableSource | None = None,
    learner: LearnerChoice | None = None,
    component: str | None = None,
    time: str | None = None,
    count: str | None = None,
    where: Mapping[str, object] | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    skip_unknown: bool = False,
    dates: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
) -> Diagnosis:
    """Find the suspects after some test results, and the best test to run next.

    To ask again after each result, an `Investigation` is quicker.

    Parameters
    ----------
    scenario : str, path or Scenario
        A scenario with `tests`, or the path of its file.
    observed : mapping or iterable of (str, str), optional
        Each test's result so far: "pass", "fail", or "skip" if it cannot be run. As pairs, an
        unreliable test may be given more than once.
    symptom : str, optional
        One of the scenario's `symptoms`. Only the components that can cause it are suspects.
    confidence : float, default 0.95
        With unreliable tests, testing stops once one ambiguity group is this probable.
    probabilities : mapping or Series, optional
        Each component's weight by id, such as `learn` gives. The default is the scenario's own.
    faults : path or table, optional
        A fault log, by which to correct the scenario's probabilities.
    learner : str, class or learner, optional
        What makes that correction. The default is `blend`.
    component : str, optional
        The log's column of ids. The default is `component`.
    time : str, optional
        The log's column of times. The default is `time`, `date`, or its only column of dates.
    count : str, optional
        The log's column of how many faults each row stands for. The default is `count`.
    where : mapping, optional
        For some columns of the log, the value or values whose rows are kept.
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
    Diagnosis
        The suspects' probabilities, and the next test or what to replace.

    Raises
    ------
    InputError
        If the scenario, the log or an option is wrong, or if the results are contradictory.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> diagsim.diagnose(path, observed={"after_m6": "pass", "after_m8": "fail"}).next_test
    'after_m7'
    """
    investigation = Investigation(
        scenario,
        symptom=symptom,
        confidence=confidence,
        probabilities=probabilities,
        faults=faults,
        learner=learner,
        component=component,
        time=time,
        count=count,
        where=where,
        since=since,
        until=until,
        skip_unknown=skip_unknown,
        dates=dates,
        decimal=decimal,
        encoding=encoding,
    )
    return investigation.diagnose(observed)
