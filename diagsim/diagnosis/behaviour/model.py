"""The engine for behaviour models: from a history to suspects, proofs and the next step."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError
from diagsim.common.errors import listing as listed
from diagsim.diagnosis.behaviour.case import Case, case_of
from diagsim.diagnosis.behaviour.circuit import FREE, Circuit
from diagsim.diagnosis.behaviour.logic import Budget, Logic, Spent
from diagsim.diagnosis.behaviour.posterior import Effort, Posterior, posterior_of
from diagsim.diagnosis.behaviour.probing import Prober, Step
from diagsim.diagnosis.behaviour.proofs import LocalProofs
from diagsim.diagnosis.behaviour.smallest import smallest
from diagsim.diagnosis.engine import Candidate, Findings, History, Smallest
from diagsim.diagnosis.replacing import ReplacementCosts
from diagsim.scenario.device import Device, described, value_in
from diagsim.scenario.model import Scenario
from diagsim.scenario.shares import mode_shares

_LEAST_PRIOR = 1e-12  # So that a component which was thought never to fail is still found.
_MOST_OUTCOMES = 8  # Beyond this many, a dialogue asks for the value and lists none.
UNTRIED = "A fault may show only with other inputs. If you know of such, give their results too."
UNPROVEN = (
    "The budget of work was spent on a proof, so more may follow from the results than is said."
)


def fault_probabilities(device: Device, shares: Floats) -> Floats:
    """Each component's prior of being faulty, from its share of the next fault.

    One with the average share has the device's `fault_probability`, and hazards are in proportion.
    """
    hazards = shares / shares.mean() * -np.log1p(-device.fault_probability)
    return np.asarray(np.clip(-np.expm1(-hazards), _LEAST_PRIOR, 1 - _LEAST_PRIOR))


def _with_lives_of_modes(scenario: Scenario) -> Device:
    """The device, in which modes that have lives share their weights out as those lives imply."""
    assert scenario.device is not None
    connections = dict(scenario.device.connections)
    for at, shares in mode_shares(scenario).items():
        component = scenario.components[at]
        if all(mode.life for mode in component.modes):
            behaviour = connections[component.id].behaviour
            names = [mode.name for mode in component.modes]
            total = sum(behaviour.faults[name] for name in names)
            by_life = {n: total * max(s, _LEAST_PRIOR) for n, s in zip(names, shares, strict=True)}
            behaviour = replace(behaviour, faults={**behaviour.faults, **by_life})
            connections[component.id] = replace(connections[component.id], behaviour=behaviour)
    return replace(scenario.device, connections=connections)


class BehaviourModel:
    """A device with a prior for each component. It fulfils `Engine`."""

    def __init__(
        self,
        device: Device,
        shares: Floats,
        in_order: Callable[[Ints, Floats], Ints],
        effort: Effort | None = None,
    ) -> None:
        self.device, self.circuit, self.effort = device, Circuit(device), effort or Effort()
        self.probabilities = fault_probabilities(device, shares)
        self.in_order, self.proofs = in_order, LocalProofs(self.circuit)

    @classmethod
    def of(cls, scenario: Scenario, shares: Floats, effort: Effort | None = None) -> BehaviourModel:
        """The model of a scenario's device, given each component's share of the next fault."""
        device = _with_lives_of_modes(scenario)
        return cls(device, shares, ReplacementCosts(scenario).in_order, effort)

    def with_shares(self, shares: Floats) -> BehaviourModel:
        """The same model with other shares of the next fault, which takes no time to make."""
        model = copy(self)
        model.probabilities = fault_probabilities(self.device, shares)
        return model

    @property
    def tests(self) -> Collection[str]:
        return self.device.domains

    @property
    def components(self) -> Collection[str]:
        return self.device.connections

    def outcome(self, test: str, given: str) -> str:
        if (value := value_in(self.device.domains[test], given)) is None:
            raise ValueError(f"must be {described(self.device.domains[test])}")
        return str(value)

    def smallest(self, history: History) -> Smallest:
        return smallest(self._case(history))

    def findings(self, history: History, *, listing: bool = True) -> Findings:
        """Without `listing`, the findings list no `diagnoses`, which saves time."""
        case = self._case(history)
        posterior = posterior_of(case, self.effort)
        proven, is_settled, notes = self._proof(case, posterior)
        needed = posterior.guesses.needed
        is_quiet = needed.any(axis=1).mean() < 0.5  # Most likely, no fault has shown.
        step, prober = None, Prober(case, posterior, self.proofs, proven, history.skipped)
        if not is_settled:
            step = (prober.to_detect() if is_quiet else None) or prober.to_isolate()
            step = step or (prober.to_expose() if is_quiet else None)
        modes, ids = posterior.modes.copy(), self.circuit.ids
        modes[proven, 0] = 0
        faulty = modes[:, 1:].sum(axis=1)
        modes[proven] /= faulty[proven, None]
        faulty[proven] = 1.0
        blamed = np.flatnonzero(needed.any(axis=0) & (not is_quiet))
        blamed = np.array(proven) if is_settled else blamed
        ranked = np.argsort(-faulty.round(12), kind="stable")
        suspects = {ids[at]: min(float(faulty[at]), 1.0) for at in ranked if faulty[at] > 0}
        diagnoses = posterior.diagnoses() if listing else []
        findings = Findings(
            suspects=suspects,
            diagnoses=[Candidate([ids[at] for at in own], p) for own, p in diagnoses],
            exact=posterior.exact,
            next_test=None,
            replace=[],
            modes={
                ids[at]: dict(zip(names, modes[at, 1:].tolist(), strict=False))
                for at in ranked
                if len(names := self.circuit.mode_names[at]) > 1 and ids[at] in suspects
            },
            proven=[ids[at] for at in proven],
            notes=notes,
        )
        if step:
            return self._with_step(findings, step)
        if is_quiet and prober.leaves_settings_untried():
            notes.append(UNTRIED)
        order = sorted(self.in_order(blamed, faulty[blamed]), key=lambda at: at not in proven)
        return replace(findings, replace=[ids[at] for at in order], no_fault_found=bool(is_quiet))

    def _with_step(self, findings: Findings, step: Step) -> Findings:
        wire, device = step.wire, self.device
        domain = device.domains[wire]
        return replace(
            findings,
            next_test=wire,
            instruction=device.measurable[wire].instruction,
            outcomes=list(map(str, domain)) if len(domain) <= _MOST_OUTCOMES else [],
            next_inputs={name: str(value) for name, value in step.setting.items()},
        )

    def _case(self, history: History) -> Case:
        case = case_of(self.circuit, self.probabilities, history)
        if self.circuit.checks:
            with suppress(Spent):
                self._check_loops(case)
        return case

    def _check_loops(self, case: Case) -> None:
        """Refuse inputs with which a working device cannot settle, since no fault is to blame."""
        inputs = {wire: self.circuit.node_of[wire] for wire in self.device.inputs}
        budget = Budget(self.effort.propagations)
        for setting in dict.fromkeys(map(tuple, case.seen[:, list(inputs.values())].tolist())):
            seen = np.full_like(case.seen[:1], FREE)
            seen[0, list(inputs.values())] = setting
            for check, loop in self.circuit.checks.items():
                seen[0, check] = 1
                working = replace(case, seen=seen, units=case.units[:1]).reduced(~case.can_fail)
                if working.active.any() and not Logic(working, budget).holds():
                    given = zip(inputs, setting, strict=True)
                    named = (f"{w}={self.device.domains[w][at]}" for w, at in given if at != FREE)
                    raise InputError(
                        f"with {listed(named) or 'any inputs'}, the loop through "
                        f"{listed(loop.wires)} has no consistent state, even with every component "
                        "working: it would oscillate. Check the wiring, or use other inputs."
                    )

    def _proof(self, case: Case, posterior: Posterior) -> tuple[list[int], bool, list[str]]:
        """The components that cannot be working, whether they explain everything, and any note."""
        proven: list[int] = []
        present = case.present.tolist()
        always = (posterior.guesses.modes[:, present] > 0).all(axis=0)
        if posterior.exact:
            always &= posterior.modes[:, 0] == 0
        if not always.any():
            return proven, False, []
        logic = Logic(case.reduced(case.can_fail), Budget(self.effort.propagations))
        try:
            for at in np.flatnonzero(always).tolist():
                if present[at] in logic.works and not logic.holds([logic.works[present[at]]]):
                    proven.append(at)
            removed = set(logic.works) - set(present)
            return proven, bool(proven) and logic.explains([*removed, *case.present[proven]]), []
        except Spent:
            return proven, False, [UNPROVEN]
