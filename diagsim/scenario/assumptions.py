"""The defaults that make a result look better than the equipment may be."""

from collections import Counter

from diagsim.common.errors import counted, listing
from diagsim.scenario.capacity import capacities_of
from diagsim.scenario.features import FIRST_PLANT, MODES_TO_DEMAND, Shortcut, blocks_of, named
from diagsim.scenario.model import Block, Part, Scenario
from diagsim.scenario.repairs import never_found
from diagsim.scenario.structure import places

FLATTERY = Shortcut(
    FIRST_PLANT
    | MODES_TO_DEMAND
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
        "Replacement takes no time": [p.name for p in parts if not all(_times(p))] + partless,
        "Stock is unlimited": [p.name for p in parts if p.stock is None and _takes_spares(p)]
        + partless,
        "Shipping takes no time": [site.name for site in scenario.sites if not site.shipping.mean],
        "Not in the structure, so never a cause of downtime": [
            name for at, name in enumerate(scenario.ids) if at not in in_structure
        ],
    }
    named |= _of_hidden_faults(scenario, parts) | _of_capacities(scenario)
    unlimited = {
        "crews": scenario.crews is None and any(any(_times(part)) for part in parts),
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
    is_redundant = any(
        not isinstance(b, Block) or b.k < len(b.members) for b in blocks_of(scenario.structure)
    )
    if is_redundant and not scenario.common_causes and any(map(_has_hidden_faults, parts)):
        found.append("Redundant units have no common cause.")
    if not troubleshooting:
        found.append("Faults are located at once.")
    elif not any(test.duration and test.duration.mean for test in scenario.tests):
        found.append("Tests take no time.")
    return found


def _times(part: Part) -> list[float]:
    """The mean time that it takes to put each of a part's modes right."""
    return [own.replace_time.mean for own in part.every_mode if own.replace_time]


def _takes_spares(part: Part) -> bool:
    return part.is_maintained or not all(own.minimal_repair for own in part.every_mode)


def _has_hidden_faults(part: Part) -> bool:
    return any(own.hidden for own in part.every_mode)


def _of_hidden_faults(scenario: Scenario, parts: list[Part]) -> dict[str, list[str]]:
    plans = [(part, part.inspection) for part in parts if part.inspection and part.is_inspected]
    unfound = never_found(scenario) if any(map(_has_hidden_faults, parts)) else []
    return {
        "Nothing ever finds a hidden fault, so it stays to the end": [
            scenario.components[at].id for at in unfound
        ],
        "No fault is hidden, so inspections find nothing": [
            part.name for part, _ in plans if not _has_hidden_faults(part)
        ],
        "Inspections find every hidden fault": [
            part.name for part, plan in plans if plan.coverage == 1 and _has_hidden_faults(part)
        ],
        "Inspections take no time": [part.name for part, plan in plans if not plan.duration.mean],
    }


def _of_capacities(scenario: Scenario) -> dict[str, list[str]]:
    capacities = dict(zip(scenario.ids, capacities_of(scenario), strict=True))
    limited = [name for name, capacity in capacities.items() if capacity]
    if not scenario.demand:
        return {"With no `demand`, capacity has no effect": limited}
    counts = Counter(scenario.components[at].id for at in places(scenario.structure))
    return {
        "No limit on capacity": [name for name in counts if not capacities[name]],
        "The whole capacity is there in each of its places": [n for n in limited if counts[n] > 1],
    }
