"""A scenario once it is read: validated, frozen, with every default and range resolved.

Times are in hours. Components are referred to by their position in `Scenario.components`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from diagsim.common.errors import InputError, listing
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.settings import ExperimentSettings

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats


@dataclass(frozen=True)
class Maintenance:
    """Preventive replacement, at an operating age or at every multiple of a calendar period."""

    by: Literal["age", "calendar"]
    interval: float
    duration: Distribution
    cost: float
    shutdown: bool  # Whether it may stop a system that redundancy could keep up.


@dataclass(frozen=True)
class Part:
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

    @property
    def can_be_limited(self) -> bool:
        """Whether the file says what becomes of a failed unit, as a limited stock needs."""
        return self.discard or self.turnaround is not None

    @property
    def is_one_time_buy(self) -> bool:
        """Whether the first stock is all that there will ever be."""
        return self.discard and self.lead_time is None and self.stock is not None

    @property
    def discard_cost(self) -> float:
        """What is lost when a unit is removed: its price, if it is thrown away."""
        return (self.cost or 0.0) if self.discard else 0.0

    @property
    def maintenance_cost(self) -> float:
        """The cost of one planned replacement, apart from the spare."""
        return self.maintenance.cost if self.maintenance else 0.0


@dataclass(frozen=True)
class Component:
    id: str
    part: str | None
    attributes: Mapping[str, str]
    life: Distribution | None
    probability: float  # Its share of the next fault. The shares add up to 1.
    utilisation: float | None


@dataclass(frozen=True)
class Block:
    """Up while at least `k` members are. A member is a component's position, or a block."""

    kind: Literal["series", "parallel", "k_of_n", "standby"]
    k: int
    members: tuple[Structure, ...]
    start_failure: float = 0.0


IN, OUT = -1, -2
NO_COMPONENTS = "the scenario has none. List them, or name a table of them."


@dataclass(frozen=True)
class Network:
    """Up while a path of working components joins `IN` to `OUT`."""

    edges: tuple[tuple[int, int], ...]


Structure = int | Block | Network


@dataclass(frozen=True)
class Test:
    """Fails if a component in `covers`, or `probe` or one upstream of it, is faulty."""

    __test__ = False  # Keeps pytest from collecting it.

    id: str
    covers: Sequence[int]
    probe: int | None
    cost: float
    duration: Distribution | None
    instruction: str
    miss: float
    false_alarm: float


@dataclass(frozen=True)
class LocalRepair:
    share: float
    turnaround: Distribution


@dataclass(frozen=True)
class Site:
    name: str
    systems: int
    stock: Mapping[str, int]
    shipping: Distribution
    local_repair: Mapping[str, LocalRepair]
    utilisation: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Scenario:
    path: Path
    text: str  # The file as it was read.
    changes: Mapping[str, object]  # What `--set` changed in it.
    inputs: tuple[Path, ...]  # The file and the tables that it names.
    lines: Mapping[str, int]  # The line of each top-level key.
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
    symptoms: Mapping[str, tuple[int, ...]]
    sites: tuple[Site, ...]
    experiments: tuple[ExperimentSettings, ...] = ()

    @property
    def ids(self) -> list[str]:
        return [component.id for component in self.components]

    @property
    def probabilities(self) -> Floats:
        """Each component's share of the next fault."""
        import numpy as np

        return np.array([component.probability for component in self.components])

    def error(self, key: str, message: str) -> InputError:
        """An error that points at one of the file's top-level keys."""
        line = f", line {self.lines[key]}" if key in self.lines else ""
        return InputError(f"{self.path}{line}: {key}: {message}")

    def require_components(self) -> None:
        """A scenario whose experiments bring their own tables may have none."""
        if not self.components:
            raise self.error("components", NO_COMPONENTS)

    def require_simulable(self) -> None:
        for key, message in self.simulation_problems():
            raise self.error(key, message)

    def simulation_problems(self) -> Iterator[tuple[str, str]]:
        """A key and a message for each thing that simulation needs, and the scenario lacks."""
        if not self.components:
            yield "components", NO_COMPONENTS
        if self.horizon is None:
            yield "horizon", "simulation needs one. Add, say, `horizon: 10 years`."
        if lifeless := [component.id for component in self.components if component.life is None]:
            remedy = "Give each, or its part, `mttf`, `failure_rate` or `life`."
            yield "components", f"simulation needs a life for {listing(lifeless)}. {remedy}"

    def __repr__(self) -> str:
        return (
            f"<Scenario {self.name!r}: {len(self.components):,} components, "
            f"{len(self.parts):,} parts, {len(self.tests):,} tests>"
        )
