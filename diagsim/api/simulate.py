"""`diagsim.simulate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from diagsim.api.load import ScenarioSource, as_scenario, duration
from diagsim.api.result import Result
from diagsim.common.errors import InputError
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.options import option
from diagsim.common.summary import Summary
from diagsim.common.workers import start_workers
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE
from diagsim.evaluation.evaluate import evaluate
from diagsim.evaluation.performance import Performance, hours_table
from diagsim.learning.registry import LearnerChoice, learner_name
from diagsim.report.summaries.simulation import summary
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario
from diagsim.scenario.repairs import is_mission
from diagsim.scenario.stock import with_stock

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.evaluation.field import Process
    from diagsim.evaluation.log_files import LogFiles
    from diagsim.report.style import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class Simulation(Performance, Result):
    """How available a scenario is over its horizon, and why it is down.

    Attributes
    ----------
    name : str
        The scenario's name.
    horizon : float
        The hours in one history.
    runs : int
        How many histories were simulated. It is 0 for an exact answer.
    forced_runs : int
        If outages were too rare for those, how many more histories had failures forced on them.
        The availability, its curve and its causes then come from these.
    seed : int
        The seed of the histories.
    stopped_by : {"runs", "precision", "cap", "certainty", "exact"}
        Why there were no more histories.
    availability : Estimate
        The share of the horizon that a system is up.
    downtime_hours : Estimate
        The hours that one system is down in one history.
    outages : Estimate or None
        How often one system goes down in one history. None where the exact model has no value.
    running_cost : Estimate
        The cost of failures, planned replacements, discarded units and downtime in one history.
    parts : dict of str to PartPerformance
        The failures, shortages and planned replacements of each part.
    sites : dict of str to SitePerformance
        In a fleet, each site's availability and backorders.
    curve : list of dict
        The `availability`, with `low` and `high`, at 50 values of `time` in hours.
    causes : list of Downtime
        The downtime by component and cause, most first.
    reliability : Estimate or None
        The probability that a system has no outage in the horizon. This and the next four are
        None, or empty, where the exact model has no value.
    reliability_curve : list of dict
        The `reliability`, with `low` and `high`, up to each of 50 values of `time` in hours.
    time_to_first_outage : Estimate or None
        The mean hours until a system's first outage. Where many have none in the horizon, it is a
        lower bound, and `high` is infinite.
    mean_time_between_outages : Estimate or None
        The hours up for each outage. It is infinite if there was none.
    mean_outage_hours : Estimate or None
        The hours down for each outage, if there was any.
    production : Estimate or None
        With a demand, the share of it that is met.
    losses : list of Downtime
        The lost production by component and cause, in hours of the whole demand, most first.
    is_mission : bool
        Whether nothing that fails is ever put right, so that the reliability matters most.
    learner : str or None
        The name of the learner that guided the tests, if there was one.
    tests_per_fault : Estimate or None
        With a learner, the tests that it takes to locate a fault.
    good_units_removed : Estimate or None
        With a learner, the units in one history that were replaced although they worked.
    assumptions : list of str
        The defaults that flatter the result.
    """

    name: str
    horizon: float
    seed: int
    is_mission: bool
    learner: str | None
    assumptions: list[str]

    @property
    def downtime(self) -> pd.DataFrame:
        """The hours by component and cause, and by mode if there are any, as a table."""
        return hours_table(self.causes)

    def summary(self) -> Summary:
        return summary(
            self,
            name=self.name,
            horizon=self.horizon,
            seed=self.seed,
            is_mission=self.is_mission,
            learner=self.learner,
            assumptions=self.assumptions,
        )

    def plot(self) -> Figure:
        """Availability and reliability over time, and the downtime and losses by cause."""
        from diagsim.report.performance_charts import performance

        return performance(self, is_mission=self.is_mission)


def simulate(
    scenario: ScenarioSource,
    *,
    runs: int | None = None,
    seed: int = DEFAULT_SEED,
    stock: Mapping[str, object] | None = None,
    learner: LearnerChoice | None = None,
    strategy: str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    processes: Sequence[Process] = (),
    exact: bool = False,
    faults_out: PathLike | None = None,
    states_out: PathLike | None = None,
    every: float | str | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Simulation:
    """Estimate availability over the horizon, and what lies behind it.

    Parameters
    ----------
    scenario : Scenario, mapping or path
        The equipment, with its lives and a horizon.
    runs : int, optional
        How many histories. The default is until the unavailability, or with a demand the lost
        production, is known to 2%, or to a cap.
    seed : int, default 1
        The seed of every random draw.
    stock : mapping, optional
        Other numbers of spares, or "unlimited", by `PART` or `PART@SITE`.
    learner : str, class or instance, optional
        With one, tests must locate each fault, guided by what it has learned so far.
    strategy : {"entropy", "lookahead", "optimal", "auto"}, optional
        How those tests are chosen. The default is "entropy".
    confidence : float, default 0.95
        With unreliable tests, the probability at which testing stops.
    processes : sequence of callable
        SimPy generator functions, each of which is given the `Field` of every history.
    exact : bool, default False
        Solve the exact model in place of histories, where the scenario allows it.
    faults_out, states_out : path, optional
        Tables to which the faults, and samples of the state, are written.
    every : float or str, optional
        The time between those samples, in hours or as text such as "1 week". The default is a day.
    out : path, optional
        A file for the figure, or for the table of downtime.
    workers : int, optional
        How many histories run at once. The default is one for each core.
    cluster : str, optional
        The address of a Dask scheduler whose workers run them instead.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import diagsim
    >>> link = diagsim.example("radio_link").files[0]
    >>> result = diagsim.simulate(link, runs=20_000, stock={"line": 12})
    >>> round(result.availability.mean, 2), next(iter(result.downtime_by("cause")))
    (1.0, 'waiting for a spare')
    """
    scenario = with_stock(as_scenario(scenario), stock or {})
    others = [*scenario.inputs, faults_out, states_out]
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=others)
    if strategy is not None and learner is None:
        raise InputError(
            f"{option('strategy')} chooses the tests of a {option('learner')}. "
            "Give one, such as `known`."
        )
    if exact and (learner is not None or processes or faults_out or states_out):
        raise InputError(
            f"{option('exact')} simulates no histories, so it has no learner, processes or logs."
        )
    logs, troubleshooting = _log_files(scenario, faults_out, states_out, every), None
    if learner is not None:
        from diagsim.evaluation.closed_loop import Troubleshooting

        troubleshooting = Troubleshooting.of(scenario, learner, strategy or "entropy", confidence)
    with start_workers(workers, cluster) as started:
        found = evaluate(
            scenario,
            method="exact" if exact else "sampled",
            runs=runs,
            seed=seed,
            workers=started,
            troubleshooting=troubleshooting,
            processes=processes,
            logs=logs,
        )
    result = Simulation(
        **vars(found),
        name=scenario.name,
        horizon=scenario.horizon or 0,
        seed=seed,
        is_mission=is_mission(scenario),
        learner=None if learner is None else learner_name(learner),
        assumptions=flattering_defaults(scenario, troubleshooting=learner is not None),
    )
    if path:
        result._save(path, lambda: result.downtime)
    return result


def _log_files(
    scenario: Scenario, faults: PathLike | None, states: PathLike | None, every: float | str | None
) -> LogFiles | None:
    if every is not None and states is None:
        raise InputError(
            f"{option('every')} is the time between the rows of {option('states_out')}. "
            "Give that too."
        )
    if faults is None and states is None:
        return None
    from diagsim.evaluation.log_files import LogFiles

    return LogFiles(
        check_output(faults, suffixes=TABLE_SUFFIXES, inputs=[*scenario.inputs, states]),
        check_output(states, suffixes=TABLE_SUFFIXES, inputs=[*scenario.inputs, faults]),
        duration(option("every"), 24 if every is None else every),
    )
