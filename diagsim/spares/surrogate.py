"""An approximate catalogue for any scenario, in the manner of VARI-METRIC (Sherbrooke, 1986).

Each pipeline gets a distribution with its measured mean and variance. What exceeds the depot's
stock lengthens the sites' pipelines, and what exceeds a site's falls on its positions at random.
It only guides the search: no availability from it is ever reported.
"""

from __future__ import annotations

import numpy as np
from scipy.special import xlog1py, xlogy

from diagsim.common.arrays import Floats, Ints
from diagsim.evaluation.pipelines import PERIODS, Pipelines
from diagsim.scenario.features import FIRST_PLANT, Shortcut, named
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import stock_cost, stock_of, workbenches_cost
from diagsim.spares.catalogue import Catalogue, Choices, kept, searched_parts
from diagsim.structure.polynomial import Polynomial, log_choose
from diagsim.structure.steps import TooEntangled
from diagsim.structure.unfolding import polynomial_of

SURROGATE = Shortcut(
    FIRST_PLANT
    | named(Distribution="kind=normal", Part="fit", Component="age possible_ages")
    | named(Scenario="systems")
)
_AMPLE = 1e-8
_UNLIMITED = 2.0**40  # More units than are ever away.
_MOST_DEPOT_LEVELS = 30
_MOST_CHOICES = 400


def structure_by_part(scenario: Scenario, grid: ShelfGrid) -> Polynomial:
    """The availability of a system, from how many of each part's components are down."""
    try:
        return polynomial_of(scenario.structure, grid.part_of.tolist(), len(grid.parts))
    except TooEntangled:
        raise scenario.error(
            "structure",
            "too many components are entangled in it for the stock to be searched. "
            "Simplify it, or compare stocks in a `sweep`.",
        ) from None


def surrogate_catalogue(
    scenario: Scenario,
    grid: ShelfGrid,
    polynomial: Polynomial,
    pipelines: Pipelines,
    workbenches: int | None,
) -> Catalogue:
    """List the ways to stock each part, with what the surrogate expects of each."""
    today, searched, groups = stock_of(scenario), searched_parts(scenario), []
    shelved = np.minimum(grid.units(today), _UNLIMITED).astype(np.int64)
    for at, part in enumerate(grid.parts):
        shortages = _Shortages(grid, polynomial, pipelines, at)
        if part.name in searched:
            shelves = [
                shelf for shelf, pool in grid.numbers.items() if pool % len(grid.parts) == at
            ]
            units = shortages.allocations()
            tables = np.array([shortages.table(row) for row in units])
            groups.append(Choices(shelves, units, part.cost or 0.0, tables))
            today |= dict.fromkeys(shelves, 0)
        else:
            groups.append(kept(shortages.table(shelved[:, at])))
    weights = np.tile(grid.systems / grid.systems.sum() / PERIODS, PERIODS)
    fixed_cost = stock_cost(scenario, today) + workbenches_cost(scenario, workbenches)
    return Catalogue(polynomial, weights, groups, workbenches, fixed_cost)


