"""Scoring a learner on faults that came after those it was trained on."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from diagsim.common import progress
from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.workers import Workers
from diagsim.learning.ages import ages_before
from diagsim.learning.evidence import Evidence, Learner
from diagsim.learning.hindcasts import Hindcasts, hindcast_scores, mean_per
from diagsim.learning.presumption_tree import WORK_BUDGET, PresumptionTree
from diagsim.learning.registry import (
    LEARNERS,
    LearnerChoice,
    by_name,
    follows_ages,
    new_learner,
    probabilities,
    probabilities_at,
)
from diagsim.records.records import Records

RISKIEST_SHARE = 0.1
FOLDS = 4
# A fifth of the work of one fit. The rest goes on a proof, or on bits that hardly move the score.
_TREE_IN_A_FOLD = PresumptionTree(work_budget=WORK_BUDGET // 5)
_FEWEST_ROWS = 10
# How often ages are brought up to date in a fold: at most, at least, and times the spells.
_MOST_UPDATES, _FEWEST_UPDATES, _UPDATED_SPELLS = 150, 8, 2_000_000


def contenders(own: Iterable[LearnerChoice]) -> dict[str, LearnerChoice]:
    """The built-in learners and then the user's own, by name. One that is unfit is refused now."""
    choices = by_name([*LEARNERS, *own]) | {"presumption-tree": _TREE_IN_A_FOLD}
    for choice in choices.values():
        new_learner(choice)
    return choices


def score_learners(
    choices: Mapping[str, LearnerChoice],
    records: Records,
    workers: Workers,
    within: float | None = None,
) -> tuple[pd.DataFrame, int]:
    """A row of scores for each learner by name, best first, and how many faults were scored.

    The learner `uniform` must be among them, since gains are measured from it. With `within`,
    the probabilities of a fault in so many hours are scored too.
    """
    evidence = Evidence.from_records(records)
    folds = list(pairwise(cut_points(evidence, FOLDS)))
    if len(evidence.count) < _FEWEST_ROWS or not folds:
        raise InputError(
            f"compare needs a log of at least {_FEWEST_ROWS} rows, at different times. "
            "Use learn instead."
        )
    hindcasts = Hindcasts.of(records, evidence, folds[0][0], within) if within else None

    def score(choice: LearnerChoice, fold: tuple[int, int]) -> tuple[Floats, Floats, Floats | None]:
        fitted = _trained(choice, evidence, fold[0])
        losses = hindcasts.losses(*fitted, *fold) if hindcasts else None
        return *_score_rows(*fitted, evidence, *fold), losses

    scored, ahead = {}, {}
    with progress.task("Comparing", len(choices)) as advance:
        for name, choice in choices.items():
            *by_row, losses = zip(*workers.map(partial(score, choice), folds), strict=True)
            scored[name] = [np.concatenate(column) for column in by_row]
            ahead[name] = hindcast_scores(np.sum(losses, axis=0)) if hindcasts else {}
            advance(1)
    counts = evidence.count[folds[0][0] :]
    rows = [
        _scores(name, bits, scored["uniform"][0], caught, counts) | ahead[name]
        for name, (bits, caught) in scored.items()
    ]
    table = pd.DataFrame(rows).sort_values("bits", kind="stable", ignore_index=True)
    return table, int(counts.sum())


def _scores(
    name: str, bits: Floats, unlearned: Floats, caught: Floats, counts: Floats
) -> dict[str, object]:
    """Make one learner's row of the table from its scores on each row of the log."""

    def mean(values: Floats) -> Estimate:
        """Rows are the samples, since faults that share one are not independent."""
        return mean_per(values * counts, counts)

    share = mean(caught)
    return {
        "learner": name,
        **mean(bits).columns("bits"),
        **mean(unlearned - bits).columns("bits_saved", "saved_"),
        **Estimate(share.mean, max(share.low, 0), min(share.high, 1)).columns("caught", "caught_"),
        "ruled_out": int(counts[np.isinf(bits)].sum()),
    }


