"""A learned network as tables and sentences."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from diagsim.common.errors import listing
from diagsim.networks.analysis import Analysis
from diagsim.networks.levers import Lever
from diagsim.networks.network import Network


def arc_table(network: Network) -> pd.DataFrame:
    """A row for each arc, in the order in which they were added."""
    names = network.cases.names
    rows = [
        (
            names[arc.parent],
            names[arc.child],
            arc.gain,
            arc.gain / network.scores.entropy(arc.child),
        )
        for arc in network.arcs
    ]
    return pd.DataFrame(rows, columns=["parent", "child", "gain_bits", "share_of_entropy"])


def gain_table(network: Network) -> pd.DataFrame:
    """The paper's Table 2: at each step of the targeted search, what each candidate would add."""
    names, rows = network.cases.names, []
    replay = Network(network.scores, network.options, network.target)
    expanded = dict.fromkeys([network.target or 0, *(arc.parent for arc in network.arcs)])
    for child in expanded:
        for parent in (*network.parents[child], None):
            # A limit may stop the search here, but what it forgoes is still worth showing.
            candidates = np.flatnonzero(~replay.reaches[child])
            candidates = candidates[~np.isin(candidates, replay.parents[child])]
            gains = network.scores.gains(child, replay.parents[child], candidates).bits
            known = " ".join(names[at] for at in replay.parents[child])
            rows += [
                (names[child], known, names[at], gain)
                for at, gain in zip(candidates, gains, strict=True)
            ]
            if parent is not None:
                replay.add(parent, child)
    return pd.DataFrame(rows, columns=["column", "parents_so_far", "candidate", "gain_bits"])


def lever_table(levers: Sequence[Lever]) -> pd.DataFrame:
    fields = ["column", "state", "given_bad", "given_good", "excess", "beyond_chance"]
    return pd.DataFrame([[getattr(own, name) for name in fields] for own in levers], columns=fields)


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
