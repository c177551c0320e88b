"""`diagsim.compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from diagsim.api.result import Result
from diagsim.common.estimates import Estimate
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.summary import Grid, Summary
from diagsim.common.workers import start_workers
from diagsim.learning.evidence import Evidence
from diagsim.learning.registry import LearnerChoice
from diagsim.learning.scoring import contenders, score_learners
from diagsim.records.read import read_records
from diagsim.records.reading import Reading
from diagsim.records.records import Observation
from diagsim.tables.reader import TableSource

if TYPE_CHECKING:
    from diagsim.report.style import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """How well each learner predicted a log's later faults from its earlier ones."""

    faults: int
    scored_faults: int
    scores: pd.DataFrame  # Best first.
    window: Observation | None  # None if the log has no times.
    notes: list[str]

    def summary(self) -> Summary:
        rows = [
            (
                row["learner"],
                f"gave probability 0 to {row['ruled_out']:,}"
                if row["ruled_out"]
                else f"{Estimate(row['bits'], row['low'], row['high']):.3f}",
                ""
                if row["ruled_out"]
                else f"{Estimate(row['bits_saved'], row['saved_low'], row['saved_high']):.3f}",
                f"{Estimate(row['caught'], row['caught_low'], row['caught_high']):.1%}",
            )
            for row in self.scores.to_dict("records")
        ]
        header = "Learner", "Bits per fault", "Gain over no learning", "Caught in the riskiest 10%"
        return [
            f"The later {self.scored_faults:,} of {self.faults:,} faults were each "
            "predicted from earlier ones.",
            *([str(self.window)] if self.window else []),
            *self.notes,
            Grid("Scores with 95% intervals; fewer bits are better", header, rows),
        ]

    def plot(self) -> Figure:
        from diagsim.report import charts

        return charts.comparison(self.scores)


def compare(
    inventory: TableSource,
    faults: TableSource,
    *,
    learners: Sequence[LearnerChoice] = (),
    out: PathLike | None = None,
    workers: int | None = None,
    **reading: Any,
) -> Comparison:
    """Score every built-in learner, and any of your own in `learners`, on the log's later faults.

    `out` writes the table or the figure.
    """
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=[inventory, faults])
    choices = contenders(learners)
    records = read_records(inventory, faults, Reading.of(reading))
    evidence = Evidence.from_records(records)
    # A user's own learner may not be safe on threads.
    with start_workers(1 if learners else workers) as pool:
        table, scored = score_learners(choices, evidence, pool)
    notes = list(records.notes)
    if evidence.time is None:
        notes.append("The log has no times, so its rows are taken in order.")
    result = Comparison(int(evidence.faults.sum()), scored, table, records.observation, notes)
    if path:
        result._save(path, lambda: table)
    return result
