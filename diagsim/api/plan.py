"""`diagsim.plan`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from diagsim.api.beliefs import beliefs
from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError
from diagsim.common.files import PICTURE_SUFFIXES, PathLike, check_output, write_text
from diagsim.common.options import option
from diagsim.common.summary import Summary
from diagsim.diagnosis.named_plan import NamedPlan, Planner
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE, check_confidence
from diagsim.learning.registry import LearnerChoice
from diagsim.report.summaries.plan import page_sentences, summary
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.diagnosis.troubleshooter_graph import Start
    from diagsim.records.conditions import Where
    from diagsim.records.reading import Columns, Moment
    from diagsim.report.style import Figure
    from diagsim.tables.reader import TableSource

_FIGURES = ("expected_cost", "expected_tests", "lower_bound", "accuracy", "unfinished")


@dataclass(frozen=True, repr=False)
class TestPlan(Result, NamedPlan):
    """A decision tree of tests that finds one faulty component, as `plan` returns it.

    A behaviour model has only a technician's page: its `nodes` are empty, and its figures are NaN.

    Attributes
    ----------
    name : str
        The scenario's name.
    strategy : str
        The strategy that was asked for.
    expected_cost : float
        The mean cost of the tests that find a fault.
    expected_tests : float
        The mean number of those tests.
    optimal : bool
        Whether it is proven that no plan costs less.
    lower_bound : float
        An expected cost that no plan can beat, if it is as accurate.
    accuracy : float
        The probability that the fault is in the likeliest ambiguity group where the plan ends.
        With reliable tests it is 1.
    unfinished : float
        The probability of ending early, where the plan has reached its greatest size.
    nodes : list of dict
        The tree as a flat list, with the root first. A step has its `test`, any `instruction`,
        and under `next` the positions of the nodes after each outcome. A leaf has its
        `suspects`, in the order in which to replace them, and `by_elimination`, which is true if
        no test failed. With unreliable tests it has the `probability` that one of them is faulty,
        and `unfinished` if it ends early. It has no suspects if no single fault leads to it.
    testability : Testability or None
        How well the tests detect and isolate the suspects' faults. A behaviour model has None.
    notes : list of str
        Remarks on the fault log, if one corrected the probabilities, and on where a technician's
        page ends early.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> found = diagsim.plan(path)
    >>> found.optimal
    True
    >>> sorted(found.nodes[0]["next"])
    ['fail', 'pass']
    """

    __test__ = False  # Keeps pytest from collecting it.

    def summary(self) -> Summary:
        """Return the plan's cost, the testability and the first levels of the tree."""
        return summary(self)

    def plot(self) -> Figure:
        """Draw the first levels of the tree."""
        from diagsim.report import diagrams, drawing

        if not self.nodes:
            raise InputError("a behaviour model has no tree to draw. `check` draws its wiring.")
        return drawing.draw_graphs(
            diagrams.plan_graph(
                f"{self.name}: {self.expected_tests:.3g} tests on average", self.nodes
            )
        )

    def _write(self, path: Path) -> None:
        from diagsim.report import diagrams

        if path.suffix.lower() == ".dot":
            write_text(path, diagrams.plan_graph(self.name, self.nodes, most=math.inf).as_dot())
        else:
            self._save(path)


