"""Searches of a behaviour model, in which each step is the one that `diagnose` gives."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping
from functools import partial
from random import Random

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.diagnosis.behaviour.model import BehaviourModel
from diagsim.diagnosis.behaviour.trial import readings
from diagsim.diagnosis.engine import History
from diagsim.evaluation.searches.steps import (
    Diagnoser,
    Guide,
    Present,
    Step,
    replaced_in,
    with_occasion,
    with_results,
)
from diagsim.scenario.distributions import INSTANT
from diagsim.scenario.model import Scenario

_SETTINGS_IN_USE = 32  # How many ways a device is used before a fault counts as never showing.

Wires = dict[str, str]


class BehaviourSearcher:
    """Starts from a complaint: inputs under which an output is wrong, with all the outputs.

    That costs nothing, and there is a new one after each replacement that leaves a fault.
    """

    is_guided = True

    def __init__(self, scenario: Scenario) -> None:
        self.ids, self.model = scenario.ids, BehaviourModel.of(scenario, scenario.probabilities)
        self.device, self.guide = self.model.device, Guide(self.ids, self._diagnoser)
        self.numbers = {wire: at for at, wire in enumerate(self.device.measurable)}
        self.durations = [own.duration or INSTANT for own in self.device.measurable.values()]
        self.costs = [own.cost for own in self.device.measurable.values()]
        self.showing: dict[str, list[str]] = {}  # By component, the modes that a point can show.
        # The cheapest come first. Reversing their numbers' bits spreads equal ones out.
        inner = [wire for wire in self.device.points if wire not in self.device.outputs]
        self.sweep = sorted(
            inner, key=lambda w: (self.device.points[w].cost, f"{self.numbers[w]:032b}"[::-1])
        )

    def _diagnoser(self, beliefs: Floats) -> Diagnoser:
        return partial(self.model.with_shares(beliefs).findings, listing=False)

    def steps(self, beliefs: Floats, faults: Present, luck: Random) -> Iterator[Step]:
        left = {self.ids[at]: mode or self._mode(at, luck) for at, mode in faults.items()}
        history, usage = History(), luck.getrandbits(32)
        while left:
            wires, wrong = self._complaint(left, usage)
            if wrong:
                history, suspect = yield from self._search(beliefs, history, left, wires, wrong)
            else:  # No measurement would help.
                new = replaced_in(history)
                ranked = (self.ids[at] for at in np.argsort(-beliefs, kind="stable"))
                suspect = next(name for name in ranked if name not in new)
            yield Step("replace", self.ids.index(suspect))
            left.pop(suspect, None)
            history = with_occasion(history, (suspect,))

    def _mode(self, component: int, luck: Random) -> str:
        """Draw a mode. One that would never show is no failure, unless all are like that."""
        name = self.ids[component]
        modes = self.device.connections[name].behaviour.faults
        if name not in self.showing:
            self.showing[name] = [own for own in modes if self._complaint({name: own}, 0)[1]]
        choices = self.showing[name] or list(modes)
        return luck.choices(choices, [modes[own] for own in choices])[0]

    def _complaint(self, faults: Mapping[str, str], usage: int) -> tuple[Wires, set[str]]:
        """Return every wire's value, and the points that are wrong, under inputs that show a fault.

        They are the first that show one at an output or else at any point, from the defaults on.
        """
        device, random = self.device, Random(usage)
        found: tuple[Wires, set[str]] = {}, set()
        for attempt in range(_SETTINGS_IN_USE):
            inputs = {
                wire: str(random.choice(device.domains[wire]))
                for wire, own in device.inputs.items()
                if own.default is None or (attempt and own.settable)
            }
            wires, working = (readings(self.model, own, inputs) for own in (faults, {}))
            wrong = {wire for wire in device.points if wires[wire] != working[wire]}
            if not wrong.isdisjoint(device.outputs):
                return wires, wrong
            found = found if found[1] else (wires, wrong)
        return found

    def _search(
        self,
        beliefs: Floats,
        history: History,
        faults: Mapping[str, str],
        wires: Wires,
        wrong: set[str],
    ) -> Generator[Step, None, tuple[History, str]]:
        """Test until one component is to be replaced, and return the history with that one."""
        outputs = self.device.outputs
        seen = dict.fromkeys((*self.device.inputs, *outputs))
        if wrong.isdisjoint(outputs):  # There was an alarm all the same, so a sign of it is sought.
            for wire in self.sweep:
                yield Step("test", self.numbers[wire])
                seen[wire] = None
                if wire in wrong:
                    break
        history = with_results(history, ((wire, wires[wire]) for wire in seen))
        while (advice := self.guide.advice(beliefs, history)).test is not None:
            if advice.inputs:
                changed = [wire for wire, value in advice.inputs.items() if value != wires[wire]]
                yield from (Step("set", self.numbers[wire]) for wire in changed)
                wires = readings(self.model, faults, advice.inputs)
                history = with_results(with_occasion(history), advice.inputs.items())
            yield Step("test", self.numbers[advice.test])
            history = with_results(history, [(advice.test, wires[advice.test])])
        return history, advice.suspect
