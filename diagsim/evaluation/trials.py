"""Many stocks of one scenario on the same histories, for a search.

This is `evaluate` cut down to what is lost, with the model built once for all stocks.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from diagsim.common import progress
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments
from diagsim.common.workers import Workers
from diagsim.evaluation.certainty import is_certain
from diagsim.evaluation.long_outages.bound import LongOutages
from diagsim.evaluation.pipelines import Pipelines, measure_pipelines, with_ample_stock
from diagsim.evaluation.rare.sampling import Forced, RareOutages
from diagsim.evaluation.tally import lost_production, unavailabilities
from diagsim.plant.batch import Batch, batch_size, batches
from diagsim.plant.build import build_model
from diagsim.plant.model import Model
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Stock

Aim: TypeAlias = Literal["availability", "production"]

_CACHED_BYTES = 2_000_000
_DOUBTFUL, _FORCED_PRECISION = 0.1, 0.07  # Half of an interval, as a share of its mean.
_FEWEST_FORCED_EVENTS = 5e6


class Provision(NamedTuple):
    """Changes to a scenario's stock and, unless that is None, to its number of workbenches."""

    stock: Stock
    workbenches: int | None = None


class Measured(NamedTuple):
    """What a provision loses of the availability and, if there is a demand, of the production."""

    unavailability: Estimate
    lost_production: Estimate | None = None
    missed: float = 0.0  # How much more of the aim's loss the histories could have missed.

    @property
    def availability(self) -> Estimate:
        return self.unavailability.complement()

    @property
    def production(self) -> Estimate | None:
        return self.lost_production and self.lost_production.complement()

    def loss(self, aim: Aim) -> float:
        """The mean share of the aim that is lost."""
        return ((aim == "production" and self.lost_production) or self.unavailability).mean


class Trials:
    """Simulates provisions for one scenario, and counts the `histories` that this takes."""

    def __init__(
        self, scenario: Scenario, seed: int, workers: Workers, aim: Aim = "availability"
    ) -> None:
        self._model, self._seed, self._workers = build_model(scenario), seed, workers
        self.scenario, self.grid, self.histories = scenario, self._model.grid, 0
        self._is_for_production = aim == "production"
        self._long_outages = LongOutages(scenario, self.grid)
        self._rare = RareOutages(scenario, seed, Workers())

    @property
    def events(self) -> float:
        """Roughly how many events one history has."""
        return self._model.events

    @property
    def work(self) -> float:
        """The events of a small plant that take as long as one history of this one.

        An event costs more once the plant no longer fits in a processor's cache.
        """
        size = sum(array.nbytes for array in self._model.fresh)
        return self.events * (1 + max(math.log(size / _CACHED_BYTES, 4), 0))

    @property
    def repair_load(self) -> float:
        """Roughly how many workbenches are busy on average."""
        grid, model = self.grid, self._model
        sent = model.demands.reshape(grid.shape)[: len(grid.sites)] * (1 - grid.local_shares)
        hours = [part.turnaround.mean if part.turnaround else 0.0 for part in grid.parts]
        return float(sent.sum(axis=0) @ hours) / (self.scenario.warm_up + model.horizon)

    def run(self, provisions: Sequence[Provision], runs: range, doing: str) -> list[Moments]:
        """The moments of what each one loses of the aim. `doing` labels the progress bar."""
        return [own[self._is_for_production] for own in self._losses(provisions, runs, doing)]

    def _losses(
        self, provisions: Sequence[Provision], runs: range, doing: str
    ) -> list[list[Moments]]:
        self.histories += len(provisions) * len(runs)
        models = (self._model.with_stock(*provision) for provision in provisions)
        found = []
        with progress.task(doing, len(provisions)) as advance:
            for moments in self._workers.map(partial(_losses_of, self._seed, runs), models):
                found.append(moments)
                advance(1)
        return found

    def measure(self, provisions: Sequence[Provision], runs: range, doing: str) -> list[Measured]:
        """Estimate each one's losses, with the intervals that a report needs.

        Where plain histories leave an unavailability in doubt, forced ones take their place.
        """
        found = self._plainly(provisions, runs, doing)
        doubtful = [
            at for at, own in enumerate(found) if not own.unavailability.is_within(_DOUBTFUL)
        ]
        if doubtful and self.can_force:
            events = max(len(runs) * self.events, _FEWEST_FORCED_EVENTS)
            stocks = (provisions[at].stock for at in doubtful)
            sampled = self._workers.here().map(partial(self._forced, events), stocks)
            for at, forced in zip(progress.each("Forcing outages", doubtful), sampled, strict=True):
                if forced and forced.improves_on(found[at].unavailability):
                    found[at] = Measured(forced.unavailability)
            # Outages that are not rare are hard to force, so those get the same work in plain ones.
            left = [at for at in doubtful if not found[at].unavailability.is_within(_DOUBTFUL)]
            if left and (more := int(events / self.events)) > 2 * len(runs):
                longer = range(runs.start, runs.start + more)
                again = self._plainly([provisions[at] for at in left], longer, doing)
                for at, own in zip(left, again, strict=True):
                    found[at] = own if own.unavailability.is_within(_DOUBTFUL) else found[at]
        return found

    @property
    def can_force(self) -> bool:
        """Whether rare outages can be sampled, so that fewer plain histories are needed."""
        return self.scenario.workbench_cost is None and self._rare.is_possible

    def _forced(self, events: float, stock: Stock) -> Forced | None:
        return self._rare.sample(
            stock, _FORCED_PRECISION, events, lambda needed: needed < 9 * events
        )

    def _plainly(self, provisions: Sequence[Provision], runs: range, doing: str) -> list[Measured]:
        found, measured = self._losses(provisions, runs, doing), []
        for provision, losses in zip(
            progress.each("Finding intervals", provisions), found, strict=True
        ):
            estimates, missed = [Estimate.exact(moments.mean) for moments in losses], 0.0
            if not is_certain(self.scenario):
                both = self._long_outages.tails(*provision)
                tails = both.unavailability, both.production
                estimates = [tail.estimate(own) for tail, own in zip(tails, losses, strict=False)]
                missed = tails[self._is_for_production].unseen(len(runs)) / len(runs)
            measured.append(Measured(estimates[0], estimates[1] if estimates[1:] else None, missed))
        return measured

    def pipelines(self, workbenches: int | None, runs: range) -> Pipelines:
        """How many units are away from each shelf when none runs short."""
        self.histories += len(runs)
        ample = with_ample_stock(self._model, workbenches)
        with progress.task("Measuring the units away", None):
            demands = self._long_outages.demands
            return measure_pipelines(ample, demands, self._seed, runs, self._workers)


def _losses_of(seed: int, runs: range, model: Model) -> list[Moments]:
    """The moments of the unavailability and, if there is a demand, of the lost production."""
    measures = [unavailabilities, *[lost_production] * model.has_demand]
    outputs = (Batch(model, seed, part).finish() for part in batches(runs, batch_size(model)))
    each = [[measure(model, own) for measure in measures] for own in outputs]
    return [Moments.of(values) for values in np.concatenate(each, axis=1)]