def plan(
    scenario: ScenarioSource,
    *,
    strategy: str = "auto",
    symptom: str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    probabilities: Mapping[str, float] | pd.Series[float] | None = None,
    faults: TableSource | None = None,
    learner: LearnerChoice | None = None,
    out: PathLike | None = None,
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
) -> TestPlan:
    """Make the whole decision tree of tests that finds one faulty component.

    Parameters
    ----------
    scenario : str, path or Scenario
        A scenario with `tests`, or the path of its file. A behaviour model needs an .html `out`.
    strategy : {"auto", "entropy", "lookahead", "optimal"}, default "auto"
        How hard to look for the cheapest plan. "entropy" is the quickest, and "auto" is "optimal"
        on a budget short enough to wait for.
    symptom : str, optional
        One of the scenario's `symptoms`. Only the components that can cause it are suspects.
    confidence : float, default 0.95
        With unreliable tests, a branch ends once one ambiguity group is this probable.
    probabilities : mapping or Series, optional
        Each component's weight by id, such as `learn` gives. The default is the scenario's own.
    faults : path or table, optional
        A fault log, or a folder of records saved from the page, by which to correct the scenario's
        probabilities.
    learner : str, class or learner, optional
        What makes that correction. The default is `blend`.
    out : path, optional
        A file to write: .html for a technician, or .png, .svg, .pdf, .dot or .json. Without
        `symptom`, the technician's page serves every symptom.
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
    TestPlan
        The tree, its expected cost, and whether it is proven optimal.

    Raises
    ------
    InputError
        If the scenario, the log or an option is wrong.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> round(diagsim.plan(path, strategy="entropy").expected_tests, 2)
    6.71
    """
    scenario = as_scenario(scenario)
    suffixes = (".html", ".json", ".dot", *PICTURE_SUFFIXES)
    path = check_output(out, suffixes=suffixes, inputs=[*scenario.inputs, faults, replacements])
    page = path if path and path.suffix.lower() == ".html" else None
    if scenario.device:
        _check_for_device(scenario, page, strategy, symptom, confidence)
    planner = None if scenario.device else Planner(scenario, strategy, symptom, confidence)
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
        "encoding": encoding,
    }
    prior, notes = beliefs(scenario, probabilities, faults, learner, reading)
    if planner:
        result = TestPlan(**vars(planner.plan(prior, notes)))
    else:
        unknown = dict.fromkeys(_FIGURES, math.nan)
        result = TestPlan(
            scenario.name,
            strategy,
            **unknown,
            optimal=False,
            nodes=[],
            testability=None,
            notes=notes,
        )
    if page:
        starts = _starts(planner, prior, symptom, result) if planner else [_device(scenario, prior)]
        return replace(result, notes=[*notes, *_write_page(page, scenario, starts, confidence)])
    if path:
        result._write(path)
    return result


def _check_for_device(
    scenario: Scenario, page: Path | None, strategy: str, symptom: str | None, confidence: float
) -> None:
    """Refuse what only tests that cover components allow."""
    check_confidence(confidence)
    if page is None:
        raise InputError(
            f"{scenario.path}: a behaviour model has no tree for one fault. Write a technician's "
            f"page with {option('out', 'page.html')}, or use `diagnose`."
        )
    if strategy != "auto" or symptom is not None:
        raise InputError(
            f"{option('strategy' if symptom is None else 'symptom')}: a behaviour model works each "
            "step out from what its wires show. Leave this out."
        )


def _device(scenario: Scenario, prior: Floats) -> Start:
    from diagsim.diagnosis.behaviour.model import BehaviourModel
    from diagsim.diagnosis.troubleshooter_graph import Start
    from diagsim.diagnosis.troubleshooter_guides import BehaviourGuide

    return Start(None, BehaviourGuide(BehaviourModel.of(scenario, prior)))


def _starts(planner: Planner, prior: Floats, symptom: str | None, made: TestPlan) -> list[Start]:
    """Return the symptom whose plan was `made`. If that is for any fault, each other goes first."""
    from diagsim.diagnosis.coverage_model import CoverageModel
    from diagsim.diagnosis.troubleshooter_graph import Start
    from diagsim.diagnosis.troubleshooter_guides import CoverageGuide

    model = CoverageModel(planner.scenario, prior, planner.is_suspect, planner.confidence)
    others = [
        Start(name, CoverageGuide(model.for_symptom(name)), planner.nodes_for(name, prior))
        for name in (planner.scenario.symptoms if symptom is None else ())
    ]
    return [*others, Start(symptom, CoverageGuide(model), made.nodes)]


def _write_page(
    path: Path, scenario: Scenario, starts: list[Start], confidence: float
) -> list[str]:
    """Write the technician's page, and return any remark on where it ends early."""
    from diagsim.diagnosis.troubleshooter_graph import graph_of
    from diagsim.report.troubleshooter import troubleshooter

    graph = graph_of(starts)
    write_text(path, troubleshooter(scenario, graph, confidence))
    return page_sentences(graph.setbacks)
