"""Many histories, in batches of a fixed size that are merged in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from diagsim.common import progress
from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError
from diagsim.common.intervals import Moments
from diagsim.common.workers import Workers
from diagsim.simulation.batch import Batch, Recorder, batch_size, batches
from diagsim.simulation.model import Model
from diagsim.simulation.tails import Tails
from diagsim.simulation.tally import Tally, unavailabilities

PRECISION = 0.02
EVENT_CAP = 1e9  # Where a run that seeks that precision gives up.
MOST_EVENTS = 1e11
_FEWEST_RUNS = 30

Ending = Literal["runs", "precision", "cap", "certainty"]


@dataclass(frozen=True)
class Sampler:
    """How to turn a range of runs into a tally."""

    play: Callable[[range], Tally]
    batch_size: int
    cap: int
    most: int
    tails: Tails
    is_certain: bool = False  # One history tells all.
    is_never_down: bool = False


def most_runs(model: Model) -> int:
    return int(MOST_EVENTS / model.events)


def compiled_sampler(model: Model, seed: int, recorder: Recorder | None = None) -> Sampler:
    play = partial(_tally, model, seed, recorder)
    cap, most = max(2, int(EVENT_CAP / model.events)), most_runs(model)
    return Sampler(
        play, batch_size(model), cap, most, model.tails(), not model.is_random, model.is_never_down
    )


def _tally(model: Model, seed: int, recorder: Recorder | None, runs: range) -> Tally:
    return Tally.of(model, Batch(model, seed, runs, recorder).finish())


def check_runs(runs: int, most: int) -> None:
    if not 1 <= runs <= most:
        raise InputError(
            f"runs must be from 1 to {most:,} for this scenario, not {runs:,}: more would take "
            "hours. Ask for fewer, or shorten the horizon."
        )


def sample(sampler: Sampler, runs: int | None, workers: Workers) -> tuple[Tally, Ending]:
    """Without `runs`, go on until the unavailability is known to `PRECISION`, or to the cap."""
    if runs is not None:
        check_runs(runs, sampler.most)
    total = runs or (1 if sampler.is_certain else sampler.cap)
    tally = None
    parts = workers.map(sampler.play, batches(range(total), sampler.batch_size))
    with closing(parts), progress.task("Simulating", total) as advance:
        for part in parts:
            tally = tally + part if tally else part
            advance(part.runs)
            if runs is None and tally.runs >= _FEWEST_RUNS:
                found = sampler.tails.unavailability.estimate(tally.unavailability)
                if sampler.is_never_down:
                    return tally, "certainty"
                if found.high - found.low <= 2 * PRECISION * found.mean:
                    return tally, "precision"
    assert tally is not None
    return tally, "runs" if runs else "certainty" if sampler.is_certain else "cap"


def histories(
    model: Model, seed: int, runs: range, workers: Workers
) -> Iterator[tuple[Floats, Tally]]:
    """Batch by batch, each history's unavailability and their tally."""
    check_runs(len(runs), most_runs(model))
    return workers.map(partial(_both, model, seed), batches(runs, batch_size(model)))


def _both(model: Model, seed: int, runs: range) -> tuple[Floats, Tally]:
    books = Batch(model, seed, runs).finish()
    return unavailabilities(model, books), Tally.of(model, books)


def unavailability_of(
    models: Iterable[Model], seed: int, runs: range, workers: Workers
) -> Iterator[Moments]:
    """Each model's unavailability, on the same histories."""
    return workers.map(partial(_unavailability, seed, runs), models)


def _unavailability(seed: int, runs: range, model: Model) -> Moments:
    parts = batches(runs, batch_size(model))
    each = [unavailabilities(model, Batch(model, seed, part).finish()) for part in parts]
    return Moments.of(np.concatenate(each))
