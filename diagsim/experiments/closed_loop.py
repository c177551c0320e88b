"""What each learner is worth in availability, when its plans are carried out on the field."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import Field

from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import LearnerName, Runs, Simulated, StrategyName
from diagsim.learning.registry import by_name
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    from diagsim.evaluation.long_outages.tails import Tail

_PERIODS = 10
_TEST_CURVES = "tests_curve", "located_curve", "tests_and_located_curve"


class Settings(Simulated):
    """What each learner is worth in availability, when tests must locate each fault."""

    learners: list[LearnerName] = Field(
        ["uniform", "frequency", "presumption-tree", "blend", "known"],
        min_length=1,
        description="The first is the baseline.",
    )
    runs: Runs = 50
    strategy: StrategyName = "entropy"
    confidence: float = Field(DEFAULT_CONFIDENCE, gt=0, lt=1)


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Simulate the same histories with each learner, and compare them pair by pair."""
    import numpy as np
    import pandas as pd

    from diagsim.common.intervals import mean_of
    from diagsim.evaluation.closed_loop import Troubleshooting
    from diagsim.evaluation.evaluate import evaluate

    learners = by_name([*settings.learners, *context.learners])
    rows, periods, hours, tests, curves = [], [], {}, {}, []
    for name, choice in learners.items():
        found = evaluate(
            scenario,
            runs=settings.runs,
            seed=context.seed,
            workers=context.workers,
            troubleshooting=Troubleshooting.of(
                scenario, choice, settings.strategy, settings.confidence
            ),
            keep=("unavailability", "tests", "located", "curve", *_TEST_CURVES),
        )
        assert found.tests_per_fault is not None
        each, tail = found.sampled.histories, found.sampled.tail
        hours[name] = each["unavailability"] * tail.window
        tests[name] = each["tests"] / np.maximum(each["located"], 1)
        curves.append(each["curve"])
        rows.append(
            {
                "learner": name,
                **found.availability.columns("availability"),
                **found.tests_per_fault.columns("tests_per_fault", "tests_"),
                **mean_of(hours[next(iter(learners))] - hours[name]).columns(
                    "hours_saved", "saved_"
                ),
            }
        )
        periods += [{"learner": name, **period} for period in _periods(each, curves[0], tail)]
    pairs = [
        {
            "learner": name,
            "against": other,
            **mean_of(hours[other] - hours[name]).columns("hours_saved"),
            **mean_of(tests[other] - tests[name]).columns("tests_saved", "tests_"),
        }
        for at, name in enumerate(learners)
        for other in list(learners)[:at]
    ]
    tables = {"": pd.DataFrame(rows), "_over_time": pd.DataFrame(periods)}
    return Outcome(tables | ({"_pairs": pd.DataFrame(pairs)} if pairs else {}))


def _periods(each: dict[str, Any], baseline: Any, tail: Tail) -> Iterator[dict[str, float]]:
    """The availability, its gain and the tests per fault, in each tenth of the horizon."""
    from diagsim.common.intervals import Moments, ratio

    def by_period(curves: Any) -> Moments:
        return Moments.of(curves.reshape(len(curves), _PERIODS, -1).mean(axis=2))

    down, gain = by_period(each["curve"]), by_period(baseline - each["curve"])
    counts = [by_period(each[name]) for name in _TEST_CURVES]
    for at in range(_PERIODS):
        yield {
            "time": (at + 0.5) * tail.window / _PERIODS,
            **tail.sliced(_PERIODS).estimate(down[at]).complement().columns("availability"),
            **gain[at].estimate().columns("gain", "gain_"),
            **ratio(*(count[at] for count in counts)).columns("tests_per_fault", "tests_"),
        }
