"""The defaults that make a result look better than the equipment may be."""

from diagsim.common.errors import counted, listing
from diagsim.scenario.features import FIRST_PLANT, Shortcut, named
from diagsim.scenario.model import Scenario
from diagsim.scenario.structure import places

FLATTERY = Shortcut(
    FIRST_PLANT
    | named(Distribution="kind=normal", Part="fit", Component="age possible_ages")
    | named(Scenario="systems")
)


def flattering_defaults(scenario: Scenario, *, troubleshooting: bool = False) -> list[str]:
    """A sentence for each default that the scenario relies on, and that flatters it."""
    if not FLATTERY.applies_to(scenario):
        return ["Its defaults were not checked, and may flatter it."]
    used = {component.part for component in scenario.components}
    parts = [part for name, part in scenario.parts.items() if name in used]
    partless = [component.id for component in scenario.components if component.part is None]
    in_structure = set(places(scenario.structure))
    named = {
        "Replacement takes no time": [p.name for p in parts if not p.replace_time.mean] + partless,
        "Stock is unlimited": [part.name for part in parts if part.stock is None] + partless,
        "Shipping takes no time": [site.name for site in scenario.sites if not site.shipping.mean],
        "Not in the structure, so never a cause of downtime": [
            name for at, name in enumerate(scenario.ids) if at not in in_structure
        ],
    }
    unlimited = {
        "crews": scenario.crews is None and any(part.replace_time.mean for part in parts),
        "workbenches": scenario.workbenches is None
        and any(part.turnaround and part.stock is not None for part in parts),
        "technicians": troubleshooting and scenario.technicians is None,
    }
    found = [f"{what}: {listing(names, most=6)}." for what, names in named.items() if names]
    if any(unlimited.values()):
        found.append(f"No limit on {listing(key for key in unlimited if unlimited[key])}.")
    fitted = [f"{p.name} ({counted(p.fit.failures, 'failure')})" for p in parts if p.fit]
    if fitted:
        found.append(f"Units go on failing as in their records: {listing(fitted, most=6)}.")
    if unfailed := [part.name for part in parts if part.fit and not part.fit.failures]:
        found.append(f"With no failure on record, little is known of {listing(unfailed, most=6)}.")
    if not troubleshooting:
        found.append("Faults are located at once.")
    elif not any(test.duration and test.duration.mean for test in scenario.tests):
        found.append("Tests take no time.")
    return found
