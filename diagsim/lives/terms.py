"""Life data laid out for the likelihood: sorted by kind of term and by group, and condensed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.lives.data import LifeData

Kind = Literal["at", "beyond", "before", "between"]  # Where the failure is, relative to the age.
Past = Literal["known", "dated", "undated"]  # What is known of the time before observation.

EXACT = 1e-7  # The error in a log-likelihood that condensing may cause.
_MANY_ROWS = 2000  # Fewer are not worth condensing.
_DATED_STEP = 0.04  # Of log age, at most.
_BLOCK_OVERHEAD = 24  # What a block costs beyond its rows, in rows.


@dataclass(frozen=True, eq=False)
class Terms:
    """The likelihood's terms of one kind, in blocks of equal width that each lie in one group.

    Blocks let many groups, however unequal, be evaluated by the same array operations. A group's
    last block is filled up with terms of no weight.
    """

    kind: Kind
    past: Past
    log_age: Floats  # Block by term, as are the next three.
    log_after: Floats | None  # The earlier age of a failure between two.
    log_unseen: Floats | None  # For a past that is dated.
    weight: Floats  # Negative for a late entry, which divides by the chance of getting that far.
    covariates: Floats  # Block by covariate by term.
    first_block: Ints  # Of each group.
    blocks: Ints  # How many each group has.


def terms_of(data: LifeData, covariates: Floats, error: float = EXACT) -> list[Terms]:
    """Lay out the data, with these covariates (a row for each) in place of its own."""
    found, many = [], not len(covariates) and len(data.time) > _MANY_ROWS
    widths = _bin_widths(data, error) if many else None
    for kind, past, chosen, ages, sign in _kinds(data):
        rows = np.flatnonzero(chosen)
        if not len(rows):
            continue
        group, weight, logs = data.group[rows], data.count[rows], {"age": np.log(ages[rows])}
        if kind == "between":
            logs["after"] = np.log(np.fmax(data.after[rows], data.entry[rows]))
        if past == "dated":
            logs["unseen"] = np.log(data.unseen[rows])
        if widths is not None and len(logs) == 1:
            group, logs["age"], weight = _condensed(group, logs["age"], weight, widths)
        elif many:
            # A dated past is approximate and slow, so rows of about the same ages are merged too.
            step = min(len(rows) * _DATED_STEP / 20_000, _DATED_STEP) if past == "dated" else 0
            group, logs, weight = _merged(group, logs, weight, step)
        places, real, blocks = _blocks(group, data.groups)
        logs = {name: column[places] for name, column in logs.items()}
        found.append(
            Terms(
                kind,
                past,
                logs["age"],
                logs.get("after"),
                logs.get("unseen"),
                sign * weight[places] * real,
                covariates.take(rows[places], axis=1).transpose(1, 0, 2),
                np.cumsum(blocks) - blocks,
                blocks,
            )
        )
    return found


def _kinds(data: LifeData) -> Iterator[tuple[Kind, Past, Bools, Floats, int]]:
    """Each kind of term and of past, with its rows, their ages and its sign."""
    exact, late = np.isnan(data.after), data.entry > 0
    bounded, counted = (data.after > 0) | late, (data.count > 0) & (data.time > 0)
    known, undated = data.unseen == 0, np.isinf(data.unseen)
    pasts: dict[Past, Bools] = {"known": known, "dated": ~(known | undated), "undated": undated}
    for past, own in pasts.items():
        if (rows := own & counted).any():
            yield "at", past, rows & data.failed & exact, data.time, 1
            yield "beyond", past, rows & ~data.failed, data.time, 1
            yield "before", past, rows & ~exact & ~bounded, data.time, 1
            yield "between", past, rows & ~exact & bounded, data.time, 1
            yield "beyond", past, rows & late, data.entry, -1


def _merged(
    group: Ints, logs: dict[str, Floats], weight: Floats, step: float
) -> tuple[Ints, dict[str, Floats], Floats]:
    """Replace by their mean the rows whose log ages are equal, or round to the same `step`."""
    keys = np.array([group, *((log / step).round() if step else log for log in logs.values())])
    # One sort of a mixture brings equal rows together, in a fraction of the time of `lexsort`.
    order = np.argsort(np.pi ** np.arange(len(keys)) @ keys)
    firsts = np.flatnonzero(np.diff(keys[:, order], prepend=np.inf).any(axis=0))
    total = np.add.reduceat(weight[order], firsts)
    means = {
        name: np.add.reduceat((weight * log)[order], firsts) / total for name, log in logs.items()
    }
    return group[order[firsts]], means, total


def _bin_widths(data: LifeData, error: float) -> Floats:
    """For each group, the width in log age over which its terms are as good as cubic.

    Two-point Gaussian quadrature over a width h is off by (shape * h) ** 4 / 4320 a failure,
    and a Weibull's shape is at most about 1.3 over the deviation of its failures' log ages.
    """
    rows = np.flatnonzero(data.failed)
    group, weight, log_age = data.group[rows], data.count[rows], np.log(data.time[rows])
    failures = np.maximum(data.failures, 1)
    mean = totals(group, weight * log_age, data.groups) / failures
    variance = totals(group, weight * (log_age - mean[group]) ** 2, data.groups) / failures
    # A few failures say little of the shape, and their intervals reach far steeper ones.
    shape = np.where(failures < 10, 100, 1.3 / np.sqrt(variance).clip(1e-9, 1))
    return (4320 * error / failures) ** 0.25 / shape


def _condensed(
    group: Ints, log_age: Floats, weight: Floats, widths: Floats
) -> tuple[Ints, Floats, Floats]:
    """Replace the terms in each narrow bin of log age by two with the same first four moments."""
    least, most = np.full(len(widths), log_age.max()), np.full(len(widths), log_age.min())
    if len(widths) == 1:
        least, most = most, least
    else:
        np.minimum.at(least, group, log_age)
        np.maximum.at(most, group, log_age)
    bins = (np.maximum(most - least, 0) / widths).astype(np.int64) + 1
    if bins.sum() > 2 * len(group):
        return group, log_age, weight
    first = np.cumsum(bins) - bins
    own = group if len(widths) > 1 else 0
    within = (log_age - least[own]) / widths[own]
    index = within.astype(np.int64)
    within -= index
    index += first[own]
    mass = totals(index, weight)
    used = np.flatnonzero(mass)
    if 3 * len(used) > len(group):
        return group, log_age, weight
    mass, moments = mass[used], []
    for _ in range(3):
        weight = weight * within
        moments.append(totals(index, weight)[used] / mass)
    mean, square, cube = moments
    variance = np.maximum(square - mean**2, 1e-30)
    lean = np.where(variance > 1e-12, (cube - 3 * mean * square + 2 * mean**3) / variance / 2, 0)
    reach = np.sqrt(variance + lean**2)
    nodes = (mean + lean + [[-1], [1]] * reach).clip(0, 1)
    shares = (1 + [[1], [-1]] * lean / reach) / 2
    group = np.searchsorted(first, used, side="right") - 1
    log_age = least[group] + (used - first[group] + nodes) * widths[group]
    return np.repeat(group, 2), log_age.T.ravel(), (shares * mass).T.ravel()


def _blocks(group: Ints, groups: int) -> tuple[Ints, Bools, Ints]:
    """The term at each place of each block, whether it is no filler, and each group's blocks."""
    sizes = np.bincount(group, minlength=groups)
    candidates = np.minimum(np.ceil(1.3 ** np.arange(33)).astype(np.int64), sizes.max())
    costs = (-(-sizes // candidates[:, None])).sum(axis=1) * (candidates + _BLOCK_OVERHEAD)
    width = candidates[costs.argmin()]
    blocks = -(-sizes // width)
    owner, ends = np.repeat(np.arange(groups), blocks), np.cumsum(sizes)
    starts = (ends - sizes)[owner] + width * positions_in_runs(blocks)
    places = starts[:, None] + np.arange(width)
    last = ends[owner, None] - 1
    return np.argsort(group, kind="stable")[np.minimum(places, last)], places <= last, blocks


def positions_in_runs(lengths: Ints) -> Ints:
    """Count from 0 within each of some runs, so that lengths of 2 and 3 give 0, 1, 0, 1, 2."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
