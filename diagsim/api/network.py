"""`diagsim.learn_network`."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from diagsim.api.result import Result
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.files import (
    PICTURE_SUFFIXES,
    TABLE_SUFFIXES,
    PathLike,
    check_output,
    write_text,
)
from diagsim.common.options import option
from diagsim.common.summary import Grid, Summary
from diagsim.common.workers import Workers, start_workers
from diagsim.evaluation.state_columns import SYSTEM_COLUMN
from diagsim.networks.analysis import Analysis, analyse
from diagsim.networks.limits import Options
from diagsim.networks.scores import Scores
from diagsim.networks.summary import arc_table, lever_table, summary_of
from diagsim.scenario.model import Scenario
from diagsim.scenario.problems import checked_options
from diagsim.tables.reader import TableSource
from diagsim.tables.table import names_in
from diagsim.tables.values import Spelling

if TYPE_CHECKING:
    from diagsim.report.graph import Graph
    from diagsim.report.style import Figure
    from diagsim.spares.next_spare import Proposal

_SUFFIXES = ".bif", ".dot", ".json", *PICTURE_SUFFIXES, *TABLE_SUFFIXES


@dataclass(frozen=True, repr=False, eq=False)
class LearnedNetwork(Result):
    """A Bayesian network of a table, and what it says about the target column.

    Attributes:
        learner: The name of the learner.
        rows: How many cases it was learned from.
        target: The column to explain, if there is one.
        parents: Each column's parents.
        arcs: A row for each arc, in the order of adding, with its gain on these rows.
        total_bits: The sum of those gains.
        target_bits: The sum for the arcs into the target.
        target_share: The share of the target's entropy that its parents explain on held-out rows.
        fitted_share: The same on the rows that chose them, which flatters.
        complexity: The independent parameters in all the probability tables.
        beyond_chance: Whether each parent had to pass the test against chance.
        columns: What was done with each column of the table.
        posteriors: Each column's probabilities given the evidence, if any was given.
        bad: The states of the target that count as bad in `levers`.
        levers: States of other columns, by how much likelier they are when the target is bad.
        proposal: For a scenario, the next spare to stock and its simulated gain.
        renamed: The names that had to change in the BIF file, if one was written.
    """

    learner: str
    rows: int
    target: str | None
    parents: dict[str, list[str]]
    arcs: pd.DataFrame
    total_bits: float
    target_bits: float | None
    target_share: float | None
    fitted_share: float | None
    complexity: int
    beyond_chance: bool
    columns: dict[str, str]
    posteriors: dict[str, dict[str, float]] | None
    bad: str | None
    levers: pd.DataFrame
    proposal: Proposal | None
    renamed: dict[str, str]
    _analysis: Analysis
    _findings: list[str]

    @classmethod
    def _of(
        cls, analysis: Analysis, proposal: Proposal | None, findings: list[str]
    ) -> LearnedNetwork:
        network = analysis.network
        cases, target = network.cases, network.target
        return cls(
            learner=network.options.learner,
            rows=len(cases),
            target=None if target is None else cases.names[target],
            parents=analysis.parents,
            arcs=arc_table(network),
            total_bits=float(network.explained.sum()),
            target_bits=None if target is None else float(network.explained[target]),
            target_share=analysis.share,
            fitted_share=None if target is None else network.share_explained(target),
            complexity=network.complexity,
            beyond_chance=network.needs_significance,
            columns=cases.treatment,
            posteriors=None,
            bad=analysis.bad.label if analysis.bad else None,
            levers=lever_table(analysis.levers),
            proposal=proposal,
            renamed={},
            _analysis=analysis,
            _findings=findings,
        )

    def query(self, given: Mapping[Any, object]) -> dict[str, dict[str, float]]:
        """Each column's posterior, given the states of some.

        It is exact, unless the network is too dense for that. Then it is sampled to within 0.005.
        """
        return self._given(given).posteriors or {}

    def _given(self, evidence: Mapping[Any, object]) -> LearnedNetwork:
        from diagsim.networks.inference import SAMPLING_ERROR, posteriors

        by_name = {str(name): state for name, state in evidence.items()}
        found, is_exact = posteriors(self._analysis.network, by_name)
        note = f"This network is dense, so posteriors are sampled, to within {SAMPLING_ERROR:.1%}."
        return replace(self, posteriors=found, _findings=self._findings + [note] * (not is_exact))

    def summary(self) -> Summary:
        renamed = Grid("Renamed in the BIF file", ("Name", "There"), list(self.renamed.items()))
        shown = summary_of(self._analysis, self.posteriors)
        return [*shown, *self._findings, *([renamed] if self.renamed else [])]

    def _graph(self, **limits: float) -> Graph:
        from diagsim.report.diagrams import network_graph

        title = "Posteriors" if self.posteriors else f"Gains in bits, {self.total_bits:.4g} in all"
        return network_graph(
            title,
            self.arcs.to_dict("records"),
            list(self.parents),
            self.target,
            self.posteriors,
            **limits,
        )

    def plot(self) -> Figure:
        from diagsim.report.drawing import draw_graphs

        return draw_graphs(self._graph())

    def _written(self, path: Path) -> LearnedNetwork:
        from diagsim.networks.bif import as_bif

        if path.suffix.lower() == ".bif":
            text, renamed = as_bif(self._analysis.network)
            write_text(path, text)
            return replace(self, renamed=renamed)
        if path.suffix.lower() == ".dot":
            write_text(path, self._graph(most=math.inf).as_dot())
        else:
            self._save(path, lambda: self.arcs)
        return self


def learn_network(
    table: TableSource | Scenario,
    *,
    target: str | int | None = None,
    given: Mapping[Any, object] | None = None,
    controllable: str | Sequence[str] = (),
    bad: str | float | None = None,
    exclude: str | Sequence[str] = (),
    out: PathLike | None = None,
    runs: int | None = None,
    every: float | str = 24.0,
    seed: int = DEFAULT_SEED,
    dates: Any = None,
    decimal: Any = None,
    encoding: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> LearnedNetwork:
    """Learn a Bayesian network from a table, or from a scenario's simulated states.

    Args:
        table: A file, a table in memory, or a scenario whose states are simulated.
        target: The column to explain. The default is `System`, if there is such a column.
        given: Evidence, as states by column. The result then has every column's posterior.
        controllable: The columns whose states to rank against a bad target. The default is the
            target's parents or, for a scenario, the stocks.
        bad: The target's bad state. For numbers it may be `high`, the default, or `low`.
        exclude: Columns to leave out.
        out: A file to write: BIF, DOT, JSON, a picture, or a table of the arcs.
        runs: For a scenario, how many histories to pool. The default is 200, or as many as fit.
        every: For a scenario, the time between samples of its state.
        seed: For a scenario, the seed.
        dates: How a file writes dates, where that is unclear.
        decimal: `point` or `comma`, where a file is unclear.
        encoding: That of a text file, if it is not UTF-8.
        workers: How many threads count. The default is one for each core.
        **options: The learner and its limits, which docs/networks.md lists.
    """
    settings, source = checked_options(Options, options), _loaded(table)
    inputs = source.inputs if isinstance(source, Scenario) else [source]
    path = check_output(out, suffixes=_SUFFIXES, inputs=inputs)
    named = None if target is None else str(target)
    levers, left_out, proposal, findings = names_in(controllable), names_in(exclude), None, []
    with start_workers(workers) as pool:
        if isinstance(source, Scenario):
            from diagsim.api.load import duration
            from diagsim.evaluation.logs import StateTables
            from diagsim.spares import drivers, next_spare

            tables = StateTables(source, duration(option("every"), every))
            runs = tables.usual_runs if runs is None else int(runs)
            scores = drivers.state_scores(tables, seed, runs, pool, exclude=left_out)
            levers = levers or drivers.stock_columns(source, scores.cases)
            proposal = next_spare.propose(source, scores, seed, pool)
            findings = [f"The cases are from {runs:,} histories, seed {seed}."]
            findings += [proposal.sentence] if proposal else []
        else:
            scores = Scores.of_table(
                source,
                pool,
                spelling=Spelling(dates, decimal),
                required=[named] if named else [],
                exclude=left_out,
                encoding=encoding,
            )
        named = named or scores.cases.find(SYSTEM_COLUMN)
        analysis = analyse(scores, settings, named, levers, bad)
    scores.counter.workers = Workers()  # The threads are gone, and queries still count.
    result = LearnedNetwork._of(analysis, proposal, findings)
    result = result._given(given) if given else result
    return result._written(path) if path else result


def _loaded(table: TableSource | Scenario) -> TableSource | Scenario:
    if not isinstance(table, str | os.PathLike):
        return table
    if Path(table).suffix.lower() not in (".yaml", ".yml"):
        return table
    from diagsim.api.load import load

    return load(table)
