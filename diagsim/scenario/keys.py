"""Every key of a scenario file, with its type. This is also the source of the JSON Schema.

Entries of lists are validated one at a time (`SkipValidation` here), so that one bad entry does
not hide what is wrong with the others.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SkipValidation, WithJsonSchema, field_validator

from diagsim.scenario import limits
from diagsim.scenario.device_keys import BehaviourKeys, Wired, WiresKeys
from diagsim.scenario.distributions import INSTANT, Delay, Life, PartLife
from diagsim.scenario.settings import Amount, Count, Keys, Name, Share, Units
from diagsim.scenario.units import Duration, Interval, PositiveDuration, Rate


def _about(description: str, default: Any = None) -> Any:
    """An optional key, with the description that an editor shows for it."""
    return Field(default_factory=lambda: default, description=description)


Utilisation = Annotated[Share, Field(ge=1e-9)]
Stock = Annotated[
    Units | None,
    BeforeValidator(lambda given: None if str(given).lower() == "unlimited" else given),
    WithJsonSchema(
        {"anyOf": [{"type": "integer", "minimum": 0}, {"const": "unlimited"}, {"type": "null"}]}
    ),
]
Systems = Annotated[int, Field(ge=1, le=limits.SYSTEMS)]
Capacity = Annotated[Amount, Field(gt=0)]
Repair = Literal["replace", "minimal"]
Conditions = dict[str, Name | list[Name]] | list[Name] | Name


class LifeKeys(Keys):
    """The three ways to give a life, of which one may be used."""

    mttf: PositiveDuration | None = _about("The mean of an exponential life, in operating time.")
    failure_rate: Rate | None = _about("The rate of an exponential life, with its unit.")
    life: Any = None  # Each subclass says what it may be.


class ReorderKeys(Keys):
    """When spares are ordered, and how many at a time."""

    at: int = Field(ge=-1, le=limits.STOCK, description="Order when the position falls to this.")
    quantity: Count = Field(description="Units in each order.")


class PreventiveKeys(Keys):
    """When working units are replaced, by age or by the calendar."""

    age: Interval | None = _about("Replace a unit at this operating age, or `never`.")
    every: Interval | None = _about("Replace all units at each multiple of this period.")
    duration: Delay | None = _about("How long it takes. Default: replace_time.")
    cost: Amount = _about("The cost of one planned replacement.", 0.0)
    shutdown: bool = _about("It may stop a system that redundancy could keep up.", False)


class InspectionKeys(Keys):
    """When a part's units are checked for hidden faults."""

    every: Interval = Field(description="The time from one inspection to the next, or `never`.")
    duration: Delay = _about("How long a unit is down for it, with a crew. Default: none.", INSTANT)
    coverage: Share = _about("The probability that it finds a hidden fault. Default: 1.", 1.0)
    offset: Duration = _about("The time of the first. Default: `every`.", 0.0)
    cost: Amount = _about("The cost of inspecting one unit.", 0.0)
    stagger: bool = _about("The part's components take turns, evenly spread.", False)


class ModeKeys(LifeKeys):
    """One way in which a part's units fail."""

    life: Life | None = _about("The distribution of a life, in operating time.")
    replace_time: Delay | None = _about("Time to replace or mend a unit. Default: the part's.")
    hidden: bool | None = _about("Its faults stay unnoticed. Default: as the part's.")
    repair: Repair | None = _about("`minimal` mends in place. Default: as the part's.")


class PartKeys(LifeKeys):
    """A kind of spare, with its life, its stock and what becomes of a failed unit."""

    life: PartLife | None = _about("The distribution of a life in operating time, or `records`.")
    replace_time: Delay = _about("Time to fit a spare. Default: none.", INSTANT)
    stock: Stock = _about("Spares on the shelf at the start. Default: unlimited.")
    turnaround: Delay | None = _about("From removal until the unit is back on the shelf.")
    discard: bool = _about("Failed units are thrown away.", False)
    lead_time: Delay | None = _about("With discard: from an order until it arrives.")
    reorder: ReorderKeys | None = _about("With lead_time: order in batches.")
    cost: Amount | None = _about("The price of a spare.")
    failure_cost: Amount = _about("The cost of one failure, apart from the spare.", 0.0)
    preventive: PreventiveKeys | None = _about("Planned replacement, by age or by calendar.")
    hidden: bool = _about("Faults stay unnoticed until an inspection or a standby call.", False)
    inspection: InspectionKeys | None = _about("Checks that find hidden faults.")
    repair: Repair = _about("`minimal` mends a unit in place, and keeps its age.", "replace")
    capacity: Capacity | None = _about("What a unit passes, towards `demand`. Default: no limit.")
    modes: SkipValidation[dict[str, ModeKeys | None] | list[Name] | None] = _about(
        "Its failure modes by name, each with a life."
    )


