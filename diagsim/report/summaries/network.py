"""What a learned network says to a reader."""

from collections.abc import Mapping, Sequence

import pandas as pd

from diagsim.common.summary import Grid, Summary
from diagsim.networks.analysis import Analysis
from diagsim.networks.levers import Lever
from diagsim.networks.summary import arc_table, lever_sentence, sentences

_ARCS_SHOWN, _LEVERS_SHOWN = 40, 8


def summary_of(analysis: Analysis, posteriors: Mapping[str, Mapping[str, float]] | None) -> Summary:
    """All that a reader is shown of a network: its sentences, and then its tables."""
    network = analysis.network
    cases = network.cases
    summary: Summary = [*sentences(analysis), *cases.notes]
    if treated := [item for item in cases.treatment.items() if item[0] not in cases.as_they_stand]:
        summary.append(Grid("Columns not taken as they stand", ("Column", "Treatment"), treated))
    if network.arcs:
        summary.append(_arc_grid(arc_table(network)))
    if posteriors:
        shown = [
            (name, ", ".join(f"{state}: {share:.1%}" for state, share in own.items()))
            for name, own in posteriors.items()
        ]
        summary.append(Grid("Posteriors", ("Column", "States"), shown))
    if analysis.bad and analysis.levers:
        target, bad = cases.names[analysis.bad.target], analysis.bad.label
        summary += (
            _lever_grid(analysis.levers, target, bad),
            lever_sentence(analysis.levers, target, bad),
        )
    return summary


def _arc_grid(arcs: pd.DataFrame) -> Grid:
    rows = [
        (parent, child, f"{bits:.4g}", f"{share:.1%}")
        for parent, child, bits, share in arcs.head(_ARCS_SHOWN).to_numpy()
    ]
    title = f"The first {_ARCS_SHOWN} arcs" if len(arcs) > _ARCS_SHOWN else "Arcs"
    return Grid(title, ("Parent", "Child", "Gain in bits", "Share of its entropy, as fitted"), rows)


def _lever_grid(levers: Sequence[Lever], target: str, bad: str) -> Grid:
    raising = [lever for lever in levers if lever.excess > 0] or levers
    rows = [
        (
            lever.column,
            lever.state,
            f"{lever.given_bad:.1%}",
            f"{lever.given_good:.1%}",
            f"{100 * lever.excess:+.1f}",
            "yes" if lever.beyond_chance else "no",
        )
        for lever in raising[:_LEVERS_SHOWN]
    ]
    header = "Column", "State", f"When {bad}", "Otherwise", "Points likelier", "Beyond chance"
    return Grid(f"States that go with {target} being {bad}", header, rows)


def histories_sentence(runs: int, seed: int) -> str:
    return f"The cases are from {runs:,} histories, seed {seed}."


def sampled_sentence(error: float) -> str:
    return f"This network is dense, so posteriors are sampled, to within {error:.1%}."


def renamed_grids(renamed: Mapping[str, str]) -> Summary:
    rows = list(renamed.items())
    return [Grid("Renamed in the BIF file", ("Name", "There"), rows)] if rows else []
