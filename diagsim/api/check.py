"""`diagsim.check`, and the JSON Schema of scenario files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.files import PICTURE_SUFFIXES, PathLike, check_output, write_text
from diagsim.common.summary import Summary
from diagsim.experiments import STUDIES
from diagsim.report.summaries.description import summary
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario
from diagsim.scenario.schema import json_schema

if TYPE_CHECKING:
    from diagsim.diagnosis.testability import Testability
    from diagsim.report.style import Figure


@dataclass(frozen=True, repr=False)
class Description(Result):
    """What a valid scenario holds, and what it leaves to defaults.

    Attributes
    ----------
    name, description : str
        The scenario's own.
    horizon : float or None
        The length of one history, in hours.
    components, tests : int
        How many there are, once ranges are expanded. A device's tests are its measurable wires.
    parts, sites, experiments : list of str
        Their names.
    testability : Testability or None
        Which faults the tests can find and tell apart, if there are tests.
    assumptions : list of str
        The defaults that make a result look better than the equipment may be.
    cannot_simulate : list of str
        What `simulate` would need, and the scenario lacks.
    """

    name: str
    description: str
    horizon: float | None
    components: int
    parts: list[str]
    tests: int
    sites: list[str]
    experiments: list[str]
    testability: Testability | None
    assumptions: list[str]
    cannot_simulate: list[str]
    _scenario: Scenario

    def summary(self) -> Summary:
        return summary(self._scenario, self.testability, self.cannot_simulate, self.assumptions)

    def plot(self) -> Figure:
        """Draw the block diagram and the signal paths."""
        from diagsim.report import diagrams, drawing

        self._scenario.require_components()
        return drawing.draw_graphs(*diagrams.scenario_graphs(self._scenario))


def check(scenario: ScenarioSource, *, out: PathLike | None = None) -> Description:
    """Check a scenario, and say what it describes.

    Parameters
    ----------
    scenario : str, path, mapping or Scenario
        The scenario to check.
    out : str or path, optional
        A file to draw its diagrams in: PNG, SVG, PDF or DOT.

    Returns
    -------
    Description
        What it holds, and what it leaves to defaults.

    Examples
    --------
    >>> import diagsim
    >>> found = diagsim.check({"components": ["pump{1..3}"]})
    >>> found.components, len(found.cannot_simulate)
    (3, 2)
    """
    scenario = as_scenario(scenario)
    path = check_output(out, suffixes=(*PICTURE_SUFFIXES, ".dot"), inputs=scenario.inputs)
    lacking = [f"{key}: {message}" for key, message in scenario.simulation_problems()]
    result = Description(
        name=scenario.name,
        description=scenario.description,
        horizon=scenario.horizon,
        components=len(scenario.components),
        parts=list(scenario.parts),
        tests=len(scenario.device.measurable if scenario.device else scenario.tests),
        sites=[site.name for site in scenario.sites],
        experiments=[settings.label for settings in scenario.experiments],
        testability=_testability(scenario) if scenario.tests else None,
        assumptions=[] if lacking else flattering_defaults(scenario),
        cannot_simulate=lacking,
        _scenario=scenario,
    )
    if path and path.suffix.lower() == ".dot":
        from diagsim.report.diagrams import scenario_graphs

        write_text(path, "".join(graph.as_dot() for graph in scenario_graphs(scenario)))
    elif path:
        result._save(path)
    return result


def _testability(scenario: Scenario) -> Testability:
    import numpy as np

    from diagsim.diagnosis.responses import Responses
    from diagsim.diagnosis.testability import testability

    responses = Responses(scenario)
    shares = responses.faults.shares(scenario.probabilities)
    return testability(responses, shares, np.arange(len(shares)))


def schema() -> dict[str, Any]:
    """Return the JSON Schema of a scenario file, for editors.

    Examples
    --------
    >>> import diagsim
    >>> "horizon" in diagsim.schema()["properties"]
    True
    """
    return json_schema(STUDIES)
