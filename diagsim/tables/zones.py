"""Time zones, as exports write them: by offset, by abbreviation or by region."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from diagsim.common.arrays import Floats

# Where an abbreviation has several meanings, this is the one that PostgreSQL gives it by default.
_ABBREVIATIONS = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT",
        -4: "AST EDT", -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", 0: "Z UT UTC GMT WET",
        1: "CET BST MET MEZ WAT", 2: "CEST EET MEST MESZ SAST", 3: "EEST MSK EAT",
        8: "AWST HKT SGT", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT",
        12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?(\d\d))?(?: ?[(\[A-Z].*)?")
_OTHER_ABBREVIATION = re.compile(r"[A-Z]{1,4}T")
_HOURS_IN_RANGE = (-2e6, 7e7)  # From 1741 to 9955, well inside what `datetime` can hold.


def is_zone(name: str) -> bool:
    return _zone(name) is not None


def in_utc(local: Floats, zones: Sequence[str]) -> Floats:
    """Hours since 1970 by the clocks of these zones, as hours in UTC. "" is no zone."""
    hours, names = local.copy(), np.array(zones, object)
    for name in set(zones) - {""}:
        zone, rows = _zone(name), names == name
        if isinstance(zone, ZoneInfo):
            rows &= (local > _HOURS_IN_RANGE[0]) & (local < _HOURS_IN_RANGE[1])
            shown = (datetime(1970, 1, 1) + timedelta(hours=hour) for hour in local[rows])
            hours[rows] -= [_hours_ahead(zone, moment) for moment in shown]
        elif zone:
            hours[rows] -= _hours_ahead(zone, None)
    return hours


def _hours_ahead(zone: tzinfo, shown: datetime | None) -> float:
    return (zone.utcoffset(shown) or timedelta()) / timedelta(hours=1)


@lru_cache(maxsize=256)
def _zone(name: str) -> tzinfo | None:
    if offset := _OFFSET.fullmatch(name):
        hours = int(offset[2]) + int(offset[3] or 0) / 60
        return timezone(timedelta(hours=float(f"{offset[1]}{hours}"))) if hours < 24 else None
    name = name.strip("()[]")
    if name.upper() in _ABBREVIATIONS:
        return timezone(timedelta(hours=_ABBREVIATIONS[name.upper()]))
    if "/" in name and (region := _regions().get(name.lower())):
        return ZoneInfo(region)
    # A zone such as IST could be any of several, so its clock is taken as it stands.
    return timezone.utc if _OTHER_ABBREVIATION.fullmatch(name) else None


@cache
def _regions() -> dict[str, str]:
    """By their names in lower case, since Oracle writes them in capitals."""
    return {region.lower(): region for region in available_timezones()}
