"""Integrating and interpolating over panels, within each of which a function is smooth.

No rule here looks at its integrand on a panel's edge, so that may jump there.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np

from diagsim.common.arrays import Floats

Curves: TypeAlias = Callable[
    [Floats], Floats
]  # From hours, to a row of their shape for each curve.


@cache
def gauss(count: int) -> tuple[Floats, Floats]:
    """The nodes and weights of Gauss and Legendre's rule, from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def through(nodes: Floats, at: Floats) -> Floats:
    """Times this, values at the nodes give their polynomial's values at other places."""
    return np.asarray(np.vander(at, len(nodes)) @ np.linalg.inv(np.vander(nodes)))


@cache
def _by_parts(count: int) -> Floats:
    """From how far F has risen at each node and at the end, to each node's weight in ∫ g dF."""
    nodes, weights = gauss(count)
    powers = np.arange(count)
    slopes = powers * nodes[:, None] ** np.maximum(powers - 1, 0)
    basis = np.linalg.inv(np.vander(nodes, increasing=True))
    return np.vstack([-weights[:, None] * slopes @ basis, basis.sum(axis=0)])


@dataclass(frozen=True)
class Panels:
    """The edges run along the last axis. Any axes before it hold other sets of panels."""

    edges: Floats
    nodes: int = 4

    @cached_property
    def points(self) -> Floats:
        widths = np.diff(self.edges)[..., None]
        return self._joined(self.edges[..., :-1, None] + widths * gauss(self.nodes)[0])

    @cached_property
    def weights(self) -> Floats:
        return self._joined(np.diff(self.edges)[..., None] * gauss(self.nodes)[1])

    def masses(self, cumulative: Curves) -> Floats:
        """The weights of the points in an integral with respect to each of some rising curves."""
        at_edges, inside = cumulative(self.edges), cumulative(self.points)
        inside = inside.reshape(*inside.shape[:-1], -1, self.nodes)
        risen = np.concatenate([inside, at_edges[..., 1:, None]], -1) - at_edges[..., :-1, None]
        return self._joined(risen @ _by_parts(self.nodes))

    def curves(self, values: Floats) -> Curves:
        """For one set of panels: the curves through each row of values at the points."""
        basis = np.linalg.inv(np.vander(gauss(self.nodes)[0]))
        terms = np.moveaxis(values.reshape(len(values), -1, self.nodes) @ basis.T, -1, 0)
        widths = np.diff(self.edges)

        def at(hours: Floats) -> Floats:
            panel = np.clip(np.searchsorted(self.edges, hours, "right") - 1, 0, len(widths) - 1)
            across = np.clip((hours - self.edges[panel]) / widths[panel], 0, 1)
            found: Floats = terms[0][:, panel]
            for term in terms[1:]:
                found = found * across + term[:, panel]
            return found

        return at

    @staticmethod
    def _joined(by_panel: Floats) -> Floats:
        return by_panel.reshape(*by_panel.shape[:-2], -1)


def edges_within(end: float, *marks: Floats) -> Floats:
    """0, the end, and the marks between them, each once."""
    return np.unique(np.clip(np.concatenate([[0, end], *map(np.ravel, marks)]), 0, end))
