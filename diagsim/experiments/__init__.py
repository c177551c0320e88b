"""Studies that a scenario can ask for. Each is a module with `Settings` and `run`.

Reading a scenario imports its studies for their settings, so they import Numba's packages and
pandas only inside their functions. They return data. A study's sentences and figures are in
`report.studies`, under the same name.
"""

from importlib import import_module
from types import ModuleType

from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings, Studies

KINDS = (
    "availability",
    "closed_loop",
    "complexity_surface",
    "description_length",
    "frontier",
    "learning_curve",
    "lives",
    "network",
    "stock_comparison",
    "sweep",
    "weak_points",
)


def study(kind: str) -> ModuleType:
    return import_module(f"{__name__}.{kind}")


def _settings(kind: str) -> type[ExperimentSettings]:
    settings: type[ExperimentSettings] = study(kind).Settings
    return settings


def experiments_of(scenario: Scenario) -> list[ExperimentSettings]:
    """Those that it lists, or else `availability` if it can be simulated, and then its `lives`."""
    listed, implied = list(scenario.experiments), []
    if not (listed or any(scenario.simulation_problems())):
        implied.append("availability")
    taken = {name for own in listed for name in (own.kind, own.label.casefold())}
    if "lives" not in taken and any(part.fit for part in scenario.parts.values()):
        implied.append("lives")
    return listed + [_settings(kind).model_validate({"kind": kind}) for kind in implied]


STUDIES = Studies(KINDS, _settings)
