"""What a learned network says to a reader."""

from collections.abc import Mapping, Sequence

import pandas as pd

from diagsim.common.errors import listing
from diagsim.common.summary import Grid, Summary
from diagsim.networks.analysis import Analysis
from diagsim.networks.levers import Lever
from diagsim.networks.network import Network
from diagsim.networks.summary import arc_table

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


def sentences(analysis: Analysis) -> list[str]:
    """The network's size, what explains its target, and the rule by which it was learned."""
    network = analysis.network
    cases, target = network.cases, network.target
    found = [
        f"The {network.options.learner} network of {len(cases):,} cases has "
        f"{len(network.arcs):,} arc{'' if len(network.arcs) == 1 else 's'}, "
        f"{network.explained.sum():.4g} bits in all, and a complexity of {network.complexity:,}."
    ]
    if target is not None:
        name, parents = cases.names[target], [cases.names[at] for at in network.parents[target]]
        if cases.sizes[target] == 1:
            found.append(
                f"{name} is {cases.states[target][0]} in every case, "
                "so there is nothing to explain."
            )
        elif parents:
            fitted = f" On the rows that chose them, {network.share_explained(target):.1%} is."
            found.append(
                f"On held-out rows, {analysis.share:.1%} of the entropy of {name} "
                f"is explained by {listing(parents)}.{'' if network.needs_significance else fitted}"
            )
        else:
            found.append(f"{name} has no parents.")
    return [*found, _rule_sentence(network)]


def _rule_sentence(network: Network) -> str:
    """Say whether parents had to pass the test against chance."""
    options = network.options
    if not options.needs_significance:
        return (
            "Parents follow the published rule, with no test against chance, "
            "so some may be accidents of these rows."
        )
    sentence = "A parent was added only for a gain beyond chance"
    if network.scores.has_tested_serial_rows:
        sentence += ", allowing for the order of the rows"
    if options.rest_beta and options.rest_beta < options.least_rest_beta:
        sentence += (
            f". The rest's beta stays at {options.least_rest_beta:g}%: a limit only tightens"
        )
    return sentence + "."


def lever_sentence(levers: Sequence[Lever], target: str, bad: str) -> str:
    """About the state that goes most with a bad target, of those that do so beyond chance."""
    lever = next((own for own in levers if own.beyond_chance and own.excess > 0), None)
    if lever is None:
        columns = listing(list(dict.fromkeys(own.column for own in levers)))
        return f"These rows do not link {target} to any of these beyond chance: {columns}."
    return (
        f"{lever.column} is {lever.state} in {lever.given_bad:.0%} of the cases where "
        f"{target} is {bad}, "
        f"and in {lever.given_good:.1%} of the others. That is association, not proof of cause."
    )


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
