"""Random scenarios that mix every key that changes a history."""

import random

from tests.helpers import exponential, fixed
from tests.plain_plant.plant import Plant


def random_plant(seed, *, is_certain):
    """With `is_certain`, every time is fixed and every probability is 0 or 1.

    Those times are then whole hours, so that many events coincide.
    """
    keys = _Maker(random.Random(seed), is_certain).scenario()
    if "demand" in keys:  # It must be possible to meet it.
        keys["demand"] = (
            Plant(keys, random.Random(0)).systems[0].root.passes(keys["demand"], at_most=True)
        )
    return keys


class _Maker:
    def __init__(self, rng, is_certain):
        self.rng, self.is_certain = rng, is_certain
        self.number, self.one_of = rng.randint, lambda *choices: rng.choice(choices)

    def some(self, share=0.4, **keys):
        return {key: value for key, value in keys.items() if self.rng.random() < share}

    def chance(self):
        return self.one_of(0, 1) if self.is_certain else self.one_of(0.3, 0.7)

    def time(self, mean):
        if self.is_certain:
            return fixed(mean)
        return self.one_of(
            exponential(mean),
            {"distribution": "weibull", "shape": 2, "scale": mean, "location": mean / 4},
            {"distribution": "lognormal", "median": mean, "sigma": 0.7},
            {"distribution": "gamma", "shape": 2, "scale": mean / 2},
            {"distribution": "normal", "mean": mean, "sd": mean},
            {"distribution": "uniform", "low": mean / 2, "high": 2 * mean},
        )

    def delay(self, most):
        return self.time(hours) if (hours := self.number(0, most)) else 0

    def way_to_fail(self, is_ageless):
        """The keys that a part and a mode share."""
        mean = self.number(12, 40)
        keys = self.some(replace_time=self.delay(5), hidden=self.one_of(True, True, False))
        if not self.is_certain and self.rng.random() < 0.3:
            life = {"distribution": "weibull", "shape": 1.5, "scale": mean}
            return keys | {"repair": "minimal"} | ({"mttf": mean} if is_ageless else {"life": life})
        return keys | ({"mttf": mean} if is_ageless else {"life": self.time(mean)})

    def part(self, is_ageless):
        part = self.way_to_fail(is_ageless) | {"replace_time": self.delay(4)}
        if self.rng.random() < 0.4:
            modes = {name: {"repair": "replace"} | self.way_to_fail(is_ageless) for name in "xy"}
            part = {key: own for key, own in part.items() if key not in ("life", "mttf")}
            part["modes"] = modes
        ordered = {"discard": True, "lead_time": self.delay(15)}
        reorder = {"at": self.number(-1, 2), "quantity": self.number(1, 3)}
        repaired = {"turnaround": self.delay(20)}
        part |= self.one_of(
            *[repaired] * 3, {"discard": True}, ordered, ordered | {"reorder": reorder}
        )
        preventive = {self.one_of("age", "every"): self.number(8, 30)}
        preventive |= self.some(0.6, duration=self.delay(3), cost=7) | self.some(shutdown=True)
        inspection = {"every": 4 * self.number(1, 5)} | self.some(
            duration=self.delay(2), coverage=self.chance(), offset=3, cost=2, stagger=True
        )
        part |= self.some(preventive=preventive, failure_cost=11, cost=13)
        part |= self.some(0.7, inspection=inspection, capacity=self.one_of(30, 50, 80))
        return part | {"stock": self.one_of(0, 1, 2, 4, "unlimited")}

    def structure(self, ids, depth=2):
        if not depth or (depth == 1 and self.rng.random() < 0.5):
            return self.one_of(*ids)
        kind = self.one_of("series", "parallel", "k_of_n", "standby", "standby", "network")
        if kind == "network":
            a, b, c, d = self.rng.sample(ids, 4)
            edges = [["in", a], ["in", b], [a, c], [b, d], [c, "out"], [d, "out"], [a, d]]
            return {kind: {"edges": edges}}
        members = [self.structure(ids, depth - 1) for _ in range(self.number(2, 3))]
        if kind in ("series", "parallel"):
            return {kind: members}
        starts = self.some(start_failure=self.chance()) if kind == "standby" else {}
        return {kind: {"k": self.number(1, len(members) - 1), "of": members} | starts}

    def site(self, name):
        repair = {"share": self.chance(), "turnaround": self.delay(9)}
        keys = self.some(0.6, systems=2, stock={"p": 1, "q": self.number(0, 2)})
        keys |= self.some(local_repair=repair, utilisation=0.5)
        return {"name": name, "shipping": self.delay(5)} | keys

    def scenario(self):
        has_shocks = not self.is_certain and self.rng.random() < 0.5
        parts = {"p": self.part(has_shocks), "q": self.part(False)}
        components = [{"id": name, "part": "p"} for name in "ab"]
        for name in "cd":
            own = self.some(0.3, age=self.number(1, 5), utilisation=0.5, capacity=40)
            components.append({"id": name, "part": "q"} | own)
        components.append({"id": "e", "life": self.time(self.number(12, 40))})
        keys = {"horizon": 100, "parts": parts, "components": components}
        keys["structure"] = self.structure(list("abcde"))
        keys |= self.some(warm_up=9, ageing="system_up", utilisation=0.5, downtime_cost=3)
        keys |= self.some(
            0.5, crews=self.number(1, 2), workbenches=1, demand=self.one_of(30, 60, 100)
        )
        keys |= self.one_of({}, {}, {"systems": 2}, {"sites": [self.site("s"), self.site("t")]})
        if has_shocks:
            mode = self.one_of("", ".x") if "modes" in parts["p"] else ""
            keys["common_causes"] = [{"of": [f"a{mode}", f"b{mode}"], "beta": self.chance()}]
        return keys
