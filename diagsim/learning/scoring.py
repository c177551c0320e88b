"""Scoring a learner on faults that came after those it was trained on."""

from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.learning.evidence import Evidence
from diagsim.learning.registry import LearnerChoice, new_learner, probabilities

RISKIEST_SHARE = 0.1


def cut_points(evidence: Evidence, folds: int) -> list[int]:
    """Rows that cut the log's later half into folds. Faults at the same time stay together."""
    rows = len(evidence.count)
    cuts = np.linspace(rows // 2, rows, folds + 1).astype(int)
    if evidence.time is not None and evidence.span:
        cuts = np.searchsorted(evidence.time, evidence.time[np.maximum(cuts - 1, 0)], side="right")
    return sorted(set(cuts.tolist()) - {0})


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
        totals = _sum_before(inventory.in_service, weights, times, "right")
        totals -= _sum_before(inventory.retired, weights, times, "left")
        in_fold = (inventory.in_service <= times[-1]) & (inventory.retired >= times[0])
        ranked = weights[in_fold]
    with np.errstate(divide="ignore"):
        bits = np.log2(np.maximum(totals, 1e-300)) - np.log2(weights[later])
    return bits, _caught(ranked, weights[later])


def _sum_before(dates: Floats, weights: Floats, times: Floats, side: str) -> Floats:
    order = np.argsort(dates)
    passed: Ints = np.searchsorted(dates[order], times, side=side)  # type: ignore[call-overload]
    return np.append(0.0, np.cumsum(weights[order]))[passed]


def _caught(all_weights: Floats, weights: Floats) -> Floats:
    """Components that tie for the last places share them, so the order of the rows cannot help."""
    rising = np.sort(all_weights)
    lower = np.searchsorted(rising, weights * (1 - 1e-9))
    higher = len(rising) - np.searchsorted(rising, weights * (1 + 1e-9), side="right")
    tied = np.maximum(len(rising) - lower - higher, 1)
    return np.asarray(np.clip((RISKIEST_SHARE * len(rising) - higher) / tied, 0, 1))
