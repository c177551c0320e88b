"""What the troubleshooter's graph asks of an engine, and what that takes in work.

A unit of work is about a microsecond.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.diagnosis.coverage_model import CoverageModel
from diagsim.diagnosis.engine import Engine, Findings, History
from diagsim.diagnosis.evidence import Evidence
from diagsim.diagnosis.noisy_or import MOST_CELLS, exact_posterior
from diagsim.diagnosis.replacing import rounded
from diagsim.scenario.device import UNKNOWN

if TYPE_CHECKING:
    from diagsim.diagnosis.behaviour.model import BehaviourModel

MOST_SUSPECTS = 8  # That are named where the graph ends.
_MOST_DOUBT = 3.0
_ESTIMATE = 300_000  # The work of a posterior that is not exact.
_ERRATIC = 1.125


@dataclass(frozen=True, eq=False)
class Situation:
    """What is known after some history. Histories that leave the same to do share one."""

    suspects: dict[str, float]  # The leading ones, each with its probability.
    others: int  # How many more are not far behind.
    doubt: float  # How many things must have gone wrong, beyond one fault, to get here.


@dataclass(frozen=True)
class Clue:
    """A test that tells suspects apart, with those that give each abnormal outcome, if known."""

    test: str
    points_to: dict[str, list[str]] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)


class Guide(Protocol):
    """An engine for one symptom, which counts its work."""

    work: float
    can_forget_skips: bool  # Whether a test's worth is the same whichever others can be run.

    @property
    def engine(self) -> Engine:
        """The model that is asked."""

    def situation(self, history: History) -> Situation:
        """Return the situation after a history."""

    def findings(self, history: History) -> Findings:
        """Return what `diagnose` would. The list of diagnoses may be empty."""

    def outcomes(self, test: str) -> Sequence[str]:
        """Return the results that a test can give."""

    def inputs(self, history: History, findings: Findings) -> dict[str, str]:
        """Return the known values of the inputs during the next test."""

    def clues(self, history: History, situation: Situation) -> list[Clue]:
        """Return some tests that tell the leading suspects apart."""


def _leading(ids: Sequence[str], probabilities: Floats, doubt: float) -> Situation:
    """Return a situation that names the likeliest suspects, and none that is far behind."""
    near = np.flatnonzero(probabilities > probabilities.max(initial=0) / 100)
    named = near[np.argsort(-rounded(probabilities[near]), kind="stable")[:MOST_SUSPECTS]]
    suspects = {ids[at]: float(probabilities[at]) for at in named.tolist()}
    return Situation(suspects, len(near) - len(named), min(doubt, _MOST_DOUBT))


def _from_findings(findings: Findings, doubt: float) -> Situation:
    return _leading(list(findings.suspects), np.array([*findings.suspects.values()]), doubt)


class CoverageGuide:
    """For tests that cover components. Histories that give the same evidence are one situation."""

    can_forget_skips = True

    def __init__(self, engine: CoverageModel) -> None:
        self.engine, self.responses, self.work = engine, engine.responses, 0.0
        self._situations: dict[Hashable, Situation] = {}
        self._faults: dict[Situation, Ints] = {}  # The likeliest, of the suspects that are named.

    def situation(self, history: History) -> Situation:
        evidence = self.engine.evidence(history)
        self.work += self._work_of_evidence(history)
        results = self._results(history)
        key = (
            _digest(evidence),
            tuple(name for occasion in history.occasions for name in occasion.replaced),
            any(not outcome for occasion in results for _, outcome in occasion),
        )
        if key not in self._situations:
            self._situations[key] = self._new_situation(history, evidence, self._doubt(results[-1]))
        return self._situations[key]

    def findings(self, history: History) -> Findings:
        findings = self.engine.findings(history, lists_diagnoses=False)
        suspects, tests = len(findings.suspects), len(self.engine.tests)
        self.work += self._work_of_evidence(history) + 1000 + suspects * (1 + tests / 1000)
        self.work += 0 if findings.exact else _ESTIMATE
        return findings

    def outcomes(self, test: str) -> Sequence[str]:
        return self.engine.scenario.tests[self.engine.tests[test]].outcomes

    def inputs(self, history: History, findings: Findings) -> dict[str, str]:
        return {}

    def clues(self, history: History, situation: Situation) -> list[Clue]:
        engine, responses, faults = self.engine, self.responses, self._faults[situation]
        if not len(faults):
            return []
        results = self._results(history)[-1]
        is_usable = np.ones(len(engine.tests), bool)
        is_usable[[test for test, _ in results if responses.is_reliable[test]]] = False
        is_usable[[engine.tests[name] for name in history.skipped]] = False
        tests = responses.seeing(faults, np.flatnonzero(is_usable))
        tests = tests[np.argsort(responses.coverage.tests["cost"][tests], kind="stable")]
        # A fault counts as giving an abnormal outcome if it makes that more likely.
        raised = responses.table(faults, tests) - responses.healthy[tests]
        outcomes = np.where(raised.max(axis=2, initial=0) > 0, raised.argmax(axis=2), 0)
        may_be_sound = not any(outcome for _, outcome in results)
        clues = []
        for column in _telling_apart(np.pad(outcomes, ((0, int(may_be_sound)), (0, 0)))):
            test = engine.scenario.tests[tests[column]]
            units = responses.faults.unit_of[faults]
            points_to = {
                name: [engine.ids[unit] for unit in dict.fromkeys(units[gives].tolist())]
                for at, name in enumerate(test.outcomes)
                if at and (gives := outcomes[:, column] == at).any()
            }
            clues.append(Clue(test.id, points_to))
        return clues

    def _new_situation(self, history: History, evidence: Evidence, doubt: float) -> Situation:
        network, present, ids = evidence.network, evidence.is_present, self.engine.ids
        self.work += 700 + min(len(present) << len(network.leaks), MOST_CELLS) / 20
        faults, units = evidence.faults[present], network.units[present]
        if posterior := exact_posterior(network):
            situation = _leading(ids, totals(units, posterior.firsts[present], len(ids)), doubt)
            faults = faults[np.argsort(-rounded(posterior.faults[present]), kind="stable")]
        else:
            situation = _from_findings(self.findings(history), doubt)
        named = [self.engine.components[name] for name in situation.suspects]
        is_named = np.isin(self.responses.faults.unit_of[faults], named)
        self._faults[situation] = faults[is_named][: 2 * MOST_SUSPECTS]
        return situation

    def _results(self, history: History) -> list[list[tuple[int, int]]]:
        """Return the positions of each occasion's tests and outcomes."""
        tests = self.engine.tests
        return [
            [(tests[name], self.outcomes(name).index(outcome)) for name, outcome in own.results]
            for own in history.occasions
        ]

    def _doubt(self, results: list[tuple[int, int]]) -> float:
        """Count about 1 for each result that misleads, even about the fault that fits best."""
        if self.responses.is_reliable[[test for test, _ in results]].all():
            return 0.0
        by_fault = np.prod([self.responses.likelihoods(*result) for result in results], axis=0)
        sound = math.prod(self.responses.healthy[result] for result in results)
        best = max(by_fault[self.engine.causes].max(), sound, 10**-_MOST_DOUBT)
        return math.floor(-math.log10(best / 2))

    def _work_of_evidence(self, history: History) -> float:
        results = sum(len(occasion.results) for occasion in history.occasions)
        return (results + 4) * (35 + len(self.engine.causes) / 100) * len(history.occasions)


