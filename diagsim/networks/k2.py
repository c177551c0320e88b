"""K2 (Cooper and Herskovits, 1992): parents come from earlier columns, while the score rises."""

import numpy as np

from diagsim.networks.network import Network, first_best


def grow(network: Network) -> None:
    scores = network.scores
    for child, parents in enumerate(network.parents):
        score = scores.k2(child, parents)
        while len(candidates := np.flatnonzero(network.may_be_parents(child)[:child])):
            trials = scores.k2_with(child, parents, candidates)
            if network.needs_significance or network.rest_limits.beta or network.target_limits.beta:
                trials = np.where(network.worthwhile_gains(child, candidates) > 0, trials, -np.inf)
            best = first_best(trials)
            if trials[best] <= score + 1e-9:
                break
            score = trials[best]
            network.add(int(candidates[best]), child)
