"""A scenario once it is read: validated, frozen, with every default and range resolved.

Times are in hours. Components are referred to by their position in `Scenario.components`.
"""

from __future__ import annotations

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from diagsim.common.errors import InputError, listing
from diagsim.scenario.device import Device
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.document import problem_at
from diagsim.scenario.settings import ExperimentSettings, Studies

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats
    from diagsim.scenario.distributions import FittedLife


@dataclass(frozen=True)
class Maintenance:
    """Preventive replacement, at an operating age or at every multiple of a calendar period."""

    by: Literal["age", "calendar"]
    interval: float  # Infinite where units run to failure.
    duration: Distribution
    cost: float
    shutdown: bool  # Whether it may stop a system that redundancy could keep up.


@dataclass(frozen=True)
class Mode:
    """One way in which a unit fails. A unit's modes compete, and to replace it renews them all."""

    name: str
    life: Distribution | None
    replace_time: Distribution | None = None  # Here and below, None is as its part has it.
    hidden: bool | None = None
    minimal_repair: bool | None = None


@dataclass(frozen=True)
class Inspection:
    """A check of each unit for hidden faults, at `offset` plus every multiple of a period."""

    interval: float  # Infinite where there are none.
    duration: Distribution
    coverage: float  # The probability that one inspection finds a fault.
    offset: float
    cost: float
    stagger: bool  # Whether the part's components take turns, evenly spread over the interval.


@dataclass(frozen=True)
class Part:
    """A kind of spare. All the components of one part draw on the same stock."""

    name: str
    life: Distribution | None
    replace_time: Distribution
    stock: int | None  # None is unlimited.
    turnaround: Distribution | None
    discard: bool
    lead_time: Distribution | None
    reorder: tuple[int, int] | None  # The stock position to order at, and the quantity.
    cost: float | None
    failure_cost: float
    maintenance: Maintenance | None
    fit: FittedLife | None = None  # If `life` is from records: each history draws its own from it.
    modes: tuple[Mode, ...] = ()  # If they have lives, `life` is that until the first, or None.
    hidden: bool = False  # Its faults stay unnoticed until an inspection, or a call from standby.
    minimal_repair: bool = False  # A failed unit is mended in place, and keeps its age.
    inspection: Inspection | None = None
    capacity: float | None = None  # What a working unit passes. None is no limit.

    @property
    def can_be_limited(self) -> bool:
        """Whether the file says what becomes of a failed unit, as a limited stock needs."""
        return self.discard or self.turnaround is not None

    def fit_for(self, component: Component) -> FittedLife | None:
        """The fit of one of its components' life, unless that has a life of its own."""
        return self.fit if self.fit and component.life == self.life else None

    @property
    def is_maintained(self) -> bool:
        """Whether working units are ever replaced as planned."""
        return self.maintenance is not None and self.maintenance.interval < math.inf

    @property
    def every_mode(self) -> tuple[Mode, ...]:
        """Its modes, with what they leave to it filled in. With none, it has one, unnamed."""
        return tuple(
            replace(
                mode,
                replace_time=mode.replace_time or self.replace_time,
                hidden=self.hidden if mode.hidden is None else mode.hidden,
                minimal_repair=self.minimal_repair
                if mode.minimal_repair is None
                else mode.minimal_repair,
            )
            for mode in self.modes or [Mode("", None)]
        )

    @property
    def is_inspected(self) -> bool:
        """Whether its units are ever inspected."""
        return self.inspection is not None and self.inspection.interval < math.inf

    @property
    def is_one_time_buy(self) -> bool:
        """Whether the first stock is all that there will ever be."""
        return self.discard and self.lead_time is None and self.stock is not None

    @property
    def discard_cost(self) -> float:
        """What is lost when a unit is removed: its price, if it is thrown away."""
        return (self.cost or 0.0) if self.discard else 0.0

    @property
    def removal_cost(self) -> float:
        """`discard_cost`, unless the unit has been paid for with a one-time buy."""
        return 0.0 if self.is_one_time_buy else self.discard_cost

    @property
    def maintenance_cost(self) -> float:
        """The cost of one planned replacement, apart from the spare."""
        return self.maintenance.cost if self.maintenance else 0.0


