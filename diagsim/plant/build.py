"""From a scenario to a model."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints, Records, totals
from diagsim.common.records import Index
from diagsim.plant import layout
from diagsim.plant.failure_modes import FailureModes
from diagsim.plant.layout import UNLIMITED, Plant
from diagsim.plant.model import Model
from diagsim.plant.piping import Piping
from diagsim.plant.wiring import Wiring, repeated
from diagsim.scenario.capacity import WHOLE_DEMAND
from diagsim.scenario.distributions import INSTANT, Distribution, FittedLife
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.hazards import Hazard, Hazards, failure_rate
from diagsim.scenario.model import Part, Scenario
from diagsim.scenario.shelves import stock_of

MOST_NODES = 3_000_000
MOST_UNITS = 50_000_000
MOST_EVENTS_IN_A_HISTORY = 2e9
_LIVES_REMEMBERED = 4  # What happened so many mean lives before a log tells nothing of ages.


def build_model(scenario: Scenario, aged: Collection[int] = ()) -> Model:
    """Lay a scenario out as the plant's arrays, or refuse one that is too large.

    The log of faults has the ages of the `aged` components' units.
    """
    scenario.require_simulable()
    model = _Builder(scenario, scenario.horizon or 0, aged).model().with_stock(stock_of(scenario))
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

    def __init__(self, scenario: Scenario, horizon: float, aged: Collection[int]) -> None:
        self.scenario, self.horizon = scenario, horizon
        self.grid = grid = ShelfGrid.of(scenario)
        self.sites, self.parts, self.part_of = grid.sites, grid.parts, grid.part_of
        # Each one's number, by what it is and, for a fitted life, by the number of its fit.
        self.distributions: dict[tuple[Distribution, int | None], int] = {}
        self.fitted_lives: dict[int, tuple[float, int]] = {}  # Each number's stretch and fit.
        # Each fit with its number, by its identity. A part's own has the part's column.
        self.known_fits = {id(p.fit): (at, p.fit) for at, p in enumerate(self.parts) if p.fit}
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
        self.modes = FailureModes(scenario, grid, self.number_of)
        self.modes.has_wear[list(aged)] = True
        self.lives = [_renewing_life(own) for own in self.modes.hazards]

    def model(self) -> Model:
        positions, cycles = self.positions()
        nodes, details, own_links = self.structure()
        links = own_links.tolist()
        calendars = self.calendars(links)
        wear, hazards = self.modes.wear(self.stretch, self.site_of)
        shocks = self.modes.shocks(self.stretch, self.site_of, links)
        piping = Piping(self.scenario, self.wiring, links)
        flows = piping.lay(len(self.site_of), details)
        clock, systems, agenda = self.timers(len(positions), len(calendars), len(shocks))
        systems["top_flow"] = np.arange(len(systems)) * (len(flows) // len(systems))
        sites = np.zeros(len(self.sites), layout.SITE)
        sites["free_crews"] = self.scenario.crews or UNLIMITED
        shelves, ages = self.shelves(), self.ages()
        accounts: list[tuple[str, str | None]] = [(name, None) for name in self.scenario.ids]
        accounts += [(c.id, mode.name) for c in self.scenario.components for mode in c.modes]
        distributions = distribution_records(own for own, _ in self.distributions)
        fresh = Plant(
            clock=clock,
            distributions=distributions,
            positions=positions,
            nodes=nodes,
            details=details,
            links=np.array(links, Index),
            systems=systems,
            sites=sites,
            shelves=shelves,
            calendars=calendars,
            agenda=agenda,
            # Each batch makes room of its own in these three.
            deliveries=np.zeros(0, layout.DELIVERY),
            tickets=np.zeros(0, layout.TICKET),
            faults=np.zeros(0, layout.FAULT),
            accounts=np.zeros(len(accounts), layout.ACCOUNT),
            wear=wear,
            hazards=hazards,
            shocks=shocks,
            flows=flows,
            arcs=piping.arcs,
            vertices=piping.vertices,
        )
        length = self.scenario.warm_up + self.horizon
        demands = totals(positions["shelf"], length / cycles.ravel(), len(shelves))
        visits = np.sum(
            length / calendars["period"] * (calendars["end_link"] - calendars["first_link"])
        )
        events = (
            (4 if self.scenario.sites else 3) * (demands.sum() + visits)
            + len(nodes)
            + np.sum(length / shocks["mean"])
            + _LIVES_REMEMBERED * np.count_nonzero(ages["most"] > ages["least"])
            + len(shelves)
            + 20
        )
        return Model(
            fresh=fresh,
            doubts={"ages": ages, "forcings": np.zeros(0, layout.FORCING), **self.fits()},
            ids={name: at for at, name in enumerate(self.scenario.ids)},
            accounts=accounts,
            technicians=self.scenario.technicians or UNLIMITED,
            outage_cost=self.scenario.outage_cost,
            grid=self.grid,
            demands=demands,
            events=float(events),
        )

    def number_of(
        self, distribution: Distribution | None, stretch: float = 1.0, fit: FittedLife | None = None
    ) -> int:
        """The number of a distribution, stretched in time, which is listed on first use.

        If it is a `fit`, each history draws its own from that.
        """
        fit_of = None
        if fit:
            unused = len(self.parts) + len(self.known_fits)
            fit_of, _ = self.known_fits.setdefault(id(fit), (unused, fit))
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
        by_site = np.zeros(shape, layout.POSITION)
        lives, fits = [own.life for own in self.lives], [own.fit for own in self.lives]
        ages = self.by_component(
            p.maintenance.interval if p.maintenance and p.maintenance.by == "age" else np.inf
            for p in self.parts
        )
        numbers: dict[bytes, list[int]] = {}  # Most sites have the same utilisations.
        for row, stretch in enumerate(self.stretch):
            if (key := stretch.tobytes()) not in numbers:
                numbers[key] = list(map(self.number_of, lives, stretch.tolist(), fits))
            by_site["life"][row] = numbers[key]
            by_site["maintenance_age"][row] = ages * stretch
            by_site["shelf"][row] = row * len(self.parts) + self.part_of
        cycles = np.minimum(self.hours_between_failures(), ages) * self.stretch
        by_site["has_wear"] = self.modes.has_wear
        by_site["needs_cover"] = self.by_component(
            bool((work := part.maintenance) and work.duration.mean and not work.shutdown)
            for part in self.parts
        )
        positions = by_site[self.site_of]
        systems = np.arange(len(self.site_of))[:, None]
        positions["system"], positions["component"] = systems, np.arange(len(components))
        positions["account"] = positions["component"]
        positions["stream"] = (systems << 32) + np.arange(len(components))
        positions["active_places"] = self.wiring.active_places
        positions = positions.ravel()
        positions["first_place"] = repeated(self.wiring.first_place, len(systems), self.wiring.size)
        return positions, cycles[self.site_of]

    def hours_between_failures(self) -> Floats:
        """Roughly how long each component operates from one failure to the next."""
        hours = np.array([own.life.mean for own in self.lives])
        length, rate = self.scenario.warm_up + self.horizon, cache(failure_rate)
        for at in np.flatnonzero(self.modes.has_wear).tolist():
            hazards, part = self.modes.hazards[at], self.parts[self.part_of[at]]
            span = min(length / self.stretch[:, at].min(), _renewal(part))
            hours[at] = 1 / max(rate(hazards, self.scenario.components[at].age, span), 1e-30)
            # However worn it is, a unit fails no more often than it can be mended.
            hours[at] += min(own.replace_time.mean for own in hazards) / self.stretch[:, at].max()
        return hours

    def ages(self) -> Records:
        """The age of each position's first unit on its ageing clock, unless all are new."""
        components = self.scenario.components
        if not any(component.age for component in components):
            return np.zeros(0, layout.AGE)
        least, most = np.transpose([c.age_limits or (c.age, c.age) for c in components])
        mean = np.array([own.life.mean for own in self.lives])
        remembered = least + _LIVES_REMEMBERED * mean
        hours = least, np.minimum(most, remembered), mean * (most > remembered + mean)
        ages = np.zeros(self.stretch.shape, layout.AGE)
        ages["least"], ages["most"], ages["scatter"] = (own * self.stretch for own in hours)
        return ages[self.site_of].ravel()

    def fits(self) -> dict[str, Records]:
        """The lives that each history draws anew, and the alternatives that it draws from."""
        fits = dict(self.known_fits.values())
        alternatives, rows = (
            np.zeros(sum(len(f.scales) for f in fits.values()), layout.DISTRIBUTION),
            {},
        )
        first = 0
        for which, fit in fits.items():
            own, rows[which] = (
                alternatives[first : first + len(fit.scales)],
                (first, len(fit.scales)),
            )
            own["scale"], own["shape"] = fit.scales, fit.shapes
            own["kind"], first = layout.DISTRIBUTION_KINDS.index(fit.kind), first + len(own)
        lives = [
            (stretch, number, which, *rows[which])
            for number, (stretch, which) in self.fitted_lives.items()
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
        if (nodes["kind"] == layout.COUNTING).all() and not self.scenario.demand:
            details = details[:0]  # Saves copying them at the start of each history.
        return nodes, details, repeated(wiring.links, copies, wiring.size)

    def calendars(self, links: list[int]) -> Records:
        """The dates of replacement, and then of inspection. Their positions join the `links`."""
        replacing, inspecting = [], []
        first_positions = np.arange(len(self.site_of))[:, None] * len(self.part_of)
        by_part = np.split(np.argsort(self.part_of, kind="stable"), np.cumsum(self.grid.components))

        def calendar(period: float, offset: float, components: Ints) -> tuple[float, ...]:
            first = len(links)
            links.extend((first_positions + components).ravel().tolist())
            return period, offset, -(offset > 0), first, len(links)

        for part, components in zip(self.parts, by_part, strict=False):
            if part.maintenance and part.maintenance.by == "calendar":
                replacing.append((*calendar(part.maintenance.interval, 0.0, components), False))
            if (plan := part.inspection) and part.is_inspected:
                turns = components[:, None] if plan.stagger else components[None]
                for turn, own in enumerate(turns):
                    offset = plan.offset + plan.interval * turn / len(turns)
                    inspecting.append((*calendar(plan.interval, offset, own), True))
        return np.array(replacing + inspecting, layout.CALENDAR)

    def timers(
        self, positions: int, calendars: int, shocks: int
    ) -> tuple[Records, Records, Records]:
        """The clock, the systems and an agenda with no timer set."""
        scenario, count = self.scenario, len(self.site_of)
        own_clocks = scenario.ageing == "system_up"
        slots = np.zeros(layout.TIMER_KINDS, int)
        slots[layout.POSITION_TIMER], slots[layout.CALENDAR_TIMER] = positions, calendars
        slots[layout.SHOCK_TIMER], slots[layout.SYSTEM_TIMER] = shocks, count * own_clocks
        leaves = _power_of_two(int(slots.sum()))
        system_leaves = _power_of_two(len(self.part_of)) * own_clocks
        systems = np.zeros(count, layout.SYSTEM)
        systems["site"], systems["first_outage"], systems["up_since"] = self.site_of, np.inf, -1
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
        clock["demand"] = WHOLE_DEMAND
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


def _renewing_life(hazards: Hazards) -> Hazard:
    """The hazard that most often renews a unit, by which a position's unknown past is played."""
    return min(hazards, key=lambda own: (own.minimal_repair, own.life.mean))


def _renewal(part: Part) -> float:
    return part.maintenance.interval if part.maintenance else np.inf


def distribution_records(distributions: Iterable[Distribution]) -> Records:
    rows = [
        (d.location, d.scale, d.shape, layout.DISTRIBUTION_KINDS.index(d.kind))
        for d in distributions
    ]
    return np.array(rows, layout.DISTRIBUTION)


def _power_of_two(least: int) -> int:
    return 1 << (max(least, 2) - 1).bit_length()
