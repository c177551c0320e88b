"""The units of time, as people write them."""

YEAR = 8760.0
HOURS_IN = {
    unit: hours
    for units, hours in {
        "s sec secs second seconds": 1 / 3600,
        "min mins minute minutes": 1 / 60,
        "h hr hrs hour hours": 1.0,
        "d day days": 24.0,
        "w wk wks week weeks": 168.0,
        "mo month months": YEAR / 12,
        "y yr yrs year years": YEAR,
    }.items()
    for unit in units.split()
}
