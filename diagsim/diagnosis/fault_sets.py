"""The likely sets of faults in a noisy-OR network, by a beam search that samples what it drops.

Sets grow a fault at a time, in one fixed order, so each has one parent. Where there are too many,
the most promising are kept, and a weighted sample stands for the rest (priority sampling, by
Duffield, Lund and Thorup). Sums over the sets are then unbiased, where a plain beam's would be too
sure of the leaders.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.common.compiled import entry_point
from diagsim.diagnosis.noisy_or import NoisyOr, Posterior

NO_FAULT = -1
WORK = 200_000_000  # Pairs of a set and a fault that are weighed, times the signs.
MOST_SETS = 4096  # Of each size.
SUREST_ESTIMATE = 0.99
_NEEDED = math.log(2)  # A fault is needed if it makes the signs twice as likely.
_OVERHEAD = 15  # Choosing among the children takes as long as weighing this many signs.


@dataclass(frozen=True)
class FaultSets:
    """Sets of faults, each with its odds times its likelihood."""

    members: Ints  # A row for each set, padded with NO_FAULT.
    log_weights: Floats
    log_counts: Floats  # How many sets each stands for.
    is_whole: bool  # Whether no set was left out.

    @property
    def log_total(self) -> float:
        return float(np.logaddexp.reduce(self.log_weights + self.log_counts))

    @property
    def shares(self) -> Floats:
        """The share of the total weight that each set stands for."""
        return np.asarray(np.exp(self.log_weights + self.log_counts - self.log_total))

    def thinned(self, most: int) -> FaultSets:
        """Return at most this many sets, which stand for all."""
        draws = np.random.default_rng(0)
        kept, log_counts = _sample(self.log_weights + self.log_counts, most, draws)
        return FaultSets(
            self.members[kept],
            self.log_weights[kept],
            self.log_counts[kept] + log_counts,
            self.is_whole and len(kept) == len(self.members),
        )


def likely_sets(
    network: NoisyOr, work: int, negligible: float, *, needed_only: bool = False
) -> FaultSets:
    """Search until larger sets hold a `negligible` share, or within `work` for as long as it takes.

    With `needed_only`, every fault of a set is one that the signs call for.
    """
    count, signs = len(network.log_odds), len(network.leaks)
    # A sign that a set leaves unexplained may yet be explained by a fault that is added later.
    hopes = np.minimum(network.strengths @ np.exp(network.log_odds), 1).clip(1e-6) ** 0.5
    alone, _ = _weigh_children(
        network.leaks[None], hopes, network.strengths, np.full(signs, count), np.array([0])
    )
    order = np.argsort(-(alone[0] + network.log_odds), kind="stable")
    log_odds, strengths = network.log_odds[order], np.ascontiguousarray(network.strengths[:, order])
    ends = np.array([np.flatnonzero(row).max(initial=-1) + 1 for row in strengths], np.int64)
    draws, cost = np.random.default_rng(0), max(count, 1) * (signs + _OVERHEAD)
    most = min(MOST_SETS, max(16, work // (50 * (signs + _OVERHEAD))))
    members, log_counts, unexplained = np.zeros((1, 0), np.int64), np.zeros(1), np.ones((1, signs))
    levels, promise, log_total, is_whole = [], np.zeros(1), -np.inf, True
    while len(members):
        own, explained = log_odds[members].sum(axis=1), network.explained(unexplained)
        with np.errstate(divide="ignore"):
            log_weights = own + np.log(explained).sum(axis=1)
        kept = log_weights > -np.inf
        if needed_only and members.shape[1] > 1:
            kept[kept] = _are_all_needed(network, order[members[kept]])
        levels.append((order[members[kept]], log_weights[kept], log_counts[kept]))
        log_total = np.logaddexp.reduce((log_weights + log_counts)[kept], initial=log_total)
        if not is_whole and np.logaddexp.reduce(promise) < log_total + math.log(negligible):
            break
        if needed_only:
            promise[(explained == 1).all(axis=1)] = -np.inf
        parents, more = _sample(promise, max(work // (4 * cost), 2), draws)
        work -= len(parents) * cost
        starts = members[parents].max(axis=1, initial=-1) + 1
        children, gains = _weigh_children(explained[parents], hopes, strengths, ends, starts)
        children += (own[parents] + log_counts[parents] + more)[:, None] + log_odds
        if needed_only:
            children[gains < _NEEDED] = -np.inf
        chosen, yet_more = _sample(children.ravel(), most, draws)
        is_whole &= (len(parents), len(chosen)) == (_possible(promise), _possible(children))
        promise = children.ravel()[chosen] + yet_more
        rows, added = np.divmod(chosen, max(count, 1))
        members = np.column_stack([members[parents[rows]], added])
        log_counts = log_counts[parents[rows]] + more[rows] + yet_more
        unexplained = unexplained[parents[rows]] * (1 - strengths[:, added].T)
    return _joined(levels, is_whole)


def _possible(log_weights: Floats) -> int:
    return int(np.count_nonzero(log_weights > -np.inf))


def _joined(levels: list[tuple[Ints, Floats, Floats]], is_whole: bool) -> FaultSets:
    """Put the sets of each size into one table."""
    log_weights = np.concatenate([weights for _, weights, _ in levels])
    log_counts = np.concatenate([counts for _, _, counts in levels])
    filled = [members for members, _, _ in levels if len(members)]
    table, row = np.full((len(log_weights), filled[-1].shape[1] if filled else 0), NO_FAULT), 0
    for members in filled:
        table[row : row + len(members), : members.shape[1]] = members
        row += len(members)
    return FaultSets(table, log_weights, log_counts, is_whole)


def _sample(log_weights: Floats, most: int, draws: np.random.Generator) -> tuple[Ints, Floats]:
    """Keep the heaviest, and a sample of the rest. Return how many each stands for, as a log."""
    possible = np.flatnonzero(log_weights > -np.inf)
    if len(possible) <= most:
        return possible, np.zeros(len(possible))
    log_weights = log_weights[possible]
    keys = log_weights + draws.standard_exponential(len(possible))
    leaders = most // 4 + 1
    heaviest = np.flatnonzero(log_weights >= np.partition(log_weights, -leaders)[-leaders])
    heaviest = heaviest[np.argsort(-log_weights[heaviest], kind="stable")[:leaders]]
    keys[heaviest] = np.inf
    threshold = np.partition(keys, -most - 1)[-most - 1]
    kept = np.flatnonzero(keys > threshold)
    log_counts = np.where(keys[kept] == np.inf, 0, np.maximum(threshold - log_weights[kept], 0))
    return possible[kept], log_counts


def _are_all_needed(network: NoisyOr, members: Ints) -> Bools:
    """Return whether each set would explain the signs much worse without any one of its faults."""
    with np.errstate(divide="ignore"):
        without = np.log(_explained_without_each(network, members)).sum(axis=2)
    whole = np.log(network.explained((1 - network.strengths.T[members]).prod(axis=1))).sum(axis=1)
    return np.asarray(whole - without.max(axis=1) >= _NEEDED)


def _explained_without_each(network: NoisyOr, members: Ints) -> Floats:
    """Return the signs' probabilities by set and by the member that is left out of it."""
    misses = 1 - network.strengths.T[members] * (members != NO_FAULT)[..., None]
    ones = np.ones_like(misses[:, :1])
    before = np.cumprod(np.hstack([ones, misses[:, :-1]]), axis=1)
    after = np.cumprod(np.hstack([ones, misses[:, :0:-1]]), axis=1)[:, ::-1]
    return network.explained(before * after)


