"""Williamson's adding-arrows (2000): always the arc with the largest gain, anywhere."""

import numpy as np

from diagsim.networks.network import Network, first_best


def grow(network: Network) -> None:
    count = len(network.parents)
    gains = np.zeros((count, count))  # By child and parent.
    changed = list(range(count))
    while True:
        for child in changed:
            candidates = np.flatnonzero(network.may_be_parents(child))
            gains[child] = 0
            gains[child, candidates] = network.worthwhile_gains(child, candidates)
        gains[network.reaches] = 0
        gains[:, network.children_left <= 0] = 0
        if not gains.any():
            return
        child, parent = divmod(first_best(gains.ravel()), count)
        network.add(parent, child)
        changed = [child]
