"""What a sample of histories may have missed, bounded from the scenario itself.

Many short outages can hide a rare long one, and no sample shows that it has missed one. But the
scenario says how long each spell of waiting can last and how often it begins. That bounds, at each
time scale, the downtime that long spells cause and its variance. Intervals allow for the worst.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.evaluation.long_outages.spells import Lags, Waiting, shortage, stall
from diagsim.evaluation.long_outages.tails import Tail, Tails
from diagsim.scenario.distributions import INSTANT
from diagsim.scenario.features import FIRST_PLANT, Shortcut, named
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.model import Component, Part, Scenario, Site
from diagsim.scenario.shelves import Stock, stock_of
from diagsim.scenario.survival import Distributions
from diagsim.structure.cut_bound import Cuts

BOUND = Shortcut(
    FIRST_PLANT
    | named(Distribution="kind=normal", Part="fit", Component="age possible_ages")
    | named(Scenario="systems")
)
_LIKE_LIVES = 32  # Mean lives within this fraction of a doubling are taken as the same.
_FITTED_LIVES = 16  # A fitted life is taken as the worst of so many that its records allow.
_LIKE_AGES = 4  # So are ages within this fraction of a mean life.


class LongOutages:
    """All of the bound that does not depend on the stock or the workbenches."""

    def __init__(self, scenario: Scenario, grid: ShelfGrid) -> None:
        kinds = _Kinds(scenario, grid)
        self._scenario, self._grid, self._lags = scenario, grid, kinds.lags
        self._sites = [
            _Site(scenario, site, kinds, shares)
            for site, shares in zip(grid.sites, grid.local_shares, strict=True)
        ]
        self._refill = kinds.lags.beyond(part.turnaround or part.lead_time for part in grid.parts)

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
            anything = np.ones_like(self._lags.hours)
            own = [replace(tail, mean=anything, covariance=anything, step=1.0) for tail in own]
        shares = np.array([site.systems / store.systems for site in self._sites])
        overall = replace(
            own[0],
            mean=shares @ [tail.mean for tail in own],
            covariance=shares**2 @ [tail.covariance for tail in own],
            step=1 / store.systems,
        )
        return Tails(overall, own, waits)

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


class _Kinds:
    """The kinds of component in one system, and the kinds of place in which they stand."""

    def __init__(self, scenario: Scenario, grid: ShelfGrid) -> None:
        self.parts, self.horizon = grid.parts, scenario.horizon or 0
        self.lags = Lags(scenario.warm_up + self.horizon)
        like = _first_alike(scenario.components)
        firsts, self.counts = np.unique(like, return_counts=True)
        self.components = [scenario.components[at] for at in firsts.tolist()]
        self.part = grid.part_of[firsts]
        self.kind_of = np.searchsorted(firsts, like)
        # Standbys are called no more often than this, whatever the utilisation.
        rates = self.rates([1.0] * len(firsts))
        removals = (rates.failures + rates.planned)[self.kind_of].tolist()
        self.cuts = Cuts.of(scenario, like, removals, self.lags.length)
        self.in_place = self.kind_of[self.cuts.places["component"]]
        durations = {INSTANT} | {test.duration or INSTANT for test in scenario.tests}
        self.testing = self.lags.beyond(durations).max(axis=0)

    def rates(self, utilisations: Sequence[float]) -> _Rates:
        kinds = zip(self.components, self.part.tolist(), utilisations, strict=True)
        rows = [self._rates(component, self.parts[part], share) for component, part, share in kinds]
        return _Rates(*np.transpose(rows))

    def _rates(self, component: Component, part: Part, share: float) -> tuple[float, ...]:
        """The four rates of one kind of component, which operates for a `share` of the time."""
        fit, refill = part.fit_for(component), part.turnaround or part.lead_time
        life = Distributions.allowed_by(fit, _FITTED_LIVES) if fit else component.life or INSTANT
        due = renewed = math.inf
        if part.maintenance:
            due = part.maintenance.interval / (share if part.maintenance.by == "age" else 1)
            # Where spares can run short, the work waits for an order, or else is skipped.
            lateness = part.lead_time.mean if part.lead_time else math.inf
            renewed = due + (lateness if part.can_be_limited else 0)
        mean, peak = self.lags.failure_rates(life, component.age, share, renewed)
        burst, _ = self.lags.failure_rates(
            life, component.age, share, min(renewed, refill.mean if refill else due)
        )
        return mean, peak, max(burst, mean), 1 / due if due < self.lags.length else 0.0


class _Rates(NamedTuple):
    """Events an hour, by kind of component."""

    failures: Floats
    peak: Floats  # Of failures, at the worst time in a history.
    burst: Floats  # Of failures while a shelf is refilled. It is higher where units fail young.
    planned: Floats


class _Site:
    """The rates at one site, by kind of component, and the waits that they lead to."""

    def __init__(self, scenario: Scenario, site: Site, kinds: _Kinds, local_share: Floats) -> None:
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

        repairs = [site.local_repair.get(part.name) for part in parts]
        self.local_share = local_share
        local = lags.beyond(repair.turnaround if repair else INSTANT for repair in repairs)
        shipped = lags.beyond(site.shipping if part.name else INSTANT for part in parts)
        supply = shipped + self.local_share[:, None] * (local - shipped)
        self.on_the_way = self.demand[:, None] * np.maximum(supply, 0)

        fitting = lags.beyond(part.replace_time for part in parts)[kinds.part]
        serving = lags.beyond(p.maintenance.duration if p.maintenance else INSTANT for p in parts)
        serving = planned[:, None] * serving[kinds.part]
        self.worked_on = self._in_place(self.rates.peak)[:, None] * fitting[kinds.in_place]
        self.worked_on += serving[kinds.in_place]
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
        demand = np.full(len(kinds.in_place), self.demand.sum())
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


def _first_alike(components: Sequence[Component]) -> list[int]:
    """For each component, the first with its part and utilisation, and nearly its life and age."""
    first: dict[object, int] = {}
    alike = []
    for at, component in enumerate(components):
        life = component.life or INSTANT
        size = round(_LIKE_LIVES * math.log2(life.mean)), life.location, life.shape
        worn = life.kind != "exponential" and round(_LIKE_AGES * component.age / life.mean)
        key = component.part, component.utilisation, life.kind, size, worn
        alike.append(first.setdefault(key, at))
    return alike
