"""The prior over sets of faults, and what a history of results makes of it.

Faults are independent, and rare. That there is something to diagnose is itself a sign, which any
suspect causes, and which now and then comes with no fault. So is each "replaced, and still faulty".
Given exactly one fault, the probabilities are the scenario's shares, as in the first paper.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.diagnosis.noisy_or import NoisyOr
from diagsim.diagnosis.responses import Responses

FAULT_ODDS = 0.1  # Of all the suspects together, before there is any sign of a fault.
FALSE_COMPLAINT = 0.01  # The probability of a complaint about a system with no fault.
MASKED = 0.1  # The probability that a pass which is in doubt hides a given fault.
_VANISHING = 1e-10  # A fault of probability 0 must still be found.
_AT_FIRST, _NEVER = -1, np.iinfo(np.int64).max  # Before the first occasion, and after the last.


class Result(NamedTuple):
    """One outcome of one test, by their positions."""

    test: int
    outcome: int
    occasion: int


class Replacement(NamedTuple):
    """A component that was replaced before an occasion, while the fault stayed."""

    component: int
    occasion: int


@dataclass(frozen=True)
class Evidence:
    """The faults that are still possible, with the signs that they have to explain."""

    network: NoisyOr  # A unit that was taken out has a number past the last component's.
    faults: Ints  # Which of the scenario's faults each of the network's is.
    is_present: Bools  # Whether its unit is still in the system.
    is_shown: Bools  # Whether it would explain an abnormal result.
    proven: list[int]  # The components that are the only cause of a reliable test's result.
    doubted: list[Result]  # Results that must have hidden a fault.
    uncured: list[Result]  # Results that only a new unit, or a hidden fault, explains.


class _Units:
    """Every fault of every unit that has been in the system, and when it was there."""

    def __init__(self, responses: Responses, replacements: Sequence[Replacement]) -> None:
        self.responses, self.originals = responses, len(responses.faults.unit_of)
        self.faults, self.units = np.arange(self.originals), responses.faults.unit_of.copy()
        self.fitted = np.full_like(self.faults, _AT_FIRST)
        self.removed = np.full_like(self.faults, _NEVER)
        for number, (component, occasion) in enumerate(replacements, self.units[-1] + 1):
            old = np.flatnonzero(self.units == component)
            self.removed[old], self.units[old] = occasion, number
            self.faults = np.append(self.faults, self.faults[old])
            self.units = np.append(self.units, np.full_like(old, component))
            self.fitted = np.append(self.fitted, np.full_like(old, occasion))
            self.removed = np.append(self.removed, np.full_like(old, _NEVER))

    def in_place(self, occasion: int) -> Bools:
        return (self.fitted <= occasion) & (occasion < self.removed)

    def likelihoods(self, result: Result) -> tuple[Floats, float]:
        """Return a result's probability with each fault alone, and with none."""
        healthy = float(self.responses.healthy[result.test, result.outcome])
        each = self.responses.likelihoods(result.test, result.outcome)
        if len(self.faults) > self.originals:
            each = np.where(self.in_place(result.occasion), each[self.faults], healthy)
        return each, healthy


