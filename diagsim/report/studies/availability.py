"""The sentences and figures of the `availability` experiment."""

from collections.abc import Iterator

from diagsim.common.summary import Grid
from diagsim.evaluation.performance import Performance
from diagsim.experiments.availability import Found, Settings
from diagsim.report import performance_charts
from diagsim.report.account import HINTED, STOCK, Account, Decision
from diagsim.report.alternatives import FOR_A_SPARE, amount, histories, most_awaited
from diagsim.report.studies import Figures
from diagsim.report.summaries.simulation import probability
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario
from diagsim.scenario.repairs import is_mission
from diagsim.scenario.units import readable


def tell(scenario: Scenario, settings: Settings, found: Found) -> Account:
    performance, measured = found.performance, found.measurement
    findings = [*_production(performance), f"Availability is {measured.availability.percent}."]
    if (reliability := performance.reliability) and reliability.low < 1:
        finding = f"The probability of no outage at all is {probability(reliability)}."
        findings.insert(0 if is_mission(scenario) else len(findings), finding)
    decision = None
    if total := sum(row.hours for row in performance.causes):
        cause, hours = next(iter(performance.downtime_by("cause").items()))
        component, own_hours = next(iter(performance.downtime_by("component").items()))
        findings.append(
            f"The largest cause of downtime is {cause} ({hours / total:.0%}), "
            f"and the component with the largest share is {component} ({own_hours / total:.0%})."
        )
        decision = _where_to_start(scenario, found, cause, hours / total)
    findings.append("Assumed: " + " ".join(flattering_defaults(scenario)))
    question = (
        f"For how much of {readable(scenario.horizon or 0)} is a system up, and why is it down? "
        f"It is simulated for {histories(performance.runs)}."
    )
    return Account(question, findings, _sites(performance), decision)


def _production(performance: Performance) -> Iterator[str]:
    if performance.production:
        yield f"Production is {performance.production.percent} of the demand."
    if total := sum(row.hours for row in performance.losses):
        cause, hours = next(iter(performance.losses_by("cause").items()))
        component, own_hours = next(iter(performance.losses_by("component").items()))
        yield (
            f"Most production is lost to {component} ({own_hours / total:.0%}), "
            f"and the largest cause of loss is {cause} ({hours / total:.0%})."
        )


def _where_to_start(scenario: Scenario, found: Found, cause: str, share: float) -> Decision:
    """Point at the largest cause of downtime. No remedy has been simulated, so none is promised."""
    horizon = scenario.horizon or 0
    hours = amount(horizon * (1 - found.measurement.availability.mean))
    downtime = f"of the {hours} hours that a system is down in {readable(horizon)}"
    if cause == FOR_A_SPARE and (awaited := most_awaited(scenario, found.performance.causes)):
        part, share = awaited
        gain = (
            f"Waiting for them causes {share:.0%} {downtime}. "
            "A `frontier` experiment finds how many to stock."
        )
        return Decision(STOCK, f"Look first at the spares of {part}.", gain, HINTED)
    gain = f"It is the cause of {share:.0%} {downtime}."
    return Decision("downtime", f'Look first at the time spent on "{cause}".', gain, HINTED)


def _sites(performance: Performance) -> list[Grid]:
    rows = [(name, site.availability.percent) for name, site in performance.sites.items()]
    return [Grid("Sites", ("Site", "Availability"), rows)] if rows else []


def draw(found: Found) -> Figures:
    return {"": performance_charts.performance(found.performance)}
