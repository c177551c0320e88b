"""A quick look at whether age may matter, and at the attributes to group the components by."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.learning.evidence import Inventory
from diagsim.learning.rate_model import RateModel
from diagsim.records.spells import Spells
from diagsim.tables.categories import Categories

_SPREAD = 0.5  # Of the log of a shape.
_OLDER = 0.56  # The mean lives by which a unit of unknown age is in effect older than it looks.
_SIGN = 1.5  # The log Bayes factor that one of many groupings needs.
_MOST_ATTRIBUTES, _MOST_PAIRED = 4, 6
# There may be a group for every few faults, within these limits. An attribute that has not shown
# that it matters must keep to the second.
_FAULTS_A_GROUP, _FEWEST_GROUPS, _MOST_GROUPS = 4, 16, (300, 64)


class Screen:
    """Score tests of constant `rates`, in faults an hour, against Weibull lives.

    `usual` are the rates of each component's kind, and `finest` the hours that dates tell apart.
    """

    def __init__(self, spells: Spells, rates: Floats, usual: Floats, finest: float) -> None:
        component, entry = spells.component, spells.entry
        rate, scale, hours = rates[component], usual[component], spells.end - spells.start
        is_doubtful = spells.age_unknown | spells.may_be_younger & (entry * scale > _OLDER)
        # Doubtful ages are taken both as they stand and as unknown.
        starts = [entry + finest, np.where(is_doubtful, _OLDER / scale, entry + finest)]
        self._sums = []
        for start in starts[: 1 + is_doubtful.any()]:
            young, old = start * scale, (start + hours) * scale
            log_young, log_old = np.log(young), np.log(old)
            first = old * (log_old - 1) - young * (log_young - 1)
            second = old * log_old**2 - young * log_young**2 - 2 * first
            columns = spells.faults, spells.faults * log_old, rate * hours
            columns += (first * rate / scale, second * rate / scale)  # type: ignore[assignment]
            self._sums.append([totals(component, column, len(rates)) for column in columns])

    def log_odds(self, codes: Ints) -> float:
        """Return the log Bayes factor for each level's having a shape of its own, and not 1."""
        found = []
        for sums in self._sums:
            faults, seen, expected, first, second = (totals(codes, column) for column in sums)
            mean, square = (moment / np.maximum(expected, 1e-300) for moment in (first, second))
            score, ratio = seen - faults * mean, faults * (square - mean**2).clip(0) * _SPREAD**2
            found.append(((score * _SPREAD) ** 2 / (1 + ratio) - np.log1p(ratio)).sum() / 2)
        return float(max(found))

    def grouping(
        self, attributes: Sequence[Categories], model: RateModel
    ) -> list[Categories] | None:
        """Choose the attributes that lives may differ by, or None if nothing hints at ageing."""
        overall = self.log_odds(np.zeros(len(model.past), int))
        signs = np.array([self.log_odds(attribute.codes) for attribute in attributes])
        by_rate = np.array([_log_odds_of_rates(attribute, model) for attribute in attributes])
        beyond = max(overall, 0)
        likeliest = np.argsort(-np.maximum(signs - beyond, by_rate), kind="stable")[:_MOST_PAIRED]
        singly = signs.copy()
        for pair in map(list, combinations(likeliest, 2)):
            joint = self.log_odds(groups_of([attributes[at] for at in pair], len(model.past))[1])
            if joint > singly[pair].max() + _SIGN:
                signs[pair] = np.maximum(signs[pair], joint)
        if overall < 0 and signs.max(initial=0) < _SIGN:
            return None
        weight, chosen = np.maximum(signs - beyond, by_rate), list[Categories]()
        room = max(model.faults.sum() / _FAULTS_A_GROUP, _FEWEST_GROUPS)
        for at in np.argsort(-weight, kind="stable")[: 2 * _MOST_PAIRED]:
            groups = groups_of([*chosen, attributes[at]], len(model.past))[0].shape[1]
            if groups <= min(room, _MOST_GROUPS[int(weight[at] < _SIGN)]):
                chosen.append(attributes[at])
        return [a for a in attributes if any(a is it for it in chosen[:_MOST_ATTRIBUTES])]


def groups_of(attributes: Sequence[Categories], count: int) -> tuple[Ints, Ints]:
    """Return the combinations of values that occur, as columns, and that of each component."""
    return Inventory([""] * count, tuple(attributes), np.ones(count)).cells


def tells_the_age(attribute: Categories, inventory: Inventory) -> bool:
    """Whether its values are ranges of the in-service date, and so would hide the effect of age."""
    if inventory.in_service is None or attribute.ordered < 2:
        return False
    dated = np.isfinite(inventory.in_service) & (attribute.codes < attribute.ordered)
    dates, codes = inventory.in_service[dated], attribute.codes[dated].astype(int)
    order = np.argsort(dates)
    steps = np.diff(codes[order])
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_monotone and steps.any() and np.diff(dates[order])[steps != 0].all())


def _log_odds_of_rates(attribute: Categories, model: RateModel) -> float:
    """How clearly it moves the rates. Among those that are beyond doubt, by how much."""
    terms = [term for term in model.terms if any(it is attribute for it in term.attributes)]
    odds, effect = max(term.odds for term in terms), model.effect_of(attribute)
    spread = np.cov(np.log(effect), aweights=model.past * model.shared, ddof=0)
    return float(max(np.log(max(odds, 1e-9)), (odds > 1e6) * spread * model.faults.sum() / 2))
