"""What a scenario shows without any history: that nothing is random, or that it is never down."""

from diagsim.scenario.features import FIRST_PLANT, MODES_TO_DEMAND, Shortcut, blocks_of, named
from diagsim.scenario.hazards import hazards_of
from diagsim.scenario.model import Block, Scenario

_SPREAD = named(
    Distribution="kind=exponential kind=weibull kind=lognormal kind=normal kind=gamma scale",
    Part="fit",
    Component="possible_ages",
)
NOT_RANDOM = Shortcut(
    FIRST_PLANT | MODES_TO_DEMAND | named(Scenario="systems", Component="age"),
    dict.fromkeys(_SPREAD, "a time is random"),
)
NEVER_DOWN = Shortcut(
    FIRST_PLANT
    | MODES_TO_DEMAND
    | named(Distribution="kind=normal", Part="fit", Component="age possible_ages")
    | named(Scenario="systems"),
    dict.fromkeys(named(Scenario="sites", Part="stock"), "a shelf can be empty")
    | dict.fromkeys(named(Part="hidden", Mode="hidden"), "a fault can go unnoticed")
    | {"Scenario.demand": "production can be lost", "Mode.replace_time": "a repair takes time"},
)


def is_certain(scenario: Scenario) -> bool:
    """Whether every history is the same, as long as faults are located at once."""
    blocks = (block for block in blocks_of(scenario.structure) if isinstance(block, Block))
    repairs = (repair for site in scenario.sites for repair in site.local_repair.values())
    return NOT_RANDOM.applies_to(scenario) and not (
        any(block.start_failure % 1 for block in blocks)
        or any(own.share % 1 for own in repairs)
        or any(part.inspection and part.inspection.coverage % 1 for part in scenario.parts.values())
        or any(hazard.share < 1 for own in hazards_of(scenario) for hazard in own)
    )


def is_never_down(scenario: Scenario) -> bool:
    """Whether every fault is mended the moment that it is located."""
    parts = scenario.parts.values()
    return NEVER_DOWN.applies_to(scenario) and not any(
        part.replace_time.mean
        or (part.maintenance and part.is_maintained and part.maintenance.duration.mean)
        or (part.inspection and part.is_inspected and part.inspection.duration.mean)
        for part in parts
    )
