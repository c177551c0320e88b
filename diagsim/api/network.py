"""`diagsim.learn_network`."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from diagsim.api.result import Result
from diagsim.common.errors import InputError
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.files import (
    PICTURE_SUFFIXES,
    TABLE_SUFFIXES,
    PathLike,
    check_output,
    write_text,
)
from diagsim.common.summary import Grid, Summary
from diagsim.common.workers import hire
from diagsim.networks.held_out import held_out_share
from diagsim.networks.learners import learn
from diagsim.networks.levers import Lever, rank_levers, rarest_state
from diagsim.networks.limits import Options
from diagsim.networks.network import Network
from diagsim.networks.scores import Scores
from diagsim.networks.summary import arc_table, lever_sentence, lever_table, sentences
from diagsim.scenario.model import Scenario
from diagsim.scenario.problems import checked_options
from diagsim.simulation.layout import POOLED_RUNS, SYSTEM_COLUMN
from diagsim.tables.reader import TableSource
from diagsim.tables.table import names_in
from diagsim.tables.values import Spelling

if TYPE_CHECKING:
    from diagsim.report.graph import Graph
    from diagsim.report.style import Figure
    from diagsim.spares.next_spare import Proposal

_ROWS_SHOWN = 40


@dataclass(frozen=True, repr=False, eq=False)
class LearnedNetwork(Result):
    learner: str
    rows: int
    target: str | None
    parents: dict[str, list[str]]
    arcs: pd.DataFrame
    total_bits: float
    target_bits: float | None
    target_share: float | None  # Of the target's entropy that its parents explain, held out.
    fitted_share: float | None  # The same on the rows that chose them, which flatters.
    complexity: int
    beyond_chance: bool  # Whether each parent had to be significant.
    columns: dict[str, str]
    posteriors: dict[str, dict[str, float]] | None
    bad: str | None
    levers: pd.DataFrame
    proposal: Proposal | None
    renamed: dict[str, str]  # In the BIF file, if one was written.
    _network: Network
    _findings: list[str]

    def query(self, given: Mapping[Any, object]) -> dict[str, dict[str, float]]:
        """Each column's exact posterior, given the states of some."""
        from diagsim.networks.inference import posteriors

        return posteriors(self._network, {str(name): state for name, state in given.items()})

    def summary(self) -> Summary:
        rule = (
            "A parent was added only for a gain beyond chance."
            if self.beyond_chance
            else (
                "Parents follow the published rule, with no test against chance. "
                "--beyond-chance adds one."
            )
        )
        summary: Summary = [*sentences(self._network), rule, *self._network.cases.notes]
        if treated := [
            (name, done)
            for name, done in self.columns.items()
            if not re.fullmatch(r"\d+ values", done)
        ]:
            summary.append(
                Grid("Columns not taken as they stand", ("Column", "Treatment"), treated)
            )
        if len(self.arcs):
            rows = [
                (a, b, f"{bits:.4g}", f"{share:.1%}")
                for a, b, bits, share in self.arcs.head(_ROWS_SHOWN).to_numpy()
            ]
            title = f"The first {_ROWS_SHOWN} arcs" if len(self.arcs) > _ROWS_SHOWN else "Arcs"
            summary.append(
                Grid(title, ("Parent", "Child", "Gain in bits", "Share of its entropy"), rows)
            )
        if self.posteriors:
            shown = [
                (name, ", ".join(f"{s}: {p:.1%}" for s, p in own.items()))
                for name, own in self.posteriors.items()
            ]
            summary.append(Grid("Posteriors", ("Column", "States"), shown))
        if len(self.levers):
            rows_ = [
                (c, s, f"{bad:.1%}", f"{good:.1%}", f"{100 * excess:+.1f}")
                for c, s, bad, good, excess in self.levers.head(8).to_numpy()
            ]
            header = "Column", "State", f"When {self.bad}", "Otherwise", "Points likelier"
            summary.append(
                Grid(f"States that go with {self.target} being {self.bad}", header, rows_)
            )
        if self.renamed:
            summary.append(
                Grid("Renamed in the BIF file", ("Name", "There"), list(self.renamed.items()))
            )
        return summary + list(self._findings)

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
            text, renamed = as_bif(self._network)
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
    bad: str | None = None,
    exclude: str | Sequence[str] = (),
    out: PathLike | None = None,
    runs: int = POOLED_RUNS,
    every: float | str = 24.0,
    seed: int = DEFAULT_SEED,
    dates: Any = None,
    decimal: Any = None,
    encoding: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> LearnedNetwork:
    """Learn a Bayesian network from a table, or from a scenario's simulated states.

    `options` are the learner and its limits: see `Options`. The target is `System` by default, if
    there is such a column. `controllable` columns have their states ranked by how much likelier
    they are when the target is `bad`. On a scenario those are the stocks, and a spare is proposed.
    """
    settings, source = checked_options(Options, options), _loaded(table)
    inputs = source.inputs if isinstance(source, Scenario) else [source]
    path = check_output(
        out, suffixes=(".bif", ".dot", ".json", *PICTURE_SUFFIXES, *TABLE_SUFFIXES), inputs=inputs
    )
    target = None if target is None else str(target)
    levers_wanted, proposal, findings = names_in(controllable), None, []
    with hire(workers) as hired:
        if isinstance(source, Scenario):
            from diagsim.api.load import duration
            from diagsim.simulation.build import build_model
            from diagsim.spares import drivers, next_spare

            model = build_model(source)
            scores = drivers.state_scores(
                source, model, seed, runs, duration("--every", every), hired, names_in(exclude)
            )
            levers_wanted = levers_wanted or drivers.stock_columns(source, scores.cases)
            proposal = next_spare.propose(source, model, scores, seed, hired)
            findings = [
                f"The cases are from {runs:,} histories, seed {seed}.",
                *([proposal.sentence] if proposal else []),
            ]
        else:
            required = [target] if target else []
            scores = Scores.of_table(
                source,
                hired,
                spelling=Spelling(dates, decimal),
                required=required,
                exclude=names_in(exclude),
                encoding=encoding,
            )
        cases = scores.cases
        has_default = SYSTEM_COLUMN.casefold() in map(str.casefold, cases.names)
        at = cases.variable(target or SYSTEM_COLUMN) if target or has_default else None
        network = learn(scores, settings, at)
        bad_state, levers = _levers(scores, at, bad, levers_wanted)
    scores.counter.workers = hired.for_python()  # The threads are gone, and queries still count.
    if levers and at is not None and bad_state:
        findings.insert(0, lever_sentence(levers[0], cases.names[at], bad_state))
    parents = {
        cases.names[child]: [cases.names[p] for p in own]
        for child, own in enumerate(network.parents)
    }
    result = LearnedNetwork(
        learner=settings.learner,
        rows=len(cases),
        target=None if at is None else cases.names[at],
        parents={name: parents.get(name, []) for name in cases.treatment},
        arcs=arc_table(network),
        total_bits=float(network.explained.sum()),
        target_bits=None if at is None else float(network.explained[at]),
        target_share=None if at is None else held_out_share(network, at),
        fitted_share=None if at is None else network.share_explained(at),
        complexity=network.complexity,
        beyond_chance=settings.needs_significance,
        columns=cases.treatment,
        posteriors=None,
        bad=bad_state,
        levers=lever_table(levers),
        proposal=proposal,
        renamed={},
        _network=network,
        _findings=findings,
    )
    result = replace(result, posteriors=result.query(given)) if given else result
    return result._written(path) if path else result


def _loaded(table: TableSource | Scenario) -> TableSource | Scenario:
    if not isinstance(table, str | os.PathLike):
        return table
    if Path(table).suffix.lower() not in (".yaml", ".yml"):
        return table
    from diagsim.api.load import load

    return load(table)


def _levers(
    scores: Scores, target: int | None, bad: str | None, columns: list[str]
) -> tuple[str | None, list[Lever]]:
    if not columns:
        return None, []
    if target is None:
        raise InputError("--controllable ranks states against a target. Name one with --target.")
    cases = scores.cases
    code = rarest_state(scores, target) if bad is None else cases.state(target, bad)
    controls = [at for at in map(cases.variable, columns) if at != target]
    return cases.states[target][code], rank_levers(scores, target, code, controls)
