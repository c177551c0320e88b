"""What an inventory and its fault log come to, once they are read."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.records.account import RowAccount
from diagsim.records.conditions import Condition
from diagsim.records.inventory import Inventory
from diagsim.records.timeline import Timeline
from diagsim.records.window import Window
from diagsim.tables.table import Table


@dataclass(frozen=True)
class Observation:
    """The window of observation: the time in which every fault would have been logged.

    Times are ISO dates, or hours if the log's are. Rows are numbered as a spreadsheet shows them.

    Attributes
    ----------
    start, end : str or float
        The first and the last day observed.
    years : float
        The window's length.
    resolution : str
        What each row covers: an instant, a day, a week, a month and so on.
    now : str or float
        The day on which components count as in service or not.
    gaps : list of tuple
        The first and last day of each time within the window in which no log was kept.
    isolated_rows : list of int
        The rows that are dated far from the rest, and did not set the window.
    undated_rows : list of int
        The rows with no date.
    batch_days : list
        The days with far more entries than can have come on them.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> totals = {"component": "P1", "date": ["2021-12-31", "2022-12-31"], "count": [30, 28]}
    >>> window = diagsim.learn(pd.DataFrame({"id": ["P1"]}), pd.DataFrame(totals)).window
    >>> window.start, window.end, window.resolution
    ('2021-01-01', '2022-12-31', 'year')
    """

    start: str | float
    end: str | float
    years: float
    resolution: str
    now: str | float
    gaps: list[tuple[str | float, str | float]]
    isolated_rows: list[int]
    undated_rows: list[int]
    batch_days: list[str | float]

    def __str__(self) -> str:
        if isinstance(self.start, str):
            time = f"{self.start} to {self.end}"
        else:
            time = f"hour {self.start:,.0f} to hour {self.end:,.0f}"
        single = self.resolution in ("instant", "day")
        totals = "" if single else f", with each row covering its {self.resolution}"
        return f"Observed from {time} ({self.years:.3g} years){totals}."


@dataclass(frozen=True)
class Events:
    """Things that happened to components, each at some time from `start` to `end`."""

    component: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    start: Floats = field(default_factory=lambda: np.empty(0))
    end: Floats = field(default_factory=lambda: np.empty(0))

    def first_meeting(self, others: Events) -> Ints:
        """For each event, another of the same component whose period meets its own, or -1."""
        if not (len(self.start) and len(others.start)):
            return np.full(len(self.start), -1)
        # Complex numbers sort by their real part first. A period does not hold its own end.
        own_last, others_last = (
            np.maximum(np.nextafter(events.end, -np.inf), events.start) for events in (self, others)
        )
        keys = others.component + 1j * others_last
        order = np.argsort(keys)
        at = np.searchsorted(keys[order], self.component + 1j * self.start)
        found = order[np.minimum(at, len(order) - 1)]
        meets = (others.component[found] == self.component) & (others.start[found] <= own_last)
        return np.where(meets & (at < len(order)), found, -1)


class Modes(NamedTuple):
    """The failure mode of each of some rows, as its place among the names."""

    numbers: Ints
    names: list[str]

    def of(self, rows: Ints | Bools) -> Modes:
        return Modes(self.numbers[rows], self.names)


@dataclass(frozen=True)
class Records:
    """An inventory and the faults of its components.

    `component`, `count` and `time` have an entry for each row with faults in the window, oldest
    first. In a log without times they hold every such row, in the file's order.
    """

    inventory: Inventory
    component: Ints  # A position in the inventory.
    count: Floats
    undated: Floats  # Each component's faults with no date, in a log that has dates.
    isolated: Floats  # Each component's faults that are dated far outside the window.
    notes: list[str]  # What was done with the rows and columns, for the user to know.
    histories: int = 1  # A simulated log may pool several.
    time: Floats | None = None  # The start of the row's period.
    modes: Modes | None = None  # Of the rows with a `time`, if a column of modes was named.
    window: Window | None = None
    observation: Observation | None = None
    timeline: Timeline | None = None  # None if the window has no length.
    columns: dict[str, str] = field(default_factory=dict)  # The use of each inventory column.
    consequence: Floats | None = None  # Of one fault of each component.
    renewals: Events = field(default_factory=Events)  # From the log of replacements, up to now.
    earlier: Events = field(default_factory=Events)  # The faults from before the window.
    rows: list[RowAccount] = field(default_factory=list)  # The fault log's, then the replacements'.
    service_is_inferred: bool = False  # The service dates come from the log, and tell no ages.
    table: Table | None = None  # The inventory as it was read, or as the log gave it.
    key: tuple[str, ...] = ()  # Its columns that make up the ids.
    log_key: tuple[str, ...] = ()  # Those of the fault log.
    chosen_by: tuple[Condition | str, ...] = ()  # The conditions that left out components.
