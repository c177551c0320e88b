"""Many histories, in batches of a fixed size that are merged in order."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from diagsim.common import progress
from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.common.workers import Workers
from diagsim.evaluation.estimation import Estimator
from diagsim.evaluation.performance import Ending, Performance
from diagsim.evaluation.tally import Tally
from diagsim.plant.batch import Batch, Recorder, batch_size, batches
from diagsim.plant.model import Model

if TYPE_CHECKING:
    from diagsim.evaluation.rare.sampling import Forced, RareOutages

PRECISION = 0.02
EVENT_CAP = 1e9  # Where a run that seeks that precision gives up.
MOST_EVENTS = 1e11
LOGGED_RUNS = 200  # In a fault log or a state table, unless told otherwise.
_FEWEST_RUNS = 30
# Shares of the cap: when to ask whether outages should be forced, and what is too quick for that.
_LOOK_AFTER, _QUICK = 0.01, 0.15


@dataclass(frozen=True)
class Sampler:
    """How to turn a range of runs into a tally."""

    play: Callable[[range], Tally]
    batch_size: int
    cap: int  # The runs at which seeking a precision gives up.
    most: int  # The runs that a user may ask for.


def most_runs(model: Model) -> int:
    return int(MOST_EVENTS / model.events)


def compiled_sampler(
    model: Model, seed: int, recorder: Recorder | None, keep: Collection[str]
) -> Sampler:
    """Plays histories on the plant's own clock, many to a call."""
    play = partial(_tally, model, seed, recorder, keep)
    return Sampler(play, batch_size(model), max(2, int(EVENT_CAP / model.events)), most_runs(model))


def _tally(
    model: Model, seed: int, recorder: Recorder | None, keep: Collection[str], runs: range
) -> Tally:
    return Tally.of(model, Batch(model, seed, runs, recorder).finish(), keep)


def check_runs(runs: int, most: int) -> None:
    """Refuse a number of histories that is less than 1, or that would take hours."""
    if not 1 <= runs <= most:
        remedy = " More would take hours. Ask for fewer, or shorten the horizon." * (runs > most)
        raise InputError(
            f"{option('runs')} must be from 1 to {most:,} for this scenario, not {runs:,}.{remedy}"
        )


def sample(
    sampler: Sampler,
    estimator: Estimator,
    runs: int | None,
    first_run: int,
    workers: Workers,
    rare: Callable[[], RareOutages] | None = None,
) -> Performance:
    """Without `runs`, go on until the headline is known to `PRECISION`, or to the cap.

    If that looks like taking long, and there is a way to sample `rare` outages, it is tried.
    """
    ending: Ending = "certainty" if estimator.is_certain else "cap"
    total = 1 if estimator.is_certain else sampler.cap
    if runs is not None:
        check_runs(runs, sampler.most)
        ending, total = "runs", runs
    tally, forced, kept = None, None, []
    parts = workers.map(
        sampler.play, batches(range(first_run, first_run + total), sampler.batch_size)
    )
    with closing(parts), progress.task("Simulating", total) as advance:
        for part in parts:
            tally = tally + part if tally else part
            kept += [part.kept] if part.kept else []
            advance(part.runs)
            if runs is None and (reason := _reason_to_stop(estimator, tally)):
                ending = reason
                break
            if rare and runs is None and tally.runs >= max(_LOOK_AFTER * total, _FEWEST_RUNS):
                forced, rare = _forced(rare, estimator, tally), None
                if forced:
                    break
    assert tally is not None
    histories = {name: np.concatenate([own[name] for own in kept]) for name in part.kept}
    found = estimator.performance(tally, ending, histories)
    return forced.put_into(found, estimator.model) if forced else found


def _reason_to_stop(estimator: Estimator, tally: Tally) -> Ending | None:
    if tally.runs < _FEWEST_RUNS:
        return None
    if estimator.is_never_down:
        return "certainty"
    return "precision" if estimator.headline(tally).is_within(PRECISION) else None


def _forced(rare: Callable[[], RareOutages], estimator: Estimator, tally: Tally) -> Forced | None:
    """Forced histories, unless plain ones look like being precise about as soon."""
    seen, tail = tally.unavailability, estimator.tails.unavailability

    def plain_suffice(events: float) -> bool:
        runs = max(int(events / estimator.model.events), seen.count)
        expected = replace(seen, count=runs, squares=seen.squares * runs / seen.count)
        return tail.estimate(expected).is_within(PRECISION)

    if plain_suffice(_QUICK * EVENT_CAP):
        return None
    forced = rare().sample({}, PRECISION, EVENT_CAP, lambda events: not plain_suffice(2 * events))
    return forced if forced and forced.improves_on(tail.estimate(seen)) else None
