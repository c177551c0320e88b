"""What a sample of histories may have missed, bounded from the scenario itself.

Many short outages can hide a rare long one, and no sample shows that it has missed one. But the
scenario says how long each spell of waiting can last and how often it begins. That bounds, at each
time scale, the downtime that long spells cause and its variance. Intervals allow for the worst.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.evaluation.long_outages.kinds import Kinds
from diagsim.evaluation.long_outages.spells import Waiting, shortage, stall
from diagsim.evaluation.long_outages.tails import Tail, Tails
from diagsim.scenario.capacity import has_unequal_standbys
from diagsim.scenario.distributions import INSTANT
from diagsim.scenario.features import FIRST_PLANT, MODES_TO_DEMAND, Shortcut, named
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.model import Block, Scenario, Site
from diagsim.scenario.shelves import Stock, stock_of
from diagsim.scenario.structure import places

BOUND = Shortcut(
    FIRST_PLANT
    | MODES_TO_DEMAND
    | named(Distribution="kind=normal", Part="fit", Component="age possible_ages")
    | named(Scenario="systems")
)


class LongOutages:
    """All of the bound that does not depend on the stock or the workbenches."""

    def __init__(self, scenario: Scenario, grid: ShelfGrid) -> None:
        kinds = Kinds(scenario, grid)
        self._scenario, self._grid, self._lags = scenario, grid, kinds.lags
        self._sites = [
            _Site(scenario, site, kinds, shares)
            for site, shares in zip(grid.sites, grid.local_shares, strict=True)
        ]
        self._refill = kinds.lags.beyond(part.turnaround or part.lead_time for part in grid.parts)
        self._in_series = None
        if scenario.demand:  # Any component's spell is taken to lose the whole demand.
            every = tuple(dict.fromkeys(places(scenario.structure)))
            in_series = replace(scenario, structure=Block("series", len(every), every), demand=None)
            self._in_series = LongOutages(in_series, grid)

    def tails(
        self, changes: Stock, workbenches: int | None = None, *, troubleshooting: bool = False
    ) -> Tails:
        """The tails with these changes to the scenario's stock and workbenches."""
        stock = self._grid.units(stock_of(self._scenario) | dict(changes))
        store = self._store(stock, workbenches or self._scenario.workbenches)
        pairs = list(zip(self._sites, stock, strict=False))
        own = [site.unavailability(store, shelves, troubleshooting) for site, shelves in pairs]
        waits = [site.backorders(store, shelves) for site, shelves in pairs]
        if not BOUND.applies_to(self._scenario):  # Then any outage at all may have been missed.
            own = [tail.with_any_spell() for tail in own]
        shares = np.array([site.systems / store.systems for site in self._sites])
        overall = replace(
            own[0],
            mean=shares @ [tail.mean for tail in own],
            covariance=shares**2 @ [tail.covariance for tail in own],
            step=1 / store.systems,
        )
        production = overall
        if self._in_series and has_unequal_standbys(
            self._scenario
        ):  # A small one may stay on duty.
            production = overall.with_any_spell()
        elif self._in_series:
            in_series = self._in_series.tails(changes, workbenches, troubleshooting=troubleshooting)
            production += in_series.unavailability
        return Tails(overall, own, waits, production)

    @property
    def demands(self) -> Floats:
        """Units an hour that are taken from each site's shelves, by part."""
        return np.array([site.demand for site in self._sites])

    def _store(self, stock: Floats, workbenches: int | None) -> _Store:
        """Bound how long the shelves that repairs and orders refill can stay short."""
        parts, sites = self._grid.parts, self._sites
        is_limited = np.isfinite(stock[-1])
        demand = np.sum([site.demand * (1 - site.local_share) for site in sites], axis=0)
        away = (demand * is_limited)[:, None] * self._refill
        is_repaired = is_limited & [part.turnaround is not None for part in parts]
        units = int(sum(site.positions.sum() for site in sites) + stock[:, is_limited].sum())
        benches = self._lags.stalled(away[is_repaired].sum(axis=0), workbenches or units, units)
        # One late order holds up a whole batch.
        batch = np.array([[part.reorder[1] if part.reorder else 1] for part in parts])
        stalled = (batch > 1) * np.minimum(away / batch, 1) + is_repaired[:, None] * benches
        safety_stock = [part.reorder[0] + 1 if part.reorder else math.inf for part in parts]
        in_hand = np.minimum(np.where(is_limited, stock[-1], 0), safety_stock)
        in_hand = np.maximum(in_hand - sum(site.due_together for site in sites), 0)
        return _Store(sum(site.systems for site in sites), demand, in_hand, away, stalled)


