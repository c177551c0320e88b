"""An approximate catalogue for any scenario, in the manner of VARI-METRIC (Sherbrooke, 1986).

Each pipeline gets a distribution with its measured mean and variance. What exceeds the depot's
stock lengthens the sites' pipelines, and what exceeds a site's falls on its positions at random.
It only guides the search: no availability from it is ever reported.
"""

from __future__ import annotations

import numpy as np
from scipy.special import xlog1py, xlogy

from diagsim.common import progress
from diagsim.common.arrays import Floats, Ints
from diagsim.evaluation.pipelines import PERIODS, Pipelines
from diagsim.scenario.features import FIRST_PLANT, MODES_TO_DEMAND, Shortcut, named
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_cost, stock_of, workbenches_cost
from diagsim.spares.catalogue import Catalogue, Choices, kept, searched_parts
from diagsim.spares.stand_ins import StandIn
from diagsim.structure.polynomial import Polynomial, log_choose
from diagsim.structure.steps import TooEntangled
from diagsim.structure.unfolding import polynomial_of

SURROGATE = Shortcut(
    FIRST_PLANT
    | named(Distribution="kind=normal", Part="fit", Component="age possible_ages")
    | named(Scenario="systems")
    | MODES_TO_DEMAND
)
_AMPLE = 1e-8
_UNLIMITED = 2.0**40  # More units than are ever away.
_MOST_DEPOT_LEVELS = 30
_MOST_CHOICES = 400


def structure_by_part(scenario: Scenario, grid: ShelfGrid, system: StandIn) -> Polynomial:
    """The availability of a system, from how many of each part's components are down.

    Each of its coins is a group of its own, after the parts.
    """
    groups = len(grid.parts) + len(system.coins)
    try:
        group_of = [*grid.part_of.tolist(), *range(len(grid.parts), groups)]
        return polynomial_of(system.structure, group_of, groups)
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
    coins: list[float],
    pipelines: Pipelines,
    workbenches: int | None,
) -> Catalogue:
    """List the ways to stock each part, with what the surrogate expects of each."""
    today, searched, groups = stock_of(scenario), searched_parts(scenario), []
    shelved = np.minimum(grid.units(today), _UNLIMITED).astype(np.int64)
    places = [*(site.name for site in scenario.sites), None]
    for at, part in enumerate(progress.each("Rating each part's stocks", grid.parts)):
        shortages = _Shortages(grid, polynomial, pipelines, at)
        if part.name in searched:
            shelves = [Shelf(part.name, place) for place in places]
            units = shortages.allocations()
            groups.append(Choices(shelves, units, part.cost or 0.0, shortages.tables(units)))
            today |= dict.fromkeys(shelves, 0)
        else:
            groups.append(kept(shortages.tables(shelved[None, :, at])[0]))
    weights = np.tile(grid.systems / grid.systems.sum() / PERIODS, PERIODS)
    for at, down in enumerate(coins, len(grid.parts)):
        patterns = polynomial.pattern_probabilities(at, 1) @ [1 - down, down]
        groups.append(kept(np.outer(patterns, np.ones_like(weights))))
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
        self.reach = _reach(*self._site_moments(np.zeros(1, np.int64)))
        size = int(grid.components[part])
        positions = grid.systems * max(size, 1)
        down = _positions_down(size, positions, pipelines.down[:, part], self.reach)
        self.patterns = down @ polynomial.pattern_probabilities(part, size).T

    def _site_moments(self, depot_stocks: Ints) -> tuple[Floats, Floats]:
        """The mean and the variance of the units away, by the depot's stock, period and site."""
        short = np.maximum(np.arange(self.depot.shape[-1]) - depot_stocks[:, None], 0)
        mean = (short @ self.depot.T)[..., None]
        variance = (short**2 @ self.depot.T)[..., None] - mean**2
        added = self.share * (1 - self.share) * mean + self.share**2 * variance
        return self.mean + self.share * mean, self.variance + added

    def _away(self, depot_stocks: Ints) -> Floats:
        return _two_moment(*self._site_moments(depot_stocks), self.reach)

    def tables(self, units: Ints) -> Floats:
        """For each row of units: those on each site's shelf and then, in a fleet, the depot's."""
        periods, sites = self.mean.shape
        levels, level_of = np.unique(units[:, -1] * self.is_fleet, return_inverse=True)
        tables = np.empty((len(units), self.patterns.shape[-1], periods, sites))
        for level, away in enumerate(self._away(levels)):
            excess = np.maximum(np.arange(self.reach) - units[level_of == level, :sites, None], 0)
            by_site = away.transpose(1, 0, 2) @ self.patterns[np.arange(sites)[:, None], excess]
            tables[level_of == level] = by_site.transpose(0, 3, 2, 1)
        return tables.reshape(*tables.shape[:2], periods * sites)

    def allocations(self) -> Ints:
        """For each number of units, the spread over the shelves with the fewest backorders."""
        deepest = int(np.argmax(_tails(self.depot).mean(axis=0) < _AMPLE))
        levels = np.unique(np.linspace(0, deepest, _MOST_DEPOT_LEVELS).round().astype(int))
        # A site's next unit removes a backorder whenever more than its stock are away.
        gains = _tails(self._away(levels).mean(axis=1)).reshape(len(levels), -1)
        order = np.argsort(-gains, kind="stable")
        left = np.cumsum(np.take_along_axis(gains, order, axis=1)[:, ::-1], axis=1)[:, ::-1]
        backorders = np.full((len(levels), deepest + gains.shape[1]), np.inf)
        np.put_along_axis(backorders, levels[:, None] + np.arange(gains.shape[1]), left, axis=1)
        most = int(np.argmax(backorders.min(axis=0) <= _AMPLE))
        totals = np.unique(np.linspace(0, most, _MOST_CHOICES).round().astype(int))
        sites = self.mean.shape[1]
        units = np.zeros((len(totals), sites + 1), np.int64)
        for choice, total, row in zip(units, totals, backorders[:, totals].argmin(0), strict=True):
            choice[-1] = levels[row]
            buyers = order[row, : total - levels[row]] // self.reach
            choice[:-1] = np.bincount(buyers, minlength=sites)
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


def _positions_down(size: int, positions: Ints, anyway: Floats, reach: int) -> Floats:
    """By site and unmet demands: the chance that 0, 1, 2... of a system's `size` are down.

    A position is down `anyway` with some probability.
    """
    down = np.arange(size + 1)
    busy = anyway[:, None]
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
