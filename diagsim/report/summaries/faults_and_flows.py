"""What a check says of hidden faults, repairs, inspections, common causes and capacity."""

from collections import defaultdict
from collections.abc import Iterator

from diagsim.common.errors import listing
from diagsim.common.summary import Grid
from diagsim.scenario.capacity import capacities_of, design_capacity
from diagsim.scenario.model import Inspection, Mode, Part, Scenario
from diagsim.scenario.modes import fault_name
from diagsim.scenario.units import readable

_MOST_ROWS = 50


def faults_and_flows(scenario: Scenario) -> Iterator[str | Grid]:
    """A table or a sentence for each of these that the scenario uses."""
    parts = scenario.parts.values()
    tables: dict[tuple[str, ...], list[tuple[str, ...]]] = {
        ("Faults", "Part", "Mode", "Mean life", "Noticed", "Put right"): [
            _fault(part, mode)
            for part in parts
            if _has_own_faults(part)
            for mode in part.every_mode
        ],
        ("Inspections", "Part", "Every", "First at", "Takes", "Finds", "Cost"): [
            (part.name, *_inspection(part.inspection))
            for part in parts
            if part.inspection and part.is_inspected
        ],
        ("Common causes", "Number", "Members", "Beta"): [
            (
                str(at),
                listing((fault_name(scenario.components, one) for one in own.members), most=6),
                _percent(own.beta),
            )
            for at, own in enumerate(scenario.common_causes, 1)
        ],
    }
    for (title, *header), rows in tables.items():
        if rows:
            cut = f" (the first {_MOST_ROWS})" * (len(rows) > _MOST_ROWS)
            yield Grid(title + cut, tuple(header), rows[:_MOST_ROWS])
    if scenario.demand:
        yield f"The demand is {scenario.demand:,.10g} for each system. {_margin(scenario)}"


def diagram_notes(scenario: Scenario) -> dict[int, list[str]]:
    """The lines that each component's box has in a block diagram, below its name."""
    notes: dict[int, list[str]] = defaultdict(list)
    hiding = {n for n, part in scenario.parts.items() if any(own.hidden for own in part.every_mode)}
    for at, capacity in enumerate(capacities_of(scenario)):
        notes[at] += [f"capacity {capacity:,.6g}"] if capacity else []
        notes[at] += ["hidden faults"] * (scenario.components[at].part in hiding)
    for number, cause in enumerate(scenario.common_causes, 1):
        for member in cause.members:
            at = member if isinstance(member, int) else member.component
            notes[at].append(f"common cause {number}")
    return notes


def _has_own_faults(part: Part) -> bool:
    """Whether there is more to say of its faults than that they come, and it is replaced."""
    return any(mode.replace_time for mode in part.modes) or any(
        mode.hidden or mode.minimal_repair for mode in part.every_mode
    )


def _fault(part: Part, mode: Mode) -> tuple[str, ...]:
    life, time = mode.life if part.modes else part.life, mode.replace_time or part.replace_time
    return (
        part.name,
        mode.name,
        readable(life.mean) if life else "",
        "hidden" if mode.hidden else "at once",
        f"{'mended in place' if mode.minimal_repair else 'replaced'} in {readable(time.mean)}",
    )


def _inspection(plan: Inspection) -> tuple[str, ...]:
    return (
        readable(plan.interval),
        "staggered" if plan.stagger else readable(plan.offset or plan.interval),
        readable(plan.duration.mean),
        _percent(plan.coverage),
        f"{plan.cost:,.10g}" if plan.cost else "",
    )


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def _margin(scenario: Scenario) -> str:
    most = design_capacity(scenario)
    if most is None:
        return "No capacity limits it while everything works."
    return f"With everything working, it can pass {most:,.7g}."
