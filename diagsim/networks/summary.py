"""A learned network as tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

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
