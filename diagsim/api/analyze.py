"""`diagsim.analyze`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from diagsim.api.load import ScenarioSource, as_scenario, duration
from diagsim.api.result import Result
from diagsim.common.errors import InputError, listing
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.files import (
    PICTURE_SUFFIXES,
    TABLE_SUFFIXES,
    PathLike,
    check_output,
    write_text,
)
from diagsim.common.options import option
from diagsim.common.summary import Summary
from diagsim.report.summaries import weak_points as words
from diagsim.scenario import limits
from diagsim.scenario.model import Scenario
from diagsim.structure.bounds import bounded
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.open_psa.reader import DEFAULT_MISSION_TIME, FaultTree, read_fault_tree
from diagsim.structure.steps import TooEntangled
from diagsim.structure.weak_points import Events, WeakPoints, weak_points

if TYPE_CHECKING:
    from diagsim.report.style import Figure

_TREE = ".xml"
_TREES = (_TREE, ".opsa")
_OUTPUTS = (*PICTURE_SUFFIXES, *TABLE_SUFFIXES, ".json")


@dataclass(frozen=True, repr=False, kw_only=True)
class Analysis(WeakPoints, Result):
    """The weak points of a scenario's structure, or of a fault tree.

    Attributes
    ----------
    name : str
        The scenario's name, or the top gate's.
    is_fault_tree : bool
        Whether it is of a fault tree.
    probability : float or None
        That of the top event, or the scenario's mean unavailability. None if it has only bounds.
    probability_range : tuple of float
        The bounds, or the 95% interval of a simulated value. For an exact one the two are equal.
    probability_if_independent : float or None
        What the components' own probabilities give, on which cut sets and importance rest.
    is_rough : bool
        Whether that is off by over a tenth, because the components depend on one another.
    runs : int
        How many histories were simulated. It is 0 if none were needed.
    mission_time : float or None
        The hours of the horizon or the mission. None if no probability depends on them.
    single_points_of_failure : list of str
        The components or events that cause the failure alone, likeliest first.
    cut_set_count : int or None
        How many minimal cut sets there are. None if they were skipped, or are past the limit.
    cut_sets : list of CutSet
        The likeliest of them, likeliest first.
    importance : dict of str to Importance
        By component or event, in falling order of Fussell-Vesely importance.
    assumptions : list of str
        What the figures take for granted, and what was left out.
    """

    name: str
    is_fault_tree: bool
    probability: float | None
    probability_range: tuple[float, float]
    is_rough: bool = False
    runs: int = 0
    mission_time: float | None
    assumptions: list[str]

    def summary(self) -> Summary:
        subject = "that probability" if self.is_fault_tree else "the downtime"
        return [
            words.headline(
                self.name,
                self.is_fault_tree,
                self.mission_time,
                self.runs,
                self.probability,
                self.probability_range,
            ),
            *words.findings(self, subject, is_rough=self.is_rough),
            *words.grids(self, "Event" if self.is_fault_tree else "Component"),
            "Assumed: " + " ".join(self.assumptions),
        ]

    def plot(self) -> Figure:
        """The importance of the components that matter most, and the likeliest cut sets."""
        from diagsim.report.weak_point_charts import weak_points

        if self.probability is None:
            raise InputError(f"{self.name}: it has only bounds, so there is nothing to draw.")
        return weak_points(self)


def analyze(
    files: ScenarioSource | Sequence[PathLike],
    *,
    top: str | None = None,
    mission_time: float | str | None = None,
    cut_sets: int = 10,
    out: PathLike | None = None,
    seed: int = DEFAULT_SEED,
    workers: int | None = None,
) -> Analysis:
    """Find the single points of failure, the minimal cut sets, and how much each component matters.

    Parameters
    ----------
    files : Scenario, mapping, path or sequence of path
        A scenario, or the `.xml` files of an Open-PSA fault tree.
    top : str, optional
        The gate to analyse. The default is a fault tree's only top gate.
    mission_time : float or str, optional
        In hours, or as text such as "2 years". The default is a scenario's horizon, and for a fault
        tree 8,760 hours.
    cut_sets : int, default 10
        How many of the likeliest to list. With 0 they are not even counted.
    out : path, optional
        A file for the figure, the table of importance or JSON. For a scenario, an `.xml` file gets
        its structure as an Open-PSA fault tree.
    seed : int, default 1
        The seed of the histories, where a scenario has no exact model.
    workers : int, optional
        How many of those run at once. The default is one for each core.

    Returns
    -------
    Analysis

    Examples
    --------
    >>> import diagsim
    >>> feed = {
    ...     "horizon": "1 year",
    ...     "parts": {"unit": {"mttf": "1 year", "replace_time": "8 h"}},
    ...     "components": [{"id": "pump{1,2}", "part": "unit"}, {"id": "valve", "part": "unit"}],
    ...     "structure": {"series": [{"parallel": "pump{1,2}"}, "valve"]},
    ... }
    >>> found = diagsim.analyze(feed)
    >>> found.single_points_of_failure, [own.components for own in found.cut_sets]
    (['valve'], [['valve'], ['pump1', 'pump2']])
    >>> round(found.importance["valve"].fussell_vesely, 3)
    0.999
    """
    if not 0 <= cut_sets <= limits.CUT_SETS:
        raise InputError(f"{option('cut_sets')}: give a number from 0 to {limits.CUT_SETS:,}.")
    hours = None if mission_time is None else duration(option("mission_time"), mission_time)
    given: list[Any] = (
        [files] if isinstance(files, Scenario | Mapping | str | os.PathLike) else [*files]
    )
    is_tree = [
        isinstance(own, str | os.PathLike) and Path(own).suffix.lower() in _TREES for own in given
    ]
    if given and all(is_tree):
        path = check_output(out, suffixes=_OUTPUTS, inputs=given)
        result = _of_fault_tree(list(dict.fromkeys(map(Path, given))), top, hours, cut_sets)
    elif len(given) == 1:
        if top is not None:
            raise InputError(
                f"{option('top')} names a gate, and a scenario has none. Leave it out."
            )
        scenario = as_scenario(given[0]).changed({} if hours is None else {"horizon": hours})
        path = check_output(out, suffixes=(*_OUTPUTS, _TREE), inputs=scenario.inputs)
        result = _of_scenario(scenario, cut_sets, seed, workers, path)
    else:
        raise InputError(f"give one scenario, or else the {_TREE} files of one fault tree.")
    if path and path.suffix.lower() != _TREE:
        result._save(path, result.importance_table)
    return result


def _of_fault_tree(
    paths: list[Path], top: str | None, hours: float | None, cut_sets: int
) -> Analysis:
    tree = read_fault_tree(paths, top, DEFAULT_MISSION_TIME if hours is None else hours)
    events = Events(tree.events, np.array(tree.probabilities)[:, None], np.ones(1))
    try:
        found, bounds = _solved_or_bounded(tree, events, cut_sets)
    except TooEntangled:
        raise InputError(
            f"{listing(paths)}: {tree.name} is too entangled even for bounds. "
            f"Choose a lower gate with {option('top')}."
        ) from None
    return Analysis(
        **vars(found),
        name=tree.name,
        is_fault_tree=True,
        probability=found.probability_if_independent,
        probability_range=bounds,
        mission_time=tree.mission_time,
        assumptions=[*words.of_fault_tree(tree), *words.left_out(found, cut_sets)],
    )


def _solved_or_bounded(
    tree: FaultTree, events: Events, cut_sets: int
) -> tuple[WeakPoints, tuple[float, float]]:
    with suppress(TooEntangled):
        found = weak_points(DecisionDiagram.of(tree.logic, tree.top), events, cut_sets)
        probability = found.probability_if_independent or 0.0
        return found, (probability, probability)
    return bounded(tree.logic, tree.top, events)


def _of_scenario(
    scenario: Scenario, cut_sets: int, seed: int, workers: int | None, out: Path | None
) -> Analysis:
    from diagsim.common.workers import start_workers
    from diagsim.evaluation.weak_points import analysed
    from diagsim.structure.open_psa.writer import fault_tree_text

    with start_workers(workers, None) as started:
        own = analysed(scenario, cut_sets, seed, started)
    if out and out.suffix.lower() == _TREE:
        write_text(out, fault_tree_text(scenario.name, scenario.structure, own.events, own.causes))
    return Analysis(
        **vars(own.found),
        name=scenario.name,
        is_fault_tree=False,
        probability=own.unavailability.mean,
        probability_range=(own.unavailability.low, own.unavailability.high),
        is_rough=own.is_rough,
        runs=own.runs,
        mission_time=scenario.horizon,
        assumptions=[*words.of_scenario(scenario, own), *words.left_out(own.found, cut_sets)],
    )
