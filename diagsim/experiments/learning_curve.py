"""Fig. 6-1 of Nakakuki, Koseki and Tanaka: tests per fault against the faults learned from."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from diagsim.common import progress
from diagsim.common.errors import counted
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import LearnerName, StrategyName
from diagsim.learning.registry import by_name
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats
    from diagsim.evaluation.training import Planned, Searched

Faults = Annotated[int, Field(ge=0, le=100_000)]
_FEW_REPEATS, _SEARCHES = 20, 2


class Settings(ExperimentSettings):
    """The tests that a fault takes, against the number of faults learned from."""

    learners: list[LearnerName] = Field(
        ["frequency", "presumption-tree", "blend", "known"], min_length=1
    )
    training_faults: list[Faults] = Field(
        [0, 1, 2, 5, 10, 20, 50, 100, 200, 500], min_length=1, max_length=100
    )
    test_faults: Annotated[Faults, Field(ge=1)] | None = Field(
        None,
        description="Further faults to score on. Default: the exact expectation, or "
        f"{_SEARCHES} where searches are simulated.",
    )
    faults_at_once: int = Field(1, ge=1, le=20, description="In each system that is searched.")
    repeats: int = Field(
        200,
        ge=2,
        le=100_000,
        description=f"Training sets. Where searches are simulated, the default is {_FEW_REPEATS}.",
    )
    strategy: StrategyName = "entropy"

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        if not scenario.tests and not scenario.device:
            yield "kind", "a learning curve counts tests, and the scenario has none. Add `tests`."
        if self.strategy != "entropy" and not _has_a_plan(scenario):
            yield "strategy", "only entropy can choose among such tests. Leave this out."
        failing = sum(component.probability > 0 for component in scenario.components)
        if self.faults_at_once > failing > 0:
            yield "faults_at_once", f"only {counted(failing, 'component')} can fail. Lower it."

    def is_simulated(self, scenario: Scenario) -> bool:
        """Whether searches are simulated, since no plan gives their mean exactly."""
        return self.faults_at_once > 1 or not _has_a_plan(scenario)

    def training_sets(self, scenario: Scenario) -> int:
        is_given = "repeats" in self.model_fields_set
        return self.repeats if is_given or not self.is_simulated(scenario) else _FEW_REPEATS


def _has_a_plan(scenario: Scenario) -> bool:
    is_reliable = not any(test.miss or test.false_alarm for test in scenario.tests)
    return is_reliable and not scenario.device and scenario.has_plain_tests


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Train each learner on many sets of faults, and score the searches that it leads to."""
    import numpy as np
    import pandas as pd

    from diagsim.common.intervals import mean_of, proportion
    from diagsim.evaluation.training import Planned, Training

    learners = by_name([*settings.learners, *context.learners])
    sizes, count = sorted(set(settings.training_faults)), settings.training_sets(scenario)
    scoring = _scoring(scenario, settings)
    training = Training.of(scenario, list(learners.values()), sizes, scoring)
    repeats = []
    with progress.task(settings.label, count) as advance:
        for repeat in context.workers.for_python().map(
            partial(training.repeat, context.seed), range(count)
        ):
            repeats.append(repeat)
            advance(1)
    scores, found_groups, unlearned, known = map(np.array, zip(*repeats, strict=True))

    def measures(own: Floats, has_learned: bool) -> dict[str, float]:
        if isinstance(scoring, Planned):
            return mean_of(own[:, 0]).columns("tests")
        return _searched(own, unlearned, not has_learned and np.array_equal(own, unlearned))

    curve = pd.DataFrame(
        {
            "learner": learner,
            "training_faults": size,
            **measures(scores[:, row, at], size > 0 and learner != "uniform"),
        }
        for row, learner in enumerate(learners)
        for at, size in enumerate(sizes)
    )
    truth = training.truth
    bounds = (
        {"entropy_bits": scoring.entropy(truth), "known_tests": scoring.tests(truth, truth)}
        if isinstance(scoring, Planned)
        else {"unlearned_tests": unlearned[:, 0].mean(), "known_tests": known[:, 0].mean()}
    )
    tables = {"": curve, "_bounds": pd.DataFrame([bounds])}
    if "presumption-tree" in learners:
        shares = [proportion(int(found), count) for found in found_groups.sum(axis=0)]
        rows = (
            {"training_faults": size, **share.columns("share")}
            for size, share in zip(sizes, shares, strict=True)
        )
        tables["_groups"] = pd.DataFrame(rows)
    return Outcome(tables)


def _searched(scores: Floats, unlearned: Floats, is_baseline: bool) -> dict[str, float]:
    """The columns of one learner and size, from its simulated searches' score in each repeat."""
    from diagsim.common.estimates import Estimate
    from diagsim.common.intervals import mean_of, proportion

    # A few counts may agree by chance. This share of all repeats may yet differ from them by one.
    unseen = proportion(0, len(scores)).high
    (tests, cost, wrong), saved = scores.T, (unlearned - scores).T
    one_test = cost.sum() / (tests.sum() or 1)

    def estimate(values: Floats, one: float, least: float = -math.inf) -> Estimate:
        found, reach = mean_of(values), one * unseen
        low, high = min(found.low, found.mean - reach), max(found.high, found.mean + reach)
        return Estimate(found.mean, max(low, least), high)

    return {
        **estimate(tests, 1, 0).columns("tests"),
        **estimate(saved[0], not is_baseline).columns("saved", "saved_"),
        **estimate(cost, one_test, 0).columns("cost", "cost_"),
        **estimate(saved[1], one_test * (not is_baseline)).columns("cost_saved", "cost_saved_"),
        **estimate(wrong, 1, 0).columns("wrong_replacements", "wrong_"),
    }


def _scoring(scenario: Scenario, settings: Settings) -> Planned | Searched:
    from diagsim.diagnosis.coverage import Coverage
    from diagsim.evaluation.searches import searcher_of
    from diagsim.evaluation.training import Planned, Searched

    if not settings.is_simulated(scenario):
        return Planned(Coverage.of(scenario), settings.strategy, settings.test_faults)
    searcher = searcher_of(scenario, settings.strategy, DEFAULT_CONFIDENCE)
    return Searched(searcher, settings.test_faults or _SEARCHES, settings.faults_at_once)