def _digest(evidence: Evidence) -> bytes:
    """Return a hash of the evidence, whatever the order in which it came."""
    network = evidence.network
    signs = sorted(row.tobytes() for row in np.column_stack([network.strengths, network.leaks]))
    pieces = evidence.faults, evidence.is_present, network.log_odds.round(9)
    return hashlib.sha256(b"".join([*(piece.tobytes() for piece in pieces), *signs])).digest()


def _telling_apart(outcomes: Ints) -> list[int]:
    """Choose columns until the rows differ as far as they can, each for the most pairs it parts."""
    first, second = np.triu_indices(len(outcomes), 1)
    parts, chosen = outcomes[first] != outcomes[second], list[int]()
    while len(chosen) < MOST_SUSPECTS and parts.any():
        chosen.append(int(parts.sum(axis=0).argmax()))
        parts = parts[~parts[:, chosen[-1]]]
    return chosen


class BehaviourGuide:
    """For a behaviour model. Histories with the same results in any order are one situation."""

    can_forget_skips = False  # A point is worth more if the rest of a proof can be measured too.

    def __init__(self, engine: BehaviourModel) -> None:
        self.engine, self.device, self.work = engine, engine.device, 0.0
        self._situations: dict[History, Situation] = {}
        self._findings: dict[History, Findings] = {}
        rules = [
            r for own in self.device.connections.values() for r in own.behaviour.rules.values()
        ]
        self._work_of_probing = sum(300 + 50 * len(rule.tables[0] or ()) for rule in rules)

    def situation(self, history: History) -> Situation:
        occasions = (replace(own, results=tuple(sorted(own.results))) for own in history.occasions)
        if (key := History(tuple(occasions), history.skipped)) not in self._situations:
            findings = self.findings(history)
            faults = round(sum(findings.suspects.values()))
            # A fault that fits none of a component's named modes can give any results at all.
            erratic = sum(own.get(UNKNOWN, 0) for own in findings.modes.values() if len(own) > 1)
            doubt = max(faults - 1, 0) + _ERRATIC * (erratic > 0.75)
            self._situations[key] = _from_findings(findings, doubt)
        return self._situations[key]

    def findings(self, history: History) -> Findings:
        if history not in self._findings:
            self.work += (1000 + 50 * len(self.device.connections)) * len(history.occasions)
            self._findings[history] = found = self.engine.findings(history, listing=False)
            if found.next_test and sum(found.suspects.values()) > 0.5:
                self.work += 5000 + self._work_of_probing * len(history.occasions)
            self.work += 0 if found.exact else _ESTIMATE
        return self._findings[history]

    def outcomes(self, test: str) -> Sequence[str]:
        return list(map(str, self.device.domains[test]))

    def inputs(self, history: History, findings: Findings) -> dict[str, str]:
        given = findings.next_inputs or dict(history.occasions[-1].results)
        values = {wire: given.get(wire, own.default) for wire, own in self.device.inputs.items()}
        return {wire: str(value) for wire, value in values.items() if value is not None}

    def clues(self, history: History, situation: Situation) -> list[Clue]:
        """Return the best test, if it has been worked out."""
        if (found := self._findings.get(history)) and found.next_test:
            return [Clue(found.next_test, inputs=self.inputs(history, found))]
        return []
