"""From a scenario to a model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints, Records, totals
from diagsim.common.records import Index
from diagsim.plant import layout
from diagsim.plant.layout import UNLIMITED, Plant
from diagsim.plant.model import Model
from diagsim.plant.wiring import Wiring, repeated
from diagsim.scenario.distributions import INSTANT, Distribution
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import stock_of

MOST_NODES = 3_000_000
MOST_UNITS = 50_000_000
MOST_EVENTS_IN_A_HISTORY = 2e9
_LIVES_REMEMBERED = 4  # What happened so many mean lives before a log tells nothing of ages.


def build_model(scenario: Scenario) -> Model:
    """Lay a scenario out as the plant's arrays, or refuse one that is too large."""
    scenario.require_simulable()
    model = _Builder(scenario, scenario.horizon or 0).model().with_stock(stock_of(scenario))
    if model.events > MOST_EVENTS_IN_A_HISTORY:
        raise scenario.error(
            "horizon",
            f"one history would have about {model.events:.1e} events, and the limit is "
            f"{MOST_EVENTS_IN_A_HISTORY:.0e}. Shorten the horizon, "
            "or check the units of the lives.",
        )
    if model.units > MOST_UNITS:
        raise scenario.error("parts", f"more than {MOST_UNITS:,} spares. Use `stock: unlimited`.")
    return model


