"""Each component's hazard at any age, and the probability that age matters at all.

The attributes that clearly matter put the components into groups, whose lives are fitted together.
The other attributes and a component's own record multiply the hazard by a factor. Lives and factors
are fitted in turn.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.learning.ageing.fit import Fit
from diagsim.learning.ageing.groups import Assumptions, Groups
from diagsim.learning.ageing.screening import Screen, tells_the_age
from diagsim.learning.ageing.table import LifeTable
from diagsim.learning.drift import CUTS, best_half_life
from diagsim.learning.evidence import Evidence
from diagsim.learning.rate_model import RateModel
from diagsim.tables.categories import Categories

_FEWEST_FAULTS = 8
_PRIOR_ON, _NEGLIGIBLE = 0.3, 0.02
_FAR_BETTER = 5.0  # In log evidence.
_MOST_ROUNDS, _SETTLED = 6, 0.01
_FRAILTIES = np.array([60.0, 20.0, 6.0, 2.0, 0.6])[:, None]  # Shapes of a gamma of mean 1.


@dataclass(frozen=True)
class Factors:
    """What multiplies each component's hazard, beyond its group and its exposure."""

    whole: Floats
    shared: Floats  # Without the component's own effect.
    spread: Floats  # The second moment of the whole, over its squared mean.
    worth: float  # Of a fault, in independent ones.


@dataclass(frozen=True)
class AgeModel:
    """The groups' lives under some assumptions, and the components' factors."""

    groups: Groups
    assumed: Assumptions
    table: LifeTable
    factors: Factors
    lives: Fit
    probability: float = 1.0  # That age matters.
    half_life: float = np.inf  # Of a fault's weight in the factors.

    @classmethod
    def of(
        cls,
        groups: Groups,
        assumed: Assumptions,
        factors: Factors,
        *,
        drifts: bool,
        ageing: bool = True,
        table: LifeTable | None = None,
        near: Fit | None = None,
    ) -> AgeModel:
        """Fit the lives. The `table` and a fit that is `near` save work, if they are at hand."""
        table = table or groups.table(assumed)
        counts = table.counts(groups.exposure * factors.whole * factors.worth / groups.unit)
        counts = replace(counts, faults=counts.faults * factors.worth)
        lives = Fit.of(groups.design(assumed, drifts=drifts), counts, ageing=ageing, near=near)
        return cls(groups, assumed, table, factors, lives)

    @cached_property
    def due(self) -> Floats:
        """The faults that were due in each piece of the table, but for the factors."""
        exposure = self.groups.exposure[self.table.component] / self.groups.unit
        return np.asarray(self.table.expected(self.lives.hazards) * exposure)

    @cached_property
    def past(self) -> Floats:
        """The same for each component."""
        due = totals(self.table.component, self.due, len(self.groups.group))
        return np.maximum(due, 1e-9 * self.groups.faults)

    def factors_for(self, attributes: Sequence[Categories], *, own: bool) -> Factors:
        """Fit factors for these attributes, and for each component's `own` record, to the lives."""
        worth = self.factors.worth
        rest = RateModel(attributes, self.groups.faults * worth, self.past, own=own)
        whole, shared = (self.groups.relative(it, self.past) for it in (rest.rates, rest.shared))
        return Factors(whole, shared, rest.spread, worth)

    def log_evidence(self, cohorts: Sequence[Categories], *, own: bool) -> float:
        """Return it with all that might pass for an effect of age integrated out.

        That is a component's `own` rate, that of its cohort, and its group's good and bad times.
        """
        factors, counts = self.factors, self.lives.counts
        past, faults = self.past * factors.worth, self.groups.faults * factors.worth
        # The table's likelihood leaves out what the factors add at each fault.
        found = self.lives.posterior.log_evidence + faults @ np.log(factors.shared)
        found += own * _log_odds(np.arange(len(past)), faults, past * factors.shared)
        found += sum(_log_odds(cohort.codes, faults, past * factors.whole) for cohort in cohorts)
        seen, due = (
            it.sum(axis=2).ravel() for it in (counts.faults, counts.time * self.lives.hazards)
        )
        return float(found + _log_odds(np.arange(len(seen)), seen, due))


def fit_ages(
    evidence: Evidence,
    attributes: Sequence[Categories],
    constant: RateModel,
    worth: float,
    *,
    drifts: bool,
) -> AgeModel | None:
    """Fit lives to the evidence, or return None if the `constant` rates explain it as well.

    `worth` is that of a fault in independent ones, and `drifts` is what constant rates showed.
    """
    cohorts = [it for it in attributes if tells_the_age(it, evidence.inventory)]
    hidden = np.prod([constant.effect_of(it) for it in cohorts], axis=0)
    rates, shared = constant.rates / hidden, constant.shared / hidden
    chosen = _screened(evidence, _but(attributes, cohorts), constant, rates, shared)
    if chosen is None:
        return None

    def first_factors(groups: Groups) -> Factors:
        whole, usual = (
            groups.relative(it, groups.hours * groups.exposure) for it in (rates, shared)
        )
        return Factors(whole, usual, constant.spread, worth)

    groups = Groups(evidence, chosen)
    model = _likeliest(AgeModel.of(groups, Assumptions(), first_factors(groups), drifts=drifts))
    if len(kept := [chosen[at] for at in model.lives.attributes]) < len(chosen):
        groups = Groups(evidence, kept)
        model = AgeModel.of(groups, model.assumed, first_factors(groups), drifts=drifts)
    own, others = bool(constant.own) and groups.codes.shape[1] < len(rates), _but(attributes, kept)
    rival = AgeModel.of(
        groups, model.assumed, model.factors, drifts=drifts, ageing=False, table=model.table
    )
    rival = replace(rival, factors=rival.factors_for(_but(others, cohorts), own=own))
    model = _settled(model, _but(others, cohorts), own=own)
    log_odds = model.log_evidence(cohorts, own=own) - rival.log_evidence(cohorts, own=own)
    log_odds -= np.log(2) * len(groups.open_questions())
    probability = float(special.expit(log_odds + special.logit(_PRIOR_ON)))
    if probability < _NEGLIGIBLE:
        return None
    factors = model.factors_for(others, own=own) if cohorts else model.factors
    model = replace(model, factors=factors, probability=probability)
    return _following_drift(model, attributes, own=own) if drifts else model


