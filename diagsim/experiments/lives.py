"""The lives that a scenario fits to its records. A scenario that fits any always runs this."""

from __future__ import annotations

from collections.abc import Iterator

from diagsim.experiments.outcome import Context, Outcome
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings

_AGES = 40
_ENDS = 0.025, 0.975


class Settings(ExperimentSettings):
    """The lives that are fitted to the scenario's records."""

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        if not any(part.fit for part in scenario.parts.values()):
            yield "kind", "no life is fitted. Add `records`, and give a part `life: records`."


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Tabulate each fitted life, with the range of those that the histories draw from."""
    import numpy as np
    import pandas as pd

    from diagsim.scenario.survival import Distributions, survival

    rows, curves = [], []
    for part in scenario.parts.values():
        if not (part.fit and part.life):
            continue
        fit, life = part.fit, part.life
        row = {"part": part.name, "failures": fit.failures, "distribution": life.kind}
        row |= fit.mean_life.columns("mean_life_hours")
        if fit.kind in ("weibull", "gamma"):  # Their shape is above 1 if units wear out.
            row |= zip(("shape_low", "shape_high"), np.quantile(fit.shapes, _ENDS), strict=True)
        rows.append(row)
        ages = np.linspace(0, 2 * life.mean, _AGES + 1)
        allowed = 1 - survival(Distributions.allowed_by(fit, len(fit.scales)), ages)
        low, high = np.quantile(allowed, _ENDS, axis=0)
        curve = {"age_hours": ages, "failed": 1 - survival(life, ages), "low": low, "high": high}
        curves.append(pd.DataFrame({"part": part.name, **curve}))
    return Outcome({"": pd.DataFrame(rows), "_failed": pd.concat(curves, ignore_index=True)})
