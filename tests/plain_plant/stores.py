"""Shelves, repairs and orders. Each spare is an object, so that none can be made or lost."""

import math
from collections import deque

from tests.plain_plant.times import draw


class Shelf:
    """The spares of one part at a site, or in the store that repairs and the supplier refill."""

    def __init__(self, plant, name, keys, site=None, depot=None):
        self.plant, self.name, self.keys, self.site, self.depot = plant, name, keys, site, depot
        stock = site.get("stock", {}).get(name, 0) if depot else keys.get("stock", "unlimited")
        self.is_unlimited = stock == "unlimited"
        self.units = [self.new_unit() for _ in range(0 if self.is_unlimited else stock)]
        self.backorders = deque()  # Each is a function that takes the unit.
        self.planned = deque()  # The positions that are due, and wait for a spare.
        self.stock_position = len(self.units)
        self.reorder = keys.get("reorder") or {"at": len(self.units) - 1, "quantity": 1}

    def new_unit(self):
        self.plant.units.add(unit := object())
        return unit

    @property
    def has_one(self):
        return self.is_unlimited or bool(self.units)

    def take(self):
        return self.new_unit() if self.is_unlimited else self.units.pop()

    def ask(self, receive):
        """Hand a unit over now, or when one comes."""
        if self.has_one:
            receive(self.take())
        else:
            self.backorders.append(receive)

    def receive(self, units):
        for unit in units:
            while not self.backorders and self.planned and not self.planned[0].wants_spare:
                self.planned.popleft()
            if self.backorders:
                self.backorders.popleft()(unit)
            elif self.planned:
                self.planned.popleft().get_planned_spare(unit)
            elif self.is_unlimited:
                self.plant.units.remove(unit)
            else:
                self.units.append(unit)

    def deliver(self, units, delay, then=None):
        self.plant.send(self, units, draw(self.plant.rng, delay), then)

    def order(self):
        """Ask the depot, or else the supplier, for one more."""
        if self.depot:
            self.depot.order()
            self.depot.ask(lambda unit: self.deliver([unit], self.site.get("shipping")))
        else:
            self.stock_position -= 1
            self.top_up()

    def top_up(self):
        if "lead_time" in self.keys and not self.is_unlimited:
            while self.stock_position <= self.reorder["at"]:
                batch = [self.new_unit() for _ in range(self.reorder["quantity"])]
                self.stock_position += len(batch)
                self.deliver(batch, self.keys["lead_time"])

    @property
    def can_order(self):
        """Whether a planned replacement that finds this shelf empty can order a spare."""
        return "lead_time" in self.keys or bool(self.depot and self.depot.has_one)

    def remove(self, unit, *, is_ordered=False):
        """A unit leaves, and its successor is ordered unless it already has been."""
        repair = (self.site or {}).get("local_repair") or {}
        if "share" not in repair:
            repair = repair.get(self.name, {})
        is_local = not self.keys.get("discard") and self.plant.rng.random() < repair.get("share", 0)
        if is_local and not is_ordered:
            self.deliver([unit], repair["turnaround"])
            return
        store = self.depot or self
        if store.is_unlimited or self.keys.get("discard"):
            self.plant.units.remove(unit)
        else:
            self.plant.workbenches.ask(store, unit)
        if not is_ordered:
            self.order()


class Workbenches:
    def __init__(self, count):
        self.free, self.queue = count or math.inf, deque()

    def ask(self, shelf, unit):
        self.queue.append((shelf, unit))
        self._next()

    def _release(self):
        self.free += 1
        self._next()

    def _next(self):
        if self.free and self.queue:
            shelf, unit = self.queue.popleft()
            self.free -= 1
            shelf.deliver([unit], shelf.keys["turnaround"], self._release)