def cut_points(evidence: Evidence, folds: int) -> list[int]:
    """Rows that cut the log's later half into folds. Faults at the same time stay together."""
    rows = len(evidence.count)
    return evidence.cuts(np.linspace(rows // 2, rows, folds + 1)) if rows else []


def score_fold(
    choice: LearnerChoice, evidence: Evidence, start: int, end: int
) -> tuple[Floats, Floats]:
    """For each row, the bits to name its component, and whether that was among the riskiest.

    The learner is trained on the rows before the fold, and rates every component, since one may be
    put in service during the fold. Each fault is then scored among those in service at its time.
    """
    return _score_rows(*_trained(choice, evidence, start), evidence, start, end)


def _trained(choice: LearnerChoice, evidence: Evidence, rows: int) -> tuple[Learner, Floats]:
    learner = new_learner(choice)
    return learner, probabilities(
        learner, replace(evidence.first(rows), everything_in_service=True)
    )


def _score_rows(
    learner: Learner, weights: Floats, evidence: Evidence, start: int, end: int
) -> tuple[Floats, Floats]:
    """Score some rows, each by the ages before it. In a large fleet, several share those ages."""
    spells, time = evidence.spells, evidence.time
    if spells is None or time is None or not follows_ages(learner):
        return _score_by(weights, evidence, start, end)
    updates = int(np.clip(_UPDATED_SPELLS // len(spells), _FEWEST_UPDATES, _MOST_UPDATES))
    cuts = sorted({start, *evidence.cuts(np.linspace(start, end, updates + 1))})
    hours = (evidence.time_after(end) - evidence.time_after(start)) / (len(cuts) - 1)
    parts = [
        _score_by(probabilities_at(learner, ages_before(spells, time[a]), hours), evidence, a, b)
        for a, b in pairwise(cuts)
    ]
    bits, caught = np.hstack(parts)
    return bits, caught


def _score_by(weights: Floats, evidence: Evidence, start: int, end: int) -> tuple[Floats, Floats]:
    inventory = evidence.inventory
    later = evidence.component[start:end]
    if inventory.in_service is None or inventory.retired is None or evidence.time is None:
        totals, ranked = np.ones(len(later)), weights
    else:
        times = evidence.time[start:end]
        # A row's period holds its start, and not its end.
        second = evidence.period and 1 / 3600
        opens, closes = times + second, times + evidence.period - second
        totals = _sum_before(inventory.in_service, weights, closes, "right")
        totals -= _sum_before(inventory.retired, weights, opens, "left")
        totals = np.maximum(totals, weights[later])
        in_fold = (inventory.in_service <= closes[-1]) & (inventory.retired >= opens[0])
        ranked = weights[in_fold]
    with np.errstate(divide="ignore"):
        bits = np.log2(np.maximum(totals, 1e-300)) - np.log2(weights[later])
    return bits, _caught(ranked, weights[later])


def _sum_before(dates: Floats, weights: Floats, times: Floats, side: str) -> Floats:
    """For each time, add up the weights whose dates come before it."""
    order = np.argsort(dates)
    passed: Ints = np.searchsorted(dates[order], times, side=side)  # type: ignore[call-overload]
    return np.append(0.0, np.cumsum(weights[order]))[passed]


def _caught(all_weights: Floats, weights: Floats) -> Floats:
    """For each of `weights`, say whether it is among the riskiest of `all_weights`.

    Components that tie for the last places share them, so the order of the rows cannot help.
    """
    rising = np.sort(all_weights)
    lower = np.searchsorted(rising, weights * (1 - 1e-9))
    higher = len(rising) - np.searchsorted(rising, weights * (1 + 1e-9), side="right")
    tied = np.maximum(len(rising) - lower - higher, 1)
    return np.asarray(np.clip((RISKIEST_SHARE * len(rising) - higher) / tied, 0, 1))
