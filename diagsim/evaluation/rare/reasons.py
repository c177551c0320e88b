"""The reasons for which a component can be down, each with a rough guess of how likely it is.

The guesses decide only how often each is tried. No result rests on them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints
from diagsim.evaluation.long_outages.spells import Lags
from diagsim.evaluation.rare.proposal import SLICES
from diagsim.plant.draws import REFILL, REPLACEMENT, SHIPPING
from diagsim.plant.layout import UNLIMITED
from diagsim.plant.model import Model
from diagsim.scenario.distributions import Distribution
from diagsim.scenario.model import Scenario
from diagsim.scenario.survival import hazard_from, survival

_AIMED = 0.75
_TAIL_LEFT = 1e-4  # The share of a delay's mean that lies past the longest aimed lag.
_LEAST_SURVIVAL = 1e-9
_STRETCH = 3  # Half of the loose lags are this much longer, for queues that were not foreseen.
_MOST_SLACK = 3  # Times the delay. Where more follows, the delay hardly matters.
_MOST_EARLIER = 300

Delays = Sequence[Distribution | None]  # One after another. None never ends.


class Aim(NamedTuple):
    """The one delay of a spell that can be made to last."""

    lasting: Floats  # By bin of lag: the probability that it lasts so long, with the slack.
    delay: int  # Its number among the plant's distributions.
    purpose: int
    slack: float  # The mean of the spell's other delays.


@dataclass(frozen=True, eq=False)
class Reason:
    """A spell that keeps a failed unit down, once enough others in a `pool` have failed."""

    lasting: Floats  # By bin of lag: the probability that the whole spell lasts so long.
    hours: Floats  # By slice: the mean time for which one failure's spell has lasted.
    pool: Floats  # The odds of each site and component for an earlier failure.
    demand: float  # The pool's failures an hour that count towards those needed.
    needed: int  # The spares or the crews that must be in use.
    aim: Aim | None = None

    @property
    def row(self) -> tuple[object, ...]:
        """Its record in a proposal."""
        aim = self.aim
        return (
            (_AIMED, self.earlier, aim.slack, aim.delay, aim.purpose)
            if aim
            else (0, self.earlier, 0, 0, 0)
        )

    @cached_property
    def away(self) -> Floats:
        """By slice, the mean number of the pool's spells that are under way."""
        return np.asarray(self.demand * self.hours)

    @property
    def earlier(self) -> Ints:
        """By slice, how many more than that must be forced."""
        return np.asarray(np.clip(self.needed - np.floor(self.away), 0, _MOST_EARLIER), np.int64)

    def probability(self, rates: Floats) -> Floats:
        """By slice, that of all the components with these failure rates being down for it."""
        if not self.needed:
            return np.asarray(np.minimum(np.outer(rates, self.hours), 1).prod(axis=0))
        short = special.gammainc(self.needed + len(rates), self.away)
        # The backorders beyond those few are as many more chances to be among them.
        turns = np.arange(1, len(rates) + 1)[:, None] + np.maximum(self.away - self.needed, 0)
        return np.asarray(short * np.minimum(turns * rates[:, None] / self.demand, 1).prod(axis=0))


