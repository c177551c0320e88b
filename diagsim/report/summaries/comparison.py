"""What a comparison of learners says to a reader."""

import pandas as pd

from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid, Summary
from diagsim.records.records import Observation


def summary(
    scores: pd.DataFrame,
    *,
    faults: int,
    scored_faults: int,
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
    ]
