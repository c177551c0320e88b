"""The sentences and figures of the `availability` experiment."""

from collections.abc import Iterator

from diagsim.common.summary import Grid
from diagsim.evaluation.performance import Performance
from diagsim.experiments.availability import Found, Settings
from diagsim.report import performance_charts
from diagsim.report.account import HINTED, STOCK, Account, Decision
from diagsim.report.alternatives import FOR_A_SPARE, amount, histories, most_awaited
from diagsim.report.studies import Figures
from diagsim.report.summaries.bounds import bounded
from diagsim.report.summaries.simulation import probability, rare_events
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario
from diagsim.scenario.units import readable


def tell(scenario: Scenario, settings: Settings, found: Found) -> Account:
    performance, measured = found.performance, found.measurement
    findings = [*_production(performance), f"Availability is {measured.value.percent}."]
    if (reliability := performance.reliability) and reliability.low < 1:
        finding = f"The probability of no outage at all is {probability(reliability)}."
        findings.insert(0 if found.is_mission else len(findings), finding)
    decision = None
    if total := sum(row.hours for row in performance.causes):
        cause, hours = next(iter(performance.downtime_by("cause").items()))
        component, own_hours = next(iter(performance.downtime_by("component").items()))
        findings.append(
            f"The largest cause of downtime is {cause} ({hours / total:.0%}), "
            f"and the component with the largest share is {component} ({own_hours / total:.0%})."
        )
        decision = _where_to_start(scenario, found, cause, hours / total)
    decision = None if found.is_mission else _most_lost(performance) or decision
    findings.append("Assumed: " + " ".join(flattering_defaults(scenario)))
    question = (
        f"For how much of {readable(scenario.horizon or 0)} is a system up, and why is it down? "
        f"It is simulated for {histories(performance.runs)}.{rare_events(performance)}"
    )
    return Account(question, findings, [*_outages(performance), *_sites(performance)], decision)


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
    hours = amount(horizon * (1 - found.measurement.value.mean))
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


def _most_lost(performance: Performance) -> Decision | None:
    """With a demand, what matters is the production lost, of which downtime is only a part."""
    if not (total := sum(row.hours for row in performance.losses)):
        return None
    component, hours = next(iter(performance.losses_by("component").items()))
    gain = f"It causes {hours / total:.0%} of the {amount(total)} hours of demand that go unmet."
    return Decision("production", f"Look first at {component}.", gain, HINTED)


def _outages(performance: Performance) -> list[Grid]:
    measures = {
        "Outages in the horizon": performance.outages,
        "Hours to the first": performance.time_to_first_outage,
        "Hours between them": performance.mean_time_between_outages,
        "Hours that one lasts": performance.mean_outage_hours,
    }
    rows = [(name, bounded(own)) for name, own in measures.items() if own]
    header = "For one system", "Mean"
    return [Grid("Outages", header, rows)] if performance.causes and rows else []


def _sites(performance: Performance) -> list[Grid]:
    rows = [(name, site.availability.percent) for name, site in performance.sites.items()]
    return [Grid("Sites", ("Site", "Availability"), rows)] if rows else []


def draw(found: Found) -> Figures:
    figure = performance_charts.performance(found.performance, is_mission=found.is_mission)
    return {"": figure}
