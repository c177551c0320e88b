"""K2 (Cooper and Herskovits, 1992): parents come from earlier columns, while the score rises."""

import numpy as np

from diagsim.networks.network import Network


def grow(network: Network) -> None:
    """Give each column in turn the parent that raises its score most, until none does."""
    scores = network.scores
    has_rule = network.needs_significance or network.rest_limits.beta or network.target_limits.beta
    for child, parents in enumerate(network.parents):
        score = scores.k2(child, parents)
        while len(candidates := np.flatnonzero(network.may_be_parents(child)[:child])):
            rises = scores.k2_with(child, parents, candidates) - score
            rises *= rises > 1e-9
            if has_rule:
                rises *= network.merits(child, candidates, len(candidates)) > 0
            if not (best := network.first_beyond_chance(child, candidates, rises, len(candidates))):
                break
            score += best[1]
            network.add(best[0], child)
