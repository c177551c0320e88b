"""The plant as docs/simulator.md and docs/scenarios.md describe it, for the product to agree with.

It shares no code with the product, and has none of its devices for speed. It takes a scenario as a
mapping, with every time in hours and no ranges.
"""

import math
from collections import Counter, deque

from tests.plain_plant.blocks import Node
from tests.plain_plant.position import NO_SPARE, Position
from tests.plain_plant.stores import Shelf, Workbenches

DELIVERY, POSITION, REPLACEMENT_DATE, INSPECTION_DATE, SHOCK, BY_AGE_WHILE_UP = range(6)


class Site:
    """Some systems' shelves and crews. A job returns false if it has no use for its crew."""

    def __init__(self, plant, keys):
        self.keys, self.free, self.queue = keys, plant.keys.get("crews") or math.inf, deque()
        self.shelves = {
            name: Shelf(plant, name, store.keys, keys, store) if name and "name" in keys else store
            for name, store in plant.stores.items()
        }

    def ask(self, job):
        self.queue.append(job)
        self._next()

    def rename_job(self, job, other):
        self.queue[self.queue.index(job)] = other

    def release(self):
        self.free += 1
        self._next()

    def _next(self):
        while self.free and self.queue:
            self.free -= 1
            if not self.queue.popleft()():
                self.free += 1


class System:
    def __init__(self, plant, site):
        keys, self.plant, self.site = plant.keys, plant, site
        self.utilisation = site.keys.get("utilisation", keys.get("utilisation", 1))
        self.positions = {}
        for own in keys["components"]:
            shelf = site.shelves[own.get("part")]
            self.positions[own["id"]] = Position(self, own, shelf.keys, shelf)
        self.root = Node(keys.get("structure") or {"series": list(self.positions)}, self.positions)
        self.standbys = [node for node, _ in self.root.nodes() if node.kind == "standby"]
        self.uncovered, self.outages, self.is_in_outage = [], 0, False
        self.settle()

    def settle(self, newly_hidden=None):
        """Call standbys where they are needed, and see who rests and whether the system is up."""
        for block in self.standbys:
            self._keep_on_duty(block, newly_hidden)
        self.resting = {*self.root.positions()} - {*self.root.positions(on_duty=True)}
        self.is_up = self.root.is_up()
        self.ages = self.is_up or self.plant.keys.get("ageing") != "system_up"

    def _keep_on_duty(self, block, newly_hidden):
        def notice(member):
            if not dict(self.root.nodes())[block]:
                for position in member.positions():
                    position.notice()

        def is_short():
            return sum(member.on_duty for member in block.members) < block.k

        for member in block.members:
            if is_short() and not member.on_duty and member.is_up():
                member.on_duty = True
        for member in block.members:
            if member.on_duty and not member.is_up():
                member.on_duty = False
                notice(member)
                for other in block.members:
                    if not other.is_up():
                        notice(other)
                    elif not other.on_duty:
                        other.on_duty = True
                        if self.plant.rng.random() < block.start_failure:
                            self._fail_to_start(other)
                        break
            elif newly_hidden in member.positions() and is_short() and not member.is_up():
                notice(member)

    def _fail_to_start(self, member):
        awake = self.root.positions(on_duty=True)
        for position in [own for own in member.positions() if own.works and own in awake][:1]:
            position.ends = [(0, position.no_mode)]

    def shocks(self):
        """Each common cause of one mode: its shocks an hour, and whom they fail."""
        for cause in self.plant.keys.get("common_causes", ()):
            named = [name.partition(".")[::2] for name in cause["of"]]
            members = [own for name, own in self.positions.items() if name in dict(named)]
            for at, (mode, life) in enumerate(members[0].lives()):
                if named[0][1] in ("", mode["name"]):
                    rate = cause["beta"] * members[0].utilisation / life["mean"]
                    yield rate, [(own, own.modes[at]) for own in members]


