"""What a simulation says to a reader."""

import math
from collections.abc import Callable, Iterator

from diagsim.common.errors import counted
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.common.summary import Grid, Summary
from diagsim.evaluation.performance import Downtime, Grouping, PartPerformance, Performance
from diagsim.report.summaries.bounds import bounded, figures
from diagsim.scenario.units import readable

_MOST_ROWS = 12


def summary(
    found: Performance,
    *,
    name: str,
    horizon: float,
    seed: int,
    is_mission: bool,
    learner: str | None,
    assumptions: list[str],
) -> Summary:
    """The estimates for the system, its sites and its parts, and why it is down."""
    method = (
        "solved exactly."
        if found.stopped_by == "exact"
        else (
            f"{counted(found.runs, 'history', 'histories')}, "
            f"seed {seed}.{rare_events(found)}{_ending(found)}"
        )
    )
    reliability = _reliability(found)
    measures = {
        **(reliability if is_mission else {}),
        "Production, of the demand": found.production and found.production.percent,
        "Availability": found.availability.percent,
        "Hours down, per system": f"{found.downtime_hours:,.5g}",
        "Outages, per system": found.outages and f"{found.outages:,.4g}",
        **reliability,
        **({} if is_mission else _outages(found)),
        "Running cost": found.running_cost.high and f"{found.running_cost:,.0f}",
        f"Tests per fault, with {learner}": found.tests_per_fault
        and f"{found.tests_per_fault:.3f}",
        "Good units removed": found.good_units_removed and f"{found.good_units_removed:,.3g}",
    }
    rows = [(name, value) for name, value in measures.items() if value]
    sites = [(name, site.availability.percent) for name, site in found.sites.items()]
    return [
        f"{name}, {readable(horizon)}: {method}",
        Grid("In one history", ("Measure", "Mean (95% interval)"), rows),
        *([Grid("Sites", ("Site", "Availability"), sites)] if sites else []),
        *_parts(found),
        *_shares("Lost production", "Hours of demand", found.losses, found.losses_by),
        *_shares("Downtime", "Hours", found.causes, found.downtime_by),
        "Assumed: " + " ".join(assumptions) if assumptions else "",
    ]


def _reliability(found: Performance) -> dict[str, str]:
    """Nothing is said of a system that is never down, since an outage of no length is none."""
    if not (found.reliability and found.time_to_first_outage and found.reliability.low < 1):
        return {}
    return {
        "Reliability: no outage at all": probability(found.reliability),
        "Mean hours to the first outage": _hours(found.time_to_first_outage),
    }


def _outages(found: Performance) -> dict[str, str]:
    named = {
        "Mean hours between outages": found.mean_time_between_outages,
        "Mean hours of an outage": found.mean_outage_hours,
    }
    return {name: _hours(own) for name, own in named.items() if own and own.low < math.inf}


def probability(estimate: Estimate) -> str:
    """A percentage, with as many digits as the histories bear out."""
    return estimate.percent if estimate.mean > 0.99 else f"{estimate:.{1 + (estimate.high < 0.1)}%}"


def _hours(estimate: Estimate) -> str:
    return bounded(estimate) if estimate.high < math.inf else f"at least {figures(estimate.low)}"


def _parts(found: Performance) -> Iterator[Grid]:
    """The tables of failures and of maintenance, without the parts that can have none."""
    failing = [
        (name, f"{part.failures:,.4g}", *_range(part), *_shown(part.stockouts, part.backorders))
        for name, part in found.parts.items()
        if part.failures.high or part.stockouts.high or part.backorders.high
    ]
    if failing:
        ranges = ["In 9 of 10"] * (found.stopped_by != "exact")
        yield Grid("Parts", ("Part", "Failures", *ranges, "Stock-outs", "Mean backorders"), failing)
    maintained = [
        (name, *_shown(part.maintained, part.maintenance_skipped))
        for name, part in found.parts.items()
        if part.maintained.high or part.maintenance_skipped.high
    ]
    if maintained:
        yield Grid("Maintenance", ("Part", "Replaced as planned", "Skipped: no spare"), maintained)
    inspected = [
        (name, *_shown(p.inspections)) for name, p in found.parts.items() if p.inspections.high
    ]
    if inspected:
        yield Grid("Inspections", ("Part", "Units inspected"), inspected)
    modes = [
        (name, mode, *_shown(failures))
        for name, part in found.parts.items()
        for mode, failures in part.modes.items()
        if part.failures.high
    ]
    if modes:
        yield Grid("Failure modes", ("Part", "Mode", "Failures"), modes)


def _shown(*estimates: Estimate) -> list[str]:
    return [f"{estimate:,.4g}" for estimate in estimates]


def _range(part: PartPerformance) -> list[str]:
    return ["{:,} to {:,}".format(*part.failures_range)] if part.failures_range else []


def _shares(
    what: str, unit: str, blamed: list[Downtime], hours_by: Callable[[Grouping], dict[str, float]]
) -> Iterator[Grid]:
    """The tables of some hours by cause, by component and, if there are any, by mode."""
    total, keys = sum(row.hours for row in blamed), list[Grouping](["cause", "component"])
    if any(row.mode for row in blamed):
        keys.append("mode")
    for key in keys if blamed else ():
        ranked = list(hours_by(key).items())
        if len(others := ranked[_MOST_ROWS:]) > 1:
            ranked[_MOST_ROWS:] = [(f"{len(others):,} others", sum(value for _, value in others))]
        rows = [(name, f"{value:,.4g}", f"{value / total:.1%}") for name, value in ranked]
        yield Grid(f"{what} by {key}", (key.title(), unit, "Share"), rows)


def rare_events(found: Performance) -> str:
    """A sentence that says that rare-event sampling was used, if it was."""
    return bool(found.forced_runs) * (
        " Outages are rare, so availability and downtime come from rare-event sampling: "
        f"{found.forced_runs:,} more histories with forced failures, weighted to be unbiased."
    )


def _ending(found: Performance) -> str:
    known = f"the {'lost production' if found.production else 'unavailability'} was known to 2%."
    return {
        "precision": f" It stopped once {known}",
        "cap": f" It stopped at the cap, before {known} For more, give {option('runs')}.",
        "certainty": " More could not change the availability.",
    }.get(found.stopped_by, "")
