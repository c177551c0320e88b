"""`diagsim.compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from diagsim.api.result import Result
from diagsim.common import progress
from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.intervals import Moments
from diagsim.common.summary import Grid, Summary
from diagsim.common.workers import hire
from diagsim.learning.evidence import Evidence
from diagsim.learning.registry import LEARNERS, LearnerChoice, learner_name, new_learner
from diagsim.learning.scoring import cut_points, score_fold
from diagsim.records.read import read_records
from diagsim.records.reading import Reading
from diagsim.tables.reader import TableSource

if TYPE_CHECKING:
    from diagsim.report.style import Figure

FOLDS = 4
_FEWEST_ROWS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    faults: int
    scored_faults: int
    scores: pd.DataFrame  # Best first.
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
    choices = {learner_name(choice): choice for choice in (*LEARNERS, *learners)}
    for choice in choices.values():
        new_learner(choice)
    records = read_records(inventory, faults, Reading(**reading))
    evidence = Evidence.from_records(records)
    folds = list(pairwise(cut_points(evidence, FOLDS)))
    if len(evidence.count) < _FEWEST_ROWS or not folds:
        raise InputError(
            f"compare needs a log of at least {_FEWEST_ROWS} rows, at different times. "
            "Use learn instead."
        )
    scored = {}
    # A user's own learner may not be safe on threads.
    with (
        hire(1 if learners else workers) as hired,
        progress.task("Comparing", len(choices)) as advance,
    ):
        for name, choice in choices.items():
            parts = hired.map(lambda fold: score_fold(choice, evidence, *fold), folds)  # noqa: B023
            scored[name] = [np.concatenate(column) for column in zip(*parts, strict=True)]
            advance(1)
    counts = evidence.count[folds[0][0] :]
    rows = [
        _scores(name, bits, scored["uniform"][0], caught, counts)
        for name, (bits, caught) in scored.items()
    ]
    notes = list(records.notes)
    if evidence.time is None:
        notes.append("The log has no times, so its rows are taken in order.")
    table = pd.DataFrame(rows).sort_values("bits", kind="stable", ignore_index=True)
    result = Comparison(int(evidence.count.sum()), int(counts.sum()), table, notes)
    if path:
        result._save(path, lambda: table)
    return result


def _scores(
    name: str, bits: Floats, unlearned: Floats, caught: Floats, counts: Floats
) -> dict[str, object]:
    def mean(values: Floats) -> Estimate:
        """Rows are the samples, since faults that share one are not independent."""
        if not np.isfinite(values).all():
            return Estimate.exact(values.sum())
        centre = np.average(values, weights=counts)
        return Moments.of(centre + (values - centre) * counts / counts.mean()).estimate()

    share = mean(caught)
    return {
        "learner": name,
        **mean(bits).columns("bits"),
        **mean(unlearned - bits).columns("bits_saved", "saved_"),
        **Estimate(share.mean, max(share.low, 0), min(share.high, 1)).columns("caught", "caught_"),
        "ruled_out": int(counts[np.isinf(bits)].sum()),
    }