class _Builder:
    """Fills each of the plant's arrays from a scenario."""

    def __init__(self, scenario: Scenario, horizon: float) -> None:
        self.scenario, self.horizon = scenario, horizon
        self.grid = grid = ShelfGrid.of(scenario)
        self.sites, self.parts, self.part_of = grid.sites, grid.parts, grid.part_of
        # Each one's number, by what it is and, for a part's fitted life, by that part's column.
        self.distributions: dict[tuple[Distribution, int | None], int] = {}
        self.fitted_lives: dict[int, tuple[float, int]] = {}  # Each number's stretch and column.
        self.wiring = Wiring(scenario.structure, len(scenario.components))
        systems = sum(site.systems for site in self.sites)
        if systems * max(self.wiring.size, len(self.part_of)) > MOST_NODES:
            raise scenario.error(
                "sites", f"more than {MOST_NODES:,} components over all systems. Model fewer."
            )
        self.site_of = np.repeat(np.arange(len(self.sites)), [s.systems for s in self.sites])
        # By site and component: a unit that operates part of the time lasts that much longer.
        own = np.array([component.utilisation or 0.0 for component in scenario.components])
        usual = [[site.utilisation or scenario.utilisation] for site in self.sites]
        self.stretch = 1 / np.where(own, own, usual)

    def model(self) -> Model:
        positions, cycles = self.positions()
        nodes, details, links = self.structure()
        calendars, links = self.calendars(positions, links)
        clock, systems, agenda = self.timers(len(positions), len(calendars))
        sites = np.zeros(len(self.sites), layout.SITE)
        sites["free_crews"] = self.scenario.crews or UNLIMITED
        shelves, ages = self.shelves(), self.ages()
        distributions = distribution_records(own for own, _ in self.distributions)
        fresh = Plant(
            clock=clock,
            distributions=distributions,
            positions=positions,
            nodes=nodes,
            details=details,
            links=links,
            systems=systems,
            sites=sites,
            shelves=shelves,
            calendars=calendars,
            agenda=agenda,
            # Each batch makes room of its own in these three.
            deliveries=np.zeros(0, layout.DELIVERY),
            tickets=np.zeros(0, layout.TICKET),
            faults=np.zeros(0, layout.FAULT),
            blame=np.zeros((len(self.part_of), layout.STATES)),
        )
        length = self.scenario.warm_up + self.horizon
        demands = totals(positions["shelf"], length / cycles.ravel(), len(shelves))
        visits = np.sum(
            length / calendars["period"] * (calendars["end_link"] - calendars["first_link"])
        )
        events = (
            (4 if self.scenario.sites else 3) * (demands.sum() + visits)
            + len(nodes)
            + _LIVES_REMEMBERED * np.count_nonzero(ages["most"] > ages["least"])
            + len(shelves)
            + 20
        )
        return Model(
            fresh=fresh,
            doubts={"ages": ages, **self.fits()},
            ids={name: at for at, name in enumerate(self.scenario.ids)},
            technicians=self.scenario.technicians or UNLIMITED,
            outage_cost=self.scenario.outage_cost,
            grid=self.grid,
            demands=demands,
            events=float(events),
        )

    def number_of(
        self, distribution: Distribution | None, stretch: float = 1.0, fit_of: int | None = None
    ) -> int:
        """The number of a distribution, stretched in time, which is listed on first use.

        `fit_of` is the column of the part whose fitted life it is.
        """
        stretched = distribution or INSTANT
        if stretch != 1:
            stretched = replace(
                stretched, location=stretched.location * stretch, scale=stretched.scale * stretch
            )
        number = self.distributions.setdefault((stretched, fit_of), len(self.distributions))
        if fit_of is not None:
            self.fitted_lives[number] = stretch, fit_of
        return number

    def positions(self) -> tuple[Records, Floats]:
        """Every position, and the mean time from one of its units to the next."""
        components = self.scenario.components
        shape = len(self.sites), len(components)
        by_site, cycles = np.zeros(shape, layout.POSITION), np.zeros(shape)
        fits_of = [
            column if self.parts[column].fit_for(component) else None
            for component, column in zip(components, self.part_of.tolist(), strict=True)
        ]
        for row, stretch in enumerate(self.stretch):
            lives = [component.life or INSTANT for component in components]
            by_site["life"][row] = list(map(self.number_of, lives, stretch.tolist(), fits_of))
            ages = self.by_component(
                p.maintenance.interval if p.maintenance and p.maintenance.by == "age" else np.inf
                for p in self.parts
            )
            by_site["maintenance_age"][row] = ages * stretch
            by_site["shelf"][row] = row * len(self.parts) + self.part_of
            cycles[row] = np.minimum([life.mean for life in lives], ages) * stretch
        by_site["needs_cover"] = self.by_component(
            bool((work := part.maintenance) and work.duration.mean and not work.shutdown)
            for part in self.parts
        )
        positions = by_site[self.site_of]
        systems = np.arange(len(self.site_of))[:, None]
        positions["system"], positions["component"] = systems, np.arange(len(components))
        positions["stream"] = (systems << 32) + np.arange(len(components))
        positions["active_places"] = self.wiring.active_places
        positions = positions.ravel()
        positions["first_place"] = repeated(self.wiring.first_place, len(systems), self.wiring.size)
        return positions, cycles[self.site_of]

    def ages(self) -> Records:
        """The age of each position's first unit on its ageing clock, unless all are new."""
        components = self.scenario.components
        if not any(component.age for component in components):
            return np.zeros(0, layout.AGE)
        least, most = np.transpose([c.age_limits or (c.age, c.age) for c in components])
        mean = np.array([(component.life or INSTANT).mean for component in components])
        remembered = least + _LIVES_REMEMBERED * mean
        hours = least, np.minimum(most, remembered), mean * (most > remembered + mean)
        ages = np.zeros(self.stretch.shape, layout.AGE)
        ages["least"], ages["most"], ages["scatter"] = (own * self.stretch for own in hours)
        return ages[self.site_of].ravel()

    def fits(self) -> dict[str, Records]:
        """The lives that each history draws anew, and the alternatives that it draws from."""
        fits = {column: part.fit for column, part in enumerate(self.parts) if part.fit}
        alternatives, rows = (
            np.zeros(sum(len(f.scales) for f in fits.values()), layout.DISTRIBUTION),
            {},
        )
        first = 0
        for column, fit in fits.items():
            own, rows[column] = (
                alternatives[first : first + len(fit.scales)],
                (first, len(fit.scales)),
            )
            own["scale"], own["shape"] = fit.scales, fit.shapes
            own["kind"], first = layout.DISTRIBUTION_KINDS.index(fit.kind), first + len(own)
        lives = [
            (stretch, number, column, *rows[column])
            for number, (stretch, column) in self.fitted_lives.items()
        ]
        return {"fitted_lives": np.array(lives, layout.FITTED_LIFE), "alternatives": alternatives}

    def by_component(self, by_part: Any) -> Floats:
        return np.array(list(by_part), float).take(self.part_of)

    def structure(self) -> tuple[Records, Records, Ints]:
        wiring, copies = self.wiring, len(self.site_of)
        nodes, details = np.tile(wiring.nodes, copies), np.tile(wiring.details, copies)
        for field in "parent", "next_place", "end":
            nodes[field] = repeated(wiring.nodes[field], copies, wiring.size)
        nodes["position"] = repeated(wiring.nodes["position"], copies, len(self.part_of))
        details["heap_entry"] = repeated(wiring.details["heap_entry"], copies, wiring.size)
        for field in "first_link", "end_link":
            details[field] = repeated(wiring.details[field], copies, len(wiring.links))
        if (nodes["kind"] == layout.COUNTING).all():
            details = details[:0]  # Saves copying them at the start of each history.
        return nodes, details, repeated(wiring.links, copies, wiring.size)

    def calendars(self, positions: Records, links: Any) -> tuple[Records, Any]:
        """The calendar of each part that has one, and the links extended by their positions."""
        calendars, lists, size = [], [links], len(links)
        for column, part in enumerate(self.parts):
            if part.maintenance and part.maintenance.by == "calendar":
                lists.append(np.flatnonzero(self.part_of[positions["component"]] == column))
                calendars.append(
                    (part.maintenance.interval, 0, size, size := size + len(lists[-1]))
                )
        return np.array(calendars, layout.CALENDAR), np.concatenate(lists).astype(Index)

    def timers(self, positions: int, calendars: int) -> tuple[Records, Records, Records]:
        """The clock, the systems and an agenda with no timer set."""
        scenario, count = self.scenario, len(self.site_of)
        own_clocks = scenario.ageing == "system_up"
        slots = np.zeros(layout.TIMER_KINDS, int)
        slots[layout.POSITION_TIMER], slots[layout.CALENDAR_TIMER] = positions, calendars
        slots[layout.SYSTEM_TIMER] = count * own_clocks
        leaves = _power_of_two(int(slots.sum()))
        system_leaves = _power_of_two(len(self.part_of)) * own_clocks
        systems = np.zeros(count, layout.SYSTEM)
        systems["site"] = self.site_of
        systems["first_position"] = np.arange(count) * len(self.part_of)
        systems["first_timer"] = 2 * (leaves + np.arange(count) * system_leaves)
        agenda = np.zeros(2 * (leaves + count * system_leaves), layout.TIMER)
        agenda["time"] = np.float64(np.inf).view(np.int64)
        own_slots = np.tile(np.arange(-system_leaves, system_leaves), count)
        agenda["slot"] = np.maximum(np.append(np.arange(-leaves, leaves), own_slots), 0)
        clock = np.zeros(1, layout.CLOCK)
        clock["warm_up"], clock["horizon"] = scenario.warm_up, self.horizon
        clock["leaves"], clock["system_leaves"] = leaves, system_leaves
        clock["first_slots"] = np.cumsum(slots) - slots
        clock["ages_while_down"] = not own_clocks
        clock["free_benches"] = scenario.workbenches or UNLIMITED
        return clock, systems, agenda

    def shelves(self) -> Records:
        """Every shelf with its times, and as yet with no limit on its stock."""
        parts = self.parts
        shelves = np.zeros(self.grid.shape, layout.SHELF)
        shelves["units"] = UNLIMITED
        shelves["source"] = np.arange(shelves.size - len(parts), shelves.size)
        shelves["at_depot"][len(self.sites) :] = True
        shelves["replace_time"] = [self.number_of(part.replace_time) for part in parts]
        shelves["refill_time"] = [
            self.number_of(part.turnaround or part.lead_time) for part in parts
        ]
        shelves["maintenance_time"] = [
            self.number_of(p.maintenance.duration if p.maintenance else None) for p in parts
        ]
        for row, site in enumerate(self.sites):
            repairs = [site.local_repair.get(part.name) for part in parts]
            shelves["site"][row] = row
            shelves["shipping"][row] = [
                self.number_of(site.shipping if p.name else None) for p in parts
            ]
            shelves["local_share"][row] = self.grid.local_shares[row]
            shelves["local_turnaround"][row] = [
                self.number_of(r.turnaround if r else None) for r in repairs
            ]
        return shelves.ravel()


def distribution_records(distributions: Iterable[Distribution]) -> Records:
    rows = [
        (d.location, d.scale, d.shape, layout.DISTRIBUTION_KINDS.index(d.kind))
        for d in distributions
    ]
    return np.array(rows, layout.DISTRIBUTION)


def _power_of_two(least: int) -> int:
    return 1 << (max(least, 2) - 1).bit_length()
