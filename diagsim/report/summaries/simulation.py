"""What a simulation says to a reader."""

from collections.abc import Iterator

from diagsim.common.errors import counted
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.common.summary import Grid, Summary
from diagsim.evaluation.performance import Ending, PartPerformance, Performance
from diagsim.scenario.units import readable

_MOST_ROWS = 12


def summary(
    found: Performance,
    *,
    name: str,
    horizon: float,
    seed: int,
    learner: str | None,
    assumptions: list[str],
) -> Summary:
    """The estimates for the system, its sites and its parts, and why it is down."""
    method = (
        "solved exactly."
        if found.stopped_by == "exact"
        else (
            f"{counted(found.runs, 'history', 'histories')}, "
            f"seed {seed}.{_ending(found.stopped_by)}"
        )
    )
    measures = {
        "Availability": found.availability.percent,
        "Hours down, per system": f"{found.downtime_hours:,.5g}",
        "Outages, per system": found.outages and f"{found.outages:,.4g}",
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
        *(_why_down(found) if found.causes else []),
        "Assumed: " + " ".join(assumptions) if assumptions else "",
    ]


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


def _shown(*estimates: Estimate) -> list[str]:
    return [f"{estimate:,.4g}" for estimate in estimates]


def _range(part: PartPerformance) -> list[str]:
    return ["{:,} to {:,}".format(*part.failures_range)] if part.failures_range else []


def _why_down(found: Performance) -> Iterator[Grid]:
    for key in "cause", "component":
        ranked = list(found.downtime_by(key).items())
        if len(others := ranked[_MOST_ROWS:]) > 1:
            ranked[_MOST_ROWS:] = [(f"{len(others):,} others", sum(value for _, value in others))]
        rows = [
            (name, f"{value:,.4g}", f"{value / found.downtime_hours.mean:.1%}")
            for name, value in ranked
        ]
        yield Grid(f"Downtime by {key}", (key.title(), "Hours", "Share"), rows)


def _ending(ending: Ending) -> str:
    return {
        "precision": " It stopped once the unavailability was known to 2%.",
        "cap": " It stopped at the cap, before the unavailability was known to 2%. "
        f"For more, give {option('runs')}.",
        "certainty": " More could not change the availability.",
    }.get(ending, "")
