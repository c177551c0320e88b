"""Reading the sites of a fleet."""

from collections.abc import Mapping
from typing import Any

from diagsim.common.errors import quote
from diagsim.scenario import limits
from diagsim.scenario.document import Place
from diagsim.scenario.keys import LocalRepairKeys, SiteKeys
from diagsim.scenario.model import LocalRepair, Part, Site
from diagsim.scenario.problems import Problems


def read_sites(problems: Problems, given: Any, parts: Mapping[str, Part]) -> list[Site]:
    """Check the entries of `sites`, and return a site for each name in their ranges."""
    sites: dict[str, Site] = {}
    for place, entry in problems.entries(given, ("sites",)):
        keys = problems.validate(SiteKeys, entry, place)
        if keys is None:
            continue
        for part in keys.stock.keys() - parts.keys():
            problems.add((*place, "stock", part), problems.unknown("part", part, parts))
        repair = _local_repair(problems, keys.local_repair, (*place, "local_repair"), parts)
        for name in problems.names(keys.name, (*place, "name"), most=limits.SITES):
            if name in sites:
                problems.add((*place, "name"), f"{quote(name)} is defined twice. Rename one.")
            sites[name] = Site(
                name, keys.systems, keys.stock, keys.shipping, repair, keys.utilisation
            )
        if len(sites) > limits.SITES:
            problems.add(place, f"more than {limits.SITES:,} sites. Model fewer.")
            break
    if sites and problems.document.get("systems") is not None:
        problems.add(("systems",), "with `sites`, each site has its own. Move it there.")
    for name in parts if sites else ():
        written = problems.document["parts"][name]
        if not isinstance(written, dict) or written.get("stock") is None:
            problems.add(("parts", name), "with sites, `stock` is the depot's. Give it, even as 0.")
    return list(sites.values())


def _local_repair(
    problems: Problems, given: Any, place: Place, parts: Mapping[str, Part]
) -> dict[str, LocalRepair]:
    """Read a site's repairs by part, whether they are written for each part or for all."""
    repairable = [name for name, part in parts.items() if not part.discard]
    for_all = isinstance(given, dict) and given.keys() & LocalRepairKeys.model_fields.keys()
    entries = (
        [(place, repairable, given)]
        if for_all
        else [(at, [name], entry) for at, name, entry in problems.named_entries(given, place)]
    )
    repair = {}
    for at, names, entry in entries:
        keys = problems.validate(LocalRepairKeys, entry, at)
        for name in names:
            if name not in parts:
                problems.add(at, problems.unknown("part", name, parts))
            elif parts[name].discard:
                problems.add(at, f"{quote(name)} is discarded, so it is not repaired. Delete this.")
            elif keys:
                repair[name] = LocalRepair(keys.share, keys.turnaround)
    return repair
