"""What a check of a scenario says to a reader."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from diagsim.common.errors import counted, listing
from diagsim.common.summary import Grid, Summary
from diagsim.common.time_units import YEAR
from diagsim.report.summaries.bounds import bounded
from diagsim.report.summaries.device import device_summary
from diagsim.report.summaries.faults_and_flows import faults_and_flows
from diagsim.scenario.model import FAIL, PASS, Part, Scenario
from diagsim.scenario.shares import mean_life
from diagsim.scenario.units import readable

if TYPE_CHECKING:
    from diagsim.diagnosis.testability import Testability

_MOST_PARTS = 50


def summary(
    scenario: Scenario, testability: Testability | None, lacking: list[str], assumptions: list[str]
) -> Summary:
    """Say what the scenario holds, what simulation would find `lacking`, and what it assumes."""
    counts = {
        "component": len(scenario.components),
        "part": len(scenario.parts),
        "test": len(scenario.tests),
        "site": len(scenario.sites),
        "system": scenario.fleet_size if scenario.sites or scenario.systems > 1 else 0,
    }
    facts = [counted(count, noun) for noun, count in counts.items() if count]
    facts += [f"a horizon of {readable(scenario.horizon)}"] if scenario.horizon else []
    if scenario.device and scenario.horizon is None:  # Then it was written for diagnosis alone.
        lacking = ["That takes a `horizon`, a `structure` and a life for each component."]
    experiments = [settings.label for settings in scenario.experiments]
    return [
        f"{scenario.path} is valid. {scenario.name}: {', '.join(facts) or 'no equipment'}.",
        *([scenario.description] if scenario.description else []),
        *equipment(scenario, testability, _MOST_PARTS),
        *_records(scenario),
        *([f"Experiments: {listing(experiments, most=30)}."] if experiments else []),
        *(f"Not ready to simulate. {problem}" for problem in lacking),
        *(["Assumed: " + " ".join(assumptions)] if assumptions else []),
    ]


def equipment(
    scenario: Scenario, testability: Testability | None, most_parts: int | None = None
) -> Summary:
    """Say what the parts are, how they behave, and what the tests can tell."""
    header = "Part", "Mean life", "Replacement", "Stock", "Refill", "Cost"
    rows = [_row(part) for part in islice(scenario.parts.values(), most_parts)]
    title = "Parts" + f" (the first {len(rows)})" * (len(rows) < len(scenario.parts))
    return [
        *([Grid(title, header, rows)] if rows else []),
        *_modes_and_outcomes(scenario),
        *faults_and_flows(scenario),
        *device_summary(scenario),
        *(testability_sentences(testability) if testability else []),
    ]


def fitted_lives(scenario: Scenario) -> list[Grid]:
    """The table of the lives that come from records, if any do."""
    fits = [
        (name, f"{fit.failures:,}", bounded(fit.mean_life.scaled(1 / YEAR)))
        for part in scenario.parts.values()
        if part.fit
        for name, fit in zip(
            [part.name, *(f"{part.name}: {mode.name}" for mode in part.modes)],
            [part.fit, *part.fit.modes],
            strict=False,
        )
    ]
    header = "Part", "Failures", "Mean life in years"
    return [Grid("Lives from records", header, fits)] if fits else []


def _records(scenario: Scenario) -> Iterator[str | Grid]:
    """What the scenario took from its logs, and how it read them."""
    yield from fitted_lives(scenario)
    if scenario.records:
        doubtful = sum(len(component.starting_ages) > 1 for component in scenario.components)
        doubt = f" The records leave that open for {counted(doubtful, 'unit')}." if doubtful else ""
        yield f"Each unit starts at its age as of {scenario.records.now}.{doubt}"
        yield from scenario.records.notes


def _modes_and_outcomes(scenario: Scenario) -> list[str]:
    """Name the parts' failure modes, and the outcomes of tests that have more than two."""
    named = {
        "Failure modes": [
            f"{part.name} ({listing((mode.name for mode in part.modes), most=6)})"
            for part in scenario.parts.values()
            if part.modes
        ],
        "Tests with their own outcomes": [
            f"{test.id} ({listing(test.outcomes, most=6)})"
            for test in scenario.tests
            if test.outcomes != (PASS, FAIL)
        ],
    }
    return [f"{what}: {listing(names, most=8)}." for what, names in named.items() if names]


def _row(part: Part) -> tuple[str, ...]:
    """A part's row in the summary's table."""
    delay, mean = part.turnaround or part.lead_time, mean_life(part.life, part.modes)
    refill = (
        f"{'repaired' if part.turnaround else 'ordered'} in {readable(delay.mean)}"
        if delay
        else "never"
    )
    life = f"{readable(mean)}, {part.life.kind if part.life else 'by its modes'}" if mean else ""
    return (
        part.name,
        "from records" if part.fit else life,
        readable(part.replace_time.mean),
        "unlimited" if part.stock is None else f"{part.stock:,}",
        refill if part.can_be_limited else "",
        "" if part.cost is None else f"{part.cost:,.10g}",
    )


def testability_sentences(found: Testability) -> list[str]:
    """Say what the tests detect and isolate, and which of them add nothing."""
    groups = [f"[{listing(group, most=6)}]" for group in found.ambiguity_groups]
    named = {
        "No test sees": found.undetected,
        "Ambiguity groups": groups,
        "Tests that add nothing to detection or isolation": found.redundant_tests,
    }
    return [
        f"The tests detect {found.detected:.2%} of faults, "
        f"and isolate {found.isolated:.2%} to one component.",
        *(f"{what}: {listing(names, most=8)}." for what, names in named.items() if names),
    ]
