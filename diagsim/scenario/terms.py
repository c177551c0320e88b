"""The field's own words for the keys of a scenario.

The nearest spelling is often the wrong key: `mttr` is one letter from `mttf`, but is no life.
"""

import re
from collections.abc import Collection
from difflib import get_close_matches

from diagsim.common.errors import quote, unknown

# The terms for each key. A term that has several keys means the first that its mapping has.
_TERMS = {
    "replace_time": "mttr mdt mrt mct mttrs ttr repair repair_time mean_repair_time downtime "
    "mean_down_time mean_time_to_repair restore_time time_to_repair",
    "turnaround": "tat rtat mttr repair_time repair_cycle repair_turnaround",
    "mttf": "mtbf mtbr mtbur mttff mean_life mean_time_between_failures mean_time_to_failure",
    "failure_rate": "lambda λ rate hazard hazard_rate fit fpmh afr",
    "life": "lifetime life_time lifespan service_life distribution weibull",
    "stock": "spares spare inventory on_hand quantity qty stock_level",
    "cost": "price unit_price unit_cost spare_cost part_cost purchase_cost replacement_cost",
    "failure_cost": "repair_cost corrective_cost",
    "downtime_cost": "outage_cost lost_production cost_of_downtime",
    "lead_time": "delivery delivery_time order_time procurement_time",
    "shipping": "lead_time delivery delivery_time transit_time ost",
    "reorder": "reorder_point reorder_level min_stock rop",
    "at": "point level min reorder_point rop",
    "quantity": "qty batch eoq",
    "preventive": "pm maintenance pm_interval overhaul",
    "modes": "mode failure_modes failure_mode",
    "outcomes": "outcome results",
    "utilisation": "duty duty_cycle usage",
    "systems": "quantity qty count fleet_size",
    "horizon": "mission_time duration period",
    "duration": "time mttr repair_time replace_time downtime",
    "miss": "false_negative false_negatives false_pass",
    "false_alarm": "false_positive false_positives",
    "instruction": "description",
    "id": "name tag",
    "shape": "β slope",
    "scale": "η characteristic_life",
    "location": "gamma γ threshold offset t0 minimum_life failure_free_time",  # noqa: RUF001
    "mu": "μ meanlog log_mean",
    "sigma": "σ sdlog log_sd",  # noqa: RUF001
    "mean": "mttf mtbf mttr mdt average mu μ",
    "sd": "std stdev standard_deviation sigma σ",  # noqa: RUF001
    "low": "min minimum",
    "high": "max maximum",
}
# Terms for which no key takes the same value, with a key that shows where each is met.
_CONVERSIONS = (
    ("repair_rate mu μ", "mttf", "Give a part's `replace_time`, which is 1 over the repair rate."),
    ("variance", "sd", "Give `sd`, which is its square root."),
    ("median mode", "mean", "Convert it to the `mean`, which is another number."),
    ("rate lambda λ failure_rate", "mean", "Give the `mean`, which is 1 over a constant rate."),
    ("quantity qty count", "part", 'For several alike, write a range as the id: "pump{1..4}".'),
    ("quantity qty count", "stock+mttf", "Spares are `stock`, and units in use are `components`."),
    ("interval period", "every", "Write `age` for an operating age, or `every` for the calendar."),
    ("detection detection_rate sensitivity", "miss", "Give `miss`, which is 1 minus that."),
)
_NOT_BY_MODE = ("cost", "failure_cost", "inspection", "preventive", "stock", "capacity")
_PART_KEYS = (
    "replace_time",
    "turnaround",
    "stock",
    "cost",
    "failure_cost",
    "lead_time",
    "reorder",
    "preventive",
)


def unknown_key(given: object, valid: Collection[str]) -> str:
    """Say that a key is unknown, and which to write: by its meaning, or else by its spelling."""
    remedy = _remedy(str(given)[:200], valid)
    return f"unknown key {quote(given)}. {remedy}" if remedy else unknown("key", given, valid)


def keys_meant(given: str, valid: Collection[str]) -> list[str]:
    """The valid keys for which this is a term of the field, or that it seems to misspell."""
    term = _folded(given)
    by_term = [key for key in valid if term in map(_folded, _TERMS.get(key, "").split())]
    return by_term or get_close_matches(given.casefold(), valid, n=1, cutoff=0.85)


def _remedy(given: str, valid: Collection[str]) -> str | None:
    """Say what to write for a term of the field, or return None if it is no known term."""
    term = _folded(given)
    if "hidden" in valid and "stock" not in valid and term in map(_folded, _NOT_BY_MODE):
        return "That holds for the whole unit, and not for one mode. Move it to the part."

    def is_among(terms: str) -> bool:
        return term in map(_folded, terms.split())

    for terms, sign, remedy in _CONVERSIONS:
        if is_among(terms) and all(key in valid for key in sign.split("+")):
            return remedy
    meant = [key for key, terms in _TERMS.items() if is_among(f"{key} {terms}")]
    for key in meant:
        if key == "replace_time" and key in valid:
            return (
                "Did you mean 'replace_time', the time to put a failed unit right? "
                "Its time away for repair is `turnaround`."
            )
        if key in valid:
            return f"Did you mean {quote(key)}?"
    for key in meant:
        if key in _PART_KEYS and ("part" in valid or "parts" in valid):
            return f"Give {quote(key)} to a part under `parts`, and name that `part` in components."
    return None


def _folded(key: str) -> str:
    """Drop a key's case, separators and unit, so that `MTTR (h)` and `mttr_hours` are `mttr`."""
    words = re.findall(r"[^\W_]+", key.casefold())
    has_unit = len(words) > 1 and words[-1] in ("h", "hr", "hrs", "hours", "days", "years")
    return "".join(words[:-1] if has_unit else words)
