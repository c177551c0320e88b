"""The second paper's last step: add the spare that the state table points to, and test it."""

from __future__ import annotations

from dataclasses import dataclass, field

from diagsim.common.estimates import Estimate
from diagsim.common.workers import Workers
from diagsim.evaluation.evaluate import Effort, evaluate
from diagsim.networks.scores import Scores
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_of
from diagsim.scenario.stock import restocked
from diagsim.spares.drivers import shortest_part

_FRESH_RUNS = 1 << 40
_EFFORT = Effort(events=2e7, fewest_runs=20, most_runs=50_000)


@dataclass(frozen=True)
class Proposal:
    """The next spare to stock, and what simulation says that it gains.

    Attributes
    ----------
    part : str
        The part whose empty shelf goes most with downtime.
    stock : dict of str to int
        The shelves that change, with their new units. In a fleet they are each site's.
    availability_before, availability_after : Estimate
        The availability without and with the spare.
    gain : Estimate
        Their paired difference, on histories that the state table did not use.
    """

    part: str
    stock: dict[str, int]
    availability_before: Estimate
    availability_after: Estimate
    gain: Estimate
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


def propose(scenario: Scenario, scores: Scores, seed: int, workers: Workers) -> Proposal | None:
    """One more of the part that is shortest, at every site, if any shelf goes with downtime."""
    part = shortest_part(scenario, scores)
    if part is None:
        return None
    today = stock_of(scenario)
    shelves = [Shelf(part, site.name) for site in scenario.sites] or [Shelf(part)]
    stock = {shelf: (today[shelf] or 0) + 1 for shelf in shelves}
    before, after = (
        evaluate(
            design,
            runs=_EFFORT,
            first_run=_FRESH_RUNS,
            seed=seed,
            workers=workers,
            keep=["unavailability"],
        )
        for design in (scenario, restocked(scenario, stock))
    )
    return Proposal(
        part,
        {str(shelf): units for shelf, units in stock.items()},
        before.availability,
        after.availability,
        after.sampled.gain_over(before.sampled),
        bool(scenario.sites),
    )
