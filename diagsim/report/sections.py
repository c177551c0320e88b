"""The sections of a report: each experiment's words, pictures and tables, and the system's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from diagsim.common.summary import Grid, shortened
from diagsim.experiments.outcome import Outcome
from diagsim.report.account import Account
from diagsim.scenario.changes import as_yaml
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.diagnosis.testability import Testability
    from diagsim.report.inline import Picture
    from diagsim.report.style import Figure


@dataclass(frozen=True)
class Experiment:
    """A finished experiment. Its tables and figures are by the names of their files."""

    scenario: Scenario  # As the experiment changes it.
    settings: ExperimentSettings
    outcome: Outcome

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {self.settings.label + end: table for end, table in self.outcome.tables.items()}

    def figures(self) -> dict[str, Figure]:
        from diagsim.report.studies import figures_of

        drawn = figures_of(self.settings.kind, self.outcome)
        return {self.settings.label + end: figure for end, figure in drawn.items()}


@dataclass(frozen=True)
class Section:
    """One part of a report, with the files that go with it."""

    name: str
    account: Account
    description: str = ""
    changes: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    pngs: dict[str, bytes] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    failure: str = ""  # Why the experiment has no results, if it has none.

    @classmethod
    def of(cls, experiment: Experiment, place: int) -> Section:
        """Word and draw the experiment at this place in its scenario's list."""
        from diagsim.report.inline import Picture
        from diagsim.report.studies import account_of

        settings, pictures, pngs = experiment.settings, [], {}
        changes = [
            f"`{key}: {shortened(as_yaml(value), 300)}`" for key, value in settings.changes.items()
        ]
        account = account_of(experiment.scenario, settings, experiment.outcome).given(changes)
        for at, (name, figure) in enumerate(experiment.figures().items()):
            pngs[name] = figure.rendered("png")
            figure.set_layout_engine("none")  # It has been laid out, which is half of the work.
            pictures.append(Picture.of(name, f"f{place}{chr(ord('a') + at)}", figure))
        tables = experiment.tables
        return cls(settings.label, account, settings.description, changes, pictures, pngs, tables)

    @classmethod
    def failed(cls, settings: ExperimentSettings, causes: list[str]) -> Section:
        failure = "\n".join(causes)
        return cls(settings.label, Account("", []), settings.description, failure=failure)

    @classmethod
    def of_system(cls, scenario: Scenario, testability: Testability | None) -> Section:
        """Describe the equipment as it stands."""
        from diagsim.report.diagrams import scenario_graphs
        from diagsim.report.drawing import draw_graphs
        from diagsim.report.inline import Picture
        from diagsim.report.summaries.description import equipment

        told = equipment(scenario, testability)
        sentences = [item for item in told if isinstance(item, str)]
        account = Account("", sentences, [item for item in told if isinstance(item, Grid)])
        pictures = [
            Picture.of(graph.title, f"system{at}", draw_graphs(graph))
            for at, graph in enumerate(scenario_graphs(scenario))
        ]
        return cls("The system", account, pictures=pictures)