@entry_point
def _weigh_children(
    explained: Floats, hopes: Floats, strengths: Floats, ends: Ints, starts: Ints
) -> tuple[Floats, Floats]:
    """For each set and later fault, return the log likelihood to hope for, and the fault's gain.

    No fault from `ends` on causes a sign, so there is no more hope for it.
    """
    count = strengths.shape[1]
    hoped, gains = np.zeros((len(starts), count)), np.zeros((len(starts), count))
    for parent in range(len(starts)):
        for fault in range(starts[parent]):
            hoped[parent, fault] = -np.inf
        for sign in range(len(hopes)):
            now = explained[parent, sign]
            if now == 1:
                continue
            hope = now + (1 - now) * hopes[sign]
            log_now, log_hope = np.log(now), np.log(hope)
            last, log_caused, gain = 0.0, 0.0, 0.0
            for fault in range(starts[parent], count):
                strength = strengths[sign, fault]
                if strength > 0 and strength != last:  # Most of a sign's strengths are equal.
                    last, log_caused = strength, np.log(hope + (1 - hope) * strength)
                    gain = np.log(now + (1 - now) * strength) - log_now
                uncaused = log_hope if fault < ends[sign] else log_now
                hoped[parent, fault] += log_caused if strength > 0 else uncaused
                gains[parent, fault] += gain if strength > 0 else 0.0
    return hoped, gains


def estimated_posterior(network: NoisyOr, sets: FaultSets) -> Posterior:
    """Add up the sets. Unless they are all there, only what is certain gets a probability of 1."""
    count, signs = len(network.units), len(network.leaks)
    slots = WORK // (2 * (count + 1) * (signs + _OVERHEAD))
    few = sets if sets.is_whole else sets.thinned(max(slots // (sets.members.shape[1] + 1), 4))
    faults, by_unit = np.zeros(count), np.zeros(network.units.max(initial=0) + 1)
    for padded, share in zip(few.members, few.shares, strict=True):
        members = padded[padded != NO_FAULT]
        if sets.is_whole:
            faults[members] += share
            by_unit[network.units[members]] += share
        elif len(members):
            chances, units = _alternatives(network, members), network.units
            faults += share * chances.sum(axis=0)
            # A unit with several faults must count only once.
            others = np.bincount(units[members], minlength=len(by_unit))[units]
            others = others - (units == units[members, None])
            by_unit += share * totals(units, (chances / (others + 1)).sum(axis=0))
    if not sets.is_whole:
        # A sign never counts against a fault, so one that the sample missed keeps its own odds.
        odds = np.exp(network.log_odds)
        faults = np.where(network.certain(), 1, faults.clip(odds / (1 + odds), SUREST_ESTIMATE))
        by_unit = by_unit.clip(0, SUREST_ESTIMATE)
        np.maximum.at(by_unit, network.units, faults)
    firsts = by_unit[network.units] * (np.diff(network.units, prepend=NO_FAULT) != 0)
    return Posterior(np.minimum(faults, 1), firsts, sets.log_total, sets.is_whole)


def _alternatives(network: NoisyOr, members: Ints) -> Floats:
    """For each member of a set, return the probability of each fault in its place.

    Counting these, and not the members, takes out most of a sample's noise (Rao-Blackwell).
    """
    signs, count = network.strengths.shape
    logs, _ = _weigh_children(
        _explained_without_each(network, members[None])[0],
        np.zeros(signs),
        np.ascontiguousarray(network.strengths),
        np.full(signs, count),
        np.zeros(len(members), np.int64),
    )
    logs += network.log_odds
    logs[:, members] = np.where(np.eye(len(members), dtype=bool), logs[:, members], -np.inf)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
