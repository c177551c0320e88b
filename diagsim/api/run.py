"""`diagsim.run`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from diagsim.api.check import check
from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.errors import InputError, quote
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.files import PathLike
from diagsim.common.summary import Summary
from diagsim.common.workers import start_workers
from diagsim.experiments import experiments_of, study
from diagsim.experiments.failures import Failures
from diagsim.experiments.outcome import Context
from diagsim.learning.registry import LearnerChoice, new_learner
from diagsim.report.folder import INDEX, check_folder, write_index, write_results
from diagsim.report.record import REPORT
from diagsim.report.scenario_report import Report, folder_name
from diagsim.report.sections import Experiment, Section
from diagsim.scenario.model import Scenario
from diagsim.scenario.reader import with_changes

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.report.style import Figure


@dataclass(frozen=True)
class ScenarioRun:
    """What `run` found for one scenario.

    Attributes
    ----------
    name : str
        The scenario's name.
    report : Path
        Its report, which is one HTML file.
    decisions : list of str
        What to do and what that gains, as the report opens with it. There is at most one on each
        subject, such as the stock or the learner.
    findings : dict of str to list of str
        The sentences that state each experiment's results, by the experiment's name.
    tables : dict of str to DataFrame
        Every table, by the name of its file. It is not in the JSON.
    """

    name: str
    report: Path
    decisions: list[str]
    findings: dict[str, list[str]]
    _experiments: list[Experiment]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of every experiment, by the name of its file."""
        return {
            name: table
            for experiment in self._experiments
            for name, table in experiment.tables.items()
        }


@dataclass(frozen=True, repr=False)
class Run(Result):
    """The results that `run` wrote.

    Attributes
    ----------
    seed : int
        The seed of every random draw.
    index : Path
        The page that lists every scenario with results in the folder.
    scenarios : dict of str to ScenarioRun
        Each scenario's results, by the name of its folder.
    """

    seed: int
    index: Path
    scenarios: dict[str, ScenarioRun]

    def summary(self) -> Summary:
        lines: Summary = []
        for scenario in self.scenarios.values():
            lines.append(f"{scenario.name}: {scenario.report}")
            if scenario.decisions:
                lines += ["  What to do", *(f"    {own}" for own in scenario.decisions)]
            for name, findings in scenario.findings.items():
                lines += [f"  {name}", *(f"    {finding}" for finding in findings)]
        return [*lines, f"Seed {self.seed}. Open {self.index}"]

    def plot(self, name: str | None = None) -> Figure:
        """The figure whose file has this name, or else the first."""
        for scenario in self.scenarios.values():
            for experiment in scenario._experiments:
                for file, figure in experiment.figures().items():
                    if name in (None, file):
                        return figure
        raise InputError(f"the run has no figure called {quote(name)}.")


def run(
    *scenarios: ScenarioSource,
    out: PathLike = "results",
    seed: int = DEFAULT_SEED,
    learners: Sequence[LearnerChoice] = (),
    workers: int | None = None,
    cluster: str | None = None,
) -> Run:
    """Run each scenario's experiments, and write their tables, figures and report under `out`.

    Parameters
    ----------
    *scenarios : str, path, mapping or Scenario
        Each gets a folder, named after its file. One that has no file, or whose `name` was changed
        after it was loaded, goes by that name.
    out : str or path
        The folder of the results. Earlier results of other scenarios stay in it.
    seed : int
        The seed of every random draw.
    learners : sequence, optional
        Learners to add to the experiments that compare learners.
    workers : int, optional
        How many cores to use. The default is all.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then do the work.

    Returns
    -------
    Run
        The findings and tables, and where the pages are.

    Raises
    ------
    InputError
        If an experiment fails. The results of all the others are written first.

    Examples
    --------
    >>> import diagsim
    >>> done = diagsim.run(diagsim.example("sixteen_components").files[0], out="results")
    >>> done.scenarios["sixteen_components"].report.as_posix()
    'results/sixteen_components/report.html'
    """
    loaded = [as_scenario(scenario) for scenario in scenarios]
    if not loaded:
        raise InputError(
            "name at least one scenario file. For one to start from, run: diagsim example"
        )
    for stem, count in Counter(folder_name(scenario).casefold() for scenario in loaded).items():
        if count > 1:
            raise InputError(
                f"{count} scenarios are called {quote(stem)}, and would share a folder. "
                "Rename one's file, or change the `name` of one that is loaded."
            )
    for scenario in loaded:
        check_folder(Path(out), scenario, [own.label for own in experiments_of(scenario)])
    for learner in learners:
        new_learner(learner, loaded[0].probabilities)
    runs, failures = {}, Failures()
    inputs = [path for scenario in loaded for path in scenario.inputs]
    with start_workers(workers, cluster) as pool:
        for scenario in loaded:
            context = Context(seed, pool, tuple(learners))
            experiments, sections = _perform(scenario, context, failures)
            if sections and all(section.failure for section in sections):
                continue  # Any earlier report is worth more than an empty one.
            with failures.noted():
                system = Section.of_system(scenario, check(scenario).testability)
                report = Report(scenario, context, sections, system)
                write_results(Path(out), report, inputs)
                write_index(Path(out))
                record, name = report.record(), folder_name(scenario)
                runs[name] = ScenarioRun(
                    scenario.name,
                    Path(out, name, REPORT),
                    record.decisions,
                    record.findings,
                    experiments,
                )
    failures.raise_any(f"All else was written. Open {Path(out, INDEX)}" if runs else "")
    return Run(seed, Path(out, INDEX), runs)


def _perform(
    scenario: Scenario, context: Context, failures: Failures
) -> tuple[list[Experiment], list[Section]]:
    """Carry out the experiments, and only then word them, since they share their measurements."""
    planned = experiments_of(scenario)
    done, sections = {}, {}
    causes: dict[int, list[str]] = {}
    for at, settings in enumerate(planned):
        with failures.of_experiment(scenario, at, settings) as causes[at]:
            changed = with_changes(scenario, settings.changes)
            outcome = study(settings.kind).run(changed, settings, context)
            done[at] = Experiment(changed, settings, outcome)
    for at, experiment in done.items():
        with failures.of_experiment(scenario, at, experiment.settings) as causes[at]:
            sections[at] = Section.of(experiment, at)
    return list(done.values()), [
        sections.get(at) or Section.failed(settings, causes[at])
        for at, settings in enumerate(planned)
    ]
