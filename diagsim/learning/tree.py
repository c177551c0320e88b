"""A presumption tree, its groups and its description length."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.learning.code_length import branching_bits, leaf_bits
from diagsim.learning.evidence import Evidence, Inventory


@dataclass(frozen=True)
class Split:
    """Some values of an attribute have a branch each, and the others share the last.

    None is a leaf.
    """

    attribute: int
    apart: dict[int, Split | None]
    rest: Split | None


Conditions = tuple[tuple[int, tuple[int, ...]], ...]  # Attributes, and the values each may have.


@dataclass(frozen=True)
class Leaf:
    """The end of a branch: the conditions on the way, and the components that meet them."""

    conditions: Conditions
    members: Ints


@dataclass(frozen=True)
class Tree:
    """A presumption tree with the evidence it describes. It is `optimal` if proven shortest."""

    root: Split | None
    evidence: Evidence
    optimal: bool = False

    @cached_property
    def leaves(self) -> list[Leaf]:
        """Every leaf, even one that holds no component."""
        inventory = self.evidence.inventory
        return list(_leaves(inventory, self.root, (), np.arange(len(inventory))))

    def rates(self) -> Floats:
        """Each component's faults per unit of exposure: those of its group."""
        faults, past = self.evidence.faults, self.evidence.past_exposure
        rates = np.full(len(faults), faults.sum() / (past.sum() or 1))
        for leaf in self.leaves:
            if exposure := past[leaf.members].sum():
                rates[leaf.members] = faults[leaf.members].sum() / exposure
        return rates

    @property
    def model_bits(self) -> float:
        """The bits that it takes to describe the tree, which the paper calls L1."""
        sizes, faults = self.evidence.inventory.sizes, self.evidence.faults

        def branchings(split: Split | None, left: int) -> float:
            if split is None:
                return 0.0
            own = branching_bits(left, int(sizes[split.attribute]), len(split.apart))
            return own + sum(
                branchings(below, left - 1) for below in (*split.apart.values(), split.rest)
            )

        leaves = sum(leaf_bits(faults[leaf.members].sum()) for leaf in self.leaves)
        return branchings(self.root, len(sizes)) + leaves

    @property
    def data_bits(self) -> float:
        """The bits by which the tree misfits the faults, which the paper calls L2."""
        faults = self.evidence.faults
        seen = faults > 0
        presumed = (self.rates() * self.evidence.past_exposure)[seen]
        return max(float(faults[seen] @ np.log2(faults[seen] / presumed)), 0.0)

    def steps(self, leaf: Leaf) -> list[str]:
        """The conditions on the way to a leaf, in words."""
        attributes = self.evidence.inventory.attributes
        steps = []
        for attribute, values in leaf.conditions:
            name, states = attributes[attribute].name, attributes[attribute].states
            others = [state for code, state in enumerate(states) if code not in values]
            if len(values) == 1:
                steps.append(f"{name} = {states[values[0]]}")
            elif len(values) <= len(others):
                steps.append(f"{name} in {{{', '.join(states[code] for code in values)}}}")
            else:
                steps.append(f"{name} not in {{{', '.join(others)}}}")
        return steps

    def outline(self) -> list[dict[str, object]]:
        """A row for each node, parents first, with the step to it and what lies below."""
        faults = self.evidence.faults
        numbers: dict[tuple[str, ...], int] = {}
        rows: list[dict[str, Any]] = []
        for leaf in self.leaves:
            steps = tuple(self.steps(leaf))
            for path in (steps[:depth] for depth in range(len(steps) + 1) if len(leaf.members)):
                if numbers.setdefault(path, len(rows)) == len(rows):
                    parent, step = (numbers[path[:-1]], path[-1]) if path else (None, "all")
                    rows.append(
                        {
                            "node": len(rows),
                            "parent": parent,
                            "step": step,
                            "components": 0,
                            "faults": 0,
                        }
                    )
                rows[numbers[path]]["components"] += len(leaf.members)
                rows[numbers[path]]["faults"] += int(faults[leaf.members].sum())
        return rows

    def groups(self) -> list[Group]:
        """The leaves that hold any component."""
        ids, faults = self.evidence.inventory.ids, self.evidence.faults
        return [
            Group(
                " and ".join(self.steps(leaf)) or "all components",
                [ids[at] for at in leaf.members],
                int(faults[leaf.members].sum()),
            )
            for leaf in self.leaves
            if len(leaf.members)
        ]


@dataclass(frozen=True)
class Group:
    """A leaf of a presumption tree: components that share a fault rate.

    Attributes
    ----------
    rule : str
        The conditions that its components meet, in words.
    components : list of str
        Their ids.
    faults : int
        How many faults they have had together.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> tree = diagsim.learn(pumps, faults, learner="presumption-tree").tree
    >>> max(tree.groups, key=lambda group: group.faults)
    Group(rule='make = X', components=['P1'], faults=17)
    """

    rule: str
    components: list[str]
    faults: int


def _leaves(
    inventory: Inventory, split: Split | None, conditions: Conditions, members: Ints
) -> Iterator[Leaf]:
    """Yield the leaves below a node that these components reach."""
    if split is None:
        yield Leaf(conditions, members)
        return
    codes = inventory.codes[split.attribute, members]
    in_rest = np.ones(inventory.sizes[split.attribute], bool)
    for value, below in split.apart.items():
        in_rest[value] = False
        step = (split.attribute, (value,))
        yield from _leaves(inventory, below, (*conditions, step), members[codes == value])
    last = (split.attribute, tuple(np.flatnonzero(in_rest).tolist()))
    yield from _leaves(inventory, split.rest, (*conditions, last), members[in_rest[codes]])
