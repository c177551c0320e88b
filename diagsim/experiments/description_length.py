"""Tables 2-1 and 4-1 of Nakakuki, Koseki and Tanaka: given trees beside the shortest one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from diagsim.common.errors import InputError, unknown
from diagsim.experiments.outcome import Context, Outcome
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings, Keys, Name, Units

if TYPE_CHECKING:
    from diagsim.learning.evidence import Inventory
    from diagsim.learning.tree import Split

SHORTEST = "shortest"


class Branching(Keys):
    """An empty value is a leaf."""

    split: Name = Field(description="The attribute.")
    apart: dict[str, Branching | None] = Field(
        min_length=1, description="Values with a branch each."
    )
    rest: Branching | None = Field(None, description="The branch of all the other values.")


class Settings(ExperimentSettings):
    """The description lengths of given presumption trees, beside the shortest."""

    faults: dict[str, Units] = Field(description="How many faults each component has had.")
    trees: dict[str, Branching | None] = Field({}, description="Trees to measure, by name.")

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        for name in self.faults.keys() - set(scenario.ids):
            yield "faults", unknown("component", name, scenario.ids)
        if not any(self.faults.values()):
            yield "faults", "there are none. Give at least one component a fault."
        domains: dict[str, set[str]] = {}
        for component in scenario.components:
            for attribute, value in component.attributes.items():
                domains.setdefault(attribute, set()).add(value)
        for tree in self.trees.values():
            yield from (("trees", message) for message in _misfits(tree, domains))


@dataclass(frozen=True)
class Found(Outcome):
    """The trees' lengths. The last row of the main table is the shortest tree that was found."""

    is_proven: bool  # Whether the search showed that no tree is shorter.


def _misfits(tree: Branching | None, domains: dict[str, set[str]]) -> Iterator[str]:
    """A message for each split that the components' attributes do not allow."""
    if tree is None:
        return
    if tree.split not in domains:
        yield f"{unknown('attribute', tree.split, domains)} Each is used once on a path."
        return
    for value in tree.apart.keys() - domains[tree.split]:
        yield unknown(f"value of {tree.split}", value, sorted(domains[tree.split]))
    if tree.apart.keys() >= domains[tree.split]:
        yield f"every value of {tree.split} is set apart. Leave one for `rest`."
    unused = {name: values for name, values in domains.items() if name != tree.split}
    for below in (*tree.apart.values(), tree.rest):
        yield from _misfits(below, unused)


def run(scenario: Scenario, settings: Settings, context: Context) -> Found:
    """Measure each given tree, and search for the shortest."""
    import numpy as np
    import pandas as pd

    from diagsim.learning.evidence import Evidence
    from diagsim.learning.from_scenario import inventory_of
    from diagsim.learning.presumption_tree import shortest_tree
    from diagsim.learning.tree import Tree

    inventory = inventory_of(scenario)
    counts = np.array([settings.faults.get(name, 0) for name in scenario.ids], float)
    evidence = Evidence(inventory, np.arange(len(counts)), counts)
    trees = {name: Tree(_split(tree, inventory), evidence) for name, tree in settings.trees.items()}
    trees[SHORTEST] = shortest = shortest_tree(evidence)
    lengths = pd.DataFrame(
        {
            "tree": name,
            "groups": len(tree.groups()),
            "model_bits": tree.model_bits,
            "data_bits": tree.data_bits,
        }
        for name, tree in trees.items()
    )
    lengths["total_bits"] = lengths["model_bits"] + lengths["data_bits"]
    observed = pd.DataFrame([component.attributes for component in scenario.components])
    observed.insert(0, "component", scenario.ids, allow_duplicates=True)
    observed.insert(observed.shape[1], "faults", counts.astype(int), allow_duplicates=True)
    nodes = pd.DataFrame(
        {"tree": name, **node} for name, tree in trees.items() for node in tree.outline()
    )
    return Found({"": lengths, "_faults": observed, "_nodes": nodes}, shortest.optimal)


def _split(tree: Branching | None, inventory: Inventory) -> Split | None:
    from diagsim.learning.tree import Split

    if tree is None:
        return None
    attribute = [attribute.name for attribute in inventory.attributes].index(tree.split)
    states = inventory.attributes[attribute].states
    for value in tree.apart.keys() - set(states):
        raise InputError(f"trees: {unknown(f'value of {tree.split}', value, states)}")
    apart = {states.index(value): _split(below, inventory) for value, below in tree.apart.items()}
    return Split(attribute, apart, _split(tree.rest, inventory))
