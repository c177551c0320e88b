"""The second paper's last step: add the spare that the state table points to, and test it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments
from diagsim.common.workers import Workers
from diagsim.networks.scores import Scores
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_of
from diagsim.simulation.model import Model
from diagsim.simulation.monte_carlo import histories
from diagsim.spares.drivers import shortest_part

_FRESH_RUNS = 1 << 40
_EVENTS, _MOST_RUNS = 2e7, 50_000


@dataclass(frozen=True)
class Proposal:
    part: str
    stock: dict[str, int]  # The shelves that change: in a fleet, each site's.
    availability_before: Estimate
    availability_after: Estimate
    gain: Estimate  # Paired, on histories that the state table did not use.
    at_sites: bool = field(repr=False)

    @property
    def sentence(self) -> str:
        verdict = "confirms" if self.gain.low > 0 else "does not confirm"
        where = " at each site" if self.at_sites else ""
        return (
            f"Proposal: one more {self.part}{where}. Simulation {verdict} a gain: "
            "availability goes from "
            f"{self.availability_before.mean:.3%} to {self.availability_after.mean:.3%}, "
            f"by {self.gain.scaled(100):.3f} points."
        )


def propose(
    scenario: Scenario, model: Model, scores: Scores, seed: int, workers: Workers
) -> Proposal | None:
    part = shortest_part(scenario, scores)
    if part is None:
        return None
    today = stock_of(scenario)
    shelves = [Shelf(part, site.name) for site in scenario.sites] or [Shelf(part)]
    stock = {shelf: (today[shelf] or 0) + 1 for shelf in shelves}
    runs = range(_FRESH_RUNS, _FRESH_RUNS + int(np.clip(_EVENTS / model.events, 20, _MOST_RUNS)))
    designs = model, model.with_stock(stock)
    before, after = (
        np.concatenate([each for each, _ in histories(design, seed, runs, workers)])
        for design in designs
    )
    old, new = (design.tails().unavailability for design in designs)
    return Proposal(
        part,
        {str(shelf): units for shelf, units in stock.items()},
        old.estimate(Moments.of(before)).complement(),
        new.estimate(Moments.of(after)).complement(),
        old.excess_over(new, before - after),
        bool(scenario.sites),
    )
