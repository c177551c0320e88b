"""One component of one system, and the unit that is fitted there."""

import math

from tests.plain_plant.times import draw, law, life_of

WORKING, UNNOTICED, NOTICED = "working", "waiting to be noticed", "waiting for diagnosis"
NO_SPARE, NO_CREW = "waiting for a spare", "waiting for a crew"
REPLACING, MAINTAINING, INSPECTING = "being replaced", "maintenance", "being inspected"


class Position:
    def __init__(self, system, keys, part, shelf):
        self.plant, self.system, self.part, self.shelf = system.plant, system, part, shelf
        self.id, self.rng = keys["id"], system.plant.rng
        self.capacity = keys.get("capacity", part.get("capacity", math.inf))
        self.utilisation = keys.get("utilisation", system.utilisation)
        self.preventive = part.get("preventive") or {}
        own = {key: part[key] for key in ("replace_time", "hidden", "repair") if key in part}
        self.no_mode = own | {"hidden": False, "name": None}
        modes = part.get("modes") or {None: {}}
        self.modes = [own | (mode or {}) | {"name": name} for name, mode in modes.items()]
        self.one_life = life_of(keys) or life_of(part)
        self.state, self.timer, self.fault = WORKING, math.inf, None
        self.unit, self.spare = shelf.new_unit(), None
        self.is_due = self.wants_spare = self.has_ordered = self.awaits_inspection = False
        self.renew(keys.get("age", 0))

    @property
    def works(self):
        return self.state == WORKING

    # Ageing

    def renew(self, age=0):
        self.ages = {False: age, True: age}  # By whether they are those of the hidden modes.
        self.is_past_its_age = False
        self.draw_lives()

    def own_share(self, mode):
        """How much of a mode's rate is left after its common causes."""
        names = {self.id, f"{self.id}.{mode['name']}"}
        causes = self.plant.keys.get("common_causes", ())
        return 1 - sum(cause["beta"] for cause in causes if names & {*cause["of"]})

    def lives(self):
        """Each mode's distribution, of which an exponential one includes its common causes."""
        if not self.one_life:
            return [(mode, life_of(mode)) for mode in self.modes]
        rates = [1 / mode.get("mttf", 1) for mode in self.modes]
        if self.one_life["distribution"] != "exponential":
            return [(self.rng.choices(self.modes, rates)[0], self.one_life)]
        means = (self.one_life["mean"] * sum(rates) / rate for rate in rates)
        return [(own, life_of({"mttf": m})) for own, m in zip(self.modes, means, strict=True)]

    def draw_lives(self):
        self.ends = []
        for mode, life in self.lives():
            age, share = self.ages[bool(mode.get("hidden"))], self.own_share(mode)
            left = draw(self.rng, life, age) - age
            self.ends.append((age + left / share if share else math.inf, mode))

    def speed(self, hidden):
        """The operating hours in an hour, for the hidden modes or for the others."""
        is_running = self.works or (self.state == UNNOTICED and not hidden)
        is_resting = self in self.system.resting and not hidden
        return self.utilisation * (is_running and not is_resting and self.system.ages)

    def grow_older(self, hours):
        for hidden in self.ages:
            self.ages[hidden] += self.speed(hidden) * hours

    def next_by_age(self):
        """The hours until it fails or reaches its replacement age, and what happens then."""
        events = [(math.inf, 3, None)]
        for end, mode in self.ends if self.works else ():
            if speed := self.speed(hidden := bool(mode.get("hidden"))):
                wait = max(end - self.ages[hidden], 0) / speed
                events.append((wait, hidden, lambda mode=mode: self.fail(mode)))
        if "age" in self.preventive and not self.is_past_its_age and self.speed(False):
            wait = max(self.preventive["age"] - self.ages[False], 0) / self.speed(False)
            events.append((wait, 2, self.reach_its_age))
        wait, _, event = min(events, key=lambda own: own[:2])
        return wait, event

    # Faults

    def fail(self, mode, *, at_once=True):
        self.plant.count(self, "failures", self.part.get("failure_cost", 0))
        self.ages_at_fault = dict(self.ages)
        self.fault, self.state = mode, UNNOTICED if mode.get("hidden") else NOTICED
        if self.state == NOTICED:
            self.timer = self.plant.now
        self.system.settle(newly_hidden=self if self.state == UNNOTICED else None)
        if at_once and self.state == NOTICED:
            self.ring()

    def notice(self):
        if self.state == UNNOTICED:
            self.state, self.timer = NOTICED, self.plant.now

    def ring(self):
        self.timer = math.inf
        {NOTICED: self.locate, INSPECTING: self.end_inspection}.get(self.state, self.end_work)()

    def locate(self):
        self.is_due = self.is_past_its_age = self.wants_spare = False
        if self in self.system.uncovered:
            self.system.uncovered.remove(self)
        if self.spare:
            self.leave()
            self.unit, self.spare, self.state = self.spare, None, NO_CREW
            self.is_new = True
            self.system.site.rename_job(self.start_planned_work, self.start_repair)
        elif self.fault.get("repair") == "minimal":
            self.state, self.is_new = NO_CREW, False
            self.system.site.ask(self.start_repair)
        else:
            self.leave()
            self.state, self.is_new = NO_SPARE, True
            if not self.shelf.has_one:
                self.plant.count(self, "stockouts")
            self.shelf.ask(self.get_spare)

    def leave(self):
        self.plant.charge(self.part.get("cost", 0) * bool(self.part.get("discard")))
        unit, self.unit = self.unit, None
        self.shelf.remove(unit, is_ordered=self.has_ordered)
        self.has_ordered = False

    def get_spare(self, unit):
        self.unit, self.state = unit, NO_CREW
        self.system.site.ask(self.start_repair)

    def start(self, state, duration):
        self.state, self.timer = state, self.plant.now + draw(self.rng, duration)
        self.system.settle()
        return True

    def start_repair(self):
        return self.start(REPLACING, self.fault.get("replace_time"))

    def end_work(self):
        self.state, self.fault = WORKING, None
        if self.is_new:
            self.renew()
        else:
            self.ages = self.ages_at_fault
            self.draw_lives()
        self.system.settle()
        self.system.site.release()

    # Preventive replacement

    @property
    def planned_duration(self):
        return self.preventive.get("duration", self.part.get("replace_time"))

    def reach_its_age(self):
        self.is_past_its_age = True
        self.fall_due()

    def fall_due(self):
        if self.state in (WORKING, UNNOTICED, INSPECTING) and not self.is_due:
            self.is_due = True
            self.arrange()

    def has_cover(self):
        root = self.system.root
        if self.state == INSPECTING:
            return False
        is_instant = law(self.planned_duration).get("value") == 0
        if self.preventive.get("shutdown") or self.state == UNNOTICED or is_instant:
            return True
        is_single_point = not root.is_up(lambda own: own is not self)
        return is_single_point or root.is_up(lambda own: own.works and own is not self)

    def arrange(self):
        if not self.has_cover():
            self.system.uncovered.append(self)
        elif self.shelf.has_one:
            self.book(self.shelf.take())
        elif self.has_ordered or self.shelf.can_order:
            self.wants_spare = True
            if self not in self.shelf.planned:
                self.shelf.planned.append(self)
            if not self.has_ordered:
                self.has_ordered = True
                self.shelf.order()
        else:
            self.is_due = False
            self.plant.count(self, "maintenance_skipped")

    def get_planned_spare(self, unit):
        self.wants_spare = False
        if self.has_cover():
            self.book(unit)
        else:
            self.wait_for_cover(unit)

    def wait_for_cover(self, spare):
        self.spare = None
        self.system.uncovered.append(self)
        self.shelf.receive([spare])

    def book(self, unit):
        self.spare = unit
        self.system.site.ask(self.start_planned_work)

    def start_planned_work(self):
        if self.state == NOTICED:  # Its fault is located first.
            self.timer = math.inf
            self.system.site.queue.appendleft(self.start_planned_work)
            self.locate()
            return False
        if not self.has_cover():
            self.wait_for_cover(self.spare)
            return False
        self.plant.count(self, "maintained", self.preventive.get("cost", 0))
        self.leave()
        self.unit, self.spare, self.fault = self.spare, None, None
        self.is_due, self.is_new = False, True
        return self.start(MAINTAINING, self.planned_duration)

    # Inspections

    def call_for_inspection(self):
        if self.state not in (WORKING, UNNOTICED) or self.awaits_inspection:
            return
        if law(self.part["inspection"].get("duration")).get("value") == 0:
            self.plant.charge(self.part["inspection"].get("cost", 0))
            if self.is_found():
                self.notice()
        else:
            self.awaits_inspection = True
            self.system.site.ask(self.start_inspection)

    def is_found(self):
        return self.fault and self.rng.random() < self.part["inspection"].get("coverage", 1)

    def start_inspection(self):
        self.awaits_inspection = False
        if self.state not in (WORKING, UNNOTICED):
            return False
        self.plant.charge(self.part["inspection"].get("cost", 0))
        return self.start(INSPECTING, self.part["inspection"]["duration"])

    def end_inspection(self):
        self.state = UNNOTICED if self.fault else WORKING
        if self.is_found():
            self.notice()
        self.system.settle(newly_hidden=self if self.state == UNNOTICED else None)
        self.system.site.release()
