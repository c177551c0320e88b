"""What some test results show about a scenario, in its own names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, quote, unknown
from diagsim.common.options import option
from diagsim.diagnosis.coverage import Coverage, suspects_of
from diagsim.diagnosis.strategies import check_confidence
from diagsim.diagnosis.troubleshooter import Troubleshooter
from diagsim.scenario.model import Scenario

# Tests and their results: "pass", "fail", or "skip" for one that cannot be run.
Observed: TypeAlias = Mapping[str, str] | Iterable[tuple[str, str]]
RESULTS = ("pass", "fail", "skip")
_MOST_PAIRS = 5


@dataclass(frozen=True)
class Pair:
    """Two faults that together explain results which no single fault does.

    Attributes
    ----------
    components : tuple of (str, str)
        The ids of the two components.
    probability : float
        The pair's share of the probability of all the pairs that explain the results.
    """

    components: tuple[str, str]
    probability: float


@dataclass(frozen=True, repr=False)
class Findings:
    """The suspects and the next step. `diagsim.Diagnosis` describes each field."""

    suspects: dict[str, float]
    next_test: str | None
    instruction: str
    by_elimination: bool
    ambiguity_group: list[str]
    pairs: list[Pair]
    notes: list[str]


class CoverageModel:
    """Diagnoses a scenario from which components each test covers, assuming that one is faulty."""

    def __init__(self, scenario: Scenario, symptom: str | None, confidence: float) -> None:
        check_confidence(confidence)
        self.scenario, self.confidence = scenario, confidence
        self.coverage, self.suspects = Coverage.of(scenario), suspects_of(scenario, symptom)
        self.tests = {test.id: at for at, test in enumerate(scenario.tests)}

    def findings(self, prior: Floats, observed: Observed, notes: list[str]) -> Findings:
        """Update each component's prior by the results. The notes say where it comes from."""
        troubleshooter, ids = self._after(prior, observed), self.scenario.ids
        possible, probabilities = troubleshooter.posterior()
        if not len(possible):
            likeliest = troubleshooter.likeliest_pairs(_MOST_PAIRS)
            pairs = [Pair((ids[a], ids[b]), probability) for a, b, probability in likeliest]
            return Findings({}, None, "", False, [], pairs, notes)
        order = np.argsort(-probabilities, kind="stable")
        possible, probabilities = possible[order], probabilities[order]
        groups = self.coverage.group_of[possible]
        group = possible[groups == np.bincount(groups, probabilities).argmax()]
        test = None if (at := troubleshooter.next_test()) is None else self.scenario.tests[at]
        names = [ids[at] for at in possible.tolist()]
        return Findings(
            suspects=dict(zip(names, probabilities.tolist(), strict=True)),
            next_test=test.id if test else None,
            instruction=test.instruction if test else "",
            by_elimination=test is None and troubleshooter.by_elimination(group[0]),
            ambiguity_group=[ids[at] for at in group],
            pairs=[],
            notes=notes,
        )

    def _after(self, prior: Floats, observed: Observed) -> Troubleshooter:
        """Check the results, and return a troubleshooter that has been told them."""
        troubleshooter = Troubleshooter(
            self.coverage, prior, confidence=self.confidence, suspects=self.suspects
        )
        for name, given in observed.items() if isinstance(observed, Mapping) else observed:
            result = str(given).lower()
            if name not in self.tests:
                raise InputError(f"{option('observed')}: {unknown('test', name, self.tests)}")
            if result not in RESULTS:
                raise InputError(
                    f"{option('observed')}: the result of {quote(name)} must be "
                    f"pass, fail or skip, not {quote(given)}."
                )
            if result == "skip":
                troubleshooter.skip(self.tests[name])
            else:
                troubleshooter.record(self.tests[name], result == "fail")
        if (test := troubleshooter.impossible_failure()) is not None:
            raise InputError(
                f"{option('observed')}: the results are contradictory. "
                f"{quote(self.scenario.tests[test].id)} failed, but everything that it covers has "
                "passed a test. Run those tests again, or give them `miss` and `false_alarm` if "
                "they can be wrong."
            )
        return troubleshooter
