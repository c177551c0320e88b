"""Availability over time, and why the system is down. A scenario with no experiments runs this."""

from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import Runs, Simulated
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario


class Settings(Simulated):
    """Availability over time, and why the system is down."""

    runs: Runs | None = None


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Simulate the scenario as it stands."""
    import pandas as pd

    from diagsim.evaluation.evaluate import evaluate

    found = evaluate(scenario, runs=settings.runs, seed=context.seed, workers=context.workers)
    causes = pd.DataFrame(found.causes, columns=["component", "cause", "hours"])
    findings = [f"Availability is {found.availability.percent}, from {found.runs:,} histories."]
    if len(causes):
        cause, hours = next(iter(found.downtime_by("cause").items()))
        component, own_hours = next(iter(found.downtime_by("component").items()))
        total = found.downtime_hours.mean
        findings.append(
            f"The largest cause of downtime is {cause} ({hours / total:.0%}), "
            f"and the component with the largest share is {component} ({own_hours / total:.0%})."
        )
    findings.append("Assumed: " + " ".join(flattering_defaults(scenario)))
    tables = {"": pd.DataFrame(found.curve), "_causes": causes}
    if found.sites:
        rows = [
            {"site": name, **site.availability.columns("availability")}
            for name, site in found.sites.items()
        ]
        tables["_sites"] = pd.DataFrame(rows)
    return Outcome(findings, tables)