class ComponentKeys(LifeKeys):
    """A place in the system that can fail, or a range of alike ones."""

    id: Name = Field(description="Its name, or a range such as m{1..50}.")
    life: Life | None = _about("The distribution of a life, in operating time.")
    part: Name | None = _about("The part whose spares it takes.")
    attributes: dict[str, Name | None] = _about("What learners may group it by.", {})
    probability: Amount | None = _about("Its relative weight in diagnosis.")
    utilisation: Utilisation | None = _about("The share of time that it operates.")
    age: Duration | None = _about("Its unit's operating time at the start. Default: 0.")
    capacity: Capacity | None = _about("What it passes, towards `demand`. Default: its part's.")
    behaviour: Name | None = _about("What it does: one of `behaviours`, or of the library.")
    inputs: Wired = _about("The wires on its input ports, in order or by port.")
    outputs: Wired = _about("The wires that it drives. Default: named after its id.")


class CommonCauseKeys(Keys):
    """Components that one shock can fail together."""

    of: SkipValidation[list[Name] | Name] = Field(description="Components, or modes of them.")
    beta: Share = Field(description="The share of each one's failure rate that is common.")

    @field_validator("beta", mode="before")
    @classmethod
    def _is_no_percentage(cls, given: Any) -> Any:
        if str(given).replace(".", "", 1).isdecimal() and 1 < float(given) <= 100:
            raise ValueError(f"is a share, so at most 1. For {given} per cent, write {given}%.")
        return given


class KOfNKeys(Keys):
    """A block that is up while at least k of its members are."""

    k: Count = Field(description="How many members must work.")
    of: SkipValidation[list[Name | BlockKeys] | BlockKeys | Name]


class StandbyKeys(KOfNKeys):
    """A block in which k members are on duty, and the others wait to be called."""

    k: Count = _about("How many members are on duty.", 1)
    start_failure: Share = _about("The probability that a member fails when called.", 0.0)


class NetworkKeys(Keys):
    """A block that is up while working components join `in` to `out`."""

    edges: SkipValidation[list[tuple[Name, Name]]]


class BlockKeys(Keys):
    """A block of the structure, which has exactly one of these keys."""

    series: SkipValidation[list[Name | BlockKeys] | BlockKeys | Name | None] = _about(
        "All must work."
    )
    parallel: SkipValidation[list[Name | BlockKeys] | BlockKeys | Name | None] = _about(
        "One must work."
    )
    k_of_n: KOfNKeys | None = _about("At least k must work.")
    standby: StandbyKeys | None = _about("k are on duty, and the rest do not age until called.")
    network: NetworkKeys | None = _about("Working components must join `in` to `out`.")


class TestKeys(Keys):
    """A check that a technician can make, which passes, or fails in one or more ways."""

    id: Name
    each: dict[str, Name | list[Name]] = _about("Repeat the test, as in {k: 1..100}.", {})
    covers: SkipValidation[list[Name] | dict[str, Share | Name] | Name | None] = _about(
        "It fails if one of these is faulty, or does so with a probability for each."
    )
    outcomes: SkipValidation[
        dict[str, list[Name] | dict[str, Share] | Name | None] | list[Name] | None
    ] = _about("Its results, each with its causes. The normal one has none.")
    probe: Name | None = _about("It covers this component and all upstream of it.")
    duration: Delay | None = _about("How long it takes.")
    cost: Amount | None = _about("On all tests or none. Default: the mean duration, or 1.")
    instruction: str = _about("Text for the technician.", "")
    miss: Share = _about("The probability that it passes a fault that it covers.", 0.0)
    false_alarm: Share = _about("The probability that it fails otherwise.", 0.0)


class LocalRepairKeys(Keys):
    """The repair of failed units at their site, in place of the depot."""

    share: Share = Field(description="The share of failed units repaired at the site.")
    turnaround: Delay


