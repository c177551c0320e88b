"""How equipment performs, however that was found."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from diagsim.common.estimates import Estimate
from diagsim.plant import layout

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.common.arrays import Floats
    from diagsim.evaluation.long_outages.tails import Tail
    from diagsim.scenario.shelves import Shelf

Ending: TypeAlias = Literal["runs", "precision", "cap", "certainty", "exact"]
Grouping: TypeAlias = Literal["cause", "component", "mode"]
CAUSES = tuple(layout.CAUSES.values())  # Of downtime and of lost production.
_NOTHING = Estimate.exact(0)


@dataclass(frozen=True)
class PartPerformance:
    """What happens to one part in one history, over all systems.

    Attributes
    ----------
    failures : Estimate
        How many units fail.
    backorders : Estimate
        The mean number of positions that wait for a spare.
    stockouts : Estimate
        How many failures find the shelf empty.
    maintained : Estimate
        How many units are replaced as planned.
    maintenance_skipped : Estimate
        How many planned replacements lapse because no spare can be had.
    failures_range : tuple of int, or None
        The 5th and 95th percentiles of the failures, which is the range to expect in one horizon.
        The exact model gives none.
    inspections : Estimate
        How many times one of its units is inspected.
    modes : dict of str to Estimate
        How many of the failures are by each of its failure modes.
    """

    failures: Estimate
    backorders: Estimate
    stockouts: Estimate
    maintained: Estimate = _NOTHING
    maintenance_skipped: Estimate = _NOTHING
    failures_range: tuple[int, int] | None = None
    inspections: Estimate = _NOTHING
    modes: dict[str, Estimate] = field(default_factory=dict)


@dataclass(frozen=True)
class SitePerformance:
    """How the systems at one site perform.

    Attributes
    ----------
    availability : Estimate
        The share of the horizon that one of its systems is up.
    backorders : dict of str to Estimate
        By part, the mean number of its positions that wait for a spare.
    """

    availability: Estimate
    backorders: dict[str, Estimate]


@dataclass(frozen=True)
class Downtime:
    """The downtime, or the lost production, that is put down to one component and one cause.

    Attributes
    ----------
    component : str
        The component's id.
    cause : str
        What it was waiting for, or what was being done to it.
    hours : float
        The downtime of one system in one history, or the hours of its whole demand that it loses.
    mode : str or None
        The failure mode of the component's fault, if it had one.
    name : str
        `COMPONENT.MODE`, or the component's id if there is no mode.
    """

    component: str
    cause: str
    hours: float
    mode: str | None = None

    @property
    def name(self) -> str:
        """`COMPONENT.MODE`, or the component's id if there is no mode."""
        return f"{self.component}.{self.mode}" if self.mode else self.component


@dataclass(frozen=True)
class EmptyShelf:
    """The shares of its systems' downtime and of their uptime during which a shelf is empty."""

    shelf: Shelf
    when_down: float
    when_up: float


@dataclass(frozen=True)
class Sample:
    """What studies need of sampled histories, beyond the estimates that users are given."""

    tail: Tail  # Of the unavailability.
    outage_cost: float  # Of an unavailability of 1.
    empty_shelves: list[EmptyShelf]
    histories: dict[str, Floats]  # The measures that were kept, with a row for each history.
    hours_down: Floats  # Of each component in one history, whether or not its system is down.

    def gain_over(self, baseline: Sample) -> Estimate:
        """The gain in availability, on the same histories. Both must have kept `unavailability`."""
        differences = baseline.histories["unavailability"] - self.histories["unavailability"]
        return baseline.tail.excess_over(self.tail, differences)

    def saving_over(self, baseline: Sample) -> Estimate:
        """The saving in `cost_beyond_stock`, on the same histories. Both must have kept it."""
        savings = baseline.histories["cost_beyond_stock"] - self.histories["cost_beyond_stock"]
        return baseline.tail.excess_over(self.tail, savings, self.outage_cost)


@dataclass(frozen=True, repr=False)
class Performance:
    """The estimates for one scenario. `api.simulate.Simulation` describes each."""

    runs: int
    stopped_by: Ending
    availability: Estimate
    downtime_hours: Estimate
    parts: dict[str, PartPerformance]
    curve: list[dict[str, float]]
    outages: Estimate | None = None
    running_cost: Estimate = _NOTHING
    # The running cost, less the units of a one-time buy, which the cost of a stock includes.
    cost_beyond_stock: Estimate = field(default=_NOTHING, repr=False)
    sites: dict[str, SitePerformance] = field(default_factory=dict)
    causes: list[Downtime] = field(default_factory=list)
    tests_per_fault: Estimate | None = None
    good_units_removed: Estimate | None = None
    reliability: Estimate | None = None
    reliability_curve: list[dict[str, float]] = field(default_factory=list)
    time_to_first_outage: Estimate | None = None
    mean_time_between_outages: Estimate | None = None
    mean_outage_hours: Estimate | None = None
    production: Estimate | None = None
    losses: list[Downtime] = field(default_factory=list)
    forced_runs: int = 0
    sample: Sample | None = field(default=None, repr=False, compare=False)

    @property
    def sampled(self) -> Sample:
        """`sample`, for callers that asked for histories."""
        assert self.sample is not None
        return self.sample

    def downtime_by(self, key: Grouping) -> dict[str, float]:
        """The hours by "cause", "component" or "mode", most first. They add up to the downtime.

        A mode is called `COMPONENT.MODE`, and hours with no mode go by the component's id.
        """
        return _hours_by(self.causes, key)

    def losses_by(self, key: Grouping) -> dict[str, float]:
        """As `downtime_by`, for the lost production in hours of the whole demand."""
        return _hours_by(self.losses, key)


def _hours_by(rows: list[Downtime], key: Grouping) -> dict[str, float]:
    hours: dict[str, float] = defaultdict(float)
    for row in rows:
        hours[row.name if key == "mode" else getattr(row, key)] += row.hours
    return dict(sorted(hours.items(), key=lambda item: -item[1]))


def blamed(hours: Floats, accounts: list[tuple[str, str | None]], least: float) -> list[Downtime]:
    """Rows for the hours by account and state that are above the `least`, most first."""
    cells = sorted(zip(*np.nonzero(hours > least), strict=True), key=lambda at: -hours[at])
    return [
        Downtime(accounts[at][0], layout.CAUSES[state], float(hours[at, state]), accounts[at][1])
        for at, state in cells
    ]


def hours_table(rows: list[Downtime]) -> pd.DataFrame:
    """Downtime or losses as a table, which has a column `mode` if any row has one."""
    import pandas as pd

    modes = ["mode"] * any(row.mode for row in rows)
    return pd.DataFrame(rows, columns=["component", *modes, "cause", "hours"])


def curve_of(horizon: float, slices: list[Estimate]) -> list[dict[str, float]]:
    """The rows of `Performance.curve`, from the availability in equal slices of the horizon."""
    return [
        {"time": (at + 0.5) * horizon / len(slices), **estimate.columns("availability")}
        for at, estimate in enumerate(slices)
    ]
