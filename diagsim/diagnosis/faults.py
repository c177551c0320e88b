"""The faults that diagnosis tells apart: components, and the modes that a scenario names."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.common.errors import InputError, unknown
from diagsim.scenario.model import ComponentMode, Fault, Scenario
from diagsim.scenario.shares import mode_shares


class Faults:
    """A scenario's faults, in the order of their components.

    A component is one fault, unless a test or a symptom names one of its modes. Then each mode is.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, components = scenario, scenario.components
        split = sorted({fault.component for fault in _named_modes(scenario)})
        self.counts = np.ones(len(components), np.int64)
        self.counts[split] = [len(components[at].modes) for at in split]
        self.firsts = np.cumsum(self.counts) - self.counts
        self.unit_of: Ints = np.repeat(np.arange(len(components)), self.counts)
        self.modes = {  # By the fault's position.
            int(self.firsts[at]) + offset: ComponentMode(at, mode.name)
            for at in split
            for offset, mode in enumerate(components[at].modes)
        }
        self._position_of = {mode: at for at, mode in self.modes.items()}

    def __len__(self) -> int:
        return len(self.unit_of)

    def positions(self, named: Sequence[Fault]) -> Ints:
        """Return the faults that some components and modes stand for."""
        if not self.modes:
            return np.asarray(named, np.int64)
        is_named = np.zeros(len(self.counts), bool)
        is_named[[each for each in named if isinstance(each, int)]] = True
        is_named = is_named[self.unit_of]
        is_named[[self._position_of[each] for each in named if not isinstance(each, int)]] = True
        return np.flatnonzero(is_named)

    def causing(self, symptom: str | None) -> Bools:
        """Return whether each fault can cause a symptom. Without one, all can."""
        causes, symptoms = np.full(len(self), symptom is None), self.scenario.symptoms
        if symptom is not None:
            if symptom not in symptoms:
                raise InputError(f"{self.scenario.path}: {unknown('symptom', symptom, symptoms)}")
            causes[self.positions(symptoms[symptom])] = True
        return causes

    def shares(self, by_component: Floats) -> Floats:
        """Share out each component's probability among its faults."""
        shares = by_component[self.unit_of]
        if self.modes:
            within = mode_shares(self.scenario)
            for component in {mode.component for mode in self.modes.values()}:
                first = self.firsts[component]
                shares[first : first + self.counts[component]] *= within[component]
        return shares

    def by_unit(self, faults: Ints, weights: Floats) -> tuple[Ints, Floats]:
        """Return the components of some faults, and the sum of the weights in each."""
        units, at = np.unique(self.unit_of[faults], return_inverse=True)
        return units, totals(at, weights)


def _named_modes(scenario: Scenario) -> set[ComponentMode]:
    if not any(part.modes for part in scenario.parts.values()):
        return set()
    lists = [response.faults for test in scenario.tests for response in test.responses]
    return {
        fault
        for faults in (*lists, *scenario.symptoms.values())
        for fault in faults
        if isinstance(fault, ComponentMode)
    }
