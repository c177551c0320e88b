"""`diagsim.diagnose`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from diagsim.api.beliefs import beliefs
from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.errors import InputError, listing, quote, unknown
from diagsim.common.summary import Grid, Summary
from diagsim.diagnosis.coverage import Coverage, suspects_of
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE, check_confidence
from diagsim.diagnosis.troubleshooter import Troubleshooter
from diagsim.learning.registry import LearnerChoice

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.report.style import Figure
    from diagsim.tables.reader import TableSource

# Tests and their results: "pass", "fail", or "skip" for one that cannot be run.
Observed: TypeAlias = Mapping[str, str] | Iterable[tuple[str, str]]
RESULTS = ("pass", "fail", "skip")
_SHOWN = 5


@dataclass(frozen=True)
class Pair:
    components: tuple[str, str]
    probability: float


@dataclass(frozen=True, repr=False)
class Diagnosis(Result):
    suspects: dict[str, float]  # Likeliest first. Empty if no single fault explains the results.
    next_test: str | None
    instruction: str
    by_elimination: bool  # Of the leading suspect: no test that covers it has failed.
    ambiguity_group: list[str]  # The leading suspect, and those that no test tells from it.
    pairs: list[Pair]
    notes: list[str]

    def summary(self) -> Summary:
        if not self.suspects:
            rows = [
                (" and ".join(pair.components), f"{pair.probability:.1%}") for pair in self.pairs
            ]
            return [
                *self.notes,
                "No single fault explains these results.",
                Grid("The likeliest pairs of faults", ("Components", "Probability"), rows)
                if rows
                else (
                    "Nor does any pair. The fault may come and go, or lie outside the model, "
                    "or there are more."
                ),
            ]
        rows = [(name, f"{chance:.1%}") for name, chance in list(self.suspects.items())[:_SHOWN]]
        suspects = Grid(
            f"Leading suspects, of {len(self.suspects):,}", ("Component", "Probability"), rows
        )
        return [*self.notes, suspects, self._advice()]

    def _advice(self) -> str:
        if self.next_test is not None:
            return f"Next test: {self.next_test}. {self.instruction}".rstrip()
        group = self.ambiguity_group
        chance = sum(self.suspects[name] for name in group)
        advice = (
            f"Replace {group[0]}."
            if len(group) == 1
            else f"No test tells these apart, so replace them in this order: {listing(group)}."
        )
        if len(group) < len(self.suspects):
            advice += f" The probability that this finds the fault is {chance:.1%}."
        if self.by_elimination:
            advice += " It was reached by elimination: no test that covers it has failed."
        return advice

    def plot(self) -> Figure:
        from diagsim.report import charts

        return charts.suspects(self.suspects)


class Investigation:
    """A scenario made ready for diagnosis, to be asked again after each result."""

    def __init__(
        self,
        scenario: ScenarioSource,
        *,
        symptom: str | None = None,
        confidence: float = DEFAULT_CONFIDENCE,
        probabilities: Mapping[str, float] | pd.Series[float] | None = None,
        faults: TableSource | None = None,
        learner: LearnerChoice | None = None,
        **reading: Any,
    ) -> None:
        check_confidence(confidence)
        self.scenario, self.confidence = as_scenario(scenario), confidence
        self.coverage, self.suspects = (
            Coverage.of(self.scenario),
            suspects_of(self.scenario, symptom),
        )
        self.shares, self.notes = beliefs(self.scenario, probabilities, faults, learner, reading)
        self.tests = {test.id: at for at, test in enumerate(self.scenario.tests)}

    def diagnose(self, observed: Observed = ()) -> Diagnosis:
        shooter, ids = self._after(observed), self.scenario.ids
        possible, chances = shooter.posterior()
        if not len(possible):
            pairs = [
                Pair((ids[a], ids[b]), chance) for a, b, chance in shooter.likeliest_pairs(_SHOWN)
            ]
            return Diagnosis({}, None, "", False, [], pairs, self.notes)
        order = np.argsort(-chances, kind="stable")
        possible, chances = possible[order], chances[order]
        groups = self.coverage.group_of[possible]
        group = possible[groups == np.bincount(groups, chances).argmax()]
        test = None if (at := shooter.next_test()) is None else self.scenario.tests[at]
        return Diagnosis(
            suspects={
                ids[at]: chance
                for at, chance in zip(possible.tolist(), chances.tolist(), strict=True)
            },
            next_test=test.id if test else None,
            instruction=test.instruction if test else "",
            by_elimination=test is None and shooter.by_elimination(group[0]),
            ambiguity_group=[ids[at] for at in group],
            pairs=[],
            notes=self.notes,
        )

    def _after(self, observed: Observed) -> Troubleshooter:
        shooter = Troubleshooter(
            self.coverage, self.shares, confidence=self.confidence, suspects=self.suspects
        )
        for name, given in observed.items() if isinstance(observed, Mapping) else observed:
            result = str(given).lower()
            if name not in self.tests:
                raise InputError(f"--observed: {unknown('test', name, self.tests)}")
            if result not in RESULTS:
                raise InputError(
                    f"--observed {name}: the result must be pass, fail or skip, not {quote(given)}."
                )
            if result == "skip":
                shooter.skip(self.tests[name])
            else:
                shooter.record(self.tests[name], result == "fail")
        if (test := shooter.impossible_failure()) is not None:
            raise InputError(
                "--observed: the results are contradictory. "
                f"{quote(self.scenario.tests[test].id)} failed, but "
                "everything that it covers has passed a test. Run those tests again, "
                "or give them `miss` and "
                "`false_alarm` if they can be wrong."
            )
        return shooter


def diagnose(scenario: ScenarioSource, *, observed: Observed = (), **options: Any) -> Diagnosis:
    """The suspects after some results, and the next test. The options are `Investigation`'s."""
    return Investigation(scenario, **options).diagnose(observed)
