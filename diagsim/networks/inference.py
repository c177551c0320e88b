"""Posteriors: exact ones through pyAgrum, and sampled ones where the network is too dense.

pyAgrum is given numbers for names, so no user's text reaches it.
"""

import math
from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, listing
from diagsim.common.options import option
from diagsim.common.process import process_unchanged
from diagsim.networks.network import Network

with process_unchanged():  # Importing pyAgrum replaces the hook for exceptions.
    import pyagrum as gum

MOST_CLIQUE_CELLS = 200_000_000
SAMPLING_ERROR = 0.005  # The most that a sampled probability is out, 19 times in 20.
_BATCH, _MOST_BATCHES = 50_000, 100


def posteriors(
    network: Network, given: Mapping[str, object]
) -> tuple[dict[str, dict[str, float]], bool]:
    """Each column's probabilities given the states of some, and whether they are exact."""
    cases = network.cases
    evidence = {
        (at := cases.variable(name)): cases.state(at, state) for name, state in given.items()
    }
    linked = {end for arc in network.arcs for end in (arc.parent, arc.child)}
    engine = _Engine(network, linked) if linked else None
    is_exact = engine is None or engine.cells <= MOST_CLIQUE_CELLS
    found = {}
    if engine:
        found = engine.solve(evidence) if is_exact else _sampled(network, linked, evidence)
    for variable in set(range(len(cases.names))) - linked:
        certain = (
            np.eye(cases.sizes[variable])[evidence[variable]] if variable in evidence else None
        )
        found[variable] = network.probabilities(variable)[0] if certain is None else certain
    by_name = {
        name: dict(zip(cases.states[at], found[at].tolist(), strict=True))
        for at, name in enumerate(cases.names)
    }
    return by_name, is_exact


def _sampled(network: Network, linked: set[int], evidence: Mapping[int, int]) -> dict[int, Floats]:
    """Likelihood weighting: cases are drawn parents first, and weighted by the evidence."""
    sizes, draws = network.cases.sizes, np.random.default_rng(0)
    order = list(
        TopologicalSorter({at: network.parents[at] for at in sorted(linked)}).static_order()
    )
    tables = {at: network.probabilities(at) for at in order}
    sums, total, squares = {at: np.zeros(sizes[at]) for at in order}, 0.0, 0.0
    for _ in range(_MOST_BATCHES):
        weights, states = np.ones(_BATCH), dict[int, Any]()
        for at in order:
            row = np.zeros(_BATCH, np.intp)
            for parent in network.parents[at]:
                row = row * sizes[parent] + states[parent]
            if at in evidence:
                weights *= tables[at][row, evidence[at]]
                states[at] = np.full(_BATCH, evidence[at], np.uint8)
            else:
                thresholds = tables[at][row, :-1].cumsum(axis=1)
                states[at] = (draws.random((_BATCH, 1)) >= thresholds).sum(axis=1, dtype=np.uint8)
        for at in order:
            sums[at] += np.bincount(states[at], weights, sizes[at])
        total, squares = total + weights.sum(), squares + np.square(weights).sum()
        if total and math.sqrt(squares) / total <= SAMPLING_ERROR:
            return {at: sums[at] / total for at in order}
    raise InputError(
        f"{network.cases.source}: this evidence is too rare to sample, and the network too dense "
        f"to solve exactly. Give less evidence, lower {option('max_parents')}, "
        f"or use {option('family', 'nuclear')}."
    )


class _Engine:
    """The linked variables as pyAgrum's network, with the size of its junction tree."""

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
        self.cells = sum(
            math.prod(self.cases.sizes[list(tree.clique(at))].tolist()) for at in tree.nodes()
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
