"""`diagsim.learn_network`."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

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
from diagsim.common.summary import Summary
from diagsim.common.workers import Workers, start_workers
from diagsim.evaluation.state_columns import SYSTEM_COLUMN
from diagsim.networks.analysis import Analysis, analyse
from diagsim.networks.limits import LearnerName, Options
from diagsim.networks.scores import Scores
from diagsim.networks.summary import arc_table, lever_table
from diagsim.report.summaries import network as prose
from diagsim.scenario.model import Scenario
from diagsim.scenario.problems import checked_options
from diagsim.tables.reader import TableSource
from diagsim.tables.table import names_in
from diagsim.tables.values import Spelling

if TYPE_CHECKING:
    from diagsim.api.load import ScenarioSource
    from diagsim.report.graph import Graph
    from diagsim.report.style import Figure
    from diagsim.spares.next_spare import Proposal

_SUFFIXES = ".bif", ".dot", ".json", *PICTURE_SUFFIXES, *TABLE_SUFFIXES


@dataclass(frozen=True, repr=False, eq=False)
class LearnedNetwork(Result):
    """A Bayesian network of a table, and what it says about the target column.

    Attributes
    ----------
    learner : str
        The name of the learner.
    rows : int
        How many cases it was learned from.
    target : str or None
        The column to explain, if there is one.
    parents : dict of str to list of str
        Each column's parents.
    arcs : DataFrame
        A row for each arc, in the order of adding, with its gain on these rows.
    total_bits : float
        The sum of those gains.
    target_bits : float or None
        The sum for the arcs into the target.
    target_share : float or None
        The share of the target's entropy that its parents explain on held-out rows.
    fitted_share : float or None
        The same on the rows that chose them, which flatters.
    complexity : int
        The independent parameters in all the probability tables.
    beyond_chance : bool
        Whether each parent had to pass the test against chance.
    columns : dict of str to str
        What was done with each column of the table.
    posteriors : dict or None
        Each column's probabilities by state, given the evidence, if any was given.
    bad : str or None
        The states of the target that count as bad in `levers`.
    levers : DataFrame
        States of other columns, by how much likelier they are when the target is bad.
    proposal : Proposal or None
        For a scenario, the next spare to stock and its simulated gain.
    renamed : dict of str to str
        The names that had to change in the BIF file, if one was written.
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
        note = prose.sampled_sentence(SAMPLING_ERROR)
        return replace(self, posteriors=found, _findings=self._findings + [note] * (not is_exact))

    def summary(self) -> Summary:
        shown = prose.summary_of(self._analysis, self.posteriors)
        return [*shown, *self._findings, *prose.renamed_grids(self.renamed)]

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
        """The network, with its gains or else its posteriors."""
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
    table: TableSource | ScenarioSource,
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
    learner: LearnerName = "targeted",
    family: Literal["nuclear", "extended"] = "extended",
    max_parents: int | None = None,
    target_parents: int | None = None,
    rest_parents: int | None = None,
    target_children: int | None = None,
    rest_children: int | None = None,
    target_complexity: int | None = None,
    rest_complexity: int | None = None,
    target_beta: float | None = None,
    rest_beta: float | None = None,
    target_eta: float | None = None,
    rest_eta: float | None = None,
    beyond_chance: bool | None = None,
    dates: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
    workers: int | None = None,
) -> LearnedNetwork:
    """Learn a Bayesian network from a table, or from a scenario's simulated states.

    Parameters
    ----------
    table : path, table, mapping or Scenario
        A file, a table in memory, or a scenario whose states are simulated.
    target : str or int, optional
        The column to explain. The default is `System`, if there is such a column.
    given : mapping, optional
        Evidence, as states by column. The result then has every column's posterior.
    controllable : str or sequence of str
        The columns whose states to rank against a bad target. The default is the target's parents
        or, for a scenario, the stocks.
    bad : str or float, optional
        The target's bad state. For numbers it may be "high", the default, or "low".
    exclude : str or sequence of str
        Columns to leave out.
    out : path, optional
        A file to write: BIF, DOT, JSON, a picture, or a table of the arcs.
    runs : int, optional
        For a scenario, how many histories to pool. The default is 200, or as many as fit.
    every : float or str, default 24
        For a scenario, the time between samples of its state, in hours or as text.
    seed : int, default 1
        For a scenario, the seed of every random draw.
    learner : {"targeted", "adding-arrows", "chow-liu", "k2"}, default "targeted"
        How arcs are chosen.
    family : {"extended", "nuclear"}, default "extended"
        Whether the targeted learner finds all the target's ancestors, or only its parents.
    max_parents : int, optional
        The most parents that any column may have.
    target_parents, rest_parents : int, optional
        The most parents of the target, and of each other column.
    target_children, rest_children : int, optional
        The most children of the target, and of each other column.
    target_complexity, rest_complexity : int, optional
        The most independent parameters in the target's table, and in each other one.
    target_beta, rest_beta : float, optional
        A parent must explain more than this percentage of the column's entropy.
    target_eta, rest_eta : float, optional
        A column gets no more parents once this percentage of its entropy is explained.
    beyond_chance : bool, optional
        Whether a parent must pass a test against chance. The default is yes, unless a beta is 0.
    dates : str, optional
        How a file writes dates, such as "day-first", where that is unclear.
    decimal : {"point", "comma"}, optional
        A file's decimal mark, where that is unclear.
    encoding : str, optional
        That of a text file, if it is not UTF-8.
    workers : int, optional
        How many threads count. The default is one for each core.

    Returns
    -------
    LearnedNetwork

    Examples
    --------
    >>> import diagsim
    >>> station = diagsim.example("pumping_station").files[0]
    >>> diagsim.learn_network(station, runs=20).parents["System"][0]
    'PLC'
    """
    arguments = locals()
    settings = checked_options(Options, {name: arguments[name] for name in Options.model_fields})
    source = _loaded(table)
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
            findings = [prose.histories_sentence(runs, seed)]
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


def _loaded(table: TableSource | ScenarioSource) -> TableSource | Scenario:
    """A mapping, or the path of a YAML file, is a scenario. Anything else is a table."""
    if isinstance(table, Mapping) or (
        isinstance(table, str | os.PathLike) and Path(table).suffix.lower() in (".yaml", ".yml")
    ):
        from diagsim.api.load import load

        return load(table)
    return table