@dataclass(frozen=True)
class Component:
    """A place in a system that holds one unit, which can fail."""

    id: str
    part: str | None
    attributes: Mapping[str, str]
    life: Distribution | None
    probability: float  # Its share of the next fault. The shares add up to 1.
    utilisation: float | None
    weight: float | None = None  # Its `probability` as it was written, if it was.
    age: float = 0.0  # How long its unit has operated when a history starts.
    # The ages that records allow, all equally likely. If they are several, `age` is their mean.
    possible_ages: tuple[float, ...] = ()
    age_limits: tuple[float, float] | None = None  # The least and the most, if they are several.
    modes: tuple[Mode, ...] = ()  # Its part's.
    capacity: float | None = None  # Its own, in place of its part's.

    @property
    def lives(self) -> list[Distribution]:
        """Its life or, where that is no known distribution, those of its modes."""
        return [self.life] if self.life else [mode.life for mode in self.modes if mode.life]

    @property
    def starting_ages(self) -> tuple[float, ...]:
        """The equally likely ages, of which each history draws one."""
        return self.possible_ages if len(self.possible_ages) > 1 else (self.age,)


@dataclass(frozen=True)
class Block:
    """A block is up while at least `k` members are. Each is a component's position, or a block."""

    kind: Literal["series", "parallel", "k_of_n", "standby"]
    k: int
    members: tuple[Structure, ...]
    start_failure: float = 0.0


IN, OUT = -1, -2
NO_STRUCTURE = (
    "a behaviour model does not say when the system is down, and simulation does not read it. Add "
    "one, such as `structure: {series: [a, b]}`."
)
NO_COMPONENTS = "the scenario has none. List them, or name a table of them."


@dataclass(frozen=True)
class NetworkBlock:
    """A network is up while a path of working components joins `IN` to `OUT`."""

    edges: tuple[tuple[int, int], ...]


Structure = int | Block | NetworkBlock


class ComponentMode(NamedTuple):
    """One failure mode of one component."""

    component: int
    mode: str

    def name(self, components: Sequence[Component]) -> str:
        """What a scenario file calls it."""
        return f"{components[self.component].id}.{self.mode}"


Fault = int | ComponentMode  # A component stands for all of its modes.
PASS, FAIL = "pass", "fail"


@dataclass(frozen=True)
class CommonCause:
    """The share `beta` of each member's failure rate is a shock that fails all of them."""

    members: tuple[Fault, ...]
    beta: float


@dataclass(frozen=True)
class Response:
    """Each of these faults makes a test give one of its outcomes, with a probability."""

    outcome: int
    probability: float
    faults: Sequence[Fault]


@dataclass(frozen=True)
class Test:
    """A test fails if a component in `covers`, or `probe` or one upstream of it, is faulty.

    `responses` has what those cannot say: modes, probabilities and other outcomes.
    """

    __test__ = False  # Keeps pytest from collecting it.

    id: str
    covers: Sequence[int]
    probe: int | None
    cost: float
    duration: Distribution | None
    instruction: str
    miss: float
    false_alarm: float
    outcomes: tuple[str, ...] = (PASS, FAIL)  # The normal one first.
    responses: tuple[Response, ...] = ()

    @property
    def covered_outcome(self) -> int:
        """The outcome that `covers` and `probe` cause."""
        return self.outcomes.index(FAIL) if FAIL in self.outcomes else 1


@dataclass(frozen=True)
class LocalRepair:
    """A site repairs this share of a part's failed units, and sends the rest to the depot."""

    share: float
    turnaround: Distribution


@dataclass(frozen=True)
class Site:
    """A place where some systems run, with its own spares, which the depot refills."""

    name: str
    systems: int
    stock: Mapping[str, int]
    shipping: Distribution
    local_repair: Mapping[str, LocalRepair]
    utilisation: float | None


@dataclass(frozen=True)
class ReadRecords:
    """What a scenario keeps of its records, apart from the lives and the ages."""

    now: str | float  # When each history starts: a date, or an hour of the log.
    out_of_service: tuple[Component, ...]  # They are evidence, and no part of the system.
    notes: tuple[str, ...] = field(compare=False)  # What was done with the rows.


NO_FILE = "the scenario"  # What messages call a scenario that was made from a mapping.