class Reasons:
    """The reasons at each site, for one stock."""

    def __init__(self, scenario: Scenario, model: Model) -> None:
        self._scenario, self._model, grid = scenario, model, model.grid
        length = scenario.warm_up + model.horizon
        self.lags = Lags(length).grid
        self._looks = scenario.warm_up + model.horizon * (np.arange(SLICES) + 0.7) / SLICES
        self._shelves = model.fresh.shelves.reshape(grid.shape)
        rate = cache(_failure_rate)
        self.rates = np.array(  # Of one position, by site and component.
            [
                [
                    rate(own.lives[0], own.age, own.utilisation or usual, length)
                    for own in scenario.components
                ]
                for usual in (site.utilisation or scenario.utilisation for site in grid.sites)
            ]
        )
        self.of_part, self.of_crews = cache(self._of_part), cache(self._of_crews)
        self.probability, self.down = cache(self._probability), cache(self._down)

    def _probability(self, reason: Reason, row: int, components: tuple[int, ...]) -> Floats:
        """By slice, that of some components of one system all being down for a reason."""
        return reason.probability(self.rates[row, list(components)])

    def _down(self, row: int, component: int) -> float:
        """That of a component's being down for any reason, in the worst slice."""
        reasons = self.of_part(row, self._model.grid.part_of[component])
        return float(min(sum(self.probability(own, row, (component,)).max() for own in reasons), 1))

    def _of_part(self, row: int, column: int) -> list[Reason]:
        """Being replaced, and waiting for each shelf that can run short."""
        grid, shelf, store = self._model.grid, self._shelves[row, column], self._shelves[-1, column]
        part, site = grid.parts[column], grid.sites[row]
        everywhere = self.rates * (grid.part_of == column) * grid.systems[:, None]
        here = everywhere * (np.arange(len(grid.sites)) == row)[:, None]
        fitting, at_site = [part.replace_time], int(shelf["units"]) * grid.is_fleet
        reasons = [self._reason(fitting, shelf["replace_time"], REPLACEMENT, here, 0)]
        if grid.is_fleet and at_site < UNLIMITED:
            if repair := site.local_repair.get(part.name):
                delays = [repair.turnaround, *fitting]
                reasons.append(
                    self._reason(delays, shelf["local_turnaround"], REFILL, here, at_site)
                )
            fitting = [site.shipping, *fitting]
            reasons.append(self._reason(fitting, shelf["shipping"], SHIPPING, here, at_site))
        if max(store["units"], at_site) < UNLIMITED:
            # Only a site's own demands use up its shelf.
            pool = everywhere + here * at_site / (store["units"] + 1) * len(grid.sites)
            pool *= everywhere.sum() / pool.sum()
            needed = min(int(store["units"]), part.reorder[0] + 1 if part.reorder else UNLIMITED)
            refill = [part.turnaround or part.lead_time, *fitting]
            reasons.append(
                self._reason(refill, store["refill_time"], REFILL, pool, needed + at_site)
            )
        return [reason for reason in reasons if reason.hours.any()]

    def _reason(
        self, delays: Delays, number: int, purpose: int, pool: Floats, needed: int
    ) -> Reason:
        """The first of the `delays` is the one that can be made to last, and has this number."""
        first, lags, demand = delays[0], self.lags[:-1], float(pool.sum())
        if first is None:
            return Reason(np.ones_like(lags), self._looks, pool, demand, needed)
        total = sum(own.mean for own in delays if own)
        shares = [survival(own, lags * own.mean / total) for own in delays if own and own.mean]
        slack = min(total - first.mean, _MOST_SLACK * first.mean)
        aimed = survival(first, lags - slack)
        left = np.cumsum((aimed * np.diff(self.lags))[::-1])[::-1]
        aimed = aimed * (left > _TAIL_LEFT * left[0]) * (aimed > _LEAST_SURVIVAL)
        lasting, aim = np.max([aimed, *shares], axis=0), Aim(aimed, number, purpose, slack)
        return Reason(lasting, self._hours(aimed), pool, demand, needed, aim)

    def _hours(self, lasting: Floats) -> Floats:
        return np.asarray(
            np.interp(self._looks, self.lags, cumulative(lasting * np.diff(self.lags)))
        )

    def crews_at(self, row: int) -> int | None:
        """A site's crews, if they can all be busy."""
        crews, positions = (
            self._scenario.crews,
            self._model.grid.systems[row] * self._model.components,
        )
        return crews if crews and crews < positions and self.crew_load(row) else None

    def crew_load(self, row: int) -> float:
        """How many crews are busy at a site, on average."""
        grid = self._model.grid
        hours = np.array([part.replace_time.mean for part in grid.parts])[grid.part_of]
        return float(self.rates[row] @ np.minimum(hours, self.lags[-1]) * grid.systems[row])

    def _of_crews(self, row: int, others: int) -> Reason:
        """Waiting for a crew, behind so many other jobs anywhere at the site."""
        grid, widths = self._model.grid, np.diff(self.lags)
        jobs = np.array([survival(part.replace_time, self.lags[:-1]) for part in grid.parts])
        # A job that is under way has lasted, or will last, for so long.
        left = np.cumsum((jobs * widths)[:, ::-1], axis=1)[:, ::-1]
        lasting = np.bincount(grid.part_of, self.rates[row], len(jobs)) @ left
        lasting /= lasting[0]
        busy, blocking = (
            self.rates[row] * own[grid.part_of] for own in (left[:, 0], left @ widths)
        )
        pool = np.zeros_like(self.rates)
        pool[row] = busy / busy.sum() + blocking / blocking.sum()
        return Reason(lasting, self._hours(lasting), pool, 0.0, others)

    def lag_odds(self, reason: Reason) -> Floats:
        """The cumulative odds of an aimed lag, and of a loose one.

        A spell that is left to chance is best tried by the root of its probability.
        """
        widths, lags = np.diff(self.lags), self.lags[:-1]
        root = np.sqrt(reason.lasting * (reason.lasting > _LEAST_SURVIVAL))
        longer = np.interp(lags / _STRETCH, lags, root)
        loose = root / (root @ widths) + longer / (longer @ widths)
        return cumulative(
            np.array([reason.aim.lasting if reason.aim else 0 * loose, loose]) * widths
        )


def cumulative(odds: Floats) -> Floats:
    """Running sums along the last axis, from 0."""
    return np.concatenate([np.zeros((*odds.shape[:-1], 1)), np.cumsum(odds, axis=-1)], axis=-1)


def _failure_rate(life: Distribution, age: float, utilisation: float, length: float) -> float:
    """Roughly a position's failures an hour. A unit that seldom fails is seldom renewed."""
    hazard = float(hazard_from(life, age, np.array(length * utilisation)))
    return max(min(hazard, 1 + length * utilisation / life.mean), 1e-30) / length
