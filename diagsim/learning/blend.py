"""The default learner: a Bayesian average over many models of the fault rate."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning import drift
from diagsim.learning.ageing.model import AgeModel, fit_ages
from diagsim.learning.ageing.prediction import cumulative_hazards, mean_hazards
from diagsim.learning.ages import Ages
from diagsim.learning.bursts import worth_of_a_fault
from diagsim.learning.evidence import Evidence
from diagsim.learning.rate_model import RateModel, Term
from diagsim.tables.categories import Categories

_EXPOSURE_RANGES = 6
# A ranking is read for a while. So it is for the time in which this share of the components fail,
# and not just for the hours after the log's last fault, in which that one is likeliest to repeat.
_SOON = 0.02


@dataclass(frozen=True)
class Influence:
    """What an attribute, a pair of them or a component's own record does to the fault rate.

    Attributes
    ----------
    name : str
        The attribute, two of them joined by "with", or "own record".
    probability : float
        The probability that it matters at all, from even odds beforehand.
    highest, lowest : tuple of str and float
        Its riskiest and its safest value, each with its rate over the average.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> influence = diagsim.learn(pumps, faults).influences[0]
    >>> influence.name, influence.highest[0]
    ('make', 'X')
    """

    name: str
    probability: float  # That it matters at all, from even odds beforehand.
    highest: tuple[str, float]  # A value, and its rate over the average.
    lowest: tuple[str, float]


class Blend:
    """The learner `blend`, the default, takes a component's fault rate as a product of effects.

    There is one for each attribute, for some pairs of them, and for the component's own record.
    Each is as strong as the faults show it to be, so the learner has no settings. Where the log
    shows that the time since the last fault or renewal matters, the rate follows that too.

    Attributes
    ----------
    half_life : float
        After `fit`, the hours in which a fault's weight halves. It is infinite if nothing drifts.
    model : RateModel or None
        After `fit`, the effects. It is None if there were no faults.
    ageing : AgeModel or None
        After `fit`, the lives. It is None if constant rates explain the log as well.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> from diagsim.learning.blend import Blend
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> diagsim.learn(pumps, faults, learner=Blend()).probabilities.idxmax()
    'P1'
    """

    half_life = np.inf
    model: RateModel | None = None
    ageing: AgeModel | None = None

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        self.evidence, self.model, self.ageing, self.half_life = evidence, None, None, np.inf
        if not evidence.faults.any():
            return evidence.exposure
        inventory = evidence.inventory
        # The order of the columns must not change the answer.
        self.attributes = sorted(
            inventory.attributes, key=lambda attribute: attribute.name.casefold()
        )
        # Where one or two attributes single out every component, they are its own record.
        self.own = len(self.attributes) > 2 or inventory.cells[0].shape[1] < len(inventory)
        self.attributes += _exposure_ranges(inventory.exposure)
        self.worth = worth_of_a_fault(evidence)
        if evidence.span and len(evidence.count) >= drift.FEWEST_ROWS:
            self.half_life = drift.best_half_life(evidence.span, self._forecast_score)
        self.model = self._model(evidence, self.half_life)
        if evidence.ages is None:
            return self.long_run_weights()
        drifts = self.half_life < np.inf
        constant = self._model(evidence, np.inf) if drifts else self.model
        self.ageing = fit_ages(evidence, self.attributes, constant, self.worth, drifts=drifts)
        if self.ageing is None:
            return self.long_run_weights()
        if self.ageing.probability > 0.5:  # A fleet that grows old together only seems to drift.
            self.half_life = self.ageing.half_life
        soon = max(self._mean_wait, _SOON * self.ageing.groups.unit, evidence.period)
        expected, self._variance_by_age = cumulative_hazards(self.ageing, evidence.ages, soon)
        return self._averaged(expected / soon, evidence.ages)

    @property
    def uses_ages(self) -> bool:
        """Whether the fit found that the time since the last fault or renewal may matter."""
        return self.ageing is not None

    def long_run_weights(self) -> Floats:
        """Return each component's weight as the next to fail, whatever the age of its unit."""
        return (self.model.rates if self.model else 1) * self.evidence.exposure

    def weights_at(self, ages: Ages, hours: float) -> Floats:
        """Return the weights for the faults of some hours, if the units then have these ages."""
        if self.ageing is None:
            return self.long_run_weights()
        return self._averaged(mean_hazards(self.ageing, ages, hours), ages)

    def _averaged(self, hazards: Floats, ages: Ages) -> Floats:
        """Average faults an hour by age with those at constant rates, as likely as each is."""
        assert self.ageing is not None
        constant, probability = self.long_run_weights(), self.ageing.probability
        constant = constant / (constant @ ~np.isnan(ages.age) or 1) / self._mean_wait
        return probability * hazards * (constant > 0) + (1 - probability) * constant

    @property
    def _mean_wait(self) -> float:
        """The hours from one fault to the next, among all components."""
        return self.evidence.span / float(self.evidence.faults.sum())

    def _model(self, evidence: Evidence, half_life: float) -> RateModel:
        faults, past = evidence.discounted(half_life)
        return RateModel(self.attributes, faults * self.worth, past, own=self.own)

    def _forecast_score(self, half_life: float) -> float:
        """Return the log likelihood of the log's later faults, each predicted from earlier ones."""
        evidence, score = replace(self.evidence, spells=None), 0.0
        rows = [round(cut * len(evidence.count)) for cut in drift.CUTS]
        for start, end in pairwise(evidence.cuts(rows) if evidence.period > 24 else rows):
            earlier = evidence.first(start)
            if earlier.faults.any():
                rates = self._model(earlier, half_life).rates
                shares = rates[evidence.component[start:end]] / (rates @ earlier.exposure)
                score += float(evidence.count[start:end] @ np.log(shares))
        return score

    def uncertainty(self) -> Floats:
        """Return the variance of each component's share, over the square of that share."""
        if self.model is None:
            return np.ones(len(self.evidence.inventory))
        spread, own = self.model.spread, self.model.own
        if own:
            # Few faults leave it open whether components differ. The interval must hold if they do.
            spread = spread / own.spread * (1 + (own.spread - 1) / max(own.matters, 0.3))
        if self.ageing:
            by_age = 1 + self._variance_by_age
            spread = np.maximum(spread, spread + self.ageing.probability * (by_age - spread))
        return np.maximum(spread - 1, 1e-12)

    def influences(self) -> list[Influence]:
        """Say what each attribute does to the rate, with the most certain first."""
        if self.model is None:
            return []
        by_name: dict[str, list[Term]] = {}
        for term in (*self.model.terms, *([self.model.own] if self.model.own else [])):
            name = " with ".join(attribute.name for attribute in term.attributes) or "own record"
            by_name.setdefault(name, []).append(term)
        found = [self._influence(name, terms) for name, terms in by_name.items()]
        return sorted(found, key=lambda i: (-round(i.probability, 2), -i.highest[1] / i.lowest[1]))

    def _influence(self, name: str, terms: list[Term]) -> Influence:
        """Combine the terms that share a name, such as an attribute and its trend."""
        effect = np.prod([term.levels["effect"] for term in terms], axis=0)
        exposure = np.bincount(terms[0].codes, self.evidence.inventory.exposure, len(effect))
        effect = np.where(exposure > 0, effect * exposure.sum() / (effect @ exposure), np.nan)
        attributes = terms[0].attributes

        def describe(level: int) -> tuple[str, float]:
            if not attributes:
                return self.evidence.inventory.ids[level], float(effect[level])
            codes = np.unravel_index(level, [len(attribute.states) for attribute in attributes])
            states = (a.states[code] for a, code in zip(attributes, codes, strict=True))
            return " and ".join(states), float(effect[level])

        odds = max(term.odds for term in terms)
        ends = describe(int(np.nanargmax(effect))), describe(int(np.nanargmin(effect)))
        return Influence(name, odds / (1 + odds), *ends)


def _exposure_ranges(exposure: Floats) -> list[Categories]:
    """Faults need not grow in proportion to exposure, so its size is an attribute too."""
    if exposure.min() == exposure.max():
        return []
    edges = np.quantile(exposure, np.linspace(0, 1, _EXPOSURE_RANGES + 1)[1:], method="lower")
    tops, codes = np.unique(edges[np.searchsorted(edges, exposure)], return_inverse=True)
    states = tuple(f"up to {top:.4g}" for top in tops)
    return [Categories("size of exposure", states, codes, len(states))] if len(tops) > 1 else []
