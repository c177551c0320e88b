"""A scenario's shelves as a grid, which is how the plant and the models of it number them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.scenario.distributions import INSTANT
from diagsim.scenario.model import Part, Scenario, Site
from diagsim.scenario.shelves import Shelf, Stock

# Components without a part share this one: unlimited spares, fitted at once.
_NO_PART = Part("", None, INSTANT, None, None, False, None, None, None, 0.0, None)


@dataclass(frozen=True)
class ShelfGrid:
    """There is a column for each part, and a row for each site and then, in a fleet, the depot.

    A scenario without sites has one, with no name. Shelves are numbered row by row.
    """

    parts: tuple[Part, ...]
    sites: tuple[Site, ...]
    is_fleet: bool
    part_of: Ints  # Each component's column.

    @classmethod
    def of(cls, scenario: Scenario) -> ShelfGrid:
        has_partless = any(component.part is None for component in scenario.components)
        parts = (*scenario.parts.values(), *[_NO_PART] * has_partless)
        column = {part.name: at for at, part in enumerate(parts)}
        part_of = np.array([column[component.part or ""] for component in scenario.components])
        sites = scenario.sites or (Site("", scenario.systems, {}, INSTANT, {}, None),)
        return cls(parts, sites, bool(scenario.sites), part_of)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sites) + self.is_fleet, len(self.parts)

    @cached_property
    def numbers(self) -> dict[Shelf, int]:
        """The number of each shelf that a user can name."""
        sites = [*(site.name for site in self.sites if self.is_fleet), None]
        return {
            Shelf(part.name, site): row * len(self.parts) + column
            for row, site in enumerate(sites)
            for column, part in enumerate(self.parts)
            if part.name
        }

    @cached_property
    def systems(self) -> Ints:
        """How many systems run at each site."""
        return np.array([site.systems for site in self.sites])

    @cached_property
    def components(self) -> Ints:
        """How many components of each part one system has."""
        return np.bincount(self.part_of, minlength=len(self.parts))

    @cached_property
    def local_shares(self) -> Floats:
        """By site and part, the share of failed units that the site repairs itself."""
        repairs = ([site.local_repair.get(part.name) for part in self.parts] for site in self.sites)
        return np.array([[repair.share if repair else 0.0 for repair in row] for row in repairs])

    def units(self, stock: Stock) -> Floats:
        """A stock laid out on the grid. An unlimited shelf, or one not given, is infinite."""
        units = np.full(self.shape, np.inf)
        limited = {self.numbers[shelf]: n for shelf, n in stock.items() if n is not None}
        units.flat[list(limited)] = list(limited.values())
        return units
