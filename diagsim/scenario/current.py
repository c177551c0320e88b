"""The document that stands for a scenario as it is now.

A scenario's attributes are the truth. Its document keeps the user's own spellings and ranges, which
dotted keys refer to, and is rewritten only where an attribute has been replaced since it was read.
"""

from collections.abc import Iterable
from typing import Any

from diagsim.scenario import limits
from diagsim.scenario.changes import with_value
from diagsim.scenario.document import Listing
from diagsim.scenario.keys import LifeKeys
from diagsim.scenario.model import Scenario
from diagsim.scenario.plain import from_plain
from diagsim.scenario.ranges import escaped, expand
from diagsim.scenario.writer import device_keys, part_keys, section, shares_follow, site_keys

# The keys that may name a table, and the attribute that each table fills.
TABLE_KEYS = {"components": "components", "matrix": "tests"}
_BY_POSITION = ("structure", "signal_paths", "tests", "symptoms", "common_causes")


def replaced(scenario: Scenario) -> list[str]:
    """The attributes that are no longer what the scenario's document was read as."""
    return [
        key
        for key, read in scenario.source.attributes.items()
        if getattr(scenario, key) is not read and getattr(scenario, key) != read
    ]


def current_document(scenario: Scenario, inlined: Iterable[str] = ()) -> Any:
    """The scenario's document, with the tables of these keys written out in it."""
    document, read = scenario.source.document, scenario.source.attributes
    keys = replaced(scenario)
    if "device" in keys:
        keys = [*(key for key in keys if key != "device"), "components"]
        for key, value in device_keys(scenario.device).items():
            document = with_value(document, (key,), from_plain(value, limited=False), None)
    if "components" in keys and scenario.ids != [component.id for component in read["components"]]:
        keys += _BY_POSITION
    if ("utilisation" in keys and not shares_follow(scenario)) or (
        "parts" in keys and _lives(scenario.parts) != _lives(read["parts"])
    ):
        keys.append("components")
    if "sites" in keys and not read["sites"]:
        keys.append("parts")
    for key in dict.fromkeys([*keys, *(TABLE_KEYS[key] for key in inlined)]):
        if key == "tests" and "matrix" in document:
            if not document.get("components"):  # The matrix supplied them.
                listed = from_plain(section(scenario, "components"), limited=False)
                document = with_value(document, ("components",), listed, None)
            document = with_value(document, ("matrix",), None, None)
        edit = {"parts": _parts, "sites": _sites}.get(key)
        value = edit(scenario) if edit else from_plain(section(scenario, key), limited=False)
        document = with_value(document, (key,), value, document.lines.get(key))
    return document


def _lives(parts: Any) -> dict[str, Any]:
    return {name: part.life for name, part in parts.items()}


def _parts(scenario: Scenario) -> Any:
    """The document's `parts`, in which only the replaced values are rewritten."""
    written = scenario.source.document.get("parts") or from_plain({})
    read = scenario.source.attributes["parts"]
    parts = from_plain({})
    for name, part in scenario.parts.items():
        entry = written.get(name)
        if part is not read.get(name):
            before = part_keys(read[name]) if name in read else {}
            entry = _patched(entry, before, part_keys(part))
        if scenario.sites and (entry or {}).get("stock") is None:  # A depot's must be written.
            entry = with_value(entry, ("stock",), "unlimited", None)
        parts[name], parts.lines[name] = entry, written.lines.get(name)
    return parts


def _sites(scenario: Scenario) -> Any:
    """The document's `sites`, in which only the replaced values are rewritten."""
    read = scenario.source.attributes["sites"]
    if [site.name for site in scenario.sites] != [site.name for site in read]:
        return from_plain(section(scenario, "sites"), limited=False)
    written, pairs = scenario.source.document["sites"], zip(read, scenario.sites, strict=True)
    sites = Listing()
    sites.lines = []
    for entry, line in zip(written, written.lines, strict=True):
        names = expand(entry["name"], {}, limits.SITES)
        entries = [_patched(entry, *map(site_keys, next(pairs))) for _ in names]
        if all(other == entries[0] for other in entries):
            del entries[1:]
        else:  # The sites of this range now differ.
            entries = [
                with_value(other, ("name",), escaped(name), line)
                for other, name in zip(entries, names, strict=True)
            ]
        sites += entries
        sites.lines += [line] * len(entries)
    return sites


def _patched(entry: Any, before: dict[str, Any], after: dict[str, Any]) -> Any:
    """An entry as it was written, apart from the keys whose values are no longer the same."""
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    if LifeKeys.model_fields.keys() & keys:
        keys += LifeKeys.model_fields
    if "replace_time" in keys:  # It is the default duration of a preventive replacement.
        keys.append("preventive")
    for key in dict.fromkeys(keys):
        if key in after or key in (entry or {}):
            entry = with_value(entry, (key,), from_plain(after.get(key)), None)
    return entry
