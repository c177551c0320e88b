"""The engine for a scenario whose tests cover components."""

from __future__ import annotations

from collections import Counter, defaultdict
from copy import copy

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.common.errors import InputError, listing, quote
from diagsim.common.options import option
from diagsim.diagnosis import fault_sets
from diagsim.diagnosis.engine import Candidate, Findings, History, Pair, Smallest
from diagsim.diagnosis.evidence import Evidence, Replacement, Result, evidence_of
from diagsim.diagnosis.fault_sets import NO_FAULT, FaultSets, estimated_posterior, likely_sets
from diagsim.diagnosis.next_step import Adviser
from diagsim.diagnosis.noisy_or import Posterior, exact_posterior
from diagsim.diagnosis.replacing import ReplacementCosts, rounded
from diagsim.diagnosis.responses import Responses
from diagsim.diagnosis.smallest import smallest_hitting_sets
from diagsim.scenario.model import FAIL, Scenario
from diagsim.scenario.outcomes import NORMAL_WORDS

MOST_DIAGNOSES = 10
_MOST_PAIRS = 5


class CoverageModel:
    """Diagnoses no fault, one or several, from the faults that each test responds to."""

    def __init__(
        self, scenario: Scenario, shares: Floats, causes: Bools, confidence: float
    ) -> None:
        """Take each component's share of the next fault, and which faults cause the symptom."""
        self.scenario, self.causes = scenario, causes
        self.confidence, self.ids = confidence, scenario.ids
        self.responses, self.costs = Responses(scenario), ReplacementCosts(scenario)
        self.shares = self.responses.faults.shares(shares)
        self.tests = {test.id: at for at, test in enumerate(scenario.tests)}
        self.components = {name: at for at, name in enumerate(self.ids)}

    def outcome(self, test: str, given: str) -> str:
        """Return the scenario's spelling of a result."""
        outcomes = self._outcomes(self.tests[test])
        spellings = dict.fromkeys((*NORMAL_WORDS, "passed"), outcomes[0])
        spellings |= dict.fromkeys((FAIL, "failed"), outcomes[1]) if len(outcomes) == 2 else {}
        spellings |= {name.casefold(): name for name in outcomes}
        if given.casefold() not in spellings:
            raise ValueError(f"must be {', '.join(outcomes)} or skip")
        return spellings[given.casefold()]

    def for_symptom(self, symptom: str | None) -> CoverageModel:
        """Return the same model with another symptom's causes."""
        other = copy(self)
        other.causes = self.responses.faults.causing(symptom)
        return other

    def evidence(self, history: History) -> Evidence:
        """Return the faults that are still possible, with the signs that they have to explain."""
        return evidence_of(self.responses, self.shares, self.causes, *self._positions(history))

    def findings(self, history: History, *, lists_diagnoses: bool = True) -> Findings:
        """Return the suspects and the next step. To list the diagnoses takes most of the time."""
        results, replacements = self._positions(history)
        evidence = evidence_of(self.responses, self.shares, self.causes, results, replacements)
        network, present = evidence.network, evidence.is_present
        # With an exact posterior, sets are needed only to list the likeliest.
        posterior = exact_posterior(network)
        diagnoses = []
        if lists_diagnoses or posterior is None:
            sets = likely_sets(network, fault_sets.WORK // (50 if posterior else 1), 1e-4)
            posterior = posterior or estimated_posterior(network, sets)
            diagnoses = self._diagnoses(evidence, sets, posterior)
        explanations = likely_sets(network, fault_sets.WORK // 5, 1e-9, needed_only=True)
        by_unit = totals(network.units[present], posterior.firsts[present], len(self.ids)).clip(
            0, 1
        )
        by_fault = totals(evidence.faults[present], posterior.faults[present], len(self.causes))
        step = Adviser(
            self.responses,
            self.costs,
            self.confidence,
            evidence,
            explanations,
            by_fault,
            self._usable(history, results, replacements),
            has_passed=any(not result.outcome for result in results),
            has_replaced=bool(replacements),
        ).step()
        suspects = self._likeliest_first(np.flatnonzero(by_unit), by_unit)
        group = self._leading_group(by_fault)
        is_shown = np.isin(network.units[evidence.is_shown], group).any()
        return Findings(
            suspects=dict(zip(self._named(suspects), by_unit[suspects].tolist(), strict=True)),
            diagnoses=diagnoses,
            exact=posterior.exact,
            next_test=None if step.test is None else self.scenario.tests[step.test].id,
            replace=self._named(step.replace),
            instruction="" if step.test is None else self.scenario.tests[step.test].instruction,
            outcomes=[] if step.test is None else list(self._outcomes(step.test)),
            modes=self._modes(by_fault),
            proven=self._named(evidence.proven),
            no_fault_found=step.test is None and not step.replace,
            by_elimination=step.test is None and len(group) > 0 and not is_shown,
            ambiguity_group=self._named(self._likeliest_first(group, by_unit)),
            pairs=self._pairs(evidence, explanations) if lists_diagnoses else [],
            notes=self._notes(evidence),
        )

    def smallest(self, history: History) -> Smallest:
        """Count the smallest sets of units that explain each result which needs a fault."""
        network = self.evidence(history).network
        causes = network.strengths[network.leaks == 0].T > 0
        if not causes.size:
            return Smallest(0, 1, complete=True)
        firsts = np.unique(network.units, return_index=True)[1]
        return smallest_hitting_sets(np.logical_or.reduceat(causes, firsts))

    def _outcomes(self, test: int) -> tuple[str, ...]:
        return self.scenario.tests[test].outcomes

    def _named(self, components: Ints | list[int]) -> list[str]:
        return [self.ids[at] for at in np.asarray(components, int).tolist()]

    def _positions(self, history: History) -> tuple[list[Result], list[Replacement]]:
        """Turn names into positions, and refuse a reliable test with two results at once."""
        results, replacements = [], []
        for at, occasion in enumerate(history.occasions):
            replacements += [Replacement(self.components[name], at) for name in occasion.replaced]
            seen: dict[str, str] = {}
            for name, outcome in occasion.results:
                test = self.tests[name]
                if self.responses.is_reliable[test] and seen.setdefault(name, outcome) != outcome:
                    raise InputError(
                        f"{option('observed')}: the results are contradictory. {quote(name)} is "
                        f"given as both {seen[name]} and {outcome}. Keep one, or give the test "
                        "`miss` and `false_alarm` if it can be wrong."
                    )
                results.append(Result(test, self._outcomes(test).index(outcome), at))
                if self.responses.is_impossible(test, results[-1].outcome):
                    raise InputError(
                        f"{option('observed')}: nothing in the scenario makes {quote(name)} give "
                        f"{quote(outcome)}. Check the result, or list its causes."
                    )
        return results, list(dict.fromkeys(replacements))

    def _usable(
        self, history: History, results: list[Result], replacements: list[Replacement]
    ) -> Ints:
        """Return the tests that can be run. A reliable one is repeated only after a replacement."""
        since = replacements[-1].occasion if replacements else 0
        run = [result.test for result in results if result.occasion >= since]
        is_usable = np.bincount(run, minlength=len(self.tests)) < self.responses.most_runs
        is_usable[[self.tests[name] for name in history.skipped]] = False
        return np.flatnonzero(is_usable)

    def _likeliest_first(self, components: Ints, probabilities: Floats) -> Ints:
        return components[np.argsort(-rounded(probabilities[components]), kind="stable")]

    def _modes(self, by_fault: Floats) -> dict[str, dict[str, float]]:
        """Return each suspect's modes that are still possible, the likeliest first."""
        modes, found = self.responses.faults.modes, defaultdict[str, dict[str, float]](dict)
        for fault in self._likeliest_first(np.array(list(modes), int), by_fault).tolist():
            if by_fault[fault]:
                found[self.ids[modes[fault].component]][modes[fault].mode] = float(by_fault[fault])
        return dict(found)

    def _leading_group(self, by_fault: Floats) -> Ints:
        """Return the components of the ambiguity group that is likeliest as a whole."""
        group_of = self.responses.group_of
        is_leading = group_of == rounded(totals(group_of, by_fault)).argmax()
        return np.unique(self.responses.faults.unit_of[is_leading & (by_fault > 0)])

    def _diagnoses(self, evidence: Evidence, sets: FaultSets, total: Posterior) -> list[Candidate]:
        """Return the likeliest sets of components, whatever their modes and those taken out."""
        network, weights = evidence.network, Counter[tuple[int, ...]]()
        units = np.append(np.where(evidence.is_present, network.units, NO_FAULT), NO_FAULT)
        probabilities = np.exp(sets.log_weights - total.log_total)
        for at in np.argsort(-rounded(probabilities), kind="stable")[: 20 * MOST_DIAGNOSES]:
            faulty = set(units[sets.members[at]].tolist()) - {NO_FAULT}
            weights[tuple(sorted(faulty))] += probabilities[at]
        if not evidence.is_present.all() or (np.diff(network.units) == 0).any():
            for faulty_units, _ in weights.most_common(2 * MOST_DIAGNOSES):
                own = network.among(np.isin(network.units, faulty_units) | ~evidence.is_present)
                if found := exact_posterior(own.requiring(np.array(faulty_units, int))):
                    weights[faulty_units] = np.exp(found.log_total - total.log_total)
        surest = 1.0 if total.exact else fault_sets.SUREST_ESTIMATE
        return [
            Candidate(self._named(list(faulty_units)), min(float(probability), surest))
            for faulty_units, probability in weights.most_common(MOST_DIAGNOSES)
        ]

    def _pairs(self, evidence: Evidence, explanations: FaultSets) -> list[Pair]:
        """Return the likeliest pairs of components, if no single one explains the results."""
        units = np.append(evidence.network.units, NO_FAULT)[explanations.members]
        sets = [tuple(sorted(set(row) - {NO_FAULT})) for row in units.tolist()]
        if min(map(len, sets)) != 2 or not evidence.is_present.all():
            return []
        is_pair = np.array([len(each) == 2 for each in sets])
        logs = explanations.log_weights[is_pair]
        shares = np.exp(logs - np.logaddexp.reduce(logs + explanations.log_counts[is_pair]))
        weights = Counter[tuple[int, ...]]()
        for at, share in zip(np.flatnonzero(is_pair), shares.tolist(), strict=True):
            weights[sets[at]] += share
        return [
            Pair((self.ids[first], self.ids[second]), share)
            for (first, second), share in weights.most_common(_MOST_PAIRS)
        ]

    def _notes(self, evidence: Evidence) -> list[str]:
        """Say which results could not be taken at their word."""
        doubted, uncured = (
            listing(dict.fromkeys(self.scenario.tests[each.test].id for each in results), most=5)
            for results in (evidence.doubted, evidence.uncured)
        )
        notes = {
            f"A fault shows in one test but not in {doubted}, which should see it too. Another "
            "fault may mask it, or it comes and goes, so those results are not taken as proof. "
            "Check that they were entered rightly.": doubted,
            f"{uncured} still fails after a replacement. The new unit may be faulty, or the fault "
            "may lie in something that the scenario leaves out, such as a connection.": uncured,
        }
        return [note for note, tests in notes.items() if tests]
