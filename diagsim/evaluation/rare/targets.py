"""From a structure's minimal cut sets to the targets of forced histories."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, groupby, product

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats
from diagsim.evaluation.rare.proposal import MEMBER, REASON, SLICES, TARGET, Proposal
from diagsim.evaluation.rare.reasons import Reason, Reasons, cumulative
from diagsim.plant.model import Model
from diagsim.scenario.features import blocks_of
from diagsim.scenario.model import Block, Scenario
from diagsim.scenario.structure import places
from diagsim.structure.cut_sets import CutSets
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.steps import TooEntangled

MOST_CUTS, MOST_MEMBERS = 2000, 12
_MOST_TARGETS, _MOST_POOL_CELLS = 30_000, 5_000_000
_NEGLIGIBLE = 1e-9  # Of the likeliest target.
_OFTEN_DOWN = 0.02  # Such a component is also tried unforced, since it may have failed already.
# Targets are drawn by their guesses, by the roots of those, and evenly. The rest force nothing,
# which covers every outage.
_SHARES = 0.55, 0.3, 0.12, 0.03
_MOST_SUSPECTS = 30  # In a system of no more components, each is tried as the one crew's long job.
_BUSIEST_CREWS = 0.5

_Group = tuple[Reason, tuple[int, ...]]  # Components that are down for one reason.
_Target = tuple[int, tuple[_Group, ...]]  # With its site.


class Unsuited(Exception):
    """The targets would be too many, or could leave out what matters."""


def cut_sets(scenario: Scenario) -> list[list[int]]:
    """All of the structure's minimal cut sets, or else raise `Unsuited`."""
    count = len(scenario.components)
    try:
        family = CutSets.of(DecisionDiagram.of_structure(scenario.structure, count))
    except TooEntangled:
        raise Unsuited from None
    if family.count() > MOST_CUTS:
        raise Unsuited
    cuts = list(family.likeliest(np.full(count, 0.5), MOST_CUTS))
    if max(map(len, cuts)) > MOST_MEMBERS:
        raise Unsuited
    return cuts


def start_failures(scenario: Scenario) -> dict[int, float]:
    """The probability of failing to start, for each component that may."""
    risks: dict[int, float] = {}
    for block in blocks_of(scenario.structure):
        if isinstance(block, Block) and block.start_failure:
            risks |= {at: max(risks.get(at, 0), block.start_failure) for at in places(block)}
    return risks


def first_proposal(scenario: Scenario, model: Model, cuts: list[list[int]]) -> Proposal:
    """Try each way to be down about as often as it is guessed to matter."""
    reasons, risks, grid = Reasons(scenario, model), start_failures(scenario), model.grid
    # By slice: each one's guess, and that without what it leaves to chance.
    guesses: dict[_Target, Floats] = defaultdict(lambda: np.zeros((2, SLICES)))
    for row, systems in enumerate(grid.systems):
        if reasons.crew_load(row) > _BUSIEST_CREWS * (scenario.crews or math.inf):
            raise Unsuited
        guesses[row, ()] += 0
        for cut in cuts:
            for forced, factor in _to_force(reasons, row, cut, risks):
                for groups, guess in _ways(reasons, model, row, forced):
                    guesses[row, groups] += np.outer([factor, 1], guess * systems / model.systems)
                if len(guesses) > _MOST_TARGETS:
                    raise Unsuited
    least = _NEGLIGIBLE * max(guess[0].sum() for guess in guesses.values())
    if not least:
        raise Unsuited
    kept = {own: guess for own, guess in guesses.items() if guess[0].sum() > least or not own[1]}
    return _laid_out(kept, reasons, scenario, model)


def _to_force(
    reasons: Reasons, row: int, cut: list[int], risks: dict[int, float]
) -> Iterator[tuple[list[int], float]]:
    """The members of a cut to force, and a weight for leaving the others to chance."""
    chances = {}
    for at in cut:
        down = reasons.down(row, at)
        # What is left to chance seldom happens, so it needs more tries than its share.
        if chance := max(down * (down > _OFTEN_DOWN), math.sqrt(risks.get(at, 0))):
            chances[at] = chance
    for size in range(len(chances) + 1):
        for left in combinations(chances, size):
            yield [at for at in cut if at not in left], math.prod(map(chances.__getitem__, left))


