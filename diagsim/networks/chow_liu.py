"""Chow and Liu's tree (1968): the spanning tree with the most mutual information."""

import numpy as np

from diagsim.networks.network import FALSE_PARENT_RATE, Network, first_best


def grow(network: Network) -> None:
    """Prim's algorithm. It starts beside the target, which so gets its best neighbour as parent."""
    count, scores = len(network.parents), network.scores
    information = np.zeros((count, count))
    for first in range(count - 1):
        later = np.arange(first + 1, count)
        information[first, later] = scores.gains(first, [], later)
        if network.needs_significance:
            information[first, later] *= (
                scores.chances(first, [], later) < FALSE_PARENT_RATE / count
            )
    information += information.T
    newest = 0 if network.target is None else first_best(information[network.target])
    best, nearest = np.zeros(count), np.zeros(count, int)
    for _ in range(count - 1):
        is_nearer = (information[newest] > best) & (best >= 0)
        best[is_nearer], nearest[is_nearer] = information[newest, is_nearer], newest
        best[newest] = -1
        newest = first_best(best)
        if best[newest] > 0:
            network.add(int(nearest[newest]), newest)
