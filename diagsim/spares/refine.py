"""Correcting the surrogate's frontier by simulation, with common random numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.intervals import Moments
from diagsim.evaluation.trials import Provision, Trials
from diagsim.spares.catalogue import Catalogue
from diagsim.spares.search import neighbours, on_frontier, shortfalls, unseen

# How far off, relatively, the surrogate is taken to be: as a rule, and with common causes.
_SURROGATE_ERROR, _ERROR_WITH_SHOCKS = 0.3, 1.0
_LONG_OUTAGE = 0.2  # As a share of the horizon: the kind that a sample can miss altogether.


@dataclass(frozen=True)
class Candidate:
    """A design from a catalogue, with its cost and the unavailability that is predicted for it."""

    catalogue: Catalogue
    design: Ints
    cost: float
    predicted: float

    @property
    def provision(self) -> Provision:
        return Provision(self.catalogue.stock(self.design), self.catalogue.workbenches)


def columns(candidates: Sequence[Candidate]) -> tuple[Floats, Floats]:
    return np.array([c.cost for c in candidates]), np.array([c.predicted for c in candidates])


def refine(
    start: list[Candidate],
    trials: Trials,
    runs: range,
    designs: int,
    wanted: Callable[[Candidate], bool],
) -> list[Candidate]:
    """Simulate the start, and then the most promising neighbours of the frontier so far.

    Returns the frontier, with each `predicted` corrected by its simulation.
    """
    seen: dict[int, set[bytes]] = {}
    tried: list[Candidate] = []
    fresh = [c for c in start if unseen(c.design[None], seen.setdefault(id(c.catalogue), set()))[0]]
    bias: dict[int, float] = {}
    error = _ERROR_WITH_SHOCKS if trials.scenario.common_causes else _SURROGATE_ERROR
    while fresh:
        found = trials.run([c.provision for c in fresh], runs, "Refining by simulation")
        for candidate, moments in zip(fresh, found, strict=True):
            corrected = Candidate(
                candidate.catalogue,
                candidate.design,
                candidate.cost,
                _blend(candidate.predicted, moments, error),
            )
            tried.append(corrected)
            bias[id(corrected)] = (corrected.predicted + 1e-12) / (candidate.predicted + 1e-12)
        frontier = [tried[at] for at in on_frontier(*columns(tried))]
        room = min(designs - len(tried), designs // 5)
        fresh = _best_neighbours(frontier, bias, seen, room, wanted) if room > 0 else []
    return frontier


def _blend(predicted: float, simulated: Moments, error: float) -> float:
    """Weigh the two by their precision. Downtime that was predicted but not seen may be rare."""
    mean = float(simulated.mean)
    missed = max(predicted - mean, 0.0) * _LONG_OUTAGE / simulated.count
    trust = (error * max(predicted, mean)) ** 2
    weight = trust / (trust + float(simulated.variance_of_mean) + missed + 1e-300)
    return weight * mean + (1 - weight) * predicted


def _best_neighbours(
    frontier: list[Candidate],
    bias: dict[int, float],
    seen: dict[int, set[bytes]],
    room: int,
    wanted: Callable[[Candidate], bool],
) -> list[Candidate]:
    """A neighbour is expected to share the surrogate's bias at the design that it comes from."""
    pool, expected = [], []
    for origin in frontier:
        catalogue = origin.catalogue
        near = neighbours(catalogue, origin.design[None])
        for design, cost, value in zip(
            near, catalogue.costs(near), catalogue.unavailabilities(near), strict=True
        ):
            candidate = Candidate(catalogue, design, float(cost), float(value))
            if wanted(candidate):
                pool.append(candidate)
                expected.append(value * bias[id(origin)])
    costs, values = columns(frontier)
    distance = shortfalls(np.append(costs, columns(pool)[0]), np.append(values, expected))[
        len(frontier) :
    ]
    chosen: list[Candidate] = []
    for at in np.argsort(distance, kind="stable").tolist():
        if len(chosen) < room and unseen(pool[at].design[None], seen[id(pool[at].catalogue)])[0]:
            chosen.append(pool[at])
    return chosen
