"""The targeted learner of Gruber and Ben-Gal (2012), section 4."""

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.networks.network import Network


def grow(network: Network) -> None:
    """Give the target its parents, then each of those theirs, breadth first."""
    assert network.target is not None
    family = np.ones(len(network.parents), bool)
    queue = [network.target]
    for child in queue:
        _add_parents(network, child, family)
        queue += [parent for parent in network.parents[child] if parent not in queue]
        if network.options.family == "nuclear":
            family = np.isin(np.arange(len(family)), network.parents[network.target])


def _add_parents(network: Network, child: int, family: Bools) -> None:
    while len(candidates := np.flatnonzero(network.may_be_parents(child) & family)):
        if not (best := network.best_parent(child, candidates)):
            return
        network.add(best[0], child)