class Plant:
    """One history. `totals` has its measures once it has been played."""

    def __init__(self, keys, rng):
        self.keys, self.rng, self.now = keys, rng, 0.0
        self.start = keys.get("warm_up", 0)
        self.units, self.workbenches = set(), Workbenches(keys.get("workbenches"))
        self.totals = Counter()
        self.agenda = []
        parts = {**keys.get("parts", {}), None: {}}
        self.stores = {name: Shelf(self, name, part) for name, part in parts.items()}
        self.sites = [Site(self, own) for own in keys.get("sites") or [{}]]
        self.systems = [
            System(self, site)
            for site in self.sites
            for _ in range(site.keys.get("systems", keys.get("systems", 1)))
        ]
        self.positions = [own for system in self.systems for own in system.positions.values()]
        for store in self.stores.values():
            store.top_up()
        self._set_dates()
        for system in self.systems:
            for rate, members in system.shocks():
                self._next_shock(system, rate, members)

    def at(self, time, kind, order, event, units=()):
        self.agenda.append(((time, kind, order), event, units))

    def send(self, shelf, units, delay, then):
        def arrive():
            if then:
                then()
            shelf.receive(units)

        self.at(self.now + delay, DELIVERY, self.rng.random(), arrive, units)  # In no stated order.

    def _set_dates(self):
        def repeat(time, period, kind, order, events):
            def come():
                repeat(time + period, period, kind, order, events)
                for event in events:
                    event()

            self.at(time, kind, order, come)

        for number, (name, part) in enumerate(self.keys.get("parts", {}).items()):
            own = [position for position in self.positions if position.shelf.name == name]
            if every := part.get("preventive", {}).get("every"):
                repeat(every, every, REPLACEMENT_DATE, number, [p.fall_due for p in own])
            if inspection := part.get("inspection"):
                every = inspection["every"]
                dates = len(own) // len(self.systems) if inspection.get("stagger") else 1
                for at in range(dates):
                    first = inspection.get("offset", 0) + at * every / dates or every
                    calls = [position.call_for_inspection for position in own[at::dates]]
                    repeat(first, every, INSPECTION_DATE, (number, at), calls)

    def _next_shock(self, system, rate, members):
        def strike():
            self._next_shock(system, rate, members)
            for position, mode in members if system.ages else ():
                if position.works:
                    position.fail(mode, at_once=False)

        if rate:
            self.at(self.now + self.rng.expovariate(rate), SHOCK, 0, strike)

    def charge(self, cost):
        self.totals["running_cost"] += cost * (self.now >= self.start)

    def count(self, position, what, cost=0):
        self.totals[what, position.shelf.name] += self.now >= self.start
        self.charge(cost)

    def play(self):
        end = self.start + self.keys["horizon"]
        by_age = BY_AGE_WHILE_UP if self.keys.get("ageing") == "system_up" else POSITION
        while True:
            events = list(self.agenda)
            for number, position in enumerate(self.positions):
                wait, event = position.next_by_age()
                events.append(((position.timer, POSITION, number), position.ring))
                events.append(((self.now + wait, by_age, number), event))
            first = min(events, key=lambda own: own[0])
            self._pass_until(min(first[0][0], end))
            if self.now == end:
                return self._close()
            if first in self.agenda:
                self.agenda.remove(first)
            first[1]()
            self._arrange_planned_work()
            self._check_units()

    def _arrange_planned_work(self):
        for system in self.systems:
            while ready := [own for own in system.uncovered if own.has_cover()]:
                system.uncovered.remove(ready[0])
                ready[0].arrange()

    def _check_units(self):
        """Every unit that has not been thrown away is in just one place."""
        shelves = {shelf for site in self.sites for shelf in site.shelves.values()}
        found = [
            *(unit for shelf in shelves | {*self.stores.values()} for unit in shelf.units),
            *(unit for own in self.positions for unit in (own.unit, own.spare) if unit),
            *(unit for *_, units in self.agenda for unit in units),
            *(unit for _, unit in self.workbenches.queue),
        ]
        assert (len(found), set(found)) == (len(self.units), self.units)

    def _pass_until(self, time):
        if (hours := time - max(self.now, self.start)) > 0:
            for system in self.systems:
                self._measure(system, hours)
        for position in self.positions if time > self.now else ():
            position.grow_older(time - self.now)
        self.now = time

    def _measure(self, system, hours):
        totals, horizon, each = self.totals, self.keys["horizon"], hours / len(self.systems)
        system.outages += not (system.is_up or system.is_in_outage)
        system.is_in_outage = not system.is_up
        totals["availability"] += system.is_up * each / horizon
        for position in system.positions.values():
            totals["backorders", position.shelf.name] += (
                (position.state == NO_SPARE) * hours / horizon
            )
        if not system.is_up:
            totals["running_cost"] += hours * self.keys.get("downtime_cost", 0)
            for position, share in system.root.downtime(each):
                totals["downtime", position.id, position.state] += share
        if demand := self.keys.get("demand"):
            share = system.root.passes(demand) / demand
            totals["production"] += share * each / horizon
            losses = system.root.lost_production((1 - share) * each, demand) if share < 1 else ()
            for position, rests, loss in losses:
                totals["lost", position.id, "resting on standby" if rests else position.state] += (
                    loss
                )

    def _close(self):
        for system in self.systems:
            self.totals["outages"] += system.outages / len(self.systems)
            self.totals["reliability"] += (not system.outages) / len(self.systems)
        return self