def _ways(
    reasons: Reasons, model: Model, row: int, forced: list[int]
) -> Iterator[tuple[tuple[_Group, ...], Floats]]:
    """Each way for some components to be down together: part by part, or all for want of a crew."""
    part_of = model.grid.part_of.__getitem__
    forced = sorted(forced, key=lambda at: (part_of(at), at))
    by_part = [(column, tuple(own)) for column, own in groupby(forced, part_of)]
    choices = [
        [
            ((own, members), reasons.probability(own, row, members))
            for own in reasons.of_part(row, column)
        ]
        for column, members in by_part
    ]
    if math.prod(map(len, choices)) > _MOST_TARGETS:
        raise Unsuited
    for way in product(*choices):
        yield (
            tuple(group for group, _ in way),
            math.prod((own for _, own in way), start=np.ones(SLICES)),
        )
    if forced and (crews := reasons.crews_at(row)):
        yield from _for_crews(reasons, model, row, tuple(forced), crews)


def _for_crews(
    reasons: Reasons, model: Model, row: int, forced: tuple[int, ...], crews: int
) -> Iterator[tuple[tuple[_Group, ...], Floats]]:
    """Some components wait behind any other jobs, or behind the long jobs of named ones."""
    count, waiting = model.components, reasons.of_crews(row, 0)
    for others in range(max(crews - len(forced) + 1, 0), crews + 1):
        busy = special.gammainc(others, reasons.crew_load(row)) if others else 1.0
        guess = busy * reasons.probability(waiting, row, forced)
        yield ((reasons.of_crews(row, others), forced),), guess
    suspects = range(count) if crews == 1 and count <= _MOST_SUSPECTS else forced
    for holders in combinations(suspects, crews):
        rest = tuple(at for at in forced if at not in holders)
        jobs = [reasons.of_part(row, model.grid.part_of[at])[:1] for at in holders]
        if rest and all(own and not own[0].needed for own in jobs):
            groups: list[_Group] = [(own[0], (at,)) for own, at in zip(jobs, holders, strict=True)]
            groups.append((waiting, rest))
            guesses = [reasons.probability(reason, row, own) for reason, own in groups]
            yield tuple(groups), np.prod(guesses, axis=0)


def _laid_out(
    guesses: dict[_Target, Floats], reasons: Reasons, scenario: Scenario, model: Model
) -> Proposal:
    numbers: dict[Reason, int] = {}
    targets, members = [], list[tuple[int, int, int]]()
    for (row, groups), guess in guesses.items():
        first = len(members)
        for reason, own in groups:
            end, number = len(members) + len(own), numbers.setdefault(reason, len(numbers))
            members += [(component, number, end) for component in own]
        targets.append((*guess.mean(axis=1), row, first, len(members)))
    if not 0 < len(numbers) * reasons.rates.size <= _MOST_POOL_CELLS:
        raise Unsuited
    table, systems = np.array(list(guesses.values()))[:, 0], model.grid.systems
    table += 0.1 * table.mean(axis=1, keepdims=True)
    roots = table / np.sqrt(np.maximum(table.sum(axis=1, keepdims=True), 1e-300))
    unforced = np.array([[systems[row] * (not groups)] * SLICES for row, groups in guesses])
    shares = zip(_SHARES, (table, roots, np.ones_like(table), unforced), strict=True)
    lag_odds = np.array([reasons.lag_odds(reason) for reason in numbers])
    last_edge = np.flatnonzero(np.diff(lag_odds).any(axis=(0, 1)))[-1] + 1
    return Proposal(
        targets=np.array(targets, TARGET),
        members=np.array(members, MEMBER),
        reasons=np.array([reason.row for reason in numbers], REASON),
        odds=cumulative(np.sum([share * own.ravel() / own.sum() for share, own in shares], axis=0)),
        lags=reasons.lags,
        lag_odds=lag_odds,
        pool_odds=cumulative(np.array([own.pool.ravel() / own.pool.sum() for own in numbers])),
        first_systems=np.append(0, np.cumsum(systems)),
        site_of=model.fresh.systems["site"].astype(np.int64),
        components=model.components,
        warm_up=float(scenario.warm_up),
        horizon=model.horizon,
        reach=float(reasons.lags[last_edge]),
    )
