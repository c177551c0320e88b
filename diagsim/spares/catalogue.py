"""The stocks that can be chosen for each part, and a fast model of what any choice gives."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_of
from diagsim.scenario.stock import restocked
from diagsim.structure.polynomial import Polynomial

# A shelf is ample once it is this unlikely to be short. No choice goes further.
AMPLE = 1e-10
_AMPLE_AT_A_SITE = 2000  # A site's shelf cannot be unlimited.


def searched_parts(scenario: Scenario) -> set[str]:
    """The parts in use that have a price, and whose first stock decides how often they are short.

    With a batch re-order policy, the policy decides that.
    """
    used = {component.part for component in scenario.components}
    return {
        name
        for name, part in scenario.parts.items()
        if name in used and part.cost is not None and part.can_be_limited and part.reorder is None
    }


def require_searched_parts(scenario: Scenario) -> None:
    if not searched_parts(scenario):
        raise scenario.error(
            "parts",
            "none can be searched. Give a part a `cost`, "
            "and `turnaround` or `discard` without `reorder`.",
        )


def with_ample_stock(scenario: Scenario) -> Scenario:
    """The scenario with all that is searched in plenty."""
    searched = searched_parts(scenario)
    shelves = [shelf for shelf in stock_of(scenario) if shelf.part in searched]
    ample = restocked(scenario, {s: _AMPLE_AT_A_SITE if s.site else None for s in shelves})
    return ample if scenario.workbench_cost is None else replace(ample, workbenches=None)


@dataclass(frozen=True)
class Choices:
    """The ways to stock one group, cheapest first."""

    shelves: list[Shelf]  # Empty if its stock is not searched.
    units: Ints  # By choice and shelf.
    price: float
    tables: Floats  # By choice, pattern and column.


@dataclass(frozen=True)
class Catalogue:
    """A design is a row of numbers: the choice for each group."""

    polynomial: Polynomial
    weights: Floats
    groups: list[Choices]
    workbenches: int | None = None  # If they are searched.
    fixed_cost: float = 0.0

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(group.tables) for group in self.groups])

    @cached_property
    def first_choices(self) -> Ints:
        """Where each group starts, in arrays that list the choices of all groups."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def choice_costs(self) -> Floats:
        return np.concatenate(
            [group.price * group.units.sum(axis=1) for group in self.groups]
        ).astype(float)

    @cached_property
    def tables(self) -> Floats:
        return np.vstack([group.tables.reshape(-1, len(self.weights)) for group in self.groups])

    @cached_property
    def first_rows(self) -> Ints:
        """Where each choice's table starts in `tables`, and at the end their length."""
        patterns = np.repeat([group.tables.shape[1] for group in self.groups], self.sizes)
        return np.append(0, np.cumsum(patterns))

    @property
    def work_per_design(self) -> int:
        return (len(self.polynomial.edges) + self.polynomial.states) * (len(self.weights) + 8)

    def costs(self, designs: Ints) -> Floats:
        costs: Floats = self.fixed_cost + self.choice_costs[designs + self.first_choices].sum(
            axis=-1
        )
        return costs.round(9)

    def unavailabilities(self, designs: Ints) -> Floats:
        rows = self.first_rows[designs + self.first_choices]
        return np.maximum(1 - self.polynomial.means(self.tables, rows, self.weights), 0.0)

    def stock(self, design: Ints) -> dict[Shelf, int]:
        return {
            shelf: units
            for group, choice in zip(self.groups, design.tolist(), strict=True)
            for shelf, units in zip(group.shelves, group.units[choice].tolist(), strict=True)
        }


def kept(table: Floats) -> Choices:
    """The one choice of a group whose stock stays as it is."""
    return Choices([], np.zeros((1, 0), np.int64), 0.0, table[None])
