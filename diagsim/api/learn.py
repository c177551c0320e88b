"""`diagsim.learn`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from diagsim.api.result import Result
from diagsim.common.errors import counted, listing
from diagsim.common.estimates import Estimate
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.summary import Grid, Summary, shortened
from diagsim.learning.blend import Blend, Influence
from diagsim.learning.forecast import Forecast
from diagsim.learning.presumption_tree import PresumptionTree
from diagsim.learning.registry import (
    DEFAULT_LEARNER,
    LearnerChoice,
    learner_name,
    new_learner,
)
from diagsim.learning.tree import Group
from diagsim.records.read import read_records
from diagsim.records.reading import Reading
from diagsim.records.records import Observation
from diagsim.scenario.units import YEAR
from diagsim.tables.reader import TableSource

if TYPE_CHECKING:
    from diagsim.report.style import Figure

_RISKS_SHOWN, _GROUPS_SHOWN = 10, 30
_CONVINCING = 0.9


@dataclass(frozen=True)
class TreeResult:
    """A presumption tree: its description length in bits, and the groups that it makes."""

    model_bits: float
    data_bits: float
    optimal: bool
    groups: list[Group]
    _outline: list[dict[str, object]]


@dataclass(frozen=True, repr=False, eq=False)
class Learned(Result):
    """Each component's share of the next fault, and how often faults now come."""

    learner: str
    faults: int
    probabilities: pd.Series[float]
    faults_per_year: float | None  # Of all components together, at present.
    faults_per_year_interval: Estimate | None  # The same, with its 95% interval.
    faults_per_exposure_year: Estimate | None  # The same, for each unit of exposure in service.
    window: Observation | None  # None if the log has no times.
    tree: TreeResult | None
    influences: list[Influence]
    half_life_years: float | None  # If old faults were discounted.
    columns: dict[str, str]
    notes: list[str]
    _ranking: pd.DataFrame

    @property
    def ranking(self) -> pd.DataFrame:
        """Every component, riskiest first."""
        return self._ranking

    def summary(self) -> Summary:
        yearly = self.faults_per_year_interval
        pace = f" They now come at {_in_figures(yearly)} a year." if yearly else ""
        summary: Summary = [
            f"{self.learner} learned from {counted(self.faults, 'fault')} on "
            f"{counted(len(self.probabilities), 'component')}.{pace}",
            *([str(self.window)] if self.window else []),
            *self.notes,
        ]
        if self.half_life_years:
            summary.append(
                "The pattern drifts, so a fault's weight halves every "
                f"{self.half_life_years:.2g} years."
            )
        summary.append(
            Grid("Columns of the inventory", ("Column", "Use"), list(self.columns.items()))
        )
        summary += self._what_matters()
        if self.tree:
            groups = sorted(
                self.tree.groups, key=lambda group: -group.faults / len(group.components)
            )
            rows = [
                (g.rule, f"{len(g.components):,}", f"{g.faults:,}") for g in groups[:_GROUPS_SHOWN]
            ]
            title = (
                f"{len(groups):,} groups: L1 {self.tree.model_bits:,.3f} + L2 "
                f"{self.tree.data_bits:,.3f} bits, "
                + ("proven shortest" if self.tree.optimal else "the shortest found")
            )
            summary.append(Grid(title, ("Rule", "Components", "Faults"), rows))
        return [*summary, self._risks()]

    def _what_matters(self) -> Iterator[str | Grid]:
        rows = [
            (
                i.name,
                f"{i.probability:.0%}",
                *(f"{shortened(value)} (x{effect:.2g})" for value, effect in (i.highest, i.lowest)),
            )
            for i in self.influences
            if i.probability >= _CONVINCING
        ]
        if rows:
            yield Grid(
                "What matters", ("Factor", "Probability", "Riskiest value", "Safest value"), rows
            )
        if unclear := [i.name for i in self.influences if i.probability < _CONVINCING]:
            yield f"No clear effect, given the rest: {listing(unclear, most=30)}."

    def _risks(self) -> Grid:
        def shown(row: Any, name: str, prefix: str, spec: str) -> str:
            interval = (
                f" ({row[f'{prefix}low']:{spec}} to {row[f'{prefix}high']:{spec}})"
                if "low" in row
                else ""
            )
            return f"{row[name]:{spec}}{interval}"

        rows = [
            {
                "Component": row["id"],
                "Faults": f"{row['faults']:,}",
                "Share of the next fault": shown(row, "probability", "", ".3%"),
                **(
                    {"Faults a year": shown(row, "faults_per_year", "per_year_", ".3g")}
                    if self.faults_per_year
                    else {}
                ),
                **({"Risk": f"{row['risk']:,.4g}"} if "risk" in row else {}),
            }
            for row in self._ranking.head(_RISKS_SHOWN).to_dict("records")
        ]
        return Grid("The riskiest components", list(rows[0]), [list(row.values()) for row in rows])

    def plot(self) -> Figure:
        """The tree if there is one, and otherwise the riskiest components."""
        from diagsim.report import charts, diagrams, drawing

        if self.tree:
            return drawing.draw_graphs(diagrams.tree_graph("Presumption tree", self.tree._outline))
        return charts.ranking(self._ranking)


def _in_figures(rate: Estimate) -> str:
    """With enough decimals to show a rare fault's rate as more than 0.0."""
    least = rate.low or rate.mean or rate.high
    return f"{rate:,.{min(max(-math.floor(math.log10(least)), 1), 6)}f}"


def learn(
    inventory: TableSource,
    faults: TableSource,
    *,
    learner: LearnerChoice = DEFAULT_LEARNER,
    consequence: str | None = None,
    out: PathLike | None = None,
    **reading: Any,
) -> Learned:
    """Learn each component's share of the next fault.

    `consequence` names a column of the inventory by which to weight the ranking. `out` writes the
    ranking, or a picture. The other options say how to read the tables: see `Reading`.
    """
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=[inventory, faults])
    fitted = new_learner(learner)
    records = read_records(inventory, faults, Reading.of(reading), consequence)
    forecast = Forecast.of(fitted, records)
    blend = fitted if isinstance(fitted, Blend) else None
    tree = fitted.tree if isinstance(fitted, PresumptionTree) else None
    result = Learned(
        learner=learner_name(learner),
        faults=int(forecast.faults.sum()),
        probabilities=pd.Series(
            forecast.shares, pd.Index(records.inventory.ids, name="id"), name="probability"
        ),
        faults_per_year=forecast.yearly.mean if forecast.yearly else None,
        faults_per_year_interval=forecast.yearly,
        faults_per_exposure_year=forecast.yearly_per_exposure,
        window=records.observation,
        tree=TreeResult(
            tree.model_bits, tree.data_bits, tree.optimal, tree.groups(), tree.outline()
        )
        if tree
        else None,
        influences=blend.influences() if blend else [],
        half_life_years=blend.half_life / YEAR if blend and blend.half_life < np.inf else None,
        columns=records.columns,
        notes=[*records.notes, *forecast.notes],
        _ranking=forecast.ranking(),
    )
    if path:
        result._save(path, lambda: result.ranking)
    return result
