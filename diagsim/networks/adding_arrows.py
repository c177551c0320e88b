"""Williamson's adding-arrows (2000): always the arc with the largest gain, anywhere."""

import numpy as np

from diagsim.networks.network import Network, first_best


def grow(network: Network) -> None:
    """Each variable keeps an offer, its best parent, and the best offer is taken."""
    count = len(network.parents)
    parents, merits = np.zeros(count, int), np.zeros(count)
    stale = np.ones(count, bool)
    while True:
        for child in np.flatnonzero(stale).tolist():
            candidates = np.flatnonzero(network.may_be_parents(child))
            parents[child], merits[child] = network.best_parent(child, candidates) or (0, 0.0)
        if not merits.any():
            return
        child = first_best(merits)
        if network.may_be_parents(child)[parents[child]]:
            network.add(int(parents[child]), child)
        # An arc can only take candidates from the others, so their offers stand until refused.
        stale = np.arange(count) == child