@dataclass(frozen=True)
class _Store:
    """By part: the shelf that repairs and orders refill, which in a fleet is the depot's."""

    systems: int  # That draw on it.
    demand: Floats  # Units an hour.
    stock: Floats  # What can be counted on.
    away: Floats  # The mean number of units that will be away beyond each lag.
    stalled: Floats  # The probability that nothing comes back until after each lag.


class _Site:
    """The rates at one site, by kind of component, and the waits that they lead to."""

    def __init__(self, scenario: Scenario, site: Site, kinds: Kinds, local_share: Floats) -> None:
        lags, parts = kinds.lags, kinds.parts
        self.kinds, self.is_in_fleet = kinds, bool(scenario.sites)
        self.systems, self.positions = site.systems, kinds.counts * site.systems
        usual = site.utilisation or scenario.utilisation
        self.rates = kinds.rates([c.utilisation or usual for c in kinds.components])
        failed_starts, planned = np.zeros(len(kinds.counts)), self.rates.planned
        np.maximum.at(failed_starts, kinds.in_place, kinds.cuts.places["failed_starts"])
        failures, self.burst = self.rates.failures + failed_starts, self.rates.burst + failed_starts
        self.demand = totals(kinds.part, self.positions * (self.burst + planned), len(parts))
        self.due_together = totals(kinds.part, self.positions * (planned > 0), len(parts))
        # A shock takes several spares at once, and so do the faults that one date brings to light.
        found = (
            self.positions
            * self.rates.hidden
            * np.where(kinds.interval < np.inf, kinds.interval, 0)
        )
        self.due_together = (
            self.due_together + kinds.struck - 1 + np.ceil(totals(kinds.part, found, len(parts)))
        )
        self.jobs = self.demand.sum() + self.positions @ (self.rates.mended + kinds.inspections)

        repairs = [site.local_repair.get(part.name) for part in parts]
        self.local_share = local_share
        local = lags.beyond(repair.turnaround if repair else INSTANT for repair in repairs)
        shipped = lags.beyond(site.shipping if part.name else INSTANT for part in parts)
        supply = shipped + self.local_share[:, None] * (local - shipped)
        self.on_the_way = self.demand[:, None] * np.maximum(supply, 0)

        fitting = kinds.fitting
        serving = lags.beyond(p.maintenance.duration if p.maintenance else INSTANT for p in parts)
        serving = planned[:, None] * serving[kinds.part] + kinds.inspecting
        self.worked_on = self._in_place(self.rates.peak)[:, None] * fitting[kinds.in_place]
        self.worked_on += (serving + self.rates.hidden[:, None] * kinds.unnoticed)[kinds.in_place]
        self.for_crew = self._queue(failures[:, None] * fitting + serving, scenario.crews)
        self.for_technician = self._queue(failures[:, None] * kinds.testing, scenario.technicians)

    def _in_place(self, failures: Floats) -> Floats:
        """From rates by kind of component to rates by kind of place, with its failed starts."""
        return np.asarray(failures[self.kinds.in_place] + self.kinds.cuts.places["failed_starts"])

    def _queue(self, busy: Floats, servers: int | None) -> Waiting:
        """The wait for a crew or a technician, whom each kind of component keeps so `busy`."""
        kinds, customers = self.kinds, int(self.positions.sum())
        load = np.asarray(self.positions @ np.minimum(busy, 1), float)
        stalled = kinds.lags.stalled(load, servers or customers, customers)
        demand = np.full(len(kinds.in_place), self.jobs)
        share = _share(self._in_place(self.rates.failures), demand)
        return stall(kinds.lags, stalled, demand, 0 * demand, share, kinds.cuts.places["in_cut"])

    def unavailability(self, store: _Store, stock: Floats, troubleshooting: bool) -> Tail:
        """The tail of this site's unavailability."""
        kinds, places, fleet = self.kinds, self.kinds.cuts.places, store.systems
        own, part, failures = (
            self.worked_on,
            kinds.part[kinds.in_place],
            self._in_place(self.rates.burst),
        )
        waiting = self.for_crew + self._for_spare(
            store, stock, part, failures, places["of_its_part"]
        )
        if troubleshooting:
            own = own + self._in_place(self.rates.peak)[:, None] * kinds.testing
            waiting += self.for_technician
        # A component in several places of a cut gets a root in each (Hölder's inequality).
        root = 1 / places["of_itself"][:, None]
        lasting = np.minimum(own + waiting.lasting, 1)
        crowded = np.minimum(own + waiting.crowded, fleet * lasting)
        mean, covariance = kinds.cuts.bound(lasting**root, crowded**root, fleet)
        if kinds.betas.any():  # Any shock is taken to stop the system, for as long as it lasts.
            betas = kinds.betas[kinds.in_place]
            mean, covariance = np.minimum(mean + betas @ lasting, 1), covariance + betas @ crowded
        covariance = np.minimum(covariance, fleet * mean) / self.systems
        return Tail(kinds.lags.hours, mean, covariance, 1 / self.systems, kinds.horizon)

    def backorders(self, store: _Store, stock: Floats) -> Waiting:
        """The waits for a spare at this site, summed over the positions of each part."""
        part = self.kinds.part
        each = self._for_spare(store, stock, part, self.burst, np.ones_like(part))
        by_part = np.zeros((2, len(stock), len(self.kinds.lags.hours)))
        for table, summed in zip((each.lasting, each.crowded), by_part, strict=True):
            np.add.at(summed, part, self.positions[:, None] * table)
        return Waiting(*by_part)

    def _for_spare(
        self, store: _Store, stock: Floats, part: Ints, failures: Floats, together: Ints
    ) -> Waiting:
        """Planned replacements use up spares too, but only a failure waits for one."""
        lags, demand = self.kinds.lags, store.demand[part]
        from_store = failures * (1 - self.local_share[part])
        in_hand = np.maximum(np.where(np.isinf(stock), 0, stock) - self.due_together, 0)
        at_site = np.floor(np.maximum(in_hand - self.on_the_way[:, 0], 0)) * self.is_in_fleet
        cover, share = store.stock + at_site, _share(from_store, demand)
        waiting = shortage(store.away[part], cover[part], share, together)
        if store.stalled.any():
            left, stalled = np.floor(np.maximum(cover - store.away[:, 0], 0)), store.stalled[part]
            stalls = stall(lags, stalled, demand, left[part], share, together)
            if self.is_in_fleet:  # The site's own stock goes only to its own demands.
                own = self.demand[part]
                own_share = _share(from_store, own)
                stalls = stalls.at_most(
                    stall(lags, stalled, own, at_site[part], own_share, together)
                )
            waiting += stalls
        if self.is_in_fleet:
            share = _share(failures, self.demand[part])
            waiting += shortage(self.on_the_way[part], in_hand[part], share, together)
        return waiting


def _share(own: Floats, whole: Floats) -> Floats:
    return own / np.maximum(whole, 1e-300)