class _Shortages:
    """How short one part runs at each stock. Arrays run by period, site and number of units."""

    def __init__(
        self, grid: ShelfGrid, polynomial: Polynomial, pipelines: Pipelines, part: int
    ) -> None:
        self.is_fleet, sites = grid.is_fleet, len(grid.sites)
        mean, variance = pipelines.mean[:, :, part], pipelines.variance[:, :, part]
        self.mean, self.variance, self.share = (
            mean[:, :sites],
            variance[:, :sites],
            pipelines.depot_share[:, part],
        )
        depot_mean, depot_variance = (moment[:, -1] * self.is_fleet for moment in (mean, variance))
        self.depot = _two_moment(depot_mean, depot_variance, _reach(depot_mean, depot_variance))
        self.reach = _reach(*self._site_moments(0))
        self.solved: dict[int, Floats] = {}
        size = int(grid.components[part])
        positions = grid.systems * max(size, 1)
        down = _positions_down(size, positions, pipelines.fitting[:, part] / positions, self.reach)
        self.patterns = down @ polynomial.pattern_probabilities(part, size).T

    def _site_moments(self, depot_stock: int) -> tuple[Floats, Floats]:
        short = np.maximum(np.arange(self.depot.shape[-1]) - depot_stock, 0)
        mean = (self.depot @ short)[:, None]
        variance = (self.depot @ short**2)[:, None] - mean**2
        added = self.share * (1 - self.share) * mean + self.share**2 * variance
        return self.mean + self.share * mean, self.variance + added

    def _away(self, depot_stock: int) -> Floats:
        if depot_stock not in self.solved:
            self.solved[depot_stock] = _two_moment(*self._site_moments(depot_stock), self.reach)
        return self.solved[depot_stock]

    def table(self, units: Ints) -> Floats:
        """For the units on each site's shelf and then, in a fleet, on the depot's."""
        away = self._away(int(units[-1]) if self.is_fleet else 0)
        sites = np.arange(away.shape[1])[:, None]
        excess = np.maximum(np.arange(self.reach) - units[sites], 0)
        return np.asarray(
            np.einsum("tsn,snp->pts", away, self.patterns[sites, excess]).reshape(
                -1, away[..., 0].size
            )
        )

    def allocations(self) -> Ints:
        """For each number of units, the spread over the shelves with the fewest backorders."""
        deepest = int(np.argmax(_tails(self.depot).mean(axis=0) < _AMPLE))
        depot_levels = np.unique(np.linspace(0, deepest, _MOST_DEPOT_LEVELS).round().astype(int))
        sites = self.mean.shape[1]
        backorders = np.full((len(depot_levels), deepest + sites * self.reach + 1), np.inf)
        buyers = []
        for row, depot_stock in enumerate(depot_levels.tolist()):
            # A site's next unit removes a backorder whenever more than its stock are away.
            gains = _tails(self._away(depot_stock)).mean(axis=0).ravel()
            order = np.argsort(-gains, kind="stable")
            left = np.append(np.cumsum(gains[order][::-1])[::-1], 0.0)
            backorders[row, depot_stock : depot_stock + len(left)] = left
            buyers.append(order // self.reach)
        most = int(np.argmax(backorders.min(axis=0) <= _AMPLE))
        totals = np.unique(np.linspace(0, most, _MOST_CHOICES).round().astype(int))
        units = np.zeros((len(totals), sites + 1), np.int64)
        for choice, total in zip(units, totals.tolist(), strict=True):
            row = int(backorders[:, total].argmin())
            choice[-1] = depot_levels[row]
            choice[:-1] = np.bincount(buyers[row][: total - choice[-1]], minlength=sites)
        return units if self.is_fleet else units[:, :-1]


def _reach(mean: Floats, variance: Floats) -> int:
    """A count that is as good as never reached."""
    return int((mean + 9 * np.sqrt(variance)).max()) + 10


def _tails(probabilities: Floats) -> Floats:
    """The probability of more than 0, 1, 2..."""
    at_least = np.cumsum(probabilities[..., ::-1], axis=-1)[..., ::-1]
    return np.concatenate([at_least[..., 1:], np.zeros_like(at_least[..., :1])], axis=-1)


def _two_moment(mean: Floats, variance: Floats, reach: int) -> Floats:
    """Binomial, Poisson or negative binomial, whichever has these moments (Katz's family)."""
    mean = np.maximum(mean, 1e-12)[..., None]
    spread = np.maximum(variance[..., None] / mean, 1e-3)
    # A few rare counts say little about their variance, so those lean towards Poisson.
    spread = 1 + (spread - 1) * mean / (mean + 1e-3)
    count = np.arange(reach - 1)
    ratios = np.maximum((mean + (spread - 1) * count) / (spread * (count + 1)), 1e-300)
    logs = np.concatenate([np.zeros_like(mean), np.cumsum(np.log(ratios), axis=-1)], axis=-1)
    probabilities = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(probabilities / probabilities.sum(axis=-1, keepdims=True))


def _positions_down(size: int, positions: Ints, fitting: Floats, reach: int) -> Floats:
    """By site and unmet demands: the chance that 0, 1, 2... of a system's `size` are down."""
    down = np.arange(size + 1)
    busy = (fitting / (1 + fitting))[:, None]
    probabilities = np.empty((len(positions), reach, size + 1))
    probabilities[:, 0] = np.exp(
        xlogy(down, busy) + xlog1py(size - down, -busy) + log_choose(size, down)
    )
    hit = (size - down) / positions[:, None]
    for excess in range(1, reach):
        moved = probabilities[:, excess - 1] * hit
        probabilities[:, excess] = probabilities[:, excess - 1] - moved
        probabilities[:, excess, 1:] += moved[:, :-1]
    return probabilities
