"""What a comparison of learners says to a reader."""

import math

import pandas as pd

from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid, Summary
from diagsim.records.records import Observation
from diagsim.scenario.units import readable


def summary(
    scores: pd.DataFrame,
    *,
    faults: int,
    scored_faults: int,
    within_hours: float | None,
    window: Observation | None,
    notes: list[str],
) -> Summary:
    """Which faults were predicted, and a row of scores for each learner."""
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
        for row in scores.to_dict("records")
    ]
    header = "Learner", "Bits per fault", "Gain over no learning", "Caught in the riskiest 10%"
    return [
        f"The later {scored_faults:,} of {faults:,} faults were each predicted from earlier ones.",
        *([str(window)] if window else []),
        *notes,
        Grid("Scores with 95% intervals; fewer bits are better", header, rows),
        *([_hindcasts(scores, within_hours)] if within_hours else []),
    ]


def _hindcasts(scores: pd.DataFrame, hours: float) -> Grid:
    rows = [
        (
            row["learner"],
            f"{Estimate(row['within_bits'], row['within_low'], row['within_high']):.4g}"
            if math.isfinite(row["within_bits"])
            else "gave probability 0 to a fault",
            f"{Estimate(row['brier'], row['brier_low'], row['brier_high']):.4g}",
        )
        for row in scores.sort_values("within_bits", kind="stable").to_dict("records")
    ]
    title = f"Whether a component fails within {readable(hours)}; lower is better"
    return Grid(title, ("Learner", "Bits per forecast", "Brier score"), rows)
