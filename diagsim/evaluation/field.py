"""The plant on SimPy's clock, so that Python processes can act on it.

It holds none of its rules.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import simpy

from diagsim.common.arrays import Ints, Records
from diagsim.common.errors import InputError, unknown
from diagsim.plant import layout
from diagsim.plant.batch import Batch, Recorder
from diagsim.plant.layout import ALARM, REACHED, REPLACED, UNDIAGNOSED, WORKING, Outputs
from diagsim.plant.model import Model
from diagsim.scenario import limits

Steps: TypeAlias = Generator[simpy.Event, Any, None]
Process: TypeAlias = Callable[["Field"], Steps]


class Field:
    """One history, as each of the `processes` of `diagsim.simulate` is given it.

    A process is a generator function that takes the field, and yields SimPy events. Systems are
    numbered from 0, site after site.

    Attributes
    ----------
    env : simpy.Environment
        The clock, in hours from the start of the warm-up.
    run : int
        The history's number.
    technicians : list of simpy.Resource
        The technicians of each site.

    Examples
    --------
    >>> import diagsim
    >>> def storm(field):
    ...     yield field.env.timeout(5)
    ...     field.fail("mast")
    >>> parts = {"steel": {"mttf": 1e12, "replace_time": 3}}
    >>> site = {"horizon": 24, "parts": parts, "components": [{"id": "mast", "part": "steel"}]}
    >>> diagsim.simulate(site, processes=[storm], runs=1).downtime_hours.mean
    3.0
    """

    def __init__(self, model: Model, seed: int, run: int, recorder: Recorder | None = None) -> None:
        self.model, self.run = model, run
        self.env = simpy.Environment()
        self.technicians = [simpy.Resource(self.env, model.technicians) for _ in model.sites]
        self.on_alarm: Callable[[int], None] | None = None  # If set, faults wait for tests.
        self._batch = Batch(model, seed, range(run, run + 1), recorder)
        self._replaced: dict[int, simpy.Event] = {}
        self.positions = self._batch.plant.positions
        self._batch.play(0.0, budget=0)

    def is_up(self, system: int = 0) -> bool:
        """Whether a system is up now."""
        return not self._batch.plant.systems["down"][system]

    def is_working(self, component: str, system: int = 0) -> bool:
        """Whether the component with this id works now, in one system."""
        return bool(self.positions["state"][self._position(component, system)] == WORKING)

    def spares(self, shelf: str) -> int:
        """The units on the shelf called `PART` or `PART@SITE`."""
        return int(self._batch.plant.shelves["units"][self._shelf_number(shelf)])

    def add_spares(self, shelf: str, units: int) -> None:
        """Deliver spares now to the shelf called `PART` or `PART@SITE`."""
        if not 0 <= units <= limits.STOCK:
            raise InputError(f"add_spares: units must be from 0 to {limits.STOCK:,}, not {units}.")
        self._batch.make_room(units + 1)
        self._command(layout.DELIVER, self._shelf_number(shelf), units)

    def fail(self, component: str, system: int = 0) -> None:
        """Break a component now, if it is working."""
        if self.is_working(component, system):
            self._command(layout.BREAK, self._position(component, system))

    def replace(self, component: str, system: int = 0) -> simpy.Event:
        """Take a unit out, faulty or not. The event fires once its successor is working.

        A fault that has been noticed, and calls for a minimal repair, is mended in place instead.
        """
        return self.remove(self._position(component, system))

    def remove(self, position: int) -> simpy.Event:
        """Do as `replace` does, for a position that is given by its number."""
        if self.positions["state"][position] <= UNDIAGNOSED:
            self._command(layout.REMOVE, position)
        self.positions["watched"][position] = True
        return self._replaced.setdefault(position, self.env.event())

    def mode_of(self, position: int) -> int | None:
        """The place among its part's modes of a position's last fault, if that had a mode."""
        plant = self._batch.plant
        if not self.positions["has_wear"][position]:
            return None
        mode = int(plant.hazards["mode"][plant.wear["fault"][position]])
        return mode if mode >= 0 else None

    def finish(self, processes: Iterable[Process] = ()) -> Outputs:
        """Run the history to its end."""
        self._batch.clock["raises_alarms"] = self.on_alarm is not None
        for process in processes:
            self.env.process(process(self))
        self.env.run(self.env.process(self._plant()))
        return self._batch.finish()

    def _plant(self) -> Steps:
        """The SimPy process that advances the plant, and passes on its alarms and replacements."""
        env, clock = self.env, self._batch.clock
        end = clock["warm_up"] + clock["horizon"]
        while True:
            while env.peek() <= env.now:
                yield env.timeout(0)
            # No other process can act before SimPy's next event, so the plant may run that far.
            # It keeps its own time, since SimPy's differs by rounding.
            status = self._batch.play(max(min(env.peek(), end), clock["now"]))
            if status == REACHED and clock["now"] >= end:
                return
            if status in (REACHED, ALARM, REPLACED):
                position = int(clock["subject"])
                yield env.timeout(max(float(clock["now"]) - env.now, 0.0))
                self._pass_on(status, position)
                # All the alarms of a shock are raised before any process can act on one.
                while status != REACHED and len(self._batch.plant.shocks):
                    status = self._batch.play(clock["now"])
                    self._pass_on(status, int(clock["subject"]))

    def _pass_on(self, status: int, position: int) -> None:
        if status == ALARM and self.on_alarm:
            self.on_alarm(position)
        elif status == REPLACED:
            self.positions["watched"][position] = False
            self._replaced.pop(position).succeed()

    def _command(self, command: int, subject: int, units: int = 0) -> None:
        self._batch.play(self._batch.clock["now"], command, subject, units, budget=0)

    def _position(self, component: str, system: int) -> int:
        if component not in self.model.ids:
            raise InputError(unknown("component", component, self.model.ids))
        if not 0 <= system < self.model.systems:
            raise InputError(f"system must be from 0 to {self.model.systems - 1}, not {system}.")
        return system * self.model.components + self.model.ids[component]

    def _shelf_number(self, shelf: str) -> int:
        if shelf not in self._shelf_numbers:
            raise InputError(unknown("part", shelf, self._shelf_numbers))
        return self._shelf_numbers[shelf]

    @cached_property
    def _shelf_numbers(self) -> dict[str, int]:
        return {str(shelf): number for shelf, number in self.model.grid.numbers.items()}


def first_faults(model: Model, seed: int, run: int, count: int) -> Ints:
    """The components of a history's first faults, running past the horizon if need be.

    There are fewer if faults cease, as they do once spares that are never refilled run out.
    """
    found: list[Records] = [np.empty(0, layout.FAULT)]
    stretch = 1.5 * (count + 20) / model.demands.sum()
    for _ in range(4):
        clock = model.fresh.clock.copy()
        clock["horizon"] = (clock["warm_up"] + clock["horizon"]) * stretch
        longer = replace(model, fresh=model.fresh._replace(clock=clock))
        del found[1:]
        Field(longer, seed, run, Recorder(faults=lambda rows: found.append(rows.copy()))).finish()
        if sum(map(len, found)) >= count:
            break
        stretch *= 5
    components: Ints = np.concatenate(found)["position"][:count] % model.components
    return components
