"""Studies that a scenario can ask for. Each is a module with `Settings` and `run`.

Reading a scenario imports its studies for their settings, so they import Numba's packages and
pandas only inside their functions. They return data. A study's sentences and figures are in
`report.studies`, under the same name.
"""

from importlib import import_module
from types import ModuleType

from diagsim.scenario.settings import ExperimentSettings, Studies

KINDS = (
    "availability",
    "closed_loop",
    "complexity_surface",
    "description_length",
    "frontier",
    "learning_curve",
    "network",
    "stock_comparison",
    "sweep",
)


def study(kind: str) -> ModuleType:
    return import_module(f"{__name__}.{kind}")


def _settings(kind: str) -> type[ExperimentSettings]:
    settings: type[ExperimentSettings] = study(kind).Settings
    return settings


STUDIES = Studies(KINDS, _settings)
