"""The one way from a scenario to its performance."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.workers import Workers
from diagsim.evaluation.certainty import is_certain, is_never_down
from diagsim.evaluation.estimation import Estimator
from diagsim.evaluation.long_outages.bound import LongOutages
from diagsim.evaluation.monte_carlo import LOGGED_RUNS, compiled_sampler, sample
from diagsim.evaluation.performance import Performance
from diagsim.plant.batch import Recorder
from diagsim.plant.build import build_model
from diagsim.scenario.model import Scenario

if TYPE_CHECKING:
    from diagsim.evaluation.closed_loop import Troubleshooting
    from diagsim.evaluation.field import Process
    from diagsim.evaluation.log_files import LogFiles
    from diagsim.evaluation.rare.sampling import RareOutages

_IN_THE_CALLER = Workers()


@dataclass(frozen=True)
class Effort:
    """A number of histories, given as the events that they may take, within limits."""

    events: float
    fewest_runs: int
    most_runs: int


def evaluate(
    scenario: Scenario,
    *,
    method: Literal["sampled", "exact", "exact if possible"] = "sampled",
    runs: int | Effort | None = None,
    first_run: int = 0,
    seed: int = DEFAULT_SEED,
    workers: Workers = _IN_THE_CALLER,
    troubleshooting: Troubleshooting | None = None,
    processes: Sequence[Process] = (),
    logs: LogFiles | None = None,
    keep: Collection[str] = (),
) -> Performance:
    """Find how a scenario performs.

    Parameters
    ----------
    scenario
        The equipment, with the stock to evaluate.
    method
        Whether to sample histories or to solve the exact model. The rest is for sampling.
    runs
        How many histories. The default is until the unavailability is precise.
    first_run
        The number of the first history. Other numbers give other histories.
    seed
        The seed of every draw.
    workers
        Where the histories run.
    troubleshooting
        How tests locate each fault. Without it, faults are located at once.
    processes
        A user's SimPy processes, which act on each history.
    logs
        The files to which faults and sampled states are written.
    keep
        The measures of a `Tally` to keep for each history, in the result's `sample`.
    """
    if method != "sampled":
        from diagsim.evaluation.exact import ExactModel, NotExact
        from diagsim.evaluation.exact_performance import performance

        try:
            return performance(ExactModel.of(scenario))
        except NotExact:
            if method == "exact":
                raise
    model = build_model(scenario)
    if isinstance(runs, Effort):
        runs = min(max(int(runs.events / model.events), runs.fewest_runs), runs.most_runs)
    tails = LongOutages(scenario, model.grid).tails({}, troubleshooting=bool(troubleshooting))
    recording: AbstractContextManager[Recorder | None] = (
        logs.recording(scenario, model, runs or LOGGED_RUNS) if logs else nullcontext()
    )
    rare = (
        None
        if troubleshooting or processes or logs or keep
        else partial(_rare, scenario, seed, workers)
    )
    with recording as recorder:
        if troubleshooting or processes:
            from diagsim.evaluation.closed_loop import field_sampler

            sampler = field_sampler(model, seed, troubleshooting, processes, recorder, keep)
            estimator, workers = Estimator(model, tails), workers.for_python()
        else:
            sampler = compiled_sampler(model, seed, recorder, keep)
            estimator = Estimator(model, tails, is_certain(scenario), is_never_down(scenario))
        if recorder:  # Rows must reach the files in order.
            sampler, workers = replace(sampler, cap=min(sampler.cap, LOGGED_RUNS)), _IN_THE_CALLER
        return sample(sampler, estimator, runs, first_run, workers, rare)


def _rare(scenario: Scenario, seed: int, workers: Workers) -> RareOutages:
    from diagsim.evaluation.rare.sampling import RareOutages

    return RareOutages(scenario, seed, workers)
