"""Scoring a learner on faults that came after those it was trained on."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from diagsim.common import progress
from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments
from diagsim.common.workers import Workers
from diagsim.learning.evidence import Evidence
from diagsim.learning.presumption_tree import WORK_BUDGET, PresumptionTree
from diagsim.learning.registry import LEARNERS, LearnerChoice, by_name, new_learner, probabilities

RISKIEST_SHARE = 0.1
FOLDS = 4
# A fifth of the work of one fit. The rest goes on a proof, or on bits that hardly move the score.
_TREE_IN_A_FOLD = PresumptionTree(work_budget=WORK_BUDGET // 5)
_FEWEST_ROWS = 10


def contenders(own: Iterable[LearnerChoice]) -> dict[str, LearnerChoice]:
    """The built-in learners and then the user's own, by name. One that is unfit is refused now."""
    choices = by_name([*LEARNERS, *own]) | {"presumption-tree": _TREE_IN_A_FOLD}
    for choice in choices.values():
        new_learner(choice)
    return choices


def score_learners(
    choices: Mapping[str, LearnerChoice], evidence: Evidence, workers: Workers
) -> tuple[pd.DataFrame, int]:
    """A row of scores for each learner by name, best first, and how many faults were scored.

    The learner `uniform` must be among them, since gains are measured from it.
    """
    folds = list(pairwise(cut_points(evidence, FOLDS)))
    if len(evidence.count) < _FEWEST_ROWS or not folds:
        raise InputError(
            f"compare needs a log of at least {_FEWEST_ROWS} rows, at different times. "
            "Use learn instead."
        )
    scored = {}
    with progress.task("Comparing", len(choices)) as advance:
        for name, choice in choices.items():
            parts = workers.map(lambda fold: score_fold(choice, evidence, *fold), folds)  # noqa: B023
            scored[name] = [np.concatenate(column) for column in zip(*parts, strict=True)]
            advance(1)
    counts = evidence.count[folds[0][0] :]
    rows = [
        _scores(name, bits, scored["uniform"][0], caught, counts)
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
        if not np.isfinite(values).all():
            return Estimate.exact(values.sum())
        centre = np.average(values, weights=counts)
        return Moments.of(centre + (values - centre) * counts / counts.mean()).estimate()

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
    earlier, inventory = evidence.first(start), evidence.inventory
    earlier = replace(earlier, everything_in_service=True)
    weights = probabilities(new_learner(choice), earlier)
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