class SiteKeys(Keys):
    """A place where some of the fleet's systems run, or a range of alike ones."""

    name: Name
    systems: Systems = Field(1, description="How many systems it runs.")
    stock: dict[str, Units] = _about("Its own spares, by part. Default: 0.", {})
    shipping: Delay = _about("Time from the depot. Default: none.", INSTANT)
    local_repair: SkipValidation[LocalRepairKeys | dict[str, LocalRepairKeys] | None] = _about(
        "Repair at the site, for all parts or by part."
    )
    utilisation: Utilisation | None = _about("The share of time that its units operate.")


class RecordsKeys(Keys):
    """The logs from which lives are fitted and ages are worked out, and how to read them."""

    faults: Name = Field(description="The path of the fault log.")
    replacements: Name | None = _about("The path of the log of planned renewals.")
    since: Name | None = _about("The start of observation.")
    until: Name | None = _about("The end of observation, at which each history starts.")
    distribution: Literal["auto", "weibull", "lognormal", "exponential", "gamma"] = "auto"
    id: Name | list[Name] | None = _about("The columns of ids in the table of components.")
    by: Name | None = _about("Its column of parts. Default: part.")
    in_service: Name | None = _about("The column or attribute that says when each started.")
    retired: Name | None = _about("The column or attribute that says when each left.")
    component: Name | list[Name] | None = _about("The logs' columns of ids. Default: component.")
    time: Name | None = _about("Their column of dates or hours.")
    count: Name | None = _about("Their column of the faults in each row.")
    mode: Name | None = _about("The fault log's column of failure modes, which are then fitted.")
    where: Conditions | None = _about("The rows of the fault log to keep.")
    replacements_where: Conditions | None = _about("The rows of the replacements to keep.")
    skip_unknown: bool = _about("Leave out rows on ids that are no component.", False)
    dates: Name | None = _about("day-first, month-first, year-first, serial or hours.")
    decimal: Literal["point", "comma"] | None = _about("The decimal mark, where that is unclear.")
    encoding: Name | None = _about("That of text files, such as cp1252. Default: UTF-8.")


class ScenarioKeys(Keys):
    """A diagsim scenario."""

    name: str = _about("Default: the file's name.", "")
    description: str = ""
    horizon: PositiveDuration | None = _about("The length of one history.")
    warm_up: Duration = _about("A time before the horizon that is not counted.", 0.0)
    utilisation: Utilisation = _about("The share of time that units operate.", 1.0)
    ageing: Literal["always", "system_up"] = _about("When working units age.", "always")
    crews: Count | None = _about("Replacements at once, at each site. Default: no limit.")
    workbenches: Count | None = _about("Depot repairs at once. Default: no limit.")
    workbench_cost: Amount | None = _about("The price of a workbench, for optimize.")
    downtime_cost: Amount | None = _about("The cost of each hour that a system is down.")
    demand: Capacity | None = _about("What a system is to produce, in the unit of `capacity`.")
    technicians: Count | None = _about("Troubleshooting jobs at once, at each site.")
    parts: SkipValidation[dict[str, PartKeys | None] | str | None] = _about(
        "Kinds of spare by name, or the path of a table."
    )
    components: SkipValidation[list[ComponentKeys | Name] | str | None] = _about(
        "A list, or the path of a table."
    )
    records: RecordsKeys | None = _about("Logs, from which lives are fitted and ages follow.")
    structure: SkipValidation[BlockKeys | Name | None] = _about("Default: all in series.")
    common_causes: SkipValidation[list[CommonCauseKeys] | None] = _about(
        "Groups of components that fail together."
    )
    signal_paths: SkipValidation[list[list[Name] | Name] | None] = _about("Each feeds the next.")
    tests: SkipValidation[list[TestKeys] | None] = _about("What a technician can check.")
    matrix: str | None = _about("The path of a table of components by tests.")
    symptoms: SkipValidation[dict[str, list[Name] | Name] | None] = _about("Causes, by symptom.")
    behaviours: SkipValidation[dict[str, BehaviourKeys] | None] = _about(
        "What each kind of component does, working and faulty."
    )
    wires: SkipValidation[WiresKeys | None] = _about("A behaviour model's inputs and test points.")
    fault_probability: Annotated[Share, Field(gt=0, lt=1)] | None = _about(
        "In a behaviour model, the prior of an average component's being faulty. Default: 0.01."
    )
    systems: Systems = _about("Copies of the system that share one store, without `sites`.", 1)
    sites: SkipValidation[list[SiteKeys] | None] = _about("Where the fleet's systems run.")
    experiments: SkipValidation[list[Any] | None] = _about("What `diagsim run` does.")
