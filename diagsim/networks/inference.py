"""Exact posteriors, through pyAgrum.

It is given numbers for names, so no user's text reaches it.
"""

import math
from collections.abc import Mapping

import numpy as np
import pyagrum as gum

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, listing
from diagsim.networks.network import Network

MOST_CLIQUE_CELLS = 200_000_000


def posteriors(network: Network, given: Mapping[str, object]) -> dict[str, dict[str, float]]:
    cases = network.cases
    evidence = {
        (at := cases.variable(name)): cases.state(at, state) for name, state in given.items()
    }
    linked = {end for arc in network.arcs for end in (arc.parent, arc.child)}
    found = _Engine(network, linked).solve(evidence) if linked else {}
    for variable in set(range(len(cases.names))) - linked:
        certain = (
            np.eye(cases.sizes[variable])[evidence[variable]] if variable in evidence else None
        )
        found[variable] = network.probabilities(variable)[0] if certain is None else certain
    return {
        name: dict(zip(cases.states[at], found[at].tolist(), strict=True))
        for at, name in enumerate(cases.names)
    }


class _Engine:
    def __init__(self, network: Network, variables: set[int]) -> None:
        self.cases, self.variables = network.cases, variables
        self.model = model = gum.BayesNet()
        for variable in sorted(variables):
            model.add(
                gum.RangeVariable(f"v{variable}", "", 0, int(self.cases.sizes[variable]) - 1),
                variable,
            )
        # A table's last variable changes slowest, and ours is the first parent.
        for variable in variables:
            for parent in reversed(network.parents[variable]):
                model.addArc(parent, variable)
            model.cpt(variable).fillWith(network.probabilities(variable).ravel().tolist())
        tree = gum.JunctionTreeGenerator().junctionTree(model)
        cells = sum(
            math.prod(self.cases.sizes[list(tree.clique(at))].tolist()) for at in tree.nodes()
        )
        if cells > MOST_CLIQUE_CELLS:
            raise InputError(
                f"{self.cases.source}: an exact query would need {cells:.1e} cells, "
                "and the limit is "
                f"{MOST_CLIQUE_CELLS:.0e}. Lower --max-parents, or use --family nuclear."
            )

    def solve(self, evidence: Mapping[int, int]) -> dict[int, Floats]:
        """Evidence goes in piece by piece, since pyAgrum does not notice impossible evidence."""
        engine = gum.LazyPropagation(self.model)
        accepted: list[str] = []
        engine.setNumberOfThreads(1)
        for variable, state in evidence.items():
            if variable in self.variables:
                name, states = self.cases.names[variable], self.cases.states[variable]
                possible = np.array(engine.posterior(variable).tolist()) > 0
                if not possible[state]:
                    raise InputError(
                        f"{self.cases.source}: {name}={states[state]} is impossible in this "
                        "network, given "
                        f"{', '.join(accepted)}. It can be: "
                        f"{listing(np.array(states)[possible], most=50)}."
                    )
                engine.addEvidence(variable, state)
                accepted.append(f"{name}={states[state]}")
        return {
            variable: np.array(engine.posterior(variable).tolist()) for variable in self.variables
        }
