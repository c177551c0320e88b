"""Chow and Liu's tree (1968): the spanning tree with the most mutual information."""

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.networks.network import Network, first_best


def grow(network: Network) -> None:
    """Prim's algorithm. It starts beside the target, which so gets its best neighbour as parent.

    Edges that are within chance are left out, so the tree may be a forest.
    """
    count = len(network.parents)
    information = _information(network)
    is_outside = np.ones(count, bool)
    best, nearest = np.zeros(count), np.zeros(count, int)
    newest = 0
    if network.target is not None:
        edges = information[network.target]
        neighbour = network.first_beyond_chance(network.target, np.arange(count), edges, count)
        newest = neighbour[0] if neighbour else 0
    for _ in range(count - 1):
        is_outside[newest] = False
        is_nearer = information[newest] > best
        best[is_nearer], nearest[is_nearer] = information[newest, is_nearer], newest
        # Testing an edge can be slow, so only those that are about to join are tested.
        while best[newest := first_best(np.where(is_outside, best, -1))] > 0:
            parent = int(nearest[newest])
            if not network.needs_significance or network.scores.is_beyond_chance(
                newest, [], parent, count
            ):
                network.add(parent, newest)
                break
            information[parent, newest] = information[newest, parent] = 0
            edges = information[newest] * ~is_outside
            best[newest], nearest[newest] = edges.max(), first_best(edges)


def _information(network: Network) -> Floats:
    """What each pair of variables is worth as an edge."""
    count = len(network.parents)
    information = np.zeros((count, count))
    for first in range(count - 1):
        later = np.arange(first + 1, count)
        information[first, later] = network.merits(first, later, count)
    return information + information.T
