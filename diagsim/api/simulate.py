"""`diagsim.simulate`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from diagsim.api.load import ScenarioSource, as_scenario, duration
from diagsim.api.result import Result
from diagsim.common.errors import InputError, counted
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.summary import Grid, Summary
from diagsim.common.workers import Workers, start_workers
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE
from diagsim.learning.registry import LearnerChoice, learner_name
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.model import Scenario
from diagsim.scenario.stock import with_stock
from diagsim.scenario.units import readable
from diagsim.simulation.batch import Recorder
from diagsim.simulation.build import build_model
from diagsim.simulation.layout import POOLED_RUNS
from diagsim.simulation.monte_carlo import compiled_sampler, sample
from diagsim.simulation.performance import Performance, from_exact, from_tally

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.report.style import Figure
    from diagsim.simulation.field import Process
    from diagsim.simulation.model import Model

_ENDINGS = {
    "runs": "",
    "precision": " It stopped once the unavailability was known to 2%.",
    "cap": (
        " It stopped at the cap, before the unavailability was known to 2%. For more, give --runs."
    ),
    "certainty": " More could not change the availability.",
}
_MOST_ROWS = 12


@dataclass(frozen=True, repr=False, kw_only=True)
class Simulation(Performance, Result):
    name: str
    horizon: float
    runs: int  # 0 for an exact answer.
    seed: int
    stopped_by: str  # "runs", "precision", "cap", "certainty" or "exact".
    learner: str | None = None
    assumptions: list[str] = field(default_factory=list)

    @property
    def downtime(self) -> pd.DataFrame:
        """Hours by component and cause."""
        import pandas as pd

        return pd.DataFrame(self.causes, columns=["component", "cause", "hours"])

    def summary(self) -> Summary:
        method = (
            "solved exactly."
            if self.stopped_by == "exact"
            else (
                f"{counted(self.runs, 'history', 'histories')}, "
                f"seed {self.seed}.{_ENDINGS[self.stopped_by]}"
            )
        )
        measures = {
            "Availability": self.availability.percent,
            "Hours down, per system": f"{self.downtime_hours:,.5g}",
            "Outages, per system": self.outages and f"{self.outages:,.4g}",
            "Running cost": self.running_cost
            and self.running_cost.high
            and f"{self.running_cost:,.0f}",
            f"Tests per fault, with {self.learner}": self.tests_per_fault
            and f"{self.tests_per_fault:.3f}",
            "Good units removed": self.good_units_removed and f"{self.good_units_removed:,.3g}",
        }
        rows = [(name, value) for name, value in measures.items() if value]
        sites = [(name, site.availability.percent) for name, site in self.sites.items()]
        return [
            f"{self.name}, {readable(self.horizon)}: {method}",
            Grid("In one history", ("Measure", "Mean (95% interval)"), rows),
            *([Grid("Sites", ("Site", "Availability"), sites)] if sites else []),
            *self._parts(),
            *(self._why_down() if self.causes else []),
            "Assumed: " + " ".join(self.assumptions) if self.assumptions else "",
        ]

    def _parts(self) -> Iterator[Grid]:
        tables = {
            "Parts": {
                "failures": "Failures",
                "stockouts": "Stock-outs",
                "backorders": "Mean backorders",
            },
            "Maintenance": {
                "maintained": "Replaced as planned",
                "maintenance_skipped": "Skipped: no spare",
            },
        }
        for title, columns in tables.items():
            estimates = {
                name: [getattr(part, key) for key in columns] for name, part in self.parts.items()
            }
            rows = [
                (name, *(f"{e:,.4g}" for e in row))
                for name, row in estimates.items()
                if any(e.high for e in row)
            ]
            if rows:
                yield Grid(title, ("Part", *columns.values()), rows)

    def _why_down(self) -> Iterator[Grid]:
        for key in "cause", "component":
            ranked = list(self.downtime_by(key).items())
            if len(others := ranked[_MOST_ROWS:]) > 1:
                ranked[_MOST_ROWS:] = [
                    (f"{len(others):,} others", sum(value for _, value in others))
                ]
            rows = [
                (name, f"{value:,.4g}", f"{value / self.downtime_hours.mean:.1%}")
                for name, value in ranked
            ]
            yield Grid(f"Downtime by {key}", (key.title(), "Hours", "Share"), rows)

    def plot(self) -> Figure:
        import pandas as pd

        from diagsim.report import charts

        return charts.availability(pd.DataFrame(self.curve), self.downtime)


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

    Without `runs`, histories run until the unavailability is known to 2%, or to a cap. With a
    `learner`, tests must locate each fault. Each of `processes` is a SimPy generator function that
    is given the `Field`. `exact` solves Markov chains instead, where the scenario allows it.
    `out` writes the figure, or the table of downtime.
    """
    scenario = with_stock(as_scenario(scenario), stock or {})
    others = [*scenario.inputs, faults_out, states_out]
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=others)
    if strategy is not None and learner is None:
        raise InputError("--strategy chooses the tests of a --learner. Give one, such as `known`.")
    if every is not None and states_out is None:
        raise InputError("--every is the time between the rows of --states-out. Give that too.")
    if exact:
        if learner or processes or faults_out or states_out:
            raise InputError(
                "--exact simulates no histories, so it has no learner, processes or logs."
            )
        from diagsim.simulation.exact import ExactModel

        found, histories, ending = from_exact(scenario, ExactModel.of(scenario)), 0, "exact"
    else:
        model = build_model(scenario)
        logs = _recording(scenario, model, runs, faults_out, states_out, every)
        on_field = learner is not None or bool(processes)
        with logs as recorder, start_workers(workers, cluster) as pool:
            if on_field:
                from diagsim.simulation.closed_loop import Practice, field_sampler

                practice = None
                if learner is not None:
                    practice = Practice.of(scenario, learner, strategy or "entropy", confidence)
                sampler = field_sampler(model, seed, practice, processes, recorder)
                pool = pool.for_python()
            else:
                sampler = compiled_sampler(model, seed, recorder)
            if recorder:  # Rows must reach the files in order.
                sampler, pool = replace(sampler, cap=min(sampler.cap, POOLED_RUNS)), Workers()
            tally, ending = sample(sampler, runs, pool)
        found, histories = from_tally(model, tally, sampler), tally.runs
    result = Simulation(
        **vars(found),
        name=scenario.name,
        horizon=scenario.horizon or 0,
        runs=histories,
        seed=seed,
        stopped_by=ending,
        learner=learner_name(learner) if learner else None,
        assumptions=flattering_defaults(scenario, troubleshooting=learner is not None),
    )
    if path:
        result._save(path, lambda: result.downtime)
    return result


@contextmanager
def _recording(
    scenario: Scenario,
    model: Model,
    runs: int | None,
    faults_out: PathLike | None,
    states_out: PathLike | None,
    every: float | str | None,
) -> Iterator[Recorder | None]:
    if faults_out is None and states_out is None:
        yield None
        return
    from diagsim.simulation import logs
    from diagsim.tables.writer import streaming

    def checked(path: PathLike, other: PathLike | None) -> Path:
        return check_output(path, suffixes=TABLE_SUFFIXES, inputs=[*scenario.inputs, other])

    recorder = Recorder()
    with ExitStack() as files:
        if faults_out is not None:
            add_faults = files.enter_context(streaming(checked(faults_out, states_out)))
            recorder = replace(
                recorder, faults=lambda rows: add_faults(logs.fault_log(scenario, model, rows))
            )
        if states_out is not None:
            hours = duration("--every", 24 if every is None else every)
            logs.check_sampling(scenario, model, hours, runs or POOLED_RUNS)
            add_states = files.enter_context(streaming(checked(states_out, faults_out)))
            recorder = replace(
                recorder,
                every=hours,
                samples=lambda *rows: add_states(logs.state_table(scenario, model, *rows)),
            )
        yield recorder
