"""The sentences and figures of each study, in a module of the same name.

A module's `tell` takes the scenario, the settings and the outcome, and returns an `Account`. Its
`draw` takes the outcome, and returns figures by the suffix of their files' names. None is wider
than `PAGE_WIDTH`.
"""

from importlib import import_module
from typing import TypeAlias

from diagsim.experiments.outcome import Outcome
from diagsim.report.account import Account
from diagsim.report.style import Figure, styled
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings

Figures: TypeAlias = dict[str, Figure]


def account_of(scenario: Scenario, settings: ExperimentSettings, outcome: Outcome) -> Account:
    told: Account = import_module(f"{__name__}.{settings.kind}").tell(scenario, settings, outcome)
    return told


@styled
def figures_of(kind: str, outcome: Outcome) -> Figures:
    figures: Figures = import_module(f"{__name__}.{kind}").draw(outcome)
    return figures