def _screened(
    evidence: Evidence, attributes: Sequence[Categories], constant: RateModel, *rates: Floats
) -> list[Categories] | None:
    """The attributes to group by, or None if the records cannot or do not hint at ageing."""
    spells, exposure = evidence.spells, evidence.inventory.exposure
    if spells is None or spells.faults.sum() < _FEWEST_FAULTS:
        return None
    served = exposure * totals(spells.component, spells.end - spells.start, len(exposure))
    if not served.any() or not exposure[spells.component[spells.failed]].all():
        return None
    hourly, usual = (
        np.maximum(it * exposure * spells.faults.sum() / (it @ served), 1e-30) for it in rates
    )
    screen = Screen(spells, hourly, usual, max(evidence.period / 4, 1e-4 * evidence.span))
    return screen.grouping(attributes, constant)


def _likeliest(model: AgeModel) -> AgeModel:
    """Reverse each assumption that makes a difference, and keep that if it is likelier."""
    groups, factors, drifts = model.groups, model.factors, model.lives.design.drifts
    for name in groups.open_questions():
        assumed = replace(model.assumed, **{name: not getattr(model.assumed, name)})
        table = model.table if name == "new_together" else None
        other = AgeModel.of(groups, assumed, factors, drifts=drifts, table=table, near=model.lives)
        gain = other.lives.posterior.log_evidence - model.lives.posterior.log_evidence
        if gain > _FAR_BETTER:  # The wrong assumption may have hidden some patterns.
            other = AgeModel.of(groups, assumed, factors, drifts=drifts, table=other.table)
        model = other if gain > 0 else model
    return model


def _settled(model: AgeModel, attributes: Sequence[Categories], *, own: bool) -> AgeModel:
    """Fit the factors and the lives in turn, until the factors hardly change."""
    groups, drifts = model.groups, model.lives.design.drifts
    for _ in range(_MOST_ROUNDS):
        factors = model.factors_for(attributes, own=own)
        if np.abs(factors.whole - model.factors.whole) @ model.past < _SETTLED * model.past.sum():
            return replace(model, factors=factors)
        model = AgeModel.of(
            groups, model.assumed, factors, drifts=drifts, table=model.table, near=model.lives
        )
    return model


def _following_drift(model: AgeModel, attributes: Sequence[Categories], *, own: bool) -> AgeModel:
    """Discount old faults in the factors, if the pattern drifts beyond what the lives explain."""
    table, worth, count = model.table, model.factors.worth, len(model.past)
    hours = np.maximum(table.end - table.start, 1e-6)

    def until(time: float, half_life: float) -> tuple[Floats, Floats]:
        """Each component's faults up to a time, seen and due."""
        old, new = np.minimum(table.end - hours - time, 0), np.minimum(table.end - time, 0)
        weight, lasting = np.exp2(new / half_life), new - old
        if half_life < np.inf:
            lasting = (weight - np.exp2(old / half_life)) * half_life / np.log(2)
        columns = table.faults * weight * (table.end <= time), model.due * lasting / hours
        faults, past = (totals(table.component, it, count) for it in columns)
        return faults * worth, np.maximum(past, 1e-9 * faults) * worth

    cuts = np.quantile(table.end[table.faults > 0], CUTS, method="higher")
    known = [np.array(until(cut, np.inf)) for cut in cuts]
    trials = [(cut, b - a) for cut, (a, b) in zip(cuts, pairwise(known), strict=False)]

    def score(half_life: float) -> float:
        found = 0.0
        for cut, (seen, due) in trials:
            rates = RateModel(attributes, *until(cut, half_life), own=own).rates
            found += seen @ np.log(rates / max(rates @ due, 1e-300))
        return found

    if (half_life := best_half_life(model.groups.evidence.span, score)) == np.inf:
        return model
    faults, past = until(model.groups.edges[-1], half_life)
    rest = RateModel(attributes, faults, past, own=own)
    scale = faults.sum() / (rest.rates @ past)
    factors = Factors(rest.rates * scale, rest.shared * scale, rest.spread, worth)
    return replace(model, factors=factors, half_life=half_life)


def _but(attributes: Sequence[Categories], left_out: Sequence[Categories]) -> list[Categories]:
    return [it for it in attributes if all(it is not other for other in left_out)]


def _log_odds(codes: Ints, faults: Floats, expected: Floats) -> float:
    """Return what it adds to the log evidence that the levels may have factors of their own."""
    seen, due, shape = totals(codes, faults), totals(codes, expected), _FRAILTIES
    each = special.gammaln(shape + seen) - special.gammaln(shape) + shape * np.log(shape)
    odds = (each - (shape + seen) * np.log(shape + due) + due).sum(axis=1)
    return float(np.logaddexp(0, special.logsumexp(odds) - np.log(len(odds))) - np.log(2))