@dataclass(frozen=True, repr=False, eq=False)
class Source(ABC):
    """What a scenario was read from. The reader's subclass changes it and writes it down."""

    file: Path | None
    folder: Path  # The absolute folder that its tables are relative to.
    document: Any  # With every change so far. It is shared, so it is never altered.
    studies: Studies
    inputs: tuple[Path, ...] = ()  # The file, and the tables that it names.
    attributes: Mapping[str, Any] = field(default_factory=dict)  # What the document was read as.
    digests: Mapping[str, bytes] = field(default_factory=dict)  # Of the tables, as they were read.
    text: str | None = None  # The file's, for as long as nothing but `changes` has changed it.
    changes: Mapping[str, str] = field(default_factory=dict)  # Those given to `load`, as YAML.
    first_name: str | None = None  # The scenario's name when its file was loaded.
    # Logs and fits that were worked out before, which every changed copy shares.
    remembered: dict[object, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """What messages call the scenario."""
        return str(self.file or NO_FILE)

    def table_path(self, name: str) -> Path:
        """Where a table that the scenario names is, even if the working folder has changed."""
        short = self.file.parent if self.file else Path()
        return (short if short.absolute() == self.folder else self.folder) / name.replace("\0", "")

    def digest(self, name: str) -> bytes:
        """A hash of a table's file or folder as it is on disk now."""
        path, digest = self.table_path(name), hashlib.sha256()
        with suppress(OSError):  # The reader says what is wrong with a table that cannot be read.
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                digest.update(file.read_bytes() if file.is_file() else b"")
        return digest.digest()

    @abstractmethod
    def is_as_in_file(self, scenario: Scenario) -> bool:
        """Whether loading `text` with `changes` would give this scenario again."""

    @abstractmethod
    def changed(self, scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
        """Carry out `Scenario.changed`."""

    @abstractmethod
    def to_dict(self, scenario: Scenario) -> dict[str, Any]:
        """Carry out `Scenario.to_dict`."""

    @abstractmethod
    def to_yaml(self, scenario: Scenario) -> str:
        """Carry out `Scenario.to_yaml`."""


@dataclass(frozen=True, repr=False, eq=False)
class Scenario:
    """Equipment, its spares and its tests, checked and frozen. `diagsim.load` makes one.

    Times are in hours, and a component is referred to by its position in `components`.

    Attributes
    ----------
    name : str
        Its title. The default is the file's name, or else "scenario".
    description : str
        Text that a report shows under the title.
    horizon : float or None
        The length of one history.
    warm_up : float
        The time before the horizon that is not counted.
    utilisation : float
        The share of time that units operate, unless their site or component has its own.
    ageing : {"always", "system_up"}
        Whether working units age while their system is down.
    crews : int or None
        How many replacements run at once at each site. None is no limit.
    workbenches : int or None
        How many repairs run at once at the depot. None is no limit.
    workbench_cost : float or None
        The price of a workbench.
    downtime_cost : float or None
        The cost of each hour that a system is down.
    demand : float or None
        What each system is to produce, in the unit of the capacities.
    common_causes : tuple of CommonCause
        The groups of components that one shock can fail together.
    technicians : int or None
        How many troubleshooting jobs run at once at each site. None is no limit.
    parts : mapping of str to Part
        The kinds of spare, by name.
    components : tuple of Component
        The places in one system that can fail, with every range expanded.
    structure : int, Block or NetworkBlock
        Which components the system needs in order to be up.
    signal_paths : tuple of tuple of int
        Chains of components, in which each feeds the next.
    tests : tuple of Test
        What a technician can check.
    symptoms : mapping of str to tuple of int or ComponentMode
        The components, or their modes, that can cause each symptom.
    sites : tuple of Site
        Where the fleet's systems run, each with its own spares. It is empty if there is one store.
    systems : int
        How many copies of the system share the one store, where there are no `sites`.
    fleet_size : int
        How many systems there are in all.
    experiments : tuple of ExperimentSettings
        What `diagsim.run` carries out.
    device : Device or None
        The behaviour model: what the components do, and how they are wired.
    records : ReadRecords or None
        If it names logs: the time `now` at which its histories start, the components that are
        `out_of_service` then, and `notes` on how the logs were read.
    source : Source
        What it was read from. `source.file` is None for a scenario made from a mapping.
    ids : list of str
        The components' ids.
    probabilities : ndarray
        Each component's share of the next fault.
    outage_cost : float
        What it would cost if every system were down for the whole horizon.
    path : Path
        What messages call it: its file, or else "the scenario".
    inputs : tuple of Path
        Its file and the tables that it names, which no command overwrites.

    Examples
    --------
    >>> import diagsim
    >>> pumps = diagsim.load({"horizon": "1 year", "components": [{"id": "p{1,2}", "mttf": 900}]})
    >>> pumps.ids, pumps.horizon
    (['p1', 'p2'], 8760.0)
    >>> pumps.changed({"horizon": "2 days"}).to_dict()["horizon"]
    '2 days'
    """

    source: Source
    name: str
    description: str
    horizon: float | None
    warm_up: float
    utilisation: float
    ageing: Literal["always", "system_up"]
    crews: int | None
    workbenches: int | None
    workbench_cost: float | None
    technicians: int | None
    parts: Mapping[str, Part]
    components: tuple[Component, ...]
    structure: Structure
    signal_paths: tuple[tuple[int, ...], ...]
    tests: tuple[Test, ...]
    symptoms: Mapping[str, tuple[Fault, ...]]
    sites: tuple[Site, ...]
    experiments: tuple[ExperimentSettings, ...] = ()
    systems: int = 1
    demand: float | None = None
    common_causes: tuple[CommonCause, ...] = ()
    downtime_cost: float | None = None
    records: ReadRecords | None = None
    device: Device | None = None

    def changed(self, changes: Mapping[str, object]) -> Scenario:
        """Return a copy with some values changed, checked as a file is.

        Parameters
        ----------
        changes : mapping
            New values by dotted key, such as ``{"parts.line.stock": 8}``, made in order. A list's
            entry goes by its id, name, kind or position. Text is read as YAML, and None removes
            the key.

        Returns
        -------
        Scenario
            The changed copy. It holds the tables as they were when they were first read.

        Examples
        --------
        >>> import diagsim
        >>> pump = diagsim.load({"components": [{"id": "pump", "mttf": 900}]})
        >>> pump.changed({"components.pump.mttf": "2 days"}).components[0].life.mean
        48.0
        """
        return self.source.changed(self, changes) if changes else self

    def to_dict(self) -> dict[str, Any]:
        """Return the keys of a file that `diagsim.load` reads as this scenario, from any folder.

        Returns
        -------
        dict
            A new copy, of plain values that JSON can hold. The tables of components and of the
            matrix are written out. A very large one, and any that an experiment needs, is named by
            its absolute path.

        Examples
        --------
        >>> import diagsim
        >>> diagsim.load({"components": [{"id": "007", "mttf": 900}]}).to_dict()
        {'name': 'scenario', 'components': [{'id': '007', 'mttf': 900}]}
        """
        return self.source.to_dict(self)

    def to_yaml(self) -> str:
        """Return the text of a scenario file that holds what `to_dict` returns.

        Returns
        -------
        str
            YAML, to be saved as UTF-8. It has none of the first file's comments.

        Examples
        --------
        >>> import diagsim
        >>> print(diagsim.load({"name": "Pumps", "components": ["007", "NO"]}).to_yaml(), end="")
        name: Pumps
        components: ['007', 'NO']
        """
        return self.source.to_yaml(self)

    @property
    def path(self) -> Path:
        """What messages call the scenario."""
        return Path(self.source.label)

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The scenario's file and the tables that it names."""
        return self.source.inputs

    @property
    def ids(self) -> list[str]:
        """The components' ids, in their order."""
        return [component.id for component in self.components]

    @property
    def fleet_size(self) -> int:
        """How many systems there are in all."""
        return sum(site.systems for site in self.sites) or self.systems

    @property
    def outage_cost(self) -> float:
        """What it would cost if every system were down for the whole horizon."""
        return (self.downtime_cost or 0) * (self.horizon or 0) * self.fleet_size

    @property
    def probabilities(self) -> Floats:
        """Each component's share of the next fault."""
        import numpy as np

        return np.array([component.probability for component in self.components])

    def error(self, key: str, message: str) -> InputError:
        """An error that points at one of the scenario's top-level keys."""
        return InputError(problem_at(self.source.label, self.source.document, (key,), message))

    def require_components(self) -> None:
        """Refuse a scenario with no components, which only experiments on tables can use."""
        if not self.components:
            raise self.error("components", NO_COMPONENTS)

    def require_simulable(self) -> None:
        """Refuse a scenario that lacks something that simulation needs."""
        for key, message in self.simulation_problems():
            raise self.error(key, message)

    def simulation_problems(self) -> Iterator[tuple[str, str]]:
        """A key and a message for each thing that simulation needs, and the scenario lacks."""
        if not self.components:
            yield "components", NO_COMPONENTS
        if self.device and not self.source.document.get("structure"):
            yield "structure", NO_STRUCTURE
        if self.horizon is None:
            yield "horizon", "simulation needs one. Add, say, `horizon: 10 years`."
        if lifeless := [component.id for component in self.components if not component.lives]:
            remedy = "Give each, or its part, `mttf`, `failure_rate` or `life`."
            yield "components", f"simulation needs a life for {listing(lifeless)}. {remedy}"

    @property
    def has_plain_tests(self) -> bool:
        """Whether every test only passes or fails, and covers whole components."""
        return not any(test.responses or len(test.outcomes) > 2 for test in self.tests)

    def __repr__(self) -> str:
        return (
            f"<Scenario {self.name!r}: {len(self.components):,} components, "
            f"{len(self.parts):,} parts, {len(self.tests):,} tests>"
        )
