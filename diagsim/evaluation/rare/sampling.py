"""The unavailability from forced histories, where they reach a precision sooner than plain ones."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from diagsim.common import progress
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments
from diagsim.common.workers import Workers
from diagsim.evaluation.performance import Performance, blamed, curve_of
from diagsim.evaluation.rare.proposal import SLICES, Proposal
from diagsim.evaluation.rare.reasons import cumulative
from diagsim.evaluation.rare.targets import Unsuited, cut_sets, first_proposal, start_failures
from diagsim.evaluation.rare.weights import Weights
from diagsim.evaluation.reliability import per_outage
from diagsim.plant.batch import batch_size, batches
from diagsim.plant.build import build_model
from diagsim.plant.layout import CURVE_BINS
from diagsim.plant.model import Model
from diagsim.scenario.features import FIRST_PLANT, Shortcut, named
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Stock

RARE = Shortcut(
    FIRST_PLANT
    | named(
        Scenario="systems", Distribution="kind=normal", Part="fit", Component="age possible_ages"
    ),
    {
        "Part.fit": "each history has hazards of its own",
        "Part.maintenance": "planned work is no failure, so it cannot be forced",
        "Scenario.workbenches": "other parts' repairs can hold up a spare",
    },
)
# The numbers of the histories that tune the odds, and of those that count.
_TUNING, _COUNTING = 1 << 50, 1 << 51
_TUNING_SHARE = 0.5
_FINE = 0.05  # A precision that pays for a second round of tuning.
_FEWEST_OUTAGES = 100
_LEEWAY = 0.9  # So that chance alone all but never makes the two disagree.
_DOUBT = 1.25  # Weights are skewed, so a sample mostly shows less than their variance.
_OVERHEAD = 40  # Drawing and weighing a history costs as much as so many events.


@dataclass(frozen=True)
class Forced:
    """What forced histories found, under one proposal and on their way to a `precision`."""

    weights: Weights
    proposal: Proposal
    precision: float

    @cached_property
    def _largest(self) -> float:
        """The largest weight seen, or that a target could bring if its guess were right.

        A target may need some luck that is not forced, and that no history has had yet.
        """
        targets, seen = self.proposal.targets, self.weights.overall
        odds = np.diff(self.proposal.odds[::SLICES])
        unseen = np.minimum(targets["forced"] / odds, seen.count * targets["guess"])
        return float(unseen.max(initial=seen.most))

    @property
    def unavailability(self) -> Estimate:
        return _estimate(self.weights.overall, self._largest)

    @property
    def is_precise(self) -> bool:
        is_sure = self.weights.outages >= _FEWEST_OUTAGES
        return is_sure and self.unavailability.is_within(self.precision)

    def improves_on(self, plain: Estimate) -> bool:
        """Whether it is the narrower, and plain histories have not shown far more downtime."""
        own = self.unavailability
        is_credible = own.high >= _LEEWAY * plain.low**2 / (plain.mean or 1)
        return is_credible and own.high - own.low < plain.high - plain.low

    def put_into(self, plain: Performance, model: Model) -> Performance:
        """Replace all that plain histories say of downtime."""
        weights, down = self.weights, self.unavailability

        def availability(moments: Moments, share: float) -> Estimate:
            return _estimate(moments, self._largest, 1 / share).complement()

        slices = [availability(weights.by_slice[at], 1 / CURVE_BINS) for at in range(CURVE_BINS)]
        shares = model.grid.systems / model.systems
        sites = {
            name: replace(site, availability=availability(weights.by_site[at], shares[at]))
            for at, (name, site) in enumerate(plain.sites.items())
        }
        hours, outages = down.scaled(model.horizon), plain.outages
        added = model.outage_cost * (down.mean - (1 - plain.availability.mean))
        return replace(
            plain,
            forced_runs=weights.overall.count,
            stopped_by="precision" if self.is_precise else "cap",
            availability=down.complement(),
            downtime_hours=hours,
            curve=curve_of(model.horizon, slices),
            sites=sites,
            mean_outage_hours=per_outage(hours, outages, 0.0) if outages and outages.mean else None,
            causes=blamed(
                weights.blame * (model.horizon / weights.overall.count), model.accounts, 0
            ),
            running_cost=_moved(plain.running_cost, added),
            cost_beyond_stock=_moved(plain.cost_beyond_stock, added),
        )


class RareOutages:
    """Samples forced histories of one scenario, with any stock."""

    def __init__(self, scenario: Scenario, seed: int, workers: Workers) -> None:
        self._scenario, self._seed, self._workers = scenario, seed, workers

    @property
    def is_possible(self) -> bool:
        """Whether the scenario has nothing that rules forced histories out for every stock."""
        return self._cuts is not None

    @cached_property
    def _cuts(self) -> list[list[int]] | None:
        """None if the scenario is declined. A life with no spread has no hazard to weigh by."""
        lives = {life for component in self._scenario.components for life in component.lives}
        if not RARE.applies_to(self._scenario) or not all(own.scale * own.shape for own in lives):
            return None
        try:
            return cut_sets(self._scenario)
        except Unsuited:
            return None

    @cached_property
    def _model(self) -> Model:
        risks, components = start_failures(self._scenario), enumerate(self._scenario.components)
        aged = [at for at, own in components if at in risks or own.lives[0].kind != "exponential"]
        return build_model(self._scenario, aged)

    def sample(
        self, stock: Stock, precision: float, most_events: float, is_worth: Callable[[float], bool]
    ) -> Forced | None:
        """Go on until the interval is within a `precision`, or the events are spent.

        None leaves it to plain histories. `is_worth` is told how many events it looks like taking.
        """
        if self._cuts is None:
            return None
        model = self._model.with_stock(stock)
        cost = model.events + _OVERHEAD
        most_runs = int(most_events / cost)
        runs = min(int(np.clip(1.6 / precision**2, 500, 4000)), most_runs // 10)
        try:
            proposal = first = first_proposal(self._scenario, model, self._cuts)
        except Unsuited:
            return None
        if runs < _FEWEST_OUTAGES:
            return None
        for turn in range(1 + (precision < _FINE)):
            trial = range(_TUNING + turn * runs, _TUNING + (turn + 1) * runs)
            *_, found = accumulate(self._play(model, proposal, trial, runs))
            if not found.outages:
                return None
            tried, proposal = proposal, _tuned(first, proposal, found)
        seen = Forced(found, tried, precision).unavailability
        if not is_worth(cost * runs * ((seen.high - seen.low) / (2 * precision * seen.mean)) ** 2):
            return None
        counted = self._play(model, proposal, range(_COUNTING, _COUNTING + most_runs), runs)
        with progress.task("Forcing rare outages", most_runs) as advance, closing(counted):
            for total in accumulate(counted):
                advance(min(batch_size(model), runs))
                if (forced := Forced(total, proposal, precision)).is_precise:
                    break
        return forced if total.outages >= _FEWEST_OUTAGES else None

    def _play(self, model: Model, proposal: Proposal, runs: range, most: int) -> Generator[Weights]:
        play = partial(Weights.of, model, proposal, self._seed)
        return self._workers.map(play, batches(runs, min(batch_size(model), most)))


def _tuned(first: Proposal, last: Proposal, found: Weights) -> Proposal:
    """Move the odds towards those of the least variance. Each target keeps half of its first."""
    guessed, used = (np.diff(own.odds).reshape(-1, SLICES) for own in (first, last))
    wanted = np.sqrt(used.sum(axis=1) * found.squares)
    tuned = guessed * (wanted / wanted.sum() / np.maximum(guessed.sum(axis=1), 1e-300))[:, None]
    return first._replace(odds=cumulative((guessed + _TUNING_SHARE * (tuned - guessed)).ravel()))


def _estimate(weights: Moments, largest: float, factor: float = 1.0) -> Estimate:
    """The mean weight times a factor, allowing for one more weight as large as the `largest`."""
    mean, squares = weights.mean / largest, _DOUBT * weights.squares / largest**2
    found = Moments(weights.count, mean, squares, 0, 1).nonnegative().scaled(largest * factor)
    return Estimate(*(min(float(own), 1.0) for own in (found.mean, found.low, found.high)))


def _moved(cost: Estimate, added: float) -> Estimate:
    """A cost with a better mean for its downtime, in the interval that plain histories gave it."""
    mean = cost.mean + added
    return Estimate(mean, min(cost.low, mean), max(cost.high, mean))