def evidence_of(
    responses: Responses,
    shares: Floats,
    causes: Bools,
    results: Sequence[Result],
    replacements: Sequence[Replacement],
) -> Evidence:
    """Weigh the results, given each fault's share and whether it can cause the complaint."""
    units = _Units(responses, replacements)
    log_odds = np.log(_prior_odds(shares, causes))[units.faults]
    is_shown, proven = np.zeros(len(log_odds), bool), set()
    cleared = np.arange(len(log_odds)) >= units.originals  # A new unit is taken to be good.
    for result in results:
        each, healthy = units.likelihoods(result)
        if result.outcome:
            is_shown |= each > healthy
        if healthy == 0:
            owners = units.units[each > 0]
            proven |= {int(owners[0])} if owners.min() == owners.max() else set()
        else:
            cleared |= each == 0
            if not responses.is_reliable[result.test]:
                log_odds += np.log(np.minimum(each / healthy, 1), where=each > 0, out=0 * each)
    possible, doubted, uncured = _with_masking(units, results, cleared, log_odds)
    kept = np.flatnonzero(possible & (causes[units.faults] | is_shown))
    kept = kept[np.argsort(units.units[kept], kind="stable")]
    complaints = [
        ((causes[units.faults] & units.in_place(occasion))[kept].astype(float), FALSE_COMPLAINT)
        for occasion in dict.fromkeys([_AT_FIRST, *(each.occasion for each in replacements)])
    ]
    strengths, leaks = _without_implied(_signs(units, results, kept), complaints)
    return Evidence(
        NoisyOr(log_odds[kept], units.units[kept], strengths, leaks),
        units.faults[kept],
        units.removed[kept] == _NEVER,
        is_shown[kept],
        sorted(unit for unit in proven if unit <= responses.faults.unit_of[-1]),
        doubted,
        uncured,
    )


def _prior_odds(shares: Floats, causes: Bools) -> Floats:
    """Share out `FAULT_ODDS` among the causes. Other faults are on the same scale, up to that."""
    total = shares[causes].sum()
    relative = np.minimum(shares / total, 1) if total else np.full(len(shares), 1 / causes.sum())
    return np.asarray(FAULT_ODDS * np.maximum(relative, _VANISHING))


def _with_masking(
    units: _Units, results: Sequence[Result], cleared: Bools, log_odds: Floats
) -> tuple[Bools, list[Result], list[Result]]:
    """Where a test failed although all its causes were cleared, doubt what cleared them.

    Return the faults that are possible, and `Evidence`'s two lists. `log_odds` is updated.
    """
    healthy, revived, uncured = units.responses.healthy, np.zeros_like(cleared), []
    for result in (each for each in results if healthy[each.test, each.outcome] == 0):
        causes = units.likelihoods(result)[0] > 0
        if cleared[causes].all():
            revived |= causes
            uncured += [result] if causes[units.originals :].any() else []
    if not revived.any():
        return ~cleared, [], []
    possible, doubted = revived | (np.arange(len(cleared)) < units.originals), []
    for result in (each for each in results if healthy[each.test, each.outcome] > 0):
        denied = units.likelihoods(result)[0] == 0
        if (denied & revived).any():
            doubted.append(result)
            log_odds[denied] += np.log(MASKED)
        else:
            possible &= ~denied
    return possible, doubted, uncured


def _signs(units: _Units, results: Sequence[Result], kept: Ints) -> Iterator[tuple[Floats, float]]:
    """Yield the strengths and the leak of each result that some fault makes more likely."""
    for result in (each for each in results if each.outcome):
        each, healthy = units.likelihoods(result)
        yield np.maximum(each[kept] - healthy, 0) / (1 - healthy), healthy


def _without_implied(
    results: Iterator[tuple[Floats, float]], complaints: list[tuple[Floats, float]]
) -> tuple[Floats, Floats]:
    """Leave out the signs that follow from another, or from no fault, since they tell nothing."""
    signs = [sign for sign in (*results, *complaints) if sign[0].any()]
    signs.sort(key=lambda sign: (sign[1] > 0, np.count_nonzero(sign[0])))
    kept = []
    certain: list[int] = []  # The causes of each sign that some fault must have caused.
    for strengths, leak in signs:
        unsure = _as_bits(strengths < 1)
        if all(causes & unsure for causes in certain):
            kept.append((strengths, leak))
            certain += [_as_bits(strengths > 0)] if leak == 0 else []
    table = np.array([strengths for strengths, _ in kept]).reshape(len(kept), len(complaints[0][0]))
    return table, np.array([leak for _, leak in kept], float)


def _as_bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags).tobytes(), "big")
