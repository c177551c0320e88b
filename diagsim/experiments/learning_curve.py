"""Fig. 6-1 of Nakakuki, Koseki and Tanaka: tests per fault against the faults learned from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated

from pydantic import Field

from diagsim.common import progress
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import LearnerName, StrategyName
from diagsim.learning.registry import by_name
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings

Faults = Annotated[int, Field(ge=0, le=100_000)]


class Settings(ExperimentSettings):
    """The tests that a fault takes, against the number of faults learned from."""

    learners: list[LearnerName] = Field(
        ["frequency", "presumption-tree", "blend", "known"], min_length=1
    )
    training_faults: list[Faults] = Field(
        [0, 1, 2, 5, 10, 20, 50, 100, 200, 500], min_length=1, max_length=100
    )
    test_faults: Annotated[Faults, Field(ge=1)] | None = Field(
        None, description="Further faults to score on. Default: the exact expectation."
    )
    repeats: int = Field(200, ge=2, le=100_000, description="Training sets.")
    strategy: StrategyName = "entropy"

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        if not scenario.tests:
            yield "kind", "a learning curve counts tests, and the scenario has none. Add `tests`."
        if any(test.miss or test.false_alarm for test in scenario.tests):
            yield "kind", "a learning curve needs reliable tests. Use the kind closed_loop."
        yield from (("kind", text) for text in islice(scenario.plain_test_problems(), 1))


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Train each learner on many sets of faults, and score the plans that it leads to."""
    import numpy as np
    import pandas as pd

    from diagsim.common.intervals import mean_of, proportion
    from diagsim.evaluation.training import Training

    learners = by_name([*settings.learners, *context.learners])
    sizes = sorted(set(settings.training_faults))
    training = Training.of(
        scenario, list(learners.values()), sizes, settings.test_faults, settings.strategy
    )
    repeats = []
    with progress.task(settings.label, settings.repeats) as advance:
        for repeat in context.workers.for_python().map(
            partial(training.repeat, context.seed), range(settings.repeats)
        ):
            repeats.append(repeat)
            advance(1)
    tests, found_groups = (np.array(column) for column in zip(*repeats, strict=True))
    curve = pd.DataFrame(
        {
            "learner": learner,
            "training_faults": size,
            **mean_of(tests[:, row, at]).columns("tests"),
        }
        for row, learner in enumerate(learners)
        for at, size in enumerate(sizes)
    )
    tables = {
        "": curve,
        "_bounds": pd.DataFrame(
            [{"entropy_bits": training.entropy, "known_tests": training.known_tests}]
        ),
    }
    if "presumption-tree" in learners:
        shares = [proportion(int(count), settings.repeats) for count in found_groups.sum(axis=0)]
        rows = (
            {"training_faults": size, **share.columns("share")}
            for size, share in zip(sizes, shares, strict=True)
        )
        tables["_groups"] = pd.DataFrame(rows)
    return Outcome(tables)
